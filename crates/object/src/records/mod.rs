//! SIC's object format: lines of text, each an H, D, R, T, M or E record.
//!
//! Two notes carry what the records cannot. They follow an E record and begin with a dot, so that
//! other loaders pass over them.

mod fields;
mod read;
mod write;

pub use read::{is_object, read};
pub use write::{write, write_with_masks};

/// How many characters the name of a section or an external symbol has at most.
pub const NAME_LENGTH: usize = 6;

/// The most bytes that are written in one T record.
pub const BYTES_PER_TEXT: usize = 30;

/// How many digits a bit mask adds to a T record.
const MASK_DIGITS: usize = 3;

/// The name of a section that was given none. Any number of sections may bear it.
pub const UNNAMED: &[u8] = b"null";

/// The program takes floating point to be in the textbook's encoding.
const BECK_FLOAT_NOTE: &[u8] = b". float beck";

/// The section before this note cannot be moved.
const FIXED_NOTE: &[u8] = b". fixed";

/// As much of `name` as a record's field holds. Columns count characters, not bytes.
pub fn clipped(name: &[u8]) -> &[u8] {
    &name[..character_starts(name).nth(NAME_LENGTH).unwrap_or(name.len())]
}

fn character_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    (0..text.len()).filter(|&at| text[at] & 0xC0 != 0x80)
}
