//! Gives every statement its size and every label its address.
//!
//! A program may have several stable layouts, so the first passes are customasm's: in order, with
//! each label ahead still where the pass before left it. That misjudges every jump forward behind a
//! change, and a large program needs hundreds of such passes. So it is finished by rounds that
//! size all instructions against one consistent set of addresses, which take a handful.
//!
//! None of that is needed where no size can hang on an address, as in most programs for a CPU with
//! one length of instruction. Otherwise a statement is worked out again only when something that it
//! read has changed by more than its slack, and the passes after the first step over those that
//! read nothing.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::fast::FixedState;
use tenon_core::dependency_order;
use tenon_source::Diagnostic;

use crate::banks::MAX_POSITION;
use crate::evaluate::{Evaluator, Reads, Slack, Stage};
use crate::fault::{Outcome, Stop};
use crate::places::Counters;
use crate::syntax::{Action, Statement};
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

/// A statement that later passes have to come by, and what it read when it was last worked out.
#[derive(Default)]
struct Watch {
    statement: usize,
    /// The bits of the statements between the one before and this.
    gap: u64,
    /// Where it stands, and where it stood then.
    position: u64,
    former_position: u64,
    /// 0 until it has been worked out.
    time: u64,
    reads: Reads,
    slack: Option<Slack>,
    /// The last pass that changed it.
    changed: usize,
}

#[derive(Default)]
struct Layout {
    /// The watch of each constant that the first pass left open, and each one's place in that list.
    constants: Vec<usize>,
    constant_numbers: HashMap<SymbolId, usize>,
    /// Counts evaluations.
    clock: u64,
    passes: usize,
    has_changed: bool,
    /// A hash of all sizes and constants, from which the labels follow.
    state: u64,
}

impl Evaluator<'_> {
    /// Gives how many passes it took.
    pub(crate) fn lay_out(&mut self, statements: &mut [Statement]) -> Option<usize> {
        let mut layout = Layout { passes: 1, ..Layout::default() };
        self.stage = Stage::FirstPass;
        self.guess_sizes(statements, &mut layout)?;
        let mut watches = self.first_pass(statements, &mut layout)?;
        if !layout.has_changed {
            return Some(layout.passes);
        }
        self.stage = Stage::Settling;
        let mut since = 0;
        for method in METHODS {
            match self.iterate(method, statements, &mut watches, &mut layout)? {
                Ok(()) if method != Method::Growing => return Some(layout.passes),
                Ok(()) => {}
                Err(pass) => since = pass,
            }
        }
        self.report_oscillation(statements, &watches, since);
        None
    }

    /// Gives each statement the size that it starts with. If none can change, those are the last.
    fn guess_sizes(&mut self, statements: &mut [Statement], layout: &mut Layout) -> Option<()> {
        for statement in statements.iter_mut() {
            statement.amount = self.first_guess(&statement.action);
            statement.is_watched = self.needs_watch(&statement.action);
        }
        let (mut counters, mut sure) = (self.start_walk(), Vec::new());
        for statement in statements {
            self.enter(&statement.action, &mut counters);
            if !statement.is_watched || matches!(statement.action, Action::Constant(..)) {
                continue;
            }
            self.begin(statement.span);
            if let Some(size) = self.sure_amount(&statement.action) {
                sure.push((statement, size));
                continue;
            }
            let amount = self.amount_or_guess(statement)?;
            if self.reads.may_change() {
                return Some(());
            }
            layout.clock += 1;
            (statement.amount, statement.is_watched) = (amount, false);
        }
        for (statement, size) in sure {
            (statement.amount, statement.is_watched) = (size, false);
        }
        Some(())
    }

    fn first_pass(
        &mut self,
        statements: &mut [Statement],
        layout: &mut Layout,
    ) -> Option<Vec<Watch>> {
        let (mut counters, mut watches, mut gap) = (self.start_walk(), Vec::new(), 0);
        for (index, statement) in statements.iter_mut().enumerate() {
            let mut watch = Watch { statement: index, gap, ..Watch::default() };
            self.come_by(Walk::Whole, &mut watch, statement, &mut counters, layout)?;
            match statement.action {
                Action::Constant(symbol, _) if !self.program.symbols[symbol].is_fixed => {
                    layout.constant_numbers.insert(symbol, layout.constants.len());
                    layout.constants.push(watches.len());
                }
                Action::Label(_) | Action::Constant(..) => {}
                Action::Bank(_) | Action::Align(_) | Action::Address(_) => {}
                _ if watch.reads.may_change() => {}
                _ => {
                    gap = (gap + statement.amount).min(MAX_POSITION);
                    continue;
                }
            }
            watches.push(watch);
            gap = 0;
        }
        Some(watches)
    }

    /// Where the layout does not settle, gives the pass since which it has gone round.
    fn iterate(
        &mut self,
        method: Method,
        statements: &mut [Statement],
        watches: &mut [Watch],
        layout: &mut Layout,
    ) -> Option<Result<(), usize>> {
        let walks: &[Walk] = match method {
            Method::Faithful | Method::InOrder => &[Walk::Whole],
            _ => &[Walk::Sizes { may_shrink: method == Method::Together }, Walk::Places],
        };
        let mut seen = HashMap::default();
        while seen.len() < MAX_PASSES.min(100 + MAX_VISITS / (statements.len() + 1)) {
            layout.passes += 1;
            layout.has_changed = false;
            walks.iter().try_for_each(|&walk| self.walk(walk, statements, watches, layout))?;
            if !layout.has_changed {
                return Some(Ok(()));
            }
            if method != Method::Faithful {
                self.follow_constants(statements, watches, layout)?;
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

    /// The size that a statement is sure to have, unless it is an error.
    fn sure_amount(&mut self, action: &Action) -> Option<u64> {
        match *action {
            Action::Instruction(line) => self.sure_size(line).map(u64::from),
            Action::Data(_, node) => self.program.sure_size(node),
            _ => None,
        }
    }

    fn walk(
        &mut self,
        walk: Walk,
        statements: &mut [Statement],
        watches: &mut [Watch],
        layout: &mut Layout,
    ) -> Option<()> {
        let mut counters = self.start_walk();
        watches.iter_mut().try_for_each(|watch| {
            self.spot.position = (self.spot.position + watch.gap).min(MAX_POSITION);
            self.come_by(walk, watch, &mut statements[watch.statement], &mut counters, layout)
        })
    }

    #[inline(always)]
    fn come_by(
        &mut self,
        walk: Walk,
        watch: &mut Watch,
        statement: &mut Statement,
        counters: &mut Counters,
        layout: &mut Layout,
    ) -> Option<()> {
        self.enter(&statement.action, counters);
        let moves = !matches!(walk, Walk::Sizes { .. });
        if moves {
            watch.position = self.spot.position;
        }
        let has_encoding = matches!(statement.action, Action::Instruction(_) | Action::Data(..));
        if let (Action::Label(label), true) = (&statement.action, moves) {
            let address = self.address().map(Value::from);
            self.update(*label, address, layout);
        } else if statement.is_watched
            && (walk == Walk::Whole || has_encoding != moves)
            && self.is_stale(watch)
        {
            self.revise(walk, watch, statement, layout)?;
        }
        self.leave(statement);
        Some(())
    }

    /// Revises each constant after those that it read, so that a long chain needs no pass a link.
    fn follow_constants(
        &mut self,
        statements: &mut [Statement],
        watches: &mut [Watch],
        layout: &mut Layout,
    ) -> Option<()> {
        let needs = layout.constants.iter().map(|&watch| {
            let read = watches[watch].reads.symbols.iter();
            read.filter_map(|symbol| layout.constant_numbers.get(symbol).copied()).collect()
        });
        for number in dependency_order(&needs.collect::<Vec<_>>()) {
            let watch = &mut watches[layout.constants[number]];
            let statement = &mut statements[watch.statement];
            if let (Action::Constant(symbol, _), true) = (&statement.action, self.is_stale(watch)) {
                self.spot.bank = self.program.symbols[*symbol].bank;
                self.spot.latest = Some(*symbol);
                self.revise(Walk::Whole, watch, statement, layout)?;
            }
        }
        Some(())
    }

    #[inline]
    fn is_stale(&self, watch: &Watch) -> bool {
        let has_changed = |&symbol: &SymbolId| self.program.symbols[symbol].changed > watch.time;
        watch.time == 0
            || watch.reads.waits
            || (watch.reads.address && watch.position != watch.former_position)
            || watch.reads.symbols.iter().any(has_changed)
    }

    fn revise(
        &mut self,
        walk: Walk,
        watch: &mut Watch,
        statement: &mut Statement,
        layout: &mut Layout,
    ) -> Option<()> {
        layout.clock += 1;
        let (time, state) = (layout.clock, layout.state);
        self.spot.position = watch.position;
        if watch.slack.as_ref().is_some_and(|slack| self.is_within(slack)) {
            (watch.former_position, watch.time) = (watch.position, time);
            return Some(());
        }
        self.begin(statement.span);
        match statement.action {
            Action::Constant(symbol, _) if self.program.symbols[symbol].is_fixed => {}
            Action::Constant(symbol, node) => {
                let outcome = self.value(node);
                let value = self.for_now(outcome, statement)?;
                let symbols = &mut self.program.symbols;
                layout.note(symbol, symbols[symbol].value(), value.as_ref());
                symbols[symbol].is_fixed = value.is_some() && !self.reads.may_change();
                self.update(symbol, value.ok_or(Stop::Unknown), layout);
            }
            _ => {
                let (new, slack) = self.with_slack(|this| this.amount_or_guess(statement));
                let new = new?;
                if new < statement.amount && walk == (Walk::Sizes { may_shrink: false }) {
                    return Some(());
                }
                watch.slack = slack.filter(|_| matches!(statement.action, Action::Instruction(_)));
                layout.note(watch.statement, std::mem::replace(&mut statement.amount, new), new);
            }
        }
        if layout.state != state {
            watch.changed = layout.passes;
        }
        layout.has_changed |= self.reads.waits;
        (watch.former_position, watch.time) = (watch.position, time);
        std::mem::swap(&mut watch.reads, &mut self.reads);
        Some(())
    }

    #[inline]
    fn amount_or_guess(&mut self, statement: &Statement) -> Option<u64> {
        let amount = self.amount(&statement.action);
        Some(
            self.for_now(amount, statement)?.unwrap_or_else(|| self.first_guess(&statement.action)),
        )
    }

    /// An error may pass as addresses move, and one that stays is reported when the bits are written.
    /// Only running out of fuel ends the layout.
    #[inline]
    fn for_now<T>(&mut self, outcome: Outcome<T>, statement: &Statement) -> Option<Option<T>> {
        match outcome {
            Err(stop) if self.fuel == 0 => {
                self.report(&stop, statement.span);
                None
            }
            outcome => Some(outcome.ok()),
        }
    }

    #[inline]
    fn update(&mut self, id: SymbolId, outcome: Outcome, layout: &mut Layout) {
        let symbol = &mut self.program.symbols[id];
        if symbol.outcome != outcome {
            (layout.clock, layout.has_changed) = (layout.clock + 1, true);
            (symbol.outcome, symbol.changed) = (outcome, layout.clock);
        }
    }

    #[cold]
    fn report_oscillation(&mut self, statements: &[Statement], watches: &[Watch], since: usize) {
        for watch in watches.iter().filter(|watch| watch.changed > since).take(MOST_SHOWN) {
            let statement = &statements[watch.statement];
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
