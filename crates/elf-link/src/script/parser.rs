//! The commands at the top level of a script.

use std::path::Path;
use std::sync::Arc;

use object::elf;
use tenon_source::{Diagnostic, SourceFile, Span, nearest, shown};

use super::expression::OPERATORS;
use super::scanner::{Scanner, in_pattern, in_section_name, in_symbol};
use super::{
    Assignment, Command, Expression, Insertion, Region, Script, SegmentRule, Separation, Statement,
};
use crate::{Arch, Fallible};

/// What a script needs of the link that reads it.
pub trait Host {
    fn script(&mut self) -> &mut Script;
    /// Adds a file, or a library if its name starts with `-l`, that `by` names.
    fn add_input(&mut self, name: &str, as_needed: bool, by: &SourceFile) -> Fallible<()>;
    /// Moves the file that was added last to the front.
    fn put_first(&mut self);
    fn include(&mut self, path: &Path) -> Fallible<Arc<SourceFile>>;
}

pub struct Parser<'s, 'h> {
    pub(super) text: Scanner<'s>,
    pub(super) host: &'h mut dyn Host,
}

const COMMANDS: &[&str] = &[
    "ASSERT",
    "ENTRY",
    "EXTERN",
    "GROUP",
    "INCLUDE",
    "INPUT",
    "INSERT",
    "MEMORY",
    "NOCROSSREFS",
    "NOCROSSREFS_TO",
    "OUTPUT",
    "OUTPUT_ARCH",
    "OUTPUT_FORMAT",
    "PHDRS",
    "PROVIDE",
    "REGION_ALIAS",
    "SEARCH_DIR",
    "SECTIONS",
    "STARTUP",
    "VERSION",
];

const SEGMENT_TYPES: &[(&str, elf::ProgramType)] = &[
    ("PT_NULL", elf::PT_NULL),
    ("PT_LOAD", elf::PT_LOAD),
    ("PT_DYNAMIC", elf::PT_DYNAMIC),
    ("PT_INTERP", elf::PT_INTERP),
    ("PT_NOTE", elf::PT_NOTE),
    ("PT_PHDR", elf::PT_PHDR),
    ("PT_TLS", elf::PT_TLS),
    ("PT_GNU_EH_FRAME", elf::PT_GNU_EH_FRAME),
    ("PT_GNU_STACK", elf::PT_GNU_STACK),
    ("PT_GNU_RELRO", elf::PT_GNU_RELRO),
    ("PT_GNU_PROPERTY", elf::PT_GNU_PROPERTY),
];

impl<'s, 'h> Parser<'s, 'h> {
    pub fn new(file: &'s SourceFile, host: &'h mut dyn Host) -> Parser<'s, 'h> {
        Parser { text: Scanner { file, at: 0, depth: 0 }, host }
    }

    /// script = {command | insertion}
    pub fn script(mut self, only_adds: bool) -> Fallible<()> {
        let script = self.host.script();
        let (mut first, had_sections) =
            (script.statements.len(), std::mem::take(&mut script.has_sections));
        self.list(None, &mut |parser| match parser.text.peek(in_symbol) {
            b"INSERT" => parser.insertion(&mut first),
            _ => parser.top_command(),
        })?;
        let script = self.host.script();
        if script.has_sections && only_adds {
            let statements = first..script.statements.len();
            script.insertions.push(Insertion {
                statements,
                beside: None,
                is_after: true,
                span: Span::default(),
            });
        }
        script.has_sections = had_sections || script.has_sections && !only_adds;
        Ok(())
    }

    /// insertion = "INSERT" ("AFTER" | "BEFORE") name, which moves the statements from `first` on
    fn insertion(&mut self, first: &mut usize) -> Fallible<()> {
        self.text.expect("INSERT")?;
        let is_after = self.text.eat_keyword("AFTER");
        if !is_after && !self.text.eat_keyword("BEFORE") {
            return Err(self.text.expected("AFTER or BEFORE"));
        }
        let (span, beside) =
            (self.text.span(), Some(self.text.name(in_section_name, "an output section")?));
        let script = self.host.script();
        let statements = std::mem::replace(first, script.statements.len())..script.statements.len();
        script.insertions.push(Insertion { statements, beside, is_after, span });
        script.has_sections = false;
        Ok(())
    }

    /// Reads the value of `--defsym`.
    pub fn definition(mut self) -> Fallible<()> {
        let assignment = self.assignment()?.ok_or_else(|| self.text.expected("SYMBOL=VALUE"))?;
        if !self.text.rest().is_empty() {
            return Err(self.text.expected("the end"));
        }
        self.host.script().statements.push(Statement::Command(Command::Assign(assignment)));
        Ok(())
    }

    /// Reads elements, from included files too, up to `end` or to the end of the file.
    pub(super) fn list(
        &mut self,
        end: Option<&str>,
        element: &mut dyn FnMut(&mut Parser) -> Fallible<()>,
    ) -> Fallible<()> {
        loop {
            if self.text.eat(";") || self.text.eat(",") {
                continue;
            }
            if self.text.rest().is_empty() || end.is_some_and(|end| self.text.is_at(end)) {
                return end.map_or(Ok(()), |end| self.text.expect(end));
            }
            if !self.text.eat_keyword("INCLUDE") {
                element(self)?;
                continue;
            }
            let span = self.text.span();
            let name = self.text.name(in_pattern, "a file name")?;
            let file = self.host.include(Path::new(&name)).map_err(|error| error.at(span))?;
            let mut text = Scanner { file: &file, at: 0, depth: self.text.depth };
            text.deepen()?;
            Parser { text, host: self.host }.list(None, element)?;
        }
    }

    pub(super) fn block(
        &mut self,
        element: &mut dyn FnMut(&mut Parser) -> Fallible<()>,
    ) -> Fallible<()> {
        self.text.expect("{")?;
        self.list(Some("}"), element)
    }

    fn top_command(&mut self) -> Fallible<()> {
        let span = self.text.span();
        if self.statement()? {
            Ok(())
        } else if self.text.eat_call("INPUT") || self.text.eat_call("GROUP") {
            self.inputs(false)
        } else if self.text.eat_call("STARTUP") {
            self.inputs(false).map(|()| self.host.put_first())
        } else if self.text.eat_keyword("SECTIONS") {
            self.host.script().has_sections = true;
            self.block(&mut |parser| parser.layout_statement())
        } else if self.text.eat_keyword("MEMORY") {
            self.block(&mut |parser| parser.region())
        } else if self.text.eat_keyword("PHDRS") {
            self.host.script().segments.get_or_insert_default();
            self.block(&mut |parser| parser.segment())
        } else if self.text.eat_keyword("VERSION") {
            self.block(&mut |parser| parser.version())
        } else {
            self.setting().map_err(|error| error.at(span))
        }
    }

    /// setting = keyword "(" {name} ")"
    fn setting(&mut self) -> Fallible<()> {
        let keyword = self.text.word(in_symbol, "a command")?;
        let unknown = || {
            let known = COMMANDS.iter().map(|name| name.as_bytes());
            Diagnostic::error(format!("tenon knows no script command {}", shown(keyword)))
                .did_you_mean(nearest(keyword, known))
        };
        if !self.text.eat("(") {
            return Err(unknown());
        }
        let mut names = Vec::new();
        self.list(Some(")"), &mut |parser| {
            parser.text.name(in_pattern, "a name").map(|name| names.push(name))
        })?;
        let script = self.host.script();
        match (keyword, &names[..]) {
            (b"EXTERN", _) => script.externs.extend(names),
            (b"SEARCH_DIR", [folder]) => script.search_folders.push(folder.into()),
            (b"OUTPUT_FORMAT", [format, ..]) if format == "binary" => script.is_flat = true,
            (b"OUTPUT_FORMAT", [format, ..]) => {
                script.arch = Some(Arch::of_format(format).map_err(Diagnostic::error)?);
            }
            (b"REGION_ALIAS", [alias, name]) => {
                check_new_region(script, alias)?;
                let region = script.regions.iter_mut().find(|region| region.names.contains(name));
                let missing = || Diagnostic::error(format!("there is no region {name}"));
                region.ok_or_else(missing)?.names.push(alias.clone());
            }
            (b"NOCROSSREFS", _) => {
                script.separations.push(Separation { from: names.clone(), to: names })
            }
            (b"NOCROSSREFS_TO", [to, from @ ..]) => {
                script.separations.push(Separation { from: from.into(), to: vec![to.clone()] });
            }
            (b"OUTPUT", [path]) => script.output = Some(path.into()),
            // The inputs tell the machine.
            (b"OUTPUT_ARCH" | b"TARGET", _) => {}
            _ => return Err(unknown()),
        }
        Ok(())
    }

    /// inputs = {file | "AS_NEEDED" "(" inputs} ")"
    fn inputs(&mut self, as_needed: bool) -> Fallible<()> {
        self.list(Some(")"), &mut |parser| {
            if !as_needed && parser.text.eat_call("AS_NEEDED") {
                return parser.inputs(true);
            }
            let span = parser.text.span();
            let name = parser.text.name(in_pattern, "a file name")?;
            let added = parser.host.add_input(&name, as_needed, parser.text.file);
            added.map_err(|error| error.at(span))
        })
    }

    /// Reads what may stand both inside `SECTIONS` and outside, if that is next.
    pub(super) fn statement(&mut self) -> Fallible<bool> {
        if self.text.eat_call("ENTRY") {
            let entry = self.text.closed(|text| text.name(in_section_name, "a symbol"))?;
            self.host.script().entry = Some(entry);
            return Ok(true);
        }
        let Some(command) = self.command()? else { return Ok(false) };
        self.host.script().statements.push(Statement::Command(command));
        Ok(true)
    }

    /// command = assertion | assignment | ("PROVIDE" | "HIDDEN" | "PROVIDE_HIDDEN") "(" assignment ")"
    pub(super) fn command(&mut self) -> Fallible<Option<Command>> {
        let (start, span) = (self.text.at, self.text.span());
        // `. = ASSERT(...)` is an old way to write an assertion, which leaves `.` where it is.
        if !(self.text.eat_keyword(".") && self.text.eat("=") && self.text.is_at("ASSERT")) {
            self.text.at = start;
        }
        if self.text.peek(in_symbol) == b"ASSERT"
            && let Some(assertion) = self.text.call()?
        {
            return Ok(Some(Command::Assert(assertion, span)));
        }
        let wrappers = ["PROVIDE", "HIDDEN", "PROVIDE_HIDDEN"];
        let Some(wrapper) = wrappers.into_iter().find(|word| self.text.eat_call(word)) else {
            let Some(assignment) = self.assignment()? else { return Ok(None) };
            if !self.text.eat(",") {
                self.text.expect(";")?;
            }
            return Ok(Some(Command::Assign(assignment)));
        };
        let assignment = self.assignment()?.ok_or_else(|| self.text.expected("an assignment"))?;
        self.text.expect(")")?;
        let (is_provided, is_hidden) =
            (wrapper.starts_with("PROVIDE"), wrapper.ends_with("HIDDEN"));
        Ok(Some(Command::Assign(Assignment { is_provided, is_hidden, ..assignment })))
    }

    /// assignment = symbol [operator] "=" expression
    fn assignment(&mut self) -> Fallible<Option<Assignment>> {
        let (start, span) = (self.text.at, self.text.span());
        if let Ok(name) = self.text.name(in_symbol, "a symbol") {
            let operator = OPERATORS.iter().find(|row| self.text.eat(&format!("{}=", row.0)));
            if operator.is_some() || self.text.eat("=") {
                let mut value = self.text.expression()?;
                if let Some(&(_, operator, _)) = operator {
                    let old = if name == "." {
                        Expression::Dot
                    } else {
                        Expression::Symbol(name.clone())
                    };
                    value = Expression::Binary(operator, Box::new([old, value]));
                }
                return Ok(Some(Assignment {
                    name,
                    value,
                    is_provided: false,
                    is_hidden: false,
                    span,
                }));
            }
        }
        self.text.at = start;
        Ok(None)
    }

    /// region = name ["(" attributes ")"] ":" "ORIGIN" "=" expression "," "LENGTH" "=" expression
    fn region(&mut self) -> Fallible<()> {
        let text = &mut self.text;
        let span = text.span();
        let names = vec![text.name(in_section_name, "a region's name")?];
        let mut attributes = String::new();
        if text.eat("(") {
            while !text.eat(")") {
                attributes += &text.name(in_pattern, "attributes")?.to_ascii_lowercase();
            }
        }
        text.expect(":")?;
        let mut field = |spellings: [&str; 3]| {
            if !spellings.iter().any(|word| text.eat_keyword(word)) {
                return Err(text.expected(spellings[0]));
            }
            text.expect("=")?;
            text.expression().inspect(|_| _ = text.eat(","))
        };
        let (origin, length) = (field(["ORIGIN", "org", "o"])?, field(["LENGTH", "len", "l"])?);
        check_new_region(self.host.script(), &names[0]).map_err(|error| error.at(span))?;
        self.host.script().regions.push(Region { names, attributes, origin, length, span });
        Ok(())
    }

    /// segment = name type {"FILEHDR" | "PHDRS" | ("AT" | "FLAGS") "(" expression ")"} ";"
    fn segment(&mut self) -> Fallible<()> {
        let text = &mut self.text;
        let (span, name) = (text.span(), text.name(in_section_name, "a segment's name")?);
        let kind = match SEGMENT_TYPES.iter().find(|row| text.eat_keyword(row.0)) {
            Some(&(_, kind)) => kind,
            None => match text.expression()? {
                Expression::Number(number) => elf::ProgramType(number as u32),
                _ => return Err(Diagnostic::error("expected a type such as PT_LOAD").at(span)),
            },
        };
        let mut rule =
            SegmentRule { name, kind, has_headers: false, load_address: None, flags: None, span };
        while !text.eat(";") {
            if text.eat_keyword("FILEHDR") || text.eat_keyword("PHDRS") {
                rule.has_headers = true;
            } else if text.eat_call("AT") {
                rule.load_address = Some(text.closed(Scanner::expression)?);
            } else if text.eat_call("FLAGS") {
                rule.flags = Some(text.closed(Scanner::expression)?);
            } else {
                return Err(text.expected("`;`"));
            }
        }
        self.host.script().segments.get_or_insert_default().push(rule);
        Ok(())
    }
}

fn check_new_region(script: &Script, name: &String) -> Fallible<()> {
    if script.regions.iter().any(|region| region.names.contains(name)) {
        return Err(Diagnostic::error(format!("there is a region {name} already")));
    }
    Ok(())
}
