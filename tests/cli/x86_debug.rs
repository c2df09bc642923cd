//! x86 programs under `tenon debug`, `tenon test` and the flags of `tenon run` that watch.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use crate::debug::{debug, printed};
use crate::sandbox::{Outcome, Sandbox, TENON};

const FACTORIAL: &str = include_str!("../../examples/x86/factorial.s");
const EXIT: &str = "mov $60, %eax; xor %edi, %edi; syscall\n";

/// Copies its input to its output, with `int 0x80`, and counts its reads.
const COPY: &str = "global _start\nsection .text\n_start: mov eax, 3\nmov ebx, 0\nmov ecx, buffer\n\
    mov edx, 64\nint 0x80\n.got: inc dword [reads]\nmov edx, eax\ntest eax, eax\njz .end\n\
    mov eax, 4\nmov ebx, 1\nint 0x80\njmp _start\n.end: mov eax, 1\nint 0x80\n\
    section .bss\nreads: resd 1\nbuffer: resb 64\n";

/// Runs commands on a program in GNU syntax that starts at its first line.
fn session(source: &str, commands: &str) -> Outcome {
    debug(&with_start(source), "a.s", commands)
}

fn with_start(source: &str) -> Sandbox {
    let start = if source.contains(".globl") { "" } else { ".globl _start; _start: " };
    Sandbox::with(&[("a.s", format!("{start}{source}"))])
}

fn answers(source: &str, commands: &str) -> String {
    printed(&session(source, commands).clean())
}

#[test]
fn registers_have_parts_and_flags_have_names() {
    let source = "mov $-2, %rax; cmp $-2, %rax; movsd half, %xmm1; nop\nhalf: .double 0.5\n";
    assert_eq!(
        answers(source, "s 3; p eax; p %ax; p AH; p $al; p ZF; p CF; p xmm1; set ah=1; p ax"),
        "eax = -2; %ax = -2; AH = 255; $al = 254; ZF = 1; CF = 0; xmm1 = 0.5; ax = 510"
    );
    let shown = session(source, "s 2; set CF=1; i r; p/f half").clean();
    assert!(shown.contains("CF PF ZF)") && !shown.contains("xmm0") && shown.contains("(0.5)"));
    assert_eq!(
        answers(source, "s; set xmm2.float=0.1; s; p xmm2.float; rs 2; p xmm2.float"),
        "xmm2.float = 0.1; xmm2.float = 0"
    );
}

#[test]
fn a_label_has_the_size_of_its_data() {
    let gnu = "push $-3; nop\n.data\nb: .byte 200\nw: .word -2\nl:\n.long -3, 1\nroom: .skip 2\n.byte 1\n";
    assert_eq!(
        answers(gnu, "s; p b; p w; p l; p room; p dword[l+4]; p MEM[rsp]; p byte[rsp+1]"),
        "b = 200; w = -2; l = -3; room = 0; dword[l+4] = 1; MEM[rsp] = -3; byte[rsp+1] = 255"
    );
    let nasm =
        "global _start\nsection .text\n_start: nop\nsection .data\nn dd 7, 8\nq: times 2 dq -1\n";
    let outcome = debug(&Sandbox::with(&[("a.asm", nasm)]), "a.asm -m x86", "p n; p q; x/2 n");
    assert_eq!(printed(&outcome.stdout), "n = 7; q = -1");
    assert!(outcome.clean().ends_with("<n>:  7  8\n"));
    session("nop\n", "p MEM[0]; x 8; set MEM[rax]=1; disas 16")
        .says(0, &["no memory at 0x0000", "no memory at 0x0008", "no memory at 0x0010"]);
}

#[test]
fn next_and_finish_follow_recursion() {
    assert_eq!(answers(FACTORIAL, "n 2; p eax"), "eax = 120");
    assert_eq!(
        answers(FACTORIAL, "b 16 if edi == 3; c; d; n; p eax; fin; p eax"),
        "eax = 6; eax = 24"
    );
    let outcome = debug(&with_start(FACTORIAL), "a.s --steps 999", "n 2; p time; rs; p time");
    assert_eq!(printed(&outcome.clean()), "time = 42; time = 41");
}

#[test]
fn finish_runs_through_loops_at_full_speed() {
    let source = "mov $2, %ebx; call f; nop\nf: inc %esi; mov $200000000, %ecx\n1: dec %ecx; jnz 1b\n\
        dec %ebx; jz 2f; call f; inc %edi\n2: ret\n";
    assert_eq!(answers(source, "s 2; fin; p esi; p edi; p rcx"), "esi = 2; edi = 1; rcx = 0");
}

#[test]
fn breakpoints_cost_nothing_between_hits() {
    // By single steps this would take hours.
    let source = format!(
        "outer: mov $50000000, %ecx\n1: dec %ecx; jnz 1b\nturn: incl turns; cmpl $9, turns; jne outer\n{EXIT}.data\nturns: .long 0\n"
    );
    assert_eq!(
        answers(&source, "b turn if turns == 3; c; p turns; d; watch turns; c; c; p turns"),
        "turns = 3; turns = 5"
    );
    session(&source, "b turn; c; p time").says(0, &["no count of its steps"]);
    assert_eq!(answers(&source, "b 2 if time > 9; c; p time"), "time = 11");
}

#[test]
fn a_breakpoint_leaves_data_alone_and_holds_a_repeat_once() {
    let source = format!(
        "mov text, %bl; mov $room, %edi; mov $9, %ecx\nfill: rep stosb\n{EXIT}text: .byte 7\n.data\nroom: .skip 9\n"
    );
    assert_eq!(answers(&source, "b text; b room; c; p bl; p byte[room]"), "bl = 7; byte[room] = 0");
    assert_eq!(answers(&source, "b fill; c; p rcx; c; p eax"), "rcx = 9; eax = 60");
    assert_eq!(answers(&source, "s 4; p rcx; n; p rcx"), "rcx = 8; rcx = 0");
}

#[test]
fn a_breakpoint_holds_in_data_that_has_become_code() {
    let source = "mov $10, %eax; mov $page, %edi; mov $9, %esi; mov $7, %edx; syscall; jmp page\n\
        .data\n.balign 4096\npage: inc %ebx\nhere: inc %ebx\n";
    assert_eq!(answers(source, "b here; c; p ebx"), "ebx = 1");
}

#[test]
fn watchpoints_go_on_past_the_debug_registers() {
    let source = format!("incb v+1; incb v+8; incb v+20\n{EXIT}.data\n.balign 8\nv: .skip 32\n");
    for places in ["qword[v+16]", "qword[v+13]; watch qword[v+23]"] {
        assert_eq!(
            answers(&source, &format!("watch {places}; c; p byte[v+20]; p eax")),
            "byte[v+20] = 1; eax = 0"
        );
    }
    assert_eq!(answers(&source, "watch al; c; p time"), "time = 4");
    let sandbox = Sandbox::with(&[("a.asm", COPY), ("in", "hi")]);
    let shown = debug(&sandbox, "a.asm --device 0=in", "watch buffer; c").clean();
    assert!(shown.contains("buffer goes from 0 to 104\n") && shown.contains("<_start.got>"));
}

#[test]
fn steps_back_restore_registers_and_memory() {
    let source = "mov $v, %edi; mov $3, %ecx; mov $7, %al; rep stosb; pushf; popf; call 1f\n\
        1: mov $77, %edx; bts %edx, v; pcmpeqb %xmm0, %xmm0; movups %xmm0, v+16; fld1; fstpl v+32\n\
        xchg %rax, v; enter $16, $0; nop\n.data\nv: .skip 40\n";
    let state = "i all; x/5xg v; x/4xg rsp-32";
    let shown = session(source, &format!("{state}{}", format!("; s; {state}").repeat(17))).clean();
    let back = session(source, &format!("s 17; {state}{}", format!("; rs; {state}").repeat(17)));
    let states = |text: &str| {
        text.split("\nrax")
            .skip(1)
            .map(|it| {
                it.lines().filter(|line| line.contains(" = ") || line.contains(":  0x")).collect()
            })
            .collect::<Vec<String>>()
    };
    let (mut forwards, backwards) = (states(&shown), states(&back.clean()));
    forwards.reverse();
    assert_eq!((forwards.len(), forwards), (18, backwards));
    assert_eq!(
        answers(FACTORIAL, "s 44; watch result; rc; p result; p eax; set result=9; rs; p result"),
        "result = 0; eax = 120; result = 0"
    );
}

#[test]
fn history_says_where_it_ends() {
    let source = format!("mov $39, %eax; syscall; nop; nop\nlater: {EXIT}");
    let shown = session(&source, "s 4; rs 3; p time").clean();
    assert!(
        shown.contains("A system call cannot be undone") && shown.ends_with("time = 2 (0x2)\n")
    );
    assert!(session(&source, "b later; c; rs").clean().contains("only single steps are recorded"));
    assert_eq!(answers(&source, "s 99; rc; p time"), "time = 2");
}

#[test]
fn run_starts_afresh_with_the_first_settings() {
    let commands = "set ebx=4; s; set ebx=5; c; p result; b factorial; run; p ebx; p result";
    assert_eq!(answers(FACTORIAL, commands), "result = 120; ebx = 4; result = 0");
}

#[test]
fn a_fault_is_told_at_its_line_and_can_be_mended() {
    let source = format!("mov $6, %eax\ndiv %ecx\nmov %eax, %ebx; {EXIT}");
    let outcome = session(&source, "c; set ecx=2; c; p ebx").says(0, &["SIGFPE", "a.s:2:1"]);
    assert_eq!(printed(&outcome.stdout), "ebx = 3");
    let main = ".globl main\nmain: push %rbx; mov $1, %edi\ncall puts\n";
    session(main, "c").says(0, &["SIGSEGV", "after this call", "a.s:3:1", "no memory"]);
    with_start(&source).run("tenon run a.s --show eax").says(136, &["a.s:2:1"]);
    let abort = session(".globl main\nmain: push %rbx; call abort\n", "c; c");
    assert_eq!(abort.stderr.matches("SIGABRT").count(), 2);
}

#[test]
fn a_program_keeps_its_signal_handlers_and_children() {
    let source = ".globl main\nmain: push %rbx; mov $10, %edi; mov $caught, %esi; call signal\n\
        mov $10, %edi; call raise; call fork\nboth: test %eax, %eax; jnz 1f\n\
        mov $text, %edi; call puts; mov $3, %edi; call exit\n\
        1: mov $status, %edi; call wait; pop %rbx; ret\ncaught: incl count; ret\n\
        .data\ncount: .long 0\nstatus: .long 0\ntext: .string \"child\"\n";
    let shown = session(source, "b caught; b both; c; c; c; p count; p status").clean();
    assert!(shown.contains("Breakpoint 1\n") && shown.contains("child\n"), "{shown}");
    assert_eq!(printed(&shown), "count = 1; status = 768");
    session("mov $59, %eax; syscall\n", "c").says(0, &["replace itself", "a plain `tenon run`"]);
    let thread = ".globl main\nmain: push %rbx; mov %rsp, %rdi; xor %esi, %esi; mov $main, %edx\n\
        call pthread_create\n";
    session(thread, "c").says(0, &["start a thread", "a.s:3:1"]);
    session("mov $56, %eax; mov $0x10900, %edi; syscall\n", "c").says(0, &["start a thread"]);
}

#[test]
fn the_c_library_prompts_before_it_reads() {
    let wide = ".globl main\nmain: push %rbx; mov %edi, count; mov $ask, %edi; xor %eax, %eax; call printf\n\
        mov $format, %edi; mov $n, %esi; xor %eax, %eax; call scanf\nread: pop %rbx; ret\n";
    let narrow = ".globl main\nmain: mov 4(%esp), %eax; mov %eax, count; push $ask; call printf\n\
        push $n; push $format; call scanf\nread: add $12, %esp; ret\n";
    let data = ".data\nask: .string \"n? \"\nformat: .string \"%d\"\nn: .long 0\ncount: .long 0\n";
    let has_narrow_library = ["/usr/lib32", "/usr/lib/i386-linux-gnu"]
        .iter()
        .any(|folder| fs::exists(format!("{folder}/libc.so.6")).unwrap());
    for (code, flags) in
        [(wide, ""), (narrow, "-m x86")].into_iter().take(if has_narrow_library { 2 } else { 1 })
    {
        for limit in ["", "--steps 1000000"] {
            let (sandbox, flags) =
                (with_start(&format!("{code}{data}")), format!("a.s {flags} {limit} -- x y"));
            let shown = debug(&sandbox, &flags, "b read; c; 42; p n; p count").clean();
            assert!(shown.contains("n? \nBreakpoint 1"), "{shown}");
            assert_eq!(printed(&shown), "n = 42; count = 3");
        }
    }
}

#[test]
fn code_is_shown_in_the_syntax_of_its_source() {
    let shown = debug(&Sandbox::with(&[("a.asm", COPY)]), "a.asm", "disas").clean();
    assert!(shown.contains("mov ecx, buffer") && shown.contains("inc dword [reads]"), "{shown}");
    assert!(session(FACTORIAL, "disas").clean().contains("mov %eax, result"));
    let intel = ".intel_syntax noprefix\n.globl main\nmain: push rbx; call puts\n";
    assert!(session(intel, "x/2i PC").clean().contains("push rbx  "));
    assert!(session(intel, "b puts; c").clean().contains("<puts>:  jmp"));
}

#[test]
fn run_counts_traces_and_shows() {
    let sandbox = with_start(FACTORIAL);
    let run = |flags: &str| sandbox.run(&format!("tenon run a.s {flags}"));
    assert_eq!(run("--show result --show time").says(120, &[]).stdout, "result = 120\ntime = 46\n");
    assert_eq!(run("--steps 1 --set rbx=-1 --show edi --show bl").clean(), "edi = 5\nbl = 255\n");
    run("--trace").says(120, &["a.s:5", "mov %eax, result", "] <result> = 120", "(PF ZF)"]);
    assert!(run("--profile").stdout.starts_with("46 instructions ran"));
    run("--device 3=x").says(2, &["no device 03"]);
}

#[test]
fn much_output_and_input_pass_whole() {
    let flood = format!(
        "mov $1, %eax; mov $1, %edi; mov $v, %esi; mov $999999, %edx; syscall\nmov %eax, %ebx; {EXIT}.bss\nv: .skip 999999\n"
    );
    let shown = with_start(&flood).run("tenon run a.s --show ebx").clean();
    assert_eq!((shown.len(), shown.trim_start_matches('\0')), (1_000_012, "ebx = 999999\n"));
    let sandbox = Sandbox::with(&[("a.asm", COPY), ("in", "one\ntwo\nthree")]);
    let shown = sandbox.run("tenon run a.asm --show reads < in").clean();
    assert_eq!(shown, "one\ntwo\nthreereads = 2\n");
    sandbox.run("yes | tenon run a.asm --show reads | head -n 1").clean();
}

#[test]
fn a_script_tests_a_program_and_ends_one_that_spins() {
    let sandbox = Sandbox::with(&[
        ("a.asm", COPY),
        ("a.tst", "load a.asm, input 00 \"hi\\n\", run, expect 01 \"hi\\n\";"),
        ("spin.s", ".globl _start\n_start: jmp _start\n"),
        ("spin.tst", "load spin.s, run;"),
    ]);
    assert_eq!(sandbox.run("tenon test a.tst").clean(), "PASS a.tst\n1 passed, 0 failed\n");
    sandbox.run("tenon test spin.tst --steps 1000").says(1, &["time limit, 1 s", "spin.s:2"]);
}

/// A debugger whose program has printed its first line, and the program's process id.
fn started(sandbox: &Sandbox) -> (Child, Lines<BufReader<ChildStdout>>, String) {
    let mut command = Command::new(TENON);
    command.args(["debug", "a.s", "-e", "c"]).current_dir(sandbox.path(""));
    let mut tenon = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(tenon.stdout.take().unwrap()).lines();
    let id = lines.find_map(|line| Some(line.unwrap().strip_prefix("id ")?.to_owned())).unwrap();
    (tenon, lines, id)
}

#[test]
fn ctrl_c_stops_any_program_and_the_end_of_tenon_ends_it() {
    let start = ".globl main\nmain: push %rbx; call getpid; mov %eax, %esi; mov $text, %edi\n\
        xor %eax, %eax; call printf\n.data\ntext: .string \"id %d\\n\"\n.text\nloop: ";
    for body in ["jmp loop", "mov $999, %edi; call sleep", "mov $10, %edi; call putchar; jmp loop"]
    {
        let sandbox = with_start(&format!("{start}{body}\n"));
        let (mut tenon, mut lines, id) = started(&sandbox);
        sandbox.run(&format!("kill -INT {}", tenon.id())).clean();
        assert!(lines.any(|line| line.unwrap() == "Interrupted."));
        writeln!(tenon.stdin.as_ref().unwrap(), "set rbx=7\nprint rbx\ncontinue").unwrap();
        assert!(lines.any(|line| line.unwrap().starts_with("rbx = 7")));
        tenon.kill().and_then(|()| tenon.wait()).unwrap();
        // A zombie has no command line.
        let is_alive = || fs::read(format!("/proc/{id}/cmdline")).is_ok_and(|it| !it.is_empty());
        let deadline = Instant::now() + Duration::from_secs(20);
        while is_alive() {
            assert!(Instant::now() < deadline, "{body} lives on");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
