//! Explains why a process has crashed, and finds the statement to blame.

use tenon_elf_link::follows_call;
use tenon_machine::Incident;

use crate::NativeProgram;

/// What a process was doing when a signal ended it.
#[derive(Default)]
pub struct Crash {
    /// The signal's name, and what it means.
    pub signal: String,
    pub instruction: Option<u64>,
    pub access: Option<BadAccess>,
    /// The words on its stack, from the top.
    pub stack: Vec<u64>,
}

/// What was wrong with the memory, in a segmentation fault.
#[derive(Clone, Copy)]
pub enum BadAccess {
    Unmapped(u64),
    ReadOnly(u64),
    NotCode,
    StackFull,
    /// The processor gives no address.
    Misaligned,
}

impl Crash {
    /// Blames its instruction, or the call that led to it. `statement` gives an address in the same
    /// statement, for any address that has source.
    pub fn incident(
        &self,
        program: &NativeProgram,
        statement: impl Fn(u64) -> Option<u64>,
    ) -> Incident {
        let message = format!("the program was ended by {}", self.signal);
        let Some(address) = self.instruction else { return Incident::new(0, message) };
        let (address, message) = match statement(address) {
            Some(_) => (address, message),
            None if let Some(last) = statement(address.wrapping_sub(1)) => {
                return Incident::new(last, message + ", after it ran past this line")
                    .help("finish `main` with `ret`, and `_start` with the exit system call");
            }
            None => {
                let message = format!("{message}, at the address {address:#x}");
                match last_call(&self.stack, program, statement) {
                    Some(call) => (call, message + ", after this call"),
                    None => (address, message),
                }
            }
        };
        Incident { help: self.access.map(BadAccess::explain), ..Incident::new(address, message) }
    }
}

/// The statement of the innermost call that has left its return address among these words.
pub fn last_call(
    stack: &[u64],
    program: &NativeProgram,
    statement: impl Fn(u64) -> Option<u64>,
) -> Option<u64> {
    let is_return = |&&word: &&u64| word < 1 << 32 && follows_call(&program.bytes, word);
    stack.iter().filter(is_return).find_map(|word| statement(word - 1))
}

impl BadAccess {
    fn explain(self) -> String {
        match self {
            BadAccess::Unmapped(address) => format!("it used the address {address:#x}, where there is no memory"),
            BadAccess::ReadOnly(address) => format!("it wrote to {address:#x}, which is read-only: variables belong in .data or .bss"),
            BadAccess::NotCode => "there is no code there: code belongs in .text, `ret` needs the stack as the call left it, and `_start` cannot return".into(),
            BadAccess::StackFull => "the stack is full, as after calls or pushes without end".into(),
            BadAccess::Misaligned => "some address is misaligned or impossible: the stack pointer must be a multiple of 16 at a call of a C function".into(),
        }
    }
}
