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

/// Assembles `source` as `a.o`, and gives what `script` then prints.
fn said(source: &str, script: &str) -> String {
    folder(&[("a.s", source)]).run(&format!("tenon as a.s -o a.o && {script}")).clean()
}

#[test]
fn a_group_is_kept_or_collected_as_a_whole() {
    let source = ".globl _start\n_start: call f\n\
                  .section .text.f, \"axG\", @progbits, f, comdat\nf: ret\n\
                  .section about, \"aG\", @progbits, f, comdat\nabout_f: .byte 1\n\
                  .section .text.g, \"axG\", @progbits, g, comdat\ng: ret\n\
                  .section .note.g, \"aG\", @note, g, comdat\n.long 0, 8, 1\n.quad g\n\
                  .section info, \"G\", @progbits, g, comdat\nabout_g: .quad g\n";
    assert_eq!(
        said(source, "tenon ld --gc-sections a.o && nm -j a.out | grep -v ^_"),
        "about_f\nf\n"
    );
}

#[test]
fn a_section_goes_with_the_lost_copy_that_it_describes() {
    let source = ".section .text.f, \"axG\", @progbits, f, comdat\n.weak f\nf:\n1: lea __start_m(%rip), %rax\n\
                  .section m, \"ao\", @progbits, .text.f\n.quad 1b\n";
    let script =
        "tenon ld -e f --gc-sections a.o a.o && size -A a.out | awk '$1 == \"m\" { print $2 }'";
    assert_eq!(said(source, script), "8\n");
}

#[test]
fn thread_local_zeros_do_not_share_their_room() {
    let source = ".section .tbss, \"awT\", @nobits\na: .zero 4\n\
                  .section more, \"awT\", @nobits\nb: .zero 4\n";
    assert_eq!(
        said(source, "tenon ld -e 0 a.o && nm a.out | grep ' [ab]$' | cut -c16-"),
        "0 b a\n4 b b\n"
    );
}

#[test]
fn a_unique_symbol_is_looked_up_even_in_a_symbolic_library() {
    let source = ".data\n.globl u\n.type u, @gnu_unique_object\nu: .quad u\n";
    let script = "tenon ld -shared -Bsymbolic a.o && readelf -rW a.out | grep -o 'R_X86_64_\\w*'";
    assert_eq!(said(source, script), "R_X86_64_64\n");
}

#[test]
fn symbols_keep_their_visibility_and_pass_on_their_type() {
    let source = ".data\n.globl v\n.internal v\n.type v, @object\nv: .long 0\n";
    let script =
        "tenon ld -r a.o --defsym w=v && readelf -sW a.out | awk '/ [vw]$/ { print $4, $6 }'";
    assert_eq!(said(source, script), "OBJECT INTERNAL\nOBJECT DEFAULT\n");
}

#[test]
fn stabs_keep_their_strings() {
    let source = ".section .stabstr, \"\", @3\n.asciz \"the strings\"\n";
    assert_eq!(said(source, "tenon ld -e 0 a.o && grep -ac 'the strings' a.out"), "1\n");
}

#[test]
fn each_property_is_merged_by_its_own_rule() {
    let note = |stack: u32, features: u32| {
        format!(
            ".section .note.gnu.property, \"a\", @note\n.p2align 3\n.long 4, 48, 5\n.asciz \"GNU\"\n\
             .long 1, 8, {stack}, 0, 0xc0000002, 4, {features}, 0, 0xc0010002, 4, 0, 0\n"
        )
    };
    let sandbox = folder(&[("a.s", &note(0x3000, 3)), ("b.s", &note(0x4000, 2))]);
    let script =
        "tenon as a.s -o a.o && tenon as b.s -o b.o && tenon ld -e 0 a.o b.o && readelf -n a.out";
    let notes = sandbox.run(script).clean();
    for line in ["stack size: 0x4000\n", "x86 feature: SHSTK\n", "x86 ISA used:"] {
        assert!(notes.contains(line), "{notes}");
    }
    sandbox
        .run("tenon ld -e 0 a.o b.o -z cet-report=error")
        .says(1, &["b.o is not marked for IBT"]);
}

#[test]
fn a_plt_works_with_branch_tracking() {
    let sandbox = folder(&[]);
    for flags in ["-fPIE -pie", "-fno-pie -no-pie -Wl,-z,now", "-static"] {
        let script = format!(
            "cc -B. -pthread features.c library.c -Wl,-z,ibt {flags} && ./a.out \
             && readelf -n a.out | grep -o IBT && objdump -d -j .plt.sec -j .iplt a.out \
             | awk '/jmp/ {{ print last }} {{ last = $NF }}' | sort -u"
        );
        assert_eq!(sandbox.run(&script).clean(), "ok\nIBT\nendbr64\n", "{flags}");
    }
}

#[test]
fn a_value_that_nothing_can_give_is_an_error() {
    let library = ".globl x\n.section .tdata, \"awT\"\nx: .long 1\n";
    for (source, flags, phrase) in [
        (".section info\n.quad nowhere\n", "", "refers to a symbol that is not defined"),
        (".symver f, f@V\ncall f\n", "-shared", "undefined reference to `f@V`"),
        (".data\n.quad x@dtpoff\n", "x.so", "cannot reach into a shared library"),
        (".weak w\n.hidden w\nmovabs $w@GOTOFF, %rax\n", "-shared", "recompile with -fPIC"),
        (".quad __ehdr_start\n", "-T low.ld", "there can be no __ehdr_start"),
        (".section odd, \"0x102\", @0x60001234\n", "", "another system's linker"),
    ] {
        let script = format!(
            "tenon as x.s -o x.o && tenon ld -shared x.o -o x.so && tenon as a.s -o a.o && tenon ld a.o {flags}"
        );
        let files =
            [("a.s", source), ("x.s", library), ("low.ld", "SECTIONS { .text 0 : { *(.text) } }")];
        folder(&files).run(&script).says(1, &[phrase]);
    }
}

#[test]
fn old_constructors_are_turned_round_whole() {
    let source = ".section .ctors, \"aw\"\n.quad named, 0x42\n";
    let script = "tenon ld a.o --defsym named=0x41 --oformat binary -o - | tr -d '\\0'";
    assert_eq!(said(source, script), "BA");
}

#[test]
fn a_copy_of_a_variable_with_no_size_gets_a_warning() {
    let sandbox = folder(&[("v.s", ".data\n.globl v\nv: .long 1\n"), ("a.s", "mov v, %eax\n")]);
    let script = "tenon as v.s -o v.o && tenon ld -shared v.o -o v.so && tenon as a.s -o a.o \
                  && tenon ld -e 0 a.o v.so";
    sandbox.run(script).says(0, &["`v` has no size in v.so"]);
}

#[test]
fn what_is_empty_or_collected_does_not_spoil_a_script() {
    let source = ".globl _start\n_start: ret\n.section .text.dead, \"ax\"\n.quad __ehdr_start\n\
                  .section .meta, \"\"\n.quad gone\n";
    let script = "PHDRS { t PT_LOAD; } SECTIONS { .text : { *(.text*) } :t y = SIZEOF(.got); }";
    let link = format!("echo '{script}' >s.ld && tenon ld --gc-sections -T s.ld a.o && nm a.out");
    assert!(said(source, &link).contains("0000000000000000 A y"));
}

#[test]
fn thread_local_data_that_a_script_forgets_goes_before_the_zeros() {
    let source =
        ".section .tdata, \"awT\"\na: .long 1\n.section .tbss, \"awT\", @nobits\nb: .zero 4\n";
    let script = "SECTIONS { .text : { *(.text) } .tbss : { *(.tbss) } .data : { *(.data) } }";
    let link =
        format!("echo '{script}' >s.ld && tenon ld -e 0 -T s.ld a.o && nm a.out | cut -c16-");
    assert_eq!(said(source, &link), "0 d a\n4 b b\n");
}
