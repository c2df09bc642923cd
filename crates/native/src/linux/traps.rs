//! Makes the processor itself stop a free run: `int3` for an address, and a debug register for
//! watched memory. Each `int3` is in the code only while the program runs, so no reader sees one.

use std::ops::Range;

use tenon_machine::Traps;

use super::tracee::Tracee;

const INT3: u8 = 0xCC;
const DEBUG_REGISTERS: usize = 4;
const CONTROL_REGISTER: usize = 7;

#[derive(Default)]
pub struct Hardware {
    /// Each address that has an `int3` now, with the byte that belongs there.
    planted: Vec<(u64, u8)>,
    /// The memory that the debug registers were last asked to watch, and whether they do.
    watched: Vec<Range<u64>>,
    has_refused: bool,
}

impl Hardware {
    pub fn plant(&mut self, addresses: impl Iterator<Item = u64>, tracee: &Tracee) {
        for address in addresses {
            let mut byte = [0];
            if !self.is_planted(address) && tracee.read(address, &mut byte) == 1 {
                self.planted.push((address, byte[0]));
                tracee.write(address, &[INT3]);
            }
        }
    }

    pub fn is_planted(&self, address: u64) -> bool {
        self.planted.iter().any(|planted| planted.0 == address)
    }

    /// A byte that the program has overwritten meanwhile stays.
    pub fn lift(&mut self, tracee: &Tracee) {
        for (address, own) in self.planted.drain(..) {
            let mut byte = [0];
            if tracee.read(address, &mut byte) == 1 && byte == [INT3] {
                tracee.write(address, &[own]);
            }
        }
    }

    /// Says whether the host has debug registers enough for all that is watched.
    pub fn watch(&mut self, traps: &Traps, tracee: &Tracee) -> bool {
        let ranges = || traps.watched.iter().map(|cells| cells.range());
        if !ranges().eq(self.watched.iter().cloned()) {
            self.watched = ranges().collect();
            self.has_refused = !set_debug_registers(&self.watched, tracee);
        }
        !self.has_refused
    }
}

/// The addresses at which there is code, or no memory yet. No run comes to the others.
pub fn in_code(traps: &Traps, tracee: &Tracee) -> Vec<u64> {
    let regions = if traps.addresses.is_empty() { Vec::new() } else { tracee.regions() };
    let is_data = |at: &u64| regions.iter().any(|it| !it.is_code && it.addresses.contains(at));
    traps.addresses.iter().copied().filter(|address| !is_data(address)).collect()
}

fn set_debug_registers(watched: &[Range<u64>], tracee: &Tracee) -> bool {
    const ON_WRITE: u64 = 0b01;
    tracee.set_debug_register(CONTROL_REGISTER, 0);
    let mut control = 0;
    for (number, (address, size)) in watched.iter().cloned().flat_map(aligned).enumerate() {
        if number == DEBUG_REGISTERS || !tracee.set_debug_register(number, address) {
            return false;
        }
        let length = if size == 8 { 0b10 } else { size - 1 };
        control |= 1 << (2 * number) | (length << 2 | ON_WRITE) << (16 + 4 * number);
    }
    control == 0 || tracee.set_debug_register(CONTROL_REGISTER, control)
}

/// A debug register watches 1, 2, 4 or 8 bytes, at a multiple of that size.
fn aligned(mut rest: Range<u64>) -> impl Iterator<Item = (u64, u64)> {
    std::iter::from_fn(move || {
        let Range { start, end } = rest;
        let size =
            [8, 4, 2, 1].into_iter().find(|size| start % size == 0 && start + size <= end)?;
        rest.start += size;
        Some((start, size))
    })
}
