//! Loads a compiled IC program as an x86 machine, whose statements are the lines of the IC source.

use std::ops::Range;
use std::sync::Arc;

use tenon_machine::SourceMap;
use tenon_source::{Origin, SourceFile, Span, Text, lines};

use crate::{IcOptions, Input, Program, Session, x86};

impl Session<'_> {
    /// The run time has no lines, and nor has the way in to `main`.
    pub fn load_ic(&mut self, file: &SourceFile, optimises: bool) -> Option<Program> {
        let options = IcOptions { optimises, debug_info: true, collects_always: false };
        let text = Text::exact(self.with_compiler(file, options, |it| it.assembly())?);
        let assembly = self.sources.add(format!("{}.s", file.name), text, Origin::Input);
        let assembly = self.diagnostics.report(assembly)?;
        let (options, toolchain) = (Arc::default(), &x86::TOOLCHAIN);
        let input = Input { file: assembly.clone(), is_object: false, options, toolchain };
        let Program { machine, map: of_assembly } = self.load(&[input])?;

        let (origins, mut map) = (origins(&assembly, file), SourceMap::default());
        for (addresses, span) in of_assembly.extents() {
            let before = &origins[..origins.partition_point(|it| it.0 <= span.start)];
            if let Some(&(_, Some(line))) = before.last() {
                map.add_statement(addresses, line);
            }
        }
        Some(Program { machine, map })
    }
}

/// Each place in the assembly where a `.loc` names a line of the source, or where a method ends.
fn origins(assembly: &SourceFile, source: &SourceFile) -> Vec<(u32, Option<Span>)> {
    let origin = |range: Range<usize>| {
        let line = match &assembly.text[range.clone()] {
            b"\t.cfi_endproc" => None,
            text => {
                let operands = str::from_utf8(text.strip_prefix(b"\t.loc\t")?).ok()?;
                let number: usize = operands.split(' ').nth(1)?.parse().ok()?;
                number.checked_sub(1).map(|index| source.span(source.line_range(index)))
            }
        };
        Some((assembly.span(range).start, line))
    };
    lines(&assembly.text).filter_map(origin).collect()
}
