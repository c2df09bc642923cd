//! Loads a compiled IC program as an x86 machine, whose statements are the lines of the IC source.

use std::sync::Arc;

use tenon_machine::SourceMap;
use tenon_source::{Origin, SourceFile, Span, Text, lines};

use crate::{IcOptions, IcStage, Input, Program, Session, x86};

impl Session<'_> {
    /// The run time has no lines, and nor has the way in to `main`.
    pub fn load_ic(&mut self, file: &SourceFile, optimises: bool) -> Option<Program> {
        let options = IcOptions { optimises, debug_info: true, collects_always: false };
        let text = Text::exact(self.show_ic(file, options, IcStage::Asm)?);
        let assembly = self.sources.add(format!("{}.s", file.name), text, Origin::Input);
        let assembly = self.diagnostics.report(assembly)?;
        let (options, toolchain) = (Arc::default(), &x86::TOOLCHAIN);
        let input = Input { file: assembly.clone(), is_object: false, options, toolchain };
        let Program { machine, map: of_assembly } = self.load(&[input])?;

        let (origins, mut map) = (origins(&assembly, file), SourceMap::default());
        for (addresses, span) in of_assembly.extents() {
            if let Some(&Some(line)) = origins.get(assembly.line_index(assembly.range(span).start))
            {
                map.add_statement(addresses, line);
            }
        }
        Some(Program { machine, map })
    }
}

/// For each line of the assembly, the line of the source that its `.loc` names.
fn origins(assembly: &SourceFile, source: &SourceFile) -> Vec<Option<Span>> {
    let mut current = None;
    let origin = |range| {
        let line = str::from_utf8(&assembly.text[range]).unwrap_or_default();
        let mut words = line.split_ascii_whitespace();
        match words.next() {
            Some(".loc") => {
                current = words.nth(1).and_then(|it| it.parse::<usize>().ok()?.checked_sub(1))
            }
            Some(".cfi_endproc") => current = None,
            _ => {}
        }
        current.map(|index| source.span(source.line_range(index)))
    };
    lines(&assembly.text).map(origin).collect()
}
