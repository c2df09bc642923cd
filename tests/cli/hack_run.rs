//! Hack programs, running.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::sandbox::{Outcome, Sandbox, TENON};

/// Runs a program that is written with blanks for line ends.
fn run(program: &str, flags: &str) -> Outcome {
    let source = program.replace(' ', "\n");
    Sandbox::with(&[("a.asm", source)]).run(&format!("set -f; tenon run -m hack a.asm {flags}"))
}

#[test]
fn each_computation_gives_its_value() {
    let cases = "0 0,1 1,-1 -1,D -12,A 5,M 10,!D 11,!A -6,!M -11,-D 12,-A -5,-M -10,D+1 -11,A+1 6,\
        M+1 11,D-1 -13,A-1 4,M-1 9,D+A -7,D+M -2,D-A -17,D-M -22,A-D 17,M-D 22,D&A 4,D&M 0,\
        D|A -11,D|M -2,D<< -24,A<< 10,M<< 20,D>> -6,A>> 2,M>> 5";
    for (computation, value) in cases.split(',').map(|case| case.split_once(' ').unwrap()) {
        let flags = "--set D=-12 --set A=5 --set RAM[5]=10 --steps 1 --show D";
        let printed = run(&format!("D={computation}"), flags).says(0, &[]).stdout;
        assert_eq!(printed, format!("D = {value}\n"), "{computation}");
    }
}

#[test]
fn a_word_with_no_name_runs_by_its_bits() {
    // D=!(D&A), with the two unused bits clear.
    let sandbox = Sandbox::with(&[("a.hack", "1000000001010000")]);
    let printed = sandbox.run("tenon run a.hack --set D=6 --set A=3 --steps 1 --show D").clean();
    assert_eq!(printed, "D = -3\n");
}

#[test]
fn memory_and_jumps_use_a_as_it_was() {
    let outcome = run("@5 AM=M+1;JMP", "--set R5=8 --steps 2 --show A --show PC --show RAM[5]");
    assert_eq!(outcome.stdout, "A = 9\nPC = 5\nRAM[5] = 9\n");
}

#[test]
fn steps_are_counted_exactly() {
    for (steps, shown) in [(0, "D = 0\nPC = 0\n"), (30_001, "D = 10001\nPC = 1\n")] {
        let flags = format!("--steps {steps} --show D --show PC");
        assert_eq!(run("(L) D=D+1 @L 0;JMP", &flags).clean(), shown);
    }
}

#[test]
fn only_a_loop_that_changes_nothing_is_a_halt() {
    assert_eq!(run("D=1 (L) @L 0;JMP", "--show PC").clean(), "PC = 1\n");
    assert_eq!(run("D=1 @L (L) D;JGT", "--show PC").clean(), "PC = 2\n");
    assert_eq!(run("(L) @L D=D+1;JMP", "--steps 1000 --show D").clean(), "D = 500\n");
}

#[test]
fn places_are_registers_names_and_memory() {
    let flags = "--set n=0xFFFF --set PC=GO --show n --show RAM[n] --show sum --show GO --show pc";
    let printed = run("@n M=0 (GO) @n D=M @sum M=D-1 (E) @E 0;JMP", flags).clean();
    assert_eq!(printed, "n = -1\nRAM[n] = -1\nsum = -2\nGO = 16\npc = 6\n");
}

#[test]
fn leaving_the_program_ends_the_run_with_a_warning() {
    let outcome = run("@7 D=A", "--show D").says(0, &["past its last instruction", "a.asm:2:1"]);
    assert_eq!(outcome.stdout, "D = 7\n");
    run("@900 0;JMP D=0", "").says(0, &["control went to 900", "a.asm:2:1"]);
}

#[test]
fn a_fault_names_its_line_and_leaves_the_state_to_see() {
    let outcome = run("(L) @p AM=M+1 D=M @L 0;JMP", "--set p=100 --show PC");
    let phrases = ["M is outside RAM: A is 24577", "a.asm:4:1", "after 122,382 steps"];
    assert_eq!(outcome.says(1, &phrases).stdout, "PC = 2\n");
    run("@SP AM=M-1 D=M", "").says(1, &["A is -1", "--set SP=256"]);
    run("A=-1 0;JMP", "").says(1, &["outside ROM: A is -1", "a.asm:2:1"]);
}

#[test]
fn a_write_to_the_keyboard_is_ignored_with_one_warning() {
    let outcome = run("(L) @KBD M=0 D=M @L 0;JMP", "--set KBD=65 --steps 5000 --show D");
    assert_eq!((outcome.stderr.matches("warning").count(), &*outcome.stdout), (1, "D = 65\n"));
}

#[test]
fn the_picture_has_the_screens_pixels() {
    let sandbox = Sandbox::with_examples();
    sandbox.run("tenon run examples/hack/sierpinski.asm --screen out.png").clean();
    let mut decoder =
        png::Decoder::new(BufReader::new(File::open(sandbox.path("out.png")).unwrap()));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut pixels = vec![0; 512 * 256 * 3];
    let frame = decoder.read_info().unwrap().next_frame(&mut pixels).unwrap();
    assert_eq!((frame.width, frame.height), (512, 256));
    for (index, pixel) in pixels.chunks(3).enumerate() {
        let is_black = (index / 512) & (index % 512) == 0;
        assert_eq!(pixel, [if is_black { 0 } else { 255 }; 3], "pixel {index}");
    }
}

#[test]
fn an_interrupt_ends_the_run_with_its_results() {
    let sandbox = Sandbox::with(&[("a.asm", "@KBD\nDM=1\n(L)\n@n\n@L\n0;JMP\n")]);
    let mut child = (Command::new(TENON).arg("run").arg(sandbox.path("a.asm")))
        .args(["--set", "n=3", "--show", "n"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The warning shows that the run has begun.
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    sandbox.run(&format!("kill -INT {}", child.id())).clean();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(130), &b"n = 3\n"[..]));
}
