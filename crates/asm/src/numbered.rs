//! Finds names such as `.L1234` and `.LVL56` by their numbers.
//!
//! Compilers and generators make most of a large file's names by counting. Looking one up by its
//! number touches memory in the order of the source, where a hash table misses the cache three times.

use crate::SymbolId;

/// How many stems get a row. The first to come take them.
const MOST_FAMILIES: usize = 32;
/// Lower numbers end names such as `sqlite3` and `table.0`, whose stems would use up the rows.
const LEAST_NUMBER: usize = 100;
/// How far past the end of its row a number may lie and still be put there.
const LONGEST_GAP: usize = 1 << 14;

/// A name that is up to eight bytes, and then a number with no leading zero.
#[derive(Clone, Copy)]
pub(crate) struct Numbered {
    stem: u64,
    number: usize,
}

impl Numbered {
    #[inline]
    pub fn of(name: &[u8]) -> Option<Numbered> {
        let (mut number, mut scale, mut stem) = (0, 1, name);
        while let [rest @ .., digit @ b'0'..=b'9'] = stem {
            if scale > 10_000_000 {
                return None;
            }
            (number, scale, stem) = (number + usize::from(digit - b'0') * scale, scale * 10, rest);
        }
        let is_plain = number >= LEAST_NUMBER.max(scale / 10);
        if !is_plain || stem.len() > 8 || stem.first().is_none_or(|&first| first == 0) {
            return None;
        }
        Some(Numbered {
            stem: stem.iter().fold(0, |packed, &c| packed << 8 | u64::from(c)),
            number,
        })
    }
}

#[derive(Default)]
pub(crate) struct Families {
    stems: Vec<u64>,
    rows: Vec<Row>,
    /// How many empty places the rows have been given, which is kept in proportion to their names.
    spare: usize,
    names: usize,
}

#[derive(Default)]
struct Row {
    symbols: Vec<Option<SymbolId>>,
    /// Whether some name of this stem has been left to the hash table.
    has_strays: bool,
}

/// What the families know of a name.
pub(crate) enum Found {
    Symbol(SymbolId),
    /// No symbol has it.
    Nothing,
    /// Only the hash table can say.
    Unknown,
}

impl Families {
    #[inline]
    fn row(&self, stem: u64) -> Option<usize> {
        self.stems.iter().position(|&known| known == stem)
    }

    #[inline]
    pub fn find(&self, name: Numbered) -> Found {
        let Some(row) = self.row(name.stem).map(|row| &self.rows[row]) else {
            return Found::Unknown;
        };
        match row.symbols.get(name.number) {
            Some(&Some(symbol)) => Found::Symbol(symbol),
            _ if row.has_strays => Found::Unknown,
            _ => Found::Nothing,
        }
    }

    /// Gives a name to a symbol, unless it is for the hash table.
    #[inline]
    pub fn insert(&mut self, name: Numbered, symbol: SymbolId) -> bool {
        let Some(row) = self.row(name.stem).or_else(|| self.add_row(name.stem)) else {
            return false;
        };
        let row = &mut self.rows[row];
        let gap = name.number.saturating_sub(row.symbols.len());
        if gap > LONGEST_GAP || self.spare + gap > 16 * (self.names + LONGEST_GAP) {
            row.has_strays = true;
            return false;
        }
        if name.number >= row.symbols.len() {
            row.symbols.resize(name.number + 1, None);
        }
        row.symbols[name.number] = Some(symbol);
        (self.spare, self.names) = (self.spare + gap, self.names + 1);
        true
    }

    /// Gives a name that `old` has here to `new`, and says whether it had.
    pub fn replace(&mut self, name: Numbered, old: SymbolId, new: SymbolId) -> bool {
        let place = self.row(name.stem).and_then(|row| self.rows[row].symbols.get_mut(name.number));
        place.filter(|place| **place == Some(old)).map(|place| *place = Some(new)).is_some()
    }

    fn add_row(&mut self, stem: u64) -> Option<usize> {
        (self.stems.len() < MOST_FAMILIES).then(|| {
            self.stems.push(stem);
            self.rows.push(Row::default());
            self.rows.len() - 1
        })
    }
}
