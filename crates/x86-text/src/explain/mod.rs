//! How each statement became its bytes: as a page to read, or as data to draw.
//!
//! Both take a module that was assembled with its statements and labels kept. One from NASM's
//! syntax comes with `modes`: by the order of each piece, its mode if it is code.

mod fields;
mod page;
mod statement;
mod wording;

pub use page::explain;
use tenon_core::Encoding;
use tenon_object::Module;
use tenon_source::Sources;
use tenon_x86::Mode;

pub fn encodings(
    module: &Module,
    modes: Option<&[Option<Mode>]>,
    sources: &Sources,
) -> Vec<Encoding> {
    let mut encodings = Vec::new();
    statement::each(module, modes, sources, |statement| {
        if !statement.bytes.is_empty() {
            let (fields, mut steps) = (statement.fields(), Vec::new());
            statement.steps(fields.is_whole, |step| steps.push(step.to_string()));
            encodings.push(Encoding { span: statement.piece.span, fields: fields.list, steps });
        }
    });
    encodings
}
