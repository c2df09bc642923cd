//! Builds a machine from an assembled program's `;>` comments, and puts the program in it.

use foldhash::HashMap;
use tenon_machine::{Cells, Description, Notation, Register, SourceMap, Space};
use tenon_source::{Diagnostic, Diagnostics, Sources, grouped};

use super::Simulator;
use super::blocks::Blocks;
use super::memory::{FULL, Memory};
use super::op::Library;
use crate::decode::Decoder;
use crate::semantics::{Semantics, Store};
use crate::syntax::semantics::Class;
use crate::{Assembly, Bits, Kind, Piece, PieceKind, Program, SymbolKind};

/// The assembly has to have kept its pieces.
pub fn load(
    assembly: Assembly,
    sources: &Sources,
    diagnostics: &mut Diagnostics,
) -> Option<tenon_machine::Program> {
    let Assembly { output, pieces, mut program, .. } = assembly;
    let semantics = Semantics::read(&mut program, sources, diagnostics)?;
    let first = pieces.iter().find(|piece| piece.kind == PieceKind::Instruction);
    let unit = program.bank(first.map_or(program.first_bank(), |piece| piece.bank)).unit;
    let memories: Vec<_> = semantics.state.of_class(Class::Memory).copied().collect();
    diagnostics.report(check_unit(unit, &memories[0]))?;
    let decoder = decoder(&program, &semantics, unit, diagnostics)?;
    let counter = semantics.state.counter();
    let start = counter.start.or_else(|| first?.address.slice(0, counter.bits).to_u64());
    let mut simulator = Simulator {
        description: describe(&program, &semantics),
        longest: decoder.sizes().map(|(_, size)| u64::from(size) / unit).max().unwrap_or(1),
        decoder,
        full_decoder: Default::default(),
        described: Default::default(),
        unit: unit as u32,
        last_address: semantics.state.last_address(),
        library: Library::new(),
        blocks: Blocks::new(),
        memory: Memory::new(&memories),
        touched: Default::default(),
        watched: Vec::new(),
        counter: start.unwrap_or(0),
        steps: 0,
        status: 0,
        end: None,
        program,
        semantics,
    };
    for store in simulator.semantics.state.of_class(Class::Register) {
        let slots = &mut simulator.library.slots[store.number.into()..];
        slots[..store.count.unwrap_or(1) as usize].fill(store.start.unwrap_or(0));
    }
    diagnostics.report(simulator.fill(&output, &pieces, &memories[0]))?;
    let map = source_map(&simulator.program, &pieces, simulator.description);
    Some(tenon_machine::Program { machine: Box::new(simulator), map })
}

fn check_unit(unit: u64, memory: &Store) -> Result<(), Diagnostic> {
    if unit <= memory.bits.into() {
        return Ok(());
    }
    let message =
        format!("an address holds {unit} bits, but this memory's cells have {}", memory.bits);
    Err(Diagnostic::error(message).at(memory.span).help("the first memory gets the program"))
}

fn decoder(
    program: &Program,
    semantics: &Semantics,
    unit: u64,
    diagnostics: &mut Diagnostics,
) -> Option<Decoder> {
    let (decoder, errors) = Decoder::new(program, semantics.rules());
    for (rule, error) in errors {
        diagnostics.push(error.also(program.rules[rule].span, "so this rule cannot be decoded"));
    }
    if let Some((rule, size)) = decoder.sizes().find(|&(_, size)| u64::from(size) % unit != 0) {
        let message = format!("this instruction has {size} bits, and an address holds {unit}");
        let error = Diagnostic::error(message).help("to be run, it has to fill whole addresses");
        diagnostics.push(error.at(program.rules[rule].span));
    }
    (!diagnostics.has_errors()).then_some(decoder)
}

/// The tools hold a description for as long as they like, so this small one is never freed.
fn describe(program: &Program, semantics: &Semantics) -> &'static Description {
    let (state, notation) = (&semantics.state, Notation::Unsigned);
    let mut registers = vec![Register { name: "PC", bits: state.counter().bits, notation }];
    for &Store { name, count, bits, .. } in state.of_class(Class::Register) {
        let name = program.tree.spelling(name);
        let names = (0..count.unwrap_or(1)).map(|index| match count {
            Some(_) => format!("{name}[{index}]"),
            None => name.to_string(),
        });
        registers.extend(names.map(|name| Register { name: name.leak(), bits, notation }));
    }
    let is_little_endian = semantics.is_little_endian(program);
    let spaces = state.of_class(Class::Memory).map(|store| Space {
        names: vec![&*program.tree.spelling(store.name).into_owned().leak()].leak(),
        size: store.count.unwrap_or(1),
        cell_bits: store.bits,
        word_cells: 1,
        notation,
        is_little_endian,
        is_sparse: false,
    });
    Box::leak(Box::new(Description {
        registers: registers.leak(),
        spaces: spaces.collect::<Vec<_>>().leak(),
        has_devices: true,
        hexadecimal: true,
        ..Description::BARE
    }))
}

impl Simulator {
    /// Puts each unit that was emitted at its address, which wraps as an index does.
    fn fill(&mut self, output: &Bits, pieces: &[Piece], memory: &Store) -> Result<(), Diagnostic> {
        let size = self.description.spaces[0].size;
        let emitted = || pieces.iter().filter(|piece| piece.size > 0);
        let end = |piece: &Piece| {
            piece.address.to_u64().map(|start| start.saturating_add(length(&self.program, piece)))
        };
        let wraps = emitted().any(|piece| end(piece).is_none_or(|end| end > size));
        // Where addresses wrap: for each cell, the address that was put there.
        let mut addresses = HashMap::default();
        for piece in emitted() {
            let (unit, fail) =
                (self.program.bank(piece.bank).unit, |it: Diagnostic| it.at(piece.span));
            check_unit(unit, memory).map_err(|error| error.also(piece.span, "emitted here"))?;
            let start = piece.address.slice(0, 64).to_u64().unwrap_or(0);
            let offset = piece.offset.unwrap_or(0) - piece.position % unit;
            for index in 0..length(&self.program, piece) {
                let address = start.wrapping_add(index);
                if wraps
                    && addresses.insert(address % size, address).is_some_and(|it| it != address)
                {
                    let message =
                        format!("the program does not fit in a memory of {} cells", grouped(size));
                    return Err(fail(Diagnostic::error(message)).also(memory.span, "the memory"));
                }
                let value = output.read(offset + index * unit, unit as u32).to_u64().unwrap_or(0);
                self.memory
                    .write(address % size, value)
                    .ok_or_else(|| fail(Diagnostic::error(FULL)))?;
            }
        }
        Ok(())
    }
}

/// How many addresses a piece touches.
fn length(program: &Program, piece: &Piece) -> u64 {
    let unit = program.bank(piece.bank).unit;
    (piece.position % unit + piece.size).div_ceil(unit)
}

fn source_map(program: &Program, pieces: &[Piece], description: &Description) -> SourceMap {
    let (mut map, mut data) = (SourceMap::default(), HashMap::default());
    for piece in pieces.iter().filter(|piece| piece.size > 0) {
        let (Some(start), length) = (piece.address.to_u64(), length(program, piece)) else {
            continue;
        };
        map.add_statement(start..start.saturating_add(length), piece.span);
        data.extend((piece.kind == PieceKind::Data).then_some(((piece.bank, start), length)));
    }
    for (id, symbol) in program.symbols() {
        let Some(Kind::Int(value)) = symbol.value().map(|value| &value.kind) else { continue };
        let (Some(address), is_label) = (value.to_u64(), symbol.kind == SymbolKind::Label) else {
            continue;
        };
        // What is not emitted is not in the first memory, where there is another.
        let is_emitted = is_label && program.bank(symbol.bank).output.is_some();
        let space = if is_emitted { 0 } else { description.data_space().min(1) };
        let fits = |&&count: &&u64| {
            let Space { size, cell_bits, .. } = description.spaces[space];
            is_label && count * u64::from(cell_bits) <= 64 && count <= size
        };
        let count = data.get(&(symbol.bank, address)).filter(fits).map_or(1, |&count| count as u32);
        let (name, cells) = (program.full_name(id), Cells { space, address, count });
        match is_label {
            true => map.add_name(name.as_bytes(), cells),
            false => map.add_constant(name.as_bytes(), cells),
        }
    }
    map
}
