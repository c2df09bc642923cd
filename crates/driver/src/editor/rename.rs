//! Renames a symbol, or says why that might change the program.
//!
//! The index says which places to change, those in unused macros and skipped branches too. Two
//! checks then try the result: every name must still mean the same symbol, and the assembler must
//! give the same code. The second catches the names that macros put together.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use tenon_source::shown;
use tenon_source::survey::{Scope, TokenKind};

use super::analysis::Overlay;
use super::built::build;
use super::index::{Home, Occurrence, Surveyed};
use super::{Analysis, Index, Language, Place};
use crate::Files;

/// The reason, as a sentence.
type Refusal = String;

impl Analysis {
    /// The bare name at `offset`, if nothing speaks against renaming it so far.
    pub fn renamable(&self, file: usize, offset: usize) -> Result<Range<usize>, Refusal> {
        let found = self.index().and_then(|index| index.files[file].occurrence_at(offset));
        let range = found.ok_or("there is no symbol here")?.range.clone();
        self.places_to_rename(&[(file, range.start)]).map(|_| range)
    }

    /// The marks that stand before the bare name at `offset`, such as a local label's dot.
    pub fn marks_before(&self, file: usize, offset: usize) -> &[u8] {
        let marks = self.index().and_then(|index| {
            let (file, at) = (&index.files[file], index.files[file].occurrence_at(offset)?);
            let before = &file.file.text[file.token(at).range.start..at.range.start];
            let marks = before.iter().rev().take_while(|c| c.is_ascii_punctuation()).count();
            Some(&before[before.len() - marks..])
        });
        marks.unwrap_or_default()
    }

    /// Whether another file could use the name at `offset` with nothing but that name.
    pub fn is_shared(&self, file: usize, offset: usize) -> bool {
        self.index().is_some_and(|index| {
            let home = |at: &Occurrence| index.symbols[at.symbol.0].home;
            !matches!(index.files[file].occurrence_at(offset).map(home), Some(Home::Region { .. }))
        })
    }

    /// Every place of the symbols that are written at these files and offsets.
    pub fn places_to_rename(&self, seeds: &[(usize, usize)]) -> Result<Vec<Place>, Refusal> {
        let index = self.index().ok_or("there is no symbol here")?;
        let (mut symbols, mut names) = (HashSet::default(), HashSet::default());
        for &(file, offset) in seeds {
            let file = &index.files[file];
            let at = file.occurrence_at(offset).filter(|at| at.range.start == offset);
            let at = at.ok_or_else(|| {
                format!("{} reads {} otherwise", self.name(), file.place(offset..offset))
            })?;
            symbols.insert(at.symbol);
            names.insert(file.name(at));
        }
        let mut places = Vec::new();
        for (file, it) in index.occurrences() {
            if it.is_doubtful && names.contains(file.name(it)) {
                return Err(doubt(file, it));
            }
            if symbols.contains(&it.symbol) {
                self.check_place(index, file, it)?;
                places.push(file.place(it.range.clone()));
            }
        }
        if self.has_errors() {
            return Err(format!("{} has errors, so the result could not be checked", self.name()));
        }
        Ok(places)
    }

    fn check_place(&self, index: &Index, file: &Surveyed, it: &Occurrence) -> Result<(), Refusal> {
        let (name, place) = (shown(file.name(it)), file.place(it.range.clone()));
        let is_given = self.options.definitions.iter().any(|given| given.0 == name);
        let is_pattern = index.symbols[it.symbol.0].home == Home::Shared(Scope::AnyCase)
            && matches!(index.kind(it), Some(TokenKind::Instruction | TokenKind::Register));
        Err(if file.mention(it).is_linked {
            format!("{name} is known by that name outside this program ({place})")
        } else if is_given {
            format!("{name} is given a value in {}", crate::PROJECT_FILE)
        } else if index.kind(it).is_none() {
            format!("no line of {} spells out the definition of {name}", self.name())
        } else if is_pattern {
            format!("{name} is part of a rule's pattern")
        } else if file.file.name.starts_with('<') {
            format!("{name} is in {}, which comes with tenon", file.file.name)
        } else {
            return Ok(());
        })
    }

    /// Tries the program with `new` written at each of the `places`, which are in order.
    pub fn try_rename(
        &self,
        places: &[Place],
        new: &str,
        files: &mut dyn Files,
    ) -> Result<(), Refusal> {
        let index = self.index().ok_or("there is no symbol here")?;
        if let Some((file, it)) =
            index.occurrences().find(|(file, it)| it.is_doubtful && file.name(it) == new.as_bytes())
        {
            return Err(doubt(file, it));
        }
        let texts = rewritten(places, new);
        let overlay = &mut Overlay { texts: &texts, files };
        let after = Analysis::new(&self.path, &self.options, self.language(), overlay);
        let is_written = |index: &Index| {
            index.occurrences().filter(|(file, it)| file.name(it) == new.as_bytes()).count()
        };
        let renamed = after
            .index()
            .filter(|after| is_written(after) >= places.len() && has_same_tokens(index, after));
        let renamed =
            renamed.ok_or_else(|| format!("{} cannot be a name here", shown(new.as_bytes())))?;
        let mut pairs = index.occurrences().zip(renamed.occurrences());
        if pairs.any(|((_, one), (_, two))| (one.symbol, one.mention) != (two.symbol, two.mention))
            || index.occurrences().count() != renamed.occurrences().count()
        {
            return Err(format!("{new} is in use already in {}", self.name()));
        }
        // IC's names were resolved by its compiler, and it has no macros.
        if index.language == Language::Ic {
            return (!after.has_errors())
                .then_some(())
                .ok_or_else(|| format!("{new} is in use already"));
        }
        let built = self.with_texts(&texts, files, |session, input| build(session, &input).ok());
        match (self.built(files), built) {
            (Some(before), Some(after)) if before.is_like(&after) => Ok(()),
            _ => Err(format!(
                "{} would not assemble to the same code: a macro may put either name together, or {new} may be reserved or suggest another dialect",
                self.name()
            )),
        }
    }

    fn name(&self) -> std::ffi::os_str::Display<'_> {
        self.path.file_name().unwrap_or_default().display()
    }
}

fn doubt(file: &Surveyed, it: &Occurrence) -> Refusal {
    let (name, place) = (file.spelling(it), file.place(it.range.clone()));
    format!("which {name} is meant at {place} depends on where that line is used")
}

fn rewritten(places: &[Place], new: &str) -> HashMap<String, Vec<u8>> {
    let rewrite = |places: &[Place]| {
        let (file, mut text, mut end) = (&places[0].file, Vec::new(), 0);
        for Place { range, .. } in places {
            text.extend([&file.text[end..range.start], new.as_bytes()].concat());
            end = range.end;
        }
        text.extend(&file.text[end..]);
        (file.name.clone(), text)
    };
    places.chunk_by(|one, two| one.file.name == two.file.name).map(rewrite).collect()
}

/// Whether the same tokens are names in both, so that none has become a register or two words.
fn has_same_tokens(one: &Index, two: &Index) -> bool {
    let shape = |file: &Surveyed| {
        let names = file.survey.mentions.iter().map(|it| (it.token, it.role));
        (file.survey.tokens.len(), Vec::from_iter(names))
    };
    one.files.iter().map(shape).eq(two.files.iter().map(shape))
}
