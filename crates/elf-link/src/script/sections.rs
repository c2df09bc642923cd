//! The grammar inside `SECTIONS`.

use object::elf;

use super::expression::OPERATORS;
use super::scanner::{Scanner, in_pattern, in_section_name, in_symbol, parse_hex_bytes};
use super::{Fill, Glob, Item, Parser, SectionPattern, SectionRule, Selection, Sort, Statement};
use crate::Fallible;

const FLAGS: &[(&str, elf::SectionFlags)] = &[
    ("SHF_WRITE", elf::SHF_WRITE),
    ("SHF_ALLOC", elf::SHF_ALLOC),
    ("SHF_EXECINSTR", elf::SHF_EXECINSTR),
    ("SHF_MERGE", elf::SHF_MERGE),
    ("SHF_STRINGS", elf::SHF_STRINGS),
    ("SHF_LINK_ORDER", elf::SHF_LINK_ORDER),
    ("SHF_GROUP", elf::SHF_GROUP),
    ("SHF_TLS", elf::SHF_TLS),
];

const DATA: &[(&str, usize)] = &[("BYTE", 1), ("SHORT", 2), ("LONG", 4), ("QUAD", 8), ("SQUAD", 8)];

const SORTS: &[(&str, Sort)] = &[
    ("SORT", Sort::Name),
    ("SORT_BY_NAME", Sort::Name),
    ("SORT_BY_ALIGNMENT", Sort::Alignment),
    ("SORT_BY_INIT_PRIORITY", Sort::Priority),
    ("SORT_NONE", Sort::Never),
];

impl Parser<'_, '_> {
    /// layout statement = statement | overlay | name heading body
    pub(super) fn layout_statement(&mut self) -> Fallible<()> {
        if self.statement()? {
            return Ok(());
        }
        if self.text.eat_keyword("OVERLAY") {
            return self.overlay();
        }
        let span = self.text.span();
        let name = self.text.name(in_section_name, "an output section or an assignment")?;
        let mut rule = SectionRule { name, span, ..SectionRule::default() };
        self.text.heading(&mut rule)?;
        self.body(&mut rule)?;
        self.host.script().statements.push(Statement::Section(Box::new(rule)));
        Ok(())
    }

    /// body = "{" {item} "}" ending
    pub(super) fn body(&mut self, rule: &mut SectionRule) -> Fallible<()> {
        self.block(&mut |parser| parser.item().map(|item| rule.items.extend(item)))?;
        self.text.ending(rule)
    }

    /// item = command | data | fill | selection | "KEEP" "(" selection ")"
    fn item(&mut self) -> Fallible<Option<Item>> {
        if let Some(command) = self.command()? {
            return Ok(Some(Item::Command(command)));
        }
        let text = &mut self.text;
        // These do nothing in ELF.
        if ["CONSTRUCTORS", "SORT(CONSTRUCTORS)", "CREATE_OBJECT_SYMBOLS"]
            .iter()
            .any(|w| text.eat(w))
        {
            return Ok(None);
        }
        Ok(Some(if let Some(&(_, size)) = DATA.iter().find(|row| text.eat_call(row.0)) {
            Item::Data(size, text.closed(Scanner::expression)?)
        } else if text.eat_call("FILL") {
            Item::Fill(text.closed(Scanner::fill)?)
        } else if text.eat_call("KEEP") {
            Item::Inputs(Selection { is_kept: true, ..text.closed(Scanner::selection)? })
        } else {
            Item::Inputs(text.selection()?)
        }))
    }
}

impl Scanner<'_> {
    /// heading = [address] ["(" type ")"] ":" {("AT" | "ALIGN" | "SUBALIGN") "(" expression ")"}
    fn heading(&mut self, rule: &mut SectionRule) -> Fallible<()> {
        if !self.section_type(rule) && !self.is_at(":") {
            rule.address = Some(self.expression()?);
            self.section_type(rule);
        }
        self.expect(":")?;
        loop {
            if self.eat_call("AT") {
                rule.load_address = Some(self.closed(Self::expression)?);
            } else if self.eat_call("ALIGN") {
                rule.alignment = Some(self.closed(Self::expression)?);
            } else if self.eat_call("SUBALIGN") {
                rule.member_alignment = Some(self.closed(Self::expression)?);
            } else if self.eat_keyword("ALIGN_WITH_INPUT") {
                rule.aligns_with_input = true;
            } else if self.eat_keyword("ONLY_IF_RO") {
                rule.only_if_writable = Some(false);
            } else if self.eat_keyword("ONLY_IF_RW") {
                rule.only_if_writable = Some(true);
            } else {
                return Ok(());
            }
        }
    }

    fn section_type(&mut self, rule: &mut SectionRule) -> bool {
        let start = self.at;
        if self.eat("(") {
            rule.is_no_load = self.eat_keyword("NOLOAD");
            rule.is_read_only = self.eat_keyword("READONLY");
            rule.is_not_allocated =
                ["INFO", "COPY", "DSECT", "OVERLAY"].iter().any(|word| self.eat_keyword(word));
            if self.eat(")") {
                return true;
            }
        }
        self.at = start;
        false
    }

    /// ending = [">" region] ["AT" ">" region] {":" segment} ["=" fill]
    pub(super) fn ending(&mut self, rule: &mut SectionRule) -> Fallible<()> {
        loop {
            if self.eat(">") {
                rule.region = Some(self.name(in_section_name, "a region")?);
            } else if self.eat_keyword("AT") {
                self.expect(">")?;
                rule.load_region = Some(self.name(in_section_name, "a region")?);
            } else if self.eat(":") {
                let name = self.name(in_section_name, "a segment")?;
                rule.segments.get_or_insert_default().extend((name != "NONE").then_some(name));
            } else if self.eat("=") {
                rule.items.insert(0, Item::Fill(self.fill()?));
            } else {
                return Ok(());
            }
        }
    }

    /// A bare hexadecimal number is a pattern as long as it is written. All else is four bytes.
    fn fill(&mut self) -> Fallible<Fill> {
        let (word, start) = (self.peek(in_symbol), self.at);
        self.at += word.len();
        let is_bare = !OPERATORS.iter().any(|row| self.is_at(row.0)) || self.is_at("/DISCARD/");
        if let Some(bytes) = word.strip_prefix(b"0x").and_then(parse_hex_bytes).filter(|_| is_bare)
        {
            return Ok(Fill::Bytes(bytes));
        }
        self.at = start;
        self.expression().map(Fill::Value)
    }

    /// selection = ["INPUT_SECTION_FLAGS" "(" flags ")"] [exclusion]
    ///     (file | "SORT" "(" file ")") ["(" {pattern} ")"]
    fn selection(&mut self) -> Fallible<Selection> {
        let flags =
            if self.eat_call("INPUT_SECTION_FLAGS") { self.closed(Self::flags)? } else { (0, 0) };
        let mut selection =
            Selection { flags, excluded_files: self.exclusion()?, ..Selection::default() };
        selection.sorts_files = self.eat_call("SORT") || self.eat_call("SORT_BY_NAME");
        let is_wrapped = selection.sorts_files || self.eat_call("SORT_NONE");
        selection.file = self.glob("a file pattern, as in *(.text)")?;
        if is_wrapped {
            self.expect(")")?;
        }
        if !self.eat("(") {
            selection.sections.push(SectionPattern { name: Glob::new(b"*"), ..Default::default() });
            return Ok(selection);
        }
        while !self.eat(")") {
            selection.sections.push(self.section_pattern()?);
            self.eat(",");
        }
        Ok(selection)
    }

    /// flags = ["!"] flag {"&" ["!"] flag}
    fn flags(&mut self) -> Fallible<(u64, u64)> {
        let (mut with, mut without) = (0, 0);
        loop {
            let set = if self.eat("!") { &mut without } else { &mut with };
            let flag = FLAGS.iter().find(|row| self.eat_keyword(row.0));
            *set |= flag.ok_or_else(|| self.expected("a flag such as SHF_WRITE"))?.1.0;
            if !self.eat("&") {
                return Ok((with, without));
            }
        }
    }

    /// pattern = [exclusion] (name | sort "(" pattern ")")
    fn section_pattern(&mut self) -> Fallible<SectionPattern> {
        let excluded_files = self.exclusion()?;
        let Some(&(_, sort)) = SORTS.iter().find(|row| self.eat_call(row.0)) else {
            let name = self.glob("a section pattern or `)`")?;
            return Ok(SectionPattern { name, excluded_files, sorts: vec![] });
        };
        let mut pattern = self.closed(Self::section_pattern)?;
        pattern.excluded_files.extend(excluded_files);
        pattern.sorts.insert(0, sort);
        Ok(pattern)
    }

    /// exclusion = "EXCLUDE_FILE" "(" {file} ")"
    fn exclusion(&mut self) -> Fallible<Vec<Glob>> {
        let mut files = Vec::new();
        if self.eat_call("EXCLUDE_FILE") {
            while !self.eat(")") {
                files.push(self.glob("a file pattern or `)`")?);
            }
        }
        Ok(files)
    }

    fn glob(&mut self, what: &str) -> Fallible<Glob> {
        self.word(in_pattern, what).map(Glob::new)
    }
}
