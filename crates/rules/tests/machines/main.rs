//! The disassembler and the simulator of CPUs that rules describe.

mod arithmetic;
mod disassembly;
mod semantics;
mod shipped;

use std::io;
use std::sync::Arc;

use tenon_machine::{HostDevices, Place, Program, Stop, Streams};
use tenon_rules::{Assembly, Context, Host, Options};
use tenon_source::{Diagnostics, Origin, SourceFile, Sources, Style, Text};

struct NoFiles;

impl Host for NoFiles {
    fn read(&mut self, _: &str) -> io::Result<Text> {
        Err(io::ErrorKind::NotFound.into())
    }
}

/// Does a job on a source, and gives its result or its errors.
fn with<T>(
    source: &str,
    job: impl FnOnce(&[Arc<SourceFile>], Context) -> Option<T>,
) -> Result<T, String> {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let file = sources.add("a.asm", Text::decode(source.as_bytes().to_vec()), Origin::Input);
    let (options, host) = (&Options { keeps_pieces: true, ..Options::default() }, &mut NoFiles);
    let context = Context { options, host, sources: &mut sources, diagnostics: &mut diagnostics };
    let result = job(&[file.unwrap()], context);
    result.ok_or_else(|| {
        diagnostics.take().iter().map(|it| it.render(&sources, Style::Plain)).collect()
    })
}

fn assemble(source: &str) -> Result<Assembly, String> {
    with(source, tenon_rules::assemble)
}

fn load(source: &str) -> Result<Program, String> {
    with(source, |files, Context { options, host, sources, diagnostics }| {
        let assembly =
            tenon_rules::assemble(files, Context { options, host, sources, diagnostics })?;
        tenon_rules::load(assembly, sources, diagnostics)
    })
}

/// Runs in slices of `slice` instructions, and gives why it stopped and what it printed.
fn run_sliced(program: &mut Program, input: &str, slice: u64) -> (Stop, String) {
    let (input, mut output, error) = (&mut input.as_bytes(), Vec::new(), &mut io::sink());
    let mut devices = HostDevices::new(Streams { input, output: &mut output, error }, [].into());
    let mut stops = (0..(1 << 24) / slice).map(|_| program.machine.run(slice, &mut devices));
    let stop = stops.find(|stop| *stop != Stop::BudgetSpent).unwrap_or(Stop::BudgetSpent);
    drop(devices);
    (stop, String::from_utf8_lossy(&output).into())
}

/// What a program prints, with the fault that ends it if one does. Blocks and single steps must agree.
#[track_caller]
fn run(source: &str, input: &str) -> String {
    let [whole, stepped] = [1 << 24, 1].map(|slice| {
        let mut program = load(source).unwrap_or_else(|errors| panic!("{errors}"));
        let result = run_sliced(&mut program, input, slice);
        (result, program.machine.steps(), program.machine.program_counter())
    });
    assert_eq!(whole, stepped);
    match whole.0 {
        (Stop::Halted, output) => output,
        (Stop::Fault(fault), output) => format!("{output}[{} at {}]", fault.message, fault.address),
        other => panic!("{other:?}"),
    }
}

fn place(program: &Program, name: &str) -> Place {
    Place::parse(name, program.machine.description(), &program.map).unwrap()
}

fn show(program: &Program, name: &str) -> u64 {
    place(program, name).read(&*program.machine)
}

fn shipped(machine: &str, program: &str) -> String {
    format!("#include \"<std>/cpu/{machine}.asm\"\n{program}\n")
}
