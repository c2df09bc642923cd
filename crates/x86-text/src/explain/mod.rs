//! How each statement became its bytes.

mod fields;
mod wording;

use std::fmt::Write;

use tenon_core::{BitField, CrossReference, Encoding, Explanation};
use tenon_object::{Home, Module, Piece, Relocation, Section, SymbolKind, Target};
use tenon_source::{Sources, Span, shown};
use tenon_x86::Mode;

use self::wording::{Names, Wording};
use crate::relocations::{ByAddress, Types};
use crate::{decode, plus, usual_mode};

/// How many bytes of a directive's are shown.
const MOST_BYTES: usize = 8;

/// Explains a module that was assembled from the file `main`, with its statements and labels kept.
/// One from NASM's syntax comes with `modes`: by the order of each piece, its mode if it is code.
pub fn explain(
    main: &str,
    module: &Module,
    modes: Option<&[Option<Mode>]>,
    sources: &Sources,
) -> Explanation {
    let mut explainer = Explainer {
        module,
        sources,
        wording: match modes {
            Some(modes) => Wording::Nasm { modes, scope: &[] },
            None => Wording::Gnu { mode: usual_mode(module.architecture) },
        },
        types: Types::new(module.architecture),
        symbols: (module.symbols.iter())
            .filter(|symbol| {
                symbol.attributes.kind != SymbolKind::File && !symbol.name.contains(&2)
            })
            .map(|symbol| (&symbol.name[..], symbol))
            .collect(),
        text: String::new(),
        encodings: Vec::new(),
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
    let text = format!("The bytes\n\n{}\nCross-reference\n\n{table}", explainer.text);
    Explanation { text, encodings: explainer.encodings }
}

struct Explainer<'a> {
    module: &'a Module,
    sources: &'a Sources,
    wording: Wording<'a>,
    types: Types,
    symbols: foldhash::HashMap<&'a [u8], &'a tenon_object::Symbol>,
    text: String,
    encodings: Vec<Encoding>,
    references: CrossReference,
}

impl<'a> Explainer<'a> {
    fn statement(&mut self, section: &Section, relocations: &[Relocation], piece: &Piece) {
        let (Some(file), Some((_, line))) =
            (self.sources.file(piece.span), self.sources.line_of(piece.span))
        else {
            return;
        };
        let (text, span) = (&file.text[file.range(piece.span).start..], piece.span);
        let (keyword, is_symbol) =
            (self.sources.text(span), |name: &[u8]| self.symbols.contains_key(name));
        let Some((source, mode, names)) = self.wording.read(text, keyword, piece.order, is_symbol)
        else {
            return;
        };
        self.note_symbols(names, span);
        if piece.data.is_empty() {
            return;
        }
        let bytes = &section.data[piece.data.clone()];
        _ = writeln!(self.text, "{line:6}  {}", String::from_utf8_lossy(source).replace('\t', " "));
        let mut fields = Vec::new();
        let is_whole = mode
            .is_some_and(|mode| instructions(&mut fields, bytes, mode, piece.address, relocations));
        let mut steps: Vec<_> = (relocations.iter())
            .map(|it| self.relocation(it, &section.data[it.address as usize..]))
            .collect();
        let (name, address) = (shown(&section.name), piece.address);
        let shown = match bytes.len() {
            length if length > MOST_BYTES && !is_whole => {
                format!("{} ... ({length} bytes)", hex(&bytes[..MOST_BYTES]))
            }
            _ => hex(bytes),
        };
        steps.push(format!("{name}+{address:#x} = {shown}"));
        for row in fields.iter().flat_map(fields::rows).chain(steps.iter().cloned()) {
            _ = writeln!(self.text, "          {row}");
        }
        self.encodings.push(Encoding { span, fields, steps });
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

    /// Enters what a statement defines and uses.
    fn note_symbols(&mut self, Names { defined, used }: Names, span: Span) {
        if let Some((name, symbol)) = defined.and_then(|name| self.symbols.get_key_value(&*name)) {
            self.references.define(name, place(self.module, symbol), span);
        }
        for name in used.iter().filter(|name| self.symbols.contains_key(&***name)) {
            self.references.mention(name, span);
        }
    }
}

/// A statement can be several instructions, as `fstsw` is, or a prefix alone. Of one that
/// is repeated, only the first is explained. Says whether that was all.
fn instructions(
    fields: &mut Vec<BitField>,
    mut bytes: &[u8],
    mode: Mode,
    mut address: u64,
    relocations: &[Relocation],
) -> bool {
    let mut explained = Vec::new();
    while !bytes.is_empty() {
        let decoded = decode(bytes, mode);
        let code = decoded.map(|decoded| decoded.instruction.code());
        if explained.contains(&code) {
            return false;
        }
        explained.push(code);
        let length = decoded.map_or(bytes.len(), |decoded| decoded.instruction.len());
        let (own, rest) = bytes.split_at(length);
        let is_relocated =
            |at: usize| relocations.iter().any(|r| r.address == address.wrapping_add(at as u64));
        fields.extend(fields::of(own, decoded, mode, address, &is_relocated));
        (bytes, address) = (rest, address.wrapping_add(length as u64));
    }
    true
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
