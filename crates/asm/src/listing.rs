//! The source, with each statement's address and contents beside it, and then the symbols.

use std::fmt::Write;

use tenon_object::{Home, Module, Piece, Section, Symbol, SymbolKind};
use tenon_source::{Origin, SourceFile, Sources, Span};

/// How many rows of one statement's contents are shown.
const MOST_ROWS: usize = 8;
const NUMBER_WIDTH: usize = 6;

/// How a machine's programmers write addresses and what lies at them.
pub struct ListingStyle {
    /// How many bytes one address holds.
    pub unit: usize,
    pub units_per_row: usize,
    pub write_address: fn(&mut String, u64),
    pub write_unit: fn(&mut String, &[u8]),
}

impl ListingStyle {
    /// Addresses and bytes in hexadecimal.
    pub const BYTES: ListingStyle = ListingStyle {
        unit: 1,
        units_per_row: 8,
        write_address: |row, address| write_hex(row, address, 8),
        write_unit: |row, unit| write_hex(row, unit[0].into(), 2),
    };

    fn columns(&self, address: u64, data: &[u8]) -> String {
        let mut columns = String::with_capacity(64);
        (self.write_address)(&mut columns, address);
        columns.push(' ');
        for unit in data.chunks_exact(self.unit) {
            columns.push(' ');
            (self.write_unit)(&mut columns, unit);
        }
        columns
    }

    fn statement(&self, section: &Section, piece: &Piece) -> Listed<impl Iterator<Item = String>> {
        let data = &section.data[piece.data.clone()];
        let rows = data.chunks(self.unit * self.units_per_row);
        let rows = rows.chain(data.is_empty().then_some(data));
        let addresses =
            (0..).map(|row| piece.address.wrapping_add(row * self.units_per_row as u64));
        let rows = rows.zip(addresses).map(|(row, address)| self.columns(address, row));
        Listed { span: piece.span, is_empty: data.is_empty(), rows }
    }

    fn symbols(&self, module: &Module) -> Vec<(Vec<u8>, String)> {
        let row = |symbol: &Symbol| {
            let home = match symbol.home {
                Home::Section(index) => {
                    String::from_utf8_lossy(&module.sections[index as usize].name)
                }
                Home::Undefined => "undefined".into(),
                Home::Absolute => "absolute".into(),
                Home::Common | Home::LargeCommon | Home::Group => "common".into(),
            };
            (symbol.name.to_vec(), format!("{} {home}", self.columns(symbol.value, &[])))
        };
        (module.symbols.iter())
            .filter(|symbol| !symbol.name.is_empty() && symbol.attributes.kind != SymbolKind::File)
            .map(row)
            .collect()
    }
}

/// Appends a number in hexadecimal, of so many digits at least.
/// `write!` would take most of the time of a listing.
#[inline]
pub fn write_hex(out: &mut String, number: u64, digits: u32) {
    let needed = (u64::BITS - number.leading_zeros()).div_ceil(4);
    for digit in (0..digits.max(needed)).rev() {
        out.push(b"0123456789abcdef"[(number >> (4 * digit)) as usize & 15].into());
    }
}

/// Lists a module that was assembled from `main` with its statements kept.
pub fn listing(
    module: &Module,
    main: &SourceFile,
    sources: &Sources,
    style: &ListingStyle,
) -> Vec<u8> {
    let mut pieces: Vec<_> = (module.sections.iter())
        .flat_map(|section| section.pieces.iter().map(move |piece| (section, piece)))
        .filter(|(_, piece)| piece.span != Span::default())
        .collect();
    pieces.sort_by_key(|(_, piece)| piece.order);
    let width = style.columns(0, &vec![0; style.unit * style.units_per_row]).len();
    let mut lister = Lister::new(main, sources, width);
    lister.statements(pieces.into_iter().map(|(section, piece)| style.statement(section, piece)));
    lister.symbols(style.symbols(module));
    lister.text
}

/// What stands beside one statement: rows of an address and contents, of which there is one at least.
pub struct Listed<Rows> {
    pub span: Span,
    /// Whether it has only an address, as a label has.
    pub is_empty: bool,
    pub rows: Rows,
}

struct OpenFile<'a> {
    file: &'a SourceFile,
    next_line: usize,
}

/// Lays a listing out, whatever its addresses and contents look like.
pub struct Lister<'a> {
    sources: &'a Sources,
    /// How wide the address and the contents are together.
    width: usize,
    /// The main file, then each file or expansion that the one before has called for.
    open: Vec<OpenFile<'a>>,
    /// What stands first in the next row: the number of its line, or nothing.
    number: String,
    pub text: Vec<u8>,
}

impl<'a> Lister<'a> {
    pub fn new(main: &'a SourceFile, sources: &'a Sources, width: usize) -> Lister<'a> {
        let open = vec![OpenFile { file: main, next_line: 0 }];
        Lister { sources, width, open, number: String::new(), text: Vec::new() }
    }

    /// Lists the whole source, given all its statements in the order in which they were read.
    pub fn statements<Rows>(&mut self, statements: impl Iterator<Item = Listed<Rows>>)
    where
        Rows: Iterator<Item = String>,
    {
        let sources = self.sources;
        let placed = statements.filter_map(|statement| {
            let file = &**sources.file(statement.span)?;
            Some((file, file.line_index(file.range(statement.span).start), statement))
        });
        let mut placed = placed.peekable();
        while let Some((file, line, statement)) = placed.next() {
            // A label gives its row to the statement after it on its line.
            let shares_line =
                placed.peek().is_some_and(|next| std::ptr::eq(next.0, file) && next.1 == line);
            if !(statement.is_empty && shares_line) {
                self.enter(file);
                self.statement(line, statement);
            }
        }
        while !self.open.is_empty() {
            self.close();
        }
    }

    /// Ends with each symbol's name, after what is to be said of it.
    pub fn symbols(&mut self, mut symbols: Vec<(Vec<u8>, String)>) {
        symbols.sort_by(|one, other| one.0.cmp(&other.0));
        if !symbols.is_empty() {
            self.text.extend(b"\nSymbols\n");
        }
        for (name, columns) in symbols {
            self.row(&columns, &name);
        }
    }

    fn statement(&mut self, line: usize, statement: Listed<impl Iterator<Item = String>>) {
        let Listed { is_empty, mut rows, .. } = statement;
        self.lines_before(line);
        let first = rows.next().unwrap_or_default();
        if self.innermost().next_line == line {
            self.line(&first);
        } else if !is_empty {
            self.row(&first, b"");
        }
        for row in rows.by_ref().take(MOST_ROWS - 1) {
            self.row(&row, b"");
        }
        if rows.next().is_some() {
            self.row("...", b"");
        }
    }

    /// Makes `file` the innermost, listing what lies between here and its start.
    fn enter(&mut self, mut file: &'a SourceFile) {
        let mut unopened = Vec::new();
        let depth = loop {
            if let Some(at) = self.open.iter().rposition(|open| std::ptr::eq(open.file, file)) {
                break at + 1;
            }
            let call = match file.origin {
                Origin::Input => Span::default(),
                Origin::Include(call) | Origin::Expansion { call, .. } => call,
            };
            let caller = self.sources.file(call);
            let lines = caller.map_or(0, |caller| caller.line_index(caller.range(call).start) + 1);
            unopened.push((file, lines));
            let Some(caller) = caller else { break 1 };
            file = caller;
        };
        while self.open.len() > depth {
            self.close();
        }
        for (file, callers_lines) in unopened.into_iter().rev() {
            self.lines_before(callers_lines);
            self.open.push(OpenFile { file, next_line: 0 });
        }
    }

    fn close(&mut self) {
        let file = self.innermost().file;
        if !file.text.is_empty() {
            self.lines_before(file.line_index(file.text.len()) + 1);
        }
        self.open.pop();
    }

    fn lines_before(&mut self, end: usize) {
        while self.innermost().next_line < end {
            self.line("");
        }
    }

    /// Lists the next line of the innermost file. One that is not the main file's is marked `>`.
    fn line(&mut self, columns: &str) {
        let &mut OpenFile { file, next_line } = self.innermost();
        self.innermost().next_line += 1;
        self.number += if self.open.len() > 1 { ">" } else { "" };
        _ = write!(self.number, "{}", next_line + 1);
        self.row(columns, &file.text[file.line_range(next_line)]);
    }

    fn row(&mut self, columns: &str, source: &[u8]) {
        let blanks = |count| std::iter::repeat_n(b' ', count);
        self.text.extend(blanks(NUMBER_WIDTH.saturating_sub(self.number.len())));
        self.text.extend(self.number.as_bytes());
        self.number.clear();
        self.text.extend(b"  ");
        self.text.extend(columns.as_bytes());
        self.text.extend(blanks(self.width.saturating_sub(columns.len()) + 2));
        self.text.extend(source);
        self.text.truncate(self.text.trim_ascii_end().len());
        self.text.push(b'\n');
    }

    fn innermost(&mut self) -> &mut OpenFile<'a> {
        self.open.last_mut().expect("the main file stays open to the end")
    }
}

#[cfg(test)]
mod tests {
    use tenon_object::Architecture;
    use tenon_source::{Diagnostics, Text};

    use super::*;
    use crate::{Builder, SectionOptions};

    #[test]
    fn included_lines_and_long_statements_stand_in_reading_order() {
        let mut sources = Sources::default();
        let main =
            sources.add("main", Text::exact("a; b\ninclude\nc\n# end\n"), Origin::Input).unwrap();
        let include = Origin::Include(main.span(5..12));
        let inner = sources.add("inner", Text::exact("# top\nd\n# foot"), include).unwrap();
        let mut builder = Builder::new(SectionOptions::named(b"text"));
        let statements = [(&main, 0, 1), (&main, 3, 1), (&inner, 6, 2), (&main, 13, 3)];
        for (byte, (file, at, length)) in (0xA0..).zip(statements) {
            builder.statement(file.span(at..at + 1));
            builder.emit(&vec![byte; length]);
        }
        let sections = builder.finish(&mut Diagnostics::default()).unwrap().sections;
        let module = Module { architecture: Architecture::X86, sections, symbols: Vec::new() };
        let style = ListingStyle { units_per_row: 2, ..ListingStyle::BYTES };
        let expected = "
     1  00000000  a0     a; b
        00000001  a1
     2                   include
    >1                   # top
    >2  00000002  a2 a2  d
    >3                   # foot
     3  00000004  a3 a3  c
        00000006  a3
     4                   # end
";
        let listed = listing(&module, &main, &sources, &style);
        assert_eq!(String::from_utf8_lossy(&listed), expected[1..]);
    }
}
