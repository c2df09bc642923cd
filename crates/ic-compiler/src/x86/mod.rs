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
use self::registers::{RBP, RBX};
pub use self::writer::assembly;
use crate::Options;
use crate::ir::{Function, Loops};

/// A method whose values all have their places, with the analyses that chose them.
pub struct Allocated {
    function: Function,
    loops: Loops,
    liveness: Liveness,
    frame: Frame,
}

/// The graph comes apart, since it is large and only a student has any more use for it.
pub fn allocate(mut function: Function, options: &Options) -> (Allocated, Interference) {
    select::select(&mut function);
    let loops = Loops::new(&function);
    let weights = pressure::weights(&function, &loops);
    let liveness = Liveness::new(&function, pressure::residents(&function, &loops, &weights));
    let mut interference = Interference::new(&function, &loops, &liveness);
    // gdb steps over a prologue only if it starts by saving and setting `%rbp`, and `%rbx` would be
    // saved before that.
    if options.shows_variables() {
        interference
            .forbidden
            .iter_mut()
            .for_each(|set| [RBX, RBP].into_iter().for_each(|it| set.insert(it)));
    }
    let colours = colour::colour(&interference, &weights);
    let mut frame = Frame::new(&function, &colours, &liveness.is_resident);
    if options.shows_variables() {
        frame.saved.insert(RBP);
    }
    (Allocated { function, loops, liveness, frame }, interference)
}
