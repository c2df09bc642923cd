//! `tenon run`: a machine is run in slices, between which its output goes out and Ctrl-C is seen.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tenon_driver::Program;
use tenon_machine::{DeviceError, Devices, HostDevices, Profile, Stop, Streams, Tracer};
use tenon_source::{Diagnostic, Severity, Sources};

use crate::console::{Console, Status};
use crate::flags::number;
use crate::launch::{Launch, LaunchFlags, catch_interrupt};

/// How many instructions run before their output is delivered and an interrupt is looked for.
const SLICE: u64 = 1 << 22;
/// The same, where a real processor is traced or profiled.
const LIVE_SLICE: u64 = 1 << 9;
/// How much of the trace waits to be written, at the most.
const TRACE_BYTES: usize = 1 << 15;

#[derive(clap::Args)]
pub struct Arguments {
    /// Stop after this many instructions
    #[arg(long, value_name = "N", value_parser = number)]
    steps: Option<u64>,

    /// Print each instruction, with what it changed, on standard error
    #[arg(long)]
    trace: bool,

    /// Print the lines and labels that ran the most, after the run
    #[arg(long)]
    profile: bool,

    #[command(flatten)]
    launch: LaunchFlags,

    #[command(flatten)]
    ic: crate::ic::RunFlags,
}

pub fn main(arguments: Arguments, console: &mut Console) -> Option<()> {
    let Arguments { steps, trace, profile, launch, ic } = arguments;
    let Launch { program, sources, inputs, device_files, results } =
        launch.launch_or_run(steps.is_some() || trace || profile, &ic, console)?;
    let interrupted = Arc::default();
    if !results.is_empty() || profile {
        catch_interrupt(&interrupted);
    }
    let (input, output, error) = (&mut io::stdin(), &mut io::stdout(), &mut io::stderr());
    let is_input = |path: &Path| inputs.contains(path);
    let devices =
        &mut HostDevices::new(Streams { input, output, error }, device_files).sparing(&is_input);
    let profile = profile.then(Profile::default);
    let tracer = trace.then(Tracer::default);
    let is_counted = steps.is_some() || results.need_count();
    let mut run = Run {
        program,
        sources: &sources,
        devices,
        interrupted: &interrupted,
        is_counted,
        tracer,
        profile,
    };
    run.until(steps.unwrap_or(u64::MAX), console)?;
    let report = run.profile.map(|profile| profile.report(&run.program, &sources));
    console.check(results.write(&report.unwrap_or_default(), &run.program, &inputs))
}

struct Run<'a> {
    program: Program,
    sources: &'a Sources,
    devices: &'a mut dyn Devices,
    interrupted: &'a AtomicBool,
    is_counted: bool,
    tracer: Option<Tracer>,
    profile: Option<Profile>,
}

impl Run<'_> {
    /// Runs to the end or to step `limit`. Gives nothing if the reader of the output has gone.
    fn until(&mut self, limit: u64, console: &mut Console) -> Option<()> {
        while self.program.machine.steps() < limit {
            if self.interrupted.load(Ordering::Relaxed) {
                console.end_with(Status::Interrupted);
                break;
            }
            let stop = self.slice(SLICE.min(limit - self.program.machine.steps()));
            let (program, sources) = (&self.program, self.sources);
            match (stop, self.devices.flush()) {
                (Stop::OutputClosed, _) | (_, Err(DeviceError::Closed)) => return None,
                (Stop::Fault(fault), _) => {
                    console.show(&program.explain(Severity::Error, fault), sources);
                    self.pass_on_status(console);
                    break;
                }
                (_, Err(DeviceError::Failed(message))) => {
                    console.show(&Diagnostic::error(message), sources);
                    break;
                }
                (Stop::Warning(warning), _) => {
                    console.show(&program.explain(Severity::Warning, warning), sources);
                }
                (Stop::Halted, _) => {
                    self.pass_on_status(console);
                    break;
                }
                (Stop::BudgetSpent | Stop::Trapped, _) => {}
            }
        }
        Some(())
    }

    fn pass_on_status(&self, console: &mut Console) {
        if let status @ 1.. = self.program.machine.exit_status() {
            console.pass_on(status);
        }
    }

    /// Runs up to `budget` instructions: one by one, if each has to be traced or counted.
    fn slice(&mut self, budget: u64) -> Stop {
        let Run { program, sources, devices, is_counted, tracer, profile, .. } = self;
        if tracer.is_none() && profile.is_none() {
            return match program.machine.live_mut() {
                Some(live) if !*is_counted => live.run_freely(None, *devices),
                _ => program.machine.run(budget, *devices),
            };
        }
        let is_live = program.machine.live().is_some();
        let budget = if is_live { budget.min(LIVE_SLICE) } else { budget };
        // A person who is about to type has to see what came before.
        let most_bytes =
            if tracer.is_some() && io::stderr().is_terminal() { 1 } else { TRACE_BYTES };
        let (mut text, mut stop, start) =
            (String::new(), Stop::BudgetSpent, program.machine.steps());
        for steps in start..start + budget {
            let address = program.machine.program_counter();
            stop = match tracer {
                Some(tracer) => tracer.step(program, sources, *devices, &mut text),
                None => program.machine.run(1, *devices),
            };
            // A live machine that is waiting has spent its budget on nothing.
            let is_plain =
                matches!(stop, Stop::BudgetSpent) && !(is_live && program.machine.steps() == steps);
            if let Some(profile) = profile
                && (is_plain || program.machine.steps() > steps)
            {
                profile.count(address);
            }
            if !is_plain || text.len() >= most_bytes {
                break;
            }
        }
        io::stderr().write_all(text.as_bytes()).map_or(Stop::OutputClosed, |()| stop)
    }
}
