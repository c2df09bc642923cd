//! `run`, `debug`, `test` and `dis` on CPUs that rules describe.

use crate::sandbox::Sandbox;

const CPU: &str = ";> reg a: 8, mem m[256]: 8, pc: 8
#ruledef {
    add {x: u8} => 0x01 @ x ;> a = a + x
    div {x: u8} => 0x02 @ x ;> a = a / x
    sta {p: u8} => 0x03 @ p ;> m[p] = a
    exit        => 0x04     ;> halt(a)
}
";

fn with(program: &str) -> Sandbox {
    Sandbox::with(&[("cpu.asm", CPU), ("a.asm", &format!("#include \"cpu.asm\"\n{program}\n"))])
}

#[test]
fn the_examples_run() {
    let sandbox = Sandbox::with_examples();
    let run = |name: &str| sandbox.run(&format!("tenon run examples/rules/{name}.asm")).clean();
    for name in ["addr3", "addr2", "addr1", "addr0"] {
        assert_eq!(run(name), "42\n");
    }
    assert_eq!(run("6502").replace('\n', " "), "01 01 02 03 05 08 13 21 34 55 89 ");
    assert_eq!(run("rv32i"), "fibonacci(20) = 6765\n");
}

#[test]
fn the_shipped_machines_need_no_blank_after_a_comma() {
    let lines = [
        ("rv32i", "li a7, 10\nlw a0, 4(sp)"),
        ("6502", "lda 16, x\nsta (2), y"),
        ("reg16", "add r1, 8"),
        ("addr3", "add 1, 2, 3"),
    ];
    for (cpu, text) in lines {
        let sandbox = Sandbox::with(&[("a.asm", text), ("b.asm", &text.replace(", ", ","))]);
        let assemble = |name| format!("tenon asm -m {cpu} -f bin {name}.asm");
        sandbox.run(&format!("{} && {} && cmp a.bin b.bin", assemble("a"), assemble("b"))).clean();
    }
}

#[test]
fn the_program_s_status_passes_through() {
    let outcome = with("add 200\nsta x\nexit\nx: #d8 0").run("tenon run a.asm --show x --show a");
    assert_eq!((outcome.status, &*outcome.stdout), (200, "x = 200\na = 200\n"));
}

#[test]
fn a_fault_names_the_address_the_line_and_the_rule() {
    let outcome = with("add 1\ndiv 0").run("tenon run a.asm");
    outcome.says(1, &["division by zero (at address 0x0002", "a.asm:3:1", "cpu.asm:4"]);
    with("add 1").run("tenon run a.asm").says(1, &["no instruction", "0x0002"]);
}

#[test]
fn a_file_saved_with_crlf_and_a_byte_order_mark_runs() {
    let source = format!("\u{feff}{CPU}add 0\nexit").replace('\n', "\r\n");
    Sandbox::with(&[("a.asm", source)]).run("tenon run a.asm").clean();
}

#[test]
fn next_steps_over_a_call_and_a_watchpoint_works_backwards() {
    let sandbox = Sandbox::with_examples();
    let debug = |file: &str, commands: &str| {
        sandbox.run(&format!("printf '{commands}' | tenon debug examples/rules/{file}.asm")).clean()
    };
    assert!(debug("rv32i", "b *28\\nc\\nnext\\np x[10]\\n").contains("x[10] = 6765"));
    let output = debug("reg16", "c\\nwatch result\\nreverse-continue\\np time\\ndisassemble\\n");
    assert!(output.contains("time = 38") && output.contains("store r1, result"), "{output}");
}

#[test]
fn a_test_script_drives_a_described_cpu() {
    let sandbox = with("add 2\nsta 9\nexit");
    let script = "load a.asm, compare-to a.cmp, output-list a%D1.3.1 m[9]%D1.4.1;
                  set a 5, repeat 3 { ticktock; } output;";
    std::fs::write(sandbox.path("a.tst"), script).unwrap();
    std::fs::write(sandbox.path("a.cmp"), "|  a  | m[9] |\n|   7 |    7 |\n").unwrap();
    sandbox.run("tenon test a.tst").says(0, &[]);
}

#[test]
fn a_disassembly_assembles_to_the_same_file() {
    let round_trip = "tenon asm a.asm -o a.bin && tenon dis a.bin --rules cpu.asm -o b.txt \
        && cat cpu.asm b.txt > b.asm && tenon asm b.asm -o b.bin && cmp a.bin b.bin && cat b.txt";
    assert!(with("add 2\n#d8 0xff, 0xfe").run(round_trip).clean().contains("add 0x02"));
    let shipped = "printf '\\352' > a.bin && tenon dis a.bin -m 6502";
    assert!(with("").run(shipped).clean().contains("nop"));
}

#[test]
fn modules_that_each_include_the_cpu_run_as_one_program() {
    let module = |code: &str| format!("#include \"cpu.asm\"\n{code}\n");
    let (first, second) = (module("add last"), module("add 1\nlast: exit"));
    let sandbox = Sandbox::with(&[("cpu.asm", CPU), ("a.asm", &first), ("b.asm", &second)]);
    sandbox.run("tenon asm -f obj a.asm && tenon asm -f obj b.asm").clean();
    for files in ["a.obj b.obj", "a.asm b.asm", "a.obj b.asm"] {
        sandbox.run(&format!("tenon run {files}")).says(5, &[]);
    }
}
