//! Every row of NASM's instruction table, with operands chosen at random, in each mode.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::Assembler;
use crate::conform::{Setup, Tally};
use crate::corpus::nasm;
use crate::project::in_parallel;

/// Each line gets so many bytes of the output. A file has no more lines than tenon reports errors.
const SLOT: usize = 24;
pub(super) const LINES_PER_FILE: usize = 100;

/// The share of the lines that NASM takes and tenon may refuse.
const MOST_REFUSED: f64 = 0.01;

/// NASM 2.16.01 gives these, or one of their forms, other bytes than the processors' manuals do,
/// and tenon follows the manuals. So it is with many rows of AVX512-FP16.
const MISENCODED: &str = "enqcmd enqcmds ptwrite vcvtneps2bf16";

const CONDITIONS: &str =
    "a ae b be c e g ge l le na nae nb nbe nc ne ng nge nl nle no np ns nz o p pe po s z";

const NUMBERS: &str = "0 1 2 7 127 128 255 -1 -128 -129 0x1234 0xff80 0xffff 0x12345678 0xffffff80 \
    0xffffffff -0x80000000 0x123456789a before after after-before small";

const DISPLACEMENTS: &str = "+0 +1 +4 +8 -8 +16 +64 +127 +128 -128 -129 +512 -1024 +4096 +8128 +0x12345 \
    +before +after +small +2+2";

pub(super) struct Batch {
    pub bits: u32,
    pub level: &'static str,
    pub lines: Vec<String>,
}

pub fn forms(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let table = table()?;
    let (mut random, mut batches) = (Rng::with_seed(6), Vec::new());
    let rounds = if setup.is_thorough { 12 } else { 1 };
    for (bits, level) in
        [(64, "-Ox"), (64, "-Ox"), (32, "-Ox"), (16, "-Ox"), (64, "-O0"), (16, "-O1")]
            .repeat(rounds)
    {
        let lines = lines(&table, bits, &mut random);
        batches.extend(lines.chunks(LINES_PER_FILE).map(|lines| Batch {
            bits,
            level,
            lines: lines.to_vec(),
        }));
    }
    let encode = |batch: &Batch| {
        Ok([batch.encode(Assembler::Nasm, setup)?, batch.encode(Assembler::Tenon, setup)?])
    };
    for (batch, encodings) in batches.iter().zip(in_parallel::<_, Result<_>>(&batches, encode)) {
        let [expected, actual] = encodings?;
        for (line, pair) in batch.lines.iter().zip(expected.into_iter().zip(actual)) {
            let name = format!("bits {} {}: {line}", batch.bits, batch.level);
            match pair {
                (None, _) => {}
                (Some(_), None) => tally.refused(name),
                (Some(expected), Some(actual)) => {
                    tally.case(name, || {
                        ensure!(expected == actual, "expected {expected:02x?}, got {actual:02x?}");
                        Ok(())
                    });
                }
            }
        }
    }
    tally.allow_refusals(MOST_REFUSED);
    Ok(())
}

pub(super) fn table() -> Result<String> {
    Ok(fs::read_to_string(nasm::own_source()?.join("x86/insns.dat"))?)
}

/// A line for each row.
pub(super) fn lines(table: &str, bits: u32, random: &mut Rng) -> Vec<String> {
    let mut writer = Writer { random, bits };
    table.lines().filter_map(|row| writer.line(row)).collect()
}

impl Batch {
    /// The bytes of each line that the assembler takes.
    pub fn encode(&self, assembler: Assembler, setup: &Setup) -> Result<Vec<Option<Vec<u8>>>> {
        let (file, mut refused) =
            (tempfile::NamedTempFile::new_in(setup.scratch)?, BTreeSet::new());
        let output = file.path().with_extension("bin");
        loop {
            fs::write(file.path(), self.source(&refused))?;
            let run = assembler
                .command(setup)
                .args([self.level, "-w-all"])
                .arg(file.path())
                .arg("-o")
                .arg(&output)
                .output()?;
            if run.status.success() {
                break;
            }
            let (errors, count) = (String::from_utf8_lossy(&run.stderr), refused.len());
            let path = file.path().to_string_lossy();
            let places = errors.split(&*path).skip(1);
            let numbers = places.filter_map(|place| place.split(':').nth(1)?.parse::<usize>().ok());
            refused.extend(numbers.filter_map(|number| Some(number.checked_sub(3)? / 2)));
            ensure!(refused.len() > count, "{assembler:?} fails at no new line: {errors}");
        }
        let trimmed = |slot: &[u8]| {
            slot[..slot.iter().rposition(|&byte| byte != 0xCC).map_or(0, |last| last + 1)].to_vec()
        };
        let bytes = fs::read(output)?;
        Ok(bytes
            .chunks(SLOT)
            .enumerate()
            .map(|(index, slot)| (!refused.contains(&index)).then(|| trimmed(slot)))
            .collect())
    }

    fn source(&self, refused: &BTreeSet<usize>) -> String {
        let mut text = format!("[bits {}]\nbefore:\n", self.bits);
        for (index, line) in self.lines.iter().enumerate() {
            let line = if refused.contains(&index) { "" } else { line };
            text += &format!("{line}\ntimes {}-($-$$) db 0xcc\n", (index + 1) * SLOT);
        }
        text + "after:\nsmall equ 5\n"
    }
}

struct Writer<'a> {
    random: &'a mut Rng,
    bits: u32,
}

impl Writer<'_> {
    fn pick(&mut self, words: &str) -> String {
        let words: Vec<_> = words.split_whitespace().collect();
        words[self.random.usize(..words.len())].into()
    }

    fn one_in(&mut self, chance: u8) -> bool {
        self.random.u8(..chance) == 0
    }

    /// Whether a row is one that the manual of tenon lists as different or as refused.
    fn is_left_out(&self, row: &str) -> bool {
        let has_any = |words: &[&str]| words.iter().any(|word| row.contains(word));
        has_any(&["AVX512FP16", "OBSOLETE", "VMGEXIT", "JMPE"])
            || (row.starts_with('K') && row.contains(",ND"))
            || match self.bits {
                64 => has_any(&["CYRIX", "UMOV", "XBTS"]),
                32 => has_any(&[",reg64", "\treg64"]),
                _ => has_any(&[",reg64", "\treg64", "MPX"]),
            }
    }

    /// row = mnemonic operands encoding flags
    fn line(&mut self, row: &str) -> Option<String> {
        let mut columns = row.split_whitespace();
        let (name, operands) =
            (columns.next()?.replace("cc", &self.pick(CONDITIONS)).to_lowercase(), columns.next()?);
        let is_data = operands == "ignore" || name.starts_with("res") || name == "equ";
        if name.starts_with(';')
            || name.starts_with("hint_nop")
            || is_data
            || self.is_left_out(row)
            || MISENCODED.split(' ').any(|it| it == name)
        {
            return None;
        }
        let is_jump = row.contains(" rel");
        let mut written = Vec::new();
        for operand in operands.split(',').filter(|&operand| operand != "void") {
            if !(operand.contains('*') && self.one_in(3)) {
                let halves =
                    operand.split(':').map(|half| self.operand(&half.replace('*', ""), is_jump));
                written.push(halves.collect::<Vec<_>>().join(":"));
            }
        }
        let prefix = match self.one_in(8) {
            true => self.pick("lock rep repne fs cs o16 o32 o64 a16 a32 bnd xacquire xrelease {evex} {vex} {vex2} {vex3} {rex}"),
            false => String::new(),
        };
        Some(format!("{prefix} {name} {}", written.join(", ")))
    }

    fn operand(&mut self, operand: &str, is_jump: bool) -> String {
        let (kind, marks) = operand.split_once('|').unwrap_or((operand, ""));
        let stem = kind.trim_end_matches(|c: char| c.is_ascii_digit());
        let size = kind[stem.len()..].parse().unwrap_or(0);
        let element = marks.split('|').find_map(|mark| mark.strip_prefix('b')?.parse::<u32>().ok());
        let is_memory = stem.contains("mem") || (stem.ends_with("rm") && self.random.bool());
        let mut text = match element {
            Some(element) if is_memory && self.random.bool() => {
                format!("{}{}{{1to{}}}", self.size(element), self.address(stem), size / element)
            }
            _ if is_memory => {
                self.size(if size == 0 { self.random.clone().u32(1..=8) * 8 } else { size })
                    + &self.address(stem)
            }
            _ => self
                .register(kind, stem, size)
                .unwrap_or_else(|| self.immediate(stem, size, is_jump)),
        };
        for mark in marks.split('|') {
            match mark {
                "far" | "near" | "short" | "to" => text = format!("{mark} {text}"),
                "mask" if self.random.bool() => text += &format!("{{k{}}}", self.random.u8(1..8)),
                "z" if text.ends_with('}') && self.random.bool() => text += "{z}",
                "er" if !is_memory && self.random.bool() => {
                    text += &self.pick(",{rn-sae} ,{rd-sae} ,{ru-sae} ,{rz-sae}")
                }
                "sae" if !is_memory && self.random.bool() => text += ",{sae}",
                "rs4" if self.random.bool() => text += "+3",
                _ => {}
            }
        }
        text
    }

    /// The keyword for a size in bits, two times in three.
    fn size(&mut self, bits: u32) -> String {
        let keywords = [
            (8, "byte "),
            (16, "word "),
            (32, "dword "),
            (64, "qword "),
            (80, "tword "),
            (128, "oword "),
            (256, "yword "),
            (512, "zword "),
        ];
        let keyword = keywords.iter().find(|keyword| keyword.0 == bits).filter(|_| !self.one_in(3));
        keyword.map_or("", |keyword| keyword.1).into()
    }

    fn immediate(&mut self, stem: &str, size: u32, is_jump: bool) -> String {
        let number = match stem {
            _ if is_jump => self.pick("$ $+20 $-100 $+129 $+130 before after 0x1234"),
            "unity" => "1".into(),
            _ => self.pick(NUMBERS),
        };
        let size = if size == 0 && self.one_in(4) { 8 << self.random.u8(..4) } else { size };
        format!("{}{}{number}", if self.one_in(6) { "strict " } else { "" }, self.size(size))
    }

    fn register(&mut self, kind: &str, stem: &str, size: u32) -> Option<String> {
        let many = if self.bits == 64 { 8 << self.random.u8(..3) } else { 8 };
        let (name, count) = match stem {
            "reg" | "rm" => return Some(self.general(size)),
            "reg32na" => return Some(self.general(32)),
            "reg_sreg" => return Some(self.pick("es cs ss ds fs gs")),
            "xmm" => ("xmm", 1),
            "fpu" => ("st", 1),
            "fpureg" => ("st", 8),
            "reg_creg" => ("cr", 9),
            "reg_dreg" => ("dr", 8),
            "reg_treg" => ("tr", 8),
            "mmxreg" | "mmxrm" => ("mm", 8),
            "bndreg" => ("bnd", 4),
            "tmmreg" => ("tmm", 8),
            "kreg" | "krm" => return Some(format!("{}k{}", self.size(size), self.random.u8(..8))),
            _ if stem[1..].starts_with("mmr") => (&stem[..3], many),
            _ => return kind.strip_prefix("reg_").map(String::from),
        };
        Some(format!("{name}{}", self.random.u8(..count)))
    }

    fn general(&mut self, size: u32) -> String {
        if self.bits == 64 && self.one_in(3) {
            let end = ["b", "w", "d", ""][size.ilog2() as usize - 3];
            return format!("r{}{end}", self.random.u8(8..16));
        }
        let name = self.pick("ax ax cx dx bx sp bp si di");
        match size {
            8 => self.pick("al al cl dl bl ah bh sil"),
            16 => name,
            32 => format!("e{name}"),
            _ => format!("r{name}"),
        }
    }

    fn address(&mut self, stem: &str) -> String {
        let size =
            if self.one_in(6) || (self.bits == 16 && stem.len() == 4) { 32 } else { self.bits };
        let (base, other) = (self.general(size), self.general(size));
        let scale = self.pick("1 1 2 4 8");
        let registers = match self.random.u8(..12) {
            _ if stem.len() == 4 && stem.ends_with("mem") => {
                format!(
                    "{base}+{}*{scale}",
                    self.register("", &format!("{}mmreg", &stem[..1]), 0).unwrap_or_default()
                )
            }
            _ if stem == "mem_offs" => "0".into(),
            0 => "0".into(),
            _ if size == 16 => self.pick("bx bp si di bx+si di+bx bp+si bp+di"),
            1..5 => base,
            5 | 6 => format!("{base}+{other}"),
            7 => format!("{base}*{}", self.pick("1 2 3 4 5 8 9")),
            8 => format!("{other}*{scale}+{base}"),
            _ => format!("{base}+{other}*{scale}"),
        };
        let keyword = if self.one_in(5) {
            self.pick("byte word dword qword nosplit rel abs es: fs: ss: a32")
        } else {
            String::new()
        };
        let displacement = if self.one_in(4) { String::new() } else { self.pick(DISPLACEMENTS) };
        format!("[{keyword} {registers}{displacement}]")
    }
}
