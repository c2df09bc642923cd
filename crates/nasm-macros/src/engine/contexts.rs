//! The context stack, and the last steps of a line: `%$labels`, `%!variables`, and lexing anew.

use tenon_source::Diagnostic;

use super::directive::Directive;
use super::paste::would_merge;
use super::{Engine, List, Result};
use crate::token::Kinds;
use crate::{Host, Kind, Name, Token, lex};

/// How many contexts may be on the stack.
const MAX_CONTEXTS: usize = 1 << 20;

pub struct Context {
    /// In lower case.
    name: Option<Name>,
    unique: u64,
}

impl Engine {
    /// `%push`, `%repl` and `%pop`.
    pub(super) fn change_context(
        &mut self,
        directive: Directive,
        out: &mut List,
        host: &mut dyn Host,
    ) -> Result {
        self.expand_name(out, 1, host)?;
        let name = match &out.tokens[1..] {
            [] => None,
            [name, rest @ ..] if name.is_in(Kinds::IDENTIFIERS) => {
                self.warn_if_more(rest, host);
                Some(self.names.folded(name.name()))
            }
            found => return Err(self.expected("the name of a context", found)),
        };
        let contexts = &mut self.pass.contexts;
        match (directive, contexts.last_mut()) {
            (Directive::Push, _) => {
                contexts.push(Context { name, unique: self.pass.uniques });
                self.pass.uniques += 1;
                self.pass.singles.push_scope();
                if contexts.len() > MAX_CONTEXTS {
                    return Err(self.fatal("over a million contexts are on the stack"));
                }
            }
            (_, None) => return Err(Diagnostic::error("there is no context: %push makes one")),
            (Directive::Repl, Some(top)) => top.name = name,
            (_, Some(top)) if name.is_some() && name != top.name => {
                let actual = top.name.map_or("one with no name".into(), |name| {
                    tenon_source::shown(self.names.text(name))
                });
                let wanted = self.names.shown(&out.tokens[1..2]);
                return Err(Diagnostic::error(format!("the context is {actual}, not {wanted}")));
            }
            (_, Some(_)) => {
                contexts.pop();
                self.pass.singles.pop_scope();
            }
        }
        Ok(())
    }

    pub(super) fn is_in_context(&self, names: &[Token]) -> Result<bool> {
        if let Some(&other) = names.iter().find(|name| !name.is_in(Kinds::IDENTIFIERS)) {
            return Err(self.expected("the name of a context", &[other]));
        }
        let top = self.pass.contexts.last().and_then(|top| top.name);
        Ok(names.iter().any(|name| Some(self.names.folded(name.name())) == top))
    }

    /// The index of the context that `%$name` or `%$$name` belongs to.
    pub(super) fn context_of(&self, local: Token) -> Result<usize> {
        let (depth, needed) = (self.pass.contexts.len(), (local.payload() >> 32) as usize + 1);
        depth.checked_sub(needed).ok_or_else(|| {
            let local = self.names.shown(&[local]);
            Diagnostic::error(match depth {
                0 => format!("{local} needs a context, and there is none"),
                _ => format!("{local} needs {needed} contexts, and the stack holds {depth}"),
            })
        })
    }

    /// `..@12.name`, the label that is local to a call or a context.
    pub(super) fn local_label(&mut self, unique: u64, name: Name) -> Token {
        self.text.clear();
        for part in
            [b"..@", itoa::Buffer::new().format(unique).as_bytes(), b".", self.names.text(name)]
        {
            self.text.extend_from_slice(part);
        }
        self.pass.work += 60 + self.text.len() as u64;
        Token::named(Kind::Name, self.names.intern(&self.text))
    }

    /// Turns each `%$name` that is left into a label, and each `%!name` into its value.
    pub fn resolve_locals(&mut self, line: &mut List, host: &mut dyn Host) {
        for token in &mut line.tokens {
            let resolved = match token.kind() {
                Kind::ContextLocal => self.context_of(*token).map(|context| {
                    self.local_label(self.pass.contexts[context].unique, token.name())
                }),
                Kind::Environment => self.environment(*token, host),
                _ => continue,
            };
            match resolved {
                Ok(resolved) => *token = resolved.after_space_of(*token),
                Err(error) => self.report(error, host),
            }
        }
    }

    /// The value of `%!name`, as bare text.
    pub(super) fn environment(&mut self, token: Token, host: &mut dyn Host) -> Result<Token> {
        let name = self.variable(token)?;
        let value = host.environment(&name).unwrap_or_else(|| {
            let warning = Diagnostic::warning(format!("there is no environment variable {name}"));
            self.warn("pp-environment", warning, host);
            Vec::new()
        });
        Ok(Token::named(Kind::Other, self.names.intern(&value)))
    }

    /// NASM hands its assembler text, in which tokens that touch may become one, as `0x` and `ff` do.
    /// Here only such a line becomes text. Returns whether there is anything to assemble.
    #[inline]
    pub fn prepare_for_assembler(&mut self, line: &mut List, host: &mut dyn Host) -> bool {
        const OWN: Kinds = Kinds::between(Kind::Other, Kind::CloseIndirect);
        let mut before = Token::of(Kind::End);
        let mut is_ready = true;
        for &token in &line.tokens {
            is_ready &= !token.is_in(OWN) & !would_merge(before, token);
            before = token;
        }
        if !is_ready {
            self.lex_anew(line, host);
        }
        !line.tokens.is_empty()
    }

    fn lex_anew(&mut self, line: &mut List, host: &mut dyn Host) {
        if line.tokens[0].is(Kind::Directive) && host.assembles() {
            self.report(self.unknown_directive(line.tokens[0]), host);
            return line.clear();
        }
        let errors = self.pass.errors;
        self.resolve_locals(line, host);
        let spelled = self.spell(line, 0, host).and_then(|text| self.count_text(0).map(|()| text));
        line.clear();
        match spelled {
            Ok(text) if errors == self.pass.errors => lex(&text, &mut self.names, &mut line.tokens),
            Ok(_) => {}
            Err(error) => self.report(error, host),
        }
    }
}
