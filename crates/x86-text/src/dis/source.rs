//! The text of a disassembly, and what an assembler makes of it.

use std::ops::Range;
use std::sync::Arc;

use tenon_object::Module;
use tenon_source::{Diagnostic, Diagnostics, Origin, SourceFile, Sources, Span, Text};

/// Which part, and which of its items.
pub(super) type ItemId = (usize, usize);

#[derive(Default)]
pub(super) struct Printed {
    pub text: String,
    /// Where in the text each item stands that is not plain bytes, in order.
    statements: Vec<(Range<usize>, ItemId)>,
}

/// Adds an indented line to a printer's text.
macro_rules! statement {
    ($printer:ident, $($format:tt)*) => {
        _ = writeln!($printer.printed.text, "\t{}", format_args!($($format)*))
    };
}

impl Printed {
    /// Adds the line that an item is.
    pub fn statement(&mut self, id: ItemId, line: &str) {
        let start = self.text.len();
        self.text.extend(["\t", line, "\n"]);
        self.statements.push((start..self.text.len(), id));
    }

    pub fn has(&self, id: ItemId) -> bool {
        self.statements.binary_search_by_key(&id, |statement| statement.1).is_ok()
    }
}

/// A disassembly includes nothing and prints nothing.
pub(super) struct Nowhere;

pub(super) struct Assembled {
    pub module: Option<Module>,
    /// Errors and warnings.
    pub complaints: Vec<Diagnostic>,
    file: Option<Arc<SourceFile>>,
}

impl Assembled {
    pub fn by(
        text: String,
        assembler: impl FnOnce(&Arc<SourceFile>, &mut Sources, &mut Diagnostics) -> Option<Module>,
    ) -> Assembled {
        let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
        let file = diagnostics.report(sources.add("", Text::exact(text), Origin::Input));
        let module = file.as_ref().and_then(|file| assembler(file, &mut sources, &mut diagnostics));
        Assembled { module, complaints: diagnostics.take(), file }
    }

    /// The module, or why there is none.
    pub fn module(&self) -> Result<&Module, String> {
        let last = || self.complaints.last().map_or("", |said| said.message()).to_owned();
        self.module.as_ref().ok_or_else(last)
    }

    /// The item of `printed` whose line holds a span.
    pub fn item_at(&self, span: Span, printed: &Printed) -> Option<ItemId> {
        let at = self.file.as_ref()?.range(span).start;
        let statements = &printed.statements;
        let (range, id) =
            statements.get(statements.partition_point(|(range, _)| range.end <= at))?;
        range.contains(&at).then_some(*id)
    }

    /// The items that the assembler has had something to say about.
    pub fn refused_items(&self, printed: &Printed) -> Vec<ItemId> {
        let spans = self.complaints.iter().filter_map(Diagnostic::span);
        let mut refused: Vec<_> = spans.filter_map(|span| self.item_at(span, printed)).collect();
        refused.dedup();
        refused
    }
}
