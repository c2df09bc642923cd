//! Works out every statement where layout has put it, checks it, and writes its bits.

use std::collections::BTreeMap;

use tenon_source::{Diagnostic, Span};

use crate::evaluate::{Evaluator, Stage, out_of_range};
use crate::fault::{Fault, Outcome, Stop};
use crate::rules::Type;
use crate::syntax::{Action, NodeId, Statement};
use crate::{BankId, Bits, Int, Piece, PieceKind};

/// 1 GiB.
const MAX_OUTPUT_BITS: u64 = 8 << 30;

/// The stretches of the output that have been written or reserved.
struct Taken {
    /// By their starts: their ends, and their first statements.
    closed: BTreeMap<u64, (u64, Span)>,
    /// The one that is being added to, and the start of the next after it.
    open: (u64, u64, Span),
    limit: u64,
}

impl Evaluator<'_> {
    pub(crate) fn emit(&mut self, statements: &[Statement]) -> Option<(Bits, Vec<Piece>)> {
        self.check_banks_apart();
        self.check()?;
        self.stage = Stage::Final;
        let (mut output, mut pieces, mut unknown) = (self.filled()?, Vec::new(), None);
        let mut taken =
            Taken { closed: BTreeMap::new(), open: (0, 0, Span::default()), limit: u64::MAX };
        let mut counters = self.start_walk();
        for statement in statements {
            self.enter(&statement.action, &mut counters);
            match self.checked(statement.span, |this| this.finish(statement)) {
                Ok(encoding) => {
                    let placed = self.place(statement, encoding, &mut taken, &mut output);
                    self.context
                        .diagnostics
                        .report(placed.map_err(|error| error.at(statement.span)));
                    pieces.extend(self.piece(statement));
                }
                Err(Stop::Unknown) => _ = unknown.get_or_insert(statement.span),
                Err(_) => {}
            }
            if self.is_spent() {
                break;
            }
            self.leave(statement);
        }
        // Otherwise it is what comes of some other error.
        if let Some(span) = unknown.filter(|_| self.check().is_some()) {
            let error =
                Diagnostic::error("this has no value, since a constant is defined by itself");
            self.context.diagnostics.push(error.at(span));
        }
        self.check().map(|()| (output, pieces))
    }

    /// Zeros up to the end of the last bank that has `fill`.
    fn filled(&mut self) -> Option<Bits> {
        let mut output = Bits::default();
        for bank in self.program.banks.iter().filter(|bank| bank.is_filled) {
            let end = bank.output.zip(bank.size).map_or(0, |(start, size)| start + size);
            self.context
                .diagnostics
                .report(check_length(end).map_err(|error| error.at(bank.span)))?;
            output.reach(end);
        }
        Some(output)
    }

    /// Checks a statement, and gives its encoding if it has one.
    #[inline]
    pub(crate) fn finish(&mut self, statement: &Statement) -> Outcome<Option<Int>> {
        match statement.action {
            Action::Instruction(line) => return self.instruction(line).map(Some),
            Action::Data(size, node) => return self.data(size, node).map(Some),
            Action::Label(_) => _ = self.address()?,
            Action::Constant(symbol, node) if !self.program.symbols[symbol].is_fixed => {
                _ = self.value(node)?
            }
            Action::Assert(node) if !self.truth(node)? => {
                return Err(self.error("this assertion fails", node));
            }
            _ => _ = self.amount(&statement.action)?,
        }
        Ok(None)
    }

    #[inline]
    fn data(&mut self, size: Option<u32>, node: NodeId) -> Outcome<Int> {
        let int = self.int(node)?;
        let Some(size) = size else { return self.size(&int, node).map(|_| int) };
        let error = match int.size() {
            Some(own) if own > size => {
                Diagnostic::error(format!("this has {own} bits, and #d{size} holds {size}"))
                    .help(format!("take its low bits with `{size}"))
            }
            None if int.least_size() > size.into() => out_of_range(&int, Type::Either(size), size),
            _ => return self.spend(u64::from(size) / 64).map(|()| int.sized(size)),
        };
        Err(Stop::Error(Fault::new(error, self.program.tree.span(node))))
    }

    #[inline]
    fn place(
        &self,
        statement: &Statement,
        encoding: Option<Int>,
        taken: &mut Taken,
        output: &mut Bits,
    ) -> Result<(), Diagnostic> {
        let (bank, position) = (self.program.bank(self.spot.bank), self.spot.position);
        let end = match statement.action {
            Action::Instruction(_) | Action::Data(..) | Action::Label(_) | Action::Reserve(_) => {
                position + statement.amount
            }
            Action::Address(_) if bank.size.is_some_and(|size| statement.amount >= size) => {
                u64::MAX
            }
            _ => return Ok(()),
        };
        if self.spot.bank == BankId::USUAL && self.program.banks.len() > 1 {
            return Err(Diagnostic::error("this is in no bank").help("choose one with #bank"));
        }
        if let Some(size) = bank.size.filter(|&size| end > size) {
            let (name, count) = (&bank.name, size / bank.unit);
            let error = Diagnostic::error(format!(
                "this lies past the end of bank {name}, which has {count} addresses"
            ));
            return Err(error.also(bank.span, "the bank"));
        }
        match (bank.output, encoding) {
            (None, None) => Ok(()),
            (None, Some(_)) => Err(Diagnostic::error(format!(
                "bank {} has no outp, so it can only reserve",
                bank.name
            ))
            .also(bank.span, "the bank")),
            (Some(start), None) => taken.take(start + position, start + end, statement.span),
            (Some(_), Some(encoding))
                if encoding.size().map(u64::from) != Some(statement.amount) =>
            {
                Err(Diagnostic::error("the size of this never settles"))
            }
            (Some(start), Some(encoding)) => {
                check_length(start + end)?;
                output.write(start + position, &encoding);
                taken.take(start + position, start + end, statement.span)
            }
        }
    }

    #[inline]
    fn piece(&mut self, statement: &Statement) -> Option<Piece> {
        let kind = match statement.action {
            _ if !self.context.options.keeps_pieces => return None,
            Action::Label(_) => PieceKind::Label,
            Action::Instruction(_) => PieceKind::Instruction,
            Action::Data(..) => PieceKind::Data,
            _ => return None,
        };
        let choice = match statement.action {
            Action::Instruction(line) if self.context.options.keeps_choices => {
                self.choice(line, statement.amount).map(Box::new)
            }
            _ => None,
        };
        let (bank, position) = (self.program.bank(self.spot.bank), self.spot.position);
        let (offset, address) = (bank.output.map(|start| start + position), bank.address(position));
        Some(Piece {
            span: statement.span,
            kind,
            bank: self.spot.bank,
            position,
            offset,
            size: statement.amount,
            address,
            choice,
        })
    }
}

fn check_length(bits: u64) -> Result<(), Diagnostic> {
    match bits <= MAX_OUTPUT_BITS {
        true => Ok(()),
        false => Err(Diagnostic::error(format!(
            "the output would be {} bytes, and the limit is 1 GiB",
            bits / 8
        ))
        .help("a #bankdef with addr and outp puts high addresses at the start of the output")),
    }
}

impl Taken {
    #[inline]
    fn take(&mut self, start: u64, end: u64, span: Span) -> Result<(), Diagnostic> {
        if start == end {
            return Ok(());
        }
        if start == self.open.1 && end <= self.limit && self.open.2 != Span::default() {
            self.open.1 = end;
            return Ok(());
        }
        let (from, to, first) = std::mem::take(&mut self.open);
        self.closed.extend((from < to).then_some((from, (to, first))));
        if let Some((_, &(_, other))) =
            self.closed.range(..end).next_back().filter(|(_, before)| before.0 > start)
        {
            return Err(Diagnostic::error("this overlaps earlier output")
                .also(other, "which runs on from here"));
        }
        self.open = (start, end, span);
        self.limit = self.closed.range(end..).next().map_or(u64::MAX, |(&next, _)| next);
        Ok(())
    }
}
