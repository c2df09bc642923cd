//! Scripts that add to the usual layout, that shape an object, or that name files.

use super::folder;

const ENTRIES: &str = "__attribute__((used, section(\".entry.b\"))) static int b = 2;
    __attribute__((used, section(\".entry.a\"))) static int a = 1;
    extern int first[], last[];
    int main() { first[0] += 2; return 100 * (last - first) + 10 * first[0] + first[1]; }";

#[test]
fn a_script_adds_to_the_usual_layout() {
    let table =
        "SECTIONS { . = ALIGN(4); first = .; .entries : { KEEP(*(SORT(.entry.*))) } last = .; }";
    for (ending, flag) in
        [("INSERT AFTER .data;", "-T"), ("INSERT BEFORE .got.plt", "-T"), ("", "")]
    {
        let sandbox = folder(&[("main.c", ENTRIES), ("more.ld", &format!("{table} {ending}"))]);
        sandbox
            .run(&format!("cc -B. main.c {flag} more.ld -Wl,--gc-sections && ./a.out"))
            .says(232, &[]);
    }
}

#[test]
fn a_script_shapes_a_partial_link() {
    let script = "SECTIONS { .entries 0 : { first = .; *(SORT(.entry.*)) last = .; } /DISCARD/ : { *(.comment) } }";
    let sandbox = folder(&[("main.c", ENTRIES), ("part.ld", script)]);
    let script = "cc -c main.c && tenon ld -r -T part.ld main.o -o part.o && ! grep -q GCC part.o \
                  && cc -B. part.o && ./a.out";
    sandbox.run(script).says(232, &[]);
}

#[test]
fn a_symbol_between_sections_belongs_to_the_nearest() {
    let script = "SECTIONS { . = 0x1000; .text : { *(.text) } end = .; fixed = ABSOLUTE(end) + 1;
                  .data 0 : AT(0x2000) { *(.data) } }";
    let sandbox = folder(&[("a.s", "nop\n.data\n.byte 1\n"), ("s.ld", script)]);
    let said = sandbox
        .run("tenon as a.s -o a.o && tenon ld -e 0 -T s.ld a.o && nm a.out | cut -c13-")
        .clean();
    assert_eq!(said, "1001 T end\n1002 A fixed\n");
}

#[test]
fn a_script_names_its_files() {
    let script = "OUTPUT(image) OUTPUT_FORMAT(binary) SECTIONS { .text : { b.o(.text) *(*) } }";
    let sandbox = folder(&[("a.s", ".ascii \"A\"\n"), ("b.s", ".ascii \"B\"\n"), ("s.ld", script)]);
    let script = "tenon as a.s -o a.o && tenon as b.s -o b.o && tenon ld a.o -T s.ld && cat image";
    assert_eq!(sandbox.run(script).clean(), "BA");
}

#[test]
fn a_section_with_an_address_is_loaded_as_far_away_as_the_last() {
    let script =
        "SECTIONS { .text 0x9000 : AT(0x1000) { *(.text) } .data ALIGN(4) : { *(.data) } }";
    let source = ".ascii \"T\"\n.data\n.ascii \"D\"\n.section other, \"a\"\n.byte 0\n";
    let sandbox = folder(&[("a.s", source), ("s.ld", script)]);
    let link = "tenon as a.s -o a.o && tenon ld -T s.ld --oformat binary a.o";
    assert_eq!(sandbox.run(&format!("{link} && cat a.out")).clean(), "T\0\0\0D");
    sandbox
        .run(&format!("{link} --orphan-handling=error"))
        .says(1, &["does not place other of a.o"]);
}

#[test]
fn a_script_may_have_old_line_ends_and_no_break_spaces() {
    let script =
        "# a comment\rSECTIONS {\r\u{A0}\u{A0}.\u{A0}= 0x2A;\r.text : { BYTE(ABSOLUTE(.)) }\r}\r";
    let call = "tenon as -o a.o && tenon ld -T a.ld a.o --oformat binary -o -";
    assert_eq!(folder(&[("a.ld", script)]).run(call).clean(), "*");
}

#[test]
fn a_symbol_moves_with_the_program_only_if_its_last_value_does() {
    let main = "extern char number[], address[]; char *volatile both[] = {number, address};
                int main() { return (long)both[0] == 5 && both[1] == (char *)main ? 0 : 1; }";
    let script = "number = later; later = 5; address = 5; address = main;";
    folder(&[("main.c", main), ("s.ld", script)])
        .run("cc -B. -fPIE -pie main.c s.ld && ./a.out")
        .clean();
}

#[test]
fn a_long_chain_of_later_symbols_settles() {
    let links = (0..500).map(|n| format!("a{n} = b{n} + 1; PROVIDE(b{n} = a{} + 1);\n", n + 1));
    let script = format!(
        "{} SECTIONS {{ .text 0x1000 : {{ BYTE(0) }} a500 = .; }}",
        links.collect::<String>()
    );
    let call = "tenon as -o a.o && tenon ld -e 0 -T s.ld a.o && nm a.out | grep ' a0$' | cut -c13-";
    assert_eq!(folder(&[("s.ld", &script)]).run(call).clean(), "13e9 T a0\n");
}

#[test]
fn the_sections_of_an_overlay_run_at_one_address() {
    let source = ".section .a, \"ax\"\na: .ascii \"AAA\"\n.section .b, \"ax\"\n.byte a\n\
                  .data\n.byte __load_start_two, __load_stop_two, .\n";
    let script = "MEMORY { rom : o = 48, l = 16  ram : o = 97, l = 8 }
        SECTIONS { OVERLAY : { .one { *(.a) } .two { *(.b) } } > ram AT> rom
                   .data : { *(.data) } > ram AT> rom }";
    let sandbox = folder(&[("a.s", source), ("s.ld", script)]);
    let link = "tenon as a.s -o a.o && tenon ld --oformat binary -o - a.o";
    assert_eq!(sandbox.run(&format!("{link} -T s.ld")).clean(), "AAAa34f");
    for change in
        ["s/OVERLAY :/& NOCROSSREFS/", "1iNOCROSSREFS(.one .two)", "1iNOCROSSREFS_TO(.one .two)"]
    {
        let script = format!("sed '{change}' s.ld >t.ld && {link} -T t.ld");
        sandbox.run(&script).says(1, &["leads from .two into .one"]);
    }
    sandbox.run(&format!("echo 'NOCROSSREFS_TO(.two .one)' >>s.ld && {link} -T s.ld")).clean();
}

#[test]
fn the_loader_gets_the_array_with_the_usual_name() {
    let source =
        ".section .init_array.5, \"aw\"\n.quad 0\n.section .init_array, \"aw\"\n.quad 0, 0\n";
    let script = "SECTIONS { .early : { *(.init_array.5) } .init_array : { *(.init_array) } }";
    let call = "tenon as a.s -o a.o && tenon ld -shared -T s.ld a.o && readelf -d a.out | grep -o 'ARRAYSZ.*'";
    assert!(
        folder(&[("a.s", source), ("s.ld", script)]).run(call).clean().ends_with(" 16 (bytes)\n")
    );
}

#[test]
fn a_slip_in_a_script_is_an_error() {
    let source = ".section .tdata, \"awT\"\n.long 1\n.section .tbss, \"awT\", @nobits\n.zero 4\n";
    for (script, phrase) in [
        ("SECTIONS { .text : { *(.text) } size = SIZEOF(.txet); }", "no output section .txet"),
        ("SECTIONS { .tbss : { *(.tbss) } .tdata : { *(.tdata) } }", "come before .tdata"),
        ("PHDRS { h PT_PHDR PHDRS; l PT_LOAD; } SECTIONS { .t : { *(*) } :l }", "no PT_PHDR"),
        ("MEMORY { a : o = 0, l = 9  b : o = 9, l = 9 } REGION_ALIAS(a, b)", "a region a already"),
        ("ASSERT(1, \"fine\") unused = ASSERT(0, \"too large\");", "error: too large"),
        ("ASSERT(0, \"too small\")", "error: too small"),
        ("VERSION { V2 {} V1; }", "no version V1"),
        ("VERSION { V {}; V {}; }", "defined twice"),
    ] {
        let call = "tenon as a.s -o a.o && tenon ld -shared -T s.ld a.o";
        folder(&[("a.s", source), ("s.ld", script)]).run(call).says(1, &[phrase]);
    }
}

#[test]
fn a_pointer_at_an_odd_address_is_not_packed() {
    let script = "SECTIONS { .data 0x1001 : SUBALIGN(1) { *(.data) } }";
    let sandbox = folder(&[("a.s", ".data\n.p2align 3\np: .quad p\n"), ("s.ld", script)]);
    let call = "tenon as a.s -o a.o && tenon ld -shared -z pack-relative-relocs -T s.ld a.o \
                && readelf -r a.out | grep -c '^0*1001 .*RELATIVE'";
    assert_eq!(sandbox.run(call).clean(), "1\n");
}
