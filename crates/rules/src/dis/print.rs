//! Writes the disassembly.

use std::fmt::Write;

use foldhash::{HashMap, HashSet};

use super::regions::Region;
use super::{Item, Meaning};
use crate::decode::{Spelling, spell};
use crate::formats::push_number;
use crate::{BankId, Bits, Int, Program};

/// The most bits of data on a line.
const DATA_BITS: u32 = 64;
/// It is as wide as the column of statements.
const PADDING: &str = "                               ";

/// Each is plainer than the one before, and surer to assemble.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Labels,
    /// A name is a constant, which cannot move.
    Constants,
    Numbers,
    Data,
}

struct Printer<'a> {
    program: &'a Program,
    image: &'a Bits,
    style: Style,
    /// What the names that are made up start with. None of the rules' own does.
    prefix: String,
    /// By address, the offset of the item that has the label. Banks may share addresses.
    labels: HashMap<Int, u64>,
    text: String,
}

pub(super) fn source(
    program: &Program,
    image: &Bits,
    regions: &[Region],
    items: &[Vec<Item>],
    style: Style,
) -> String {
    let (prefix, labels, text) = (free_prefix(program), HashMap::default(), String::new());
    let mut printer = Printer { program, image, style, prefix, labels, text };
    if matches!(style, Style::Labels | Style::Constants) {
        printer.find_labels(regions, items);
    }
    for (region, items) in regions.iter().zip(items).filter(|(_, items)| !items.is_empty()) {
        printer.heading(region);
        let mut rest = &items[..];
        while !rest.is_empty() {
            rest = &rest[printer.line(region, rest)..];
        }
    }
    printer.text
}

fn free_prefix(program: &Program) -> String {
    let names = program.symbols.all.iter().map(|symbol| program.tree.names.get(symbol.name.0));
    let names = names.chain(program.banks.iter().map(|bank| bank.name.as_bytes()));
    let marks = names.filter_map(|name| {
        let rest = name.strip_prefix(b"L")?;
        let marks = rest.iter().take_while(|&&c| c == b'_').count();
        rest[marks..].iter().all(u8::is_ascii_hexdigit).then_some(marks + 1)
    });
    "L".to_owned() + &"_".repeat(marks.max().unwrap_or(0))
}

impl Printer<'_> {
    fn find_labels(&mut self, regions: &[Region], items: &[Vec<Item>]) {
        let mut targets = HashSet::default();
        for item in items.iter().flatten() {
            if let Meaning::Instruction(decoded, spelling) = &item.meaning {
                spell(self.program, decoded, *spelling, &mut |target| {
                    targets.insert(target.plain());
                    None
                });
            }
        }
        for (region, items) in regions.iter().zip(items) {
            for item in items.iter().filter(|it| region.position(it.offset) % region.unit == 0) {
                let address = self.address(region, item.offset);
                if region.bank.is_some() && !address.is_negative() && targets.contains(&address) {
                    self.labels.entry(address).or_insert(item.offset);
                }
            }
        }
    }

    fn address(&self, region: &Region, offset: u64) -> Int {
        self.program.bank(region.bank.unwrap_or(BankId::USUAL)).address(region.position(offset))
    }

    fn name(&self, address: &Int) -> String {
        format!("{}{:04x}", self.prefix, address)
    }

    /// The address of an item that has a label.
    fn labelled(&self, region: &Region, item: &Item) -> Option<Int> {
        Some(self.address(region, item.offset))
            .filter(|it| self.labels.get(it) == Some(&item.offset))
    }

    fn heading(&mut self, region: &Region) {
        let Region { bank, start, end, unit, .. } = *region;
        let address = self.address(region, start);
        _ = match bank {
            Some(BankId::USUAL) => writeln!(self.text, "#addr {address:#x}"),
            Some(bank) => {
                writeln!(self.text, "#bank {}\n#addr {address:#x}", self.program.bank(bank).name)
            }
            None => {
                let (name, size) = (self.name(&start.into()), (end - start) / unit);
                writeln!(
                    self.text,
                    "#bankdef {name} {{ bits = {unit}, size = {size}, outp = {start} }}"
                )
            }
        };
    }

    /// Writes the first item, or several if they are data. Gives how many.
    fn line(&mut self, region: &Region, items: &[Item]) -> usize {
        let Item { offset, size, meaning } = &items[0];
        if let Some(address) = self.labelled(region, &items[0]) {
            let name = self.name(&address);
            _ = match self.style {
                Style::Labels => writeln!(self.text, "{name}:"),
                _ => writeln!(self.text, "{name} = {address:#x}"),
            };
        }
        let continues = |item: &&Item| {
            matches!((meaning, &item.meaning), (Meaning::Data, Meaning::Data))
                && item.size == *size
                && self.labelled(region, item).is_none()
        };
        let most = (DATA_BITS / size).saturating_sub(1) as usize;
        let count = 1 + items[1..].iter().take(most).take_while(continues).count();
        let total = size * count as u32;
        let unit = if u64::from(*size) % region.unit == 0 { region.unit as u32 } else { *size };
        let (statement, form) = match meaning {
            Meaning::Instruction(decoded, spelling) if self.style != Style::Data => {
                let name = &mut |target: &Int| {
                    self.labels.contains_key(&target.plain()).then(|| self.name(target))
                };
                (spell(self.program, decoded, *spelling, name), None)
            }
            Meaning::Instruction(decoded, _) | Meaning::Unspeakable(decoded) => {
                (self.data(*offset, total, unit), Some(decoded))
            }
            Meaning::Data => (self.data(*offset, total, unit), None),
        };
        let (address, text) = (self.address(region, *offset), &mut self.text);
        text.extend(["    ", &statement, PADDING.get(statement.len()..).unwrap_or_default()]);
        _ = write!(text, " ; {address:04x}");
        if let Some(decoded) = form {
            let line = spell(self.program, decoded, Spelling::Usual, &mut |_| None);
            _ = write!(text, ": a form of {line}");
        } else if !matches!(meaning, Meaning::Data) {
            text.push(':');
            for at in (0..total).step_by(unit as usize) {
                text.push(' ');
                push_number(text, self.image, offset + u64::from(at), unit.into(), 4);
            }
        }
        text.push('\n');
        count
    }

    fn data(&self, offset: u64, size: u32, unit: u32) -> String {
        let (prefix, digit_bits) = if unit.is_multiple_of(4) { ("0x", 4) } else { ("0b", 1) };
        let mut text = format!("#d{unit}");
        for at in (0..size).step_by(unit as usize) {
            text.extend([if at == 0 { " " } else { ", " }, prefix]);
            push_number(&mut text, self.image, offset + u64::from(at), unit.into(), digit_bits);
        }
        text
    }
}
