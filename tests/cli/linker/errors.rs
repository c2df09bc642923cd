//! What the linker says of a link that cannot be made.

use std::fs;

use super::folder;

#[test]
fn an_undefined_symbol_names_its_place_and_a_near_miss() {
    let main = "int total(void) { return 1; }\nint totl(void), _ZN5shape4areaEi(void);\n\
                int main() {\n  return totl()\n + _ZN5shape4areaEi(); }";
    let sandbox = folder(&[("main.c", main)]);
    let phrases =
        ["`totl`", "main.c:4, in `main` of main.o", "did you mean `total`?", "`shape::area(int)`"];
    sandbox.run("cc -g -c main.c && cc -B. main.o").says(1, &phrases);
    assert!(!sandbox.names().contains("a.out") && !sandbox.names().contains(".tenon"));
}

#[test]
fn a_duplicate_names_both_places() {
    let script = "cc -g -c library.c && cp library.o again.o && tenon ld library.o again.o";
    folder(&[])
        .run(script)
        .says(1, &["`library_function`: in library.o (", "library.c:7) and in again.o"]);
}

#[test]
fn a_relocation_that_cannot_work_gives_the_remedy() {
    let sandbox =
        folder(&[("far.s", ".globl _start\n_start: lea far(%rip), %rax\nmov $_start, %eax\n")]);
    let far = "tenon as far.s -o far.o && tenon ld -Ttext=0x1000 --defsym far=0x100001007 far.o";
    sandbox.run(far).says(1, &["the distance is 4,294,967,296 bytes", "-mcmodel=large"]);
    sandbox.run("tenon ld -shared far.o").says(1, &["R_X86_64_32 against `_start`", "-fPIC"]);
    assert!(!sandbox.names().contains("a.out") && !sandbox.names().contains(".tenon"));
}

#[test]
fn a_wrong_input_is_named() {
    let sandbox = folder(&[("bad.ld", "SECTIONS {\n  .text : { *(.text) . = ALIGN(4) }\n}")]);
    sandbox.run("tenon as kernel.s -o k.o && echo nop | tenon as --32 -o narrow.o").clean();
    for (script, phrase) in [
        ("head -c 300 k.o >cut.o; tenon ld cut.o", "cut.o is truncated"),
        ("ar rc k.a k.o; head -c 300 k.a >cut.a; tenon ld -u start cut.a", "cut.a is a truncated"),
        ("tenon ld k.o narrow.o", "narrow.o is for i386"),
        ("printf 'BC\\300\\336' >lto.o; tenon ld lto.o", "lto.o holds only LLVM bytecode"),
        ("cc -flto -c library.c; tenon ld library.o", "library.o holds only"),
        ("tenon ld k.o -lmissing", "cannot find -lmissing"),
        ("tenon ld k.o -T bad.ld", "bad.ld:2:35"),
        ("tenon ld -T kernel.ld k.o -o k.o", "cannot write k.o: it is also an input"),
    ] {
        sandbox.run(script).says(1, &[phrase]);
    }
    sandbox.run("tenon ld --gc-sektions k.o").says(2, &["did you mean --gc-sections?"]);
}

#[test]
fn a_changed_byte_never_ends_in_a_panic() {
    let sandbox = folder(&[]);
    sandbox.run("cc -O1 -fPIC -c library.c").clean();
    let whole = fs::read(sandbox.path("library.o")).unwrap();
    for at in (16..whole.len()).step_by(11) {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x81;
        fs::write(sandbox.path("changed.o"), bytes).unwrap();
        let outcome = sandbox.run("tenon ld -shared --eh-frame-hdr --gc-sections changed.o");
        assert!(matches!(outcome.status, 0 | 1), "byte {at}: {}", outcome.stderr);
    }
}
