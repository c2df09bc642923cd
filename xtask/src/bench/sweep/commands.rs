//! What the sweep times.

use crate::corpus::routines::{GNU, HACK, IC, Language, NASM, RULES, SIC};

/// `P` is the program and `BAD` the same with mistakes. A command may use what an earlier one wrote.
pub const COMMANDS: &[(&Language, &[&str])] = &[
    (
        &SIC,
        &[
            "asm P -o p.obj",
            "asm P -o x -l y",
            "asm P -o x --explain",
            "asm P -o x --one-pass",
            "asm P -E",
            "asm P -o x -f bin",
            "asm P -o x -f ihex",
            "asm P -o x -f srec",
            "asm P -o x -f readmemh",
            "asm P -o x -f readmemb",
            "asm P -o x -f logisim",
            "link p.obj -o x --map y",
            "dis p.obj",
            "run P",
            "run P --trace",
            "run P --profile",
            "debug P -e continue -e reverse-continue",
            "test p.tst",
            "check BAD",
        ],
    ),
    (
        &HACK,
        &[
            "asm P -o p.hack",
            "asm P -o x -l y",
            "asm P -o x --explain",
            "dis p.hack",
            "run P --screen x",
            "run P --trace",
            "run P --profile",
            "debug P -e continue -e reverse-continue",
            "check BAD",
        ],
    ),
    (
        &GNU,
        &[
            "as P -o p.o",
            "asm P -o x",
            "asm P -o x -g",
            "as --gstabs --compress-debug-sections P -o x",
            "asm P -o x -l y",
            "asm P -o x --explain",
            "asm P -o x -f bin",
            "dis p.o",
            "dis p.o --intel",
            "ld p.o -o x",
            "ld -r p.o -o x",
            "ld -shared -Bsymbolic p.o -o x",
            "link P -o x --map y",
            "run P",
            "debug P -e continue",
            "check BAD",
            "check BAD --message-format json",
        ],
    ),
    (
        &NASM,
        &[
            "nasm -f elf64 P -o p.o",
            "nasm -f elf64 -g P -o x",
            "nasm -f elf64 P -o x -l y",
            "nasm -e P",
            "nasm -f win64 P -o x",
            "nasm -f macho64 P -o x",
            "nasm -f bin P -o x",
            "asm P -o x --explain",
            "dis p.o --syntax nasm",
            "run P",
            "check BAD",
        ],
    ),
    (
        &RULES,
        &[
            "customasm P -q -o p.bin",
            "customasm P -q -f annotated -o x",
            "asm P -o x -l y",
            "asm P -o p.obj -f obj",
            "link p.obj -o x",
            "dis p.bin -m rv32i",
            "asm P -o x --explain",
            "asm P -o x -f ihex",
            "run P",
            "run P --trace",
            "debug P -e continue -e reverse-continue",
            "check BAD",
        ],
    ),
    (
        &IC,
        &[
            "check P",
            "compile P -o x",
            "compile P -o x -O0",
            "compile P -o x -g",
            "compile P -o x -S",
            "compile P --emit tokens",
            "compile P --emit ast",
            "compile P --emit symbols",
            "compile P --emit ir",
            "compile P --emit passes",
            "compile P --emit cfg",
            "compile P --emit liveness",
            "compile P --emit interference",
            "compile P --emit frames",
            "run P",
            "run P --interpret",
            "check BAD",
        ],
    ),
];

/// The tools that take the arguments of a drop-in command. One that is not installed, or that
/// refuses the job, is left out.
pub const PEERS: &[(&str, &[&str])] = &[
    ("as", &["as"]),
    ("nasm", &["nasm", "yasm"]),
    ("ld", &["ld", "ld.lld", "mold --no-fork", "wild --no-fork"]),
    ("customasm", &["customasm --iters=1000"]),
];

/// Each is the first request to a server that has shown its diagnostics.
pub const REQUESTS: &[&str] =
    &["hover", "completion", "references", "rename", "documentSymbol", "semanticTokens/full"];
