//! Random scripts of the kind that kernels and boot loaders have. Each must give GNU ld's image, its
//! symbols and its load addresses.

use std::fmt::Write;
use std::fs;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::shell;
use crate::conform::{Setup, Tally};
use crate::corpus::link::install;

const SCRIPTS: u64 = 150;

const SECTIONS: &[(&str, &str)] = &[
    (".boot", "ax"),
    (".text", "ax"),
    (".text.startup", "ax"),
    (".rodata", "a"),
    (".rodata.table", "a"),
    ("calls", "a"),
    (".data", "aw"),
    (".data.more", "aw"),
    (".bss", "aw"),
];

/// What is known of a link: its image, its symbols, and where each section runs and is loaded.
const VIEW: &str = "objcopy -O binary out image; od -Ax -tx1 image; nm -g out | cut -d' ' -f1,3; \
                    objdump -hw out | awk '/ALLOC/ && $3 !~ /^0*$/ { print $2, $3, $4, /LOAD/ ? $5 : 0 }' | sort";

pub fn layouts(setup: &Setup, tally: &mut Tally) -> Result<()> {
    install(setup.tenon, setup.scratch)?;
    for seed in 0..SCRIPTS {
        let mut random = Rng::with_seed(seed);
        let (width, emulation) = if random.bool() { (32, "i386") } else { (64, "x86_64") };
        let script = script(&mut random);
        fs::write(setup.scratch.join("script"), &script)?;
        fs::write(setup.scratch.join("a.s"), source("_start", &mut random))?;
        fs::write(setup.scratch.join("b.s"), source("other", &mut random))?;
        shell(setup, &format!("as --{width} a.s -o a.o; as --{width} b.s -o b.o"))?;
        let flag = pick(&mut random, &["", "", "-n", "-N", "--gc-sections"]);
        let view = |ld| {
            shell(
                setup,
                &format!("{ld} -m elf_{emulation} {flag} -T script a.o b.o -o out; {VIEW}"),
            )
        };
        let Ok(theirs) = view("ld") else { continue };
        tally.case(format!("seed {seed}, with {flag}:\n{script}"), || {
            let ours = view("./ld")?;
            let apart = |one: &str, other: &str| {
                one.lines()
                    .filter(|&line| !other.lines().any(|same| same == line))
                    .take(6)
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            ensure!(
                ours == theirs,
                "tenon has {}\nGNU ld has {}",
                apart(&ours, &theirs),
                apart(&theirs, &ours)
            );
            Ok(())
        });
    }
    Ok(())
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn source(entry: &str, random: &mut Rng) -> String {
    let mut text = format!(
        ".globl {entry}\n{entry}: .long other, {entry}_common\n.comm {entry}_common, 24, 8\n"
    );
    for (number, (name, flags)) in SECTIONS.iter().enumerate() {
        let (alignment, size) = (1 << random.u8(..6), random.u8(1..40));
        let fill = if *name == ".bss" { 0 } else { number + 1 };
        if random.u8(..4) > 0 {
            _ = writeln!(
                text,
                ".text\n.long {entry}{number}\n.section {name}, \"{flags}\"\n.balign {alignment}, 0"
            );
            _ = writeln!(text, ".globl {entry}{number}\n{entry}{number}: .fill {size}, 1, {fill}");
        }
    }
    text
}

fn script(random: &mut Rng) -> String {
    let (mut text, style) = (String::from("ENTRY(_start)\n"), random.u8(..4));
    if style == 0 {
        text += "MEMORY { rom (rx) : ORIGIN = 0x8000, LENGTH = 32K  ram (w) : ORIGIN = 0x40000, LENGTH = 64K }\n";
    }
    let start =
        pick(random, if style == 1 { &["0x40100000"] } else { &["0x7c00", "1M", "0x1234", "0"] });
    _ = writeln!(text, "SECTIONS {{\n. = {start};\nfirst = .;");
    for (number, name) in [".boot", ".text", ".rodata", ".data", ".bss"].into_iter().enumerate() {
        // Without a rule, GNU ld may make two sections named .bss, in two regions.
        let is_needed = name == ".text" || name == ".bss" && style == 0;
        if !is_needed && random.u8(..5) == 0 {
            continue;
        }
        text += pick(random, &["", "", ". = ALIGN(4K);\n", ". = ALIGN(16);\n", ". += 0x30;\n"]);
        let address = if style == 0 {
            ""
        } else {
            pick(random, &["", "", "", "ALIGN(4K)", "BLOCK(64)", "."])
        };
        let kind = if name == ".bss" { pick(random, &["", "(NOLOAD)"]) } else { "" };
        let mut heading =
            String::from(pick(random, &["", "", "ALIGN(4K)", "ALIGN(8)", "SUBALIGN(4)"]));
        if style == 1 && (number < 2 || random.bool()) {
            heading.insert_str(0, &format!("AT(ADDR({name}) - 0x40000000) "));
        }
        let gap = if name == ".bss" { ". += 3;" } else { ". += 3; BYTE(7)" };
        let before = pick(random, &["", "", ". = ALIGN(8);", gap, "b.o(@)"]).replace('@', name);
        let patterns =
            pick(random, &["*(@)", "*(@*)", "*(@) *(@.*)", "KEEP(*(@ @.*))", "*(SORT(@*))"]);
        let after = match name {
            ".bss" => pick(random, &["", "*(COMMON)", "*(COMMON) . += 4K;"]),
            _ => pick(
                random,
                &[
                    "",
                    "",
                    "LONG(first)",
                    ". = ALIGN(64);",
                    ". = 510; SHORT(0xaa55)",
                    "KEEP(*(calls))",
                ],
            ),
        };
        let ending = match style {
            0 if number < 3 => "> rom",
            0 => pick(random, &["> ram", "> ram AT> rom"]),
            _ => pick(random, &["", "", "=0x90"]),
        };
        let contents = format!(
            "start{number} = .; {before} {} {after} end{number} = .;",
            patterns.replace('@', name)
        );
        _ = writeln!(text, "{name} {address} {kind} : {heading} {{ {contents} }} {ending}");
        _ = writeln!(text, "size{number} = SIZEOF({name}); after{number} = .;");
    }
    text + "last = .;\n}\n"
}
