//! The way from a running program back to its source.

use std::ops::Range;

use tenon_object::Section;
use tenon_source::{Diagnostic, Severity, Span};

use crate::{Cells, Description, Incident};

/// Where a loaded program's names and statements lie. An object file gives few or none.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    names: Vec<(Vec<u8>, Cells)>,
    statements: Vec<(Range<u64>, Span)>,
}

impl SourceMap {
    /// Of two equal names, the first is the one that is found.
    pub fn add_name(&mut self, name: &[u8], cells: Cells) {
        self.names.push((name.to_vec(), cells));
    }

    /// Adds the pieces of a section that was loaded at `address`, with `unit` bytes to an address.
    pub fn add_section(&mut self, section: &Section, address: u64, unit: usize) {
        self.statements.extend(section.pieces.iter().map(|piece| {
            let start = piece.address.wrapping_sub(section.origin).wrapping_add(address);
            (start..start.saturating_add((piece.data.len() / unit) as u64), piece.span)
        }));
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.names.iter().map(|(name, _)| name.as_slice())
    }

    pub fn find(&self, name: &[u8]) -> Option<Cells> {
        self.names.iter().find(|(known, _)| known == name).map(|&(_, cells)| cells)
    }

    /// The statement whose bytes were the last to be loaded at `address`.
    pub fn statement_at(&self, address: u64) -> Option<Span> {
        self.statements.iter().rfind(|(range, _)| range.contains(&address)).map(|&(_, span)| span)
    }

    /// Tells of an incident at its source line, after `steps` instructions.
    pub fn explain(
        &self,
        severity: Severity,
        incident: Incident,
        description: &Description,
        steps: u64,
    ) -> Diagnostic {
        let (address, steps) =
            (description.address(incident.address), tenon_source::grouped(steps));
        let unit = if steps == "1" { "step" } else { "steps" };
        let message = format!("{} (at address {address}, after {steps} {unit})", incident.message);
        let diagnostic = Diagnostic::new(severity, message)
            .at(self.statement_at(incident.address).unwrap_or_default());
        incident.help.into_iter().fold(diagnostic, Diagnostic::help)
    }
}
