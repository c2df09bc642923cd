//! A loaded program, and the words that the debugger, the trace and the profile use for its parts.

use std::path::is_separator;

use tenon_source::{Columns, Diagnostic, Severity, Sources, printable, shown};

use crate::{Cells, Incident, Machine, SourceMap};

/// An address further than this from any label is shown without one.
const FARTHEST_LABEL: u64 = 4096;

/// A machine with a program in it, and the way back to that program's source.
pub struct Program {
    pub machine: Box<dyn Machine>,
    pub map: SourceMap,
}

impl Program {
    /// Tells of a fault or a warning at the source line of its instruction.
    pub fn explain(&self, severity: Severity, incident: Incident) -> Diagnostic {
        self.map.explain(
            severity,
            incident,
            self.machine.description(),
            self.machine.counted_steps(),
        )
    }

    /// An address with its label: `0x0012 <LOOP+3>`. Where data has a space of its own, each word
    /// is a variable by itself, and takes no name from the one before.
    pub(crate) fn address(&self, space: usize, address: u64) -> String {
        let mut text = self.machine.description().address(address);
        self.write_label(space, address, &mut text);
        text
    }

    /// `RAM[16] <sum>`
    pub(crate) fn memory(&self, Cells { space, address, count }: Cells) -> String {
        let machine = self.machine.description();
        let unit = machine.units.iter().find(|unit| unit.1 == count);
        let name = unit.map_or(machine.spaces[space].names[0], |unit| unit.0);
        let mut text = [name, "[", &machine.address(address), "]"].concat();
        self.write_label(space, address, &mut text);
        text
    }

    /// ` <LOOP+3>`, or nothing.
    pub fn label(&self, space: usize, address: u64) -> String {
        let mut text = String::new();
        self.write_label(space, address, &mut text);
        text
    }

    fn write_label(&self, space: usize, address: u64, text: &mut String) {
        match self.map.name_before(space, address) {
            Some((name, 0)) => text.text(" <").text(&shown(name)).push('>'),
            Some((name, offset @ ..FARTHEST_LABEL)) if space == 0 => {
                text.text(" <").text(&shown(name)).text("+").number(offset, 0).push('>');
            }
            _ => {}
        }
    }

    /// `main.asm:12`, if the instruction at `address` has a source line.
    pub(crate) fn line(&self, address: u64, sources: &Sources) -> Option<String> {
        let (path, line) = sources.line_of(self.map.source_at(address)?)?;
        let mut text = String::with_capacity(32);
        text.text(path.rsplit(is_separator).next()?).text(":").number(line, 0);
        Some(text)
    }

    /// The instruction at `address` as it was written or, failing that, as it stands in memory.
    pub(crate) fn statement(&self, address: u64, sources: &Sources) -> String {
        let Some(span) = self.map.source_at(address) else { return self.disassembly(address) };
        let written = shown(sources.text(span));
        let mut text = String::with_capacity(written.len() + 1);
        written.split_whitespace().for_each(|word| text.text(word).push(' '));
        text.pop();
        if text.contains(char::is_control) { printable(&text) } else { text }
    }

    pub(crate) fn disassembly(&self, address: u64) -> String {
        self.machine
            .disassemble(address, &self.map)
            .unwrap_or_else(|| "(no instruction)".to_owned())
    }
}
