//! The core that every source language builds on. It knows no instruction set and no file format.
//!
//! A front end reads its source once and tells a [`Builder`] what it finds: bytes, labels, values
//! that are not known yet ([`Fixup`]) and items whose size is not known yet ([`Tail`]).
//! [`Builder::finish`] gives every item its size and returns an [`Assembly`]. The front end then
//! walks the fixups, and patches each, turns it into a relocation, or reports it.

mod assembly;
mod builder;
mod cross_reference;
mod emit;
mod evaluate;
mod explanation;
mod expr;
mod fixup;
mod fragment;
mod ids;
mod layout;
pub mod leb128;
mod listing;
mod numbered;
mod order;
mod passes;
mod plain;
mod program;
mod relax;
mod sums;
mod symbols;
mod value;

pub use assembly::Assembly;
pub use builder::Builder;
pub use cross_reference::CrossReference;
pub use emit::MAX_OUTPUT_BYTES;
pub use explanation::{BitField, Encoding, Explanation};
pub use expr::{BinaryOp, Expr, UnaryOp};
pub use fixup::{Endian, Field, Fixup, Range, Site};
pub use fragment::{Branch, BranchForm, BranchForms, Fill, Position, Tail};
pub use ids::{SectionId, SymbolId};
pub use listing::{Listed, Lister, ListingStyle, listing, write_hex};
pub use order::dependency_order;
pub use passes::{Needs, Passes, Sizer};
pub use program::{Contents, SectionOptions};
pub use symbols::{Definition, Symbol, Symbols};
pub use value::{Class, Term, Value};
