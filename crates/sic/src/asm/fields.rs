//! Finds the label and the mnemonic of a line.
//!
//! By the book a label starts in column 1 and a mnemonic does not. Real files break both rules, and
//! a label may spell a mnemonic, so the first two words are weighed together.

use tenon_source::{Diagnostic, lines, nearest, shown};

use super::cursor::{Cursor, Word};
use super::keyword::{Directive, Keyword};

/// What people write in column 1 for "no label".
pub(super) const NO_LABEL: [&[u8]; 5] = [b"-", b"--", b"**", b"***", b"~"];

#[derive(Default)]
pub(super) struct Fields<'a> {
    /// Whether the line starts with a number, as the book's figures do.
    pub is_numbered: bool,
    pub label: Option<Word<'a>>,
    pub mnemonic: Option<Mnemonic<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Mnemonic<'a> {
    pub word: Word<'a>,
    /// Whether `+` asks for format 4.
    pub is_extended: bool,
    /// Nothing for a word that is no mnemonic.
    pub keyword: Option<Keyword>,
}

/// How many of the first statements of a text have one of SIC's mnemonics. Other languages share a
/// few, such as `add`, so a small share counts as none. A program that opens with `START 0` or the
/// like counts as all of them more, whatever other machine's registers its labels spell.
pub fn evidence(text: &[u8]) -> usize {
    const STATEMENTS: usize = 50;
    let is_known = |line: &[u8]| {
        let mut cursor = Cursor::over(line);
        match split(&mut cursor, true) {
            Ok(fields) => fields.mnemonic.map(|mnemonic| mnemonic.keyword.is_some()),
            Err(_) => Some(false),
        }
    };
    // Where there are macros, most statements may be calls.
    let defines_macro = |line: &[u8]| {
        let keyword = split(&mut Cursor::over(line), true).ok().and_then(|it| it.mnemonic?.keyword);
        matches!(keyword, Some(Keyword::Directive(Directive::Macro)))
    };
    let has_macros = || lines(text).take(10 * STATEMENTS).any(|line| defines_macro(&text[line]));
    let statements = lines(text).filter_map(|line| is_known(&text[line])).take(STATEMENTS);
    let (known, all) =
        statements.fold((0, 0), |(known, all), is| (known + usize::from(is), all + 1));
    match 3 * known >= all || (known > 1 && has_macros()) {
        true if opens_with_start(text) => known + STATEMENTS,
        true => known,
        false => 0,
    }
}

fn opens_with_start(text: &[u8]) -> bool {
    let first = lines(text).find_map(|line| {
        let mut cursor = Cursor::over(&text[line]);
        let mnemonic = split(&mut cursor, true).ok()?.mnemonic?;
        Some((mnemonic.keyword, cursor.after_blanks().peek()))
    });
    matches!(first, Some((Some(Keyword::Directive(Directive::Start)), Some(b'0'..=b'9'))))
}

/// line = [number] [label [":"]] [["+"] mnemonic] rest
///
/// `may_be_lower_case` says whether a lower-case word in column 1 is likely to be a mnemonic.
#[inline(always)]
pub(super) fn split<'a>(
    cursor: &mut Cursor<'a>,
    may_be_lower_case: bool,
) -> Result<Fields<'a>, Diagnostic> {
    let mut fields = Fields::default();
    let mut is_indented = cursor.skip_blanks();
    if cursor.peek().is_some_and(|byte| byte.is_ascii_digit()) {
        skip_line_number(cursor)?;
        (fields.is_numbered, is_indented) = (true, false);
    }
    if cursor.is_done() {
        return Ok(fields);
    }
    let start = *cursor;
    let first = mnemonic(cursor);
    if !first.word.is_name() {
        *cursor = start;
        fields.mnemonic = after_punctuation(cursor, is_indented)?;
        return Ok(fields);
    }
    let has_colon = cursor.take(b':');
    let mut ahead = cursor.after_blanks();
    let is_label = match first.keyword {
        _ if first.is_extended => false,
        _ if has_colon => true,
        None if is_indented => mnemonic(&mut ahead).keyword.is_some(),
        None => true,
        Some(_) if is_indented => defines_a_name(ahead),
        Some(_) if first.word.has_lower_case() && !may_be_lower_case => true,
        Some(keyword) => spells_a_label(keyword, ahead),
    };
    if !is_label {
        fields.mnemonic = Some(first);
        return Ok(fields);
    }
    fields.label = Some(first.word);
    if !has_colon && !cursor.is_at_gap() && cursor.peek() != Some(b'+') {
        return Err(cursor
            .expected("a blank after the label")
            .help("a name is made of letters, digits, _ and $"));
    }
    cursor.skip_blanks();
    if !cursor.is_done() {
        let start = *cursor;
        let second = mnemonic(cursor);
        if !second.word.is_name() {
            return Err(not_a_statement(first.word, start));
        }
        fields.mnemonic = Some(second);
    }
    Ok(fields)
}

#[inline(always)]
fn mnemonic<'a>(cursor: &mut Cursor<'a>) -> Mnemonic<'a> {
    let mut is_extended = cursor.take(b'+');
    if is_extended && cursor.is_at_gap() {
        let mut ahead = cursor.after_blanks();
        let word = ahead.word();
        is_extended = !word.has_lower_case() && Keyword::find(word.text).is_some();
        if is_extended {
            cursor.skip_blanks();
        }
    }
    let word = cursor.word();
    Mnemonic { word, is_extended, keyword: Keyword::find(word.text) }
}

pub(super) fn skip_line_number(cursor: &mut Cursor) -> Result<(), Diagnostic> {
    let word = cursor.word();
    if !word.text.iter().all(u8::is_ascii_digit) {
        let message = format!("{} cannot be a label: it starts with a digit", shown(word.text));
        return Err(Diagnostic::error(message).at(word.span));
    }
    // In `10. LDA X` the dot belongs to the number, and must not make a comment of the rest.
    cursor.take(b'.');
    cursor.skip_blanks();
    Ok(())
}

/// A line that starts with a mark is a comment, unless the mark stands for "no label".
#[cold]
fn after_punctuation<'a>(
    cursor: &mut Cursor<'a>,
    is_indented: bool,
) -> Result<Option<Mnemonic<'a>>, Diagnostic> {
    let start = *cursor;
    let marks = cursor.rest().iter().take_while(|byte| byte.is_ascii_punctuation()).count();
    let mark = &cursor.rest()[..marks];
    cursor.advance(marks);
    cursor.skip_blanks();
    let next = mnemonic(cursor);
    let after_next = mnemonic(&mut cursor.after_blanks());
    match mark {
        _ if is_indented => Ok(None),
        _ if NO_LABEL.contains(&mark) && next.keyword.is_some() => Ok(Some(next)),
        [b'*' | b'#' | b'-' | b'=', ..] if is_prose(next) && is_prose(after_next) => Ok(None),
        _ => Err(start.expected("a label or a mnemonic").help("a comment starts with a dot")),
    }
}

/// Whether a word is anything but a mnemonic in capitals.
fn is_prose(candidate: Mnemonic) -> bool {
    candidate.keyword.is_none() || candidate.word.has_lower_case()
}

/// Whether what follows an indented mnemonic, as in `SUB RESW 1`, makes a label of it.
#[inline(always)]
fn defines_a_name(mut rest: Cursor) -> bool {
    if !matches!(rest.rest(), [b'R', b'E', b'S', ..] | [b'E', b'Q', b'U', ..]) {
        return false;
    }
    let keyword = Keyword::find(rest.word().text);
    matches!(keyword, Some(Keyword::Directive(Directive::Reserve(_) | Directive::Equate)))
        && rest.after_blanks().peek().is_some_and(|byte| byte.is_ascii_digit())
}

/// Whether a mnemonic in column 1 is a label, given what follows it.
fn spells_a_label(first: Keyword, mut rest: Cursor) -> bool {
    if rest.is_done() {
        return first.needs_operand();
    }
    let second = mnemonic(&mut rest);
    let Some(keyword) = second.keyword else { return second.is_extended };
    if rest.peek() == Some(b',') {
        return false;
    }
    let is_bare = rest.after_blanks().is_done();
    let is_end = |keyword| matches!(keyword, Keyword::Directive(Directive::End));
    // In `JSUB ADD`, `END START` and `J END` the second word is the operand.
    !(is_bare && (keyword.needs_operand() || (is_end(keyword) && !is_end(first))))
}

/// `word` stands where a label does, and what follows is no mnemonic.
#[cold]
fn not_a_statement(word: Word, rest: Cursor) -> Diagnostic {
    match nearest(word.text, Keyword::names()) {
        Some(_) => unknown_mnemonic(word),
        None => rest.expected("a mnemonic after the label"),
    }
}

#[cold]
pub(super) fn unknown_mnemonic(word: Word) -> Diagnostic {
    Diagnostic::error(format!("{} is not an instruction or a directive", shown(word.text)))
        .at(word.span)
        .did_you_mean(nearest(word.text, Keyword::names()))
}
