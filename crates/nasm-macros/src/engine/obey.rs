//! Sends each directive to the code that obeys it, and obeys the small ones.

use tenon_source::{Diagnostic, nearest};

use super::block::Line;
use super::directive::{Directive, NAMES};
use super::frames::Outcome;
use super::{Engine, List, Result};
use crate::{Host, Kind, Token, unquote};

impl Engine {
    /// `tokens` are those of `line`. `out` is room to work in.
    #[inline(always)]
    pub(super) fn obey(
        &mut self,
        directive: Directive,
        line: &Line,
        tokens: &[Token],
        out: &mut List,
        host: &mut dyn Host,
    ) -> Result<Outcome> {
        match directive {
            Directive::If(test) => self.start_conditional(test, line, tokens, out, host)?,
            Directive::Elif(test) => self.next_branch(Some(test), line, tokens, out, host)?,
            Directive::Else => self.next_branch(None, line, tokens, out, host)?,
            Directive::Endif => self.end_conditional(tokens, host)?,
            Directive::Line => self.mark_line(tokens, host)?,
            Directive::Define(definer, case) => {
                match line.shortcut.as_deref().and_then(|it| self.define_at_once(it, host)) {
                    Some(defined) => defined?,
                    None => {
                        self.substitute(line, tokens, out, host)?;
                        self.define(definer, case, out, host)?;
                    }
                }
            }
            _ => {
                self.substitute(line, tokens, out, host)?;
                return self.obey_other(directive, line, out, host);
            }
        }
        Ok(Outcome::Consumed)
    }

    #[inline(never)]
    fn obey_other(
        &mut self,
        directive: Directive,
        line: &Line,
        out: &mut List,
        host: &mut dyn Host,
    ) -> Result<Outcome> {
        use Directive::*;
        match directive {
            Undef | UndefAlias => self.undefine(directive == UndefAlias, out, host)?,
            Macro(case) => self.define_macro(case, false, line, out, host)?,
            RecursiveMacro(case) => self.define_macro(case, true, line, out, host)?,
            Unmacro(case) => self.undefine_macro(case, out, host)?,
            EndMacro => return Err(Diagnostic::error("%endmacro has no %macro before it")),
            ExitMacro => self.exit_macro()?,
            Rotate => self.rotate(out, host)?,
            Rep => self.repeat(line, out, host)?,
            EndRep => return Err(Diagnostic::error("%endrep has no %rep before it")),
            ExitRep => self.exit_repeat()?,
            Push | Repl | Pop => self.change_context(directive, out, host)?,
            Include | Require => {
                let path = self.path(out, 1, host)?;
                self.include(&path, directive == Require, host)?;
            }
            Depend => {
                let path = self.path(out, 1, host)?;
                self.files.depend_on(&path);
            }
            Use => self.use_package(out, host)?,
            Warning | Error | Fatal => self.complain(directive, out, host)?,
            StackSize => self.set_stack_size(&out.tokens[1..])?,
            Arg | Local => self.name_stack_slots(directive == Local, &out.tokens[1..], host)?,
            Aliases => {
                self.expand(out, 1, host)?;
                let are_on = self.switch(out, 1, host)?;
                self.pass.singles.set_aliases(are_on);
            }
            Clear => self.clear(out, host)?,
            Pragma => return self.pragma(out, host),
            Null | If(_) | Elif(_) | Else | Endif | Line | Define(..) => {}
        }
        Ok(Outcome::Consumed)
    }

    /// `%warning`, `%error` and `%fatal`.
    fn complain(&mut self, directive: Directive, out: &mut List, host: &mut dyn Host) -> Result {
        self.expand(out, 1, host)?;
        let mut text = Vec::new();
        match out.tokens[1..] {
            [] => self.names.spell(&out.tokens, &mut text),
            [only] if only.is(Kind::String) => text = unquote(self.names.text(only.name())).into(),
            _ => self.names.spell(&out.tokens[1..], &mut text),
        }
        let message = String::from_utf8_lossy(&text);
        match directive {
            Directive::Warning => self.warn("user", Diagnostic::warning(message), host),
            Directive::Fatal => return Err(self.fatal(message)),
            _ => {
                // It does not count towards the errors that end a pass, since an early pass may
                // meet many that the last does not.
                let span = self.span(host);
                self.pass.work += super::MESSAGE_WORK;
                host.error(Diagnostic::error(message).at(span));
            }
        }
        Ok(())
    }

    /// switch = ["yes" | "no" | "true" | "false" | "on" | "off" | expression]
    fn switch(&mut self, list: &mut List, from: usize, host: &mut dyn Host) -> Result<bool> {
        match list.tokens.get(from).map(|&token| self.word(token)) {
            None | Some(b"yes" | b"true" | b"on") => Ok(true),
            Some(b"no" | b"false" | b"off") => Ok(false),
            Some(_) => Ok(self.integer(list, from, host)? != 0),
        }
    }

    /// A pragma that is not the preprocessor's becomes `[pragma ...]`. Unknown ones are ignored.
    fn pragma(&mut self, out: &mut List, host: &mut dyn Host) -> Result<Outcome> {
        self.expand(out, 1, host)?;
        let word = |index: usize| out.tokens.get(index).map_or(&[][..], |&token| self.word(token));
        match (word(1), word(2)) {
            (b"preproc", b"sane_empty_expansion") => {
                self.pass.is_sane = self.switch(out, 3, host)?
            }
            (b"preproc" | b"", _) => {}
            _ => {
                let pragma = Token::named(Kind::Name, self.names.intern(b"pragma"));
                out.tokens.splice(
                    ..2,
                    [Token::of(Kind::OpenBracket), pragma, out.tokens[1].spaced(true)],
                );
                out.push(Token::of(Kind::CloseBracket));
                return Ok(Outcome::Output);
            }
        }
        Ok(Outcome::Consumed)
    }

    fn clear(&mut self, out: &mut List, host: &mut dyn Host) -> Result {
        self.expand(out, 1, host)?;
        let words: Vec<_> = out.tokens[1..].iter().map(|&word| self.word(word).to_vec()).collect();
        let words = if words.is_empty() { vec![b"def".to_vec(), b"macro".to_vec()] } else { words };
        let mut in_contexts = false;
        for (index, word) in words.iter().enumerate() {
            let (definitions, aliases, macros) = match &word[..] {
                b"all" => (true, true, true),
                b"alldef" | b"alldefine" => (true, true, false),
                b"def" | b"define" | b"smacro" => (true, false, false),
                b"defalias" | b"alias" | b"salias" => (false, true, false),
                b"macro" | b"mmacro" => (false, false, true),
                b"nothing" | b"none" | b"ignore" => continue,
                b"context" | b"ctx" | b"global" => {
                    in_contexts = word != b"global";
                    continue;
                }
                _ => return Err(self.expected("what to clear", &out.tokens[1 + index..])),
            };
            self.pass.work += self.names.count() as u64;
            self.pass.singles.clear(in_contexts, definitions, aliases);
            if macros && !in_contexts {
                self.pass.macros.clear();
            }
        }
        Ok(())
    }

    /// For a line that starts with `%` and a word that means nothing.
    #[cold]
    pub(super) fn unknown_directive(&self, directive: Token) -> Diagnostic {
        let name = self.names.text(directive.name());
        let conditionals = [&b"if"[..], b"elif", b"ifdef", b"ifndef"];
        let guess = nearest(name, NAMES.iter().copied().chain(conditionals));
        Diagnostic::error(format!("unknown directive {}", self.names.shown(&[directive])))
            .did_you_mean(guess.map(|name| format!("%{name}")))
    }
}
