//! `tenon run` and `tenon link` for x86.

use crate::sandbox::Sandbox;

#[test]
fn a_program_of_system_calls_runs_and_links() {
    let sandbox = Sandbox::with(&[
        ("start.s", ".globl _start\n_start: mov (%rsp), %edi\ncall leave_with\n"),
        ("leave.s", ".globl leave_with\nleave_with: mov $60, %eax\nsyscall\n"),
    ]);
    sandbox.run("tenon run start.s leave.s -- a b").says(3, &[]);
    assert_eq!(sandbox.names(), "leave.s start.s");
    sandbox.run("tenon asm leave.s && tenon link start.s leave.o -o both && ./both a").says(2, &[]);
}

#[test]
fn main_gets_the_c_library() {
    let main = ".globl main\nmain: push %rbx\nmov $text, %edi\nmov $5, %esi\nxor %eax, %eax\ncall printf\n\
                mov $bye, %edi\ncall atexit\npop %rbx\nret\nbye: mov $10, %edi\njmp putchar\n\
                .data\ntext: .string \"%d apples\"\n";
    assert_eq!(Sandbox::with(&[("main.s", main)]).run("tenon run main.s").clean(), "5 apples\n");
}

#[test]
fn a_crash_names_its_signal_and_line() {
    let sandbox = Sandbox::with(&[
        ("own.s", ".globl _start\n_start: xor %ecx, %ecx\ndiv %ecx\n"),
        ("call.s", ".globl main\nmain: push %rbx\nmov $1, %edi\ncall puts\npop %rbx\nret\n"),
        ("local.s", "main: ret\n"),
        ("store.s", ".globl main\nmain: movb $1, x\nx: .byte 0\n"),
        ("deep.s", ".globl main\nmain: call main\n"),
        ("end.s", ".globl _start\n_start: nop\nxor %eax, %eax\n"),
        ("pushed.s", ".globl main\nmain: push %rsp\nret\n"),
    ]);
    sandbox.run("tenon run own.s").says(136, &["SIGFPE", "own.s:3:1"]);
    sandbox.run("tenon run call.s").says(139, &["SIGSEGV", "after this call", "call.s:4:1"]);
    sandbox.run("tenon run store.s").says(139, &["store.s:2:1", "is read-only"]);
    sandbox.run("tenon run deep.s").says(139, &["the stack is full"]);
    sandbox.run("tenon run end.s").says(139, &["ran past this line", "end.s:3:1"]);
    let pushed = sandbox.run("tenon run pushed.s");
    assert!(pushed.stderr.contains("no code there") && !pushed.stderr.contains("this call"));
    sandbox.run("tenon run local.s").says(1, &["`main`", ".globl"]);
}
