//! x86 code as text: `dis` for ELF objects and flat binaries.

use std::path::Path;

use tenon_object::{Module, elf_reader};
use tenon_source::Diagnostic;
use tenon_x86_text::{Mode, Style, Syntax, disassemble, flat_module};

use crate::files::unreadable;
use crate::{Input, Session};

/// How to read x86 code and write it out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct X86View {
    pub is_intel: bool,
    /// The mode that the code runs in. A flat binary needs one.
    pub mode: Option<Mode>,
    /// The address of a flat binary's first byte.
    pub origin: Option<u64>,
}

pub(crate) fn disassemble_object(session: &mut Session, input: &Input) -> Option<Vec<u8>> {
    let module = session.diagnostics.report(read_object(&input.file.name, &input.file.text))?;
    let style = Style { syntax: syntax(session, false), ..Style::default() };
    Some(disassemble(&module, style, &mut session.diagnostics).into_bytes())
}

fn syntax(session: &Session, is_intel: bool) -> Syntax {
    match session.options.syntax {
        Some(crate::Syntax::Nasm) => Syntax::Nasm,
        _ if is_intel => Syntax::Intel,
        _ => Syntax::Att,
    }
}

pub(crate) fn read_object(name: &str, file: &[u8]) -> Result<Module, Diagnostic> {
    elf_reader::read(file).map_err(|fault| {
        Diagnostic::error(format!("{name} is not a relocatable x86 ELF object: {fault}")).help(
            "`tenon dis --bits 16`, 32 or 64 reads raw code, such as `objcopy -O binary` writes",
        )
    })
}

impl Session<'_> {
    /// Makes source of an ELF object or, failing that, of raw code.
    pub fn disassemble_x86(&mut self, path: &Path, view: X86View) -> Option<Vec<u8>> {
        let file = self.files.read(path).map_err(|error| unreadable(path, &error));
        let file = self.diagnostics.report(file)?;
        let is_flat = !elf_reader::is_recognised(&file) || view.origin.is_some();
        let module = self.diagnostics.report(match view.mode {
            _ if !is_flat => read_object(&path.to_string_lossy(), &file),
            Some(mode) => Ok(flat_module(&file, mode, view.origin.unwrap_or(0))),
            None => Err(Diagnostic::error("raw code does not say which mode it runs in")
                .help("say so with --bits 16, 32 or 64")),
        })?;
        let style = Style { syntax: syntax(self, view.is_intel), is_flat, mode: view.mode };
        Some(disassemble(&module, style, &mut self.diagnostics).into_bytes())
    }
}
