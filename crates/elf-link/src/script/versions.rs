//! The grammar of version scripts and dynamic lists.

use super::scanner::{Scanner, in_pattern, in_section_name};
use super::{Glob, Parser, SymbolPattern, Version};
use crate::Fallible;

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
        let (text, mut version) = (&mut self.text, Version::default());
        if !text.is_at("{") {
            version.name = text.name(in_section_name, "a version's name or `{`")?;
        }
        text.symbols(&mut version, false, false)?;
        while !text.eat(";") {
            version.parents.push(text.name(in_section_name, "`;`")?);
        }
        self.host.script().versions.push(version);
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
