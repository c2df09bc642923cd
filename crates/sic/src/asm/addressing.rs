//! Chooses how an instruction of format 3 reaches its operand.

use tenon_core::{Class, Fixup, Site, Value};
use tenon_source::{Diagnostic, grouped, shown};

use super::Dialect;
use super::reader::ANONYMOUS;
use super::resolve::Resolver;
use crate::Model;
use crate::table::{self, flag};

pub(super) const FORWARD: std::ops::Range<i64> = 0..4096;
pub(super) const AROUND: std::ops::Range<i64> = -2048..2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Direct,
    PcRelative,
    BaseRelative,
    /// Plain SIC's layout, with 15 bits of address.
    Sic,
}

/// What the choice depends on.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub target: i64,
    pub is_relative: bool,
    /// The `n` and `i` bits.
    access: u8,
    pub pc: i64,
    /// The value that BASE promised, and whether that is relative.
    pub base: Option<(i64, bool)>,
}

/// How one instruction's mode was chosen.
pub(super) struct Choice {
    pub reach: Reach,
    dialect: Dialect,
    pub mode: Mode,
}

impl Choice {
    /// The modes that were tried, up to the one that was taken.
    pub fn tried(&self) -> impl Iterator<Item = Mode> {
        let modes = self.reach.modes(self.dialect).iter().copied();
        modes.take_while(|&mode| mode != self.mode).chain([self.mode])
    }
}

impl Reach {
    /// The displacement in `mode`, if it fits.
    #[inline]
    pub fn displacement(&self, mode: Mode) -> Option<i64> {
        let (from, range) = match mode {
            Mode::Direct => (0, FORWARD),
            Mode::PcRelative => (self.pc, AROUND),
            Mode::BaseRelative => (self.base?.0, FORWARD),
            Mode::Sic if self.access == flag::SIMPLE => (0, 0..Model::Sic.memory() as i64),
            Mode::Sic => return None,
        };
        self.target.checked_sub(from).filter(|displacement| range.contains(displacement))
    }

    /// Whether `mode` still reaches the target after the program is moved.
    #[inline]
    pub fn survives_moving(&self, mode: Mode) -> bool {
        let moves = match mode {
            Mode::Direct | Mode::Sic => false,
            Mode::PcRelative => true,
            Mode::BaseRelative => self.base.is_some_and(|base| base.1),
        };
        moves == self.is_relative
    }

    /// In the order in which they are tried.
    #[inline]
    fn modes(&self, dialect: Dialect) -> &'static [Mode] {
        use Mode::*;
        match (dialect, self.is_relative) {
            (Dialect::Beck, true) => &[PcRelative, BaseRelative],
            (Dialect::Beck, false) => &[Direct, BaseRelative],
            (Dialect::SicTools, true) => &[PcRelative, BaseRelative, Direct, Sic],
            (Dialect::SicTools, false) => &[Direct, PcRelative, BaseRelative, Sic],
        }
    }

    /// The book takes only modes that survive moving. SicTools goes on to the others.
    #[inline]
    fn choose(&self, dialect: Dialect) -> Option<(Mode, i64)> {
        (self.modes(dialect).iter())
            .filter(|&&mode| dialect == Dialect::SicTools || self.survives_moving(mode))
            .find_map(|&mode| Some((mode, self.displacement(mode)?)))
    }
}

impl Resolver<'_> {
    #[inline]
    pub fn format_3(
        &mut self,
        fixup: &Fixup,
        site: Site,
        base: Option<usize>,
        is_number: bool,
    ) -> Result<(), Diagnostic> {
        let value = self.address(fixup.value)?;
        if value.class() == Class::External {
            return Err(self.needs_format_4(&value, site));
        }
        let base = match base.map(|base| &self.bases[base]) {
            // The error in BASE is reported, and all that rests on it would only repeat it.
            Some(None) => return Ok(()),
            Some(Some(base)) if base.class() != Class::External => {
                Some((base.constant, !base.terms.is_empty()))
            }
            _ => None,
        };
        let (target, is_relative) = (value.constant, !value.terms.is_empty());
        let access = self.assembly.data(site)[0] & flag::SIMPLE;
        let reach = Reach { target, is_relative, access, pc: site.address as i64 + 3, base };
        // SicTools has no fallbacks for a plain number.
        let dialect = if is_number && !is_relative { Dialect::Beck } else { self.dialect };
        let (mode, displacement) = if !is_relative && target < 0 && AROUND.contains(&target) {
            self.negative_operand(fixup, site, target, 12)?;
            (Mode::Direct, target)
        } else {
            reach
                .choose(dialect)
                .ok_or_else(|| self.out_of_reach(fixup, site, &reach, is_number))?
        };
        encode(self.assembly.data(site), mode, displacement);
        if self.notes.trace.is_some() {
            self.choices.insert(fixup.span, Choice { reach, dialect, mode });
        }
        if !reach.survives_moving(mode) {
            self.fall_back(fixup, site, mode, &value);
        }
        Ok(())
    }

    /// The machine never extends the sign of an operand. `site` is the instruction's first byte.
    #[cold]
    pub fn negative_operand(
        &mut self,
        fixup: &Fixup,
        site: Site,
        value: i64,
        bits: u32,
    ) -> Result<(), Diagnostic> {
        if self.assembly.data(site)[0] & flag::SIMPLE != flag::IMMEDIATE {
            return Err(Diagnostic::error(format!("the address {value} is negative")));
        }
        let help = format!("keep the number in memory, as WORD {value}, or subtract #{}", -value);
        if self.dialect == Dialect::Beck {
            return Err(Diagnostic::error("an immediate operand cannot be negative")
                .help(help)
                .help(self.dialect.blame(&format!("stores its low {bits} bits"))));
        }
        let message = format!("#{value} is read as {}", grouped(value + (1 << bits)));
        self.diagnostics.push(Diagnostic::warning(message).at(fixup.span).help(help));
        Ok(())
    }

    /// Records what one of SicTools' last resorts means for the loader.
    #[cold]
    fn fall_back(&mut self, fixup: &Fixup, site: Site, mode: Mode, value: &Value) {
        let how = if mode == Mode::Direct {
            self.relocate(
                Site { address: site.address + 1, offset: site.offset + 1, ..site },
                12,
                value,
            );
            "cannot be moved so far that this address passes FFF"
        } else {
            self.assembly.sections[site.section.index()].sic.fixed = true;
            "cannot be moved"
        };
        if !self.diagnostics.has_enough_warnings() {
            let message = format!("format 3 reaches this operand only by a way that {how}");
            let help = format!("write +{}", self.mnemonic(site));
            self.diagnostics.push(Diagnostic::warning(message).at(fixup.span).help(help));
        }
    }

    #[cold]
    fn needs_format_4(&mut self, value: &Value, site: Site) -> Diagnostic {
        let mnemonic = self.mnemonic(site);
        let import = value.terms.iter().find(|term| term.section().is_none());
        let name = shown(import.map_or(b"", |term| self.assembly.symbols.name(term.symbol)));
        Diagnostic::error(format!("{name} is external, and format 3 has no room for its address"))
            .help(format!("write +{mnemonic}"))
    }

    #[cold]
    fn out_of_reach(
        &mut self,
        fixup: &Fixup,
        site: Site,
        reach: &Reach,
        is_number: bool,
    ) -> Diagnostic {
        let mnemonic = self.mnemonic(site);
        let mut error = if reach.is_relative {
            self.too_far(fixup, reach, mnemonic)
        } else {
            let number = grouped(reach.target);
            Diagnostic::error(format!("{number} does not fit format 3, which holds 0 to 4,095"))
                .help(match reach.target {
                    0..0x10_0000 => format!("write +{mnemonic}"),
                    target => format!("keep the number in memory: WORD {target}"),
                })
        };
        if !self.notes.uses_xe && reach.displacement(Mode::Sic).is_some() {
            error = error.help("if this program is for plain SIC, assemble it with -m sic");
        }
        if self.dialect == Dialect::Beck && !is_number && reach.choose(Dialect::SicTools).is_some()
        {
            error = error.help(self.dialect.blame("would use the address itself"));
        }
        error
    }

    fn too_far(&self, fixup: &Fixup, reach: &Reach, mnemonic: &str) -> Diagnostic {
        let symbols = &self.assembly.symbols;
        let symbol = fixup.value.as_symbol().filter(|&(_, addend)| addend == 0).map(|sum| sum.0);
        let name = symbol.map_or("the operand".into(), |symbol| shown(symbols.name(symbol)));
        let distance = grouped(reach.target.abs_diff(reach.pc));
        let error = Diagnostic::error(format!(
            "{name} is {distance} bytes away, and format 3 reaches 2,048 back and 2,047 on"
        ));
        if symbol.is_some_and(|symbol| symbols[symbol].marks & ANONYMOUS != 0) {
            return error.help(format!("write +{mnemonic}, or put an LTORG nearer"));
        }
        error.help(match reach.base {
            None => format!("write +{mnemonic} or set BASE"),
            Some((base, _)) => {
                let last = base.saturating_add(FORWARD.end - 1);
                let (target, covered) = (reach.target, format!("{base:04X} to {last:04X}"));
                format!(
                    "write +{mnemonic} or move BASE: it covers {covered}, and this is {target:04X}"
                )
            }
        })
    }

    fn mnemonic(&mut self, site: Site) -> &'static str {
        table::decode(self.assembly.data(site)[0]).map_or("", |instruction| instruction.name)
    }
}

#[inline]
fn encode(instruction: &mut [u8], mode: Mode, displacement: i64) {
    let (flags, mask) = match mode {
        Mode::Direct => (0, 0x0F),
        Mode::PcRelative => (flag::PC, 0x0F),
        Mode::BaseRelative => (flag::BASE, 0x0F),
        Mode::Sic => {
            instruction[0] &= !flag::SIMPLE;
            (0, 0x7F)
        }
    };
    instruction[1] |= flags | (displacement >> 8) as u8 & mask;
    instruction[2] = displacement as u8;
}
