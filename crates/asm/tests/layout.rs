//! Layout and the symbol table, against plain statements of what they must do.

use std::collections::HashMap;

use fastrand::Rng;
use tenon_core::{
    Branch, BranchForm, BranchForms, Builder, Expr, Field, Fill, Range, SectionOptions, Symbols,
    Tail,
};
use tenon_source::{Diagnostics, Span};

static JUMP: BranchForms = BranchForms {
    short: BranchForm { opcode: b"s", field: Field::little(8, Range::Signed) },
    long: BranchForm { opcode: b"l", field: Field::little(32, Range::Signed) },
    binds_here: |_, _| true,
};

#[derive(Clone, Copy)]
enum Statement {
    Jump(usize),
    Align(u8),
    Bytes(usize),
}

fn program(random: &mut Rng, has_aligns: bool) -> Vec<Statement> {
    let count = random.usize(10..300);
    let statement = |here: usize| match random.u8(..10) {
        0..5 => Statement::Jump((here + random.usize(..40)).saturating_sub(20).min(count - 1)),
        5 if has_aligns => Statement::Align(random.u8(1..6)),
        _ => Statement::Bytes(random.usize(..30)),
    };
    (0..count).map(statement).collect()
}

/// The bytes, and the address of each statement.
fn assemble(program: &[Statement]) -> (Vec<u8>, Vec<usize>) {
    let (mut builder, span) = (Builder::new(SectionOptions::named(b"code")), Span::default());
    let mut positions = Vec::new();
    for (index, &statement) in program.iter().enumerate() {
        builder.label(format!("L{index}").as_bytes(), span).unwrap();
        positions.push(builder.position());
        match statement {
            Statement::Jump(to) => {
                let target =
                    Expr::symbol(builder.symbols.intern(format!("L{to}").as_bytes(), span));
                builder.tail(Tail::Branch(Branch { forms: &JUMP, target, tag: 0 }), span);
            }
            Statement::Align(power) => {
                builder.tail(Tail::Align { power, most: u32::MAX, fill: Fill::ZERO }, span)
            }
            Statement::Bytes(count) => builder.emit(&vec![0; count]),
        }
    }
    positions.push(builder.position());
    let assembly = builder.finish(&mut Diagnostics::default()).unwrap();
    let addresses =
        positions.iter().map(|&position| assembly.site(position).address as usize).collect();
    (assembly.sections[0].data.clone(), addresses)
}

#[test]
fn every_jump_lands_and_every_alignment_holds() {
    for seed in 0..400 {
        let has_aligns = seed % 2 == 0;
        let program = program(&mut Rng::with_seed(seed), has_aligns);
        let (bytes, addresses) = assemble(&program);
        for (index, &statement) in program.iter().enumerate() {
            let (start, end) = (addresses[index], addresses[index + 1]);
            match (statement, &bytes[start..end]) {
                (Statement::Jump(to), &[b's', distance]) => {
                    assert_eq!(
                        end as i64 + i64::from(distance as i8),
                        addresses[to] as i64,
                        "seed {seed}"
                    );
                }
                (Statement::Jump(to), &[b'l', a, b, c, d]) => {
                    let distance = i32::from_le_bytes([a, b, c, d]);
                    assert_eq!(
                        end as i64 + i64::from(distance),
                        addresses[to] as i64,
                        "seed {seed}"
                    );
                    // Without alignment nothing shrinks, so a long jump must have had to be.
                    assert!(has_aligns || !(-131..=127).contains(&distance), "seed {seed}");
                }
                (Statement::Align(power), padding) => {
                    assert!(
                        end.is_multiple_of(1 << power) && padding.len() < 1 << power,
                        "seed {seed}"
                    );
                }
                (Statement::Bytes(count), data) => assert_eq!(data.len(), count, "seed {seed}"),
                (Statement::Jump(_), other) => panic!("seed {seed}: {other:?} is no jump"),
            }
        }
    }
}

/// Numbered names have a store of their own, which must behave as one table with the rest.
#[test]
fn a_name_always_finds_its_own_symbol() {
    let (mut random, mut symbols, mut model) =
        (Rng::with_seed(7), Symbols::default(), HashMap::new());
    for _ in 0..60_000 {
        let stem = match random.u8(..4) {
            0 => format!("{}_", random.u8(..60)),
            kind => [".L", ".L0", "a_long_stem"][usize::from(kind) - 1].into(),
        };
        let digits = random.u32(1..11);
        let name = format!("{stem}{}", random.u64(..10u64.pow(digits)));
        assert_eq!(symbols.find(name.as_bytes()), model.get(&name).copied(), "{name}");
        let mut symbol = symbols.intern(name.as_bytes(), Span::default());
        if random.u8(..8) == 0 {
            symbol = symbols.rebind(symbol);
        }
        assert_eq!(symbols.name(symbol), name.as_bytes());
        model.insert(name, symbol);
    }
}
