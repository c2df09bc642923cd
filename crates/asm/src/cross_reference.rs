//! Each symbol with its value, the line that defines it and the lines that use it.

use std::collections::BTreeMap;
use std::fmt::Write;

use tenon_source::{Sources, Span, shown};

/// How many uses stand in one row.
const USES_PER_ROW: usize = 12;

/// A front end fills one for each scope of names, in any order.
#[derive(Default)]
pub struct CrossReference {
    entries: BTreeMap<Vec<u8>, Entry>,
}

#[derive(Default)]
struct Entry {
    value: String,
    definition: Span,
    uses: Vec<Span>,
}

impl CrossReference {
    /// `value` is as the machine's programmers write it. A name that no line defines, such as a
    /// predefined one, has the default span.
    pub fn define(&mut self, name: &[u8], value: String, span: Span) {
        let entry = self.entries.entry(name.to_vec()).or_default();
        (entry.value, entry.definition) = (value, span);
    }

    pub fn mention(&mut self, name: &[u8], span: Span) {
        self.entries.entry(name.to_vec()).or_default().uses.push(span);
    }

    /// A table in the order of the names. A line outside the file called `main` has its file's name.
    pub fn table(&self, main: &str, sources: &Sources) -> String {
        let line = |span: Span| match sources.line_of(span) {
            Some((file, line)) if file == main => line.to_string(),
            Some((file, line)) => format!("{file}:{line}"),
            None => "-".to_owned(),
        };
        let mut rows = vec![["Symbol", "Value", "Defined", "Used"].map(str::to_owned)];
        for (name, Entry { value, definition, uses }) in &self.entries {
            let mut lines: Vec<_> = uses.iter().map(|&span| line(span)).collect();
            lines.dedup();
            let mut uses = lines.chunks(USES_PER_ROW).map(|chunk| chunk.join(" "));
            let first = uses.next().unwrap_or_else(|| "never".to_owned());
            rows.push([shown(name).into_owned(), value.clone(), line(*definition), first]);
            rows.extend(uses.map(|more| [String::new(), String::new(), String::new(), more]));
        }
        let [first, second, third] =
            [0, 1, 2].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
        let mut table = String::new();
        for [name, value, defined, uses] in rows {
            _ = writeln!(table, "{name:first$}  {value:second$}  {defined:>third$}  {uses}");
        }
        table
    }
}
