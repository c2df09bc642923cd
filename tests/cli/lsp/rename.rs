//! What a rename changes, and what it refuses.

use super::editor::Editor;

/// Renames the name at the `|` to `new`. Each `~` marks a name that is to change with it.
#[track_caller]
fn renames(files: &[(&str, &str)], old: &str, new: &str) {
    let plain: Vec<_> =
        files.iter().map(|(name, text)| (*name, text.replace(['~', '|'], ""))).collect();
    let mut editor =
        Editor::with(&Vec::from_iter(plain.iter().map(|(name, text)| (*name, &text[..]))));
    let bare = new.trim_start_matches(['.', '%']);
    let mut wanted: Vec<_> = (files.iter().filter(|file| file.1.contains(['~', '|'])))
        .map(|(name, text)| (name, text.replace('|', "~").replace(&format!("~{old}"), bare)))
        .collect();
    wanted.sort();
    let renamed = editor.renamed(files[0].0, &files[0].1.replace('~', ""), new);
    assert_eq!(renamed, Ok(wanted.into_iter().map(|file| file.1).collect()));
}

#[track_caller]
fn refuses(files: &[(&str, &str)], new: &str, why: &str) {
    let first = files[0].1.replace('|', "");
    let mut editor = Editor::with(&[&[(files[0].0, &first[..])], &files[1..]].concat());
    let refusal = editor.renamed(files[0].0, files[0].1, new).unwrap_err();
    assert!(refusal.contains(why), "{refusal}");
}

#[test]
fn comments_strings_and_other_scopes_are_left_alone() {
    renames(&[("a.asm", "@|i // i\nM=0\n@~i\n@ii\n")], "i", "count");
    renames(
        &[("a.sic", "P START 0\n LDA |N  N\n~N BYTE C'N'\nQ CSECT\n LDA N\nN WORD 1\n END\n")],
        "N",
        "SIZE",
    );
    renames(&[("a.s", "|f: jmp ~f # f\n.ascii \"f\"\nmov $~f, %eax\n")], "f", "g");
    renames(&[("a.nasm", "f:\n.|a: jmp .~a\ng:\n.a: jmp .a\n.b: jmp f.~a\n")], "a", ".b");
    renames(&[("a.nasm", "|f:\n.a: jmp .a\ng: jmp ~f.a\n")], "f", "h");
    renames(&[("a.asm", "#d8 f.~a\nf:\n.|a: #d8 .~a\ng:\n.a: #d8 .a\n")], "a", "b");
}

#[test]
fn macros_and_skipped_branches_are_followed() {
    renames(
        &[("a.s", "|n = 1\n.macro unused\n.byte ~n\n.endm\n.if 0\n.byte ~n\n.endif\n")],
        "n",
        "m",
    );
    renames(&[("a.s", ".macro m |a\n.byte \\~a, a\n.endm\na = 1\nM 2\n")], "a", "b");
    renames(
        &[("a.nasm", "%macro m 0\n%%|a: jmp %%~a\n%endmacro\n%macro n 0\n%%a:\n%endmacro\nm\n")],
        "a",
        "%%b",
    );
    renames(&[("a.sic", "M MACRO &|A\n LDA =C'&~A'\n MEND\n M Z\nA WORD 1\n")], "A", "B");
    renames(
        &[("a.asm", "#ruledef {\n a {|v: u8} => ~v ;> print(~v)\n b {v: u8} => v\n}\na 1\n")],
        "v",
        "w",
    );
}

#[test]
fn every_program_that_includes_the_definition_changes() {
    let one = ("one.nasm", "%include \"n.inc\"\ndb |N\n");
    let two = ("two.nasm", "%include \"n.inc\"\ndw ~N\n");
    let apart = ("apart.nasm", "N equ 3\ndb N\n");
    renames(&[one, ("n.inc", "~N equ 1\n"), two, apart], "N", "SIZE");
    let clash = ("two.nasm", "%include \"n.inc\"\nSIZE: dw N\n");
    refuses(&[one, ("n.inc", "N equ 1\n"), clash], "SIZE", "in use already in two.nasm");
}

#[test]
fn a_new_name_must_be_free_and_a_name() {
    refuses(&[("a.asm", "@|i\nM=0\n@j\n")], "j", "in use already");
    refuses(&[("a.asm", "@|i\nM=0\n")], "R1", "cannot be a name");
    refuses(&[("a.nasm", "|f: jmp f\n")], "rax", "cannot be a name");
    refuses(&[("a.s", "|f: jmp f\n")], "a b", "cannot be a name");
    refuses(&[("a.s", "|f: jmp f\n")], "", "cannot be a name");
    refuses(&[("a.s", "|f: call puts\n")], "puts", "in use already");
    refuses(&[("a.s", "|f: nop\n.if 0\ng: nop\n.endif\n")], "g", "in use already");
}

#[test]
fn names_that_others_know_are_refused() {
    refuses(&[("a.s", ".globl f\n|f: ret\n")], "g", "outside this program");
    refuses(&[("a.s", "call |puts\n")], "g", "definition of puts");
    refuses(&[("a.sic", "P START 0\n EXTDEF N\n|N WORD 1\n END\n")], "M", "outside this program");
    refuses(
        &[("a.asm", "@|sum\nM=0\n"), ("a.tst", "load a.asm, set sum 1;")],
        "n",
        "a test script",
    );
    refuses(&[("a.asm", "|f: #d8 1\n#d8 2\n"), ("b.asm", "#d8 f\n")], "g", "may be linked");
    let skipping = "|N equ 1\n%if 0\n%include \"b.inc\"\n%endif\n";
    refuses(&[("a.nasm", skipping), ("b.inc", "db N\n")], "M", "under some condition");
    let given = ("tenon.toml", "define = { N = 2 }\n");
    refuses(&[("a.nasm", "%ifndef N\n%define |N 2\n%endif\ndb N\n"), given], "M", "tenon.toml");
}

#[test]
fn what_cannot_be_checked_is_refused() {
    refuses(
        &[("a.s", ".macro go n\njmp case\\n\n.endm\n|case1: go 1\n")],
        "first",
        "the same code",
    );
    refuses(
        &[("a.nasm", "%macro unused 0\njmp .a\n%endmacro\nf:\n.|a: nop\n")],
        "b",
        "depends on where",
    );
    refuses(&[("a.s", "|f: jmp f\nmvo\n")], "g", "has errors");
    // A label in lower case is a habit of SicTools' users, and the dialects differ on what follows.
    refuses(&[("a.sic", "P START 100\n|F LDA #1\n END F\n")], "first", "the same code");
}

const DEFINITION: (&str, &str) = ("d.inc", "|N equ 1\n");
const USER: (&str, &str) = ("a.asm", "%include \"d.inc\"\ndb N\n");

#[test]
fn includes_are_followed_whatever_the_files_are_called() {
    let user = ("a.asm", "%include \"d.inc\"\ndb ~N\n");
    let files = [
        DEFINITION,
        user,
        ("all.h", "%include \"d.inc\"\n"),
        ("b.asm", "%include \"all.h\"\n%include \"body.txt\"\ndb ~N\n"),
        ("body.txt", "db ~N\n"),
        ("c.asm", "%define F \"d.inc\"\n%include F\ndb ~N\n"),
        ("e.nas", user.1),
        ("f.x86", user.1),
        ("README.md", "Use it so:\n\n%include \"d.inc\"\ndb N\n"),
        ("apart.asm", "; no %include here\nN equ 2\n"),
        ("main.c", "#include \"config.h\"\nint N;\n"),
    ];
    renames(&files, "N", "SIZE");
}

#[test]
fn an_include_that_cannot_be_followed_is_refused() {
    let computed = ("all.h", "%strcat F 'd.i', 'nc'\n%include F\n");
    let skipped = ("all.h", "%ifdef X\n%include \"d.inc\"\n%endif\n");
    let (lost, outer) = ("could not be followed", ("b.asm", "%include \"all.h\"\ndb N\n"));
    let beside = ("b.asm", "%include \"all.h\"\n%include \"body.h\"\n");
    for (others, why) in [
        (vec![("b.asm", "%include F\ndb N\n")], lost),
        (vec![outer], lost),
        (vec![outer, computed], lost),
        (vec![beside, computed, ("body.h", "db N\n")], lost),
        (vec![outer, skipped], "may include the definition"),
    ] {
        refuses(&[vec![DEFINITION, USER], others].concat(), "SIZE", why);
    }
}

#[test]
fn a_file_for_the_c_preprocessor_is_refused() {
    let why = "b.S needs the C preprocessor";
    refuses(&[("b.S", "#define TARGET foo\n|foo: jmp TARGET\n")], "bar", why);
    let other = ("b.S", "#define\tTARGET foo\n.include \"d.s\"\njmp TARGET\n");
    refuses(&[("a.s", ".include \"d.s\"\njmp |foo\n"), ("d.s", "foo: nop\n"), other], "bar", "b.S");
    renames(&[("b.S", "|foo: jmp ~foo\n")], "foo", "bar");
}
