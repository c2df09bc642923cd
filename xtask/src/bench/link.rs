//! The linker against mold, Wild, lld and GNU ld, each found on `PATH`, on the arguments that a
//! compiler passes to `ld`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use super::{Bench, Contestant};
use crate::corpus::link::{objects, own_source, rustc_flags, write_script};
use crate::project::{cargo, command, files_in, output_of, target_folder};

const PEERS: &[(&str, &[&str])] =
    &[("mold", &["--no-fork"]), ("wild", &["--no-fork"]), ("ld.lld", &[]), ("ld.bfd", &[])];

/// Where Debian's `llvm-14-dev` puts its archives.
const LLVM: &str = "/usr/lib/llvm-14/lib";

/// Stands in for `ld`: notes its arguments, and makes a link of them.
const RECORDER: &str = "printf '%s\\n' \"$@\" >\"$0.arguments\"\nexec ld.lld \"$@\"";

/// Makes the command that links through the `ld` in a folder.
type Job = fn(&Path) -> Result<Command>;

const JOBS: &[(&str, Job)] = &[
    ("link-small-c", small_c),
    ("link-static-c++", static_cxx),
    ("link-debug-tenon", debug_tenon),
    ("link-llvm", llvm),
];

pub fn races(bench: &Bench) -> Result<()> {
    for (name, job) in JOBS.iter().filter(|(name, _)| bench.wants(name)) {
        let arguments = recorded(name, *job)?;
        let side = |name: &str, program: &Path, flags: &[&str]| {
            let mut link = command(program, &[]);
            link.args(flags)
                .args(arguments.lines())
                .arg("-o")
                .arg(bench.scratch.join(format!("{name}.out")));
            Contestant::new(name, link)
        };
        let mut sides = vec![side("tenon", bench.tenon, &["ld"])];
        for (peer, flags) in PEERS {
            match installed(peer) {
                Some(program) => sides.push(side(peer, &program, flags)),
                None => eprintln!("{peer} is not on PATH"),
            }
        }
        bench.race(name, sides)?;
    }
    Ok(())
}

fn installed(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.exists())
}

/// The arguments of a job's link, one to a line. They are kept until `target` is cleaned.
fn recorded(name: &str, job: Job) -> Result<String> {
    let folder = target_folder(&format!("corpus/link/{name}"))?;
    let (recorder, done) = (folder.join("ld"), folder.join("arguments"));
    if !done.exists() {
        write_script(&recorder, RECORDER)?;
        output_of(&mut job(&folder)?)?;
        fs::rename(folder.join("ld.arguments"), &done)?;
    }
    Ok(fs::read_to_string(done)?)
}

fn compiler(name: &str, folder: &Path, objects: &[PathBuf]) -> Command {
    let mut link =
        command(name, &[&"-B", &folder, &"-fno-use-linker-plugin", &"-o", &folder.join("a.out")]);
    link.args(objects);
    link
}

fn small_c(folder: &Path) -> Result<Command> {
    let mut link = compiler("gcc", folder, &objects("lua", "-O2 -g0")?);
    link.arg("-lm");
    Ok(link)
}

fn static_cxx(folder: &Path) -> Result<Command> {
    let mut link = compiler("g++", folder, &objects("threads", "-O2 -g0")?);
    link.arg("-static");
    Ok(link)
}

/// With Cargo's usual debug information, in a target folder of its own.
fn debug_tenon(folder: &Path) -> Result<Command> {
    let mut cargo = cargo();
    cargo.env("CARGO_TARGET_DIR", folder.join("target")).env("CARGO_PROFILE_DEV_DEBUG", "true");
    cargo.args([
        "rustc",
        "--bin",
        "tenon",
        "--",
        "-Csave-temps",
        "-Clink-arg=-fno-use-linker-plugin",
    ]);
    cargo.args(rustc_flags(folder));
    Ok(cargo)
}

/// All of LLVM in one program. Its few calls into other libraries are left undefined.
fn llvm(folder: &Path) -> Result<Command> {
    let main = folder.join("main.o");
    output_of(&mut command("gcc", &[&"-c", &own_source("opener.c"), &"-o", &main]))?;
    let mut archives = files_in(Path::new(LLVM), "a")?;
    archives.retain(|path| path.to_string_lossy().contains("/libLLVM"));
    let mut link = compiler("g++", folder, &[main]);
    link.arg("-Wl,--whole-archive").args(archives);
    link.arg("-Wl,--no-whole-archive,--no-gc-sections,--unresolved-symbols=ignore-all");
    Ok(link)
}
