//! NASM's expressions: one grammar, over whatever values its user has.
//!
//! The preprocessor computes with integers; an assembler with sums of registers and symbols.

use tenon_source::Diagnostic;

use crate::{Encoding, Kind, Name, Names, Token, unquote};

/// How many parentheses and signs may stand inside one another.
const MAX_DEPTH: usize = 256;

type Result<T> = std::result::Result<T, Diagnostic>;

/// The values of an expression, and what the operators do to them.
pub trait Domain {
    type Value;

    fn number(&mut self, value: i64) -> Self::Value;

    /// The value of a [`Kind::Name`], [`Kind::Escaped`], [`Kind::Here`] or [`Kind::Base`].
    fn symbol(&mut self, token: Token) -> Result<Self::Value>;

    /// For integers, see [`Unary::apply`].
    fn unary(&mut self, operator: Unary, operand: Self::Value) -> Result<Self::Value>;

    /// For integers, see [`Binary::apply`]. `&&` and `||` too have both sides evaluated.
    fn binary(
        &mut self,
        operator: Binary,
        left: Self::Value,
        right: Self::Value,
    ) -> Result<Self::Value>;

    /// `condition ? yes : no`.
    fn choose(
        &mut self,
        condition: Self::Value,
        yes: Self::Value,
        no: Self::Value,
    ) -> Result<Self::Value>;

    /// The bits of a constant, as `__?float32?__(-1.5)` asks for them.
    fn float(&mut self, format: FloatFormat, is_negative: bool, text: &[u8])
    -> Result<Self::Value>;

    /// The mode: a string as a number has 8 bytes in 64-bit mode, and otherwise 4.
    fn bits(&mut self) -> u32;

    /// Takes a warning of the class `number-overflow` or `other`.
    fn warn(&mut self, class: &'static str, warning: Diagnostic);
}

/// Reads the expression that starts `tokens`, and leaves there what follows it.
///
/// Errors have no place: the caller knows the line.
///
/// expression = choice ["wrt" operand]
#[inline]
pub fn evaluate<D: Domain>(
    tokens: &mut &[Token],
    names: &Names,
    domain: &mut D,
) -> Result<D::Value> {
    let mut parser = Parser { tokens, names, domain, depth: 0 };
    let mut value = parser.choice()?;
    if let [next, rest @ ..] = parser.tokens
        && keyword(*next, names) == Some(Keyword::Wrt)
    {
        parser.tokens = rest;
        let base = parser.operand()?;
        value = parser.domain.binary(Binary::Wrt, value, base)?;
    }
    *tokens = parser.tokens;
    Ok(value)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Negate,
    Complement,
    Not,
    Segment,
    /// `__?ilog2e?__`. Also `__?ilog2w?__`, for which a value that is no power of two is a warning.
    Log2Exact {
        only_warns: bool,
    },
    Log2Floor,
    Log2Ceiling,
}

impl Unary {
    /// The result for an integer. [`warning`](Self::warning) goes with it.
    #[inline]
    pub fn apply(self, value: i64) -> Result<i64> {
        let log2 = |value: i64| (value as u64).checked_ilog2().unwrap_or(0).into();
        Ok(match self {
            Unary::Negate => value.wrapping_neg(),
            Unary::Complement => !value,
            Unary::Not => truth(value == 0),
            Unary::Segment => return Err(Diagnostic::error("seg needs a label, not a number")),
            Unary::Log2Exact { only_warns: false } if value.count_ones() != 1 => {
                return Err(Diagnostic::error(format!("{value} is not a power of two")));
            }
            Unary::Log2Exact { .. } | Unary::Log2Floor => log2(value),
            Unary::Log2Ceiling if (value as u64) < 2 => 0,
            Unary::Log2Ceiling => log2(value.wrapping_sub(1)) + 1,
        })
    }

    /// The warning, of the class `other`, that this operand deserves.
    #[inline]
    pub fn warning(self, value: i64) -> Option<Diagnostic> {
        (self == Unary::Log2Exact { only_warns: true } && value.count_ones() != 1)
            .then(|| Diagnostic::warning(format!("{value} is not a power of two")))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    DivideSigned,
    Remainder,
    RemainderSigned,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    And,
    Or,
    Xor,
    LogicalAnd,
    LogicalOr,
    LogicalXor,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// `<=>`.
    Compare,
    /// Only ever the outermost operator.
    Wrt,
}

impl Binary {
    /// The result for integers. As in NASM, a comparison goes by the sign of the difference.
    #[inline]
    pub fn apply(self, left: i64, right: i64) -> Result<i64> {
        use Binary::*;
        let difference = left.wrapping_sub(right);
        Ok(match self {
            Add => left.wrapping_add(right),
            Subtract => difference,
            Multiply => left.wrapping_mul(right),
            Divide | DivideSigned | Remainder | RemainderSigned if right == 0 => {
                return Err(Diagnostic::error("division by zero"));
            }
            Divide => (left as u64 / right as u64) as i64,
            DivideSigned => left.wrapping_div(right),
            Remainder => (left as u64 % right as u64) as i64,
            RemainderSigned => left.wrapping_rem(right),
            ShiftLeft => left.wrapping_shl(right as u32),
            ShiftRight => (left as u64).wrapping_shr(right as u32) as i64,
            ShiftRightSigned => left.wrapping_shr(right as u32),
            And => left & right,
            Or => left | right,
            Xor => left ^ right,
            LogicalAnd => truth(left != 0 && right != 0),
            LogicalOr => truth(left != 0 || right != 0),
            LogicalXor => truth((left != 0) != (right != 0)),
            Equal => truth(difference == 0),
            NotEqual => truth(difference != 0),
            Less => truth(difference < 0),
            LessEqual => truth(difference <= 0),
            Greater => truth(difference > 0),
            GreaterEqual => truth(difference >= 0),
            Compare => difference.signum(),
            Wrt => return Err(Diagnostic::error("wrt needs a symbol, not a number")),
        })
    }

    /// The operator that a token is, and how tightly it binds.
    #[inline]
    fn of(token: Token) -> Option<(Binary, u8)> {
        Some(match token.kind() {
            Kind::OrOr => (Binary::LogicalOr, 1),
            Kind::XorXor => (Binary::LogicalXor, 2),
            Kind::AndAnd => (Binary::LogicalAnd, 3),
            Kind::Equal => (Binary::Equal, 4),
            Kind::NotEqual => (Binary::NotEqual, 4),
            Kind::Less => (Binary::Less, 4),
            Kind::LessEqual => (Binary::LessEqual, 4),
            Kind::Greater => (Binary::Greater, 4),
            Kind::GreaterEqual => (Binary::GreaterEqual, 4),
            Kind::Compare => (Binary::Compare, 4),
            Kind::Or => (Binary::Or, 5),
            Kind::Xor => (Binary::Xor, 6),
            Kind::And => (Binary::And, 7),
            Kind::ShiftLeft => (Binary::ShiftLeft, 8),
            Kind::ShiftRight => (Binary::ShiftRight, 8),
            Kind::ShiftRightSigned => (Binary::ShiftRightSigned, 8),
            Kind::Plus => (Binary::Add, 9),
            Kind::Minus => (Binary::Subtract, 9),
            Kind::Star => (Binary::Multiply, 10),
            Kind::Slash => (Binary::Divide, 10),
            Kind::SlashSlash => (Binary::DivideSigned, 10),
            Kind::Percent => (Binary::Remainder, 10),
            Kind::PercentPercent => (Binary::RemainderSigned, 10),
            _ => return None,
        })
    }
}

#[inline]
fn truth(is_true: bool) -> i64 {
    if is_true { 1 } else { 0 }
}

/// Which bits of which format `__?float8?__` and its kin give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatFormat {
    Quarter,
    Half,
    Brain,
    Single,
    Double,
    ExtendedMantissa,
    ExtendedExponent,
    QuadLow,
    QuadHigh,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    Wrt,
    Unary(Unary),
    Float(FloatFormat),
    /// A floating-point constant that is written as a name.
    SpecialFloat,
    Encode(Encoding),
}

pub(crate) const KEYWORDS: [(&str, Keyword); 25] = [
    ("wrt", Keyword::Wrt),
    ("seg", Keyword::Unary(Unary::Segment)),
    ("__?ilog2e?__", Keyword::Unary(Unary::Log2Exact { only_warns: false })),
    ("__?ilog2w?__", Keyword::Unary(Unary::Log2Exact { only_warns: true })),
    ("__?ilog2f?__", Keyword::Unary(Unary::Log2Floor)),
    ("__?ilog2c?__", Keyword::Unary(Unary::Log2Ceiling)),
    ("__?float8?__", Keyword::Float(FloatFormat::Quarter)),
    ("__?float16?__", Keyword::Float(FloatFormat::Half)),
    ("__?bfloat16?__", Keyword::Float(FloatFormat::Brain)),
    ("__?float32?__", Keyword::Float(FloatFormat::Single)),
    ("__?float64?__", Keyword::Float(FloatFormat::Double)),
    ("__?float80m?__", Keyword::Float(FloatFormat::ExtendedMantissa)),
    ("__?float80e?__", Keyword::Float(FloatFormat::ExtendedExponent)),
    ("__?float128l?__", Keyword::Float(FloatFormat::QuadLow)),
    ("__?float128h?__", Keyword::Float(FloatFormat::QuadHigh)),
    ("__?infinity?__", Keyword::SpecialFloat),
    ("__?nan?__", Keyword::SpecialFloat),
    ("__?qnan?__", Keyword::SpecialFloat),
    ("__?snan?__", Keyword::SpecialFloat),
    ("__?utf16?__", Keyword::Encode(Encoding::Utf16Little)),
    ("__?utf16le?__", Keyword::Encode(Encoding::Utf16Little)),
    ("__?utf16be?__", Keyword::Encode(Encoding::Utf16Big)),
    ("__?utf32?__", Keyword::Encode(Encoding::Utf32Little)),
    ("__?utf32le?__", Keyword::Encode(Encoding::Utf32Little)),
    ("__?utf32be?__", Keyword::Encode(Encoding::Utf32Big)),
];

#[inline]
fn keyword(token: Token, names: &Names) -> Option<Keyword> {
    let name: Name = token.is(Kind::Name).then(|| names.folded(token.name()))?;
    KEYWORDS.get(name.index()).map(|&(_, keyword)| keyword)
}

impl Names {
    /// Whether a name has its own meaning in an expression, as `seg` and `wrt` have.
    #[inline]
    pub fn is_operator(&self, token: Token) -> bool {
        keyword(token, self).is_some()
    }

    /// The text of a floating-point constant; in lower case if it is `__?Infinity?__` or a NaN.
    pub fn float(&self, token: Token) -> Option<&[u8]> {
        match keyword(token, self) {
            Some(Keyword::SpecialFloat) => Some(self.text(self.folded(token.name()))),
            _ => token.is(Kind::Float).then(|| self.text(token.name())),
        }
    }

    /// Reads a string, or `__?utf16?__("...")` and its kin, if `tokens` starts with one.
    ///
    /// string = STRING | encoding STRING | encoding "(" STRING ")"
    pub fn string(&self, tokens: &mut &[Token]) -> Option<Result<std::borrow::Cow<'_, [u8]>>> {
        let (&first, rest) = tokens.split_first()?;
        if first.is(Kind::String) {
            *tokens = rest;
            return Some(Ok(unquote(self.text(first.name()))));
        }
        let Some(Keyword::Encode(encoding)) = keyword(first, self) else { return None };
        let (string, rest) = match rest {
            [open, string, close, rest @ ..]
                if open.is(Kind::OpenParen) && close.is(Kind::CloseParen) =>
            {
                (*string, rest)
            }
            [string, rest @ ..] => (*string, rest),
            [] => (first, rest),
        };
        *tokens = rest;
        let encoded = string.is(Kind::String).then(|| unquote(self.text(string.name())));
        let needs_pair = |utf8: &[u8]| utf8.iter().any(|&byte| byte >= 0xF0);
        if encoding == Encoding::Utf16Big && encoded.as_deref().is_some_and(needs_pair) {
            let error =
                Diagnostic::error("NASM writes a character past U+FFFF wrongly in UTF-16BE");
            return Some(Err(error.help("write its two halves as numbers")));
        }
        Some(encoded.and_then(|utf8| encoding.encode(&utf8)).map(Into::into).ok_or_else(|| {
            Diagnostic::error(format!("{} needs a string in UTF-8", self.shown(&[first])))
        }))
    }
}

struct Parser<'t, 'a, D> {
    tokens: &'t [Token],
    names: &'a Names,
    domain: &'a mut D,
    depth: usize,
}

impl<D: Domain> Parser<'_, '_, D> {
    /// choice = binary ["?" choice ":" choice]
    #[inline]
    fn choice(&mut self) -> Result<D::Value> {
        let first = self.operand()?;
        let condition = self.binary(first, 0)?;
        if !self.eat(Kind::Question) {
            return Ok(condition);
        }
        let yes = self.nested(Self::choice)?;
        self.expect(Kind::Colon)?;
        let no = self.nested(Self::choice)?;
        self.domain.choose(condition, yes, no)
    }

    /// binary = operand {operator operand}, of operators that bind tighter than `floor`
    fn binary(&mut self, mut left: D::Value, floor: u8) -> Result<D::Value> {
        while let Some((operator, strength)) = self.operator_above(floor) {
            self.tokens = &self.tokens[1..];
            let mut right = self.operand()?;
            if self.operator_above(strength).is_some() {
                // Counted, since each of these is a frame that parentheses multiply.
                right = self.nested(|parser| parser.binary(right, strength))?;
            }
            left = self.domain.binary(operator, left, right)?;
        }
        Ok(left)
    }

    #[inline]
    fn operator_above(&self, floor: u8) -> Option<(Binary, u8)> {
        Binary::of(*self.tokens.first()?).filter(|&(_, strength)| strength > floor)
    }

    #[inline]
    fn operand(&mut self) -> Result<D::Value> {
        if let [first, rest @ ..] = self.tokens
            && let Some(value) = first.plain_number()
        {
            self.tokens = rest;
            return Ok(self.domain.number(value));
        }
        self.other_operand()
    }

    /// operand = number | string | symbol | "(" choice ")" | unary operand | float
    fn other_operand(&mut self) -> Result<D::Value> {
        let whole = self.tokens;
        let Some((&token, rest)) = whole.split_first() else {
            return Err(self.expected("a value"));
        };
        self.tokens = rest;
        let operator = match (token.kind(), keyword(token, self.names)) {
            (Kind::OpenParen, _) => {
                let value = self.nested(Self::choice)?;
                return self.expect(Kind::CloseParen).map(|()| value);
            }
            (Kind::Name | Kind::Escaped | Kind::Here | Kind::Base, None) => {
                return self.domain.symbol(token);
            }
            (Kind::Plus, _) => return self.nested(Self::operand),
            (Kind::Minus, _) => Unary::Negate,
            (Kind::Tilde, _) => Unary::Complement,
            (Kind::Bang, _) => Unary::Not,
            (_, Some(Keyword::Unary(operator))) => operator,
            (_, Some(Keyword::Float(format))) => return self.float(format),
            (Kind::Number, _) => return self.number(token),
            _ => {
                self.tokens = whole;
                return self.character_constant();
            }
        };
        let operand = self.nested(Self::operand)?;
        self.domain.unary(operator, operand)
    }

    fn number(&mut self, token: Token) -> Result<D::Value> {
        let shown = || self.names.shown(&[token]);
        let Some(number) = self.names.number(token) else {
            return Err(Diagnostic::error(format!("{} is not a number", shown())));
        };
        if number.overflows {
            let warning = Diagnostic::warning(format!("{} does not fit in 64 bits", shown()));
            self.domain.warn("number-overflow", warning);
        }
        Ok(self.domain.number(number.value))
    }

    #[inline(never)]
    fn character_constant(&mut self) -> Result<D::Value> {
        let Some(string) = self.names.string(&mut self.tokens) else {
            return Err(self.expected("a value"));
        };
        let bytes = string?;
        let room = if bytes.len() > 4 && self.domain.bits() == 64 { 8 } else { 4 };
        if bytes.iter().skip(room).any(|&byte| byte != 0) {
            let message = format!("only {room} bytes of this string fit in a number");
            self.domain.warn("other", Diagnostic::warning(message));
        }
        let value = bytes.iter().take(room).rev().fold(0, |sum, &byte| sum << 8 | i64::from(byte));
        Ok(self.domain.number(value))
    }

    /// float = format "(" ["+" | "-"] FLOAT ")"
    #[inline(never)]
    fn float(&mut self, format: FloatFormat) -> Result<D::Value> {
        self.expect(Kind::OpenParen)?;
        let is_negative = !self.eat(Kind::Plus) && self.eat(Kind::Minus);
        let Some(text) = self.tokens.first().and_then(|&token| self.names.float(token)) else {
            return Err(self.expected("a floating-point constant"));
        };
        self.tokens = &self.tokens[1..];
        self.expect(Kind::CloseParen)?;
        self.domain.float(format, is_negative, text)
    }

    #[inline]
    fn nested(&mut self, part: impl FnOnce(&mut Self) -> Result<D::Value>) -> Result<D::Value> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        let value = part(self);
        self.depth -= 1;
        value
    }

    #[inline]
    fn eat(&mut self, kind: Kind) -> bool {
        match self.tokens {
            [first, rest @ ..] if first.is(kind) => {
                self.tokens = rest;
                true
            }
            _ => false,
        }
    }

    #[inline]
    fn expect(&mut self, kind: Kind) -> Result<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(kind.text())) }
    }

    #[cold]
    fn expected(&self, what: &str) -> Diagnostic {
        let Some(&found) = self.tokens.first() else {
            return Diagnostic::error(format!("expected {what} at the end of the expression"));
        };
        let error =
            Diagnostic::error(format!("expected {what}, found {}", self.names.shown(&[found])));
        match found.kind() {
            Kind::Float => error.help("for the bits of a float, write __?float32?__(1.5)"),
            Kind::OpenString => error.help("the string lacks its closing quote"),
            _ => error,
        }
    }
}

#[cold]
fn too_deep() -> Diagnostic {
    Diagnostic::error(format!("the expression is nested more than {MAX_DEPTH} deep"))
}
