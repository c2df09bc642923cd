//! Chains of forward definitions that are too long to take a link in each pass.

use crate::sandbox::Sandbox;

const LINKS: u32 = 30_000;

/// `n0` is `n1` and one more, and so on, in an order that goes to and fro.
fn chain(equals: &str) -> String {
    let link = |step| {
        let number = step * 7919 % LINKS;
        format!("n{number} {equals} n{} + 1\n", number + 1)
    };
    (0..LINKS).map(link).collect()
}

#[test]
fn a_long_chain_that_ends_at_a_label_has_its_value() {
    for (data, equals, syntax) in
        [(".long n0", "=", "gas"), ("dd n0", "equ", "nasm"), ("#d $le(n0`32)", "=", "rules")]
    {
        let source = format!("{data}\n{}n{LINKS}:\n", chain(equals));
        let sandbox = Sandbox::with(&[("a.asm", source)]);
        sandbox.run(&format!("tenon asm --syntax {syntax} a.asm -f bin -o out")).clean();
        assert_eq!(std::fs::read(sandbox.path("out")).unwrap(), (LINKS + 4).to_le_bytes());
    }
}
