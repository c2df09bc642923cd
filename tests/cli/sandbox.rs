//! A folder of a test's own, and a shell in it that finds `tenon`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

pub const TENON: &str = env!("CARGO_BIN_EXE_tenon");
pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Sandbox(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A folder that holds these files.
    pub fn with(files: &[(&str, impl AsRef<[u8]>)]) -> Sandbox {
        let sandbox = Sandbox(TempDir::new().unwrap());
        for (name, contents) in files {
            fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
            fs::write(sandbox.path(name), contents).unwrap();
        }
        sandbox
    }

    /// A folder that holds a copy of `examples/`.
    pub fn with_examples() -> Sandbox {
        let sandbox = Sandbox(TempDir::new().unwrap());
        let mut copy = Command::new("cp");
        copy.arg("-R").arg(Path::new(PROJECT).join("examples")).arg(sandbox.path(""));
        assert!(copy.status().unwrap().success());
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names of its files, hidden ones too, in order and with blanks between.
    pub fn names(&self) -> String {
        let entries = fs::read_dir(self.path("")).unwrap();
        let mut names: Vec<_> =
            entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names.join(" ")
    }

    pub fn run(&self, script: &str) -> Outcome {
        let mut folders = vec![Path::new(TENON).parent().unwrap().to_owned()];
        folders.extend(env::split_paths(&env::var_os("PATH").unwrap()));
        let output = (Command::new("sh").args(["-c", script]).current_dir(self.path("")))
            .env("PATH", env::join_paths(folders).unwrap())
            .env_remove("CLICOLOR_FORCE")
            .env_remove("NO_COLOR")
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Outcome { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Outcome {
    /// The output of a run that has to succeed with nothing to say.
    #[track_caller]
    pub fn clean(self) -> String {
        assert!(self.status == 0 && self.stderr.is_empty(), "{self:#?}");
        self.stdout
    }

    /// Checks the exit status, and that standard error has each of these phrases.
    #[track_caller]
    pub fn says(self, status: i32, phrases: &[&str]) -> Outcome {
        assert_eq!(self.status, status, "{}", self.stderr);
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no {phrase:?} in:\n{}", self.stderr);
        }
        self
    }
}
