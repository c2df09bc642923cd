//! Images, listings and explanations for CPUs that rules describe.

use crate::sandbox::Sandbox;

const TWELVE_BITS: &str = "#bankdef rom { bits = 12, addr = 0x100, outp = 0 }
#subruledef reg
{
    r{n: u2} => n
}
#ruledef
{
    jump {to: u8} => 0x1 @ to
    jump {to: u12} => 0x200 @ to
    set {r: reg}, {value: i6} => 0x3 @ r @ value
}
start: set r2, -1
       jump start
#addr 0x105
#d12 0xabc
";

#[test]
fn a_word_of_an_image_is_one_address_unit() {
    let sandbox = Sandbox::with(&[("a.asm", TWELVE_BITS)]);
    let image = |format| sandbox.run(&format!("tenon asm a.asm -f {format} -o -")).clean();
    assert_eq!(image("readmemh"), "3bf\n200\n100\n@5\nabc\n");
    assert_eq!(image("readmemb"), "001110111111\n001000000000\n000100000000\n@5\n101010111100\n");
    assert_eq!(image("logisim"), "v2.0 raw\n\n3bf 200 100 0 0 abc\n");
    // These hold the bytes of `-f bin`.
    assert_eq!(image("ihex"), ":050000003BF2001000BE\n:020007000ABC31\n:00000001FF\n");
    assert!(image("srec").contains("\nS10800003BF2001000BA\nS10500070ABC2D\n"));
    let linked = "tenon asm a.asm -f obj && tenon link a.obj -f readmemh -o -";
    assert_eq!(sandbox.run(linked).clean(), image("readmemh"));
}

#[test]
fn an_image_holds_what_fill_adds() {
    let source = "#bankdef rom { bits = 16, size = 3, outp = 0, fill }\n#d16 7\n";
    let printed = Sandbox::with(&[("a.asm", source)]).run("tenon asm a.asm -f readmemh -o -");
    assert_eq!(printed.clean(), "0007\n0000\n0000\n");
}

#[test]
fn words_that_a_format_cannot_hold_are_refused() {
    let mixed =
        "#bankdef a { bits = 16, size = 1, outp = 0 }\n#d16 1\n#bankdef b { outp = 16 }\n#d8 2";
    let wide = "#bankdef a { bits = 72, outp = 0 }\n#d72 1";
    let sandbox = Sandbox::with(&[("mixed.asm", mixed), ("wide.asm", wide)]);
    sandbox.run("tenon asm mixed.asm -f readmemh").says(1, &["mixed.asm:3:", "one size"]);
    sandbox.run("tenon asm wide.asm -f logisim").says(1, &["at most 64 bits"]);
    assert_eq!(sandbox.run("tenon asm wide.asm -f readmemh -o -").clean(), "000000000000000001\n");
}

#[test]
fn a_listing_counts_in_words_and_shows_odd_bits() {
    let sandbox = Sandbox::with(&[("a.asm", [TWELVE_BITS, "#d3 5, 1\n"].concat())]);
    let listing = sandbox.run("tenon asm a.asm -l - -f readmemh").clean();
    let expected = "
    12  0100  3bf      start: set r2, -1
    13  0101  200 100         jump start
    14                 #addr 0x105
    15  0105  abc      #d12 0xabc
    16  0106  0b101    #d3 5, 1
        0106+3  0b001

Symbols
        0100  rom      start
";
    assert!(listing.ends_with(expected), "{listing}");
}

#[test]
fn an_explanation_names_the_rule_that_won_and_its_arguments() {
    let sandbox = Sandbox::with(&[("a.asm", TWELVE_BITS)]);
    let expected = "
    12  set r2, -1
          matches `set {r: reg}, {value: i6}` (line 10)
          r is `r2`: 0b10
            matches `r{n: u2}` (line 4)
            n is `2`: 2
          value is `-1`: -1
          at 0x0100  3bf
    13  jump start
          matches `jump {to: u12}` (line 9)
          to is `start`: 256 (0x100)
          at 0x0101  200 100
";
    let explanation = sandbox.run("tenon asm a.asm --explain").clean();
    assert!(explanation.contains(expected), "{explanation}");
}

#[test]
fn the_rules_may_be_named_beside_a_source_that_does_not_include_them() {
    let rules = "#ruledef\n{\n    lda {x: u8} => 0xa9 @ x\n    rsub => 0x60\n}\n";
    let files = [("cpu.asm", rules), ("like_sic.asm", " LDA 5\n RSUB\n"), ("more.s", "rsub\n")];
    let linked = "tenon link like_sic.asm cpu.asm more.s -f readmemh -o -";
    assert_eq!(Sandbox::with(&files).run(linked).clean(), "a9\n05\n60\n60\n");
}

#[test]
fn a_partial_link_gives_an_object_that_links_again() {
    let files = [("a.asm", "#d8 last\n"), ("b.asm", "#d8 7\n"), ("c.asm", "#d8 8\nlast:\n")];
    let sandbox = Sandbox::with(&files);
    sandbox.run("tenon link -r a.asm b.asm -o ab.obj").clean();
    assert_eq!(sandbox.run("tenon link ab.obj c.asm -f readmemh -o -").clean(), "03\n07\n08\n");
}

#[test]
fn a_constant_is_given_its_value_before_it_is_in_an_object() {
    let sandbox = Sandbox::with(&[("a.asm", "N = 1\n#d8 N\n"), ("b.asm", "#d8 N + 1\n")]);
    sandbox.run("tenon asm -f obj -D N=3 a.asm && tenon asm -f obj -D N=3 b.asm").clean();
    let link = |flag| sandbox.run(&format!("tenon link a.obj b.obj {flag} -f readmemh -o -"));
    assert_eq!(link("").clean(), "03\n04\n");
    assert_eq!(link("-D N=3").clean(), "03\n04\n");
    link("-D N=5").says(1, &["an object has fixed the value of N"]);
}
