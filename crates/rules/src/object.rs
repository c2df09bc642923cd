//! Object files. `docs/rules.md` has the format.
//!
//! An object is a source that has been checked as far as it can be alone, with its files read and its
//! conditions decided. Only data that no other module can affect becomes bits. An instruction stays
//! as it was written, since another module may bring a better rule for it. Linking lays the modules
//! out as one program, and so gives what they would if they had been assembled together.

use std::io::Write;
use std::ops::Range;

use tenon_source::{Diagnostic, SourceFile, Span};

use crate::evaluate::{Evaluator, Stage};
use crate::syntax::{Action, Node, Statement};
use crate::{Bits, Int, SymbolId};

const MAGIC: &str = "tenon rules object ";
const VERSION: &str = "1";
/// Where a constant that `-D` gave is said to stand, so that modules have it in common.
const COMMAND_LINE: (&str, usize) = ("<command line>", 1);

pub(crate) enum Record {
    /// The name of the file that the next records come from.
    Source,
    Code {
        line: usize,
    },
    Once(u64),
    EndOnce,
    /// The contents of the file that was last named.
    Data(Vec<u8>),
}

pub fn is_object(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC.as_bytes())
}

/// Each record, with its header and where its text lies.
pub(crate) fn records(file: &SourceFile) -> Result<Vec<(Record, Span, Range<usize>)>, Diagnostic> {
    let text = &*file.text;
    let line_end =
        |at: usize| memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
    let (mut records, mut at) = (Vec::new(), line_end(0));
    if text[MAGIC.len()..at] != *VERSION.as_bytes() {
        let error = Diagnostic::error(format!(
            "this tenon reads only objects of version {VERSION}, with LF line ends"
        ));
        return Err(error.at(file.span(0..at)));
    }
    loop {
        let header = (at + 1).min(text.len())..line_end((at + 1).min(text.len()));
        let span = file.span(header.clone());
        if text[header.start..] == *b"end\n" {
            return Ok(records);
        }
        let damaged =
            || Diagnostic::error("this record is damaged, or the object is cut short").at(span);
        let (record, body) = record(text, header).ok_or_else(damaged)?;
        at = body.end;
        records.push((record, span, body));
    }
}

/// record = kind " " number " " length "\n" text "\n"
fn record(text: &[u8], header: Range<usize>) -> Option<(Record, Range<usize>)> {
    let mut words = str::from_utf8(&text[header.clone()]).ok()?.splitn(3, ' ');
    let (kind, number, length) = (words.next()?, words.next()?, words.next()?);
    let body = header.end + 1..(header.end + 1).checked_add(length.parse().ok()?)?;
    text.get(body.end).filter(|&&c| c == b'\n')?;
    let byte = |pair: &[u8]| {
        u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok().filter(|_| pair.len() == 2)
    };
    let record = match kind {
        "source" => Record::Source,
        "code" => Record::Code { line: number.parse::<u32>().ok()? as usize },
        "once" => Record::Once(number.parse().ok()?),
        "endonce" => Record::EndOnce,
        "data" => Record::Data(text[body.clone()].chunks(2).map(byte).collect::<Option<_>>()?),
        _ => return None,
    };
    Some((record, body))
}

#[derive(Default)]
struct Writer {
    out: Vec<u8>,
    source: Option<String>,
    /// Finished bits that have yet to be written, and the line on which they start.
    bits: Bits,
    bits_line: usize,
}

impl Evaluator<'_> {
    pub(crate) fn object(&mut self, statements: &[Statement]) -> Option<Vec<u8>> {
        self.stage = Stage::Final;
        let mut writer = Writer { out: format!("{MAGIC}{VERSION}\n").into(), ..Writer::default() };
        let given = self.program.symbols().filter(|(_, symbol)| symbol.span == Span::default());
        for (symbol, _) in given {
            writer.code(COMMAND_LINE, &self.declaration(symbol).unwrap_or_default());
        }
        let mut counters = self.start_walk();
        for statement in statements {
            self.enter(&statement.action, &mut counters);
            let encoding =
                self.checked(statement.span, |this| this.finish(statement)).ok().flatten();
            if self.is_spent() {
                break;
            }
            self.write(statement, encoding.filter(|_| self.is_final(statement)), &mut writer);
        }
        writer.flush();
        self.write_semantics(statements, &mut writer);
        let mut files: Vec<_> = self.program.data_files.iter().collect();
        files.sort_by_key(|file| file.0);
        for (path, bytes) in files {
            writer.record("source", 0, path.as_bytes());
            writer.record("data", 0, hexadecimal(bytes).as_bytes());
        }
        writer.out.extend(b"end\n");
        self.check().map(|()| writer.out)
    }

    /// Whether a statement that has just been worked out has those bits in any program. Any name
    /// without a `$` might get another meaning there, as `le` can.
    fn is_final(&self, statement: &Statement) -> bool {
        let (&Action::Data(_, node), tree) = (&statement.action, &self.program.tree) else {
            return false;
        };
        let is_closed = |node| match tree[node] {
            Node::Name(name) => name.builtin().is_some(),
            Node::Scope(_) | Node::Asm(_) => false,
            _ => true,
        };
        !self.reads.file && tree.within(node).all(is_closed)
    }

    fn write(&self, statement: &Statement, encoding: Option<Int>, writer: &mut Writer) {
        let place = self.context.sources.line_of(statement.span).unwrap_or_default();
        let text = self.context.sources.text(statement.span);
        match (&statement.action, encoding) {
            (_, Some(encoding)) => writer.encoding(place, &encoding),
            (&Action::BeginOnce(key), _) => writer.flush().record("once", key, b""),
            (Action::EndOnce, _) => writer.flush().record("endonce", 0, b""),
            (Action::Data(size, _), _) => {
                let size = size.map(|size| size.to_string()).unwrap_or_default();
                writer.code(place, &[b"#d", size.as_bytes(), b" ", text].concat())
            }
            (&Action::Constant(symbol, _), _) if self.is_given(symbol) => {
                writer.code(COMMAND_LINE, &self.declaration(symbol).unwrap_or_default())
            }
            _ => writer.code(place, text),
        }
    }

    fn is_given(&self, symbol: SymbolId) -> bool {
        self.context
            .options
            .definitions
            .iter()
            .any(|given| given.0 == self.program.full_name(symbol))
    }

    /// A constant with the value that the command line gave it.
    fn declaration(&self, id: SymbolId) -> Option<Vec<u8>> {
        let (symbol, name) = (&self.program.symbols[id], self.program.full_name(id));
        let value = &self.context.options.definitions.iter().find(|given| given.0 == name)?.1;
        let (dots, own) = (".".repeat(symbol.depth.into()), name.rsplit('.').next()?);
        let start = if symbol.is_hidden { "#const(noemit) " } else { "" };
        Some(format!("{start}{dots}{own} = {value}").into())
    }

    /// The `;>` comments that no statement holds.
    fn write_semantics(&self, statements: &[Statement], writer: &mut Writer) {
        let mut spans: Vec<_> = statements.iter().map(|statement| statement.span).collect();
        spans.sort();
        for comment in self.program.semantic_comments() {
            let before = spans[..spans.partition_point(|span| span.start <= comment.start)].last();
            if before.is_none_or(|before| before.end <= comment.start) {
                let place = self.context.sources.line_of(comment).unwrap_or_default();
                writer.code(place, self.context.sources.text(comment));
            }
        }
    }
}

impl Writer {
    fn record(&mut self, kind: &str, number: u64, text: &[u8]) {
        _ = writeln!(self.out, "{kind} {number} {}", text.len());
        self.out.extend(text);
        self.out.push(b'\n');
    }

    fn enter(&mut self, source: &str) {
        if self.source.as_deref() != Some(source) {
            self.flush().record("source", 0, source.as_bytes());
            self.source = Some(source.into());
        }
    }

    fn code(&mut self, (source, line): (&str, usize), text: &[u8]) {
        self.enter(source);
        self.flush().record("code", line as u64, text);
    }

    fn encoding(&mut self, (source, line): (&str, usize), encoding: &Int) {
        self.enter(source);
        if self.bits.length + u64::from(encoding.size().unwrap_or(0)) > 1 << 16 {
            self.flush();
        }
        if self.bits.length == 0 {
            self.bits_line = line;
        }
        self.bits.write(self.bits.length, encoding);
    }

    fn flush(&mut self) -> &mut Writer {
        let Bits { bytes, length } = std::mem::take(&mut self.bits);
        let spare = length.next_multiple_of(8) - length;
        let cut =
            if spare == 0 { String::new() } else { format!("[{}:{spare}]", length + spare - 1) };
        if length > 0 {
            self.record(
                "code",
                self.bits_line as u64,
                format!("#d 0x{}{cut}", hexadecimal(&bytes)).as_bytes(),
            );
        }
        self
    }
}

fn hexadecimal(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}
