//! The symbols that scripts assign: which assignments take effect, what kind of value each gives, and
//! in which order they depend on one another.
//!
//! A name in an expression means the latest assignment before it. If there is none, it means an
//! object's definition, or else the last assignment of all.

use hashbrown::HashMap;

use super::computed::{define, wanted};
use super::{Definition, Marks, Subject, SymbolId};
use crate::Link;
use crate::script::{Assignment, Binary, Expression, Function, Query};

/// An assignment that takes effect.
pub(super) struct Assigned<'a> {
    assignment: &'a Assignment,
    id: SymbolId,
    is_in_section: bool,
}

/// Defines what the scripts assign. Gives the assignments that take effect, in their order.
pub(super) fn define_assigned<'a>(link: &mut Link<'a>) -> Vec<Assigned<'a>> {
    link.roots.iter().for_each(|&id| link.symbols[id].mark(Marks::REFERENCED));
    let all = link.script.assignments();
    // `PROVIDE` yields to any plain assignment, and what one uses may be another's to provide.
    let (mut waiting, plain): (Vec<_>, Vec<_>) =
        (0..all.len()).rev().partition(|&number| all[number].0.is_provided);
    let providers: HashMap<_, _> =
        waiting.iter().map(|&number| (&all[number].0.name[..], number)).collect();
    waiting.extend(plain);
    let mut ids = vec![None; all.len()];
    while let Some(number) = waiting.pop() {
        let Assignment { name, value, is_provided, is_hidden, span } = all[number].0;
        if *is_provided && wanted(link, name.as_bytes()).is_none() {
            continue;
        }
        for used in value.symbols() {
            let id = link.symbols.add(used.as_bytes());
            link.symbols[id].mark(Marks::REFERENCED);
            link.roots.push(id);
            waiting.extend(providers.get(used).filter(|_| *is_provided));
        }
        let id = link.symbols.add(name.as_bytes());
        define(link, id, None, if *is_hidden { Marks::HIDDEN } else { Marks::empty() });
        link.assignments.insert(span.start);
        ids[number] = Some(id);
    }
    let assigned = |((assignment, is_in_section), id): (_, Option<_>)| {
        Some(Assigned { assignment, id: id?, is_in_section })
    };
    all.into_iter().zip(ids).filter_map(assigned).collect()
}

/// Marks the assigned symbols that are plain numbers, and so take no relocation, and gives an alias
/// the type of its original. It also lists the link's `equations`.
pub(super) fn classify_assigned<'a>(link: &mut Link<'a>, all: &[Assigned<'a>]) {
    let mut uses =
        Uses { link, all, numbers: HashMap::new(), marks: vec![Marks::ABSOLUTE; all.len()] };
    for (number, assigned) in all.iter().enumerate() {
        uses.numbers.entry(assigned.id).or_default().push(number);
    }
    let mut equations = Vec::new();
    for number in uses.order() {
        uses.marks[number] = uses.classify(number);
        let Assigned { assignment, id, .. } = all[number];
        if uses.numbers[&id].last() == Some(&number) {
            link.symbols[id].mark(uses.marks[number]);
        }
        equations.extend(uses.is_equation(assignment).then_some(assignment));
    }
    link.equations = equations;
}

/// Finds what the names in each assignment mean. An assignment's number is its index in `all`.
struct Uses<'u, 'a> {
    link: &'u Link<'a>,
    all: &'u [Assigned<'a>],
    /// The assignments to each symbol.
    numbers: HashMap<SymbolId, Vec<usize>>,
    /// What each assignment makes of its symbol.
    marks: Vec<Marks>,
}

impl Uses<'_, '_> {
    /// Each assignment comes after those that it uses, unless they form a circle.
    fn order(&self) -> Vec<usize> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.all.len()]);
        let mut stack: Vec<_> = (0..self.all.len()).rev().map(|number| (number, false)).collect();
        while let Some((number, is_ready)) = stack.pop() {
            if is_ready {
                order.push(number);
            } else if !std::mem::replace(&mut is_seen[number], true) {
                stack.push((number, true));
                let names = self.all[number].assignment.value.symbols().into_iter();
                let sources =
                    names.filter_map(|name| self.source(self.link.symbols.get(name)?, number));
                stack.extend(sources.map(|source| (source, false)));
            }
        }
        order
    }

    /// The assignment whose value a symbol has in the assignment `user`.
    fn source(&self, id: SymbolId, user: usize) -> Option<usize> {
        let numbers = self.numbers.get(&id)?;
        let earlier = &numbers[..numbers.partition_point(|&number| number < user)];
        earlier.last().or(numbers.last().filter(|_| self.replaced(id).is_none())).copied()
    }

    fn replaced(&self, id: SymbolId) -> Option<Subject> {
        let Definition::Computed(index) = self.link.symbols[id].definition() else { return None };
        self.link.computed[index as usize].replaced.map(|(file, index)| Subject::Local(file, index))
    }

    fn marks_of(&self, name: &str, user: usize) -> Marks {
        let Some(id) = self.link.symbols.get(name) else { return Marks::ABSOLUTE };
        match self.source(id, user) {
            Some(source) => self.marks[source],
            None => self.link.marks(self.replaced(id).unwrap_or(Subject::Global(id))),
        }
    }

    fn classify(&self, number: usize) -> Marks {
        let Assigned { assignment: Assignment { value, .. }, is_in_section, .. } = self.all[number];
        let mut marks = match value {
            Expression::Symbol(name) => self.marks_of(name, number) & Marks::TYPE,
            _ => Marks::empty(),
        };
        let is_absolute = matches!(value, Expression::Call(Function::Absolute, _));
        let is_pinned = !self.link.options.is_pic() && uses_absolute(value);
        let is_number = !self.is_address(value, number) && (is_absolute || !is_in_section);
        marks.set(Marks::ABSOLUTE, is_pinned || is_number);
        marks
    }

    /// Whether a value moves with the output.
    fn is_address(&self, expression: &Expression, user: usize) -> bool {
        let moves = |part| self.is_address(part, user);
        match expression {
            Expression::Dot | Expression::Query(Query::Address, _) => true,
            Expression::Symbol(name) => !self.marks_of(name, user).contains(Marks::ABSOLUTE),
            Expression::Binary(Binary::Subtract, sides) => moves(&sides[0]) && !moves(&sides[1]),
            Expression::Binary(Binary::Add | Binary::And | Binary::Or, sides) => {
                sides.iter().any(moves)
            }
            Expression::Choice(parts) => parts[1..].iter().any(moves),
            Expression::Call(Function::Align, arguments) if arguments.len() == 1 => true,
            Expression::Call(_, arguments) => arguments.iter().any(moves),
            _ => false,
        }
    }

    /// Whether every name in an assignment means the same all through the script.
    fn is_equation(&self, assignment: &Assignment) -> bool {
        let has_one_value = |name: &str| {
            let id = self.link.symbols.get(name);
            id.and_then(|id| Some((self.numbers.get(&id)?, self.replaced(id))))
                .is_none_or(|(numbers, replaced)| numbers.len() == 1 && replaced.is_none())
        };
        let mut is_equation = has_one_value(&assignment.name);
        assignment.value.visit(&mut |part| match part {
            Expression::Symbol(name) => is_equation &= has_one_value(name),
            Expression::Query(Query::Defined, _) => is_equation = false,
            _ => {}
        });
        is_equation
    }
}

fn uses_absolute(expression: &Expression) -> bool {
    match expression {
        Expression::Binary(_, sides) => sides.iter().any(uses_absolute),
        _ => matches!(expression, Expression::Call(Function::Absolute, _)),
    }
}
