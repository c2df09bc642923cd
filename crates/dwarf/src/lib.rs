//! Line tables and call-frame information, as an assembler writes them for its user.
//!
//! A front end records rows and rules while it reads. They are written once the code has been laid
//! out, so every distance in them is a plain number. The choices that DWARF leaves open are made
//! as GNU as makes them.

mod files;
mod frames;
mod lines;
mod rules;
mod unit;
mod writer;

pub use files::Files;
pub use frames::{Frame, FrameFormat, FrameSection, Pointer, write_frames};
pub use lines::{LineTable, Row, View};
pub use rules::{Rule, write_advance};
pub use unit::{Function, Unit, UnitSections};

/// What every section of one object's debug information agrees on.
#[derive(Clone, Copy)]
pub struct Format<'a> {
    /// 2 to 5.
    pub version: u8,
    pub address_size: u8,
    /// The folder that relative paths start from.
    pub folder: &'a [u8],
    /// Starts of paths, and what to write in their place. The last that applies wins.
    pub prefix_map: &'a [(Vec<u8>, Vec<u8>)],
}

impl Format<'_> {
    fn remap(&self, path: &[u8]) -> Vec<u8> {
        let mapped =
            |(old, new): &(Vec<u8>, Vec<u8>)| Some([new, path.strip_prefix(&**old)?].concat());
        self.prefix_map.iter().rev().find_map(mapped).unwrap_or_else(|| path.to_vec())
    }
}
