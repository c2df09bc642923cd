//! Puts locals in static single assignment as the tree is walked.
//!
//! Each path carries the values that its variables have. Where paths join, a variable whose values
//! differ becomes a parameter. A loop's header is made before its last path is known, so it takes
//! a parameter for every variable that the body assigns.

use tenon_ic::{ExpressionKind, LocalId, Statement, StatementKind};

use super::{Builder, Path};
use crate::ir::{BlockId, Op, Operand, Operands, Value, Variable};

/// How many variables that change can be values at once. Any more live in the frame, which bounds
/// the work at each join.
const MOST_BOUND: usize = 96;

#[derive(Clone, Copy)]
pub enum Storage {
    /// It is assigned in one place, which therefore dominates all its uses.
    Once(Operand),
    Bound,
    Frame(u32),
}

/// In the order of the locals.
pub type Bindings = Vec<(LocalId, Operand)>;

fn bound(bindings: &Bindings, local: LocalId) -> Option<Operand> {
    bindings.binary_search_by_key(&local, |&(local, _)| local).ok().map(|at| bindings[at].1)
}

fn for_each_assigned(statements: &[Statement], visit: &mut impl FnMut(LocalId)) {
    for statement in statements {
        match &statement.kind {
            StatementKind::Assign { place, .. } => {
                if let ExpressionKind::Local(local) = place.kind {
                    visit(local);
                }
            }
            StatementKind::If { arms, otherwise } => {
                arms.iter().for_each(|(_, body)| for_each_assigned(body, visit));
                for_each_assigned(otherwise, visit);
            }
            StatementKind::While { body, .. } => for_each_assigned(body, visit),
            _ => {}
        }
    }
}

impl Builder<'_, '_> {
    pub(super) fn receive_parameters(&mut self) {
        self.choose_storage();
        for local in (0..self.method.parameters).map(LocalId) {
            let value = self.version(local);
            self.function.blocks[0].parameters.push(value);
            self.bind(local, value.into());
        }
    }

    fn choose_storage(&mut self) {
        let method = self.method;
        let mut assignments = vec![0; method.locals.len()];
        assignments[..method.parameters as usize].fill(1);
        for_each_assigned(&method.body, &mut |local| assignments[local.index()] += 1);
        let is_all_in_frame = self.options.shows_variables();
        let mut scope_ends: Vec<u32> = Vec::new();
        for (index, local) in method.locals.iter().enumerate() {
            while scope_ends.pop_if(|&mut end| end < local.lines.0).is_some() {}
            let storage = if !is_all_in_frame && assignments[index] <= 1 {
                Storage::Once(Operand::ZERO)
            } else if !is_all_in_frame && scope_ends.len() < MOST_BOUND {
                scope_ends.push(local.lines.1);
                Storage::Bound
            } else {
                self.function.frame.push(self.variable(LocalId(index as u32)));
                Storage::Frame(self.function.frame.len() as u32 - 1)
            };
            self.storage.push(storage);
        }
    }

    fn variable(&self, local: LocalId) -> Variable {
        let is_reference = self.method.locals[local.index()].ty.is_reference();
        Variable { is_reference, name: Some(self.first_name + local.0) }
    }

    fn version(&mut self, local: LocalId) -> Value {
        self.function.add_value(self.variable(local))
    }

    pub(super) fn read(&mut self, local: LocalId) -> Operand {
        match self.storage[local.index()] {
            Storage::Once(operand) => operand,
            Storage::Bound => bound(&self.bindings, local).unwrap_or(Operand::ZERO),
            Storage::Frame(variable) => {
                self.compute(Op::Get(variable), self.method.locals[local.index()].ty, &[])
            }
        }
    }

    pub(super) fn assign(&mut self, local: LocalId, mut operand: Operand) {
        if !matches!(self.storage[local.index()], Storage::Frame(_)) {
            let name = self.variable(local).name;
            match operand.value().map(|value| &mut self.function.values[value.index()]) {
                Some(temporary @ Variable { name: None, .. }) => temporary.name = name,
                _ => {
                    let copy = self.version(local);
                    self.add(Op::Copy, Some(copy), &[operand]);
                    operand = copy.into();
                }
            }
        }
        self.bind(local, operand);
    }

    fn bind(&mut self, local: LocalId, operand: Operand) {
        match &mut self.storage[local.index()] {
            Storage::Once(value) => *value = operand,
            Storage::Bound => match self.bindings.binary_search_by_key(&local, |&(it, _)| it) {
                Ok(at) => self.bindings[at].1 = operand,
                Err(at) => self.bindings.insert(at, (local, operand)),
            },
            &mut Storage::Frame(variable) => self.add(Op::Set(variable), None, &[operand]),
        }
    }

    pub(super) fn forget_variables_before(&mut self, line: u32) {
        self.bindings.retain(|(local, _)| self.method.locals[local.index()].lines.1 >= line);
    }

    /// Goes on where all these paths meet. With no paths, what follows is not reached.
    pub(super) fn join(&mut self, mut paths: Vec<Path>) {
        self.current = None;
        let is_next = |block: BlockId| !self.is_placed[block] || self.order.last() == Some(&block);
        if paths.len() == 1
            && let Some(Path { block, bindings }) = paths.pop_if(|path| is_next(path.block))
        {
            self.bindings = bindings;
            return self.enter(block);
        }
        let Some(first) = paths.first() else { return };
        let (mut bindings, mut varying) = (first.bindings.clone(), Vec::new());
        bindings.retain(|&(local, first)| {
            let is_same = |path: &Path| bound(&path.bindings, local).map(|it| it == first);
            let are_same =
                paths[1..].iter().try_fold(true, |all, path| Some(is_same(path)? && all));
            varying.extend((are_same == Some(false)).then_some(local));
            are_same.is_some()
        });
        let block = self.new_block();
        self.close(paths, block, &varying);
        self.bindings = bindings;
        self.enter_with(block, &varying);
    }

    /// Starts a loop. Gives its header, and the variables that this takes as parameters.
    pub(super) fn open_loop(&mut self, body: &[Statement]) -> Option<(BlockId, Vec<LocalId>)> {
        let (entry, mut varying) = (self.leave()?, Vec::new());
        for_each_assigned(body, &mut |local| {
            varying.extend(bound(&entry.bindings, local).map(|_| local));
        });
        varying.sort_unstable();
        varying.dedup();
        let header = self.new_block();
        self.bindings = entry.bindings.clone();
        self.close(vec![entry], header, &varying);
        self.enter_with(header, &varying);
        Some((header, varying))
    }

    /// Ends each path with a jump that passes these variables.
    pub(super) fn close(&mut self, paths: Vec<Path>, target: BlockId, varying: &[LocalId]) {
        for Path { block, bindings } in paths {
            let argument = |&local| bound(&bindings, local).unwrap_or(Operand::ZERO);
            self.jump(block, target, varying.iter().map(argument).collect::<Operands>());
        }
    }

    fn enter_with(&mut self, block: BlockId, varying: &[LocalId]) {
        self.enter(block);
        for &local in varying {
            let parameter = self.version(local);
            self.function.blocks[block].parameters.push(parameter);
            self.bind(local, parameter.into());
        }
    }
}
