//! Compiles an instruction's effects to ops.
//!
//! A term is worked out when it is first needed, and only to its low 64 bits. For sums, products and
//! bitwise operations those depend on nothing higher. The other operations use machine words where
//! their operands' widths allow, and are [`Exact`] formulas where they do not.

use tenon_machine::Incident;
use tenon_source::Diagnostic;

use super::exact::{Exact, Part};
use super::memory::Memory;
use super::op::{Code, FIRST_TEMPORARY, Library, MAX_TERMS, Op, SLOTS, ZERO};
use crate::Int;
use crate::int::Arithmetic::{self, *};
use crate::partial::graph::{Graph, Operator, Term, TermId, Width};
use crate::semantics::{Effect, Lowered, Store};
use crate::syntax::semantics::Class;

const ALL: u64 = u64::MAX;

struct Compiler<'a> {
    graph: &'a Graph,
    library: &'a mut Library,
    memory: &'a Memory,
    address: u64,
    /// By term: the slot that holds it.
    slots: Vec<Option<u16>>,
    /// The terms that were given slots, in order, so that those of an arm can be forgotten after it.
    known: Vec<TermId>,
    /// The readings that still stand for their registers, and by term, those that no longer can.
    borrowed: Vec<(TermId, u16)>,
    is_stale: Vec<bool>,
    /// By term: whether a reading is used after its register is written, and so needs a copy.
    is_copied: Vec<bool>,
    temporaries: usize,
    has_stored: bool,
}

/// Adds the ops of the instruction at `address`. They end with a jump to the next.
pub(super) fn compile(lowered: &Lowered, address: u64, library: &mut Library, memory: &Memory) {
    let (graph, count) = (&lowered.graph, lowered.graph.terms.len());
    let (ops, exact, faults) = (library.ops.len(), library.exact.len(), library.faults.len());
    let (slots, known, borrowed, is_stale) = Default::default();
    let is_copied = vec![false; count];
    let mut compiler = Compiler {
        graph,
        library,
        memory,
        address,
        slots,
        known,
        borrowed,
        is_stale,
        is_copied,
        temporaries: 0,
        has_stored: false,
    };
    // The first time through finds out which readings need copies.
    loop {
        let copied = compiler.is_copied.clone();
        (compiler.slots, compiler.is_stale) = (vec![None; count], vec![false; count]);
        (compiler.known, compiler.borrowed, compiler.temporaries) = Default::default();
        if count <= MAX_TERMS {
            compiler.effects(&lowered.effects);
        }
        let is_too_long = count > MAX_TERMS
            || compiler.temporaries > 2 * MAX_TERMS
            || compiler.library.exact.len() > SLOTS;
        if !is_too_long && compiler.is_copied == copied {
            break;
        }
        compiler.library.ops.truncate(ops);
        compiler.library.exact.truncate(exact);
        compiler.library.faults.truncate(faults);
        if is_too_long {
            compiler.fail(&Diagnostic::error("this instruction's semantics are too long"));
            break;
        }
    }
    if compiler.has_stored {
        compiler.emit(Code::Yield, 0, (0, 0), lowered.next);
    }
    compiler.emit(Code::Jump, 0, (0, 0), lowered.next);
}

impl Compiler<'_> {
    fn effects(&mut self, effects: &[Effect]) {
        effects.iter().for_each(|effect| self.effect(effect));
    }

    fn effect(&mut self, effect: &Effect) {
        match *effect {
            Effect::Read(unknown, register) if self.is_copied[unknown.0 as usize] => {
                let to = self.define(unknown);
                self.emit(Code::Or, to, (register, ZERO), ALL);
            }
            Effect::Read(unknown, register) => {
                self.slots[unknown.0 as usize] = Some(register);
                self.borrowed.push((unknown, register));
            }
            Effect::Load { unknown, store, index } => {
                let ((operands, k), to) = (self.element(store, index), self.define(unknown));
                self.emit(
                    if store.class == Class::Memory { Code::Load } else { Code::Get },
                    to,
                    operands,
                    k,
                );
            }
            Effect::Input(unknown) => {
                let to = self.define(unknown);
                self.emit(Code::Input, to, (0, 0), self.address);
            }
            Effect::Set(register, value) => {
                self.set(register, value);
                self.spoil(register..register + 1);
            }
            Effect::Put { store, index, value } => {
                let ((operands, k), value) = (self.element(store, index), self.slot(value));
                if store.class == Class::Memory {
                    self.has_stored = true;
                    return self.emit(Code::Store, value, operands, k);
                }
                self.emit(Code::Put, value, operands, k);
                self.spoil(store.number..store.number + store.count.unwrap_or(1) as u16);
            }
            Effect::Output(value) => {
                let value = self.slot(value);
                self.emit(Code::Output, 0, (value, 0), self.address);
            }
            Effect::Print(value) => {
                let formula = self.exact(value, false) as u16;
                self.emit(Code::Print, 0, (0, formula), self.address);
            }
            Effect::If(truth, ref then, ref otherwise) => self.branch(truth, then, otherwise),
            Effect::Jump(target) if let Some(target) = self.word(target) => {
                self.emit(Code::Jump, 0, (0, 0), target);
            }
            Effect::Jump(target) => {
                let target = self.slot(target);
                self.emit(Code::JumpTo, 0, (target, 0), 0);
            }
            Effect::Halt { status, counter } => {
                let operands = (self.slot(status), self.slot(counter));
                self.emit(Code::Halt, 0, operands, self.address);
            }
            Effect::Fail(ref error) => self.fail(error),
        }
    }

    fn fail(&mut self, error: &Diagnostic) {
        self.emit(Code::Fail, 0, (0, 0), self.library.faults.len() as u64);
        let incident = Incident::new(self.address, error.message());
        self.library.faults.push(Incident { cause: error.span(), ..incident });
    }

    /// Works a value out straight into a register.
    fn set(&mut self, register: u16, value: TermId) {
        let start = self.library.ops.len();
        let slot = self.slot(value);
        let is_operation = matches!(self.graph[value], Term::Operation(..));
        match &mut self.library.ops[start..] {
            [.., last] if is_operation && last.to == slot => {
                last.to = register;
                self.slots[value.0 as usize] = None;
            }
            _ => self.emit(Code::Or, register, (slot, ZERO), ALL),
        }
    }

    /// Notes that registers no longer hold what was read from them.
    fn spoil(&mut self, registers: std::ops::Range<u16>) {
        for (unknown, _) in self.borrowed.extract_if(.., |it| registers.contains(&it.1)) {
            self.is_stale[unknown.0 as usize] = true;
        }
    }

    fn branch(&mut self, truth: TermId, then: &[Effect], otherwise: &[Effect]) {
        let (test, operands, is_negated) = self.comparison(truth);
        if let [Effect::Jump(target)] = *then
            && let Some(target) = self.word(target)
        {
            let code = match (test, is_negated) {
                (Code::Equal, false) => Code::JumpEqual,
                (Code::Equal, true) => Code::JumpNotEqual,
                (Code::Less, false) => Code::JumpLess,
                (Code::Less, true) => Code::JumpNotLess,
                (_, false) => Code::JumpLessSigned,
                (_, true) => Code::JumpNotLessSigned,
            };
            self.emit(code, 0, operands, target);
            return self.arm(otherwise);
        }
        let (code, operands) = match (test, is_negated) {
            (Code::Equal, false) => (Code::SkipNotEqual, operands),
            (Code::Equal, true) => (Code::SkipEqual, operands),
            (Code::Less, false) => (Code::SkipNotLess, operands),
            (Code::Less, true) => (Code::SkipLess, operands),
            _ => (Code::SkipEqual, (self.slot(truth), ZERO)),
        };
        let mut skip = self.library.ops.len();
        self.emit(code, 0, operands, 0);
        self.arm(then);
        if !otherwise.is_empty() {
            self.emit(Code::SkipEqual, 0, (ZERO, ZERO), 0);
            self.land(std::mem::replace(&mut skip, self.library.ops.len() - 1));
            self.arm(otherwise);
        }
        self.land(skip);
    }

    /// Makes the skip at this place come to the next op.
    fn land(&mut self, skip: usize) {
        self.library.ops[skip].k = (self.library.ops.len() - skip - 1) as u64;
    }

    fn arm(&mut self, effects: &[Effect]) {
        let before = self.known.len();
        self.effects(effects);
        self.known.drain(before..).for_each(|term| self.slots[term.0 as usize] = None);
    }

    /// A truth value as a comparison of two slots, and whether that has to be negated.
    fn comparison(&mut self, truth: TermId) -> (Code, (u16, u16), bool) {
        let negated = self.graph.negated(truth);
        let inner = negated.unwrap_or(truth);
        match self.graph[inner] {
            Term::Operation(op @ (Operator::Equal | Operator::Less), left, right)
                if let Some(code) = self.code(op, left, right) =>
            {
                (code, (self.slot(left), self.slot(right)), negated.is_some())
            }
            _ => (Code::Equal, (self.slot(inner), ZERO), negated.is_none()),
        }
    }

    /// The operands and the `k` of an op that reaches an element.
    fn element(&mut self, store: Store, index: TermId) -> ((u16, u16), u64) {
        let masked = self.graph.operands(And, index).and_then(|it| Some((it.0, self.word(it.1)?)));
        let (sum, mask) = masked.unwrap_or((index, ALL));
        let operands = match self.graph.operands(Add, sum) {
            Some((left, right)) if self.slots[sum.0 as usize].is_none() => {
                (self.slot(left), self.slot(right))
            }
            _ => (self.slot(sum), ZERO),
        };
        let first = match store.class {
            Class::Memory => self.memory.first_page(store.number.into()),
            _ => store.number.into(),
        };
        (operands, first << 32 | mask & u64::from(u32::MAX))
    }

    /// The slot that holds the low 64 bits of a term, from now on.
    fn slot(&mut self, term: TermId) -> u16 {
        let index = term.0 as usize;
        self.is_copied[index] |= self.is_stale[index];
        if let Some(slot) = self.slots[index] {
            return slot;
        }
        if let Some(word) = self.word(term) {
            return self.library.constant(word);
        }
        // An unknown that has no slot belongs to an arm that fails before it is read.
        let Term::Operation(op, left, right) = self.graph[term] else { return ZERO };
        let (code, operands, k) =
            self.fused(term).unwrap_or_else(|| match self.code(op, left, right) {
                Some(code) => {
                    let k = if matches!(op, Operator::Arithmetic(_)) { ALL } else { 0 };
                    (code, (self.slot(left), self.slot(right)), k)
                }
                None => (Code::Exact, (0, 0), self.exact(term, true) as u64),
            });
        let to = self.define(term);
        self.known.push(term);
        self.emit(code, to, operands, k);
        to
    }

    /// The op for two operations at once, if there is one.
    fn fused(&mut self, term: TermId) -> Option<(Code, (u16, u16), u64)> {
        let Term::Operation(Operator::Arithmetic(outer), first, second) = self.graph[term] else {
            return None;
        };
        let Term::Operation(inner, left, right) = self.graph[first] else { return None };
        if self.slots[first.0 as usize].is_some() {
            return None;
        }
        let (outer_word, inner_word) = (self.word(second), self.word(right));
        let is = |op: Arithmetic| inner == op.into();
        let (code, right, k) = match (outer, outer_word, inner_word) {
            // The bits that it keeps all lie in the low 64, however wide the number is.
            (And, Some(mask), _)
                if is(ShiftRight)
                    && self.count(right).is_some_and(|it| it <= mask.leading_zeros().into()) =>
            {
                (Code::ShiftRight, right, mask)
            }
            (And, Some(mask), _) if matches!(inner, Operator::Arithmetic(_)) => {
                (self.code(inner, left, right)?, right, mask)
            }
            (Xor, Some(k), _) if !matches!(inner, Operator::Arithmetic(_)) => {
                (self.code(inner, left, right)?, right, k)
            }
            (Or, ..) if is(ShiftLeft) => {
                (Code::Join, second, self.count(right).filter(|&it| it < 64)?)
            }
            (Add, Some(less), Some(sign)) if is(Xor) && less == sign.wrapping_neg() => {
                (Code::Extend, right, 0)
            }
            _ => return None,
        };
        Some((code, (self.slot(left), self.slot(right)), k))
    }

    /// The op that gives the low 64 bits of an operation from those of its operands, if one does.
    fn code(&self, op: Operator, left: TermId, right: TermId) -> Option<Code> {
        let (left, right) = (self.graph.width(left), self.graph.width(right));
        let by_sign = |width: Width, unsigned, signed| {
            width.fits_u64().then_some(unsigned).or(width.fits_i64().then_some(signed))
        };
        let (both, is_count) = (left.or(right), right.fits_u64() || right.fits_i64());
        match op {
            Operator::Equal => by_sign(both, Code::Equal, Code::Equal),
            Operator::Less => by_sign(both, Code::Less, Code::LessSigned),
            Operator::Arithmetic(op) => match op {
                Add => Some(Code::Add),
                Subtract => Some(Code::Subtract),
                Multiply => Some(Code::Multiply),
                And => Some(Code::And),
                Or => Some(Code::Or),
                Xor => Some(Code::Xor),
                ShiftLeft | ShiftRight if !is_count => None,
                ShiftLeft => Some(Code::ShiftLeft),
                ShiftRight => by_sign(left, Code::ShiftRight, Code::ShiftRightSigned),
                Divide => by_sign(both, Code::Divide, Code::DivideSigned),
                Remainder => by_sign(both, Code::Remainder, Code::RemainderSigned),
            },
        }
    }

    /// Adds a formula for the whole value of a term, and gives its number. With `is_opened`, even a
    /// term that fits a slot is taken apart, since its operands do not.
    fn exact(&mut self, term: TermId, is_opened: bool) -> usize {
        let mut exact = Exact { parts: Vec::new(), is_short: true, address: self.address };
        self.part(term, is_opened, &mut exact, &mut foldhash::HashMap::default());
        self.library.exact.push(exact);
        self.library.exact.len() - 1
    }

    fn part(
        &mut self,
        term: TermId,
        is_opened: bool,
        exact: &mut Exact,
        places: &mut foldhash::HashMap<TermId, usize>,
    ) -> usize {
        if let Some(&place) = places.get(&term) {
            return place;
        }
        let width = self.graph.width(term);
        exact.is_short &= width.bits < 128;
        let part = match self.graph[term] {
            Term::Constant(ref int) => Part::Constant(int.clone()),
            Term::Operation(op, left, right)
                if is_opened || !(width.fits_u64() || width.fits_i64()) =>
            {
                let [left, right] = [left, right].map(|it| self.part(it, false, exact, places));
                Part::Operation(op, left, right)
            }
            _ => Part::Slot { slot: self.slot(term), is_signed: width.is_signed },
        };
        exact.parts.push(part);
        places.insert(term, exact.parts.len() - 1);
        exact.parts.len() - 1
    }

    /// The low 64 bits of a constant.
    fn word(&self, term: TermId) -> Option<u64> {
        let int = self.graph.known(term)?;
        int.small().map(|small| small as u64).or_else(|| int.slice(0, 64).to_u64())
    }

    fn count(&self, term: TermId) -> Option<u64> {
        self.graph.known(term).and_then(Int::to_u64)
    }

    /// Gives a term a slot of its own.
    fn define(&mut self, term: TermId) -> u16 {
        let slot = FIRST_TEMPORARY + self.temporaries.min(2 * MAX_TERMS - 1) as u16;
        self.temporaries += 1;
        self.slots[term.0 as usize] = Some(slot);
        slot
    }

    fn emit(&mut self, code: Code, to: u16, operands: (u16, u16), k: u64) {
        self.library.ops.push(Op::new(code, to, operands, k));
    }
}
