//! The names of a whole program: each symbol, and every place where one is written.

use std::ops::Range;
use std::sync::Arc;

use tenon_source::SourceFile;
use tenon_source::survey::{Mention, Scope, Survey, Token, TokenKind};

use super::resolve::resolve;
use super::{Language, Place};

pub struct Index {
    pub language: Language,
    pub(super) files: Vec<Surveyed>,
    pub(super) symbols: Vec<Symbol>,
}

pub(super) struct Surveyed {
    pub file: Arc<SourceFile>,
    /// The file that includes it, and the offset of that line.
    pub includer: Option<(usize, usize)>,
    pub survey: Survey,
    pub ic: Option<tenon_ic::Reading>,
    /// In the order of the text.
    pub occurrences: Vec<Occurrence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SymbolId(pub usize);

/// The set of names that a symbol is one of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Home {
    Shared(Scope),
    Region { file: usize, region: usize },
    Under(SymbolId),
}

pub(super) struct Symbol {
    pub home: Home,
    /// That of its first definition, if it has any.
    pub kind: Option<TokenKind>,
}

pub(super) struct Occurrence {
    /// The bare name.
    pub range: Range<usize>,
    /// An index into the survey's mentions.
    pub mention: usize,
    pub symbol: SymbolId,
    pub defines: bool,
    /// Whether it may stand for another symbol of the same name.
    pub is_doubtful: bool,
}

impl Index {
    /// Each file comes after the one that includes it, with that one's number and the line's offset.
    pub(super) fn new(
        language: Language,
        files: impl IntoIterator<Item = (Arc<SourceFile>, Option<(usize, usize)>)>,
    ) -> Index {
        let surveyed = |(file, includer)| {
            let (survey, ic) = language.survey(&file);
            Surveyed { file, includer, survey, ic, occurrences: Vec::new() }
        };
        let mut files: Vec<_> = files.into_iter().map(surveyed).collect();
        let symbols = resolve(&mut files);
        Index { language, files, symbols }
    }

    /// The files, in the order of the numbers that they are asked about by.
    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.files.iter().map(|it| &it.file)
    }

    pub fn file(&self, number: usize) -> &Arc<SourceFile> {
        &self.files[number].file
    }

    /// The tokens of a file, each with whether it is a definition.
    pub fn tokens(&self, file: usize) -> impl Iterator<Item = (&Token, bool)> {
        let Surveyed { survey, occurrences, .. } = &self.files[file];
        let definitions = occurrences.iter().filter(|it| it.defines);
        let mut defining = definitions.map(|it| survey.mentions[it.mention].token).peekable();
        let tokens = survey.tokens.iter().enumerate();
        tokens.map(move |(number, token)| (token, defining.next_if_eq(&number).is_some()))
    }

    /// Where the name at `offset` is defined or, on a line that includes a file, that file.
    pub fn definitions(&self, file: usize, offset: usize) -> Vec<Place> {
        let Some(at) = self.files[file].occurrence_at(offset) else {
            let line = |offset| self.files[file].file.line_index(offset);
            let is_here = |it: &&Surveyed| {
                it.includer.is_some_and(|(from, at)| from == file && line(at) == line(offset))
            };
            return self.files.iter().filter(is_here).map(|it| it.place(0..0)).collect();
        };
        let name = self.files[file].name(at);
        let is_meant = |file: &Surveyed, other: &Occurrence| match self.symbols[at.symbol.0] {
            // A macro may use a local label of its caller's, or leave one for it.
            Symbol { home: Home::Under(_), kind: None } => {
                let is_local = matches!(self.symbols[other.symbol.0].home, Home::Under(_));
                is_local && (at.is_doubtful || other.is_doubtful) && file.name(other) == name
            }
            _ => other.symbol == at.symbol,
        };
        let definitions = self.occurrences().filter(|(file, it)| it.defines && is_meant(file, it));
        definitions.map(|(file, it)| file.place(it.range.clone())).collect()
    }

    /// Each place where the name at `offset` is written, and whether it is a definition.
    pub fn references(&self, file: usize, offset: usize) -> Vec<(Place, bool)> {
        let Some(at) = self.files[file].occurrence_at(offset) else { return Vec::new() };
        let all = self.occurrences().filter(|(_, it)| it.symbol == at.symbol);
        all.map(|(file, it)| (file.place(it.range.clone()), it.defines)).collect()
    }

    /// Whether the program uses this name and leaves its definition to another.
    pub fn lacks(&self, name: &[u8]) -> bool {
        self.occurrences().any(|(file, it)| self.kind(it).is_none() && file.name(it) == name)
    }

    pub(super) fn kind(&self, occurrence: &Occurrence) -> Option<TokenKind> {
        self.symbols[occurrence.symbol.0].kind
    }

    pub(super) fn occurrences(&self) -> impl Iterator<Item = (&Surveyed, &Occurrence)> {
        self.files.iter().flat_map(|file| file.occurrences.iter().map(move |it| (file, it)))
    }

    pub(super) fn definitions_of(
        &self,
        symbol: SymbolId,
    ) -> impl Iterator<Item = (&Surveyed, &Occurrence)> {
        self.occurrences().filter(move |(_, it)| it.defines && it.symbol == symbol)
    }
}

impl Surveyed {
    /// The name that a cursor is on or just after.
    pub fn occurrence_at(&self, offset: usize) -> Option<&Occurrence> {
        let first = self.occurrences.partition_point(|it| self.token(it).range.end < offset);
        let near = self.occurrences[first..].iter().take(3);
        let touched = near.filter(|it| self.token(it).range.start <= offset);
        touched.min_by_key(|it| (!it.range.contains(&offset), it.range.end != offset))
    }

    pub fn mention(&self, occurrence: &Occurrence) -> &Mention {
        &self.survey.mentions[occurrence.mention]
    }

    pub fn token(&self, occurrence: &Occurrence) -> &Token {
        &self.survey.tokens[self.mention(occurrence).token]
    }

    /// Without its marks.
    pub fn name(&self, occurrence: &Occurrence) -> &[u8] {
        &self.file.text[occurrence.range.clone()]
    }

    /// With its marks.
    pub fn spelling(&self, occurrence: &Occurrence) -> String {
        String::from_utf8_lossy(&self.file.text[self.token(occurrence).range.clone()]).into()
    }

    pub fn place(&self, range: Range<usize>) -> Place {
        Place { file: self.file.clone(), range }
    }

    /// The tokens that start in `range`.
    pub fn tokens_in(&self, range: Range<usize>) -> &[Token] {
        let before = |offset| self.survey.tokens.partition_point(|it| it.range.start < offset);
        &self.survey.tokens[before(range.start)..before(range.end)]
    }
}
