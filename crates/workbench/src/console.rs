//! The page as every device of the machine: what the user types, and a record of what has passed.
//!
//! The record follows the debugger's tapes, so going back takes output off the page, and going
//! forwards again puts it back.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use tenon_machine::debug::Debugger;
use tenon_machine::{DeviceError, Devices};

/// How much of the record is kept, and how many of its lines are shown.
const MOST_BYTES: usize = 1 << 16;
const MOST_LINES: usize = 1000;

#[derive(Default)]
pub struct Console {
    /// The device that the program is waiting to read.
    pub awaited: Option<u8>,
    /// Set with that, to interrupt the debugger.
    pub is_starved: Arc<AtomicBool>,
    /// Whether the page has the record as it is.
    pub is_sent: bool,
    /// What is typed and not yet read, for whichever device asks first. `None` ends the input.
    typed: VecDeque<Option<u8>>,
    record: VecDeque<Transfer>,
    streams: BTreeMap<Stream, Counts>,
}

/// A device, and whether the program writes to it.
type Stream = (u8, bool);

struct Transfer {
    stream: Stream,
    /// Its place on that stream's tape.
    index: usize,
    byte: Option<u8>,
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Counts {
    /// How many transfers there have been, and how many when the last motion ended.
    all: usize,
    settled: usize,
    /// How many come before the present step.
    past: usize,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Transcript {
    /// Each stretch's device, whether it is output, and its text.
    stretches: Vec<(u8, bool, String)>,
    is_cut: bool,
    unread: String,
}

impl Console {
    pub fn stop_waiting(&mut self) {
        self.awaited = None;
        self.is_starved.store(false, Ordering::Relaxed);
    }

    /// For a new run, which is to get what has been typed ahead.
    pub fn forget_transfers(&mut self) {
        *self = Console { typed: std::mem::take(&mut self.typed), ..Console::default() };
    }

    pub fn add_input(&mut self, bytes: impl Iterator<Item = Option<u8>>) {
        self.typed.extend(bytes);
        self.is_sent = false;
        self.stop_waiting();
    }

    /// Brings the record into line with the tapes, after a motion.
    pub fn settle(&mut self, debugger: &Debugger) {
        for (&stream, counts) in &mut self.streams {
            let ahead =
                debugger.transfers_ahead(stream.0).map(|both| both[usize::from(stream.1)].clone());
            let ahead = ahead.unwrap_or(counts.all..counts.all);
            // A program that has gone back and then writes something else cuts its tape short.
            let cut = counts.all.saturating_sub(ahead.end);
            if cut > 0 {
                let gone = counts.settled.saturating_sub(cut)..counts.settled;
                self.record.retain(|it| it.stream != stream || !gone.contains(&it.index));
                let later = |it: &&mut Transfer| it.stream == stream && it.index >= gone.end;
                self.record.iter_mut().filter(later).for_each(|it| it.index -= gone.len());
            }
            let now = Counts { all: ahead.end, settled: ahead.end, past: ahead.start };
            self.is_sent &= std::mem::replace(counts, now) == now;
        }
    }

    pub fn transcript(&self) -> Transcript {
        let is_past = |it: &&Transfer| it.index < self.streams[&it.stream].past;
        let past: Vec<_> = self.record.iter().filter(is_past).collect();
        let mut line_ends = (0..past.len()).rev().filter(|&at| past[at].byte == Some(b'\n'));
        let start = line_ends.nth(MOST_LINES).map_or(0, |end| end + 1);
        let stretch = |run: &[&Transfer]| {
            (run[0].stream.0, run[0].stream.1, text(run.iter().map(|it| it.byte)))
        };
        Transcript {
            stretches: past[start..].chunk_by(|a, b| a.stream == b.stream).map(stretch).collect(),
            is_cut: start > 0 || self.record.len() == MOST_BYTES,
            unread: text(self.typed.iter().copied().take(MOST_BYTES)),
        }
    }

    fn note(&mut self, stream: Stream, byte: Option<u8>) {
        let counts = self.streams.entry(stream).or_default();
        if self.record.len() == MOST_BYTES {
            self.record.pop_front();
        }
        self.record.push_back(Transfer { stream, index: counts.all, byte });
        counts.all += 1;
    }
}

impl Devices for Console {
    /// With nothing typed, the read is given up as after Ctrl-C, and can be tried again.
    fn read(&mut self, device: u8) -> Result<Option<u8>, DeviceError> {
        let Some(byte) = self.typed.pop_front() else {
            self.awaited = Some(device);
            self.is_starved.store(true, Ordering::Relaxed);
            return Err(DeviceError::Failed("nothing has been typed".into()));
        };
        self.note((device, false), byte);
        Ok(byte)
    }

    fn write(&mut self, device: u8, byte: u8) -> Result<(), DeviceError> {
        self.note((device, true), Some(byte));
        Ok(())
    }

    fn flush(&mut self) -> Result<(), DeviceError> {
        Ok(())
    }
}

/// A control character is shown by its picture, and the end of input by that of Ctrl-D.
fn text(bytes: impl Iterator<Item = Option<u8>>) -> String {
    let bytes: Vec<_> = bytes.map(|byte| byte.unwrap_or(4)).collect();
    let visible = |character| match character {
        '\n' | '\t' | ' '.. => character,
        _ => char::from_u32(0x2400 + u32::from(character)).unwrap_or(character),
    };
    String::from_utf8_lossy(&bytes).replace("\r\n", "\n").chars().map(visible).collect()
}
