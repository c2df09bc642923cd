//! The lines of `forms`, mutated. Where both assemblers take one, the bytes must agree.

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::Assembler;
use super::forms::{Batch, LINES_PER_FILE, lines, table};
use crate::conform::mutation::{Mutator, Taken, Vocabulary, judge};
use crate::conform::{Setup, Tally};
use crate::project::in_parallel;

const MOST_LENIENT: f64 = 0.02;

const NASM: Vocabulary = Vocabulary {
    marks: ("", ""),
    prefixes: "lock rep repne o16 o32 o64 a16 a32 a64 osp asp cs ds fs bnd nobnd xacquire xrelease \
        wait {rex} {vex} {vex2} {vex3} {evex}",
    keywords: "[ ] ( ) , - + * _ : fs: ds: es: +bx +si +eax +ebp +rsp +r13 *2 *1 -eax {k1} {z} \
        {1to4} {1to16} ,{sae} byte_ word_ dword_ qword_ tword_ oword_ yword_ far_ near_ short_ \
        strict_ to_ rel_ abs_ nosplit_ a32_",
    operators: "+ + - - * / // % %% << >> >>> & | ^ == != < > <= >= && || ^^",
    terms: "before after small $ $$ 17q 101b 0ffh $10 1_0 'a' 'abc' `\\n` 1.5 1e-40 0x1p-3 eax rbx",
    data: "db dw dd dq dt do",
};

pub fn mutated(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let (table, modes) = (table()?, [(64, "-Ox"), (32, "-Ox"), (16, "-Ox"), (64, "-O0")]);
    for taken in in_parallel(&modes, |&(bits, level)| taken(setup, &table, bits, level)) {
        judge(&taken?, MOST_LENIENT, setup, tally);
    }
    Ok(())
}

fn taken(
    setup: &Setup,
    table: &str,
    bits: u32,
    level: &'static str,
) -> Result<Vec<Taken<Vec<u8>>>> {
    let mut random = Rng::with_seed(setup.seed);
    let lines = &lines(table, bits, &mut random);
    let (mut mutator, mut taken) = (Mutator { random, vocabulary: &NASM, lines }, Vec::new());
    for _ in 0..if setup.is_thorough { 200 } else { 10 } {
        let lines = std::iter::repeat_with(|| mutator.line()).filter(|line| !may_differ(line));
        let mut batch = Batch { bits, level, lines: lines.take(LINES_PER_FILE).collect() };
        let actual = batch.encode(Assembler::Tenon, setup)?;
        batch.lines.iter_mut().zip(&actual).filter(|it| it.1.is_none()).for_each(|it| it.0.clear());
        // NASM gives up at some lines with no word of which.
        let Ok(expected) = batch.encode(Assembler::Nasm, setup) else { continue };
        for ((line, expected), actual) in batch.lines.iter().zip(expected).zip(actual) {
            let name = format!("bits {bits} {level}: {line}");
            if expected.is_some() || !may_be_taken(line) {
                taken.extend(actual.map(|actual| Taken { name, actual, expected }));
            }
        }
    }
    ensure!(!taken.is_empty(), "NASM fails on every batch");
    Ok(taken)
}

/// Whether a line has a size before a vector register or a sign before a string, which the manual
/// says that tenon alone takes.
fn may_be_taken(line: &str) -> bool {
    let line = line.replace(' ', "");
    let has = |first: &str, second: &str| line.contains(&format!("{first}{second}"));
    ["mm", "xmm", "ymm", "zmm", "tmm", "k"]
        .iter()
        .any(|name| has("word", name) || has("byte", name))
        || ["'", "`"].iter().any(|quote| has("-", quote) || has("+", quote))
}

/// NASM leaves out an address that is subtracted from a register.
fn may_differ(line: &str) -> bool {
    let line = line.replace(['(', '+', ' '], "");
    line.contains('[') && (line.contains("-$") || line.contains("-before"))
}
