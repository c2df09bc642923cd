//! The debugger against a plain record of every step, with random points and random motions.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::{fs, io};

use fastrand::Rng;
use tenon_driver::{Files, Options, Program, Session};
use tenon_machine::debug::{Debugger, Event, Motion, Target, World};
use tenon_machine::{DeviceError, Devices, Machine, Place};
use tenon_source::Text;

const STEPS: usize = 12_000;

struct Disk;

impl Files for Disk {
    fn read(&mut self, path: &Path) -> io::Result<Text> {
        fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../xtask/programs").join(path))
            .map(Text::exact)
    }
}

struct NoDevices;

impl Devices for NoDevices {
    fn read(&mut self, _: u8) -> Result<Option<u8>, DeviceError> {
        Err(DeviceError::Closed)
    }

    fn write(&mut self, _: u8, _: u8) -> Result<(), DeviceError> {
        Err(DeviceError::Closed)
    }

    fn flush(&mut self) -> Result<(), DeviceError> {
        Ok(())
    }
}

fn load(name: &str) -> Program {
    let (options, files) = (Options::default(), &mut Disk);
    let mut session = Session::new(&options, files);
    let inputs = session.open_all(&[name]).unwrap();
    session.load(&inputs).unwrap()
}

/// The program counter, and then what each of the places holds.
fn state(machine: &dyn Machine, places: &[Place]) -> Vec<u64> {
    [machine.program_counter()]
        .into_iter()
        .chain(places.iter().map(|place| place.read(machine)))
        .collect()
}

/// The registers and a few of the places that the program writes, and the state after each step.
fn record(name: &str, rng: &mut Rng) -> (Vec<Place>, Vec<Vec<u64>>) {
    let mut machine = load(name).machine;
    let mut stores = Vec::new();
    for _ in 0..STEPS {
        stores.extend(machine.next_store().map(Place::Memory));
        machine.run(1, &mut NoDevices);
    }
    let registers = (0..machine.description().registers.len()).map(Place::Register);
    let places: Vec<_> =
        registers.chain((0..12).map(|_| stores[rng.usize(..stores.len())])).collect();
    let mut machine = load(name).machine;
    let states = (0..=STEPS)
        .map(|_| (state(&*machine, &places), machine.run(1, &mut NoDevices)).0)
        .collect();
    (places, states)
}

fn check(name: &str) {
    let rng = &mut Rng::with_seed(1);
    let (places, states) = record(name, rng);
    let mut debugger = Debugger::new(load(name));
    let (mut now, mut breaks, mut watches, mut hits) = (0, Vec::new(), Vec::new(), 0);
    for turn in 0..300 {
        if rng.u8(..4) == 0 {
            debugger.delete_points(|_| true);
            breaks =
                (0..rng.u8(..3)).map(|_| states[rng.usize(..STEPS)][0] + rng.u64(..2)).collect();
            watches = (0..rng.u8(..2)).map(|_| rng.usize(..places.len())).collect();
            breaks.iter().for_each(|&at| _ = debugger.add_point(Target::Addresses(vec![at]), None));
            for &index in &watches {
                let (place, name, bits) = (places[index], String::new(), states[now][index + 1]);
                debugger.add_point(Target::Place { place, name, bits }, None);
            }
        }
        let is_break = |step: usize| breaks.contains(&states[step][0]);
        let changes = |step: usize| {
            watches.iter().any(|index| states[step][index + 1] != states[step + 1][index + 1])
        };
        let goal = rng.usize(..=STEPS);
        let (motion, hit) = match goal.checked_sub(now) {
            Some(count) => (
                Motion::Step(count as u64),
                (now + 1..=goal).find(|&at| is_break(at) || changes(at - 1)),
            ),
            None => (
                Motion::ReverseStep((now - goal) as u64),
                (goal..now).rfind(|&at| is_break(at) || changes(at)),
            ),
        };
        let interrupted = &AtomicBool::new(false);
        let event = debugger
            .go(motion, &mut World { devices: &mut NoDevices, interrupted, most_steps: u64::MAX });
        (now, hits) = (hit.unwrap_or(goal), hits + usize::from(hit.is_some()));
        let machine = &*debugger.program().machine;
        let found = (machine.steps(), matches!(event, Event::Hits(_)), &state(machine, &places));
        assert_eq!(
            found,
            (now as u64, hit.is_some(), &states[now]),
            "{name}, turn {turn}: {motion:?}"
        );
    }
    assert!((50..280).contains(&hits), "{name}: {hits} motions of 300 met a point");
}

#[test]
fn hack_stops_where_the_record_says() {
    ["hack/sort.asm", "hack/recurse.asm", "hack/sieve.asm"].into_iter().for_each(check);
}

#[test]
fn sic_stops_where_the_record_says() {
    ["sic/sort.asm", "sic/recurse.asm", "sic/rewrite.asm"].into_iter().for_each(check);
}
