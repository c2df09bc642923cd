//! Moves a process forwards: by single steps, or freely.
//!
//! No motion outlasts its slice of time. A program that is still computing by then is paused with a
//! signal that it never gets. One that is in a system call is left there, since a signal would cut
//! the call short: it runs no instruction of its own before the next motion lets it.

use std::ops::Range;
use std::time::{Duration, Instant};

use libc::c_int;
use tenon_machine::{Devices, Incident, Machine, Stop};

use super::calls::{Fate, is_restarting};
use super::code;
use super::process::Process;
use super::record::{Barrier, Before};
use super::signals::{self, Effect};
use super::tracee::{Resume, Status};
use super::traps;

const SLICE: Duration = Duration::from_millis(8);
/// Most system calls are over within this time, which is too short to sleep for.
const BRIEF: Duration = Duration::from_micros(100);
const LONGEST_NAP: Duration = Duration::from_millis(1);
/// The flag that makes the processor step. The program must not see it.
const TRAP_FLAG: u64 = 1 << 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pace {
    Step,
    /// One step, of an instruction that makes a system call.
    Call,
    Free,
}

/// A motion gives [`Stop::BudgetSpent`] as its error when its time is up.
type Progress = Result<(), Stop>;

impl Process {
    /// Runs up to `budget` single steps, and no further than a trap or one of `goals`.
    pub fn run_counted(
        &mut self,
        budget: u64,
        goals: &[u64],
        devices: &mut dyn Devices,
    ) -> Progress {
        let deadline = Instant::now() + SLICE;
        for _ in 0..budget {
            self.step(deadline, devices)?;
            let counter = self.program_counter();
            if self.traps.addresses.contains(&counter) || goals.contains(&counter) {
                return Err(Stop::Trapped);
            }
            if Instant::now() >= deadline {
                break;
            }
        }
        Ok(())
    }

    /// Runs freely, as far as the same. Where the processor cannot be made to stop there, it steps.
    pub fn run_uncounted(&mut self, goals: &[u64], devices: &mut dyn Devices) -> Progress {
        self.end.clone().map_or(Ok(()), Err)?;
        if self.is_in_call {
            return self.run_counted(1, goals, devices);
        }
        if std::mem::take(&mut self.are_traps_stale) {
            self.stops_in_code = traps::in_code(&self.traps, &self.tracee);
        }
        let (counter, mut stops) = (self.program_counter(), [&self.stops_in_code, goals].concat());
        let is_data = |stop| self.setup.data.iter().any(|data| data.contains(stop));
        if stops.iter().any(is_data) || !self.hardware.watch(&self.traps, &self.tracee) {
            return self.run_counted(u64::MAX, goals, devices);
        }
        if stops.contains(&counter) {
            // A trap holds a repeated instruction back once, and not before each turn.
            let Some(repeated) = self.decode(counter).filter(code::repeats) else {
                return self.run_counted(1, goals, devices);
            };
            stops.retain(|&stop| stop != counter);
            stops.push(repeated.next_ip());
        }
        self.hardware.plant(stops.into_iter(), &self.tracee);
        let progress = self.proceed(Pace::Free, Instant::now() + SLICE, devices);
        self.hardware.lift(&self.tracee);
        (self.steps, self.is_counted) = (self.steps + 1, false);
        self.record.cross(Barrier::FreeRun);
        progress.and(Err(Stop::Trapped))
    }

    /// Runs one instruction, and puts it on record.
    fn step(&mut self, deadline: Instant, devices: &mut dyn Devices) -> Progress {
        self.end.clone().map_or(Ok(()), Err)?;
        let counter = self.program_counter();
        let instruction = self.decode(counter).unwrap_or_default();
        let stores = code::stores(&instruction, &self.registers);
        let mut before = Before::new(self.registers);
        stores.iter().flatten().for_each(|store| before.keep_memory(store, &self.tracee));
        if !code::is_integer(&instruction) {
            before.keep_vectors(&self.tracee);
        }
        self.record.pending = (!self.is_in_call).then_some(before);

        let is_call = self.is_in_call || code::is_system_call(&instruction);
        let pace = if is_call { Pace::Call } else { Pace::Step };
        let progress = self.proceed(pace, deadline, devices);
        // An instruction may have run though the program cannot go on, as `int3` has.
        if progress.is_err() && progress != Err(Stop::Halted) && self.program_counter() == counter {
            return progress;
        }
        self.steps += 1;
        let Some((before, stores)) = self.record.pending.take().zip(stores.clone()) else {
            if stores.is_none() {
                self.record.cross(Barrier::Scatter);
            }
            return progress.and(self.unless_watched(&(0..u64::MAX)));
        };
        self.record.push(before);
        if code::pushes_flags(&instruction) {
            let address = self.registers.rsp + 1;
            self.tracee.write(address, &[(self.read(0, address) & !(TRAP_FLAG >> 8)) as u8]);
        }
        progress.and(stores.iter().try_for_each(|store| self.unless_watched(store)))
    }

    fn unless_watched(&self, store: &Range<u64>) -> Progress {
        let mut watched = self.traps.watched.iter().map(|cells| cells.range());
        match watched.any(|it| it.start < store.end && store.start < it.end) {
            true => Err(Stop::Trapped),
            false => Ok(()),
        }
    }

    /// Lets the process run until the step is done or, if it is free, to where a trap may be.
    fn proceed(&mut self, pace: Pace, deadline: Instant, devices: &mut dyn Devices) -> Progress {
        loop {
            let status = self.next_status(pace, deadline, devices)?;
            self.refresh();
            let is_done = match status {
                Status::SystemCall => self.meet_call(pace, devices)?,
                Status::Signal(signal) => self.meet_signal(signal)?,
                _ => false,
            };
            if is_done {
                return Ok(());
            }
            if pace == Pace::Free && Instant::now() >= deadline {
                return Err(Stop::BudgetSpent);
            }
        }
    }

    fn next_status(
        &mut self,
        pace: Pace,
        deadline: Instant,
        devices: &mut dyn Devices,
    ) -> Result<Status, Stop> {
        if !self.is_in_call {
            let signal = std::mem::take(&mut self.signal);
            if signal != 0 {
                self.record.cross(Barrier::Signal);
            }
            // With a signal, a step ends at the start of its handler.
            let is_call = signal == 0 && (pace == Pace::Call || is_restarting(&self.registers));
            if pace != Pace::Free && !is_call {
                self.tracee.resume(Resume::Step, signal);
                return self.wait();
            }
            self.tracee.resume(Resume::ToSystemCall, signal);
        }
        let start = Instant::now();
        loop {
            if let Some(status) = self.tracee.try_wait().transpose() {
                return self.still_alive(status);
            }
            let (now, is_in_call) = (Instant::now(), self.is_in_call);
            let nap = ((now - start) / 4).min(LONGEST_NAP);
            match () {
                () if now - start < BRIEF => std::thread::yield_now(),
                () if now >= deadline && is_in_call => return Err(Stop::BudgetSpent),
                () if is_in_call => self.deliver(nap, devices)?,
                () if now >= deadline && pace == Pace::Free => break,
                () => std::thread::sleep(nap),
            }
        }
        if !std::mem::replace(&mut self.is_pausing, true) {
            self.tracee.send(libc::SIGSTOP);
        }
        self.wait()
    }

    /// Says whether the motion is done.
    fn meet_call(&mut self, pace: Pace, devices: &mut dyn Devices) -> Result<bool, Stop> {
        if std::mem::take(&mut self.is_in_call) {
            self.apply_late_settings();
            self.deliver(Duration::ZERO, devices)?;
        } else if !matches!(self.enter_call(devices)?, Fate::Answered) {
            return Ok(false);
        }
        // No debug register sees what the kernel writes.
        let is_pause_due = self.are_traps_stale || !self.traps.watched.is_empty();
        Ok(if pace == Pace::Free { is_pause_due } else { !is_restarting(&self.registers) })
    }

    /// Says whether the motion is done.
    fn meet_signal(&mut self, signal: c_int) -> Result<bool, Stop> {
        let (cause, _) = self.tracee.signal_details();
        // The other causes are those of a signal that was sent.
        let is_from_processor = cause > 0
            && matches!(
                signal,
                libc::SIGTRAP | libc::SIGSEGV | libc::SIGBUS | libc::SIGFPE | libc::SIGILL
            );
        match signal {
            libc::SIGSTOP => self.is_pausing = false,
            libc::SIGTRAP if is_from_processor && cause != libc::SI_KERNEL => return Ok(true),
            libc::SIGTRAP
                if is_from_processor && self.hardware.is_planted(self.registers.rip - 1) =>
            {
                self.registers.rip -= 1;
                self.tracee.set_registers(&self.registers);
                return Ok(true);
            }
            _ => match signals::effect(&self.tracee, signal) {
                Effect::Nothing => {}
                Effect::Handled => self.signal = signal,
                Effect::Fatal => return Err(self.crash(signal, is_from_processor)),
            },
        }
        Ok(false)
    }

    /// The signal is held back, so the process can still be seen. An instruction that has failed
    /// can be tried again.
    fn crash(&mut self, signal: c_int, can_go_on: bool) -> Stop {
        let crash = signals::examine(&self.tracee, signal, self.is_32_bit());
        let statement = |address| self.statement(address);
        let fault = Stop::Fault(crash.incident(&self.setup.program, statement));
        self.exit_status = signals::status(signal);
        self.end = (!can_go_on).then(|| fault.clone());
        fault
    }

    pub fn deliver(&mut self, patience: Duration, devices: &mut dyn Devices) -> Progress {
        let delivered = self.terminal.deliver(patience, devices);
        delivered.map_err(|error| Stop::from_device(error, self.registers.rip))
    }

    pub fn wait(&mut self) -> Result<Status, Stop> {
        let status = self.tracee.wait();
        self.still_alive(status)
    }

    fn still_alive(&mut self, status: std::io::Result<Status>) -> Result<Status, Stop> {
        let (status, message) = match status {
            Ok(Status::Exited(status)) => (status, format!("it has exited with status {status}")),
            Ok(Status::Killed(signal)) => (
                signals::status(signal),
                format!("it was ended by {}", signals::bare(signal).signal),
            ),
            Ok(status) => return Ok(status),
            Err(error) => (1, error.to_string()),
        };
        self.record.cross(Barrier::Signal);
        let incident = Incident::new(self.registers.rip, format!("the program is gone: {message}"));
        Err(self.end_with(status, Stop::Fault(incident)))
    }

    /// Reads the registers of a process that has stopped.
    pub fn refresh(&mut self) {
        self.registers = self.tracee.registers().unwrap_or(self.registers);
        self.vectors.take();
        // After a step through `popf`, the kernel takes the flag for the program's own.
        if self.registers.eflags & TRAP_FLAG != 0 {
            self.registers.eflags &= !TRAP_FLAG;
            self.tracee.set_registers(&self.registers);
        }
    }
}
