//! A record of all that has passed through the devices, so that a stretch can run again.
//!
//! Running again, a program reads what it read before, and what it writes again is not sent twice.

use std::collections::VecDeque;
use std::ops::Range;

use crate::{DeviceError, Devices};

const DEVICES: usize = 256;

/// For each device a tape of what was read, and then for each a tape of what was written.
pub(super) struct Tapes(Vec<Tape>);

/// How far the program has come on each tape.
pub(super) struct Positions(Vec<usize>);

#[derive(Clone, Default)]
struct Tape {
    bytes: VecDeque<Option<u8>>,
    /// How many bytes have been dropped from the front.
    forgotten: usize,
    /// An index into `bytes`.
    next: usize,
}

impl Tapes {
    pub fn new() -> Tapes {
        Tapes(vec![Tape::default(); 2 * DEVICES])
    }

    /// How many transfers they hold.
    pub fn len(&self) -> usize {
        self.0.iter().map(|tape| tape.bytes.len()).sum()
    }

    /// For reading a device and for writing it: from the present to the end of the tape.
    pub fn ahead(&self, device: u8) -> [Range<usize>; 2] {
        let tapes = [0, DEVICES].map(|first| &self.0[first + usize::from(device)]);
        tapes.map(|tape| tape.forgotten + tape.next..tape.forgotten + tape.bytes.len())
    }

    pub fn positions(&self) -> Positions {
        Positions(self.0.iter().map(|tape| tape.forgotten + tape.next).collect())
    }

    pub fn wind_to(&mut self, positions: &Positions) {
        for (tape, position) in self.0.iter_mut().zip(&positions.0) {
            tape.next = position - tape.forgotten;
        }
    }

    pub fn forget_before(&mut self, positions: &Positions) {
        for (tape, &position) in self.0.iter_mut().zip(&positions.0) {
            let count = position - tape.forgotten;
            tape.bytes.drain(..count);
            (tape.forgotten, tape.next) = (position, tape.next - count);
        }
    }
}

/// The tapes, and the real devices for what lies past their ends.
pub(super) struct Deck<'a> {
    pub tapes: &'a mut Tapes,
    pub devices: &'a mut dyn Devices,
}

impl Devices for Deck<'_> {
    fn read(&mut self, device: u8) -> Result<Option<u8>, DeviceError> {
        let tape = &mut self.tapes.0[usize::from(device)];
        if tape.next == tape.bytes.len() {
            tape.bytes.push_back(self.devices.read(device)?);
        }
        tape.next += 1;
        Ok(tape.bytes[tape.next - 1])
    }

    fn write(&mut self, device: u8, byte: u8) -> Result<(), DeviceError> {
        let tape = &mut self.tapes.0[DEVICES + usize::from(device)];
        if tape.bytes.get(tape.next) != Some(&Some(byte)) {
            self.devices.write(device, byte)?;
            tape.bytes.truncate(tape.next);
            tape.bytes.push_back(Some(byte));
        }
        tape.next += 1;
        Ok(())
    }

    fn flush(&mut self) -> Result<(), DeviceError> {
        self.devices.flush()
    }
}
