//! An x86 program as a process of the host: [`run`] at full speed on the real streams, or [`load`]ed
//! as a [`Machine`] for the debugger. Both need Linux on x86-64, and are errors elsewhere.

mod crash;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod linux;
mod symbols;

use std::ops::Range;

pub use crash::Crash;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
use linux as host;
pub use symbols::{Symbol, Symbols};
use tenon_machine::{Machine, SourceMap};
use tenon_source::Diagnostic;
use tenon_x86_text::Syntax;

/// A linked program, and how it is called.
pub struct NativeProgram {
    pub bytes: Vec<u8>,
    pub is_32_bit: bool,
    /// What it finds before its arguments.
    pub name: String,
    pub arguments: Vec<String>,
}

/// A program, and what is known of its source.
pub struct Setup {
    pub program: NativeProgram,
    /// Where its own first instruction is. The dynamic loader and the start-up code run unseen.
    pub start: u64,
    pub syntax: Syntax,
    pub map: SourceMap,
    /// What the source gives as data, which a breakpoint must not overwrite.
    pub data: Vec<Range<u64>>,
}

/// Gives the status that a shell would report, and the crash, if there was one. From now on this
/// process ignores Ctrl-C, which reaches the program too.
pub fn run(program: &NativeProgram) -> Result<(u8, Option<Crash>), Diagnostic> {
    host::run(program)
}

/// Starts the program, and holds it before its first instruction. It ends when the machine is
/// dropped, or when the thread that called this does.
pub fn load(setup: Setup) -> Result<Box<dyn Machine>, Diagnostic> {
    host::load(setup)
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
mod host {
    use super::{Crash, Diagnostic, Machine, NativeProgram, Setup};

    pub fn run(_: &NativeProgram) -> Result<(u8, Option<Crash>), Diagnostic> {
        Err(refusal())
    }

    pub fn load(_: Setup) -> Result<Box<dyn Machine>, Diagnostic> {
        Err(refusal())
    }

    fn refusal() -> Diagnostic {
        Diagnostic::error("this host cannot run the program, which is for Linux on x86")
            .help("`tenon link` writes it to a file, for such a machine or an emulator")
    }
}
