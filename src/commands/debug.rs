//! `tenon debug`: the dialogue between the terminal and the debugger's shell.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tenon_machine::debug::{Reply, Shell, World, completions};
use tenon_machine::{HostDevices, Streams};
use tenon_source::{Diagnostic, Sources};

use crate::console::{Console, Status};
use crate::flags::number;
use crate::launch::{Launch, LaunchFlags, catch_interrupt};
use crate::terminal::Terminal;

#[derive(clap::Args)]
pub struct Arguments {
    /// Carry out this command first
    #[arg(short = 'e', long = "ex", value_name = "COMMAND")]
    commands: Vec<String>,

    /// Let no command run more than this many instructions
    #[arg(long, value_name = "N", value_parser = number)]
    steps: Option<u64>,

    #[command(flatten)]
    launch: LaunchFlags,
}

pub fn main(arguments: Arguments, console: &mut Console) -> Option<()> {
    let Arguments { commands, steps, launch } = arguments;
    let Launch { program, sources, inputs, device_files, results } = launch.launch(console)?;
    let interrupted = Arc::<AtomicBool>::default();
    let terminal = Terminal::new(|| completions(&program), interrupted.clone());
    catch_interrupt(&interrupted);

    let streams =
        Streams { input: &mut &terminal, output: &mut &terminal, error: &mut io::stderr() };
    let is_input = |path: &Path| inputs.contains(path);
    let devices = &mut HostDevices::new(streams, device_files).sparing(&is_input);
    let world = World { devices, interrupted: &interrupted, most_steps: steps.unwrap_or(u64::MAX) };
    let mut dialogue = Dialogue {
        shell: Shell::new(program, &sources),
        world,
        terminal: &terminal,
        sources: &sources,
    };
    let outcome = dialogue.hold(commands, console);
    // Faults and mistyped commands are what a debugger is for, and do not make it fail.
    console.end_with(Status::Success);
    match outcome {
        Ok(()) => console.check(results.write("", dialogue.shell.debugger.program(), &inputs)),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => None,
        Err(error) => console.check(Err(Diagnostic::error(format!("cannot go on: {error}")))),
    }
}

struct Dialogue<'a> {
    shell: Shell<'a>,
    world: World<'a>,
    terminal: &'a Terminal,
    sources: &'a Sources,
}

impl Dialogue<'_> {
    fn hold(&mut self, first: Vec<String>, console: &mut Console) -> io::Result<()> {
        let is_interactive = self.terminal.is_interactive();
        if is_interactive {
            writeln!(io::stdout(), "`help` lists the commands.")?;
        }
        io::stdout().write_all(self.shell.position().as_bytes())?;
        let (mut first, mut last) = (first.into_iter(), None);
        while let Some(line) =
            first.next().map_or_else(|| self.terminal.command(), |line| Ok(Some(line)))?
        {
            let line = last.filter(|_| is_interactive && line.trim().is_empty()).unwrap_or(line);
            let Reply { diagnostics, text, repeat, ends_session } =
                self.shell.execute(&line, &mut self.world);
            if self.world.interrupted.swap(false, Ordering::Relaxed) && is_interactive {
                // The terminal has echoed ^C.
                writeln!(io::stdout())?;
            }
            self.terminal.end_line()?;
            diagnostics.iter().for_each(|diagnostic| console.show(diagnostic, self.sources));
            io::stdout().write_all(text.as_bytes())?;
            if ends_session {
                break;
            }
            last = repeat;
        }
        Ok(())
    }
}
