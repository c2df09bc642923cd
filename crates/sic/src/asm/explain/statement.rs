//! The steps from one statement to its bytes.

use std::fmt::Write;

use foldhash::HashMap;
use tenon_core::{BitField, Class, Encoding, Fixup};
use tenon_object::{Piece, Relocation, RelocationKind, Target};
use tenon_source::{Sources, Span, grouped, shown};

use super::fields;
use crate::asm::addressing::{Choice, Mode, Reach};
use crate::asm::keyword::Directive;
use crate::asm::listing::{hexadecimal, word};
use crate::asm::one_pass::Patch;
use crate::asm::resolve::{Hole, Resolver};
use crate::asm::rows::Row;
use crate::asm::trace::Trace;
use crate::table::{self, Instruction, Shape, flag};

pub(super) struct Statements<'a, 'b> {
    resolver: &'a mut Resolver<'b>,
    trace: &'a Trace,
    sources: &'a Sources,
    directives: HashMap<Span, Directive>,
    /// By the piece that holds the field.
    patches: HashMap<u32, Vec<&'a Patch>>,
    /// By section and address.
    relocations: HashMap<(usize, u64), Vec<Relocation>>,
    steps: Vec<String>,
}

impl<'a, 'b> Statements<'a, 'b> {
    pub fn new(
        resolver: &'a mut Resolver<'b>,
        trace: &'a Trace,
        all_patches: &'a [Patch],
        sources: &'a Sources,
    ) -> Statements<'a, 'b> {
        let directives = trace.directives.iter().map(|&(kind, span)| (span, kind)).collect();
        let mut patches: HashMap<_, Vec<_>> = HashMap::default();
        all_patches.iter().for_each(|patch| patches.entry(patch.piece).or_default().push(patch));
        let mut relocations: HashMap<_, Vec<_>> = HashMap::default();
        for (index, section) in resolver.assembly.sections.iter().enumerate() {
            for &relocation in &section.relocations {
                relocations.entry((index, relocation.address)).or_default().push(relocation);
            }
        }
        Statements { resolver, trace, sources, directives, patches, relocations, steps: Vec::new() }
    }

    pub fn write(&mut self, out: &mut String, row: &Row) -> Option<Encoding> {
        let (section, piece) = row.piece.as_ref()?;
        let bytes = self.resolver.assembly.sections[*section].data[piece.data.clone()].to_vec();
        let fixups = &self.trace.fixups;
        let fixups = &fixups[fixups.partition_point(|&(order, _)| order < piece.order)..];
        let fixups = fixups.iter().take_while(|(order, _)| *order == piece.order).map(|it| &it.1);
        let is_literal = self.resolver.notes.literals.binary_search(&piece.order).is_ok();
        let mut fields = Vec::new();
        match self.directives.get(&piece.span) {
            Some(Directive::Data(_)) => fixups.for_each(|fixup| self.operand(fixup)),
            Some(&directive) => self.directive(directive, piece, row.equate),
            None if is_literal => fixups.for_each(|fixup| self.operand(fixup)),
            None => fields = self.instruction(&bytes, fixups).unwrap_or_default(),
        }
        let before_fields = self.steps.len();
        if !bytes.is_empty() {
            self.steps.push(format!("{} holds {}", word(piece.address), hexadecimal(&bytes)));
            self.later_changes(*section, piece);
        }
        let steps = Some(std::mem::take(&mut self.steps)).filter(|steps| !steps.is_empty())?;
        _ = writeln!(out, "{:>5}  {}", row.number, row.text.trim_end());
        let ((before, after), table) = (steps.split_at(before_fields), fields::table(&fields));
        for step in before.iter().chain(table.iter().filter(|row| !row.is_empty())).chain(after) {
            _ = writeln!(out, "{:9}{step}", "");
        }
        Some(Encoding { span: piece.span, fields, steps })
    }

    fn directive(&mut self, directive: Directive, piece: &Piece, equate: Option<i64>) {
        let here = word(piece.address);
        let reserved = self.trace.reserved.get(&piece.order);
        let reserved = reserved.and_then(|&size| self.resolver.assembly.number(size).ok());
        self.steps.push(match (directive, reserved, equate) {
            (_, Some(size), _) => format!("{} bytes are left from {here} on", grouped(size)),
            (_, _, Some(value)) => format!("the value is {} ({value})", word(value as u64)),
            (Directive::Origin | Directive::Use, ..) => format!("the next address is {here}"),
            (Directive::Base, ..) => "base-relative addressing may be used from here on".into(),
            (Directive::NoBase, ..) => "base-relative addressing is not used from here on".into(),
            _ => return,
        });
    }

    /// The steps go up to its fields.
    fn instruction<'c>(
        &mut self,
        bytes: &[u8],
        fixups: impl Iterator<Item = &'c Fixup>,
    ) -> Option<Vec<BitField>> {
        let instruction = table::decode(*bytes.first()?)?;
        let Instruction { name, opcode, shape, .. } = *instruction;
        let (format, fields) = fields::of(instruction, bytes);
        self.steps.push(format!("{name} is opcode {opcode:02X}, in {format}"));
        match shape {
            Shape::Bare => {}
            Shape::NoMemory => self.steps.push("it has no operand, so the field is 0".into()),
            Shape::Memory => {
                self.access(bytes);
                fixups.for_each(|fixup| self.operand(fixup));
            }
            _ => self.steps.push(fields::halves(shape, bytes[1]).join(", and ")),
        }
        Some(fields)
    }

    fn access(&mut self, bytes: &[u8]) {
        let access = match bytes[0] & flag::SIMPLE {
            flag::SIMPLE => Some("n i = 1 1, simple: the operand lies at the target address"),
            flag::IMMEDIATE => Some("n i = 0 1, immediate: the operand is the target address"),
            flag::INDIRECT => Some("n i = 1 0, indirect: the target holds the operand's address"),
            _ => None,
        };
        let is_indexed = bytes[1] & flag::INDEXED != 0;
        let index = is_indexed.then_some("x = 1: the machine adds X to the target address");
        self.steps.extend(access.into_iter().chain(index).map(String::from));
    }

    fn operand(&mut self, fixup: &Fixup) {
        let (Ok(value), false) =
            (self.resolver.value(fixup.value), Hole::from_tag(fixup.tag) == Hole::Index)
        else {
            return;
        };
        let text = self.sources.text(fixup.span);
        let text = shown(text.strip_prefix(b"#").or(text.strip_prefix(b"@")).unwrap_or(text));
        let (number, hex) = (value.constant, word(value.constant as u64));
        self.steps.push(match value.class() {
            Class::Absolute => format!("{text} is absolute: {hex} ({number})"),
            Class::External => format!("{text} is external: {hex}, with each import taken as 0"),
            _ => format!("{text} is relative: {hex}"),
        });
        if let Some(choice) = self.resolver.choices.get(&fixup.span) {
            self.steps.extend(choice.tried().map(|mode| attempt(choice, mode)));
        }
    }

    /// What one pass and the loader do to the bytes afterwards.
    fn later_changes(&mut self, section: usize, piece: &Piece) {
        let symbols = &self.resolver.assembly.symbols;
        for patch in self.patches.remove(&piece.order).unwrap_or_default() {
            let (name, at) = (shown(symbols.name(patch.symbol)), word(patch.address));
            self.steps.push(format!("{name} comes later, so the field at {at} is 0 until then"));
        }
        let addresses = (piece.address..).take(piece.data.len());
        for relocation in
            addresses.filter_map(|at| self.relocations.remove(&(section, at))).flatten()
        {
            let RelocationKind::Field { bits, subtract } = relocation.kind else { continue };
            let what = match relocation.target {
                Target::Symbol(index) => (symbols.ids().nth(index as usize))
                    .map_or("".into(), |symbol| shown(symbols.name(symbol))),
                _ => "the load address".into(),
            };
            let (verb, at) =
                (if subtract { "subtracts" } else { "adds" }, word(relocation.address));
            self.steps
                .push(format!("the loader {verb} {what}, in {} half-bytes at {at}", bits / 4));
        }
    }
}

/// The arithmetic of one addressing mode, and what came of it.
fn attempt(choice: &Choice, mode: Mode) -> String {
    let reach = &choice.reach;
    let Reach { target, pc, base, .. } = *reach;
    let difference = |from: i64, name: &str| {
        let (to, start) = (word(target as u64), word(from as u64));
        format!("{to} - {name} {start} = {}", grouped(i128::from(target) - i128::from(from)))
    };
    let (name, sum, range, flags) = match (mode, base) {
        (Mode::Direct, _) => ("direct", grouped(target), "0 to 4,095", "b p = 0 0"),
        (Mode::PcRelative, _) => {
            ("PC-relative", difference(pc, "PC"), "-2,048 to 2,047", "b p = 0 1")
        }
        (Mode::BaseRelative, None) => return "base-relative: no BASE is in force".into(),
        (Mode::BaseRelative, Some((base, _))) => {
            ("base-relative", difference(base, "B"), "0 to 4,095", "b p = 1 0")
        }
        (Mode::Sic, _) => ("plain SIC's format", grouped(target), "0 to 32,767", "n i = 0 0"),
    };
    match (reach.displacement(mode), mode == choice.mode) {
        (Some(fit), true) => {
            let field = if mode == Mode::Sic { fit } else { fit & 0xFFF };
            format!("{name}: {sum} fits {range}, so {flags} and the field is {field:03X}")
        }
        (None, true) => format!("{name}: {sum} is cut to 12 bits, {:03X}", target & 0xFFF),
        _ => format!("{name}: {sum} is outside {range}"),
    }
}
