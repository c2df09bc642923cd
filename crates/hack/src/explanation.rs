//! How each line became its word, told as the book's two passes would come to it.

use std::fmt::Write;

use foldhash::HashMap;
use tenon_core::{BitField, CrossReference, Encoding, Explanation};
use tenon_object::{Home, Module};
use tenon_source::{Columns, SourceFile, Sources, Span, shown};

use crate::instruction::{PREDEFINED, Parts, Word, words};
use crate::scanner::{Item, Scanner, is_symbol};

/// What each of the ALU's six bits does when set, from the top. The fifth is told apart.
const ALU_BITS: [&str; 6] =
    ["zero x", "invert x", "zero y", "invert y", "add", "invert the result"];
const ADD_BIT: usize = 4;

/// What each jump field asks of the result.
pub(crate) const OUTCOMES: [&str; 8] = ["", "> 0", "= 0", ">= 0", "< 0", "!= 0", "<= 0", ""];

/// How far the steps are indented.
const INDENT: usize = 10;

/// Explains the module that `file` was assembled to. The encodings take several times the room of
/// the text, and are left out unless they are wanted.
pub fn explain(
    file: &SourceFile,
    module: &Module,
    sources: &Sources,
    wants_encodings: bool,
) -> Explanation {
    let mut explainer = Explainer::new(module, wants_encodings);
    let (mut scanner, mut item) = (Scanner::new(&file.text), Item::default());
    while scanner.next(&mut item) {
        let (span, line) = (file.span(item.range()), file.line_index(item.range().start) + 1);
        match &item.text[..] {
            [b'(', name @ .., b')'] => explainer.label(name, span, line),
            text => explainer.instruction(text, span, line),
        }
    }
    let Explainer { labels, lines, references, encodings, .. } = explainer;
    let labels = if labels.is_empty() { "        There are none.\n" } else { &labels };
    let table = references.table(&file.name, sources);
    let text = format!(
        "First pass: the labels\n\n{labels}\nSecond pass: the words\n\n{lines}\nCross-reference\n\n{table}"
    );
    Explanation { text, encodings: encodings.unwrap_or_default() }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Predefined,
    Label,
    /// A variable that no line so far has used.
    NewVariable,
    Variable,
}

struct Explainer<'a> {
    rom: Vec<Word>,
    kinds: HashMap<&'a [u8], Kind>,
    address: usize,
    labels: String,
    lines: String,
    references: CrossReference,
    /// By word, since a program has few computing instructions that differ.
    known_fields: HashMap<u16, Vec<BitField>>,
    encodings: Option<Vec<Encoding>>,
}

impl<'a> Explainer<'a> {
    fn new(module: &'a Module, wants_encodings: bool) -> Explainer<'a> {
        let kind = |home| if home == Home::Absolute { Kind::NewVariable } else { Kind::Label };
        let own = module.symbols.iter().map(|symbol| (&symbol.name[..], kind(symbol.home)));
        let predefined = PREDEFINED.iter().map(|(name, _)| (name.as_bytes(), Kind::Predefined));
        Explainer {
            rom: words(module),
            kinds: own.chain(predefined).collect(),
            address: 0,
            labels: String::new(),
            lines: String::new(),
            references: CrossReference::default(),
            known_fields: HashMap::default(),
            encodings: wants_encodings.then(Vec::new),
        }
    }

    fn label(&mut self, name: &[u8], span: Span, line: usize) {
        let address = self.address;
        let step = format!("({}) is {address}, the address of the next instruction", shown(name));
        self.labels.number(line, 6).blanks(2).text(&step).end_row();
        self.references.define(name, format!("ROM[{address}]"), span);
        if let Some(encodings) = &mut self.encodings {
            encodings.push(Encoding { span, fields: Vec::new(), steps: vec![step] });
        }
    }

    fn instruction(&mut self, text: &[u8], span: Span, line: usize) {
        let word = self.rom[self.address];
        let source = if text.starts_with(b".") { ".word".into() } else { shown(text) };
        self.lines.number(line, 6).blanks(2).text(&source).end_row();
        let fields = match (text, word.parts()) {
            ([b'@', operand @ ..], _) => self.constant(operand, word, span),
            ([b'.', ..], _) | (_, None) => {
                let meaning = "the bits stand as written";
                self.lines.blanks(INDENT).text(meaning).end_row();
                Some(vec![BitField::new("word", word.0.into(), 16, meaning)])
            }
            (_, Some(parts)) => self.computation(word, &parts),
        };
        let row = self.lines.blanks(INDENT).text("ROM[").number(self.address, 0).text("] = ");
        row.bits(word.0.into(), 16).end_row();
        self.address += 1;
        if let (Some(encodings), Some(fields)) = (&mut self.encodings, fields) {
            encodings.push(Encoding { span, fields, steps: Vec::new() });
        }
    }

    /// Writes the steps, and gives the fields if they are wanted.
    fn constant(&mut self, operand: &[u8], word: Word, span: Span) -> Option<Vec<BitField>> {
        let (name, value) = (self.name(operand, word.0, span), u64::from(word.0));
        name.iter().for_each(|name| self.lines.blanks(INDENT).text(name).end_row());
        _ = write!(self.lines.blanks(INDENT), "0, then {value} in 15 bits: ");
        self.lines.bits(value, 15).end_row();
        self.encodings.is_some().then(|| {
            let meaning = name.unwrap_or_else(|| format!("A becomes {value}"));
            let kind = BitField::new("", 0, 1, "an A-instruction");
            vec![kind, BitField::new("value", value, 15, meaning)]
        })
    }

    /// Writes the steps, and gives the fields if they are wanted.
    fn computation(&mut self, word: Word, parts: &Parts) -> Option<Vec<BitField>> {
        let fields = self.known_fields.entry(word.0).or_insert_with(|| fields(word, parts));
        for BitField { name, bits, meaning, .. } in &*fields {
            self.lines.blanks(INDENT).left(name, 5).left(bits, 8).text(meaning).end_row();
        }
        self.encodings.is_some().then(|| fields.clone())
    }

    /// What the operand of `@` stands for, if it is a name.
    fn name(&mut self, operand: &[u8], value: u16, span: Span) -> Option<String> {
        let kind = self.kinds.get_mut(operand).filter(|_| is_symbol(operand))?;
        let (name, place) = (shown(operand), || format!("RAM[{value}]"));
        let meaning = match kind {
            Kind::Label => format!("{name} is the label of ROM[{value}]"),
            Kind::Variable => format!("{name} is the variable in RAM[{value}]"),
            Kind::Predefined => {
                self.references.define(operand, place(), Span::default());
                format!("{name} is predefined as {value}")
            }
            Kind::NewVariable => {
                *kind = Kind::Variable;
                self.references.define(operand, place(), span);
                format!("{name} is new and no label, so it takes the next free word, RAM[{value}]")
            }
        };
        self.references.mention(operand, span);
        Some(meaning)
    }
}

/// Each field of a computing instruction, with the reason for its bits.
fn fields(word: Word, Parts { destination, computation, jump }: &Parts) -> Vec<BitField> {
    let field = |name: &str, low: u32, width: usize, why: &str| {
        BitField::new(name, (word.0 >> low).into(), width, why)
    };
    let kind = if word.is_shift() { "a shift" } else { "a C-instruction" };
    let operand = if word.reads_m() { "x is D and y is M" } else { "x is D and y is A" };
    let work = if word.is_shift() { "by one bit".to_owned() } else { alu_work(word) };
    let stores: Vec<_> =
        ["A", "D", "M"].into_iter().filter(|to| destination.contains(to)).collect();
    let stores = if stores.is_empty() { "nothing".to_owned() } else { stores.join(" and ") };
    let when = match (*jump, OUTCOMES[usize::from(word.condition())]) {
        ("", _) => "no jump".to_owned(),
        (_, "") => format!("{jump}: always jump"),
        (_, outcome) => format!("{jump}: jump if the result {outcome}"),
    };
    vec![
        field("", 13, 3, kind),
        field("a", 12, 1, operand),
        field("comp", 6, 6, &format!("{computation}: {work}")),
        field("dest", 3, 3, &format!("store in {stores}")),
        field("jump", 0, 3, &when),
    ]
}

fn alu_work(word: Word) -> String {
    let step = |(index, &name): (usize, &&'static str)| match word.0 >> (11 - index) & 1 {
        0 => (index == ADD_BIT).then_some("and"),
        _ => Some(name),
    };
    ALU_BITS.iter().enumerate().filter_map(step).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use tenon_source::{Diagnostics, Origin, Text};

    use super::*;

    #[test]
    fn the_fields_of_each_encoding_spell_its_word() {
        let (mut sources, text) = (Sources::default(), "@5\nD=A\nD=A\n.word 0b1000000001010000");
        let file = sources.add("a", Text::exact(text), Origin::Input).unwrap();
        let module = crate::assemble(&file, false, &mut Diagnostics::default()).unwrap();
        let bits = |it: Encoding| it.fields.into_iter().map(|field| field.bits).collect::<String>();
        let encodings = explain(&file, &module, &sources, true).encodings;
        let wanted = words(&module).into_iter().map(|word| format!("{:016b}", word.0));
        assert!(encodings.into_iter().map(bits).eq(wanted));
    }
}
