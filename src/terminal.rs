//! The debugger's side of standard input and output, which it shares with the program.
//!
//! Both take their input a line at a time, so that neither reads ahead into the other's.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::{CompletionType, Config, Context, Editor};

const PROMPT: &str = "(tenon) ";
/// A longer line comes in parts.
const LONGEST_LINE: u64 = 1 << 16;

pub struct Terminal {
    /// There is none unless a person is typing.
    editor: RefCell<Option<Editor<Words, DefaultHistory>>>,
    /// What is left of the line that the program is reading.
    unread: RefCell<VecDeque<u8>>,
    /// The end of what the program has written since its last line end.
    open_line: RefCell<Vec<u8>>,
    interrupted: Arc<AtomicBool>,
}

impl Terminal {
    /// `words` are those that Tab completes: at the start of a line, and after it.
    pub fn new(
        words: impl FnOnce() -> (Vec<String>, Vec<String>),
        interrupted: Arc<AtomicBool>,
    ) -> Terminal {
        let config = Config::builder().completion_type(CompletionType::List).build();
        let mut editor =
            io::stdin().is_terminal().then(|| Editor::with_config(config).ok()).flatten();
        if let Some(editor) = &mut editor {
            let (first, later) = words();
            editor.set_helper(Some(Words { first, later }));
        }
        Terminal {
            editor: editor.into(),
            unread: RefCell::default(),
            open_line: RefCell::default(),
            interrupted,
        }
    }

    pub fn is_interactive(&self) -> bool {
        self.editor.borrow().is_some()
    }

    /// The next command, or nothing at the end of input.
    pub fn command(&self) -> io::Result<Option<String>> {
        let mut editor = self.editor.borrow_mut();
        let Some(editor) = &mut *editor else {
            let line = piped_line()?;
            let text = String::from_utf8_lossy(&line);
            return Ok((!line.is_empty()).then(|| text.trim_start_matches('\u{FEFF}').to_owned()));
        };
        loop {
            match editor.readline(PROMPT) {
                Ok(line) => {
                    _ = editor.add_history_entry(&line);
                    return Ok(Some(line));
                }
                Err(ReadlineError::Interrupted) => {}
                Err(ReadlineError::Eof) => return Ok(None),
                Err(error) => return Err(io::Error::other(error)),
            }
        }
    }

    /// Ends any line that the program has left open, so that the debugger's words start their own.
    pub fn end_line(&self) -> io::Result<()> {
        if self.open_line.take().is_empty() { Ok(()) } else { io::stdout().write_all(b"\n") }
    }

    fn line_for_program(&self) -> io::Result<Vec<u8>> {
        let mut editor = self.editor.borrow_mut();
        let Some(editor) = &mut *editor else { return piped_line() };
        // The editor redraws the line, so the program's own prompt has to be its prompt.
        match editor.readline(&*String::from_utf8_lossy(&self.open_line.take())) {
            Ok(line) => Ok((line + "\n").into_bytes()),
            Err(ReadlineError::Eof) => Ok(Vec::new()),
            Err(error) => {
                self.interrupted
                    .fetch_or(matches!(error, ReadlineError::Interrupted), Ordering::Relaxed);
                Err(io::Error::other(error))
            }
        }
    }
}

fn piped_line() -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    io::stdin().lock().take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    Ok(line)
}

/// The program's standard input.
impl Read for &Terminal {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut unread = self.unread.borrow_mut();
        if unread.is_empty() {
            *unread = self.line_for_program()?.into();
        }
        unread.read(buffer)
    }
}

/// The program's standard output.
impl Write for &Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        io::stdout().write_all(bytes)?;
        let (mut open, end) =
            (self.open_line.borrow_mut(), bytes.iter().rposition(|&byte| byte == b'\n'));
        if end.is_some() || open.len() as u64 > LONGEST_LINE {
            open.clear();
        }
        open.extend(&bytes[end.map_or(0, |at| at + 1)..]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

struct Words {
    first: Vec<String>,
    later: Vec<String>,
}

impl Completer for Words {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        end: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..end].rfind([' ', '*', '&', '[', '=']).map_or(0, |at| at + 1);
        let words = if line[..start].trim().is_empty() { &self.first } else { &self.later };
        Ok((
            start,
            words.iter().filter(|word| word.starts_with(&line[start..end])).cloned().collect(),
        ))
    }
}

impl rustyline::Helper for Words {}
impl rustyline::highlight::Highlighter for Words {}
impl rustyline::validate::Validator for Words {}
impl rustyline::hint::Hinter for Words {
    type Hint = String;
}
