//! A whole program in the intermediate form, with its run time.

use std::ops::Range;

use tenon_ic::{ClassId, Program};

use super::{Function, Op, Regions};

/// An index into the unit's `functions`. A method of the program keeps its own number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

impl FunctionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An index into the unit's `data`. A literal of the program keeps its own number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Datum<'a> {
    String(&'a [u8]),
    /// What the back end or `start.s` defines under this name.
    Named(&'a str),
}

/// What the virtual calls of one method on one class have in common.
pub struct Dispatch {
    pub class: ClassId,
    pub slot: u32,
    /// The methods that can run, given the classes that the program makes objects of.
    pub targets: Vec<FunctionId>,
    pub writes: Regions,
}

/// What compiled code has to know of the run time.
#[derive(Default)]
pub struct Runtime {
    /// The numbers of its functions.
    pub functions: Range<usize>,
    /// The functions that `start.s` calls.
    pub roots: Vec<FunctionId>,
    pub new_array: FunctionId,
    /// The offsets of the next free address and of the end of the free memory, in its object.
    pub top: i32,
    pub limit: i32,
    /// Of its object, in bytes.
    pub size: i32,
}

pub struct Unit<'a> {
    pub program: &'a Program,
    pub functions: Vec<Function>,
    /// The name of each function in the assembly.
    pub symbols: Vec<String>,
    /// What each function may write, with all that it calls.
    pub writes: Vec<Regions>,
    pub dispatches: Vec<Dispatch>,
    pub data: Vec<Datum<'a>>,
    /// Of locals.
    pub names: Vec<&'a str>,
    pub runtime: Runtime,
}

impl Unit<'_> {
    pub fn is_runtime(&self, function: FunctionId) -> bool {
        self.runtime.functions.contains(&function.index())
    }

    /// The functions that are not the run time's.
    pub fn own_functions(&self) -> impl Iterator<Item = FunctionId> {
        (0..self.functions.len() as u32).map(FunctionId).filter(|&id| !self.is_runtime(id))
    }

    pub fn written_by(&self, op: Op) -> Regions {
        match op {
            Op::Store(place) => place.region(),
            Op::Call(callee) => self.writes[callee.index()],
            Op::Dispatch(dispatch) => self.dispatches[dispatch as usize].writes,
            _ => 0,
        }
    }

    /// What each block of a function may write.
    pub fn written_in_blocks(&self, function: &Function) -> Vec<Regions> {
        let blocks = function.blocks.iter().map(|block| block.instructions.iter());
        blocks.map(|block| block.fold(0, |all, it| all | self.written_by(it.op))).collect()
    }

    /// The functions that the roots can lead to. Each comes after those that it calls, but for recursion.
    pub fn callees_first(&self, roots: impl IntoIterator<Item = FunctionId>) -> Vec<FunctionId> {
        let mut is_seen = vec![false; self.functions.len()];
        let mut is_dispatched = vec![false; self.dispatches.len()];
        let mut stack: Vec<_> = roots.into_iter().map(|root| (root, false)).collect();
        stack.reverse();
        let mut order = Vec::new();
        while let Some((function, is_done)) = stack.pop() {
            if is_done {
                order.push(function);
            } else if !std::mem::replace(&mut is_seen[function.index()], true) {
                stack.push((function, true));
                for instruction in self.functions[function.index()].instructions() {
                    let callees = match &instruction.op {
                        Op::Call(callee) => std::slice::from_ref(callee),
                        Op::NewArray(_) => std::slice::from_ref(&self.runtime.new_array),
                        &Op::Dispatch(id) if !is_dispatched[id as usize] => {
                            is_dispatched[id as usize] = true;
                            &self.dispatches[id as usize].targets
                        }
                        _ => &[],
                    };
                    stack.extend(callees.iter().map(|&callee| (callee, false)));
                }
            }
        }
        order
    }
}
