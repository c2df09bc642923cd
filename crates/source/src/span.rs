//! Places in the source.

/// A run of bytes in some file of a [`Sources`](crate::Sources).
///
/// All files share one range of offsets, so a span needs no file number. The default span lies in
/// no file, and stands for what tenon made up itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}
