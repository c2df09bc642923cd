//! Large programs, whose layouts are checked by running through their bytes.

use std::fmt::Write;

use tenon_rules::Options;

use crate::support::{assemble, bytes};

const JUMPS: &str = "#ruledef {
    jump {to} => { distance = to - $, $assert(distance >= -128 && distance < 128), 0x01 @ distance`8 }
    jump {to} => 0x02 @ (to - $)`32
}\n";

#[test]
fn every_jump_reaches_its_label_and_is_short_where_it_can_be() {
    let (count, rng) = (20_000, &mut fastrand::Rng::with_seed(1));
    let targets: Vec<_> =
        (0..count).map(|at: i64| (at + rng.i64(-70..70)).clamp(0, count - 1)).collect();
    let mut text = JUMPS.to_owned();
    for (at, target) in targets.iter().enumerate() {
        _ = writeln!(text, "l{at}: jump l{target}");
    }
    let assembly = assemble(&[text.as_bytes()], &Options::default()).unwrap();
    assert!(assembly.passes < 60, "{} passes", assembly.passes);

    let (mut jumps, mut rest) = (Vec::new(), &assembly.output.bytes[..]);
    while !rest.is_empty() {
        let address = (assembly.output.bytes.len() - rest.len()) as i64;
        let (distance, size) = match *rest {
            [1, distance, ..] => (i64::from(distance as i8), 2),
            [2, a, b, c, d, ..] => (i32::from_be_bytes([a, b, c, d]).into(), 5),
            _ => panic!("no jump is at {address}"),
        };
        assert_eq!(size == 2, i8::try_from(distance).is_ok(), "at {address}");
        jumps.push((address, distance));
        rest = &rest[size..];
    }
    for (&(address, distance), &target) in jumps.iter().zip(&targets) {
        assert_eq!(address + distance, jumps[target as usize].0);
    }
}

#[test]
fn a_long_chain_of_constants_may_run_forward() {
    let chain: String = (0..50_000).map(|n| format!("c{n} = c{} + 1\n", n + 1)).collect();
    assert_eq!(bytes(&format!("#d16 c0\n{chain}c50000 = 0\n")), Ok(vec![0xC3, 0x50]));
}

#[test]
fn a_long_expression_needs_no_deep_stack() {
    let sum = format!("#d32 0{}", " + 1".repeat(100_000));
    assert_eq!(bytes(&sum), Ok(100_000u32.to_be_bytes().into()));
    let said = bytes(&format!("#d8 {}1", "(".repeat(100_000))).unwrap_err();
    assert!(said[0].1.contains("more than 25 deep"), "{said:?}");
}
