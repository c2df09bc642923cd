//! Turns one decoded instruction into a list of effects.
//!
//! The operands and the address are known, so most choices are made here, once. Each reading of the
//! state is an effect that gives an unknown its value, and all arithmetic is terms over those.

use tenon_source::Diagnostic;

use super::{COUNTER, Semantics, Store};
use crate::Program;
use crate::decode::{Decoded, Operand};
use crate::int::Arithmetic::{Add, And, Remainder};
use crate::int::ones;
use crate::partial::graph::{Graph, TermId, Width};
use crate::partial::{Purpose, Refusal, Shape, VOID, Walked, Walker};
use crate::syntax::semantics::Step;
use crate::syntax::{Name, Node, NodeId};

/// A value that is stored or printed fits its place, and an index lies within its store.
pub(crate) enum Effect {
    /// From here on, this unknown is what the register holds now.
    Read(TermId, u16),
    Load {
        unknown: TermId,
        store: Store,
        index: TermId,
    },
    Input(TermId),
    Set(u16, TermId),
    Put {
        store: Store,
        index: TermId,
        value: TermId,
    },
    Output(TermId),
    Print(TermId),
    If(TermId, Vec<Effect>, Vec<Effect>),
    /// Ends the instruction, and goes to an address.
    Jump(TermId),
    Halt {
        status: TermId,
        counter: TermId,
    },
    Fail(Diagnostic),
}

pub(crate) struct Lowered {
    pub graph: Graph,
    pub effects: Vec<Effect>,
    /// The address of the next instruction.
    pub next: u64,
    /// Whether it looks at `pc` or `$`.
    pub reads_counter: bool,
    /// Whether the same operands would have the same effects at any address.
    pub is_movable: bool,
}

pub(super) struct Lowering<'a> {
    pub semantics: &'a Semantics,
    pub effects: Vec<Effect>,
    address: u64,
    /// The address of the next instruction.
    pub next: u64,
    /// Whether `pc` may have been written, and so has to be read.
    pub has_jumped: bool,
    pub reads_counter: bool,
}

/// The effects of the instruction at `address`, which is `length` long. A mistake is an effect too.
pub(crate) fn lower(
    program: &Program,
    semantics: &Semantics,
    decoded: &Decoded,
    (address, length): (u64, u64),
) -> Lowered {
    let next = address.wrapping_add(length) & semantics.state.last_address();
    let (effects, has_jumped, reads_counter) = Default::default();
    let lowering = Lowering { semantics, effects, address, next, has_jumped, reads_counter };
    let mut walker = Walker::new(program, lowering);
    let (mut effects, _) = walker.apart(|this| {
        this.locals = this.parameters(decoded);
        this.steps(&semantics.instructions[&decoded.rule.0])
    });
    // Most writes to `pc` are the last thing that is done, and need no register.
    jump_at_end(&mut effects);
    let (reads_counter, needs_register) = (walker.purpose.reads_counter, uses_counter(&effects));
    if needs_register {
        let target = walker.graph.unknown(Width::unsigned(64));
        effects.insert(0, Effect::Set(COUNTER, walker.graph.constant(next)));
        effects.extend([Effect::Read(target, COUNTER), Effect::Jump(target)]);
    }
    let is_movable = !reads_counter && !needs_register;
    Lowered { graph: walker.graph, effects, next, reads_counter, is_movable }
}

fn jump_at_end(effects: &mut [Effect]) {
    match effects.last_mut() {
        Some(last @ &mut Effect::Set(COUNTER, target)) => *last = Effect::Jump(target),
        Some(Effect::If(_, then, otherwise)) => {
            jump_at_end(then);
            jump_at_end(otherwise);
        }
        _ => {}
    }
}

/// Whether any effect uses the register that `pc` is.
fn uses_counter(effects: &[Effect]) -> bool {
    effects.iter().any(|effect| match effect {
        Effect::If(_, then, otherwise) => uses_counter(then) || uses_counter(otherwise),
        _ => matches!(effect, Effect::Set(COUNTER, _) | Effect::Read(_, COUNTER)),
    })
}

impl Walker<'_, Lowering<'_>> {
    pub(super) fn parameters(&mut self, decoded: &Decoded) -> Vec<(Name, Shape)> {
        let names = self.program.rules[decoded.rule].parameters.iter().map(|it| it.name);
        let shapes = decoded.operands.iter().map(|operand| match operand {
            Operand::Number { value, .. } => self.literal(value.clone()),
            Operand::Rule(inner) => Shape::Operand(inner.clone()),
        });
        names.zip(shapes).collect()
    }

    /// Does some work, and gives its effects instead of adding them. A mistake ends those effects.
    fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> Walked<T>) -> (Vec<Effect>, Option<T>) {
        let outer = std::mem::take(&mut self.purpose.effects);
        let result = work(self).map_err(|refusal| {
            self.purpose.effects.push(Effect::Fail(match refusal {
                Refusal::Error(error) => error,
                Refusal::Impossible => Diagnostic::error("semantics cannot use an `asm` block"),
            }));
        });
        (std::mem::replace(&mut self.purpose.effects, outer), result.ok())
    }

    fn steps(&mut self, steps: &[Step]) -> Walked<()> {
        let outer = self.locals.len();
        let result = steps.iter().try_for_each(|step| self.step(step));
        self.locals.truncate(outer);
        result
    }

    fn step(&mut self, step: &Step) -> Walked<()> {
        match *step {
            Step::Assign { place, value } => {
                let (place, value) = (self.place(place)?, self.stored(value)?);
                self.store(&place, value);
            }
            Step::Let(name, value) => {
                let shape = self.value(value)?;
                self.locals.push((name, shape));
            }
            Step::If(ref arms, ref otherwise) => self.arms(arms, otherwise)?,
            Step::Call { name, ref arguments, node } => {
                self.deeper(node, |this| this.statement(name, arguments, node))?;
            }
        }
        Ok(())
    }

    fn arms(&mut self, mut arms: &[(NodeId, Vec<Step>)], otherwise: &[Step]) -> Walked<()> {
        while let [(condition, steps), rest @ ..] = arms {
            let truth = self.truth(*condition)?;
            match self.decided(truth) {
                Some(true) => return self.steps(steps),
                Some(false) => arms = rest,
                None => {
                    let had_jumped = self.purpose.has_jumped;
                    let (then, _) = self.apart(|this| this.steps(steps));
                    let has_jumped = std::mem::replace(&mut self.purpose.has_jumped, had_jumped);
                    let (otherwise, _) =
                        self.apart(|this| this.deeper(*condition, |it| it.arms(rest, otherwise)));
                    self.purpose.has_jumped |= has_jumped;
                    self.purpose.effects.push(Effect::If(truth, then, otherwise));
                    return Ok(());
                }
            }
        }
        self.steps(otherwise)
    }

    fn statement(&mut self, name: Name, arguments: &[NodeId], node: NodeId) -> Walked<()> {
        if let Some(procedure) = self.purpose.semantics.procedures.get(&name) {
            let given = procedure.parameters.iter().zip(arguments);
            let locals = given.map(|(&name, &argument)| Ok((name, self.value(argument)?)));
            let locals = locals.collect::<Walked<_>>()?;
            return self.framed(locals, |this| this.steps(&procedure.body));
        }
        let effect = match (self.program.tree.names.get(name.0), arguments) {
            (b"putc", &[value]) => Effect::Output(self.stored(value)?),
            (b"print", &[value]) => Effect::Print(self.stored(value)?),
            (b"halt", &[value]) => {
                Effect::Halt { status: self.stored(value)?, counter: self.counter() }
            }
            (b"halt", _) => {
                Effect::Halt { status: self.graph.constant(0i64), counter: self.counter() }
            }
            _ => return self.value(node).map(drop),
        };
        self.purpose.effects.push(effect);
        Ok(())
    }

    /// A number, or a truth value as 1 or 0.
    fn stored(&mut self, node: NodeId) -> Walked<TermId> {
        match self.value(node)? {
            Shape::Number(term, _) | Shape::Truth(term) => Ok(term),
            other => Err(self.wrong_kind("a number", &other, node)),
        }
    }

    /// The state that a name means here. In a `#fn`, symbols come first.
    pub(super) fn state(&self, name: Name) -> Option<Store> {
        let is_taken = self.local(name).is_some() || (self.calls > 0 && self.is_global(name));
        self.purpose.semantics.state.find(name).filter(|_| !is_taken)
    }

    fn is_global(&self, name: Name) -> bool {
        self.program.symbols.find(None, name).is_some() || self.program.builtin(name).is_some()
    }

    /// Does some work on the expression that an operand stands for, if its rule has one.
    pub(super) fn inside<T>(
        &mut self,
        operand: &Decoded,
        work: impl FnOnce(&mut Self, NodeId) -> T,
    ) -> Option<T> {
        let node = *self.purpose.semantics.operands.get(&operand.rule.0)?;
        let locals = self.parameters(operand);
        Some(self.framed(locals, |this| work(this, node)))
    }

    /// `signed(x)` and `getc()`, unless the program has functions of those names.
    fn function(&mut self, function: NodeId, arguments: &[NodeId], node: NodeId) -> Option<Walked> {
        let Node::Name(name) = self.program.tree[function] else { return None };
        let own = self.program.symbols.find(None, name).map(|it| self.program.symbols[it].kind);
        match self.program.tree.names.get(name.0) {
            _ if own == Some(crate::SymbolKind::Function) => None,
            b"signed" => Some(self.check_count(arguments, 1, node).and_then(|()| {
                let shape = self.value(arguments[0])?;
                let (term, size) = self.sized(&shape, arguments[0])?;
                Ok(Shape::Number(self.graph.signed(term, size), None))
            })),
            b"getc" => Some(self.check_count(arguments, 0, node).map(|()| {
                let byte = self.graph.unknown(Width { is_signed: true, bits: 8 });
                self.purpose.effects.push(Effect::Input(byte));
                Shape::Number(byte, None)
            })),
            _ => None,
        }
    }

    /// Does some work that counts only where `truth` holds. Gives nothing if it always fails there.
    fn guarded<T>(
        &mut self,
        truth: TermId,
        work: impl FnOnce(&mut Self) -> Walked<T>,
    ) -> Option<T> {
        let (effects, result) = self.apart(work);
        let (mut guarded, all) = (Vec::new(), &mut self.purpose.effects);
        // Reading does no harm, and what is read has to outlast the guard.
        for effect in effects {
            if matches!(effect, Effect::Read(..) | Effect::Load { .. }) {
                all.extend(
                    (!guarded.is_empty())
                        .then(|| Effect::If(truth, std::mem::take(&mut guarded), Vec::new())),
                );
                all.push(effect);
            } else {
                guarded.push(effect);
            }
        }
        all.extend((!guarded.is_empty()).then(|| Effect::If(truth, guarded, Vec::new())));
        result
    }

    fn merged(&mut self, truth: TermId, then: &Shape, otherwise: &Shape) -> Option<Shape> {
        let graph = &mut self.graph;
        Some(match (then, otherwise) {
            (&Shape::Number(a, size), &Shape::Number(b, other)) => {
                let size = size.zip(other).map(|(size, other)| graph.select(truth, size, other));
                Shape::Number(graph.select(truth, a, b), size)
            }
            (&Shape::Truth(a), &Shape::Truth(b)) => Shape::Truth(graph.select(truth, a, b)),
            (Shape::Struct(a), Shape::Struct(b)) => {
                let members = a.iter().filter_map(|(name, then)| {
                    let otherwise = &b.iter().find(|member| member.0 == *name)?.1;
                    Some((*name, self.merged(truth, then, otherwise)?))
                });
                Shape::Struct(members.collect())
            }
            // One that is stored is 1 or 0 in any case.
            (&Shape::Truth(a), &Shape::Number(b, _)) | (&Shape::Number(a, _), &Shape::Truth(b)) => {
                Shape::Number(graph.select(truth, a, b), None)
            }
            _ => return (then == otherwise).then(|| then.clone()),
        })
    }

    /// An index, wrapped to lie within a store.
    pub(super) fn index(&mut self, store: Store, node: NodeId) -> Walked<TermId> {
        let (mut index, count, graph) =
            (self.stored(node)?, store.count.unwrap_or(1), &mut self.graph);
        if count.is_power_of_two() {
            return Ok(graph.by(And, index, ones(count.ilog2())));
        }
        if graph.width(index).is_signed {
            index = graph.by(Remainder, index, count);
            index = graph.by(Add, index, count);
            index = graph.by(And, index, ones(count.ilog2() + 2));
        }
        Ok(if graph.width(index).bits <= count.ilog2() {
            index
        } else {
            graph.by(Remainder, index, count)
        })
    }
}

impl Purpose for Lowering<'_> {
    fn address(walker: &mut Walker<Self>) -> TermId {
        walker.purpose.reads_counter = true;
        walker.graph.constant(walker.purpose.address)
    }

    fn require(walker: &mut Walker<Self>, truth: TermId, otherwise: Diagnostic) -> Walked<()> {
        if walker.decided(truth) == Some(false) {
            return Err(Refusal::Error(otherwise));
        }
        let fails = walker.graph.not(truth);
        walker.purpose.effects.push(Effect::If(fails, vec![Effect::Fail(otherwise)], Vec::new()));
        Ok(())
    }

    fn choose(walker: &mut Walker<Self>, truth: TermId, arms: [NodeId; 2]) -> Walked {
        let (before, falsity) = (walker.locals.clone(), walker.graph.not(truth));
        let then = walker.guarded(truth, |this| this.value(arms[0]));
        let locals = std::mem::replace(&mut walker.locals, before);
        let otherwise = walker.guarded(falsity, |this| this.value(arms[1]));
        let (then, otherwise) = match (then, otherwise) {
            (Some(then), Some(otherwise)) => (then, otherwise),
            (Some(then), None) => {
                walker.locals = locals;
                return Ok(then);
            }
            (None, otherwise) => return Ok(otherwise.unwrap_or(VOID)),
        };
        // Either arm may have given a variable a new value.
        for (index, (name, shape)) in locals.iter().enumerate() {
            let Some((_, other)) = walker.locals.get(index).filter(|it| it.0 == *name).cloned()
            else {
                break;
            };
            walker.locals[index].1 = walker.merged(truth, shape, &other).unwrap_or(VOID);
        }
        Ok(walker.merged(truth, &then, &otherwise).unwrap_or(VOID))
    }

    fn provided(walker: &mut Walker<Self>, truth: TermId, node: NodeId) -> Walked<TermId> {
        Ok(walker.guarded(truth, |this| this.truth(node)).unwrap_or(truth))
    }

    fn special(walker: &mut Walker<Self>, node: NodeId) -> Option<Walked> {
        let tree = &walker.program.tree;
        match tree[node] {
            Node::Name(name) if let Some(Shape::Operand(operand)) = walker.local(name).cloned() => {
                let value = walker.inside(&operand, Walker::value);
                Some(value.unwrap_or_else(|| walker.shape(&operand.encoding, node)))
            }
            Node::Name(name) if walker.state(name).is_none() => None,
            Node::Name(_) | Node::Element(..) => Some(walker.place(node).map(|place| {
                let (term, size) = walker.read(&place);
                Shape::Number(term, Some(size))
            })),
            Node::Call(function, list) => {
                walker.function(function, &tree.items[list.range()], node)
            }
            _ => None,
        }
    }
}
