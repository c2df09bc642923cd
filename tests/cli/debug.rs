//! `tenon debug`, `--trace` and `--profile`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::sandbox::{Outcome, PROJECT, Sandbox, TENON};

/// Adds up the bytes of device F1 and copies them to device 1, for ever.
const SUM: &str = "SUM START 0\nNEXT CLEAR A\n RD #241\n WD #1\n ADD TOTAL\n STA TOTAL\n J NEXT\nTOTAL WORD 0\n END NEXT\n";
const COUNT: &str = "(LOOP)\n@n\nM=M+1\n@LOOP\n0;JMP\n";

/// Runs commands that are written with `;` for line ends.
pub fn debug(sandbox: &Sandbox, arguments: &str, commands: &str) -> Outcome {
    std::fs::write(sandbox.path("commands"), commands.replace("; ", "\n")).unwrap();
    sandbox.run(&format!("tenon debug {arguments} < commands"))
}

/// What `print` said, without the bits.
pub fn printed(output: &str) -> String {
    let answers = output.lines().filter(|line| line.split(' ').nth(1) == Some("="));
    answers.map(|line| line.split(" (").next().unwrap()).collect::<Vec<_>>().join("; ")
}

fn answers(source: &str, commands: &str) -> String {
    printed(&debug(&Sandbox::with(&[("a.asm", source)]), "a.asm", commands).clean())
}

#[test]
fn a_breakpoint_is_a_label_a_line_or_an_address() {
    for (location, time) in
        [("LOOP", 0), ("3", 1), ("a.asm:4", 2), ("*3", 3), ("*0x1 if n == 7", 29)]
    {
        assert_eq!(answers(COUNT, &format!("b {location}; run; p time")), format!("time = {time}"));
    }
    assert_eq!(
        answers(COUNT, "b LOOP; c; c; delete 1; b *1 if M > 9 && D == 0 || n < 0; c; p n"),
        "n = 10"
    );
}

#[test]
fn a_macro_stops_at_each_expansion_of_its_line_and_once_at_a_call() {
    let source = "M START 0\nINC MACRO &V\n LDA &V\n ADD #1\n STA &V\n MEND\nGO INC N\n INC N\n RSUB\nN WORD 0\n END GO\n";
    assert_eq!(
        answers(source, "b 5; c; p A; c; p A; d; b 8; run; p time; c; p N"),
        "A = 1; A = 2; time = 3; N = 2"
    );
    let output = debug(&Sandbox::with(&[("a.asm", source)]), "a.asm", "s 3").clean();
    assert!(output.contains("in a.asm:3, as LDA N, for INC at line 8\n"), "{output}");
}

#[test]
fn a_watchpoint_stops_after_a_change_and_backwards_before_it() {
    let sandbox = Sandbox::with(&[("a.asm", COUNT)]);
    let output =
        debug(&sandbox, "a.asm", "watch n if n == 0xFFFF; c; p time; d; wa RAM[16]; rc; p time")
            .clean();
    assert!(
        output.contains("n goes from -2 to -1")
            && output.contains("RAM[16] goes back from -1 to -2"),
        "{output}"
    );
    assert_eq!(printed(&output), "time = 262138; time = 262137");
}

#[test]
fn run_starts_again_with_what_was_set_at_the_start() {
    let commands = "set n=5; b 4; run; p n; set var n = 40; c; p n; run; p n";
    assert_eq!(answers(COUNT, commands), "n = 6; n = 41; n = 6");
}

#[test]
fn going_back_past_a_set_undoes_it() {
    assert_eq!(
        answers(COUNT, "s 4; set n=50; s 2; p n; rs 2; p n; rs; p n; s 3; p n"),
        "n = 51; n = 50; n = 1; n = 2"
    );
}

#[test]
fn history_reaches_back_millions_of_steps_and_has_an_end() {
    let sandbox = Sandbox::with(&[("a.asm", COUNT)]);
    let output =
        debug(&sandbox, "a.asm", "s 70000000; rs 2999998; p time; p n; rc; p time").clean();
    assert!(output.contains("as far back as history goes"), "{output}");
    assert_eq!(printed(&output), "time = 67000002; n = -27215; time = 3145728");
}

#[test]
fn each_set_takes_a_snapshot_and_the_oldest_go() {
    let sets = |count: usize| "s; set n=0; ".repeat(count);
    // The last million steps may have 1,024.
    assert_eq!(answers(COUNT, &(sets(1023) + "rc; p time")), "time = 0");
    assert_eq!(answers(COUNT, &(sets(1100) + "rc; p time")), "time = 77");
    // Of older ones there is room for 63, beside that of step 1,048,676.
    assert_eq!(answers(COUNT, &(sets(100) + "s 1048576; rc; p time")), "time = 38");
}

#[test]
fn commands_are_read_however_they_were_saved() {
    let plain = "# é\ns 8\nhi\np A\nrs 6\np A";
    let marked = format!("\u{FEFF}{}\r\n", plain.replace('\n', "\r\n"));
    let forms = [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into_bytes(),
        plain.replace('\n', "\r").into_bytes(),
    ];
    for form in forms {
        let sandbox =
            Sandbox::with(&[("a.asm", SUM.replace("#241", "#0").into()), ("saved", form)]);
        assert_eq!(printed(&sandbox.run("tenon debug a.asm < saved").clean()), "A = 105; A = 104");
    }
}

#[test]
fn going_back_restores_input_and_repeats_no_output() {
    let sandbox = Sandbox::with(&[("a.asm", SUM), ("F1.dev", "abcd")]);
    let commands = "s 18; p TOTAL; rs 12; p TOTAL; s 2; p A; s 16; p TOTAL; b 6; run; p A";
    let output = debug(&sandbox, "a.asm --device 1=out", commands).clean();
    assert_eq!(printed(&output), "TOTAL = 294; TOTAL = 97; A = 98; TOTAL = 394; A = 97");
    assert_eq!(sandbox.read("out"), "abcd");
}

#[test]
fn input_stays_right_when_old_history_is_dropped() {
    let data: Vec<u8> = (0..2_400_000u32).map(|index| (index % 251) as u8).collect();
    let sandbox = Sandbox::with(&[("a.asm", SUM.as_bytes()), ("F1.dev", &data)]);
    let output =
        debug(&sandbox, "a.asm --device 1=out", "s 14000000; rs 1999998; p A; s 600000; p A; rc")
            .clean();
    assert_eq!(printed(&output), format!("A = {}; A = {}", data[2_000_000], data[2_100_000]));
    assert!(!output.contains("after 0 steps"), "{output}");
}

#[test]
fn the_program_takes_the_line_after_the_command() {
    let output = answers(&SUM.replace("#241", "#0"), "s 8; hi; p A; rs 6; p A");
    assert_eq!(output, "A = 105; A = 104");
}

#[test]
fn next_and_finish_follow_recursion() {
    let sandbox = Sandbox::with_examples();
    let sic = format!("'{PROJECT}/xtask/programs/sic/recurse.asm'");
    let output = debug(&sandbox, &sic, "n 4; p A; b 16 if A == 10; c; d; n; p A; fin; p A").clean();
    assert_eq!(printed(&output), "A = 17711; A = 55; A = 89");

    let hack = "@back D=A @R13 M=D @f 0;JMP (back) @back 0;JMP (f) @7 D=A @R13 A=M 0;JMP"
        .replace(' ', "\n");
    assert_eq!(answers(&hack, "s 5; n; p PC; p D; rs 4; fin; p PC"), "PC = 6; D = 7; PC = 6");
}

#[test]
fn finish_runs_through_a_jump_table() {
    let sic = "P START 0\n +JSUB F\nHALT J HALT\nF STL BACK\n J @TABLE\n LDA #1\nCASE LDA #2\n \
        J @BACK\nTABLE WORD CASE\nBACK RESW 1\n END\n";
    let output = debug(&Sandbox::with(&[("a.asm", sic)]), "a.asm", "s; fin; p PC; p A").clean();
    assert_eq!(printed(&output), "PC = 4; A = 2");

    let hack = "@back D=A @R13 M=D @f 0;JMP (back) @back 0;JMP \
        (f) @table A=A+1 0;JMP (table) D=1 D=-1 @R13 A=M 0;JMP";
    assert_eq!(answers(&hack.replace(' ', "\n"), "s 6; fin; p PC; p D"), "PC = 6; D = -1");
}

#[test]
fn a_name_means_what_it_does_in_the_present_section() {
    let source = "ONE START 0\n EXTREF TWO\n +JSUB TWO\nN WORD 1\nLAST EQU *\n\
        TWO CSECT\n LDA N\nBACK RSUB\nN WORD 2\n END\n";
    assert_eq!(answers(source, "p N; b BACK if N == 2; c; p N; p time"), "N = 1; N = 2; time = 2");
    let output = debug(&Sandbox::with(&[("a.asm", source)]), "a.asm", "s").clean();
    assert!(output.contains("0x0007 <TWO> in"), "{output}");
}

#[test]
fn an_address_may_have_an_offset() {
    let source = "P START 0\nGO LDA #1\n LDA #2\n RSUB\nT WORD 7,8\nTOP EQU *\n END\n";
    assert_eq!(
        answers(source, "b *GO+3; c; p A; set MEM[TOP-3]=&GO+6; p MEM[T+3]; p &T+0x10"),
        "A = 1; MEM[T+3] = 6; &T+0x10 = 25"
    );
    let outcome = debug(&Sandbox::with(&[("a.asm", source)]), "a.asm", "x GO + 12; p TOP-3");
    assert!(outcome.says(0, &["MEM[TOP-3]"]).stdout.ends_with("<T+3>:  8\n"));
}

#[test]
fn floats_text_and_the_condition_code_show_as_what_they_are() {
    let source = "p START 0\n LDF half\n ADDF half\n STF sum\n COMP #1\n RSUB\n\
        half FLOT 0.5\nsum RESF 1\nword BYTE C'abc'\n";
    let commands = "set half=-1.25; s 4; p sum; p SW; p/c word";
    let output = debug(&Sandbox::with(&[("a.asm", source)]), "a.asm", commands).clean();
    let last = "sum = -2.5 (0xC00400000000)\nSW = 64 (0x000040, CC is <)\nword = 6382179 ('abc')\n";
    assert!(output.ends_with(last), "{output}");
}

#[test]
fn a_fault_and_a_halt_can_be_stepped_back_from() {
    let sandbox = Sandbox::with(&[("a.asm", "P START 0\n LDA #8\n DIV N\n RSUB\nN WORD 0\n")]);
    let outcome = debug(&sandbox, "a.asm --show A", "c; set N=2; c; s; rs 2; p A");
    let output = outcome.says(0, &["division by zero", "a.asm:3:2"]).stdout;
    assert_eq!(
        (output.matches("has halted, after 3 steps").count(), &*printed(&output)),
        (2, "A = 8; A = 8")
    );
}

#[test]
fn a_wrong_command_says_why_and_the_session_goes_on() {
    let sandbox = Sandbox::with(&[("a.asm", COUNT)]);
    for (command, phrase) in [
        ("braek 3", "did you mean break?"),
        ("re", "reverse-step or reverse-continue"),
        ("b LOPP", "did you mean LOOP?"),
        ("b n", "watch n"),
        ("b 99", "no code from line 99 on"),
        ("b *32768", "0 to 32767"),
        ("b 2 if n", "compares nothing"),
        ("watch 5", "a register, a label"),
        ("delete 4", "no point 4"),
        ("step -1", "step [COUNT]"),
        ("set D=70000", "does not fit"),
        ("x/4q 0", "no format `q`"),
        ("x 24577", "0 to 24576"),
        ("list 99", "ends at line 5"),
        ("é", "no command"),
    ] {
        let outcome = debug(&sandbox, "a.asm", &format!("{command}; p D")).says(0, &[phrase]);
        assert_eq!(printed(&outcome.stdout), "D = 0", "{command}");
    }
}

#[test]
fn an_object_file_is_shown_by_its_instructions() {
    let sandbox = Sandbox::with(&[("a.asm", COUNT)]);
    sandbox.run("tenon asm a.asm").clean();
    let outcome = debug(&sandbox, "a.hack", "list; s").says(0, &["no source"]);
    assert_eq!(outcome.stdout, "0:  @16\n1:  M=M+1\n");
}

#[test]
fn an_interrupt_stops_the_program_and_not_the_debugger() {
    let sandbox = Sandbox::with(&[("a.asm", "P START 0\n LDA #10\n WD #1\nL CLEAR A\n J L\n")]);
    let mut child = (Command::new(TENON).arg("debug").arg(sandbox.path("a.asm")))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"run\nprint X\n").unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    // The program's empty line shows that the run has begun.
    lines.find(String::is_empty).unwrap();
    sandbox.run(&format!("kill -INT {}", child.id())).clean();
    let rest: Vec<_> = lines.collect();
    assert!(rest[0].starts_with("Interrupted") && rest[3].starts_with("X = 0"), "{rest:?}");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_trace_tells_of_registers_memory_and_devices() {
    let sandbox = Sandbox::with(&[("a.asm", SUM), ("F1.dev", "a")]);
    let outcome = sandbox.run("tenon run a.asm --trace --steps 5");
    let lines: Vec<_> = outcome
        .stderr
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!((&*outcome.stdout, lines.len()), ("a", 5));
    assert_eq!(lines[1], "2 0x0002 <NEXT+2> a.asm:3 RD #241 A = 97 device F1 gives 'a'");
    assert_eq!(lines[4], "5 0x000B <NEXT+11> a.asm:6 STA TOTAL MEM[0x0011] <TOTAL> = 97");
    let script = "(tenon run a.asm --trace --device 1=out 2>&1; echo $? > status) | head -n 1 > first; cat status";
    assert_eq!(sandbox.run(script).clean(), "0\n");
}

#[test]
fn a_trace_shows_rewritten_code_as_it_runs() {
    let source = "P START 0\n LDA NEW\n STA OLD\nOLD LDX #1\n RSUB\nNEW LDT #9\n";
    let outcome = Sandbox::with(&[("a.asm", source)]).run("tenon run a.asm --trace");
    assert!(!outcome.says(0, &["LDT #9", "T = 9"]).stderr.contains("LDX"));
}

#[test]
fn a_profile_counts_every_instruction() {
    let source = "@3\nD=A\n(LOOP)\n@LOOP\nD=D-1;JGT\n(END)\n@END\n0;JMP\n";
    let output = Sandbox::with(&[("a.asm", source)]).run("tenon run a.asm --profile").clean();
    let words = output.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        words.starts_with("10 instructions ran. Hottest lines 3 30.0% 2 <LOOP> a.asm:4 @LOOP"),
        "{output}"
    );
    assert!(words.ends_with("6 60.0% LOOP 2 20.0% END"), "{output}");
}
