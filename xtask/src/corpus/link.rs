//! Objects of real programs, for the linker.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::crates;
use crate::project::{command, files_in, in_parallel, output_of, root, target_folder};

/// Each program, and a function that its `main` calls.
pub const PROGRAMS: &[(&str, &str)] = &[
    ("lua", "luaL_openlibs"),
    ("sqlite", "sqlite3_open"),
    ("zstd", "ZSTD_compress"),
    ("threads", "look_up"),
];

pub fn own_source(name: &str) -> PathBuf {
    root().join("xtask/programs/link").join(name)
}

/// The objects of one of [`PROGRAMS`], compiled with `flags`. It prints "ok" if it works.
pub fn objects(name: &str, flags: &str) -> Result<Vec<PathBuf>> {
    let (headers, folders): (_, &[&str]) = match name {
        "lua" => (super::x86::lua_folder()?, &[""]),
        "sqlite" => (crates::folder("libsqlite3-sys")?.join("sqlite3"), &[]),
        "zstd" => {
            (crates::folder("zstd-sys")?.join("zstd/lib"), &["common", "compress", "decompress"])
        }
        _ => (own_source(""), &[]),
    };
    let mut sources =
        vec![own_source(&format!("{name}.{}", if name == "threads" { "cc" } else { "c" }))];
    sources.extend((name == "sqlite").then(|| headers.join("sqlite3.c")));
    for folder in folders {
        sources.extend(files_in(&headers.join(folder), "c")?);
    }
    let folder = target_folder(&format!("corpus/link/{name}{}", flags.replace(' ', "")))?;
    let compile = |source: &PathBuf| {
        let object = folder.join(source.file_name().unwrap_or_default()).with_extension("o");
        if !object.exists()
            || fs::metadata(&object)?.modified()? < fs::metadata(source)?.modified()?
        {
            let defines = [
                "-DLUA_USE_POSIX",
                "-DZSTD_DISABLE_ASM",
                "-DZSTD_NO_INLINE",
                "-DSQLITE_OMIT_LOAD_EXTENSION",
            ];
            let mut gcc = command("gcc", &[&"-g", &"-c", &source, &"-I", &headers, &"-o", &object]);
            output_of(gcc.args(defines).args(flags.split_whitespace()))?;
        }
        Ok(object)
    };
    in_parallel(&sources, compile).into_iter().collect()
}

/// What makes rustc link with the `ld` in `folder`.
pub fn rustc_flags(folder: &Path) -> [String; 2] {
    ["-Clinker-features=-lld".into(), format!("-Clink-arg=-B{}", folder.display())]
}

pub fn write_script(path: &Path, commands: &str) -> Result<()> {
    fs::write(path, format!("#!/bin/sh\n{commands}\n"))?;
    output_of(&mut command("chmod", &[&"+x", &path])).map(drop)
}

/// Puts a copy of tenon named `ld` in a folder, for a compiler's `-B`.
pub fn install(tenon: &Path, folder: &Path) -> Result<String> {
    fs::copy(tenon, folder.join("ld"))?;
    Ok(format!("-B{}", folder.display()))
}
