//! `tenon.toml` on the command line.

use crate::sandbox::Sandbox;

const PROJECT: &str = r#"
syntax = "nasm"
format = "bin"
include = ["inc"]
define = { A = 1, B = "2" }

[files."src/**/b*.asm"]
define = { B = 0x10 }

[files."hack/*"]
machine = "hack"
"#;

const SOURCE: &str = "%include \"c.inc\"\ndb A, B, C\n";

fn sandbox() -> Sandbox {
    Sandbox::with(&[
        ("tenon.toml", PROJECT),
        ("inc/c.inc", "C equ 3\n"),
        ("other/c.inc", "C equ 4\n"),
        ("src/a.asm", SOURCE),
        ("src/deep/b.asm", SOURCE),
        ("hack/a.asm", "@5\nD=A\n"),
    ])
}

#[test]
fn the_nearest_project_and_its_patterns_stand_in_for_flags() {
    let sandbox = sandbox();
    assert_eq!(sandbox.run("tenon asm src/a.asm -o -").clean(), "\x01\x02\x03");
    assert_eq!(sandbox.run("cd hack; tenon asm ../src/deep/b.asm -o -").clean(), "\x01\x10\x03");
    sandbox.run("cd src; tenon check a.asm deep/b.asm ../hack/a.asm").clean();
    assert_eq!(sandbox.run("tenon run hack/a.asm --steps 2 --show D").clean(), "D = 5\n");
    sandbox.run(": > src/tenon.toml; tenon check src/a.asm").says(1, &["c.inc"]);
}

#[test]
fn flags_win() {
    let sandbox = sandbox();
    assert_eq!(sandbox.run("tenon asm src/a.asm -D B=7 -I other -o -").clean(), "\x01\x07\x04");
    assert!(sandbox.run("tenon asm src/a.asm -f ihex -o -").clean().starts_with(":03000000010203"));
    sandbox.run("cp hack/a.asm src; tenon check -m hack src/a.asm").clean();
}

#[test]
fn each_file_of_a_program_has_its_own_settings() {
    let sandbox = Sandbox::with(&[
        ("tenon.toml", "define.N = 1\n[files.'b.s']\ndefine.N = 2\n"),
        ("a.s", ".byte N\n"),
        ("b.s", ".byte N\n"),
    ]);
    assert_eq!(sandbox.run("tenon link a.s b.s -f bin -o -").clean(), "\x01\x02");
    sandbox.run("tenon link a.s b.s --syntax rules -o -").says(1, &["different settings"]);
}

#[test]
fn drop_in_commands_never_read_it() {
    let sandbox =
        Sandbox::with(&[("tenon.toml", "broken"), ("a.s", "nop\n"), ("r.asm", "#d8 1\n")]);
    sandbox.run("tenon as a.s -o a.o && tenon nasm a.s -o a.bin && tenon ld -r a.o -o b.o").clean();
    sandbox.run("tenon customasm -q r.asm").clean();
}

#[test]
fn mistakes_are_reported_with_their_line() {
    for (text, place, words) in [
        ("\nmachine = hack", "2:11", "quot"),
        ("\nmachin = 'hack'", "2:1", "did you mean machine?"),
        ("machine = 6502", "1:11", "a name in quotes"),
        ("machine = 'z80'", "1:11", "there are sic, sicxe"),
        ("machine = 'hack'\nsyntax = 'nasm'", "2:10", "not written in"),
        ("include = 'src'", "1:11", "a list of folders"),
        ("[define]\nN = 1.5", "2:5", "a whole number"),
        ("[files.'***']", "1:8", "no pattern"),
        ("[files.'other.s']\nfiles = 1", "2:1", "no key files"),
    ] {
        let sandbox = Sandbox::with(&[("tenon.toml", text), ("a.s", "nop\n")]);
        sandbox.run("tenon asm a.s").says(1, &[&format!("tenon.toml:{place}"), words]);
        assert_eq!(sandbox.names(), "a.s tenon.toml");
    }
}

#[test]
fn no_output_replaces_it() {
    let sandbox = sandbox();
    sandbox.run("tenon asm src/a.asm -o tenon.toml").says(1, &["tenon.toml"]);
    assert_eq!(sandbox.read("tenon.toml"), PROJECT);
}
