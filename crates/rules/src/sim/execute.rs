//! The loop that runs ops.

use tenon_machine::{DeviceError, Devices, Incident, Stop};

use super::Simulator;
use super::blocks::{MAX_STEPS, Shortcut, shortcut};
use super::memory::{CODE, Memory, PAGE, WATCHED};
use super::op::{Code, Library};

/// The devices that are standard input and output.
const INPUT: u8 = 0;
const OUTPUT: u8 = 1;

/// What stores have done that the simulator has to attend to.
#[derive(Default)]
pub(super) struct Touched {
    pub is_any: bool,
    pub is_watched: bool,
    /// Whether one was lost for want of room.
    pub is_full: bool,
    pub code: Vec<u64>,
    /// In a trial, each cell that was written, with what it held.
    pub journal: Vec<(u64, u64)>,
}

impl Touched {
    /// The slow way of a store.
    #[cold]
    pub fn store(&mut self, memory: &mut Memory, cell: u64, value: u64) {
        let marks = memory.write(cell, value);
        self.is_full |= marks.is_none();
        let marks = marks.unwrap_or(WATCHED);
        self.code.extend((marks & CODE != 0).then_some(cell));
        self.is_watched |= marks & WATCHED != 0;
        self.is_any |= marks != 0;
    }
}

impl Simulator {
    /// Runs the block at `next` and then, for as long as a whole one fits in `budget`, those that
    /// there are shortcuts to. In a trial, stores are noted so that they can be undone.
    #[inline(never)]
    pub(super) fn execute<const IS_TRIAL: bool>(
        &mut self,
        mut next: usize,
        budget: u64,
        devices: &mut dyn Devices,
    ) -> Option<Stop> {
        let Simulator {
            library: Library { ops, slots, exact, faults, .. }, memory, touched, ..
        } = self;
        let (ops, slots, shortcuts) = (&ops[..], &mut **slots, &*self.blocks.shortcuts);
        let mut left = budget;
        let mut counter;
        let stop = loop {
            let op = &ops[next];
            next += 1;
            let (a, b, to) =
                (slots[usize::from(op.a)], slots[usize::from(op.b)], usize::from(op.to));
            // Leaves the block, once this op's instruction has run.
            macro_rules! jump {
                ($condition:expr, $target:expr) => {
                    if $condition {
                        (counter, left) = ($target, left - u64::from(op.steps));
                        let Shortcut { address, start } = shortcuts[shortcut(counter)];
                        if address != counter || left < MAX_STEPS.into() || touched.is_any {
                            break None;
                        }
                        next = start;
                    }
                };
            }
            // Stops before the instruction at this address, which cannot run.
            macro_rules! stop {
                ($address:expr, $stop:expr) => {{
                    (counter, left) = ($address, left - u64::from(op.steps - 1));
                    break Some($stop);
                }};
            }
            macro_rules! skip {
                ($condition:expr) => {
                    if $condition {
                        next += op.k as usize;
                        // A branch that is foreseen costs less than waiting for the comparison.
                        std::hint::black_box(());
                    }
                };
            }
            let index = || a.wrapping_add(b) & op.k & u64::from(u32::MAX);
            let cell = || (op.k >> 32) * PAGE as u64 + index();
            let element = || usize::from(((op.k >> 32) + index()) as u16);
            match op.code {
                Code::Add => slots[to] = a.wrapping_add(b) & op.k,
                Code::Subtract => slots[to] = a.wrapping_sub(b) & op.k,
                Code::Multiply => slots[to] = a.wrapping_mul(b) & op.k,
                Code::And => slots[to] = a & b & op.k,
                Code::Or => slots[to] = (a | b) & op.k,
                Code::Xor => slots[to] = (a ^ b) & op.k,
                Code::ShiftLeft => slots[to] = a.unbounded_shl(b.min(64) as u32) & op.k,
                Code::ShiftRight => slots[to] = a.unbounded_shr(b.min(64) as u32) & op.k,
                Code::ShiftRightSigned => slots[to] = (a as i64 >> b.min(63)) as u64 & op.k,
                // A divisor is zero here only in an arm of `?` that is not taken.
                Code::Divide => slots[to] = a.checked_div(b).unwrap_or(0) & op.k,
                Code::Remainder => slots[to] = a.checked_rem(b).unwrap_or(0) & op.k,
                Code::DivideSigned => slots[to] = (a as i64).wrapping_div(nonzero(b)) as u64 & op.k,
                Code::RemainderSigned => {
                    slots[to] = (a as i64).wrapping_rem(nonzero(b)) as u64 & op.k
                }
                Code::Join => slots[to] = a.wrapping_shl(op.k as u32) | b,
                Code::Extend => slots[to] = (a ^ b).wrapping_sub(b),
                Code::Equal => slots[to] = u64::from(a == b) ^ op.k,
                Code::Less => slots[to] = u64::from(a < b) ^ op.k,
                Code::LessSigned => slots[to] = u64::from((a as i64) < b as i64) ^ op.k,
                Code::Exact => match &exact[op.k as usize] {
                    exact if let Some(low) = exact.low(slots) => slots[to] = low,
                    exact => stop!(exact.address, too_large(exact.address)),
                },
                Code::Get => slots[to] = slots[element()],
                Code::Put => slots[element()] = slots[to],
                Code::Load => slots[to] = memory.cells[memory.place(cell())],
                Code::Store => {
                    let place = memory.place(cell());
                    if IS_TRIAL {
                        touched.journal.push((cell(), memory.cells[place]));
                    }
                    if memory.marks[place] == 0 {
                        memory.cells[place] = slots[to];
                    } else {
                        touched.store(memory, cell(), slots[to]);
                    }
                }
                Code::SkipEqual => skip!(a == b),
                Code::SkipNotEqual => skip!(a != b),
                Code::SkipLess => skip!(a < b),
                Code::SkipNotLess => skip!(a >= b),
                Code::JumpEqual => jump!(a == b, op.k),
                Code::JumpNotEqual => jump!(a != b, op.k),
                Code::JumpLess => jump!(a < b, op.k),
                Code::JumpNotLess => jump!(a >= b, op.k),
                Code::JumpLessSigned => jump!((a as i64) < b as i64, op.k),
                Code::JumpNotLessSigned => jump!(a as i64 >= b as i64, op.k),
                Code::Jump => jump!(true, op.k),
                Code::JumpTo => jump!(true, a),
                Code::Yield => jump!(touched.is_any, op.k),
                Code::Input => match devices.read(INPUT) {
                    Ok(byte) => slots[to] = byte.map_or(u64::MAX, u64::from),
                    Err(error) => stop!(op.k, Stop::from_device(error, op.k)),
                },
                Code::Output => {
                    if let Err(error) = devices.write(OUTPUT, a as u8) {
                        stop!(op.k, Stop::from_device(error, op.k));
                    }
                }
                Code::Print => {
                    match exact[usize::from(op.b)].value(slots).map(|it| print(&it, devices)) {
                        Some(Ok(())) => {}
                        Some(Err(error)) => stop!(op.k, Stop::from_device(error, op.k)),
                        None => stop!(op.k, too_large(op.k)),
                    }
                }
                Code::Halt => {
                    (counter, left, self.status) = (b, left - u64::from(op.steps), a as u8);
                    break Some(Stop::Halted);
                }
                Code::Fail => {
                    let fault = &faults[op.k as usize];
                    stop!(fault.address, Stop::Fault(fault.clone()));
                }
            }
        };
        (self.counter, self.steps) = (counter, self.steps + (budget - left));
        stop
    }
}

#[inline(always)]
fn nonzero(divisor: u64) -> i64 {
    if divisor == 0 { 1 } else { divisor as i64 }
}

#[inline(never)]
fn print(value: &crate::Int, devices: &mut dyn Devices) -> Result<(), DeviceError> {
    value.decimal().bytes().try_for_each(|byte| devices.write(OUTPUT, byte))
}

#[cold]
fn too_large(address: u64) -> Stop {
    Stop::Fault(Incident::new(address, "a number here would have more than 65,536 bits"))
}
