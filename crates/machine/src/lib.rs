//! What every simulator offers, so that the tools above it name no machine.
//!
//! A [`Machine`] is plain state. All that comes from outside passes through the [`Devices`] that
//! each call of [`Machine::run`] borrows, so the same state and input always give the same run. The
//! exception is a real process, which is [`Live`].

mod condition;
pub mod debug;
mod description;
mod devices;
mod keyboard;
mod machine;
mod place;
mod profile;
mod program;
mod screen;
pub mod script;
mod source_map;
mod trace;

pub use condition::{Condition, Operand};
pub use description::{Description, Notation, Part, Register, Space, Stack};
pub use devices::{DeviceError, Devices, HostDevices, Streams, parse_device};
pub use keyboard::Keyboard;
pub use machine::{
    Incident, Instruction, Landing, Live, Machine, Region, Role, Snapshot, Stop, Traps,
};
pub use place::{Cells, Number, Place, parse_number};
pub use profile::Profile;
pub use program::Program;
pub use screen::{Screen, TextScreen};
pub use source_map::SourceMap;
pub use trace::Tracer;
