//! Hover, definitions, references, completion and the outline, a language at a time.

use serde_json::Value;

use super::editor::Editor;

fn outline(editor: &mut Editor, name: &str) -> String {
    fn shown(symbols: &Value) -> String {
        let each = symbols.as_array().unwrap().iter().map(|it| match shown(&it["children"]) {
            inner if inner.is_empty() => it["name"].as_str().unwrap().to_owned(),
            inner => format!("{}({inner})", it["name"].as_str().unwrap()),
        });
        each.collect::<Vec<_>>().join(" ")
    }
    shown(&editor.ask("documentSymbol", name, "|").unwrap())
}

#[test]
fn sic() {
    let text = "\
P      START  1000
       EXTREF SUB1
FIRST  LDA    N       N is no name here
      +JSUB   SUB1
. How many
N      WORD   5
SIZE   EQU    20
Q      CSECT
       EXTDEF SUB1
SUB1   LDX    N
N      WORD   6
       END    FIRST
";
    let mut editor = Editor::with(&[("a.asm", text)]);
    editor.hover_has("a.asm", "L|DA", &["A ← (m..m+2)", "001000  032004"]);
    editor.hover_has("a.asm", "LDA    |N", &["N = 001007", ". How many"]);
    editor.hover_has("a.asm", "S|IZE", &["constant SIZE = 20 (0x14)"]);
    assert_eq!(editor.places("references", "a.asm", "LDX    |N"), "a.asm:10:N a.asm:11:N");
    assert_eq!(editor.places("definition", "a.asm", "JSUB   S|UB1"), "a.asm:10:SUB1");
    assert_eq!(editor.places("definition", "a.asm", "END    |FIRST"), "a.asm:3:FIRST");
    assert_eq!(editor.completions("a.asm", "LD|A")[..2], ["LDA", "LDX"]);
    assert_eq!(editor.completions("a.asm", "LDA    |N")[..3], ["P", "FIRST", "N"]);
    assert_eq!(outline(&mut editor, "a.asm"), "P FIRST N SIZE Q(SUB1 N)");
}

#[test]
fn hack() {
    let mut editor = Editor::with(&[("a.asm", "@i\nM=0\n(LOOP)\n@i\nMD=M+1;JGT\n@LOOP\n0;JMP\n")]);
    editor.hover_has("a.asm", "@|i", &["variable i = RAM[16]"]);
    editor.hover_has("a.asm", "@L|OOP", &["label LOOP = ROM[2]"]);
    editor.hover_has(
        "a.asm",
        "MD=|M",
        &["Computes M+1. Stores it in M and D.", "ROM[3]  1111110111011001"],
    );
    assert_eq!(editor.places("definition", "a.asm", ")\n@i|"), "a.asm:1:i");
    assert_eq!(editor.completions("a.asm", "@L|OOP"), ["LCL", "LOOP"]);
    assert_eq!(editor.completions("a.asm", "0;JM|P"), ["JMP"]);
    assert_eq!(outline(&mut editor, "a.asm"), "i LOOP");
}

#[test]
fn gnu() {
    let text = "\
.macro twice what
  \\what; \\what
.endm
N = 3
main: movl $N, %eax
1: twice nop
   jmp 1b
1: call puts
";
    let mut editor = Editor::with(&[("a.s", text)]);
    editor.hover_has("a.s", "mo|vl", &["Copies the source", ".text+0x0  b8 03 00 00 00"]);
    editor.hover_has("a.s", "$|N", &["constant N = 3"]);
    editor.hover_has("a.s", "t|wice nop", &["macro twice", ".text+0x5  90\n.text+0x6  90"]);
    editor.hover_has("a.s", "jmp |1b", &["= .text+0x5"]);
    editor.hover_has("a.s", "c|all", &["e8 00 00 00 00  (before relocation)"]);
    assert_eq!(editor.places("definition", "a.s", "jmp |1b"), "a.s:6:1");
    assert_eq!(editor.places("references", "a.s", "\\w|hat"), "a.s:1:what a.s:2:what a.s:2:what");
    assert_eq!(editor.completions("a.s", "%ea|x"), ["eax"]);
    assert_eq!(editor.completions("a.s", "twi|ce nop")[0], "twice");
    assert_eq!(outline(&mut editor, "a.s"), "twice N main");
}

#[test]
fn an_integer_instruction_needs_no_extension() {
    let mut editor = Editor::with(&[("a.s", "movq %rax, %rbx\nmovsd\ncmpsd\nmovd %eax, %xmm0\n")]);
    for piece in ["m|ovq", "m|ovsd", "c|mpsd"] {
        let hover = editor.ask("hover", "a.s", piece).unwrap();
        assert!(!hover["contents"]["value"].as_str().unwrap().contains("Extensions"), "{hover}");
    }
    editor.hover_has("a.s", "m|ovd", &["Extensions: MMX, SSE2."]);
}

#[test]
fn nasm() {
    let text = "\
%include \"b.inc\"
org 0x100
first:
.loop: jnz .loop
function second
.loop: jmp .loop
  mov ax, first.loop + SIZE
  call .inner
function .inner
";
    let included = "SIZE equ 16\n%macro function 1\n%1:\n%endmacro\n";
    let mut editor = Editor::with(&[("a.asm", text), ("b.inc", included)]);
    editor.hover_has("a.asm", "j|nz", &["Jumps if not equal", "75 fe"]);
    editor.hover_has("a.asm", "+ S|IZE", &["SIZE = 16 (0x10)", "b.inc:1"]);
    editor.hover_has("a.asm", "jmp .l|oop", &["= 0x102"]);
    editor.hover_has("a.asm", "m|ov", &["0x104  b8 10 01"]);
    assert_eq!(
        editor.places("references", "a.asm", "jnz .l|oop"),
        "a.asm:4:loop a.asm:4:loop a.asm:7:loop"
    );
    assert_eq!(editor.places("definition", "a.asm", "jmp .l|oop"), "a.asm:6:loop");
    assert_eq!(editor.places("definition", "a.asm", "call .i|nner"), "a.asm:9:inner");
    assert_eq!(editor.places("definition", "a.asm", "\"b.|inc"), "b.inc:1:");
    assert_eq!(editor.completions("a.asm", "jnz .|loop"), [".loop"]);
    assert_eq!(outline(&mut editor, "a.asm"), "first(.loop) .loop .inner");
}

#[test]
fn rules() {
    let text = "\
#ruledef {
    ld {v: u8} => 0x01 @ v ;> a = v
    halt => 0xff
}
main:
    halt
.again:
    ld .again
    ld main.again + twice(2)
#fn twice(n) => 2 * n
";
    let mut editor = Editor::with(&[("a.asm", text)]);
    editor.hover_has("a.asm", "l|d main", &["ld {v: u8} => 0x01 @ v ;> a = v", "0003  01 05"]);
    editor.hover_has("a.asm", "ld .a|gain", &[".again = 1"]);
    assert_eq!(editor.places("definition", "a.asm", "l|d main"), "a.asm:2:ld");
    assert_eq!(
        editor.places("references", "a.asm", ".a|gain:"),
        "a.asm:7:again a.asm:8:again a.asm:9:again"
    );
    assert_eq!(editor.places("references", "a.asm", "{|v"), "a.asm:2:v a.asm:2:v a.asm:2:v");
    assert_eq!(editor.completions("a.asm", "main:\n    h|alt"), ["halt"]);
    assert_eq!(outline(&mut editor, "a.asm"), "ld halt main(.again) twice");
}

#[test]
fn ic() {
    let text = "\
class A { int size; A next() { return this; } }
class B extends A {
    A next() { return null; }
    static void main(string[] args) {
        B b = new B();
        Library.printi(b.next().size);
    }
}
";
    let mut editor = Editor::with(&[("a.ic", text)]);
    editor.shows("a.ic", &[]);
    editor.hover_has("a.ic", "b.n|ext", &["A B.next()"]);
    editor.hover_has("a.ic", "pr|inti", &["static void Library.printi(int)"]);
    assert_eq!(editor.places("definition", "a.ic", ").s|ize"), "a.ic:1:size");
    assert_eq!(
        editor.places("references", "a.ic", "b.n|ext"),
        "a.ic:1:next a.ic:3:next a.ic:6:next"
    );
    assert_eq!(outline(&mut editor, "a.ic"), "A(size next) B(next main)");
    assert_eq!(editor.renamed("a.ic", "b.n|ext", "after"), Ok(vec![text.replace("next", "after")]));
    for (piece, new) in
        [("b.n|ext", "size"), ("B |b", "args"), ("B |b", "C"), ("|main", "go"), ("pr|inti", "p")]
    {
        assert!(editor.renamed("a.ic", piece, new).is_err(), "{piece}");
    }
    editor.replace("a.ic", "Library.printi(b.next().size);", "b.next().");
    assert_eq!(editor.diagnostics("a.ic").len(), 1);
    assert_eq!(editor.completions("a.ic", "b.next().|"), ["size", "next"]);
    assert_eq!(editor.completions("a.ic", "|b.next")[..2], ["args", "b"]);
}

#[test]
fn ic_s_names_are_found_after_fields_that_share_a_type() {
    let text = "class A { A x, y;\nvoid main(string[] args) { x = y; } }\n";
    let mut editor = Editor::with(&[("a.ic", text)]);
    assert_eq!(editor.places("references", "a.ic", "= |y"), "a.ic:1:y a.ic:2:y");
}

#[test]
fn bytes_are_shown_though_another_line_is_half_typed() {
    let mut editor = Editor::with(&[("a.s", "a: mov %eax,\n   jmp a\n")]);
    editor.hover_has("a.s", "j|mp", &["eb fe", "leave out the lines with errors"]);
}

#[test]
fn a_user_s_text_stays_text_in_a_hover() {
    let mut editor = Editor::with(&[("_a_.s", "# ```\nx: jmp x\n")]);
    editor.hover_has("_a_.s", "jmp |x", &["````text\n# ```\n", "\\_a\\_.s:2"]);
}
