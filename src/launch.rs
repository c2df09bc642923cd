//! What `run` and `debug` share: loading a program, its devices, and the results to show at the end.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::SIGINT;
use tenon_driver::{Input, Options, Program, Session};
use tenon_machine::{Operand, Screen, parse_device};
use tenon_source::{Diagnostic, Sources};

use crate::console::Console;
use crate::flags::{LoaderFlags, SourceFlags, assignment};
use crate::inputs::Inputs;
use crate::{ic, outputs};

#[derive(clap::Args)]
pub struct LaunchFlags {
    /// The sources and object files of one program
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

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

    /// The program's own arguments, on a machine that has any
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<String>,

    #[command(flatten)]
    source: SourceFlags,

    #[command(flatten)]
    loader: LoaderFlags,
}

/// A program that is ready for its first instruction.
pub struct Launch {
    pub program: Program,
    pub sources: Sources,
    pub inputs: Inputs,
    pub device_files: BTreeMap<u8, PathBuf>,
    pub results: Results,
}

/// What the user wants to see after the run, checked before it.
pub struct Results {
    places: Vec<(String, Operand)>,
    picture: Option<(PathBuf, &'static Screen)>,
}

impl LaunchFlags {
    pub fn launch(self, console: &mut Console) -> Option<Launch> {
        self.launch_or_run(true, &ic::RunFlags::default(), console)
    }

    /// The same, except that an x86 or IC program that nobody watches runs at once, and gives nothing.
    /// `is_watched` says whether other flags ask for what needs a machine.
    pub fn launch_or_run(
        self,
        is_watched: bool,
        ic: &ic::RunFlags,
        console: &mut Console,
    ) -> Option<Launch> {
        let LaunchFlags { files, set, show, device, screen, arguments, source, loader } = self;
        let options = Options { arguments, ..loader.add_to(source.into_options()) };
        let mut inputs = Inputs::default();
        let mut session = Session::new(&options, &mut inputs);
        let opened = session.open_all(&files);
        let is_native = opened.as_ref().is_some_and(|opened| opened.iter().all(Input::is_native));
        let has_places = !(set.is_empty() && show.is_empty() && device.is_empty());
        let is_plain = !(is_watched || has_places || screen.is_some());
        match opened.as_deref() {
            Some([input]) if input.is_ic() && is_plain => {
                ic.run(&mut session, &input.file, console);
                return None;
            }
            Some([input, ..]) if !input.is_ic() && *ic != ic::RunFlags::default() => {
                console.wrong_call(&ic::not_for(&input.file.name));
                return None;
            }
            _ => {}
        }
        if is_native && is_plain {
            crate::native::run(&mut session, &opened?, console);
            return None;
        }
        let program = opened.and_then(|opened| session.load(&opened));
        console.report(&mut session);
        let (mut program, sources) = (program?, session.sources);

        let prepare = || {
            if !(is_native || options.arguments.is_empty()) {
                return Err(Diagnostic::error("this machine's programs take no arguments")
                    .help("give it values with --set, or input with --device"));
            }
            set_places(&set, &mut program)?;
            Ok((device_files(device, &program)?, Results::plan(show, screen, &program)?))
        };
        let (device_files, results) = prepare().map_err(|error| console.wrong_call(&error)).ok()?;
        if let Some((path, _)) = &results.picture {
            console.check(outputs::check(path, &inputs))?;
        }
        Some(Launch { program, sources, inputs, device_files, results })
    }
}

/// Makes Ctrl-C set a flag. A second, while that is still set, ends a program that is waiting for
/// input. If no handler can be set, Ctrl-C just does what it always does.
pub fn catch_interrupt(interrupted: &Arc<AtomicBool>) {
    _ = signal_hook::flag::register_conditional_default(SIGINT, interrupted.clone())
        .and_then(|_| signal_hook::flag::register(SIGINT, interrupted.clone()));
}

fn device(text: &str) -> Result<(u8, PathBuf), &'static str> {
    let (id, path) = assignment(text)?;
    Ok((parse_device(&id)?, path.into()))
}

fn device_files(
    given: Vec<(u8, PathBuf)>,
    program: &Program,
) -> Result<BTreeMap<u8, PathBuf>, Diagnostic> {
    let mut files = BTreeMap::new();
    for (device, path) in given {
        if !program.machine.description().has_devices {
            return Err(Diagnostic::error("this machine has no devices"));
        }
        if program.machine.live().is_some() && device > 2 {
            return Err(Diagnostic::error(format!("this machine has no device {device:02X}"))
                .help("0, 1 and 2 are the program's standard input, output and error"));
        }
        if files.insert(device, path).is_some() {
            return Err(Diagnostic::error(format!("device {device:02X} is given two files")));
        }
    }
    Ok(files)
}

fn set_places(settings: &[(String, String)], program: &mut Program) -> Result<(), Diagnostic> {
    for (name, value) in settings {
        let place = Operand::parse(name, program)?.place(&*program.machine)?;
        place.set(value, &mut *program.machine, &program.map)?;
    }
    Ok(())
}

impl Results {
    fn plan(
        names: Vec<String>,
        picture: Option<PathBuf>,
        program: &Program,
    ) -> Result<Results, Diagnostic> {
        let place = |name: String| Operand::parse(&name, program).map(|place| (name, place));
        let places = names.into_iter().map(place).collect::<Result<_, _>>()?;
        let screen = program.machine.description().screens.first();
        if picture.is_some() && screen.is_none() {
            return Err(Diagnostic::error("this machine has no screen"));
        }
        Ok(Results { places, picture: picture.zip(screen) })
    }

    pub fn need_count(&self) -> bool {
        self.places.iter().any(|place| place.1 == Operand::Time)
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty() && self.picture.is_none()
    }

    /// Prints the places and then `more`, and writes the picture.
    pub fn write(&self, more: &str, program: &Program, inputs: &Inputs) -> Result<(), Diagnostic> {
        let machine = &*program.machine;
        let line =
            |(name, place): &(String, Operand)| Ok(format!("{name} = {}\n", place.value(machine)?));
        let text = self.places.iter().map(line).collect::<Result<String, Diagnostic>>()? + more;
        let picture = self.picture.as_ref().map(|(path, screen)| (path, screen.png(machine)));
        let mut files = vec![(Path::new("-"), text.as_bytes())];
        files.extend(picture.as_ref().map(|(path, png)| (path.as_path(), png.as_slice())));
        outputs::write(&files, inputs)
    }
}
