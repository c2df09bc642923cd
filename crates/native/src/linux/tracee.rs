//! A child process under `ptrace`. All of this crate's `unsafe` is here.
//!
//! A request that fails has met a process that is gone, is running or is not traced. It then
//! changes nothing, and the next wait tells why.

#![allow(unsafe_code, reason = "the standard library has no ptrace")]

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::mem::offset_of;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use libc::{c_int, pid_t};
use rustix::fs::{MemfdFlags, memfd_create};
use tenon_machine::Region;

use crate::NativeProgram;

/// A 32-bit process has them in the low halves.
pub type Registers = libc::user_regs_struct;

/// The state of the floating-point and vector units is laid out as `xsave` writes it or, on a
/// processor that has no more, as `fxsave` does.
const FXSAVE_BYTES: usize = 512;
pub const MOST_XSAVE_BYTES: usize = 12 << 10;
const NT_X86_XSTATE: usize = 0x202;

pub struct Tracee {
    pid: pid_t,
    memory: OnceCell<Option<File>>,
    is_started: bool,
    has_ended: bool,
}

/// Why a process has stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Exited(u8),
    Killed(c_int),
    /// It is about to get this.
    Signal(c_int),
    /// It is entering one, or leaving it.
    SystemCall,
    /// It holds a new program.
    Loaded,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resume {
    Continue,
    Step,
    ToSystemCall,
}

impl Tracee {
    /// Runs a program from memory. With `streams` of its own it is a debugger's: it has to be
    /// traced, has the same addresses in each run, and leads a session on the first, a terminal.
    pub fn spawn(program: &NativeProgram, streams: Option<[OwnedFd; 3]>) -> io::Result<Tracee> {
        let mut file = File::from(memfd_create("program", MemfdFlags::CLOEXEC)?);
        file.write_all(&program.bytes)?;
        let mut command = Command::new(format!("/proc/self/fd/{}", file.as_raw_fd()));
        command.arg0(&program.name).args(&program.arguments);
        let is_debugged = streams.is_some();
        if let Some([input, output, error]) = streams {
            command.stdin(input).stdout(output).stderr(error);
        }
        // SAFETY: the closure only makes system calls, which is all that may be done after a fork.
        unsafe {
            command.pre_exec(move || {
                if is_debugged {
                    libc::personality(libc::ADDR_NO_RANDOMIZE as _);
                    libc::setsid();
                    libc::ioctl(libc::STDIN_FILENO, libc::TIOCSCTTY, 0);
                }
                match libc::ptrace(libc::PTRACE_TRACEME, 0, 0usize, 0usize) {
                    -1 if is_debugged => Err(io::Error::last_os_error()),
                    _ => Ok(()),
                }
            })
        };
        let pid = command.spawn()?.id() as pid_t;
        Ok(Tracee { pid, memory: OnceCell::new(), is_started: false, has_ended: false })
    }

    pub fn wait(&mut self) -> io::Result<Status> {
        loop {
            if let Some(status) = self.status(0)? {
                return Ok(status);
            }
        }
    }

    pub fn try_wait(&mut self) -> io::Result<Option<Status>> {
        self.status(libc::WNOHANG)
    }

    fn status(&mut self, flags: c_int) -> io::Result<Option<Status>> {
        if self.has_ended {
            return Err(io::Error::other("its process has ended"));
        }
        let mut status = 0;
        // SAFETY: the pointer outlives the call.
        match unsafe { libc::waitpid(self.pid, &mut status, flags) } {
            0 => return Ok(None),
            1.. => {}
            _ => {
                let error = io::Error::last_os_error();
                return if error.kind() == ErrorKind::Interrupted { Ok(None) } else { Err(error) };
            }
        }
        self.has_ended = !libc::WIFSTOPPED(status);
        Ok(Some(match libc::WSTOPSIG(status) {
            _ if libc::WIFEXITED(status) => Status::Exited(libc::WEXITSTATUS(status) as u8),
            _ if libc::WIFSIGNALED(status) => Status::Killed(libc::WTERMSIG(status)),
            _ if !self.is_started || status >> 16 != 0 => {
                let options = libc::PTRACE_O_EXITKILL
                    | libc::PTRACE_O_TRACEEXEC
                    | libc::PTRACE_O_TRACESYSGOOD;
                self.request(libc::PTRACE_SETOPTIONS as c_int, 0, options as usize);
                (self.is_started, self.memory) = (true, OnceCell::new());
                Status::Loaded
            }
            signal if signal == libc::SIGTRAP | 0x80 => Status::SystemCall,
            signal => Status::Signal(signal),
        }))
    }

    /// Lets it go on, and gives it `signal` unless that is 0.
    pub fn resume(&self, how: Resume, signal: c_int) {
        let kind = match how {
            Resume::Continue => libc::PTRACE_CONT,
            Resume::Step => libc::PTRACE_SINGLESTEP,
            Resume::ToSystemCall => libc::PTRACE_SYSCALL,
        };
        self.request(kind as c_int, 0, signal as usize);
    }

    pub fn send(&self, signal: c_int) {
        if !self.has_ended {
            // SAFETY: it takes only numbers. The child has not been reaped, so the id is still its.
            unsafe { libc::kill(self.pid, signal) };
        }
    }

    /// Says whether the system took the value.
    pub fn set_debug_register(&self, number: usize, value: u64) -> bool {
        let offset = offset_of!(libc::user, u_debugreg) + 8 * number;
        self.request(libc::PTRACE_POKEUSER as c_int, offset, value as usize)
    }

    /// A request that takes only numbers.
    fn request(&self, kind: c_int, address: usize, value: usize) -> bool {
        // SAFETY: these requests touch no memory of this process.
        unsafe { libc::ptrace(kind as _, self.pid, address, value) == 0 }
    }

    pub fn registers(&self) -> Option<Registers> {
        // SAFETY: the registers are plain numbers, and the call fills exactly this structure.
        unsafe {
            let mut registers: Registers = std::mem::zeroed();
            let result = libc::ptrace(libc::PTRACE_GETREGS, self.pid, 0usize, &raw mut registers);
            (result == 0).then_some(registers)
        }
    }

    pub fn set_registers(&self, registers: &Registers) {
        // SAFETY: the call reads exactly this structure.
        unsafe { libc::ptrace(libc::PTRACE_SETREGS, self.pid, 0usize, &raw const *registers) };
    }

    pub fn vectors(&self) -> Vec<u8> {
        let mut bytes = vec![0u8; MOST_XSAVE_BYTES];
        let mut buffer = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
        // SAFETY: the first call writes no more than the buffer's length, and the second 512 bytes.
        unsafe {
            if libc::ptrace(libc::PTRACE_GETREGSET, self.pid, NT_X86_XSTATE, &raw mut buffer) != 0 {
                libc::ptrace(libc::PTRACE_GETFPREGS, self.pid, 0usize, buffer.iov_base);
                buffer.iov_len = FXSAVE_BYTES;
            }
        }
        bytes[..buffer.iov_len].to_vec()
    }

    pub fn set_vectors(&self, bytes: &[u8]) {
        let mut buffer = as_buffer(bytes);
        // SAFETY: either call reads no more than the buffer's length.
        unsafe {
            match bytes.len() {
                FXSAVE_BYTES => {
                    libc::ptrace(libc::PTRACE_SETFPREGS, self.pid, 0usize, buffer.iov_base)
                }
                _ => libc::ptrace(libc::PTRACE_SETREGSET, self.pid, NT_X86_XSTATE, &raw mut buffer),
            }
        };
    }

    /// The code of the signal that it is about to get and, for a fault, the address.
    pub fn signal_details(&self) -> (c_int, u64) {
        // SAFETY: the call fills exactly this structure, in which any bits are an address.
        unsafe {
            let mut details: libc::siginfo_t = std::mem::zeroed();
            libc::ptrace(libc::PTRACE_GETSIGINFO, self.pid, 0usize, &raw mut details);
            (details.si_code, details.si_addr() as u64)
        }
    }

    /// Fills the start of `bytes`, as far as there is memory, and says how far that is.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> usize {
        self.memory().and_then(|memory| memory.read_at(bytes, address).ok()).unwrap_or(0)
    }

    /// As many of `count` words of `size` bytes as there is memory for.
    pub fn words(&self, address: u64, count: usize, size: usize) -> Vec<u64> {
        let mut bytes = vec![0; count * size];
        let found = self.read(address, &mut bytes);
        bytes[..found].chunks_exact(size).map(word).collect()
    }

    /// Writes even where the program may not.
    pub fn write(&self, address: u64, bytes: &[u8]) {
        _ = self.memory().map(|memory| memory.write_at(bytes, address));
    }

    /// Writes as far as the program may, and says how far that is.
    pub fn store(&self, address: u64, bytes: &[u8]) -> usize {
        // This makes the stack grow, if it has to.
        self.read(address, &mut [0]);
        let remote = libc::iovec { iov_base: address as *mut _, iov_len: bytes.len() };
        // SAFETY: the call only reads the local buffer. The other address is the child's.
        unsafe { libc::process_vm_writev(self.pid, &as_buffer(bytes), 1, &remote, 1, 0) }.max(0)
            as usize
    }

    fn memory(&self) -> Option<&File> {
        let open = || File::options().read(true).write(true).open(self.path("mem")).ok();
        self.memory.get_or_init(open).as_ref()
    }

    pub fn regions(&self) -> Vec<Region> {
        let maps = fs::read(self.path("maps")).unwrap_or_default();
        String::from_utf8_lossy(&maps).lines().filter_map(region).collect()
    }

    /// One of the files in which the system describes it.
    pub fn path(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.pid).into()
    }
}

impl Drop for Tracee {
    fn drop(&mut self) {
        self.send(libc::SIGKILL);
        while self.wait().is_ok() {}
    }
}

pub fn ignore_interrupts() {
    // SAFETY: no handler is set.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_IGN) };
}

/// The little-endian number in up to eight bytes.
pub fn word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

fn as_buffer(bytes: &[u8]) -> libc::iovec {
    libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() }
}

/// line = start "-" end rights offset device inode [path]
fn region(line: &str) -> Option<Region> {
    let mut fields = line.split_whitespace();
    let ((start, end), rights) = (fields.next()?.split_once('-')?, fields.next()?);
    let name = fields.nth(3).and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    Some(Region {
        addresses: u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?,
        name: name.trim_start_matches("memfd:").trim_matches(['[', ']']).into(),
        is_writable: rights.contains('w'),
        is_code: rights.contains('x'),
    })
}
