//! Comparisons of places and numbers, for breakpoints and for the loops of test scripts.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use tenon_source::Diagnostic;

use crate::place::{find_register, find_space, in_memory, number_or_address, split_offset};
use crate::{Cells, Description, Machine, Number, Place, Program, parse_number};

/// Each operator, with the outcomes that it holds for. None comes after one that it starts with.
const OPERATORS: [(&str, &[Ordering]); 8] = [
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    ("<>", &[Less, Greater]),
    ("<=", &[Less, Equal]),
    (">=", &[Equal, Greater]),
    ("=", &[Equal]),
    ("<", &[Less]),
    (">", &[Greater]),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Number(Number),
    Place(Place),
    /// The cells at the address that a register holds at the time, plus an offset.
    Pointed {
        space: usize,
        count: u32,
        register: Place,
        offset: i64,
    },
    /// How many instructions have run.
    Time,
}

impl Operand {
    /// operand = number | "'" character "'" | "&" name | ["$" | "%"] place | "time"
    ///         | space "[" register [("+" | "-") number] "]"
    pub fn parse(text: &str, program: &Program) -> Result<Operand, Diagnostic> {
        let (text, machine) = (text.trim(), program.machine.description());
        let whole = |number| Operand::Number(Number::Whole(number));
        let is_numeral = text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
        match text.as_bytes() {
            [] => Err(Diagnostic::error("a place or a number is missing")),
            &[b'\'', character, b'\''] => Ok(whole(character.into())),
            // Like a register, it hides a label of its name, so that a script means one thing.
            b"time" => Ok(Operand::Time),
            [b'&', ..] => number_or_address(text[1..].trim(), &program.map).map(whole),
            _ if let Some(number) = parse_number(text) => Ok(whole(number)),
            _ if is_numeral && let Ok(real) = text.parse() => {
                Ok(Operand::Number(Number::Real(real)))
            }
            _ => Place::parse(text, machine, &program.map)
                .map(Operand::Place)
                .or_else(|error| Operand::other_name(text, machine).ok_or(error)),
        }
    }

    /// What a name means if the program has not taken it.
    fn other_name(text: &str, machine: &Description) -> Option<Operand> {
        let register =
            |name: &str| find_register(name.trim().trim_start_matches(['$', '%']), machine);
        let alias = machine.aliases.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(text));
        match alias.map_or(text, |(_, meaning)| meaning) {
            text if let Some(place) = register(text) => Some(Operand::Place(place)),
            text => {
                let (space, index) = text.strip_suffix(']')?.split_once('[')?;
                let ((space, count), (base, offset)) =
                    (find_space(space.trim(), machine)?, split_offset(index));
                let (register, offset) = (register(base)?, offset.try_into().ok()?);
                Some(Operand::Pointed { space, count, register, offset })
            }
        }
    }

    /// The place that it stands for now.
    pub fn place(self, machine: &dyn Machine) -> Result<Place, Diagnostic> {
        match self {
            Operand::Place(place) => place.existing(machine),
            Operand::Pointed { space, count, register, offset } => {
                let address = register.read(machine).wrapping_add_signed(offset);
                in_memory(Cells { space, address, count }, machine.description())?.existing(machine)
            }
            _ => Err(Diagnostic::error("this needs a register, a label or a word of memory")),
        }
    }

    /// It is an error only where there is no memory, or no count of the instructions.
    pub fn value(self, machine: &dyn Machine) -> Result<Number, Diagnostic> {
        match self {
            Operand::Number(number) => Ok(number),
            Operand::Time => match machine.counted_steps() {
                Some(steps) => Ok(Number::Whole(steps.into())),
                None => Err(Diagnostic::error(
                    "the program has run freely, and has no count of its steps",
                )
                .help("with --steps N it runs one instruction at a time")),
            },
            _ => Ok(self.place(machine)?.value(machine)),
        }
    }

    /// Reads a number as the bits of `other`, where it fits them: beside a signed word, 0xFFFF is -1.
    pub(crate) fn as_bits_of(self, other: Operand, machine: &Description) -> Operand {
        let place = match other {
            Operand::Place(place) => place,
            Operand::Pointed { space, count, .. } => {
                Place::Memory(Cells { space, address: 0, count })
            }
            _ => return self,
        };
        match self {
            Operand::Number(Number::Whole(bits))
                if (0..1 << place.width(machine)).contains(&bits)
                    && let whole @ Number::Whole(_) = place.meaning(bits as u64, machine) =>
            {
                Operand::Number(whole)
            }
            _ => self,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    pub left: Operand,
    pub outcomes: &'static [Ordering],
    pub right: Operand,
}

impl Comparison {
    /// comparison = operand operator operand
    pub fn parse(text: &str, program: &Program) -> Result<Comparison, Diagnostic> {
        let operator_at = |(at, _): (usize, char)| {
            let found = OPERATORS.iter().find(|(operator, _)| text[at..].starts_with(operator));
            found.map(|&(operator, outcomes)| (&text[..at], outcomes, &text[at + operator.len()..]))
        };
        let Some((left, outcomes, right)) = text.char_indices().find_map(operator_at) else {
            return Err(Diagnostic::error(format!("`{}` compares nothing", text.trim()))
                .help("put one of == != < <= > >= between two places or numbers"));
        };
        let (machine, left) = (program.machine.description(), Operand::parse(left, program)?);
        let is_counter =
            machine.program_counter().map(Place::Register).map(Operand::Place) == Some(left);
        let right = match program.map.find(right.trim().as_bytes()) {
            // Nobody compares the program counter with the code that lies at a label.
            Some(label) if is_counter && label.space == 0 => {
                Operand::Number(Number::Whole(label.address.into()))
            }
            _ => Operand::parse(right, program)?,
        };
        let is_order = outcomes.contains(&Less) != outcomes.contains(&Greater);
        Ok(match is_order {
            true => Comparison { left, outcomes, right },
            false => Comparison {
                left: left.as_bits_of(right, machine),
                outcomes,
                right: right.as_bits_of(left, machine),
            },
        })
    }

    pub fn holds(&self, machine: &dyn Machine) -> bool {
        let real = |number| match number {
            Number::Whole(whole) => whole as f64,
            Number::Real(real) => real,
        };
        let outcome = match (self.left.value(machine), self.right.value(machine)) {
            (Ok(Number::Whole(left)), Ok(Number::Whole(right))) => Some(left.cmp(&right)),
            (Ok(left), Ok(right)) => real(left).partial_cmp(&real(right)),
            _ => None,
        };
        outcome.is_some_and(|outcome| self.outcomes.contains(&outcome))
    }
}

/// Comparisons joined by `&&` and, less tightly, by `||`.
#[derive(Clone, Debug)]
pub struct Condition {
    pub text: String,
    alternatives: Vec<Vec<Comparison>>,
}

impl Condition {
    pub fn parse(text: &str, program: &Program) -> Result<Condition, Diagnostic> {
        let all =
            |part: &str| part.split("&&").map(|one| Comparison::parse(one, program)).collect();
        let alternatives = text.split("||").map(all).collect::<Result<_, _>>()?;
        Ok(Condition { text: text.trim().to_owned(), alternatives })
    }

    pub(crate) fn needs_count(&self) -> bool {
        self.alternatives.iter().flatten().any(|it| [it.left, it.right].contains(&Operand::Time))
    }

    pub fn holds(&self, machine: &dyn Machine) -> bool {
        self.alternatives.iter().any(|all| all.iter().all(|comparison| comparison.holds(machine)))
    }
}
