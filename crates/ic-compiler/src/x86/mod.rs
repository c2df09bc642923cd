//! The back end, for x86-64 Linux.

mod coalesce;
mod code;
mod colour;
mod debug_info;
mod emit;
mod frame;
mod interference;
mod liveness;
mod objects;
mod peephole;
mod pressure;
mod registers;
mod select;
mod show;
mod tables;
mod writer;

use self::frame::Frame;
use self::interference::Interference;
use self::liveness::Liveness;
pub use self::objects::field_offset;
pub use self::writer::assembly;
use crate::ir::{Function, Loops};

/// A method whose values all have their places, with the analyses that chose them.
pub struct Allocated {
    function: Function,
    loops: Loops,
    liveness: Liveness,
    interference: Interference,
    frame: Frame,
}

pub fn allocate(mut function: Function) -> Allocated {
    select::select(&mut function);
    let loops = Loops::new(&function);
    let weights = pressure::weights(&function, &loops);
    let liveness = Liveness::new(&function, pressure::residents(&function, &loops, &weights));
    let interference = Interference::new(&function, &loops, &liveness);
    let colours = colour::colour(&interference, &weights);
    let frame = Frame::new(&function, &colours, &liveness.is_resident);
    Allocated { function, loops, liveness, interference, frame }
}
