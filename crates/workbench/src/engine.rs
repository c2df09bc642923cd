//! The loop that obeys the page, watches the disk, rebuilds, and runs the program between times.
//!
//! A frame goes out only when the page has asked for one, so however fast a program runs or
//! prints, nothing piles up. All the edits that are waiting are made before one rebuild.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use tenon_source::Diagnostic;

use crate::build::Build;
use crate::examples::Example;
use crate::panes::{self, Frame, View};
use crate::project::Project;
use crate::protocol::{Action, Change, Command, Reply, Side};
use crate::run::{Run, State};
use crate::server::{Arrival, Page};
use crate::spots::Spots;
use crate::stages;

/// How often the disk is looked at, and how often a running program's output is sent.
const TICK: Duration = Duration::from_millis(100);

pub struct Engine {
    arrivals: Receiver<Arrival>,
    /// There are none if files were named.
    examples: &'static [Example],
    project: Option<Project>,
    /// There is none while a rebuild is due.
    build: Option<Build>,
    run: Option<Run>,
    tab: Option<Tab>,
    speed: Option<u32>,
}

/// The page, and what it has yet to be sent.
struct Tab {
    page: Page,
    view: View,
    edits: u64,
    is_ready: bool,
    needs_files: bool,
    needs_build: bool,
    needs_frame: bool,
    wants_text: bool,
    /// The line whose encodings it has asked for.
    question: Option<(String, usize)>,
    /// The stages that it has asked for. Only the last such question is answered.
    wanted_stages: Vec<stages::Choice>,
    pixels: Vec<u8>,
}

impl Engine {
    pub fn new(
        project: Option<Project>,
        examples: &'static [Example],
        arrivals: Receiver<Arrival>,
    ) -> Engine {
        let (build, run, tab, speed) = Default::default();
        Engine { arrivals, examples, project, build, run, tab, speed }
    }

    pub fn serve(mut self) {
        let mut next_tick = Instant::now();
        loop {
            let is_tick = Instant::now() >= next_tick;
            if is_tick {
                next_tick = Instant::now() + TICK;
                if self.project.as_mut().is_some_and(Project::refresh) {
                    self.build = None;
                }
            }
            self.rebuild();
            self.advance();
            self.report(is_tick);
            let until_tick = next_tick.saturating_duration_since(Instant::now());
            let until_slice = self.run.as_ref().and_then(|run| run.next_slice(self.speed));
            let first =
                match self.arrivals.recv_timeout(until_slice.unwrap_or(TICK).min(until_tick)) {
                    Err(RecvTimeoutError::Disconnected) => return,
                    first => first.ok(),
                };
            for arrival in first.into_iter().chain(self.arrivals.try_iter()).collect::<Vec<_>>() {
                self.receive(arrival);
            }
        }
    }

    fn receive(&mut self, arrival: Arrival) {
        match arrival {
            Arrival::Page(page) => self.greet(page),
            Arrival::Command(command) => {
                if let (Err(error), Some(tab)) = (self.obey(command), &self.tab) {
                    tab.page.send(&Reply::Refusal { message: error.message() });
                }
            }
        }
    }

    fn greet(&mut self, page: Page) {
        page.send(&Reply::Welcome { examples: self.examples });
        let tab = Tab {
            page,
            view: View::default(),
            edits: 0,
            is_ready: true,
            needs_files: true,
            needs_build: true,
            needs_frame: true,
            wants_text: true,
            question: None,
            wanted_stages: Vec::new(),
            pixels: Vec::new(),
        };
        self.tab.replace(tab).inspect(|old| old.page.send(&Reply::Replaced));
        let documents = self.project.iter_mut().flat_map(|project| &mut project.documents);
        documents.for_each(|document| document.is_sent = false);
        self.run.iter_mut().for_each(|run| run.console.is_sent = false);
    }

    fn obey(&mut self, command: Command) -> Result<(), Diagnostic> {
        let Some(tab) = &mut self.tab else { return Ok(()) };
        match command {
            Command::Ready => tab.is_ready = true,
            Command::View { view } => (tab.view, tab.needs_frame) = (view, true),
            Command::Explain { file, line } => tab.question = Some((file, line)),
            Command::Speed { speed } => self.speed = speed.map(u32::from),
            Command::Stages { wanted } => tab.wanted_stages = wanted,
            Command::Optimise { is_on } => {
                self.project.iter_mut().for_each(|project| project.optimises = is_on);
                self.build = None;
            }
            Command::OpenExample { index } => {
                if let Some(example) = self.examples.get(index) {
                    (self.project, self.build) = (Some(Project::example(example)), None);
                }
            }
            Command::File { file, change } => {
                tab.needs_files = true;
                if let Change::Edit(_) = change {
                    tab.edits += 1;
                }
                self.change_file(&file, change)?;
            }
            Command::Machine { action } => {
                tab.needs_frame = true;
                self.drive(action)?;
            }
        }
        Ok(())
    }

    fn change_file(&mut self, file: &str, change: Change) -> Result<(), Diagnostic> {
        let document = (self.project.as_mut().and_then(|project| project.document(file)))
            .ok_or_else(|| Diagnostic::error(format!("{file} is not a file of this program")))?;
        let unsaved = |error| Diagnostic::error(format!("cannot save {file}: {error}"));
        match change {
            Change::Edit(splice) => {
                self.build = None;
                document.edit(splice);
            }
            Change::Keep(Side::Disk) => {
                document.keep(Side::Disk);
                self.build = None;
            }
            Change::Keep(Side::Page) => {
                document.keep(Side::Page);
                document.save().map_err(unsaved)?;
            }
            Change::Save => document.save().map_err(unsaved)?,
            Change::ToggleBreakpoint(line) => {
                document.toggle_breakpoint(line);
                self.place_breakpoints();
            }
        }
        Ok(())
    }

    fn drive(&mut self, action: Action) -> Result<(), Diagnostic> {
        self.rebuild();
        if let (Some(project), Some(build), None) = (&mut self.project, &mut self.build, &self.run)
        {
            self.run = Some(Run::new(build.load_ic(project)?, true));
            self.place_breakpoints();
        }
        let Some(run) = &mut self.run else { return Ok(()) };
        match action {
            Action::Move(how) => run.begin(how),
            Action::Input(text) => run.console.add_input(text.bytes().map(Some)),
            Action::EndInput => run.console.add_input([None].into_iter()),
            Action::Key(key) => run.press(key.as_deref()),
            Action::Set(target, value) => {
                let place = target.place(run.debugger.program().machine.description());
                run.set(place.ok_or_else(|| Diagnostic::error("there is no such place"))?, &value)?;
            }
        }
        Ok(())
    }

    fn rebuild(&mut self) {
        let (Some(project), None) = (&mut self.project, &self.build) else { return };
        // The old program ends first, since it may be a process.
        self.run = None;
        let (build, program) = Build::new(project);
        self.run = program.map(|program| Run::new(program, false));
        self.build = Some(build);
        self.place_breakpoints();
        if let Some(tab) = &mut self.tab {
            (tab.needs_files, tab.needs_build, tab.needs_frame) = (true, true, true);
        }
    }

    fn place_breakpoints(&mut self) {
        if let (Some(project), Some(build), Some(run)) = (&self.project, &self.build, &mut self.run)
        {
            run.set_breakpoints(build.breakpoints(&project.documents, run.debugger.program()));
        }
    }

    fn advance(&mut self) {
        let is_due = |run: &&mut Run| run.next_slice(self.speed) == Some(Duration::ZERO);
        if let Some(run) = self.run.as_mut().filter(is_due) {
            run.advance(self.speed);
            self.tab.iter_mut().for_each(|tab| tab.needs_frame = true);
        }
    }

    fn report(&mut self, is_tick: bool) {
        let (Some(tab), Some(project), Some(build)) =
            (&mut self.tab, &mut self.project, &mut self.build)
        else {
            return;
        };
        if std::mem::take(&mut tab.needs_files) {
            let files = project.documents.iter().map(|document| document.standing()).collect();
            tab.page.send(&Reply::Files { edits: tab.edits, files });
            project.documents.iter_mut().for_each(|document| document.is_sent = true);
        }
        if std::mem::take(&mut tab.needs_build) {
            tab.page.send(&Reply::Build { edits: tab.edits, outline: build.outline() });
            tab.pixels.clear();
        }
        if let Some(run) = &mut self.run {
            let spots = Spots { sources: &build.sources, documents: &project.documents };
            tab.send_frame(run, spots, is_tick);
        } else if build.runnable_ic.is_some() && std::mem::take(&mut tab.needs_frame) {
            tab.page.send(&Reply::Frame { frame: &Frame::ready() });
        }
        if !tab.wanted_stages.is_empty() {
            let wanted = std::mem::take(&mut tab.wanted_stages);
            tab.page.send(&Reply::Stages { stages: stages::make(&wanted, project) });
        }
        if let Some((file, line)) = tab.question.take() {
            let encodings = build.encodings(project, &file, line);
            tab.page.send(&Reply::Encodings { file: &file, line, encodings });
        }
    }
}

impl Tab {
    fn send_frame(&mut self, run: &mut Run, spots: Spots, is_tick: bool) {
        // Text is slow to lay out, so a running program's comes less often than its picture.
        self.wants_text |= is_tick;
        let has_text = !run.console.is_sent && (self.wants_text || run.state != State::Running);
        if !(self.is_ready && (self.needs_frame || has_text)) {
            return;
        }
        (self.is_ready, self.needs_frame) = (false, false);
        let machine = &*run.debugger.program().machine;
        let pixels = machine.description().screens.first().map(|screen| screen.packed(machine));
        if let Some(pixels) = pixels.filter(|pixels| *pixels != self.pixels) {
            self.pixels.clone_from(&pixels);
            self.page.send_pixels(pixels);
        }
        let transcript = has_text.then(|| run.console.transcript());
        if has_text {
            (run.console.is_sent, self.wants_text) = (true, false);
        }
        self.page.send(&Reply::Frame { frame: &panes::frame(run, &self.view, spots, transcript) });
        if self.view.signals_redraws && run.state == State::Running {
            run.note_redraw();
        }
    }
}
