//! Explains why a native program has crashed, in terms of its source.

use std::path::Path;
use std::sync::Arc;

use tenon_elf_link::{follows_call, source_line};
use tenon_source::{Diagnostic, SourceFile, Span};

use crate::{NativeProgram, Session};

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

impl Session<'_> {
    /// Tells of a crash at the line of its instruction, or at that of the call that led to it.
    pub fn explain_crash(&self, program: &NativeProgram, crash: &Crash) -> Diagnostic {
        let line = |address| source_line(&program.bytes, address);
        let returns = || {
            crash.stack.iter().filter(|&&word| word < 1 << 32 && follows_call(&program.bytes, word))
        };
        let mut message = format!("the program was ended by {}", crash.signal);
        let (found, help) = match crash.instruction.map(|address| (address, line(address))) {
            None => (None, None),
            Some((_, Some(here))) => (Some(here), crash.access.map(explain_access)),
            Some((address, None)) if let Some(last) = line(address.wrapping_sub(1)) => {
                message += ", after it ran past this line";
                (
                    Some(last),
                    Some("finish `main` with `ret`, and `_start` with the exit system call".into()),
                )
            }
            Some((address, None)) => {
                let caller = returns().find_map(|word| line(word - 1));
                message += &format!(", at the address {address:#x}");
                message += if caller.is_some() { ", after this call" } else { "" };
                (caller, crash.access.map(explain_access))
            }
        };
        let span = found.as_ref().and_then(|found| self.span_of_line(&found.file, found.line));
        if let Some(found) = found.as_ref().filter(|_| span.is_none()) {
            message += &format!(" ({found})");
        }
        help.into_iter()
            .fold(Diagnostic::error(message).at(span.unwrap_or_default()), Diagnostic::help)
    }

    /// The statement on a line, if its file is one of the sources.
    fn span_of_line(&self, path: &str, line: u32) -> Option<Span> {
        let is_it =
            |file: &&Arc<SourceFile>| Path::new(path).ends_with(file.name.trim_start_matches("./"));
        let file = self.sources.files().iter().filter(is_it).max_by_key(|file| file.name.len())?;
        let range = tenon_source::lines(&file.text).nth((line as usize).checked_sub(1)?)?;
        let start = range.end - file.text[range.clone()].trim_ascii_start().len();
        Some(file.span(start..range.end))
    }
}

fn explain_access(access: BadAccess) -> String {
    match access {
        BadAccess::Unmapped(address) => format!("it used the address {address:#x}, where there is no memory"),
        BadAccess::ReadOnly(address) => format!("it wrote to {address:#x}, which is read-only: variables belong in .data or .bss"),
        BadAccess::NotCode => "there is no code there: code belongs in .text, `ret` needs the stack as the call left it, and `_start` cannot return".into(),
        BadAccess::StackFull => "the stack is full, as after calls or pushes without end".into(),
        BadAccess::Misaligned => "some address is misaligned or impossible: the stack pointer must be a multiple of 16 at a call of a C function".into(),
    }
}
