//! Runs a program from memory, and watches it with `ptrace` to learn where a signal strikes. Where
//! the system forbids that, the program still runs, and a crash has only its signal.

#![allow(unsafe_code, reason = "the standard library has no ptrace")]

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::{c_int, pid_t};
use rustix::fs::{MemfdFlags, memfd_create};
use tenon_driver::{BadAccess, Crash, NativeProgram};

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

/// Gives the status that a shell would report, and the crash, if there was one.
pub fn run(
    program: &NativeProgram,
    name: &str,
    arguments: &[String],
) -> io::Result<(u8, Option<Crash>)> {
    let mut file = File::from(memfd_create("program", MemfdFlags::CLOEXEC)?);
    file.write_all(&program.bytes)?;
    let mut command = Command::new(format!("/proc/self/fd/{}", file.as_raw_fd()));
    command.arg0(name).args(arguments);
    // SAFETY: the closure makes one system call, which is all that may be done after a fork.
    unsafe {
        command.pre_exec(|| {
            request(libc::PTRACE_TRACEME as c_int, 0, 0);
            Ok(())
        })
    };
    let child = command.spawn()?.id() as pid_t;
    // SAFETY: no handler is set. Ctrl-C reaches the program too, which decides what comes of it.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
    let (mut is_started, mut last) = (false, None);
    loop {
        let mut status = 0;
        // SAFETY: the pointer outlives the call.
        if unsafe { libc::waitpid(child, &mut status, 0) } < 0 {
            return Err(io::Error::last_os_error());
        }
        if libc::WIFEXITED(status) {
            return Ok((libc::WEXITSTATUS(status) as u8, None));
        }
        if libc::WIFSIGNALED(status) {
            let signal = libc::WTERMSIG(status);
            let seen = last.filter(|(stopped_by, _)| *stopped_by == signal).map(|(_, crash)| crash);
            let is_quiet = matches!(signal, libc::SIGINT | libc::SIGPIPE);
            return Ok((
                128 + signal as u8,
                (!is_quiet).then(|| seen.unwrap_or_else(|| bare(signal))),
            ));
        }
        // The stops at each `execve` are the tracing's own, and not for the program.
        let signal = if is_started && status >> 16 == 0 { libc::WSTOPSIG(status) } else { 0 };
        if !std::mem::replace(&mut is_started, true) {
            request(
                libc::PTRACE_SETOPTIONS as c_int,
                child,
                (libc::PTRACE_O_EXITKILL | libc::PTRACE_O_TRACEEXEC) as usize,
            );
        }
        last = SIGNALS
            .iter()
            .any(|row| row.0 == signal)
            .then(|| (signal, examine(child, signal, program.is_32_bit)));
        request(libc::PTRACE_CONT as c_int, child, signal as usize);
    }
}

/// A request that takes a number. One that fails has met a process that is gone or is not traced.
fn request(kind: c_int, child: pid_t, value: usize) {
    // SAFETY: these requests touch no memory of this process.
    unsafe { libc::ptrace(kind as _, child, 0usize, value) };
}

fn bare(signal: c_int) -> Crash {
    let name = SIGNALS.iter().find(|row| row.0 == signal).map(|row| row.1.into());
    Crash { signal: name.unwrap_or_else(|| format!("signal {signal}")), ..Crash::default() }
}

fn examine(child: pid_t, signal: c_int, is_32_bit: bool) -> Crash {
    // SAFETY: the registers are plain numbers, and the call fills exactly this structure.
    let (result, registers) = unsafe {
        let mut registers: libc::user_regs_struct = std::mem::zeroed();
        (libc::ptrace(libc::PTRACE_GETREGS, child, 0usize, &raw mut registers), registers)
    };
    if result != 0 {
        return bare(signal);
    }
    let mut bytes = vec![0; STACK_BYTES];
    let memory = File::open(format!("/proc/{child}/mem"));
    let size = memory.and_then(|memory| memory.read_at(&mut bytes, registers.rsp)).unwrap_or(0);
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let stack = bytes[..size].chunks_exact(if is_32_bit { 4 } else { 8 }).map(word).collect();
    // A breakpoint leaves the processor after its instruction.
    let instruction = registers.rip.wrapping_sub(if signal == libc::SIGTRAP { 1 } else { 0 });
    let access = (signal == libc::SIGSEGV).then(|| bad_access(child, &registers)).flatten();
    Crash { instruction: Some(instruction), access, stack, ..bare(signal) }
}

fn bad_access(child: pid_t, registers: &libc::user_regs_struct) -> Option<BadAccess> {
    const UNMAPPED: c_int = 1;
    const FORBIDDEN: c_int = 2;
    // SAFETY: the call fills exactly this structure, and that of a fault holds an address.
    let (cause, address) = unsafe {
        let mut details: libc::siginfo_t = std::mem::zeroed();
        libc::ptrace(libc::PTRACE_GETSIGINFO, child, 0usize, &raw mut details);
        (details.si_code, details.si_addr() as u64)
    };
    Some(match cause {
        UNMAPPED | FORBIDDEN if address == registers.rip => BadAccess::NotCode,
        UNMAPPED if address.abs_diff(registers.rsp) < 4096 => BadAccess::StackFull,
        UNMAPPED => BadAccess::Unmapped(address),
        FORBIDDEN => BadAccess::ReadOnly(address),
        libc::SI_KERNEL => BadAccess::Misaligned,
        _ => return None,
    })
}
