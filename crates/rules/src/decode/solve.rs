//! Finds the operands that make a form give certain bits.
//!
//! What is wanted of the encoding is pushed back through its arithmetic until it reaches an unknown
//! as a [`Pattern`]. Where that leaves bits open, the best value lies next to a *landmark*: zero, `$`,
//! or a place where one of the form's comparisons turns. Those values are tried in order of merit,
//! by working the form out forwards. So going backwards only has to guess well, and never decides.

use super::forms::{ADDRESS, Form, Unknown};
use super::known_bits::{Pattern, below_lowest, distance};
use crate::Int;
use crate::int::Arithmetic::{self, *};
use crate::int::{is_zero, ones};
use crate::partial::graph::{MAX_BITS, Operator, Term, TermId, Width};
use crate::rules::Type;

/// How many values one search may try.
const MAX_TRIES: u32 = 2000;
/// With this few bits open, every value of a type is tried if the likely ones fail.
const FEW_BITS: u64 = 8;
/// What is put in the bits of a sum that the encoding drops.
const FILLINGS: [i64; 9] = [0, 1, 2, 3, 4, 5, 6, 7, -1];

/// What each term has to be, where anything is known, and whether that rests on a guess.
type Wanted = Vec<Option<(Pattern, bool)>>;

struct Search<'a> {
    form: &'a Form,
    bits: Pattern,
    /// By term. One that needs an unknown that has no value yet has none.
    values: Vec<Option<Int>>,
    tries: u32,
}

/// The value of each term, with the operands that are preferred: of those that give these bits, the
/// least that is not negative, or else the greatest.
pub(super) fn solve(form: &Form, bits: &Int, address: &Int) -> Option<Vec<Option<Int>>> {
    let constant = |(term, _): &(Term, Width)| match term {
        Term::Constant(int) => Some(int.clone()),
        _ => None,
    };
    let (bits, values) =
        (Pattern::new(ones(form.size), bits), form.graph.terms.iter().map(constant));
    let mut search = Search { form, bits, values: values.collect(), tries: 0 };
    search.suppose(ADDRESS, address, &Wanted::new()).then_some(search.values)
}

impl Search<'_> {
    /// Gives an unknown a value, and says whether the others can then be given theirs.
    fn suppose(&mut self, unknown: TermId, value: &Int, wanted: &Wanted) -> bool {
        self.tries += 1;
        self.set(unknown, Some(value.plain()));
        let form = self.form;
        let is_complete = form.unknowns.iter().all(|it| self.value(it.0).is_some());
        let passes =
            |term, test: &dyn Fn(&Int) -> bool| self.value(term).map_or(!is_complete, test);
        let holds = passes(form.encoding, &|bits| self.bits.holds(bits))
            && form.conditions.iter().all(|&truth| passes(truth, &|truth| !is_zero(truth)));
        let is_solved = holds && (is_complete || self.solve_next(wanted));
        if !is_solved {
            self.set(unknown, None);
        }
        is_solved
    }

    /// One pass backwards settles most operands, so `earlier` serves for as long as it does that.
    fn solve_next(&mut self, earlier: &Wanted) -> bool {
        let form = self.form;
        let mut open = form.unknowns.iter().filter(|it| self.value(it.0).is_none());
        let is_settled = open.clone().next().is_some_and(|(term, _)| {
            let needed = &form.possible[term.0 as usize];
            matches!(earlier.get(term.0 as usize), Some(Some((it, false))) if is_zero(&(needed & &!&it.mask)))
        });
        let fresh = (!is_settled).then(|| self.backwards(form.encoding, self.bits.clone()));
        let wanted = fresh.as_ref().unwrap_or(earlier);
        let constrained = open.clone().find(|it| wanted[it.0.0 as usize].is_some());
        let Some((term, unknown)) = constrained.or_else(|| open.next()) else { return false };
        let of_term =
            |wanted: &Wanted| wanted[term.0 as usize].clone().unwrap_or((Pattern::any(), true));
        let (pattern, is_guess) = of_term(wanted);
        let mut patterns = vec![pattern];
        let has_holes = is_guess && wanted.iter().flatten().any(|it| it.1);
        for &filling in FILLINGS[1..].iter().filter(|_| has_holes) {
            patterns.push(of_term(&self.spread(self.before_guesses(wanted), filling)).0);
        }
        match *unknown {
            Unknown::Table(ref rows) => {
                let is_likely = |value: &&Int| patterns.iter().any(|it| it.holds(value));
                self.try_each(
                    *term,
                    rows.iter().map(|row| &row.0).filter(is_likely).cloned(),
                    wanted,
                )
            }
            Unknown::Number { kind, .. } => {
                let every = every_value(&patterns[0], kind);
                // Where the bits leave no choice, nothing else need be looked at.
                if let Some(every) = every(0).filter(|_| !has_holes) {
                    return self.try_each(*term, in_order(every, kind), wanted);
                }
                let likely = in_order(self.likely(*term, &patterns), kind);
                self.try_each(*term, likely, wanted)
                    || self.try_each(
                        *term,
                        in_order(every(FEW_BITS).unwrap_or_default(), kind),
                        wanted,
                    )
            }
        }
    }

    fn try_each(
        &mut self,
        unknown: TermId,
        mut values: impl Iterator<Item = Int>,
        wanted: &Wanted,
    ) -> bool {
        values.any(|value| self.tries < MAX_TRIES && self.suppose(unknown, &value, wanted))
    }

    /// The values of these patterns that lie next to a landmark.
    fn likely(&self, unknown: TermId, patterns: &[Pattern]) -> Vec<Int> {
        let mut landmarks = vec![0i64.into(), (-1i64).into()];
        landmarks.extend(self.value(ADDRESS).cloned());
        for (term, _) in &self.form.graph.terms {
            let Term::Operation(Operator::Equal | Operator::Less, left, right) = *term else {
                continue;
            };
            let (open, bound) = match (self.value(left), self.value(right)) {
                (None, Some(bound)) => (left, bound),
                (Some(bound), None) => (right, bound),
                _ => continue,
            };
            for step in [-1i64, 0, 1] {
                let mut wanted = self.backwards(open, Pattern::exactly(&(bound + &step.into())));
                landmarks
                    .extend(wanted[unknown.0 as usize].take().map(|(pattern, _)| pattern.value));
            }
        }
        let around =
            |at| patterns.iter().flat_map(move |it| [it.least_from(at), it.greatest_to(at)]);
        landmarks.iter().flat_map(around).collect()
    }

    /// What each term has to be for `root` to be as wanted.
    fn backwards(&self, root: TermId, goal: Pattern) -> Wanted {
        let mut wanted: Wanted = vec![None; self.values.len()];
        wanted[root.0 as usize] = Some((goal, false));
        self.spread(wanted, 0)
    }

    /// The sure goals from which the guesses came. Another filling changes only what follows them.
    fn before_guesses(&self, wanted: &Wanted) -> Wanted {
        let is_guess = |term: TermId| matches!(wanted[term.0 as usize], Some((_, true)));
        let kept =
            |(goal, (term, _)): (&Option<(Pattern, bool)>, &(Term, Width))| match (goal, term) {
                (Some((_, false)), &Term::Operation(_, left, right))
                    if is_guess(left) || is_guess(right) =>
                {
                    goal.clone()
                }
                _ => None,
            };
        wanted.iter().zip(&self.form.graph.terms).map(kept).collect()
    }

    /// Pushes each goal on to its operands. A guess is where the filling played a part.
    fn spread(&self, mut wanted: Wanted, filling: i64) -> Wanted {
        for index in (0..wanted.len()).rev() {
            let Term::Operation(Operator::Arithmetic(op), left, right) =
                self.form.graph.terms[index].0
            else {
                continue;
            };
            let Some((goal, mut has_holes)) = wanted[index].clone() else { continue };
            let mut undo = Undo { goal: &goal, filling, has_holes: &mut has_holes };
            let (of_left, of_right) = match (self.value(left), self.value(right)) {
                (None, Some(known)) => (undo.left(op, known), None),
                (Some(known), None) => (None, undo.right(op, known)),
                (None, None) => {
                    (self.share(op, &goal, [left, right]), self.share(op, &goal, [right, left]))
                }
                (Some(_), Some(_)) => continue,
            };
            for (term, new) in [(left, of_left), (right, of_right)] {
                let is_useful =
                    |it: &Pattern| !is_zero(&it.mask) && Width::of(&it.mask).bits < MAX_BITS;
                let (Some(new), old) = (new.filter(is_useful), &mut wanted[term.0 as usize]) else {
                    continue;
                };
                *old = Some(match old.take() {
                    Some((old, is_guess)) => (old.and(&new), is_guess || has_holes),
                    None => (new, has_holes),
                });
            }
        }
        wanted
    }

    /// The part of a goal that falls to the first operand, where the other is not known either.
    fn share(&self, op: Arithmetic, goal: &Pattern, operands: [TermId; 2]) -> Option<Pattern> {
        let [own, taken] = operands.map(|term| &self.form.possible[term.0 as usize]);
        let goal = goal.within(own);
        match op {
            Or | Xor => Some(goal.within(&!taken)),
            Add if is_zero(&(own & taken)) => Some(goal),
            Add => Some(goal.within(&below_lowest(taken))),
            _ => None,
        }
    }

    fn value(&self, term: TermId) -> Option<&Int> {
        self.values[term.0 as usize].as_ref()
    }

    fn set(&mut self, unknown: TermId, value: Option<Int>) {
        let is_new = value.is_some();
        self.values[unknown.0 as usize] = value;
        for (index, (term, _)) in self.form.graph.terms.iter().enumerate().skip(unknown.0 as usize)
        {
            if let Term::Operation(op, left, right) = *term
                && self.values[index].is_some() != is_new
            {
                let operands = self.value(left).zip(self.value(right));
                self.values[index] = operands.and_then(|(left, right)| op.apply(left, right));
            }
        }
    }
}

/// One step backwards, through an operation of which one operand is known.
struct Undo<'a> {
    goal: &'a Pattern,
    filling: i64,
    has_holes: &'a mut bool,
}

impl Undo<'_> {
    fn left(&mut self, op: Arithmetic, right: &Int) -> Option<Pattern> {
        let goal = self.goal;
        let is_power = !right.is_negative()
            && !is_zero(right)
            && (right - &1i64.into()) == below_lowest(right);
        let power = is_power.then(|| Width::of(right).bits - 1);
        Some(match (op, power) {
            (And, _) => goal.within(right),
            (Or, _) => goal.within(&!right),
            (Xor, _) => Pattern::new(goal.mask.clone(), &(&goal.value ^ right)),
            (ShiftLeft, _) => goal.shifted_right(distance(right)?),
            (ShiftRight, _) => goal.shifted_left(distance(right)?),
            (Add, _) => self.whole(|sum| Some(sum - right))?,
            (Subtract, _) => self.whole(|difference| Some(difference + right))?,
            (Multiply, Some(power)) => goal.shifted_right(power),
            (Divide, Some(power)) => goal.shifted_left(power),
            (Remainder, Some(power)) => goal.within(&ones(power)),
            (Multiply, None) => self.whole(|product| product.apply(Divide, right).ok())?,
            (Divide, None) => Pattern::exactly(&goal.value.apply(Multiply, right).ok()?),
            (Remainder, None) => return None,
        })
    }

    fn right(&mut self, op: Arithmetic, left: &Int) -> Option<Pattern> {
        match op {
            Add | Multiply | And | Or | Xor => self.left(op, left),
            Subtract => self.whole(|difference| Some(left - difference)),
            _ => None,
        }
    }

    /// Carries join each bit to all below it, so those that the goal leaves open have to be guessed.
    fn whole(&mut self, undo: impl Fn(&Int) -> Option<Int>) -> Option<Pattern> {
        let Pattern { mask, value } = self.goal;
        let all = if mask.is_negative() { (-1i64).into() } else { ones(Width::of(mask).bits) };
        let holes = &all & &!mask;
        *self.has_holes |= !is_zero(&holes);
        Some(Pattern::new(all, &undo(&(value | &(&holes & &self.filling.into())))?))
    }
}

/// Gives all the values of a type that may fit a pattern, unless more than so many bits are open.
fn every_value(pattern: &Pattern, kind: Type) -> impl Fn(u64) -> Option<Vec<Int>> {
    move |most_open| {
        let size = kind.size()?;
        let pattern = pattern.within(&ones(size));
        let open = Some(u64::from(size) - pattern.count()).filter(|&open| open <= most_open)?;
        let next = |last: &Int| Some(pattern.least_from(&(last + &1i64.into())));
        let unsigned = std::iter::successors(Some(pattern.value.clone()), next).take(1 << open);
        Some(unsigned.flat_map(|value| [&value | &!&ones(size), value]).collect())
    }
}

fn in_order(mut values: Vec<Int>, kind: Type) -> impl Iterator<Item = Int> {
    values.retain(|value| kind.holds(value));
    values.sort_by(|a, b| match (a.is_negative(), b.is_negative()) {
        (false, false) => a.compare(b),
        _ => b.compare(a),
    });
    values.dedup();
    values.into_iter()
}
