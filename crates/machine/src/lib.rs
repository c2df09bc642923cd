//! What every simulator offers, so that the tools above it name no machine.
//!
//! A [`Machine`] is plain state. All that comes from outside passes through the [`Devices`] that
//! each call of [`Machine::run`] borrows, so the same state and input always give the same run.

mod description;
mod devices;
mod machine;
mod place;
mod program;
mod screen;
mod source_map;

pub use description::{Description, Notation, Register, Space};
pub use devices::{DeviceError, Devices, HostDevices, Streams};
pub use machine::{Incident, Machine, Stop};
pub use place::{Cells, Place, parse_number};
pub use program::Program;
pub use screen::Screen;
pub use source_map::SourceMap;
