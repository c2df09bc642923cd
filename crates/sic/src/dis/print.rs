//! Writes each section's statements, with a label wherever one of them points.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use tenon_object::records::UNNAMED;
use tenon_object::{Declaration, Module};
use tenon_source::{Columns, Diagnostic, Diagnostics, shown};

use super::code::{Address, Code, Decoded, Operand, local_target};
use super::memory::{Field, Memory};
use crate::asm::hexadecimal;
use crate::table::{Action, Shape, flag, register};
use crate::{Dialect, Model};

const NAMES_PER_LINE: usize = 6;
const BYTES_PER_LINE: usize = 12;
const CHARACTERS_PER_LINE: usize = 30;

pub(super) struct Printer<'a> {
    module: &'a Module,
    dialect: Dialect,
    out: String,
    /// That of the last MODEL.
    model: Model,
    /// END's operand.
    entry: String,
}

/// A statement that is yet to get its label.
#[derive(Default)]
struct Statement {
    mnemonic: &'static str,
    is_extended: bool,
    operand: String,
    /// The address that a BASE must give first.
    base: Option<i64>,
    /// The only model that gives its bytes, if one does.
    model: Option<Model>,
    length: u64,
    /// What its comment says after its bytes. Without one, the bytes are not shown either.
    note: Option<String>,
}

/// One section on its way to text.
struct Draft<'a> {
    module: &'a Module,
    memory: &'a Memory<'a>,
    code: &'a Code,
    /// Whether the assembler asks the loader to move a field that holds a label.
    relocates_labels: bool,
    labels: BTreeMap<u64, String>,
    taken: HashSet<String>,
    /// The relocated fields that no statement has given yet.
    unsaid: BTreeSet<(u64, u8)>,
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module, dialect: Dialect) -> Printer<'a> {
        Printer { module, dialect, out: String::new(), model: Model::Xe, entry: String::new() }
    }

    pub fn section(&mut self, memory: &Memory, code: &Code, diagnostics: &mut Diagnostics) {
        let section = memory.section;
        let relocates_labels = section.origin == 0 || self.dialect == Dialect::SicTools;
        let mut draft = Draft::new(self.module, memory, code, relocates_labels);
        let aliases = draft.name_exports();
        let mut statements = draft.statements().into_iter().peekable();
        if let Some(entry) = section.sic.entry.filter(|_| self.out.is_empty()) {
            self.entry = draft.address(entry as i64);
        }
        self.header(memory, &draft);
        let mut base = None;
        let mut address = section.origin;
        while address < memory.end() {
            let statement = match statements.next_if(|&(start, _)| start == address) {
                Some((_, statement)) => statement,
                None => draft.data(address, statements.peek().map_or(memory.end(), |next| next.0)),
            };
            if let Some(wanted) = statement.base.filter(|&wanted| base != Some(wanted)) {
                base = Some(wanted);
                self.switch_to(Model::Xe);
                self.line("", "BASE", &draft.address(wanted));
            }
            statement.model.into_iter().for_each(|model| self.switch_to(model));
            self.statement(
                draft.labels.get(&address).map_or("", |it| it),
                &statement,
                address,
                memory,
            );
            address += statement.length;
        }
        draft.labels.get(&address).into_iter().for_each(|label| self.line(label, "EQU", "*"));
        aliases.iter().for_each(|(name, value)| self.line(name, "EQU", value));
        if let Some((address, _)) = draft.unsaid.first() {
            let message =
                format!("no statement asks the loader to change the field at {address:06X}");
            let help = "the source gives the same bytes, but does not work at another address";
            diagnostics.push(Diagnostic::warning(message).at(section.sic.span).help(help));
        }
    }

    pub fn end(mut self) -> Vec<u8> {
        let entry = std::mem::take(&mut self.entry);
        self.line("", "END", &entry);
        self.out.into_bytes()
    }

    /// START's operand is written so that it alone tells the dialect.
    fn header(&mut self, memory: &Memory, draft: &Draft) {
        let section = memory.section;
        let name = shown(&section.name);
        if self.out.is_empty() {
            let start = match self.dialect {
                Dialect::Beck => hexadecimal_number(section.origin as i64),
                Dialect::SicTools => format!("0x{:X}", section.origin),
            };
            self.line(if section.name == UNNAMED { "" } else { &name }, "START", &start);
        } else {
            self.line(&name, "CSECT", "");
        }
        if section.sic.fixed {
            self.out += ". Some of this section's addresses are plain numbers: do not move it.\n";
        }
        for (mnemonic, list) in [("EXTDEF", &section.sic.exports), ("EXTREF", &section.sic.imports)]
        {
            for declarations in list.chunks(NAMES_PER_LINE) {
                let names: Vec<_> = declarations.iter().map(|it| draft.name(it.symbol)).collect();
                self.line("", mnemonic, &names.join(","));
            }
        }
    }

    fn switch_to(&mut self, model: Model) {
        if std::mem::replace(&mut self.model, model) != model {
            self.line("", "MODEL", if model == Model::Sic { "SIC" } else { "XE" });
        }
    }

    fn line(&mut self, label: &str, mnemonic: &str, operand: &str) {
        self.fields(label, " ", mnemonic, operand).end_row();
    }

    /// With its address in a comment.
    fn statement(&mut self, label: &str, statement: &Statement, address: u64, memory: &Memory) {
        let Statement { mnemonic, is_extended, ref operand, length, ref note, .. } = *statement;
        let out = self.fields(label, if is_extended { "+" } else { " " }, mnemonic, operand);
        out.text(" . ").hexadecimal(address, 4);
        if let Some(note) = note {
            let bytes = &memory.from(address)[..length as usize];
            out.blanks(2).hexadecimal_bytes(bytes).blanks(1).text(note);
        }
        out.end_row();
    }

    fn fields(&mut self, label: &str, mark: &str, mnemonic: &str, operand: &str) -> &mut String {
        self.out.left(label, 7).blanks(1).text(mark).left(mnemonic, 7).blanks(1).left(operand, 19)
    }
}

impl<'a> Draft<'a> {
    fn new(
        module: &'a Module,
        memory: &'a Memory,
        code: &'a Code,
        relocates_labels: bool,
    ) -> Draft<'a> {
        let sic = &memory.section.sic;
        let name = |it: &Declaration| shown(&module.symbols[it.symbol as usize].name).into_owned();
        let mut taken: HashSet<_> = sic.exports.iter().chain(&sic.imports).map(name).collect();
        taken.insert(shown(&memory.section.name).into_owned());
        let matters = |field: &Field| field.own != 0 || !field.imports.is_empty();
        let unsaid = memory.fields.iter().filter(|it| matters(it.1)).map(|it| *it.0).collect();
        Draft { module, memory, code, relocates_labels, labels: BTreeMap::new(), taken, unsaid }
    }

    fn name(&self, symbol: u32) -> String {
        shown(&self.module.symbols[symbol as usize].name).into_owned()
    }

    /// Makes labels of the exports. Gives the name and value of those that need an EQU.
    fn name_exports(&mut self) -> Vec<(String, String)> {
        let mut others = Vec::new();
        for export in &self.memory.section.sic.exports {
            let address = self.module.symbols[export.symbol as usize].value;
            if self.anchor(address as i64) == address && !self.labels.contains_key(&address) {
                self.labels.insert(address, self.name(export.symbol));
            } else {
                others.push((self.name(export.symbol), address));
            }
        }
        others.into_iter().map(|(name, address)| (name, self.address(address as i64))).collect()
    }

    /// The nearest place to `address` where a label can stand.
    fn anchor(&self, address: i64) -> u64 {
        let inside = address.clamp(self.memory.section.origin as i64, self.memory.end() as i64);
        self.code.statement_at(inside as u64).unwrap_or(inside as u64)
    }

    /// A relative expression for `address`.
    fn address(&mut self, address: i64) -> String {
        let anchor = self.anchor(address);
        let label = self.labels.entry(anchor).or_insert_with(|| {
            let mut name = format!("L{anchor:04X}");
            while self.taken.contains(&name) {
                name.push('_');
            }
            name
        });
        label.clone() + &offset(address - anchor as i64)
    }

    /// An expression for a field that holds `value`, with the terms that the loader adds.
    fn expression(&mut self, address: u64, bits: u8, value: i64) -> Option<String> {
        let field = self.memory.field(address, bits)?;
        self.unsaid.remove(&(address, bits));
        let origin = self.memory.section.origin as i64;
        let mut text = String::new();
        for &(symbol, is_subtracted) in &field.imports {
            text += &format!("{}{}", if is_subtracted { '-' } else { '+' }, self.name(symbol));
        }
        let is_negative = bits > 16 && value >> (bits - 1) == 1 && !self.memory.contains(value);
        let may_be_negative = bits == 24 || !field.imports.is_empty();
        let value = if is_negative && may_be_negative { value - (1 << bits) } else { value };
        if field.own == 1 {
            text += &format!("+{}", self.address(value));
        } else {
            let sign = if field.own < 0 { '-' } else { '+' };
            for _ in 0..field.own.abs() {
                text += &format!("{sign}{}", self.address(origin));
            }
            text += &offset(value - field.own * origin);
        }
        Some(if text.is_empty() { "0".into() } else { text.trim_start_matches('+').into() })
    }

    /// The instructions and relocated words, in the order of their addresses.
    fn statements(&mut self) -> Vec<(u64, Statement)> {
        let (memory, code) = (self.memory, self.code);
        let loaded_base = |(&address, decoded): (&u64, &Decoded)| {
            let (access, target) = local_target(memory, address, decoded)?;
            let is_it = decoded.instruction.action == Action::Load(register::B);
            (is_it && access == flag::IMMEDIATE).then_some(target as i64)
        };
        let mut base = code.instructions.iter().find_map(loaded_base);
        let mut statements = Vec::with_capacity(code.instructions.len() + code.words.len());
        for (&address, decoded) in &code.instructions {
            base = loaded_base((&address, decoded)).or(base);
            statements.push((address, self.instruction(address, decoded, base)));
        }
        for &address in &code.words {
            let operand = self.expression(address, 24, word(memory.from(address)));
            statements.push((address, Statement::data("WORD", operand.unwrap_or_default(), 3)));
        }
        statements.sort_by_key(|&(address, _)| address);
        statements
    }

    fn instruction(&mut self, address: u64, decoded: &Decoded, base: Option<i64>) -> Statement {
        let Decoded { instruction, length, .. } = *decoded;
        let mut statement = Statement {
            is_extended: length == 4,
            model: Some(Model::Xe),
            note: Some(String::new()),
            ..Statement::data(instruction.name, String::new(), length)
        };
        let (access, is_indexed, target) = match decoded.operand {
            Operand::Memory { access, is_indexed, target } => (access, is_indexed, target),
            Operand::Halves(byte) => {
                return Statement { operand: halves(instruction.shape, byte), ..statement };
            }
        };
        let mark = ["", "#", "@", ""][usize::from(access)];
        let index = if is_indexed { ",X" } else { "" };
        let value = match target {
            _ if instruction.shape == Shape::NoMemory => String::new(),
            Address::Small(number) => number.to_string(),
            Address::Near(target) => self.address(target),
            Address::Whole(value, bits) => (self.expression(address + 1, bits, value))
                .unwrap_or_else(|| self.unrelocated(address, decoded, value)),
            Address::FromBase(displacement) => {
                // The assembler would take PC if that reached.
                let is_far = |base: &i64| {
                    !(-2048..2048).contains(&(base + displacement - address as i64 - 3))
                };
                let Some(base) = base.filter(is_far) else {
                    let bytes = hexadecimal(&self.memory.from(address)[..3]);
                    let note =
                        Some(format!("{} {mark}(B)+{displacement}{index}", instruction.name));
                    return Statement { note, ..Statement::data("BYTE", format!("X'{bytes}'"), 3) };
                };
                // Its label has to be there before the first line is printed.
                self.address(base);
                statement.base = Some(base);
                self.address(base + displacement)
            }
        };
        let model = Some(if access == 0 { Model::Sic } else { Model::Xe });
        Statement { operand: [mark, &value, index].concat(), model, ..statement }
    }

    /// An expression for an address field that the loader leaves alone.
    fn unrelocated(&mut self, address: u64, decoded: &Decoded, value: i64) -> String {
        let origin = self.memory.section.origin as i64;
        match (local_target(self.memory, address, decoded), decoded.operand) {
            (None, Operand::Memory { access: flag::IMMEDIATE, .. }) => value.to_string(),
            (None, _) => hexadecimal_number(value),
            _ if !self.relocates_labels => self.address(value),
            _ => format!("{}-{}{}", self.address(value), self.address(origin), offset(origin)),
        }
    }

    /// The data or gap at `address`, as far as one statement takes it before `limit`.
    fn data(&self, address: u64, limit: u64) -> Statement {
        let label = self.labels.range(address + 1..).next().map_or(limit, |(&next, _)| next);
        let (bytes, limit) = (self.memory.from(address), limit.min(label));
        let is_bytes = self.code.data.get(&address) == Some(&true);
        if bytes.is_empty() {
            let next = self.memory.bytes.range(address..).next().map_or(limit, |(&next, _)| next);
            let size = next.min(limit) - address;
            let (mnemonic, unit) =
                if size.is_multiple_of(3) && !is_bytes { ("RESW", 3) } else { ("RESB", 1) };
            return Statement::data(mnemonic, (size / unit).to_string(), size);
        }
        let bytes = &bytes[..bytes.len().min((limit - address) as usize)];
        let is_text = |byte: &&u8| matches!(byte, b' '..=b'~') && **byte != b'\'';
        let text = bytes.iter().take(CHARACTERS_PER_LINE).take_while(is_text).count();
        let (mnemonic, operand, length) = if text >= 3 || (text == bytes.len() && is_bytes) {
            ("BYTE", format!("C'{}'", shown(&bytes[..text])), text)
        } else if bytes.len().is_multiple_of(3) && !is_bytes {
            ("WORD", (word(bytes) << 40 >> 40).to_string(), 3)
        } else {
            let length = bytes.len().min(BYTES_PER_LINE);
            ("BYTE", format!("X'{}'", hexadecimal(&bytes[..length])), length)
        };
        Statement::data(mnemonic, operand, length as u64)
    }
}

impl Statement {
    fn data(mnemonic: &'static str, operand: String, length: u64) -> Statement {
        Statement { mnemonic, operand, length, ..Statement::default() }
    }
}

/// The operands of format 1 or 2.
fn halves(shape: Shape, byte: u8) -> String {
    let [first, second] = [byte >> 4, byte & 15].map(|it| register::name(it).unwrap_or_default());
    match shape {
        Shape::OneRegister => first.into(),
        Shape::TwoRegisters => format!("{first},{second}"),
        Shape::Shift => format!("{first},{}", (byte & 15) + 1),
        Shape::Number => (byte >> 4).to_string(),
        _ => String::new(),
    }
}

fn word(bytes: &[u8]) -> i64 {
    bytes.iter().take(3).fold(0, |word, &byte| word << 8 | i64::from(byte))
}

fn offset(distance: i64) -> String {
    if distance == 0 { String::new() } else { format!("{distance:+}") }
}

/// A number starts with a digit.
fn hexadecimal_number(value: i64) -> String {
    let digits = format!("{value:X}H");
    if digits.starts_with(|first: char| first.is_ascii_digit()) {
        digits
    } else {
        format!("0{digits}")
    }
}
