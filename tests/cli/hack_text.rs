//! What tenon tells of a Hack program: `dis` and `--explain`.

use crate::sandbox::Sandbox;

#[test]
fn dis_recovers_labels_and_names() {
    let source = "@back D=A @SP M=D @f 0;JMP (back) @KBD DM=M+D @5 D=A (f) @R13 A=M 0;JMP";
    let sandbox = Sandbox::with(&[("a.asm", source.replace(' ', "\n"))]);
    let text = sandbox.run("tenon asm a.asm && tenon dis a.hack").clean();
    let expected = "@L6 D=A @R0 M=D @L10 0;JMP (L6) @KBD MD=D+M @5 D=A (L10) @R13 A=M 0;JMP";
    assert_eq!(text.split_whitespace().collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn a_word_with_no_name_comes_back() {
    let sandbox = Sandbox::with(&[("a.hack", "1000000001010000\n")]);
    assert_eq!(sandbox.run("tenon dis a.hack").clean(), "    .word 0b1000000001010000\n");
    sandbox.run("tenon dis a.hack | tenon asm - | cmp - a.hack").clean();
    sandbox.run("echo .word 0b101 | tenon asm -m hack -").says(1, &["16 binary digits"]);
}

#[test]
fn dis_takes_only_object_code_and_spares_it() {
    let sandbox = Sandbox::with(&[("a.asm", "@1\n"), ("a.hack", "0000000000000001\n")]);
    sandbox.run("tenon dis a.asm").says(1, &["not object code"]);
    sandbox.run("tenon dis a.hack -o a.hack").says(1, &["it is also an input"]);
}

#[test]
fn explain_tells_of_each_field_and_name_and_warns_once() {
    let sandbox = Sandbox::with(&[("a.asm", "(TOP)\n@n\nAM=M+1;JGE\n@n\n@TOP\n@KBD\n(IDLE)\n")]);
    let outcome = sandbox.run("tenon asm a.asm --explain && test -f a.hack");
    assert_eq!((outcome.status, outcome.stderr.matches("warning").count()), (0, 1));
    for phrase in [
        "     7  (IDLE) is 5,",
        "n is new and no label, so it takes the next free word, RAM[16]",
        "n is the variable in RAM[16]",
        "comp 110111  M+1: zero x, invert x, invert y, add, invert the result",
        "dest 101     store in A and M",
        "jump 011     JGE: jump if the result >= 0",
        "ROM[1] = 1111110111101011",
        "IDLE    ROM[5]            7  never\nKBD     RAM[24576]        -  6\n",
        "n       RAM[16]           2  2 4\n",
    ] {
        assert!(outcome.stdout.contains(phrase), "no {phrase:?} in:\n{}", outcome.stdout);
    }
}
