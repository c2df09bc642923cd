//! `tenon test`.

use crate::sandbox::{Outcome, Sandbox};

const DOUBLE: &str = "@R0\nD=M\n@R1\nM=D\nM=D+M\n(END)\n@END\n0;JMP\n";
const SCRIPT: &str = "load a.asm, output-file a.out, compare-to a.cmp,\n\
    output-list RAM[0]%D1.6.1 RAM[1]%D1.6.1;\nset RAM[0] 21, repeat 9 { ticktock; } output;\n";
const TABLE: &str = "| RAM[0] | RAM[1] |\n|     21 |     42 |\n";

/// Copies device F1 to device 1, and counts the bytes.
const COPY: &str = "COPY START 0\nNEXT RD #241\n COMP #0\n JEQ DONE\n WD #1\n TIX #0\n J NEXT\nDONE STX COUNT\n RSUB\nCOUNT RESW 1\n END NEXT\n";

fn compare(expected: &str) -> Outcome {
    Sandbox::with(&[("a.asm", DOUBLE), ("a.tst", SCRIPT), ("a.cmp", expected)])
        .run("tenon test a.tst")
}

fn test(program: &str, script: &str) -> Outcome {
    Sandbox::with(&[("a.asm", program), ("a.tst", script)]).run("tenon test a.tst --steps 100000")
}

/// The table that a script outputs, less its header.
fn values(program: &str, script: &str) -> String {
    let sandbox =
        Sandbox::with(&[("a.asm", program), ("a.tst", &format!("output-file a.out, {script}"))]);
    sandbox.run("tenon test a.tst").says(0, &[]);
    sandbox.read("a.out").lines().skip(1).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_script_passes_however_its_files_were_saved() {
    for save in [
        "cat",
        r"sed 's/$/\r/'",
        r"tr '\n' '\r'",
        r"sed '1s/^/\xEF\xBB\xBF/'",
        "head -c -1",
        "sed 's/^/  /'",
    ] {
        let sandbox = Sandbox::with(&[("a.asm", DOUBLE), ("tst", SCRIPT), ("cmp", TABLE)]);
        let script = format!(
            "mkdir in; mv a.asm in; for f in tst cmp; do {save} < $f > in/a.$f; done; tenon test in/a.tst"
        );
        assert_eq!(sandbox.run(&script).clean(), "PASS in/a.tst\n1 passed, 0 failed\n", "{save}");
        assert_eq!(sandbox.read("in/a.out"), TABLE);
    }
}

#[test]
fn a_difference_names_its_line_and_column() {
    compare(&TABLE.replace("42", "**")).clean();
    compare(&format!("{TABLE}\n \n")).clean();
    for (expected, phrase) in [
        (TABLE.replace("42", "43"), "line 2, column 2 (RAM[1]): expected 43, but got 42"),
        (TABLE.replace(" 21", "-21"), "a.cmp:2:2"),
        (TABLE.replace("[0]", "[2]"), "line 1, column 1 (RAM[0]): expected RAM[2], but got RAM[0]"),
        (TABLE.replace(" 42", "42"), "laid out differently"),
        (TABLE.replace("42 |", "42 | 1 |"), "laid out differently"),
        (TABLE.replace("     42 |", ""), "expected nothing, but got 42"),
        (TABLE.repeat(2), "line 3 is expected, but is never output"),
        (TABLE[..20].to_owned(), "a.cmp has no line 2"),
    ] {
        assert!(compare(&expected).says(1, &[phrase]).stdout.ends_with("0 passed, 1 failed\n"));
    }
    test(DOUBLE, SCRIPT).says(1, &["cannot read a.cmp", "a.tst:1:"]);
}

#[test]
fn columns_have_the_courses_styles() {
    let script = "set A %XFFFB, set D %B101, output-list A%D1.4.2 A%X0.5.0 D%B1.16.1 D%S1.3.1 D A%D0.1.0 time%D0.3.0; ticktock, output!";
    assert_eq!(values("D=D\n", script), "|   -5  | fffb| 0000000000000101 | 5   | 1 |5|  1|");
    test("D=D\n", script).says(0, &["A is too wide"]);
    let sandbox = Sandbox::with(&[
        ("a.asm", DOUBLE),
        ("a.tst", "output-file a.out, output-list RAM[0]%D2.6.2 RAM[3032]%D1.6.1 PC%D1.3.1"),
    ]);
    sandbox.run("tenon test a.tst").clean();
    assert_eq!(sandbox.read("a.out"), "|  RAM[0]  |RAM[3032| PC  |\n");
}

#[test]
fn nothing_halts_a_hack_machine() {
    let script = "output-list PC%D0.4.0 A%D0.1.0 time%D0.8.0; repeat 1000 { ticktock; } output; ticktock; output;";
    assert_eq!(values(DOUBLE, script), "|   6|5|    1000| |   5|5|    1001|");
    assert_eq!(values("@7\n", script), "|1000|0|    1000| |1001|0|    1001|");
    test("@7\n", "repeat 32769 { ticktock; }").says(1, &["off the end of ROM"]);
}

#[test]
fn load_keeps_ram_but_not_the_screen() {
    let script = "output-list R1%D0.2.0 SCREEN%D0.1.0 KBD%D0.1.0 time%D0.1.0; set R0 4, load a.asm, set SCREEN 1, set KBD 7,
        while RAM[1]<>8 { ticktock; } output; load a.asm, output; resetRam, output;";
    assert_eq!(values(DOUBLE, script), "| 8|1|7|5| | 8|0|7|0| | 0|0|0|0|");
}

#[test]
fn comparisons_are_signed() {
    let script = "output-list D%D0.2.0; while D > %XFFFD { ticktock; } output; while -5 <= D { ticktock; } output;";
    assert_eq!(values("D=D-1\n@0\n0;JMP\n", script), "|-3| |-6|");
}

#[test]
fn no_script_hangs() {
    test(DOUBLE, "while RAM[1] = 0 { ticktock; }")
        .says(1, &["step limit, 100,000", "has not ended", "a.asm:"]);
    test(DOUBLE, "repeat 99999999999 { repeat 99999999999 { ticktock; } }")
        .says(1, &["step limit"]);
    test("P START 0\nL CLEAR A\n J L\n", "run;").says(1, &["step limit", "a.asm:2:"]);
    test(DOUBLE, "while D = 0 { }").says(1, &["10,000,000 commands"]);
    test(DOUBLE, "repeat { ticktock; }").says(1, &["for a person to watch"]);
}

#[test]
fn a_wrong_script_says_where() {
    for (script, phrase) in [
        ("load And.hdl;", "for the hardware simulator"),
        ("load, repeat 5 { vmstep; }", "for the VM emulator"),
        ("set D 1\nset A 2;", "a.tst:2:1"),
        ("tiktock;", "did you mean ticktock?"),
        ("set D;", "set PLACE VALUE"),
        ("set D 70000;", "does not fit"),
        ("set time 1;", "cannot be set"),
        ("set RAM[30000] 1;", "0 to 24576"),
        ("output;", "needs an output-list"),
        ("output-list D%Q1.1.1;", "a column is written"),
        ("repeat 2 { ticktock;", "never closed"),
        ("ticktock; }", "no loop"),
        ("/* ticktock;", "never closed"),
        ("// nothing", "no commands"),
        ("input F1 \"a\";", "no devices"),
        ("load b.asm;", "cannot read b.asm"),
        ("output-file a.asm;", "it is also an input"),
        (&"repeat 1 {".repeat(5000), "nested"),
    ] {
        test(DOUBLE, script).says(1, &[phrase]);
    }
}

#[test]
fn a_sic_program_is_graded_by_its_memory_and_devices() {
    let script = r#"output-list COUNT%D0.2.0 A%X0.6.0; input F1 "a\x42\n", run, expect 1 "aB\n", output;
        load a.asm, input F1 "x", repeat 999 { ticktock; } expect 01 "x", expect 01 "", output;"#;
    assert_eq!(values(COPY, script), "| 3|000000| | 1|000000|");
    let wrong = r#"input F1 "one\ntwo\n", run, expect 1 "one\ntoo\n";"#;
    test(COPY, wrong)
        .says(1, &[r#"device 01, line 2, column 2: expected "too\n", but got "two\n""#]);
    test(COPY, "run;").says(1, &["gives device F1 no input", "a.asm:2:", "during this command"]);
    test(COPY, "input F1 \"\", while COUNT = 0 { ticktock; }").says(1, &["has halted"]);

    let sandbox = Sandbox::with(&[
        ("a.asm", COPY),
        ("a.tst", "run, expect-file 1 want;"),
        ("F1.dev", "a\n"),
        ("want", "a\n"),
    ]);
    sandbox.run("tenon test .").clean();
    sandbox.run(r"printf 'a\r\n' > want; tenon test .").says(1, &["only line ends"]);
    assert_eq!(sandbox.names(), "F1.dev a.asm a.tst want");
}

#[test]
fn a_folder_gives_results_in_order_and_a_report() {
    let sandbox = Sandbox::with(&[("a.asm", DOUBLE), ("a.tst", SCRIPT), ("a.cmp", TABLE)]);
    let setup = "mkdir -p all/1 'all/2<&>' all/3; for f in all/*; do cp a.* \"$f\"; done; sed -i s/D+M/D-M/ all/2*/a.asm;
        echo 'load And.hdl;' > all/chip.tst; echo junk > all/._a.tst";
    sandbox.run(setup).clean();
    let outcome = sandbox.run("tenon test all -j 3 --junit report.xml").says(1, &[]);
    let expected = "PASS all/1/a.tst\nFAIL all/2<&>/a.tst: line 2, column 2 (RAM[1]): expected 42, but got 0\n\
        PASS all/3/a.tst\nSKIP all/chip.tst: this script is for the hardware simulator\n2 passed, 1 failed, 1 skipped\n";
    assert_eq!(outcome.stdout, expected);
    let report = sandbox.read("report.xml");
    for phrase in [
        r#"tests="4" failures="1" errors="0" skipped="1""#,
        r#"classname="all/2&lt;&amp;&gt;" name="a.tst""#,
    ] {
        assert!(report.contains(phrase), "{report}");
    }
    sandbox.run("tenon test a.tst --junit a.cmp").says(1, &["it is also an input"]);
    sandbox.run("rm -r all/?*/; tenon test all").says(1, &["none of these"]);
    sandbox.run("mkdir none; tenon test none").says(1, &["no .tst files"]);
}

#[test]
fn a_missing_program_is_found_in_another_letter_case_or_as_its_source() {
    let script = "load Two.hack, compare-to t.cmp, output-list D%D1.1.1; \
        load Two.hack, repeat 2 { ticktock; } output;";
    let files = [("t.tst", script), ("t.cmp", "| D |\n| 2 |\n"), ("two.asm", "@2\nD=A\n")];
    let sandbox = Sandbox::with(&files);
    let outcome = sandbox.run("tenon test t.tst").says(0, &["no Two.hack, so two.asm is loaded"]);
    assert_eq!(outcome.stderr.matches("warning").count(), 1);
    sandbox.run("echo 0000000000000011 > TWO.hack; tenon test .").says(1, &["TWO.hack", "got 0"]);
    sandbox.run("rm TWO.hack two.asm; tenon test t.tst").says(1, &["cannot read Two.hack"]);
}

#[test]
fn a_vast_memory_is_not_gone_through() {
    let source = ";> mem code[16]: 8, mem data[0x100000000]: 8, pc: 4\n#ruledef {\n exit => 0x04 ;> halt(0)\n}\nexit\n";
    for command in ["resetRam", "load a.asm"] {
        let script = format!("load a.asm, run, {command};");
        let sandbox = Sandbox::with(&[("a.asm", source), ("a.tst", &script)]);
        sandbox.run("tenon test a.tst").says(1, &["data has over 16,777,216 cells"]);
    }
}
