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
