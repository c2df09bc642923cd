//! The Hack computer.
//!
//! [`Cpu::step`] defines the machine, one instruction at a time. A path that runs often is recorded
//! as a [`Trace`], which does the same several times faster. A trace holds only what is ordinary:
//! it hands back to `step` before a halt, a fault, a warning or a trap, and when the budget is
//! nearly spent.

mod cpu;
mod handlers;
mod step;
#[cfg(test)]
mod tests;
mod trace;

use tenon_machine::{
    Cells, Description, Devices, Instruction, Keyboard, Machine, Notation, Place, Register, Role,
    Screen, Snapshot, SourceMap, Space, Stack, Stop, Traps,
};
use tenon_object::hack::ROM_WORDS;
use tenon_object::{Home, Module};

use self::cpu::{Cpu, Marks};
use self::trace::Trace;
use crate::disassembler::constant_and_user;
use crate::instruction::{ALWAYS, KEYBOARD, PREDEFINED, SCREEN, Word, is_call, words};

const ROM: usize = 0;
const RAM: usize = 1;

/// How often control comes to an address before a trace is recorded from it.
const HOT: u8 = 8;

#[rustfmt::skip]
const KEYS: &[(&str, u8)] = &[
    ("Enter", 128), ("Backspace", 129), ("ArrowLeft", 130), ("ArrowUp", 131), ("ArrowRight", 132),
    ("ArrowDown", 133), ("Home", 134), ("End", 135), ("PageUp", 136), ("PageDown", 137),
    ("Insert", 138), ("Delete", 139), ("Escape", 140), ("F1", 141), ("F2", 142), ("F3", 143),
    ("F4", 144), ("F5", 145), ("F6", 146), ("F7", 147), ("F8", 148), ("F9", 149), ("F10", 150),
    ("F11", 151), ("F12", 152),
];

static DESCRIPTION: Description = Description {
    registers: &[
        Register { name: "A", bits: 16, notation: Notation::Signed },
        Register { name: "D", bits: 16, notation: Notation::Signed },
        Register { name: "PC", bits: 15, notation: Notation::Unsigned },
    ],
    spaces: &[
        Space {
            names: &["ROM"],
            size: ROM_WORDS as u64,
            cell_bits: 16,
            word_cells: 1,
            notation: Notation::Signed,
            is_little_endian: false,
            is_sparse: false,
        },
        Space {
            names: &["RAM"],
            size: KEYBOARD as u64 + 1,
            cell_bits: 16,
            word_cells: 1,
            notation: Notation::Signed,
            is_little_endian: false,
            is_sparse: false,
        },
    ],
    screens: &[Screen {
        space: RAM,
        address: SCREEN as u64,
        width: 512,
        height: 256,
        pixel_bits: 1,
        colour: |bit| if bit == 1 { [0; 3] } else { [255; 3] },
        redraw_flag: None,
    }],
    keyboard: Some(Keyboard {
        cell: Cells { space: RAM, address: KEYBOARD as u64, count: 1 },
        is_cleared: true,
        has_only_capitals: false,
        named: KEYS,
    }),
    aliases: &[("M", "RAM[A]")],
    // As the course's virtual machine keeps it.
    stack: Some(Stack {
        pointer: Place::Memory(Cells { space: RAM, address: 0, count: 1 }),
        grows_down: false,
    }),
    ..Description::BARE
};

pub struct Hack {
    cpu: Cpu,
    /// By the address at which they start.
    traces: Vec<Option<Trace>>,
    /// By address, how often no trace was found there.
    visits: Vec<u8>,
    marks: Marks,
}

struct State {
    registers: [u16; 4],
    steps: u64,
    ram: Vec<u16>,
    /// Only the user can change it.
    rom: Vec<Word>,
}

impl Hack {
    /// A machine with `module` in its ROM, and zero in all else.
    pub fn new(module: &Module) -> Hack {
        Hack::with_rom(words(module))
    }

    fn with_rom(rom: Vec<Word>) -> Hack {
        Hack { cpu: Cpu::new(rom), traces: Vec::new(), visits: Vec::new(), marks: Marks::default() }
    }

    fn spend(&mut self, budget: u64) -> Stop {
        let (start, end) = (self.cpu.steps, self.cpu.steps.saturating_add(budget));
        while self.cpu.steps < end {
            if self.cpu.steps > start && self.marks.is_breakpoint(self.cpu.pc) {
                return Stop::Trapped;
            }
            if let Err(stop) = self.advance(end) {
                return stop;
            }
        }
        Stop::BudgetSpent
    }

    /// Runs until a jump is taken, so that traces start only where control arrives from afar. One
    /// starts just after a breakpoint too, for the sake of a condition that is seldom true.
    fn step_through_block(&mut self, end: u64) -> Result<(), Stop> {
        let Hack { cpu, marks, .. } = self;
        let is_resuming = marks.is_breakpoint(cpu.pc);
        while cpu.steps < end {
            let is_watched = !marks.watched.is_empty()
                && cpu.next_store().is_some_and(|at| marks.is_watched(at));
            let jumped = cpu.step()?.is_some();
            if is_watched || marks.is_breakpoint(cpu.pc) {
                return Err(Stop::Trapped);
            }
            if jumped || is_resuming {
                break;
            }
        }
        Ok(())
    }

    /// Follows traces as far as they go, and then records a new one or takes plain steps.
    fn advance(&mut self, end: u64) -> Result<(), Stop> {
        let start = self.cpu.steps;
        if end - start < trace::LONGEST.into() {
            return self.step_through_block(end);
        }
        self.traces.resize_with(self.cpu.rom.len(), || None);
        self.visits.resize(self.cpu.rom.len(), 0);
        trace::follow(&self.traces, &mut self.cpu, end);
        if self.cpu.steps > start && self.marks.is_breakpoint(self.cpu.pc) {
            return Err(Stop::Trapped);
        }
        let pc = usize::from(self.cpu.pc);
        if let Some(None) = self.traces.get(pc)
            && end - self.cpu.steps >= trace::LONGEST.into()
        {
            self.visits[pc] = self.visits[pc].saturating_add(1);
            if self.visits[pc] == HOT {
                self.traces[pc] = Trace::record(&mut self.cpu, &self.traces, &self.marks)?;
                return Ok(());
            }
        }
        self.step_through_block(end)
    }

    fn forget_traces(&mut self) {
        self.traces.clear();
        self.visits.clear();
    }
}

impl Machine for Hack {
    fn description(&self) -> &'static Description {
        &DESCRIPTION
    }

    fn run(&mut self, budget: u64, _: &mut dyn Devices) -> Stop {
        self.spend(budget)
    }

    /// ROM past the program holds `@0`, and a final loop keeps turning.
    fn tick(&mut self, budget: u64, _: &mut dyn Devices) -> Stop {
        if self.cpu.rom.len() < ROM_WORDS {
            self.write(ROM, ROM_WORDS as u64 - 1, 0);
        }
        let end = self.cpu.steps.saturating_add(budget);
        loop {
            match self.spend(end - self.cpu.steps) {
                Stop::Halted | Stop::Warning(_) if usize::from(self.cpu.pc) == ROM_WORDS => {
                    return self.cpu.past_rom();
                }
                // Each turn of such a loop takes one step or two, and changes nothing.
                Stop::Halted => self.cpu.steps += (end - self.cpu.steps) / 2 * 2,
                stop => return stop,
            }
        }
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
            self.forget_traces();
        } else {
            self.cpu.ram[address] = bits as u16;
        }
    }

    fn program_counter(&self) -> u64 {
        self.cpu.pc.into()
    }

    fn instruction(&self, address: u64) -> Option<Instruction> {
        let (rom, at) = (&self.cpu.rom, address as usize);
        let word = rom.get(at)?;
        let role = match rom[..at].last() {
            _ if !word.is_jump() || word.condition() != ALWAYS => Role::Plain,
            _ if is_call(rom, at) => Role::Call,
            Some(before) if before.constant().is_none() && before.writes_a() => Role::ComputedJump,
            _ => Role::Plain,
        };
        Some(Instruction { length: 1, role })
    }

    fn disassemble(&self, address: u64, map: &SourceMap) -> Option<String> {
        let (rom, at) = (&self.cpu.rom, address as usize);
        let word = rom.get(at)?;
        let name = constant_and_user(rom, at).and_then(|(constant, user)| match user {
            _ if user.is_jump() => map.name_at(ROM, constant.into()),
            _ if user.reads_m() || user.writes_m() => map.name_at(RAM, constant.into()),
            _ => None,
        });
        Some(name.map_or_else(|| word.to_string(), |name| format!("@{name}")))
    }

    fn next_store(&mut self) -> Option<Cells> {
        self.cpu.next_store().map(|address| Cells { space: RAM, address: address.into(), count: 1 })
    }

    fn set_traps(&mut self, traps: &Traps) {
        let watched = traps.watched.iter().filter(|cells| cells.space == RAM);
        self.marks = Marks {
            breakpoints: marked(traps.addresses.iter().copied()),
            watched: marked(watched.flat_map(|cells| cells.range())),
        };
        self.forget_traces();
    }

    fn snapshot(&self) -> Snapshot {
        let Cpu { a, d, pc, previous, steps, ref ram, ref rom, .. } = self.cpu;
        let ram = ram[..=usize::from(KEYBOARD)].to_vec();
        Box::new(State { registers: [a, d, pc, previous], steps, ram, rom: rom.clone() })
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        let state: &State = snapshot.downcast_ref().expect("the snapshot is this machine's");
        let cpu = &mut self.cpu;
        [cpu.a, cpu.d, cpu.pc, cpu.previous] = state.registers;
        (cpu.steps, cpu.has_left_program) = (state.steps, false);
        cpu.ram[..state.ram.len()].copy_from_slice(&state.ram);
        if cpu.rom != state.rom {
            cpu.rom.clone_from(&state.rom);
            self.forget_traces();
        }
    }
}

/// A table that is true at these addresses, and ends with the last of them.
fn marked(addresses: impl Iterator<Item = u64>) -> Vec<bool> {
    let mut table = Vec::new();
    for address in addresses.map(|address| address as usize) {
        table.resize(table.len().max(address + 1), false);
        table[address] = true;
    }
    table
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
