//! What an editor sees in a file: its tokens, and which of them define or use a name.
//!
//! Each language makes a survey with its own lexer, from the text as it is written: nothing is
//! expanded, no condition is decided, and no text is too broken. A plain build makes none.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// Bytes of the file. Only a comment or a string can hold a line end.
    pub range: Range<usize>,
    pub kind: TokenKind,
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum TokenKind {
            $($(#[$doc])* $kind,)*
        }

        impl TokenKind {
            pub const ALL: &[TokenKind] = &[$(TokenKind::$kind,)*];

            /// One word in lower case.
            pub fn name(self) -> &'static str {
                match self {
                    $(TokenKind::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    Comment "comment",
    String "string",
    Number "number",
    Operator "operator",
    Instruction "instruction",
    Directive "directive",
    Keyword "keyword",
    Register "register",
    Label "label",
    Constant "constant",
    Variable "variable",
    Macro "macro",
    Parameter "parameter",
    Function "function",
    Type "type",
    Field "field",
    /// A name whose definition is not in sight.
    Name "name",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Definition,
    /// A use that is the definition if nothing else is, as `extern` or a Hack variable's first is.
    Declaration,
    Use,
    /// It stands where an instruction does, so only a macro or a rule can be meant.
    Call,
}

/// Where a name is looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// Among the names that all files of a program share, and then among those of any case.
    Program,
    /// Likewise shared, whatever the letter case.
    AnyCase,
    /// In a numbered set of shared names that come before the program's.
    Apart(u8),
    /// In one of the survey's regions, and nowhere else.
    Within(usize),
    /// Under the last name that opened a scope, or with more dots under the last with one less.
    Under { dots: usize },
    /// Under the name that is mentioned just before it.
    Member,
}

#[derive(Clone, Debug)]
pub struct Mention {
    /// An index into the survey's tokens.
    pub token: usize,
    /// The token, less marks such as a leading dot.
    pub range: Range<usize>,
    pub role: Role,
    pub scope: Scope,
    /// Whether the local labels that follow belong to it.
    pub opens_scope: bool,
    /// Whether something outside the program may know it by this name, as a linker does.
    pub is_linked: bool,
    /// Whether the text alone cannot tell which definition is meant.
    pub is_doubtful: bool,
}

/// A stretch of the file that has names of its own.
#[derive(Clone, Debug)]
pub struct Region {
    pub range: Range<usize>,
    /// The mention that defines what this is the body of.
    pub owner: Option<usize>,
}

/// The tokens and mentions are in the order of the text. No tokens overlap.
#[derive(Debug, Default)]
pub struct Survey {
    pub tokens: Vec<Token>,
    pub mentions: Vec<Mention>,
    pub regions: Vec<Region>,
}

impl Survey {
    pub fn token(&mut self, range: Range<usize>, kind: TokenKind) {
        if !range.is_empty() {
            self.tokens.push(Token { range, kind });
        }
    }

    /// Adds a token that is a name. Where it is defined, its `kind` becomes that of all its uses.
    pub fn name(
        &mut self,
        range: Range<usize>,
        kind: TokenKind,
        role: Role,
        scope: Scope,
    ) -> &mut Mention {
        let token = self.tokens.len();
        self.tokens.push(Token { range: range.clone(), kind });
        let (opens_scope, is_linked, is_doubtful) = Default::default();
        let mention = Mention { token, range, role, scope, opens_scope, is_linked, is_doubtful };
        self.mentions.push_mut(mention)
    }

    /// Starts a region, which runs to the end of the file unless it is closed.
    pub fn open(&mut self, start: usize, owner: Option<usize>) -> usize {
        self.regions.push(Region { range: start..usize::MAX, owner });
        self.regions.len() - 1
    }

    pub fn close(&mut self, region: usize, end: usize) {
        self.regions[region].range.end = end;
    }
}

/// The words that a language has before any source defines one.
pub type Vocabulary = Vec<(String, TokenKind)>;

/// Rows for a [`Vocabulary`].
pub fn words_of<T: AsRef<[u8]>>(
    kind: TokenKind,
    words: impl IntoIterator<Item = T>,
) -> impl Iterator<Item = (String, TokenKind)> {
    words.into_iter().map(move |word| (String::from_utf8_lossy(word.as_ref()).into_owned(), kind))
}
