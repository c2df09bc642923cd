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
use tenon_source::{MAX_SOURCE_BYTES, Text};

const PROMPT: &str = "(tenon) ";
/// A longer line comes in parts.
const LONGEST_LINE: usize = 1 << 16;

pub struct Terminal {
    /// There is none unless a person is typing.
    editor: RefCell<Option<Editor<Words, DefaultHistory>>>,
    /// What stands in for that person. It is opened when the first line is needed.
    piped: RefCell<Option<Box<dyn BufRead>>>,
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
            piped: RefCell::default(),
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
            let line = self.piped_line(true)?;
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
        let Some(editor) = &mut *editor else { return self.piped_line(false) };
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

    /// With its end, which is LF, CRLF or CR.
    fn piped_line(&self, is_command: bool) -> io::Result<Vec<u8>> {
        let mut piped = self.piped.borrow_mut();
        let input = match &mut *piped {
            Some(input) => input,
            None if is_command => piped.insert(decoded_input()?),
            None => piped.insert(Box::new(io::stdin().lock())),
        };
        let mut line = Vec::new();
        while line.len() < LONGEST_LINE && !line.ends_with(b"\n") {
            match input.fill_buf()?.first() {
                Some(&next) if next == b'\n' || !line.ends_with(b"\r") => line.push(next),
                _ => break,
            }
            input.consume(1);
        }
        Ok(line)
    }
}

/// Standard input, for commands. In UTF-16 they are a saved file and no dialogue, so all of it can be
/// read at once, as a source is.
fn decoded_input() -> io::Result<Box<dyn BufRead>> {
    let mut input = io::stdin().lock();
    if !matches!(input.fill_buf()?, [0xFF | 0xFE, ..]) {
        return Ok(Box::new(input));
    }
    let mut saved = Vec::new();
    input.take(MAX_SOURCE_BYTES as u64).read_to_end(&mut saved)?;
    Ok(Box::new(io::Cursor::new(Text::decode(saved))))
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
        if end.is_some() || open.len() > LONGEST_LINE {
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
