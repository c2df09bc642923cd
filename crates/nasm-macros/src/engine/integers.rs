//! The preprocessor's expressions, whose values are integers.
//!
//! One that names a label, a register or `$` goes to the host. x86inc.asm tests `cpuflag(...)` several
//! times an instruction, and each test is some sixty tokens, so the value of such a call is remembered
//! until one of the names that it looked at is defined anew.

use tenon_source::Diagnostic;

use super::{Engine, List, Result};
use crate::token::Kinds;
use crate::{Binary, Domain, FloatFormat, Host, Kind, Token, Unary, evaluate};

/// How many values are remembered before all are forgotten.
const MOST_REMEMBERED: usize = 1000;

struct Integers<'a> {
    host: &'a mut dyn Host,
    /// The expression is the host's to evaluate.
    needs_host: bool,
    has_asked_host: bool,
    warning: Option<(&'static str, Diagnostic)>,
}

impl Integers<'_> {
    fn new(host: &mut dyn Host) -> Integers<'_> {
        Integers { host, needs_host: false, has_asked_host: false, warning: None }
    }

    #[cold]
    fn give_up(&mut self) -> Result<i64> {
        self.needs_host = true;
        Err(Diagnostic::error(""))
    }
}

impl Domain for Integers<'_> {
    type Value = i64;

    #[inline]
    fn number(&mut self, value: i64) -> i64 {
        value
    }

    fn symbol(&mut self, _: Token) -> Result<i64> {
        self.give_up()
    }

    #[inline]
    fn unary(&mut self, operator: Unary, operand: i64) -> Result<i64> {
        if let Some(warning) = operator.warning(operand) {
            self.warn("other", warning);
        }
        operator.apply(operand)
    }

    #[inline]
    fn binary(&mut self, operator: Binary, left: i64, right: i64) -> Result<i64> {
        operator.apply(left, right)
    }

    fn choose(&mut self, condition: i64, yes: i64, no: i64) -> Result<i64> {
        Ok(if condition != 0 { yes } else { no })
    }

    fn float(&mut self, _: FloatFormat, _: bool, _: &[u8]) -> Result<i64> {
        self.give_up()
    }

    fn bits(&mut self) -> u32 {
        self.has_asked_host = true;
        self.host.bits()
    }

    fn warn(&mut self, class: &'static str, warning: Diagnostic) {
        self.warning.get_or_insert((class, warning));
    }
}

impl Engine {
    /// Expands and evaluates the tokens of `list` that start at `from`.
    #[inline]
    pub(super) fn integer(
        &mut self,
        list: &mut List,
        from: usize,
        host: &mut dyn Host,
    ) -> Result<i64> {
        let is_idle = self.pass.expansion.is_idle();
        let mut next =
            if is_idle { self.resolve_names(&mut list.tokens, from) } else { Some(from) };
        while let Some(at) = next {
            if !(is_idle && self.fold_call(&mut list.tokens, at, host)) {
                self.expand_from(list, from, at, host)?;
                break;
            }
            next = self.resolve_names(&mut list.tokens, at + 1);
        }
        let mut rest = &list.tokens[from..];
        if let [only] = rest
            && let Some(value) = only.plain_number()
        {
            return Ok(value);
        }
        let value = self.value(&mut rest, host)?;
        self.warn_if_more(rest, host);
        Ok(value)
    }

    /// Reads the expression that starts `tokens`, whose macros have been expanded.
    pub(super) fn value(&mut self, tokens: &mut &[Token], host: &mut dyn Host) -> Result<i64> {
        let mut integers = Integers::new(host);
        let value = evaluate(tokens, &self.names, &mut integers);
        if integers.needs_host {
            self.pass.work += 100;
            return host.evaluate(tokens, &self.names);
        }
        if let Some((class, warning)) = integers.warning {
            self.warn(class, warning, host);
        }
        value
    }

    /// If `name(token)` stands at `at` and has a fixed value, puts that in its place.
    #[inline]
    fn fold_call(&mut self, tokens: &mut Vec<Token>, at: usize, host: &mut dyn Host) -> bool {
        const ARGUMENTS: Kinds = Kinds::of(&[Kind::Name, Kind::Number]);
        let [name, open, argument, close, ref rest @ ..] = tokens[at..] else { return false };
        let is_call = name.is(Kind::Name)
            && open.is(Kind::OpenParen)
            && argument.is_in(ARGUMENTS)
            && close.is(Kind::CloseParen);
        let is_pasted = rest.first().is_some_and(|next| next.is(Kind::Paste));
        // In a very long line, closing up each time would take quadratic time.
        if !is_call || is_pasted || rest.len() > 256 {
            return false;
        }
        let Some(value) = self.fixed_value(name, argument, host) else { return false };
        tokens[at] = value.spaced(true);
        tokens.copy_within(at + 4.., at + 1);
        tokens.truncate(tokens.len() - 3);
        true
    }

    /// The value of a call, if it expands to an expression in parentheses that depends only on macros.
    #[inline]
    pub(super) fn fixed_value(
        &mut self,
        name: Token,
        argument: Token,
        host: &mut dyn Host,
    ) -> Option<Token> {
        let key = (name.spaced(false), argument.spaced(false));
        self.pass.singles.values.get(&key).copied().unwrap_or_else(|| self.work_out(key, host))
    }

    #[inline(never)]
    fn work_out(&mut self, (name, argument): (Token, Token), host: &mut dyn Host) -> Option<Token> {
        if self.pass.singles.values.len() == MOST_REMEMBERED {
            self.pass.singles.forget_values();
        }
        let mut call =
            List::of(&[name, Token::of(Kind::OpenParen), argument, Token::of(Kind::CloseParen)]);
        self.pass.expansion.is_fixed = Some(true);
        let expanded = self.expand_from(&mut call, 0, 0, host);
        let is_fixed = self.pass.expansion.is_fixed.take() == Some(true) && expanded.is_ok();
        let value = if is_fixed { self.value_in_parentheses(&call.tokens, host) } else { None };
        let value = value.and_then(|value| u64::try_from(value).ok());
        let token = value
            .filter(|&value| value <= Token::LARGEST_PLAIN)
            .map(|value| Token::with(Kind::Number, value));
        self.pass.singles.values.insert((name, argument), token);
        token
    }

    fn value_in_parentheses(&self, tokens: &[Token], host: &mut dyn Host) -> Option<i64> {
        let [open, inside @ .., close] = tokens else { return None };
        let (mut rest, mut integers) = (inside, Integers::new(host));
        let value = evaluate(&mut rest, &self.names, &mut integers).ok()?;
        let is_whole = open.is(Kind::OpenParen) && rest.is_empty() && close.is(Kind::CloseParen);
        (is_whole && !integers.has_asked_host && integers.warning.is_none()).then_some(value)
    }

    /// Appends a number as `%assign` stores it: in decimal, with a minus sign as a token of its own.
    #[inline]
    pub(super) fn push_number(&mut self, value: i64, tokens: &mut Vec<Token>) {
        if value < 0 {
            tokens.push(Token::of(Kind::Minus));
        }
        tokens.push(self.unsigned(value.unsigned_abs()));
    }

    #[inline]
    pub(super) fn unsigned(&mut self, value: u64) -> Token {
        if value <= Token::LARGEST_PLAIN {
            return Token::with(Kind::Number, value);
        }
        self.pass.work += 40;
        Token::named(Kind::Number, self.names.intern(value.to_string().as_bytes()))
    }
}
