//! Corners of the ELF and x86 ABIs that compilers seldom reach.

use super::folder;

const EXIT: &str = "mov $60, %eax\nsyscall\n";

#[test]
fn a_got_entry_with_no_base_register_is_at_its_own_address() {
    let source = ".globl _start, v\n_start: xor %ebx, %ebx\ncmpl $v, v@GOT\nsete %bl\n\
                  shl $3, %ebx\nmov $1, %eax\nint $0x80\n.data\nv: .long 0\n";
    let script = "tenon as --32 a.s -o a.o && tenon ld a.o && ./a.out";
    folder(&[("a.s", source)]).run(script).says(8, &[]);
}

#[test]
fn data_holds_an_offset_from_the_start_of_the_thread_local_block() {
    let source = format!(
        ".globl _start\n_start: mov p, %edi\n{EXIT}.data\np: .quad y@dtpoff\n\
         .section .tdata, \"awT\"\n.zero 12\ny: .long 2\n"
    );
    folder(&[("a.s", &source)]).run("tenon run a.s").says(12, &[]);
}

#[test]
fn sections_follow_the_order_of_those_that_they_describe() {
    let source = format!(
        ".section .text.a, \"ax\"\na: ret\n.section .text.b, \"ax\"\nb: ret\n\
         .section notes, \"ao\", @progbits, b\n.byte 20\n\
         .section notes, \"ao\", @progbits, a\n.byte 10\n\
         .text\n.globl _start\n_start: movzbl __start_notes, %edi\n{EXIT}"
    );
    let script = "tenon as a.s -o a.o && tenon ld a.o && ./a.out";
    folder(&[("a.s", &source)]).run(script).says(10, &[]);
}

#[test]
fn what_would_be_wrong_at_run_time_is_refused() {
    let sandbox = folder(&[
        ("size.s", ".data\n.quad elsewhere@SIZE\n"),
        ("twice.s", ".globl a, b\na: ret\nb: ret\n.symver a, f@V\n.symver b, f@@V\n"),
        ("v.map", "V {};"),
        ("own.s", ".globl f\n.protected f\n.type f, @function\nf: ret\n"),
        ("user.s", ".globl _start\n_start: mov $f, %eax\n"),
    ]);
    sandbox.run("for s in size twice own user; do tenon as $s.s -o $s.o; done").clean();
    for (script, phrase) in [
        ("tenon ld -shared size.o", "the size of a symbol that is not defined"),
        ("tenon ld -shared twice.o --version-script v.map", "multiple definition of `f@@V`"),
        ("tenon ld -shared own.o -o own.so && tenon ld user.o own.so", "a second address"),
    ] {
        sandbox.run(script).says(1, &[phrase]);
    }
}

#[test]
fn constructors_run_whatever_the_type_of_their_section() {
    let source = "global main\nsection .init_array progbits alloc write\ndq first\n\
                  section .data\nstatus: dd 0\nsection .text\n\
                  first: mov byte [status], 7\nmain: mov eax, [status]\nret\n";
    let script = "tenon nasm -f elf64 a.asm && tenon run a.o";
    folder(&[("a.asm", source)]).run(script).says(7, &[]);
}
