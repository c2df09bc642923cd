//! Gives every statement its size and every label its address.
//!
//! A program may have several stable layouts, so the first passes are customasm's: in order, with
//! each label ahead still where the pass before left it. That misjudges every jump forward behind a
//! change, and a large program needs hundreds of such passes. So it is finished by rounds that
//! size all instructions against one consistent set of addresses, which take a handful.
//!
//! An instruction whose rules all show one size is not worked out here at all. Any other is worked
//! out again only when something that it read has changed.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::fast::FixedState;
use tenon_core::dependency_order;
use tenon_source::Diagnostic;

use crate::banks::MAX_POSITION;
use crate::evaluate::{Evaluator, Reads, Spot, Stage};
use crate::fault::{Outcome, Stop};
use crate::syntax::{Action, NodeId, Statement};
use crate::{SymbolId, Value};

/// customasm stops after ten passes unless it is told otherwise. Its way is followed at least
/// that far, and further while that is cheap.
const FAITHFUL_PASSES: usize = 11;
const CHEAP_EVALUATIONS: u64 = 300_000;
const MAX_PASSES: usize = 10_000;
/// How many statements one method may go through, in all its passes after the first hundred.
const MAX_VISITS: usize = 100_000_000;
const MOST_SHOWN: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Faithful,
    Together,
    /// The same, with no instruction allowed to shrink. It ends a swing between two instructions
    /// that each follow the other.
    Growing,
    InOrder,
}

/// Each is tried until the layout is stable or comes back to a state that it has been in.
const METHODS: [Method; 5] =
    [Method::Faithful, Method::Together, Method::Growing, Method::Together, Method::InOrder];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Walk {
    Whole,
    /// Sizes instructions and data where they last stood, and moves nothing.
    Sizes {
        may_shrink: bool,
    },
    /// Moves everything, and keeps those sizes.
    Places,
}

/// A statement that has to be worked out, and what it read when it last was.
struct Watch {
    /// Where it stands, and where it stood then.
    position: u64,
    former_position: u64,
    /// 0 until it has been.
    time: u64,
    reads: Reads,
    /// The last pass that changed it.
    changed: usize,
}

#[derive(Default)]
struct Layout {
    /// In the order of their statements.
    watches: Vec<Watch>,
    /// Each constant that the first pass left open: its statement, its watch and its surroundings.
    constants: Vec<(usize, usize, Spot)>,
    constant_numbers: HashMap<SymbolId, usize>,
    /// Counts evaluations.
    clock: u64,
    passes: usize,
    has_changed: bool,
    /// A hash of all sizes and symbols.
    state: u64,
}

/// Where each bank has come to, while statements are gone through in order.
pub(crate) struct Counters(Vec<u64>);

impl Evaluator<'_> {
    /// Gives how many passes it took.
    pub(crate) fn lay_out(&mut self, statements: &mut [Statement]) -> Option<usize> {
        let mut layout = Layout::default();
        for statement in statements.iter_mut() {
            statement.amount = self.first_guess(&statement.action);
            statement.is_watched = self.needs_watch(&statement.action);
            if statement.is_watched {
                let reads = Reads::default();
                layout.watches.push(Watch {
                    position: 0,
                    former_position: 0,
                    time: 0,
                    reads,
                    changed: 0,
                });
            }
        }
        let mut since = 0;
        for method in METHODS {
            match self.iterate(method, statements, &mut layout)? {
                Ok(()) if method != Method::Growing => return Some(layout.passes),
                Ok(()) => {}
                Err(pass) => since = pass,
            }
        }
        self.report_oscillation(statements, &layout, since);
        None
    }

    /// Where the layout does not settle, gives the pass since which it has gone round.
    fn iterate(
        &mut self,
        method: Method,
        statements: &mut [Statement],
        layout: &mut Layout,
    ) -> Option<Result<(), usize>> {
        let walks: &[Walk] = match method {
            Method::Faithful | Method::InOrder => &[Walk::Whole],
            _ => &[Walk::Sizes { may_shrink: method == Method::Together }, Walk::Places],
        };
        let mut seen = HashMap::default();
        while seen.len() < MAX_PASSES.min(100 + MAX_VISITS / (statements.len() + 1)) {
            layout.passes += 1;
            self.stage = if layout.passes == 1 { Stage::FirstPass } else { Stage::Settling };
            layout.has_changed = false;
            walks.iter().try_for_each(|&walk| self.walk(walk, statements, layout))?;
            if !layout.has_changed {
                return Some(Ok(()));
            }
            if layout.passes == 1 {
                continue;
            }
            if method != Method::Faithful {
                self.follow_constants(statements, layout)?;
            }
            if let Some(first) = seen.insert(layout.state, layout.passes) {
                return Some(Err(first));
            }
            let work = layout.clock + (layout.passes * statements.len() / 16) as u64;
            if method == Method::Faithful
                && layout.passes >= FAITHFUL_PASSES
                && work > CHEAP_EVALUATIONS
            {
                break;
            }
        }
        Some(Err(layout.passes.saturating_sub(2)))
    }

    fn first_guess(&self, action: &Action) -> u64 {
        match *action {
            Action::Instruction(line) => self.program.lines.get(line).map_or(0, |line| line.guess),
            Action::Data(size, _) => size.unwrap_or(0).into(),
            _ => 0,
        }
    }

    fn needs_watch(&self, action: &Action) -> bool {
        match *action {
            Action::Instruction(line) => {
                self.program.lines.get(line).is_some_and(|it| !it.has_one_size)
            }
            Action::Data(None, _) | Action::Constant(..) => true,
            Action::Reserve(_) | Action::Align(_) | Action::Address(_) => true,
            _ => false,
        }
    }

    fn walk(
        &mut self,
        walk: Walk,
        statements: &mut [Statement],
        layout: &mut Layout,
    ) -> Option<()> {
        let (mut counters, mut watched) = (self.start_walk(), 0);
        let moves = !matches!(walk, Walk::Sizes { .. });
        for (index, statement) in statements.iter_mut().enumerate() {
            self.enter(&statement.action, &mut counters);
            if let (Action::Label(label), true) = (&statement.action, moves) {
                let address = self.address().map(Value::from);
                self.update(*label, address, layout);
            } else if statement.is_watched {
                if moves {
                    layout.watches[watched].position = self.spot.position;
                }
                let has_encoding =
                    matches!(statement.action, Action::Instruction(_) | Action::Data(..));
                if walk == Walk::Whole || has_encoding != moves {
                    self.visit(walk, (index, watched), statement, layout)?;
                }
                if let (Action::Constant(symbol, _), 1) = (&statement.action, layout.passes)
                    && !self.program.symbols[*symbol].is_fixed
                {
                    layout.constant_numbers.insert(*symbol, layout.constants.len());
                    layout.constants.push((index, watched, self.spot));
                }
                watched += 1;
            }
            self.leave(statement);
        }
        Some(())
    }

    /// Revises each constant after those that it read, so that a long chain needs no pass a link.
    fn follow_constants(
        &mut self,
        statements: &mut [Statement],
        layout: &mut Layout,
    ) -> Option<()> {
        let needs = layout.constants.iter().map(|&(_, watched, _)| {
            let read = layout.watches[watched].reads.symbols.iter();
            read.filter_map(|symbol| layout.constant_numbers.get(symbol).copied()).collect()
        });
        for number in dependency_order(&needs.collect::<Vec<_>>()) {
            let (index, watched, spot) = layout.constants[number];
            self.spot = spot;
            self.visit(Walk::Whole, (index, watched), &mut statements[index], layout)?;
        }
        Some(())
    }

    #[inline]
    fn visit(
        &mut self,
        walk: Walk,
        (index, watched): (usize, usize),
        statement: &mut Statement,
        layout: &mut Layout,
    ) -> Option<()> {
        let watch = &layout.watches[watched];
        let has_changed = |&symbol: &SymbolId| self.program.symbols[symbol].changed > watch.time;
        let is_stale = watch.time == 0
            || watch.reads.waits
            || (watch.reads.address && watch.position != watch.former_position)
            || watch.reads.symbols.iter().any(has_changed);
        if !is_stale {
            return Some(());
        }
        layout.clock += 1;
        let (time, position, state) = (layout.clock, watch.position, layout.state);
        self.spot.position = position;
        self.begin(statement.span);
        let stop = match statement.action {
            Action::Constant(symbol, node) => self.revise_constant(symbol, node, layout),
            _ => {
                let amount = self.amount(&statement.action);
                let new = amount.clone().unwrap_or_else(|_| self.first_guess(&statement.action));
                if new < statement.amount && walk == (Walk::Sizes { may_shrink: false }) {
                    return Some(());
                }
                layout.note(index, std::mem::replace(&mut statement.amount, new), new);
                amount.err()
            }
        };
        if let Some(stop) = stop.filter(|_| self.fuel == 0) {
            self.report(&stop, statement.span);
            return None;
        }
        let changed =
            if layout.state == state { layout.watches[watched].changed } else { layout.passes };
        layout.has_changed |= self.reads.waits;
        let reads = std::mem::take(&mut self.reads);
        layout.watches[watched] =
            Watch { position, former_position: position, time, reads, changed };
        Some(())
    }

    /// An error may pass as addresses move. One that stays is reported when the bits are written.
    fn revise_constant(
        &mut self,
        symbol: SymbolId,
        node: NodeId,
        layout: &mut Layout,
    ) -> Option<Stop> {
        if self.program.symbols[symbol].is_fixed {
            return None;
        }
        let outcome = self.value(node);
        self.update(symbol, outcome.clone().map_err(|_| Stop::Unknown), layout);
        self.program.symbols[symbol].is_fixed = outcome.is_ok() && !self.reads.may_change();
        outcome.err()
    }

    #[inline]
    fn update(&mut self, id: SymbolId, outcome: Outcome, layout: &mut Layout) {
        let symbol = &mut self.program.symbols[id];
        if symbol.outcome != outcome {
            layout.note(id, symbol.outcome.as_ref().ok(), outcome.as_ref().ok());
            layout.clock += 1;
            (symbol.outcome, symbol.changed) = (outcome, layout.clock);
        }
    }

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

    #[cold]
    fn report_oscillation(&mut self, statements: &[Statement], layout: &Layout, since: usize) {
        let watched = statements.iter().filter(|it| it.is_watched).zip(&layout.watches);
        for (statement, _) in watched.filter(|(_, watch)| watch.changed > since).take(MOST_SHOWN) {
            let error = match statement.action {
                Action::Constant(..) => Diagnostic::error("the value of this never settles"),
                _ => Diagnostic::error("the size of this never settles")
                    .help("it depends on addresses that it moves"),
            };
            self.context.diagnostics.push(error.at(statement.span));
        }
        if self.check().is_some() {
            self.context.diagnostics.push(Diagnostic::error("the layout never settles"));
        }
    }
}

impl Layout {
    #[inline]
    fn note<T: Hash + PartialEq>(&mut self, place: impl Hash, old: T, new: T) {
        if old != new {
            let hash = |value: T| FixedState::default().hash_one((&place, value));
            self.state ^= hash(old) ^ hash(new);
            self.has_changed = true;
        }
    }
}
