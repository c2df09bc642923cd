//! From source to a module: one section of words, with its labels and variables.

use tenon_core::{
    Assembly, Builder, Definition, Expr, Field, ListingStyle, Range, SectionOptions, SymbolId,
};
use tenon_object::hack::{ROM_WORDS, empty, too_long};
use tenon_object::{Architecture, Home, Module, Symbol};
use tenon_source::{Columns, Diagnostic, Diagnostics, SourceFile, Span, nearest, shown};

use crate::advice;
use crate::instruction::{PREDEFINED, SCREEN, Word, destination, split_at_mark};
use crate::scanner::{Item, Scanner, is_symbol};

const FIRST_VARIABLE: i64 = 16;
const CONSTANT: Field = Field::big(15, Range::Unsigned);

/// How many items [`evidence`] looks at.
const SAMPLE: usize = 50;

/// Decimal addresses and binary words, as the book has them.
pub const LISTING_STYLE: ListingStyle = ListingStyle {
    unit: 2,
    units_per_row: 1,
    write_address: |row, address| _ = row.number(address, 5),
    write_unit: |row, word| _ = row.bits(word[0].into(), 8).bits(word[1].into(), 8),
};

/// Labels become symbols of the one section, and variables absolute symbols.
pub fn assemble(
    file: &SourceFile,
    keep_statements: bool,
    diagnostics: &mut Diagnostics,
) -> Option<Module> {
    let mut reader = Reader::new(file, keep_statements, diagnostics);
    reader.read()?;
    let mut assembly = reader.builder.finish(diagnostics)?;
    let variables = place_variables(&mut assembly, diagnostics);
    fill_constants(&mut assembly, diagnostics);
    warn_of_jumps_to(&variables, &assembly, diagnostics);
    (!diagnostics.has_errors()).then(|| module(assembly))
}

/// How many of the first statements of a text look like Hack, right or wrong. A text of nothing
/// but blanks and Hack's comments counts as one, since only Hack allows an empty program.
pub fn evidence(text: &[u8]) -> usize {
    let (mut scanner, mut item) = (Scanner::new(text), Item::default());
    let (mut seen, mut likely) = (0, 0);
    while seen < SAMPLE && scanner.next(&mut item) {
        seen += 1;
        likely += usize::from(match (&item.text[..], split_at_mark(&item.text, b'=')) {
            ([b'@', b'@', ..], _) => false,
            ([b'@', ..] | [b'(', .., b')'] | [b'0' | b'D', b';', ..], _) => true,
            ([b'.', ..], _) => Word::parse_raw(&item.text).is_some(),
            (_, (left, Some(_))) => destination(&left.to_ascii_uppercase()).is_some(),
            (text, _) => text.len() > 1 && Word::parse(text).is_some(),
        });
    }
    if seen == 0 { 1 } else { likely }
}

struct Reader<'a> {
    file: &'a SourceFile,
    diagnostics: &'a mut Diagnostics,
    builder: Builder,
    keep_statements: bool,
    has_shifted: bool,
    /// The first instruction that ROM has no room for.
    overflow: Option<Span>,
}

impl<'a> Reader<'a> {
    fn new(file: &'a SourceFile, keep_statements: bool, diagnostics: &'a mut Diagnostics) -> Self {
        let mut builder = Builder::new(SectionOptions { unit: 2, ..SectionOptions::named(b"ROM") });
        for (name, value) in PREDEFINED {
            let symbol = builder.symbols.intern(name.as_bytes(), Span::default());
            builder.symbols[symbol].definition = Definition::Equate(Expr::constant(value.into()));
        }
        Reader { file, diagnostics, builder, keep_statements, has_shifted: false, overflow: None }
    }

    /// Reads every item. Gives nothing if there is no use in going on to the symbols.
    fn read(&mut self) -> Option<()> {
        let (mut scanner, mut item) = (Scanner::new(&self.file.text), Item::default());
        while scanner.next(&mut item) && !self.diagnostics.is_full() {
            self.item(&item);
        }
        if let Some(at) = scanner.unclosed_comment {
            let error = Diagnostic::error("this comment is never closed").help("end it with */");
            self.diagnostics.push(error.at(self.file.span(at..at + 2)));
        }
        let words = self.builder.bytes().len() / 2;
        if words == 0 && !self.diagnostics.has_errors() {
            self.diagnostics.push(empty(self.file));
        }
        if let Some(span) = self.overflow.filter(|_| !self.diagnostics.is_full()) {
            self.diagnostics.push(too_long(words).at(span));
        }
        (self.overflow.is_none() && !self.diagnostics.is_full()).then_some(())
    }

    /// item = "(" symbol ")" | "@" (number | symbol) | raw | compute
    fn item(&mut self, item: &Item) {
        let span = self.file.span(item.range());
        if self.keep_statements {
            self.builder.statement(span);
        }
        let is_whole = |part| item.gap_in(part).is_none();
        let word = match &item.text[..] {
            [b'(', name @ .., b')'] if is_symbol(name) && is_whole(1..name.len() + 1) => {
                return self.label(name, span);
            }
            [b'@', operand @ ..] if is_whole(1..operand.len() + 1) => self.constant(operand, span),
            [b'.', ..] => Word::parse_raw(&item.text),
            text => Word::parse(text).inspect(|&word| self.check_compute(word, span)),
        };
        if word.is_none() {
            self.refuse(item, span);
        }
        if self.builder.bytes().len() == 2 * ROM_WORDS {
            self.overflow = Some(span);
        }
        self.builder.emit(&word.map_or(0, |word| word.0).to_be_bytes());
    }

    fn label(&mut self, name: &[u8], span: Span) {
        let Err(twice) = self.builder.label(name, span) else { return };
        let error = match PREDEFINED.iter().find(|(known, _)| known.as_bytes() == name) {
            Some((name, value)) => {
                Diagnostic::error(format!("{name} is predefined as {value}, and cannot be a label"))
            }
            None => twice,
        };
        self.diagnostics.push(error.at(span).help("give this label another name"));
    }

    fn constant(&mut self, operand: &[u8], span: Span) -> Option<Word> {
        if !is_symbol(operand) {
            let append = |value: u16, &digit: &u8| {
                let digit = char::from(digit).to_digit(10)? as u16;
                Word(value.checked_mul(10)?.checked_add(digit)?).constant()
            };
            return operand.iter().try_fold(0, append).filter(|_| !operand.is_empty()).map(Word);
        }
        let symbol = self.builder.symbols.intern(operand, span);
        let value = self.builder.refer(symbol);
        if let Some(predefined) = value.as_constant() {
            return Some(Word(predefined as u16));
        }
        let position = self.builder.position();
        self.builder.fixup(tenon_core::Fixup { position, field: CONSTANT, tag: 0, value, span });
        Some(Word(0))
    }

    fn check_compute(&mut self, word: Word, span: Span) {
        if word.writes_a() && word.condition() != 0 && !self.diagnostics.has_enough_warnings() {
            let warning =
                Diagnostic::warning("this jumps to the old A, not to the one it computes")
                    .help("the hardware does so, but the desktop emulator jumps to the new A")
                    .help("to go to the new A, set it first and jump on the next line");
            self.diagnostics.push(warning.at(span));
        }
        if word.is_shift() && !std::mem::replace(&mut self.has_shifted, true) {
            let warning = Diagnostic::warning("shifts are an extension to Hack")
                .help("the Hebrew University's course has them, and the official tools do not");
            self.diagnostics.push(warning.at(span));
        }
    }

    #[cold]
    fn refuse(&mut self, item: &Item, span: Span) {
        let (part, error) = advice::explain(item);
        self.diagnostics.push(error.at(self.file.span(item.range_of(part))));
        // A label that is there in all but form should not make its uses look like variables.
        if let Some(name) = advice::intended_label(&item.text) {
            _ = self.builder.label(name, span);
        }
    }
}

/// Gives each symbol that is no label the next free word of RAM. The result is sorted.
fn place_variables(assembly: &mut Assembly, diagnostics: &mut Diagnostics) -> Vec<SymbolId> {
    let symbols = &mut assembly.symbols;
    let variables: Vec<_> = symbols.ids().filter(|&id| !symbols[id].is_defined()).collect();
    for (address, &variable) in (FIRST_VARIABLE..).zip(&variables) {
        symbols[variable].definition = Definition::Equate(Expr::constant(address));
        if address == i64::from(SCREEN) {
            let name = shown(symbols.name(variable));
            let message = format!("{name} and the variables after it lie on the screen");
            let help = format!("variables count up from 16, and the screen starts at {SCREEN}");
            diagnostics.push(Diagnostic::warning(message).at(symbols[variable].span).help(help));
        }
    }
    variables
}

fn fill_constants(assembly: &mut Assembly, diagnostics: &mut Diagnostics) {
    for index in 0..assembly.fixups.len() {
        let fixup = assembly.fixups[index];
        let site = assembly.site(fixup.position);
        let value = assembly.value(fixup.value);
        let patched = value.and_then(|value| assembly.patch(site, fixup.field, value.constant));
        diagnostics.report(patched.map_err(|error| error.at(fixup.span)));
    }
}

/// A misspelt label is a new variable, and a jump to it goes somewhere near address 16.
fn warn_of_jumps_to(variables: &[SymbolId], assembly: &Assembly, diagnostics: &mut Diagnostics) {
    let (symbols, data) = (&assembly.symbols, &assembly.sections[0].data);
    let mut is_told = vec![false; variables.len()];
    for fixup in &assembly.fixups {
        let Some((symbol, _)) = fixup.value.as_symbol() else { continue };
        let Ok(index) = variables.binary_search(&symbol) else { continue };
        let next = &data[assembly.site(fixup.position).offset + 2..];
        let Some(next) = next.first_chunk().map(|&next| Word(u16::from_be_bytes(next))) else {
            continue;
        };
        let jumps = next.is_jump() && !next.writes_a();
        if !jumps || is_told[index] || diagnostics.has_enough_warnings() {
            continue;
        }
        is_told[index] = true;
        let is_label = |&id: &SymbolId| matches!(symbols[id].definition, Definition::Label(_));
        let labels = symbols.ids().filter(is_label).map(|id| symbols.name(id));
        let (name, address) = (shown(symbols.name(symbol)), FIRST_VARIABLE + index as i64);
        let warning = Diagnostic::warning(format!("a jump to {name}, which is not a label"))
            .did_you_mean(nearest(symbols.name(symbol), labels))
            .help(format!("with no ({name}) it is a variable, so the jump goes to {address}"));
        diagnostics.push(warning.at(fixup.span));
    }
}

fn module(assembly: Assembly) -> Module {
    let symbol = |id: SymbolId| {
        let (home, value) = match assembly.symbols[id].definition {
            Definition::Label(position) => (Home::Section(0), assembly.site(position).address),
            Definition::Equate(value) => (Home::Absolute, value.as_constant()? as u64),
            Definition::Undefined => return None,
        };
        let name = assembly.symbols.name(id).to_vec();
        Some(Symbol { name, home, value, size: 0, attributes: Default::default() })
    };
    let symbols = assembly.symbols.ids().skip(PREDEFINED.len()).filter_map(symbol).collect();
    Module { architecture: Architecture::Hack, sections: assembly.sections, symbols }
}
