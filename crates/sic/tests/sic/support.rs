//! Short ways from text to modules, images and runs.

use std::collections::VecDeque;

use tenon_machine::{DeviceError, Devices, Machine};
use tenon_object::{Image, Module, records};
use tenon_sic::{Assembled, Model, Options};
use tenon_source::{Diagnostic, Diagnostics, Origin, Sources, Style, Text};

/// The files of one test, and what is said about them.
#[derive(Default)]
pub struct Job {
    pub sources: Sources,
    pub diagnostics: Diagnostics,
}

impl Job {
    pub fn assemble(&mut self, source: impl AsRef<[u8]>, options: Options) -> Option<Assembled> {
        let text = Text::decode(source.as_ref().to_vec());
        let file = self.sources.add("test.asm", text, Origin::Input).unwrap();
        tenon_sic::assemble(&file, options, &mut self.sources, &mut self.diagnostics)
    }

    pub fn read(&mut self, object: impl AsRef<[u8]>) -> Option<Module> {
        let text = Text::decode(object.as_ref().to_vec());
        let file = self.sources.add("test.obj", text, Origin::Input).unwrap();
        records::read(&file, &mut self.diagnostics)
    }

    pub fn link(&mut self, modules: &[Module], at: Option<u64>) -> Option<Image> {
        let options = tenon_link::Options { at, memory: Model::Xe.memory() };
        tenon_link::link(modules, options, &mut self.diagnostics)
    }

    /// Each diagnostic's line, and its message and helps on one line.
    pub fn said(&mut self) -> Vec<(usize, String)> {
        let describe = |diagnostic: Diagnostic| {
            assert!(diagnostic.render(&self.sources, Style::Plain).contains(": "));
            let line = diagnostic.span().and_then(|span| self.sources.line_of(span));
            let (severity, helps) = (diagnostic.severity(), diagnostic.helps().join("; "));
            (
                line.map_or(0, |line| line.1),
                format!("{severity:?}: {}; {helps}", diagnostic.message()),
            )
        };
        self.diagnostics.take().into_iter().map(describe).collect()
    }
}

pub fn object_text(module: &Module) -> String {
    String::from_utf8_lossy(&records::write(module)).into()
}

/// Every device reads from one queue and writes to one list.
#[derive(Debug, Default, PartialEq)]
pub struct Tape {
    pub input: VecDeque<u8>,
    pub output: Vec<u8>,
}

impl Devices for Tape {
    fn read(&mut self, _: u8) -> Result<Option<u8>, DeviceError> {
        Ok(self.input.pop_front())
    }

    fn write(&mut self, _: u8, byte: u8) -> Result<(), DeviceError> {
        self.output.push(byte);
        Ok(())
    }

    fn flush(&mut self) -> Result<(), DeviceError> {
        Ok(())
    }
}

pub fn registers(machine: &dyn Machine) -> Vec<(&'static str, u64)> {
    let names = machine.description().registers.iter().map(|register| register.name);
    names.enumerate().map(|(index, name)| (name, machine.register(index))).collect()
}
