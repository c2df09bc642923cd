//! The system calls that the debugger has a hand in. It sees each one as it is entered.

use std::time::Duration;

use tenon_machine::{Devices, Incident, Stop};

use super::process::Process;
use super::record::Barrier;
use super::signals;
use super::tracee::{Registers, Resume};
use crate::crash::last_call;

/// Every instruction that makes a system call takes two bytes. After `sysenter` the kernel returns
/// to just behind an `int 0x80`, for the very purpose of making the call again.
const CALL_BYTES: u64 = 2;
const INT_0X80: [u8; 2] = [0xCD, 0x80];
/// As the number of a call, it makes the kernel do nothing.
pub const NO_CALL: u64 = u64::MAX;
const MOST_BUFFERS: u64 = 1024;

#[derive(Clone, Copy)]
enum Kind {
    Read,
    ReadVector,
    Exit,
    Fork,
    Clone,
    Clone3,
    Execute,
    Protect,
}

/// Each with its number for x86-64, and for i386.
const CALLS: [(Kind, u32, u32); 11] = [
    (Kind::Read, 0, 3),
    (Kind::ReadVector, 19, 145),
    (Kind::Exit, 60, 1),
    (Kind::Exit, 231, 252),
    (Kind::Fork, 57, 2),
    (Kind::Fork, 58, 190),
    (Kind::Clone, 56, 120),
    (Kind::Clone3, 435, 435),
    (Kind::Execute, 59, 11),
    (Kind::Execute, 322, 358),
    (Kind::Protect, 10, 125),
];

/// What has become of a call that the program was entering.
pub enum Fate {
    /// The kernel has it.
    UnderWay,
    Answered,
    /// The program stands before it again.
    PutOff,
}

/// Whether a signal has broken into a call, which the kernel may make again. Its codes for that are
/// -512 to -516.
pub fn is_restarting(registers: &Registers) -> bool {
    registers.orig_rax as i32 >= 0 && (-516..=-512).contains(&(registers.rax as i32))
}

impl Process {
    pub fn enter_call(&mut self, devices: &mut dyn Devices) -> Result<Fate, Stop> {
        let all = &mut self.registers;
        let entered = *all;
        // Until the call is over, the program is shown as standing before it.
        (all.rip, all.rax, all.orig_rax) = (all.rip - CALL_BYTES, all.orig_rax, NO_CALL);
        // The signal that is to pause the program would cut the call short.
        if self.is_pausing {
            self.cancel(entered)?;
            return Ok(Fate::PutOff);
        }
        let (kind, word_size, [first, second, third]) = self.identify();
        let is_input = || self.terminal.is_at(&self.tracee.path(&format!("fd/{}", first as i32)));
        let is_thread = |flags: u64| flags & libc::CLONE_THREAD as u64 != 0;
        match kind {
            Some(Kind::Exit) => {
                // The process stays, so that its memory can still be seen.
                self.cancel(entered)?;
                self.deliver(Duration::ZERO, devices)?;
                return Err(self.end_with(first as u8, Stop::Halted));
            }
            Some(Kind::Read) if is_input() => {
                return self.answer(entered, &[(second, third)], devices);
            }
            Some(Kind::ReadVector) if third <= MOST_BUFFERS && is_input() => {
                let words = self.tracee.words(second, 2 * third as usize, word_size);
                let buffers: Vec<_> = words.chunks_exact(2).map(|it| (it[0], it[1])).collect();
                return self.answer(entered, &buffers, devices);
            }
            Some(Kind::Execute) => return self.refuse(entered, "replace itself with another"),
            Some(Kind::Clone) if is_thread(first) => return self.refuse(entered, "start a thread"),
            Some(Kind::Clone3) if self.tracee.words(first, 1, 8).into_iter().any(is_thread) => {
                return self.refuse(entered, "start a thread");
            }
            // A child is not traced, so an `int3` in its copy of the code would end it.
            Some(Kind::Fork | Kind::Clone | Kind::Clone3) => {
                self.hardware.lift(&self.tracee);
                self.are_traps_stale = true;
            }
            // Data may become code.
            Some(Kind::Protect) => self.are_traps_stale = true,
            _ => {}
        }
        self.record.cross(Barrier::SystemCall);
        // They cannot be read while the process runs.
        self.vectors();
        self.is_in_call = true;
        self.tracee.resume(Resume::ToSystemCall, 0);
        Ok(Fate::UnderWay)
    }

    /// The call that the program stands before, the size of its words, and its first arguments.
    fn identify(&self) -> (Option<Kind>, usize, [u64; 3]) {
        let (all, mut instruction) = (&self.registers, [0; 2]);
        self.tracee.read(all.rip, &mut instruction);
        let find = |number: fn(&(Kind, u32, u32)) -> u32| {
            CALLS.iter().find(|row| number(row) == all.rax as u32).map(|row| row.0)
        };
        match self.is_32_bit() || instruction == INT_0X80 {
            true => (find(|row| row.2), 4, [all.rbx, all.rcx, all.rdx].map(|it| it & 0xFFFF_FFFF)),
            false => (find(|row| row.1), 8, [all.rdi, all.rsi, all.rdx]),
        }
    }

    /// Takes the process out of the call that it has entered, and back to before it.
    fn cancel(&mut self, entered: Registers) -> Result<(), Stop> {
        self.tracee.set_registers(&Registers { orig_rax: NO_CALL, ..entered });
        self.tracee.resume(Resume::ToSystemCall, 0);
        self.wait()?;
        self.tracee.set_registers(&self.registers);
        Ok(())
    }

    fn refuse(&mut self, entered: Registers, deed: &str) -> Result<Fate, Stop> {
        self.cancel(entered)?;
        let message = format!("the program is about to {deed}, which the debugger cannot follow");
        let stack = signals::stack(&self.tracee, &self.registers, self.is_32_bit());
        let statement = |address| self.statement(address);
        let blamed = statement(self.registers.rip)
            .or_else(|| last_call(&stack, &self.setup.program, statement));
        let incident = Incident::new(blamed.unwrap_or(self.registers.rip), message);
        Err(Stop::Fault(incident.help("a plain `tenon run` runs it")))
    }

    /// Reads standard input into buffers, each an address and a size. If the device fails, the
    /// program stands before the call, and can try again.
    fn answer(
        &mut self,
        entered: Registers,
        buffers: &[(u64, u64)],
        devices: &mut dyn Devices,
    ) -> Result<Fate, Stop> {
        self.cancel(entered)?;
        self.deliver(Duration::ZERO, devices)?;
        let wanted = buffers.iter().fold(0, |sum: u64, buffer| sum.saturating_add(buffer.1));
        let filled = self.terminal.fill(wanted, devices);
        filled.map_err(|error| Stop::from_device(error, self.registers.rip))?;
        let (unread, mut result) = (&mut self.terminal.unread, 0);
        for &(address, size) in buffers {
            let size = unread.len().min(size as usize);
            let stored = self.tracee.store(address, &unread.make_contiguous()[..size]);
            result += unread.drain(..stored).len() as i64;
            if stored < size {
                result = if result == 0 { -i64::from(libc::EFAULT) } else { result };
                break;
            }
        }
        self.record.cross(Barrier::SystemCall);
        self.registers = Registers { rax: result as u64, orig_rax: NO_CALL, ..entered };
        self.tracee.set_registers(&self.registers);
        Ok(Fate::Answered)
    }
}
