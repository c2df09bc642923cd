//! What a signal means, and what the process was doing when it struck.

use std::fs;

use libc::c_int;

use super::tracee::{Registers, Tracee};
use crate::crash::{BadAccess, Crash};

/// How much of the stack is searched for a return address.
const STACK_BYTES: usize = 32 << 10;

const SIGNALS: &[(c_int, &str)] = &[
    (libc::SIGSEGV, "SIGSEGV (segmentation fault)"),
    (libc::SIGBUS, "SIGBUS (bus error)"),
    (libc::SIGFPE, "SIGFPE (a division by zero, or a quotient that does not fit)"),
    (libc::SIGILL, "SIGILL (illegal instruction)"),
    (libc::SIGTRAP, "SIGTRAP (breakpoint)"),
    (libc::SIGABRT, "SIGABRT (abort)"),
    (libc::SIGSYS, "SIGSYS (bad system call)"),
    (libc::SIGALRM, "SIGALRM (alarm)"),
    (libc::SIGTERM, "SIGTERM (terminated)"),
    (libc::SIGKILL, "SIGKILL (killed)"),
];

/// Those that end no process. Under the debugger, none stops one either.
const HARMLESS: [c_int; 8] = {
    use libc::*;
    [SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU]
};

/// What a signal will do to a process.
pub enum Effect {
    Nothing,
    Handled,
    Fatal,
}

pub fn effect(tracee: &Tracee, signal: c_int) -> Effect {
    let status = fs::read(tracee.path("status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let is_in = |set: &str| {
        let digits = status.lines().find_map(|line| line.strip_prefix(set)).unwrap_or_default();
        u64::from_str_radix(digits.trim(), 16).is_ok_and(|bits| bits >> (signal - 1) & 1 == 1)
    };
    match () {
        () if is_in("SigCgt:") => Effect::Handled,
        () if is_in("SigIgn:") || HARMLESS.contains(&signal) => Effect::Nothing,
        () => Effect::Fatal,
    }
}

/// What a shell reports for a process that this signal has ended.
pub fn status(signal: c_int) -> u8 {
    128 + signal as u8
}

pub fn name(signal: c_int) -> Option<&'static str> {
    SIGNALS.iter().find(|row| row.0 == signal).map(|row| row.1)
}

pub fn bare(signal: c_int) -> Crash {
    let name = name(signal).map_or_else(|| format!("signal {signal}"), str::to_owned);
    Crash { signal: name, ..Crash::default() }
}

pub fn examine(tracee: &Tracee, signal: c_int, is_32_bit: bool) -> Crash {
    let Some(registers) = tracee.registers() else { return bare(signal) };
    let stack = stack(tracee, &registers, is_32_bit);
    // A breakpoint leaves the processor after its instruction.
    let instruction = registers.rip.wrapping_sub(if signal == libc::SIGTRAP { 1 } else { 0 });
    let access = (signal == libc::SIGSEGV).then(|| bad_access(tracee, &registers)).flatten();
    Crash { instruction: Some(instruction), access, stack, ..bare(signal) }
}

/// The words at the top of the stack.
pub fn stack(tracee: &Tracee, registers: &Registers, is_32_bit: bool) -> Vec<u64> {
    let size = if is_32_bit { 4 } else { 8 };
    tracee.words(registers.rsp, STACK_BYTES / size, size)
}

fn bad_access(tracee: &Tracee, registers: &Registers) -> Option<BadAccess> {
    const UNMAPPED: c_int = 1;
    const FORBIDDEN: c_int = 2;
    let (cause, address) = tracee.signal_details();
    Some(match cause {
        UNMAPPED | FORBIDDEN if address == registers.rip => BadAccess::NotCode,
        UNMAPPED if address.abs_diff(registers.rsp) < 4096 => BadAccess::StackFull,
        UNMAPPED => BadAccess::Unmapped(address),
        FORBIDDEN => BadAccess::ReadOnly(address),
        libc::SI_KERNEL => BadAccess::Misaligned,
        _ => return None,
    })
}
