//! The words that could stand at the cursor.

use std::ops::Range;

use foldhash::HashSet;
use tenon_source::survey::{Scope, TokenKind};

use super::index::{Home, Surveyed, SymbolId};
use super::{Index, Language};

pub struct Completions {
    /// What has been typed of the word.
    pub range: Range<usize>,
    pub items: Vec<Completion>,
}

pub struct Completion {
    pub text: String,
    pub kind: TokenKind,
    pub meaning: Option<String>,
}

impl Index {
    /// The program's own names come before the language's. Only so many are given as `most` says,
    /// of those that have the letters typed so far, in their order.
    pub fn complete(&self, number: usize, offset: usize, most: usize) -> Completions {
        let (file, language) = (&self.files[number], self.language);
        let text = &file.file.text;
        let is_in_word = |c: &&u8| {
            c.is_ascii_alphanumeric() || matches!(c, b'_' | 0x80..) || language.marks().contains(c)
        };
        let range = offset - text[..offset].iter().rev().take_while(is_in_word).count()..offset;
        let typed = &text[range.clone()];
        let Some(is_wanted) = self.expected(file, range.start, offset) else {
            return Completions { range, items: Vec::new() };
        };
        let (own, is_member) = match &file.ic {
            Some(reading) => of_ic(reading, range.start),
            None => (self.visible(number, range.start).map(plain).collect(), false),
        };
        let is_lower_case = typed.first().is_some_and(u8::is_ascii_lowercase);
        let words = language.vocabulary().into_iter().map(|(word, kind)| match language {
            Language::Sic if is_lower_case => plain((word.to_ascii_lowercase(), kind)),
            _ => plain((word, kind)),
        });
        let mut seen = HashSet::default();
        let mut items: Vec<_> = (own.into_iter().chain(words.filter(|_| !is_member)))
            .filter(|it| is_wanted(it.kind) && has_in_order(it.text.as_bytes(), typed))
            .filter(|it| seen.insert(it.text.clone()))
            .collect();
        let starts_so = |word: &str| {
            word.as_bytes().get(..typed.len()).is_some_and(|it| it.eq_ignore_ascii_case(typed))
        };
        items.sort_by_key(|it| {
            (!starts_so(&it.text), if typed.is_empty() { 0 } else { it.text.len() })
        });
        items.truncate(most);
        for item in &mut items {
            if matches!(item.kind, TokenKind::Instruction | TokenKind::Directive) {
                item.meaning = language.meaning(item.text.as_bytes(), b"");
            }
        }
        Completions { range, items }
    }

    /// Which kinds of word may start at `start`. In a comment or a string, none may.
    fn expected(
        &self,
        file: &Surveyed,
        start: usize,
        cursor: usize,
    ) -> Option<fn(TokenKind) -> bool> {
        use TokenKind::*;
        let text = &file.file.text;
        let line_start =
            text[..start].iter().rposition(|c| b"\n\r".contains(c)).map_or(0, |end| end + 1);
        let last = file.tokens_in(0..cursor).last();
        if last.is_some_and(|it| matches!(it.kind, Comment | String) && cursor <= it.range.end) {
            return None;
        }
        let before = file.tokens_in(line_start..start);
        let mark = before.last().map_or(&[][..], |last| &text[last.range.clone()]);
        let statement =
            before.rsplit(|it| text[it.range.clone()] == *b";").next().unwrap_or_default();
        let is_head = statement.iter().all(|it| match it.kind {
            Label | Variable | Keyword | Comment => true,
            Number | Constant => self.language == Language::Sic,
            _ => matches!(&text[it.range.clone()], b":" | b"+"),
        });
        Some(match (self.language, mark) {
            (Language::Ic, _) => |_| true,
            (Language::Hack, b"@") => |kind| matches!(kind, Label | Variable | Constant),
            (Language::Hack, b"(") => |kind| kind == Variable,
            (Language::Hack, b";") => |kind| kind == Instruction,
            (Language::Hack, _) => |kind| kind == Keyword,
            (Language::Gnu, _) if text[..start].ends_with(b"%") => |kind| kind == Register,
            _ if is_head => |kind| matches!(kind, Instruction | Directive | Macro),
            (Language::Gnu, _) if !is_intel(file, start) => {
                |kind| !matches!(kind, Instruction | Directive | Macro | Register)
            }
            (Language::Nasm, _) => |kind| !matches!(kind, Instruction | Directive),
            _ => |kind| !matches!(kind, Instruction | Directive | Macro),
        })
    }

    /// The defined names that are in scope at `offset`, but for the one that is being typed there.
    fn visible(&self, number: usize, offset: usize) -> impl Iterator<Item = (String, TokenKind)> {
        let here = &self.files[number];
        let parents = self.open_labels(here, offset);
        self.occurrences().filter_map(move |(file, it)| {
            let is_visible = match self.symbols[it.symbol.0].home {
                _ if !it.defines => false,
                _ if std::ptr::eq(file, here) && file.token(it).range.start == offset => false,
                Home::Shared(_) => true,
                Home::Region { file, region } => {
                    let range = &self.files[file].survey.regions[region].range;
                    file == number && (range.start..=range.end).contains(&offset)
                }
                Home::Under(parent) => parents.contains(&parent),
            };
            is_visible.then(|| Some((file.spelling(it), self.kind(it)?)))?
        })
    }

    /// The labels that a local one at `offset` could be under.
    fn open_labels(&self, file: &Surveyed, offset: usize) -> Vec<SymbolId> {
        let before = &file.occurrences
            [..file.occurrences.partition_point(|it| it.range.start <= offset + 1)];
        let is_telling = |it: &&super::index::Occurrence| {
            let mention = file.mention(it);
            (mention.opens_scope && it.defines) || matches!(mention.scope, Scope::Under { .. })
        };
        let parent = |symbol: &SymbolId| match self.symbols[symbol.0].home {
            Home::Under(parent) => Some(parent),
            _ => None,
        };
        std::iter::successors(before.iter().rfind(is_telling).map(|it| it.symbol), parent).collect()
    }
}

fn plain((text, kind): (String, TokenKind)) -> Completion {
    Completion { text, kind, meaning: None }
}

/// With whether they follow a dot.
fn of_ic(reading: &tenon_ic::Reading, offset: usize) -> (Vec<Completion>, bool) {
    let (found, is_member) = reading.candidates(offset);
    let item = |it: &tenon_ic::Declaration| Completion {
        text: it.name.clone(),
        kind: it.kind.for_editors(),
        meaning: Some(it.description.clone()),
    };
    (found.into_iter().map(item).collect(), is_member)
}

fn is_intel(file: &Surveyed, offset: usize) -> bool {
    let words = file.tokens_in(0..offset).iter().map(|token| &file.file.text[token.range.clone()]);
    words.rev().find(|word| word.ends_with(b"_syntax")) == Some(b".intel_syntax")
}

fn has_in_order(word: &[u8], letters: &[u8]) -> bool {
    let mut rest = word.iter();
    letters.iter().all(|letter| rest.any(|c| c.eq_ignore_ascii_case(letter)))
}
