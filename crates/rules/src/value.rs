//! What an expression comes to.

use std::sync::Arc;

use crate::syntax::Name;
use crate::{BankId, Int, SymbolId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub kind: Kind,
    pub(crate) origin: Origin,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    Bool(bool),
    Int(Int),
    Struct(Arc<Members>),
    /// Its place in [`Program::functions`](crate::Program::functions).
    Function(u32),
    Builtin(Builtin),
    Bank(BankId),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Members {
    pub(crate) values: Vec<(Name, Value)>,
    /// How many values it holds, those of inner structures counted.
    pub(crate) count: u32,
    pub(crate) depth: usize,
}

/// What a value was read from, as long as nothing has been done to it. `.name` and `$bankof` ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    None,
    Symbol(SymbolId),
    /// It is `$`, in this bank.
    Address(BankId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    Address,
    Assert,
    SizeOf,
    LittleEndian,
    Ascii,
    Utf8,
    Utf16Be,
    Utf16Le,
    Utf32Be,
    Utf32Le,
    Length,
    IncludeBytes,
    IncludeBinary,
    IncludeHex,
    BankOf,
}

/// Each with its name and its older name. These are the first names of every program.
pub(crate) const BUILTINS: &[(Builtin, &str, &str)] = &[
    (Builtin::Address, "$", "pc"),
    (Builtin::Assert, "$assert", "assert"),
    (Builtin::SizeOf, "$sizeof", "sizeof"),
    (Builtin::LittleEndian, "$le", "le"),
    (Builtin::Ascii, "$ascii", "ascii"),
    (Builtin::Utf8, "$utf8", "utf8"),
    (Builtin::Utf16Be, "$utf16be", "utf16be"),
    (Builtin::Utf16Le, "$utf16le", "utf16le"),
    (Builtin::Utf32Be, "$utf32be", "utf32be"),
    (Builtin::Utf32Le, "$utf32le", "utf32le"),
    (Builtin::Length, "$strlen", "strlen"),
    (Builtin::IncludeBytes, "$incbin", "incbin"),
    (Builtin::IncludeBinary, "$incbinstr", "incbinstr"),
    (Builtin::IncludeHex, "$inchexstr", "inchexstr"),
    (Builtin::BankOf, "$bankof", "bankof"),
];

impl From<Kind> for Value {
    #[inline]
    fn from(kind: Kind) -> Value {
        Value { kind, origin: Origin::None }
    }
}

impl From<Int> for Value {
    #[inline]
    fn from(int: Int) -> Value {
        Kind::Int(int).into()
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(truth: bool) -> Value {
        Kind::Bool(truth).into()
    }
}

impl Kind {
    /// For messages: "expected a number, not ...".
    pub(crate) fn described(&self) -> &'static str {
        match self {
            Kind::Void => "nothing",
            Kind::Bool(_) => "a truth value",
            Kind::Int(_) => "a number",
            Kind::Struct(_) => "a structure",
            Kind::Function(_) | Kind::Builtin(_) => "a function",
            Kind::Bank(_) => "a bank",
        }
    }

    /// What `==` says, which looks at neither widths nor origins.
    pub(crate) fn equals(&self, other: &Kind) -> bool {
        match (self, other) {
            (Kind::Int(left), Kind::Int(right)) => left.compare(right).is_eq(),
            (Kind::Struct(left), Kind::Struct(right)) => {
                let mut pairs = left.values.iter().zip(&right.values);
                left.values.len() == right.values.len()
                    && pairs
                        .all(|(left, right)| left.0 == right.0 && left.1.kind.equals(&right.1.kind))
            }
            _ => self == other,
        }
    }
}
