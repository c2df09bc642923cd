//! Pastes arguments into the instructions of an `asm` block, as text.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;
use tenon_source::Span;

use super::{Evaluator, Local};
use crate::Legacy;
use crate::fault::{Outcome, Stop};
use crate::matcher::Operand;
use crate::syntax::{LineId, Name, Node, Token, Tree, lex, skip_ignorable};

/// A variable that has no text is pasted as this and a number, which no user can declare.
const STAND_IN: &str = "$subst";
/// Each level of a recursion may double a line.
const LONGEST_LINE: usize = 1 << 20;

/// An instruction with its arguments pasted in, and the variables that it sees.
pub(super) struct Pasted {
    pub line: LineId,
    pub variables: SmallVec<[Local; 2]>,
}

/// The instructions of blocks, as far as they have been used.
#[derive(Default)]
pub(crate) struct Templates {
    by_line: HashMap<u32, Arc<Template>>,
}

struct Template {
    holes: Vec<Hole>,
    /// The names outside them.
    words: Vec<Name>,
}

/// `{name}`
struct Hole {
    range: Range<usize>,
    name: Name,
    stand_in: Name,
}

impl Evaluator<'_> {
    /// Puts a parameter's text, or a stand-in for a variable's value, in place of each `{name}`.
    pub(super) fn paste(&mut self, line: LineId, span: Span) -> Outcome<Pasted> {
        let template = self.template(line, span)?;
        let mut variables = self.bare_variables(&template);
        let own = variables.len();
        if template.holes.is_empty() {
            return Ok(Pasted { line, variables });
        }
        let (tree, mut text, mut copied) = (&self.program.tree, SmallVec::<[u8; 128]>::new(), 0);
        for &Hole { ref range, name, stand_in } in &template.holes {
            text.extend_from_slice(&tree.lines.get(line.0)[copied..range.start]);
            copied = range.end;
            let Some(local) = self.local(name) else {
                let name = tree.spelling(name);
                let message = format!("{name} is neither a parameter nor a variable here");
                return Err(Stop::error(message, span));
            };
            let written = local.text.map(|text| &tree.lines.text[text.range()]);
            if let Some(written) = written.filter(|it| !has_stand_in(it)) {
                let is_taken = |it: &&Local| variables[..own].iter().any(|own| own.name == it.name);
                if let Some(twice) = local.named.iter().find(is_taken) {
                    let name = tree.spelling(twice.name);
                    let message = format!("{name} means two variables here, so write {{{name}}}");
                    return Err(Stop::error(message, span));
                }
                variables.extend(local.named.iter().cloned());
                text.extend_from_slice(written);
            } else {
                variables.push(Local::new(stand_in, local.outcome.clone()));
                text.extend_from_slice(tree.names.get(stand_in.0));
            }
            if text.len() > LONGEST_LINE {
                return Err(Stop::error("pasting makes this line longer than 1 MiB", span));
            }
        }
        text.extend_from_slice(&tree.lines.get(line.0)[copied..]);
        self.spend(text.len() as u64)?;
        Ok(Pasted { line: LineId(self.program.tree.lines.intern(&text)), variables })
    }

    fn template(&mut self, line: LineId, span: Span) -> Outcome<Arc<Template>> {
        if let Some(template) = self.program.templates.by_line.get(&line.0) {
            return Ok(template.clone());
        }
        let template = Template::of(line, &mut self.program.tree)
            .ok_or_else(|| Stop::error("expected one name between the braces", span))?;
        Ok(self.program.templates.by_line.entry(line.0).or_insert(template.into()).clone())
    }

    /// Before customasm 0.12, an `asm` block saw the variables around it. Only those that it names
    /// itself are handed on, since a name in a pasted argument means something else.
    fn bare_variables(&self, template: &Template) -> SmallVec<[Local; 2]> {
        let spelling = |name: Name| self.program.tree.names.get(name.0);
        // It may be glued to a literal, as `n` is in `push rn`.
        let is_named =
            |name| template.words.iter().any(|&it| spelling(it).ends_with(spelling(name)));
        let is_seen = |local: &&Local| is_named(local.name) && self.may_be_bare(local.name);
        self.locals[self.frame..].iter().filter(is_seen).cloned().collect()
    }

    /// The variables without which an argument's text would lose its meaning.
    pub(super) fn named_in(&self, operand: Operand) -> Box<[Local]> {
        let tree = &self.program.tree;
        let variable = |node| match tree[node] {
            Node::Name(name) if self.may_be_bare(name) => {
                Some(Local::new(name, self.local(name)?.outcome.clone()))
            }
            _ => None,
        };
        match operand {
            _ if self.locals.len() == self.frame => Box::default(),
            Operand::Expression(node) => tree.within(node).filter_map(variable).collect(),
            Operand::Rule(inner) => {
                let readings = &self.program.lines.readings;
                let arguments = &readings.arguments[readings.all[inner as usize].arguments.range()];
                arguments.iter().flat_map(|argument| self.named_in(argument.operand)).collect()
            }
        }
    }

    fn may_be_bare(&self, name: Name) -> bool {
        self.program.legacy == Legacy::WhereFree
            && !self.is_partial
            && self.program.symbols.find(None, name).is_none()
            && name.older_builtin().is_none()
    }
}

impl Template {
    /// Gives nothing if some braces hold anything but a name.
    fn of(line: LineId, tree: &mut Tree) -> Option<Template> {
        let (text, mut at) = (tree.lines.get(line.0).to_vec(), 0);
        let mut next = || {
            let start = skip_ignorable(&text, at).0;
            let token;
            (token, at) = lex(&text, start);
            (token, start..at)
        };
        let (mut holes, mut words) = (Vec::new(), Vec::new());
        loop {
            match next() {
                (Token::End, _) => return Some(Template { holes, words }),
                (Token::Name, word) => words.push(tree.name(&text[word])),
                (Token::Mark(b'{'), open) => {
                    let ((Token::Name, name), (Token::Mark(b'}'), close)) = (next(), next()) else {
                        return None;
                    };
                    let stand_in = tree.name(format!("{STAND_IN}{}", holes.len()).as_bytes());
                    holes.push(Hole {
                        range: open.start..close.end,
                        name: tree.name(&text[name]),
                        stand_in,
                    });
                }
                _ => {}
            }
        }
    }
}

fn has_stand_in(text: &[u8]) -> bool {
    text.contains(&b'$') && memchr::memmem::find(text, STAND_IN.as_bytes()).is_some()
}
