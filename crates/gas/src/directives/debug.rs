//! `.file` and `.loc`, and the rows that `-g` makes for the assembly source itself.

use tenon_core::SymbolId;
use tenon_dwarf::{LineTable, Row, View};
use tenon_source::{Diagnostic, Sources, Span};

use super::Table;
use crate::Options;
use crate::assembler::{Assembler, Outcome};
use crate::cursor::Cursor;
use crate::literals::Number;
use crate::sections::{ALLOC, CODE};

pub(super) const TABLE: Table = &[
    (".file", file),
    (".loc", location),
    (".loc_mark_labels", |a, c| a.absolute(c).map(|value| a.debug.marks_labels = value != 0)),
];

pub(crate) struct Debug {
    pub table: LineTable,
    pub version: u8,
    /// Whether rows describe the assembly source. The first numbered `.file` ends that.
    describes_source: bool,
    /// What the last `.loc` said, and whether that still waits for an instruction.
    row: Row,
    is_waiting: bool,
    pub has_locations: bool,
    marks_labels: bool,
    /// The file and line of the last row made for the source itself.
    last_own: Option<(u32, u32)>,
}

impl Debug {
    pub fn new(options: &Options) -> Debug {
        Debug {
            table: LineTable::default(),
            version: options.dwarf_version,
            describes_source: options.debug_info,
            row: Row::default(),
            is_waiting: false,
            has_locations: false,
            marks_labels: false,
            last_own: None,
        }
    }
}

impl Assembler<'_> {
    /// Gives the instruction that is about to be written its row, if it is due one.
    #[inline]
    pub fn note_instruction(&mut self) {
        if self.debug.is_waiting {
            self.add_waiting_row();
        } else if self.debug.describes_source {
            self.add_own_row(View::Unnamed);
        } else if self.options.stabs.is_some() {
            self.add_line_stab();
        }
    }

    #[inline]
    pub fn note_label(&mut self, label: SymbolId) {
        if !self.debug.marks_labels || self.header().flags & CODE == 0 {
            return;
        }
        if self.debug.describes_source {
            self.add_own_row(View::OfLabel(label));
        } else if !self.debug.table.files.is_empty() {
            (self.debug.row.basic_block, self.debug.row.view) = (true, View::OfLabel(label));
            self.add_waiting_row();
        }
    }

    #[inline]
    fn is_in_code(&mut self) -> bool {
        self.header().flags & (ALLOC | CODE) == ALLOC | CODE
    }

    #[inline]
    fn add_waiting_row(&mut self) {
        let row = self.debug.row;
        if !self.is_in_code() {
            self.warn(Span::default(), "this section holds no code, so it gets no line numbers");
        } else if row.line != 0 {
            self.debug.table.push(&mut self.builder, row);
        }
        let (basic_block, prologue_end, epilogue_begin) = (false, false, false);
        self.debug.row = Row {
            discriminator: 0,
            view: View::Unnamed,
            basic_block,
            prologue_end,
            epilogue_begin,
            ..row
        };
        self.debug.is_waiting = false;
    }

    /// The file and line that debug information gives the current statement.
    pub fn source_line(&self) -> Option<(&str, usize)> {
        described_line(self.sources, self.keyword)
    }

    fn add_own_row(&mut self, view: View) {
        let basic_block = view != View::Unnamed;
        let Some((path, line)) = described_line(self.sources, self.keyword) else { return };
        let (file, line) = (self.debug.table.own_file(path.as_bytes()), line as u32);
        let is_new = self.debug.last_own.replace((file, line)) != Some((file, line));
        if (is_new || basic_block) && line != 0 && self.is_in_code() {
            self.debug
                .table
                .push(&mut self.builder, Row { file, line, basic_block, view, ..Row::default() });
        }
    }

    #[inline]
    fn count(&mut self, cursor: &mut Cursor) -> Outcome<u32> {
        // The numbers of a `.loc` are set apart by blanks alone.
        let plain = cursor.attempt(|cursor| {
            cursor.peek();
            cursor
                .short_number()
                .filter(|_| cursor.peek().is_ascii_alphanumeric() || cursor.at_end())
        });
        let number = match plain {
            Some(number) => number,
            None => self.absolute(cursor)?,
        };
        u32::try_from(number)
            .map_err(|_| Diagnostic::error(format!("{number} is negative or too large")))
    }
}

/// What a macro makes belongs to the line that called it.
fn described_line(sources: &Sources, span: Span) -> Option<(&str, usize)> {
    let call = sources.calls(span).filter(|(name, _)| !name.starts_with(".irp")).last();
    sources.line_of(call.map_or(span, |call| call.1))
}

/// .file string | .file number [folder] string ["md5" number]
fn file(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    if cursor.peek() == b'"' {
        assembler.extras.files.push(cursor.string()?);
        return Ok(());
    }
    let number = assembler.count(cursor)?;
    let debug = &mut assembler.debug;
    if number == 0 {
        debug.version = 5;
    }
    let (mut folder, mut name, mut md5) = (None, cursor.string()?, [0; 16]);
    if debug.version >= 5 && cursor.peek() == b'"' {
        folder = Some(std::mem::replace(&mut name, cursor.string()?));
    }
    if debug.version >= 5 && cursor.eat_word("md5") {
        let Some(Ok(Number::Plain(digest))) =
            cursor.peek().is_ascii_digit().then(|| cursor.number())
        else {
            return Err(cursor.expected("a number of 128 bits"));
        };
        md5 = digest.to_le_bytes();
    }
    if std::mem::take(&mut debug.describes_source) {
        debug.table = LineTable::default();
    }
    let working_folder = if number == 0 { assembler.host.working_folder() } else { Vec::new() };
    debug.table.files.assign(number, folder.as_deref(), &name, md5, &working_folder)
}

/// .loc file line [column] {option}
fn location(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    if assembler.debug.is_waiting {
        assembler.add_waiting_row();
    }
    let mut row = assembler.debug.row;
    row.file = assembler.count(cursor)?;
    if !assembler.debug.table.files.has(row.file) {
        return Err(Diagnostic::error(format!(
            "no .file has given the number {} to a file",
            row.file
        )));
    }
    row.line = assembler.count(cursor)?;
    if cursor.peek().is_ascii_digit() {
        row.column = assembler.count(cursor)?;
    }
    while cursor.peek().is_ascii_alphabetic() {
        let before = *cursor;
        match cursor.word() {
            b"view" => row.view = view(assembler, cursor)?,
            b"is_stmt" => match assembler.count(cursor)? {
                value @ (0 | 1) => row.is_statement = value == 1,
                _ => return Err(Diagnostic::error("is_stmt is 0 or 1")),
            },
            b"discriminator" => row.discriminator = assembler.count(cursor)?,
            b"isa" => row.isa = assembler.count(cursor)?,
            b"basic_block" => row.basic_block = true,
            b"prologue_end" => row.prologue_end = true,
            b"epilogue_begin" => row.epilogue_begin = true,
            _ => return Err(before.expected("an option of .loc")),
        }
    }
    let debug = &mut assembler.debug;
    (debug.row, debug.is_waiting, debug.has_locations) = (row, true, true);
    if row.view != View::Unnamed {
        assembler.add_waiting_row();
    }
    Ok(())
}

/// view = name | "0" | "-0"
fn view(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome<View> {
    let first = cursor.peek();
    if first == b'-' || first.is_ascii_digit() {
        return match assembler.absolute(cursor)? {
            0 if first == b'-' => Ok(View::Reset { sets_address: false }),
            0 => Ok(View::Zero),
            _ => Err(Diagnostic::error("the only number that a view can be given is 0")),
        };
    }
    let symbol = assembler.named_symbol(cursor)?;
    Ok(View::Named(assembler.claim(symbol, assembler.keyword)?))
}
