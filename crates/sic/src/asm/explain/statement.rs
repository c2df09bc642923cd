//! The steps from one statement to its bytes.

use std::fmt::{self, Write};

use foldhash::HashMap;
use tenon_core::{Class, Encoding, Fixup};
use tenon_object::{Piece, Relocation, RelocationKind, Target};
use tenon_source::{Columns, Sources, Span, grouped, shown};

use super::fields::{Format, halves};
use crate::asm::addressing::{Choice, Mode, Reach};
use crate::asm::keyword::Directive;
use crate::asm::listing::{WORD_MASK, word};
use crate::asm::one_pass::Patch;
use crate::asm::resolve::{Hole, Resolver};
use crate::asm::rows::Row;
use crate::asm::trace::Trace;
use crate::table::{self, Instruction, Shape, flag};

const INDENT: usize = 9;

/// Adds a sentence to a page, as `format!` would make it.
macro_rules! step {
    ($page:expr, $($sentence:tt)*) => {{
        _ = writeln!($page.blanks(INDENT), $($sentence)*);
    }};
}

pub(super) struct Statements<'a, 'b> {
    resolver: &'a mut Resolver<'b>,
    page: &'a mut String,
    trace: &'a Trace,
    sources: &'a Sources,
    /// Those of the statements that are yet to come.
    fixups: &'a [(u32, Fixup)],
    directives: HashMap<Span, Directive>,
    /// By the piece that holds the field.
    patches: HashMap<u32, Vec<&'a Patch>>,
    /// By section and address.
    relocations: HashMap<(usize, u64), Vec<Relocation>>,
}

impl<'a, 'b> Statements<'a, 'b> {
    pub fn new(
        resolver: &'a mut Resolver<'b>,
        page: &'a mut String,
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
        let fixups = &trace.fixups;
        Statements { resolver, page, trace, sources, fixups, directives, patches, relocations }
    }

    /// Adds the next row to the page, if there is anything to say of it. Gives the same as data, if
    /// that is asked for.
    pub fn write(&mut self, row: &Row) -> Option<Encoding> {
        let (section, piece) = row.piece(&self.resolver.assembly.sections)?;
        let (piece, start) = (piece.clone(), self.page.len());
        let bytes = self.resolver.assembly.sections[section].data[piece.data.clone()].to_vec();
        row.write_source(row.write_number(self.page));
        let steps_start = self.page.len();
        let instruction = self.statement(&piece, &bytes, row.equate);
        let table_start = self.page.len();
        instruction.inspect(|(_, format)| format.write_table(&bytes, INDENT, self.page));
        let table_end = self.page.len();
        if !bytes.is_empty() {
            let page = self.page.blanks(INDENT).hexadecimal(piece.address & WORD_MASK, 6);
            page.text(" holds ").hexadecimal_bytes(&bytes).end_row();
            self.later_changes(section, &piece);
        }
        if self.page.len() == steps_start {
            self.page.truncate(start);
            return None;
        }
        self.resolver.options.encodings.then(|| {
            let steps = [&self.page[steps_start..table_start], &self.page[table_end..]];
            let steps = steps.into_iter().flat_map(str::lines).map(|step| step[INDENT..].into());
            let fields = instruction.map(|(it, format)| format.bit_fields(it, &bytes));
            Encoding {
                span: piece.span,
                fields: fields.unwrap_or_default(),
                steps: steps.collect(),
            }
        })
    }

    /// The steps that come before the bytes. Gives the instruction, if it is one.
    fn statement(
        &mut self,
        piece: &Piece,
        bytes: &[u8],
        equate: Option<i64>,
    ) -> Option<(&'static Instruction, &'static Format)> {
        let count = self.fixups.iter().take_while(|(order, _)| *order <= piece.order).count();
        let fixups = self.fixups.split_off(..count)?.iter().map(|(_, fixup)| fixup);
        let is_literal = self.resolver.notes.literals.binary_search(&piece.order).is_ok();
        match self.directives.get(&piece.span) {
            Some(Directive::Data(_)) => fixups.for_each(|fixup| self.operand(fixup)),
            Some(&directive) => self.directive(directive, piece, equate),
            None if is_literal => fixups.for_each(|fixup| self.operand(fixup)),
            None => return self.instruction(bytes, fixups),
        }
        None
    }

    fn directive(&mut self, directive: Directive, piece: &Piece, equate: Option<i64>) {
        let (page, here) = (&mut *self.page, word(piece.address));
        let reserved = self.trace.reserved.get(&piece.order);
        let reserved = reserved.and_then(|&size| self.resolver.assembly.number(size).ok());
        match (directive, reserved, equate) {
            (_, Some(size), _) => step!(page, "{} bytes are left from {here} on", grouped(size)),
            (_, _, Some(value)) => step!(page, "the value is {} ({value})", word(value as u64)),
            (Directive::Origin | Directive::Use, ..) => step!(page, "the next address is {here}"),
            (Directive::Base, ..) => {
                step!(page, "base-relative addressing may be used from here on")
            }
            (Directive::NoBase, ..) => {
                step!(page, "base-relative addressing is not used from here on")
            }
            _ => {}
        }
    }

    fn instruction<'c>(
        &mut self,
        bytes: &[u8],
        fixups: impl Iterator<Item = &'c Fixup>,
    ) -> Option<(&'static Instruction, &'static Format)> {
        let instruction = table::decode(*bytes.first()?)?;
        let Instruction { name, opcode, shape, .. } = *instruction;
        let format = Format::of(instruction, bytes);
        step!(self.page, "{name} is opcode {opcode:02X}, in {}", format.name);
        match shape {
            Shape::Bare => {}
            Shape::NoMemory => step!(self.page, "it has no operand, so the field is 0"),
            Shape::Memory => {
                access(self.page, bytes);
                fixups.for_each(|fixup| self.operand(fixup));
            }
            _ => step!(self.page, "{}", halves(shape, bytes[1]).join(", and ")),
        }
        Some((instruction, format))
    }

    fn operand(&mut self, fixup: &Fixup) {
        let (Ok(value), false) =
            (self.resolver.value(fixup.value), Hole::from_tag(fixup.tag) == Hole::Index)
        else {
            return;
        };
        let text = self.sources.text(fixup.span);
        let text = shown(text.strip_prefix(b"#").or(text.strip_prefix(b"@")).unwrap_or(text));
        let (page, number, hex) = (&mut *self.page, value.constant, word(value.constant as u64));
        match value.class() {
            Class::Absolute => step!(page, "{text} is absolute: {hex} ({number})"),
            Class::External => {
                step!(page, "{text} is external: {hex}, with each import taken as 0")
            }
            _ => step!(page, "{text} is relative: {hex}"),
        }
        if let Some(choice) = self.resolver.choices.get(&fixup.span) {
            choice.tried().for_each(|mode| attempt(page, choice, mode));
        }
    }

    /// What one pass and the loader do to the bytes afterwards.
    fn later_changes(&mut self, section: usize, piece: &Piece) {
        let (page, symbols) = (&mut *self.page, &self.resolver.assembly.symbols);
        for patch in self.patches.remove(&piece.order).unwrap_or_default() {
            let (name, at) = (shown(symbols.name(patch.symbol)), word(patch.address));
            step!(page, "{name} comes later, so the field at {at} is 0 until then");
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
            step!(page, "the loader {verb} {what}, in {} half-bytes at {at}", bits / 4);
        }
    }
}

fn access(page: &mut String, bytes: &[u8]) {
    let access = match bytes[0] & flag::SIMPLE {
        flag::SIMPLE => Some("n i = 1 1, simple: the operand lies at the target address"),
        flag::IMMEDIATE => Some("n i = 0 1, immediate: the operand is the target address"),
        flag::INDIRECT => Some("n i = 1 0, indirect: the target holds the operand's address"),
        _ => None,
    };
    let is_indexed = bytes[1] & flag::INDEXED != 0;
    let index = is_indexed.then_some("x = 1: the machine adds X to the target address");
    access.into_iter().chain(index).for_each(|sentence| step!(page, "{sentence}"));
}

/// The arithmetic of one addressing mode, and what came of it.
fn attempt(page: &mut String, choice: &Choice, mode: Mode) {
    let Reach { target, pc, base, .. } = choice.reach;
    let (name, from, range, flags) = match (mode, base) {
        (Mode::Direct, _) => ("direct", None, "0 to 4,095", "b p = 0 0"),
        (Mode::PcRelative, _) => ("PC-relative", Some(("PC", pc)), "-2,048 to 2,047", "b p = 0 1"),
        (Mode::BaseRelative, None) => return step!(page, "base-relative: no BASE is in force"),
        (Mode::BaseRelative, Some((base, _))) => {
            ("base-relative", Some(("B", base)), "0 to 4,095", "b p = 1 0")
        }
        (Mode::Sic, _) => ("plain SIC's format", None, "0 to 32,767", "n i = 0 0"),
    };
    let sum = fmt::from_fn(|f| {
        let Some((register, from)) = from else { return f.write_str(&grouped(target)) };
        let difference = grouped(i128::from(target) - i128::from(from));
        write!(f, "{} - {register} {} = {difference}", word(target as u64), word(from as u64))
    });
    match (choice.reach.displacement(mode), mode == choice.mode) {
        (Some(fit), true) => {
            let field = if mode == Mode::Sic { fit } else { fit & 0xFFF };
            step!(page, "{name}: {sum} fits {range}, so {flags} and the field is {field:03X}");
        }
        (None, true) => step!(page, "{name}: {sum} is cut to 12 bits, {:03X}", target & 0xFFF),
        _ => step!(page, "{name}: {sum} is outside {range}"),
    }
}
