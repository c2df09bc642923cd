//! The commands that take another tool's own arguments: `tenon as`, `tenon nasm`, `tenon ld` and
//! `tenon customasm`, or tenon under a link with such a name. They start before the usual command
//! line is parsed, since builds call them by the thousand.

mod customasm;
mod gnu_as;
mod gnu_ld;
mod make;
mod nasm;
mod response_files;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use tenon_source::Diagnostic;

use crate::console::{Console, MessageFormat};
use crate::inputs::Inputs;

/// Does the tool's work. An error that comes back is a mistake in the arguments. The inputs so
/// far are the files of arguments.
type Tool = fn(Vec<OsString>, Inputs, &mut Console) -> Result<(), Diagnostic>;

const TOOLS: &[(&str, Tool)] = &[
    ("as", gnu_as::main),
    ("ld", gnu_ld::main),
    ("nasm", nasm::main),
    ("customasm", customasm::main),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().map(|tool| tool.0)
}

/// Runs the tool that the program's name or its first argument asks for, if either does.
pub fn main() -> Option<ExitCode> {
    let mut arguments = std::env::args_os();
    let program = arguments.next()?;
    // Cross toolchains name theirs like `x86_64-linux-gnu-as`.
    let name = Path::new(&program).file_stem()?.to_string_lossy().rsplit('-').next()?.to_owned();
    let find = |name: &str| TOOLS.iter().find(|tool| tool.0 == name).map(|tool| tool.1);
    let tool = find(&name).or_else(|| find(arguments.next()?.to_str()?))?;
    let mut console = Console::new(MessageFormat::Human);
    let mut inputs = Inputs::default();
    let arguments = response_files::expand(arguments, &mut inputs);
    if let Err(error) = arguments.and_then(|arguments| tool(arguments, inputs, &mut console)) {
        console.wrong_call(&error);
    }
    Some(console.status())
}
