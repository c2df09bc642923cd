//! `tenon customasm`.

use crate::sandbox::{Sandbox, TENON};

const SOURCE: &str = r#"#ruledef
{
    ld {x: u8} => 0x10 @ x
    jmp {to: u16} => 0x20 @ $le(to)
}
#bankdef rom { addr = 0x8000, outp = 8 * 0x10 }
count = 3
#const(noemit) hidden = 1
start:
    ld count
.loop:
    jmp .loop
#d8 (count + 1), "|"
#bankdef ram { addr = 0x200 }
cell: #res 1
"#;

/// After each `== FORMAT`, what customasm 0.14.2 prints for [`SOURCE`].
const FORMATS: &str = include_str!("customasm_formats.txt");

#[test]
fn formats_are_those_of_customasm() {
    let sandbox = Sandbox::with(&[("cpu.asm", SOURCE)]);
    for case in FORMATS.split("== ").skip(1) {
        let (format, expected) = case.split_once('\n').unwrap();
        let printed = sandbox.run(&format!("tenon customasm cpu.asm -qpf '{format}'")).clean();
        assert_eq!(printed, expected, "{format}");
    }
}

#[test]
fn each_group_writes_a_file_that_is_named_after_the_first_source() {
    let sandbox = Sandbox::with(&[("a.asm", "x = 1\n"), ("b.asm", "#d8 x + 0x40\n")]);
    let script = "a.asm -t1 -- b.asm -f symbols -- -flogisim8 -- -f mif -o rom.mif";
    let progress = sandbox.run(&format!("ln -s {TENON} customasm && ./customasm {script}")).clean();
    assert!(progress.contains("assembling `b.asm`...\nwriting `a.bin`...\n"), "{progress}");
    assert_eq!(sandbox.names(), "a.asm a.bin a.hex a.txt b.asm customasm rom.mif");
    assert_eq!([sandbox.read("a.bin"), sandbox.read("a.txt")], ["A", "x = 0x1\n"]);
    assert!(sandbox.read("rom.mif").ends_with("BEGIN\n 0: 41;\nEND;"));
}

#[test]
fn definitions_override_constants() {
    let sandbox = Sandbox::with(&[("a.asm", "x = 1\ny = false\n#d8 y ? x : 0\n")]);
    assert_eq!(sandbox.run("tenon customasm a.asm -qpf hexstr -dx=-2 -d y").clean(), "fe\n");
    sandbox.run("tenon customasm a.asm -dz=1").says(1, &["z is given a value"]);
}

#[test]
fn older_names_need_the_flag() {
    let sandbox = Sandbox::with(&[("a.asm", "#d le(0x1234)\n")]);
    sandbox.run("tenon customasm a.asm").says(1, &["a.asm:1:"]);
    assert_eq!(sandbox.run("tenon customasm a.asm --legacy -qpf hexstr").clean(), "3412\n");
}

#[test]
fn every_error_has_status_1_and_leaves_no_file() {
    let sandbox = Sandbox::with(&[("a.asm", "#d8 1\n#assert 1 == 2\n"), ("b.bin", "#d8 1\n")]);
    for (arguments, phrase) in [
        ("a.asm", "a.asm:2:"),
        ("b.bin", "it is also an input"),
        ("b.bin -o x -- -f hexstr -o x", "another output goes there too"),
        ("", "no source is named"),
        ("b.bin -x", "Unrecognized option"),
        ("b.bin -t 0", "--iters"),
        ("b.bin --legacy=yes", "on or off"),
        ("b.bin -f hexdmp", "hexdump"),
        ("b.bin -f annotated,base:3", "one of 2, 4, 8, 16, 32"),
        ("b.bin -f annotated,grup:3", "has no key grup"),
        ("b.bin -f list,group:99999999999", "at most"),
    ] {
        sandbox.run(&format!("tenon customasm {arguments}")).says(1, &[phrase]);
    }
    assert_eq!(sandbox.names(), "a.asm b.bin");
}

#[test]
fn a_last_part_of_a_byte_is_filled_with_a_warning() {
    let sandbox = Sandbox::with(&[("a.asm", "#d 0b01\n")]);
    sandbox.run("tenon customasm a.asm").says(0, &["within a byte"]);
    assert_eq!(sandbox.read("a.bin"), "@");
}

#[test]
fn intel_hex_does_not_wrap_at_64_kib() {
    let sandbox = Sandbox::with(&[("a.asm", "#d8 1\n#addr 0x10000\n#d8 2\n")]);
    let expected = ":0100000001FE\n:020000040001F9\n:0100000002FD\n:00000001FF\n";
    assert_eq!(sandbox.run("tenon customasm a.asm -qpf intelhex").clean(), expected);
}

#[test]
fn the_platform_files_are_built_in() {
    let game_boy = r#"#include "<std>/platform/gameboy/cpu.asm"
#include "<std>/platform/gameboy/cart_rom.asm"
again: ldh a, [rLY]
       bit 7, [hl]
       add hl, de
       ld a, LCDCF_ON | LCDCF_BGON
       jr nz, again
       cp 145
       add a, 1
"#;
    let nes = r#"#include "<std>/platform/nes/ines_nrom.asm"
#include "<std>/platform/nes/constants.asm"
#bank prg
nmi: reset: #d PPU_DATA
irq:
"#;
    let sandbox = Sandbox::with(&[("gb.asm", game_boy), ("nes.asm", nes)]);
    let digits = |name| sandbox.run(&format!("tenon customasm {name} -qpf hexstr")).clean();
    assert_eq!(digits("gb.asm"), "f044cb7e193e8120f7fe91c601\n");
    let rom = digits("nes.asm");
    assert_eq!(rom.len(), 2 * 0x8010 + 1);
    assert!(rom.starts_with("4e45531a0200000000000000000000002007"));
    assert!(rom.ends_with("008000800280\n"));
}
