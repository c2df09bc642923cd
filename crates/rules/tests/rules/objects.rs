//! Separate assembly.

use tenon_rules::Options;

use crate::support::{assemble, bytes, link, object};

const CPU: &str = "#include \"lib/cpu.asm\"
#ruledef {
    load {address: u8} => 0x10 @ address
    load {address: u16} => 0x11 @ $le(address)
    call {address} => asm { load $ + 6 } @ 0x20 @ address`16
}
#bankdef code { addr = 0xf0, outp = 0 }
";
const MAIN: &str = "main: load table\n.again: call routine\nload 7\n#d8 LENGTH\nhalt\n";
const OTHER: &str = "routine: load main.again\n#res 3\ntable: #d \"ab\"\nLENGTH = $ - table\n";

#[test]
fn modules_link_to_the_bytes_that_they_give_together() {
    let [main, other] = [MAIN, OTHER].map(|text| object(&format!("{CPU}{text}")).unwrap());
    let together = bytes(&format!("{CPU}{MAIN}{OTHER}")).unwrap();
    assert_eq!(together[..3], [0x11, 0x01, 0x01]);
    assert_eq!(link(&[&main, &other]), Ok(together));
    assert_eq!(link(&[&other, &main]), bytes(&format!("{CPU}{OTHER}{MAIN}")));
}

#[test]
fn files_with_once_that_only_look_alike_each_count() {
    let objects = ["a/all", "b/all", "a/twin", "a/all", "b/part"]
        .map(|name| object(&format!("#include \"{name}.asm\"\n")).unwrap());
    assert_eq!(link(&objects.each_ref().map(Vec::as_slice)), Ok(vec![1, 2, 1]));
}

#[test]
fn a_bank_that_an_earlier_module_defines_is_still_entered() {
    let banks =
        "#bankdef data { addr = 0, outp = 16 }\n#bankdef code { addr = 8, outp = 0, size = 2 }\n";
    let [first, second] = ["#d8 1\n#bank data\n#d8 2\n", "here: #d8 here\n"]
        .map(|text| object(&format!("{banks}{text}")).unwrap());
    assert_eq!(link(&[&first, &second]), Ok(vec![1, 9, 2]));
}

#[test]
fn semantics_that_modules_share_count_once() {
    let cpu = ";> reg a: 8\n;> pc: 8\n#ruledef {\n    halt => 0xff ;> halt\n}\n";
    let [first, second] = ["halt\n", ";> reg b: 8\n"].map(|text| object(&format!("{cpu}{text}")));
    let options = Options { links: true, ..Options::default() };
    let linked = assemble(&[&first.unwrap(), &second.unwrap()], &options).unwrap();
    assert_eq!(linked.program.semantic_comments().len(), 4);
}

#[test]
fn another_module_s_rules_and_functions_count() {
    for (first, second, wanted) in [
        ("load 7\n", "#ruledef { load {n: u4} => 0x3 @ n }\n", &[0x37][..]),
        ("#d asm { load 7 }\n", "#ruledef { load 7 => 0x44 }\n", &[0x44]),
        ("#d le(0x1234)\n", "#fn le(x) => x\n", &[0x12, 0x34]),
    ] {
        let objects = [format!("{CPU}{first}"), second.into()].map(|text| object(&text).unwrap());
        assert_eq!(bytes(&format!("{CPU}{first}{second}")).unwrap(), wanted);
        assert_eq!(link(&[&objects[0], &objects[1]]).unwrap(), wanted);
    }
}

#[test]
fn plain_data_becomes_bits_and_mistakes_are_found_at_once() {
    let text = String::from_utf8(object("#d8 1, 1 + 1\n#d $le(0x0403)\n").unwrap()).unwrap();
    assert!(text.contains("#d 0x01020304\n"), "{text}");
    assert!(object(&format!("{CPU}load 0x10000\n")).unwrap_err()[0].1.contains("u16"));
}

#[test]
fn a_link_names_the_lines_of_the_source() {
    let main = object(&format!("{CPU}{MAIN}")).unwrap();
    assert_eq!(link(&[&main]).unwrap_err()[0], (8, "table is not defined".into()));
    assert!(link(&[&main, &main]).unwrap_err()[0].1.contains("main is defined twice"));
    let here = object("here = $\n#d8 here\n").unwrap();
    assert!(link(&[&here, &here]).unwrap_err()[0].1.contains("here is defined twice"));
}

#[test]
fn a_damaged_object_is_refused() {
    let whole = object(&format!("{CPU}halt\n")).unwrap();
    for length in "tenon rules object ".len()..whole.len() {
        assert!(link(&[&whole[..length]]).is_err(), "cut to {length}");
    }
}

#[test]
fn an_object_of_version_1_still_links() {
    assert_eq!(link(&[include_bytes!("../version-1.obj")]), Ok(vec![0x12, 0x02, 0xAB]));
}
