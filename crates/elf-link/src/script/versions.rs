//! The grammar of version scripts and dynamic lists.

use tenon_source::Diagnostic;

use super::scanner::{Scanner, in_pattern, in_section_name};
use super::{Glob, Parser, SymbolPattern, Version};
use crate::Fallible;

/// A version's number has 15 bits, and the versions of input libraries need numbers too.
const MOST_VERSIONS: usize = 10_000;

impl Parser<'_, '_> {
    /// version script = {version}
    pub fn version_script(mut self) -> Fallible<()> {
        self.list(None, &mut |parser| parser.version())
    }

    /// dynamic list = {"{" symbols "}" ";"}
    pub fn dynamic_list(mut self) -> Fallible<()> {
        self.list(None, &mut |parser| {
            let mut list = Version::default();
            parser.text.symbols(&mut list, false, false)?;
            parser.host.script().dynamic_list.extend(list.globals);
            Ok(())
        })
    }

    /// version = [name] "{" symbols "}" {parent} ";"
    pub(super) fn version(&mut self) -> Fallible<()> {
        let (text, versions) = (&mut self.text, &mut self.host.script().versions);
        let is_known = |name: &str| versions.iter().any(|known| known.name == name);
        let (span, mut version) = (text.span(), Version::default());
        if versions.len() == MOST_VERSIONS {
            return Err(text.error("a link has at most 10,000 versions"));
        }
        if !text.is_at("{") {
            version.name = text.name(in_section_name, "a version's name or `{`")?;
            if is_known(&version.name) {
                let message = format!("the version {} is defined twice", version.name);
                return Err(Diagnostic::error(message).at(span));
            }
        }
        text.symbols(&mut version, false, false)?;
        while !text.eat(";") {
            let (span, parent) = (text.span(), text.name(in_section_name, "`;`")?);
            if !is_known(&parent) {
                let message = format!("no version {parent} is defined before this");
                return Err(Diagnostic::error(message).at(span));
            }
            if !version.parents.contains(&parent) {
                version.parents.push(parent);
            }
        }
        versions.push(version);
        Ok(())
    }
}

impl Scanner<'_> {
    /// symbols = {"global:" | "local:" | pattern ";" | "extern" language "{" symbols "}" ";"}
    fn symbols(
        &mut self,
        version: &mut Version,
        mut is_local: bool,
        is_demangled: bool,
    ) -> Fallible<()> {
        self.expect("{")?;
        while !self.eat("}") {
            if self.eat_label("global") {
                is_local = false;
            } else if self.eat_label("local") {
                is_local = true;
            } else if self.eat_keyword("extern") {
                let is_demangled = self.word(in_pattern, "a language")? == b"C++";
                self.nested(|this| this.symbols(version, is_local, is_demangled))?;
            } else if !self.eat(";") {
                let make = if self.is_at("\"") { Glob::literal } else { Glob::new };
                let glob = make(self.word(in_pattern, "a symbol or `}`")?);
                let list = if is_local { &mut version.locals } else { &mut version.globals };
                list.push(SymbolPattern { glob, is_demangled });
            }
        }
        Ok(())
    }

    fn eat_label(&mut self, label: &str) -> bool {
        let start = self.at;
        let is_label = self.eat_keyword(label) && !self.is_at("::") && self.eat(":");
        self.at = if is_label { self.at } else { start };
        is_label
    }
}
