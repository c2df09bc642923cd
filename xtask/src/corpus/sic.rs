//! A large SIC/XE source, and SicTools as a peer.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::project::{command, output_of, root, target_folder};

/// SicTools' jar, or the folder of its classes.
const SICTOOLS: &str = "SICTOOLS";

/// 300,000 lines, which nearly fill memory.
pub fn full_memory() -> Result<PathBuf> {
    source(30_000)
}

/// Routines of ten lines each, which reach one another in every way. Both dialects read it alike.
pub fn source(routines: usize) -> Result<PathBuf> {
    let routine = |n: usize| {
        let (far, number) = (n * 769 % routines, n % 4096);
        format!(
            "loop{n}\tLDA\tdata{n}\n\tADD\t#{number}\n\tSTA\tdata{n},X\t. keep the sum\n\
             \tCOMPR\tA,S\n\tJEQ\tloop{n}\n\t+JSUB\tloop{far}\n\tTIXR\tT\n\tJLT\tloop{n}\n\
             \tRSUB\ndata{n}\tWORD\t{n}\n"
        )
    };
    let body: String = (0..routines).map(routine).collect();
    let path = target_folder("corpus")?.join(format!("sic-{routines}.asm"));
    fs::write(&path, format!("large\tSTART\t0\n{body}\tEND\tloop0\n"))?;
    Ok(path)
}

pub struct SicTools {
    class_path: OsString,
}

impl SicTools {
    /// The copy that the environment names, if it names one.
    pub fn find() -> Result<Option<SicTools>> {
        let Some(given) = env::var_os(SICTOOLS) else { return Ok(None) };
        let (given, classes) = (fs::canonicalize(given)?, target_folder("corpus")?);
        let stepper = root().join("xtask/peers/SicToolsRun.java");
        output_of(&mut command("javac", &[&"-cp", &given, &"-d", &classes, &stepper]))?;
        Ok(Some(SicTools { class_path: env::join_paths([given, classes])? }))
    }

    /// It leaves its files in `folder`.
    pub fn assemble(&self, source: &Path, folder: &Path) -> Command {
        let mut java = command("java", &[&"-cp", &self.class_path, &"sic.Asm", &source]);
        java.current_dir(folder);
        java
    }

    pub fn run(&self, object: &Path, steps: u64) -> Command {
        command("java", &[&"-cp", &self.class_path, &"SicToolsRun", &object, &steps.to_string()])
    }
}
