//! How a file's text is stored, so that a save can store it in the same way.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    MarkedUtf8,
    Utf16Little,
    Utf16Big,
    /// Anything else. It is shown as Latin-1, so that no edit spoils the rest.
    EightBit,
}

impl Encoding {
    pub fn of(saved: &[u8]) -> Encoding {
        match saved {
            [0xEF, 0xBB, 0xBF, ..] => Encoding::MarkedUtf8,
            [0xFF, 0xFE, ..] => Encoding::Utf16Little,
            [0xFE, 0xFF, ..] => Encoding::Utf16Big,
            _ if str::from_utf8(saved).is_ok() => Encoding::Utf8,
            _ => Encoding::EightBit,
        }
    }

    /// The reverse of `Text::decode`.
    pub fn encode(self, text: &[u8]) -> Vec<u8> {
        let marked = || format!("\u{FEFF}{}", String::from_utf8_lossy(text));
        match self {
            Encoding::Utf8 | Encoding::EightBit => text.to_vec(),
            Encoding::MarkedUtf8 => marked().into(),
            Encoding::Utf16Little => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Big => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// From Latin-1.
pub fn widen(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

/// From UTF-8 to Latin-1, if that has every character.
pub fn narrow(text: &[u8]) -> Option<Vec<u8>> {
    str::from_utf8(text).ok()?.chars().map(|character| u8::try_from(character).ok()).collect()
}
