//! The machines that come with tenon.

use tenon_machine::Stop;

use crate::{assemble, load, place, run, run_sliced, shipped, show};

fn hex(source: &str) -> String {
    assemble(source).unwrap().output.bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn the_sixteen_register_machine_runs_its_course_s_program() {
    let source = include_str!("../../../../examples/rules/reg16.asm");
    let code = "58100096582000985b10009a5b20009a072000825010009c82000000000f000c00010000";
    assert_eq!(hex(source), "00".repeat(122) + code);
    let mut program = load(source).unwrap();
    assert_eq!(run_sliced(&mut program, "", 1000).0, Stop::Halted);
    assert_eq!(
        [program.machine.steps(), show(&program, "r[1]"), show(&program, "result")],
        [40, 3, 3]
    );
    assert_eq!(run(&shipped("reg16", "in r3\nout r3\nin r3\nout r3\nhalt"), "A"), "65\n-1\n");
}

#[test]
fn the_address_machines_have_their_course_s_codes_and_count_down() {
    for (machine, sum, code, count) in [
        ("addr3", "add 20, 10, 12", "030014000a000c", "out n\nsub n, n, one\njnz n, top"),
        (
            "addr2",
            "add 12, 10\nmove 20, 12",
            "03000c000a010014000c",
            "out n\nsub n, one\njnz n, top",
        ),
        (
            "addr1",
            "load 10\nadd 12\nstore 20",
            "01000a03000c020014",
            "load n\nout\nsub one\nstore n\njnz top",
        ),
        (
            "addr0",
            "push 10\npush 12\nadd\npop 20",
            "01000a01000c03020014",
            "push n\nout\npush n\npush one\nsub\npop n\npush n\njnz top",
        ),
    ] {
        assert_eq!(hex(&shipped(machine, sum)), code);
        let program = format!("top: {count}\njump end\nn: #d16 3\none: #d16 1\nend: halt");
        assert_eq!(run(&shipped(machine, &program), ""), "3\n2\n1\n");
    }
}

#[test]
fn the_6502_has_its_151_opcodes() {
    let program = &mut load(&shipped("6502", "#addr 0x200\nnop")).unwrap();
    let is_known = |&opcode: &u64| {
        program.machine.write(0, 0x200, opcode);
        program.machine.instruction(0x200).is_some()
    };
    assert_eq!((0..256).filter(is_known).count(), 151);
}

#[test]
fn the_6502_adds_and_subtracts_in_binary_and_in_decimal() {
    for (mode, base) in [("cld", 256i64), ("sed", 100)] {
        let coded = |n: i64| if base == 100 { n / 10 * 16 + n % 10 } else { n };
        for (mnemonic, sign) in [("adc", 1), ("sbc", -1)] {
            let mut program =
                load(&shipped("6502", &format!("{mode}\n{mnemonic} 0x80\nbrk"))).unwrap();
            let cases =
                (0..base).step_by(7).flat_map(|a| (0..base).step_by(3).map(move |b| (a, b)));
            for ((a, b), carry) in cases.zip([0, 1].into_iter().cycle()) {
                for (name, value) in
                    [("PC", 0), ("a", coded(a)), ("m[128]", coded(b)), ("c", carry)]
                {
                    let place = place(&program, name);
                    place.set(&value.to_string(), &mut *program.machine, &program.map).unwrap();
                }
                run_sliced(&mut program, "", 9);
                let exact = |a: i64, b: i64| a + sign * b + carry + sign.min(0);
                let carries = (0..base).contains(&exact(a, b)) == (sign < 0);
                let wanted = (coded(exact(a, b).rem_euclid(base)) as u64, carries);
                assert_eq!(
                    (show(&program, "a"), show(&program, "c") == 1),
                    wanted,
                    "{a} {mnemonic} {b}"
                );
                let overflows = i8::try_from(exact((a as i8).into(), (b as i8).into())).is_err();
                assert!(base == 100 || (show(&program, "v") == 1) == overflows);
            }
        }
    }
}

#[test]
fn the_6502_takes_an_interrupt_and_has_its_services() {
    let source = "#addr 0x200\nsec\nbrk\n#d8 0\nbcc $\nnext: jsr 0xffcf\nbcs done\njsr 0xffd2\njmp next
        done: lda #3\njmp 0xfff9\nhandler: clc\nlda #\"!\"\njsr 0xffd2\nrti\n#addr 0xfffe\n#d $le(handler`16)";
    let mut program = load(&shipped("6502", source)).unwrap();
    assert_eq!(run_sliced(&mut program, "hi", 1000), (Stop::Halted, "!hi".into()));
    assert_eq!(program.machine.exit_status(), 3);
}

#[test]
fn rv32i_computes_as_its_manual_says() {
    for (code, result) in [
        ("add a0, s0, s1", -2147483645i64),
        ("sub a0, s1, s0", -2147483645),
        ("sll a0, s1, s2", -2147483648),
        ("srl a0, s0, s1", 0x1000_0000),
        ("sra a0, s0, s1", -0x1000_0000),
        ("srai a0, s0, 31", -1),
        ("slt a0, s0, s1", 1),
        ("sltu a0, s0, s1", 0),
        ("sltiu a0, s1, -1", 1),
        ("andi a0, s2, -16", -16),
        ("addi zero, s1, 1\nmv a0, zero", 0),
        ("li a0, 0x12345fff", 0x1234_5fff),
        ("sw s0, -4(s0)\nlb a0, -1(s0)", -128),
        ("sw s2, 64(s0)\nsb s1, 65(s0)\nlhu a0, 64(s0)", 0x03ff),
        ("sh s2, (s0)\nlh a0, (s0)", -1),
        ("la a0, over\njalr a0, 1(a0)\nnop\nover:", 24),
        ("li a0, 1\nbge s0, s1, over\nbltu s0, s1, over\nblt s0, s1, $ + 8\nover: li a0, 0", 1),
    ] {
        let program =
            format!("li s0, 1 << 31\nli s1, 3\nli s2, -1\n{code}\nli a7, 1\necall\nebreak");
        assert_eq!(run(&shipped("rv32i", &program), ""), result.to_string(), "{code}");
    }
    let write =
        "la a1, text\nli a2, 2\nli a7, 64\necall\nli a7, 1\necall\nebreak\ntext: #d \"hey\"";
    assert_eq!(run(&shipped("rv32i", write), ""), "he2");
}
