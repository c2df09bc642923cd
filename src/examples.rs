//! The programs that `tenon open` offers when no file is named. They are here, and not in the
//! workbench, because a crate's package holds only the files under its own folder.

use tenon_workbench::Example;

macro_rules! examples {
    ($($machine:literal $title:literal $about:literal $folder:literal [$($name:literal)*];)*) => {
        &[$(Example {
            machine: $machine,
            title: $title,
            about: $about,
            files: &[$(($name, include_str!(concat!("../examples/", $folder, "/", $name))),)*],
        },)*]
    };
}

pub const EXAMPLES: &[Example] = examples![
    "SIC/XE" "Primes" "Three modules, linked and loaded" "sic/primes" ["main.asm" "print.asm" "sieve.asm"];
    "SIC/XE" "Shout" "Reads what you type, and answers in capitals" "sic" ["shout.asm"];
    "SIC/XE" "Typewriter" "The keyboard and both of SicTools' screens" "sic" ["typewriter.asm"];
    "SIC/XE" "Mistakes" "Three errors for you to mend" "sic" ["mistakes.asm"];
    "Hack" "Sierpinski" "A triangle, drawn pixel by pixel" "hack" ["sierpinski.asm"];
    "Hack" "Sketch" "Draw with the arrow keys" "hack" ["sketch.asm"];
    "Hack" "Euclid" "Set R0 and R1, and find their common divisor" "hack" ["gcd.asm"];
    "x86-64" "Hello, in GNU syntax" "Two system calls, on the real processor" "x86" ["hello.s"];
    "x86-64" "Hello, in NASM's" "The same, as NASM spells it" "nasm" ["hello.asm"];
    "x86-64" "Factorial" "Recursion, to watch on the stack" "x86" ["factorial.s"];
    "x86-64" "Average" "Calls the C library, and divides by zero" "x86" ["average.s"];
    "Described CPUs" "6502" "Fibonacci numbers in decimal mode" "rules" ["6502.asm"];
    "Described CPUs" "RISC-V" "Recursion on RV32I" "rules" ["rv32i.asm"];
    "IC" "A compiler at work" "Every stage, from tokens to assembly" "ic" ["factorial.ic"];
];
