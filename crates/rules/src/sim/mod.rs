//! The simulator of any machine that `;>` comments describe.
//!
//! An instruction is decoded, its semantics are worked out for those very operands (`semantics`), and
//! what is left is compiled to a few ops on machine words (`compile`). Those are strung into blocks
//! (`blocks`) and run (`execute`) for as long as the budget allows a whole one, and otherwise one
//! instruction at a time.

mod blocks;
mod compile;
mod exact;
mod execute;
mod inspect;
mod load;
mod memory;
mod op;

use std::cell::{OnceCell, RefCell};

use blocks::{Blocks, MAX_STEPS};
use execute::Touched;
use foldhash::HashMap;
pub use load::load;
use memory::{FULL, Memory, Saved, WATCHED};
use op::Library;
use tenon_machine::{
    Cells, Description, Devices, Incident, Instruction, Machine, Snapshot, SourceMap, Stop, Traps,
};

use crate::decode::{Decoded, Decoder, Grounds};
use crate::semantics::{COUNTER, Semantics};
use crate::{Bits, Int, Program};

struct Simulator {
    program: Program,
    semantics: Semantics,
    description: &'static Description,
    /// For the rules that have semantics, and for all of them, which only a disassembly needs.
    decoder: Decoder,
    full_decoder: OnceCell<Decoder>,
    /// What the debugger was told about each address, and the bits that stood there then.
    described: RefCell<HashMap<u64, (Bits, Instruction)>>,
    /// How many bits of a cell are code, and how many cells the longest instruction has.
    unit: u32,
    longest: u64,
    last_address: u64,
    library: Library,
    blocks: Blocks,
    memory: Memory,
    touched: Touched,
    watched: Vec<Cells>,
    counter: u64,
    steps: u64,
    status: u8,
    /// A halt or a fault. Part of the instruction may have run, so it is not tried again.
    end: Option<Stop>,
}

struct State {
    registers: Vec<u64>,
    memory: Saved,
    counter: u64,
    steps: u64,
    status: u8,
    end: Option<Stop>,
}

impl Simulator {
    /// The cells that code from an address on is fetched from.
    fn cells(&self, address: u64, count: u64) -> impl Iterator<Item = u64> + use<> {
        let (last, size) = (self.last_address, self.description.spaces[0].size);
        let wrapped = move |at: u64| if at < size { at } else { at % size };
        (0..count).map(move |offset| wrapped(address.wrapping_add(offset) & last))
    }

    fn fetch(&self, address: u64, count: u64) -> Bits {
        let mut bits = Bits::default();
        for cell in self.cells(address, count) {
            bits.write(bits.length, &Int::from(self.memory.read(cell)).slice(0, self.unit));
        }
        bits
    }

    /// The instruction at an address, its length, and what had a say in it.
    fn decode(&self, address: u64) -> Option<(Decoded, u64, Grounds)> {
        let bits = self.fetch(address, self.longest);
        let best = self.decoder.matches(&bits, (0, bits.length), &address.into()).next()?;
        let grounds = self.decoder.grounds(&bits, &best);
        Some((best.decoded, (best.size / self.unit).into(), grounds))
    }

    /// Runs a block, or one instruction.
    fn advance(&mut self, budget: u64, devices: &mut dyn Devices) -> Option<Stop> {
        self.make_room();
        let stop = match (budget >= MAX_STEPS.into()).then(|| self.block()).flatten() {
            Some(block) => self.execute::<false>(block, budget, devices),
            None => {
                self.make_room();
                match self.compiled(self.counter) {
                    Some(compiled) => self.execute::<false>(compiled.ops.start, 1, devices),
                    None => Some(Stop::Fault(self.no_instruction())),
                }
            }
        };
        let attended = self.attend();
        stop.or(attended)
    }

    /// Deals with what stores have touched.
    fn attend(&mut self) -> Option<Stop> {
        if !self.touched.is_any {
            return None;
        }
        let Touched { is_watched, is_full, code, .. } = std::mem::take(&mut self.touched);
        if !code.is_empty() {
            self.blocks.volatile.extend(code);
            self.drop_blocks();
        }
        match is_full {
            true => Some(Stop::Fault(Incident::new(self.counter, FULL))),
            false => is_watched.then_some(Stop::Trapped),
        }
    }

    fn registers(&mut self) -> &mut [u64] {
        &mut self.library.slots[..self.description.registers.len()]
    }
}

impl Machine for Simulator {
    fn description(&self) -> &'static Description {
        self.description
    }

    fn run(&mut self, budget: u64, devices: &mut dyn Devices) -> Stop {
        if let Some(end) = &self.end {
            return end.clone();
        }
        let (start, limit) = (self.steps, self.steps.saturating_add(budget));
        while self.steps < limit {
            if self.steps > start && self.blocks.breakpoints.contains(&self.counter) {
                return Stop::Trapped;
            }
            if let Some(stop) = self.advance(limit - self.steps, devices) {
                self.end = matches!(stop, Stop::Halted | Stop::Fault(_)).then(|| stop.clone());
                return stop;
            }
        }
        Stop::BudgetSpent
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn exit_status(&self) -> u8 {
        if self.end == Some(Stop::Halted) { self.status } else { 0 }
    }

    fn register(&self, index: usize) -> u64 {
        if index == usize::from(COUNTER) { self.counter } else { self.library.slots[index] }
    }

    fn set_register(&mut self, index: usize, bits: u64) {
        self.end = None;
        *(if index == usize::from(COUNTER) {
            &mut self.counter
        } else {
            &mut self.library.slots[index]
        }) = bits;
    }

    fn read(&self, space: usize, address: u64) -> u64 {
        self.memory.read(self.memory.locate(space, address))
    }

    fn write(&mut self, space: usize, address: u64, bits: u64) {
        let cell = self.memory.locate(space, address);
        self.touched.store(&mut self.memory, cell, bits);
        self.end = self.attend().filter(|stop| *stop != Stop::Trapped);
    }

    fn program_counter(&self) -> u64 {
        self.counter
    }

    fn instruction(&self, address: u64) -> Option<Instruction> {
        self.describe(address)
    }

    fn disassemble(&self, address: u64, map: &SourceMap) -> Option<String> {
        self.text(address, map)
    }

    fn next_store(&mut self) -> Option<Cells> {
        self.try_next()
    }

    fn set_traps(&mut self, traps: &Traps) {
        self.drop_blocks();
        self.blocks.breakpoints = traps.addresses.iter().copied().collect();
        let old = std::mem::replace(&mut self.watched, traps.watched.clone());
        for (watched, is_on) in [(&old, false), (&self.watched, true)] {
            for (space, address) in
                watched.iter().flat_map(|it| it.range().map(|at| (it.space, at)))
            {
                self.memory.mark(self.memory.locate(space, address), WATCHED, is_on);
            }
        }
    }

    fn snapshot(&self) -> Snapshot {
        let Simulator { counter, steps, status, .. } = *self;
        let registers = self.library.slots[..self.description.registers.len()].to_vec();
        let (memory, end) = (self.memory.save(), self.end.clone());
        Box::new(State { registers, memory, counter, steps, status, end })
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        let state: &State = snapshot.downcast_ref().expect("the snapshot is this machine's");
        self.registers().copy_from_slice(&state.registers);
        (self.counter, self.steps, self.status) = (state.counter, state.steps, state.status);
        self.end.clone_from(&state.end);
        self.memory.restore(&state.memory);
        self.drop_blocks();
    }
}
