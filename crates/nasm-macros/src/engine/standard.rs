//! What is defined before the source is read, and the packages of `%use`.

use std::fmt::Write;

use tenon_source::{Diagnostic, Text};

use super::block::{Block, Line};
use super::directive::{Case, Directive};
use super::frames::Role;
use super::functions::Function;
use super::singles::Single;
use super::{Engine, List, Result};
use crate::expression::KEYWORDS;
use crate::lexer::lex_macros;
use crate::{Host, Kind, Prelude, Token, quote, unquote};

const STANDARD: &str = include_str!("../../macros/standard.mac");

/// The names of the standard macros that users know as directives, such as `section`.
pub fn standard_macros() -> impl Iterator<Item = &'static str> {
    STANDARD.lines().filter_map(|line| line.strip_prefix("%imacro ")?.split(' ').next())
}

/// A package's name, and its text.
type Package = (&'static str, &'static str);

const PACKAGES: [Package; 5] = [
    ("altreg", include_str!("../../macros/altreg.mac")),
    ("fp", include_str!("../../macros/fp.mac")),
    ("ifunc", include_str!("../../macros/ifunc.mac")),
    ("masm", include_str!("../../macros/masm.mac")),
    ("smartalign", include_str!("../../macros/smartalign.mac")),
];

const fn clock(is_date: bool, is_utc: bool, is_number: bool) -> Function {
    Function::Clock { is_date, is_utc, is_number }
}

/// The macros whose values change. Each name here and below stands between `__?` and `?__`.
const FACTS: [(&str, Function); 14] = [
    ("FILE", Function::File),
    ("LINE", Function::Line),
    ("BITS", Function::Bits),
    ("PTR", Function::Pointer),
    ("PASS", Function::Pass),
    ("POSIX_TIME", Function::PosixTime),
    ("DATE", clock(true, false, false)),
    ("DATE_NUM", clock(true, false, true)),
    ("TIME", clock(false, false, false)),
    ("TIME_NUM", clock(false, false, true)),
    ("UTC_DATE", clock(true, true, false)),
    ("UTC_DATE_NUM", clock(true, true, true)),
    ("UTC_TIME", clock(false, true, false)),
    ("UTC_TIME_NUM", clock(false, true, true)),
];

const VALUES: [(&str, &str); 11] = [
    ("NASM_MAJOR", "2"),
    ("NASM_MINOR", "16"),
    ("NASM_SUBMINOR", "1"),
    ("NASM_PATCHLEVEL", "0"),
    ("NASM_VERSION_ID", "002100100h"),
    ("NASM_VER", "\"2.16.01\""),
    ("SECT", "[section .text]"),
    ("SECTALIGN_ALIGN_UPDATES_SECTION", "1"),
    ("FLOAT_DAZ", "nodaz"),
    ("FLOAT_ROUND", "near"),
    ("FLOAT", "__?FLOAT_DAZ?__,__?FLOAT_ROUND?__"),
];

impl Engine {
    /// Stacks up the source, the command line's lines before it, and the standard macros before those.
    #[cold]
    pub(super) fn start(&mut self, host: &mut dyn Host) {
        self.pass.has_started = true;
        let started = self.push_file(self.source.clone(), true);
        let started = (started.and_then(|()| self.push_prelude(host)))
            .and_then(|()| self.define_standard_names())
            .and_then(|()| self.push_built_in(STANDARD));
        if let Err(error) = started {
            self.report(error, host);
        }
    }

    fn define_standard_names(&mut self) -> Result {
        for (name, function) in FACTS {
            self.define_standard(name, Case::Exact, Some(&[]), Some(function));
        }
        let (format, debug_format) =
            (self.options.format.clone(), self.options.debug_format.clone());
        let chosen = [
            ("OUTPUT_FORMAT", Some(&*format)),
            ("DEBUG_FORMAT", debug_format.as_deref()),
            ("NASM_SNAPSHOT", None),
        ];
        for (name, value) in
            VALUES.map(|(name, value)| (name, Some(value))).into_iter().chain(chosen)
        {
            let body = value.map(|value| self.tokens_of(value.as_bytes())).transpose()?;
            self.define_standard(name, Case::Exact, body.as_deref(), None);
        }
        // The keywords are macros that give themselves, so that `%ifdef` can ask for them.
        for (keyword, _) in KEYWORDS.iter().filter(|(keyword, _)| !keyword.contains("bfloat")) {
            if let Some(name) =
                keyword.strip_prefix("__?").and_then(|rest| rest.strip_suffix("?__"))
            {
                self.define_standard(name, Case::Any, Some(&[Token::of(Kind::CalledAs)]), None);
            }
        }
        Ok(())
    }

    /// Defines `__?name?__`, if it has a body, and its older alias `__name__`.
    fn define_standard(
        &mut self,
        name: &str,
        case: Case,
        body: Option<&[Token]>,
        function: Option<Function>,
    ) {
        let [name, older] = [["__?", name, "?__"], ["__", name, "__"]].map(|parts| {
            self.text.clear();
            parts.iter().for_each(|part| self.text.extend_from_slice(part.as_bytes()));
            self.names.intern(&self.text)
        });
        if let Some(body) = body {
            let mut single = Single::new(name, case, body);
            single.function = function;
            self.pass.singles.add(single, None, &self.names);
        }
        let mut alias = Single::new(older, case, &[Token::named(Kind::Name, name)]);
        alias.is_alias = true;
        self.pass.singles.add(alias, None, &self.names);
    }

    fn push_prelude(&mut self, host: &mut dyn Host) -> Result {
        if self.files.prelude.is_none() && !self.options.prelude.is_empty() {
            let mut text = String::new();
            for item in &self.options.prelude {
                let line = match item {
                    Prelude::Define(definition) => {
                        format!("%define {}", definition.replacen('=', " ", 1))
                    }
                    Prelude::Undefine(name) => format!("%undef {name}"),
                    Prelude::Include(path) => {
                        format!("%include {}", String::from_utf8_lossy(&quote(path.as_bytes())))
                    }
                    Prelude::Line(line) => line.clone(),
                    Prelude::Pragma(pragma) => format!("%pragma {pragma}"),
                };
                // Each is one line, whatever it holds or ends in.
                _ = writeln!(text, "{} ", line.replace(['\n', '\r', '\x1a'], " "));
            }
            let origin = tenon_source::Origin::Input;
            self.files.prelude =
                Some(host.sources().add("<command line>", Text::exact(text), origin)?);
        }
        if let Some(prelude) = self.files.prelude.clone() {
            self.push_file(prelude, true)?;
        }
        Ok(())
    }

    fn push_built_in(&mut self, text: &str) -> Result {
        let (mut block, mut tokens) = (Block::default(), Vec::new());
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with(';')) {
            tokens.clear();
            let kinds = lex_macros(line.as_bytes(), &mut self.names, &mut tokens).kinds;
            block.push(&tokens, Line::new(kinds, 0, Directive::of(&tokens, &self.names)));
        }
        self.push_lines(block.finish(&self.names), Role::BuiltIn)
    }

    /// The package that the tokens from `from` on name, if there is one of that name.
    pub(super) fn package(
        &mut self,
        list: &mut List,
        from: usize,
        host: &mut dyn Host,
    ) -> Result<Option<Package>> {
        self.expand(list, from, host)?;
        let name = match list.tokens.get(from).map(|name| (name.kind(), name.name())) {
            Some((Kind::Name, name)) => self.names.text(name).to_vec(),
            Some((Kind::String, name)) => unquote(self.names.text(name)).into_owned(),
            _ => return Err(self.expected("the name of a package", &list.tokens[from..])),
        };
        self.warn_if_more(&list.tokens[from + 1..], host);
        Ok(PACKAGES.into_iter().find(|package| package.0.as_bytes().eq_ignore_ascii_case(&name)))
    }

    pub(super) fn use_package(&mut self, list: &mut List, host: &mut dyn Host) -> Result {
        let Some((name, text)) = self.package(list, 1, host)? else {
            let known = PACKAGES.map(|package| package.0).join(", ");
            let message = format!("there is no package {}", self.names.shown(&list.tokens[1..2]));
            return Err(Diagnostic::error(message).help(format!("the packages are {known}")));
        };
        if self.pass.packages.contains(&name) {
            return Ok(());
        }
        self.pass.packages.push(name);
        self.define_standard(&format!("USE_{}", name.to_uppercase()), Case::Exact, Some(&[]), None);
        if name == "smartalign" {
            let assembles = self.unsigned(if host.assembles() { 1 } else { 0 });
            self.define_standard("ASSEMBLING", Case::Exact, Some(&[assembles]), None);
        }
        self.push_built_in(text)
    }
}
