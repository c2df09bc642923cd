//! gdb's commands for the debugger: a line in, and text out.

use tenon_source::{Diagnostic, Sources, printable};

use super::commands::{self, Verb, misuse};
use super::inspect::{self, Format};
use super::location::{self, Line, no_source};
use super::{Debugger, Event, Hit, Motion, Point, Target, World};
use crate::source_map::after;
use crate::{Condition, Operand, Program, parse_number};

pub struct Shell<'a> {
    pub debugger: Debugger,
    sources: &'a Sources,
    /// Where a bare `list` goes on, if the program has not moved since the last.
    listed: Option<Line>,
    /// What the command in hand has to say beside its text.
    reply: Reply,
}

#[derive(Default)]
pub struct Reply {
    /// These come before the text.
    pub diagnostics: Vec<Diagnostic>,
    pub text: String,
    /// What an empty line should do next.
    pub repeat: Option<String>,
    pub ends_session: bool,
}

type Answer = Result<String, Diagnostic>;

impl<'a> Shell<'a> {
    pub fn new(program: Program, sources: &'a Sources) -> Shell<'a> {
        Shell { debugger: Debugger::new(program), sources, listed: None, reply: Reply::default() }
    }

    /// Carries out one line. One that is blank, or starts with `#`, does nothing.
    pub fn execute(&mut self, line: &str, world: &mut World) -> Reply {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            return Reply::default();
        }
        let (word, arguments) = line.split_at(
            line.find([' ', '\t', '/', '*']).unwrap_or(line.len()).max(line.ceil_char_boundary(1)),
        );
        self.debugger.look_from(self.debugger.program().machine.program_counter());
        let answer =
            commands::find(word).and_then(|verb| self.command(verb, arguments.trim(), world));
        let mut reply = std::mem::take(&mut self.reply);
        match answer {
            Ok(text) => reply.text = text,
            Err(error) => reply.diagnostics.push(error),
        }
        reply
    }

    /// Where the program stands: the address, and the line or else the instruction.
    pub fn position(&self) -> String {
        let program = self.debugger.program();
        let address = program.machine.program_counter();
        match Line::at(address, program, self.sources) {
            Some(line) => {
                format!(
                    "{}{}\n{}",
                    self.code(address),
                    self.macro_call(address).unwrap_or_default(),
                    line.show("=>")
                )
            }
            None => format!("{}:  {}\n", self.code(address), program.disassembly(address)),
        }
    }

    fn command(&mut self, verb: Verb, arguments: &str, world: &mut World) -> Answer {
        let (program, sources) = (self.debugger.program(), self.sources);
        let count = || match arguments {
            "" => Ok(1),
            _ => parse_number(arguments)
                .and_then(|n| n.try_into().ok())
                .filter(|&n| n > 0)
                .ok_or_else(|| misuse(verb)),
        };
        match (verb, arguments) {
            (Verb::Watch | Verb::Print | Verb::Examine, "") => Err(misuse(verb)),
            (Verb::Break | Verb::Watch, _) => self.add_point(verb, arguments),
            (Verb::Delete, _) => self.delete(arguments),
            (Verb::Run, "") => Ok(self.go(Motion::Run, None, world)),
            (Verb::Continue, "") => Ok(self.go(Motion::Continue, Some("continue"), world)),
            (Verb::Step, _) => {
                Ok(self.go(Motion::Step(count()?), Some(&format!("step {arguments}")), world))
            }
            (Verb::Next, _) => {
                Ok(self.go(Motion::Next(count()?), Some(&format!("next {arguments}")), world))
            }
            (Verb::Finish, "") => Ok(self.go(Motion::Finish, Some("finish"), world)),
            (Verb::ReverseStep, _) => {
                Ok(self.go(Motion::ReverseStep(count()?), Some(&format!("rs {arguments}")), world))
            }
            (Verb::ReverseContinue, "") => Ok(self.go(Motion::ReverseContinue, Some("rc"), world)),
            (Verb::Print, _) => Format::split(arguments)
                .and_then(|(format, text)| inspect::print(text, format, program)),
            (Verb::Examine, _) => Format::split(arguments)
                .and_then(|(format, text)| inspect::examine(text, format, program, sources)),
            (Verb::Set, _) => self.set(arguments),
            (Verb::Info, _) => self.info(arguments),
            (Verb::List, _) => self.list(arguments),
            (Verb::Disassemble, _) => inspect::disassemble(arguments, program, sources),
            (Verb::Help, "") => Ok(commands::help(None)),
            (Verb::Help, _) => Ok(commands::help(Some(commands::find(arguments)?))),
            (Verb::Quit, "") => {
                self.reply.ends_session = true;
                Ok(String::new())
            }
            _ => Err(misuse(verb)),
        }
    }

    fn go(&mut self, motion: Motion, repeat: Option<&str>, world: &mut World) -> String {
        let event = self.debugger.go(motion, world);
        self.reply.diagnostics = self.debugger.take_warnings();
        (self.reply.repeat, self.listed) = (repeat.map(str::to_owned), None);
        let machine = &self.debugger.program().machine;
        let [steps, bare_steps] = [",", ""].map(|comma| after(comma, machine.counted_steps()));
        let reason = match event {
            Event::Arrived => String::new(),
            Event::Hits(hits) => hits.iter().map(|hit| tell(hit, motion)).collect(),
            Event::Halted if machine.live().is_some() => {
                let status = machine.exit_status();
                return format!("The program has exited with status {status}{steps}.\n");
            }
            Event::Halted => return format!("The program has halted{steps}.\n"),
            Event::Failed(error) => {
                self.reply.diagnostics.push(error);
                String::new()
            }
            Event::Interrupted => format!("Interrupted{bare_steps}.\n"),
            Event::OutOfSteps => format!("Stopped by --steps{steps}.\n"),
            Event::StartOfHistory => {
                let why = self.debugger.barrier().map(|why| format!(" {why}")).unwrap_or_default();
                format!("This is as far back as history goes{steps}.{why}\n")
            }
            Event::OutputClosed => {
                self.reply.ends_session = true;
                return String::new();
            }
        };
        reason + &self.position()
    }

    fn add_point(&mut self, verb: Verb, arguments: &str) -> Answer {
        let (program, padded) =
            (self.debugger.program(), format!(" {arguments} ").replace('\t', " "));
        let (text, condition) = match padded.split_once(" if ") {
            Some((text, condition)) => (text.trim(), Some(condition)),
            None => (arguments, None),
        };
        let target = if verb == Verb::Break {
            Target::Addresses(location::addresses(text, program, self.sources)?)
        } else {
            let place = Operand::parse(text, program)?.place(&*program.machine)?;
            Target::Place { place, name: text.to_owned(), bits: place.read(&*program.machine) }
        };
        if let Target::Addresses(addresses) = &target {
            self.debugger.look_from(addresses[0]);
        }
        let condition = condition.map(|text| Condition::parse(text, self.debugger.program()));
        self.debugger.add_point(target, condition.transpose()?);
        Ok(self.debugger.points().last().map(|point| self.point(point)).unwrap_or_default())
    }

    fn point(&self, Point { number, target, condition }: &Point) -> String {
        let condition = condition.as_ref().map(|c| format!(" if {}", c.text)).unwrap_or_default();
        match target {
            Target::Addresses(addresses) => {
                let others = match addresses.len() - 1 {
                    0 => String::new(),
                    count => format!(", and {count} more"),
                };
                format!("Breakpoint {number} at {}{others}{condition}\n", self.code(addresses[0]))
            }
            Target::Place { name, .. } => format!("Watchpoint {number} on {name}{condition}\n"),
        }
    }

    /// `0x0012 <LOOP+3> in main.asm:7`
    fn code(&self, address: u64) -> String {
        let program = self.debugger.program();
        let line = program.line(address, self.sources).map(|line| format!(" in {line}"));
        program.address(0, address) + &line.unwrap_or_default()
    }

    /// A line of a macro's body does not say which call it is running for, or with what.
    fn macro_call(&self, address: u64) -> Option<String> {
        let program = self.debugger.program();
        let (name, call) = self.sources.calls(program.map.source_at(address)?).last()?;
        let ((_, line), statement) =
            (self.sources.line_of(call)?, program.statement(address, self.sources));
        Some(format!(", as {statement}, for {} at line {line}", printable(name)))
    }

    fn delete(&mut self, arguments: &str) -> Answer {
        let number = |word: &str| {
            let known =
                self.debugger.points().iter().find(|point| word.parse() == Ok(point.number));
            known.map(|point| point.number).ok_or_else(|| {
                Diagnostic::error(format!("there is no point {word}"))
                    .help("`info breakpoints` lists them")
            })
        };
        let numbers = arguments.split_whitespace().map(number).collect::<Result<Vec<_>, _>>()?;
        self.debugger.delete_points(|number| numbers.is_empty() || numbers.contains(&number));
        Ok(String::new())
    }

    fn set(&mut self, arguments: &str) -> Answer {
        let prefix = ["var ", "variable "].iter().find_map(|prefix| arguments.strip_prefix(prefix));
        let assignment =
            prefix.filter(|rest| !rest.trim_start().starts_with('=')).unwrap_or(arguments);
        let (name, value) = assignment.split_once('=').ok_or_else(|| misuse(Verb::Set))?;
        let program = self.debugger.program();
        let place = Operand::parse(name, program)?.place(&*program.machine)?;
        // A label stands for its address here, as it does after --set.
        let value = match program.map.find(value.trim().as_bytes()) {
            Some(_) => value.to_owned(),
            None => Operand::parse(value, program)?.value(&*program.machine)?.to_string(),
        };
        self.debugger.set(place, &value).map(|()| String::new())
    }

    fn info(&self, arguments: &str) -> Answer {
        let (mut words, program) = (arguments.split_whitespace(), self.debugger.program());
        let topic = words.next().ok_or_else(|| misuse(Verb::Info))?;
        let (is, mut words) = (|name: &str| name.starts_with(topic), words.peekable());
        if is("registers") && words.peek().is_some() {
            let (plain, _) = Format::split("")?;
            words.map(|name| inspect::print(name, plain, program)).collect()
        } else if is("registers") {
            Ok(inspect::registers(program.machine.description().usual_registers(), program))
        } else if is("all-registers") {
            Ok(inspect::registers(program.machine.description().registers, program))
        } else if is("breakpoints") || is("watchpoints") {
            Ok(match self.debugger.points() {
                [] => "There are no breakpoints or watchpoints.\n".into(),
                points => points.iter().map(|point| self.point(point)).collect(),
            })
        } else {
            Err(misuse(Verb::Info))
        }
    }

    fn list(&mut self, arguments: &str) -> Answer {
        let (program, sources) = (self.debugger.program(), self.sources);
        let current = Line::at(program.machine.program_counter(), program, sources);
        let mut first = match (self.listed.take(), Line::parse(arguments, program, sources)) {
            (Some(next), _) if arguments.is_empty() => next,
            (_, Some(line)) => line?.page_around(),
            (_, None) => {
                let address = location::addresses(arguments, program, sources)?[0];
                Line::at(address, program, sources).ok_or_else(no_source)?.page_around()
            }
        };
        let page = first.list(current.as_ref());
        (self.listed, self.reply.repeat) = (Some(first), Some("list".to_owned()));
        page
    }
}

fn tell(hit: &Hit, motion: Motion) -> String {
    let is_reverse = matches!(motion, Motion::ReverseStep(_) | Motion::ReverseContinue);
    let verb = if is_reverse { "goes back" } else { "goes" };
    match hit {
        Hit::Break { number } => format!("Breakpoint {number}\n"),
        Hit::Watch { number, name, old, new } => {
            format!("Watchpoint {number}: {name} {verb} from {old} to {new}\n")
        }
    }
}
