//! The standard macros that a compiler's output calls for every function, worked out with no call.
//!
//! That is done only for one plain argument, and if no word of the macro's body is itself a macro.
//! Any other call runs the body in `standard.mac`, which is what defines the result.

use super::directive::Case;
use super::singles::Key;
use super::{Engine, List, Result};
use crate::{Host, Kind, Name, Token};

#[derive(Clone, Copy)]
pub enum Wrapper {
    /// It puts its line in brackets, and may also make that the value of a macro.
    Brackets {
        word: Token,
        remembered_as: Option<Name>,
    },
    Align(AlignNames),
}

#[derive(Clone, Copy)]
pub struct AlignNames {
    /// The statement that the assembler gets in place of the body's lines.
    statement: Token,
    /// Whether the section is aligned too, and the macro that does it.
    switch: Token,
    sectalign: Token,
    times: Token,
    nop: Token,
}

impl Engine {
    /// For a macro of `standard.mac`.
    pub(super) fn wrapper(&mut self, name: Name) -> Option<Wrapper> {
        let word = Token::named(Kind::Name, name);
        Some(match self.names.text(name) {
            b"global" | b"extern" => Wrapper::Brackets { word, remembered_as: None },
            b"section" | b"segment" => {
                Wrapper::Brackets { word, remembered_as: Some(self.names.intern(b"__?SECT?__")) }
            }
            b"align" => {
                let mut named = |text: &[u8]| Token::named(Kind::Name, self.names.intern(text));
                Wrapper::Align(AlignNames {
                    statement: named(b"__?align?__"),
                    switch: named(b"__?SECTALIGN_ALIGN_UPDATES_SECTION?__"),
                    sectalign: named(b"sectalign"),
                    times: named(b"times"),
                    nop: named(b"nop"),
                })
            }
            _ => return None,
        })
    }

    /// Replaces the call that stands at `at` by what it gives, and returns whether it could.
    pub(super) fn unwrap_call(
        &mut self,
        wrapper: Wrapper,
        line: &mut List,
        at: usize,
        host: &mut dyn Host,
    ) -> Result<bool> {
        let [_, argument] = line.tokens[at..] else { return Ok(false) };
        match wrapper {
            Wrapper::Brackets { word, remembered_as }
                if at == 0 && self.stay(&[word, argument]) =>
            {
                let (open, close) = (Token::of(Kind::OpenBracket), Token::of(Kind::CloseBracket));
                line.clear();
                line.tokens.extend([open, word, argument.spaced(true), close]);
                if let Some(name) = remembered_as {
                    let key = Key { name, context: None };
                    self.define_as(key, Case::Exact, &line.tokens, false, host)?;
                }
                self.pass.uniques += 1;
            }
            Wrapper::Align(names) if self.aligns_plainly(names, argument) && host.assembles() => {
                line.tokens[at] = names.statement.spaced(true);
                if at == 1 {
                    line.tokens.insert(1, Token::of(Kind::Colon));
                }
                // One for `align`, and one for the `sectalign` that it calls.
                self.pass.uniques += 2;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn aligns_plainly(&mut self, names: AlignNames, step: Token) -> bool {
        let AlignNames { switch, sectalign, times, nop, .. } = names;
        step.plain_number().is_some_and(|step| step.count_ones() == 1)
            && self.pass.singles.resolve(switch, &self.names).plain_number() == Some(1)
            && matches!(self.pass.macros.family(sectalign.name(), &self.names), [it] if it.is_quiet)
            && self.stay(&[sectalign, times, nop])
    }

    /// Whether these are all names, and none a single-line macro.
    fn stay(&mut self, tokens: &[Token]) -> bool {
        tokens.iter().all(|&token| {
            token.is(Kind::Name)
                && self.pass.singles.resolve(token, &self.names) == token.spaced(false)
        })
    }
}
