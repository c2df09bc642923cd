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

pub(crate) struct Directives(HashMap<&'static [u8], Directive>);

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
        Directives(by_name)
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<Directive> {
        self.0.get(name).or_else(|| self.0.get(&*name.to_ascii_lowercase())).copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.0.keys().copied()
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
