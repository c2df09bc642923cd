//! Directives about the processor and the syntax of its instructions.

use tenon_source::{Diagnostic, shown};
use tenon_x86::{Mode, Nops};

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

/// The processors that `.arch` can name, by whether they have the long no-op.
const OLD_PROCESSORS: &str = "generic32 i386 i486 i586 i686 pentium iamcu k6 k6_2";
const NEW_PROCESSORS: &str = "generic64 pentiumpro pentiumii pentiumiii pentium4 prescott nocona core \
    core2 corei7 athlon opteron k8 amdfam10 bdver1 bdver2 bdver3 bdver4 znver1 znver2 znver3 znver4 \
    btver1 btver2";

fn change(assembler: &mut Assembler, change: impl FnOnce(&mut Dialect)) -> Outcome {
    change(&mut assembler.dialect);
    assembler.dialect.settle();
    Ok(())
}

fn mode(assembler: &mut Assembler, mode: Mode, wide_stack: bool) -> Outcome {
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

fn architecture(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let name = cursor.word();
    let is_in = |list: &str| list.split_ascii_whitespace().any(|listed| listed.as_bytes() == name);
    assembler.dialect.nops = match name {
        b".nop" => Nops::Long,
        [b'.', rest @ ..] if !rest.starts_with(b"no") => assembler.dialect.nops,
        b"default" => Dialect::new(assembler.options).nops,
        _ if is_in(OLD_PROCESSORS) => Nops::Bits32,
        _ if is_in(NEW_PROCESSORS) => Nops::Long,
        _ => {
            return Err(Diagnostic::error(format!("tenon does not support .arch {}", shown(name))));
        }
    };
    Ok(())
}
