//! Finds the way to write an instruction that gives its very bytes.

use std::cell::Cell;
use std::rc::Rc;

use foldhash::HashMap;
use iced_x86::{
    Formatter, GasFormatter, Instruction, MasmFormatter, MemorySizeOptions, NasmFormatter, OpKind,
    SymbolResolver, SymbolResult,
};
use tenon_object::Architecture;
use tenon_x86::Mode;

use super::items::{Hole, Role};
use super::{Syntax, gnu, nasm};
use crate::Decoded;

/// What stands in a spelling for the address in its displacement, and in its immediate.
const MARKS: [&str; 2] = ["\x01", "\x02"];

pub(super) struct Spelling {
    text: String,
    /// If not, the text is only fit for a comment.
    pub is_exact: bool,
}

impl Spelling {
    pub fn filled(&self, holes: &[Hole], address: impl Fn(&Hole) -> String) -> String {
        let fill = |text: String, hole| text.replace(MARKS[mark(hole)], &address(hole));
        holes.iter().fold(self.text.clone(), fill)
    }
}

fn mark(hole: &Hole) -> usize {
    usize::from(hole.role != Role::Displacement)
}

/// Has the formatter write a mark for each number that is a hole.
struct Marker(Rc<Cell<[bool; 2]>>);

impl SymbolResolver for Marker {
    fn symbol(
        &mut self,
        instruction: &Instruction,
        _: u32,
        operand: Option<u32>,
        address: u64,
        _: u32,
    ) -> Option<SymbolResult<'_>> {
        let mark = usize::from(instruction.op_kind(operand?) != OpKind::Memory);
        self.0.get()[mark].then(|| SymbolResult::with_str(address, MARKS[mark]))
    }
}

/// An instruction's bytes with zeros in its holes, and the operator of each hole.
type Shape = (Vec<u8>, [Option<u8>; 2]);

pub(super) struct Speller {
    pub mode: Mode,
    architecture: Architecture,
    syntax: Syntax,
    formatter: Box<dyn Formatter>,
    marked: Rc<Cell<[bool; 2]>>,
    known: HashMap<Shape, Rc<Spelling>>,
}

/// Writes instructions as the assemblers of a syntax read them.
pub fn formatter(syntax: Syntax, names: Option<Box<dyn SymbolResolver>>) -> Box<dyn Formatter> {
    // Of iced-x86's Intel dialects, MASM's is nearest to that of GNU as.
    let mut formatter: Box<dyn Formatter> = match syntax {
        Syntax::Nasm => Box::new(NasmFormatter::with_options(names, None)),
        Syntax::Intel => Box::new(MasmFormatter::with_options(names, None)),
        Syntax::Att => Box::new(GasFormatter::with_options(names, None)),
    };
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_add_leading_zero_to_hex_numbers(false);
    options.set_space_after_operand_separator(true);
    options.set_rip_relative_addresses(syntax != Syntax::Nasm);
    options.set_show_branch_size(syntax == Syntax::Nasm);
    options.set_signed_immediate_operands(false);
    options.set_masm_add_ds_prefix32(false);
    options.set_show_useless_prefixes(true);
    formatter
}

impl Speller {
    pub fn new(architecture: Architecture, mode: Mode, syntax: Syntax) -> Speller {
        let marked = Rc::new(Cell::default());
        let marker: Option<Box<dyn SymbolResolver>> = Some(Box::new(Marker(marked.clone())));
        let formatter = formatter(syntax, marker);
        Speller { mode, architecture, syntax, formatter, marked, known: HashMap::default() }
    }

    pub fn spell(&mut self, decoded: &Decoded, bytes: &[u8], holes: &[Hole]) -> Rc<Spelling> {
        let mut shape: Shape = (without_holes(bytes, holes), [None; 2]);
        holes.iter().for_each(|hole| shape.1[mark(hole)] = Some(hole.operator as u8));
        if let Some(known) = self.known.get(&shape) {
            return known.clone();
        }
        self.marked.set(shape.1.map(|operator| operator.is_some()));
        let spelling = Rc::new(self.search(&decoded.instruction, &shape.0, holes));
        self.known.insert(shape, spelling.clone());
        spelling
    }

    fn search(&mut self, instruction: &Instruction, bytes: &[u8], holes: &[Hole]) -> Spelling {
        let usual = self.format(instruction, false);
        let (mut wordings, prefixes, nameless) = match self.syntax {
            Syntax::Nasm => (nasm::rewordings(&usual), nasm::PSEUDO_PREFIXES, nasm::NAMELESS),
            _ => (gnu::rewordings(&usual), gnu::PSEUDO_PREFIXES, gnu::NAMELESS),
        };
        if nameless.contains(&instruction.code()) {
            return Spelling { text: usual, is_exact: false };
        }
        wordings.insert(0, self.format(instruction, true));
        wordings.retain(|wording| *wording != usual);
        for wording in [&usual].into_iter().chain(&wordings) {
            for prefix in prefixes {
                let spelling = Spelling { text: format!("{prefix}{wording}"), is_exact: true };
                match self.bytes_of(&spelling, holes) {
                    Some(made)
                        if made.len() == bytes.len() && without_holes(&made, holes) == bytes =>
                    {
                        return spelling;
                    }
                    // No pseudo-prefix mends what is not an instruction at all.
                    None if prefix.is_empty() => break,
                    _ => {}
                }
            }
        }
        Spelling { text: usual, is_exact: false }
    }

    fn format(&mut self, instruction: &Instruction, is_explicit: bool) -> String {
        let options = self.formatter.options_mut();
        options.set_gas_show_mnemonic_size_suffix(is_explicit);
        options.set_always_show_scale(is_explicit);
        options.set_use_pseudo_ops(!is_explicit || self.syntax != Syntax::Nasm);
        options.set_memory_size_options(match is_explicit {
            true if self.syntax == Syntax::Nasm => MemorySizeOptions::Always,
            true => MemorySizeOptions::Minimal,
            false => MemorySizeOptions::Default,
        });
        let mut text = String::new();
        self.formatter.format(instruction, &mut text);
        text
    }

    /// What the assembler makes of a spelling, if it has nothing to say about it.
    fn bytes_of(&self, spelling: &Spelling, holes: &[Hole]) -> Option<Vec<u8>> {
        let Speller { mode, architecture, syntax, .. } = *self;
        let source = match syntax {
            Syntax::Nasm => nasm::trial(spelling, holes, mode),
            _ => gnu::trial(spelling, holes, mode, syntax == Syntax::Intel),
        };
        let assembled = match syntax {
            Syntax::Nasm => nasm::check::assemble(source, architecture, false),
            _ => gnu::check::assemble(source, architecture, false),
        };
        let module = assembled.module.filter(|_| assembled.complaints.is_empty())?;
        module.sections.into_iter().next().map(|section| section.data)
    }
}

fn without_holes(bytes: &[u8], holes: &[Hole]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    holes.iter().for_each(|hole| bytes[hole.range.clone()].fill(0));
    bytes
}
