//! Matches input sections with the selections of a script. The first that matches takes a section.
//! It comes before the garbage collection, which heeds `KEEP` and `/DISCARD/`.

use std::cmp::Ordering;

use hashbrown::HashMap;
use object::elf;
use rayon::prelude::*;
use tenon_source::{Diagnostic, Diagnostics, shown};

use super::usual::priority;
use crate::input::{FileName, Object};
use crate::options::Orphans;
use crate::script::{Glob, Script, SectionPattern, SectionRule, Selection, Sort};
use crate::sections::{DISCARDED, Role, Section, SectionId};
use crate::tables::Table;
use crate::{Kind, Link, NONE, Options};

/// Every selection in order, with its rule. A section's `output` is an index among these.
fn selections(script: &Script) -> impl Iterator<Item = (&SectionRule, &Selection)> {
    script.rules().flat_map(|rule| rule.selections().map(move |selection| (rule, selection)))
}

pub fn select_sections(link: &mut Link, diagnostics: &mut Diagnostics) {
    // A script that orders functions has a selection for each, so whole names are looked up.
    let (mut by_name, mut others) = (HashMap::<_, Vec<_>>::new(), Vec::new());
    for one @ (_, (rule, selection)) in (0..).zip(selections(link.script)) {
        let names = selection.sections.iter().map(|pattern| &pattern.name);
        match applies(rule, &link.objects) {
            false => {}
            true if names.clone().all(Glob::is_literal) => {
                names.for_each(|name| by_name.entry(name.text()).or_default().push(one));
            }
            true => others.push(one),
        }
    }
    if by_name.is_empty() && others.is_empty() {
        return;
    }
    let options = link.options;
    link.objects.par_iter_mut().for_each(|object| {
        let name = object.name;
        let is_for_file =
            |(_, (_, selection)): &&(_, (_, &Selection))| selects_file(selection, name);
        let for_file: Vec<_> = others.iter().filter(is_for_file).collect();
        for section in &mut object.contents.sections {
            let takes_it = |(_, (_, selection)): &&(_, (_, &Selection))| {
                pattern_for(selection, name, section).is_some()
            };
            let named =
                by_name.get(section.name).into_iter().flatten().filter(is_for_file).find(takes_it);
            let matched = for_file.iter().copied().find(takes_it);
            let found = named.into_iter().chain(matched).min_by_key(|(number, _)| number);
            match found {
                Some((_, (rule, _))) if rule.discards() => section.output = DISCARDED,
                // A pattern for all sections does not bring the linker's name into memory.
                Some((_, (rule, _)))
                    if section.role == Role::Table(Table::Comment) && rule.name != ".comment" => {}
                Some(_) if options.kind == Kind::Relocatable && stays_apart(section, options) => {}
                Some(&(number, (_, selection))) => {
                    section.output = number;
                    section.is_root |= selection.is_kept;
                }
                None => {}
            }
        }
    });
    if link.script.has_sections && options.orphans != Orphans::Place {
        handle_orphans(link, diagnostics);
    }
}

/// Whether `-r` must pass a section on as it is, for the final link to decide on it.
pub fn stays_apart(section: &Section, options: &Options) -> bool {
    section.flags.intersects(elf::SHF_GROUP | elf::SHF_LINK_ORDER)
        || section.is_common() && !options.define_commons
}

fn handle_orphans(link: &mut Link, diagnostics: &mut Diagnostics) {
    for object in link.objects.iter_mut().filter(|object| object.file.is_some()) {
        let sections = object.contents.sections.iter_mut();
        for section in sections.filter(|section| section.output == NONE && section.size > 0) {
            let message =
                format!("the script does not place {} of {}", shown(section.name), object.name);
            match link.options.orphans {
                Orphans::Discard => section.output = DISCARDED,
                Orphans::Refuse => diagnostics.push(Diagnostic::error(message)),
                _ => diagnostics.push(Diagnostic::warning(message)),
            }
        }
    }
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
    let (with, without) = selection.flags;
    (section.flags.0 & (with | without) == with).then_some(())?;
    (selection.sections.iter()).find(|pattern| {
        pattern.name.matches(section.name) && !excludes(&pattern.excluded_files, file)
    })
}

/// Puts the members that a selection has taken in the order that it asks for. Those whose pattern
/// has no `SORT` keep their places.
pub fn sort(link: &Link, selection: &Selection, members: &mut [SectionId]) {
    let file = |id: SectionId| link.objects[id.file as usize].name;
    let usual = link.options.sort.as_slice();
    if !usual.is_empty() || selection.sections.iter().any(|pattern| !pattern.sorts.is_empty()) {
        let sorts = |id| match pattern_for(selection, file(id), link.section(id)) {
            Some(pattern) if !pattern.sorts.is_empty() => &pattern.sorts[..],
            _ => usual,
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

pub(super) fn compare(keys: &[Sort], one: &Section, other: &Section) -> Ordering {
    keys.iter().fold(Ordering::Equal, |order, key| {
        order.then_with(|| match key {
            Sort::Never => Ordering::Equal,
            Sort::Name => one.name.cmp(other.name),
            Sort::Alignment => other.alignment().cmp(&one.alignment()),
            Sort::Priority => priority(one.name).cmp(&priority(other.name)),
        })
    })
}
