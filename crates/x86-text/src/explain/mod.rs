//! How each statement became its bytes.

mod fields;

use std::fmt::Write;

use tenon_core::CrossReference;
use tenon_object::{Home, Module, Piece, Relocation, Section, SymbolKind, Target};
use tenon_source::{Sources, Span, shown};
use tenon_x86::Mode;

use crate::relocations::{ByAddress, Types};
use crate::{decode, plus, usual_mode};

/// How many bytes of a directive's are shown.
const MOST_BYTES: usize = 8;

const MODES: &[(&str, Mode)] = &[
    (".code16", Mode::Bits16),
    (".code16gcc", Mode::Bits16),
    (".code32", Mode::Bits32),
    (".code64", Mode::Bits64),
];

/// Explains a module that was assembled from the file `main`, with its statements and labels kept.
pub fn explain(main: &str, module: &Module, sources: &Sources) -> String {
    let mut explainer = Explainer {
        module,
        sources,
        mode: usual_mode(module.architecture),
        types: Types::new(module.architecture),
        symbols: (module.symbols.iter())
            .filter(|symbol| {
                symbol.attributes.kind != SymbolKind::File && !symbol.name.contains(&2)
            })
            .map(|symbol| (&symbol.name[..], symbol))
            .collect(),
        text: String::new(),
        references: CrossReference::default(),
    };
    for (&name, symbol) in &explainer.symbols {
        explainer.references.define(name, place(module, symbol), Span::default());
    }
    let relocations: Vec<_> =
        module.sections.iter().map(|s| ByAddress::new(&s.relocations)).collect();
    let mut pieces: Vec<_> = (module.sections.iter().zip(&relocations))
        .flat_map(|(section, sorted)| {
            section.pieces.iter().map(move |piece| (section, sorted, piece))
        })
        .collect();
    pieces.sort_by_key(|(.., piece)| piece.order);
    for (section, relocations, piece) in pieces {
        explainer.statement(section, relocations.within(piece.data.clone()), piece);
    }
    let table = explainer.references.table(main, sources);
    format!("The bytes\n\n{}\nCross-reference\n\n{table}", explainer.text)
}

struct Explainer<'a> {
    module: &'a Module,
    sources: &'a Sources,
    mode: Mode,
    types: Types,
    symbols: foldhash::HashMap<&'a [u8], &'a tenon_object::Symbol>,
    text: String,
    references: CrossReference,
}

impl Explainer<'_> {
    fn statement(&mut self, section: &Section, relocations: &[Relocation], piece: &Piece) {
        let (Some(file), Some((_, line))) =
            (self.sources.file(piece.span), self.sources.line_of(piece.span))
        else {
            return;
        };
        let Some(source) = statement_text(&file.text[file.range(piece.span).start..]) else {
            return;
        };
        let keyword = self.sources.text(piece.span);
        if let Some(row) = MODES.iter().find(|row| row.0.as_bytes().eq_ignore_ascii_case(keyword)) {
            self.mode = row.1;
        }
        if !self.note_symbols(keyword, source, piece.span) || piece.data.is_empty() {
            return;
        }
        let bytes = &section.data[piece.data.clone()];
        _ = writeln!(self.text, "{line:6}  {}", String::from_utf8_lossy(source).replace('\t', " "));
        if !keyword.starts_with(b".") {
            self.instructions(bytes, piece.address, relocations);
        }
        for relocation in relocations {
            let field = &section.data[relocation.address as usize..];
            _ = writeln!(self.text, "          {}", self.relocation(relocation, field));
        }
        let (name, address) = (shown(&section.name), piece.address);
        let shown = match bytes.len() {
            length if length > MOST_BYTES && keyword.starts_with(b".") => {
                format!("{} ... ({length} bytes)", hex(&bytes[..MOST_BYTES]))
            }
            _ => hex(bytes),
        };
        _ = writeln!(self.text, "          {name}+{address:#x} = {shown}");
    }

    /// A statement can be several instructions, as `fstsw` is, or a prefix alone.
    fn instructions(&mut self, mut bytes: &[u8], mut address: u64, relocations: &[Relocation]) {
        while !bytes.is_empty() {
            let decoded = decode(bytes, self.mode);
            let length = decoded.map_or(bytes.len(), |decoded| decoded.instruction.len());
            let (own, rest) = bytes.split_at(length);
            let is_relocated =
                |at: usize| relocations.iter().any(|r| r.address == address + at as u64);
            for row in fields::rows(own, decoded, self.mode, address, &is_relocated) {
                _ = writeln!(self.text, "          {row}");
            }
            (bytes, address) = (rest, address + length as u64);
        }
    }

    fn relocation(&self, relocation: &Relocation, field: &[u8]) -> String {
        let meaning = self.types.meaning(relocation);
        let field = field.get(..meaning.map_or(0, |meaning| meaning.width)).unwrap_or_default();
        let target = match relocation.target {
            Target::None => "0".into(),
            Target::Section(index) => shown(&self.module.sections[index as usize].name),
            Target::Symbol(index) => shown(&self.module.symbols[index as usize].name),
        };
        let operator = meaning.map_or("", |meaning| meaning.operator.name());
        let at = if operator.is_empty() { "" } else { "@" };
        let addend = plus(self.types.addend(relocation, field));
        let is_relative = meaning.is_some_and(|meaning| meaning.is_relative);
        let less = if is_relative { ", less the field's own address" } else { "" };
        let (kind, address) = (self.types.name(relocation), relocation.address);
        format!("{kind} at {address:#x}: the linker writes {target}{at}{operator}{addend}{less}")
    }

    /// Enters what a statement defines and uses, and says whether it is more than a label.
    fn note_symbols(&mut self, keyword: &[u8], source: &[u8], span: Span) -> bool {
        let rest = source.get(keyword.len()..).unwrap_or_default().trim_ascii_start();
        let is_in_name =
            |c: &u8| c.is_ascii_alphanumeric() || matches!(c, b'_' | b'.' | b'%' | 0x80..);
        let unquoted = rest.split(|&c| c == b'"').step_by(2);
        let mut words =
            unquoted.flat_map(|text| text.split(|c| !is_in_name(c))).filter(|w| !w.is_empty());
        let defined = match (keyword, rest.first()) {
            (_, Some(b':' | b'=')) => Some(keyword),
            (b".set" | b".equ" | b".equiv" | b".eqv" | b".comm" | b".lcomm", _) => words.next(),
            _ => None,
        };
        if let Some((name, symbol)) = defined.and_then(|name| self.symbols.get_key_value(name)) {
            self.references.define(name, place(self.module, symbol), span);
        }
        if rest.starts_with(b":") {
            return false;
        }
        words
            .filter(|word| self.symbols.contains_key(word))
            .for_each(|w| self.references.mention(w, span));
        true
    }
}

/// The statement that `text` starts with, up to a comment or the next one.
fn statement_text(text: &[u8]) -> Option<&[u8]> {
    let mut is_quoted = false;
    let end = text.iter().position(|&c| {
        is_quoted ^= c == b'"';
        matches!(c, b'\n' | b'\r') || (!is_quoted && matches!(c, b';' | b'#'))
    });
    Some(text[..end.unwrap_or(text.len())].trim_ascii_end()).filter(|text| !text.is_empty())
}

fn place(module: &Module, symbol: &tenon_object::Symbol) -> String {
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

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
}
