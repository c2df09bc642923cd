//! Shares an image out among the banks of the rules.

use crate::{Assembly, BankId, Bits};

/// A stretch of the image that lies in one bank. All counts are in bits.
#[derive(Clone, Copy)]
pub(super) struct Region {
    /// With none, the disassembly has to define one.
    pub bank: Option<BankId>,
    /// Where the bank starts in the image.
    pub origin: u64,
    pub start: u64,
    pub end: u64,
    pub unit: u64,
    /// Whether zeros at its end come back without being written.
    is_padded: bool,
}

impl Region {
    /// How far into its bank a bit of the image lies.
    pub fn position(&self, offset: u64) -> u64 {
        offset - self.origin
    }

    /// The offset from which nothing need be written.
    pub fn padding(&self, image: &Bits) -> u64 {
        let is_set = |offset: &u64| image.bytes[(offset / 8) as usize] << (offset % 8) >= 0x80;
        let zeros = (self.start..self.end).rfind(is_set).map_or(self.start, |last| last + 1);
        // The last byte is filled out in any case.
        if self.is_padded { zeros } else { zeros.max(self.end.min(image.length.saturating_sub(7))) }
    }
}

/// The regions, in order. With `keeps_own`, what the rules emit themselves is in none of them.
pub(super) fn of(assembly: &Assembly, image: &Bits, keeps_own: bool) -> Vec<Region> {
    let program = &assembly.program;
    let banks = (0..).map(BankId).zip(&program.banks).skip(program.first_bank().index());
    let in_bank = banks.filter_map(|(id, bank)| {
        let (origin, unit) = (bank.output?, bank.unit);
        let end = bank.size.map_or(image.length, |size| image.length.min(origin + size));
        let is_padded = bank.is_filled && bank.size.is_some();
        (origin < end).then_some(Region {
            bank: Some(id),
            origin,
            start: origin,
            end,
            unit,
            is_padded,
        })
    });
    let mut in_bank: Vec<_> = in_bank.collect();
    in_bank.sort_by_key(|region| region.start);
    let outside = |start, end| {
        let is_padded = end < image.length;
        let region = Region { bank: None, origin: start, start, end, unit: 1, is_padded };
        (region.padding(image) > start && start < end)
            .then_some(Region { unit: if (end - start) % 8 == 0 { 8 } else { 1 }, ..region })
    };
    let own = assembly.pieces.iter().filter(|piece| keeps_own && piece.size > 0);
    let mut own: Vec<_> = own.filter_map(|it| Some((it.offset?, it.offset? + it.size))).collect();
    own.sort_unstable();
    let (mut regions, mut covered) = (Vec::new(), 0);
    for mut region in in_bank {
        regions.extend(outside(covered, region.start));
        covered = region.end;
        for &(start, end) in own.iter().filter(|own| (region.origin..covered).contains(&own.0)) {
            regions.push(Region { end: start, is_padded: true, ..region });
            region.start = end;
        }
        regions.push(region);
    }
    regions.extend(outside(covered, image.length));
    regions.retain(|region| region.start < region.end);
    regions
}
