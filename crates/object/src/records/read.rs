//! Reads the records of any tool, and checks each against the section that it belongs to.

use std::collections::HashMap;
use std::ops::Range;

use tenon_source::{Diagnostic, Diagnostics, SourceFile, Span, lines, shown};

use super::fields::Fields;
use super::{BECK_FLOAT_NOTE, FIXED_NOTE, MASK_DIGITS, UNNAMED};
use crate::{
    Architecture, Declaration, FloatEncoding, Home, Module, Piece, Relocation, RelocationKind,
    Section, Symbol, Target,
};

/// The reference number by which a section names itself.
const OWN_NUMBER: u64 = 1;

/// Whether `text` opens with an H record, and so is no source.
pub fn is_object(text: &[u8]) -> bool {
    let is_note = |line: &Range<usize>| text[line.start] == b'.';
    let Some(first) = records(text).find(|line| !is_note(line)) else { return false };
    let is_filler = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'^');
    let from_end = text[first.clone()].iter().rev().filter(|byte| !is_filler(byte));
    let digits = from_end.clone().take_while(|byte| byte.is_ascii_hexdigit()).count();
    text[first.start] == b'H' && digits >= 12 && from_end.count() <= 32
}

/// The module in an object file, unless a record is damaged.
pub fn read(file: &SourceFile, diagnostics: &mut Diagnostics) -> Option<Module> {
    let module = Module { architecture: Architecture::Sic, sections: vec![], symbols: vec![] };
    let mut reader =
        Reader { module, open: None, digits: Vec::new(), pieces: 0, overruns: Vec::new() };
    let mut is_sound = true;
    for line in records(&file.text) {
        if file.text[line.start] == b'.' {
            reader.note(&file.text[line]);
        } else if diagnostics.report(reader.record(Fields::new(file, line))).is_none() {
            // Without its H record, all that follows would only repeat the error.
            if reader.open.is_none() || diagnostics.is_full() {
                return None;
            }
            is_sound = false;
        }
    }
    if is_sound && let Some(open) = &reader.open {
        diagnostics.push(open.unended());
        return None;
    }
    if is_sound && reader.module.sections.is_empty() {
        diagnostics.push(Diagnostic::error(format!("{} has no H record", file.name)));
        return None;
    }
    reader.overruns.into_iter().for_each(|warning| diagnostics.push(warning));
    is_sound.then_some(reader.module)
}

/// The lines that hold something, without the blanks around it.
fn records(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    lines(text).filter_map(|line| {
        // Below a blank are tabs, and the mark with which DOS ended a file.
        let start = line.clone().find(|&at| text[at] > b' ')?;
        Some(start..line.clone().rfind(|&at| text[at] > b' ')? + 1)
    })
}

struct Reader<'a> {
    module: Module,
    open: Option<OpenSection<'a>>,
    /// Room for the digits of a T record.
    digits: Vec<u8>,
    pieces: u32,
    overruns: Vec<Diagnostic>,
}

/// A section whose E record is yet to come.
#[derive(Default)]
struct OpenSection<'a> {
    section: Section,
    index: u32,
    imports: HashMap<&'a [u8], u32>,
    numbered_imports: HashMap<u64, u32>,
    /// The bytes that each M record changes.
    modified: Vec<(Range<u64>, Span)>,
    /// The length that the H record gives, and the T record that goes furthest past it.
    overrun: Option<(u64, Span)>,
}

impl<'a> Reader<'a> {
    fn note(&mut self, note: &[u8]) {
        let open = self.open.as_mut().map(|open| &mut open.section);
        let Some(section) = open.or(self.module.sections.last_mut()) else { return };
        match note {
            BECK_FLOAT_NOTE => section.sic.float = Some(FloatEncoding::Beck),
            FIXED_NOTE => section.sic.fixed = true,
            _ => {}
        }
    }

    fn record(&mut self, mut fields: Fields<'a>) -> Result<(), Diagnostic> {
        let symbols = &mut self.module.symbols;
        match (fields.letter(), &mut self.open) {
            (b'H', _) => return self.header(fields),
            (b'D', Some(open)) => open.exports(&mut fields, symbols)?,
            (b'R', Some(open)) => open.imports(&mut fields, symbols)?,
            (b'T', Some(open)) => {
                open.text(&mut fields, &mut self.digits, self.pieces)?;
                self.pieces += 1;
            }
            (b'M', Some(open)) => open.modification(&mut fields, symbols)?,
            (b'E', Some(open)) => {
                if fields.peek().is_some() {
                    open.section.sic.entry = Some(fields.number(6, "entry point")?);
                }
                self.overruns.extend(open.overrun_warning());
                let checked = open.check_modified();
                self.module.sections.extend(self.open.take().map(|open| open.section));
                checked?;
            }
            (b'D' | b'R' | b'T' | b'M' | b'E', None) => {
                return Err(fields.error("has no H record before it to open its section"));
            }
            _ => {
                return Err(Diagnostic::error("this line is not an H, D, R, T, M or E record")
                    .at(fields.span()));
            }
        }
        fields.end()
    }

    fn header(&mut self, mut fields: Fields<'a>) -> Result<(), Diagnostic> {
        let unended = self.open.take().map(|open| open.unended());
        let name = Some(fields.section_name()).filter(|name| !name.is_empty()).unwrap_or(UNNAMED);
        let mut section = Section { name: name.to_vec(), ..Section::default() };
        section.origin = fields.number(6, "start address")?;
        section.size = fields.number(6, "length")?;
        section.sic.span = fields.span();
        fields.end()?;
        let index = self.module.sections.len() as u32;
        self.open = Some(OpenSection { section, index, ..OpenSection::default() });
        unended.map_or(Ok(()), Err)
    }
}

impl<'a> OpenSection<'a> {
    fn exports(
        &mut self,
        fields: &mut Fields,
        symbols: &mut Vec<Symbol>,
    ) -> Result<(), Diagnostic> {
        while fields.peek().is_some() {
            let (name, span) = fields.name()?;
            let written = fields.number(6, "address")?;
            // The book gives an offset. Some tools give the address, which lies past any offset.
            let is_address = written > self.section.size && written >= self.section.origin;
            let address = if is_address { written } else { written + self.section.origin };
            let symbol = add_symbol(symbols, name, Home::Section(self.index), address);
            self.section.sic.exports.push(Declaration { symbol, span });
        }
        Ok(())
    }

    fn imports(
        &mut self,
        fields: &mut Fields<'a>,
        symbols: &mut Vec<Symbol>,
    ) -> Result<(), Diagnostic> {
        while fields.peek().is_some() {
            let number = reference_number(fields)?;
            let (name, span) = fields.name()?;
            let symbol = self.import(name, span, symbols);
            if let Some(number) = number
                && self.numbered_imports.insert(number, symbol).is_some_and(|old| old != symbol)
            {
                return Err(fields.error(format!("gives the number {number:02X} to two names")));
            }
        }
        Ok(())
    }

    fn import(&mut self, name: &'a [u8], span: Span, symbols: &mut Vec<Symbol>) -> u32 {
        *self.imports.entry(name).or_insert_with(|| {
            let symbol = add_symbol(symbols, name, Home::Undefined, 0);
            self.section.sic.imports.push(Declaration { symbol, span });
            symbol
        })
    }

    fn text(
        &mut self,
        fields: &mut Fields,
        digits: &mut Vec<u8>,
        order: u32,
    ) -> Result<(), Diagnostic> {
        let address = fields.number(6, "address")?;
        let length = fields.number(2, "length")? as usize;
        fields.digits(digits)?;
        let Some(mask_digits @ (0 | MASK_DIGITS)) = digits.len().checked_sub(2 * length) else {
            let (wanted, found) = (2 * length, digits.len());
            return Err(fields.error(format!(
                "has length {length:02X}, which takes {wanted} digits, but {found} follow"
            )));
        };
        self.make_room(fields, address, length as u64);
        self.check_inside(fields, address, length as u64)?;
        let (mask, bytes) = digits.split_at(mask_digits);
        let start = self.section.data.len();
        self.section.data.extend(bytes.chunks(2).map(|pair| pair[0] << 4 | pair[1]));
        let (span, data) = (fields.span(), start..start + length);
        self.section.pieces.push(Piece { span, order, address, data });
        self.section.sic.breaks.push(order);
        for word in (0..4 * mask.len()).filter(|word| mask[word / 4] & 8 >> (word % 4) != 0) {
            // The loader checks that an address stays clear of the index bit. No opcode is FF, so
            // such a word is a negative number, and all of it may change.
            let is_negative = self.section.data.get(start + 3 * word) == Some(&0xFF);
            let (skipped, bits) = if is_negative { (0, 24) } else { (1, 16) };
            let field = address + 3 * word as u64 + skipped;
            self.modify(field, bits, false, Target::Section(self.index), span);
        }
        Ok(())
    }

    /// After an ORG, SicTools may give too short a length. The section then grows to hold its bytes.
    fn make_room(&mut self, fields: &Fields, address: u64, length: u64) {
        let size = (address + length).saturating_sub(self.section.origin);
        if length > 0 && size > self.section.size {
            let stated = self.overrun.map_or(self.section.size, |(stated, _)| stated);
            (self.overrun, self.section.size) = (Some((stated, fields.span())), size);
        }
    }

    fn overrun_warning(&self) -> Option<Diagnostic> {
        let ((stated, span), Section { name, size, .. }) = (self.overrun?, &self.section);
        let name = shown(name);
        let message =
            format!("the T record runs past the end of {name}, whose length becomes {size:06X}");
        let stated = format!("this gives the length as {stated:06X}");
        Some(Diagnostic::warning(message).at(span).also(self.section.sic.span, stated))
    }

    fn modification(
        &mut self,
        fields: &mut Fields<'a>,
        symbols: &mut Vec<Symbol>,
    ) -> Result<(), Diagnostic> {
        let mut address = fields.number(6, "address")?;
        // Where the origin is not 0, tools differ on whether this counts from it.
        if address < self.section.origin {
            address += self.section.origin;
        }
        let digits = fields.number(2, "length")?;
        if !(1..=6).contains(&digits) {
            return Err(fields.error(format!("has length {digits:02X}, and 01 to 06 are allowed")));
        }
        self.check_inside(fields, address, digits.div_ceil(2))?;
        let subtract = fields.take(b'-');
        let target = match subtract || fields.take(b'+') {
            true => self.target(fields, symbols)?,
            false => Target::Section(self.index),
        };
        self.modify(address, 4 * digits as u8, subtract, target, fields.span());
        Ok(())
    }

    fn target(
        &mut self,
        fields: &mut Fields<'a>,
        symbols: &mut Vec<Symbol>,
    ) -> Result<Target, Diagnostic> {
        let own = Target::Section(self.index);
        if let Some(number) = reference_number(fields)? {
            let import = self.numbered_imports.get(&number).map(|&symbol| Target::Symbol(symbol));
            return import.or((number == OWN_NUMBER).then_some(own)).ok_or_else(|| {
                fields.error(format!("uses the number {number:02X}, which no R record gives"))
            });
        }
        let (name, span) = fields.name()?;
        let is_own = name == self.section.name && !self.imports.contains_key(name);
        Ok(if is_own { own } else { Target::Symbol(self.import(name, span, symbols)) })
    }

    fn modify(&mut self, address: u64, bits: u8, subtract: bool, target: Target, span: Span) {
        let kind = RelocationKind::Field { bits, subtract };
        self.section.relocations.push(Relocation { address, kind, target, addend: 0 });
        self.modified.push((address..address + u64::from(bits.div_ceil(8)), span));
    }

    fn check_inside(&self, fields: &Fields, address: u64, length: u64) -> Result<(), Diagnostic> {
        let Section { name, origin, size, .. } = &self.section;
        if length == 0 || (address >= *origin && address + length <= origin + size) {
            return Ok(());
        }
        let (last, name) = (address + length - 1, shown(name));
        let fault = format!("covers {address:06X} to {last:06X}, outside the section {name}");
        let extent = format!("it starts at {origin:06X} and has length {size:06X}");
        Err(fields.error(fault).also(self.section.sic.span, extent))
    }

    /// A field that no T record gives is the mark of a wrong address or a lost record.
    fn check_modified(&self) -> Result<(), Diagnostic> {
        let pieces = self.section.pieces.iter();
        let mut given: Vec<_> =
            pieces.map(|p| p.address..p.address + p.data.len() as u64).collect();
        given.sort_by_key(|range| range.start);
        given.dedup_by(|next, kept| {
            let joins = next.start <= kept.end;
            kept.end = if joins { kept.end.max(next.end) } else { kept.end };
            joins
        });
        let is_given = |field: &Range<u64>| {
            let before = &given[..given.partition_point(|range| range.start <= field.start)];
            before.last().is_some_and(|range| field.end <= range.end)
        };
        let Some((field, span)) = self.modified.iter().find(|(field, _)| !is_given(field)) else {
            return Ok(());
        };
        let address = field.start;
        let message =
            format!("this record modifies a field at {address:06X} that no T record gives");
        Err(Diagnostic::error(message).at(*span))
    }

    fn unended(&self) -> Diagnostic {
        Diagnostic::error(format!("the section {} has no E record", shown(&self.section.name)))
            .at(self.section.sic.span)
            .help("the file may have been cut short")
    }
}

/// No name starts with a digit.
fn reference_number(fields: &mut Fields) -> Result<Option<u64>, Diagnostic> {
    let is_number = fields.peek().is_some_and(|byte| byte.is_ascii_digit());
    is_number.then(|| fields.number(2, "reference number")).transpose()
}

fn add_symbol(symbols: &mut Vec<Symbol>, name: &[u8], home: Home, value: u64) -> u32 {
    symbols.push(Symbol::global(name, home, value));
    symbols.len() as u32 - 1
}
