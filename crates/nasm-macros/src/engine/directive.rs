//! The names of the directives.

use crate::{Kind, Names, Token};

/// Whether a macro's name must be written in the case in which it was defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    Exact,
    Any,
}

/// What `%if...`, `%elif...` or `%is...()` asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub question: Question,
    pub is_negated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Nonzero,
    Context,
    Defined,
    Alias,
    Empty,
    Environment,
    Identifier,
    Identical,
    IdenticalInAnyCase,
    Macro,
    Number,
    String,
    OneToken,
    Usable,
    Using,
    /// TASM's `ifdifi`, of which NASM takes no branch at all.
    Never,
    Unknown,
}

const QUESTIONS: [(&str, Question); 16] = [
    ("", Question::Nonzero),
    ("ctx", Question::Context),
    ("def", Question::Defined),
    ("defalias", Question::Alias),
    ("difi", Question::Never),
    ("empty", Question::Empty),
    ("env", Question::Environment),
    ("id", Question::Identifier),
    ("idn", Question::Identical),
    ("idni", Question::IdenticalInAnyCase),
    ("macro", Question::Macro),
    ("num", Question::Number),
    ("str", Question::String),
    ("token", Question::OneToken),
    ("usable", Question::Usable),
    ("using", Question::Using),
];

impl Test {
    /// The test that follows `%if`, `%elif` or `%is` in a name.
    pub fn named(name: &[u8]) -> Test {
        let find = |name: &[u8], is_negated| {
            let &(_, question) = QUESTIONS.iter().find(|row| row.0.as_bytes() == name)?;
            Some(Test { question, is_negated })
        };
        (find(name, false).or_else(|| find(name.strip_prefix(b"n")?, true)))
            .unwrap_or(Test { question: Question::Unknown, is_negated: false })
    }
}

/// The directives that define a single-line macro. Each has a twin whose name starts with `i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definer {
    Define,
    Expanded,
    Assign,
    Alias,
    String,
    Tokens,
    PathSearch,
    Concatenation,
    Length,
    Substring,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    If(Test),
    Elif(Test),
    Else,
    Endif,
    Define(Definer, Case),
    Undef,
    UndefAlias,
    Macro(Case),
    RecursiveMacro(Case),
    EndMacro,
    ExitMacro,
    Unmacro(Case),
    Rotate,
    Rep,
    EndRep,
    ExitRep,
    Push,
    Repl,
    Pop,
    Include,
    Require,
    Depend,
    Use,
    Line,
    Warning,
    Error,
    Fatal,
    StackSize,
    Arg,
    Local,
    Aliases,
    Clear,
    Pragma,
    Null,
}

macro_rules! directives {
    ($($name:literal $directive:expr,)*) => {
        /// Every directive but the conditionals, without its `%`.
        pub const NAMES: &[&[u8]] = &[$($name,)*];

        fn plain(name: &[u8]) -> Option<Directive> {
            use {Case::*, Directive::*};
            Some(match name {
                $($name => $directive,)*
                _ => return None,
            })
        }
    };
}

directives! {
    b"else" Else,
    b"endif" Endif,
    b"define" Define(Definer::Define, Exact),
    b"xdefine" Define(Definer::Expanded, Exact),
    b"assign" Define(Definer::Assign, Exact),
    b"defalias" Define(Definer::Alias, Exact),
    b"defstr" Define(Definer::String, Exact),
    b"deftok" Define(Definer::Tokens, Exact),
    b"pathsearch" Define(Definer::PathSearch, Exact),
    b"strcat" Define(Definer::Concatenation, Exact),
    b"strlen" Define(Definer::Length, Exact),
    b"substr" Define(Definer::Substring, Exact),
    b"undef" Undef,
    b"undefalias" UndefAlias,
    b"macro" Macro(Exact),
    b"rmacro" RecursiveMacro(Exact),
    b"endmacro" EndMacro,
    b"endm" EndMacro,
    b"exitmacro" ExitMacro,
    b"unmacro" Unmacro(Exact),
    b"unimacro" Unmacro(Any),
    b"rotate" Rotate,
    b"rep" Rep,
    b"endrep" EndRep,
    b"exitrep" ExitRep,
    b"push" Push,
    b"repl" Repl,
    b"pop" Pop,
    b"include" Include,
    b"require" Require,
    b"depend" Depend,
    b"use" Use,
    b"line" Line,
    b"warning" Warning,
    b"error" Error,
    b"fatal" Fatal,
    b"stacksize" StackSize,
    b"arg" Arg,
    b"local" Local,
    b"aliases" Aliases,
    b"clear" Clear,
    b"pragma" Pragma,
    b"null" Null,
}

/// The name of each directive, with its `%`.
pub fn directive_names() -> impl Iterator<Item = String> {
    let asked = QUESTIONS.iter().flat_map(|(question, _)| {
        ["if", "ifn", "elif", "elifn"].map(|start| format!("%{start}{question}"))
    });
    NAMES.iter().map(|name| format!("%{}", name.escape_ascii())).chain(asked)
}

impl Directive {
    /// The directive that a line is, if it is one.
    #[inline]
    pub fn of(line: &[Token], names: &Names) -> Option<Directive> {
        match line.first()?.kind() {
            Kind::Directive => Directive::named(line, names),
            Kind::Other if !line[0].is_spaced() && names.text(line[0].name()) == b"#" => {
                Some(Directive::Line)
            }
            _ => None,
        }
    }

    fn named(line: &[Token], names: &Names) -> Option<Directive> {
        let name = names.text(names.folded(line[0].name()));
        let is_call = line.get(1).is_some_and(|next| next.is(Kind::OpenParen));
        if is_call && matches!(name, b"strcat" | b"strlen" | b"substr") {
            return None;
        }
        let test = |prefix: &[u8]| name.strip_prefix(prefix).map(Test::named);
        (plain(name).or_else(|| test(b"if").map(Directive::If)))
            .or_else(|| test(b"elif").map(Directive::Elif))
            .or_else(|| match plain(name.strip_prefix(b"i")?)? {
                Directive::Define(definer, _) => Some(Directive::Define(definer, Case::Any)),
                Directive::Macro(_) => Some(Directive::Macro(Case::Any)),
                Directive::RecursiveMacro(_) => Some(Directive::RecursiveMacro(Case::Any)),
                _ => None,
            })
    }

    /// Whether it is obeyed even in a branch that is not taken.
    #[inline]
    pub fn is_always_obeyed(self) -> bool {
        use Directive::*;
        matches!(self, If(_) | Elif(_) | Else | Endif | Line)
    }
}
