//! Carries out a script's commands.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tenon_source::{Diagnostic, Severity, SourceFile, Span, Text, grouped, printable};

use super::devices::{Buffers, TestDevices};
use super::parser::{Action, Command, Data};
use super::table::{Column, Table};
use super::words::{Word, plain_value};
use super::{Host, Report, open, read};
use crate::condition::Comparison;
use crate::{Machine, Operand, Program, Space, Stop};

/// A script with no `load` takes the first of these that lies beside it under its own name.
const PROGRAM_EXTENSIONS: [&str; 5] = ["asm", "hack", "sic", "sicxe", "obj"];

/// How many commands a script may carry out beside its steps, so that one that takes none ends too.
const MOST_WORK: u64 = 10_000_000;
/// How many commands one counts as if it reads a file or goes through all memory.
const HEAVY: u64 = 1000;
/// Going through a large memory counts for more: a command for so many cells, up to a limit.
const CELLS_PER_COMMAND: u64 = 32;
const MOST_CELLS: u64 = 1 << 24;

/// A live machine runs uncounted, or sleeps, so it may take this long for each step of the limit.
const TIME_OF_A_STEP: Duration = Duration::from_nanos(200);
const LEAST_TIME: Duration = Duration::from_secs(1);

/// Why a script ends early.
enum Abort {
    Error(Diagnostic),
    /// The host has reported why.
    NotLoaded,
}

impl From<Diagnostic> for Abort {
    fn from(error: Diagnostic) -> Abort {
        Abort::Error(error)
    }
}

struct Runner<'a> {
    host: &'a mut dyn Host,
    folder: &'a Path,
    program: Program,
    /// Whether the program is the one that the first `load` is yet to ask for.
    is_loaded_early: bool,
    has_halted: bool,
    buffers: Buffers,
    columns: Option<Rc<[Column]>>,
    table: Table,
    expected: Option<Arc<SourceFile>>,
    most_steps: u64,
    steps: u64,
    /// How long live machines have run.
    time: Duration,
    work: u64,
    report: Report,
}

pub(super) fn run(
    commands: &[Command],
    script: &Path,
    most_steps: u64,
    host: &mut dyn Host,
) -> Report {
    let folder = script.parent().unwrap_or(Path::new(""));
    let files = first_load(commands).map(|files| paths(folder, files));
    let is_loaded_early = files.is_some();
    let files = files.map_or_else(|| own_program(script, host), Ok);
    let Some(program) = host.diagnostics().report(files).and_then(|files| host.load(&files)) else {
        return Report::default();
    };
    let runner = Runner {
        host,
        folder,
        program,
        is_loaded_early,
        has_halted: false,
        buffers: Buffers::default(),
        columns: None,
        table: Table::default(),
        expected: None,
        most_steps,
        steps: 0,
        time: Duration::ZERO,
        work: 0,
        report: Report::default(),
    };
    runner.run(commands)
}

fn first_load(commands: &[Command]) -> Option<&[Word]> {
    commands.iter().find_map(|command| match &command.action {
        Action::Load(files) => Some(&files[..]),
        Action::Repeat(_, body) | Action::While(_, body) => first_load(body),
        _ => None,
    })
}

fn paths(folder: &Path, files: &[Word]) -> Vec<PathBuf> {
    files.iter().map(|file| folder.join(&file.text)).collect()
}

fn own_program(script: &Path, host: &mut dyn Host) -> Result<Vec<PathBuf>, Diagnostic> {
    let paths = PROGRAM_EXTENSIONS.map(|extension| script.with_extension(extension));
    let found = paths.iter().find(|path| host.read(path).is_ok()).ok_or_else(|| {
        let (script, program) = (script.display(), paths[0].display());
        Diagnostic::error(format!("{script} has no load command, and there is no {program}"))
    })?;
    Ok(vec![found.clone()])
}

impl Runner<'_> {
    fn run(mut self, commands: &[Command]) -> Report {
        let outcome = self.block(commands);
        let difference =
            self.expected.and_then(|file| self.table.compare(&file, outcome.is_ok()).err());
        difference.into_iter().for_each(|error| self.host.diagnostics().push(error));
        let output = self.report.output.take().filter(|_| outcome.is_ok());
        if let Err(Abort::Error(error)) = outcome {
            self.host.diagnostics().push(error);
        }
        Report { output: output.map(|(path, _)| (path, self.table.text())), ..self.report }
    }

    fn block(&mut self, commands: &[Command]) -> Result<(), Abort> {
        commands.iter().try_for_each(|command| {
            self.command(command).map_err(|abort| match abort {
                Abort::Error(error) => error.at(command.span).into(),
                Abort::NotLoaded => abort,
            })
        })
    }

    fn command(&mut self, &Command { ref action, span }: &Command) -> Result<(), Abort> {
        self.spend(match action {
            Action::Tick(_) | Action::Run => 0,
            Action::Load(_) | Action::ResetRam => HEAVY,
            Action::Input(_, Data::File(_)) | Action::Expect(_, Data::File(_)) => HEAVY,
            _ => 1,
        })?;
        match action {
            Action::Load(_) if std::mem::take(&mut self.is_loaded_early) && self.steps == 0 => {}
            Action::Load(files) => self.load(files)?,
            Action::OutputFile(_) if self.report.output.is_some() => {
                return Err(twice("output-file"));
            }
            Action::OutputFile(file) => {
                self.report.output = Some((self.folder.join(&file.text), String::new()))
            }
            Action::CompareTo(_) if self.expected.is_some() => return Err(twice("compare-to")),
            Action::CompareTo(file) => {
                self.expected = Some(open(&self.folder.join(&file.text), self.host)?);
                self.report.has_compared = true;
            }
            Action::OutputList(columns) => {
                columns.iter().try_for_each(|column| self.operand(&column.place).map(drop))?;
                self.table.add_header(self.columns.insert(columns.clone()), span)?;
            }
            Action::Output => self.output(span)?,
            Action::Set { place, value } => self.set(place, value)?,
            Action::Tick(count) => self.advance(Some(*count), span)?,
            Action::Run => self.advance(None, span)?,
            Action::Repeat(count, body) => (0..*count).try_for_each(|_| self.turn(body))?,
            Action::While(words, body) => {
                let comparison = self.comparison(words)?;
                while comparison.holds(&*self.program.machine) {
                    self.turn(body).map_err(|abort| match abort {
                        Abort::Error(error) if self.is_spent() => {
                            error.also(span, "this loop has not ended").into()
                        }
                        abort => abort,
                    })?;
                }
            }
            Action::Echo(text) => {
                self.spend(HEAVY)?;
                self.report.messages.push(printable(text));
            }
            Action::ResetRam => self.reset_ram()?,
            Action::Input(device, data) => {
                let bytes = self.data(data)?;
                self.buffers.add_input(*device, &bytes)?;
            }
            Action::Expect(device, data) => {
                let bytes = self.data(data)?;
                self.report.has_compared = true;
                self.host
                    .diagnostics()
                    .report(self.buffers.expect(*device, &bytes).map_err(|error| error.at(span)));
            }
            Action::Nothing => {}
        }
        Ok(())
    }

    /// One turn of a loop. It counts as a command if it takes no step.
    fn turn(&mut self, body: &[Command]) -> Result<(), Abort> {
        let steps = self.steps;
        self.block(body)?;
        Ok(self.spend(u64::from(self.steps == steps))?)
    }

    fn spend(&mut self, work: u64) -> Result<(), Diagnostic> {
        self.work += work;
        match (self.work > MOST_WORK, self.has_halted) {
            (false, _) => Ok(()),
            (true, true) => Err(Diagnostic::error(
                "the program has halted, and the script would go on for ever",
            )),
            (true, false) => Err(Diagnostic::error(format!(
                "the script has not ended after {} commands",
                grouped(MOST_WORK)
            ))),
        }
    }

    /// For a command that has counted as heavy, and is to visit each cell of `space`.
    fn spend_on(&mut self, space: &Space) -> Result<(), Diagnostic> {
        if space.size > MOST_CELLS {
            let (name, most) = (space.names[0], grouped(MOST_CELLS));
            let message = format!("{name} has over {most} cells, too many to clear or to keep");
            return Err(Diagnostic::error(message).help("give each test a script of its own"));
        }
        self.spend((space.size / CELLS_PER_COMMAND).saturating_sub(HEAVY))
    }

    fn is_spent(&self) -> bool {
        self.work > MOST_WORK || self.steps == self.most_steps
    }

    /// Runs this many steps, or else until the program halts.
    fn advance(&mut self, count: Option<u64>, span: Span) -> Result<(), Diagnostic> {
        let goal = self.steps.saturating_add(count.unwrap_or(u64::MAX));
        while self.steps < goal {
            if self.steps == self.most_steps {
                let steps = grouped(self.most_steps);
                return Err(self.at_limit(&format!("step limit, {steps} steps"), span));
            }
            if self.time > self.most_time() {
                let seconds = self.most_time().as_secs_f32();
                return Err(self.at_limit(&format!("time limit, {seconds} s"), span));
            }
            let (machine, budget) =
                (&mut *self.program.machine, goal.min(self.most_steps) - self.steps);
            let devices = &mut TestDevices {
                buffers: &mut self.buffers,
                folder: self.folder,
                host: self.host,
            };
            let (before, start) = (machine.steps(), machine.live().map(|_| Instant::now()));
            let stop = match (count, machine.live_mut()) {
                (Some(_), _) => machine.tick(budget, devices),
                (None, Some(live)) => live.run_freely(None, devices),
                (None, None) => machine.run(budget, devices),
            };
            self.time += start.map_or(Duration::ZERO, |start| start.elapsed());
            self.steps += machine.steps() - before;
            self.has_halted = matches!(stop, Stop::Halted);
            match stop {
                Stop::Halted => break,
                Stop::Fault(fault) => {
                    return Err(self
                        .program
                        .explain(Severity::Error, fault)
                        .also(span, "during this command"));
                }
                Stop::Warning(warning) => {
                    self.host.diagnostics().push(self.program.explain(Severity::Warning, warning))
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn most_time(&self) -> Duration {
        TIME_OF_A_STEP
            .saturating_mul(self.most_steps.try_into().unwrap_or(u32::MAX))
            .max(LEAST_TIME)
    }

    fn at_limit(&self, limit: &str, span: Span) -> Diagnostic {
        let statement = self.program.map.source_at(self.program.machine.program_counter());
        Diagnostic::error(format!("the test has reached its {limit}"))
            .at(span)
            .also(statement.unwrap_or_default(), "the program was here")
            .help("if it does end, later, raise the limit with --steps")
    }

    /// Starts a program afresh. Data that has a space of its own stays, but for the screen.
    fn load(&mut self, files: &[Word]) -> Result<(), Abort> {
        let mut program = self.host.load(&paths(self.folder, files)).ok_or(Abort::NotLoaded)?;
        let data = &program.machine.description().spaces[1..];
        data.iter().try_for_each(|space| self.spend_on(space))?;
        let (old, new) = (&*self.program.machine, &mut *program.machine);
        let shape = |machine: &dyn Machine| {
            let description = machine.description();
            (
                description.registers.len(),
                description.spaces.iter().map(|space| space.size).collect::<Vec<_>>(),
            )
        };
        if shape(old) != shape(new) {
            return Err(
                Diagnostic::error("all the programs of a script must be for one machine").into()
            );
        }
        let description = new.description();
        for (index, space) in description.spaces.iter().enumerate().skip(1) {
            let screens = || description.screens.iter().filter(|screen| screen.space == index);
            let is_kept =
                |address: &u64| !screens().any(|screen| screen.addresses(space).contains(address));
            (0..space.size)
                .filter(is_kept)
                .for_each(|address| new.write(index, address, old.read(index, address)));
        }
        (self.program, self.buffers, self.has_halted) = (program, Buffers::default(), false);
        Ok(())
    }

    fn reset_ram(&mut self) -> Result<(), Diagnostic> {
        let description = self.program.machine.description();
        let (index, space) =
            (description.data_space(), &description.spaces[description.data_space()]);
        if index == 0 {
            let error = Diagnostic::error("this machine's memory holds the program too");
            return Err(error.help("load it again instead"));
        }
        self.spend_on(space)?;
        (0..space.size).for_each(|address| self.program.machine.write(index, address, 0));
        Ok(())
    }

    fn output(&mut self, span: Span) -> Result<(), Diagnostic> {
        let columns = self
            .columns
            .clone()
            .ok_or_else(|| Diagnostic::error("output needs an output-list before it"))?;
        let mut cells = Vec::new();
        for column in &*columns {
            let cell = column.cell(self.operand(&column.place)?, &*self.program.machine);
            let (cell, warning) = cell.map_err(|error| error.at(column.place.span))?;
            warning.into_iter().for_each(|warning| self.host.diagnostics().push(warning));
            cells.push(cell);
        }
        self.table.add(cells, &columns, span)
    }

    fn set(&mut self, name: &Word, value: &Word) -> Result<(), Diagnostic> {
        let place = match self.operand(name)? {
            Operand::Time => return Err(name.error("time cannot be set")),
            operand => {
                operand.place(&*self.program.machine).map_err(|error| error.at(name.span))?
            }
        };
        let Program { machine, map } = &mut self.program;
        place
            .set(&plain_value(&value.text), &mut **machine, map)
            .map_err(|error| error.at(value.span))
    }

    /// The script's comparisons are signed, however their numbers are written.
    fn comparison(&self, words: &[Word]) -> Result<Comparison, Diagnostic> {
        let text: String = words.iter().map(|word| &*word.text).collect();
        let plain: String = (text.split_inclusive(['<', '=', '>']))
            .flat_map(|part| {
                let value = part.trim_end_matches(['<', '=', '>']);
                [plain_value(value), part[value.len()..].to_owned()]
            })
            .collect();
        let Comparison { left, outcomes, right } = Comparison::parse(&plain, &self.program)?;
        let machine = self.program.machine.description();
        Ok(Comparison {
            left: left.as_bits_of(right, machine),
            outcomes,
            right: right.as_bits_of(left, machine),
        })
    }

    fn operand(&self, word: &Word) -> Result<Operand, Diagnostic> {
        Operand::parse(&word.text, &self.program).map_err(|error| error.at(word.span))
    }

    fn data(&mut self, data: &Data) -> Result<Text, Diagnostic> {
        match data {
            _ if !self.program.machine.description().has_devices => {
                Err(Diagnostic::error("this machine has no devices"))
            }
            Data::Bytes(bytes) => Ok(Text::exact(bytes.clone())),
            Data::File(file) => read(&self.folder.join(&file.text), self.host),
        }
    }
}

fn twice(command: &str) -> Abort {
    Diagnostic::error(format!("a script has only one {command}")).into()
}
