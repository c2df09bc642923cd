//! The lines of `forms`, mutated. Where both assemblers take one, bytes and relocations must agree.

use anyhow::Result;
use fastrand::Rng;

use super::Assembler;
use super::forms::{BATCH, Batch, DIALECTS, is_unknown, lines};
use crate::conform::mutation::{Mutator, Taken, Vocabulary, judge};
use crate::conform::{Setup, Tally};
use crate::project::in_parallel;

/// The share of the lines that tenon takes with no word of it, and GNU as may refuse.
const MOST_LENIENT: f64 = 0.01;

const ATT: Vocabulary = Vocabulary {
    marks: ("%", "$"),
    prefixes: "lock rep repne data16 data32 addr16 addr32 rex rex64 rex.b rex.wrx cs ds fs notrack \
        bnd xacquire xrelease wait {disp8} {disp16} {disp32} {load} {store} {rex} {vex} {vex3} {evex}",
    keywords: "* $ ( ) , - + _ %fs: %ds: %es: %ss: (%rip) (,1) (%bx) (%eax) ,%riz ,%eiz ,2 {%k1} {z} \
        {1to4} {1to16} {sae}, @PLT @GOTPCREL @GOTOFF @GOT @tpoff @SIZE",
    operators: "+ + - - * / % << >> & | ^ ! == != <> < > <= >= && ||",
    terms: "elsewhere other . 017 0b101 'a' 1.5 0f1e10 1e-40 _GLOBAL_OFFSET_TABLE_",
    data: ".byte .word .long .quad .octa .sleb128 .uleb128 .float .double .tfloat .hfloat",
};

const INTEL: Vocabulary = Vocabulary {
    marks: ("", ""),
    keywords: "[ ] ( ) , - + * _ : fs: ds: es: ss: flat: [rip] [bx] [eax] [4] +riz *2 +rsp +ebp +si \
        {k1} {z} {1to4} {sae} byte_ptr_ word_ptr_ dword_ptr_ qword_ptr_ fword_ptr_ tbyte_ptr_ \
        xmmword_ptr_ far_ptr_ near_ptr_ dword_bcst_ offset_ short_ dword_ @PLT @GOTPCREL @GOTOFF",
    operators: "+ + - - * / % << >> & | ^ shl shr mod and or xor eq ne lt ge",
    terms: "elsewhere other . $ 017 0b101 10h 0ffh 'a' dword eax rbx",
    ..ATT
};

pub fn mutated(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let taken = in_parallel(&DIALECTS, |&(mode, is_intel)| taken(setup, mode, is_intel));
    let taken: Vec<_> = taken.into_iter().collect::<Result<_>>()?;
    judge(&taken.into_iter().flatten().collect::<Vec<_>>(), MOST_LENIENT, setup, tally);
    Ok(())
}

fn taken(setup: &Setup, mode: u8, is_intel: bool) -> Result<Vec<Taken<String>>> {
    let (batch, lines) = (Batch::new(setup, mode, is_intel), &lines(mode, is_intel));
    let vocabulary = if is_intel { &INTEL } else { &ATT };
    let mut mutator = Mutator { random: Rng::with_seed(setup.seed), vocabulary, lines };
    let mut taken = Vec::new();
    for _ in 0..if setup.is_thorough { 200 } else { 10 } {
        let lines = std::iter::repeat_with(|| mutator.line());
        let mut lines: Vec<_> = lines.filter(|line| !may_differ(line)).take(BATCH).collect();
        let actual = batch.results(Assembler::Tenon, &lines)?;
        lines.iter_mut().zip(&actual).filter(|it| it.1.is_err()).for_each(|it| it.0.clear());
        let expected = batch.results(Assembler::Gnu, &lines)?;
        for ((line, expected), actual) in lines.iter().zip(expected).zip(actual) {
            if let (Ok(actual), false) = (actual, is_unknown(&expected)) {
                let name = format!("{} {line}", batch.header);
                taken.push(Taken { name, actual, expected: expected.ok() });
            }
        }
    }
    Ok(taken)
}

/// Whether the manual says that the line may get another encoding.
fn may_differ(line: &str) -> bool {
    (line.starts_with(".sleb128") && line.contains(['-', '~'])) || line.contains("(,1)")
}
