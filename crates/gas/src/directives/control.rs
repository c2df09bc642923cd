//! Including files, stopping, and speaking to the user.

use std::path::{Path, PathBuf};

use tenon_source::{Diagnostic, Origin, Span, Text, shown};

use super::{Table, ignore};
use crate::assembler::{Assembler, Flow, Outcome};
use crate::cursor::Cursor;

pub(super) const TABLE: Table = &[
    (".include", include),
    (".end", |a, c| stop(a, Flow::Ended, c)),
    (".abort", |a, c| {
        stop(a, Flow::Abandoned, c).and(Err(Diagnostic::error("the source aborts here")))
    }),
    (".err .error", |_, c| {
        Err(Diagnostic::error(message(c, "the source says that this is an error")?))
    }),
    (".warning", warning),
    (".fail", fail),
    (".print", |a, c| c.string().map(|text| a.host.print(&text))),
    (".linefile", line_file),
    (".line", line),
    (".list .nolist .eject .page .nopage .psize .plen .llen .spc .title .ttl .sbttl", ignore),
    (".lflags .format .noformat .name .debug", ignore),
];

/// `.fail` only warns of a number from here up.
const LEAST_HARMLESS_FAILURE: i64 = 500;

impl Assembler<'_> {
    pub fn read_file(&mut self, name: &[u8]) -> Outcome<(PathBuf, Text)> {
        let name = str::from_utf8(name)
            .map_err(|_| Diagnostic::error(format!("{} is not UTF-8", shown(name))))?;
        self.host.include(Path::new(name))
    }
}

fn include(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let (path, saved) = assembler.read_file(&cursor.string()?)?;
    // A file that is read once is no expansion, however large.
    let is_again = !assembler.included.insert(path.clone());
    assembler.spend(if is_again { saved.len() } else { 0 })?;
    let origin = Origin::Include(assembler.keyword);
    let file = assembler.sources.add(path.to_string_lossy(), Text::decode(saved), origin)?;
    assembler.read_nested(&file, 0..file.text.len())
}

fn stop(assembler: &mut Assembler, flow: Flow, cursor: &mut Cursor) -> Outcome {
    assembler.flow = flow;
    ignore(assembler, cursor)
}

fn message(cursor: &mut Cursor, default: &str) -> Outcome<String> {
    if cursor.at_end() {
        Ok(default.into())
    } else {
        Ok(String::from_utf8_lossy(&cursor.string()?).into())
    }
}

fn warning(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    assembler.warn(Span::default(), message(cursor, "the source warns of this")?);
    Ok(())
}

fn fail(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let number = assembler.absolute(cursor)?;
    let message = format!("the source fails here with {number}");
    if number < LEAST_HARMLESS_FAILURE {
        return Err(Diagnostic::error(message));
    }
    assembler.warn(Span::default(), message);
    Ok(())
}

/// .linefile line string flags, which is a preprocessor's marker written as a directive
fn line_file(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    cursor.peek();
    if let Some(line) = cursor.short_number().filter(|_| cursor.peek() == b'"') {
        assembler.mark_line(assembler.keyword, &cursor.string()?, line);
    }
    ignore(assembler, cursor)
}

/// .line number, which makes this that line of the file that `.file` has named
fn line(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let number = assembler.absolute(cursor)?;
    if let Some(name) = assembler.extras.files.last().cloned().filter(|_| number >= 0) {
        assembler.mark_line(assembler.keyword, &name, number.saturating_add(1));
    }
    Ok(())
}
