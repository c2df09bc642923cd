//! Runs a program an instruction at a time, and tells what each one changed.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use foldhash::HashMap;
use tenon_source::{Columns, Sources};

use crate::{DeviceError, Devices, Place, Program, Stop};

const BYTES_SHOWN: usize = 40;

#[derive(Default)]
pub struct Tracer {
    /// By address: the columns that say where the instruction is and what it is.
    columns: HashMap<u64, Box<str>>,
    /// The addresses of the code's space that the program has written. Their source is out of date.
    written: BTreeSet<u64>,
    registers: Vec<u64>,
}

impl Tracer {
    /// Runs one instruction and, if it did run, adds a line to `text`.
    pub fn step(
        &mut self,
        program: &mut Program,
        sources: &Sources,
        devices: &mut dyn Devices,
        text: &mut String,
    ) -> Stop {
        let (description, steps) = (program.machine.description(), program.machine.steps());
        let start = text.len();
        text.number(steps + 1, 6).blanks(2).text(self.columns(program, sources));
        let machine = &mut *program.machine;
        self.registers.clear();
        self.registers
            .extend((0..description.registers.len()).map(|index| machine.register(index)));
        let (store, mut tap) = (machine.next_store(), Tap { devices, transfers: Vec::new() });
        let stop = machine.run(1, &mut tap);
        if machine.steps() == steps {
            text.truncate(start);
            return stop;
        }
        let counter = description.program_counter();
        for (index, (register, &old)) in
            description.registers.iter().zip(&self.registers).enumerate()
        {
            if machine.register(index) != old && Some(index) != counter {
                let place = Place::Register(index);
                _ = write!(text, "  {} = {}", register.name, place.value(machine));
                text.extend(place.in_words(machine).map(|words| format!(" ({words})")));
            }
        }
        if let Some(cells) = store {
            let value = Place::Memory(cells).value(machine);
            _ = write!(text, "  {} = {value}", program.memory(cells));
            self.written.extend(cells.range().filter(|_| cells.space == 0));
        }
        text.extend(tap.transfers.iter().map(Transfer::to_string));
        text.end_row();
        stop
    }

    fn columns(&mut self, program: &Program, sources: &Sources) -> &str {
        let address = program.machine.program_counter();
        let columns = |statement: String| {
            let line = program.line(address, sources).unwrap_or_default();
            let mut row = String::with_capacity(56);
            row.left(&program.address(0, address), 20).blanks(2).left(&line, 14).blanks(2);
            row.left(&statement, 18);
            row.into_boxed_str()
        };
        let length = program.machine.instruction(address).map_or(1, |found| found.length);
        if self.written.range(address..address + length).next().is_some() {
            self.columns.insert(address, columns(program.disassembly(address)));
        }
        self.columns.entry(address).or_insert_with(|| columns(program.statement(address, sources)))
    }
}

/// The start of what one instruction has moved to or from one device.
struct Transfer {
    device: u8,
    verb: &'static str,
    bytes: Vec<u8>,
}

impl fmt::Display for Transfer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "  device {:02X} {} ", self.device, self.verb)?;
        match &self.bytes[..] {
            [] => write!(f, "its end"),
            bytes if bytes.len() <= BYTES_SHOWN => write!(f, "'{}'", bytes.escape_ascii()),
            bytes => write!(f, "'{}'...", bytes[..BYTES_SHOWN].escape_ascii()),
        }
    }
}

/// Notes the bytes that pass.
struct Tap<'a> {
    devices: &'a mut dyn Devices,
    transfers: Vec<Transfer>,
}

impl Tap<'_> {
    fn note(&mut self, device: u8, verb: &'static str, byte: Option<u8>) {
        match self.transfers.iter_mut().find(|it| (it.device, it.verb) == (device, verb)) {
            Some(known) if known.bytes.len() > BYTES_SHOWN => {}
            Some(known) => known.bytes.extend(byte),
            None => self.transfers.push(Transfer { device, verb, bytes: Vec::from_iter(byte) }),
        }
    }
}

impl Devices for Tap<'_> {
    fn read(&mut self, device: u8) -> Result<Option<u8>, DeviceError> {
        let byte = self.devices.read(device)?;
        self.note(device, "gives", byte);
        Ok(byte)
    }

    fn is_ready(&mut self, device: u8) -> bool {
        self.devices.is_ready(device)
    }

    fn write(&mut self, device: u8, byte: u8) -> Result<(), DeviceError> {
        self.note(device, "takes", Some(byte));
        self.devices.write(device, byte)
    }

    fn flush(&mut self) -> Result<(), DeviceError> {
        self.devices.flush()
    }
}
