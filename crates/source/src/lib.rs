//! Source files, places in them, and the diagnostics that point at those places.
//!
//! Source is bytes. Nothing here opens a file or prints.

mod columns;
mod diagnostic;
mod render;
mod sources;
mod span;
pub mod survey;
mod text;
mod wording;

pub use columns::Columns;
pub use diagnostic::{Diagnostic, Diagnostics, Label, MAX_REPORTED, Severity};
pub use render::Style;
pub use sources::{Location, MAX_SOURCE_BYTES, Origin, SourceFile, Sources};
pub use span::Span;
pub use text::{Text, lines};
pub use wording::{grouped, nearest, printable, shown};
