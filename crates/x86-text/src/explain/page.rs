//! What `--explain` prints.
//!
//! The page is ten times as long as its source, so nothing else is kept beside it. A program has
//! the same instruction over and over, and its rows are copied from where they first stood.

use std::fmt::Write;
use std::ops::Range;

use foldhash::HashMap;
use tenon_core::{BitField, CrossReference};
use tenon_object::{Home, Module, Symbol, SymbolKind};
use tenon_source::{Sources, Span, shown};
use tenon_x86::Mode;

use super::statement::{self, Statement, write_bytes};
use super::wording::{Names, gnu_names, nasm_names};

const INDENT: &str = "          ";
/// The columns of a field's row: its name, its bits, and the reason.
const NAME_WIDTH: usize = 8;
const BITS_WIDTH: usize = 12;

/// `main` is the name of the file that was assembled.
pub fn explain(
    main: &str,
    module: &Module,
    modes: Option<&[Option<Mode>]>,
    sources: &Sources,
) -> String {
    let mut page = Page { text: "The bytes\n\n".into(), written: HashMap::default() };
    let mut symbols = Symbols::of(module);
    let mut scope = &[][..];
    statement::each(module, modes, sources, |statement| {
        let (text, span) = (statement.text, statement.piece.span);
        let names = match modes {
            Some(_) => nasm_names(text, &mut scope, |name| symbols.by_name.contains_key(name)),
            None => gnu_names(sources.text(span), text),
        };
        symbols.note(names, span);
        if !statement.bytes.is_empty()
            && let Some((_, line)) = sources.line_of(span)
        {
            page.statement(line, statement);
        }
    });
    page.text + "\nCross-reference\n\n" + &symbols.references.table(main, sources)
}

/// An instruction's bytes, the bits of its mode, and which bytes start a relocation.
type Shape<'m> = (&'m [u8], u8, u64);

struct Page<'m> {
    text: String,
    /// Where the rows stand of each instruction that reads the same at any address.
    written: HashMap<Shape<'m>, Range<usize>>,
}

impl<'m> Page<'m> {
    fn statement(&mut self, line: usize, statement: &Statement<'_, 'm>) {
        let source = String::from_utf8_lossy(statement.text).replace('\t', " ");
        _ = writeln!(self.text, "{line:6}  {source}");
        let is_whole = statement.mode.is_some_and(|mode| self.fields(statement, mode));
        statement.steps(is_whole, |step| _ = writeln!(self.text, "{INDENT}{step}"));
    }

    /// Writes the fields of an instruction, and says whether they cover all its bytes.
    fn fields(&mut self, statement: &Statement<'_, 'm>, mode: Mode) -> bool {
        let shape = (statement.bytes, mode.bits(), statement.relocated());
        if let Some(rows) = self.written.get(&shape) {
            self.text.extend_from_within(rows.clone());
            return true;
        }
        let (start, fields) = (self.text.len(), statement.fields());
        fields.list.iter().for_each(|field| self.field(field));
        if fields.is_whole && !fields.depends_on_address {
            self.written.insert(shape, start..self.text.len());
        }
        fields.is_whole
    }

    /// A row for a field of whole bytes, and one for each of its parts.
    fn field(&mut self, field: &BitField) {
        let byte = |bits: &[u8]| bits.iter().fold(0, |byte, bit| byte << 1 | (bit & 1));
        let bytes = field.bits.as_bytes().chunks(8).map(byte);
        self.row("", field, |text| write_bytes(text, bytes));
        for part in &field.parts {
            self.row("  ", part, |text| *text += &part.bits);
        }
    }

    fn row(&mut self, indent: &str, field: &BitField, write_bits: impl FnOnce(&mut String)) {
        let text = &mut self.text;
        let start = text.len() + INDENT.len();
        let pad = |text: &mut String, width: usize| {
            text.extend(std::iter::repeat_n(' ', (start + width).saturating_sub(text.len())));
        };
        text.extend([INDENT, indent, &field.name]);
        pad(text, NAME_WIDTH);
        write_bits(text);
        if !field.meaning.is_empty() {
            pad(text, NAME_WIDTH + BITS_WIDTH);
            text.extend([" ", &field.meaning]);
        }
        text.push('\n');
    }
}

/// The cross-reference, as it is gathered.
struct Symbols<'m> {
    module: &'m Module,
    by_name: HashMap<&'m [u8], &'m Symbol>,
    references: CrossReference,
}

impl<'m> Symbols<'m> {
    fn of(module: &'m Module) -> Symbols<'m> {
        // The name that GNU as gives a label such as `1:` has a byte 2 in it.
        let is_written =
            |it: &&Symbol| it.attributes.kind != SymbolKind::File && !it.name.contains(&2);
        let by_name: HashMap<_, _> =
            module.symbols.iter().filter(is_written).map(|it| (&it.name[..], it)).collect();
        let mut references = CrossReference::default();
        for (name, symbol) in &by_name {
            references.define(name, place(module, symbol), Span::default());
        }
        Symbols { module, by_name, references }
    }

    /// Enters what a statement defines and uses.
    fn note(&mut self, Names { defined, used }: Names, span: Span) {
        if let Some((name, symbol)) = defined.and_then(|name| self.by_name.get_key_value(&*name)) {
            self.references.define(name, place(self.module, symbol), span);
        }
        for name in used.iter().filter(|name| self.by_name.contains_key(&***name)) {
            self.references.mention(name, span);
        }
    }
}

fn place(module: &Module, symbol: &Symbol) -> String {
    match symbol.home {
        Home::Section(index) => {
            format!("{}+{:#x}", shown(&module.sections[index as usize].name), symbol.value)
        }
        Home::Absolute => format!("{:#x}", symbol.value),
        Home::Undefined => "undefined".into(),
        Home::Common | Home::LargeCommon => "common".into(),
        Home::Group => "group".into(),
    }
}
