//! The language of `;>` comments, and decoding.

use tenon_machine::{Cells, Stop, Traps};

use crate::{load, run, run_sliced, show};

const STATE: &str = "
;> reg a: 8 = 0x5a, reg w: 16, reg r[3]: 8, reg f: 1
;> mem m[256]: 8, mem d[10]: 12 = 7, pc: 8
;> def show(x) { print(x), putc(32) }
;> def sizes(x) {
;>     show(x.size) ; a comment may follow
;>     show(signed(x))
;> }
#fn ones(x) => x == 0 ? 0 : (x & 1) + ones(x >> 1)
ten = 10
";

/// A machine with these rules, and one that halts.
fn machine(rules: &str, program: &str) -> String {
    format!("{STATE}#ruledef {{\nstop => 0xff ;> halt\n{rules}\n}}\n{program}\nstop\n")
}

#[test]
fn statements_do_what_the_manual_says() {
    for (statements, printed) in [
        ("a = -1, show(a), a = 0x1234, show(a), f = a > 3, show(f)", "255 52 1"),
        ("a[7:4] = 0xf1, show(a), a`2 = 1, show(a)", "26 25"),
        ("f @ a = a + 200, show(f), show(a)", "1 34"),
        ("w = 0x1234, a @ w = w @ a, show(a), show(w)", "18 13402"),
        ("a[0:0] @ a[7:7] = 0b11, show(a), (f @ a)[8:7] = 2, show(f @ a)", "219 347"),
        ("r[0] = 1, r[0] @ r[r[0]] = 0x0209, show(r[1]), show(r[2])", "9 0"),
        ("r[a] = 4, show(r[0]), r[-a - 1] = 6, show(r[2]), show(r[5])", "4 6 6"),
        ("show(d[3]), d[a + 3] = -1, show(d[3]), show(d[-7]), show(m[256])", "7 4095 4095 1"),
        ("let t = a, a = 1, show(t), if a == 1 { let t = 2, show(t) }, show(t)", "90 2 90"),
        ("let a = 3, show(a + ten), sizes(0xe), sizes(r[0] @ 0b1)", "13 4 -2 9 1"),
        ("if a < 3 { show(1) } else if a < 99 { show(2) }\n;> else { show(3) }", "2"),
        ("show($), show(pc), pc = 257, show(pc), w = pc, show(w)", "0 1 1 1"),
        (
            "show(getc()), show(f == 1 && getc() == 0), show(f == 1 ? getc() : 5), show(getc())",
            "120 0 5 121",
        ),
        ("getc(), a = getc(), show(getc()), putc(0x100 + a), putc(\";\")", "-1 y;"),
        ("w = 3, a[w + 1:w] = 0, show(a), show(a[w + 3:w + 3]), show(ones(a))", "66 1 2"),
        (
            "show(-7 / (f + 2)), show(-7 % (f + 2)), show(1 << a)",
            "-3 -1 1237940039285380274899124224",
        ),
        ("show(1), show(a / f), show(2)", "1 [division by zero at 0]"),
        ("if a { show(1) }", "[expected true or false, not a number at 0]"),
        ("show(1), halt, show(2)", "1"),
        ("ten = 3", "[this is not a place, so nothing can be stored in it at 0]"),
        ("pc = 9", "[no instruction starts with 00 at 9]"),
        ("let r = 2, r[r] = 8, show(r[r] + r)", "10"),
        ("", ""),
    ] {
        let source = machine(&format!("go => 0x01 ;> {statements}"), "go");
        assert_eq!(run(&source, "xy").trim_end(), printed, "{statements}");
    }
}

#[test]
fn a_parameter_is_the_least_value_that_gives_the_bits() {
    let near = "$assert(d >= -128 && d < 128)";
    for (rule, operand, value) in [
        ("{x: s8} => 0x01 @ x", "-3", "-3"),
        ("{x: i8} => 0x01 @ x", "-3", "253"),
        ("{x} => 0x01 @ x`8", "0x1234", "52"),
        ("{x: u16} => 0x01 @ $le(x)", "0x1234", "4660"),
        ("{x: s16} => x[3:0] @ 0x01 @ x[15:4]", "-300", "-300"),
        ("{x} => { $assert(x >= 1 && x <= 16), 0x1 @ (x - 1)`4 }", "16", "16"),
        ("{x} => { $assert(x > 1000), 0x01 @ x`8 }", "1030", "1030"),
        ("{x} => { $assert(x < 0), 0x01 @ (-x)`8 }", "-9", "-9"),
        ("{x} => { $assert(x % 4 == 3), 0x01 @ (x >> 2)`8 }", "23", "23"),
        ("{x} => { $assert(x >> 4 == $ >> 4), 0x1 @ x`4 }", "195", "195"),
        (&format!("{{x}} => {{ d = x - $ - 2, {near}, 0x01 @ d`8 }}"), "300", "300"),
        (&format!("{{x}} => {{ d = $ - x, {near}, 0x01 @ d`8 }}"), "320", "320"),
        (&format!("{{x}} => {{ d = (x - $) >> 1, {near}, 0x01 @ d`8 }}"), "-20", "-19"),
        (&format!("{{x}} => {{ d = (x - $) / 4, {near}, 0x01 @ d`8 }}"), "100", "100"),
        ("{x} => { d = (x - $) >> 1, $assert(d > 9 && d <= 25), 0x1 @ d`4 }", "251", "250"),
        ("{x} => { $assert(x & 1 == 1 && x > 40), 0x1 @ x[4:1] }", "43", "43"),
        ("{x} => { $assert(x <= -20), 0x1 @ x[4:1] }", "-32", "-31"),
        ("{x: u8} => { $assert(x != 3), 0x1 @ x`4 }", "19", "19"),
        ("{x: u3} => (0x45 + x)`8", "6", "6"),
        ("{x: u3} => 0x01 @ (1 << x)`8", "6", "6"),
        ("{x}, {y: u4} => { $assert(x < 16), 0x01 @ (y << 4 | x)`8 }", "9, 3", "9"),
        ("{x: u8}, {y: u8} => 0x01 @ (x - y)`8 @ y", "9, 30", "9"),
        ("{x: u16} => x < 256 ? 0x01 @ x`8 : 0x02 @ x", "700", "700"),
        ("{x: u80} => 0x01 @ $le(x)", "1 << 70", "1180591620717411303424"),
    ] {
        let source =
            machine(&format!("go {rule} ;> print(x)"), &format!("#addr 200\ngo {operand}"));
        assert_eq!(run(&source, ""), value, "{rule}");
    }
}

#[test]
fn an_operand_stands_for_its_expression_at_each_use() {
    let operands = "#subruledef operand {
        a => 0x0 ;> a
        [a] => 0x1 ;> m[a]
        {c: code} => 0b1 @ c
        r{n: u2} => 0b01 @ n ;> r[n]
    }\n#subruledef code {\nlow => 0b001\nhigh => 0b111\n}";
    let rules = "twice {o: operand} => 0x1 @ o ;> o = 100, a = a + 1, show(o)
                 see {o: operand} => 0x2 @ o ;> show(o)
                 both => asm {\nsee a\nsee high\n}";
    let source =
        machine(rules, &format!("{operands}\ntwice [a]\ntwice a\ntwice r2\nsee low\nboth"));
    assert_eq!(run(&source, ""), "0 101 100 9 102 15 ");
}

#[test]
fn the_most_fixed_bits_win_and_then_the_first_rule() {
    let rules = "any {x: u4} => 0x1 @ x ;> show(1)\nsame {x: u4} => 0x1 @ x ;> show(2)
                 one => 0x11 ;> show(3)\nlong => 0x1234 ;> show(4)\nmute => 0x13
                 poke => 0x20 ;> m[1] = 0x34";
    assert_eq!(run(&machine(rules, "same 0\nany 1\nlong\nmute"), ""), "1 3 4 1 ");
    let again = "\nback => 0x21 ;> if f == 0 { f = 1, m[1] = 0x34, pc = 0 }";
    assert_eq!(run(&machine(&format!("{rules}{again}"), "any 2\nany 0\nback"), ""), "1 1 4 ");
}

#[test]
fn the_same_bits_may_mean_something_else_at_another_address() {
    let rules =
        "here => 0x01 ;> show($)\nput => 0x02 ;> m[99] = 1, show(1)\nstep => 0x03 ;> w = w + 1
                 odd => { $assert($ & 1 == 1), 0x04 } ;> a = 1\nany => 0x04 ;> a = 2
                 see => 0x05 ;> show(a)\nshare => 0x06 ;> a = 2 / (2 - w)";
    let program = "here\nhere\nput\nput\n#d8 4\nsee\nsee\n#d8 4\nsee\nstep\nshare\nstep\nshare";
    assert_eq!(run(&machine(rules, program), ""), "0 1 1 1 2 2 1 [division by zero at 12]");
}

#[test]
fn code_may_change_itself() {
    let rules = "say {x: u8} => 0x01 @ x ;> show(x)\ninc {p: u8} => 0x02 @ p ;> m[p] = m[p] + 1
                 loop {t: u8} => 0x03 @ t ;> w = w + 1, if w < 4 { pc = t }";
    assert_eq!(run(&machine(rules, "top: inc next + 1\nnext: say 5\nloop top"), ""), "6 7 8 9 ");
}

#[test]
fn words_may_be_addressed_and_memory_may_be_vast() {
    let source =
        ";> mem m[1 << 32]: 12, pc: 32 = start\n#bankdef b { bits = 12, addr = 1 << 31, outp = 0 }
        #ruledef {\nput {x: u8} => 0x1 @ x ;> m[-1] = m[data] + x, print(m[0xffffffff]), halt(x)\n}
        data: #d12 0x123\nput 1\nstart: put 9";
    let mut program = load(source).unwrap();
    assert_eq!(run_sliced(&mut program, "", 99), (Stop::Halted, "300".into()));
    assert_eq!((program.machine.exit_status(), show(&program, "data")), (9, 0x123));
}

#[test]
fn traps_stop_a_run_and_a_snapshot_takes_it_back() {
    let rules = "inc => 0x01 ;> w = w + 1, d[w] = w\nagain => 0x02 ;> pc = 0";
    let mut program = load(&machine(rules, "inc\ninc\ninc\nagain")).unwrap();
    let start = program.machine.snapshot();
    let cells = Cells { space: 1, address: 5, count: 1 };
    for (traps, steps) in [
        (Traps { addresses: vec![2], watched: Vec::new() }, [2, 6]),
        (Traps { addresses: Vec::new(), watched: vec![cells] }, [6, 19]),
    ] {
        program.machine.restore(&start);
        program.machine.set_traps(&traps);
        assert_eq!(program.machine.next_store(), Some(Cells { address: 1, ..cells }));
        assert_eq!((show(&program, "d[1]"), show(&program, "w")), (7, 0));
        for steps in steps {
            assert_eq!(run_sliced(&mut program, "", 1000).0, Stop::Trapped);
            assert_eq!(program.machine.steps(), steps);
        }
    }
}

#[test]
fn a_mistake_in_semantics_has_its_line_and_its_cause() {
    for (text, cause) in [
        (";> reg b: 65", "a number of bits is from 1 to 64, and this is 65"),
        (";> mem big[1 << 60]: 8", "a memory's number of cells is from 1 to 4,294,967,296"),
        (";> mem big[1 << (1 << 29)]: 8", "not a constant of a usable size"),
        (";> reg a: 8", "a is declared twice"),
        (";>>> heading", "expected `reg`, `mem`, `pc` or `def`"),
        (";> def p() { q() }, def q() { p() }", "p calls itself"),
        (";> def p() { a = 1", "expected `}`"),
        ("#ruledef { go => 0x01 ;> a = b\n}", "b is not defined"),
        ("#ruledef { go => 0x01 ;> a = r\n}", "r needs an index"),
        ("#ruledef { go => 0x01 ;> a = w[3]\n}", "w has no elements"),
        ("#ruledef { go => 0x01 ;> shw(a)\n}", "there is no procedure shw"),
        ("#ruledef { go => 0x01 ;> show()\n}", "show takes 1 argument, not 0"),
        ("#ruledef { go => 0x01 ;> a + 1\n}", "a statement has to do something"),
        ("#ruledef { go => 0x1 ;>\n}", "this instruction has 4 bits"),
        ("#subruledef s { x => 0x1 ;> a, w\n}", "only one expression"),
    ] {
        let source = format!("{}{text}", machine("", ""));
        let errors = load(&source).err().unwrap_or_default();
        assert!(errors.contains(cause) && errors.contains("a.asm:17:"), "{text}\n{errors}");
        assert!(crate::assemble(&source).is_ok(), "{text}");
    }
}

#[test]
fn procedures_that_multiply_are_refused_quickly() {
    let doubling: String =
        (1..24).map(|n| format!(";> def p{n}() {{ p{0}(), p{0}() }}\n", n - 1)).collect();
    let source =
        machine("go => 0x01 ;> p23()", &format!(";> def p0() {{ a = a + 1 }}\n{doubling}go"));
    assert!(run(&source, "").contains("too long"));
}
