//! Traces against plain steps, on random programs and random budgets.

use fastrand::Rng;
use tenon_machine::{Machine, Stop};

use super::Hack;
use super::cpu::Cpu;
use crate::instruction::{KEYBOARD, NAMED, Word, named};

const COMMON: &[&str] = &[
    "D=A",
    "D=M",
    "M=D",
    "A=M",
    "M=M+1",
    "AM=M-1",
    "D=D+A",
    "D=D-M",
    "A=A+1",
    "M=D+M",
    "MD=M-1",
    "M=!M",
    "D;JGT",
    "D;JEQ",
    "D;JGE",
    "D;JLT",
    "D;JNE",
    "D;JLE",
    "0;JMP",
    "D=D-1;JGT",
    "D=D>>",
];

fn random_program(rng: &mut Rng) -> Vec<Word> {
    let length = rng.u16(4..60);
    let word = |_| match rng.u8(..100) {
        ..45 => Word(rng.u16(..length)),
        45..47 => Word(rng.u16(KEYBOARD - 2..KEYBOARD + 2)),
        47..52 => Word(rng.u16(0x8000..)),
        52..62 => Word(named(rng.usize(..NAMED)).1 | rng.u16(..8) << 3),
        _ => Word::parse(COMMON[rng.usize(..COMMON.len())].as_bytes()).unwrap(),
    };
    (0..length).map(word).collect()
}

fn plain_run(cpu: &mut Cpu, budget: u64) -> Stop {
    (0..budget).find_map(|_| cpu.step().err()).unwrap_or(Stop::BudgetSpent)
}

#[test]
fn traces_do_what_steps_do() {
    let mut traced = 0;
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let program = random_program(rng);
        let (mut plain, mut fast) = (Cpu::new(program.clone()), Hack::with_rom(program));
        for _ in 0..60 {
            let budget = rng.u64(..1500);
            let stop = fast.spend(budget);
            assert_eq!(stop, plain_run(&mut plain, budget), "seed {seed}");
            let state = |cpu: &Cpu| (cpu.a, cpu.d, cpu.pc, cpu.steps);
            assert_eq!(state(&fast.cpu), state(&plain), "seed {seed}");
            assert!(fast.cpu.ram == plain.ram, "seed {seed}");
            if stop != Stop::BudgetSpent {
                // Start again with other data, so that old traces meet new cases.
                let (a, cell, pc) = (rng.u16(..64), rng.usize(..60), rng.u16(..2));
                let value = [rng.u16(..64), KEYBOARD, rng.u16(..)][rng.usize(..3)];
                for cpu in [&mut plain, &mut fast.cpu] {
                    (cpu.a, cpu.d, cpu.pc, cpu.ram[cell]) = (a, value, pc, value);
                }
            }
        }
        traced += usize::from(fast.traces.iter().any(Option::is_some));
    }
    assert!(traced > 300, "only {traced} programs ran long enough to be traced");
}

#[test]
fn a_write_to_rom_outdates_its_traces() {
    let word = |text: &str| Word::parse(text.as_bytes()).unwrap();
    let mut machine = Hack::with_rom(vec![word("D=D+1"), Word(0), word("0;JMP")]);
    machine.spend(3000);
    machine.write(super::ROM, 0, word("D=D-1").0.into());
    machine.spend(2700);
    assert_eq!(machine.cpu.d, 100);
}
