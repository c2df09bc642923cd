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

#[test]
fn a_link_without_an_address_can_be_moved_and_linked_again() {
    let sandbox = two_modules();
    sandbox.run("tenon link main.asm lib.asm -o all.obj").clean();
    sandbox.run("tenon link -r main.asm -o part.obj").clean();
    let direct = sandbox.run("tenon link main.asm lib.asm --at 0x8000 -o -").clean();
    for files in ["all.obj", "part.obj lib.asm"] {
        assert_eq!(sandbox.run(&format!("tenon link {files} --at 0x8000 -o -")).clean(), direct);
    }
}

#[test]
fn an_undefined_name_points_at_the_module_that_nearly_has_it() {
    let hidden = LIBRARY.replace(" EXTDEF TWICE\n", "");
    let sandbox = Sandbox::with(&[("main.asm", MAIN), ("lib.asm", &hidden)]);
    let texts = ["MAIN refers to it", "lib.asm:1:1", "add EXTDEF TWICE to LIB"];
    sandbox.run("tenon run main.asm lib.asm").says(1, &texts);
}

#[test]
fn a_library_may_hold_the_program_its_output_and_broken_files() {
    let sandbox = two_modules();
    sandbox.run("echo ' LDA ,' > broken.asm; tenon link main.asm -L . -o all.obj").clean();
    sandbox.run("tenon link main.asm -L . -o all.obj").clean();
    assert_eq!(sandbox.run("tenon run main.asm -L . --show A").clean(), "A = 400\n");
    let outcome = sandbox.run("rm lib.asm all.obj; tenon run main.asm -L .");
    outcome.says(1, &["TWICE is not defined", "broken.asm has errors, and was not searched"]);
    sandbox.run("tenon run main.asm -L nowhere").says(1, &["cannot read nowhere"]);
}

#[test]
fn a_routine_is_loaded_at_its_first_call_and_only_once() {
    let main = " EXTREF COUNT,NEVER\n STL BACK\n ?JSUB COUNT\n ?JSUB COUNT\n LDL BACK\n RSUB\n \
        ?JSUB NEVER\nBACK RESW 1\n";
    let count =
        "COUNT START 0\n EXTREF CELL\n ?LDA CELL\n ADD ONE\n ?STA CELL\n RSUB\nONE WORD 1\n";
    let cell = "DATA START 0\n EXTDEF CELL\nCELL WORD 40\n";
    for (machine, plus) in [("sicxe", "+"), ("sic", "")] {
        let [main, count] = [main, count].map(|source| source.replace('?', plus));
        let sandbox =
            Sandbox::with(&[("main.asm", &main[..]), ("a.asm", &count[..]), ("b.asm", cell)]);
        let run = format!("tenon run main.asm -m {machine} -L . --dynamic --show CELL");
        assert_eq!(sandbox.run(&format!("{run} --steps 1")).clean(), "CELL = -1\n");
        assert_eq!(sandbox.run(&run).clean(), "CELL = 42\n");
        assert_eq!(sandbox.run(&format!("{run} --set CELL=5")).clean(), "CELL = 7\n");
        let alone = format!("tenon run main.asm -m {machine} --dynamic");
        sandbox.run(&alone).says(1, &["COUNT is called, and no module has it", "main.asm:3:2"]);
    }
}

#[test]
fn a_loader_or_a_format_refuses_what_it_cannot_do() {
    let sandbox = two_modules();
    for (command, text) in [
        ("run main.asm lib.asm --absolute", "give each its own START"),
        ("run main.asm --absolute", "MAIN refers to TWICE, and the absolute loader links nothing"),
        ("asm - --bit-masks <<END\nA +J A\nEND", "a bit mask moves whole words"),
        ("asm - -m hack --one-pass <<END\n@1\nEND", "--one-pass is for SIC"),
    ] {
        sandbox.run(&format!("tenon {command}")).says(1, &[text]);
    }
}

#[test]
fn a_program_whose_labels_spell_x86_registers_is_still_known() {
    let source = "sum START 0\n LDA k1\n ADD k2\n ADD k3\n RSUB\nk1 WORD 1\nk2 WORD 2\nk3 WORD 3\n";
    assert_eq!(
        Sandbox::with(&[("a.asm", source)]).run("tenon run a.asm --show A").clean(),
        "A = 6\n"
    );
}
