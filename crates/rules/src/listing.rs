//! An assembly shown to its author: as a listing, and line by line with the rules that matched.

use std::fmt::Write;

use tenon_core::{BitField, Encoding, Explanation, Listed, Lister};
use tenon_source::{SourceFile, Sources, Span};

use crate::formats::{numbers, push_number};
use crate::{Argument, Assembly, Choice, Int, Kind, Piece, PieceKind, SymbolKind};

/// How many characters a row's words fill, unless one alone needs more.
const ROW_WIDTH: u64 = 24;
/// A longer address or word pushes its own line's source aside, and no other's.
const WIDEST_COLUMNS: usize = 60;
/// How many rows of one statement an explanation shows.
const MOST_ROWS: usize = 8;
/// A longer instruction is not taken apart.
const MOST_FIELD_BITS: u64 = 512;

impl Assembly {
    /// The source beside its addresses and words. The pieces must have been kept.
    pub fn listing(&self, main: &SourceFile, sources: &Sources) -> Vec<u8> {
        let digits = self.address_digits();
        let widths = self.pieces.iter().filter_map(|it| Some(self.rows(it, digits).next()?.len()));
        let mut lister = Lister::new(main, sources, widths.max().unwrap_or(0).min(WIDEST_COLUMNS));
        lister.statements(self.pieces.iter().map(|piece| Listed {
            span: piece.span,
            is_empty: piece.size == 0,
            rows: self.rows(piece, digits),
        }));
        let symbols = numbers(&self.program).map(|(name, symbol, value)| {
            let home = match symbol.kind {
                SymbolKind::Label => &self.program.bank(symbol.bank).name,
                _ => "constant",
            };
            (name.into_bytes(), format!("{:0digits$x}  {home}", value))
        });
        lister.symbols(symbols.collect());
        lister.text
    }

    /// Each statement, with the rule that it matched, that rule's arguments, and its words. The
    /// pieces and the choices must have been kept.
    pub fn explanation(&self, main: &SourceFile, sources: &Sources) -> Explanation {
        let (writer, digits) = (Explainer { main, sources }, self.address_digits());
        let (mut text, mut encodings) = (String::new(), Vec::new());
        for piece in &self.pieces {
            let (mut steps, mut fields) = (Vec::new(), Vec::new());
            if let Some(choice) = &piece.choice {
                writer.choice(&mut steps, choice, 0);
            }
            let mut rows = self.rows(piece, digits);
            let verb = if piece.kind == PieceKind::Label { "is" } else { "at" };
            steps.extend(rows.by_ref().take(MOST_ROWS).map(|row| format!("{verb} 0x{row}")));
            steps.extend(rows.next().map(|_| "...".into()));
            _ = writeln!(text, "{:>6}  {}", writer.line(piece.span), writer.text(piece.span));
            steps.iter().for_each(|step| _ = writeln!(text, "{:10}{step}", ""));
            if let (Some(choice), Some(offset)) = (&piece.choice, piece.offset)
                && piece.size <= MOST_FIELD_BITS
            {
                let bits = binary(&self.output.read(offset, piece.size as u32));
                let (parts, is_reversed) = writer.fields(choice, &bits).unwrap_or_default();
                steps.extend(is_reversed.then(|| "the fields are stored low byte first".into()));
                fields =
                    if parts.is_empty() { vec![BitField::of_bits("", bits, "")] } else { parts };
            }
            encodings.push(Encoding { span: piece.span, fields, steps });
        }
        let mut symbols = numbers(&self.program).peekable();
        text.extend(symbols.peek().map(|_| "\nSymbols\n\n"));
        for (name, symbol, value) in symbols {
            _ = writeln!(text, "{:>6}  {name} = {}", writer.line(symbol.span), number(value));
        }
        Explanation { text, encodings }
    }

    /// The addresses and words of one piece, as a listing has them.
    pub fn rows_of(&self, piece: &Piece) -> impl Iterator<Item = String> {
        self.rows(piece, 4)
    }

    fn address_digits(&self) -> usize {
        let bits = self.pieces.iter().map(|piece| piece.address.least_size()).max().unwrap_or(0);
        bits.div_ceil(4).clamp(4, 16) as usize
    }

    /// An address and the words from there on, in hexadecimal. What is not whole words is in
    /// binary, and its address may have `+` and a count of bits.
    fn rows(&self, piece: &Piece, digits: usize) -> impl Iterator<Item = String> {
        let bank = self.program.bank(piece.bank);
        let is_whole = [piece.position, piece.size].iter().all(|it| it.is_multiple_of(bank.unit));
        let (word, digit_bits, prefix) = if is_whole { (bank.unit, 4, "") } else { (16, 1, "0b") };
        let row_bits = word * (ROW_WIDTH / (word.div_ceil(digit_bits) + 1)).max(1);
        (0..piece.size.div_ceil(row_bits).max(1)).map(move |row| {
            let (start, end) = (row * row_bits, piece.size.min((row + 1) * row_bits));
            let position = piece.position + start;
            let mut text = format!("{:0digits$x}", bank.address(position));
            if !position.is_multiple_of(bank.unit) {
                _ = write!(text, "+{}", position % bank.unit);
            }
            for at in (start..end).step_by(word as usize) {
                _ = write!(text, "{}{prefix}", if at == start { "  " } else { " " });
                let offset = piece.offset.unwrap_or(0) + at;
                push_number(&mut text, &self.output, offset, word.min(end - at), digit_bits);
            }
            text
        })
    }
}

struct Explainer<'a> {
    main: &'a SourceFile,
    sources: &'a Sources,
}

impl Explainer<'_> {
    fn choice(&self, steps: &mut Vec<String>, choice: &Choice, indent: usize) {
        let (pattern, line) = (self.text(choice.rule), self.line(choice.rule));
        let line = if line.contains(':') { line } else { format!("line {line}") };
        steps.push(format!("{:indent$}matches `{pattern}` ({line})", ""));
        for argument in &choice.arguments {
            let value = match &argument.value {
                Some(Kind::Int(int)) if argument.choice.is_some() => encoding(int),
                Some(Kind::Int(int)) => number(int),
                Some(Kind::Bool(truth)) => truth.to_string(),
                Some(other) => other.described().into(),
                None => "not used".into(),
            };
            steps.push(format!("{:indent$}{} is `{}`: {value}", "", argument.name, argument.text));
            if let Some(inner) = &argument.choice {
                self.choice(steps, inner, indent + 2);
            }
        }
    }

    /// The operands of the rule's last `@`, if `bits` are those or their bytes reversed, as `$le`
    /// leaves them. With them, whether they are reversed.
    fn fields(&self, choice: &Choice, bits: &str) -> Option<(Vec<BitField>, bool)> {
        let join = choice.join.as_ref()?;
        if join.value.size()? as usize != bits.len() {
            return None;
        }
        let joined = binary(&join.value);
        let is_reversed = joined != bits;
        if is_reversed && !joined.as_bytes().chunks(8).rev().eq(bits.as_bytes().chunks(8)) {
            return None;
        }
        let field = |(span, value): &(Span, Int)| {
            let (name, bits) = (self.text(*span), binary(value));
            let is_own = |it: &&Argument| {
                it.name == name && matches!(&it.value, Some(Kind::Int(own)) if binary(own) == bits)
            };
            let argument = choice.arguments.iter().find(is_own);
            let inner = argument.and_then(|it| self.fields(it.choice.as_ref()?, &bits));
            let parts = inner.filter(|inner| !inner.1).unwrap_or_default().0;
            let meaning = argument.map(|it| it.text.clone()).unwrap_or_default();
            BitField { name, bits, meaning, parts }
        };
        Some((join.parts.iter().map(field).collect(), is_reversed))
    }

    /// One outside the main file has its file's name.
    fn line(&self, span: Span) -> String {
        match self.sources.line_of(span) {
            Some((file, line)) if file == self.main.name => line.to_string(),
            Some((file, line)) => format!("{file}:{line}"),
            None => "-".into(),
        }
    }

    fn text(&self, span: Span) -> String {
        String::from_utf8_lossy(self.sources.text(span))
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// In decimal and hexadecimal where they differ. Decimal is slow and of no use for a long number.
pub fn number(int: &Int) -> String {
    match int.small() {
        Some(small @ ..10) => small.to_string(),
        Some(small) => format!("{small} ({small:#x})"),
        None => format!("{int:#x}"),
    }
}

/// As a literal of the same size.
fn encoding(int: &Int) -> String {
    let Some(size @ 1..) = int.size() else { return number(int) };
    let (prefix, digit_bits) = if size.is_multiple_of(4) { ("0x", 4) } else { ("0b", 1) };
    prefix.to_owned() + &digits(int, digit_bits)
}

fn binary(int: &Int) -> String {
    digits(int, 1)
}

/// All the digits of a number that has a size.
fn digits(int: &Int, digit_bits: u64) -> String {
    let (mut text, mut bits) = (String::new(), crate::Bits::default());
    if let Some(size) = int.size() {
        bits.write(0, int);
        push_number(&mut text, &bits, 0, size.into(), digit_bits);
    }
    text
}
