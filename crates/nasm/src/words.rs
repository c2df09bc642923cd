//! What each name means to the assembler. A name is looked up once, and then known by its number.

use std::sync::LazyLock;

use tenon_core::SymbolId;
use tenon_nasm_macros::{Kind, Names, Token, standard_macros};
use tenon_x86::{Class, Register};

use crate::instruction::{Prefix, Spelling};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Word {
    Unseen,
    /// Not a name at all.
    Other,
    /// With its symbol, once it has one that does not depend on where it is written.
    Label(Option<SymbolId>),
    Register(Register),
    Instruction(Spelling),
    /// An instruction of NASM's that no processor has under that name.
    Unsupported,
    Prefix(Prefix),
    /// `db` and its kin, `resb` and its kin, and `byte` and its kin, with their sizes.
    Data(u8),
    Reserve(u8),
    Size(u8),
    Keyword(Keyword),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    Equ,
    Incbin,
    Times,
    /// What the preprocessor makes of a plain `align`.
    Align,
    Strict,
    Short,
    Near,
    Far,
    To,
    Rel,
    Abs,
    NoSplit,
    /// MASM's `ptr` and `flat`, under `%use masm`.
    Pointer,
    Flat,
}

#[derive(Default)]
pub(crate) struct Words(Vec<Word>);

impl Words {
    #[inline(always)]
    pub fn of(&mut self, token: Token, names: &Names) -> Word {
        if !token.is(Kind::Name) {
            return if token.is(Kind::Escaped) { Word::Label(None) } else { Word::Other };
        }
        match self.0.get(token.name().index()) {
            None | Some(Word::Unseen) => self.learn(token, names),
            Some(&word) => word,
        }
    }

    #[inline(never)]
    fn learn(&mut self, token: Token, names: &Names) -> Word {
        let word = classify(names.text(names.folded(token.name())));
        if self.0.len() <= token.name().index() {
            self.0.resize(names.count(), Word::Unseen);
        }
        self.0[token.name().index()] = word;
        word
    }

    /// Needs the token to have been through [`of`](Self::of).
    #[inline]
    pub fn remember(&mut self, token: Token, symbol: SymbolId) {
        if token.is(Kind::Name)
            && let Word::Label(known) = &mut self.0[token.name().index()]
        {
            *known = Some(symbol);
        }
    }
}

/// The meaning of a name in lower case.
pub(crate) fn classify(name: &[u8]) -> Word {
    let keyword = match name {
        [b'.', ..] => return Word::Label(None),
        b"equ" => Keyword::Equ,
        b"incbin" => Keyword::Incbin,
        b"times" => Keyword::Times,
        b"__?align?__" => Keyword::Align,
        b"strict" => Keyword::Strict,
        b"short" => Keyword::Short,
        b"near" => Keyword::Near,
        b"far" => Keyword::Far,
        b"to" => Keyword::To,
        b"rel" => Keyword::Rel,
        b"abs" => Keyword::Abs,
        b"nosplit" => Keyword::NoSplit,
        b"__?masm_ptr?__" => Keyword::Pointer,
        b"__?masm_flat?__" => Keyword::Flat,
        b"byte" => return Word::Size(1),
        b"word" => return Word::Size(2),
        b"long" => return Word::Size(4),
        [letter, b'w', b'o', b'r', b'd'] if let Some(size @ 4..) = size(*letter) => {
            return Word::Size(size);
        }
        [b'd', letter] if let Some(size) = size(*letter) => return Word::Data(size),
        [b'r', b'e', b's', letter] if let Some(size) = size(*letter) => return Word::Reserve(size),
        _ if let Some(register) = register(name) => return Word::Register(register),
        _ if let Some(prefix) = Prefix::named(name) => return Word::Prefix(prefix),
        _ => return Spelling::named(name),
    };
    Word::Keyword(keyword)
}

fn size(letter: u8) -> Option<u8> {
    Some([1, 2, 4, 8, 10, 16, 32, 64][b"bwdqtoyz".iter().position(|&known| known == letter)?])
}

pub(crate) fn register(name: &[u8]) -> Option<Register> {
    match name {
        [b's', b't', digit @ b'0'..=b'7'] => Some(Register::new(Class::St, digit - b'0')),
        // These are GNU as's alone.
        b"st" | [b'd', b'b', ..] | [_, b'x', b'l'] => None,
        _ => {
            Register::named(name).filter(|it| !matches!(it.class, Class::Pointer | Class::NoIndex))
        }
    }
}

/// Whether a name is a register, a keyword, an instruction or one of the standard directives.
pub fn is_reserved(name: &str) -> bool {
    static DIRECTIVES: LazyLock<Vec<&str>> = LazyLock::new(|| standard_macros().collect());
    let name = name.to_ascii_lowercase();
    !matches!(classify(name.as_bytes()), Word::Label(_)) || DIRECTIVES.contains(&name.as_str())
}
