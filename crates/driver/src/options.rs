//! What a caller may say about its sources.

use std::path::PathBuf;

use crate::{Cpu, Format, Syntax};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-m`
    pub cpu: Option<Cpu>,
    /// `--syntax`
    pub syntax: Option<Syntax>,
    /// What a project has in place of `-f`, for `asm` and `check`.
    pub format: Option<Format>,
    /// Whether a source's `tenon.toml` supplies what is not said here.
    pub reads_project: bool,
    /// `-I`
    pub include_folders: Vec<PathBuf>,
    /// `-D`: names and their values.
    pub definitions: Vec<(String, String)>,
    /// `-g`
    pub debug_info: bool,
    /// `--one-pass`
    pub one_pass: bool,
    /// `--expand`
    pub only_expands: bool,
    /// `--bit-masks`
    pub bit_masks: bool,
    /// `-L`
    pub library_folders: Vec<PathBuf>,
    /// `--partial`
    pub partial: bool,
    pub loader: Loader,
    /// What follows `--`: the arguments of an x86 or IC program.
    pub arguments: Vec<String>,
}

/// How a program gets into a simulator's memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Loader {
    /// `--at`
    pub at: Option<u64>,
    /// `--absolute`
    pub is_absolute: bool,
    /// `--dynamic`
    pub is_dynamic: bool,
}

/// How an IC program is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IcOptions {
    /// `-O1`
    pub optimises: bool,
    /// `-g`
    pub debug_info: bool,
    /// `--collect-always`
    pub collects_always: bool,
}
