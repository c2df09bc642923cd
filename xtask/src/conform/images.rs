//! Images of memory: what other tools read from each format, and x86's bytes against GNU ld's.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Setup, Tally};
use crate::project::{command, files_in, output_of, root};

/// Has every plain relocation of both machines, between three sections.
const X86_SOURCE: &str = "
    .text\n.code16\nstart: mov $text, %si\n call helper\n .code32\n mov room, %eax\n call helper
    .data\n.balign 8\ntext: .long start + 3, start - .\n .word helper\n .byte 1\nhelper: jmp start
    .bss\n.balign 16\nroom: .zero 100\n";

/// A program, with what it should leave in memory by an account that is not the image writers'.
struct Sample {
    source: PathBuf,
    at: u64,
    /// How many bytes one address holds.
    unit: usize,
    bytes: Vec<u8>,
}

pub fn read_back(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let (image, read) = (setup.scratch.join("image"), setup.scratch.join("read"));
    for sample in samples(setup)? {
        let back = format!("-{}", sample.at * sample.unit as u64);
        let objcopy = |name: &str| {
            output_of(&mut command("objcopy", &[&"-I", &name, &"-O", &"binary", &image, &read]))
        };
        let srecord = |name: &str| {
            output_of(&mut command(
                "srec_cat",
                &[&image, &name, &"-offset", &back, &"-o", &read, &"-binary"],
            ))
        };
        let mut check = |format: &str, reader: &str, decode: &dyn Fn() -> Result<Vec<u8>>| {
            tally.case(
                format!("{} at {:#x} as {format}, by {reader}", sample.source.display(), sample.at),
                || {
                    let at = sample.at.to_string();
                    output_of(&mut command(
                        setup.tenon,
                        &[&"link", &sample.source, &"--at", &at, &"-f", &format, &"-o", &image],
                    ))?;
                    ensure!(decode()? == sample.bytes, "the bytes differ");
                    Ok(())
                },
            );
        };
        let file = |_| Ok(fs::read(&read)?);
        check("bin", "itself", &|| Ok(fs::read(&image)?));
        check("ihex", "objcopy", &|| objcopy("ihex").and_then(file));
        check("srec", "objcopy", &|| objcopy("srec").and_then(file));
        check("ihex", "SRecord", &|| srecord("-intel").and_then(file));
        check("srec", "SRecord", &|| srecord("-motorola").and_then(file));
        for task in ["readmemh", "readmemb"] {
            check(task, "Icarus Verilog", &|| verilog(task, &image, &sample));
        }
        // SRecord takes Logisim's cells for bytes.
        if sample.unit == 1 && sample.at < 1 << 24 {
            let crop = format!("{}", sample.at + sample.bytes.len() as u64);
            let (from, logisim) = (sample.at.to_string(), "-logisim");
            check("logisim", "SRecord", &|| {
                let cut = [&image as _, &logisim as _, &"-crop" as _, &from as _, &crop as _];
                output_of(command("srec_cat", &cut).args([
                    "-offset",
                    &back,
                    "-fill",
                    "0",
                    "0",
                    &sample.bytes.len().to_string(),
                    "-o",
                    "-",
                    "-binary",
                ]))
            });
        }
    }
    Ok(())
}

pub fn like_gnu_ld(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let mixed = setup.scratch.join("mixed.s");
    fs::write(&mixed, X86_SOURCE)?;
    for source in [mixed, root().join("examples/x86/boot.s")] {
        for (machine, at) in ["x86", "x86-64"]
            .into_iter()
            .flat_map(|machine| [0, 0x7C00, 0xF000].map(|at| (machine, at)))
        {
            tally.case(format!("{} for {machine} at {at:#x}", source.display()), || {
                let mut asm =
                    command(setup.tenon, &[&"asm", &source, &"-m", &machine, &"-f", &"bin"]);
                let ours = output_of(asm.args(["--at", &at.to_string(), "-o", "-"]))?;
                ensure!(ours == by_gnu(setup, &source, machine, at)?, "the bytes differ");
                Ok(())
            });
        }
    }
    Ok(())
}

fn samples(setup: &Setup) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for source in files_in(&setup.outside.join("hack/06"), "asm")? {
        let text = fs::read_to_string(source.with_extension("hack"))?;
        let words = text.lines().map(|line| Ok(u16::from_str_radix(line, 2)?.to_be_bytes()));
        samples.push(Sample {
            source,
            at: 0,
            unit: 2,
            bytes: words.collect::<Result<Vec<_>>>()?.concat(),
        });
    }
    for (name, at) in [("fig2.5", 0), ("fig2.11", 0x4000), ("fig2.15", 0xFFE9)] {
        let source = setup.outside.join(format!("sic/textbook/{name}.asm"));
        let records = output_of(&mut command(
            setup.tenon,
            &[&"link", &source, &"--at", &at.to_string(), &"-o", &"-"],
        ))?;
        samples.push(Sample {
            source,
            at,
            unit: 1,
            bytes: loaded(&String::from_utf8(records)?, at as usize)?,
        });
    }
    let (boot, high) = (root().join("examples/x86/boot.s"), setup.scratch.join("high.s"));
    fs::write(&high, "start: .rept 9000\n mov $start, %eax\n .long . - start\n .endr\n")?;
    for (source, at) in [(boot, 0x7C00), (high, 0x7654_FFF3)] {
        samples.push(Sample { bytes: by_gnu(setup, &source, "x86-64", at)?, source, at, unit: 1 });
    }
    Ok(samples)
}

/// The bytes that the T records of a SIC object put in memory, from `at` on.
fn loaded(records: &str, at: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for record in records.lines().filter(|record| record.starts_with('T')) {
        let (start, data) = (usize::from_str_radix(&record[1..7], 16)? - at, unhex(&record[9..])?);
        bytes.resize(bytes.len().max(start + data.len()), 0);
        bytes[start..start + data.len()].copy_from_slice(&data);
    }
    Ok(bytes)
}

fn by_gnu(setup: &Setup, source: &Path, machine: &str, at: u64) -> Result<Vec<u8>> {
    let [object, script, flat] =
        ["gnu.o", "gnu.ld", "gnu.bin"].map(|name| setup.scratch.join(name));
    let (width, emulation) =
        if machine == "x86" { ("--32", "elf_i386") } else { ("--64", "elf_x86_64") };
    let sections =
        ".text : { *(.text) } .data : { *(.data) } .bss : { *(.bss) } /DISCARD/ : { *(*) }";
    fs::write(&script, format!("SECTIONS {{ . = {at}; {sections} }}"))?;
    output_of(&mut command("as", &[&width, &source, &"-o", &object]))?;
    output_of(&mut command(
        "ld",
        &[&"-m", &emulation, &"-T", &script, &"--oformat=binary", &object, &"-o", &flat],
    ))?;
    Ok(fs::read(flat)?)
}

/// What a Verilog memory holds once `task` has filled it. It starts as zeros.
fn verilog(task: &str, image: &Path, sample: &Sample) -> Result<Vec<u8>> {
    let [source, compiled] = ["v", "vvp"].map(|extension| image.with_extension(extension));
    let (first, top) = (sample.at, 8 * sample.unit - 1);
    let last = first + (sample.bytes.len() / sample.unit) as u64 - 1;
    let each = format!("for (i = {first}; i <= {last}; i = i + 1)");
    let steps = format!(r#"{each} m[i] = 0; ${task}("image", m); {each} $write("%h", m[i]);"#);
    fs::write(
        &source,
        format!(
            "module t; reg [{top}:0] m [{first}:{last}]; integer i; initial begin {steps} end endmodule"
        ),
    )?;
    output_of(&mut command("iverilog", &[&"-o", &compiled, &source]))?;
    let said = output_of(command("vvp", &[&compiled]).current_dir(image.with_file_name("")))?;
    let said = String::from_utf8(said)?;
    unhex(&said).with_context(|| said.lines().next().unwrap_or_default().to_owned())
}

fn unhex(digits: &str) -> Result<Vec<u8>> {
    digits
        .as_bytes()
        .chunks(2)
        .map(|pair| Ok(u8::from_str_radix(str::from_utf8(pair)?, 16)?))
        .collect()
}
