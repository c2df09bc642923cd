//! Errors as they are typed, in open files and in those that they include.

use serde_json::json;

use super::editor::Editor;

#[test]
fn an_error_comes_and_goes_in_each_language() {
    for (name, text, right, wrong, under, words) in [
        (
            "a.asm",
            "P START 0\n LDA N\nN WORD 1\n END P\n",
            "LDA",
            "LDQ",
            "LDQ",
            "not an instruction",
        ),
        ("a.asm", "p START 0\nhalt J halt\n", "J halt", "J hlt", "hlt", "did you mean halt?"),
        ("a.asm", "@2\nD=A\n", "D=A", "D=B", "B", "B"),
        ("a.s", "mov %eax, %ebx\n", "%ebx", "%ebz", "%ebz", "not a register"),
        ("a.asm", "bits 64\nmov rax, 1\n", "mov", "mvo", "mvo", "did you mean mov?"),
        (
            "a.asm",
            "#include \"<std>/cpu/6502.asm\"\nlda #1\n",
            "lda #1",
            "lda #n",
            "n",
            "not defined",
        ),
        (
            "a.tst",
            "load a.asm,\nticktock;\n",
            "ticktock",
            "ticktok",
            "ticktok",
            "did you mean ticktock?",
        ),
        ("tenon.toml", "machine = \"hack\"\n", "hack", "hock", "\"hock\"", "did you mean hack?"),
    ] {
        let mut editor = Editor::with(&[(name, text)]);
        editor.shows(name, &[]);
        editor.replace(name, right, wrong);
        editor.shows(name, &[(under, words)]);
        editor.replace(name, wrong, right);
        editor.shows(name, &[]);
    }
}

const MAIN: &str = "bits 64\n%include \"inc/defs.inc\"\nload N\n";
const DEFINITIONS: &str = "%define N 1\n%macro load 1\nmov eax, %1\n%endmacro\nload 0\n";

#[test]
fn included_files_are_read_from_the_editor_and_get_their_own_errors() {
    let mut editor = Editor::with(&[("main.asm", MAIN), ("inc/defs.inc", DEFINITIONS)]);
    editor.open("inc/defs.inc");
    editor.replace("inc/defs.inc", "N 1", "M 1");
    editor.shows("main.asm", &[("load N", "N is not defined")]);
    let in_macro = &editor.diagnostics("main.asm")[0]["relatedInformation"][0];
    assert_eq!(editor.shown(&in_macro["location"]), "inc/defs.inc:3:mov eax, %1");

    editor.replace("inc/defs.inc", "%define M 1", "%define N 1\nmvo eax, 1");
    editor.shows("inc/defs.inc", &[("mvo", "mvo")]);
    editor.shows("main.asm", &[("%include \"inc/defs.inc\"", "defs.inc:2: mvo")]);
    editor.close("inc/defs.inc");
    editor.shows("main.asm", &[]);
}

#[test]
fn a_file_that_another_includes_is_checked_as_a_part_of_it() {
    let main = "bits 64\n%macro zero 1\nxor %1, %1\n%endmacro\n%include \"body.asm\"\n";
    let mut editor = Editor::with(&[("src/body.asm", "zero rax\n"), ("src/main.asm", main)]);
    assert!(editor.diagnostics("src/body.asm").is_empty());
    assert_eq!(editor.places("definition", "src/body.asm", "z|ero"), "src/main.asm:2:zero");
}

#[test]
fn the_project_file_is_obeyed_as_it_is_typed() {
    let project = "machine = \"x86\"\ninclude = [\"inc\"]\ndefine = { N = 1 }\n";
    let source = "%include \"b.inc\"\npush eax\npush N\n";
    let mut editor =
        Editor::with(&[("src/a.asm", source), ("tenon.toml", project), ("inc/b.inc", "")]);
    editor.shows("src/a.asm", &[]);
    editor.open("tenon.toml");
    editor.replace("tenon.toml", "N = 1", "M = 1");
    editor.shows("src/a.asm", &[("N", "not defined")]);
    editor.replace("tenon.toml", "define", "defin");
    editor.shows("tenon.toml", &[("defin", "did you mean define?")]);
    editor.shows("src/a.asm", &[("%include \"b.inc\"", "tenon.toml:3")]);
}

#[test]
fn a_module_for_a_described_cpu_may_use_the_labels_of_others() {
    let project = "machine = \"6502\"\n";
    let mut editor = Editor::with(&[("a.asm", "jsr print\nrts\n"), ("tenon.toml", project)]);
    editor.shows("a.asm", &[("print", "not defined")]);
    editor.open("tenon.toml");
    editor.replace("tenon.toml", "\n", "\nformat = \"obj\"\n");
    editor.shows("a.asm", &[]);
    editor.replace("a.asm", "rts", "rst");
    assert_eq!(editor.diagnostics("a.asm").len(), 1);
}

#[test]
fn a_change_on_the_disk_is_seen() {
    let mut editor = Editor::with(&[("a.s", ".include \"b.s\"\n")]);
    editor.shows("a.s", &[(".include \"b.s\"", "in a tenon.toml")]);
    std::fs::write(editor.sandbox.path("b.s"), "nop\n").unwrap();
    editor.notify(
        "workspace/didChangeWatchedFiles",
        json!({"changes": [{"uri": editor.uri("b.s"), "type": 1}]}),
    );
    editor.shows("a.s", &[]);
}

#[test]
fn text_that_no_longer_tells_its_machine_keeps_it() {
    let mut editor = Editor::with(&[("a.asm", "")]);
    editor.shows("a.asm", &[]);
    editor.replace("a.asm", "", " LDA #1\n RSUB\n");
    editor.replace("a.asm", "LDA #1\n RSUB", "LD");
    editor.shows("a.asm", &[("LD", "not an instruction")]);
}

#[test]
fn a_source_cannot_read_the_protocol_s_stream() {
    let mut editor = Editor::with(&[("a.s", ".incbin \"/dev/stdin\"\n")]);
    editor.shows("a.s", &[(".incbin \"/dev/stdin\"", "cannot")]);
}

#[test]
fn an_include_counts_as_soon_as_it_is_typed() {
    let main = "bits 64\nN equ 1\n%if 1\nnop\n%endif\n";
    let mut editor = Editor::with(&[("main.asm", main), ("body.asm", "bits 64\nmov eax, N\n")]);
    let alone = [("N", "not defined")];
    editor.open("body.asm");
    editor.shows("body.asm", &alone);
    editor.replace("main.asm", "nop", "%include \"body.asm\"");
    editor.shows("body.asm", &[]);
    editor.replace("main.asm", "%if 1", "%if 0");
    editor.shows("body.asm", &alone);
    editor.close("body.asm");
    editor.open("body.asm");
    editor.replace("main.asm", "%if 0", "%if 1");
    editor.shows("body.asm", &[]);
}

#[cfg(unix)]
#[test]
fn a_file_that_is_open_under_two_names_has_two_buffers() {
    for (closed, kept) in [("a.s", "link.s"), ("link.s", "a.s")] {
        let mut editor = Editor::with(&[("a.s", "nop\nmvo\n")]);
        std::os::unix::fs::symlink("a.s", editor.sandbox.path("link.s")).unwrap();
        editor.open("link.s");
        editor.shows("a.s", &[("mvo", "mvo")]);
        editor.shows("link.s", &[("mvo", "mvo")]);
        editor.replace(closed, "nop\nmvo", "ret");
        editor.shows(closed, &[]);
        editor.hover_has(kept, "n|op", &["Does nothing"]);
        editor.hover_has(closed, "r|et", &["Pops an address"]);
        editor.close(closed);
        editor.hover_has(kept, "n|op", &["Does nothing"]);
        editor.replace(kept, "mvo", "mvu");
        editor.shows(kept, &[("mvu", "mvu")]);
    }
}
