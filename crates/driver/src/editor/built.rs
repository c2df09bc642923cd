//! What the assembler made of a program: its values and bytes, line by line.

use foldhash::HashMap;
use tenon_object::{Architecture, Binding, Home, Module, Piece, Section, Symbol, Target};
use tenon_rules::{Assembly, Kind, PieceKind};
use tenon_source::survey::TokenKind;
use tenon_source::{Diagnostic, Severity, Sources, Span, shown};

use super::{Analysis, Language, Place};
use crate::{Files, Input, Request, Session, hack, nasm, rules, sic, x86};

/// How many times lines with errors are left out, since that can bring other errors to light.
const MOST_SALVAGES: usize = 4;
const BYTES_PER_ROW: usize = 16;

pub(super) struct Built {
    sources: Sources,
    product: Product,
    /// Whether no line had to be left out.
    pub is_whole: bool,
}

enum Product {
    /// With the bytes of a flat binary, in which the addresses are final.
    Module(Module, Option<Vec<u8>>),
    Rules(Box<Assembly>),
}

impl Analysis {
    /// The program assembled or, if it has errors, what is left without their lines.
    pub(super) fn built(&self, files: &mut dyn Files) -> Option<&Built> {
        let salvage = || {
            let mut texts = HashMap::default();
            self.leave_out(&self.diagnostics, &self.sources, &mut texts);
            for _ in 0..MOST_SALVAGES {
                match self
                    .with_texts(&texts, files, |session, input| Some(build(session, &input)))?
                {
                    Ok(built) => return Some(Built { is_whole: !self.has_errors(), ..built }),
                    Err(failure) => self.leave_out(&failure.0, &failure.1, &mut texts),
                }
            }
            None
        };
        self.built.get_or_init(salvage).as_ref()
    }

    /// Puts blanks in place of each line with an error, less its label.
    fn leave_out(
        &self,
        found: &[Diagnostic],
        sources: &Sources,
        texts: &mut HashMap<String, Vec<u8>>,
    ) {
        let errors = found.iter().filter(|it| it.severity() == Severity::Error);
        for place in errors.filter_map(|error| Place::outside_macros(error.span()?, sources)) {
            let mut files = self.index().into_iter().flat_map(|index| &index.files);
            let Some(file) = files.find(|it| it.file.name == place.file.name) else { continue };
            let text =
                texts.entry(place.file.name.clone()).or_insert_with(|| file.file.text.to_vec());
            let line = place.line().range;
            let label_end = match file.tokens_in(line.clone()) {
                [label, rest @ ..]
                    if matches!(label.kind, TokenKind::Label | TokenKind::Variable) =>
                {
                    let colon = rest.first().filter(|next| text[next.range.clone()] == *b":");
                    Some(colon.unwrap_or(label).range.end)
                }
                _ => None,
            };
            // If the label is all that is left, the error is about that.
            let start = label_end
                .filter(|&end| end <= line.end && !text[end..line.end].trim_ascii().is_empty());
            text[start.unwrap_or(line.start)..line.end].fill(b' ');
        }
    }
}

pub(super) fn build(
    mut session: Session,
    input: &Input,
) -> Result<Built, Box<(Vec<Diagnostic>, Sources)>> {
    match product(&mut session, input).filter(|_| !session.diagnostics.has_errors()) {
        Some(product) => Ok(Built { sources: session.sources, product, is_whole: true }),
        None => Err(Box::new((session.diagnostics.take(), session.sources))),
    }
}

fn product(session: &mut Session, input: &Input) -> Option<Product> {
    let request = Request { listing: true, format: session.options.format, at: None };
    let files = std::slice::from_ref(&input.file);
    let module = match session.language(input)? {
        Language::Sic => sic::module(session, input)?,
        Language::Hack => hack::module(session, input, true)?,
        Language::Gnu => {
            let usual = x86::source_options(session, input, request)?;
            session.gnu_module(files, &tenon_gas::Options { keep_locals: true, ..usual })?
        }
        Language::Nasm => {
            let options = nasm::options(session, input, request)?;
            let output = session.assemble_nasm(&input.file, &options)?.product;
            return Some(Product::Module(output.module, output.image.map(|_| output.bytes)));
        }
        Language::Ic => return None,
        Language::Rules => {
            let usual = rules::options(session);
            let options = tenon_rules::Options { keeps_pieces: true, keeps_choices: true, ..usual };
            return Some(Product::Rules(Box::new(session.assemble_rules(files, &options)?)));
        }
    };
    Some(Product::Module(module, None))
}

impl Built {
    /// The addresses and bytes that a line gave.
    pub fn rows<'a>(&'a self, line: &'a Place) -> Box<dyn Iterator<Item = String> + 'a> {
        match &self.product {
            Product::Module(module, _) => Box::new(
                (self.pieces(module, line).into_iter())
                    .filter(|(_, piece)| !piece.data.is_empty())
                    .map(|(section, piece)| self.row(module.architecture, section, piece)),
            ),
            Product::Rules(assembly) => Box::new(
                (assembly.pieces.iter())
                    .filter(|piece| {
                        piece.kind != PieceKind::Label && self.is_from(piece.span, line)
                    })
                    .flat_map(|piece| assembly.rows_of(piece)),
            ),
        }
    }

    /// The pattern of the rule that the instruction on a line matched.
    pub fn rule(&self, line: &Place) -> Option<Place> {
        let Product::Rules(assembly) = &self.product else { return None };
        let mut pieces = assembly.pieces.iter().filter(|piece| self.is_from(piece.span, line));
        Place::of(pieces.find_map(|piece| piece.choice.as_ref())?.rule, &self.sources)
    }

    /// The value of the symbol that is defined on `line`. Its `name` may not be known.
    pub fn value(&self, name: Option<&[u8]>, line: &Place, is_label: bool) -> Option<String> {
        let module = match &self.product {
            Product::Module(module, _) => module,
            Product::Rules(assembly) => {
                let mut symbols = assembly.program.symbols();
                let is_it = |id| name == Some(assembly.program.full_name(id).as_bytes());
                let (_, symbol) =
                    symbols.find(|(id, it)| self.is_from(it.span, line) && is_it(*id))?;
                return match &symbol.value()?.kind {
                    Kind::Int(int) => Some(tenon_rules::shown_number(int)),
                    Kind::Bool(truth) => Some(truth.to_string()),
                    _ => None,
                };
            }
        };
        let is_it = |it: &&Symbol| name == Some(&it.name[..]) && it.home != Home::Undefined;
        match module.symbols.iter().filter(is_it).collect::<Vec<_>>()[..] {
            [Symbol { home: Home::Absolute, value, .. }] => {
                Some(number(module.architecture, *value))
            }
            [Symbol { home: Home::Section(section), value, .. }] => Some(self.address(
                module.architecture,
                module.sections.get(*section as usize)?,
                *value,
            )),
            _ => {
                let (section, piece) = *self.pieces(module, line).first().filter(|_| is_label)?;
                Some(self.address(module.architecture, section, piece.address))
            }
        }
    }

    fn row(&self, architecture: Architecture, section: &Section, piece: &Piece) -> String {
        let bytes = &section.data[piece.data.clone()];
        let shown = bytes.iter().take(BYTES_PER_ROW).map(|byte| match architecture {
            Architecture::Hack => format!("{byte:08b}"),
            Architecture::Sic => format!("{byte:02X}"),
            _ => format!("{byte:02x} "),
        });
        let mut row = format!(
            "{}  {}",
            self.address(architecture, section, piece.address),
            String::from_iter(shown).trim_end()
        );
        if bytes.len() > BYTES_PER_ROW {
            row += &format!(" ... ({} bytes)", bytes.len());
        }
        let addresses = piece.address..piece.address + bytes.len() as u64;
        if section.relocations.iter().any(|relocation| addresses.contains(&relocation.address)) {
            row += "  (before relocation)";
        }
        row
    }

    fn address(&self, architecture: Architecture, section: &Section, address: u64) -> String {
        match architecture {
            Architecture::Hack => format!("ROM[{address}]"),
            Architecture::Sic => format!("{address:06X}"),
            _ if matches!(self.product, Product::Module(_, Some(_))) => format!("{address:#x}"),
            _ => format!("{}+{address:#x}", shown(&section.name)),
        }
    }

    fn pieces<'a>(&self, module: &'a Module, line: &Place) -> Vec<(&'a Section, &'a Piece)> {
        let all =
            module.sections.iter().flat_map(|it| it.pieces.iter().map(move |piece| (it, piece)));
        let mut pieces: Vec<_> = all.filter(|(_, piece)| self.is_from(piece.span, line)).collect();
        pieces.sort_by_key(|(_, piece)| piece.order);
        pieces
    }

    fn is_from(&self, span: Span, line: &Place) -> bool {
        Place::outside_macros(span, &self.sources).is_some_and(|it| {
            line.range.contains(&it.range.start) && it.file.name == line.file.name
        })
    }

    /// Whether the two differ in nothing but the names of local symbols.
    pub fn is_like(&self, other: &Built) -> bool {
        match (&self.product, &other.product) {
            (Product::Module(one, flat), Product::Module(two, other_flat)) => {
                flat == other_flat && essence(one) == essence(two)
            }
            (Product::Rules(one), Product::Rules(two)) => one.output == two.output,
            _ => false,
        }
    }
}

/// All of a module that a linker or a loader acts on.
fn essence(module: &Module) -> impl PartialEq {
    let is_shared = |symbol: &Symbol| symbol.attributes.binding != Binding::Local;
    let target = |target| match target {
        Target::Symbol(index) => Ok(module
            .symbols
            .get(index as usize)
            .map(|symbol| (is_shared(symbol).then_some(&symbol.name), symbol.home, symbol.value))),
        other => Err(other),
    };
    let sections = module.sections.iter().map(|section| {
        let Section { name, origin, size, data, relocations, sic, .. } = section;
        let relocations =
            relocations.iter().map(|it| (it.address, it.kind, it.addend, target(it.target)));
        (name, origin, size, data, (sic.entry, sic.float), Vec::from_iter(relocations))
    });
    let mut shared: Vec<_> = module.symbols.iter().filter(|symbol| is_shared(symbol)).collect();
    shared.sort_by_key(|symbol| &symbol.name);
    (Vec::from_iter(sections), shared)
}

fn number(architecture: Architecture, value: u64) -> String {
    match (architecture, value as i64) {
        (Architecture::Hack, _) => format!("RAM[{value}]"),
        (_, small @ ..10) => small.to_string(),
        _ => format!("{value} ({value:#x})"),
    }
}
