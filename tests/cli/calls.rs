//! Arguments, streams and exit statuses, whatever the machine.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const GOOD: &str = "@5\nD=A\n(END)\n@END\n0;JMP\n";
const BAD: &str = "@5\n  D=D*A\n";

fn sandbox() -> Sandbox {
    Sandbox::with(&[("good.asm", GOOD), ("bad.asm", BAD), ("prose.asm", "Dear reader,\n")])
}

#[test]
fn a_wrong_call_exits_2() {
    let sandbox = sandbox();
    for (arguments, phrase) in [
        ("", "Usage"),
        ("asm", "<FILE>"),
        ("asm good.asm -m z80", "hack"),
        ("run good.asm --steps many", "whole number"),
        ("run good.asm --set D", "then ="),
        ("run good.asm --set D=65536", "-32,768 to 65,535"),
        ("run good.asm --set D=five", "not a number"),
        ("run good.asm --show EMD", "did you mean END?"),
        ("run good.asm --show 'RAM[24577]'", "0 to 24576"),
        ("run good.asm --show 'RAM[-1]'", "0 to 24576"),
        ("run good.asm --device 100=x", "00 to FF"),
        ("run good.asm --device F1=x", "no devices"),
        ("run good.asm -- one two", "no arguments"),
    ] {
        assert_eq!(sandbox.run(&format!("tenon {arguments}")).says(2, &[phrase]).stdout, "");
    }
}

#[test]
fn a_wrong_input_exits_1() {
    let sandbox = sandbox();
    for (arguments, phrase) in [
        ("asm bad.asm", "bad.asm:2:5"),
        ("run bad.asm", "bad.asm:2:5"),
        ("asm lost.asm", "cannot read lost.asm"),
        ("asm .", "cannot read ."),
        ("asm prose.asm", "-m hack"),
        ("asm prose.asm -m hack", "prose.asm:1:1"),
        ("asm good.asm -m hack --syntax gas", "no assembler for -m hack with --syntax gas"),
        ("asm good.asm -f elf64", "use -f hack"),
        ("asm good.asm -D N=1", "-D"),
        ("run good.asm good.asm", "one file"),
    ] {
        assert_eq!(sandbox.run(&format!("tenon {arguments}")).says(1, &[phrase]).stdout, "");
    }
    assert_eq!(sandbox.names(), "bad.asm good.asm prose.asm");
}

#[test]
fn check_reports_every_file_and_writes_nothing() {
    let sandbox = sandbox();
    sandbox.run("tenon check good.asm good.asm").clean();
    sandbox.run("tenon check lost.asm bad.asm good.asm").says(1, &["lost.asm", "bad.asm:2:5"]);
    assert_eq!(sandbox.names(), "bad.asm good.asm prose.asm");
}

#[test]
fn a_dash_is_standard_input_and_output() {
    let sandbox = sandbox();
    let script = "cat good.asm | tenon asm - | tenon run - --show D";
    assert_eq!(sandbox.run(script).clean(), "D = 5\n");
    sandbox.run("tenon check - < bad.asm").says(1, &["<stdin>:2:5"]);
}

#[test]
fn json_is_one_diagnostic_a_line() {
    let outcome = sandbox().run("tenon check --message-format json bad.asm lost.asm").says(1, &[]);
    let lines: Vec<Value> = outcome.stderr.lines().map(|line| line.parse().unwrap()).collect();
    let first = json!({
        "severity": "error", "message": "Hack cannot compute D*A", "related": [],
        "file": "bad.asm", "line": 2, "column": 5,
        "help": ["there is no multiplication: add in a loop"],
    });
    assert_eq!((lines.len(), &lines[0], &lines[1]["line"]), (2, &first, &Value::Null));
}

#[test]
fn colour_follows_the_environment() {
    let sandbox = sandbox();
    let is_coloured =
        |setting| sandbox.run(&format!("{setting} tenon check bad.asm")).stderr.contains('\x1b');
    let settings = ["", "CLICOLOR_FORCE=1", "CLICOLOR_FORCE=1 NO_COLOR=1"];
    assert_eq!(settings.map(is_coloured), [false, true, false]);
}

#[test]
fn source_text_does_not_steer_the_terminal() {
    let outcome = Sandbox::with(&[("a.asm", "@5\nD=\x1b[2J\n")]).run("tenon check a.asm");
    assert!(!outcome.says(1, &["U+001B"]).stderr.contains('\x1b'));
}

#[test]
fn an_error_far_into_a_line_has_its_column_and_a_short_excerpt() {
    let source = format!("@1\n/*{}*/ D=D*A //{0}\n", "é".repeat(100_000));
    let outcome = Sandbox::with(&[("a.asm", source)]).run("tenon check a.asm");
    assert!(outcome.says(1, &["a.asm:2:100008", "*/ D=D*A //"]).stderr.len() < 1000);
}
