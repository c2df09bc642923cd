//! What a simulator or a process supplies, so that one debugger serves them all.

use std::any::Any;
use std::ops::Range;

use tenon_source::Span;

use crate::{Cells, Description, DeviceError, Devices, SourceMap};

/// A computer with a program in it. Registers and spaces go by their index in its [`Description`].
pub trait Machine {
    fn description(&self) -> &'static Description;

    /// Runs at most `budget` instructions. Cutting a run into several changes nothing. A live
    /// machine also says that the budget is spent after a few milliseconds, however far it has come.
    fn run(&mut self, budget: u64, devices: &mut dyn Devices) -> Stop;

    /// Runs as under a test script, where a machine that has no real way to halt keeps turning.
    fn tick(&mut self, budget: u64, devices: &mut dyn Devices) -> Stop {
        self.run(budget, devices)
    }

    /// How many instructions have run. One that faults does not count. See also [`Live::is_counted`].
    fn steps(&self) -> u64;

    /// The status that the program gave when it halted, or that its system gives to a fault.
    fn exit_status(&self) -> u8 {
        0
    }

    /// The bits of a register, zero-extended.
    fn register(&self, index: usize) -> u64;

    /// Sets a register to `bits`, which fit it.
    fn set_register(&mut self, index: usize, bits: u64);

    /// The bits of one cell. The address lies inside the space. Where there is no memory, it is 0.
    fn read(&self, space: usize, address: u64) -> u64;

    /// The same for a run of cells, which some machines read far sooner together.
    fn read_run(&self, space: usize, addresses: std::ops::Range<u64>) -> Vec<u64> {
        addresses.map(|address| self.read(space, address)).collect()
    }

    /// Sets one cell from outside the program, be it code, ROM or a device's.
    fn write(&mut self, space: usize, address: u64, bits: u64);

    /// Where a sparse space has memory now, in order.
    fn regions(&self, _space: usize) -> Vec<Region> {
        Vec::new()
    }

    /// Whether there is memory at an address that lies inside the space.
    fn has_memory(&self, _space: usize, _address: u64) -> bool {
        true
    }

    /// The address of the next instruction.
    fn program_counter(&self) -> u64;

    /// The instruction that starts at an address, if one does.
    fn instruction(&self, address: u64) -> Option<Instruction>;

    /// That instruction in assembly language, with the map's names for addresses.
    fn disassemble(&self, address: u64, map: &SourceMap) -> Option<String>;

    /// The memory that the next instruction will write, if it runs. Asking changes nothing.
    fn next_store(&mut self) -> Option<Cells>;

    /// Replaces the traps.
    fn set_traps(&mut self, traps: &Traps);

    /// All that a program can change, and the count of steps. A live machine gives its start.
    fn snapshot(&self) -> Snapshot;

    /// Goes back to one of this machine's own snapshots. The traps stay as they are.
    fn restore(&mut self, snapshot: &Snapshot);

    fn live(&self) -> Option<&dyn Live> {
        None
    }

    fn live_mut(&mut self) -> Option<&mut dyn Live> {
        None
    }

    /// The count of steps, if it is that of the instructions.
    fn counted_steps(&self) -> Option<u64> {
        self.live().is_none_or(Live::is_counted).then(|| self.steps())
    }
}

/// A machine that is a real processor. It is fast only while nobody counts its instructions, and
/// what it has done cannot be replayed, so it keeps its own record of single steps.
pub trait Live {
    /// Runs at full speed, to a trap or a landing, for a few milliseconds at the most. Any progress
    /// adds one to the steps.
    fn run_freely(&mut self, landing: Option<Landing>, devices: &mut dyn Devices) -> Stop;

    /// The same, but no further than the next call, return or computed jump.
    fn run_within_routine(&mut self, devices: &mut dyn Devices) -> Stop;

    /// Where the next instruction comes back to, if it is a call.
    fn landing(&self) -> Option<Landing>;

    fn has_landed(&self, landing: Landing) -> bool;

    /// Whether every instruction so far has been a step of its own.
    fn is_counted(&self) -> bool;

    /// Takes the last step back, if it is on record.
    fn undo(&mut self) -> bool;

    /// Why the record goes no further back than it does, as a sentence. Nothing, if it is whole.
    fn barrier(&self) -> Option<&'static str>;
}

/// The end of one call. A deeper call may come back to the same address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Landing {
    pub address: u64,
    pub stack_pointer: u64,
}

/// A stretch of a sparse space that has memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub addresses: Range<u64>,
    /// What it holds: `program`, `stack`, `libc.so.6`. It may be empty.
    pub name: String,
    pub is_writable: bool,
    pub is_code: bool,
}

pub type Snapshot = Box<dyn Any>;

/// Where a run has to stop. The first instruction of a run is never held back.
#[derive(Clone, Debug, Default)]
pub struct Traps {
    /// Before the instruction at any of these addresses.
    pub addresses: Vec<u64>,
    /// After an instruction that writes any of these cells.
    pub watched: Vec<Cells>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// How many addresses it takes.
    pub length: u64,
    pub role: Role,
}

/// The part that an instruction plays in calling routines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// The routine is to come back to the next instruction.
    Call,
    Return,
    /// A jump to an address from a register or from memory, which may be a return.
    ComputedJump,
}

/// Why [`Machine::run`] returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    BudgetSpent,
    /// It has come to one of its [`Traps`]. Where the budget ends there too, it may say either.
    Trapped,
    Halted,
    /// The program did something odd, and can go on. A machine says each thing once.
    Warning(Incident),
    /// The instruction cannot run, and the program counter still points at it.
    Fault(Incident),
    /// Nobody reads the program's output any more.
    OutputClosed,
}

impl Stop {
    /// The stop for a device that failed the instruction at `address`.
    #[cold]
    pub fn from_device(error: DeviceError, address: u64) -> Stop {
        match error {
            DeviceError::Closed => Stop::OutputClosed,
            DeviceError::Failed(message) => Stop::Fault(Incident::new(address, message)),
        }
    }
}

/// Something that an instruction did, or tried to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Incident {
    /// The address of the instruction to blame.
    pub address: u64,
    pub message: String,
    pub help: Option<String>,
    /// The place in the machine's own definition, where that is a source too.
    pub cause: Option<Span>,
}

impl Incident {
    #[cold]
    pub fn new(address: u64, message: impl Into<String>) -> Incident {
        Incident { address, message: message.into(), help: None, cause: None }
    }

    pub fn help(self, help: impl Into<String>) -> Incident {
        Incident { help: Some(help.into()), ..self }
    }
}
