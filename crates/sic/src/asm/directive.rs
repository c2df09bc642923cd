//! Reads the assembler's directives.

use tenon_core::{BinaryOp, Definition, Expr, Fill, Tail};
use tenon_object::records::{NAME_LENGTH, clipped};
use tenon_source::{Diagnostic, Span, shown};

use super::Dialect;
use super::constant::Constant;
use super::cursor::{Cursor, Word};
use super::expression::in_radix;
use super::keyword::{Directive, Keyword, Unit};
use super::macros;
use super::reader::{Block, EXPORTED, FLOAT, IMPORTED, Reader, Statement, section_options};
use crate::Model;

type Outcome = Result<(), Diagnostic>;

impl<'a> Reader<'a> {
    pub fn directive(
        &mut self,
        directive: Directive,
        statement: &Statement<'a>,
        cursor: &mut Cursor<'a>,
    ) -> Outcome {
        use Directive::*;
        let Statement { label, mnemonic, span } = *statement;
        if !matches!(directive, Start | Section | Equate | End) {
            self.define_labels(label);
        }
        if let (Data(Unit::Float) | Reserve(Unit::Float), Some(label)) = (directive, label) {
            let symbol = self.builder.symbols.intern(label.text, label.span);
            self.builder.symbols[symbol].marks |= FLOAT;
        }
        if !matches!(directive, Section | Origin | Use) {
            self.begin_piece(span);
        }
        self.trace(|trace, _| trace.directives.push((directive, span)));
        let name = || shown(mnemonic.word.text);
        if mnemonic.is_extended {
            return Err(Diagnostic::error(format!("{} is a directive, and takes no +", name())));
        }
        if cursor.is_done() && directive != Start && Keyword::Directive(directive).needs_operand() {
            let error = Diagnostic::error(format!("{} needs an operand", name()));
            return Err(error.at(mnemonic.word.span));
        }
        match directive {
            Start => self.start(statement, cursor),
            End => self.end(statement, cursor),
            Section => self.control_section(statement, cursor),
            Data(unit) => self.data(unit, cursor),
            Reserve(unit) => self.reserve(unit, cursor),
            Equate => self.equate(statement, cursor),
            Origin => self.origin(span, cursor),
            Use => self.use_block(span, cursor),
            Export => self.externals(EXPORTED, cursor),
            Import => self.externals(IMPORTED, cursor),
            Base | NoBase => self.base(directive == Base, mnemonic.word.span, cursor),
            Pool => {
                self.place_literals();
                Ok(())
            }
            Macro => {
                (self.gave_up, self.met_macro) = (true, true);
                Err(macros::unnamed().at(mnemonic.word.span))
            }
            Model => self.choose_model(cursor),
        }
    }

    fn choose_model(&mut self, cursor: &mut Cursor) -> Outcome {
        let (start, word) = (*cursor, cursor.word());
        self.evidence.only_beck = true;
        self.model = match &word.text.to_ascii_uppercase()[..] {
            b"SIC" => Model::Sic,
            b"XE" if self.machine == Model::Xe => Model::Xe,
            b"XE" => return self.needs_xe("XE's instructions", word.span),
            _ => return Err(start.expected("SIC or XE")),
        };
        self.end_of_operand(cursor)
    }

    /// An expression that is the whole operand, and where it stands.
    fn sole_expression(&mut self, cursor: &mut Cursor) -> Result<(Expr, Span), Diagnostic> {
        let start = cursor.offset();
        let value = self.directive_expression(cursor)?;
        self.end_of_operand(cursor)?;
        Ok((value, cursor.since(start)))
    }

    fn data(&mut self, unit: Unit, cursor: &mut Cursor) -> Outcome {
        loop {
            let start = cursor.offset();
            let constant = self.constant(unit, cursor)?;
            let span = cursor.since(start);
            if let (Constant::Bytes(bytes), Unit::Word) = (&constant, unit)
                && bytes.len() % unit as usize != 0
                && self.evidence.assume() == Dialect::Beck
            {
                let warning = Diagnostic::warning("zeros are added on the right to fill the word");
                self.diagnostics.push(warning.at(span).help("write all three bytes"));
            }
            self.emit_constant(unit, &constant, span)?;
            if !cursor.take_comma() {
                return self.end_of_operand(cursor);
            }
        }
    }

    fn reserve(&mut self, unit: Unit, cursor: &mut Cursor) -> Outcome {
        self.evidence.only_sictools |= unit == Unit::Float;
        let (count, span) = self.sole_expression(cursor)?;
        let size = self.builder.binary(BinaryOp::Multiply, count, Expr::constant(unit as i64))?;
        self.trace(|trace, next| _ = trace.reserved.insert(next - 1, size));
        self.break_record();
        self.builder.tail(Tail::Space { size, fill: Fill::ZERO }, span);
        Ok(())
    }

    fn equate(&mut self, statement: &Statement<'a>, cursor: &mut Cursor) -> Outcome {
        self.define_labels(None);
        let Some(label) = statement.label else {
            return Err(Diagnostic::error("EQU needs a label to define")
                .at(statement.mnemonic.word.span)
                .help("as in SIZE EQU 100"));
        };
        let value = self.sole_expression(cursor).map(|(value, _)| value);
        // A broken definition still defines, so that its uses are not errors too.
        let definition = Definition::Equate(value.clone().unwrap_or(Expr::constant(1)));
        let symbol = self.builder.symbols.intern(label.text, label.span);
        self.builder.symbols.define(symbol, definition, label.span)?;
        self.trace_definition(symbol);
        self.notes.equates.push((self.pieces.count - 1, symbol));
        value.map(drop)
    }

    fn base(&mut self, has_operand: bool, span: Span, cursor: &mut Cursor) -> Outcome {
        self.needs_xe("a base register", span)?;
        self.section().base = None;
        if has_operand {
            cursor.take(b'#');
            let base = self.sole_expression(cursor)?;
            self.section().base = Some(self.notes.bases.len());
            self.notes.bases.push(base);
        }
        Ok(())
    }

    fn origin(&mut self, span: Span, cursor: &mut Cursor) -> Outcome {
        let here = self.here(span);
        let wanted = (!cursor.is_done()).then(|| self.sole_expression(cursor)).transpose()?;
        if let (Some(wanted), Some(start), 0) =
            (wanted, self.origin, self.builder.section().index())
        {
            check_above_start(wanted, start)?;
        }
        let section = self.section();
        section.has_origin = true;
        let before = &mut section.blocks[section.block].before_origin;
        let (address, operand) = match wanted {
            Some(wanted) => {
                before.get_or_insert(here);
                wanted
            }
            None => (before.take().unwrap_or(here), span),
        };
        self.break_record();
        self.builder.end_statement();
        self.builder.tail(Tail::Origin { address, fill: Fill::ZERO }, operand);
        self.begin_piece(span);
        Ok(())
    }

    fn use_block(&mut self, span: Span, cursor: &mut Cursor) -> Outcome {
        let name = cursor.word().text;
        let section = self.section();
        let unused = section.blocks.len();
        let number = *section.block_numbers.entry(name.to_vec()).or_insert(unused);
        self.enter(self.builder.section().index(), number);
        if number == unused {
            let start = self.builder.position();
            self.section().blocks.push(Block {
                name: name.to_vec(),
                span,
                start,
                before_origin: None,
            });
        }
        self.begin_piece(span);
        if name.is_empty() { Ok(()) } else { self.end_of_operand(cursor) }
    }

    /// Goes on at the end of a block.
    fn enter(&mut self, section: usize, block: usize) {
        self.break_record();
        self.builder.switch_to(self.notes.sections[section].id, block as i64);
        self.builder.symbols.enter_scope(section as u32);
        self.section().block = block;
        self.trace(|trace, next| trace.blocks.push((next, block)));
    }

    /// EXTDEF or EXTREF, by the `mark` that it gives.
    fn externals(&mut self, mark: u16, cursor: &mut Cursor) -> Outcome {
        loop {
            let (start, name) = (*cursor, cursor.word());
            if !name.is_name() {
                return Err(start.expected("a name"));
            }
            if clipped(name.text) != name.text {
                let error = Diagnostic::error(too_long(name)).at(name.span);
                self.diagnostics.push(error.help("a name that other sections see must be shorter"));
            }
            let symbol = self.builder.symbols.intern(name.text, name.span);
            self.trace_mention(symbol, name.span);
            let marks = &mut self.builder.symbols[symbol].marks;
            if std::mem::replace(marks, *marks | mark) & mark == 0 {
                let section = self.section();
                let list =
                    if mark == EXPORTED { &mut section.exports } else { &mut section.imports };
                list.push((symbol, name.span));
            }
            if !cursor.take_comma() {
                return self.end_of_operand(cursor);
            }
        }
    }

    fn start(&mut self, statement: &Statement<'a>, cursor: &mut Cursor) -> Outcome {
        self.define_labels(None);
        if let Some(first) = self.notes.sections.iter().find_map(|section| section.span) {
            return Err(Diagnostic::error("a file has only one START, before any CSECT")
                .at(statement.mnemonic.word.span)
                .also(first, "the program starts here")
                .help("begin a further section with CSECT"));
        }
        self.name_section(statement.label, statement.span)?;
        if !cursor.is_done() {
            self.origin = Some(match self.bare_address(cursor) {
                Some((address, span)) => (Expr::constant(address), span),
                None => self.sole_expression(cursor)?,
            });
        }
        Ok(())
    }

    /// Takes START's operand if it is digits alone, which the dialects read in different bases.
    fn bare_address(&mut self, cursor: &mut Cursor) -> Option<(i64, Span)> {
        let mut ahead = *cursor;
        let word = ahead.word();
        let is_binary = matches!(word.text, [b'0', b'b', _, _, _, ..]);
        if !ahead.is_at_gap() || is_binary || self.builder.symbols.find(word.text).is_some() {
            return None;
        }
        let digits = word.text.strip_suffix(b"H").or(word.text.strip_suffix(b"h"));
        let hexadecimal = in_radix(word, digits.unwrap_or(word.text), 16).ok()?;
        *cursor = ahead;
        let decimal = in_radix(word, word.text, 10).ok();
        self.evidence.only_beck |= decimal.is_none();
        let Some(decimal) = decimal.filter(|&decimal| decimal != hexadecimal) else {
            return Some((hexadecimal, word.span));
        };
        let what = "this address is hexadecimal for Beck, and decimal for SicTools";
        self.evidence.conflict(word.span, what);
        let is_beck = self.evidence.assume() == Dialect::Beck;
        Some((if is_beck { hexadecimal } else { decimal }, word.span))
    }

    /// Gives the first section START's address, which may rest on any EQU of the file.
    pub fn set_origin(&mut self) -> Outcome {
        let Some((address, span)) = self.origin else { return Ok(()) };
        let memory = self.machine.memory();
        let address = self.builder.fold(address).and_then(|address| address.try_into().ok());
        let address = address.filter(|&address| address < memory).ok_or_else(|| {
            let message = format!("the start address must be a number from 0 to {:X}H", memory - 1);
            Diagnostic::error(message).at(span)
        })?;
        self.builder.options_mut(self.notes.sections[0].id).origin = address;
        Ok(())
    }

    fn control_section(&mut self, statement: &Statement<'a>, cursor: &mut Cursor<'a>) -> Outcome {
        self.place_literals();
        self.define_labels(None);
        // A file may open with CSECT in place of START.
        if self.pieces.count > 0 {
            self.break_record();
            let section = self.builder.add_section(section_options(b""));
            self.builder.switch_to(section, 0);
            self.builder.symbols.enter_scope(section.index() as u32);
            self.open_section();
        }
        self.begin_piece(statement.span);
        let name = statement.label.or(Some(cursor.word()).filter(Word::is_name));
        if name.is_none() {
            return Err(Diagnostic::error("CSECT needs a label to name the section")
                .at(statement.mnemonic.word.span));
        }
        self.name_section(name, statement.span)
    }

    fn name_section(&mut self, name: Option<Word>, statement: Span) -> Outcome {
        self.section().span = Some(name.map_or(statement, |name| name.span));
        let Some(name) = name else { return Ok(()) };
        let kept = clipped(name.text);
        self.section().symbol = Some(self.builder.symbols.intern(name.text, name.span));
        self.builder.options_mut(self.builder.section()).name = kept.to_vec();
        if kept != name.text {
            let help = format!("the object file calls this section {}", shown(kept));
            self.diagnostics.push(Diagnostic::warning(too_long(name)).at(name.span).help(help));
        }
        match self.section_names.insert(kept.to_vec(), name.span) {
            Some(first) => {
                Err(Diagnostic::error(format!("two sections are named {}", shown(kept)))
                    .at(name.span)
                    .also(first, "the first"))
            }
            None => Ok(()),
        }
    }

    /// What follows END goes on in the first section, and so do END's own label and operand.
    fn end(&mut self, statement: &Statement<'a>, cursor: &mut Cursor) -> Outcome {
        self.place_literals();
        self.enter(0, 0);
        self.define_labels(statement.label);
        self.has_ended = true;
        if cursor.is_done() {
            self.evidence.only_beck = true;
            return Ok(());
        }
        let entry = self.sole_expression(cursor)?;
        match self.notes.entry.replace(entry) {
            Some(first) if first.0 != entry.0 => {
                Err(Diagnostic::error("a second END names another entry point")
                    .at(entry.1)
                    .also(first.1, "the first"))
            }
            _ => Ok(()),
        }
    }
}

/// Beck's START is hexadecimal and ORG is not, which trips people up.
fn check_above_start((address, span): (Expr, Span), start: (Expr, Span)) -> Outcome {
    match address.as_constant().zip(start.0.as_constant()) {
        Some((address @ 0.., first)) if address < first => {
            Err(Diagnostic::error(format!("{address} is {address:X}H, before the program's start"))
                .at(span)
                .also(start.1, format!("it starts at {first:X}H"))
                .help(format!("ORG takes a decimal number; for hexadecimal write {address}H")))
        }
        _ => Ok(()),
    }
}

fn too_long(name: Word) -> String {
    format!("{} is longer than the {NAME_LENGTH} characters of an object file", shown(name.text))
}
