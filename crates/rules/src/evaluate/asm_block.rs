//! `asm` blocks: instructions as an expression, with arguments pasted in as text.

use smallvec::SmallVec;
use tenon_source::{Diagnostic, Span};

use super::{Evaluator, Local, Stage};
use crate::fault::{Fault, Outcome, Stop};
use crate::syntax::{Inner, LineId, List, Name, NodeId, Token, lex, skip_ignorable};
use crate::{Int, Legacy};

/// A variable that has no text is pasted as this and a number, which no user can declare.
const STAND_IN: &[u8] = b"$subst";
const MAX_ROUNDS: usize = 100;
/// Each level of a recursion may double a line.
const LONGEST_LINE: usize = 1 << 20;

/// An instruction with its arguments pasted in, and the variables that it sees.
struct Pasted {
    line: LineId,
    variables: SmallVec<[Local; 2]>,
}

impl Evaluator<'_> {
    pub(super) fn asm_block(&mut self, inners: List, node: NodeId) -> Outcome {
        if self.stage.has_only_constants() {
            return Err(Stop::Unknown);
        }
        self.check_depth(node)?;
        let (mut labels, mut lines) = (Vec::new(), SmallVec::<[_; 4]>::new());
        for index in inners.range() {
            match self.program.tree.inners[index] {
                (Inner::Label(name), span) => {
                    self.program
                        .check_free(name)
                        .map_err(|error| Stop::Error(Fault::new(error, span)))?;
                    labels.push(Local { name, outcome: Err(Stop::Unknown), text: None });
                }
                (Inner::Instruction(line), span) => lines.push(self.paste(line, span)?),
                (Inner::Other, span) => {
                    return Err(Stop::error(
                        "an asm block holds only instructions and labels without dots",
                        span,
                    ));
                }
            }
        }
        if !labels.is_empty() {
            self.settle_labels(inners, &lines, &mut labels, node)?;
        }
        let encoding = self.run_block(inners, &lines, &mut labels).0?;
        // customasm gives such a block no size in its first pass, and the start decides the layout.
        if self.stage == Stage::FirstPass && self.reads.may_change() {
            self.reads.waits = true;
            return Err(Stop::Unknown);
        }
        Ok(encoding.into())
    }

    fn settle_labels(
        &mut self,
        inners: List,
        lines: &[Pasted],
        labels: &mut [Local],
        node: NodeId,
    ) -> Outcome<()> {
        let stage = self.stage;
        if stage == Stage::Final {
            self.stage = Stage::Settling;
        }
        let is_settled = (0..MAX_ROUNDS).any(|_| !self.run_block(inners, lines, labels).1);
        self.stage = stage;
        if is_settled {
            Ok(())
        } else {
            Err(self.error("the labels of this block never settle", node))
        }
    }

    /// Goes through the block once. Gives its encoding, and whether that moved a label.
    fn run_block(
        &mut self,
        inners: List,
        lines: &[Pasted],
        labels: &mut [Local],
    ) -> (Outcome<Int>, bool) {
        let (start, mut lines, mut label) = (self.spot.position, lines.iter(), 0);
        let (mut joined, mut has_moved) = (Ok(Int::from(0i64).sized(0)), false);
        for index in inners.range() {
            let (inner, span) = self.program.tree.inners[index];
            let encoding = match inner {
                Inner::Label(_) => {
                    let address = self.address().map(Into::into).map_err(|stop| stop.through(span));
                    has_moved |= labels[label].outcome != address;
                    (labels[label].outcome, label) = (address.clone(), label + 1);
                    address.map(|_| Int::from(0i64).sized(0))
                }
                _ => self.inner_instruction(lines.next().expect("each was pasted"), labels, span),
            };
            self.spot.position += encoding.as_ref().map_or(0, |it| it.size().unwrap_or(0).into());
            joined = joined.and_then(|high| {
                let all = high.join(&encoding?).map_err(|message| Stop::error(message, span))?;
                self.spend(all.words()).map(|()| all)
            });
        }
        self.spot.position = start;
        (joined, has_moved)
    }

    fn inner_instruction(&mut self, pasted: &Pasted, labels: &[Local], span: Span) -> Outcome<Int> {
        let mut variables = pasted.variables.iter().chain(labels).cloned();
        let count = pasted.variables.len() + labels.len();
        self.spend(10 + count as u64)?;
        let variable = |_: &mut Self, _| variables.next().ok_or(Stop::Unknown);
        let chosen = self.framed(count, variable, |this| this.choose(pasted.line));
        let (encoding, is_sure) = chosen.map_err(|stop| stop.in_line(span, false))?;
        self.reads.is_unsure |= !is_sure;
        Ok(encoding)
    }

    /// Puts a parameter's text, or a stand-in for a variable's value, in place of each `{name}`.
    fn paste(&mut self, line: LineId, span: Span) -> Outcome<Pasted> {
        let mut variables = self.bare_variables();
        let template = self.program.tree.lines.get(line.0);
        if !template.contains(&b'{') {
            return Ok(Pasted { line, variables });
        }
        let template = SmallVec::<[u8; 64]>::from_slice(template);
        let (mut text, mut copied) = (SmallVec::<[u8; 128]>::new(), 0);
        while let Some((open, name, end)) = self.next_hole(&template, copied, span)? {
            text.extend_from_slice(&template[copied..open]);
            copied = end;
            let Some(local) = self.locals[self.frame..].iter().rfind(|local| local.name == name)
            else {
                let name = self.program.tree.spelling(name);
                return Err(Stop::error(
                    format!("{name} is neither a parameter nor a variable here"),
                    span,
                ));
            };
            let written = local.text.map(|text| &self.program.tree.lines.text[text.range()]);
            let is_own = |text: &&[u8]| memchr::memmem::find(text, STAND_IN).is_none();
            if let Some(written) = written.filter(is_own) {
                text.extend_from_slice(written);
            } else {
                let stand_in = [STAND_IN, variables.len().to_string().as_bytes()].concat();
                variables.push(Local {
                    name: self.program.tree.name(&stand_in),
                    text: None,
                    ..local.clone()
                });
                text.extend_from_slice(&stand_in);
            }
            if text.len() > LONGEST_LINE {
                return Err(Stop::error("pasting makes this line longer than 1 MiB", span));
            }
        }
        text.extend_from_slice(&template[copied..]);
        self.spend(text.len() as u64)?;
        Ok(Pasted { line: LineId(self.program.tree.lines.intern(&text)), variables })
    }

    /// Before customasm 0.12, an `asm` block saw the variables around it.
    fn bare_variables(&self) -> SmallVec<[Local; 2]> {
        let is_free = |local: &&Local| {
            self.program.legacy == Legacy::WhereFree
                && self.program.symbols.find(None, local.name).is_none()
                && local.name.older_builtin().is_none()
                && !self.is_partial
        };
        self.locals[self.frame..].iter().filter(is_free).cloned().collect()
    }

    /// The start, the name and the end of the next `{name}`.
    fn next_hole(
        &mut self,
        text: &[u8],
        mut at: usize,
        span: Span,
    ) -> Outcome<Option<(usize, Name, usize)>> {
        let mut next = || {
            let start = skip_ignorable(text, at).0;
            let (token, end) = lex(text, start);
            at = end;
            (token, start..end)
        };
        let open = loop {
            match next() {
                (Token::End, _) => return Ok(None),
                (Token::Mark(b'{'), open) => break open.start,
                _ => {}
            }
        };
        match (next(), next()) {
            ((Token::Name, name), (Token::Mark(b'}'), close)) => {
                Ok(Some((open, self.program.tree.name(&text[name]), close.end)))
            }
            _ => Err(Stop::Error(Fault::new(
                Diagnostic::error("expected one name between the braces"),
                span,
            ))),
        }
    }
}
