//! Random expressions over registers of any width, against what the assembler makes of them.

use fastrand::Rng;
use tenon_rules::Kind;

use crate::{assemble, run};

const WIDTHS: &[u32] = &[1, 3, 8, 16, 31, 32, 33, 63, 64, 64];
const NAMES: [&str; 3] = ["a", "b", "c"];

fn number(random: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return match random.u8(..6) {
            0 => random.i64(-9..300).to_string(),
            1 => format!("(1 << {})", random.u8(..70)),
            2 => format!("signed({})", NAMES[random.usize(..3)]),
            _ => NAMES[random.usize(..3)].into(),
        };
    }
    let [x, y] = [(); 2].map(|()| {
        let depth = random.u32(..depth);
        number(random, depth)
    });
    let (low, size) = (random.u32(..70), *random.choice(WIDTHS).unwrap());
    match random.u8(..16) {
        0..6 => format!("({x} {} {y})", random.choice(["+", "-", "*", "&", "|", "^"]).unwrap()),
        6 => format!("({y} == 0 ? 7 : {x} {} {y})", random.choice(["/", "%"]).unwrap()),
        7 => format!("({x} {} {low})", random.choice(["<<", ">>"]).unwrap()),
        8 => format!("({x} {} ({y} & 127))", random.choice(["<<", ">>"]).unwrap()),
        9 => format!("({x}[{}:{low}])", low + size - 1),
        10 => format!("({x}`{size} @ {y}`{low})"),
        11 => format!("signed({x}`{size})"),
        12 => format!("({}{x})", random.choice(["-", "!"]).unwrap()),
        13 => format!("signed({x}[({y} & 63) + 9:({y} & 7)])"),
        14 => format!("$le({x}`{})", size.next_multiple_of(8)),
        _ => {
            let op = random.choice(["<", "<=", "==", "!=", ">", ">="]).unwrap();
            format!("({x} {op} {y} {} a != b ? {y} : 5)", random.choice(["&&", "||"]).unwrap())
        }
    }
}

#[test]
fn arithmetic_is_exact_at_any_width() {
    for seed in 0..500 {
        let random = &mut Rng::with_seed(seed);
        let (mut registers, mut constants) = (String::new(), String::new());
        for name in NAMES {
            let bits = random.choice(WIDTHS).unwrap();
            let any = random.u64(..);
            let value = random.choice([0, 1, u64::MAX, 1 << (bits - 1), any, any]).unwrap();
            registers += &format!("reg {name}: {bits} = {value}, ");
            constants += &format!("{name} = {value}`{bits}\n");
        }
        let expression = number(random, 4);
        let signed =
            "#fn signed(x) => x.size > 0 && x >> (x.size - 1) == 1 ? x - (1 << x.size) : x + 0";
        let peer =
            assemble(&format!("all = {expression}\nlow = all`64\n{constants}{signed}")).unwrap();
        let mut values =
            peer.program.symbols().map(|(_, symbol)| match &symbol.value().unwrap().kind {
                Kind::Int(int) => int.to_big().to_string(),
                other => panic!("{other:?}"),
            });
        let source = format!(
            ";> {registers} mem m[9]: 8, pc: 8, reg r: 64\n#ruledef {{ go => 0x01 \
             ;> print({expression}), putc(32), r = {expression}, print(r), halt\n}}\ngo"
        );
        let wanted = format!("{} {}", values.next().unwrap(), values.next().unwrap());
        assert_eq!(run(&source, ""), wanted, "{source}");
    }
}
