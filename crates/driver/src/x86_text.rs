//! x86 code as text: `dis` for ELF objects and flat binaries.

use std::path::Path;

use tenon_object::{Module, elf_reader};
use tenon_source::Diagnostic;
use tenon_x86_text::{Mode, Style, disassemble, flat_module};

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
    Some(disassemble(&module, Style::default(), &mut session.diagnostics).into_bytes())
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
        let module = file.and_then(|file| match (elf_reader::is_recognised(&file), view.mode) {
            (true, _) if view.origin.is_none() => read_object(&path.to_string_lossy(), &file),
            (_, Some(mode)) => Ok(flat_module(&file, mode, view.origin.unwrap_or(0))),
            (_, None) => Err(Diagnostic::error("raw code does not say which mode it runs in")
                .help("say so with --bits 16, 32 or 64")),
        });
        let module = self.diagnostics.report(module)?;
        let style = Style { is_intel: view.is_intel, mode: view.mode };
        Some(disassemble(&module, style, &mut self.diagnostics).into_bytes())
    }
}
