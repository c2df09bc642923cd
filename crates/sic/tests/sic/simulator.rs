//! Blocks, fusion and the handling of rewritten code must never show. A budget of one instruction
//! is too small for a block, so a machine that is given only such budgets is a plain stepper.

use fastrand::Rng;
use tenon_machine::{Machine, Stop};
use tenon_object::{Architecture, FloatEncoding, Image};
use tenon_sic::table::{Action, INSTRUCTIONS, Instruction, Shape};
use tenon_sic::{Model, Simulator};

use crate::support::{Tape, registers};

const INSTRUCTION_COUNT: usize = 30;
/// Code, and some data after it.
const SPAN: u16 = 200;
const STEPS: u64 = 1500;

/// A loop of random instructions, whose jumps land on instructions and whose stores land anywhere.
fn random_program(rng: &mut Rng) -> Image {
    let named = |names: &[&str], rng: &mut Rng| {
        let name = names[rng.usize(..names.len())];
        INSTRUCTIONS.iter().find(|instruction| instruction.name == name).unwrap()
    };
    let mut chosen: Vec<&Instruction> = Vec::new();
    while chosen.len() < INSTRUCTION_COUNT {
        let any = &INSTRUCTIONS[rng.usize(..INSTRUCTIONS.len())];
        if rng.u8(..6) == 0 {
            chosen.push(named(&["COMP", "TIX", "COMPR", "TIXR", "COMPF"], rng));
            chosen.push(named(&["JEQ", "JLT", "JGT"], rng));
        } else if !matches!(any.action, Action::Supervise | Action::Return) {
            chosen.push(any);
        }
    }
    chosen.push(named(&["J"], rng));
    let (mut data, mut starts) = (Vec::new(), vec![0]);
    for instruction in chosen {
        let register = |rng: &mut Rng| if rng.u8(..30) == 0 { rng.u8(6..10) } else { rng.u8(..6) };
        let is_jump = matches!(instruction.action, Action::Jump(_) | Action::Call);
        let target = if is_jump { starts[rng.usize(..starts.len())] } else { rng.u16(..SPAN) };
        match instruction.shape {
            Shape::Bare => data.push(instruction.opcode),
            Shape::Memory => memory_instruction(&mut data, instruction.opcode, target, rng),
            _ => data.extend([instruction.opcode, register(rng) << 4 | register(rng)]),
        }
        starts.push(data.len() as u16);
    }
    data.resize_with(SPAN.into(), || if rng.bool() { 0 } else { rng.u8(..64) });
    let float = Some(if rng.bool() { FloatEncoding::Beck } else { FloatEncoding::SicTools });
    let (architecture, name, pieces, sections) = (Architecture::Sic, vec![], vec![], vec![]);
    Image { architecture, name, start: 0, data, pieces, entry: 0, sections, float, fixed: false }
}

fn memory_instruction(data: &mut Vec<u8>, opcode: u8, target: u16, rng: &mut Rng) {
    let relative = target.wrapping_sub(data.len() as u16 + 3) & 0xFFF;
    let (access, field) = match rng.u8(..40) {
        0 => (2, target),
        1 => (3, 0x8000 | target),
        2 => (3, 0x4000 | target),
        3..6 => (0, target),
        6..12 => (1, target),
        12..18 => return data.extend([opcode | 3, 0x10, 0, target as u8]),
        _ => (3, 0x2000 | relative),
    };
    data.push(opcode | access);
    data.extend(field.to_be_bytes());
}

fn state(machine: &Simulator) -> impl PartialEq + std::fmt::Debug {
    let memory: Vec<_> = (0..2 * u64::from(SPAN)).map(|address| machine.read(0, address)).collect();
    (machine.steps(), registers(machine), memory)
}

fn run_in_slices(image: &Image, mut slice: impl FnMut() -> u64) -> (Simulator, Stop, Tape) {
    let (mut machine, mut stop) = (Simulator::new(image, Model::Xe), Stop::BudgetSpent);
    let mut tape = Tape { input: (1..100).collect(), output: Vec::new() };
    while stop == Stop::BudgetSpent && machine.steps() < STEPS {
        stop = machine.run(slice().min(STEPS - machine.steps()), &mut tape);
    }
    (machine, stop, tape)
}

#[test]
fn blocks_agree_with_single_steps() {
    let (mut long_runs, mut rewritten) = (0, 0);
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let image = random_program(&mut rng);
        let (plain, plain_stop, plain_tape) = run_in_slices(&image, || 1);
        let (fast, stop, tape) = run_in_slices(&image, || rng.u64(1..600));
        assert_eq!(
            (state(&fast), stop, tape),
            (state(&plain), plain_stop, plain_tape),
            "seed {seed}"
        );
        let is_changed = |address: usize| fast.read(0, address as u64) as u8 != image.data[address];
        long_runs += usize::from(fast.steps() == STEPS);
        rewritten += usize::from(fast.steps() == STEPS && (0..60).any(is_changed));
    }
    assert!(long_runs > 80 && rewritten > 20, "{long_runs} long runs, {rewritten} rewritten");
}

#[test]
fn a_write_from_outside_changes_code_that_has_run() {
    let mut image = random_program(&mut Rng::with_seed(0));
    // ADD #1, and J 0.
    image.data = vec![0x19, 0x00, 0x01, 0x3F, 0x00, 0x00];
    let mut machine = Simulator::new(&image, Model::Xe);
    machine.run(200, &mut Tape::default());
    machine.write(0, 2, 5);
    machine.run(200, &mut Tape::default());
    assert_eq!(registers(&machine)[0], ("A", 600));
}
