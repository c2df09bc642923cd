//! The `.cfi_` directives.

use foldhash::HashMap;
use tenon_core::Position;
use tenon_dwarf::{Frame, FrameFormat, Pointer, Rule};
use tenon_source::Diagnostic;

use super::{Table, each};
use crate::Options;
use crate::assembler::{Assembler, Outcome};
use crate::cursor::Cursor;
use crate::sections::Place;

pub(super) const TABLE: Table = &[
    (".cfi_sections", sections),
    (".cfi_startproc", start),
    (".cfi_endproc", end),
    (".cfi_def_cfa", |a, c| a.rule(c, |a, c| Ok(Rule::DefineCfa(a.column(c)?, a.next_number(c)?)))),
    (".cfi_def_cfa_register", |a, c| a.rule(c, |a, c| a.column(c).map(Rule::CfaRegister))),
    (".cfi_def_cfa_offset", |a, c| a.rule(c, |a, c| a.absolute(c).map(Rule::CfaOffset))),
    (".cfi_adjust_cfa_offset", |a, c| {
        a.rule(c, |a, c| {
            Ok(Rule::CfaOffset(a.absolute(c)?.wrapping_add(a.open_frame()?.cfa_offset)))
        })
    }),
    (".cfi_offset", |a, c| a.rule(c, |a, c| Ok(Rule::Offset(a.column(c)?, a.next_number(c)?)))),
    (".cfi_rel_offset", |a, c| {
        a.rule(c, |a, c| {
            Ok(Rule::Offset(
                a.column(c)?,
                a.next_number(c)?.wrapping_sub(a.open_frame()?.cfa_offset),
            ))
        })
    }),
    (".cfi_val_offset", |a, c| {
        a.rule(c, |a, c| Ok(Rule::ValueOffset(a.column(c)?, a.next_number(c)?)))
    }),
    (".cfi_register", |a, c| {
        a.rule(c, |a, c| {
            Ok(Rule::Register(a.column(c)?, c.expect(b',').and_then(|()| a.column(c))?))
        })
    }),
    (".cfi_restore", |a, c| each(a, c, |a, c| a.rule(c, |a, c| a.column(c).map(Rule::Restore)))),
    (".cfi_undefined", |a, c| {
        each(a, c, |a, c| a.rule(c, |a, c| a.column(c).map(Rule::Undefined)))
    }),
    (".cfi_same_value", |a, c| a.rule(c, |a, c| a.column(c).map(Rule::SameValue))),
    (".cfi_remember_state", |a, _| a.add_rule(Rule::RememberState)),
    (".cfi_restore_state", |a, _| a.add_rule(Rule::RestoreState)),
    (".cfi_window_save .cfi_negate_ra_state", |a, _| a.add_rule(Rule::WindowSave)),
    (".cfi_escape", |a, c| {
        each(a, c, |a, c| a.rule(c, |a, c| Ok(Rule::Escape(a.expression(c)?, a.keyword))))
    }),
    (".cfi_label", |a, c| {
        a.rule(c, |a, c| a.named_symbol(c).and_then(|s| a.claim(s, a.keyword)).map(Rule::Label))
    }),
    (".cfi_val_encoded_addr", |a, c| a.rule(c, encoded_address)),
    (".cfi_return_column", |a, c| {
        a.column(c).and_then(|column| a.advance().map(|open| open.frame.return_column = column))
    }),
    (".cfi_signal_frame", |a, _| a.advance().map(|open| open.frame.is_signal_frame = true)),
    (".cfi_personality", |a, c| {
        pointer(a, c).and_then(|p| a.open_frame().map(|open| open.frame.personality = p))
    }),
    (".cfi_lsda", |a, c| {
        pointer(a, c).and_then(|p| a.open_frame().map(|open| open.frame.lsda = p))
    }),
];

/// The encoding of a pointer that is not there.
const OMITTED: i64 = 0xFF;

/// A frame, and what its later directives depend on.
pub(crate) struct Procedure {
    pub frame: Frame,
    pub wanted: Wanted,
    last_rule: Position,
    cfa_offset: i64,
    remembered: Vec<i64>,
}

/// Which sections a frame goes into.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    pub for_exceptions: bool,
    pub for_debuggers: bool,
}

#[derive(Default)]
pub(crate) struct Frames {
    pub procedures: Vec<Procedure>,
    /// The procedure that is open in each subsection.
    pub open: HashMap<Place, usize>,
    wanted: Option<Wanted>,
}

impl Frames {
    pub fn format(options: &Options) -> FrameFormat {
        let data_alignment = if options.is_i386() { -4 } else { -8 };
        FrameFormat {
            address_size: options.address_size(),
            data_alignment,
            cie_version: options.cie_version,
        }
    }
}

impl<'a> Assembler<'a> {
    fn open_frame(&mut self) -> Outcome<&mut Procedure> {
        let index = self.frames.open.get(&self.place());
        let index = index.ok_or_else(|| {
            Diagnostic::error("there is no .cfi_startproc for this in this section")
        })?;
        Ok(&mut self.frames.procedures[*index])
    }

    /// Brings the open frame up to here.
    fn advance(&mut self) -> Outcome<&mut Procedure> {
        let to = self.builder.position();
        let open = self.open_frame()?;
        let from = std::mem::replace(&mut open.last_rule, to);
        if from != to {
            open.frame.rules.push(Rule::Advance { from, to });
        }
        Ok(open)
    }

    fn rule(
        &mut self,
        cursor: &mut Cursor,
        read: fn(&mut Assembler<'a>, &mut Cursor) -> Outcome<Rule>,
    ) -> Outcome {
        let rule = read(self, cursor)?;
        self.add_rule(rule)
    }

    fn add_rule(&mut self, rule: Rule) -> Outcome {
        let unit = -Frames::format(self.options).data_alignment;
        let open = self.advance()?;
        match rule {
            Rule::DefineCfa(_, offset) | Rule::CfaOffset(offset) => open.cfa_offset = offset,
            Rule::Offset(_, offset) | Rule::ValueOffset(_, offset) if offset % unit != 0 => {
                return Err(Diagnostic::error(format!(
                    "the offset {offset} is not a multiple of {unit}"
                )));
            }
            Rule::RememberState => open.remembered.push(open.cfa_offset),
            Rule::RestoreState => {
                let missing = || Diagnostic::error("there is no .cfi_remember_state for this");
                open.cfa_offset = open.remembered.pop().ok_or_else(missing)?;
            }
            _ => {}
        }
        open.frame.rules.push(rule);
        Ok(())
    }

    /// A register, by its name or its DWARF number.
    fn column(&mut self, cursor: &mut Cursor) -> Outcome<u32> {
        let mut after = *cursor;
        after.eat(b'%');
        let number = match self.dialect.dwarf_register(&mut after) {
            Some(number) => {
                *cursor = after;
                number.into()
            }
            None if let Some(register) = self.register(cursor)? => {
                register.dwarf_number(self.dialect.is_64_bit()).map_or(-1, i64::from)
            }
            None => self.absolute(cursor)?,
        };
        u32::try_from(number)
            .map_err(|_| Diagnostic::error("this is not a register that DWARF has a number for"))
    }

    fn next_number(&mut self, cursor: &mut Cursor) -> Outcome<i64> {
        cursor.expect(b',')?;
        self.absolute(cursor)
    }
}

fn sections(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let mut wanted = Wanted { for_exceptions: false, for_debuggers: false };
    while !cursor.at_end() {
        if cursor.eat_word(".eh_frame") {
            wanted.for_exceptions = true;
        } else if cursor.eat_word(".debug_frame") {
            wanted.for_debuggers = true;
        } else {
            return Err(cursor.expected(".eh_frame or .debug_frame"));
        }
        cursor.eat(b',');
    }
    let frames = &mut assembler.frames;
    if wanted.for_exceptions
        && frames.procedures.last().is_some_and(|last| !last.wanted.for_exceptions)
    {
        return Err(Diagnostic::error("earlier frames have gone without .eh_frame"));
    }
    frames.wanted = Some(wanted);
    Ok(())
}

/// .cfi_startproc ["simple"]
fn start(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let span = assembler.keyword;
    if let Ok(open) = assembler.open_frame() {
        return Err(Diagnostic::error("a frame is open already")
            .also(open.frame.span, "this has no .cfi_endproc"));
    }
    let here = assembler.builder.position();
    let stack_pointer = if assembler.dialect.is_64_bit() { 7 } else { 4 };
    let return_column = if assembler.options.is_i386() { 8 } else { 16 };
    let (rules, personality, lsda) = (Vec::with_capacity(12), None, None);
    let frame = Frame {
        start: here,
        end: here,
        span,
        rules,
        return_column,
        is_signal_frame: false,
        personality,
        lsda,
    };
    let (place, frames) = (assembler.place(), &mut assembler.frames);
    let wanted = frames.wanted.unwrap_or(Wanted { for_exceptions: true, for_debuggers: false });
    frames.open.insert(place, frames.procedures.len());
    frames.procedures.push(Procedure {
        frame,
        wanted,
        last_rule: here,
        cfa_offset: 0,
        remembered: Vec::new(),
    });
    if !cursor.eat_word("simple") {
        // A call has just pushed the return address.
        let slot = Frames::format(assembler.options).data_alignment;
        assembler.add_rule(Rule::DefineCfa(stack_pointer, -slot))?;
        assembler.add_rule(Rule::Offset(return_column, slot))?;
    }
    Ok(())
}

fn end(assembler: &mut Assembler, _: &mut Cursor) -> Outcome {
    let (here, place) = (assembler.builder.position(), assembler.place());
    assembler.open_frame()?.frame.end = here;
    assembler.frames.open.remove(&place);
    Ok(())
}

/// pointer = "0xff" | encoding "," expression
fn pointer(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome<Option<Pointer>> {
    let encoding = assembler.absolute(cursor)?;
    if encoding == OMITTED {
        return Ok(None);
    }
    cursor.expect(b',')?;
    Pointer::new(encoding, assembler.expression(cursor)?).map(Some)
}

fn encoded_address(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome<Rule> {
    let register = assembler.column(cursor)?;
    cursor.expect(b',')?;
    let pointer = pointer(assembler, cursor)?
        .ok_or_else(|| Diagnostic::error("the address cannot be left out"))?;
    Ok(Rule::Address(register, pointer))
}
