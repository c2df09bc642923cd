//! Matches input sections with the selections of a script. The first that matches takes a section.
//! It comes before the garbage collection, which heeds `KEEP` and `/DISCARD/`.

use std::cmp::Ordering;

use object::elf;
use rayon::prelude::*;

use super::usual::priority;
use crate::Link;
use crate::input::{FileName, Object};
use crate::script::{Glob, Script, SectionPattern, SectionRule, Selection, Sort};
use crate::sections::{DISCARDED, Section, SectionId};

/// Every selection in order, with its rule. A section's `output` is an index among these.
pub fn selections(script: &Script) -> impl Iterator<Item = (&SectionRule, &Selection)> {
    script.rules().flat_map(|rule| rule.selections().map(move |selection| (rule, selection)))
}

pub fn select_sections(link: &mut Link) {
    let usable: Vec<_> = (0..)
        .zip(selections(link.script))
        .filter(|(_, (rule, _))| applies(rule, &link.objects))
        .collect();
    if usable.is_empty() {
        return;
    }
    link.objects.par_iter_mut().for_each(|object| {
        let name = object.name;
        let for_file: Vec<_> =
            usable.iter().filter(|(_, (_, selection))| selects_file(selection, name)).collect();
        for section in &mut object.contents.sections {
            let found = for_file
                .iter()
                .find(|(_, (_, selection))| pattern_for(selection, name, section).is_some());
            if let Some(&&(number, (rule, selection))) = found {
                section.output = if rule.discards() { DISCARDED } else { number };
                section.is_root |= selection.is_kept;
            }
        }
    });
}

/// Whether a rule's `ONLY_IF_RO` or `ONLY_IF_RW` holds.
pub fn applies(rule: &SectionRule, objects: &[Object]) -> bool {
    let has_writable = |object: &Object| {
        let mut writable =
            object.sections().iter().filter(|section| section.flags.contains(elf::SHF_WRITE));
        writable.any(|section| {
            rule.selections().any(|one| {
                selects_file(one, object.name) && pattern_for(one, object.name, section).is_some()
            })
        })
    };
    rule.only_if_writable.is_none_or(|wanted| wanted == objects.iter().any(has_writable))
}

fn selects_file(selection: &Selection, name: FileName) -> bool {
    names_file(&selection.file, name) && !excludes(&selection.excluded_files, name)
}

/// A pattern names a file, an archive's member or the archive, or `archive:member`.
fn names_file(glob: &Glob, name: FileName) -> bool {
    let path = name.path.as_os_str().as_encoded_bytes();
    let Some(colon) = memchr::memchr(b':', glob.text()) else {
        return glob.matches(path) || name.member.is_some_and(|member| glob.matches(member));
    };
    match (&glob.text()[..colon], &glob.text()[colon + 1..], name.member) {
        (b"", file, None) => Glob::new(file).matches(path),
        (archive, file, Some(member)) => {
            Glob::new(archive).matches(path) && (file.is_empty() || Glob::new(file).matches(member))
        }
        _ => false,
    }
}

fn excludes(globs: &[Glob], name: FileName) -> bool {
    globs.iter().any(|glob| names_file(glob, name))
}

fn pattern_for<'s>(
    selection: &'s Selection,
    file: FileName,
    section: &Section,
) -> Option<&'s SectionPattern> {
    (selection.sections.iter()).find(|pattern| {
        pattern.name.matches(section.name) && !excludes(&pattern.excluded_files, file)
    })
}

/// Puts the members that a selection has taken in the order that it asks for. Those whose pattern
/// has no `SORT` keep their places.
pub fn sort(link: &Link, selection: &Selection, members: &mut [SectionId]) {
    let file = |id: SectionId| link.objects[id.file as usize].name;
    if selection.sections.iter().any(|pattern| !pattern.sorts.is_empty()) {
        let sorts = |id| {
            pattern_for(selection, file(id), link.section(id))
                .map_or(&[][..], |pattern| &pattern.sorts)
        };
        let places: Vec<_> =
            (0..members.len()).filter(|&place| !sorts(members[place]).is_empty()).collect();
        let mut sorted: Vec<_> = places.iter().map(|&place| members[place]).collect();
        let keys = sorted.first().map_or(&[][..], |&first| sorts(first));
        sorted.sort_by(|&one, &other| compare(keys, link.section(one), link.section(other)));
        places.into_iter().zip(sorted).for_each(|(place, id)| members[place] = id);
    }
    if selection.sorts_files {
        members.sort_by_key(|&id| (file(id).path, file(id).member));
    }
}

fn compare(keys: &[Sort], one: &Section, other: &Section) -> Ordering {
    keys.iter().fold(Ordering::Equal, |order, key| {
        order.then_with(|| match key {
            Sort::Name => one.name.cmp(other.name),
            Sort::Alignment => other.alignment().cmp(&one.alignment()),
            Sort::Priority => priority(one.name).cmp(&priority(other.name)),
        })
    })
}
