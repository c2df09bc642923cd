//! The parameters of a prototype, the arguments of a call, and the items of a list.

use foldhash::HashMap;
use tenon_source::{Diagnostic, Span, nearest, shown};

use super::definition::Macro;
use crate::asm::cursor::{Cursor, Word};

pub(super) struct Parameter {
    /// Without its `&`.
    pub name: Vec<u8>,
    pub default: Vec<u8>,
}

/// parameters = [parameter {"," parameter}], where parameter = "&" name ["=" default]
pub(super) fn parameters(mut cursor: Cursor) -> Result<Vec<Parameter>, Diagnostic> {
    // Anything else after MACRO is a comment, unless it looks like names that lack their `&`.
    let mut ahead = cursor;
    let is_name = ahead.word().is_name();
    let is_list = is_name && (ahead.peek() == Some(b',') || ahead.after_blanks().is_done());
    if cursor.peek() != Some(b'&') && !is_list {
        return Ok(Vec::new());
    }
    let (mut parameters, mut seen) = (Vec::new(), HashMap::default());
    for item in items(&mut cursor)? {
        let mut inside = Cursor::new(item.text, item.span);
        let (is_marked, name) = (inside.take(b'&'), inside.word());
        if !(is_marked && name.is_name() && (inside.take(b'=') || inside.peek().is_none())) {
            let error = Diagnostic::error("a parameter is written &NAME or &NAME=DEFAULT");
            return Err(error.at(item.span));
        }
        if let Some(first) = seen.insert(name.text, name.span) {
            let message = format!("two parameters are named &{}", shown(name.text));
            return Err(Diagnostic::error(message).at(name.span).also(first, "the first"));
        }
        parameters.push(Parameter { name: name.text.to_vec(), default: inside.rest().to_vec() });
    }
    Ok(parameters)
}

/// The value of each parameter in a call. arguments = [argument {"," argument}], where
/// argument = [name "="] text
pub(super) fn bind(called: &Macro, mut cursor: Cursor) -> Result<Vec<Vec<u8>>, Diagnostic> {
    let Macro { parameters, .. } = called;
    let mut given: Vec<Option<Word>> = vec![None; parameters.len()];
    // After a macro that takes nothing comes a comment.
    let arguments = if parameters.is_empty() { Vec::new() } else { items(&mut cursor)? };
    let (mut positions, mut by_name) = (0.., None);
    for argument in arguments {
        let mut inside = Cursor::new(argument.text, argument.span);
        inside.take(b'&');
        let name = inside.word();
        let (index, value) = if name.is_name() && inside.take(b'=') {
            let by_name: &HashMap<_, _> = by_name.get_or_insert_with(|| {
                parameters.iter().map(|parameter| &parameter.name[..]).zip(0..).collect()
            });
            let index = by_name.get(name.text).ok_or_else(|| unknown(called, name))?;
            (*index, Word { text: inside.rest(), span: argument.span })
        } else {
            let position = positions.next().unwrap_or_default();
            if argument.text.is_empty() {
                continue;
            }
            (position, argument)
        };
        let slot = given.get_mut(index).ok_or_else(|| too_many(called, argument.span))?;
        if let Some(first) = slot.replace(value) {
            let message = format!("&{} is given twice", shown(&parameters[index].name));
            return Err(Diagnostic::error(message).at(value.span).also(first.span, "first here"));
        }
    }
    let value = |(given, parameter): (Option<Word>, &Parameter)| {
        given.map_or(&parameter.default[..], |word| word.text).to_vec()
    };
    Ok(given.into_iter().zip(parameters).map(value).collect())
}

/// The items of `(a,b,c)`. Any other text is one item, and no text is none.
pub(super) fn list(value: &[u8]) -> Vec<&[u8]> {
    let inside = value.strip_prefix(b"(").and_then(|rest| rest.strip_suffix(b")"));
    let split = inside.and_then(|inside| {
        let mut cursor = Cursor::over(inside).after_blanks();
        items(&mut cursor).ok().filter(|_| cursor.after_blanks().peek().is_none())
    });
    match split {
        Some(items) => items.iter().map(|item| item.text).collect(),
        None => Vec::from_iter(Some(value).filter(|value| !value.is_empty())),
    }
}

/// Takes texts with commas between them, up to a blank that is not beside a comma.
fn items<'a>(cursor: &mut Cursor<'a>) -> Result<Vec<Word<'a>>, Diagnostic> {
    let mut items = Vec::new();
    while !cursor.is_done() {
        let start = *cursor;
        while cursor.peek().is_some_and(|byte| !b",;".contains(&byte)) && !{ *cursor }.skip_blanks()
        {
            skip_unit(cursor)?;
        }
        items.push(cursor.word_since(start));
        if !cursor.take_comma() {
            break;
        }
    }
    Ok(items)
}

/// Passes one byte, or all of a quoted text or of a text in parentheses.
pub(super) fn skip_unit(cursor: &mut Cursor) -> Result<(), Diagnostic> {
    let (start, mut depth, mut quotes) = (cursor.span(), 0usize, Quotes::default());
    while let Some(byte) = cursor.peek() {
        match byte {
            b'(' if !quotes.is_open() => depth += 1,
            b')' if !quotes.is_open() => depth = depth.saturating_sub(1),
            _ => {}
        }
        quotes.advance(cursor);
        if depth == 0 && !quotes.is_open() {
            return Ok(());
        }
    }
    let missing = if quotes.is_open() { "quote" } else { "parenthesis" };
    Err(Diagnostic::error(format!("the closing {missing} is missing")).at(start))
}

/// Follows a line into its quoted texts and out of them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Quotes {
    #[default]
    Outside,
    Single,
    Double,
}

impl Quotes {
    pub fn is_open(self) -> bool {
        self != Quotes::Outside
    }

    /// Passes a quote, an escape or else one byte.
    pub fn advance(&mut self, cursor: &mut Cursor) {
        let toggled = |kind| if *self == kind { Quotes::Outside } else { kind };
        if *self != Quotes::Double && cursor.take_quote() {
            *self = toggled(Quotes::Single);
        } else if *self != Quotes::Single && cursor.take(b'"') {
            *self = toggled(Quotes::Double);
        } else {
            let is_escape = *self == Quotes::Double && matches!(cursor.rest(), [b'\\', _, ..]);
            cursor.advance(1 + usize::from(is_escape));
        }
    }
}

#[cold]
fn unknown(called: &Macro, name: Word) -> Diagnostic {
    let names = called.parameters.iter().map(|parameter| &parameter.name[..]);
    Diagnostic::error(format!("{} has no parameter &{}", shown(&called.name), shown(name.text)))
        .at(name.span)
        .also(called.span, "defined here")
        .did_you_mean(nearest(name.text, names))
}

#[cold]
fn too_many(called: &Macro, span: Span) -> Diagnostic {
    let (name, count) = (shown(&called.name), called.parameters.len());
    Diagnostic::error(format!("this is one argument too many: {name} takes {count}"))
        .at(span)
        .also(called.span, "defined here")
        .help("a list goes in parentheses, as in (A,B)")
}
