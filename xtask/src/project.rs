//! Where things lie in the project, and how to run a program.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}

/// A folder among the build's products, made if need be.
pub fn target_folder(name: &str) -> Result<PathBuf> {
    let target = env::var_os("CARGO_TARGET_DIR").map_or_else(|| root().join("target"), Into::into);
    fs::create_dir_all(target.join(name))?;
    Ok(target.join(name).canonicalize()?)
}

/// The tenon to examine: the one given, or else a fresh release build.
pub fn tenon(given: Option<PathBuf>) -> Result<PathBuf> {
    if let Some(path) = given {
        return path.canonicalize().with_context(|| format!("cannot find {}", path.display()));
    }
    let status = cargo().args(["build", "--release", "--package", "tenon-asm"]).status()?;
    ensure!(status.success(), "tenon does not build");
    Ok(target_folder("release")?.join("tenon"))
}

/// Cargo, in the workspace.
pub fn cargo() -> Command {
    let mut cargo = command(env::var_os("CARGO").unwrap_or("cargo".into()), &[]);
    cargo.current_dir(root()).env("CARGO_INCREMENTAL", "0");
    cargo
}

/// The standard output of a command that has to succeed.
pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
    Ok(output.stdout)
}

/// A command with nothing on its standard input.
pub fn command(program: impl AsRef<OsStr>, arguments: &[&dyn AsRef<OsStr>]) -> Command {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null());
    command
}

/// The files in a folder that have this extension, in order. It is an error if there are none.
pub fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()));
    let mut paths = entries?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    ensure!(!paths.is_empty(), "{} has no .{extension} files", folder.display());
    Ok(paths)
}

/// The results of `work` on each item, in their order, worked out on every core.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    items.par_iter().with_max_len(1).map(&work).collect()
}
