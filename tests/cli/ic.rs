//! IC: checked, interpreted, compiled and shown.

use crate::sandbox::Sandbox;

const IS_HOST: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

/// Each way to run a program that this host has.
const WAYS: &[&str] = match IS_HOST {
    true => &["--interpret", "--interpret --collect-always", "-O0", "-O1", "--collect-always"],
    false => &["--interpret", "--interpret --collect-always"],
};

/// A sandbox with `a.ic`, whose `main` has these statements from line 2 on.
fn program(statements: &str, members: &str) -> Sandbox {
    let text =
        format!("class A {{ static void main(string[] args) {{\n{statements}\n}}\n{members} }}\n");
    Sandbox::with(&[("a.ic", text)])
}

#[track_caller]
fn prints(sandbox: &Sandbox, rest: &str, expected: &str) {
    for way in WAYS {
        assert_eq!(sandbox.run(&format!("tenon run {way} a.ic {rest}")).clean(), expected, "{way}");
    }
}

#[test]
fn arithmetic_wraps_and_rounds_toward_zero() {
    let sandbox = program(
        "int least = -2147483648 + args.length; int minus = args.length - 1;
         p(least - 1); p(-least); p(least / minus); p(least % minus); p(least / -1);
         p(-7 / 2); p(-7 % 2); p(7 % -2); p(65536 * 65537); p(1 - least); p(2 + 3 * 4 - 5 - 6);",
        r#"static void p(int n) { Library.printi(n); Library.print(" "); }"#,
    );
    let expected = "2147483647 -2147483648 -2147483648 0 -2147483648 -3 -1 1 65536 -2147483647 3 ";
    prints(&sandbox, "", expected);
}

#[test]
fn strings_are_compared_by_identity() {
    let sandbox = program(
        r#"string s = "ab"; Library.printb(s == "ab"); Library.printb(s == "a" + "b");
           Library.printb(s + "" == s); Library.printb(Library.itos(1) == Library.itos(1));"#,
        "",
    );
    prints(&sandbox, "", "truefalsefalsefalse");
}

#[test]
fn the_library_reads_input_and_arguments() {
    let sandbox = program(
        r#"Library.println(args[1] + args[0]); Library.printi(Library.readi());
           while (!Library.eof()) Library.print("<" + Library.readln() + ">");
           Library.printi(Library.readi()); Library.println(Library.readln());
           Library.printi(Library.stoi("+12", 0) + Library.stoi("2147483648", 100) + Library.stoi("1x", 7));
           int[] bytes = Library.stoa("ab"); bytes[1] = 256 + 65; Library.print(Library.atos(bytes));
           Library.printi(Library.random(1)); Library.printb(Library.time() >= 0);"#,
        "",
    );
    sandbox.run(r"printf 'Aone\r\n\nlast' > in").clean();
    prints(&sandbox, "-- 'b c' -x < in", "-xb c\n65<one\r><><last>-1\n119aA0true");
}

#[test]
fn a_failed_check_gives_its_message_and_line_after_the_output() {
    for (statement, message) in [
        ("A a = null; a.f = 1;", "Null pointer dereference"),
        ("A a = null; a.m();", "Null pointer dereference"),
        ("string s = null; s = \"\" + s;", "Null pointer dereference"),
        ("Library.print(null);", "Null pointer dereference"),
        ("args[0] = null;", "Array index out of bounds"),
        ("boolean b = new boolean[3][-1];", "Array index out of bounds"),
        ("int[] a = new int[args.length - 1];", "Array allocation with negative array size"),
        ("int n = 1 % 0;", "Division by zero"),
        ("int n = Library.random(0);", "Random bound is not positive"),
        ("args = new string[2000000000]; args[args.length / 2] = args[1];", "Out of memory"),
    ] {
        let sandbox =
            program(&format!("Library.print(\"before \");\n{statement}"), "int f; void m() {}");
        for way in WAYS {
            let outcome = sandbox.run(&format!("tenon run {way} a.ic 2>&1")).says(1, &[]);
            let expected = format!("before Runtime Error: {message}!\nat a.ic:3\n");
            assert_eq!(outcome.stdout, expected, "{statement} {way}");
        }
    }
}

#[test]
fn recursion_goes_a_million_deep_and_then_overflows() {
    let locals: String = (0..40).map(|n| format!("int v{n} = n;")).collect();
    let down = format!(
        "static int down(int n) {{ if (n == 0) return 0; {locals} return down(n - 1) / 2 + 1; }}"
    );
    let sandbox = program("Library.printi(down(1000000)); Library.printi(down(-1));", &down);
    let outcome = sandbox.run("tenon run --interpret a.ic");
    assert_eq!(outcome.says(1, &["Runtime Error: Stack overflow!\nat a.ic:4\n"]).stdout, "1");
}

#[test]
fn garbage_is_collected_and_the_rest_is_kept() {
    // 2 GB are allocated, in an address space that has room for less than 1 GB.
    let sandbox = program(
        "A list = null; int i = 0;
         while (i < 5000) {
             A cell = new A(); cell.big = new int[100000]; cell.big[99999] = i; cell.next = list;
             if (i % 500 == 0) list = cell;
             i = i + 1;
         }
         while (list != null) { Library.printi(list.big[99999] / 500); list = list.next; }",
        "int[] big; A next;",
    );
    assert_eq!(sandbox.run("ulimit -v 1000000; tenon run --interpret a.ic").clean(), "9876543210");
}

#[test]
fn the_status_passes_through_and_a_closed_pipe_is_quiet() {
    let sandbox = program(
        r#"if (args.length == 0) Library.exit(259); while (true) Library.println("y");"#,
        "",
    );
    for way in WAYS {
        sandbox.run(&format!("tenon run {way} a.ic")).says(3, &[]);
        let script = format!("(tenon run {way} a.ic -- on || echo failed >&2) | head -n 1");
        assert_eq!(sandbox.run(&script).clean(), "y\n");
    }
    assert_eq!(sandbox.names(), "a.ic");
}

#[test]
#[cfg(target_os = "linux")]
fn a_stream_that_fails_is_an_error_and_hides_no_fault() {
    let sandbox = program("Library.printb(Library.eof());\nLibrary.printi(1 / args.length);", "");
    for way in WAYS {
        sandbox.run(&format!("tenon run {way} a.ic -- 1 <.")).says(1, &["cannot"]);
        sandbox.run(&format!("tenon run {way} a.ic -- 1 >/dev/full")).says(1, &["cannot"]);
        sandbox.run(&format!("tenon run {way} a.ic >/dev/full")).says(1, &["by zero", "a.ic:3"]);
    }
}

#[test]
fn an_overflow_is_blamed_on_the_recursion() {
    let members = "static int f(int n) { Library.print(\"\");\nreturn 1 + f(n + 1); }";
    let sandbox = program("f(0);", members);
    for way in ["-O0", "-O1"].into_iter().filter(|_| IS_HOST) {
        sandbox.run(&format!("tenon run {way} a.ic")).says(1, &["Stack overflow", "a.ic:5"]);
    }
}

#[test]
fn a_prompt_is_written_before_the_program_waits() {
    let sandbox = program(r#"Library.println("name?"); Library.println(Library.readln());"#, "");
    sandbox.run("mkfifo answers").clean();
    for way in WAYS {
        let person = "{ read prompt; echo \"$prompt Ada\" >&3; cat; } 3> answers";
        let outcome = sandbox.run(&format!("tenon run {way} a.ic < answers | {person}"));
        assert_eq!(outcome.clean(), "name? Ada\n");
    }
}

#[test]
fn files_as_people_save_them_run_alike() {
    let text =
        "// שלום\nclass A { // c\nstatic void main(string[] args) {\n\tint n = 1 / 0; } } // end";
    let utf16: Vec<u8> =
        format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [text.replace('\n', "\r\n"), text.replace('\n', "\r"), format!("\u{FEFF}{text}")];
    for bytes in saved.map(String::into_bytes).into_iter().chain([utf16]) {
        Sandbox::with(&[("A.IC", bytes)]).run("tenon run --interpret A.IC").says(1, &["at A.IC:4"]);
    }
}

#[test]
fn warnings_come_from_check_and_compile_but_not_from_run() {
    let sandbox = program("return; main(args);", "");
    for command in ["check", "compile"] {
        sandbox.run(&format!("tenon {command} a.ic")).says(0, &["warning: no path", "a.ic:2:9"]);
    }
    prints(&sandbox, "", "");
}

#[test]
fn compile_writes_beside_the_source_and_nothing_after_an_error() {
    let sandbox = program("Library.printi(42);", "");
    sandbox
        .run("tenon compile a.ic && tenon compile -S a.ic && tenon compile -g - -o b < a.ic")
        .clean();
    assert_eq!(sandbox.names(), "a a.ic a.s b");
    if IS_HOST {
        assert_eq!(sandbox.run("./a && ./b && tenon run a.s").clean(), "424242");
    }
    sandbox.run("tenon compile a.ic -o a.ic").says(1, &["it is also an input"]);
    let wrong = program("Library.printi(true);", "");
    for command in ["check", "compile", "compile -S", "run", "run --interpret"] {
        assert_eq!(wrong.run(&format!("tenon {command} a.ic")).says(1, &[]).stdout, "");
    }
    assert_eq!(wrong.names(), "a.ic");
}

#[test]
fn debug_information_turns_the_optimiser_off_unless_it_is_asked_for() {
    let sandbox = program("int n = 6; Library.printi(n * 7);", "");
    for (flags, is_folded) in [("", true), ("-O0", false), ("-g", false), ("-g -O1", true)] {
        let ir = sandbox.run(&format!("tenon compile a.ic --emit ir {flags}")).clean();
        assert_eq!(ir.contains("42"), is_folded, "{flags}: {ir}");
    }
}

#[test]
fn each_stage_needs_only_those_before_it() {
    let stages = "tokens ast symbols ir passes cfg liveness interference frames asm";
    for (statement, shown) in [("#", 0), ("+", 1), ("x = 1;", 2), ("Library.printi(1);", 10)] {
        let sandbox = program(statement, "");
        for (index, stage) in stages.split(' ').enumerate() {
            let outcome = sandbox.run(&format!("tenon compile a.ic --emit {stage}"));
            let expected = if index < shown { (0, true) } else { (1, false) };
            assert_eq!(
                (outcome.status, outcome.stdout.contains("main")),
                expected,
                "{statement} {stage}"
            );
        }
        assert_eq!(sandbox.names(), "a.ic");
    }
}

#[test]
fn other_commands_say_what_to_do_with_ic() {
    let sandbox = program("", "");
    sandbox.run("echo nop > b.s").clean();
    for (command, status, help) in [
        ("asm a.ic", 1, "`tenon compile` makes"),
        ("asm a.ic -f bin", 1, "`tenon compile` makes"),
        ("link a.ic -o a", 1, "`tenon compile` makes"),
        ("dis a.ic", 1, "--emit asm"),
        ("debug a.ic", 1, "gdb"),
        ("run a.ic --trace", 1, "gdb"),
        ("test a.ic", 1, ".tst file"),
        ("run a.ic a.ic", 1, "one file"),
        ("compile b.s", 1, "`tenon asm`"),
        ("run --interpret b.s", 2, "are for IC"),
        ("run --interpret -O0 a.ic", 2, "cannot be used with"),
        ("compile -O2 a.ic", 2, "0, 1"),
    ] {
        sandbox.run(&format!("tenon {command}")).says(status, &[help]);
    }
    assert_eq!(sandbox.names(), "a.ic b.s");
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_past_it() {
    let nested = |open: &str, inner: &str, close: &str, depth| {
        format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
    };
    for (open, close) in [("{", "}"), ("if (true) ", ""), ("if (true) {", "} else {}")] {
        let deep = |depth| program(&nested(open, "Library.printi(7);", close, depth), "");
        assert_eq!(deep(500).run("tenon run --interpret a.ic").clean(), "7");
        for depth in [501, 20_000] {
            deep(depth).run("tenon check a.ic").says(1, &["nested more than 500 deep"]);
        }
    }
    for (open, close) in [("(", ")"), ("- ", ""), ("", " + 0"), ("f(", ")")] {
        let deep = |depth| {
            let statements =
                format!("int n = {}; Library.printi(n);", nested(open, "7", close, depth));
            program(&statements, "static int f(int n) { return n; }")
        };
        assert_eq!(deep(10_000).run("tenon run --interpret a.ic").clean(), "7");
        // The deepest that is walked on the caller's own stack.
        deep(50).run("ulimit -s 1024; tenon compile a.ic").clean();
        deep(10_001).run("tenon check a.ic").says(1, &["more than 10,000 deep"]);
    }
    let arms: String =
        (0..5000).map(|n| format!("if (4999 == {n}) Library.printi({n}); else ")).collect();
    assert_eq!(program(&(arms + "{}"), "").run("tenon run --interpret a.ic").clean(), "4999");
}

/// Past 20,000 values the allocator keeps fewer in registers.
#[test]
fn a_huge_method_keeps_its_variables_and_their_objects() {
    let declare = |n| format!("int v{n} = args.length + {n}; int[] a{n} = new int[1];\n");
    let step = |n| format!("v{0} = v{0} * 3 + v{1}; a{1}[0] = v{0} / 7;\n", n % 30, n * 7 % 30);
    let print = |n| format!("Library.print(Library.itos(v{n} + a{n}[0]));\n");
    let lines = (0..30).map(declare).chain((0..3000).map(step)).chain((0..30).map(print));
    let sandbox = program(&String::from_iter(lines), "");
    let expected = sandbox.run("tenon run --interpret a.ic").clean();
    assert!(expected.len() > 200, "{expected}");
    if IS_HOST {
        assert_eq!(sandbox.run("tenon run -O0 --collect-always a.ic").clean(), expected);
    }
}

#[test]
fn inherited_members_are_bounded() {
    let fields: String = (0..2000).map(|n| format!("int f{n};")).collect();
    let heirs: String =
        (1..3000).map(|n| format!("class C{n} extends C{} {{}}\n", n - 1)).collect();
    let sandbox = Sandbox::with(&[("a.ic", format!("class C0 {{ {fields} }}\n{heirs}"))]);
    sandbox.run("tenon check a.ic").says(1, &["more than 4,000,000 members", "a.ic:2001:7"]);
}
