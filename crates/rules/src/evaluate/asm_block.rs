//! `asm` blocks: instructions and their labels, as an expression.

use smallvec::SmallVec;
use tenon_source::Span;

use super::paste::Pasted;
use super::{Evaluator, Local, Stage};
use crate::Int;
use crate::fault::{Fault, Outcome, Stop};
use crate::syntax::{Inner, List, NodeId};

const MAX_ROUNDS: usize = 100;

impl Evaluator<'_> {
    pub(super) fn asm_block(&mut self, inners: List, node: NodeId) -> Outcome {
        if self.stage.has_only_constants() {
            return Err(Stop::Unknown);
        }
        self.check_depth(node)?;
        self.wait_in_first_pass()?;
        let (mut labels, mut lines) = (Vec::new(), SmallVec::<[_; 4]>::new());
        for index in inners.range() {
            match self.program.tree.inners[index] {
                (Inner::Label(name), span) => {
                    self.program
                        .check_free(name)
                        .map_err(|error| Stop::Error(Fault::new(error, span)))?;
                    labels.push(Local::new(name, Err(Stop::Unknown)));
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
        self.wait_in_first_pass().map(|()| encoding.into())
    }

    /// In its first pass, customasm gives no size to a block that rests on an address, and the start
    /// decides the layout.
    fn wait_in_first_pass(&mut self) -> Outcome<()> {
        if self.stage == Stage::FirstPass && self.reads.may_change() {
            self.reads.waits = true;
            return Err(Stop::Unknown);
        }
        Ok(())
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
}
