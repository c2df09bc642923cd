//! The commands that show registers and memory.

use std::fmt::Write;

use tenon_source::{Diagnostic, Sources};

use super::location::code_address;
use crate::place::{in_memory, split_offset};
use crate::{Cells, Machine, Number, Operand, Place, Program, Register, Space};

const INSTRUCTIONS_SHOWN: u64 = 10;
const VALUES_PER_ROW: usize = 8;
const LONGEST_STRING: usize = 200;

/// What follows the `/` of `print` and `x`.
#[derive(Clone, Copy)]
pub(super) struct Format {
    count: u64,
    style: Option<char>,
    size: Option<char>,
}

impl Format {
    /// How many cells make a value. As in gdb, `w` is four even where a word has more.
    fn cells(self, space: &Space, usual: u32) -> Result<u32, Diagnostic> {
        let cells = match self.size {
            None => usual,
            Some('b') => 1,
            Some('h') => 2,
            Some('w') => space.word_cells.min(4),
            Some(_) => 8,
        };
        match cells * space.cell_bits {
            ..=64 => Ok(cells),
            _ => Err(Diagnostic::error("a value has at most 64 bits")),
        }
    }

    /// Takes any format off the front of a command's arguments.
    pub fn split(arguments: &str) -> Result<(Format, &str), Diagnostic> {
        let mut format = Format { count: 1, style: None, size: None };
        let Some(rest) = arguments.strip_prefix('/') else { return Ok((format, arguments)) };
        let (text, rest) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let letters = text.trim_start_matches(|c: char| c.is_ascii_digit());
        if letters.len() < text.len() {
            format.count = text[..text.len() - letters.len()].parse().unwrap_or(u64::MAX);
        }
        for letter in letters.chars() {
            match letter {
                'b' | 'h' | 'w' | 'g' => format.size = Some(letter),
                'c' | 's' => (format.style, format.size) = (Some(letter), Some('b')),
                'd' | 'u' | 'x' | 't' | 'f' | 'i' => format.style = Some(letter),
                _ => {
                    return Err(Diagnostic::error(format!("there is no format `{letter}`")).help(
                        "d is decimal, u unsigned, x hexadecimal, t binary, c a character, f floating \
                         point, s a string and i an instruction; b takes single cells, h two, w \
                         words and g eight",
                    ));
                }
            }
        }
        Ok((format, rest.trim()))
    }
}

/// `A = 72 (0x000048)`
pub(super) fn print(text: &str, format: Format, program: &Program) -> Result<String, Diagnostic> {
    let (operand, machine) = (Operand::parse(text, program)?, &*program.machine);
    let value = operand.value(machine)?;
    let other = match (operand.place(machine), value) {
        (Ok(place), _) => {
            styled(place, format.style.unwrap_or('x'), machine) + &remark(place, machine)
        }
        (Err(_), Number::Whole(number @ 0..)) => format!("0x{number:X}"),
        (Err(_), _) => return Ok(format!("{text} = {value}\n")),
    };
    Ok(format!("{text} = {value} ({other})\n"))
}

pub(super) fn registers(registers: &[Register], program: &Program) -> String {
    let (machine, mut text) = (&*program.machine, String::new());
    for (index, register) in registers.iter().enumerate() {
        let (name, place) = (register.name, Place::Register(index));
        let (value, bits) = (place.value(machine), styled(place, 'x', machine));
        _ = writeln!(text, "{name} = {value} ({bits}{})", remark(place, machine));
    }
    text.extend(machine.counted_steps().map(|steps| format!("time = {steps}\n")));
    text
}

/// The value at a label or a word of memory, or at the address that a number or a register is, in
/// the `usual` space. An offset may follow. It need not lie inside the space.
pub fn locate(text: &str, usual: usize, program: &Program) -> Result<Cells, Diagnostic> {
    let (machine, description) = (&*program.machine, program.machine.description());
    let (base, offset) = split_offset(text.trim_start_matches('*'));
    let operand = Operand::parse(base, program)?;
    let (space, address) = match (operand, operand.place(machine)) {
        (_, Ok(Place::Memory(cells))) => (cells.space, cells.address),
        (_, Ok(Place::Register(index))) if description.program_counter() == Some(index) => {
            (0, machine.register(index))
        }
        (_, Ok(register)) => (usual, register.read(machine)),
        (Operand::Number(Number::Whole(address)), _) => (usual, address as u64),
        (_, Err(error)) => return Err(error),
    };
    let address = u64::try_from(i128::from(address) + offset).unwrap_or(u64::MAX);
    let count = match operand.place(machine) {
        Ok(Place::Memory(cells)) if !description.units.is_empty() => cells.count,
        _ => description.spaces[space].word_cells,
    };
    Ok(Cells { space, address, count })
}

/// Shows memory from where [`locate`] says.
pub(super) fn examine(
    text: &str,
    format: Format,
    program: &Program,
    sources: &Sources,
) -> Result<String, Diagnostic> {
    let (machine, description) = (&*program.machine, program.machine.description());
    let usual = if format.style == Some('i') { 0 } else { description.data_space() };
    let Cells { space, address, count } = locate(text, usual, program)?;
    let count = format.cells(&description.spaces[space], count)?;
    in_memory(Cells { space, address, count }, description)?.existing(machine)?;
    let places = ((address..=description.spaces[space].size - u64::from(count))
        .step_by(count as usize))
    .map(|address| (address, Place::Memory(Cells { space, address, count })))
    .take_while(|(_, place)| place.existing(machine).is_ok());
    Ok(match format.style {
        Some('i') if space != 0 => return Err(Diagnostic::error(format!("{text} is not code"))),
        Some('i') => instructions(address, format.count, program, sources),
        Some('s') => {
            let bytes =
                places.map(|(_, place)| place.read(machine) as u8).take_while(|&byte| byte != 0);
            let bytes: Vec<_> = bytes.take(LONGEST_STRING).collect();
            format!("{}:  \"{}\"\n", program.address(space, address), bytes.escape_ascii())
        }
        style => {
            let (places, mut text): (Vec<_>, _) =
                (places.take(format.count as usize).collect(), String::new());
            for row in places.chunks(VALUES_PER_ROW) {
                let values =
                    row.iter().map(|&(_, place)| styled(place, style.unwrap_or('d'), machine));
                let values = values.collect::<Vec<_>>().join("  ");
                _ = writeln!(text, "{}:  {values}", program.address(space, row[0].0));
            }
            text
        }
    })
}

/// Shows the code from an address, or else from the next instruction.
pub(super) fn disassemble(
    text: &str,
    program: &Program,
    sources: &Sources,
) -> Result<String, Diagnostic> {
    let address = match text.trim_start_matches('*') {
        "" | "PC" | "$pc" => program.machine.program_counter(),
        text => code_address(text, program)?,
    };
    Place::Memory(Cells { space: 0, address, count: 1 }).existing(&*program.machine)?;
    Ok(instructions(address, INSTRUCTIONS_SHOWN, program, sources))
}

fn instructions(mut address: u64, count: u64, program: &Program, sources: &Sources) -> String {
    let (machine, mut rows) = (&*program.machine, Vec::new());
    let code = &machine.description().spaces[0];
    for _ in 0..count {
        let instruction = machine.instruction(address);
        if address >= code.size || instruction.is_none() && !rows.is_empty() {
            break;
        }
        let end = address + instruction.map_or(1, |instruction| instruction.length);
        let digits = code.cell_bits.div_ceil(4) as usize;
        let cells: String =
            (address..end).map(|at| format!("{:0digits$X}", machine.read(0, at))).collect();
        rows.push((address, cells));
        address = end;
    }
    let width = rows.iter().fold(8, |width, (_, cells)| cells.len().max(width));
    let mut text = String::new();
    for (address, cells) in rows {
        let mark = if address == machine.program_counter() { "=>" } else { "" };
        let (place, line) =
            (program.address(0, address), program.line(address, sources).unwrap_or_default());
        let row = format!(
            "{mark:2} {place:20}  {cells:width$}  {:22}  {line}",
            program.disassembly(address)
        );
        _ = writeln!(text, "{}", row.trim_end());
    }
    text
}

fn remark(place: Place, machine: &dyn Machine) -> String {
    place.in_words(machine).map(|words| format!(", {words}")).unwrap_or_default()
}

fn styled(place: Place, style: char, machine: &dyn Machine) -> String {
    let (bits, width) = (place.read(machine), place.width(machine.description()) as usize);
    match style {
        'u' => bits.to_string(),
        'x' => format!("0x{bits:00$X}", width.div_ceil(4)),
        't' => format!("{bits:0width$b}"),
        'f' if width == 32 => f32::from_bits(bits as u32).to_string(),
        'f' if width == 64 => Number::Real(f64::from_bits(bits)).to_string(),
        // Where cells are bytes, a word holds several characters.
        'c' if matches!(place, Place::Memory(Cells { count: 2.., .. })) => {
            format!("'{}'", bits.to_be_bytes()[8 - width / 8..].escape_ascii())
        }
        'c' | 's' => format!("'{}'", (bits as u8).escape_ascii()),
        _ => place.value(machine).to_string(),
    }
}
