//! A whole program, or the run time, in the intermediate form.

use tenon_ic::{ClassId, Program};

use super::{Function, Op, Regions};

/// An index into the unit's `functions`. A method of the program keeps its own number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

impl FunctionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An index into the unit's `data`. A literal of the program keeps its own number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(pub u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum<'a> {
    String(&'a [u8]),
    /// What is defined elsewhere in the assembly under this name.
    Named(String),
}

/// What the virtual calls of one method on one class have in common.
pub struct Dispatch {
    pub class: ClassId,
    pub slot: u32,
    /// The methods that can run, given the classes that the program makes objects of.
    pub targets: Vec<FunctionId>,
    pub writes: Regions,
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
    /// The functions that are called from outside.
    pub roots: Vec<FunctionId>,
    /// The run time has no checks and no lines.
    pub is_runtime: bool,
}

impl Unit<'_> {
    /// The program's methods and their specialised copies, without the entry that calls `main`.
    pub fn methods(&self) -> impl Iterator<Item = FunctionId> {
        let entry = self.program.methods.len() as u32;
        (0..self.functions.len() as u32).filter(move |&id| id != entry).map(FunctionId)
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
