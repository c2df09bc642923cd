//! The optimiser. It takes the methods from the leaves of the call graph up, so that what is
//! inlined or specialised has been optimised already.

mod algebra;
mod blocks;
mod calls;
mod checks;
mod choices;
mod common;
mod constants;
mod copies;
mod dead;
mod inline;
mod invariants;
mod prover;
mod specialise;
mod tail;

use self::specialise::Specialisations;
use crate::ir::{Function, FunctionId, Printer, Unit, verify};

/// Changes a function, and says whether it did.
type Pass = (&'static str, fn(&mut Function, FunctionId, &mut Optimiser) -> bool);

const BLOCKS: Pass = ("simplifying the graph", |it, _, _| blocks::simplify(it));
const CHECKS: Pass = ("removing checks", |it, _, _| checks::remove(it));
const CHOICES: Pass = ("conditional moves", |it, _, _| choices::convert(it));
const COMMON: Pass = ("common subexpressions", |it, _, all| common::eliminate(it, all.unit));
const CONSTANTS: Pass = ("constant propagation", |it, _, _| constants::propagate(it));
const COPIES: Pass = ("copy propagation", |it, _, _| copies::propagate(it));
const DEAD: Pass = ("dead code", |it, _, _| dead::eliminate(it));
const DIRECT: Pass = ("direct calls", |it, _, all| calls::make_direct(it, all.unit));
const INLINE: Pass = ("inlining", |it, _, all| inline::small_calls(it, all));
const INVARIANTS: Pass = ("loop-invariant code", |it, _, all| invariants::hoist(it, all.unit));
const SPECIALISE: Pass = ("partial evaluation", |it, _, all| specialise::calls(it, all));
const TAIL: Pass = ("tail recursion", |it, id, _| tail::make_loop(it, id));
const UNROLL: Pass = ("inlining recursion", |it, id, _| inline::own_calls(it, id));

/// Each inlined method may show the class of another call's receiver.
const INLINING_ROUNDS: usize = 2;

pub struct Optimiser<'a, 'b> {
    unit: &'b mut Unit<'a>,
    /// The size of each function that is finished.
    sizes: Vec<Option<usize>>,
    specialisations: Specialisations,
    trace: Option<&'b mut Trace>,
}

/// Each function after each pass that changes it, until there are `enough` bytes.
pub struct Trace {
    pub text: String,
    pub enough: usize,
}

/// The entry is left alone, so that `main` keeps its name and its frame.
pub fn optimise(unit: &mut Unit, trace: Option<&mut Trace>) {
    calls::find_effects(unit);
    let methods: Vec<_> = unit.methods().collect();
    let (sizes, specialisations) = (vec![None; unit.functions.len()], Specialisations::new(unit));
    let mut optimiser = Optimiser { unit, sizes, specialisations, trace };
    for steps in [Optimiser::improve, Optimiser::finish] {
        for id in optimiser.unit.callees_first(methods.iter().copied()) {
            optimiser.change(id, steps);
        }
    }
}

impl Optimiser<'_, '_> {
    fn change(&mut self, id: FunctionId, steps: fn(&mut Self, &mut Function, FunctionId)) {
        let mut function = std::mem::take(&mut self.unit.functions[id.index()]);
        steps(self, &mut function, id);
        function.compact();
        self.sizes[id.index()] = Some(function.size());
        self.unit.functions[id.index()] = function;
    }

    fn improve(&mut self, function: &mut Function, id: FunctionId) {
        self.record("at the start", function, id);
        self.run(&[COPIES, CONSTANTS, BLOCKS, DIRECT], function, id);
        for _ in 0..INLINING_ROUNDS {
            if !self.run(&[SPECIALISE, INLINE], function, id) {
                break;
            }
            self.tidy(function, id);
            if !self.run(&[DIRECT], function, id) {
                break;
            }
        }
        self.run(&[TAIL, COPIES], function, id);
        self.remove_redundancy(function, id);
    }

    /// What would hinder the optimising of callers comes last.
    fn finish(&mut self, function: &mut Function, id: FunctionId) {
        if self.run(&[UNROLL], function, id) {
            self.tidy(function, id);
            self.remove_redundancy(function, id);
        }
        if self.run(&[CHOICES], function, id) {
            self.run(&[COPIES, BLOCKS], function, id);
        }
    }

    fn tidy(&mut self, function: &mut Function, id: FunctionId) {
        self.run(&[COPIES, CONSTANTS], function, id);
        if self.run(&[BLOCKS], function, id) && self.run(&[COPIES], function, id) {
            self.run(&[BLOCKS], function, id);
        }
    }

    fn remove_redundancy(&mut self, function: &mut Function, id: FunctionId) {
        if self.run(&[COMMON, CHECKS], function, id) {
            self.tidy(function, id);
        }
        if self.run(&[INVARIANTS], function, id) {
            self.run(&[COMMON, CHECKS, COPIES], function, id);
        }
        if self.run(&[DEAD, BLOCKS], function, id) {
            self.run(&[DEAD], function, id);
        }
    }

    /// Runs each pass, and says whether any changed the function.
    fn run(&mut self, passes: &[Pass], function: &mut Function, id: FunctionId) -> bool {
        let mut is_changed = false;
        for (name, pass) in passes {
            if pass(function, id, self) {
                debug_assert_eq!(
                    verify(function),
                    Ok(()),
                    "{name}, {}",
                    self.unit.symbols[id.index()]
                );
                self.record(format_args!("after {name}"), function, id);
                is_changed = true;
            }
        }
        is_changed
    }

    fn record(&mut self, when: impl std::fmt::Display, function: &Function, id: FunctionId) {
        if let Some(trace) = self.trace.as_mut().filter(|it| it.text.len() <= it.enough) {
            let heading = format!("{}, {when}", self.unit.symbols[id.index()]);
            trace.text.extend([&Printer::new(self.unit, function).function(&heading), "\n"]);
        }
    }
}
