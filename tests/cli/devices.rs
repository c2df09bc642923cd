//! Streams and files as a running program's devices.

use crate::sandbox::Sandbox;

/// Copies device F1 to device 05, up to the first zero or the end of the input.
const COPY: &str =
    "COPY START 0\nNEXT RD #241\n COMP #0\n JEQ DONE\n WD #5\n J NEXT\nDONE RSUB\n END NEXT\n";

#[test]
fn a_device_is_a_file_named_by_its_number_and_is_not_cut_short() {
    let sandbox = Sandbox::with(&[("a.asm", COPY), ("F1.dev", "new"), ("05.dev", "old text")]);
    sandbox.run("tenon run a.asm").clean();
    assert_eq!(sandbox.read("05.dev"), "new text");
    sandbox.run("tenon run a.asm --device 5=x --device 05=y").says(2, &["two files"]);
}

#[test]
fn reading_and_writing_share_a_position() {
    let sandbox = Sandbox::with(&[("a.asm", &*COPY.replace("#5", "#241")), ("F1.dev", "a-b-c")]);
    sandbox.run("tenon run a.asm").clean();
    assert_eq!(sandbox.read("F1.dev"), "aabbcc");
}

#[test]
fn a_missing_input_is_a_fault_and_makes_no_file() {
    let sandbox = Sandbox::with(&[("a.asm", COPY)]);
    sandbox.run("tenon run a.asm").says(1, &["cannot read device F1 (F1.dev)", "a.asm:2:"]);
    assert_eq!(sandbox.names(), "a.asm");
}

#[test]
fn a_program_may_read_its_source_but_not_write_it() {
    let sandbox = Sandbox::with(&[("a.asm", COPY), ("F1.dev", "spoilt")]);
    sandbox.run("tenon run a.asm --device F1=a.asm --device 5=copy").clean();
    sandbox.run("tenon run a.asm --device 05=a.asm").says(1, &["the program itself"]);
    sandbox.run("ln -s a.asm 05.dev; tenon run a.asm").says(1, &["the program itself"]);
    assert_eq!([sandbox.read("a.asm"), sandbox.read("copy")], [COPY; 2]);
}

#[test]
fn endless_output_stops_quietly_when_its_reader_does() {
    let source = "YES START 0\n LDA #10\nAGAIN WD #1\n J AGAIN\n END\n";
    let script = "(tenon run a.asm --show A; echo $? > status) | head -n 1; cat status";
    assert_eq!(Sandbox::with(&[("a.asm", source)]).run(script).clean(), "\n0\n");
}

#[test]
fn one_device_may_not_write_over_the_file_of_another() {
    let sandbox = Sandbox::with(&[("a.asm", &*COPY.replace(" WD", " ADD #1\n WD")), ("in", "abc")]);
    sandbox.run("tenon run a.asm --device F1=in --device 05=./in").says(1, &["F1's file too"]);
    assert_eq!(sandbox.read("in"), "abc");
    sandbox.run("tenon run a.asm --device F1=in --device 1=/dev/null --device 5=/dev/null").clean();
}

#[test]
fn a_dash_is_standard_input_or_output() {
    let sandbox = Sandbox::with(&[("a.asm", COPY)]);
    assert_eq!(sandbox.run("echo hi | tenon run a.asm --device F1=- --device 5=-").clean(), "hi\n");
    assert_eq!(sandbox.names(), "a.asm");
}
