//! Hack for editors: the tokens and names of a text, and what an instruction does.

use std::ops::Range;

use tenon_source::survey::{Role, Scope, Survey, TokenKind, Vocabulary, words_of};

use crate::explanation::OUTCOMES;
use crate::instruction::{JUMPS, NAMED, PREDEFINED, Parts, Word, named};
use crate::scanner::{Item, Scanner, is_symbol, is_symbol_byte};

pub fn survey(text: &[u8]) -> Survey {
    let (mut survey, mut end) = (Survey::default(), 0);
    let (mut scanner, mut item) = (Scanner::new(text), Item::default());
    let comments = |survey: &mut Survey, gap| {
        Scanner::comments(text, gap).for_each(|range| survey.token(range, TokenKind::Comment));
    };
    while scanner.next(&mut item) {
        for word in &item.words {
            comments(&mut survey, end..word.start);
            let mut at = word.start;
            while at < word.end {
                let run = text[at..word.end].iter().take_while(|&&c| is_symbol_byte(c) || c > 127);
                end = at + run.count().max(1);
                add(&mut survey, item.text[0], &text[at..end], at..end);
                at = end;
            }
        }
    }
    comments(&mut survey, end..text.len());
    survey
}

/// Adds a word or a mark of an item that starts with `first`.
fn add(survey: &mut Survey, first: u8, word: &[u8], range: Range<usize>) {
    let kind = match (first, word) {
        (_, [b'0'..=b'9', ..]) => TokenKind::Number,
        (_, b"@") => TokenKind::Instruction,
        (b'@', _) if predefined(word).is_some() => TokenKind::Constant,
        (b'@', _) if is_symbol(word) => {
            survey.name(range, TokenKind::Variable, Role::Declaration, Scope::Program);
            return;
        }
        (b'(', _) if is_symbol(word) => {
            survey.name(range, TokenKind::Label, Role::Definition, Scope::Program);
            return;
        }
        (_, b".word") => TokenKind::Directive,
        _ if JUMPS.iter().any(|jump| *jump == word) => TokenKind::Instruction,
        _ if word.iter().all(|letter| b"ADM".contains(letter)) => TokenKind::Register,
        (_, &[mark]) if mark.is_ascii_punctuation() => TokenKind::Operator,
        _ => TokenKind::Name,
    };
    survey.token(range, kind);
}

fn predefined(name: &[u8]) -> Option<u16> {
    PREDEFINED.iter().find(|row| row.0.as_bytes() == name).map(|row| row.1)
}

/// The jumps are instructions, and the computations keywords.
pub fn vocabulary() -> Vocabulary {
    let computations = (0..NAMED).map(|index| Word(named(index).1)).filter(|word| !word.is_shift());
    words_of(TokenKind::Constant, PREDEFINED.map(|row| row.0))
        .chain(words_of(TokenKind::Instruction, JUMPS))
        .chain(words_of(TokenKind::Keyword, computations.map(|word| word.to_string())))
        .collect()
}

/// What the instruction on a line does.
pub fn meaning(line: &[u8]) -> Option<String> {
    let mut item = Item::default();
    Scanner::new(line).next(&mut item);
    if let [b'@', operand @ ..] = &item.text[..] {
        let value = predefined(operand).map(|value| format!(", which is {value}"));
        return Some(format!("Sets A to {}{}.", operand.escape_ascii(), value.unwrap_or_default()));
    }
    let word = Word::parse(&item.text)?;
    let Parts { destination, computation, jump } = word.parts()?;
    let stores: Vec<_> = destination.chars().map(String::from).collect();
    let stores = (!stores.is_empty()).then(|| format!(" Stores it in {}.", stores.join(" and ")));
    let jumps = match OUTCOMES[usize::from(word.condition())] {
        _ if jump.is_empty() => String::new(),
        "" => " Jumps to the address in A.".into(),
        outcome => format!(" Jumps to the address in A if the result {outcome}."),
    };
    let memory = if word.reads_m() || word.writes_m() { " M is RAM[A]." } else { "" };
    Some(format!("Computes {computation}.{}{jumps}{memory}", stores.unwrap_or_default()))
}
