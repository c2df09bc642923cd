//! A cell of memory that tells which key is down.

use crate::Cells;

#[derive(Debug)]
pub struct Keyboard {
    pub cell: Cells,
    /// Whether the cell goes back to 0 when the key is let go.
    pub is_cleared: bool,
    /// Whether a small letter arrives as its capital.
    pub has_only_capitals: bool,
    /// The codes of the keys that are no character, by their names in W3C's "UI Events".
    pub named: &'static [(&'static str, u8)],
}

impl Keyboard {
    /// The code of a key, given as its character or its name, if this keyboard has that key.
    pub fn code(&self, key: &str) -> Option<u8> {
        match *key.as_bytes() {
            [character] if self.has_only_capitals => Some(character.to_ascii_uppercase()),
            [character] => Some(character),
            _ => self.named.iter().find(|named| named.0 == key).map(|named| named.1),
        }
    }
}
