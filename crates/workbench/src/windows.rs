//! The page's windows on memory: a stretch of it, the stack, or the words that have names.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use tenon_driver::Program;
use tenon_machine::debug::locate;
use tenon_machine::{Cells, Operand, Place};
use tenon_source::{Diagnostic, shown};

use crate::panes::{Value, address, inside};

const MOST_SYMBOLS: usize = 100;
const MOST_ROWS: u64 = 100;
const MOST_COLUMNS: u64 = 16;
/// How many free words are shown beyond the top of a stack.
const FREE_WORDS: u64 = 2;

#[derive(Deserialize)]
#[serde(tag = "pane", rename_all = "camelCase")]
pub enum Window {
    /// It starts `skipped` rows after that of the address `at`.
    Memory {
        space: usize,
        at: String,
        skipped: i64,
        rows: u64,
        columns: u64,
    },
    /// With no pointer named, it is the machine's own stack.
    Stack {
        pointer: String,
        rows: u64,
    },
    Symbols {
        filter: String,
    },
}

#[derive(Default, Serialize)]
pub struct Table {
    pane: &'static str,
    rows: Vec<Row>,
    /// Why there are no rows, or no more.
    note: String,
    /// How many rows could be skipped, if more were asked for than memory has.
    edge: Option<i64>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    address: String,
    name: String,
    values: Vec<Value>,
    /// The index of the value that was asked for.
    marked: Option<u64>,
    /// Whether it lies past the top of a stack.
    is_beyond: bool,
}

impl Window {
    pub fn table(&self, program: &Program) -> Table {
        let (pane, table) = match *self {
            Window::Memory { space, ref at, skipped, rows, columns } => {
                let start =
                    locate(at, space.min(program.machine.description().data_space()), program);
                let shape = (rows.min(MOST_ROWS), columns.clamp(1, MOST_COLUMNS));
                ("memory", start.map(|start| memory(start, skipped, shape, program)))
            }
            Window::Stack { ref pointer, rows } => {
                ("stack", stack(pointer, rows.min(MOST_ROWS), program))
            }
            Window::Symbols { ref filter } => {
                ("symbols", Ok(symbols(&filter.to_lowercase(), program)))
            }
        };
        let failed = |error: Diagnostic| Table { note: error.message().into(), ..Table::default() };
        Table { pane, ..table.unwrap_or_else(failed) }
    }
}

fn memory(start: Cells, skipped: i64, (rows, columns): (u64, u64), program: &Program) -> Table {
    let size = program.machine.description().spaces[start.space].size;
    let own = start.address.min(size - 1) / columns;
    let first = own.saturating_add_signed(skipped).min(size.div_ceil(columns).saturating_sub(rows));
    let row = |index: u64| {
        let first = Cells { address: index.checked_mul(columns)?, count: 1, ..start };
        let marked = start.address.checked_sub(first.address).filter(|&at| at < columns);
        (first.address < size).then(|| Row { marked, ..Row::new(first, columns, program) })
    };
    let edge = Some(first.wrapping_sub(own) as i64).filter(|&possible| possible != skipped);
    Table { rows: (first..first + rows).filter_map(row).collect(), edge, ..Table::default() }
}

/// The words of a stack from its top on, under a few free ones. Where the machine does not say
/// which way it grows, a register is taken to go down, and a word of memory up.
fn stack(pointer: &str, rows: u64, program: &Program) -> Result<Table, Diagnostic> {
    let (machine, description) = (&*program.machine, program.machine.description());
    let space = description.data_space();
    let (top, grows_down) = match (pointer.trim(), description.stack) {
        ("", Some(stack)) => (stack.pointer.read(machine), stack.grows_down),
        ("", None) => {
            return Err(Diagnostic::error(
                "Name the register or the word that is the stack pointer.",
            ));
        }
        (text, _) => match Operand::parse(text, program).and_then(|it| it.place(machine)) {
            Ok(place @ Place::Memory(_)) => (place.read(machine), false),
            _ => (locate(text, space, program)?.address, true),
        },
    };
    let count = description.spaces[space].word_cells;
    let step = if grows_down { i64::from(count) } else { -i64::from(count) };
    let word = |depth: i64| {
        let cells = Cells { space, address: top.checked_add_signed(depth * step)?, count };
        let is_beyond = depth < 0 || depth == 0 && !grows_down;
        let row =
            Row { marked: (depth == 0).then_some(0), is_beyond, ..Row::new(cells, 1, program) };
        inside(cells, description).map(|_| row)
    };
    let depths = (-(FREE_WORDS as i64)..).take(rows as usize);
    Ok(Table { rows: depths.filter_map(word).collect(), ..Table::default() })
}

/// The names of data come first, where data has a space of its own.
fn symbols(filter: &str, program: &Program) -> Table {
    let is_wanted = |name: &[u8]| filter.is_empty() || shown(name).to_lowercase().contains(filter);
    let mut found: Vec<_> = program.map.places().filter(|(name, _)| is_wanted(name)).collect();
    found.sort_by_key(|(_, cells)| (Reverse(cells.space), cells.address));
    let row = |&(name, cells): &(&[u8], Cells)| Row {
        name: shown(name).into(),
        ..Row::new(cells, 1, program)
    };
    let note = match found.len() {
        0 => "There is no such symbol.".into(),
        1..=MOST_SYMBOLS => String::new(),
        all => format!("and {} more: type a part of a name to find it", all - MOST_SYMBOLS),
    };
    Table { rows: found.iter().take(MOST_SYMBOLS).map(row).collect(), note, ..Table::default() }
}

impl Row {
    /// So many values like `first`, a cell apart, as far as there is memory.
    fn new(first: Cells, columns: u64, program: &Program) -> Row {
        let (machine, description) = (&*program.machine, program.machine.description());
        let place = |column| {
            let cells = Cells { address: first.address.checked_add(column)?, ..first };
            inside(cells, description)?.existing(machine).ok()
        };
        Row {
            address: address(description, first.address),
            name: program.map.name_at(first.space, first.address).unwrap_or_default().into(),
            values: (0..columns).map_while(place).map(|it| Value::of(it, program)).collect(),
            marked: None,
            is_beyond: false,
        }
    }
}
