//! `.eh_frame` and `.debug_frame`: how to unwind each function.
//!
//! Each function gets a frame description entry (FDE). What it starts with goes into a common
//! information entry (CIE), which is written before the first FDE that needs it.

use foldhash::HashMap;
use gimli::constants::*;
use tenon_core::{Builder, Expr, Field, Position, Range, SectionId};
use tenon_source::{Diagnostic, Span};

use crate::Rule;
use crate::writer::Writer;

/// One function's unwinding information.
#[derive(Debug)]
pub struct Frame {
    pub start: Position,
    pub end: Position,
    pub span: Span,
    pub rules: Vec<Rule>,
    pub return_column: u32,
    pub is_signal_frame: bool,
    pub personality: Option<Pointer>,
    /// The language-specific data area.
    pub lsda: Option<Pointer>,
}

/// An address, and its `DW_EH_PE_` encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub(crate) encoding: u8,
    value: Expr,
}

#[derive(Clone, Copy)]
pub struct FrameFormat {
    pub address_size: u8,
    /// What offsets on the stack are multiples of. It is negative.
    pub data_alignment: i64,
    /// 1, 3 or 4.
    pub cie_version: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameSection {
    /// `.eh_frame`, for exceptions.
    Exceptions,
    /// `.debug_frame`, for debuggers.
    Debug,
}

impl Pointer {
    pub fn new(encoding: i64, value: Expr) -> Result<Pointer, Diagnostic> {
        let is_known = |&encoding: &u8| encoding & 0x60 == 0 && matches!(encoding & 7, 0 | 2..=4);
        let encoding = u8::try_from(encoding).ok().filter(is_known).ok_or_else(|| {
            Diagnostic::error(format!(
                "{encoding:#x} is not an encoding of pointers that can be written"
            ))
        })?;
        let pointer = Pointer { encoding, value };
        if value.as_symbol().is_none() && (value.as_constant().is_none() || pointer.is_relative()) {
            return Err(Diagnostic::error("expected a symbol"));
        }
        Ok(pointer)
    }

    fn is_relative(self) -> bool {
        self.encoding & DW_EH_PE_pcrel.0 != 0
    }

    pub(crate) fn size(self, format: &FrameFormat) -> u8 {
        match self.encoding & 7 {
            0 => format.address_size,
            code => 1 << (code - 1),
        }
    }

    pub(crate) fn write(self, out: &mut Writer, format: &FrameFormat) {
        let field = Field::little(self.size(format) * 8, Range::Either);
        out.value(self.value, Field { pc_relative: self.is_relative(), ..field }, Span::default());
    }
}

/// What frames must agree on to share a CIE, besides their first rules.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Augmentation {
    return_column: u32,
    is_signal_frame: bool,
    personality: Option<(u8, Expr)>,
    lsda_encoding: Option<u8>,
}

struct Cie<'a> {
    rules: &'a [Rule],
    position: Position,
    offset: usize,
}

/// How many of the latest CIEs a frame is compared with. Compilers make two or three in all.
const CIES_SEARCHED: usize = 1000;

/// Writes `frames` at the end of `section`. Needs the sections of their code laid out.
pub fn write_frames(
    builder: &mut Builder,
    frames: &[&Frame],
    format: FrameFormat,
    kind: FrameSection,
    section: SectionId,
) -> Result<(), Diagnostic> {
    // The source may have begun the section by hand, and entries are aligned within the whole.
    builder.switch_to(section, 0);
    builder.lay_out([section])?;
    let lead = builder.address(builder.position()) as usize - builder.bytes().len();
    builder.switch_to(section, 0);
    let mut table = Table { out: Writer(builder), format, kind, lead };
    let mut cies: HashMap<Augmentation, Vec<Cie>> = HashMap::default();
    for (index, frame) in frames.iter().enumerate() {
        let augmentation = table.augmentation(frame);
        let known = cies.entry(augmentation).or_default();
        let fits = |&at: &usize| frame.rules.starts_with(known[at].rules);
        let found = (0..known.len()).rev().take(CIES_SEARCHED).find(fits);
        if found.is_none() {
            known.push(table.write_cie(frame, augmentation)?);
        }
        table.write_fde(frame, &known[found.unwrap_or(known.len() - 1)], index + 1 == frames.len());
    }
    Ok(())
}

struct Table<'a> {
    out: Writer<'a>,
    format: FrameFormat,
    kind: FrameSection,
    /// How many bytes of the section the builder's finished bytes do not count.
    lead: usize,
}

impl Table<'_> {
    fn is_for_exceptions(&self) -> bool {
        self.kind == FrameSection::Exceptions
    }

    fn augmentation(&self, frame: &Frame) -> Augmentation {
        let [personality, lsda] =
            [frame.personality, frame.lsda].map(|p| p.filter(|_| self.is_for_exceptions()));
        Augmentation {
            return_column: frame.return_column,
            is_signal_frame: frame.is_signal_frame,
            personality: personality.map(|pointer| (pointer.encoding, pointer.value)),
            lsda_encoding: lsda.map(|pointer| pointer.encoding),
        }
    }

    /// Writes an entry: its length, what `head` writes, the rules, and padding.
    fn entry(&mut self, rules: &[Rule], ends_section: bool, head: impl FnOnce(&mut Writer)) {
        let is_wide = ends_section || !self.is_for_exceptions();
        let alignment = if is_wide { self.format.address_size.into() } else { 4 };
        self.out.measured(|out| {
            head(out);
            rules.iter().for_each(|rule| rule.write(out, &self.format));
            let end = (self.lead + out.length()).next_multiple_of(alignment) - self.lead;
            out.0.bytes().resize(end, DW_CFA_nop.0);
        });
    }

    fn write_cie<'f>(
        &mut self,
        frame: &'f Frame,
        augmentation: Augmentation,
    ) -> Result<Cie<'f>, Diagnostic> {
        let (format, is_for_exceptions) = (self.format, self.is_for_exceptions());
        if format.cie_version == 1 && frame.return_column > 0xFF {
            return Err(
                Diagnostic::error("the return column does not fit in a byte").at(frame.span)
            );
        }
        let rules =
            &frame.rules[..frame.rules.iter().take_while(|rule| rule.can_be_common()).count()];
        let cie = Cie { rules, position: self.out.0.position(), offset: self.out.length() };
        let letters = [
            (b'z', is_for_exceptions),
            (b'P', augmentation.personality.is_some()),
            (b'L', augmentation.lsda_encoding.is_some()),
            (b'R', is_for_exceptions),
            (b'S', frame.is_signal_frame),
        ];
        self.entry(rules, false, |out| {
            out.number(if is_for_exceptions { 0 } else { u64::MAX }, 4);
            out.byte(format.cie_version);
            out.0
                .bytes()
                .extend(letters.iter().filter(|letter| letter.1).map(|letter| letter.0).chain([0]));
            if format.cie_version >= 4 {
                out.0.emit(&[format.address_size, 0]);
            }
            out.uleb(1u8);
            out.sleb(format.data_alignment);
            match format.cie_version {
                1 => out.byte(frame.return_column as u8),
                _ => out.uleb(frame.return_column),
            }
            if is_for_exceptions {
                write_augmentation(out, frame, &format);
            }
        });
        Ok(cie)
    }

    fn write_fde(&mut self, frame: &Frame, cie: &Cie, is_last: bool) {
        let (format, is_for_exceptions) = (self.format, self.is_for_exceptions());
        self.entry(&frame.rules[cie.rules.len()..], is_last, |out| {
            let length = out.0.address(frame.end) - out.0.address(frame.start);
            if !is_for_exceptions {
                out.address(cie.position, 4);
                out.address(frame.start, format.address_size);
                return out.number(length, format.address_size);
            }
            let way_back = out.length() - cie.offset;
            out.number(way_back as u64, 4);
            let start = out.label(frame.start);
            out.value(start, Field::little(32, Range::Either).relative(), frame.span);
            out.number(length, 4);
            out.uleb(frame.lsda.map_or(0, |lsda| lsda.size(&format)));
            frame.lsda.into_iter().for_each(|lsda| lsda.write(out, &format));
        });
    }
}

fn write_augmentation(out: &mut Writer, frame: &Frame, format: &FrameFormat) {
    let personality_size = frame.personality.map_or(0, |pointer| 1 + pointer.size(format));
    out.uleb(personality_size + u8::from(frame.lsda.is_some()) + 1);
    if let Some(personality) = frame.personality {
        out.byte(personality.encoding);
        personality.write(out, format);
    }
    out.0.bytes().extend(frame.lsda.map(|lsda| lsda.encoding));
    out.byte(DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0);
}
