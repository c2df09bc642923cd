//! Makes source of a binary image, for any rules.
//!
//! Nothing is taken on trust. A line is kept only if it assembles to the bits that it came from, and
//! the whole text is assembled once more at the end, since a label may sway an encoding's size.

mod print;
mod regions;

use std::sync::Arc;

use print::Style;
use regions::Region;
use tenon_source::{Diagnostic, Diagnostics, Origin, SourceFile, Text};

use crate::decode::{Decoded, Decoder, Spelling, spell};
use crate::syntax::{Action, Parser};
use crate::{Assembly, BankId, Bits, Context, Int, PieceKind, Program, assemble};

/// 16 MiB.
const MAX_IMAGE: usize = 1 << 24;
/// Where a bank is filled, a run of so many zero units at its end is left to the filling.
const LONG_PADDING: u64 = 16;

/// A stretch of the image: an instruction, or a unit of data or less.
struct Item {
    /// In bits, from the start of the image.
    offset: u64,
    size: u32,
    meaning: Meaning,
}

enum Meaning {
    Instruction(Decoded, Spelling),
    /// An instruction that the assembler would give in other bits.
    Unspeakable(Decoded),
    Data,
}

/// Source that, put after `rules`, assembles to `image`. The options must keep pieces.
pub fn disassemble(
    rules: &[Arc<SourceFile>],
    image: &[u8],
    mut context: Context,
) -> Option<String> {
    if image.len() > MAX_IMAGE {
        let error = Diagnostic::error("the image is over 16 MiB, which is the most for rules");
        return context.diagnostics.report(Err(error));
    }
    let image = Bits { bytes: image.to_vec(), length: image.len() as u64 * 8 };
    let mut assembly = assemble(rules, context.reborrow())?;
    let is_program = assembly.pieces.iter().any(|piece| piece.kind == PieceKind::Instruction);
    let regions = regions::of(&assembly, &image, !is_program);
    let program = &mut assembly.program;
    let (decoder, _) = Decoder::new(program, program.rules.instructions());
    let mut sweep =
        Sweep { program, decoder: &decoder, image: &image, context: context.reborrow() };
    let items: Vec<_> = regions.iter().map(|region| sweep.region(region)).collect();
    let text = |style| print::source(&assembly.program, &image, &regions, &items, style);
    if is_program {
        let warning = Diagnostic::warning("the rules come with a program of their own");
        context.diagnostics.push(warning.help("put the disassembly in that program's place"));
        return Some(text(Style::Labels));
    }
    for text in
        [Style::Labels, Style::Constants, Style::Numbers, Style::Data].map(|it| move || text(it))
    {
        let text = text();
        let Some(Assembly { output, .. }) = reassemble(rules, &text, context.reborrow()) else {
            continue;
        };
        let Some(padding) = output.bytes.strip_prefix(&image.bytes[..]) else { continue };
        if !padding.is_empty() {
            let message = format!("the rules' banks add {} bytes after the image", padding.len());
            context.diagnostics.push(Diagnostic::warning(message));
        }
        return Some(text);
    }
    let error = Diagnostic::error("no source gives this image after these rules");
    let help = "the rules emit, reserve or assert something that the image does not agree with";
    context.diagnostics.report(Err(error.help(help)))
}

fn reassemble(rules: &[Arc<SourceFile>], text: &str, context: Context) -> Option<Assembly> {
    let file = context
        .sources
        .add("<disassembly>", Text::exact(text.as_bytes().to_vec()), Origin::Input)
        .ok()?;
    let (Context { options, host, sources, .. }, diagnostics) =
        (context, &mut Diagnostics::default());
    assemble(&[rules, &[file]].concat(), Context { options, host, sources, diagnostics })
}

/// Goes through the image from start to end.
struct Sweep<'a> {
    program: &'a mut Program,
    decoder: &'a Decoder,
    image: &'a Bits,
    context: Context<'a>,
}

impl Sweep<'_> {
    fn region(&mut self, region: &Region) -> Vec<Item> {
        let (mut items, mut offset, unit) = (Vec::<Item>::new(), region.start, region.unit);
        let padding = region.padding(self.image);
        let sizes = || self.decoder.sizes().map(|(_, size)| u64::from(size));
        let stride = sizes().min().filter(|&least| sizes().all(|size| size % least == 0));
        // Up to here, the image is known to be data.
        let mut data_end = offset;
        while offset < region.end {
            let left = region.end - offset;
            if offset >= padding && (left >= LONG_PADDING * unit || left < unit.min(8)) {
                break;
            }
            let found = (offset >= data_end).then(|| self.instruction(region, offset)).flatten();
            let item = found.unwrap_or_else(|| {
                // Where all instructions are of one size, a strange one should not put the rest out of step.
                let is_in_step = items.last().is_none_or(|it| !matches!(it.meaning, Meaning::Data));
                if let Some(stride) = stride.filter(|&stride| is_in_step && stride > unit)
                    && self.instruction(region, offset + stride).is_some()
                {
                    data_end = offset + stride;
                }
                let size = (unit - region.position(offset) % unit).min(left).min(1 << 12) as u32;
                Item { offset, size, meaning: Meaning::Data }
            });
            offset += u64::from(item.size);
            items.push(item);
        }
        items
    }

    fn instruction(&mut self, region: &Region, offset: u64) -> Option<Item> {
        // Where no bank has a place in the output, the one that is made is like the usual one.
        let is_whole = region.end - region.start == self.image.length;
        let bank = region.bank.or(is_whole.then_some(BankId::USUAL))?;
        let position = region.position(offset);
        let (address, mut unspeakable) = (self.program.bank(bank).address(position), None);
        for found in self.decoder.matches(self.image, (offset, region.end), &address) {
            let (size, bits) = (found.size, self.image.read(offset, found.size));
            for spelling in [Spelling::Usual, Spelling::Decimal, Spelling::Bracketed] {
                let line = spell(self.program, &found.decoded, spelling, &mut |_| None);
                let encoding =
                    self.program.encode(line.as_bytes(), bank, position, self.context.reborrow());
                let is_same = |it: Int| it.size() == Some(size) && it.slice(0, size) == bits;
                if encoding.is_some_and(is_same) && self.is_instruction(&line) {
                    return Some(Item {
                        offset,
                        size,
                        meaning: Meaning::Instruction(found.decoded, spelling),
                    });
                }
            }
            unspeakable.get_or_insert(Item {
                offset,
                size,
                meaning: Meaning::Unspeakable(found.decoded),
            });
        }
        unspeakable
    }

    /// Whether a line would not be taken for a label, a constant or a directive.
    fn is_instruction(&mut self, line: &str) -> bool {
        let (mut statements, mut errors) = (Vec::new(), Diagnostics::default());
        Parser::new(&mut self.program.tree, line.as_bytes(), 0, 0)
            .statements(&mut statements, &mut errors);
        matches!(&statements[..], [only] if matches!(only.action, Action::Instruction(_)))
    }
}
