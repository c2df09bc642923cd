//! The state of reading a source, and the way from a line to its statement.

use foldhash::HashMap;
use tenon_core::{
    Builder, Contents, Definition, Expr, Position, SectionId, SectionOptions, SymbolId,
};
use tenon_object::records::UNNAMED;
use tenon_source::{Diagnostic, Diagnostics, Span};

use super::Options;
use super::cursor::{Cursor, Word};
use super::dialect::{Dialect, Evidence};
use super::expression::Doubt;
use super::fields::{self, Fields, Mnemonic, unknown_mnemonic};
use super::keyword::{Directive, Keyword};
use super::literal::Pool;
use super::macros::{Expanded, Role, Run};
use super::pieces::Pieces;
use super::trace::Trace;
use crate::Model;

/// A bit of `Symbol::marks`: the symbol is named by EXTREF.
pub(super) const IMPORTED: u16 = 1;
/// A bit of `Symbol::marks`: the symbol is named by EXTDEF.
pub(super) const EXPORTED: u16 = 2;
/// A bit of `Symbol::marks`: the symbol stands for `*` or a literal, and is in no table.
pub(super) const ANONYMOUS: u16 = 4;
/// A bit of `Symbol::marks`: the symbol is the label of a FLOT or an RESF.
pub(super) const FLOAT: u16 = 8;

pub(super) struct Reader<'a> {
    pub builder: Builder,
    pub notes: Notes,
    pub machine: Model,
    /// Whose instructions are being assembled. SIC/XE runs plain SIC's too.
    pub model: Model,
    pub source: &'a Expanded,
    definitions: &'a [(&'a str, i32)],
    pub evidence: Evidence,
    pub diagnostics: Diagnostics,
    pub pool: Pool,
    pub doubts: Vec<Doubt>,
    /// The sections that have names, by as much of the name as the object file holds.
    pub section_names: HashMap<Vec<u8>, Span>,
    /// Whether the rest of the source cannot be understood.
    pub gave_up: bool,
    /// Whether that is because it has macros, which must be expanded first.
    pub met_macro: bool,
    /// The operand of START.
    pub origin: Option<(Expr, Span)>,
    pub has_ended: bool,
    pub pieces: Pieces,
    /// Labels that stood alone on their lines, and wait for a statement.
    pub waiting: Vec<Word<'a>>,
    /// Whether a lower-case word in column 1 is likely to be a mnemonic.
    may_be_lower_case: bool,
}

/// What the second pass needs, beside what the core keeps.
#[derive(Default)]
pub(super) struct Notes {
    /// By section index, which is also the number of the section's scope.
    pub sections: Vec<ControlSection>,
    /// The operand of each BASE.
    pub bases: Vec<(Expr, Span)>,
    /// The operand of END.
    pub entry: Option<(Expr, Span)>,
    /// Each EQU's symbol, by the order of its statement.
    pub equates: Vec<(u32, SymbolId)>,
    /// The order of each piece that is a literal.
    pub literals: Vec<u32>,
    /// Whether anything that plain SIC lacks is used.
    pub uses_xe: bool,
    pub trace: Option<Box<Trace>>,
}

pub(super) struct ControlSection {
    pub id: SectionId,
    /// Its START or CSECT.
    pub span: Option<Span>,
    /// The symbol of its name.
    pub symbol: Option<SymbolId>,
    pub blocks: Vec<Block>,
    pub block_numbers: HashMap<Vec<u8>, usize>,
    pub block: usize,
    /// The BASE in force, as an index into [`Notes::bases`].
    pub base: Option<usize>,
    pub exports: Vec<(SymbolId, Span)>,
    pub imports: Vec<(SymbolId, Span)>,
    /// For each break, the order of the next piece, which may be in another section.
    pub breaks: Vec<u32>,
    pub uses_float: bool,
    /// Whether it has an ORG, so that statements may lie over one another.
    pub has_origin: bool,
}

pub(super) struct Block {
    pub name: Vec<u8>,
    /// Its first USE.
    pub span: Span,
    pub start: Position,
    /// Where a bare ORG goes back to.
    pub before_origin: Option<Expr>,
}

/// A statement whose operand is yet to be read.
pub(super) struct Statement<'a> {
    pub label: Option<Word<'a>>,
    pub mnemonic: Mnemonic<'a>,
    /// From the mnemonic to the end of the line.
    pub span: Span,
}

pub(super) fn section_options(name: &[u8]) -> SectionOptions {
    SectionOptions { contents: Contents::Sparse, ..SectionOptions::named(name) }
}

impl<'a> Reader<'a> {
    pub fn read(source: &'a Expanded, options: Options<'a>, evidence: Evidence) -> Reader<'a> {
        let is_traced = options.one_pass || options.explanation;
        let mut reader = Reader {
            builder: Builder::new(section_options(UNNAMED)),
            notes: Notes { trace: is_traced.then(Box::default), ..Notes::default() },
            machine: options.model,
            model: options.model,
            source,
            definitions: options.definitions,
            evidence,
            diagnostics: Diagnostics::default(),
            doubts: Vec::new(),
            pool: Pool::default(),
            section_names: HashMap::default(),
            gave_up: false,
            met_macro: false,
            origin: None,
            has_ended: false,
            pieces: Pieces::new(!(options.listing || options.keep_symbols || is_traced)),
            waiting: Vec::new(),
            may_be_lower_case: true,
        };
        reader.open_section();
        reader.evidence.only_beck = source.has_macros();
        for run in &source.runs {
            match run.role {
                _ if reader.gave_up => break,
                Role::Statements => reader.statements(run),
                Role::Call { label: Some(span) } => {
                    reader.waiting.push(Word { text: &run.file.text[run.file.range(span)], span });
                }
                Role::Call { label: None } | Role::Definition => {}
            }
        }
        reader.finish();
        reader
    }

    fn statements(&mut self, run: &'a Run) {
        for (text, span) in run.lines() {
            self.line(text, span);
            self.gave_up |= self.diagnostics.is_full();
            if self.gave_up {
                break;
            }
        }
    }

    #[inline(always)]
    fn line(&mut self, text: &'a [u8], span: Span) {
        let mut cursor = Cursor::new(text, span);
        let result = match fields::split(&mut cursor, self.may_be_lower_case) {
            Ok(fields) => self.statement(fields, &mut cursor, span),
            Err(error) => self.unreadable(error),
        };
        if let Err(error) = result {
            self.diagnostics.push(error.at(span));
        }
    }

    #[inline(always)]
    fn statement(
        &mut self,
        fields: Fields<'a>,
        cursor: &mut Cursor<'a>,
        line: Span,
    ) -> Result<(), Diagnostic> {
        let Some(mnemonic) = fields.mnemonic else {
            if let Some(label) = fields.label {
                self.evidence.habit(label.span, "a label alone on its line");
                self.waiting.push(label);
            }
            return Ok(());
        };
        // Prose after END may have the word "macro" in it.
        let is_prose = |keyword: &Keyword| {
            let is_macro = matches!(keyword, Keyword::Directive(Directive::Macro));
            self.has_ended && is_macro && mnemonic.word.has_lower_case()
        };
        let Some(keyword) = mnemonic.keyword.filter(|keyword| !is_prose(keyword)) else {
            self.waiting.extend(fields.label.filter(|_| !self.has_ended));
            let error = self.source.misuse(mnemonic.word);
            return self.unreadable(error.unwrap_or_else(|| unknown_mnemonic(mnemonic.word)));
        };
        self.may_be_lower_case = mnemonic.word.has_lower_case();
        self.evidence.only_beck |= fields.is_numbered || self.may_be_lower_case;
        if let Some(label) = fields.label.filter(Word::has_lower_case) {
            self.evidence.habit(label.span, "a lower-case label");
        }
        if self.has_ended {
            self.evidence.habit(mnemonic.word.span, "a statement after END");
        }
        let label = fields.label.or_else(|| self.waiting.pop());
        let start = mnemonic.word.span.start - u32::from(mnemonic.is_extended);
        let statement = Statement { label, mnemonic, span: Span { start, end: line.end } };
        cursor.skip_blanks();
        match keyword {
            Keyword::Instruction(instruction) => self.instruction(instruction, &statement, cursor),
            Keyword::Directive(directive) => self.directive(directive, &statement, cursor),
        }
    }

    /// A line that is no statement. After END it is harmless, as people keep notes there.
    #[cold]
    fn unreadable(&mut self, error: Diagnostic) -> Result<(), Diagnostic> {
        if !self.has_ended || self.evidence.assume() == Dialect::SicTools {
            return Err(error);
        }
        let warning = Diagnostic::warning("this line follows END and is no statement: ignored");
        self.diagnostics.push(warning.at(error.span().unwrap_or_default()));
        Ok(())
    }

    fn finish(&mut self) {
        self.place_literals();
        self.define_labels(None);
        self.trace(|trace, _| trace.mentions.sort_by_key(|it| (it.span.start, !it.span.end)));
        self.check_doubts();
        let origin = self.set_origin();
        self.diagnostics.report(origin);
        for section in &self.notes.sections {
            // The name of a section is also a label for its start, unless it has another use.
            let Some(symbol) = section.symbol.map(|id| &mut self.builder.symbols[id]) else {
                continue;
            };
            if !symbol.is_defined() && symbol.marks & IMPORTED == 0 {
                symbol.definition = Definition::Label(section.blocks[0].start);
            }
        }
    }

    /// Starts the notes for the section that the builder has just entered.
    pub fn open_section(&mut self) {
        for &(name, value) in self.definitions {
            let symbol = self.builder.symbols.intern(name.as_bytes(), Span::default());
            self.builder.symbols[symbol].definition =
                Definition::Equate(Expr::constant(value.into()));
        }
        self.trace(|trace, next| trace.blocks.push((next, 0)));
        let start = self.builder.position();
        self.notes.sections.push(ControlSection {
            id: self.builder.section(),
            span: None,
            symbol: None,
            blocks: vec![Block {
                name: Vec::new(),
                span: Span::default(),
                start,
                before_origin: None,
            }],
            block_numbers: HashMap::from_iter([(Vec::new(), 0)]),
            block: 0,
            base: None,
            exports: Vec::new(),
            imports: Vec::new(),
            breaks: Vec::new(),
            uses_float: false,
            has_origin: false,
        });
    }

    #[inline]
    pub fn section(&mut self) -> &mut ControlSection {
        &mut self.notes.sections[self.builder.section().index()]
    }

    /// Gives the current address to the labels that wait, and to `label`.
    #[inline(always)]
    pub fn define_labels(&mut self, label: Option<Word<'a>>) {
        if !self.waiting.is_empty() {
            std::mem::take(&mut self.waiting).into_iter().for_each(|word| self.define_label(word));
        }
        if let Some(label) = label {
            self.define_label(label);
        }
    }

    #[inline]
    fn define_label(&mut self, label: Word) {
        if let Some(symbol) = self.diagnostics.report(self.builder.label(label.text, label.span)) {
            self.trace_definition(symbol);
        }
    }

    /// The current address.
    pub fn here(&mut self, span: Span) -> Expr {
        let symbol = self.builder.label_at(self.builder.position(), b"*", span);
        self.builder.symbols[symbol].marks = ANONYMOUS;
        Expr::symbol(symbol)
    }

    /// Notes the use of something that only SIC/XE has. `what` names it.
    #[inline]
    pub fn needs_xe(&mut self, what: &str, span: Span) -> Result<(), Diagnostic> {
        self.notes.uses_xe = true;
        match self.model {
            Model::Xe => Ok(()),
            Model::Sic => Err(Diagnostic::error(format!("plain SIC does not have {what}"))
                .at(span)
                .help(match self.machine {
                    Model::Sic => "assemble for SIC/XE with -m sicxe",
                    Model::Xe => "MODEL XE undoes the MODEL SIC above",
                })),
        }
    }

    /// Whatever follows an operand and a blank is a comment.
    #[inline(always)]
    pub fn end_of_operand(&self, cursor: &Cursor) -> Result<(), Diagnostic> {
        match cursor.rest() {
            [] => Ok(()),
            [b'.', b'0'..=b'9', ..] => Err(cursor
                .expected("a whole number")
                .help("a number with a fraction needs FLOT or F'...'")),
            _ if cursor.after_blanks().peek() == Some(b',') => {
                Err(cursor.after_blanks().expected("no further operand"))
            }
            _ if cursor.is_at_gap() => Ok(()),
            _ => Err(cursor.expected("the end of the operand")),
        }
    }
}
