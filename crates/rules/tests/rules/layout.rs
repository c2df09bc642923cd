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

#[test]
fn a_program_whose_sizes_cannot_change_is_laid_out_at_once() {
    let routine =
        |n| format!("r{n}: la a1, .cell\nli a2, {n}\nbltu a1, a2, .cell\n.cell: #d $le(r{n}`32)\n");
    let text: String = (0..3000).map(routine).collect();
    let text = format!("#include \"<std>/cpu/rv32i.asm\"\n{text}");
    let assembly = assemble(&[text.as_bytes()], &Options::default()).unwrap();
    // `li` takes two words from 2,048 on.
    let last: u32 = 2999 * 20 + (2999 - 2048) * 4;
    assert_eq!(
        (assembly.passes, assembly.output.bytes.last_chunk()),
        (2, Some(&last.to_le_bytes()))
    );
}

#[test]
fn slack_changes_nothing_in_the_way_to_a_layout() {
    let rules = "#ruledef {
        near {to} => { by = (to - $ - 1) >> 1, $assert(by >= -8 && by < 8), 0x1 @ by`4 }
        near {to} => 0x02 @ to`16
        load {at: u6} => 0b11 @ at
        load {at: i8} => 0x03 @ at
        load {at: u16} => 0x04 @ at
        pick {to} => to > $ + 20 || to == 90 ? 0x0505 : 0x06
        wrap {to} => asm {
            near {to}
            load {to}
        }
    }\n";
    for seed in 0..40 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let line = |at: i32| {
            let mnemonic = rng.choice(["near", "near", "load", "pick", "wrap"]).unwrap();
            format!("l{at}: {mnemonic} l{}§\n", (at + rng.i32(-9..9)).clamp(0, 149))
        };
        let text = rules.to_owned() + &(0..150).map(line).collect::<String>();
        // Only a bare label has any slack.
        let [bare, sum] = ["", " + 0"].map(|end| {
            let assembly = assemble(&[text.replace('§', end).as_bytes()], &Options::default());
            assembly.map(|assembly| (assembly.passes, assembly.output)).ok()
        });
        assert!(bare == sum && (seed > 0 || bare.is_some()), "seed {seed}");
    }
}
