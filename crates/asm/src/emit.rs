//! Joins each laid-out section's fragments and tails into its finished bytes.

use tenon_object::{Piece, Section};
use tenon_source::{Diagnostic, Diagnostics, shown};

use crate::evaluate::{Context, Evaluator, Stage, number};
use crate::fragment::{Item, Subsection};
use crate::ids::FragmentId;
use crate::layout::{Spot, local_target, wanted_size};
use crate::program::Program;
use crate::{
    Assembly, Branch, Builder, Contents, Fill, Fixup, Position, SectionId, SectionOptions, Symbols,
    Tail, leb128,
};

/// The most bytes that the sections of one module hold together. Reserved space does not count.
pub const MAX_OUTPUT_BYTES: usize = 1 << 30;

pub(crate) fn finish(builder: Builder, diagnostics: &mut Diagnostics) -> Option<Assembly> {
    diagnostics.report(check_total_size(&builder))?;
    let ids = builder.sections();
    let Builder { symbols, program, mut subsections, fixups, statements, .. } = builder;
    let evaluator = Evaluator::default();
    let mut writer = Writer { symbols, program, evaluator, fixups, diagnostics };
    let mut sections: Vec<_> = ids.map(|id| writer.section(id, &mut subsections)).collect();
    let Writer { symbols, program, evaluator, fixups, .. } = writer;
    for (order, statement) in (0..).zip(statements) {
        let section = &mut sections[program.fragment(statement.start).section.index()];
        let [start, end] = [statement.start, statement.end]
            .map(|position| program.data_offset(position).min(section.data.len()));
        let address = program.address(statement.start);
        section.pieces.push(Piece { span: statement.span, order, address, data: start..end });
    }
    Some(Assembly { symbols, sections, fixups, program, evaluator })
}

/// Refuses an absurd size before any memory is spent on it, and blames the largest item.
fn check_total_size(builder: &Builder) -> Result<(), Diagnostic> {
    let program = &builder.program;
    let is_dense = |section: SectionId| program.options(section).contents == Contents::Dense;
    let sizes = builder.sections().filter(|&id| is_dense(id));
    let total = sizes.fold(0i64, |sum, id| sum.saturating_add(program.sections[id.index()].size));
    if total <= MAX_OUTPUT_BYTES as i64 {
        return Ok(());
    }
    let dense = builder.subsections.iter().filter(|subsection| is_dense(subsection.section));
    let largest = (dense.flat_map(|subsection| placed_items(subsection, program)))
        .max_by_key(|&(_, _, size)| size)
        .map(|(item, ..)| item.span);
    let limit = MAX_OUTPUT_BYTES >> 30;
    let message = format!("the output would be {total} bytes, and the limit is {limit} GiB");
    Err(Diagnostic::error(message).at(largest.unwrap_or_default()))
}

/// Each item of a subsection, with where it starts and the size that layout gave it.
fn placed_items<'a>(
    subsection: &'a Subsection,
    program: &Program,
) -> impl Iterator<Item = (&'a Item, Position, i64)> {
    let mut fragment = subsection.first;
    subsection.items.iter().map(move |item| {
        let (at, size) = place_item(item, fragment, program);
        fragment = item.next;
        (item, at, size)
    })
}

#[inline]
fn place_item(item: &Item, after: FragmentId, program: &Program) -> (Position, i64) {
    let next = &program.fragments[item.next.index()];
    let at = Position { fragment: after, offset: next.start };
    (at, next.offset - program.offset(at))
}

struct Writer<'a> {
    symbols: Symbols,
    program: Program,
    evaluator: Evaluator,
    fixups: Vec<Fixup>,
    diagnostics: &'a mut Diagnostics,
}

impl Writer<'_> {
    fn section(&mut self, id: SectionId, subsections: &mut [Subsection]) -> Section {
        let state = &mut self.program.sections[id.index()];
        let SectionOptions { contents, origin, .. } = state.options;
        let (name, size) = (std::mem::take(&mut state.options.name), state.size as u64);
        let mut data = Vec::new();
        for part in std::mem::take(&mut state.subsections).into_values() {
            self.subsection(&mut subsections[part.index()], &mut data, size as usize);
        }
        if contents == Contents::Zeros {
            if data.iter().any(|&byte| byte != 0) {
                let name = shown(&name);
                self.diagnostics.push(Diagnostic::error(format!("{name} can hold only zeros")));
            }
            data = Vec::new();
        }
        Section { name, origin, size, data, ..Section::default() }
    }

    fn subsection(&mut self, subsection: &mut Subsection, data: &mut Vec<u8>, total: usize) {
        let (bytes, items) =
            (std::mem::take(&mut subsection.bytes), std::mem::take(&mut subsection.items));
        if data.is_empty() && items.is_empty() {
            *data = bytes;
            return;
        }
        let is_dense = self.program.options(subsection.section).contents == Contents::Dense;
        if is_dense {
            data.reserve(total - data.len());
        }
        let (mut fragment, mut copied) = (subsection.first, 0);
        self.program.fragments[fragment.index()].data = data.len() as u32;
        for item in &items {
            let (at, size) = place_item(item, fragment, &self.program);
            data.extend_from_slice(&bytes[copied..at.offset as usize]);
            let end = data.len() + size.max(0) as usize;
            if let Err(error) = self.tail(item, at, size, data) {
                self.diagnostics.push(error.at(item.span));
                data.resize(if is_dense { end } else { data.len() }, 0);
            }
            (fragment, copied) = (item.next, at.offset as usize);
            self.program.fragments[fragment.index()].data = data.len() as u32;
        }
        data.extend_from_slice(&bytes[copied..]);
    }

    #[inline]
    fn tail(
        &mut self,
        item: &Item,
        at: Position,
        size: i64,
        data: &mut Vec<u8>,
    ) -> Result<(), Diagnostic> {
        let (symbols, program) = (&self.symbols, &self.program);
        let context = Context { symbols, program, stage: Stage::Placed };
        let spot = Spot { section: program.fragment(at).section, offset: program.offset(at) };
        let unsettled = || Diagnostic::error("this size depends on a section that is placed later");
        match item.tail {
            Tail::Branch(branch) => return self.branch(&branch, item, at, size, data),
            Tail::Open if program.options(spot.section).contents == Contents::Dense => {
                data.resize(data.len() + size as usize, 0);
            }
            Tail::Open => {}
            Tail::Leb128 { value, signed } => {
                let value = number(context, &self.evaluator.value(context, value)?)?;
                if leb128::size(value, signed) as i64 > size {
                    return Err(unsettled());
                }
                leb128::write_padded(data, value, signed, size as usize);
            }
            Tail::Encoded { value, write } => {
                let end = data.len() + size as usize;
                write(data, number(context, &self.evaluator.value(context, value)?)?);
                if data.len() != end {
                    return Err(unsettled());
                }
            }
            Tail::Align { fill, .. } | Tail::Space { fill, .. } | Tail::Origin { fill, .. } => {
                let is_align = matches!(item.tail, Tail::Align { .. });
                if !is_align && wanted_size(&item.tail, spot, &mut self.evaluator, context)? != size
                {
                    return Err(unsettled());
                }
                if let (Tail::Align { .. }, Fill::Pattern { length, .. }) = (item.tail, fill)
                    && size % i64::from(length) != 0
                {
                    let message = format!("{length}-byte values cannot fill a gap of {size}");
                    return Err(Diagnostic::error(message));
                }
                if program.options(spot.section).contents == Contents::Dense {
                    pad(data, size as usize, fill);
                }
            }
        }
        Ok(())
    }

    fn branch(
        &mut self,
        branch: &Branch,
        item: &Item,
        at: Position,
        size: i64,
        data: &mut Vec<u8>,
    ) -> Result<(), Diagnostic> {
        let (symbols, program, forms) = (&self.symbols, &self.program, branch.forms);
        let context = Context { symbols, program, stage: Stage::Placed };
        let form = if size == forms.short.size() { &forms.short } else { &forms.long };
        data.extend_from_slice(form.opcode);
        let (field, field_start) = (form.field, data.len());
        data.resize(field_start + field.bytes(), 0);
        match local_target(branch, program.fragment(at).section, &mut self.evaluator, context) {
            Some(target) => {
                let distance = target.wrapping_sub(program.offset(at) + size);
                field.check(distance)?;
                field.write(&mut data[field_start..], distance);
            }
            None => self.fixups.push(Fixup {
                position: at.plus(form.opcode.len()),
                field: field.relative(),
                tag: branch.tag,
                value: branch.target.plus(-(field.bytes() as i64)),
                span: item.span,
            }),
        }
        Ok(())
    }
}

fn pad(data: &mut Vec<u8>, size: usize, fill: Fill) {
    let start = data.len();
    data.resize(start + size, 0);
    fill.write(&mut data[start..]);
}
