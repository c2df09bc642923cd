//! Finds the mistakes in semantics that show without running them: unknown names, wrong calls and
//! recursion. What depends on the operands, as a value's kind may, shows when an instruction runs.

use foldhash::HashMap;
use tenon_source::{Diagnostic, Diagnostics, nearest};

use super::Semantics;
use crate::Program;
use crate::fault::check_count;
use crate::rules::RuleId;
use crate::syntax::semantics::Step;
use crate::syntax::{MAX_DEPTH, Name, Node, NodeId};

/// The statements that are built in, each with the least and the most arguments that it takes.
const STATEMENTS: &[(&str, usize, usize)] = &[("putc", 1, 1), ("print", 1, 1), ("halt", 0, 1)];
const FUNCTIONS: &[&str] = &["signed", "getc"];

struct Checker<'a> {
    semantics: &'a Semantics,
    program: &'a Program,
    diagnostics: &'a mut Diagnostics,
    variables: Vec<Name>,
    /// The procedures that have been reached, and whether each is still being looked through.
    reached: HashMap<Name, bool>,
    depth: usize,
}

pub(super) fn check(semantics: &Semantics, program: &Program, diagnostics: &mut Diagnostics) {
    let (variables, reached) = Default::default();
    let mut checker = Checker { semantics, program, diagnostics, variables, reached, depth: 0 };
    let parameters =
        |rule: u32| program.rules[RuleId(rule)].parameters.iter().map(|it| it.name).collect();
    let mut procedures: Vec<_> = semantics.procedures.values().collect();
    procedures.sort_by_key(|procedure| procedure.span);
    procedures.iter().for_each(|procedure| checker.procedure(procedure.name));
    for (&rule, &node) in &semantics.operands {
        checker.variables = parameters(rule);
        checker.expression(node);
    }
    for (&rule, steps) in &semantics.instructions {
        checker.variables = parameters(rule);
        checker.steps(steps);
    }
}

impl Checker<'_> {
    fn procedure(&mut self, name: Name) {
        if self.reached.contains_key(&name) {
            return;
        }
        let procedure = &self.semantics.procedures[&name];
        let outer = std::mem::replace(&mut self.variables, procedure.parameters.clone());
        self.reached.insert(name, true);
        self.depth += 1;
        self.steps(&procedure.body);
        self.depth -= 1;
        self.reached.insert(name, false);
        self.variables = outer;
    }

    fn steps(&mut self, steps: &[Step]) {
        let outer = self.variables.len();
        for step in steps {
            match *step {
                Step::Assign { place, value } => {
                    self.expression(place);
                    self.expression(value);
                }
                Step::Let(name, value) => {
                    self.expression(value);
                    self.variables.push(name);
                }
                Step::If(ref arms, ref otherwise) => {
                    for (condition, steps) in arms {
                        self.expression(*condition);
                        self.steps(steps);
                    }
                    self.steps(otherwise);
                }
                Step::Call { name, ref arguments, node } => {
                    arguments.iter().for_each(|&argument| self.expression(argument));
                    self.call(name, arguments.len(), node);
                }
            }
        }
        self.variables.truncate(outer);
    }

    fn call(&mut self, name: Name, given: usize, node: NodeId) {
        let (tree, procedures) = (&self.program.tree, &self.semantics.procedures);
        let spelling = tree.spelling(name);
        let (least, most) = match procedures.get(&name) {
            Some(_) if self.reached.get(&name) == Some(&true) => {
                return self
                    .fail(format!("{spelling} calls itself, and recursion is not allowed"), node);
            }
            Some(_) if self.depth == MAX_DEPTH => {
                return self.fail("procedures call one another more than 25 deep".into(), node);
            }
            Some(procedure) => {
                self.procedure(name);
                (procedure.parameters.len(), procedure.parameters.len())
            }
            None if let Some(row) = STATEMENTS.iter().find(|row| row.0 == spelling) => {
                (row.1, row.2)
            }
            // These are worth calling for what they do, whatever they give.
            None if spelling == "getc" => (0, 0),
            None if self.program.builtin(name).is_some() || self.is_symbol(name) => return,
            None => {
                let own = procedures.keys().map(|name| tree.names.get(name.0));
                let known = own.chain(STATEMENTS.iter().map(|row| row.0.as_bytes()));
                let error = Diagnostic::error(format!("there is no procedure {spelling}"));
                let error = error.did_you_mean(nearest(spelling.as_bytes(), known));
                return self.diagnostics.push(error.at(tree.span(node)));
            }
        };
        if let Err(message) = check_count(&spelling, given, least..=most) {
            self.fail(message, node);
        }
    }

    fn expression(&mut self, node: NodeId) {
        let tree = &self.program.tree;
        match tree[node] {
            Node::Name(name) => self.name(name, false, node),
            Node::Element(name, index) => {
                self.name(name, true, node);
                self.expression(index);
            }
            Node::Assign { place, value } if let Node::Name(name) = tree[place] => {
                self.expression(value);
                self.variables.push(name);
            }
            _ => tree.children(node).into_iter().for_each(|child| self.expression(child)),
        }
    }

    fn name(&mut self, name: Name, has_index: bool, node: NodeId) {
        let (tree, state) = (&self.program.tree, &self.semantics.state);
        let (spelling, is_variable) = (tree.spelling(name), self.variables.contains(&name));
        let is_other = is_variable
            || self.is_symbol(name)
            || self.program.builtin(name).is_some()
            || FUNCTIONS.contains(&&*spelling);
        let message = match state
            .find(name)
            .filter(|_| has_index || !is_variable)
            .map(|it| it.count.is_some())
        {
            Some(true) if !has_index => format!("{spelling} needs an index, as in {spelling}[0]"),
            Some(true) => return,
            None if !is_other => {
                let stores = state.stores.iter().map(|store| store.name);
                let known = self.variables.iter().copied().chain(stores);
                let guess = nearest(spelling.as_bytes(), known.map(|name| tree.names.get(name.0)));
                let error = Diagnostic::error(format!("{spelling} is not defined"));
                return self.diagnostics.push(error.did_you_mean(guess).at(tree.span(node)));
            }
            _ if has_index => {
                format!("{spelling} has no elements; one bit of it is {spelling}[n:n]")
            }
            _ => return,
        };
        self.fail(message, node);
    }

    fn is_symbol(&self, name: Name) -> bool {
        self.program.symbols.find(None, name).is_some()
    }

    fn fail(&mut self, message: String, node: NodeId) {
        self.diagnostics.push(Diagnostic::error(message).at(self.program.tree.span(node)));
    }
}
