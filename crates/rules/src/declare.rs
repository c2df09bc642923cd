//! Declares the names, and decides each `#if`.
//!
//! A condition may use constants from anywhere, those in the arms of other conditions too. So this
//! goes in rounds: declare what is in sight, work out what constants it can, open the arms that
//! those decide.

use foldhash::HashMap;
use tenon_source::{Diagnostic, Span, nearest};

use crate::evaluate::{Evaluator, FUEL_A_STATEMENT, Stage};
use crate::fault::{Outcome, Stop};
use crate::rules::{BlockId, Type};
use crate::syntax::{Action, Definition, Name, NodeId, Statement, number};
use crate::{Bank, BankId, Kind, Legacy, Symbol, SymbolId, SymbolKind, Value};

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

    fn add_symbol(&mut self, symbol: Symbol) -> Option<SymbolId> {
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
    fn certain<T>(&mut self, span: Span, work: impl Fn(&mut Self) -> Outcome<T>) -> Option<T> {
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

    /// Acts on the rules, functions and banks.
    fn define(&mut self, statements: &mut [Statement]) {
        let banks = self.name_banks(statements);
        let (mut bank, mut fields) = (BankId::USUAL, Vec::new());
        let mut functions = Vec::new();
        for Statement { action, span, .. } in statements {
            if let Action::Label(symbol) | Action::Constant(symbol, _) = *action {
                self.program.symbols[symbol].bank = bank;
            }
            if !matches!(action, Action::Define(_)) {
                continue;
            }
            let Action::Define(definition) = std::mem::replace(action, Action::Defined) else {
                continue;
            };
            match *definition {
                Definition::Rules { name, are_operands, rules } => {
                    self.program.rules.add(name, are_operands, rules, *span)
                }
                Definition::Function(name, function) => functions.push((name, function)),
                Definition::Bank(name, given) => {
                    bank = banks[&name];
                    fields.push((bank, given, *span));
                    *action = Action::Bank(bank);
                }
                Definition::SelectBank(name) => {
                    bank = self.selected_bank(&banks, name, *span);
                    *action = Action::Bank(bank);
                }
                Definition::Bits(node) => self.set_usual_unit(node, *span),
                Definition::Include(_) | Definition::Once => {
                    let error = Diagnostic::error(
                        "this cannot stand inside an #if, where customasm ignores it",
                    );
                    self.context
                        .diagnostics
                        .push(error.at(*span).help("put the #if inside the file"));
                }
                Definition::If(_) => unreachable!("each has been decided or refused"),
            }
        }
        for (bank, fields, span) in fields {
            self.certain(span, |this| this.define_bank(bank, &fields));
        }
        for (name, function) in functions {
            let symbol = Symbol {
                is_hidden: true,
                ..Symbol::new(name, SymbolKind::Function, function.span)
            };
            let value = Kind::Function(self.program.functions.len() as u32);
            self.add_symbol(symbol)
                .into_iter()
                .for_each(|symbol| self.fix(symbol, value.clone().into()));
            self.program.functions.push(function);
        }
        self.resolve_rules();
    }

    fn name_banks(&mut self, statements: &[Statement]) -> HashMap<Name, BankId> {
        let mut banks: HashMap<Name, BankId> = HashMap::default();
        for statement in statements {
            let Action::Define(definition) = &statement.action else { continue };
            let Definition::Bank(name, _) = **definition else { continue };
            let spelling = self.program.tree.spelling(name).into_owned();
            let header =
                Span { end: statement.span.start + "#bankdef".len() as u32, ..statement.span };
            let first = banks.insert(name, BankId(self.program.banks.len() as u32));
            self.check_new("bank", name, header, first.map(|first| self.program.bank(first).span));
            self.program.banks.push(Bank::new(spelling, header));
        }
        banks
    }

    fn check_new(&mut self, kind: &str, name: Name, span: Span, first: Option<Span>) {
        let twice = |first| {
            let message =
                format!("the {kind} {} is defined twice", self.program.tree.spelling(name));
            Err(Diagnostic::error(message).also(first, "first defined here"))
        };
        let checked = first.map_or_else(|| self.program.check_free(name), twice);
        self.context.diagnostics.report(checked.map_err(|error| error.at(span)));
    }

    fn selected_bank(&mut self, banks: &HashMap<Name, BankId>, name: Name, span: Span) -> BankId {
        if !banks.contains_key(&name) && !self.is_partial {
            let error = self.unknown("bank", name, banks.keys());
            self.context.diagnostics.push(error.at(span));
        }
        banks.get(&name).copied().unwrap_or(BankId::USUAL)
    }

    fn unknown<'n>(
        &self,
        kind: &str,
        name: Name,
        known: impl Iterator<Item = &'n Name>,
    ) -> Diagnostic {
        let tree = &self.program.tree;
        Diagnostic::error(format!("there is no {kind} {}", tree.spelling(name)))
            .did_you_mean(nearest(tree.names.get(name.0), known.map(|it| tree.names.get(it.0))))
    }

    fn set_usual_unit(&mut self, node: NodeId, span: Span) {
        if self.program.legacy != Legacy::WhereFree {
            return self
                .context
                .diagnostics
                .push(Diagnostic::error("#bits belongs in a #bankdef").at(span));
        }
        if let Some(unit) =
            self.certain(span, |this| this.known(node).and_then(|_| this.unit(node)))
        {
            self.program.banks[0].unit = unit;
        }
    }

    /// Gives parameters the blocks that they name, and rules their sizes.
    fn resolve_rules(&mut self) {
        let mut blocks: HashMap<Name, (BlockId, Span)> = HashMap::default();
        for index in 0..self.program.rules.blocks.len() {
            if let Some((name, span)) = self.program.rules.blocks[index].name {
                let first = blocks.insert(name, (BlockId(index as u32), span));
                self.check_new("block of rules", name, span, first.map(|first| first.1));
            }
        }
        let mut rules = std::mem::take(&mut self.program.rules.all);
        for rule in &mut rules {
            for parameter in &mut rule.parameters {
                self.check_new("parameter", parameter.name, parameter.span, None);
                let Type::Named(name) = parameter.kind else { continue };
                match blocks.get(&name) {
                    Some(&(block, _)) => parameter.kind = Type::Block(block),
                    None => {
                        let error = self.unknown("block of rules", name, blocks.keys());
                        self.context.diagnostics.push(error.at(parameter.span));
                    }
                }
            }
            rule.size = self.program.size_of(rule);
        }
        self.program.rules.all = rules;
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
