//! The `map` directive: where the sections and labels of a flat binary went, in NASM's layout,
//! which scripts and emulators read.

use std::fmt::Write;

use tenon_source::shown;

use super::{Bin, Part, Place};
use crate::formats::{Base, Symbol, lower, words};

#[derive(Default)]
pub(super) struct Request {
    summary: bool,
    sections: bool,
    symbols: bool,
    file: Option<Vec<u8>>,
}

impl Request {
    pub fn add(&mut self, arguments: &[u8]) {
        for word in words(arguments) {
            match &*lower(word) {
                "all" => (self.summary, self.sections, self.symbols) = (true, true, true),
                "sections" | "segments" => (self.summary, self.sections) = (true, true),
                "brief" => self.summary = true,
                "symbols" => self.symbols = true,
                _ => _ = self.file.get_or_insert(word.to_vec()),
            }
        }
        self.summary |= !self.symbols;
    }

    /// The file's name, and its text.
    pub fn write(
        &self,
        bin: &Bin,
        order: &[usize],
        source: &str,
        symbols: &[Symbol],
    ) -> (Vec<u8>, Vec<u8>) {
        let mut text = format!("\n{}Source file:  {source}\n\n", heading("- NASM Map file"));
        let parts = || order.iter().map(|&index| &bin.parts[index]);
        if self.summary {
            let origin = bin.origin.unwrap_or(0);
            _ = write!(text, "{}{origin:08X}\n\n", heading("-- Program origin"));
            text += &heading("-- Sections (summary)");
            text +=
                "Vstart            Start             Stop              Length    Class     Name\n";
            text.extend(parts().map(summary));
            text.push('\n');
        }
        if self.sections {
            text += &heading("-- Sections (detailed)");
            text.extend(parts().map(details));
        }
        if self.symbols {
            text += &heading("-- Symbols");
            text += &numbers(symbols);
            text.extend(order.iter().map(|&index| labels(&bin.parts[index], index, symbols)));
        }
        (self.file.clone().unwrap_or(b"stdout".into()), text.into_bytes())
    }
}

fn heading(title: &str) -> String {
    format!("{:-<79}\n\n", format!("{title} "))
}

fn section_heading(part: &Part) -> String {
    heading(&format!("---- Section {}", shown(&part.name)))
}

fn class(part: &Part) -> &'static str {
    if part.is_zeros { "nobits" } else { "progbits" }
}

fn starts(part: &Part) -> [u64; 2] {
    [&part.real, &part.seeming].map(|place| place.start.unwrap_or(0))
}

fn summary(part: &Part) -> String {
    let ([start, vstart], size, name) = (starts(part), part.size, shown(&part.name));
    let stop = start.wrapping_add(size);
    format!("{vstart:16X}  {start:16X}  {stop:16X}  {size:08X}  {:10}{name}\n", class(part))
}

fn details(part: &Part) -> String {
    let unsaid = || "not defined".to_string();
    let number = |number: Option<u64>| number.map_or_else(unsaid, |n| format!("{n:16X}"));
    let mut text = section_heading(part);
    _ = write!(text, "class:     {}\nlength:    {:16X}\n", class(part), part.size);
    for (v, Place { start, alignment, follows }) in [("", &part.real), ("v", &part.seeming)] {
        let follows = follows.as_ref().map_or_else(unsaid, |name| shown(name).into());
        let rows =
            [("start:", number(*start)), ("align:", number(*alignment)), ("follows:", follows)];
        for (name, value) in rows {
            _ = writeln!(text, "{:11}{value}", format!("{v}{name}"));
        }
    }
    text + "\n"
}

fn numbers(symbols: &[Symbol]) -> String {
    let numbers = symbols.iter().filter(|symbol| symbol.base == Base::Zero);
    let row = |symbol: &Symbol| format!("{:08X}  {}\n", symbol.offset, shown(&symbol.name));
    match numbers.map(row).collect::<String>() {
        rows if rows.is_empty() => rows,
        rows => format!("{}Value     Name\n{rows}\n\n", heading("---- No Section")),
    }
}

fn labels(part: &Part, index: usize, symbols: &[Symbol]) -> String {
    let row = |symbol: &Symbol| {
        let [real, seeming] = starts(part).map(|start| start.wrapping_add(symbol.offset as u64));
        format!("{real:16X}  {seeming:16X}  {}\n", shown(&symbol.name))
    };
    let labels = symbols.iter().filter(|symbol| symbol.base == Base::Section(index as u32));
    match labels.map(row).collect::<String>() {
        rows if rows.is_empty() => rows,
        rows => {
            format!("{}Real              Virtual           Name\n{rows}\n", section_heading(part))
        }
    }
}
