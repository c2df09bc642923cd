//! Call-frame information that the source writes out as data.
//!
//! A compiler that does so cannot know distances in the code, and gives each advance four bytes.
//! GNU as follows the data as it goes by, and shortens those advances.

use tenon_core::{Expr, SymbolId, Tail};
use tenon_dwarf::write_advance;

use crate::assembler::Assembler;

const ADVANCE_4: i64 = 4;

/// How far into an entry the data has come.
#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Between,
    /// So many more fields come before the augmentation.
    Header(u8),
    AugmentationLength,
    Augmentation(i64),
    Rules,
    /// The opcode of an advance has just been written.
    Advance,
    /// The entry is not one that we can follow.
    Lost,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct WrittenFrames {
    stage: Stage,
    /// The label that ends the entry.
    end: Option<SymbolId>,
}

impl Assembler<'_> {
    /// Looks at a number that is about to be written in `size` bytes, or as a LEB128 if that is 0.
    /// Says whether it has been written here instead.
    #[cold]
    pub fn follow_frame(&mut self, value: Expr, size: u8) -> bool {
        let Some(WrittenFrames { mut stage, mut end }) = self.header().frames else { return false };
        if end.is_none_or(|end| self.is_defined(end)) {
            (stage, end) = (Stage::Between, None);
        }
        let is_shortened =
            matches!(stage, Stage::Advance) && size == 4 && self.shorten_advance(value);
        let skip = |left: i64| if left == 0 { Stage::Rules } else { Stage::Augmentation(left) };
        stage = match (stage, value.as_constant()) {
            (Stage::Between, _) => {
                let first = self.builder.as_difference(value).map_or(value, |(first, _)| first);
                end = first
                    .as_symbol()
                    .map(|pair| pair.0)
                    .filter(|&end| size == 4 && !self.is_defined(end));
                Stage::Header(3)
            }
            (Stage::Header(1), _) => self.stage_after_header(),
            (Stage::Header(left), _) => Stage::Header(left - 1),
            (Stage::AugmentationLength, Some(length @ 0..0x80)) if size <= 1 => skip(length),
            (Stage::Augmentation(left), _) if size != 0 && left >= size.into() => {
                skip(left - i64::from(size))
            }
            (Stage::Rules, Some(ADVANCE_4)) if size == 1 => Stage::Advance,
            (Stage::Rules | Stage::Advance, _) => Stage::Rules,
            _ => Stage::Lost,
        };
        self.header().frames = Some(WrittenFrames { stage, end });
        is_shortened
    }

    /// What follows an entry's addresses, by the section's first CIE, if that is whole and of a
    /// kind that counts code in bytes.
    fn stage_after_header(&mut self) -> Stage {
        let start = self.sections.starts[self.builder.section().index()];
        let is_whole = self.builder.distance(start, self.builder.position()).is_none();
        let id = if self.header().key.name.starts_with(b".debug") { [0xFF; 4] } else { [0; 4] };
        let after_version =
            self.builder.bytes().get(4..).and_then(|cie| cie.strip_prefix(&id)?.strip_prefix(&[1]));
        let mut fields =
            after_version.filter(|_| is_whole).unwrap_or_default().splitn(2, |&c| c == 0);
        match (fields.next(), fields.next()) {
            (Some([b'z', ..]), Some([1, ..])) => Stage::AugmentationLength,
            (Some([]), Some([1, ..])) => Stage::Rules,
            _ => Stage::Lost,
        }
    }

    fn shorten_advance(&mut self, distance: Expr) -> bool {
        if distance.as_constant().is_none() && self.builder.as_difference(distance).is_none() {
            return false;
        }
        if self.builder.bytes().pop_if(|opcode| i64::from(*opcode) == ADVANCE_4).is_none() {
            return false;
        }
        match distance.as_constant() {
            // An advance that is known to be nothing keeps its opcode.
            Some(0) => self.builder.emit(&[0x40]),
            Some(distance) => write_advance(self.builder.bytes(), distance),
            None => self
                .builder
                .tail(Tail::Encoded { value: distance, write: write_advance }, self.keyword),
        }
        true
    }
}
