//! The directives, a file for each family.

mod conditionals;
mod control;
mod data;
mod debug;
mod floats;
mod frames;
mod processor;
mod sections;
mod space;
mod stabs;
mod symbols;
mod written_frames;

pub(crate) use conditionals::Conditional;
pub(crate) use data::Relocation;
pub(crate) use debug::Debug;
use foldhash::HashMap;
pub(crate) use frames::Frames;
pub(crate) use stabs::Stabs;
pub(crate) use written_frames::WrittenFrames;

use crate::assembler::{Assembler, Outcome};
use crate::cursor::Cursor;

/// Reads what follows a directive's name.
pub(crate) type Handler = fn(&mut Assembler, &mut Cursor) -> Outcome;

/// Rows of names, set apart by blanks, and what reads them.
pub(crate) type Table = &'static [(&'static str, Handler)];

/// All but the processor's.
const TABLES: &[Table] = &[
    conditionals::TABLE,
    control::TABLE,
    data::TABLE,
    debug::TABLE,
    floats::TABLE,
    frames::TABLE,
    sections::TABLE,
    space::TABLE,
    stabs::TABLE,
    symbols::TABLE,
    crate::macros::TABLE,
];

#[derive(Clone, Copy)]
pub(crate) struct Directive {
    pub read: Handler,
    /// Whether an instruction may mean something else after it.
    pub changes_dialect: bool,
}

pub(crate) struct Directives {
    by_name: HashMap<&'static [u8], Directive>,
    /// Those that have been used, by [`packed`] name. Data is nearly all a few short ones.
    recent: [Option<(u64, Directive)>; RECENT],
}

const RECENT: usize = 64;

/// A name of four to eight bytes, none of them 0, as one number.
#[inline]
fn packed(name: &[u8]) -> Option<u64> {
    let (first, last) = (name.first_chunk()?, name.last_chunk().filter(|_| name.len() <= 8)?);
    let [first, last] = [first, last].map(|&half| u64::from(u32::from_le_bytes(half)));
    Some(first | last << (8 * (name.len() - 4)))
}

impl Directives {
    pub fn new() -> Directives {
        let mut by_name = HashMap::with_capacity_and_hasher(400, Default::default());
        let others = TABLES.iter().copied().flatten().map(|row| (row, false));
        for (&(names, read), changes_dialect) in
            processor::TABLE.iter().map(|row| (row, true)).chain(others)
        {
            let directive = Directive { read, changes_dialect };
            by_name.extend(names.split_ascii_whitespace().map(|name| (name.as_bytes(), directive)));
        }
        Directives { by_name, recent: [None; RECENT] }
    }

    pub fn find(&self, name: &[u8]) -> Option<Directive> {
        self.by_name.get(name).or_else(|| self.by_name.get(&*name.to_ascii_lowercase())).copied()
    }

    /// Like [`find`](Self::find), and quick on a short name that has been met before.
    #[inline(always)]
    pub fn recall(&mut self, name: &[u8]) -> Option<Directive> {
        let Some(key) = packed(name) else { return self.find(name) };
        let place = (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - RECENT.ilog2())) as usize;
        if self.recent[place].is_none_or(|(known, _)| known != key) {
            self.recent[place] = Some((key, self.find(name)?));
        }
        self.recent[place].map(|(_, directive)| directive)
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.by_name.keys().copied()
    }
}

/// Reads items set apart by commas. There may be none.
#[inline(always)]
fn each<'a>(
    assembler: &mut Assembler<'a>,
    cursor: &mut Cursor,
    item: impl Fn(&mut Assembler<'a>, &mut Cursor) -> Outcome,
) -> Outcome {
    if cursor.at_end() {
        return Ok(());
    }
    loop {
        item(assembler, cursor)?;
        if !cursor.eat(b',') {
            return Ok(());
        }
    }
}

/// For directives that shape only a listing, or a kind of object that tenon does not write.
fn ignore(_: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    cursor.skip_statement();
    Ok(())
}
