//! SIC through the command line. The language itself is tested in its own crate.

use crate::sandbox::Sandbox;

const MAIN: &str = "MAIN START 0\n EXTREF TWICE\nFIRST STL BACK\n LDA INPUT\n +JSUB TWICE\n \
    STA RESULT\n STCH LOW\n J @BACK\nBACK RESW 1\nINPUT WORD 200\nLOW RESB 1\nRESULT RESW 1\n END FIRST\n";
const LIBRARY: &str = "LIB START 0\n EXTDEF TWICE\nTWICE ADDR A,A\n RSUB\n END\n";

fn two_modules() -> Sandbox {
    Sandbox::with(&[("main.asm", MAIN), ("lib.asm", LIBRARY)])
}

#[test]
fn sources_and_objects_run_together_in_any_order() {
    let sandbox = two_modules();
    sandbox.run("tenon asm lib.asm").clean();
    let run =
        "tenon run lib.obj main.asm --set INPUT=-2 --show RESULT --show LOW --show 'MEM[TWICE]'";
    assert_eq!(sandbox.run(run).clean(), "RESULT = -4\nLOW = 252\nMEM[TWICE] = -7339953\n");
    assert_eq!(sandbox.names(), "lib.asm lib.obj main.asm");
}

#[test]
fn a_linked_program_runs_at_its_load_address() {
    let sandbox = two_modules();
    sandbox.run("tenon link main.asm lib.asm --at 0x8000 -o all.obj --map all.map").clean();
    assert!(sandbox.read("all.obj").starts_with("HMAIN  008000000022\n"));
    assert!(sandbox.read("all.map").contains("TWICE    00801D\n"));
    assert_eq!(sandbox.run("tenon run all.obj --show A").clean(), "A = 400\n");
}

#[test]
fn a_failed_link_writes_nothing() {
    let sandbox = two_modules();
    let outcome = sandbox.run("tenon link main.asm -o all.obj --map all.map");
    outcome.says(1, &["TWICE is not defined, and MAIN refers to it", "main.asm:2:9"]);
    sandbox.run("tenon link main.asm lib.asm -o lib.asm").says(1, &["it is also an input"]);
    assert_eq!(sandbox.names(), "lib.asm main.asm");
}

#[test]
fn a_fault_names_its_line_in_a_moved_module() {
    let sandbox =
        Sandbox::with(&[("main.asm", MAIN), ("lib.asm", &LIBRARY.replace("ADDR A,A", "DIV #0"))]);
    sandbox.run("tenon run main.asm lib.asm").says(1, &["division by zero", "lib.asm:3:7"]);
}

#[test]
fn a_damaged_object_names_its_record() {
    let sandbox = Sandbox::with(&[("cut", "HCUT   000000000003\nT000000034F00\nE000000\n")]);
    sandbox.run("tenon run cut").says(1, &["the T record has length 03", "cut:2:1"]);
}

#[test]
fn devices_are_streams_and_files() {
    let source = " RD #0\n WD #0x5A\n RD #0xF1\n WD #1\n RSUB\n";
    let sandbox = Sandbox::with(&[("io.asm", source), ("data", "d")]);
    assert_eq!(sandbox.run("printf s | tenon run io.asm --device F1=data").clean(), "d");
    assert_eq!(sandbox.read("5A.dev"), "s");
    sandbox.run("tenon run io.asm").says(1, &["F1.dev", "io.asm:3:2"]);
}

#[test]
fn flags_choose_the_machine_and_dialect_and_define_names() {
    let sandbox = Sandbox::with(&[("p.asm", "P START 10\n LDA N\n")]);
    for (flags, text) in [
        ("", "T00001003030007"),
        ("--syntax sictools", "T00000A03030007"),
        ("-m sic", "T00001003000007"),
    ] {
        let object = sandbox.run(&format!("tenon asm p.asm -o - -D N=7 {flags}")).clean();
        assert_eq!(object.lines().nth(1), Some(text), "{flags}");
    }
}
