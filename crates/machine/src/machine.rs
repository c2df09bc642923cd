use crate::{Description, DeviceError, Devices};

/// A computer with a program in it. Registers and spaces go by their index in its [`Description`].
pub trait Machine {
    fn description(&self) -> &'static Description;

    /// Runs at most `budget` instructions. Cutting a run into several changes nothing.
    fn run(&mut self, budget: u64, devices: &mut dyn Devices) -> Stop;

    /// How many instructions have run. One that faults does not count.
    fn steps(&self) -> u64;

    /// The bits of a register, zero-extended.
    fn register(&self, index: usize) -> u64;

    /// Sets a register to `bits`, which fit it.
    fn set_register(&mut self, index: usize, bits: u64);

    /// The bits of one cell. The address lies inside the space.
    fn read(&self, space: usize, address: u64) -> u64;

    /// Sets one cell from outside the program, be it code, ROM or a device's.
    fn write(&mut self, space: usize, address: u64, bits: u64);
}

/// Why [`Machine::run`] returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    BudgetSpent,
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
}

impl Incident {
    #[cold]
    pub fn new(address: u64, message: impl Into<String>) -> Incident {
        Incident { address, message: message.into(), help: None }
    }

    pub fn help(self, help: impl Into<String>) -> Incident {
        Incident { help: Some(help.into()), ..self }
    }
}
