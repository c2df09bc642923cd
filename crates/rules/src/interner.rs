//! Gives each distinct text a number: names, and whole lines of instructions.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

#[derive(Default)]
pub(crate) struct Interner {
    /// All the texts, end to end.
    pub text: Vec<u8>,
    ends: Vec<u32>,
    /// Each text's number, with its hash so that growing the table touches no text.
    table: HashTable<(u32, u32)>,
}

impl Interner {
    /// Texts count from 0 in the order in which they first come.
    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> u32 {
        let hash = FixedState::default().hash_one(text) as u32;
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let is_it = |&(id, known): &(u32, u32)| known == hash && self.get(id) == text;
        if let Some(&(id, _)) = self.table.find(widen(hash), is_it) {
            return id;
        }
        let id = self.ends.len() as u32;
        self.text.extend_from_slice(text);
        self.ends.push(self.text.len() as u32);
        self.table.insert_unique(widen(hash), (id, hash), |entry| widen(entry.1));
        id
    }

    #[inline]
    pub fn get(&self, id: u32) -> &[u8] {
        &self.text[self.range(id)]
    }

    #[inline]
    pub fn range(&self, id: u32) -> Range<usize> {
        let start = id.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        start as usize..self.ends[id as usize] as usize
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }
}
