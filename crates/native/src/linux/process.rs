//! A traced process as a [`Machine`].

use std::cell::OnceCell;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use libc::c_int;
use tenon_machine::{
    Cells, Description, DeviceError, Devices, Incident, Instruction, Landing, Live, Machine,
    Region, Role, Snapshot, SourceMap, Stop, Traps,
};

use super::calls::NO_CALL;
use super::code;
use super::record::{Barrier, Record};
use super::registers::{self, Home};
use super::terminal::Terminal;
use super::tracee::{Registers, Tracee, word};
use super::traps::Hardware;
use crate::Setup;

/// How long the loader and any constructors may take, and how much they may print.
const LONGEST_START: Duration = Duration::from_secs(10);
const MOST_EARLY_BYTES: usize = 1 << 20;
/// The byte of the vector units' state that says which parts are in use, and SSE's bit in it.
const PARTS_IN_USE: usize = 512;
const SSE: u8 = 1 << 1;

pub struct Process {
    pub setup: Rc<Setup>,
    pub tracee: Tracee,
    pub terminal: Terminal,
    /// As the process has them, but during a system call as they were before it.
    pub registers: Registers,
    pub vectors: OnceCell<Vec<u8>>,
    pub steps: u64,
    pub is_counted: bool,
    pub record: Record,
    pub traps: Traps,
    /// The addresses among the traps at which there is code.
    pub stops_in_code: Vec<u64>,
    /// Whether those have to be found and planted again, before the process runs freely.
    pub are_traps_stale: bool,
    pub hardware: Hardware,
    /// Whether it is in the kernel, and so takes no requests.
    pub is_in_call: bool,
    /// Whether the signal that pauses a free run is on its way.
    pub is_pausing: bool,
    /// The signal that it gets when it goes on, or 0.
    pub signal: c_int,
    /// What every run says from now on.
    pub end: Option<Stop>,
    pub exit_status: u8,
    /// What was set before the first step, and so is set again in each new run.
    first_settings: Vec<Setting>,
    /// The registers that were set during a system call, and wait for its end.
    late_settings: Vec<Setting>,
}

#[derive(Clone, Copy)]
enum Setting {
    Register(usize, u64),
    Byte(u64, u64),
}

impl Process {
    pub fn start(setup: Rc<Setup>) -> io::Result<Process> {
        let terminal = Terminal::open()?;
        let mut tracee = Tracee::spawn(&setup.program, Some(terminal.streams()?))?;
        tracee.wait()?;
        let registers =
            tracee.registers().ok_or_else(|| io::Error::other("it cannot be traced"))?;
        let mut process = Process {
            setup,
            tracee,
            terminal,
            registers,
            vectors: OnceCell::new(),
            steps: 0,
            is_counted: true,
            record: Record::default(),
            traps: Traps::default(),
            stops_in_code: Vec::new(),
            hardware: Hardware::default(),
            is_in_call: false,
            are_traps_stale: false,
            is_pausing: false,
            signal: 0,
            end: None,
            exit_status: 0,
            first_settings: Vec::new(),
            late_settings: Vec::new(),
        };
        process.run_to_start().map_err(io::Error::other)?;
        Ok(Process { steps: 0, is_counted: true, record: Record::default(), ..process })
    }

    fn run_to_start(&mut self) -> Result<(), String> {
        let start = Landing { address: self.setup.start, stack_pointer: 0 };
        let (deadline, mut early) = (Instant::now() + LONGEST_START, EarlyOutput::default());
        while !self.has_landed(start) {
            let cause = match self.run_freely(Some(start), &mut early) {
                Stop::Fault(fault) => fault.message,
                Stop::Halted => {
                    let said: Vec<_> = early.0.iter().map(|&(_, byte)| byte).collect();
                    format!("it has exited, saying \"{}\"", said.trim_ascii().escape_ascii())
                }
                _ if Instant::now() > deadline => "it takes too long".into(),
                _ => continue,
            };
            return Err(format!("before its first instruction, {cause}"));
        }
        self.terminal.unsent = early.0.into();
        Ok(())
    }

    pub fn is_32_bit(&self) -> bool {
        self.setup.program.is_32_bit
    }

    pub fn decode(&self, address: u64) -> Option<iced_x86::Instruction> {
        code::decode(&self.tracee, address, self.is_32_bit())
    }

    /// Where the statement that holds an address starts.
    pub fn statement(&self, address: u64) -> Option<u64> {
        self.setup.map.statement_around(address).map(|(start, _)| start)
    }

    pub fn vectors(&self) -> &[u8] {
        self.vectors.get_or_init(|| self.tracee.vectors())
    }

    pub fn end_with(&mut self, exit_status: u8, stop: Stop) -> Stop {
        self.exit_status = exit_status;
        self.end.insert(stop).clone()
    }

    pub fn apply_late_settings(&mut self) {
        std::mem::take(&mut self.late_settings).into_iter().for_each(|setting| self.set(setting));
    }

    fn set(&mut self, setting: Setting) {
        if self.steps == 0 {
            self.first_settings.push(setting);
        }
        self.end.take_if(|end| *end == Stop::Halted);
        match setting {
            Setting::Byte(address, bits) => {
                self.record.amend(|last| last.keep_memory(&(address..address + 1), &self.tracee));
                self.tracee.write(address, &[bits as u8]);
            }
            Setting::Register(index, bits) => {
                self.store_register(index, bits);
                match self.is_in_call {
                    true => self.late_settings.push(setting),
                    // The system lets only some flags be set.
                    false => self.refresh(),
                }
            }
        }
    }

    fn store_register(&mut self, index: usize, bits: u64) {
        match registers::home(index, self.is_32_bit()) {
            Home::Field(field) => {
                let counter = self.registers.rip;
                *field(&mut self.registers) = bits;
                if self.registers.rip != counter {
                    self.registers.orig_rax = NO_CALL;
                }
                if !self.is_in_call {
                    self.tracee.set_registers(&self.registers);
                }
            }
            Home::Vector(offset) => {
                self.record.amend(|last| last.keep_vectors(&self.tracee));
                let mut vectors = self.vectors().to_vec();
                vectors[offset..][..8].copy_from_slice(&bits.to_le_bytes());
                vectors.get_mut(PARTS_IN_USE).into_iter().for_each(|parts| *parts |= SSE);
                self.tracee.set_vectors(&vectors);
                self.vectors = vectors.into();
            }
        }
    }
}

impl Machine for Process {
    fn description(&self) -> &'static Description {
        registers::description(self.is_32_bit())
    }

    fn run(&mut self, budget: u64, devices: &mut dyn Devices) -> Stop {
        self.run_counted(budget, &[], devices).err().unwrap_or(Stop::BudgetSpent)
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn exit_status(&self) -> u8 {
        self.exit_status
    }

    fn register(&self, index: usize) -> u64 {
        let bits = match registers::home(index, self.is_32_bit()) {
            Home::Field(field) => *field(&mut { self.registers }),
            Home::Vector(offset) => word(&self.vectors()[offset..][..8]),
        };
        bits & u64::MAX >> (64 - self.description().registers[index].bits)
    }

    fn set_register(&mut self, index: usize, bits: u64) {
        self.set(Setting::Register(index, bits));
    }

    fn read(&self, _: usize, address: u64) -> u64 {
        let mut byte = [0];
        self.tracee.read(address, &mut byte);
        byte[0].into()
    }

    fn read_run(&self, space: usize, addresses: std::ops::Range<u64>) -> Vec<u64> {
        let mut cells = self.tracee.words(addresses.start, addresses.clone().count(), 1);
        cells.extend(addresses.skip(cells.len()).map(|address| self.read(space, address)));
        cells
    }

    fn write(&mut self, _: usize, address: u64, bits: u64) {
        self.set(Setting::Byte(address, bits));
    }

    fn regions(&self, space: usize) -> Vec<Region> {
        let mut regions = self.tracee.regions();
        regions.retain(|region| region.addresses.end <= self.description().spaces[space].size);
        regions
    }

    fn has_memory(&self, _: usize, address: u64) -> bool {
        self.tracee.read(address, &mut [0]) == 1
    }

    fn program_counter(&self) -> u64 {
        self.registers.rip
    }

    fn instruction(&self, address: u64) -> Option<Instruction> {
        let found = self.decode(address)?;
        Some(Instruction { length: found.len() as u64, role: code::role(&found) })
    }

    fn disassemble(&self, address: u64, map: &SourceMap) -> Option<String> {
        Some(code::text(&self.decode(address)?, self.setup.syntax, map))
    }

    /// Of a store that is wider than a number, it gives the start.
    fn next_store(&mut self) -> Option<Cells> {
        let store = code::stores(&self.decode(self.registers.rip)?, &self.registers)?.pop()?;
        Some(Cells {
            space: 0,
            address: store.start,
            count: (store.end - store.start).min(8) as u32,
        })
    }

    fn set_traps(&mut self, traps: &Traps) {
        (self.traps, self.are_traps_stale) = (traps.clone(), true);
    }

    fn snapshot(&self) -> Snapshot {
        Box::new(self.first_settings.clone())
    }

    fn restore(&mut self, snapshot: &Snapshot) {
        let settings: &Vec<Setting> = snapshot.downcast_ref().expect("the snapshot is a process's");
        match Process::start(self.setup.clone()) {
            Ok(mut fresh) => {
                settings.iter().for_each(|&setting| fresh.set(setting));
                fresh.set_traps(&self.traps);
                *self = fresh;
            }
            Err(cause) => {
                let message = format!("the program cannot be started again: {cause}");
                self.end_with(1, Stop::Fault(Incident::new(self.setup.start, message)));
            }
        }
    }

    fn live(&self) -> Option<&dyn Live> {
        Some(self)
    }

    fn live_mut(&mut self) -> Option<&mut dyn Live> {
        Some(self)
    }
}

impl Live for Process {
    fn run_freely(&mut self, landing: Option<Landing>, devices: &mut dyn Devices) -> Stop {
        let goal = landing.map(|landing| landing.address);
        self.run_uncounted(goal.as_slice(), devices).err().unwrap_or(Stop::BudgetSpent)
    }

    fn run_within_routine(&mut self, devices: &mut dyn Devices) -> Stop {
        let ways = code::ways_out(self.registers.rip, |address| self.decode(address));
        if ways.contains(&self.registers.rip) {
            return Stop::BudgetSpent;
        }
        self.run_uncounted(&ways, devices).err().unwrap_or(Stop::BudgetSpent)
    }

    /// A repeated instruction counts as a call, so that `next` takes all its turns.
    fn landing(&self) -> Option<Landing> {
        let next = self.decode(self.registers.rip)?;
        (code::role(&next) == Role::Call || code::repeats(&next))
            .then(|| Landing { address: next.next_ip(), stack_pointer: self.registers.rsp })
    }

    fn has_landed(&self, landing: Landing) -> bool {
        self.registers.rip == landing.address && self.registers.rsp >= landing.stack_pointer
    }

    fn is_counted(&self) -> bool {
        self.is_counted
    }

    fn undo(&mut self) -> bool {
        let Some(before) = self.record.pop() else { return false };
        before.bring_back(&self.tracee);
        self.refresh();
        (self.steps, self.end) = (self.steps - 1, None);
        true
    }

    fn barrier(&self) -> Option<&'static str> {
        self.record.barrier.map(Barrier::sentence)
    }
}

/// The devices of a program that has not reached its first instruction. What it writes is kept.
#[derive(Default)]
struct EarlyOutput(Vec<(u8, u8)>);

impl Devices for EarlyOutput {
    fn read(&mut self, _: u8) -> Result<Option<u8>, DeviceError> {
        Err(DeviceError::Failed("it asks for input".into()))
    }

    fn write(&mut self, device: u8, byte: u8) -> Result<(), DeviceError> {
        if self.0.len() == MOST_EARLY_BYTES {
            return Err(DeviceError::Failed("it prints too much".into()));
        }
        self.0.push((device, byte));
        Ok(())
    }

    fn flush(&mut self) -> Result<(), DeviceError> {
        Ok(())
    }
}
