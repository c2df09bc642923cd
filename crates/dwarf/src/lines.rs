//! The line table: which address comes from which line of which file.
//!
//! Several rows may share an address. A row's *view* is its number among them, which compilers use
//! to say where a variable lives between two of them. Most views are known as the row is read, and
//! the rest once layout shows whether an alignment between two rows came to nothing.

use std::collections::BTreeMap;

use foldhash::HashMap;
use gimli::constants::*;
use tenon_core::{Builder, Definition, Expr, Field, Position, Range, SectionId, SymbolId, leb128};
use tenon_source::{Diagnostic, Span};

use crate::writer::Writer;
use crate::{Files, Format};

const LINE_BASE: i64 = -5;
const LINE_RANGE: u64 = 14;
const OPCODE_BASE: u64 = 13;
/// How many operands each standard opcode has.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
/// How far `DW_LNS_const_add_pc` goes.
const CONSTANT_STEP: u64 = (255 - OPCODE_BASE) / LINE_RANGE;

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    pub discriminator: u32,
    pub isa: u32,
    pub is_statement: bool,
    pub basic_block: bool,
    pub prologue_end: bool,
    pub epilogue_begin: bool,
    pub view: View,
}

impl Default for Row {
    fn default() -> Row {
        Row {
            file: 1,
            line: 1,
            column: 0,
            discriminator: 0,
            isa: 0,
            is_statement: true,
            basic_block: false,
            prologue_end: false,
            epilogue_begin: false,
            view: View::Unnamed,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Unnamed,
    /// This symbol is to be defined as the view.
    Named(SymbolId),
    /// It has no name, and the row is that of this label.
    OfLabel(SymbolId),
    /// The source says that it is 0.
    Zero,
    /// It is made 0, by setting the address afresh if that may not have moved.
    Reset {
        sets_address: bool,
    },
}

/// The rows of one subsection.
#[derive(Default)]
struct Run {
    rows: Vec<(Position, Row)>,
    /// The view of the last row, if that is known yet.
    last_view: Option<i64>,
}

#[derive(Default)]
pub struct LineTable {
    pub files: Files,
    /// The paths that rows' `file`s index, if the rows describe the assembly source itself.
    own_paths: Vec<Vec<u8>>,
    runs: Vec<Run>,
    /// Each section's runs by subsection, with the sections in order of their first rows.
    sequences: Vec<(SectionId, BTreeMap<i64, usize>)>,
    sequence_of: HashMap<SectionId, usize>,
    /// The subsection of the last row, and its run.
    recent: Option<((SectionId, i64), usize)>,
}

impl LineTable {
    /// The sections that have rows.
    pub fn sections(&self) -> impl ExactSizeIterator<Item = SectionId> {
        self.sequences.iter().map(|sequence| sequence.0)
    }

    /// The `file` of a row that describes a line of the assembly source at `path`.
    pub fn own_file(&mut self, path: &[u8]) -> u32 {
        let known = self.own_paths.iter().rposition(|known| known == path);
        known.unwrap_or_else(|| {
            self.own_paths.push(path.to_vec());
            self.own_paths.len() - 1
        }) as u32
    }

    /// Adds a row for the builder's position.
    #[inline]
    pub fn push(&mut self, builder: &mut Builder, mut row: Row) {
        let here = builder.position();
        let run = self.run((builder.section(), builder.subsection()));
        let last = run.rows.last().map(|last| last.0);
        let has_moved = last.is_some_and(|last| builder.has_output_since(last));
        run.last_view = match &mut row.view {
            View::Reset { sets_address } => {
                *sets_address = !has_moved;
                Some(0)
            }
            _ if has_moved => Some(0),
            _ if last == Some(here) => run.last_view.map(|view| view + 1),
            _ => None,
        };
        if let (View::Named(symbol), Some(view)) = (row.view, run.last_view) {
            builder.symbols[symbol].definition = Definition::Equate(Expr::constant(view));
            row.view = View::Unnamed;
        }
        run.rows.push((here, row));
    }

    #[inline]
    fn run(&mut self, key: (SectionId, i64)) -> &mut Run {
        let index = match self.recent {
            Some((recent, index)) if recent == key => index,
            _ => self.find_run(key),
        };
        self.recent = Some((key, index));
        &mut self.runs[index]
    }

    fn find_run(&mut self, (section, subsection): (SectionId, i64)) -> usize {
        let sequence = *self.sequence_of.entry(section).or_insert_with(|| {
            self.sequences.push((section, BTreeMap::new()));
            self.sequences.len() - 1
        });
        *self.sequences[sequence].1.entry(subsection).or_insert_with(|| {
            self.runs.push(Run::default());
            self.runs.len() - 1
        })
    }

    fn rows<'a>(
        &'a self,
        runs: &'a BTreeMap<i64, usize>,
    ) -> impl Iterator<Item = &'a (Position, Row)> {
        runs.values().flat_map(|&run| &self.runs[run].rows)
    }

    /// Defines the views that had to wait, and numbers the assembly source's own files. Needs
    /// every one of [`sections`](Self::sections) laid out.
    pub fn settle(&mut self, builder: &mut Builder) -> Result<(), Diagnostic> {
        self.number_own_files();
        for (_, runs) in &self.sequences {
            let (mut last_address, mut view) = (None, 0);
            for &(position, row) in self.rows(runs) {
                let address = Some(builder.address(position));
                let restarts = address != last_address || matches!(row.view, View::Reset { .. });
                (last_address, view) = (address, if restarts { 0 } else { view + 1 });
                match row.view {
                    View::Named(symbol) => {
                        builder.symbols[symbol].definition =
                            Definition::Equate(Expr::constant(view));
                    }
                    View::Zero if view != 0 => {
                        let message = format!("the view of line {} is {view}, not 0", row.line);
                        return Err(Diagnostic::error(message));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn number_own_files(&mut self) {
        if self.own_paths.is_empty() {
            return;
        }
        let mut numbers = vec![None; self.own_paths.len()];
        for &run in self.sequences.iter().flat_map(|(_, runs)| runs.values()) {
            for (_, row) in &mut self.runs[run].rows {
                let path = &self.own_paths[row.file as usize];
                row.file = *numbers[row.file as usize].get_or_insert_with(|| self.files.add(path));
            }
        }
    }

    /// Writes the table at the end of `section`. `strings` is `.debug_line_str`, if the files need it.
    pub fn write(
        &self,
        builder: &mut Builder,
        format: &Format,
        section: SectionId,
        strings: Option<SectionId>,
    ) -> Result<(), Diagnostic> {
        let mut out = Writer(builder);
        out.enter(section);
        out.measured(|out| {
            out.number(format.version.max(3).into(), 2);
            if format.version >= 5 {
                out.0.emit(&[format.address_size, 0]);
            }
            out.measured(|out| {
                // Instructions are any number of bytes long, each is one operation, and rows
                // begin as statements.
                out.0.emit(&[1, 1, 1][usize::from(format.version < 4)..]);
                out.0.emit(&[LINE_BASE as u8, LINE_RANGE as u8, OPCODE_BASE as u8]);
                out.0.emit(&OPERAND_COUNTS);
                self.files.write(out, format, strings)
            })?;
            for (section, runs) in &self.sequences {
                write_sequence(out, format, *section, self.rows(runs));
            }
            Ok(())
        })
    }
}

fn write_sequence<'a>(
    out: &mut Writer,
    format: &Format,
    section: SectionId,
    rows: impl Iterator<Item = &'a (Position, Row)>,
) {
    let (mut state, mut last_address) = (Row::default(), None);
    for &(position, row) in rows {
        write_changes(out, &state, &row);
        let address = out.0.address(position);
        let step = match last_address {
            Some(last) if row.view != (View::Reset { sets_address: true }) => address - last,
            _ => {
                out.0.emit(&[0, format.address_size + 1, DW_LNE_set_address.0]);
                let start = if let View::OfLabel(label) = row.view {
                    Expr::symbol(label)
                } else {
                    out.label(position)
                };
                out.value(
                    start,
                    Field::little(format.address_size * 8, Range::Either),
                    Span::default(),
                );
                0
            }
        };
        write_step(out, i64::from(row.line.wrapping_sub(state.line) as i32), step);
        (state, last_address) = (row, Some(address));
    }
    let end = out.0.ends(section).last().map_or(0, |(_, end)| out.0.address(end));
    match end - last_address.unwrap_or(end) {
        0 => {}
        CONSTANT_STEP => out.byte(DW_LNS_const_add_pc.0),
        step => with_operand(out, DW_LNS_advance_pc, step),
    }
    out.0.emit(&[0, 1, DW_LNE_end_sequence.0]);
}

#[inline]
fn with_operand(out: &mut Writer, opcode: DwLns, operand: impl Into<u64>) {
    out.byte(opcode.0);
    out.uleb(operand);
}

/// Sets all of the state machine's registers but the address and the line.
#[inline]
fn write_changes(out: &mut Writer, state: &Row, row: &Row) {
    if row.file != state.file {
        with_operand(out, DW_LNS_set_file, row.file);
    }
    if row.column != state.column {
        with_operand(out, DW_LNS_set_column, row.column);
    }
    if row.discriminator != 0 {
        let length = 1 + leb128::size(row.discriminator.into(), false) as u8;
        out.0.emit(&[0, length, DW_LNE_set_discriminator.0]);
        out.uleb(row.discriminator);
    }
    if row.isa != state.isa {
        with_operand(out, DW_LNS_set_isa, row.isa);
    }
    let flags = [
        (row.is_statement != state.is_statement, DW_LNS_negate_stmt),
        (row.basic_block, DW_LNS_set_basic_block),
        (row.prologue_end, DW_LNS_set_prologue_end),
        (row.epilogue_begin, DW_LNS_set_epilogue_begin),
    ];
    flags.iter().filter(|flag| flag.0).for_each(|flag| out.byte(flag.1.0));
}

/// Moves the line and the address and adds the row, in one special opcode where that reaches.
#[inline]
fn write_step(out: &mut Writer, mut lines: i64, step: u64) {
    let is_far = !(LINE_BASE..LINE_BASE + LINE_RANGE as i64).contains(&lines);
    if is_far {
        out.byte(DW_LNS_advance_line.0);
        out.sleb(std::mem::take(&mut lines));
    }
    let on_the_spot = (lines - LINE_BASE) as u64 + OPCODE_BASE;
    let special = |step: u64| u8::try_from(on_the_spot + step * LINE_RANGE).ok();
    if lines == 0 && step == 0 {
        out.byte(DW_LNS_copy.0);
    } else if let Some(opcode) = special(step) {
        out.byte(opcode);
    } else if let Some(opcode) = special(step - CONSTANT_STEP) {
        out.0.emit(&[DW_LNS_const_add_pc.0, opcode]);
    } else {
        with_operand(out, DW_LNS_advance_pc, step);
        out.byte(if is_far { DW_LNS_copy.0 } else { on_the_spot as u8 });
    }
}
