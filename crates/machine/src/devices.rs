//! Numbered devices that move one byte at a time.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

/// How much output to a file may wait to be written.
const MOST_PENDING: usize = 1 << 16;

/// The devices that are the standard streams.
const INPUT: u8 = 0;
const OUTPUT: u8 = 1;
const ERROR: u8 = 2;

/// The world outside a machine.
pub trait Devices {
    /// The next byte, or nothing at the end of input.
    fn read(&mut self, device: u8) -> Result<Option<u8>, DeviceError>;

    /// Whether the next byte, or the end, can be read without waiting for a person. A program that
    /// asks for many bytes at once gets more than one line only if so.
    fn is_ready(&mut self, _device: u8) -> bool {
        false
    }

    fn write(&mut self, device: u8, byte: u8) -> Result<(), DeviceError>;

    /// Delivers all that was written.
    fn flush(&mut self) -> Result<(), DeviceError>;

    /// Goes back to the start of each device that has one, for a new run. All has been flushed.
    fn rewind(&mut self) {}
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeviceError {
    /// The reader of a pipe has gone.
    Closed,
    Failed(String),
}

/// What the caller gives as devices 0, 1 and 2.
pub struct Streams<'a> {
    pub input: &'a mut dyn Read,
    pub output: &'a mut dyn Write,
    pub error: &'a mut dyn Write,
}

/// Devices 0, 1 and 2 are streams, and any other is a file such as `F1.dev`. A file is opened on
/// first use, has one position for reading and writing, and is never cut short.
pub struct HostDevices<'a> {
    input: BufReader<&'a mut dyn Read>,
    output: io::BufWriter<&'a mut dyn Write>,
    error: &'a mut dyn Write,
    paths: BTreeMap<u8, PathBuf>,
    files: BTreeMap<u8, DeviceFile>,
    is_input: &'a dyn Fn(&Path) -> bool,
}

impl<'a> HostDevices<'a> {
    /// `paths` names the files that stand for some devices, be they streams or not.
    pub fn new(streams: Streams<'a>, paths: BTreeMap<u8, PathBuf>) -> HostDevices<'a> {
        HostDevices {
            input: BufReader::new(streams.input),
            output: io::BufWriter::new(streams.output),
            error: streams.error,
            paths,
            files: BTreeMap::new(),
            is_input: &|_| false,
        }
    }

    /// Makes it an error to write to the files that `is_input` knows as the program's own.
    pub fn sparing(self, is_input: &'a dyn Fn(&Path) -> bool) -> HostDevices<'a> {
        HostDevices { is_input, ..self }
    }

    /// The stream that a device is, if it is one. The path `-` means `usual`.
    fn stream(&self, device: u8, usual: u8) -> Option<u8> {
        match self.paths.get(&device) {
            Some(path) => (path == "-").then_some(usual),
            None => (device <= ERROR).then_some(device),
        }
    }

    /// Each device has a position of its own, so two on one file would spoil it for each other.
    #[cold]
    fn check_writable(&self, device: u8) -> io::Result<()> {
        let path = path_of(&self.paths, device);
        if (self.is_input)(&path) {
            return Err(io::Error::other("it holds the program itself"));
        }
        let plain_file = |path: &Path| path.canonicalize().ok().filter(|path| path.is_file());
        let own = plain_file(&path);
        let is_sharing = |&&other: &&u8| {
            other != device && own.is_some() && plain_file(&path_of(&self.paths, other)) == own
        };
        match self.paths.keys().chain(self.files.keys()).find(is_sharing) {
            Some(other) => Err(io::Error::other(format!("it is device {other:02X}'s file too"))),
            None => Ok(()),
        }
    }

    fn write_file(&mut self, device: u8, byte: u8) -> io::Result<()> {
        if self.file(device).writer.is_none() {
            self.check_writable(device)?;
        }
        self.file(device).write(byte)
    }

    fn file(&mut self, device: u8) -> &mut DeviceFile {
        match self.files.entry(device) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry
                .insert(DeviceFile { path: path_of(&self.paths, device), ..Default::default() }),
        }
    }

    #[cold]
    fn failure(&self, usual: u8, device: u8, error: &io::Error) -> DeviceError {
        if error.kind() == ErrorKind::BrokenPipe {
            return DeviceError::Closed;
        }
        let name = match self.stream(device, usual) {
            Some(stream) => {
                format!("standard {}", ["input", "output", "error"][usize::from(stream)])
            }
            None => path_of(&self.paths, device).display().to_string(),
        };
        let verb = if usual == INPUT { "read" } else { "write" };
        DeviceError::Failed(format!("cannot {verb} device {device:02X} ({name}): {error}"))
    }
}

impl Devices for HostDevices<'_> {
    fn read(&mut self, device: u8) -> Result<Option<u8>, DeviceError> {
        let byte = match self.stream(device, INPUT) {
            None => self.file(device).read(),
            Some(INPUT) => {
                // A prompt must show before the program waits for the answer.
                if self.input.buffer().is_empty() {
                    self.flush()?;
                }
                next_byte(&mut self.input)
            }
            _ => Err(io::Error::other("it is for output")),
        };
        byte.map_err(|error| self.failure(INPUT, device, &error))
    }

    fn is_ready(&mut self, device: u8) -> bool {
        self.stream(device, INPUT).is_none() || !self.input.buffer().is_empty()
    }

    fn write(&mut self, device: u8, byte: u8) -> Result<(), DeviceError> {
        let written = match self.stream(device, OUTPUT) {
            None => self.write_file(device, byte),
            Some(OUTPUT) => self.output.write_all(&[byte]),
            Some(ERROR) => self.output.flush().and_then(|()| self.error.write_all(&[byte])),
            _ => Err(io::Error::other("it is for input")),
        };
        written.map_err(|error| self.failure(OUTPUT, device, &error))
    }

    fn flush(&mut self) -> Result<(), DeviceError> {
        let files = self.files.iter_mut().map(|(&device, file)| (device, file.flush()));
        let results: Vec<_> = files.chain([(OUTPUT, self.output.flush())]).collect();
        (results.into_iter())
            .try_for_each(|(device, result)| result.map_err(|e| self.failure(OUTPUT, device, &e)))
    }

    fn rewind(&mut self) {
        self.files.clear();
    }
}

/// A device's number as users write it: in hexadecimal, with `0x` or without.
pub fn parse_device(text: &str) -> Result<u8, &'static str> {
    let digits = text.strip_prefix("0x").unwrap_or(text);
    u8::from_str_radix(digits, 16).map_err(|_| "a device is 00 to FF, in hexadecimal")
}

/// The file that stands for a device unless the user names another.
pub(crate) fn device_file(device: u8) -> PathBuf {
    format!("{device:02X}.dev").into()
}

fn path_of(paths: &BTreeMap<u8, PathBuf>, device: u8) -> PathBuf {
    paths.get(&device).cloned().unwrap_or_else(|| device_file(device))
}

fn next_byte(reader: &mut impl BufRead) -> io::Result<Option<u8>> {
    reader.bytes().next().transpose()
}

/// Opened for reading and for writing apart, so that reading needs no right to write and makes no
/// file.
#[derive(Default)]
struct DeviceFile {
    path: PathBuf,
    position: u64,
    reader: Option<BufReader<File>>,
    writer: Option<io::BufWriter<File>>,
}

impl DeviceFile {
    fn read(&mut self) -> io::Result<Option<u8>> {
        let reader = match &mut self.reader {
            Some(reader) => reader,
            None => {
                self.flush()?;
                self.writer = None;
                let file = self.at_position(File::open(&self.path)?)?;
                self.reader.insert(BufReader::new(file))
            }
        };
        let byte = next_byte(reader)?;
        self.position += u64::from(byte.is_some());
        Ok(byte)
    }

    fn write(&mut self, byte: u8) -> io::Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => {
                self.reader = None;
                let file =
                    File::options().write(true).create(true).truncate(false).open(&self.path);
                let file = self.at_position(file?)?;
                self.writer.insert(io::BufWriter::with_capacity(MOST_PENDING, file))
            }
        };
        self.position += 1;
        writer.write_all(&[byte])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.as_mut().map_or(Ok(()), Write::flush)
    }

    /// Pipes and terminals have no position.
    fn at_position(&self, mut file: File) -> io::Result<File> {
        if file.metadata()?.is_file() {
            file.seek(io::SeekFrom::Start(self.position))?;
        }
        Ok(file)
    }
}
