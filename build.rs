//! Links the release binary statically, at a fixed address, on Linux hosts that can.
//!
//! Most of a short run is the dynamic loader's work. The usual switch, `+crt-static`, belongs in a
//! Cargo configuration, which `cargo install --git` does not read. So this script puts stand-ins for
//! the shared libraries that Rust asks for where the linker looks first. Each names an archive.
//! Set `TENON_LINK=dynamic` to link in the ordinary way.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Each library that Rust's `std` links with, and the archives that replace it.
const STAND_INS: &[(&str, &[&str])] = &[
    ("gcc_s", &["libgcc_eh.a"]),
    ("c", &["libc.a", "libgcc.a", "libgcc_eh.a"]),
    ("m", &["libm.a"]),
    ("dl", &["libdl.a"]),
    ("pthread", &["libpthread.a"]),
    ("rt", &["librt.a"]),
    ("util", &["libutil.a"]),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=TENON_LINK");
    let is_native = variable("TARGET") == variable("HOST");
    let is_wanted = variable("PROFILE") == "release" && variable("TENON_LINK") != "dynamic";
    if !(is_native && is_wanted && variable("TARGET").ends_with("-linux-gnu")) {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    for (library, archives) in STAND_INS {
        let Some(paths) = archives.iter().map(|name| find(name)).collect::<Option<Vec<_>>>() else {
            return Ok(());
        };
        let script = format!("GROUP(\"{}\")\n", paths.join("\" \""));
        fs::write(folder.join(format!("lib{library}.so")), script)?;
    }
    let flags = [format!("-L{}", folder.display()), "-static".into(), "-no-pie".into()];
    if works(&flags, &folder)? {
        flags.iter().for_each(|flag| println!("cargo::rustc-link-arg-bins={flag}"));
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Where the C compiler keeps an archive. Some systems ship none.
fn find(archive: &str) -> Option<String> {
    let output = Command::new("cc").arg(format!("-print-file-name={archive}")).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?.trim_end().to_owned();
    Path::new(&path).is_absolute().then_some(path)
}

/// Whether a small program links with `flags`, and the user's own, and then runs.
fn works(flags: &[String], folder: &Path) -> io::Result<bool> {
    let (source, program) = (folder.join("probe.rs"), folder.join("probe"));
    fs::write(&source, "fn main() { std::thread::spawn(|| ()).join().unwrap() }")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(source).arg("-o").arg(&program);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(flags.iter().map(|flag| format!("-Clink-arg={flag}")));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|out| out.status.success());
    Ok(succeeds(&mut rustc) && succeeds(&mut Command::new(program)))
}
