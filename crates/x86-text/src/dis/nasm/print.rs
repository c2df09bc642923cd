//! Writes the text that a plan stands for.

use std::fmt::Write;
use std::ops::Range;

use object::elf::*;
use tenon_object::{Architecture, Binding, Home, Section, Symbol, SymbolKind, Target, Visibility};
use tenon_source::shown;
use tenon_x86::Operator;

use crate::dis::items::{Hole, Item, Kind, Role};
use crate::dis::{ItemId, Plan, Printed, Stretch, Syntax, data};
use crate::plus;

#[rustfmt::skip]
const TYPES: &[(SectionType, &str)] = &[
    (SHT_NOBITS, "nobits"), (SHT_NOTE, "note"), (SHT_INIT_ARRAY, "init_array"),
    (SHT_FINI_ARRAY, "fini_array"), (SHT_PREINIT_ARRAY, "preinit_array"),
];

const FLAGS: &[(SectionFlags, &str)] =
    &[(SHF_ALLOC, "alloc"), (SHF_EXECINSTR, "exec"), (SHF_WRITE, "write")];

pub(super) fn format_name(architecture: Architecture, is_flat: bool) -> &'static str {
    match architecture {
        _ if is_flat => "bin",
        Architecture::X86 => "elf32",
        Architecture::X32 => "elfx32",
        _ => "elf64",
    }
}

pub(in crate::dis) fn print(plan: &Plan) -> Printed {
    let mut printer = Printer { plan, printed: Printed::default() };
    let (module, is_flat) = (plan.module, plan.style.is_flat);
    let format = format_name(module.architecture, is_flat);
    _ = writeln!(printer.printed.text, "; Assemble with: tenon nasm -f {format}");
    statement!(printer, "bits {}", plan.mode.bits());
    for (symbol, name) in module.symbols.iter().zip(&plan.names.symbols) {
        printer.declare(symbol, name);
    }
    for (index, section) in module.sections.iter().enumerate() {
        if is_flat {
            statement!(printer, "org {:#x}\n", section.origin);
        } else {
            printer.section_header(index, section);
        }
        printer.contents(index, section);
    }
    printer.printed
}

/// Something of the module, beside its relocations, that the text leaves out or changes.
pub(super) fn unsaid(plan: &Plan) -> Option<String> {
    let symbols = plan.module.symbols.iter().zip(&plan.names.symbols);
    let symbol = symbols.filter(|pair| pair.0.attributes.binding != Binding::Local).find_map(
        |(symbol, name)| {
            let lacked = match symbol.attributes.kind {
                _ if name.strip_prefix('$').unwrap_or(name).as_bytes() != symbol.name => {
                    "cannot spell"
                }
                SymbolKind::IndirectFunction => "has no indirect functions, such as",
                _ => return None,
            };
            Some(format!("NASM's syntax {lacked} {}", shown(&symbol.name)))
        },
    );
    let has_groups = plan.module.sections.iter().any(|section| section.elf.group.is_some());
    symbol.or_else(|| has_groups.then(|| "NASM's syntax has no groups of sections".to_owned()))
}

struct Printer<'a> {
    plan: &'a Plan<'a>,
    printed: Printed,
}

impl Printer<'_> {
    fn declare(&mut self, symbol: &Symbol, name: &str) {
        let Symbol { home, value, size, attributes, .. } = *symbol;
        let directive = match (home, attributes.binding) {
            _ if attributes.kind == SymbolKind::File => return,
            (Home::Group, _) => return,
            (Home::Common | Home::LargeCommon, _) => {
                return statement!(self, "common {name} {size}:{}", value.max(1));
            }
            (Home::Undefined, _) => "extern",
            (_, Binding::Local) => "static",
            _ => "global",
        };
        // Being weak lets several objects define a symbol, as its group did.
        let is_grouped = |index: u32| self.plan.module.sections[index as usize].elf.group.is_some();
        let is_weak = match attributes.binding {
            Binding::Global => matches!(home, Home::Section(index) if is_grouped(index)),
            binding => binding != Binding::Local,
        };
        let words = [
            match attributes.kind {
                SymbolKind::Function | SymbolKind::IndirectFunction => "function",
                SymbolKind::Object => "data",
                _ if size != 0 => "notype",
                _ => "",
            },
            match attributes.visibility {
                Visibility::Default => "",
                Visibility::Internal => "internal",
                Visibility::Hidden => "hidden",
                Visibility::Protected => "protected",
            },
            if is_weak { "weak" } else { "" },
            &if size == 0 { String::new() } else { size.to_string() },
        ];
        match words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ") {
            special if !special.is_empty() => statement!(self, "{directive} {name}:{special}"),
            _ if attributes.binding != Binding::Local => statement!(self, "{directive} {name}"),
            _ => {}
        }
        if home == Home::Absolute {
            _ = writeln!(self.printed.text, "{name} equ {value:#x}");
        }
    }

    /// It never asks for merging. NASM relocates against a section and not a label, so a linker
    /// that merged would take a distance to one string for the end of the string before.
    fn section_header(&mut self, index: usize, section: &Section) {
        let elf = &section.elf;
        let kind = TYPES.iter().find(|row| row.0.0 == elf.sh_type).map_or("progbits", |row| row.1);
        let mut line = format!("section {} {kind}", self.plan.names.sections[index].name);
        for (flag, word) in FLAGS {
            _ = write!(line, " {}{word}", if elf.sh_flags & flag.0 == 0 { "no" } else { "" });
        }
        let local = if elf.sh_flags & SHF_TLS.0 == 0 { "" } else { " tls" };
        self.printed.text.push('\n');
        statement!(self, "{line}{local} align={}", elf.sh_addralign.max(1));
    }

    fn contents(&mut self, index: usize, section: &Section) {
        let plan @ Plan { module, names, .. } = self.plan;
        for (offset, stretch) in plan.contents(index) {
            names.sections[index].define(offset, &mut self.printed.text);
            match stretch {
                Stretch::Item(id, item) => self.item(id, item, section),
                Stretch::Plain(range) => {
                    data::write(&mut self.printed.text, section, range, Syntax::Nasm)
                }
            }
        }
        for &symbol in &names.sections[index].beyond {
            let (name, value) = (&names.symbols[symbol], module.symbols[symbol].value);
            _ = writeln!(self.printed.text, "{name} equ $${}", plus(value as i64));
        }
    }

    fn item(&mut self, id: ItemId, item: &Item, section: &Section) {
        let bytes = &section.data[item.range.clone()];
        let text = match &item.kind {
            Kind::Instruction { spelling, .. } => {
                let is_sayable = item.holes.iter().all(|hole| self.wrt(hole).is_some());
                let text = spelling.filled(&item.holes, |hole| self.operand(hole));
                Some(text.clone()).filter(|_| is_sayable && !item.is_bytes).ok_or(text)
            }
            _ => (self.field(id.0, &item.holes[0], bytes).filter(|_| !item.is_bytes))
                .ok_or_else(|| self.plan.names.address(&item.holes[0])),
        };
        match text {
            Ok(text) => self.printed.statement(id, &text),
            Err(meaning) => self.in_parts(id.0, item, bytes, &meaning),
        }
    }

    /// Writes an item as bytes, with a line of its own for each address that the linker is to fill in.
    fn in_parts(&mut self, section: usize, item: &Item, bytes: &[u8], meaning: &str) {
        let (mut lines, mut at) = (Vec::new(), 0);
        let numbers = |range: Range<usize>| {
            (!range.is_empty()).then(|| data::numbers(&bytes[range], Syntax::Nasm))
        };
        for hole in item.holes.iter().filter(|_| !matches!(item.kind, Kind::Field)) {
            if let Some(field) = self.field(section, hole, bytes) {
                lines.extend(numbers(at..hole.range.start).into_iter().chain([field]));
                at = hole.range.end;
            }
        }
        lines.extend(numbers(at..bytes.len()));
        _ = write!(lines[0], "\t; {meaning}");
        lines.iter().for_each(|line| statement!(self, "{line}"));
    }

    /// What follows the address in a hole, if NASM can ask for its relocation.
    fn wrt(&self, hole: &Hole) -> Option<&'static str> {
        let shared = match hole.target {
            Target::Symbol(index) => Some(&self.plan.module.symbols[index as usize]),
            _ => None,
        };
        let shared = shared.filter(|symbol| symbol.attributes.binding != Binding::Local);
        let is_exact = shared.is_some() && hole.offset == 0;
        let is_defined = shared.is_some_and(|symbol| matches!(symbol.home, Home::Section(_)));
        let is_i386 = self.plan.module.architecture == Architecture::X86;
        Some(match hole.operator {
            Operator::None if is_defined && !hole.is_relative && hole.offset >= 0 => " wrt ..sym",
            Operator::Plt if is_exact => " wrt ..plt",
            Operator::None | Operator::Plt => "",
            Operator::GotPc if hole.range.len() == 4 => " wrt ..gotpc",
            Operator::GotOff => " wrt ..gotoff",
            Operator::Got | Operator::GotPcRel if is_exact => " wrt ..got",
            Operator::GotTpOff if is_exact && !is_i386 => " wrt ..gottpoff",
            Operator::IndNtpOff if is_exact => " wrt ..tlsie",
            _ => return None,
        })
    }

    fn operand(&self, hole: &Hole) -> String {
        let (name, offset) = self.plan.names.place(hole);
        // NASM adds the field's offset in its section to the address of the GOT.
        let back = if hole.operator == Operator::GotPc { "+$$-$" } else { "" };
        match self.wrt(hole) {
            Some(wrt) => format!("{name}{back}{}{wrt}", plus(offset)),
            None => self.plan.names.address(hole),
        }
    }

    /// A line of data that makes the relocation of a hole in these bytes, if there is such a line.
    fn field(&self, section: usize, hole: &Hole, bytes: &[u8]) -> Option<String> {
        let addend = self.plan.types.addend(&hole.relocation?, &bytes[hole.range.clone()]);
        let (wrt, (name, offset)) = (self.wrt(hole)?, self.plan.names.place(hole));
        let from_field = plus(offset.wrapping_sub(hole.offset).wrapping_add(addend));
        let value = match (hole.operator, hole.role) {
            (Operator::GotPc, _) => format!("{name}+$$-${from_field}{wrt}"),
            _ if !hole.is_relative => self.operand(hole),
            (Operator::None, Role::Field { table: Some(table) }) => {
                format!("{name}{}-{}", plus(offset), self.plan.names.anchor(section, table))
            }
            (Operator::None | Operator::Plt, _) => format!("{name}{from_field}-$"),
            _ => return None,
        };
        Some(format!("{} {value}", ["db", "dw", "dd", "dq"][hole.range.len().ilog2() as usize]))
    }
}
