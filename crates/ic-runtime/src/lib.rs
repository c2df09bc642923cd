//! The run time of compiled IC programs. `runtime.ic` has the heap, the collector, the Library and
//! the faults, and `start.s` the little that IC cannot say.

/// In GNU syntax. It follows a program's own assembly language, in the same file.
pub const ASSEMBLY: &str =
    concat!(include_str!(concat!(env!("OUT_DIR"), "/runtime.s")), include_str!("start.s"));
