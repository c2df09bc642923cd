//! Declares the names, and decides each `#if`.
//!
//! A condition may use constants from anywhere, those in the arms of other conditions too. So this
//! goes in rounds: declare what is in sight, work out what constants it can, open the arms that
//! those decide.

use foldhash::HashMap;
use tenon_source::{Diagnostic, Span};

use crate::evaluate::{Evaluator, FUEL_A_STATEMENT, Stage};
use crate::fault::{Outcome, Stop};
use crate::syntax::{Action, Definition, NodeId, Statement, number};
use crate::{Legacy, Symbol, SymbolId, SymbolKind, Value};

type Arms = Vec<(Option<NodeId>, Vec<Statement>, Span)>;

impl Evaluator<'_> {
    /// Leaves no statement that is still a `Declare` or a `Define`.
    pub(crate) fn declare(&mut self, statements: &mut Vec<Statement>) -> Option<()> {
        self.fuel += FUEL_A_STATEMENT * statements.len() as u64;
        let mut given =
            self.context.diagnostics.report(given_values(&self.context.options.definitions))?;
        loop {
            self.declare_symbols(statements, &mut given);
            self.check()?;
            self.settle_constants(statements);
            self.check()?;
            if !self.open_arms(statements) && !self.declare_given(&mut given) {
                break;
            }
        }
        self.refuse_undecided(statements);
        for (name, _) in given {
            let error = Diagnostic::error(format!(
                "{name} is given a value, and no constant has that name"
            ));
            self.context.diagnostics.push(error);
        }
        self.check()?;
        self.define(statements);
        self.check()
    }

    pub(crate) fn check(&self) -> Option<()> {
        (!self.context.diagnostics.has_errors()).then_some(())
    }

    fn declare_symbols(&mut self, statements: &mut [Statement], given: &mut Vec<(String, Value)>) {
        let mut latest = None;
        for statement in statements {
            if let Action::Declare { dots, name, value, is_hidden } = statement.action {
                let kind = if value.is_some() { SymbolKind::Constant } else { SymbolKind::Label };
                let parent = self.program.symbols.scope(latest, dots.into());
                let symbol = Symbol {
                    parent,
                    depth: dots,
                    is_hidden,
                    ..Symbol::new(name, kind, statement.span)
                };
                let Some(id) = self.add_symbol(symbol) else { continue };
                statement.action =
                    value.map_or(Action::Label(id), |value| Action::Constant(id, value));
                let is_it = |given: &(String, Value)| {
                    value.is_some() && given.0 == self.program.full_name(id)
                };
                if let Some(index) = given.iter().position(is_it) {
                    let (name, value) = given.remove(index);
                    given.retain(|later| later.0 != name);
                    self.fix(id, value);
                }
            }
            if let Action::Label(id) | Action::Constant(id, _) = statement.action {
                latest = Some(id);
            }
        }
    }

    /// `tenon asm -D` defines a name that the source does not.
    fn declare_given(&mut self, given: &mut Vec<(String, Value)>) -> bool {
        let is_plain = |given: &mut (String, Value)| !given.0.contains('.');
        if self.program.legacy != Legacy::WhereFree {
            return false;
        }
        let new: Vec<_> = given.extract_if(.., is_plain).collect();
        for (name, value) in &new {
            let name = self.program.tree.name(name.as_bytes());
            let symbol = self.add_symbol(Symbol::new(name, SymbolKind::Constant, Span::default()));
            symbol.into_iter().for_each(|symbol| self.fix(symbol, value.clone()));
        }
        !new.is_empty()
    }

    pub(crate) fn add_symbol(&mut self, symbol: Symbol) -> Option<SymbolId> {
        let program = &mut *self.program;
        let error = match program.symbols.find(symbol.parent, symbol.name) {
            _ if symbol.depth > 0 && symbol.parent.is_none() => {
                Diagnostic::error("this has more dots than one more than the label before it")
            }
            Some(first) => {
                Diagnostic::error(format!("{} is defined twice", program.full_name(first)))
                    .also(program.symbols[first].span, "first defined here")
            }
            None => match program.check_free(symbol.name) {
                Ok(()) => return Some(program.symbols.add(symbol)),
                Err(error) => error,
            },
        };
        self.context.diagnostics.report(Err(error.at(symbol.span)))
    }

    pub(crate) fn fix(&mut self, symbol: SymbolId, value: Value) {
        let symbol = &mut self.program.symbols[symbol];
        (symbol.outcome, symbol.is_fixed) = (Ok(value), true);
    }

    /// Works out the constants that need no addresses. One that waits is tried again only when what
    /// it waits for has a value, so that a long chain takes linear time in any order.
    fn settle_constants(&mut self, statements: &[Statement]) {
        let mut waiting: HashMap<SymbolId, Vec<usize>> = HashMap::default();
        let mut agenda = Vec::new();
        for first in (0..statements.len())
            .filter(|&it| matches!(statements[it].action, Action::Constant(..)))
        {
            agenda.push(first);
            while let Some(index) = agenda.pop().filter(|_| !self.is_spent()) {
                let Statement { action: Action::Constant(symbol, node), span, .. } =
                    statements[index]
                else {
                    continue;
                };
                if self.program.symbols[symbol].is_fixed {
                    continue;
                }
                match (self.checked(span, |this| this.value(node)), self.reads.symbols.last()) {
                    (Ok(value), _) => {
                        self.fix(symbol, value);
                        agenda.extend(waiting.remove(&symbol).unwrap_or_default());
                    }
                    (Err(Stop::Unknown), Some(&wanted)) => {
                        waiting.entry(wanted).or_default().push(index)
                    }
                    _ => {}
                }
            }
        }
    }

    /// Puts the chosen arm in place of each `#if` that can be decided, and says whether any could.
    fn open_arms(&mut self, statements: &mut Vec<Statement>) -> bool {
        if !statements.iter_mut().any(|statement| arms(statement).is_some()) {
            return false;
        }
        let mut has_opened = false;
        for mut statement in std::mem::take(statements) {
            let span = statement.span;
            let Some(arms) = arms(&mut statement) else {
                statements.push(statement);
                continue;
            };
            match self.choose_arm(arms, span, &mut has_opened) {
                Ok(chosen) => {
                    self.fuel += FUEL_A_STATEMENT * chosen.len() as u64;
                    statements.extend(chosen);
                }
                Err(_) => statements.push(statement),
            }
        }
        let spent = self.spend(statements.len() as u64);
        spent.inspect_err(|stop| self.report(stop, self.spot.span)).is_ok() && has_opened
    }

    fn choose_arm(
        &mut self,
        arms: &mut Arms,
        span: Span,
        has_opened: &mut bool,
    ) -> Outcome<Vec<Statement>> {
        let mut chosen = None;
        for (index, &(condition, ..)) in arms.iter().enumerate() {
            if condition.map_or(Ok(true), |node| self.checked(span, |this| this.truth(node)))? {
                chosen = Some(index);
                break;
            }
        }
        *has_opened = true;
        let chosen = chosen.map(|index| arms.remove(index).1);
        self.program.skipped.extend(arms.iter().map(|arm| arm.2));
        Ok(chosen.unwrap_or_default())
    }

    fn refuse_undecided(&mut self, statements: &mut [Statement]) {
        for arms in statements.iter_mut().filter_map(arms) {
            for node in arms.iter().filter_map(|arm| arm.0) {
                if self
                    .certain(self.program.tree.span(node), |this| {
                        this.known(node).and_then(|_| this.truth(node))
                    })
                    .is_none()
                {
                    break;
                }
            }
        }
    }

    /// Does work that may use constants and no addresses.
    pub(crate) fn certain<T>(
        &mut self,
        span: Span,
        work: impl Fn(&mut Self) -> Outcome<T>,
    ) -> Option<T> {
        let is_partial = std::mem::take(&mut self.is_partial);
        self.stage = Stage::Declared;
        let outcome = self.checked(span, work);
        (self.stage, self.is_partial) = (Stage::Declaring, is_partial);
        outcome.ok()
    }

    /// The value of an expression that cannot wait for addresses.
    pub(crate) fn known(&mut self, node: NodeId) -> Outcome {
        self.value(node).map_err(|stop| {
            let error = Diagnostic::error("this must be known before anything is laid out")
                .help("it can use constants, but no labels, $, functions, files or asm blocks");
            if stop == Stop::Unknown { self.fault(error, node) } else { stop }
        })
    }

    pub(crate) fn match_statements(&mut self, statements: &[Statement]) -> Option<()> {
        for statement in statements {
            if let Action::Instruction(line) = statement.action
                && self.checked(statement.span, |this| this.readings(line)).is_err()
                && self.is_spent()
            {
                break;
            }
        }
        self.check()
    }
}

fn arms(statement: &mut Statement) -> Option<&mut Arms> {
    let Action::Define(definition) = &mut statement.action else { return None };
    if let Definition::If(arms) = &mut **definition { Some(arms) } else { None }
}

fn given_values(definitions: &[(String, String)]) -> Result<Vec<(String, Value)>, Diagnostic> {
    let value = |text: &str| match (text, text.strip_prefix('-')) {
        ("true" | "false", _) => Ok((text == "true").into()),
        (_, Some(digits)) => number(digits.as_bytes()).map(|int| int.negated().into()),
        (digits, None) => number(digits.as_bytes()).map(Value::from),
    };
    let pair = |(name, text): &(String, String)| match value(text) {
        Ok(value) => Ok((name.clone(), value)),
        Err(_) => Err(Diagnostic::error(format!(
            "{name} is given {text}, which is not a number, true or false"
        ))),
    };
    definitions.iter().map(pair).collect()
}
