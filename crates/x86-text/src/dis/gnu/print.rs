//! Writes the text that a plan stands for.

use std::fmt::Write;
use std::ops::Range;

use foldhash::HashSet;
use object::elf::*;
use tenon_object::{
    Architecture, Binding, Home, Relocation, Section, Symbol, SymbolKind, Target, Visibility,
};
use tenon_x86::Operator;

use crate::dis::items::{Hole, Item, Kind, Role};
use crate::dis::{ItemId, Plan, Printed, Stretch, Syntax, data};
use crate::{plus, usual_mode};

#[rustfmt::skip]
const FLAG_LETTERS: &[(SectionFlags, char)] = &[
    (SHF_ALLOC, 'a'), (SHF_WRITE, 'w'), (SHF_EXECINSTR, 'x'), (SHF_MERGE, 'M'), (SHF_STRINGS, 'S'),
    (SHF_TLS, 'T'), (SHF_EXCLUDE, 'e'), (SHF_LINK_ORDER, 'o'), (SHF_GNU_RETAIN, 'R'),
];

#[rustfmt::skip]
const TYPES: &[(SectionType, &str)] = &[
    (SHT_PROGBITS, "progbits"), (SHT_NOBITS, "nobits"), (SHT_NOTE, "note"),
    (SHT_INIT_ARRAY, "init_array"), (SHT_FINI_ARRAY, "fini_array"), (SHT_PREINIT_ARRAY, "preinit_array"),
];

pub(in crate::dis) fn print(plan: &Plan) -> Printed {
    let mut printer = Printer { plan, printed: Printed::default() };
    printer.opening();
    let mut seen = HashSet::default();
    for (index, section) in plan.module.sections.iter().enumerate() {
        if printer.identification(index, section) {
            continue;
        }
        let is_repeated = !seen.insert((&section.name, section.elf.group));
        printer.section_header(index, section, is_repeated);
        printer.contents(index, section);
    }
    printer.printed.text.push('\n');
    for (symbol, name) in plan.module.symbols.iter().zip(&plan.names.symbols) {
        printer.describe(symbol, name);
    }
    printer.printed.text.truncate(printer.printed.text.trim_end().len() + 1);
    printer.printed
}

struct Printer<'a> {
    plan: &'a Plan<'a>,
    printed: Printed,
}

impl Printer<'_> {
    fn opening(&mut self) {
        let Plan { module, mode, style, .. } = *self.plan;
        self.printed.text += match module.architecture {
            Architecture::X86 => "# Assemble with: tenon asm -m x86\n",
            Architecture::X32 => "# Assemble with: tenon asm -m x86-64 -f elf32\n",
            _ => "# Assemble with: tenon asm -m x86-64\n",
        };
        if mode != usual_mode(module.architecture) || module.symbols.is_empty() {
            statement!(self, ".code{}", mode.bits());
        }
        if style.syntax == Syntax::Intel {
            statement!(self, ".intel_syntax noprefix");
        }
        // A jump is assembled by what is known of its target's binding by then.
        for (symbol, name) in module.symbols.iter().zip(&self.plan.names.symbols) {
            match symbol.attributes.binding {
                _ if symbol.attributes.kind == SymbolKind::File => {
                    statement!(self, ".file {}", data::quoted(&symbol.name, '"'))
                }
                Binding::Local => {}
                Binding::Weak => statement!(self, ".weak {name}"),
                Binding::Global | Binding::Unique => statement!(self, ".globl {name}"),
            }
        }
    }

    /// Writes a section as the `.ident`s that make it, if they do.
    fn identification(&mut self, index: usize, section: &Section) -> bool {
        let [0, texts @ .., 0] = &section.data[..] else { return false };
        let is_plain = section.name == b".comment"
            && section.elf.sh_flags == (SHF_MERGE | SHF_STRINGS).0
            && section.relocations.is_empty()
            && self.plan.names.sections[index].labels.is_empty();
        if is_plain {
            self.printed.text.push('\n');
            texts
                .split(|&c| c == 0)
                .for_each(|text| statement!(self, ".ident {}", data::quoted(text, '"')));
        }
        is_plain
    }

    fn section_header(&mut self, index: usize, section: &Section, is_repeated: bool) {
        let (elf, names) = (&section.elf, &self.plan.names);
        let (mut letters, mut others, mut arguments) = (String::new(), elf.sh_flags, String::new());
        for &(flag, letter) in FLAG_LETTERS.iter().filter(|row| elf.sh_flags & row.0.0 != 0) {
            letters.push(letter);
            others &= !flag.0;
        }
        if letters.contains('M') {
            _ = write!(arguments, ", {}", elf.sh_entsize);
        }
        if letters.contains('o') {
            _ = write!(arguments, ", {}", elf.link.map_or("0", |linked| names.anchor(linked, 0)));
        }
        if let Some(group) = elf.group {
            letters.push('G');
            let signature = match group.signature {
                Target::Section(index) => &names.sections[index as usize].name,
                symbol => names.target(symbol),
            };
            _ = write!(arguments, ", {signature}{}", if group.comdat { ", comdat" } else { "" });
        }
        if others != 0 {
            _ = write!(letters, "{others:#x}");
        }
        if is_repeated {
            _ = write!(arguments, ", unique, {index}");
        }
        let kind = TYPES.iter().find(|row| row.0.0 == elf.sh_type);
        let kind = kind.map_or_else(|| format!("{:#x}", elf.sh_type), |row| row.1.to_owned());
        self.printed.text.push('\n');
        statement!(
            self,
            ".section {}, \"{letters}\", @{kind}{arguments}",
            names.sections[index].name
        );
        if elf.sh_addralign > 1 {
            statement!(self, ".balign {}", elf.sh_addralign);
        }
    }

    fn contents(&mut self, index: usize, section: &Section) {
        let plan = self.plan;
        for (offset, stretch) in plan.contents(index) {
            plan.names.sections[index].define(offset, &mut self.printed.text);
            match stretch {
                Stretch::Item(id, item) => self.item(id, item, section),
                Stretch::Plain(range) => {
                    self.spelled_relocations(index, range.clone(), &[]);
                    data::write(&mut self.printed.text, section, range, plan.style.syntax);
                }
            }
        }
        self.spelled_relocations(index, section.size as usize..usize::MAX, &[]);
    }

    fn item(&mut self, id: ItemId, item: &Item, section: &Section) {
        let text = match &item.kind {
            Kind::Instruction { spelling, is_held_long } => {
                let text = spelling.filled(&item.holes, |hole| self.plan.names.address(hole));
                match item.holes.last().filter(|_| *is_held_long && !item.is_bytes) {
                    Some(distance) => format!("{{disp{}}} {text}", 8 * distance.range.len()),
                    None => text,
                }
            }
            _ => self.field(id.0, &item.holes[0]),
        };
        if item.is_bytes {
            self.spelled_relocations(id.0, item.range.clone(), &[]);
            return statement!(
                self,
                "{}\t# {text}",
                data::numbers(&section.data[item.range.clone()], self.plan.style.syntax)
            );
        }
        self.spelled_relocations(id.0, item.range.clone(), &item.holes);
        self.printed.statement(id, &text);
    }

    fn field(&self, section: usize, hole: &Hole) -> String {
        let directive = [".byte", ".short", ".long", ".quad"][hole.range.len().ilog2() as usize];
        let address = self.plan.names.address(hole);
        match hole.role {
            _ if !hole.is_relative || hole.operator != Operator::None => {
                format!("{directive} {address}")
            }
            Role::Field { table: Some(table) } => {
                format!("{directive} {address}-{}", self.plan.names.anchor(section, table))
            }
            _ => format!("{directive} {address}-."),
        }
    }

    /// Writes a `.reloc` for each relocation in a range that none of these holes makes.
    fn spelled_relocations(&mut self, section: usize, range: Range<usize>, holes: &[Hole]) {
        let is_spelled = |r: &&Relocation| holes.iter().all(|hole| hole.relocation != Some(**r));
        let relocations = self.plan.parts[section].relocations.within(range.clone());
        for relocation in relocations.iter().filter(is_spelled) {
            let place = plus(relocation.address.wrapping_sub(range.start as u64) as i64);
            let (kind, target) =
                (self.plan.types.name(relocation), self.plan.names.target(relocation.target));
            statement!(self, ".reloc .{place}, {kind}, {target}{}", plus(relocation.addend));
        }
    }

    fn describe(&mut self, symbol: &Symbol, name: &str) {
        let Symbol { home, value, size, attributes, .. } = *symbol;
        let is_thread_local = attributes.kind == SymbolKind::ThreadLocal;
        let common = match home {
            _ if attributes.kind == SymbolKind::File => return,
            Home::Group => return,
            Home::Common if is_thread_local => Some(".tls_common"),
            Home::Common => Some(".comm"),
            Home::LargeCommon => Some(".largecomm"),
            _ => None,
        };
        match home {
            _ if let Some(common) = common => statement!(self, "{common} {name}, {size}, {value}"),
            Home::Absolute => statement!(self, ".set {name}, {value:#x}"),
            Home::Section(index) if value > self.plan.module.sections[index as usize].size => {
                let start = self.plan.names.target(Target::Section(index));
                statement!(self, ".set {name}, {start}{}", plus(value as i64))
            }
            _ => {}
        }
        let kind = match attributes.kind {
            _ if common.is_some() => None,
            SymbolKind::Unknown | SymbolKind::File => None,
            _ if attributes.binding == Binding::Unique => Some("gnu_unique_object"),
            SymbolKind::Object => Some("object"),
            SymbolKind::Function => Some("function"),
            SymbolKind::IndirectFunction => Some("gnu_indirect_function"),
            SymbolKind::ThreadLocal => Some("tls_object"),
        };
        if let Some(kind) = kind {
            statement!(self, ".type {name}, @{kind}");
        }
        if size != 0 && common.is_none() {
            statement!(self, ".size {name}, {size}");
        }
        match attributes.visibility {
            Visibility::Default => {}
            Visibility::Internal => statement!(self, ".internal {name}"),
            Visibility::Hidden => statement!(self, ".hidden {name}"),
            Visibility::Protected => statement!(self, ".protected {name}"),
        }
    }
}
