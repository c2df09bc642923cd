//! Stabs, the debug information that came before DWARF. Textbooks still say `as --gstabs`.
//!
//! Each entry has twelve bytes in `.stab`, and its text in `.stabstr`. The first entry counts the
//! others, so all are kept until the source ends.

use object::elf::SHT_STRTAB;
use tenon_core::{BinaryOp, Expr};
use tenon_source::{Diagnostic, SourceFile, Span};
use tenon_x86::Value;

use super::Table;
use crate::StabsStyle;
use crate::assembler::{Assembler, Outcome};
use crate::cursor::Cursor;
use crate::sections::Header;

pub(super) const TABLE: Table = &[
    (".stabs", |a, c| {
        let text = c.string()?;
        c.expect(b',')?;
        entry(a, text, true, c)
    }),
    (".stabn", |a, c| entry(a, Vec::new(), true, c)),
    (".stabd", |a, c| entry(a, Vec::new(), false, c)),
    (".func", function),
    (".endfunc", end_function),
];

const N_FUN: u8 = 0x24;
const N_SLINE: u8 = 0x44;
const N_SO: u8 = 0x64;
const N_LSYM: u8 = 0x80;
const N_SOL: u8 = 0x84;

struct Entry {
    text: Vec<u8>,
    kind: u8,
    other: u8,
    description: u16,
    value: Expr,
    span: Span,
}

#[derive(Default)]
pub(crate) struct Stabs {
    entries: Vec<Entry>,
    /// The file in which the first entry was made.
    first_file: Vec<u8>,
    /// The last file and line that entries for the source itself have named.
    file: Vec<u8>,
    line: usize,
    /// The start of the `.func` that is open.
    function: Option<Expr>,
    has_void: bool,
}

/// entry = kind "," other "," description ["," value]
fn entry(
    assembler: &mut Assembler,
    text: Vec<u8>,
    has_value: bool,
    cursor: &mut Cursor,
) -> Outcome {
    let span = assembler.keyword;
    let kind = assembler.absolute(cursor)? as u8;
    cursor.expect(b',')?;
    let other = assembler.absolute(cursor)? as u8;
    cursor.expect(b',')?;
    let description = assembler.absolute(cursor)?;
    if !(-0x8000..=0xFFFF).contains(&description) {
        assembler.warn(span, format!("{description} does not fit in 16 bits, and is cut"));
    }
    let value = match has_value {
        true => cursor.expect(b',').and_then(|()| assembler.expression(cursor))?,
        false => assembler.here(span),
    };
    assembler.add_stab(Entry { text, kind, other, description: description as u16, value, span });
    Ok(())
}

/// .func name ["," label]
fn function(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let name = cursor.name()?;
    let label = if cursor.eat(b',') { cursor.name()? } else { name.clone() };
    if assembler.stabs.function.is_some() {
        return Err(Diagnostic::error("the .func before this has no .endfunc"));
    }
    let mut start = Expr::constant(0);
    if assembler.options.stabs.is_some() {
        start = Expr::symbol(assembler.mention(&label, assembler.keyword));
        if !std::mem::replace(&mut assembler.stabs.has_void, true) {
            assembler.add_own_stab(b"void:t1=1", N_LSYM, 0, Expr::constant(0));
        }
        let line = assembler.source_line().map_or(0, |(_, line)| line);
        assembler.add_own_stab(&[&name, &b":F1"[..]].concat(), N_FUN, line + 1, start);
    }
    assembler.stabs.function = Some(start);
    Ok(())
}

fn end_function(assembler: &mut Assembler, _: &mut Cursor) -> Outcome {
    if assembler.options.stabs.is_some() {
        let size = assembler.place_in_function()?;
        assembler.add_own_stab(b"", N_FUN, 0, size);
    }
    let open = assembler.stabs.function.take();
    open.map(drop).ok_or_else(|| Diagnostic::error("there is no .func for this"))
}

impl Assembler<'_> {
    pub fn begin_stabs_of(&mut self, file: &SourceFile) {
        let Some(style) = self.options.stabs else { return };
        self.keyword = file.span(0..0);
        if style == StabsStyle::Gnu {
            self.name_file(N_SO, &[&self.host.working_folder(), &b"/"[..]].concat());
        }
        self.name_file(N_SO, file.name.as_bytes());
    }

    /// Says which line of the source the next bytes come from.
    #[cold]
    pub fn add_line_stab(&mut self) {
        let Some((file, line)) = self.source_line() else { return };
        let file = file.as_bytes().to_vec();
        if (&file, line) == (&self.stabs.file, self.stabs.line) {
            return;
        }
        self.stabs.line = line;
        self.name_file(N_SOL, &file);
        let place = self.place_in_function();
        if let Some(place) = self.diagnostics.report(place) {
            self.add_own_stab(b"", N_SLINE, line, place);
        }
    }

    pub fn write_stabs(&mut self) -> Outcome {
        let Stabs { entries, first_file, .. } = std::mem::take(&mut self.stabs);
        if entries.is_empty() {
            return Ok(());
        }
        let all_texts = [&first_file].into_iter().chain(entries.iter().map(|entry| &entry.text));
        let size: usize =
            all_texts.filter(|text| !text.is_empty()).map(|text| text.len() + 1).sum();
        let (description, value) = (entries.len() as u16, Expr::constant(1 + size as i64));
        let first =
            Entry { text: first_file, kind: 0, other: 0, description, value, span: self.keyword };

        let section = self.own_section(Header::named(b".stab", 0))?;
        let mut texts = vec![0];
        for Entry { text, kind, other, description, value, span } in
            [first].into_iter().chain(entries)
        {
            let offset = if text.is_empty() { 0 } else { texts.len() as u32 };
            if !text.is_empty() {
                texts.extend(text.into_iter().chain([0]));
            }
            let fields = [&offset.to_le_bytes()[..], &[kind, other], &description.to_le_bytes()];
            self.builder.emit(&fields.concat());
            self.emit_value(Value { expr: value, ..Value::constant(0) }, 4, span);
        }
        let strings = Header { kind: Some(SHT_STRTAB), ..Header::named(b".stabstr", 0) };
        let strings = self.own_section(strings)?;
        self.builder.emit(&texts);
        let header = &mut self.sections.headers[section.index()];
        (header.alignment, header.entry_size, header.strings) = (4, 12, Some(strings));
        Ok(())
    }

    fn name_file(&mut self, kind: u8, name: &[u8]) {
        if self.stabs.file != name {
            self.stabs.file = name.to_vec();
            let place = self.here(self.keyword);
            self.add_own_stab(name, kind, 0, place);
        }
    }

    /// The location counter, from the start of the open function if there is one.
    fn place_in_function(&mut self) -> Outcome<Expr> {
        let here = self.here(self.keyword);
        self.builder.binary(
            BinaryOp::Subtract,
            here,
            self.stabs.function.unwrap_or(Expr::constant(0)),
        )
    }

    fn add_own_stab(&mut self, text: &[u8], kind: u8, line: usize, value: Expr) {
        let (text, description, span) = (text.to_vec(), line as u16, self.keyword);
        self.add_stab(Entry { text, kind, other: 0, description, value, span });
    }

    fn add_stab(&mut self, entry: Entry) {
        if self.stabs.entries.is_empty() {
            let own = || self.source_line().map_or("", |(file, _)| file).into();
            self.stabs.first_file = self.extras.files.last().cloned().unwrap_or_else(own);
        }
        self.stabs.entries.push(entry);
    }
}
