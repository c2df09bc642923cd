//! Loads an x86 program as a machine, with the way back to its source.
//!
//! The assemblers say where each statement lies in its section, and the linker where each section
//! lies. Unlike DWARF, that covers data and the bodies of macros too.

use std::collections::HashMap;
use std::ops::Range;

use tenon_elf_link::Placement;
use tenon_machine::{Cells, SourceMap, parse_number};
use tenon_native::{Setup, Symbols};
use tenon_object::Module;
use tenon_source::Sources;
use tenon_x86_text::Syntax;

use crate::x86_link::{Detail, START_UP_NAME};
use crate::{Input, Program, Session, nasm};

/// The directives that make data, by the size of one value. A label there names so many bytes.
const DATA: [(u32, &str); 4] = [
    (1, "db resb incbin .byte .ascii .asciz .string .incbin"),
    (2, "dw resw .short .word .hword .value .2byte"),
    (4, "dd resd .long .int .4byte .float .single"),
    (8, "dq resq .quad .8byte .double"),
];
/// Those whose operand is a number of bytes.
const ROOM: [&str; 3] = [".skip", ".space", ".zero"];

pub(crate) fn load(session: &mut Session, inputs: &[Input]) -> Option<Program> {
    let built = session.link_x86(inputs, session.options.loader.at, Detail::Statements)?;
    let mut layout = Layout::default();
    for (input, module) in inputs.iter().zip(built.modules) {
        let Some(mut module) = module else { continue };
        if !nasm::is_nasm(input) {
            for piece in module.sections.iter_mut().flat_map(|section| &mut section.pieces) {
                piece.span = tenon_gas::whole_statement(piece.span, &session.sources);
            }
        }
        let placements = built.placements.iter().filter(|it| it.object == input.file.name);
        layout.add_module(&module, placements, &session.sources);
    }
    let program = session.native_program(built.bytes, inputs);
    let symbols = Symbols::of(&program);
    layout.add_names(&symbols, &built.placements, if program.is_32_bit { 4 } else { 8 });
    let has_own_start = !(built.placements.iter())
        .any(|it| it.object == START_UP_NAME && it.addresses.contains(&symbols.entry));
    let main = symbols.all.iter().rfind(|symbol| symbol.name == b"main" && !has_own_start);
    let start = main.map_or(symbols.entry, |main| main.address);
    let (Layout { map, data, .. }, syntax) = (layout, syntax(session, inputs));
    let machine = tenon_native::load(Setup { program, start, syntax, map: map.clone(), data });
    Some(Program { machine: session.diagnostics.report(machine)?, map })
}

/// That of the first source.
fn syntax(session: &Session, inputs: &[Input]) -> Syntax {
    let is_intel = |text: &[u8]| {
        tenon_source::lines(text).any(|line| text[line].trim_ascii().starts_with(b".intel_syntax"))
    };
    match inputs.iter().find(|input| !input.is_object) {
        Some(input) if nasm::is_nasm(input) => Syntax::Nasm,
        Some(input) if is_intel(&input.file.text) => Syntax::Intel,
        None if session.options.syntax == Some(crate::Syntax::Nasm) => Syntax::Nasm,
        _ => Syntax::Att,
    }
}

#[derive(Default)]
struct Layout {
    map: SourceMap,
    /// The data that lies among the code.
    data: Vec<Range<u64>>,
    /// By address, the size of a value there.
    sizes: HashMap<u64, u32>,
}

impl Layout {
    fn add_module<'a>(
        &mut self,
        module: &Module,
        placements: impl Iterator<Item = &'a Placement>,
        sources: &Sources,
    ) {
        let sizes =
            DATA.iter().flat_map(|&(size, names)| names.split(' ').map(move |it| (it, size)));
        let sizes: Vec<_> = sizes.collect();
        let mut placed: HashMap<_, Vec<_>> = HashMap::new();
        placements.for_each(|it| placed.entry(&it.section).or_default().push(it));
        for section in &module.sections {
            // Sections of one name, in different groups, cannot be told apart.
            let Some([placement]) = placed.get(&section.name).map(Vec::as_slice) else { continue };
            self.map.add_section(section, placement.addresses.start, 1);
            for piece in &section.pieces {
                let Some(size) = value_size(sources.text(piece.span), &sizes) else { continue };
                let start = placement.addresses.start + (piece.address - section.origin);
                self.sizes.insert(start, size);
                self.data.extend(placement.is_code.then(|| start..start + piece.data.len() as u64));
            }
        }
    }

    /// A name belongs to the code of its file, so that the nearer of two equal labels is meant.
    fn add_names(&mut self, symbols: &Symbols, placements: &[Placement], word_size: u32) {
        let mut code = HashMap::new();
        for placement in placements.iter().filter(|it| it.is_code) {
            code.entry(&placement.object).or_insert(&placement.addresses);
        }
        for symbol in &symbols.all {
            let stated = matches!(symbol.size, 1 | 2 | 4 | 8).then_some(symbol.size as u32);
            let count = self.sizes.get(&symbol.address).copied().or(stated).unwrap_or(word_size);
            let cells = Cells { space: 0, address: symbol.address, count };
            let before =
                &placements[..placements.partition_point(|it| it.addresses.start <= cells.address)];
            match before.last().and_then(|home| code.get(&home.object)) {
                _ if !symbol.is_label => self.map.add_constant(symbol.name, cells),
                Some(&code) => self.map.add_name_in(code.clone(), symbol.name, cells),
                None => self.map.add_name(symbol.name, cells),
            }
        }
        let labels = symbols.all.iter().filter(|it| it.is_label);
        let ends = labels.map(|it| it.address.saturating_add(it.size));
        let end = ends.chain(placements.last().map(|last| last.addresses.end)).max();
        self.map.end_names_at(end.unwrap_or(0));
    }
}

/// The size of each value that a statement makes, if it makes data. `sizes` are those of [`DATA`].
fn value_size(statement: &[u8], sizes: &[(&str, u32)]) -> Option<u32> {
    let code = statement.split(|byte| b";#\"'`".contains(byte)).next()?;
    let mut words = str::from_utf8(code).ok()?.split([' ', '\t', ':']).filter(|it| !it.is_empty());
    while let Some(word) = words.next() {
        let is_it = |name: &str| name.eq_ignore_ascii_case(word);
        if ROOM.into_iter().any(is_it) {
            let size = words.next().and_then(|it| parse_number(it.trim_end_matches(',')));
            return Some(size.filter(|size| matches!(size, 2 | 4 | 8)).unwrap_or(1) as u32);
        }
        if let Some((_, size)) = sizes.iter().find(|row| is_it(row.0)) {
            return Some(*size);
        }
    }
    None
}
