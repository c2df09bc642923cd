//! The output formats of customasm, under its names and with its keys: `annotated,base:2,group:8`.

mod annotated;
mod digits;
mod keys;
mod memories;
mod symbols;

use tenon_source::{Diagnostic, Diagnostics, Sources, nearest};

use self::annotated::Annotated;
use self::digits::{Grouping, List, Radix};
use self::keys::Keys;
pub(crate) use self::{digits::push_number, symbols::numbers};
use crate::Assembly;

pub struct Format(Kind);

enum Kind {
    Binary,
    Annotated(Annotated),
    TuringComplete(Grouping),
    Spans,
    List(List),
    /// With the bits of a digit and the bytes of a row.
    Dump(u64, u64),
    /// With what stands between two bytes.
    Bytes(Radix, &'static str),
    C(Radix),
    Mif,
    /// With the bits that an address counts.
    IntelHex(u64),
    /// With the bits of a digit and those of a word.
    Verilog(u64, u64),
    /// With the bits of a word.
    Logisim(u64),
    Symbols,
    RelativeSymbols,
    Mesen,
}

type Reader = fn(&mut Keys) -> Result<Kind, Diagnostic>;

const BASES: &[u64] = &[2, 4, 8, 16, 32];

const FORMATS: &[(&str, Reader)] = &[
    ("binary", |_| Ok(Kind::Binary)),
    ("annotated", |keys| {
        Ok(Kind::Annotated(Annotated {
            grouping: keys.grouping(BASES)?,
            address_base: keys.choice("addr_base", 16, BASES)? as u32,
            has_labels: keys.choice("labels", true, &[true, false])?,
        }))
    }),
    ("annotatedhex", |_| Ok(Kind::Annotated(Grouping::HEXADECIMAL.into()))),
    ("annotatedbin", |_| Ok(Kind::Annotated(Grouping::BINARY.into()))),
    ("tcgame", |keys| keys.grouping(&[2, 16]).map(Kind::TuringComplete)),
    ("tcgamebin", |_| Ok(Kind::TuringComplete(Grouping::BINARY))),
    ("addrspan", |_| Ok(Kind::Spans)),
    ("binstr", |_| Ok(Kind::List(List::unbroken(1)))),
    ("hexstr", |_| Ok(Kind::List(List::unbroken(4)))),
    ("list", |keys| {
        Ok(Kind::List(List {
            grouping: keys.grouping(BASES)?,
            groups_per_row: keys.count("group2", 16, u64::MAX)?,
            before: keys.text("before")?,
            between_groups: keys.text("between")?,
            between_rows: keys.text("between2")?,
            after: keys.text("after")?,
        }))
    }),
    ("bindump", |_| Ok(Kind::Dump(1, 8))),
    ("hexdump", |_| Ok(Kind::Dump(4, 16))),
    ("deccomma", |_| Ok(Kind::Bytes(Radix::Decimal, ", "))),
    ("hexcomma", |_| Ok(Kind::Bytes(Radix::Hexadecimal, ", "))),
    ("decspace", |_| Ok(Kind::Bytes(Radix::Decimal, " "))),
    ("hexspace", |_| Ok(Kind::Bytes(Radix::Hexadecimal, " "))),
    ("decc", |_| Ok(Kind::C(Radix::Decimal))),
    ("hexc", |_| Ok(Kind::C(Radix::Hexadecimal))),
    ("c", |_| Ok(Kind::C(Radix::Hexadecimal))),
    ("mif", |_| Ok(Kind::Mif)),
    ("intelhex", |keys| keys.choice("addr_unit", 8, &[8, 16, 32]).map(Kind::IntelHex)),
    ("readmemb", |keys| Ok(Kind::Verilog(1, keys.count("width", 8, u64::MAX)?))),
    ("readmemh", |keys| Ok(Kind::Verilog(4, keys.count("width", 8, u64::MAX)?))),
    ("logisim8", |_| Ok(Kind::Logisim(8))),
    ("logisim16", |_| Ok(Kind::Logisim(16))),
    ("logisim24", |_| Ok(Kind::Logisim(24))),
    ("logisim32", |_| Ok(Kind::Logisim(32))),
    ("logisim64", |_| Ok(Kind::Logisim(64))),
    ("symbols", |_| Ok(Kind::Symbols)),
    ("relative-symbols", |_| Ok(Kind::RelativeSymbols)),
    ("mesen-mlb", |_| Ok(Kind::Mesen)),
];

impl Format {
    /// format = name {"," key ":" value}
    pub fn parse(text: &str) -> Result<Format, Diagnostic> {
        let name = text.split(',').next().unwrap_or_default();
        let Some((_, read)) = FORMATS.iter().find(|format| format.0 == name) else {
            let guess = nearest(name.as_bytes(), FORMATS.iter().map(|format| format.0.as_bytes()));
            return Err(Diagnostic::error(format!("there is no format {name}")).did_you_mean(guess));
        };
        let mut keys = Keys::new(name, text.split(',').skip(1))?;
        let kind = read(&mut keys)?;
        keys.finish()?;
        Ok(Format(kind))
    }

    /// Of a file that the user has not named.
    pub fn extension(&self) -> &'static str {
        match self.0 {
            Kind::Binary => "bin",
            Kind::Logisim(_) => "hex",
            Kind::Mesen => "mlb",
            _ => "txt",
        }
    }

    /// Whether it must be given an assembly whose pieces were kept.
    pub fn needs_pieces(&self) -> bool {
        matches!(
            self.0,
            Kind::Annotated(_) | Kind::TuringComplete(_) | Kind::Spans | Kind::IntelHex(_)
        )
    }

    pub fn write(
        &self,
        assembly: &Assembly,
        sources: &Sources,
        diagnostics: &mut Diagnostics,
    ) -> Vec<u8> {
        let (output, program) = (&assembly.output, &assembly.program);
        let text = match &self.0 {
            Kind::Binary => {
                if !output.length.is_multiple_of(8) {
                    let message = "the output ends within a byte, which is filled with zeros";
                    diagnostics.push(Diagnostic::warning(message));
                }
                return output.bytes.clone();
            }
            Kind::Annotated(options) => annotated::table(assembly, sources, options),
            Kind::TuringComplete(grouping) => {
                annotated::turing_complete(assembly, sources, *grouping)
            }
            Kind::Spans => annotated::spans(assembly, sources),
            Kind::List(list) => digits::list(output, list),
            &Kind::Dump(digit_bits, row_bytes) => digits::dump(output, digit_bits, row_bytes),
            &Kind::Bytes(radix, between) => digits::bytes(output, radix, between),
            &Kind::C(radix) => digits::c_array(output, radix),
            Kind::Mif => memories::mif(output),
            &Kind::IntelHex(unit) => memories::intel_hex(assembly, unit),
            &Kind::Verilog(digit_bits, width) => memories::verilog(output, digit_bits, width),
            &Kind::Logisim(width) => memories::logisim(output, width),
            Kind::Symbols => symbols::by_full_name(program),
            Kind::RelativeSymbols => symbols::by_own_name(program),
            Kind::Mesen => symbols::mesen(program),
        };
        text.into_bytes()
    }
}
