//! The table that a script outputs, and its comparison with the expected one.

use std::rc::Rc;

use tenon_source::{Diagnostic, SourceFile, Span, lines, shown};

use super::words::Word;
use crate::{Machine, Operand};

const WIDEST: usize = 1000;
const MOST_BYTES: usize = 16 << 20;

/// How many bits `time` has, for the styles that show them all.
const TIME_BITS: u32 = 32;

pub(super) struct Column {
    pub place: Word,
    style: char,
    left: usize,
    width: usize,
    right: usize,
}

impl Column {
    /// column = place ["%" ("B" | "D" | "S" | "X") left "." width "." right]
    pub fn parse(word: &Word) -> Result<Column, Diagnostic> {
        let (place, format) = word.text.split_once('%').unwrap_or((&word.text, "B1.1.1"));
        let mut letters = format.chars();
        let style = letters.next().map(|letter| letter.to_ascii_uppercase());
        let size = |digits: &str| digits.parse().ok().filter(|&size| size <= WIDEST);
        let sizes: Option<Vec<_>> = letters.as_str().split('.').map(size).collect();
        let (Some(style @ ('B' | 'D' | 'S' | 'X')), Some(&[left, width, right])) =
            (style, sizes.as_deref())
        else {
            return Err(word.error("a column is written PLACE%D1.6.1").help(format!(
                "the letter is B, D, S or X, and the numbers, up to {WIDEST}, are the left margin, the width and the right margin"
            )));
        };
        Ok(Column {
            place: Word { text: place.to_owned(), ..word.clone() },
            style,
            left,
            width,
            right,
        })
    }

    fn room(&self) -> usize {
        self.left + self.width + self.right
    }

    fn heading(&self) -> String {
        format!("{:^room$.room$}", self.place.text, room = self.room())
    }

    /// The cell for what `operand` holds, and a warning if a decimal number had to be cut.
    pub fn cell(
        &self,
        operand: Operand,
        machine: &dyn Machine,
    ) -> Result<(String, Option<Diagnostic>), Diagnostic> {
        let (value, &Column { left, width, right, .. }) = (operand.value(machine)?, self);
        let bits = || match operand {
            Operand::Time => Ok((machine.steps(), TIME_BITS as usize)),
            _ => operand
                .place(machine)
                .map(|place| (place.read(machine), place.width(machine.description()) as usize)),
        };
        let text = match self.style {
            'B' => bits().map(|(bits, count)| format!("{bits:0count$b}"))?,
            'X' => bits().map(|(bits, count)| format!("{bits:00$x}", count.div_ceil(4)))?,
            _ => value.to_string(),
        };
        let kept = &text[text.len().saturating_sub(width)..];
        let warning = (kept.len() < text.len() && matches!(self.style, 'D' | 'S')).then(|| {
            let message = format!(
                "{} is too wide for its column, and loses its first digits",
                self.place.text
            );
            Diagnostic::warning(message).at(self.place.span)
        });
        let field =
            if self.style == 'S' { format!("{kept:width$}") } else { format!("{kept:>width$}") };
        Ok((format!("{:left$}{field}{:right$}", "", ""), warning))
    }
}

#[derive(Default)]
pub(super) struct Table {
    rows: Vec<Row>,
    bytes: usize,
}

struct Row {
    text: String,
    columns: Rc<[Column]>,
    /// The command that output it.
    span: Span,
}

impl Table {
    pub fn add_header(&mut self, columns: &Rc<[Column]>, span: Span) -> Result<(), Diagnostic> {
        self.add(columns.iter().map(Column::heading), columns, span)
    }

    pub fn add(
        &mut self,
        cells: impl IntoIterator<Item = String>,
        columns: &Rc<[Column]>,
        span: Span,
    ) -> Result<(), Diagnostic> {
        let text = line(cells);
        self.bytes += text.len() + 1;
        if self.bytes > MOST_BYTES {
            return Err(Diagnostic::error(format!(
                "the script has output more than {} MiB",
                MOST_BYTES >> 20
            )));
        }
        self.rows.push(Row { text, columns: columns.clone(), span });
        Ok(())
    }

    pub fn text(&self) -> String {
        self.rows.iter().flat_map(|row| [&row.text, "\n"]).collect()
    }

    /// Tells of the first difference. Lines that are left over count only if the table `is_whole`.
    pub fn compare(&self, expected: &SourceFile, is_whole: bool) -> Result<(), Diagnostic> {
        let mut lines: Vec<_> = (lines(&expected.text))
            .map(|line| {
                (
                    line.end - expected.text[line.clone()].trim_ascii_start().len(),
                    expected.text[line].trim_ascii(),
                )
            })
            .collect();
        lines.truncate(
            lines.iter().rposition(|(_, text)| !text.is_empty()).map_or(0, |last| last + 1),
        );
        let mut wrong = (1..)
            .zip(self.rows.iter().zip(&lines))
            .filter(|(_, (row, (_, text)))| !matches(text, row.text.as_bytes()));
        if let Some((number, (row, &(start, text)))) = wrong.next() {
            let (part, error) = row.difference(number, text);
            let error = error.at(expected.span(start + part.start..start + part.end));
            return Err(match wrong.count() {
                0 => error,
                1 => error.help("1 more line differs"),
                count => error.help(format!("{count} more lines differ")),
            });
        }
        if let Some(row) = self.rows.get(lines.len()) {
            let (name, number) = (&expected.name, lines.len() + 1);
            return Err(Diagnostic::error(format!("{name} has no line {number} to compare with"))
                .at(row.span));
        }
        match lines.get(self.rows.len()).filter(|_| is_whole) {
            Some(&(start, text)) => Err(Diagnostic::error(format!(
                "line {} is expected, but is never output",
                self.rows.len() + 1
            ))
            .at(expected.span(start..start + text.len()))),
            None => Ok(()),
        }
    }
}

impl Row {
    /// The part of the expected line to blame, and the error.
    fn difference(&self, number: usize, expected: &[u8]) -> (std::ops::Range<usize>, Diagnostic) {
        let same = expected
            .iter()
            .zip(self.text.as_bytes())
            .take_while(|&(a, b)| matches(&[*a], &[*b]))
            .count();
        let bars = self.text.as_bytes()[..same].iter().filter(|&&byte| byte == b'|').count();
        let index = bars.clamp(1, self.columns.len()) - 1;
        let (wanted, found) = (cell(expected, index), cell(self.text.as_bytes(), index));
        let [is, was] = [&expected[wanted.clone()], &self.text.as_bytes()[found]].map(|cell| {
            match cell.trim_ascii() {
                [] => "nothing".into(),
                cell => shown(cell),
            }
        });
        let what = match is == was {
            true => format!("both have {is}, but the lines are laid out differently"),
            false => format!("expected {is}, but got {was}"),
        };
        let (name, header) =
            (&self.columns[index].place.text, line(self.columns.iter().map(Column::heading)));
        let rows =
            format!("columns   {header}\nexpected  {}\noutput    {}", shown(expected), self.text);
        let error =
            Diagnostic::error(format!("line {number}, column {} ({name}): {what}", index + 1));
        (wanted, error.also(self.span, "the line is output here").help(rows))
    }
}

fn line(cells: impl IntoIterator<Item = String>) -> String {
    cells.into_iter().fold("|".to_owned(), |line, cell| line + &cell + "|")
}

/// Where the cell of this index lies. A line that lacks it gives its end.
fn cell(line: &[u8], index: usize) -> std::ops::Range<usize> {
    let mut bars = (0..line.len()).filter(|&at| line[at] == b'|').skip(index);
    bars.next().map_or(line.len(), |bar| bar + 1)..bars.next().unwrap_or(line.len())
}

fn matches(expected: &[u8], found: &[u8]) -> bool {
    expected.len() == found.len() && expected.iter().zip(found).all(|(a, b)| a == b || *a == b'*')
}
