//! A section is a list of fragments: a run of finished bytes, then at most one tail whose size
//! layout decides.

use tenon_source::Span;

use crate::ids::{FragmentId, SectionId};
use crate::{Expr, Field, Symbol};

/// A place in the output, which keeps its meaning while layout moves things about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub(crate) fragment: FragmentId,
    /// Counts the finished bytes of the subsection.
    pub(crate) offset: u32,
}

impl Position {
    /// The place `bytes` further on. No tail may lie between.
    #[inline]
    pub fn plus(self, bytes: usize) -> Position {
        Position { offset: self.offset + bytes as u32, ..self }
    }
}

/// An item whose size may depend on addresses.
#[derive(Clone, Copy, Debug)]
pub enum Tail {
    /// Pads to a multiple of `1 << power`, unless that takes more than `most` bytes.
    Align {
        power: u8,
        most: u32,
        fill: Fill,
    },
    /// So many bytes.
    Space {
        size: Expr,
        fill: Fill,
    },
    /// Goes on at this address. Only in a sparse section may it lie behind.
    Origin {
        address: Expr,
        fill: Fill,
    },
    Leb128 {
        value: Expr,
        signed: bool,
    },
    /// A number in some other form whose length depends on its value.
    Encoded {
        value: Expr,
        write: fn(&mut Vec<u8>, i64),
    },
    Branch(Branch),
    /// Zeros, as many as the front end says in [`Passes`](crate::Passes), for it to write over.
    Open,
}

/// What padding is made of. In a sparse section it is always a gap.
#[derive(Clone, Copy, Debug)]
pub enum Fill {
    /// The first `length` of these bytes, over and over.
    Pattern { bytes: [u8; 8], length: u8 },
    /// Instructions that do nothing. The function fills its slice with ones of at most `limit` bytes.
    Code { write: fn(&mut [u8], u8), limit: u8 },
}

impl Fill {
    pub const ZERO: Fill = Fill::byte(0);

    pub const fn byte(byte: u8) -> Fill {
        Fill::Pattern { bytes: [byte; 8], length: 1 }
    }

    pub(crate) fn write(self, padding: &mut [u8]) {
        match self {
            Fill::Pattern { bytes, length: 1 } => padding.fill(bytes[0]),
            Fill::Pattern { bytes, length } => {
                let pattern = bytes[..length.into()].iter().cycle();
                padding.iter_mut().zip(pattern).for_each(|(byte, &value)| *byte = value);
            }
            Fill::Code { write, limit } => write(padding, limit),
        }
    }
}

/// A jump that is short if its target is near. One that leaves the section becomes a fixup.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    pub forms: &'static BranchForms,
    pub target: Expr,
    /// Passed on to the fixup.
    pub tag: u32,
}

#[derive(Debug)]
pub struct BranchForms {
    pub short: BranchForm,
    pub long: BranchForm,
    /// Whether a branch with this tag, to this symbol of its own section, is finished here and not
    /// by the linker.
    pub binds_here: fn(&Symbol, u32) -> bool,
}

/// Bytes, then the distance from the end of the instruction to the target.
#[derive(Debug)]
pub struct BranchForm {
    pub opcode: &'static [u8],
    pub field: Field,
}

impl BranchForm {
    #[inline]
    pub(crate) fn size(&self) -> i64 {
        (self.opcode.len() + self.field.bytes()) as i64
    }
}

pub(crate) struct Fragment {
    /// The distance from the start of the section. Before layout, from the start of `run`.
    pub offset: i64,
    /// The first fragment of the stretch of known size that this one is part of.
    pub run: FragmentId,
    pub section: SectionId,
    /// Where its bytes start among those of its subsection.
    pub start: u32,
    /// How many of layout's slots come before it in its section.
    pub rank: u32,
    /// Where its bytes start in the finished data of its section.
    pub data: u32,
}

/// A tail in its place, between one fragment and the `next`.
pub(crate) struct Item {
    pub tail: Tail,
    pub span: Span,
    pub next: FragmentId,
}

/// A part of a section with its own location counter.
pub(crate) struct Subsection {
    pub section: SectionId,
    pub number: i64,
    pub bytes: Vec<u8>,
    pub first: FragmentId,
    pub last: FragmentId,
    pub items: Vec<Item>,
}

impl Subsection {
    #[inline]
    pub fn end(&self) -> Position {
        Position { fragment: self.last, offset: self.bytes.len() as u32 }
    }
}
