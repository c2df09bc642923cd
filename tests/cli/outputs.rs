//! Where output goes, and what it never harms.

use crate::sandbox::Sandbox;

const SOURCE: &str = "@1\n";
const WORDS: &str = "0000000000000001\n";

fn sandbox() -> Sandbox {
    Sandbox::with(&[("a.asm", SOURCE)])
}

#[test]
fn output_goes_beside_the_source_and_replaces_an_old_one() {
    let sandbox = sandbox();
    sandbox.run("mkdir in && mv a.asm in/my.prog.asm && echo old > in/my.prog.hack").clean();
    let listed =
        sandbox.run("umask 027; tenon asm in/my.prog.asm && ls -A in && ls -l in/*k").clean();
    assert!(listed.starts_with("my.prog.asm\nmy.prog.hack\n-rw-r-----"), "{listed}");
    assert_eq!(sandbox.read("in/my.prog.hack"), WORDS);
}

#[test]
fn no_output_replaces_an_input() {
    let sandbox = sandbox();
    sandbox.run("ln a.asm hard && ln -s a.asm soft && ln -s . here").clean();
    for name in ["a.asm", "./a.asm", "hard", "soft", "here/a.asm"] {
        for call in ["asm a.asm -o", "asm a.asm -l", "asm soft -o", "run a.asm --screen"] {
            sandbox.run(&format!("tenon {call} {name}")).says(1, &["it is also an input"]);
        }
    }
    sandbox.run("tenon asm - -o a.asm < a.asm").says(1, &["it is also an input"]);
    assert_eq!((&*sandbox.read("a.asm"), &*sandbox.names()), (SOURCE, "a.asm hard here soft"));
}

#[test]
fn a_failed_run_changes_no_file() {
    let sandbox = Sandbox::with(&[("a.asm", SOURCE), ("bad.asm", "@-1\n"), ("out", "old")]);
    sandbox.run("tenon asm bad.asm -o out -l listing").says(1, &[]);
    sandbox.run("tenon asm a.asm -o out -l lost/listing").says(1, &["cannot write lost/listing"]);
    sandbox.run("tenon asm a.asm -o out -l ./out").says(1, &["another output"]);
    sandbox.run("tenon asm a.asm -o out -l .").says(1, &["cannot write ."]);
    assert_eq!((&*sandbox.read("out"), &*sandbox.names()), ("old", "a.asm bad.asm out"));
}

#[test]
fn a_symbolic_link_is_written_through() {
    let sandbox = sandbox();
    sandbox.run("mkdir in && ln -s ../real in/link").clean();
    for _ in ["to nothing", "to a file"] {
        assert_eq!(
            sandbox.run("tenon asm a.asm -o in/link && readlink in/link").clean(),
            "../real\n"
        );
        assert_eq!(sandbox.read("real"), WORDS);
    }
}

#[test]
fn pipes_and_devices_are_written_to_and_kept() {
    let sandbox = sandbox();
    let script = "mkfifo pipe; cat pipe & tenon asm a.asm -o pipe; wait; test -p pipe";
    assert_eq!(sandbox.run(script).clean(), WORDS);
    // The pipe has shown that what is no plain file is kept.
    sandbox.run("tenon asm a.asm -o /dev/null -l /dev/null && test -c /dev/null").clean();
    sandbox.run("echo first > log; tenon asm a.asm -o /dev/fd/1 >> log").clean();
    assert_eq!(sandbox.read("log"), format!("first\n{WORDS}"));
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let sandbox = Sandbox::with(&[("a.asm", SOURCE.repeat(30_000))]);
    let script = "(tenon asm a.asm -o -; echo $? > status) | head -n 1; cat status";
    assert_eq!(sandbox.run(script).clean(), format!("{WORDS}0\n"));
}

#[test]
fn no_output_replaces_a_file_of_arguments() {
    let sandbox = Sandbox::with(&[("a.s", "nop\n"), ("source", "a.s"), ("object", "a.o")]);
    sandbox.run("tenon as a.s -o a.o").clean();
    for call in ["as @source -o source", "nasm -@ source -o source", "ld -r @object -o object"] {
        sandbox.run(&format!("tenon {call}")).says(1, &["it is also an input"]);
    }
}

#[test]
fn an_output_with_no_room_leaves_the_old_one_and_nothing_else() {
    for size in [2_000, 200_000] {
        let source = format!(".globl _start\n_start: .zero {size}\n");
        let sandbox = Sandbox::with(&[("a.s", &*source), ("out", "old")]);
        sandbox.run("tenon as a.s -o a.o").clean();
        for call in ["as a.s", "ld a.o", "link a.s"] {
            sandbox.run(&format!("ulimit -f 1; tenon {call} -o out")).says(1, &["too large"]);
            assert_eq!((&*sandbox.read("out"), &*sandbox.names()), ("old", "a.o a.s out"));
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_killed_link_leaves_the_old_program_and_nothing_else() {
    for size in [2_000, 9_000_000] {
        let source = format!(".globl _start\n_start: .zero {size}\n");
        let sandbox = Sandbox::with(&[("a.s", &*source)]);
        sandbox.run("tenon as a.s -o a.o && tenon ld a.o -s && cp a.out old && mkfifo map").clean();
        // The map goes to a pipe that nobody opens, so the link waits there with its files written.
        let script = "{ tenon ld a.o -Map map --dependency-file rule & } && for _ in $(seq 999); do \
                      [ $(ls -l /proc/$!/fd | grep -c '/#\\|/.tenon-') = 2 ] && break; \
                      sleep 0.01; done; kill -9 $!; wait $!";
        sandbox.run(script).says(137, &[]);
        sandbox.run("cmp a.out old").clean();
        assert_eq!(sandbox.names(), "a.o a.out a.s map old");
    }
}
