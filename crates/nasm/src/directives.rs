//! The directives in brackets, which the standard macros make of `section`, `global` and the rest.

use tenon_nasm_macros::Kind;
use tenon_source::{Diagnostic, shown};
use tenon_x86::Mode;

use crate::assembler::{Addressing, Assembler, Section, index_of};
use crate::cursor::Cursor;
use crate::expression::Sight;
use crate::formats::{Attribute, first_word, lower};
use crate::labels::mark;
use crate::{Outcome, number};

const MAX_ALIGNMENT: i64 = 1 << 30;

impl Assembler<'_> {
    /// directive = "[" name arguments "]". What follows the bracket is ignored, as NASM has it.
    pub fn directive(&mut self, line: &mut Cursor) -> Outcome {
        line.skip(1);
        let end = line.tokens.iter().position(|token| token.is(Kind::CloseBracket));
        let end = end.ok_or_else(|| Diagnostic::error("the directive lacks its ]"))?;
        let cursor = &mut line.over(&line.tokens[..end]);
        let Some(first) = cursor.peek().filter(|first| first.is(Kind::Name)) else {
            return Err(cursor.expected("a directive"));
        };
        cursor.skip(1);
        self.begin_line();
        match line.names.text(line.names.folded(first.name())) {
            b"section" | b"segment" => self.section(cursor),
            b"sectalign" => self.section_alignment(cursor).map(drop),
            b"__?smartalign?__" => self.smart_alignment(cursor),
            b"absolute" => self.absolute(cursor),
            b"global" => self.declaration(mark::GLOBAL, cursor),
            b"static" => self.declaration(mark::STATIC, cursor),
            b"extern" => self.declaration(mark::EXTERN, cursor),
            b"required" => self.declaration(mark::EXTERN | mark::USED, cursor),
            b"common" => self.declaration(mark::COMMON, cursor),
            b"org" => {
                let origin = self.critical(cursor, "org")?;
                self.backend.set_origin(origin as u64)
            }
            name => self.textual_directive(&lower(name), &cursor.text()),
        }
    }

    fn textual_directive(&mut self, name: &str, text: &[u8]) -> Outcome {
        let word = lower(first_word(text).0);
        if matches!(name, "bits" | "default" | "cpu" | "float") {
            self.repeats.forget();
        }
        match (name, &*word) {
            ("bits", _) => self.state.mode = self.mode(&word)?,
            ("default", "rel" | "abs") => {
                self.lasting.addressing.is_set = true;
                self.state.addressing =
                    if word == "rel" { Addressing::Relative } else { Addressing::Absolute };
            }
            ("default", "bnd" | "nobnd") => {
                self.lasting.bound.is_set = true;
                self.state.is_bounded = word == "bnd";
            }
            ("default", _) => {
                return Err(Diagnostic::error("default takes rel, abs, bnd or nobnd"));
            }
            ("cpu", _) => self.state.processor.change(&lower(text))?,
            ("float", _) => {
                self.lasting.floats.is_set = true;
                self.state.floats.change(&word)?;
            }
            ("warning", "push") => self.saved_warnings.push(self.state.warnings),
            ("warning", "pop") => {
                self.state.warnings = self.saved_warnings.pop().unwrap_or(self.options.warnings);
            }
            ("warning", _) => self.state.warnings.change(&word, self.options.warnings),
            ("pragma", _) => self.pragma(&word, first_word(text).1)?,
            ("list", "+" | "-") | ("debug", _) => {}
            _ => self.backend.directive(name, text, self.span()).unwrap_or_else(|| {
                let format = self.options.format.name;
                Err(Diagnostic::error(format!("{name} is not a directive of the format {format}")))
            })?,
        }
        Ok(())
    }

    fn mode(&self, bits: &str) -> Outcome<Mode> {
        let mode = match bits {
            "16" => Mode::Bits16,
            "32" => Mode::Bits32,
            "64" => Mode::Bits64,
            _ => return Err(Diagnostic::error("bits takes 16, 32 or 64")),
        };
        self.state.processor.check_mode(mode).map(|()| mode)
    }

    fn pragma(&mut self, facility: &str, text: &[u8]) -> Outcome {
        let (name, value) = first_word(text);
        let (name, format) = (lower(name), self.options.format.name);
        let family = format.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_for_output = ["output", format, family].contains(&facility);
        let affix = match &*name {
            "prefix" | "gprefix" if is_for_output => &mut self.global_affixes.prefix,
            "suffix" | "gsuffix" if is_for_output => &mut self.global_affixes.suffix,
            "lprefix" if is_for_output => &mut self.local_affixes.prefix,
            "lsuffix" if is_for_output => &mut self.local_affixes.suffix,
            _ => {
                self.backend.pragma(facility, &name, value, self.span())?;
                return self.note_subsections();
            }
        };
        check_name(value)?;
        // The command line, or else the first pragma, has the last word.
        affix.get_or_insert_with(|| value.to_vec());
        Ok(())
    }

    fn section(&mut self, cursor: &mut Cursor) -> Outcome {
        match *cursor.tokens {
            [name] if let Some(&index) = self.plain_sections.get(&name) => {
                self.return_to_section(index);
            }
            [name] => {
                let index = index_of(self.declared_section(cursor)?.id);
                self.plain_sections.insert(name, index);
            }
            _ => _ = self.declared_section(cursor)?,
        }
        self.absolute = None;
        Ok(())
    }

    /// section = name {word ["=" value]}
    fn declared_section(&mut self, cursor: &mut Cursor) -> Outcome<Section> {
        let name = cursor.word().ok_or_else(|| cursor.expected("the name of a section"))?.text();
        let mut parts = Vec::new();
        while let Some(word) = cursor.word() {
            let equals = word.tokens.iter().position(|token| token.is(Kind::Equal));
            let key = lower(&word.over(&word.tokens[..equals.unwrap_or(word.tokens.len())]).text());
            let value = equals.map(|at| word.over(&word.tokens[at + 1..]));
            let number = match (&*key, value) {
                ("align" | "valign", Some(mut value)) => Some(self.alignment(&mut value, &key)?),
                ("start" | "vstart", Some(mut value)) => {
                    Some(self.critical(&mut value, &key)? as u64)
                }
                ("align" | "valign" | "start" | "vstart", None) => {
                    return Err(Diagnostic::error(format!("{key} needs a value, as in {key}=16")));
                }
                _ => None,
            };
            parts.push((key, value.map(|value| value.text()), number));
        }
        let attributes = parts.iter().map(|(name, value, number)| Attribute {
            name: name.clone(),
            value: value.as_deref(),
            number: *number,
        });
        check_name(&name)?;
        // A format may know the section though it refuses an attribute, so it is entered anyway.
        self.enter_section(&name, &attributes.collect::<Vec<_>>())
            .inspect_err(|_| _ = self.enter_section(&name, &[]))
    }

    fn alignment(&mut self, cursor: &mut Cursor, what: &str) -> Outcome<u64> {
        match self.critical(cursor, what)? {
            alignment @ 0..=MAX_ALIGNMENT if alignment.count_ones() <= 1 => Ok(alignment as u64),
            other => Err(Diagnostic::error(format!(
                "an alignment is a power of two up to 2^30, not {other}"
            ))),
        }
    }

    /// Raises the alignment of the section, and gives the number that was read.
    pub fn section_alignment(&mut self, cursor: &mut Cursor) -> Outcome<u64> {
        let alignment = self.alignment(cursor, "align")?;
        if self.absolute.is_none() && alignment > 0 {
            let section = self.current_section()?;
            self.backend.align(index_of(section.id), alignment);
        }
        Ok(alignment)
    }

    fn absolute(&mut self, cursor: &mut Cursor) -> Outcome {
        let address = self.number(cursor, Sight::Behind)?;
        if !address.is_known() {
            return Err(self.ask_for_passes());
        }
        self.absolute = Some(address);
        Ok(())
    }

    /// declaration = name [size] [":" special]
    fn declaration(&mut self, kind: u16, cursor: &mut Cursor) -> Outcome {
        let name = cursor.peek().filter(|name| name.is(Kind::Name) || name.is(Kind::Escaped));
        let name = name.ok_or_else(|| cursor.expected("the name of a symbol"))?;
        let symbol = self.symbol(name, cursor.names);
        cursor.skip(1);
        let text = cursor.text();
        let mut parts = text.splitn(2, |&c| c == b':').map(<[u8]>::trim_ascii);
        match (kind, parts.next().unwrap_or_default()) {
            (mark::COMMON, []) => {
                return Err(Diagnostic::error("common needs a size after the name"));
            }
            (mark::COMMON, size) => _ = self.labels.sizes.insert(symbol, number(size)?),
            (_, []) => {}
            (_, extra) => {
                return Err(Diagnostic::error(format!("expected a comma, found {}", shown(extra))));
            }
        }
        self.declare(symbol, kind, parts.next().unwrap_or_default())
    }
}

/// In an object, a zero ends a name.
fn check_name(name: &[u8]) -> Outcome {
    if name.contains(&0) {
        Err(Diagnostic::error("a name cannot hold a zero byte"))
    } else {
        Ok(())
    }
}
