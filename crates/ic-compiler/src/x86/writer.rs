//! A whole program, or the run time, as text: the methods that can be reached, and their data.

use tenon_source::shown;

use super::code::{Code, Line, Local, Text};
use super::debug_info::DebugInfo;
use super::emit::emit;
use super::tables::CallTable;
use super::{allocate, peephole};
use crate::Options;
use crate::ir::{FunctionId, Unit, quoted};

/// How much of a line of the source a comment shows.
const LONGEST_QUOTE: usize = 120;

struct Writer<'a> {
    text: Text<'a>,
    options: &'a Options<'a>,
    /// The lines of the source, if comments are wanted.
    source: Option<Vec<&'a [u8]>>,
    next_label: Local,
    calls: CallTable,
    debug_info: Option<DebugInfo<'a>>,
}

/// It stops after the method that takes the text past `enough` bytes.
pub fn assembly(unit: &Unit, options: &Options, comments: bool, enough: usize) -> String {
    let mut functions = unit.callees_first(unit.roots.iter().copied());
    // The entry has no lines, so it comes before the code that has.
    functions.sort_unstable_by_key(|&id| (unit.functions[id.index()].line > 0, id.0));
    let mut out = String::with_capacity(1 << 16);
    let writer = Writer {
        text: Text { unit, out: &mut out },
        options,
        source: comments.then(|| options.file.text.split(|&byte| byte == b'\n').collect()),
        next_label: 0,
        calls: CallTable::default(),
        debug_info: (options.debug_info && !unit.is_runtime).then(|| DebugInfo::new(unit.program)),
    };
    if unit.is_runtime {
        writer.runtime(&functions);
    } else {
        writer.program(&functions, enough);
    }
    out
}

impl Writer<'_> {
    fn program(mut self, functions: &[FunctionId], enough: usize) {
        if self.options.debug_info {
            self.text.put("\t.file\t1 ").put(&quoted(self.options.file.name.as_bytes())).put("\n");
        }
        self.text.put("\t.text\n.Lprogram:\n");
        for &id in functions {
            self.function(id);
            if self.text.out.len() > enough {
                return;
            }
        }
        self.text.put(".Lprogram.end:\n").program_tables(functions, &self.calls, self.options);
        self.text.put(&self.debug_info.map_or(String::new(), |info| info.finish(self.options)));
        self.text.put(self.options.runtime);
    }

    /// It has a section of its own, so that the program's line table ends where the program does. That
    /// is linked second, which keeps the table of calls in the order of addresses.
    fn runtime(mut self, functions: &[FunctionId]) {
        self.text.put("\n# The run time.\n\t.section .text.runtime, \"ax\"\n");
        functions.iter().for_each(|&id| self.function(id));
        self.text.runtime_tables(functions, &self.calls);
    }

    fn function(&mut self, id: FunctionId) {
        let (unit, options) = (self.text.unit, self.options);
        let name = &unit.symbols[id.index()];
        let method = allocate(unit.functions[id.index()].clone(), options).0;
        let first_label = self.next_label;
        let mut code = emit(unit, &method, options, self.source.is_some(), &mut self.next_label);
        peephole::improve(&mut code.lines, first_label..self.next_label);
        self.calls.add(unit, &method.frame, code.sites);

        self.text.put("\n\t.p2align 4\n\t.type\t").put(name).put(", @function\n");
        self.text.put(name).put(":\n");
        self.text.put(if options.debug_info { "\t.cfi_startproc\n" } else { "" });
        self.lines(&code.lines);
        self.text.put(if options.debug_info { "\t.cfi_endproc\n" } else { "" });
        self.text.put("\t.size\t").put(name).put(", . - ").put(name).put("\n");

        if let Some(debug_info) = self.debug_info.as_mut().filter(|_| method.function.line > 0) {
            let declared =
                unit.program.methods.get(id.index()).filter(|_| options.shows_variables());
            debug_info.method(
                name,
                self.next_label,
                declared.map(|it| (it, &method.frame, &code.line_starts[..])),
            );
            self.text.put(".L").number(self.next_label).put(":\n");
            self.next_label += 1;
        }
    }

    fn lines(&mut self, lines: &[Line]) {
        let mut current = 0;
        for Line { code, line, comment } in lines {
            let is_body = *code == Code::Body;
            if is_body || code.is_instruction() && current != *line {
                self.source_line(*line, is_body);
                current = *line;
            }
            if is_body {
                continue;
            }
            let start = self.text.out.len();
            code.write(self.text.unit, self.text.out);
            if let Some(comment) = comment {
                let operands = self.text.out[start..].splitn(3, '\t').nth(2).map(str::len);
                let gap = if operands.is_some() { "" } else { "\t" };
                let padding = 28usize.saturating_sub(operands.unwrap_or(0));
                self.text.put(gap).put(&" ".repeat(padding)).put(" # ").put(comment);
            }
            self.text.put("\n");
        }
    }

    fn source_line(&mut self, line: u32, starts_body: bool) {
        if let Some(text) = self.source.as_ref().and_then(|lines| lines.get(line as usize - 1)) {
            let text = text.trim_ascii();
            let quote =
                shown(&text[..text.len().min(LONGEST_QUOTE)]).replace(char::is_control, " ");
            self.text.put("# line ").number(line).put(": ").put(&quote).put("\n");
        }
        if self.options.debug_info {
            let flag = if starts_body { " prologue_end" } else { "" };
            self.text.put("\t.loc\t1 ").number(line).put(flag).put("\n");
        }
    }
}
