//! One call's parameters and variables, and how they are put into the text of its body.

use foldhash::HashMap;
use tenon_source::{Diagnostic, Span, grouped, lines, shown};

use super::arguments::{Quotes, list};
use super::arithmetic::{Condition, operand_value, whole_value};
use super::definition::{Macro, Names};
use crate::asm::cursor::{Cursor, Word};

/// How many lines of bodies the calls of one file go through, and how many bytes they handle.
const MAX_LINES: usize = 2_000_000;
const MAX_BYTES: usize = 128 << 20;
/// How many subscripts may lie inside one another.
const MAX_SUBSCRIPTS: u32 = 20;

const ARROWS: [&str; 2] = ["->", "→"];
const COUNT_ITEMS: &[u8] = b"%NITEMS(&";

/// The work that has been done on a file's macros.
#[derive(Default)]
pub(super) struct Budget {
    lines: usize,
    bytes: usize,
}

impl Budget {
    pub fn spend(&mut self, lines: usize, bytes: usize) -> Result<(), Diagnostic> {
        (self.lines, self.bytes) = (self.lines + lines, self.bytes + bytes);
        if !self.is_spent() {
            return Ok(());
        }
        let (lines, size) = (grouped(MAX_LINES as u64), MAX_BYTES >> 20);
        Err(Diagnostic::error(format!("the macros expand to over {lines} lines or {size} MiB")))
    }

    pub fn is_spent(&self) -> bool {
        self.lines > MAX_LINES || self.bytes > MAX_BYTES
    }
}

pub(super) struct Frame<'a> {
    pub called: &'a Macro,
    values: HashMap<&'a [u8], Vec<u8>>,
    /// What makes this call's `$` labels its own.
    prefix: String,
    /// The `&` names that were met and are nobody's.
    pub strays: Vec<Span>,
}

/// Where a text stands.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    /// In the definition of an inner macro, that macro's own names.
    inner: Option<&'a Names>,
    subscripts: u32,
}

impl<'a> Frame<'a> {
    /// `number` counts the calls before this one.
    pub fn new(called: &'a Macro, arguments: Vec<Vec<u8>>, number: usize) -> Frame<'a> {
        let variables = called.variables.iter().map(|name| (&name[..], b"0".to_vec()));
        let values = variables.chain(called.names().zip(arguments)).collect();
        // After ZZ the letters start again with a number, which no label's own name starts with.
        let letters = [number / 26 % 26, number % 26].map(|at| char::from(b'A' + at as u8));
        let round = Some(number / (26 * 26)).filter(|&round| round > 0);
        let prefix = String::from_iter(letters) + &round.map_or(String::new(), |n| n.to_string());
        Frame { called, values, prefix, strays: Vec::new() }
    }

    /// The lines in `span`, each with its replacements made. An error comes with its line.
    pub fn lines(
        &mut self,
        span: Span,
        inner: Option<&Names>,
        budget: &mut Budget,
    ) -> Result<Vec<u8>, (Diagnostic, Span)> {
        let text = self.called.cursor(span).rest();
        let mut out = Vec::with_capacity(text.len() + 16);
        for line in lines(text) {
            let [start, end] = [line.start, line.end].map(|at| span.start + at as u32);
            let cursor = Cursor::new(&text[line], Span { start, end });
            self.line(cursor, Context { inner, subscripts: 0 }, &mut out, budget)
                .map_err(|error| (error, cursor.after_blanks().span()))?;
            out.push(b'\n');
        }
        Ok(out)
    }

    pub fn set(&mut self, name: &[u8], span: Span, budget: &mut Budget) -> Result<(), Diagnostic> {
        let value = operand_value(&self.replaced(span, budget)?)?;
        if let Some(held) = self.values.get_mut(name) {
            *held = value.to_string().into_bytes();
        }
        Ok(())
    }

    pub fn holds(&mut self, test: &Condition, budget: &mut Budget) -> Result<bool, Diagnostic> {
        test.holds(&self.replaced(test.left, budget)?, &self.replaced(test.right, budget)?)
    }

    fn replaced(&mut self, span: Span, budget: &mut Budget) -> Result<Vec<u8>, Diagnostic> {
        let mut out = Vec::new();
        self.line(self.called.cursor(span), Context::default(), &mut out, budget)?;
        Ok(out)
    }

    fn line(
        &mut self,
        mut cursor: Cursor,
        context: Context,
        out: &mut Vec<u8>,
        budget: &mut Budget,
    ) -> Result<(), Diagnostic> {
        budget.spend(1, cursor.rest().len())?;
        self.text(&mut cursor, context, out, budget)?;
        out.extend_from_slice(cursor.rest());
        Ok(())
    }

    /// Goes on up to a marked comment, or to the end of a subscript.
    fn text(
        &mut self,
        cursor: &mut Cursor,
        context: Context,
        out: &mut Vec<u8>,
        budget: &mut Budget,
    ) -> Result<(), Diagnostic> {
        let (mut quotes, mut is_after_blank) = (Quotes::default(), true);
        while let Some(byte) = cursor.peek() {
            let is_comment = is_after_blank && !quotes.is_open() && cursor.is_done();
            if is_comment || (byte == b']' && context.subscripts > 0) {
                break;
            }
            is_after_blank = byte <= b' ';
            if matches!(byte, b'&' | b'%') && self.reference(cursor, context, out, budget)? {
                continue;
            }
            let (start, word) = (*cursor, cursor.word());
            let is_label = word.is_name() && (word.text != b"$" || cursor.peek() == Some(b'&'));
            if word.text.is_empty() {
                quotes.advance(cursor);
            } else if byte == b'$' && is_label && !quotes.is_open() && context.inner.is_none() {
                out.extend([b"$", self.prefix.as_bytes(), &word.text[1..]].concat());
                continue;
            }
            out.extend_from_slice(cursor.word_since(start).text);
        }
        Ok(())
    }

    /// reference = "&&" | "&" name ["[" sum "]"] ["->"] | "%NITEMS(&" name ")"
    ///
    /// Says whether there was one for this call to replace.
    fn reference(
        &mut self,
        cursor: &mut Cursor,
        context: Context,
        out: &mut Vec<u8>,
        budget: &mut Budget,
    ) -> Result<bool, Diagnostic> {
        if cursor.take_text("&&") {
            out.extend_from_slice(if context.inner.is_some() { b"&&" } else { b"&" });
            return Ok(true);
        }
        let mut ahead = *cursor;
        let is_count = ahead
            .rest()
            .get(..COUNT_ITEMS.len())
            .is_some_and(|it| it.eq_ignore_ascii_case(COUNT_ITEMS));
        if is_count {
            ahead.advance(COUNT_ITEMS.len() - 1);
        }
        let Some(name) = name(&mut ahead) else { return Ok(false) };
        let is_known = self.values.contains_key(name.text);
        if context.inner.is_some_and(|own| own.contains(name.text) || !is_known) {
            return Ok(false);
        }
        self.strays.extend((!is_known).then_some(name.span));
        if is_count && !ahead.take(b')') {
            return Err(Diagnostic::error("%NITEMS takes one parameter, as in %NITEMS(&LIST)"));
        }
        let subscript = ahead.take(b'[').then(|| self.subscript(&mut ahead, context, budget));
        let value = self.values.get(name.text).map_or(&b"0"[..], |value| value);
        budget.spend(0, value.len())?;
        match subscript.transpose()? {
            Some(index) => out.extend_from_slice(item(name, value, index)?),
            None if is_count => out.extend(list(value).len().to_string().bytes()),
            None => out.extend_from_slice(value),
        }
        ARROWS.iter().any(|arrow| ahead.take_text(arrow));
        *cursor = ahead;
        Ok(true)
    }

    fn subscript(
        &mut self,
        cursor: &mut Cursor,
        context: Context,
        budget: &mut Budget,
    ) -> Result<i64, Diagnostic> {
        if context.subscripts == MAX_SUBSCRIPTS {
            return Err(Diagnostic::error(format!("subscripts nest over {MAX_SUBSCRIPTS} deep")));
        }
        let (mut text, subscripts) = (Vec::new(), context.subscripts + 1);
        self.text(cursor, Context { subscripts, ..context }, &mut text, budget)?;
        if !cursor.take(b']') {
            return Err(Diagnostic::error("the closing ] is missing"));
        }
        whole_value(&text)
    }
}

/// Takes `&` and a name. To the assembler the printed arrow is a letter, but here it ends the name.
fn name<'a>(cursor: &mut Cursor<'a>) -> Option<Word<'a>> {
    let start = cursor.take(b'&').then_some(*cursor)?;
    let word = { start }.word().text;
    let arrow = (0..word.len()).find(|&at| word[at..].starts_with(ARROWS[1].as_bytes()));
    cursor.advance(arrow.unwrap_or(word.len()));
    Some(cursor.word_since(start)).filter(Word::is_name)
}

fn item<'a>(name: Word, value: &'a [u8], index: i64) -> Result<&'a [u8], Diagnostic> {
    let items = list(value);
    usize::try_from(index - 1).ok().and_then(|at| items.get(at).copied()).ok_or_else(|| {
        let (name, count) = (shown(name.text), items.len());
        Diagnostic::error(format!("&{name} has no item {index}: it has {count}, counted from 1"))
    })
}
