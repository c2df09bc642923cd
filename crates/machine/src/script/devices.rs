//! The devices of a program under test. They lie in memory, so that a test leaves no file behind
//! and several can run at once.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use tenon_source::Diagnostic;

use super::Host;
use crate::devices::device_file;
use crate::{DeviceError, Devices};

/// How much may wait in one device, to be read or to be checked.
const MOST_BYTES: usize = 64 << 20;
/// How much of a line is shown on each side of a difference.
const CONTEXT: usize = 60;

#[derive(Default)]
pub(super) struct Buffers {
    inputs: BTreeMap<u8, VecDeque<u8>>,
    outputs: BTreeMap<u8, Vec<u8>>,
}

impl Buffers {
    pub fn add_input(&mut self, device: u8, bytes: &[u8]) -> Result<(), Diagnostic> {
        let input = self.inputs.entry(device).or_default();
        if input.len() + bytes.len() > MOST_BYTES {
            return Err(Diagnostic::error(format!(
                "more than {} MiB of input is waiting",
                MOST_BYTES >> 20
            )));
        }
        input.extend(bytes);
        Ok(())
    }

    /// Checks all that has been written to a device since the last check.
    pub fn expect(&mut self, device: u8, expected: &[u8]) -> Result<(), Diagnostic> {
        let found = self.outputs.remove(&device).unwrap_or_default();
        if found == expected {
            return Ok(());
        }
        let same = &found[..found.iter().zip(expected).take_while(|(a, b)| a == b).count()];
        let start = same.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let (line, column) =
            (same.iter().filter(|&&byte| byte == b'\n').count() + 1, same.len() - start + 1);
        let [wanted, got] = [expected, &found].map(|bytes| {
            let rest = bytes[same.len()..]
                .split_inclusive(|&byte| byte == b'\n')
                .next()
                .unwrap_or_default();
            let shown =
                start.max(same.len().saturating_sub(CONTEXT))..same.len() + rest.len().min(CONTEXT);
            let end = if rest.is_empty() { " and no more" } else { "" };
            format!("\"{}\"{end}", bytes[shown].escape_ascii())
        });
        let error = Diagnostic::error(format!(
            "device {device:02X}, line {line}, column {column}: expected {wanted}, but got {got}"
        ));
        let plain = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(['\r', '\u{FEFF}'], "");
        let has_marks = expected.iter().any(|byte| matches!(byte, b'\r' | 0xEF));
        let help = "only line ends or a byte-order mark differ: save the file with LF and no mark";
        Err(if has_marks && plain(expected) == plain(&found) { error.help(help) } else { error })
    }
}

/// The buffers, and the script's folder for a device that it gave no input.
pub(super) struct TestDevices<'a> {
    pub buffers: &'a mut Buffers,
    pub folder: &'a Path,
    pub host: &'a mut dyn Host,
}

impl Devices for TestDevices<'_> {
    fn read(&mut self, device: u8) -> Result<Option<u8>, DeviceError> {
        if device != 0 && !self.buffers.inputs.contains_key(&device) {
            let path = self.folder.join(device_file(device));
            let bytes = self.host.read(&path).map_err(|error| {
                DeviceError::Failed(format!(
                    "the script gives device {device:02X} no input, and {} cannot be read: {error}",
                    path.display()
                ))
            })?;
            self.buffers.inputs.insert(device, bytes.iter().copied().collect());
        }
        Ok(self.buffers.inputs.get_mut(&device).and_then(VecDeque::pop_front))
    }

    fn is_ready(&mut self, _: u8) -> bool {
        true
    }

    fn write(&mut self, device: u8, byte: u8) -> Result<(), DeviceError> {
        let output = self.buffers.outputs.entry(device).or_default();
        if output.len() == MOST_BYTES {
            return Err(DeviceError::Failed(format!(
                "device {device:02X} has been given {} MiB",
                MOST_BYTES >> 20
            )));
        }
        output.push(byte);
        Ok(())
    }

    fn flush(&mut self) -> Result<(), DeviceError> {
        Ok(())
    }
}
