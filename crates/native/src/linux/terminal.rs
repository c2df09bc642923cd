//! The standard streams of a process under the debugger, joined to [`Devices`] 0, 1 and 2.
//!
//! Input and output are a pseudo-terminal, so that the C library sends each line as it is printed,
//! and a prompt before it reads. Nothing is ever typed on that terminal: the debugger answers each
//! `read` itself, and so takes from the device only when the program asks.

use std::collections::VecDeque;
use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};
use tenon_machine::{DeviceError, Devices};

const INPUT: u8 = 0;
const OUTPUTS: [u8; 2] = [1, 2];

const CHUNK: usize = 4096;
/// More than a terminal or a pipe holds. Only a child of the program can keep either full.
const MOST_CHUNKS: usize = 64;
/// The most bytes that one `read` gets.
const LONGEST_READ: u64 = 1 << 20;

pub struct Terminal {
    /// This side's ends of standard output and standard error.
    readers: [OwnedFd; 2],
    /// The program's ends. While they are open, this side's never hang up.
    writers: [OwnedFd; 2],
    /// Input that the program is yet to get.
    pub unread: VecDeque<u8>,
    /// Output that its device is yet to take.
    pub unsent: VecDeque<(u8, u8)>,
}

impl Terminal {
    pub fn open() -> io::Result<Terminal> {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let near = openpt(flags)?;
        unlockpt(&near)?;
        let far = ioctl_tiocgptpeer(&near, flags)?;
        let mut modes = tcgetattr(&far)?;
        modes.make_raw();
        // A child of the program finds the end of input, and does not wait for ever.
        modes.special_codes[SpecialCodeIndex::VMIN] = 0;
        tcsetattr(&far, OptionalActions::Now, &modes)?;
        let (reader, writer) = io::pipe()?;
        Ok(Terminal {
            readers: [near, reader.into()],
            writers: [far, writer.into()],
            unread: VecDeque::new(),
            unsent: VecDeque::new(),
        })
    }

    /// Standard input, output and error, for the program.
    pub fn streams(&self) -> io::Result<[OwnedFd; 3]> {
        let [terminal, error] = &self.writers;
        Ok([terminal.try_clone()?, terminal.try_clone()?, error.try_clone()?])
    }

    pub fn is_at(&self, path: &Path) -> bool {
        let own = rustix::fs::fstat(&self.writers[0]);
        fs::metadata(path).is_ok_and(|found| own.is_ok_and(|own| own.st_rdev == found.rdev()))
    }

    /// Hands on all that the program has written. If there is nothing, waits that long for some.
    pub fn deliver(
        &mut self,
        mut patience: Duration,
        devices: &mut dyn Devices,
    ) -> Result<(), DeviceError> {
        for _ in 0..MOST_CHUNKS {
            self.collect(std::mem::take(&mut patience));
            if self.unsent.is_empty() {
                break;
            }
            while let Some(&(device, byte)) = self.unsent.front() {
                devices.write(device, byte)?;
                self.unsent.pop_front();
            }
        }
        Ok(())
    }

    fn collect(&mut self, patience: Duration) {
        let mut asked = self.readers.each_ref().map(|reader| PollFd::new(reader, PollFlags::IN));
        _ = poll(&mut asked, Some(&Timespec::try_from(patience).unwrap_or_default()));
        for (reader, device) in asked.iter().zip(OUTPUTS) {
            if reader.revents().contains(PollFlags::IN) {
                let mut chunk = [0; CHUNK];
                let size = rustix::io::read(reader, &mut chunk).unwrap_or(0);
                self.unsent.extend(chunk[..size].iter().map(|&byte| (device, byte)));
            }
        }
    }

    /// Gets the input for a `read` of so many bytes: a line, and any more that is at hand.
    pub fn fill(&mut self, wanted: u64, devices: &mut dyn Devices) -> Result<(), DeviceError> {
        while (self.unread.len() as u64) < wanted.min(LONGEST_READ)
            && (self.unread.back() != Some(&b'\n') || devices.is_ready(INPUT))
            && let Some(byte) = devices.read(INPUT)?
        {
            self.unread.push_back(byte);
        }
        Ok(())
    }
}
