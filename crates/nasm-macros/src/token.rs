//! A token in one machine word. Its text, if it has any of its own, is in [`Names`](crate::Names).

use crate::Name;

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $text:literal,)*) => {
        /// What a token is. Those after [`Other`](Kind::Other) never leave the preprocessor.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Kind {
            $($(#[$doc])* $kind,)*
        }

        impl Kind {
            /// The whole text of an operator; of another kind, what stands before its name.
            pub fn text(self) -> &'static str {
                match self {
                    $(Kind::$kind => $text,)*
                }
            }

            #[inline(always)]
            fn from_byte(byte: u8) -> Kind {
                #![allow(non_upper_case_globals)]
                $(const $kind: u8 = Kind::$kind as u8;)*
                match byte {
                    $($kind => Kind::$kind,)*
                    _ => Kind::Other,
                }
            }
        }
    };
}

kinds! {
    /// An identifier: a label, a mnemonic, a register or a keyword.
    Name "",
    /// An integer, perhaps malformed. [`Names::number`](crate::Names::number) reads it.
    Number "",
    /// A floating-point or packed decimal constant, whose name is its text.
    Float "",
    /// `$eax`: an identifier that is never a keyword. Its name lacks the `$`.
    Escaped "$",
    /// A string, whose name is its text with the quotes. See [`unquote`](crate::unquote).
    String "",
    Comma ",",
    Colon ":",
    OpenParen "(",
    CloseParen ")",
    OpenBracket "[",
    CloseBracket "]",
    OpenBrace "{",
    CloseBrace "}",
    Plus "+",
    Minus "-",
    Star "*",
    Slash "/",
    SlashSlash "//",
    Percent "%",
    PercentPercent "%%",
    /// Also `<<<`.
    ShiftLeft "<<",
    ShiftRight ">>",
    ShiftRightSigned ">>>",
    And "&",
    Or "|",
    Xor "^",
    AndAnd "&&",
    OrOr "||",
    XorXor "^^",
    Tilde "~",
    Bang "!",
    /// Also `==`.
    Equal "=",
    /// Also `<>`.
    NotEqual "!=",
    Less "<",
    LessEqual "<=",
    Greater ">",
    GreaterEqual ">=",
    Compare "<=>",
    /// Of `a ? b : c`, and of `db ?`.
    Question "?",
    Here "$",
    Base "$$",
    /// A string that lacks its closing quote.
    OpenString "",
    /// A character with no meaning, which is its name.
    Other "",
    /// `%define`, `%eval` and the like.
    Directive "%",
    /// `%$name`. The bits above the name count the further `$`s.
    ContextLocal "%$",
    /// `%!name`.
    Environment "%!",
    Paste "%+",
    /// `%,`.
    CommaIfMore "%,",
    /// `%*?`.
    SingleCalledAs "%*?",
    /// `%*??`.
    SingleDefinedAs "%*??",
    /// A parameter, by its index, in the body of a single-line macro.
    Slot "",
    /// The name of a parameter while `%xdefine` expands the body around it.
    Shielded "",
    /// Stands after a line, and has white space before it if the line ends in some.
    End "",
    /// `%?`. This and the rest are replaced before anything else is done with a line.
    CalledAs "%?",
    /// `%??`.
    DefinedAs "%??",
    /// `%1`, and `%00` as parameter 0.
    Parameter "%",
    ParameterCount "%0",
    /// `%+1`, `%-1` or `%{1:2}`. The name is what follows the `%`.
    ParameterForm "%",
    /// `%%name`.
    MacroLocal "%%",
    OpenIndirect "%[",
    CloseIndirect "]",
}

/// A set of kinds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Kinds(u64);

impl Kinds {
    pub const NONE: Kinds = Kinds(0);
    /// What NASM's preprocessor calls an identifier.
    pub const IDENTIFIERS: Kinds = Kinds::of(&[Kind::Name, Kind::Escaped]);
    pub const NUMBERS: Kinds = Kinds::of(&[Kind::Number, Kind::Float]);
    /// What a single-line macro can be called.
    pub const MACRO_NAMES: Kinds = Kinds::IDENTIFIERS.and(Kinds::of(&[Kind::ContextLocal]));

    pub const fn of(kinds: &[Kind]) -> Kinds {
        match kinds {
            [] => Kinds::NONE,
            [first, rest @ ..] => Kinds(1 << *first as u8 | Kinds::of(rest).0),
        }
    }

    pub const fn between(first: Kind, last: Kind) -> Kinds {
        Kinds(u64::MAX << first as u8 & u64::MAX >> (63 - last as u8))
    }

    pub const fn and(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }

    #[inline]
    pub fn with_that_of(self, token: Token) -> Kinds {
        Kinds(self.0 | 1 << token.row())
    }

    #[inline]
    pub fn overlaps(self, other: Kinds) -> bool {
        self.0 & other.0 != 0
    }
}

/// Equal tokens have the same text, and either both have white space before them or neither.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Token(u64);

const SPACED: u64 = 1 << 8;
/// A number whose text is a name, or an operator in its second spelling.
const SPELLED: u64 = 1 << 9;
const PAYLOAD_SHIFT: u32 = 10;

impl Token {
    /// The largest number that a token holds by itself.
    pub(crate) const LARGEST_PLAIN: u64 = u64::MAX >> PAYLOAD_SHIFT;

    /// An operator, or another token that has no name.
    #[inline]
    pub const fn of(kind: Kind) -> Token {
        Token(kind as u64)
    }

    #[inline]
    pub(crate) const fn with(kind: Kind, payload: u64) -> Token {
        Token(kind as u64 | payload << PAYLOAD_SHIFT)
    }

    /// A token of a kind that has a name.
    #[inline]
    pub const fn named(kind: Kind, name: Name) -> Token {
        let token = Token::with(kind, name.index() as u64);
        if matches!(kind, Kind::Number) { token.spelled() } else { token }
    }

    #[inline]
    pub fn kind(self) -> Kind {
        Kind::from_byte(self.0 as u8)
    }

    #[inline]
    pub fn is(self, kind: Kind) -> bool {
        self.0 as u8 == kind as u8
    }

    /// The name of a `Name`, `Escaped`, `Float`, `String` or `Other`. Of the rest it says nothing.
    #[inline]
    pub fn name(self) -> Name {
        Name::from_index(self.payload() as u32)
    }

    /// The value of a number that is written in plain decimal and is not huge, as most are.
    #[inline]
    pub fn plain_number(self) -> Option<i64> {
        (self.0 & (0xff | SPELLED) == Kind::Number as u64).then_some(self.payload() as i64)
    }

    /// Whether white space came before it.
    #[inline]
    pub fn is_spaced(self) -> bool {
        self.0 & SPACED != 0
    }

    #[inline]
    pub const fn spaced(self, is_spaced: bool) -> Token {
        Token(self.0 & !SPACED | if is_spaced { SPACED } else { 0 })
    }

    /// With white space before it if either it or `other` has some.
    #[inline]
    pub(crate) fn after_space_of(self, other: Token) -> Token {
        Token(self.0 | other.0 & SPACED)
    }

    #[inline]
    pub(crate) fn is_in(self, kinds: Kinds) -> bool {
        kinds.0 >> (self.0 & 63) & 1 != 0
    }

    /// Its text, if it is one of the signs that always have one byte.
    #[inline]
    pub(crate) fn sign(self) -> Option<u8> {
        b",:()[]{}+-*/".get(self.row().wrapping_sub(Kind::Comma as usize)).copied()
    }

    /// The number of its kind, for a table of 64 rows.
    #[inline]
    pub(crate) fn row(self) -> usize {
        self.0 as usize & 63
    }

    #[inline]
    pub(crate) fn payload(self) -> u64 {
        self.0 >> PAYLOAD_SHIFT
    }

    #[inline]
    pub(crate) const fn spelled(self) -> Token {
        Token(self.0 | SPELLED)
    }

    #[inline]
    pub(crate) fn is_spelled(self) -> bool {
        self.0 & SPELLED != 0
    }
}

impl std::fmt::Debug for Token {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{}{:?}({})",
            if self.is_spaced() { " " } else { "" },
            self.kind(),
            self.payload()
        )
    }
}
