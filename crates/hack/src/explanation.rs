//! How each line became its word, told as the book's two passes would come to it.

use std::collections::HashMap;
use std::fmt::Write;

use tenon_core::{BitField, CrossReference, Encoding, Explanation};
use tenon_object::{Home, Module};
use tenon_source::{SourceFile, Sources, Span, shown};

use crate::instruction::{PREDEFINED, Parts, Word, words};
use crate::scanner::{Item, Scanner, is_symbol};

/// What each of the ALU's six bits does when set, from the top. The fifth is told apart.
const ALU_BITS: [&str; 6] =
    ["zero x", "invert x", "zero y", "invert y", "add", "invert the result"];
const ADD_BIT: usize = 4;

/// What each jump field asks of the result.
pub(crate) const OUTCOMES: [&str; 8] = ["", "> 0", "= 0", ">= 0", "< 0", "!= 0", "<= 0", ""];

/// Explains the module that `file` was assembled to.
pub fn explain(file: &SourceFile, module: &Module, sources: &Sources) -> Explanation {
    let mut explainer = Explainer::new(module);
    let (mut scanner, mut item) = (Scanner::new(&file.text), Item::default());
    while scanner.next(&mut item) {
        explainer.item(
            &item.text,
            file.span(item.range()),
            file.line_index(item.range().start) + 1,
        );
    }
    let Explainer { labels, lines, references, encodings, .. } = explainer;
    let labels = if labels.is_empty() { "        There are none.\n" } else { &labels };
    let table = references.table(&file.name, sources);
    let text = format!(
        "First pass: the labels\n\n{labels}\nSecond pass: the words\n\n{lines}\nCross-reference\n\n{table}"
    );
    Explanation { text, encodings }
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
    encodings: Vec<Encoding>,
}

impl<'a> Explainer<'a> {
    fn new(module: &'a Module) -> Explainer<'a> {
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
            encodings: Vec::new(),
        }
    }

    fn item(&mut self, text: &[u8], span: Span, line: usize) {
        let (address, source) = (self.address, shown(text));
        if let [b'(', name @ .., b')'] = text {
            let step = format!("{source} is {address}, the address of the next instruction");
            _ = writeln!(self.labels, "{line:6}  {step}");
            self.encodings.push(Encoding { span, fields: Vec::new(), steps: vec![step] });
            return self.references.define(name, format!("ROM[{address}]"), span);
        }
        let word = self.rom[address];
        self.address += 1;
        let value = word.0.into();
        let (source, steps, fields) = match (text, word.parts()) {
            ([b'@', operand @ ..], _) => {
                let name = self.name(operand, word.0, span);
                let meaning = name.clone().unwrap_or_else(|| format!("A becomes {value}"));
                let bits = format!("0, then {value} in 15 bits: {value:015b}");
                let kind = BitField::new("", 0, 1, "an A-instruction");
                let fields = vec![kind, BitField::new("value", value, 15, meaning)];
                (source, name.into_iter().chain([bits]).collect(), fields)
            }
            ([b'.', ..], _) | (_, None) => {
                let field = BitField::new("word", value, 16, "the bits stand as written");
                (".word".into(), vec![field.meaning.clone()], vec![field])
            }
            (_, Some(parts)) => {
                let fields = fields(word, &parts);
                let row = |it: &BitField| format!("{:5}{:8}{}", it.name, it.bits, it.meaning);
                (source, fields.iter().map(row).collect::<Vec<_>>(), fields)
            }
        };
        self.encodings.push(Encoding { span, fields, steps: Vec::new() });
        _ = writeln!(self.lines, "{line:6}  {source}");
        steps.iter().for_each(|step| _ = writeln!(self.lines, "          {step}"));
        _ = writeln!(self.lines, "          ROM[{address}] = {:016b}", word.0);
    }

    /// What the operand of `@` stands for, if it is a name.
    fn name(&mut self, operand: &[u8], value: u16, span: Span) -> Option<String> {
        let kind = self.kinds.get_mut(operand).filter(|_| is_symbol(operand))?;
        let place = format!("RAM[{value}]");
        let meaning = match kind {
            Kind::Label => format!("is the label of ROM[{value}]"),
            Kind::Variable => format!("is the variable in {place}"),
            Kind::Predefined => {
                self.references.define(operand, place, Span::default());
                format!("is predefined as {value}")
            }
            Kind::NewVariable => {
                *kind = Kind::Variable;
                self.references.define(operand, place.clone(), span);
                format!("is new and no label, so it takes the next free word, {place}")
            }
        };
        self.references.mention(operand, span);
        Some(format!("{} {meaning}", shown(operand)))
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
