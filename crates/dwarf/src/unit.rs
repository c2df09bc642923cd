//! The compilation unit that lets a debugger find the line table of hand-written assembly.

use gimli::constants::*;
use tenon_core::{
    BinaryOp, Builder, Definition, Expr, Field, Position, Range, SectionId, SymbolId, Tail,
};
use tenon_source::Span;

use crate::writer::Writer;
use crate::{Files, Format};

/// The numbers of the abbreviations.
const UNIT: u8 = 1;
const FUNCTION: u8 = 2;
const NO_TYPE: u8 = 3;

pub struct Unit<'a> {
    pub format: Format<'a>,
    pub files: &'a Files,
    pub producer: &'a str,
    /// The start and the end of each section of code, which is laid out.
    pub code: Vec<(Position, Position)>,
    pub functions: Vec<Function>,
    /// The start of the line table.
    pub lines: Position,
}

pub struct Function {
    pub symbol: SymbolId,
    pub size: u64,
    pub is_external: bool,
}

pub struct UnitSections {
    pub info: SectionId,
    pub abbreviations: SectionId,
    pub address_ranges: SectionId,
    pub strings: SectionId,
    /// `.debug_ranges` or `.debug_rnglists`, where there is more than one section of code.
    pub ranges: Option<SectionId>,
}

impl Unit<'_> {
    pub fn write(&self, builder: &mut Builder, sections: &UnitSections) {
        let out = &mut Writer(builder);
        let ranges = sections.ranges.map(|section| self.write_ranges(out, section));
        out.enter(sections.abbreviations);
        let abbreviations = out.0.position();
        self.write_abbreviations(out);
        out.enter(sections.info);
        let info = out.0.position();
        self.write_info(out, sections.strings, abbreviations, ranges);
        out.enter(sections.address_ranges);
        self.write_address_ranges(out, info);
    }

    fn length(out: &Writer, (start, end): (Position, Position)) -> u64 {
        out.0.address(end) - out.0.address(start)
    }

    fn write_ranges(&self, out: &mut Writer, section: SectionId) -> Position {
        let size = self.format.address_size;
        out.enter(section);
        if self.format.version < 5 {
            let list = out.0.position();
            // Addresses count from 0.
            out.number(u64::MAX, size);
            out.number(0, size);
            self.code
                .iter()
                .flat_map(|&(start, end)| [start, end])
                .for_each(|at| out.address(at, size));
            (0..2).for_each(|_| out.number(0, size));
            return list;
        }
        out.measured(|out| {
            out.0.emit(&[5, 0, size, 0, 0, 0, 0, 0]);
            let list = out.0.position();
            for &code in &self.code {
                out.byte(DW_RLE_start_length.0);
                out.address(code.0, size);
                out.uleb(Self::length(out, code));
            }
            out.byte(DW_RLE_end_of_list.0);
            list
        })
    }

    fn write_address_ranges(&self, out: &mut Writer, info: Position) {
        let size = self.format.address_size;
        out.measured(|out| {
            out.number(2, 2);
            out.address(info, 4);
            // No segments, and padding to a multiple of two addresses.
            out.0.emit(&[size, 0, 0, 0, 0, 0]);
            for &code in &self.code {
                out.address(code.0, size);
                out.number(Self::length(out, code), size);
            }
            (0..2).for_each(|_| out.number(0, size));
        });
    }

    /// How a function says that it is external, if any is.
    fn external_form(&self) -> Option<DwForm> {
        let external = self.functions.iter().filter(|function| function.is_external).count();
        let are_all = external == self.functions.len() && self.format.version >= 4;
        (external > 0).then_some(if are_all { DW_FORM_flag_present } else { DW_FORM_flag })
    }

    fn write_abbreviations(&self, out: &mut Writer) {
        let version = self.format.version;
        let (offset, end) = match version {
            ..4 => (DW_FORM_data4, DW_FORM_addr),
            _ => (DW_FORM_sec_offset, DW_FORM_udata),
        };
        let extent = [(DW_AT_low_pc, DW_FORM_addr), (DW_AT_high_pc, end)];
        let mut abbreviation =
            |number: u8, tag: DwTag, has_children: bool, rows: Vec<(DwAt, DwForm)>| {
                out.0.emit(&[number, tag.0 as u8, has_children.into()]);
                rows.iter()
                    .flat_map(|(name, form)| [name.0, form.0])
                    .chain([0, 0])
                    .for_each(|n| out.uleb(n));
            };
        let mut unit = vec![(DW_AT_stmt_list, offset)];
        unit.extend(if self.code.len() == 1 {
            extent.to_vec()
        } else {
            vec![(DW_AT_ranges, offset)]
        });
        unit.extend([DW_AT_name, DW_AT_comp_dir, DW_AT_producer].map(|name| (name, DW_FORM_strp)));
        unit.push((DW_AT_language, DW_FORM_data2));
        abbreviation(UNIT, DW_TAG_compile_unit, !self.functions.is_empty(), unit);
        if !self.functions.is_empty() {
            let mut function = vec![(DW_AT_name, DW_FORM_strp)];
            function.extend(self.external_form().map(|form| (DW_AT_external, form)));
            function.extend((version > 2).then_some((DW_AT_type, DW_FORM_ref_udata)));
            function.extend(extent);
            abbreviation(FUNCTION, DW_TAG_subprogram, false, function);
            if version > 2 {
                abbreviation(NO_TYPE, DW_TAG_unspecified_type, false, Vec::new());
            }
        }
        out.byte(0);
    }

    fn write_info(
        &self,
        out: &mut Writer,
        strings: SectionId,
        abbreviations: Position,
        ranges: Option<Position>,
    ) {
        let Format { version, address_size, .. } = self.format;
        // A reference to the type makes the unit's length a matter for layout.
        let start = out.label(out.0.position());
        let has_type = version > 2 && !self.functions.is_empty();
        let names = [&b""[..], if has_type { b".Ldebug_no_type_tag" } else { b"" }];
        let [end, no_type] = names.map(|name| out.0.symbols.unlisted(name, Span::default()));
        let since_start = |out: &mut Writer, label: SymbolId| {
            let distance = out.0.binary(BinaryOp::Subtract, Expr::symbol(label), start);
            distance.expect("only division fails")
        };
        let length = since_start(out, end).plus(-4);
        out.value(length, Field::little(32, Range::Unsigned), Span::default());
        out.number(version.into(), 2);
        if version >= 5 {
            out.0.emit(&[DW_UT_compile.0, address_size]);
        }
        out.address(abbreviations, 4);
        if version < 5 {
            out.byte(address_size);
        }
        self.write_unit_entry(out, strings, ranges);
        let type_offset = since_start(out, no_type);
        let has_flag = self.external_form() == Some(DW_FORM_flag);
        for function in &self.functions {
            out.byte(FUNCTION);
            let name = out.0.symbols.name(function.symbol).to_vec();
            out.string_in(strings, &name);
            out.0.bytes().extend(has_flag.then_some(u8::from(function.is_external)));
            if version > 2 {
                out.0.tail(Tail::Leb128 { value: type_offset, signed: false }, Span::default());
            }
            self.write_extent(out, Expr::symbol(function.symbol), function.size);
        }
        let define = |out: &mut Writer, label: SymbolId| {
            out.0.symbols[label].definition = Definition::Label(out.0.position());
        };
        define(out, no_type);
        if !self.functions.is_empty() {
            out.0.emit(&[NO_TYPE, 0][usize::from(version == 2)..]);
        }
        define(out, end);
    }

    fn write_unit_entry(&self, out: &mut Writer, strings: SectionId, ranges: Option<Position>) {
        out.byte(UNIT);
        out.address(self.lines, 4);
        match ranges {
            Some(ranges) => out.address(ranges, 4),
            None => {
                let start = out.label(self.code[0].0);
                self.write_extent(out, start, Self::length(out, self.code[0]));
            }
        }
        out.string_in(strings, &self.files.main_path(&self.format));
        out.string_in(strings, &self.format.remap(self.format.folder));
        out.string_in(strings, self.producer.as_bytes());
        out.number(DW_LANG_Mips_Assembler.0.into(), 2);
    }

    fn write_extent(&self, out: &mut Writer, start: Expr, length: u64) {
        let field = Field::little(self.format.address_size * 8, Range::Either);
        out.value(start, field, Span::default());
        match self.format.version {
            ..4 => out.value(start.plus(length as i64), field, Span::default()),
            _ => out.uleb(length),
        }
    }
}
