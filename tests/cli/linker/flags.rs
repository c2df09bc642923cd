//! The flags and the rules for libraries that real builds rely on.

use super::folder;

#[test]
fn a_program_exports_what_its_libraries_libraries_use() {
    let sandbox = folder(&[
        ("inner.c", "int answer(void); int inner(void) { return answer(); }"),
        ("outer.c", "int inner(void); int outer(void) { return inner(); }"),
        (
            "main.c",
            "int CALLED(void); int answer(void) { return 9; } int main() { return CALLED(); }",
        ),
    ]);
    let libraries = "cc -B. -shared -fPIC inner.c -o libinner.so \
                     && LD_RUN_PATH='$ORIGIN' cc -B. -shared -fPIC outer.c -L. -linner -o outer.so";
    sandbox.run(libraries).clean();
    sandbox.run("cc -B. -DCALLED=outer main.c ./outer.so && ./a.out").says(9, &[]);
    let direct = "cc -B. -DCALLED=inner main.c -Wl,--no-as-needed ./outer.so";
    sandbox.run(direct).says(1, &["libinner.so defines it, but is missing from the command line"]);
    sandbox.run(&format!("{direct} -Wl,--copy-dt-needed-entries,-rpath,. && ./a.out")).says(9, &[]);
}

#[test]
fn a_hidden_symbol_comes_from_an_archive_past_a_library() {
    let main = "__attribute__((visibility(\"hidden\"))) int f(void); int main() { return f(); }";
    let script = "cc -B. -shared -DN=1 f.c -o f.so && cc -c -DN=2 f.c && ar rc f.a f.o \
                  && cc -B. main.c ./f.so f.a && ./a.out";
    folder(&[("main.c", main), ("f.c", "int f(void) { return N; }")]).run(script).says(2, &[]);
}

#[test]
fn the_soname_becomes_the_version() {
    let script = "cc -B. -shared -fPIC library.c -Wl,-soname,l.so.1,--default-symver,--version-script=v.map \
                  && nm -D --defined-only a.out | cut -c20-";
    let sandbox = folder(&[("v.map", "{ global: library_function; local: *; };")]);
    assert_eq!(sandbox.run(script).clean(), "library_function@@l.so.1\n");
}

#[test]
fn relocations_are_kept_with_their_final_types() {
    let source = ".globl _start\n_start: mov x@GOTPCREL(%rip), %rax\n.data\n.long 0\n.globl x\nx: .quad .Lhere\n.Lhere:\n";
    let script = "tenon as a.s -o a.o && tenon ld --emit-rel -Ttext=1000 -Tdata=3000 a.o \
                  && readelf -rW a.out | awk '/R_X86/ { print $1, $3, $5, $6, $7 }'";
    let expected = "0000000000001003 R_X86_64_PC32 x - 4\n0000000000003004 R_X86_64_64 .data + c\n";
    assert_eq!(folder(&[("a.s", source)]).run(script).clean(), expected);
}

#[test]
fn symbols_are_retained_and_borrowed() {
    let sandbox = folder(&[
        ("rom.s", ".globl _start, print\n_start: nop\nprint: ret\n"),
        ("user.s", ".globl _start\n_start: .long print\n"),
        ("kept", "print\r\n"),
    ]);
    let script = "tenon as rom.s -o rom.o && tenon as user.s -o user.o \
                  && tenon ld -Ttext=4140 rom.o --retain-symbols-file kept -o rom && nm rom | grep -c ' T ' \
                  && tenon ld -R rom user.o --oformat binary && cat a.out";
    assert_eq!(sandbox.run(script).clean(), "1\nAA\0\0");
}

#[test]
fn the_address_of_a_missing_symbol_is_never_wrong() {
    let sandbox = folder(&[("a.s", ".weak gone\n.globl _start\n_start: lea gone(%rip), %rax\n")]);
    sandbox.run("tenon as a.s -o a.o && tenon ld -pie a.o").says(1, &["`gone`", "-no-pie"]);
}

#[test]
fn tenon_link_can_leave_names_to_a_later_link() {
    let files = [("a.s", ".globl _start\n_start: call later\n"), ("b.s", ".globl later\nlater:\n")];
    let sandbox = folder(&files);
    sandbox.run("tenon link -r a.s -o part.o && tenon link part.o b.s -o whole").clean();
    sandbox.run("tenon link part.o -o alone").says(1, &["later"]);
}
