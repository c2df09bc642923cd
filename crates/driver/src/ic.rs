//! IC, which is compiled or interpreted and never assembled.

use std::path::Path;

use tenon_ic::{Bytecode, LIBRARY};
use tenon_source::{Diagnostic, SourceFile};

use crate::toolchain::Toolchain;
use crate::{Input, Program, Session};

pub(crate) static TOOLCHAIN: Toolchain = Toolchain {
    name: "IC",
    cpus: &[],
    syntaxes: &[],
    formats: &[],
    source_extensions: &[EXTENSION],
    object_extensions: &[],
    is_object: |_| false,
    evidence: |_| 0,
    assemble: |session, input, _| session.fail(misuse(&input.file.name, "assembled", COMPILE)),
    check: |session, input| tenon_ic::check(&input.file, &mut session.diagnostics),
    explain: None,
    encodings: |_, _| None,
    disassemble: None,
    link: Some(|session, inputs, _| session.fail(misuse(&inputs[0].file.name, "linked", COMPILE))),
    image: |session, inputs, _, _| {
        session.fail(misuse(&inputs[0].file.name, "made into an image", COMPILE))
    },
    load,
};

const EXTENSION: &str = "ic";

const COMPILE: &str = "`tenon compile` makes a program of it, and `tenon run` runs it";
const DEBUG: &str = "`tenon compile -g` makes a program that gdb steps through by its lines";
pub(crate) const DISASSEMBLE: &str = "`tenon compile --emit asm` shows its instructions";
pub(crate) const TEST: &str = "a test script is a .tst file; `tenon run` runs an IC program";

fn load(session: &mut Session, inputs: &[Input]) -> Option<Program> {
    session.fail(match inputs {
        [input] => misuse(&input.file.name, "watched or stepped through by tenon", DEBUG),
        _ => Diagnostic::error("an IC program is one file").help("join the classes in one"),
    })
}

/// The error for a command that does not take IC.
pub(crate) fn misuse(file: &str, action: &str, help: &str) -> Diagnostic {
    Diagnostic::error(format!("{file} is IC source, which cannot be {action}")).help(help)
}

pub(crate) fn is_named_as_ic(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(EXTENSION))
}

impl Input {
    pub fn is_ic(&self) -> bool {
        *self.toolchain == TOOLCHAIN
    }
}

impl Session<'_> {
    /// Checks an IC program, and makes it ready for the interpreter.
    pub fn ic_bytecode(&mut self, file: &SourceFile) -> Option<Bytecode> {
        tenon_ic::with_program(file, &LIBRARY, &mut self.diagnostics, Bytecode::new)
    }
}
