//! The inner loop. It calls nothing, so that its state stays in the processor's registers, and
//! pauses for whatever needs more.

use super::Machine;
use super::heap::{FIRST_ELEMENT, LENGTH, Word, array_words, start_array};
use super::instruction::{CALLER_BASE, HEADER, Instruction, RESULT, RETURN_ADDRESS, Register};
use crate::Fault;
use crate::library::LibraryMethod;

/// Why an instruction has not been done.
pub enum Pause {
    Fault(Fault),
    /// This many words.
    NeedsHeap(usize),
    /// For a frame with this base.
    NeedsStack(usize),
    Concatenate {
        to: Register,
        left: Register,
        right: Register,
    },
    Library {
        to: Register,
        method: LibraryMethod,
        arguments: Register,
    },
}

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn execute(&mut self) -> Pause {
        use Instruction::*;
        let (code, tables) = (&self.program.code[..], &self.program.tables[..]);
        let (stack, heap) = (&mut self.stack[..], &mut self.heap.words[..]);
        let last_base = stack.len() - self.program.largest_frame;
        let (mut next, mut frame) = (self.address, &mut stack[self.base..]);

        macro_rules! at {
            ($register:expr) => {
                frame[$register as usize]
            };
        }
        macro_rules! or_pause {
            ($result:expr) => {
                match $result {
                    Ok(value) => value,
                    Err(pause) => {
                        std::hint::cold_path();
                        break pause;
                    }
                }
            };
        }
        macro_rules! jump_if {
            ($condition:expr, $target:expr) => {
                if $condition {
                    next = $target as usize;
                } else {
                    // This keeps it a branch, which the processor predicts, and not a selection.
                    std::hint::cold_path();
                }
            };
        }
        macro_rules! call {
            ($to:expr, $arguments:expr, $target:expr) => {{
                let base = self.base + $arguments as usize;
                or_pause!(if base > last_base { Err(Pause::NeedsStack(base)) } else { Ok(()) });
                let header = &mut stack[base - HEADER..base];
                header[RETURN_ADDRESS] = next as i32;
                header[CALLER_BASE] = self.base as i32;
                header[RESULT] = $to as i32;
                (next, self.base, frame) = ($target as usize, base, &mut stack[base..]);
            }};
        }

        let pause = loop {
            let instruction = &code[next];
            next += 1;
            match *instruction {
                Constant { to, value } => at!(to) = value,
                Copy { to, from } => at!(to) = at!(from),
                Negate { to, from } => at!(to) = at!(from).wrapping_neg(),
                Add { to, left, right } => at!(to) = at!(left).wrapping_add(at!(right)),
                Subtract { to, left, right } => at!(to) = at!(left).wrapping_sub(at!(right)),
                Multiply { to, left, right } => at!(to) = at!(left).wrapping_mul(at!(right)),
                Divide { to, left, right } => {
                    at!(to) = at!(left).wrapping_div(or_pause!(divisor(at!(right))));
                }
                Remainder { to, left, right } => {
                    at!(to) = at!(left).wrapping_rem(or_pause!(divisor(at!(right))));
                }
                AddConstant { to, left, right } => at!(to) = at!(left).wrapping_add(right),
                MultiplyByConstant { to, left, right } => at!(to) = at!(left).wrapping_mul(right),
                DivideByConstant { to, left, right } => {
                    at!(to) = at!(left).wrapping_div(or_pause!(divisor(right)));
                }
                RemainderByConstant { to, left, right } => {
                    at!(to) = at!(left).wrapping_rem(or_pause!(divisor(right)));
                }

                Jump { target } => next = target as usize,
                IfLess { left, right, target } => jump_if!(at!(left) < at!(right), target),
                IfAtMost { left, right, target } => jump_if!(at!(left) <= at!(right), target),
                IfEqual { left, right, target } => jump_if!(at!(left) == at!(right), target),
                IfUnequal { left, right, target } => jump_if!(at!(left) != at!(right), target),
                IfLessThanConstant { left, right, target } => jump_if!(at!(left) < right, target),
                IfAtMostConstant { left, right, target } => jump_if!(at!(left) <= right, target),
                IfMoreThanConstant { left, right, target } => jump_if!(at!(left) > right, target),
                IfAtLeastConstant { left, right, target } => jump_if!(at!(left) >= right, target),
                IfEqualToConstant { left, right, target } => jump_if!(at!(left) == right, target),
                IfUnequalToConstant { left, right, target } => jump_if!(at!(left) != right, target),

                GetField { to, object, offset } => {
                    let object = or_pause!(referent(at!(object)));
                    at!(to) = i32::from_ne_bytes(heap[object + offset as usize]);
                }
                SetField { from, object, offset } => {
                    let object = or_pause!(referent(at!(object)));
                    heap[object + offset as usize] = at!(from).to_ne_bytes();
                }
                GetElement { to, array, index } => {
                    let (first, index) = or_pause!(element(heap, at!(array), at!(index)));
                    at!(to) = i32::from_ne_bytes(heap[first + index]);
                }
                SetElement { from, array, index } => {
                    let (first, index) = or_pause!(element(heap, at!(array), at!(index)));
                    heap[first + index] = at!(from).to_ne_bytes();
                }
                GetByte { to, array, index } => {
                    let (first, index) = or_pause!(element(heap, at!(array), at!(index)));
                    at!(to) = heap.as_flattened()[4 * first + index].into();
                }
                SetByte { from, array, index } => {
                    let (first, index) = or_pause!(element(heap, at!(array), at!(index)));
                    heap.as_flattened_mut()[4 * first + index] = at!(from) as u8;
                }
                New { to, table, words } => {
                    let object = or_pause!(allocate(heap, &mut self.heap.top, words as usize));
                    heap[object] = table.to_ne_bytes();
                    at!(to) = object as i32;
                }
                NewArray { to, length, kind } => {
                    let length = at!(length);
                    let size = usize::try_from(length).or(Err(Pause::Fault(Fault::NegativeSize)));
                    let words = array_words(kind, or_pause!(size));
                    let array = or_pause!(allocate(heap, &mut self.heap.top, words));
                    start_array(&mut heap[array..], kind, length);
                    at!(to) = array as i32;
                }
                Concatenate { to, left, right } => break Pause::Concatenate { to, left, right },

                Call { to, arguments, target } => call!(to, arguments, target),
                CallVirtual { to, arguments, slot } => {
                    let table = u32::from_ne_bytes(heap[or_pause!(referent(at!(arguments)))]);
                    call!(to, arguments, tables[(table + 1 + slot) as usize]);
                }
                CallLibrary { to, arguments, method } => {
                    break Pause::Library { to, method, arguments };
                }
                Clear { first, count } => (first..first + count).for_each(|it| at!(it) = 0),
                Return { from } => {
                    let value = at!(from);
                    let header = &stack[self.base - HEADER..self.base];
                    let [address, base, to] =
                        [RETURN_ADDRESS, CALLER_BASE, RESULT].map(|word| header[word] as usize);
                    (next, self.base, frame) = (address, base, &mut stack[base..]);
                    at!(to) = value;
                }
            }
        };
        self.address = next - 1;
        pause
    }
}

fn divisor(value: i32) -> Result<i32, Pause> {
    if value == 0 { Err(Pause::Fault(Fault::DivisionByZero)) } else { Ok(value) }
}

fn referent(reference: i32) -> Result<usize, Pause> {
    if reference == 0 {
        Err(Pause::Fault(Fault::NullReference))
    } else {
        Ok(reference as u32 as usize)
    }
}

/// The word of the first element, and the checked index.
fn element(heap: &[Word], array: i32, index: i32) -> Result<(usize, usize), Pause> {
    let array = referent(array)?;
    if index as u32 >= u32::from_ne_bytes(heap[array + LENGTH]) {
        return Err(Pause::Fault(Fault::IndexOutOfBounds));
    }
    Ok((array + FIRST_ELEMENT, index as u32 as usize))
}

fn allocate(heap: &[Word], top: &mut usize, words: usize) -> Result<usize, Pause> {
    if words > heap.len() - *top {
        return Err(Pause::NeedsHeap(words));
    }
    Ok(std::mem::replace(top, *top + words))
}
