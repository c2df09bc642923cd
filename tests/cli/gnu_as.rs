//! `tenon as`, as compilers and build systems call it.

use crate::sandbox::{Sandbox, TENON};

const PROGRAM: &str = "\
# Πρόγραμμα: sums the first numbers.
\t.macro twice what:vararg
\t\\what
\t\\what
\t.endm
\t.globl sum /* a comment
   of two lines */
sum:\txor %eax, %eax
1:\ttwice add %edi, %eax
\tdec %edi ; jnz 1b
\tjmp outside
\t.data
\t.ascii \"é\"
\t.byte 'a'
";

#[test]
fn every_way_of_calling_gives_one_object() {
    let sandbox = Sandbox::with(&[("a.s", PROGRAM), ("arguments", "-o 'd e.o'\n--64 a.s")]);
    let links = format!("ln -s {TENON} as && ln -s {TENON} x86_64-linux-gnu-as");
    sandbox.run(&format!("{links} && tenon asm a.s")).clean();
    for (call, output) in [
        ("tenon as a.s", "a.out"),
        ("./as -ob.o <a.s", "b.o"),
        ("./x86_64-linux-gnu-as -Qy --64 -o c.o - <a.s", "c.o"),
        ("./as @arguments", "'d e.o'"),
    ] {
        sandbox.run(&format!("{call} && cmp a.o {output}")).clean();
    }
}

#[test]
fn a_file_gives_the_same_object_however_it_was_saved() {
    let utf16 = format!("\u{FEFF}{PROGRAM}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let sandbox = Sandbox::with(&[("a.s", PROGRAM)]);
    sandbox.run("tenon as a.s -o a.o").clean();
    let forms: [Vec<u8>; 7] = [
        PROGRAM.replace('\n', "\r\n").into(),
        PROGRAM.replace('\n', " \t\n").into(),
        PROGRAM.replace("xor %eax", "XOR %EAX").replace(".globl", ".GLOBL").into(),
        PROGRAM.trim_end().into(),
        format!("\u{FEFF}{PROGRAM}").into(),
        [b"# caf\xE9\n", PROGRAM.as_bytes()].concat(),
        utf16,
    ];
    for form in forms {
        std::fs::write(sandbox.path("b.s"), form).unwrap();
        sandbox.run("tenon as b.s -o b.o && cmp a.o b.o").clean();
    }
}

#[test]
fn the_banner_suits_build_systems_and_names_tenon() {
    let banner = Sandbox::with_examples().run("tenon as --version").clean();
    let first = banner.lines().next().unwrap();
    assert!(first.starts_with("GNU assembler ") && first.ends_with(" 2.40"), "{first}");
    assert!(first.contains("tenon"), "{first}");
}

#[test]
fn includes_are_searched_for_and_reported_to_make() {
    let sandbox = Sandbox::with(&[("a.s", ".include \"b c.s\"\n"), ("direct.s", ".byte 7\n")]);
    sandbox.run("mkdir inc && echo '.byte N' >'inc/b c.s'").clean();
    let listing = sandbox.run("tenon as -I inc --defsym N=7 --MD a.d -al -o a.o a.s").clean();
    assert!(listing.contains(" 07 "), "{listing}");
    assert_eq!(sandbox.read("a.d"), "a.o: a.s inc/b\\ c.s\n");
    sandbox.run("tenon as -o b.o a.s").says(1, &["a.s:1:", "b c.s"]);
}

#[test]
fn a_flag_that_would_change_the_output_is_never_passed_over() {
    let sandbox = Sandbox::with(&[("a.s", "nop\n")]);
    sandbox.run("tenon as -O2 a.s").says(2, &["does not support -O2"]);
    sandbox.run("tenon as --noexecstak a.s").says(2, &["--noexecstack"]);
    assert_eq!(sandbox.names(), "a.s");
}

#[test]
fn warnings_can_be_silent_or_fatal() {
    let sandbox = Sandbox::with(&[("a.s", ".byte 256\n")]);
    sandbox.run("tenon as --fatal-warnings a.s").says(1, &["a.s:1:7", "is cut"]);
    assert_eq!(sandbox.names(), "a.s");
    sandbox.run("tenon as -W a.s").clean();
}

#[test]
fn an_error_names_the_line_that_a_preprocessor_marked() {
    let sandbox = Sandbox::with(&[("a.s", "# 40 \"boot.S\"\nnop\nmovl %eax\nmvo %eax, %ebx\n")]);
    sandbox.run("tenon as a.s").says(1, &["boot.S:41:", "boot.S:42:", "did you mean mov?"]);
}

#[test]
fn lines_for_the_c_preprocessor_are_not_taken_for_comments() {
    let source = "nop\n#if 0\nint3\n # endif\n";
    let sandbox = Sandbox::with(&[("a.S", source), ("b.S", "# if so, defined\nnop\n")]);
    for command in ["asm", "asm -f bin", "check", "run", "link -o a"] {
        sandbox.run(&format!("tenon {command} a.S")).says(1, &["a.S:4:", "C preprocessor"]);
    }
    sandbox.run("tenon as a.S && tenon check b.S && cp a.S c.s && tenon check c.s").clean();
}

#[test]
fn runaway_input_is_refused() {
    let deep = format!(".long {}1\n", "(".repeat(100_000));
    for (source, phrase) in [
        (".macro m\nm\n.endm\nm\n", "nest more than 200 deep"),
        (".include \"a.s\"\n", "nest more than 200 deep"),
        (".rept 1 << 40\nnop\n.endr\n", "256 MiB"),
        (".fill 1 << 40, 8, 1\n", "1 GiB"),
        (".org 1 << 40\n", "1 GiB"),
        (&deep, "nests more than 200 deep"),
    ] {
        let sandbox = Sandbox::with(&[("a.s", source)]);
        sandbox.run("tenon as a.s").says(1, &["a.s:", phrase]);
        assert_eq!(sandbox.names(), "a.s");
    }
}
