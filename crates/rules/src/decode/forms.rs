//! Finds every form that a rule's encoding can take.
//!
//! A walk of the rule makes a choice at each operand that is a rule and at each `?` that hangs on an
//! operand. Walks are repeated, like the turns of an odometer, until all choices have been made. The
//! rules of a block that are plain constants, as names of registers are, count as one choice.

use std::cell::OnceCell;
use std::rc::Rc;

use foldhash::HashMap;
use tenon_source::Diagnostic;

use super::Decoded;
use super::fields::Plan;
use super::known_bits::{Pattern, known_bits};
use crate::int::Arithmetic::Subtract;
use crate::int::ones;
use crate::partial::graph::{Graph, Term, TermId, Width};
use crate::partial::{Purpose, Refusal, Shape, Walked, Walker};
use crate::rules::{BlockId, RuleId, Type};
use crate::syntax::{MAX_DEPTH, NodeId};
use crate::{Int, Kind, Program};

/// How many walks one rule may take, and how many terms all the walks may make.
const MAX_WALKS: usize = 1 << 15;
const MAX_TERMS: usize = 1 << 23;
/// How often a block may stand within itself, as in a list of registers.
const MAX_RECURSION: usize = 8;
const MAX_SIZE: u32 = 4096;

/// `$`, in every form.
pub(super) const ADDRESS: TermId = TermId(0);

pub(super) struct Form {
    pub reading: Reading,
    pub graph: Graph,
    /// All but `$`, in the order of the pattern.
    pub unknowns: Vec<(TermId, Unknown)>,
    /// What must hold: the assertions, and the conditions that lead to this form.
    pub conditions: Vec<TermId>,
    pub encoding: TermId,
    pub size: u32,
    /// The bits that are the same whatever the operands.
    pub pattern: Pattern,
    /// How many those are, with the bits that come from tables.
    pub fixed: u64,
    /// By term: the bits that may be set.
    pub possible: Vec<Int>,
    pub reads_address: bool,
    /// It is made when the form's fixed bits are first met.
    pub plan: OnceCell<Option<Plan>>,
}

pub(super) struct Reading {
    pub rule: RuleId,
    pub arguments: Vec<Argument>,
    pub encoding: Shape,
}

pub(super) enum Argument {
    /// A place in [`Form::unknowns`].
    Unknown(usize),
    Rule(Reading),
}

pub(super) enum Unknown {
    /// It is relative if it is encoded as a distance from `$`.
    Number {
        kind: Type,
        is_relative: bool,
    },
    Table(Table),
}

/// Rules without parameters whose encodings are constants of one size.
type Table = Rc<[Row]>;
type Row = (Int, Rc<Decoded>);

#[derive(Clone)]
enum Alternative {
    Rule(RuleId),
    Table(Table),
}

#[derive(Default)]
struct Tracing {
    /// Each choice: which way it goes, and how many there are.
    choices: Vec<(usize, usize)>,
    made: usize,
    unknowns: Vec<(TermId, Unknown)>,
    conditions: Vec<TermId>,
    reads_address: bool,
    blocks: Vec<BlockId>,
    alternatives: HashMap<u32, Rc<[Alternative]>>,
}

pub(super) fn of(
    program: &Program,
    rules: impl Iterator<Item = RuleId>,
) -> (Vec<Form>, Vec<(RuleId, Diagnostic)>) {
    let (mut forms, mut errors, mut terms) = (Vec::new(), Vec::new(), 0);
    let mut tracing = Tracing::default();
    for rule in rules {
        let (before, mut error) = (forms.len(), None);
        for walks in 0.. {
            if walks == MAX_WALKS || terms > MAX_TERMS {
                let error = Diagnostic::error("the operands combine in too many ways");
                errors.push((rule, error.at(program.rules[rule].span)));
                tracing.choices.clear();
                break;
            }
            let mut walker = walker(program, tracing);
            let reading = walker.reading(rule);
            terms += if walker.is_spent() { MAX_TERMS / 64 } else { walker.graph.terms.len() };
            match reading.and_then(|reading| walker.form(reading)) {
                Ok(form) => forms.push(form),
                Err(Refusal::Error(new)) => error = error.or(Some(new)),
                Err(Refusal::Impossible) => {}
            }
            let Tracing { choices, alternatives, .. } = walker.purpose;
            tracing = Tracing { choices, alternatives, ..Tracing::default() };
            while tracing.choices.pop_if(|(way, ways)| *way + 1 == *ways).is_some() {}
            let Some((way, _)) = tracing.choices.last_mut() else { break };
            *way += 1;
        }
        // An error on some ways only is one that assembling would meet too.
        errors.extend(error.filter(|_| forms.len() == before).map(|error| (rule, error)));
    }
    (forms, errors)
}

fn walker(program: &Program, tracing: Tracing) -> Walker<'_, Tracing> {
    let mut walker = Walker::new(program, tracing);
    walker.graph.unknown(Width::ANY);
    walker
}

impl Walker<'_, Tracing> {
    fn reading(&mut self, id: RuleId) -> Walked<Reading> {
        let (rule, mut arguments, mut locals) = (&self.program.rules[id], Vec::new(), Vec::new());
        for parameter in &rule.parameters {
            let (argument, shape) = self.deeper(rule.body, |this| this.argument(parameter.kind))?;
            arguments.push(argument);
            locals.push((parameter.name, shape));
        }
        let encoding = self.framed(locals, |this| this.value(rule.body))?;
        Ok(Reading { rule: id, arguments, encoding })
    }

    fn argument(&mut self, kind: Type) -> Walked<(Argument, Shape)> {
        let width = match kind {
            Type::Block(block) => return self.operand(block),
            _ if kind.size().is_some_and(|size| size > MAX_SIZE) => {
                return Err(Refusal::Impossible);
            }
            Type::Unsigned(bits) => Width::unsigned(bits),
            Type::Signed(bits) => Width { is_signed: true, bits: bits.saturating_sub(1) },
            Type::Either(bits) => Width { is_signed: true, bits },
            Type::Any | Type::Named(_) => Width::ANY,
        };
        Ok(self.unknown(Unknown::Number { kind, is_relative: false }, width, kind.size()))
    }

    fn operand(&mut self, block: BlockId) -> Walked<(Argument, Shape)> {
        let (alternatives, open) = (self.alternatives(block), &self.purpose.blocks);
        let is_deep = open.iter().filter(|&&outer| outer == block).count() == MAX_RECURSION;
        if alternatives.is_empty() || is_deep || open.len() == MAX_DEPTH {
            return Err(Refusal::Impossible);
        }
        match &alternatives[self.purpose.choice(alternatives.len())] {
            Alternative::Table(rows) => {
                let width =
                    rows.iter().map(|row| Width::of(&row.0)).fold(Width::unsigned(1), Width::or);
                Ok(self.unknown(Unknown::Table(rows.clone()), width, rows[0].0.size()))
            }
            &Alternative::Rule(rule) => {
                self.purpose.blocks.push(block);
                let reading = self.reading(rule)?;
                self.purpose.blocks.pop();
                let encoding = reading.encoding.clone();
                Ok((Argument::Rule(reading), encoding))
            }
        }
    }

    fn unknown(&mut self, unknown: Unknown, width: Width, size: Option<u32>) -> (Argument, Shape) {
        let term = self.graph.unknown(width);
        self.purpose.unknowns.push((term, unknown));
        let size = size.map(|size| self.graph.constant(i64::from(size)));
        (Argument::Unknown(self.purpose.unknowns.len() - 1), Shape::Number(term, size))
    }

    fn alternatives(&mut self, block: BlockId) -> Rc<[Alternative]> {
        let program = self.program;
        let gather = || {
            // Each group stands where its first rule does.
            let mut groups: Vec<(RuleId, Vec<Row>)> = Vec::new();
            for rule in program.rules[block].rules.clone().map(RuleId) {
                let row = constant(program, rule).map(|value| {
                    let encoding = Kind::Int(value.clone());
                    (value, Rc::new(Decoded { rule, operands: Vec::new(), encoding }))
                });
                let size = |row: Option<&Row>| row.map(|row| row.0.size());
                match groups.last_mut() {
                    Some((_, rows))
                        if row.is_some() && size(rows.first()) == size(row.as_ref()) =>
                    {
                        rows.extend(row);
                    }
                    _ => groups.push((rule, row.into_iter().collect())),
                }
            }
            let alternative = |(rule, rows): (RuleId, Vec<_>)| match rows.is_empty() {
                true => Alternative::Rule(rule),
                false => Alternative::Table(rows.into()),
            };
            groups.into_iter().map(alternative).collect()
        };
        self.purpose.alternatives.entry(block.0).or_insert_with(gather).clone()
    }

    fn form(&mut self, reading: Reading) -> Walked<Form> {
        let body = self.program.rules[reading.rule].body;
        let (encoding, size) = self.sized(&reading.encoding, body)?;
        let size = match self.graph.known(size).and_then(Int::to_u64) {
            Some(0) => return Err(Refusal::Impossible),
            Some(size) if size <= MAX_SIZE.into() => size as u32,
            Some(_) => return Err(self.error("this has more than 4,096 bits", body)),
            None => return Err(self.error("the size of this is worked out from an operand", body)),
        };
        let graph = std::mem::take(&mut self.graph).finished();
        let Tracing { ref mut unknowns, ref mut conditions, reads_address, .. } = self.purpose;
        let (mut unknowns, conditions) = (std::mem::take(unknowns), std::mem::take(conditions));
        for (term, unknown) in &mut unknowns {
            if let Unknown::Number { is_relative, .. } = unknown {
                *is_relative = reads_address && is_distance(&graph, *term);
            }
        }
        let tables = unknowns.iter().filter(|it| matches!(it.1, Unknown::Table(_)));
        let (tables, known) = (tables.map(|it| it.0).collect::<Vec<_>>(), known_bits(&graph, &[]));
        let of_encoding = |known: &[Pattern]| known[encoding.0 as usize].within(&ones(size));
        let pattern = of_encoding(&known);
        let fixed = match tables.is_empty() {
            true => pattern.count(),
            false => of_encoding(&known_bits(&graph, &tables)).count(),
        };
        let possible = known.iter().map(Pattern::possible).collect();
        Ok(Form {
            reading,
            graph,
            unknowns,
            conditions,
            encoding,
            size,
            pattern,
            fixed,
            possible,
            reads_address,
            plan: OnceCell::new(),
        })
    }
}

/// Whether something that comes of this unknown is taken from something that comes of `$`, or the
/// other way round.
fn is_distance(graph: &Graph, unknown: TermId) -> bool {
    let mut sources: Vec<u8> = Vec::with_capacity(graph.terms.len());
    (0..).map(TermId).zip(&graph.terms).any(|(id, (term, _))| {
        let source = match *term {
            Term::Operation(_, left, right) => sources[left.0 as usize] | sources[right.0 as usize],
            _ if id == unknown => 1,
            _ if id == ADDRESS => 2,
            _ => 0,
        };
        sources.push(source);
        source == 3 && graph.operands(Subtract, id).is_some()
    })
}

/// The encoding of a rule that always has the same one.
fn constant(program: &Program, rule: RuleId) -> Option<Int> {
    let rule = Some(&program.rules[rule]).filter(|rule| rule.parameters.is_empty())?;
    let mut walker = walker(program, Tracing::default());
    let Ok(Shape::Number(value, size)) = walker.value(rule.body) else { return None };
    let value = walker.graph.known(value).filter(|_| walker.purpose.conditions.is_empty())?.clone();
    let Some(size) = size else { return Some(value) };
    Some(value.sized(walker.graph.known(size)?.to_u64()? as u32))
}

impl Tracing {
    fn choice(&mut self, ways: usize) -> usize {
        if self.made == self.choices.len() {
            self.choices.push((0, ways));
        }
        self.made += 1;
        self.choices[self.made - 1].0
    }
}

impl Purpose for Tracing {
    fn address(walker: &mut Walker<Self>) -> TermId {
        walker.purpose.reads_address = true;
        ADDRESS
    }

    fn require(walker: &mut Walker<Self>, truth: TermId, _: Diagnostic) -> Walked<()> {
        walker.purpose.conditions.push(truth);
        if walker.decided(truth) == Some(false) { Err(Refusal::Impossible) } else { Ok(()) }
    }

    fn choose(walker: &mut Walker<Self>, truth: TermId, arms: [NodeId; 2]) -> Walked {
        let way = walker.purpose.choice(2);
        let holds = if way == 0 { truth } else { walker.graph.not(truth) };
        walker.purpose.conditions.push(holds);
        walker.value(arms[way])
    }

    fn special(_: &mut Walker<Self>, _: NodeId) -> Option<Walked> {
        None
    }
}
