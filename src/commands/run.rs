use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::SIGINT;
use tenon_driver::{Program, Session};
use tenon_machine::{DeviceError, Devices, HostDevices, Place, Screen, Stop, Streams};
use tenon_source::{Diagnostic, Severity, Sources};

use crate::console::{Console, Status};
use crate::flags::{SourceFlags, assignment, number};
use crate::inputs::Inputs;
use crate::outputs;

/// How many instructions run before their output is delivered and an interrupt is looked for.
const SLICE: u64 = 1 << 22;

#[derive(clap::Args)]
pub struct Arguments {
    /// The sources and object files of one program
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Stop after this many instructions
    #[arg(long, value_name = "N", value_parser = number)]
    steps: Option<u64>,

    /// Set a register, a label or memory before the run: A=5, COUNT=3, RAM[0]=0x10
    #[arg(long, value_name = "PLACE=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,

    /// Print a register, a label or memory after the run
    #[arg(long, value_name = "PLACE")]
    show: Vec<String>,

    /// Use a file as the device with this hexadecimal number: F1=input.txt
    #[arg(long, value_name = "ID=PATH", value_parser = device)]
    device: Vec<(u8, PathBuf)>,

    /// Write a picture of the screen after the run
    #[arg(long, value_name = "OUT.png")]
    screen: Option<PathBuf>,

    #[command(flatten)]
    source: SourceFlags,
}

pub fn main(arguments: Arguments, console: &mut Console) -> Option<()> {
    let Arguments { files, steps, set, show, device, screen, source } = arguments;
    let (options, mut inputs) = (source.into_options(), Inputs::default());
    let mut session = Session::new(&options, &mut inputs);
    let program = session.open_all(&files).and_then(|opened| session.load(&opened));
    console.report(&mut session);
    let (mut program, sources) = (program?, session.sources);

    let results = set_places(&set, &mut program)
        .and_then(|()| Results::plan(&show, screen.as_deref(), &program))
        .map_err(|error| console.wrong_call(&error))
        .ok()?;
    if let Some(path) = &screen {
        console.check(outputs::check(path, &inputs))?;
    }
    let interrupted = Arc::default();
    if !show.is_empty() || screen.is_some() {
        catch_interrupt(&interrupted);
    }
    let (input, output, error) = (&mut io::stdin(), &mut io::stdout(), &mut io::stderr());
    let (paths, is_input) = (device.into_iter().collect(), |path: &Path| inputs.contains(path));
    let devices = &mut HostDevices::new(Streams { input, output, error }, paths).sparing(&is_input);
    let run = Run { program: &mut program, sources: &sources, devices, interrupted: &interrupted };
    run.until(steps.unwrap_or(u64::MAX), console)?;
    console.check(results.write(&program, &inputs))
}

fn device(text: &str) -> Result<(u8, PathBuf), String> {
    let (id, path) = assignment(text)?;
    let digits = id.strip_prefix("0x").unwrap_or(&id);
    let id = u8::from_str_radix(digits, 16).map_err(|_| "a device is 00 to FF, in hexadecimal")?;
    Ok((id, path.into()))
}

fn set_places(settings: &[(String, String)], program: &mut Program) -> Result<(), Diagnostic> {
    for (name, value) in settings {
        let place = Place::parse(name, program.machine.description(), &program.map)?;
        place.set(value, &mut *program.machine, &program.map)?;
    }
    Ok(())
}

/// Lets the first Ctrl-C end the run with its results. A second ends a program that is waiting for
/// input. If no handler can be set, Ctrl-C just does what it always does.
fn catch_interrupt(interrupted: &Arc<AtomicBool>) {
    _ = signal_hook::flag::register_conditional_default(SIGINT, interrupted.clone())
        .and_then(|_| signal_hook::flag::register(SIGINT, interrupted.clone()));
}

struct Run<'a> {
    program: &'a mut Program,
    sources: &'a Sources,
    devices: &'a mut dyn Devices,
    interrupted: &'a AtomicBool,
}

impl Run<'_> {
    /// Runs to the end or to step `limit`. Gives nothing if the reader of the output has gone.
    fn until(self, limit: u64, console: &mut Console) -> Option<()> {
        let Run { program, sources, devices, interrupted } = self;
        while program.machine.steps() < limit {
            if interrupted.load(Ordering::Relaxed) {
                console.end_with(Status::Interrupted);
                break;
            }
            let stop = program.machine.run(SLICE.min(limit - program.machine.steps()), devices);
            match (stop, devices.flush()) {
                (Stop::OutputClosed, _) | (_, Err(DeviceError::Closed)) => return None,
                (Stop::Fault(fault), _) => {
                    console.show(&program.explain(Severity::Error, fault), sources);
                    break;
                }
                (_, Err(DeviceError::Failed(message))) => {
                    console.show(&Diagnostic::error(message), sources);
                    break;
                }
                (Stop::Warning(warning), _) => {
                    console.show(&program.explain(Severity::Warning, warning), sources);
                }
                (Stop::Halted, _) => break,
                (Stop::BudgetSpent, _) => {}
            }
        }
        Some(())
    }
}

/// What the user wants to see after the run, checked before it.
struct Results<'a> {
    places: Vec<(&'a str, Place)>,
    picture: Option<(&'a Path, &'static Screen)>,
}

impl<'a> Results<'a> {
    fn plan(
        names: &'a [String],
        picture: Option<&'a Path>,
        program: &Program,
    ) -> Result<Results<'a>, Diagnostic> {
        let machine = program.machine.description();
        let place = |name: &'a String| Ok((&name[..], Place::parse(name, machine, &program.map)?));
        let places = names.iter().map(place).collect::<Result<_, Diagnostic>>()?;
        if picture.is_some() && machine.screens.is_empty() {
            return Err(Diagnostic::error("this machine has no screen"));
        }
        Ok(Results { places, picture: picture.zip(machine.screens.first()) })
    }

    fn write(self, program: &Program, inputs: &Inputs) -> Result<(), Diagnostic> {
        let machine = &*program.machine;
        let lines: String = (self.places.iter())
            .map(|(name, place)| format!("{name} = {}\n", place.show(machine)))
            .collect();
        let picture = self.picture.map(|(path, screen)| (path, screen.png(machine)));
        let mut files = vec![(Path::new("-"), lines.as_bytes())];
        files.extend(picture.as_ref().map(|(path, png)| (*path, png.as_slice())));
        outputs::write(&files, inputs)
    }
}
