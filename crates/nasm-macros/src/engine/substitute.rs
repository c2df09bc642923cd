//! Puts into a line the parameters of the macro around it, its local labels, and each `%[...]`.

use smallvec::SmallVec;
use tenon_source::Diagnostic;

use super::block::{Line, SUBSTITUTED};
use super::paste::would_merge;
use super::{Engine, List, MAX_LINE, Result};
use crate::{Host, Kind, Token};

/// Each condition code that has an opposite, beside it. `%-1` gives the other of the first pair found.
const OPPOSITES: [[&str; 2]; 15] = [
    ["a", "na"],
    ["ae", "nae"],
    ["b", "nb"],
    ["be", "nbe"],
    ["c", "nc"],
    ["e", "ne"],
    ["g", "ng"],
    ["ge", "nge"],
    ["l", "nl"],
    ["le", "nle"],
    ["o", "no"],
    ["p", "np"],
    ["pe", "po"],
    ["s", "ns"],
    ["z", "nz"],
];

impl Engine {
    /// Makes `out` the line whose tokens these are.
    #[inline]
    pub(super) fn substitute(
        &mut self,
        line: &Line,
        tokens: &[Token],
        out: &mut List,
        host: &mut dyn Host,
    ) -> Result {
        out.clear();
        if line.needs_substitution {
            return self.substitute_each(tokens, out, host);
        }
        out.tokens.extend_from_slice(tokens);
        Ok(())
    }

    fn substitute_each(&mut self, tokens: &[Token], out: &mut List, host: &mut dyn Host) -> Result {
        let is_in_call = self.pass.calls.current().is_some();
        // For each `%[` that is open: where its tokens start, and whether it had space before it.
        let mut open = SmallVec::<[(usize, bool); 4]>::new();
        for &token in tokens {
            if !token.is_in(SUBSTITUTED) {
                out.push(token);
                continue;
            }
            out.ends_spaced |= token.is_spaced();
            match (token.kind(), is_in_call) {
                (Kind::Parameter, true) => {
                    self.put_argument(token.payload() as usize, out)?;
                }
                (Kind::OpenIndirect, _) => {
                    open.push((out.tokens.len(), std::mem::take(&mut out.ends_spaced)));
                }
                (Kind::CloseIndirect, _) => {
                    let (start, is_spaced) = open.pop().unwrap_or_default();
                    out.ends_spaced &= !token.is_spaced();
                    self.paste_touching(&mut out.tokens, start)?;
                    self.expand(out, start, host)?;
                    match out.tokens.get_mut(start) {
                        Some(first) => *first = first.spaced(is_spaced || first.is_spaced()),
                        None => out.ends_spaced |= is_spaced,
                    }
                    self.pass.work += (out.tokens.len() - start) as u64;
                    if out.tokens.len() > MAX_LINE {
                        return Err(self.too_many_tokens());
                    } else if self.pass.work > super::MAX_WORK {
                        return Err(self.runaway());
                    }
                }
                (_, true) => self.put_other(token, out)?,
                // Outside a call these are for a single-line macro.
                (Kind::CalledAs | Kind::DefinedAs, false) => out.push(token),
                (_, false) => return Err(self.outside_macro(token)),
            }
        }
        self.pass.work += out.tokens.len() as u64;
        self.paste_touching(&mut out.tokens, 0)
    }

    #[inline]
    fn paste_touching(&mut self, tokens: &mut Vec<Token>, from: usize) -> Result {
        let touch = tokens[from..].windows(2).any(|pair| would_merge(pair[0], pair[1]));
        if touch { self.paste_runs(tokens, from) } else { Ok(()) }
    }

    #[inline(always)]
    fn put_argument(&mut self, number: usize, out: &mut List) -> Result {
        let calls = &self.pass.calls;
        let Some(call) = calls.current() else { return Ok(()) };
        match calls.argument(call, number) {
            Some((tokens, ends_spaced)) => {
                out.extend(tokens);
                out.ends_spaced |= ends_spaced;
            }
            None if number == 0 => out.extend(call.label.as_slice()),
            None => {}
        }
        if out.tokens.len() > MAX_LINE { Err(self.too_many_tokens()) } else { Ok(()) }
    }

    fn put_other(&mut self, token: Token, out: &mut List) -> Result {
        let Some(call) = self.pass.calls.current() else { return Ok(()) };
        let token = match token.kind() {
            Kind::ParameterCount => Token::with(Kind::Number, call.count as u64),
            Kind::MacroLocal => self.macro_local(token.name()),
            Kind::CalledAs => call.called_as,
            Kind::DefinedAs => self.identifier(call.definition.signature.name),
            _ => return self.put_form(token, out),
        };
        out.push(token);
        Ok(())
    }

    /// `%{2:4}`, `%+1` or `%-1`.
    fn put_form(&mut self, token: Token, out: &mut List) -> Result {
        let form = str::from_utf8(self.names.text(token.name())).unwrap_or_default();
        let number = |text: &str| text.trim().parse::<i64>().ok();
        let count = self.pass.calls.current().map_or(0, |call| call.count as i64);
        let shown = || self.names.shown(&[token]);
        if let Some((Some(first), Some(last))) =
            form.split_once(':').map(|(a, b)| (number(a), number(b)))
        {
            let [first, last] =
                [first, last].map(|end| if end < 0 { end + count + 1 } else { end });
            if ![first, last].iter().all(|end| (1..=count).contains(end)) {
                return Err(Diagnostic::error(format!(
                    "%{{{form}}} is outside the {count} parameters"
                )));
            }
            for step in 0..=(last - first).abs() {
                if step > 0 {
                    out.push(Token::of(Kind::Comma));
                }
                self.put_argument((first + step * (last - first).signum()) as usize, out)?;
            }
            return Ok(());
        }
        let Some(signed) = number(form).filter(|_| form.starts_with(['+', '-'])) else {
            return Err(Diagnostic::error(format!("{} is not a parameter", shown())));
        };
        let calls = &self.pass.calls;
        let code = match calls
            .current()
            .and_then(|call| calls.argument(call, signed.unsigned_abs() as usize))
        {
            Some((&[only], _)) => str::from_utf8(self.word(only)).unwrap_or_default(),
            _ => "",
        };
        let pair = OPPOSITES.iter().find(|pair| pair.contains(&code));
        let counter = ["cxz", "ecxz", "rcxz"].into_iter().find(|&counter| counter == code);
        let code = match (pair, counter) {
            (Some(&[one, other]), _) => {
                if (one == code) == (signed > 0) {
                    one
                } else {
                    other
                }
            }
            (None, Some(counter)) if signed > 0 => counter,
            (None, Some(_)) => return Err(Diagnostic::error(format!("{code} has no opposite"))),
            (None, None) => {
                return Err(Diagnostic::error(format!("{} needs a condition code", shown())));
            }
        };
        out.push(Token::named(Kind::Name, self.names.intern(code.as_bytes())));
        Ok(())
    }

    #[cold]
    fn outside_macro(&self, token: Token) -> Diagnostic {
        let error =
            Diagnostic::error(format!("{} is not inside a macro", self.names.shown(&[token])));
        error.help("as an operator, % or %% needs a space after it")
    }

    #[cold]
    pub(super) fn too_many_tokens(&mut self) -> Diagnostic {
        let limit = tenon_source::grouped(MAX_LINE as u64);
        self.fatal(format!("a line grows to more than {limit} tokens"))
    }
}
