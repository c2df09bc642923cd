//! Works out what a wrong item was meant to be, and says how Hack writes that.

use std::ops::Range;

use tenon_source::{Diagnostic, nearest, shown};

use crate::instruction::{JUMPS, Word, computation, destination, jump, split_at_mark};
use crate::scanner::{Item, is_symbol, is_symbol_byte};

/// The part of an item's text to blame, and the error.
type Advice = (Range<usize>, Diagnostic);

const SYMBOL_RULE: &str =
    "a symbol has letters, digits and _ . $ : and does not start with a digit";
const ONE_ITEM: &str = "each instruction and each label has a line of its own";
const COMMENTS: &str = "a comment starts with //";
const ALL_COMPUTATIONS: &str = "Hack computes 0 1 -1, x !x -x x+1 x-1 for x = A, D or M, and D+y D-y y-D D&y D|y for y = A or M";

/// What people type, and what Hack has for it.
#[rustfmt::skip]
const SLIPS: [(&str, &str); 11] = [
    ("~", "!"), ("&&", "&"), ("||", "|"), ("<<1", "<<"), (">>1", ">>"), ("=+", "="),
    (",J", ";J"), (":J", ";J"), ("=J", ";J"), ("O;J", "0;J"), (",", ""),
];

pub fn explain(item: &Item) -> Advice {
    let text = &item.text[..];
    if let Some(at) = text.iter().position(|&byte| byte == b'#' || byte == b'\\')
        && (at == 0 || item.gap_in(at - 1..at + 1).is_some())
    {
        return advice(at..text.len(), "this is not a comment in Hack", COMMENTS);
    }
    match text {
        [b';' | b'/' | b'*', ..] if jump(&text[1..]).is_none() => {
            advice(0..text.len(), "this is not an instruction or a comment", COMMENTS)
        }
        _ if let Some(advice) = foreign_character(text) => advice,
        [b'@', ..] => constant(item),
        [b'(', ..] => label(item),
        _ if text.starts_with(b".word") => {
            advice(0..text.len(), ".word takes 16 binary digits", "write .word 0b1110000001010000")
        }
        _ if let Some(name) = intended_label(text) => advice(
            0..text.len(),
            "a label stands in parentheses",
            format!("write ({})", shown(name)),
        ),
        _ => compute(text),
    }
}

/// The name in `(NAME`, `(NAME) and more` or `NAME:`.
pub fn intended_label(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'(', rest @ ..] => Some(split_at_mark(rest, b')').0),
        [name @ .., b':'] => Some(name),
        _ => None,
    }
    .filter(|name| is_symbol(name))
}

fn advice(part: Range<usize>, message: impl Into<String>, help: impl Into<String>) -> Advice {
    (part, Diagnostic::error(message).help(help))
}

fn foreign_character(text: &[u8]) -> Option<Advice> {
    let at = text.iter().position(|byte| !byte.is_ascii_graphic())?;
    let Some(found) = text[at..].utf8_chunks().next()?.valid().chars().next() else {
        let message = format!("the byte {:#04X} is not ASCII", text[at]);
        return Some(advice(at..at + 1, message, "only a comment may hold such text"));
    };
    let help = match found {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => "write the plain minus sign, -",
        '\0' => "if the file is UTF-16, save it as UTF-8",
        _ => "outside comments, Hack is written in ASCII",
    };
    let message = format!("`{}` (U+{:04X}) cannot stand here", found.escape_debug(), found as u32);
    Some(advice(at..at + found.len_utf8(), message, help))
}

fn constant(item: &Item) -> Advice {
    let (part, operand) = (1..item.text.len(), String::from_utf8_lossy(&item.text[1..]));
    let written = shown(&item.text[1..]);
    let digits = operand.strip_prefix(['-', '+']).unwrap_or(&operand);
    let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    if operand.is_empty() {
        advice(0..1, "@ needs a number or a symbol", "write @21 or @name")
    } else if let Some(value) = other_base(&operand) {
        advice(part, "numbers are decimal in Hack", how_to_load(value))
    } else if is_number && item.gap_in(part.clone()).is_none() {
        let message = format!("@ takes 0 to 32767 with no sign, and not {written}");
        advice(part, message, how_to_load(operand.parse().unwrap_or(i64::MAX)))
    } else {
        name(item, part)
    }
}

fn other_base(text: &str) -> Option<i64> {
    let (radix, digits) = match text.split_at_checked(2)? {
        ("0x" | "0X", digits) => (16, digits),
        ("0b" | "0B", digits) => (2, digits),
        _ => return None,
    };
    i64::from_str_radix(digits, radix).ok()
}

fn how_to_load(value: i64) -> String {
    match value {
        -1 | 65535 => "write A=-1".into(),
        0..=32767 => format!("write @{value}"),
        -32767..0 => format!("write @{} and then A=-A", -value),
        -32768 | 32768..65535 => format!("write @{} and then A=!A", !(value as u16)),
        _ => "a word has only 16 bits".into(),
    }
}

fn label(item: &Item) -> Advice {
    let text = &item.text[..];
    match split_at_mark(&text[1..], b')') {
        ([], _) => advice(0..text.len(), "this label has no name", "write (NAME)"),
        (name, None) if is_symbol(name) => {
            advice(0..text.len(), "this label is not closed", format!("write ({})", shown(name)))
        }
        (name, Some(rest @ [_, ..])) if is_symbol(name) => {
            let help = if rest.len() == 1 { "remove it" } else { ONE_ITEM };
            advice(name.len() + 2..text.len(), "nothing may follow a label", help)
        }
        (inside, _) => name(item, 1..inside.len() + 1),
    }
}

/// Why this part of an item is not a symbol.
fn name(item: &Item, part: Range<usize>) -> Advice {
    let text = &item.text[part.clone()];
    let stray = text.iter().position(|&byte| !is_symbol_byte(byte)).map(|at| part.start + at);
    let gap = item.gap_in(part.start..stray.unwrap_or(part.end));
    match (gap, stray) {
        (Some(at), _) => {
            advice(at..part.end, "a symbol or number cannot have a blank in it", ONE_ITEM)
        }
        (None, Some(at)) => {
            let found = char::from(item.text[at]);
            let message = format!("`{found}` cannot be part of a symbol or number");
            let (part, error) = advice(at..at + 1, message, SYMBOL_RULE);
            match found {
                '-' => (part, error.help("write _ in a name; to subtract, compute in D")),
                '+' | '*' | '[' => (part, error.help("Hack has no expressions: compute in D")),
                ';' | '/' => (part, error.help(COMMENTS)),
                _ => (part, error),
            }
        }
        (None, None) => advice(part, format!("{} starts with a digit", shown(text)), SYMBOL_RULE),
    }
}

fn compute(text: &[u8]) -> Advice {
    let (whole, capitals) = (0..text.len(), text.to_ascii_uppercase());
    if Word::parse(&capitals).is_some() {
        return advice(whole, "mnemonics are upper case", format!("write {}", shown(&capitals)));
    }
    if let Some(mended) = mended(&capitals) {
        let message = format!("{} is not an instruction", shown(text));
        return advice(whole, message, format!("write {mended}"));
    }
    let (left, start) = match split_at_mark(split_at_mark(text, b';').0, b'=') {
        (left, Some(_)) => (Some(left), left.len() + 1),
        (_, None) => (None, 0),
    };
    let (middle, right) = split_at_mark(&text[start..], b';');
    let end = start + middle.len();
    match left {
        Some(left) if destination(left).is_none() => wrong_destination(left),
        None if right.is_none() && middle.len() > 3 && !middle.iter().any(is_operator) => advice(
            whole,
            "this is not an instruction",
            "an instruction is @value or dest=comp;jump, and a label is (NAME)",
        ),
        _ if middle.is_empty() => advice(whole, "the computation is missing", ALL_COMPUTATIONS),
        _ if computation(middle).is_none() => {
            let help = instead_of(&shown(middle), &shown(left.unwrap_or(b"D")));
            advice(start..end, format!("Hack cannot compute {}", shown(middle)), help)
        }
        _ => wrong_jump(right.unwrap_or_default(), end + 1),
    }
}

/// The instruction that a habit from another language stands for.
fn mended(text: &[u8]) -> Option<String> {
    const LONGEST_SLIP: usize = 40;
    let text = str::from_utf8(text).ok().filter(|text| text.len() <= LONGEST_SLIP)?;
    let (first, rest) = text.split_at_checked(1)?;
    let guess = match rest.as_bytes() {
        b"++" | b"--" => format!("{first}={first}{}1", &rest[..1]),
        [b'+' | b'-' | b'&' | b'|', b'=', ..] => {
            format!("{first}={first}{}{}", &rest[..1], &rest[2..])
        }
        _ if text.trim_start_matches(';') == "JMP" => "0;JMP".into(),
        _ if jump(text.trim_start_matches(';').as_bytes()).is_some() => {
            format!("D;{}", text.trim_start_matches(';'))
        }
        _ => (SLIPS.iter())
            .fold(text.trim_end_matches(';').into(), |text: String, (a, b)| text.replace(a, b)),
    };
    Word::parse(guess.as_bytes()).map(|_| guess)
}

fn is_operator(byte: &u8) -> bool {
    b"+-&|*/".contains(byte)
}

fn wrong_destination(letters: &[u8]) -> Advice {
    let (part, name) = (0..letters.len(), shown(letters));
    let help = if letters.is_empty() {
        return advice(0..1, "there is no destination before =", "write A, D or M, or drop the =");
    } else if letters.iter().all(|letter| b"ADM".contains(letter)) {
        "name each of A, D and M at most once".into()
    } else if is_symbol(letters) {
        format!("only A, D and M are: to store in a variable, write @{name} and then M=...")
    } else {
        "a destination is one or more of A, D and M".into()
    };
    advice(part, format!("{name} is not a destination"), help)
}

fn wrong_jump(name: &[u8], start: usize) -> Advice {
    let error = Diagnostic::error(format!("{} is not a jump", shown(name)));
    let error = match name.split_at_checked(3) {
        Some((first, rest)) if jump(first).is_some() && is_symbol(rest) => {
            error.help(format!("a jump goes to A: write @{} on the line before", shown(rest)))
        }
        _ if !name.starts_with(b"J") && !name.starts_with(b"j") => error.help(COMMENTS),
        _ => error.did_you_mean(match &name.to_ascii_uppercase()[..] {
            b"JZ" | b"JE" | b"JEZ" => Some("JEQ".into()),
            b"JNZ" | b"JNEQ" => Some("JNE".into()),
            _ => nearest(name, JUMPS.map(|name| &name[..])),
        }),
    };
    (start..start + name.len(), error.help("the jumps are JGT JEQ JGE JLT JNE JLE JMP"))
}

/// What to write for a computation that the ALU lacks, whose result was to go `to` there.
fn instead_of(text: &str, to: &str) -> String {
    let is_number = |text: &str| text.parse::<u16>().is_ok_and(|number| number <= 32767);
    let is_register = |text: &str| matches!(text, "A" | "D" | "M");
    let is_name = |text: &str| is_symbol(text.as_bytes()) && !is_register(text);
    // `@` spoils the address of M, so a value on its way to M has to wait in D.
    let in_two_steps = |operand: &str, computation: String| match to.contains('M') {
        true => {
            format!("write @{operand} and D={computation}, then set A to the address and {to}=D")
        }
        false => format!("write @{operand} and then {to}={computation}"),
    };
    let (left, operator, right) = match text.find(['+', '-', '&', '|', '*', '/', '%', '^']) {
        Some(at) => (&text[..at], &text[at..=at], &text[at + 1..]),
        None => (text, "", ""),
    };
    match (left, operator, right) {
        ("", "*" | "/" | "%" | "^", _) => ALL_COMPUTATIONS.into(),
        (_, "*", _) => "there is no multiplication: add in a loop".into(),
        (_, "/" | "%", _) => "there is no division: subtract in a loop".into(),
        (_, "^", _) => "there is no exclusive or: x^y is (x|y)&!(x&y), in several steps".into(),
        (_, "", _) if is_number(left) => in_two_steps(left, "A".into()),
        (_, "", _) if is_name(left) => in_two_steps(left, "M".into()),
        ("", "-", _) if is_number(right) => in_two_steps(right, "-A".into()),
        ("D", _, _) if is_number(right) => in_two_steps(right, format!("D{operator}A")),
        ("D", _, _) if is_name(right) => in_two_steps(right, format!("D{operator}M")),
        ("A" | "M", _, _) if is_number(right) => {
            format!("write D={left}, then @{right} and D=D{operator}A, and go on from D")
        }
        ("A" | "M", _, "A" | "M") => {
            format!("one operand must be D: write D={left} and then {to}=D{operator}{right}")
        }
        ("D", _, "D") => format!("one operand must be A or M: write A=D and then D=D{operator}A"),
        _ => ALL_COMPUTATIONS.into(),
    }
}
