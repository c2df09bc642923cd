//! Works out expressions, and notes what each result rests on.

mod asm_block;
mod builtins;
mod choice;
mod instruction;
mod names;
mod operators;
mod paste;
mod slack;
mod steps;
mod sure_size;

use std::sync::Arc;

pub(crate) use builtins::encoded;
pub use choice::{Argument, Choice, Join};
pub(crate) use instruction::out_of_range;
pub(crate) use paste::Templates;
use slack::Drift;
pub(crate) use slack::Slack;
use smallvec::SmallVec;
use tenon_source::{Diagnostic, Span};

use crate::fault::{Fault, Outcome, Stop, check_count};
use crate::int::{Word, checked_size};
use crate::syntax::{List, MAX_DEPTH, Name, Node, NodeId};
use crate::value::Members;
use crate::{BankId, Context, Int, Kind, Program, Symbol, SymbolId};

/// How much work any program may take, and how much more for each statement. A step of an
/// expression is one unit, and so is a word of a long number.
const FUEL: u64 = 100_000_000;
pub(crate) const FUEL_A_STATEMENT: u64 = 5_000;
/// How many expressions may be open at once, those of calls and rules counted.
const MAX_OPEN: usize = 600;
const MAX_MEMBERS: u32 = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Only constants have values, and more names may come.
    Declaring,
    /// Only constants have values.
    Declared,
    FirstPass,
    Settling,
    /// Every value that there will be is known, and what does not fit is an error.
    Final,
}

impl Stage {
    #[inline]
    fn has_only_constants(self) -> bool {
        matches!(self, Stage::Declaring | Stage::Declared)
    }
}

/// Where a statement stands.
#[derive(Clone, Copy)]
pub(crate) struct Spot {
    pub bank: BankId,
    /// In bits.
    pub position: u64,
    /// The last symbol that was declared, under which names with dots are looked for.
    pub latest: Option<SymbolId>,
    /// Names of files count from the file of this span.
    pub span: Span,
}

impl Spot {
    pub const START: Spot =
        Spot { bank: BankId::USUAL, position: 0, latest: None, span: Span { start: 0, end: 0 } };
}

/// What has been read that is not the same for every layout and every place in the source.
#[derive(Default)]
pub(crate) struct Reads {
    pub symbols: SmallVec<[SymbolId; 2]>,
    pub address: bool,
    /// Whether a value was held back until the next pass.
    pub waits: bool,
    pub scope: bool,
    pub file: bool,
    /// Whether an instruction in an `asm` block was chosen with a rival or an unknown beside it.
    pub is_unsure: bool,
}

impl Reads {
    #[inline]
    fn note(&mut self, id: SymbolId, symbol: &Symbol) {
        if !symbol.is_fixed && self.symbols.last() != Some(&id) {
            self.symbols.push(id);
        }
    }

    /// Whether the same line would come to the same wherever it stood.
    #[inline]
    pub fn is_constant(&self) -> bool {
        !(self.may_change() || self.scope || self.file || self.is_unsure)
    }

    #[inline]
    pub fn may_change(&self) -> bool {
        self.address || self.waits || !self.symbols.is_empty()
    }
}

#[derive(Clone)]
struct Local {
    name: Name,
    outcome: Outcome,
    /// An argument's text, among that of the lines.
    text: Option<List>,
    /// The variables that `text` names without braces, which go wherever it is pasted.
    named: Box<[Local]>,
}

impl Local {
    /// One that has no text.
    fn new(name: Name, outcome: Outcome) -> Local {
        Local { name, outcome, text: None, named: Box::default() }
    }
}

pub(crate) struct Evaluator<'a> {
    pub program: &'a mut Program,
    pub context: Context<'a>,
    pub stage: Stage,
    pub spot: Spot,
    pub reads: Reads,
    /// Whether other modules may define what this one does not.
    pub is_partial: bool,
    pub fuel: u64,
    /// Whether to say why a rule was ruled out.
    explains: bool,
    /// Each run of `@` that has been worked out, while an explanation wants to know.
    joins: Option<Vec<Join>>,
    locals: Vec<Local>,
    /// Where the variables of the innermost rule or function start.
    frame: usize,
    /// Arguments that wait for the rest of their call.
    arguments: Vec<Local>,
    /// By step, its result and what that moves with.
    registers: Vec<Word>,
    drifts: Vec<Drift>,
    /// What is left of it, while layout wants to know.
    slack: Option<Slack>,
    calls: usize,
    open: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new<'b: 'a>(program: &'a mut Program, context: Context<'b>) -> Evaluator<'a> {
        let Context { options, host, sources, diagnostics } = context;
        Evaluator {
            program,
            context: Context { options, host, sources, diagnostics },
            stage: Stage::Declaring,
            spot: Spot::START,
            reads: Reads::default(),
            is_partial: false,
            fuel: FUEL,
            explains: false,
            joins: None,
            locals: Vec::new(),
            frame: 0,
            arguments: Vec::new(),
            registers: Vec::new(),
            drifts: Vec::new(),
            slack: None,
            calls: 0,
            open: 0,
        }
    }

    /// Forgets the variables and the readings of the statement before.
    #[inline]
    pub fn begin(&mut self, statement: Span) {
        self.spot.span = statement;
        self.reads = Reads::default();
        self.locals.clear();
    }

    /// Does a statement's work. If that fails it is done again, with care, to say why.
    #[inline]
    pub fn checked<T>(
        &mut self,
        statement: Span,
        work: impl Fn(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        self.begin(statement);
        work(self).map_err(|stop| {
            let stop = if stop == Stop::Unknown || self.fuel == 0 {
                stop
            } else {
                self.begin(statement);
                self.explains = true;
                let again = work(self).err();
                self.explains = false;
                again.unwrap_or(stop)
            };
            self.report(&stop, statement);
            stop
        })
    }

    #[cold]
    pub fn report(&mut self, stop: &Stop, statement: Span) {
        let error = match stop {
            Stop::Unknown => return,
            Stop::Failed(None) => {
                Diagnostic::error("this uses a constant whose assertion fails").at(statement)
            }
            Stop::Error(fault) | Stop::Failed(Some(fault)) => {
                (**fault).clone().into_diagnostic(statement)
            }
        };
        self.context.diagnostics.push(error);
    }

    /// Whether to give up on the statements that are left.
    #[inline]
    pub fn is_spent(&self) -> bool {
        self.fuel == 0 || self.context.diagnostics.is_full()
    }

    #[inline]
    pub fn spend(&mut self, amount: u64) -> Outcome<()> {
        self.fuel = self.fuel.saturating_sub(amount);
        if self.fuel > 0 { Ok(()) } else { Err(self.exhausted()) }
    }

    #[cold]
    fn exhausted(&self) -> Stop {
        let error = Diagnostic::error("working this out takes too long");
        Stop::Error(Fault::new(
            error.help("look for a recursion or a number of absurd size"),
            self.spot.span,
        ))
    }

    #[inline]
    pub fn value(&mut self, node: NodeId) -> Outcome {
        match self.program.tree[node] {
            Node::Plain(number) => Ok(Int::from(number).into()),
            Node::Sized(number, size) => Ok(Int::from(number).sized(size).into()),
            Node::Name(name) => self.name(name, node),
            _ if self.open == MAX_OPEN => {
                Err(self.error("expressions and calls nest too deep", node))
            }
            _ => {
                self.spend(1)?;
                self.open += 1;
                let outcome = self.compound(node);
                self.open -= 1;
                outcome
            }
        }
    }

    fn compound(&mut self, node: NodeId) -> Outcome {
        match self.program.tree[node] {
            Node::Plain(_) | Node::Sized(..) | Node::Name(_) => self.value(node),
            Node::Big(index) => Ok(self.program.tree.big[index as usize].clone().into()),
            Node::Bool(truth) => Ok(truth.into()),
            Node::Scope(dots) => self.scope(dots, node),
            Node::Member(of, name) => self.member(of, name, node),
            Node::Element(..) => Err(self.error("only semantics have elements", node)),
            Node::Unary(op, operand) => self.unary(op, operand, node),
            Node::Chain(first, links) if self.joins.is_some() => self.noted_chain(first, links),
            Node::Chain(first, links) => self.chain(first, links),
            Node::Assign { place, value } => self.assign(place, value),
            Node::Choice { condition, then, otherwise } => {
                let chosen = if self.truth(condition)? { then } else { otherwise };
                self.value(chosen)
            }
            Node::Slice { of, high, low } => {
                let (of, high, low) = (self.int(of)?, self.count(high)?, self.count(low)?);
                let size = high.saturating_add(1).checked_sub(low);
                self.slice(
                    &of,
                    low,
                    size.ok_or_else(|| self.error("the high bit comes first", node))?,
                    node,
                )
            }
            Node::Low { of, size } => {
                let (of, size) = (self.int(of)?, self.count(size)?);
                self.slice(&of, 0, size, node)
            }
            Node::Block(items) => {
                let mut last = Kind::Void;
                for index in items.range() {
                    last = self.value(self.program.tree.items[index])?.kind;
                }
                Ok(last.into())
            }
            Node::Call(function, arguments) => self.call(function, arguments, node),
            Node::Struct(fields) => self.structure(fields, node),
            Node::Asm(inners) => self.asm_block(inners, node),
        }
    }

    #[inline]
    pub fn int(&mut self, node: NodeId) -> Outcome<Int> {
        match self.value(node)?.kind {
            Kind::Int(int) => Ok(int),
            other => Err(self.wrong_kind("a number", &other, node)),
        }
    }

    #[inline]
    pub fn truth(&mut self, node: NodeId) -> Outcome<bool> {
        match self.value(node)?.kind {
            Kind::Bool(truth) => Ok(truth),
            other => Err(self.wrong_kind("true or false", &other, node)),
        }
    }

    #[inline]
    fn count(&mut self, node: NodeId) -> Outcome<u64> {
        let int = self.int(node)?;
        int.to_u64().ok_or_else(|| self.error(format!("{int} cannot be a count"), node))
    }

    #[inline]
    fn slice(&mut self, of: &Int, low: u64, size: u64, node: NodeId) -> Outcome {
        let size = checked_size(size).map_err(|message| self.error(message, node))?;
        self.spend(of.words() + u64::from(size) / 64)?;
        Ok(of.slice(low, size).into())
    }

    fn assign(&mut self, place: NodeId, value: NodeId) -> Outcome {
        let Node::Name(name) = self.program.tree[place] else {
            return Err(self.error("only a name can be given a value", place));
        };
        self.program.check_free(name).map_err(|error| self.fault(error, place))?;
        let outcome = Ok(self.value(value)?);
        match self.locals[self.frame..].iter_mut().rfind(|local| local.name == name) {
            Some(local) => local.outcome = outcome,
            None => self.locals.push(Local::new(name, outcome)),
        }
        Ok(Kind::Void.into())
    }

    fn structure(&mut self, fields: List, node: NodeId) -> Outcome {
        let mut members = Members { values: Vec::new(), count: 0, depth: 1 };
        for index in fields.range() {
            let tree = &self.program.tree;
            let Node::Assign { place, value } = tree[tree.items[index]] else { continue };
            let Node::Name(name) = tree[place] else { continue };
            let value = self.value(value)?;
            if let Kind::Struct(inner) = &value.kind {
                members.count += inner.count;
                members.depth = members.depth.max(inner.depth + 1);
            }
            members.count += 1;
            if members.count > MAX_MEMBERS || members.depth > MAX_DEPTH {
                return Err(self.error("a structure holds at most 10,000 values, 25 deep", node));
            }
            members.values.push((name, value));
        }
        Ok(Kind::Struct(Arc::new(members)).into())
    }

    fn call(&mut self, function: NodeId, arguments: List, node: NodeId) -> Outcome {
        let index = match self.value(function)?.kind {
            Kind::Builtin(builtin) => return self.builtin(builtin, arguments, node),
            Kind::Function(index) => index as usize,
            other => return Err(self.wrong_kind("a function", &other, function)),
        };
        let (wanted, body) =
            (self.program.functions[index].parameters.len(), self.program.functions[index].body);
        self.check_count(arguments, wanted, wanted, node)?;
        self.check_depth(node)?;
        let argument = |this: &mut Self, place: usize| {
            let outcome =
                Ok(this.value(this.program.tree.items[arguments.start as usize + place])?);
            Ok(Local::new(this.program.functions[index].parameters[place], outcome))
        };
        let span = self.program.tree.span(node);
        self.framed(wanted, argument, |this| {
            let outcome = this.quick_call(index).unwrap_or_else(|| this.value(body));
            outcome.map_err(|stop| stop.through(span))
        })
    }

    /// Works out some variables in this frame, and then `body` in a frame that has only those.
    #[inline]
    fn framed<T>(
        &mut self,
        count: usize,
        mut variable: impl FnMut(&mut Self, usize) -> Outcome<Local>,
        body: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        let waiting = self.arguments.len();
        for index in 0..count {
            let local = variable(self, index).inspect_err(|_| self.arguments.truncate(waiting))?;
            self.arguments.push(local);
        }
        let outer = std::mem::replace(&mut self.frame, self.locals.len());
        self.locals.extend(self.arguments.drain(waiting..));
        self.calls += 1;
        let outcome = body(self);
        self.calls -= 1;
        self.locals.truncate(self.frame);
        self.frame = outer;
        outcome
    }

    #[inline]
    fn check_depth(&self, node: NodeId) -> Outcome<()> {
        match self.calls < MAX_DEPTH {
            true => Ok(()),
            false => Err(self.error(
                format!("functions and rules call one another more than {MAX_DEPTH} deep"),
                node,
            )),
        }
    }

    #[inline]
    fn check_count(&self, arguments: List, least: usize, most: usize, call: NodeId) -> Outcome<()> {
        let checked = check_count("this function", arguments.range().len(), least..=most);
        checked.map_err(|message| self.error(message, call))
    }

    #[cold]
    fn wrong_kind(&self, wanted: &str, found: &Kind, node: NodeId) -> Stop {
        self.error(format!("expected {wanted}, not {}", found.described()), node)
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>, node: NodeId) -> Stop {
        self.fault(Diagnostic::error(message), node)
    }

    #[cold]
    pub fn fault(&self, error: Diagnostic, node: NodeId) -> Stop {
        Stop::Error(Fault::new(error, self.program.tree.span(node)))
    }

    /// Rules something out, with a reason if one is wanted.
    #[inline]
    fn failure(&self, node: NodeId, reason: impl FnOnce() -> Diagnostic) -> Stop {
        Stop::Failed(self.explains.then(|| Fault::new(reason(), self.program.tree.span(node))))
    }
}
