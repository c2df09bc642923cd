//! Directives about the processor and the syntax of its instructions.

use tenon_source::Diagnostic;
use tenon_x86::Mode;

use super::Table;
use crate::assembler::{Assembler, Outcome};
use crate::cursor::Cursor;
use crate::instruction::Dialect;

pub(super) const TABLE: Table = &[
    (".code16", |a, _| mode(a, Mode::Bits16, false)),
    (".code16gcc", |a, _| mode(a, Mode::Bits16, true)),
    (".code32", |a, _| mode(a, Mode::Bits32, false)),
    (".code64", |a, _| mode(a, Mode::Bits64, false)),
    (".intel_syntax", |a, c| syntax(a, true, c)),
    (".att_syntax", |a, c| syntax(a, false, c)),
    (".intel_mnemonic", |a, _| change(a, |dialect| dialect.has_intel_mnemonics = true)),
    (".att_mnemonic", |a, _| change(a, |dialect| dialect.has_intel_mnemonics = false)),
    (".allow_index_reg", |a, _| change(a, |dialect| dialect.has_index_registers = true)),
    (".disallow_index_reg", |a, _| change(a, |dialect| dialect.has_index_registers = false)),
    (".noopt .optim", super::ignore),
    (".sse_check", |_, c| checks(&["none"], c)),
    (".operand_check", |_, c| checks(&["none", "warning"], c)),
    (".arch", architecture),
];

/// A change of processor takes about as long as reading so many bytes.
const ARCHITECTURE_COST: usize = 16 << 10;

fn change(assembler: &mut Assembler, change: impl FnOnce(&mut Dialect)) -> Outcome {
    change(&mut assembler.dialect);
    assembler.dialect.settle();
    Ok(())
}

fn mode(assembler: &mut Assembler, mode: Mode, wide_stack: bool) -> Outcome {
    if mode != Mode::Bits16 && assembler.dialect.processor.is_before_386() {
        return Err(Diagnostic::error("the chosen processor has only 16-bit mode"));
    }
    change(assembler, |dialect| {
        (dialect.settings.mode, dialect.settings.wide_stack) = (mode, wide_stack)
    })
}

fn syntax(assembler: &mut Assembler, is_intel: bool, cursor: &mut Cursor) -> Outcome {
    let is_bare = !cursor.eat_word("prefix") && cursor.eat_word("noprefix");
    change(assembler, |dialect| {
        (dialect.is_intel, dialect.has_bare_registers) = (is_intel, is_bare)
    })
}

/// Takes the levels of checking that turn no instruction into an error.
fn checks(levels: &[&str], cursor: &mut Cursor) -> Outcome {
    if levels.iter().any(|level| cursor.eat_word(level)) {
        Ok(())
    } else {
        Err(cursor.expected(&levels.join(" or ")))
    }
}

/// .arch ("push" | "pop" | "." extension | processor ["," ("jumps" | "nojumps")])
fn architecture(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    if assembler.macros.is_expanding() {
        assembler.spend_more(ARCHITECTURE_COST)?;
    }
    let is_64_bit = assembler.dialect.is_64_bit();
    let Dialect { processor, saved_processors, settings, .. } = &mut assembler.dialect;
    match cursor.word() {
        b"" => return Err(cursor.expected("a processor or an extension")),
        b"push" => saved_processors.push((processor.clone(), *settings)),
        b"pop" => {
            let missing = || Diagnostic::error("there is no .arch push for this");
            let (saved, then) = saved_processors.pop().ok_or_else(missing)?;
            if (then.mode, then.wide_stack) != (settings.mode, settings.wide_stack) {
                return Err(Diagnostic::error("the .arch push for this was in another mode"));
            }
            *processor = saved;
        }
        [b'.', extension @ ..] => processor.extend(extension)?,
        name => {
            processor.choose(name, is_64_bit)?;
            // From the 386 on, no jump is made of two, and so the choice means nothing.
            let has_choice = |cursor: &mut Cursor| {
                cursor.eat_word("jumps")
                    || (!processor.is_before_386() && cursor.eat_word("nojumps"))
            };
            if cursor.eat(b',') && !has_choice(cursor) {
                return Err(cursor.expected("jumps"));
            }
        }
    }
    Ok(())
}

impl Assembler<'_> {
    pub fn choose_processor_from_options(&mut self) {
        let (options, processor) = (self.options, &mut self.dialect.processor);
        let tuned = options.tuning.iter().try_for_each(|name| processor.tune(name.as_bytes()));
        let mut names = options.processor.iter().flat_map(|names| names.split('+').enumerate());
        let chosen = names.try_for_each(|(index, name)| match (index, name) {
            (0, "") => Ok(()),
            (0, _) => processor.choose(name.as_bytes(), !options.is_i386()),
            _ => processor.extend(name.as_bytes()),
        });
        self.diagnostics.report(tuned.and(chosen));
    }
}
