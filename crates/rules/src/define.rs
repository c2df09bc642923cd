//! Acts on the definitions of rules, functions and banks, once every `#if` is decided.

use foldhash::HashMap;
use tenon_source::{Diagnostic, Span, nearest};

use crate::evaluate::Evaluator;
use crate::rules::{BlockId, Type};
use crate::syntax::{Action, Definition, Name, NodeId, Statement};
use crate::{Bank, BankId, Kind, Legacy, Symbol, SymbolKind};

impl Evaluator<'_> {
    pub(crate) fn define(&mut self, statements: &mut [Statement]) {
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
        for index in 0..self.program.functions.len() {
            let function = &self.program.functions[index];
            let code = self.program.compile(&function.parameters, function.body);
            self.program.functions[index].code = code;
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
            self.program.find_sizes(rule);
            rule.code = self.program.compile(&rule.variables[..rule.parameters.len()], rule.body);
        }
        self.program.rules.all = rules;
    }
}
