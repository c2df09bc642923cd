//! Why an instruction cannot run, and how to tell a person.

use tenon_machine::Incident;

use crate::{Model, table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    EndOfMemory,
    UnknownOpcode(u8),
    NotPlainSic(u8),
    Supervisor(u8),
    Register(u8),
    BaseAndPc,
    RelativeFormat4,
    Indexed,
    Address(i32),
    JumpTarget(i32),
    DivisionByZero,
    FloatOverflow,
    DeviceNumber(i32),
}

const NO_HALT: &str = "the program may have run into its data: end it with RSUB or `HALT J HALT`";

impl Fault {
    #[cold]
    pub fn incident(self, address: u32, model: Model) -> Incident {
        let incident = |message: &str| Incident::new(address.into(), message);
        let outside = |what: &str, target: i32| {
            let (target, last) = (target & 0xFF_FFFF, model.memory() - 1);
            incident(&format!("{what} {target:06X}, outside memory, which ends at {last:06X}"))
        };
        match self {
            Fault::EndOfMemory => {
                incident("some time after this, the program ran off the end of memory")
                    .help(NO_HALT)
            }
            Fault::UnknownOpcode(byte) => {
                incident(&format!("unknown opcode {byte:02X}")).help(NO_HALT)
            }
            Fault::NotPlainSic(byte) => incident(&format!("{byte:02X} is no opcode of plain SIC"))
                .help("run a SIC/XE program with -m sicxe"),
            Fault::Supervisor(opcode) => {
                let name = table::decode(opcode).map_or("", |instruction| instruction.name);
                incident(&format!("{name} needs an operating system, and the simulator has none"))
            }
            Fault::Register(number) => {
                incident(&format!("there is no register {number}")).help(NO_HALT)
            }
            Fault::BaseAndPc => incident("illegal addressing: both b and p are set").help(NO_HALT),
            Fault::RelativeFormat4 => {
                incident("illegal addressing: format 4 with b or p set").help(NO_HALT)
            }
            Fault::Indexed => {
                incident("illegal addressing: an immediate or indirect operand with x set")
                    .help(NO_HALT)
            }
            Fault::Address(target) => outside("the operand is at", target),
            Fault::JumpTarget(target) => outside("the jump goes to", target),
            Fault::DivisionByZero => incident("division by zero"),
            Fault::FloatOverflow => incident("floating-point overflow"),
            Fault::DeviceNumber(number) => {
                incident(&format!("there is no device {number:X}: they go from 00 to FF"))
            }
        }
    }
}
