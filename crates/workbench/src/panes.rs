//! What the page shows of a machine: its parts once, and then their values frame by frame.

use serde::{Deserialize, Serialize};
use tenon_driver::Program;
use tenon_machine::{Cells, Description, Number, Place, parse_number};
use tenon_source::grouped;

use crate::console::Transcript;
use crate::protocol::Target;
use crate::run::{Run, State};
use crate::spots::{Problem, Spots};
use crate::windows::{Table, Window};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Parts {
    is_hexadecimal: bool,
    /// Each one's name and how many bits it has.
    registers: Vec<(&'static str, u32)>,
    /// How many of them are shown at first.
    usual_registers: usize,
    /// Each one's name, and how many bits a cell has.
    spaces: Vec<(&'static str, u32)>,
    /// Where the memory pane starts: a space and an address.
    home: (usize, String),
    has_console: bool,
    has_keyboard: bool,
    has_text_screen: bool,
    screen: Option<Picture>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Picture {
    width: u32,
    height: u32,
    pixel_bits: u32,
    palette: Vec<[u8; 3]>,
    redraw_flag: Option<String>,
}

/// What the page has on show, so that no more than that is sent.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    window: Option<Window>,
    pub signals_redraws: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Frame {
    state: State,
    steps: String,
    is_counted: bool,
    /// Why there is no going further back.
    barrier: Option<&'static str>,
    exit_status: u8,
    awaited: Option<u8>,
    /// The line of the next instruction, and of each macro call around it.
    lines: Vec<(String, usize)>,
    instruction: Option<String>,
    problems: Vec<Problem>,
    registers: Vec<Value>,
    table: Table,
    text_screen: Option<String>,
    /// Left out if it is as it was.
    transcript: Option<Transcript>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Value {
    target: Target,
    hex: String,
    number: String,
    is_real: bool,
    /// What flags say, or the name of the address that a word holds.
    remark: Option<String>,
}

impl Parts {
    /// For IC.
    pub fn console_only() -> Parts {
        Parts { has_console: true, ..Parts::default() }
    }
}

impl Frame {
    /// That of an IC program which has yet to be loaded.
    pub fn ready() -> Frame {
        Frame { steps: grouped(0u64), transcript: Some(Transcript::default()), ..Frame::default() }
    }
}

pub fn parts(Program { machine, .. }: &Program) -> Parts {
    let description = machine.description();
    let home = match description.data_space() {
        0 => (0, description.address(machine.program_counter())),
        space => (space, "0".into()),
    };
    Parts {
        is_hexadecimal: description.hexadecimal,
        registers: description.registers.iter().map(|it| (it.name, it.bits)).collect(),
        spaces: description.spaces.iter().map(|it| (it.names[0], it.cell_bits)).collect(),
        home,
        usual_registers: description.usual_registers().len(),
        has_console: description.has_devices,
        has_keyboard: description.keyboard.is_some(),
        has_text_screen: description.text_screen.is_some(),
        screen: description.screens.first().map(|screen| Picture {
            width: screen.width,
            height: screen.height,
            pixel_bits: screen.pixel_bits,
            palette: screen.palette(),
            redraw_flag: screen.redraw_flag.map(|flag| address(description, flag.address)),
        }),
    }
}

pub fn frame(run: &Run, view: &View, spots: Spots, transcript: Option<Transcript>) -> Frame {
    let program @ Program { machine, map } = run.debugger.program();
    let (description, counter) = (machine.description(), machine.program_counter());
    let lines = map.statement_at(counter).into_iter().flat_map(|span| spots.lines(span));
    Frame {
        state: run.state,
        steps: grouped(machine.steps()),
        is_counted: machine.counted_steps().is_some(),
        barrier: run.debugger.barrier(),
        exit_status: machine.exit_status(),
        awaited: run.console.awaited,
        lines: lines.map(|(index, line)| (spots.documents[index].name.clone(), line)).collect(),
        instruction: machine.disassemble(counter, map),
        problems: run.fault.iter().chain(&run.warnings).map(|it| spots.problem(it)).collect(),
        registers: (0..description.registers.len())
            .map(|index| Value::of(Place::Register(index), program))
            .collect(),
        table: view.window.as_ref().map(|window| window.table(program)).unwrap_or_default(),
        text_screen: description.text_screen.as_ref().map(|screen| screen.text(&**machine)),
        transcript,
    }
}

/// An address as a column of them is written.
pub fn address(description: &Description, address: u64) -> String {
    description.address(address).trim_start_matches("0x").into()
}

impl Target {
    pub fn place(&self, description: &Description) -> Option<Place> {
        match *self {
            Target::Register { register } => {
                description.registers.get(register).map(|_| Place::Register(register))
            }
            Target::Part { part } => description.parts.get(part).map(|_| Place::Part(part)),
            Target::Memory { space, ref address, count } => {
                let address = parse_number(address)?.try_into().ok()?;
                inside(Cells { space, address, count }, description)
            }
        }
    }
}

/// The place, if the machine has those cells and they make one number.
pub fn inside(cells: Cells, description: &Description) -> Option<Place> {
    let space = description.spaces.get(cells.space)?;
    let fits = cells.address.checked_add(cells.count.into())? <= space.size;
    (fits && (1..=64).contains(&cells.count.checked_mul(space.cell_bits)?))
        .then_some(Place::Memory(cells))
}

impl Value {
    pub fn of(place: Place, program @ Program { machine, map }: &Program) -> Value {
        let digits = place.width(machine.description()).div_ceil(4) as usize;
        let number = place.value(&**machine);
        // Only in a large, sparse space is a number unlikely to be an address by chance.
        let is_address = |bits: &u64| {
            machine.description().spaces[0].is_sparse && map.source_at(*bits).is_some()
        };
        let name = || {
            Some(place.read(&**machine))
                .filter(is_address)
                .map(|it| program.label(0, it).trim().into())
        };
        Value {
            target: match place {
                Place::Register(register) => Target::Register { register },
                Place::Part(part) => Target::Part { part },
                Place::Memory(Cells { space, address, count }) => {
                    Target::Memory { space, address: address.to_string(), count }
                }
            },
            hex: format!("{:0digits$X}", place.read(&**machine)),
            number: number.to_string(),
            is_real: matches!(number, Number::Real(_)),
            remark: place
                .in_words(&**machine)
                .or_else(|| name().filter(|_| matches!(place, Place::Memory(_)))),
        }
    }
}
