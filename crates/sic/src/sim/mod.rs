//! The simulator.
//!
//! It runs decoded blocks for as long as the budget allows a whole one, and otherwise decodes and
//! runs one instruction at a time. Both ways share the meaning of each instruction.

mod absent;
mod blocks;
mod cpu;
mod decode;
mod description;
mod fault;
mod inspect;
mod memory;

use std::ops::Range;

use tenon_machine::{
    Cells, Description, Devices, Instruction, Machine, Snapshot, SourceMap, Stop, Traps,
};
use tenon_object::Image;

use crate::Model;
use crate::table::register::{self, F, PC, SW};
use absent::Absent;
use blocks::{Blocks, MAX_STEPS};
use cpu::{Cpu, EXIT, Flow, Interruption, wrap};
use decode::{Op, decode};
use fault::Fault;
use memory::{CODE, Pages, WATCHED};

pub struct Simulator {
    cpu: Cpu,
    blocks: Blocks,
    pc: u32,
    steps: u64,
    has_halted: bool,
    watched: Vec<Cells>,
    absent: Absent,
}

struct State {
    registers: [i32; 16],
    float: u64,
    condition: u8,
    pc: u32,
    steps: u64,
    has_halted: bool,
    memory: Pages,
    absent: Absent,
}

impl Simulator {
    /// A machine before the first instruction of `image`, which must fit the model's memory.
    pub fn new(image: &Image, model: Model) -> Simulator {
        let mut cpu = Cpu::new(model, image.float.unwrap_or_default());
        cpu.memory.bytes_mut()[image.start as usize..][..image.data.len()]
            .copy_from_slice(&image.data);
        let pc = image.entry as u32 & EXIT;
        let mut simulator = Simulator {
            cpu,
            blocks: Blocks::default(),
            pc,
            steps: 0,
            has_halted: false,
            watched: Vec::new(),
            absent: Absent::default(),
        };
        simulator.set_aside(image);
        simulator
    }

    /// Runs blocks until fewer than [`MAX_STEPS`] are left before `limit`, or one is empty or is
    /// interrupted. In that last case it gives the op, which has not been counted.
    #[inline(never)]
    fn run_blocks(&mut self, limit: u64, devices: &mut dyn Devices) -> Option<Op> {
        let Simulator { cpu, blocks, .. } = self;
        let (mut pc, mut left) = (self.pc, limit - self.steps);
        let interrupted = 'blocks: loop {
            if left < MAX_STEPS.into() {
                break None;
            }
            let block = blocks.at(pc, cpu);
            for op in block {
                match cpu.execute(op, devices) {
                    Flow::Next => {}
                    Flow::Jump(target) => {
                        (pc, left) = (target, left - u64::from(op.steps));
                        continue 'blocks;
                    }
                    Flow::Interrupt => {
                        // Of a fused pair, only the comparison can be interrupted.
                        let before = op.steps - 1 - u8::from(op.jump_on != 0);
                        (pc, left) = (op.address, left - u64::from(before));
                        break 'blocks Some(*op);
                    }
                }
            }
            let Some(last) = block.last() else { break None };
            (pc, left) = (last.next(), left - u64::from(last.steps));
            if pc as usize >= cpu.bytes().len() {
                break None;
            }
        };
        (self.pc, self.steps) = (pc, limit - left);
        interrupted
    }

    /// Decodes and runs one instruction.
    fn step(&mut self, devices: &mut dyn Devices) -> Option<Stop> {
        let op = match decode(self.cpu.bytes(), self.pc, self.cpu.model) {
            Ok(op) => op,
            Err(_) if self.load_at(self.pc) => return None,
            Err(_) if let Some(stop) = self.missing_routine() => return Some(stop),
            Err(fault) => {
                // Zeros run as LDA, so the end of memory is far from the mistake.
                let last_code = self.blocks.last_code().filter(|_| fault == Fault::EndOfMemory);
                let blamed = last_code.unwrap_or(self.pc);
                return Some(Stop::Fault(fault.incident(blamed, self.cpu.model)));
            }
        };
        let flow = match op.names_special_register() {
            true => self.cpu.execute_special(&op, devices),
            false => self.cpu.execute(&op, devices),
        };
        self.pc = match flow {
            Flow::Next => op.next(),
            Flow::Jump(target) => target,
            Flow::Interrupt => return self.handle_interruption(&op),
        };
        self.steps += 1;
        None
    }

    #[cold]
    fn handle_interruption(&mut self, op: &Op) -> Option<Stop> {
        match self.cpu.interruption.take()? {
            Interruption::Fault(fault) => {
                return Some(Stop::Fault(fault.incident(op.address, self.cpu.model)));
            }
            Interruption::Device(error) => {
                return Some(Stop::from_device(error, op.address.into()));
            }
            Interruption::Halt(target) => (self.pc, self.has_halted) = (target, true),
            Interruption::WroteMarked(written) => {
                (self.pc, self.steps) = (op.next(), self.steps + 1);
                return (self.note_write(written) & WATCHED != 0).then_some(Stop::Trapped);
            }
        }
        self.steps += 1;
        Some(Stop::Halted)
    }

    /// Drops what was decoded from bytes that have changed, and gives their marks.
    fn note_write(&mut self, written: Range<u32>) -> u8 {
        let marks = self.cpu.memory.marks(written.clone());
        if marks & CODE != 0 {
            self.blocks.invalidate(written, &mut self.cpu);
        }
        marks
    }

    fn op_at(&self, address: u64) -> Option<Op> {
        decode(self.cpu.bytes(), address.try_into().ok()?, self.cpu.model).ok()
    }
}

impl Machine for Simulator {
    fn description(&self) -> &'static Description {
        description::of(self.cpu.model, self.cpu.encoding)
    }

    fn run(&mut self, budget: u64, devices: &mut dyn Devices) -> Stop {
        if self.has_halted || self.pc == EXIT {
            return Stop::Halted;
        }
        let (start, limit) = (self.steps, self.steps.saturating_add(budget));
        while self.steps < limit {
            let is_in_memory = (self.pc as usize) < self.cpu.bytes().len();
            let stop = match is_in_memory.then(|| self.run_blocks(limit, devices)).flatten() {
                Some(op) => self.handle_interruption(&op),
                None if self.steps > start && self.blocks.breakpoints.contains(&self.pc.into()) => {
                    Some(Stop::Trapped)
                }
                None if self.steps < limit => self.step(devices),
                None => None,
            };
            // Whoever looks next must find the routine that has just been called.
            self.load_at(self.pc);
            if let Some(stop) = stop {
                return stop;
            }
        }
        Stop::BudgetSpent
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn register(&self, index: usize) -> u64 {
        match register::ALL[index].1 {
            F => self.cpu.float_bits(),
            PC => self.pc.into(),
            SW => self.cpu.status() as u64,
            number => self.cpu.registers[usize::from(number)] as u64 & 0xFF_FFFF,
        }
    }

    fn set_register(&mut self, index: usize, bits: u64) {
        self.has_halted = false;
        match register::ALL[index].1 {
            F => self.cpu.set_float_bits(bits),
            PC => self.pc = bits as u32,
            SW => self.cpu.set_status(bits as i32),
            number => self.cpu.registers[usize::from(number)] = wrap(bits as i32),
        }
    }

    fn read(&self, _: usize, address: u64) -> u64 {
        self.cpu.bytes()[address as usize].into()
    }

    fn write(&mut self, _: usize, address: u64, bits: u64) {
        self.has_halted = false;
        let address = address as u32;
        self.load_at(address);
        if self.cpu.memory.write(address, [bits as u8]) {
            self.note_write(address..address + 1);
        }
    }

    fn program_counter(&self) -> u64 {
        self.pc.into()
    }

    fn instruction(&self, address: u64) -> Option<Instruction> {
        self.op_at(address).as_ref().map(inspect::instruction)
    }

    fn disassemble(&self, address: u64, map: &SourceMap) -> Option<String> {
        inspect::text(&self.op_at(address)?, self.cpu.bytes(), map)
    }

    fn next_store(&mut self) -> Option<Cells> {
        let bytes = self.cpu.store_of(&self.op_at(self.pc.into())?)?;
        Some(Cells { space: 0, address: bytes.start.into(), count: bytes.len() as u32 })
    }

    fn set_traps(&mut self, traps: &Traps) {
        self.blocks.clear(&mut self.cpu);
        self.blocks.breakpoints.clone_from(&traps.addresses);
        let old = std::mem::replace(&mut self.watched, traps.watched.clone());
        for (watched, is_on) in [(&old, false), (&self.watched, true)] {
            for Range { start, end } in watched.iter().map(|cells| cells.range()) {
                self.cpu.memory.mark(start as u32..end as u32, WATCHED, is_on);
            }
        }
    }

    fn snapshot(&self) -> Snapshot {
        let Simulator {
            cpu: Cpu { registers, float, condition, .. }, pc, steps, has_halted, ..
        } = *self;
        let (memory, absent) = (self.cpu.memory.save(), self.absent.clone());
        Box::new(State { registers, float, condition, pc, steps, has_halted, memory, absent })
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        let (state, cpu): (&State, _) =
            (snapshot.downcast_ref().expect("the snapshot is this machine's"), &mut self.cpu);
        (cpu.registers, cpu.float, cpu.condition) = (state.registers, state.float, state.condition);
        (self.pc, self.steps, self.has_halted) = (state.pc, state.steps, state.has_halted);
        cpu.memory.restore(&state.memory);
        self.absent.clone_from(&state.absent);
        self.blocks.clear(cpu);
    }
}
