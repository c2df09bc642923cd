//! A section by address: its bytes once every T record is loaded, and its relocated fields.

use std::collections::BTreeMap;

use tenon_object::{RelocationKind, Section, Target};

pub(super) struct Memory<'a> {
    pub section: &'a Section,
    /// The stretches that records give, by their addresses. No two touch.
    pub bytes: BTreeMap<u64, Vec<u8>>,
    /// By address and width in bits.
    pub fields: BTreeMap<(u64, u8), Field>,
}

/// All that the loader does to one field.
#[derive(Default)]
pub(super) struct Field {
    /// How often it adds the section's own address, less how often it subtracts it.
    pub own: i64,
    /// Each import's symbol, and whether it is subtracted.
    pub imports: Vec<(u32, bool)>,
}

impl Field {
    /// Whether an expression can ask for it.
    pub fn is_expressible(&self) -> bool {
        !self.imports.is_empty() || (0..=1).contains(&self.own)
    }
}

impl<'a> Memory<'a> {
    pub fn new(section: &'a Section) -> Memory<'a> {
        let mut pieces: Vec<_> = section.pieces.iter().filter(|it| !it.data.is_empty()).collect();
        pieces.sort_by_key(|piece| piece.address);
        let mut bytes: BTreeMap<u64, Vec<u8>> = BTreeMap::new();
        for piece in &pieces {
            let last = bytes.last_key_value().map(|(&start, run)| start..=start + run.len() as u64);
            let start = last.filter(|it| it.contains(&piece.address));
            let start = start.map_or(piece.address, |run| *run.start());
            let run = bytes.entry(start).or_default();
            run.resize(run.len().max((piece.address - start) as usize + piece.data.len()), 0);
        }
        pieces.sort_by_key(|piece| piece.order);
        for piece in pieces {
            if let Some((start, run)) = bytes.range_mut(..=piece.address).next_back() {
                run[(piece.address - start) as usize..][..piece.data.len()]
                    .copy_from_slice(&section.data[piece.data.clone()]);
            }
        }
        let mut fields: BTreeMap<_, Field> = BTreeMap::new();
        for relocation in &section.relocations {
            let RelocationKind::Field { bits, subtract } = relocation.kind else { continue };
            let field = fields.entry((relocation.address, bits)).or_default();
            match relocation.target {
                Target::Symbol(symbol) => field.imports.push((symbol, subtract)),
                _ => field.own += if subtract { -1 } else { 1 },
            }
        }
        Memory { section, bytes, fields }
    }

    /// The bytes from `address` to the next gap.
    pub fn from(&self, address: u64) -> &[u8] {
        let run = self.bytes.range(..=address).next_back();
        run.and_then(|(start, run)| run.get((address - start) as usize..)).unwrap_or_default()
    }

    pub fn field(&self, address: u64, bits: u8) -> Option<&Field> {
        self.fields.get(&(address, bits)).filter(|field| field.is_expressible())
    }

    pub fn end(&self) -> u64 {
        self.section.origin + self.section.size
    }

    pub fn contains(&self, address: i64) -> bool {
        (self.section.origin as i64..=self.end() as i64).contains(&address)
    }
}
