//! Where each statement stands, as layout and writing go through them in order.

use crate::banks::MAX_POSITION;
use crate::evaluate::{Evaluator, Spot};
use crate::fault::Outcome;
use crate::syntax::{Action, Statement};

/// Where each bank has come to.
pub(crate) struct Counters(Vec<u64>);

impl Evaluator<'_> {
    /// A statement's size, or the alignment or the position that it asks for.
    #[inline]
    pub(crate) fn amount(&mut self, action: &Action) -> Outcome<u64> {
        let (bank, zero) = (self.program.bank(self.spot.bank), 0i64.into());
        match *action {
            Action::Instruction(line) => self.instruction_size(line),
            Action::Data(_, node) => Ok(self.int(node)?.size().unwrap_or(0).into()),
            Action::Reserve(node) => self.bits(node, &zero, bank.unit),
            Action::Align(node) => match self.bits(node, &zero, 1)? {
                0 => Err(self.error("an alignment is at least one bit", node)),
                alignment => Ok(alignment),
            },
            Action::Address(node) => self.bits(node, &bank.start.clone(), bank.unit),
            _ => Ok(0),
        }
    }

    pub(crate) fn start_walk(&mut self) -> Counters {
        self.spot = Spot::START;
        Counters(vec![0; self.program.banks.len()])
    }

    /// Comes to the place where a statement stands.
    #[inline]
    pub(crate) fn enter(&mut self, action: &Action, Counters(counters): &mut Counters) {
        let spot = &mut self.spot;
        match *action {
            Action::Bank(bank) => {
                counters[spot.bank.index()] = spot.position;
                (spot.bank, spot.position) = (bank, counters[bank.index()]);
            }
            Action::Label(symbol) | Action::Constant(symbol, _) => {
                let bank = self.program.bank(spot.bank);
                if bank.label_alignment != 0 && self.program.symbols[symbol].depth == 0 {
                    spot.position = bank.aligned(spot.position, bank.label_alignment);
                }
                spot.latest = Some(symbol);
            }
            _ => {}
        }
    }

    #[inline]
    pub(crate) fn leave(&mut self, statement: &Statement) {
        let spot = &mut self.spot;
        spot.position = match statement.action {
            Action::Align(_) => {
                self.program.bank(spot.bank).aligned(spot.position, statement.amount)
            }
            Action::Address(_) => statement.amount,
            _ => (spot.position + statement.amount).min(MAX_POSITION),
        };
    }
}
