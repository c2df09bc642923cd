//! Which line each byte came from: for listings, and as DWARF.

use tenon_core::{Definition, Position};
use tenon_dwarf::{Format, LineTable, Row, Unit, UnitSections};
use tenon_nasm_macros::{Line, Origins};
use tenon_source::{Origin, Span, Text, shown};
use tenon_x86::Mode;

use crate::Outcome;
use crate::assembler::{Assembler, Section, Stage, index_of};
use crate::formats::Attribute;

const PRODUCER: &str = concat!("tenon ", env!("CARGO_PKG_VERSION"));

#[derive(Default)]
pub(crate) struct Lines {
    table: LineTable,
    /// The row for the line at hand, until an instruction takes it.
    row: Option<Row>,
    /// Its span, until a label or a statement takes it.
    statement: Option<Span>,
    /// For each statement that is kept, its mode if it is an instruction.
    pub modes: Vec<Option<Mode>>,
}

impl Assembler<'_> {
    pub fn note_line(&mut self, line: &Line) {
        if self.options.keep_statements {
            self.lines.statement = Some(self.listed(line));
        }
        if self.options.debug_info && self.options.format.has_dwarf {
            self.lines.row = self.sources.line_of(line.origin.start()).map(|(path, line)| {
                let file = self.lines.table.own_file(path.as_bytes());
                Row { file, line: line as u32, ..Row::default() }
            });
        }
    }

    /// The line as a listing shows it. One that comes out of a macro has its arguments put in.
    fn listed(&mut self, line: &Line) -> Span {
        let Some((name, from)) = line.origins.calls(line.origin).next() else {
            return line.origins.span(line.origin, line.names, self.sources);
        };
        let call = line.origins.span(from, line.names, self.sources);
        let body = Origins::written(line.origin, self.sources);
        let mut text: Vec<_> =
            self.sources.text(body).iter().copied().take_while(u8::is_ascii_whitespace).collect();
        line.names.spell(line.tokens, &mut text);
        let name = shown(line.names.text(name));
        let file = self.sources.add(name, Text::exact(text), Origin::Expansion { call, body });
        file.map_or(call, |file| file.span(0..file.text.len()))
    }

    /// Notes that the line at hand has a place in the current section.
    #[inline]
    pub fn note_statement(&mut self) {
        if let Some(span) = self.lines.statement.take() {
            self.builder.statement(span);
            self.lines.modes.push(None);
        }
    }

    /// Notes that an instruction starts here.
    #[inline]
    pub fn note_instruction(&mut self) {
        let row = self.lines.row.take();
        if !matches!(self.stage, Stage::Reading | Stage::Rereading) || self.absolute.is_some() {
            return;
        }
        if let Some(mode) = self.lines.modes.last_mut() {
            *mode = Some(self.state.mode);
        }
        if let Some(row) = row {
            self.lines.table.push(&mut self.builder, row);
        }
    }

    /// Adds the sections of DWARF. Needs the code laid out.
    pub fn describe_lines(&mut self) -> Outcome {
        let mut table = std::mem::take(&mut self.lines.table);
        if table.sections().len() == 0 {
            return Ok(());
        }
        table.settle(&mut self.builder)?;
        let extent = |id| {
            let start = self.start_position(self.sections[index_of(id)]);
            (start, self.builder.ends(id).last().map_or(start, |end| end.1))
        };
        let code: Vec<_> = table.sections().map(extent).collect();
        let (folder, options) = (self.host.working_folder(), self.options);
        let is_wide = options.format.mode == Mode::Bits64 && options.format.name != "elfx32";
        let address_size = if is_wide { 8 } else { 4 };
        let format = Format { version: 3, address_size, folder: &folder, prefix_map: &[] };
        let lines = self.debug_section("line")?;
        table.write(&mut self.builder, &format, lines.id, None)?;
        let sections = UnitSections {
            info: self.debug_section("info")?.id,
            abbreviations: self.debug_section("abbrev")?.id,
            address_ranges: self.debug_section("aranges")?.id,
            strings: self.debug_section("str")?.id,
            ranges: if code.len() > 1 { Some(self.debug_section("ranges")?.id) } else { None },
        };
        let (files, functions, lines) = (&table.files, Vec::new(), self.start_position(lines));
        Unit { format, files, producer: PRODUCER, code, functions, lines }
            .write(&mut self.builder, &sections);
        Ok(())
    }

    fn debug_section(&mut self, name: &str) -> Outcome<Section> {
        let unloaded = Attribute { name: "noalloc".into(), value: None, number: None };
        self.enter_section(format!(".debug_{name}").as_bytes(), &[unloaded])
    }

    pub fn start_position(&self, section: Section) -> Position {
        match self.builder.symbols[section.start].definition {
            Definition::Label(position) => position,
            _ => unreachable!("a section gets its label when it is made"),
        }
    }
}
