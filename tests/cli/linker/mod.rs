//! `tenon ld`, under the C compiler and by itself.

mod abi;
mod errors;
mod flags;
mod native;
mod scripts;

use std::fs;

use crate::sandbox::Sandbox;

/// A folder with the test programs and `files`, where `cc -B.` links with tenon.
fn folder(files: &[(&str, &str)]) -> Sandbox {
    let programs = [
        ("features.c", include_str!("features.c")),
        ("library.c", include_str!("library.c")),
        ("kernel.ld", include_str!("kernel.ld")),
        ("kernel.s", include_str!("kernel.s")),
    ];
    let sandbox = Sandbox::with(&[&programs, files].concat());
    sandbox.run("ln -s \"$(command -v tenon)\" ld").clean();
    sandbox
}

#[test]
fn every_kind_of_program_runs() {
    let sandbox = folder(&[]);
    sandbox.run("cc -O2 -fPIC -c library.c && cc -B. -shared library.o -o libshared.so").clean();
    sandbox
        .run("ar rc plain.a library.o && ar rcT thin.a library.o && ar rcS bare.a library.o")
        .clean();
    let shared = "-L. -lshared -Wl,-rpath,'$ORIGIN'";
    for flags in [
        &format!("-fno-pie -no-pie {shared}"),
        &format!("-fPIE -pie -Wl,-z,now,--gc-sections -ffunction-sections {shared}"),
        &format!("-fPIC -pie -fno-plt -Wl,--hash-style=sysv -s {shared}"),
        "-fno-pie -static plain.a",
        "-fPIE -static-pie thin.a -Wl,--gc-sections",
        "-fPIC -pie bare.a -g -gz -Wl,--no-relax",
    ] {
        let script = format!(
            "cc -B. -O2 -pthread features.c {flags} && grep -q 'Linker: tenon' a.out && ./a.out"
        );
        assert_eq!(sandbox.run(&script).clean(), "ok\n", "{flags}");
    }
}

#[test]
fn a_partial_link_links_again() {
    let script = "cc -O2 -g -fPIC -c features.c library.c && tenon ld -r features.o library.o -o both.o \
                  && cc -pthread both.o && ./a.out && cc -B. -pthread both.o && ./a.out";
    assert_eq!(folder(&[]).run(script).clean(), "ok\nok\n");
}

#[test]
fn the_output_does_not_depend_on_the_threads() {
    let script = "cc -g -c features.c library.c && for n in 1 2 7; do \
                  cc -B. -static -pthread features.o library.o -Wl,--build-id,--threads=$n -o $n; done \
                  && cmp 1 2 && cmp 1 7";
    folder(&[]).run(script).clean();
}

#[test]
fn versions_choose_among_definitions() {
    let library = r#"int old(void) { return 1; } int new(void) { return 2; }
                     __asm__(".symver old, f@V1; .symver new, f@@V2");"#;
    let main = r#"int f(void), g(void); __asm__(".symver g, f@V1"); int main() { return 10 * f() + g(); }"#;
    let sandbox = folder(&[
        ("v.c", library),
        ("v.map", "V1 { local: old; n*; };\r\nV2 { global: f; } V1; # the newest"),
        ("main.c", main),
        ("inner.c", "int old(void); int main() { return old(); }"),
    ]);
    sandbox.run("cc -B. -shared -fPIC v.c -Wl,--version-script=v.map -o v.so").clean();
    sandbox.run("cc -B. main.c ./v.so && ./a.out").says(21, &[]);
    sandbox.run("cc -B. inner.c ./v.so").says(1, &["undefined reference to `old`"]);
}

#[test]
fn symbols_are_wrapped_and_defined() {
    let main = "int __real_f(void), f(void), alias(void); extern char five[];
                int __wrap_f(void) { return 10 * __real_f(); }
                int main() { return f() + alias() + (long)five; }";
    let sandbox = folder(&[("main.c", main), ("f.c", "int f(void) { return 2; }")]);
    let script = "cc -B. -fPIC main.c f.c -Wl,--wrap=f,--defsym=alias=f,--defsym=five=2+3,-Map=map && ./a.out";
    sandbox.run(script).says(27, &[]);
    assert!(sandbox.read("map").contains("__wrap_f"));
}

#[test]
fn a_common_symbol_gets_its_value_from_a_library() {
    let sandbox = folder(&[("main.c", "int n; int main() { return n; }"), ("n.c", "int n = 5;")]);
    sandbox.run("cc -c n.c && ar rc n.a n.o && cc -B. -fcommon main.c n.a && ./a.out").says(5, &[]);
    sandbox.run("cc -shared n.o -o n.so && cc -B. -fcommon main.c ./n.so && ./a.out").says(5, &[]);
}

#[test]
fn a_script_places_a_kernel() {
    let sandbox = folder(&[]);
    sandbox
        .run("tenon as kernel.s -o k.o && tenon ld -T kernel.ld --gc-sections --oformat binary k.o")
        .clean();
    let expected = [
        &b"\x02\xb0\xad\x1b\x02\0\0\0\x07\xcc\xcc\xcc\xcc\xcc\xcc\xcc"[..],
        &[0; 16],
        b"\x48\xc7\xc4\x02\x20\x10\x80\x8a\x04\x25\x01\x10\x10\x80\xaa\xbb",
    ];
    assert_eq!(fs::read(sandbox.path("a.out")).unwrap(), expected.concat());
}

#[test]
fn the_defaults_are_safe() {
    let sandbox = folder(&[("plain.s", "nop\n")]);
    sandbox
        .run("tenon as plain.s -o plain.o && cc -B. -pthread features.c library.c plain.o")
        .clean();
    let segments = sandbox.run("readelf -lW a.out").clean();
    assert!(
        segments.contains("GNU_RELRO")
            && segments.contains("GNU_STACK")
            && !segments.contains("RWE")
    );
}

#[test]
fn a_running_program_is_replaced() {
    let waits =
        "#include <stdio.h>\nint main() { puts(\"\"); fflush(stdout); return getchar() != 'x'; }";
    let script = "cc -B. waits.c && mkfifo in out && { ./a.out <in >out & } && exec 3>in && read line <out \
                  && cc -B. -pthread features.c library.c && echo x >&3 && wait $! && ./a.out";
    assert_eq!(folder(&[("waits.c", waits)]).run(script).clean(), "ok\n");
}

#[test]
fn a_large_program_outlasts_a_link_that_fails_late() {
    let source = ".globl _start\n_start: .byte far\n.data\n.fill 9000000, 1, 1\n";
    let sandbox = folder(&[("a.s", source)]);
    sandbox.run("tenon as a.s -o a.o && tenon ld a.o --defsym far=1 && cp a.out old").clean();
    sandbox.run("tenon ld a.o --defsym far=999").says(1, &["out of range"]);
    sandbox.run("cmp a.out old").clean();
}

#[test]
fn a_large_program_has_every_byte_in_its_place() {
    let part = |n: usize| format!(".section .data.{n}, \"aw\"\n.fill 100003, 1, {}\n", n as u8);
    let source: String = (0..400).map(part).collect();
    let sandbox = folder(&[("a.s", &source)]);
    sandbox.run("tenon as a.s -o a.o && tenon ld --oformat binary a.o").clean();
    let bytes = fs::read(sandbox.path("a.out")).unwrap();
    assert!(bytes == (0..400).map(|n| vec![n as u8; 100_003]).collect::<Vec<_>>().concat());
}

#[test]
fn build_systems_take_it_for_gnu_ld() {
    let said = folder(&[]).run("./ld --version && ./ld -v && ./ld --help").clean();
    assert_eq!(said.matches("GNU ld (tenon").count(), 2);
    assert!(!said.contains(" 0."), "libtool would take it for an old GNU ld");
    assert!(said.contains(": supported targets: elf64-x86-64"));
    assert_eq!(folder(&[]).run("./ld -V | grep elf_i386").clean(), "   elf_i386\n");
}
