//! The Hack computer.
//!
//! [`Cpu::step`] defines the machine, one instruction at a time. A path that runs often is recorded
//! as a [`Trace`], which does the same several times faster. A trace holds only what is ordinary:
//! it hands back to `step` before a halt, a fault or a warning, and when the budget is nearly spent.

mod cpu;
mod handlers;
mod step;
#[cfg(test)]
mod tests;
mod trace;

use tenon_machine::{
    Cells, Description, Devices, Machine, Notation, Register, Screen, SourceMap, Space, Stop,
};
use tenon_object::hack::ROM_WORDS;
use tenon_object::{Home, Module};

use self::cpu::Cpu;
use self::trace::Trace;
use crate::instruction::{KEYBOARD, PREDEFINED, SCREEN, Word, words};

const ROM: usize = 0;
const RAM: usize = 1;

/// How often control comes to an address before a trace is recorded from it.
const HOT: u8 = 8;

static DESCRIPTION: Description = Description {
    registers: &[
        Register { name: "A", bits: 16, notation: Notation::Signed },
        Register { name: "D", bits: 16, notation: Notation::Signed },
        Register { name: "PC", bits: 15, notation: Notation::Unsigned },
    ],
    spaces: &[
        Space { names: &["ROM"], size: ROM_WORDS as u64, cell_bits: 16, word_cells: 1 },
        Space { names: &["RAM"], size: KEYBOARD as u64 + 1, cell_bits: 16, word_cells: 1 },
    ],
    screens: &[Screen {
        space: RAM,
        address: SCREEN as u64,
        width: 512,
        height: 256,
        pixel_bits: 1,
        colour: |bit| if bit == 1 { [0; 3] } else { [255; 3] },
    }],
    hexadecimal: false,
};

pub struct Hack {
    cpu: Cpu,
    /// By the address at which they start.
    traces: Vec<Option<Trace>>,
    /// By address, how often no trace was found there.
    visits: Vec<u8>,
}

impl Hack {
    /// A machine with `module` in its ROM, and zero in all else.
    pub fn new(module: &Module) -> Hack {
        Hack::with_rom(words(module))
    }

    fn with_rom(rom: Vec<Word>) -> Hack {
        Hack { cpu: Cpu::new(rom), traces: Vec::new(), visits: Vec::new() }
    }

    fn spend(&mut self, budget: u64) -> Stop {
        self.traces.resize_with(self.cpu.rom.len(), || None);
        self.visits.resize(self.cpu.rom.len(), 0);
        let end = self.cpu.steps.saturating_add(budget);
        while self.cpu.steps < end {
            if let Err(stop) = self.advance(end) {
                return stop;
            }
        }
        Stop::BudgetSpent
    }

    /// Runs until a jump is taken, so that traces start only where control arrives from afar.
    fn step_through_block(&mut self, end: u64) -> Result<(), Stop> {
        while self.cpu.steps < end && self.cpu.step()?.is_none() {}
        Ok(())
    }

    /// Follows traces as far as they go, and then records a new one or takes plain steps.
    fn advance(&mut self, end: u64) -> Result<(), Stop> {
        trace::follow(&self.traces, &mut self.cpu, end);
        let pc = usize::from(self.cpu.pc);
        if let Some(None) = self.traces.get(pc)
            && end - self.cpu.steps >= trace::LONGEST.into()
        {
            self.visits[pc] = self.visits[pc].saturating_add(1);
            if self.visits[pc] == HOT {
                self.traces[pc] = Trace::record(&mut self.cpu, &self.traces)?;
                return Ok(());
            }
        }
        self.step_through_block(end)
    }
}

impl Machine for Hack {
    fn description(&self) -> &'static Description {
        &DESCRIPTION
    }

    fn run(&mut self, budget: u64, _: &mut dyn Devices) -> Stop {
        self.spend(budget)
    }

    fn steps(&self) -> u64 {
        self.cpu.steps
    }

    fn register(&self, index: usize) -> u64 {
        [self.cpu.a, self.cpu.d, self.cpu.pc][index].into()
    }

    fn set_register(&mut self, index: usize, bits: u64) {
        *[&mut self.cpu.a, &mut self.cpu.d, &mut self.cpu.pc][index] = bits as u16;
    }

    fn read(&self, space: usize, address: u64) -> u64 {
        match space {
            ROM => self.cpu.rom.get(address as usize).map_or(0, |word| word.0.into()),
            _ => self.cpu.ram[address as usize].into(),
        }
    }

    fn write(&mut self, space: usize, address: u64, bits: u64) {
        let (address, rom) = (address as usize, &mut self.cpu.rom);
        if space == ROM {
            rom.resize(rom.len().max(address + 1), Word(0));
            rom[address] = Word(bits as u16);
            self.traces.clear();
            self.visits.clear();
        } else {
            self.cpu.ram[address] = bits as u16;
        }
    }
}

/// A label names a word of ROM. A variable or a predefined symbol names one of RAM.
pub fn source_map(module: &Module) -> SourceMap {
    let mut map = SourceMap::default();
    map.add_section(&module.sections[0], 0, 2);
    for symbol in &module.symbols {
        let space = if symbol.home == Home::Absolute { RAM } else { ROM };
        map.add_name(&symbol.name, Cells { space, address: symbol.value, count: 1 });
    }
    for (name, address) in PREDEFINED {
        map.add_name(name.as_bytes(), Cells { space: RAM, address: address.into(), count: 1 });
    }
    map
}
