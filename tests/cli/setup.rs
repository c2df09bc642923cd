//! `tenon drop-in`, `completions` and `man`.

use crate::sandbox::Sandbox;

#[test]
fn the_links_work_and_can_be_made_again() {
    let sandbox = Sandbox::with(&[("a.s", "nop\n")]);
    let script = "tenon drop-in 'my tools' && tenon drop-in 'my tools' && ls 'my tools'";
    assert_eq!(sandbox.run(script).clean(), "as\ncustomasm\nld\nnasm\n");
    sandbox.run("'my tools/as' a.s -o a.o && tenon as a.s -o b.o && cmp a.o b.o").clean();
}

#[test]
fn a_tool_that_is_there_is_kept() {
    let sandbox = Sandbox::with(&[("ld", "another linker")]);
    let outcome = sandbox.run("tenon drop-in .");
    assert!(outcome.status == 1 && outcome.stderr.contains("cannot make ./ld"), "{outcome:?}");
    assert_eq!((sandbox.names(), sandbox.read("ld")), ("ld".into(), "another linker".into()));
}

#[test]
fn completions_and_manual_pages_know_each_command_s_flags() {
    let sandbox = Sandbox::with(&[("empty", "")]);
    for shell in ["bash", "zsh", "fish"] {
        assert!(sandbox.run(&format!("tenon completions {shell}")).clean().contains("one-pass"));
    }
    sandbox.run("tenon man man/man1").clean();
    assert!(sandbox.read("man/man1/tenon.1").contains("tenon\\-compile(1)"));
    assert!(sandbox.read("man/man1/tenon-run.1").contains("\\-\\-steps"));
}
