//! Makes the output sections, gives each its members, and puts them in order.

use hashbrown::HashMap;
use object::elf;
use rayon::prelude::*;

use super::usual::usual_home;
use super::{OutputSection, Step, order, select};
use crate::input::Object;
use crate::options::Paging;
use crate::script::{Assignment, Item, SectionRule, Sort, Statement};
use crate::sections::{Role, SectionId};
use crate::x86::SHF_LARGE;
use crate::{Fallible, Kind, Link, NONE};

const INHERITED: elf::SectionFlags =
    elf::SHF_ALLOC.with(elf::SHF_WRITE).with(elf::SHF_EXECINSTR).with(elf::SHF_TLS).with(SHF_LARGE);
const MERGEABLE: elf::SectionFlags = elf::SHF_MERGE.with(elf::SHF_STRINGS);

/// Where some sections go: to a script's selection, or to a place in the output section
/// with a name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Home<'a> {
    Selection(u32),
    Named(&'a [u8], u8),
}

/// With `-r` it makes only the sections that a script describes.
pub fn outline(link: &mut Link) -> Fallible<()> {
    let homes = gather(link);
    let (mut outputs, statements) = create(link, homes);
    outputs.par_iter_mut().for_each(|output| describe(link, output));
    inherit_flags(&mut outputs);
    let steps = order::steps(link, &outputs, statements)?;
    adopt(link, outputs, steps);
    order_followers(link);
    Ok(())
}

/// The live sections of each home, in the order of the inputs.
fn gather<'a>(link: &mut Link<'a>) -> Vec<(Home<'a>, Vec<SectionId>)> {
    let has_script = link.script.has_sections;
    let of_objects: Vec<_> =
        link.objects.par_iter_mut().map(|object| homes_in(object, has_script)).collect();
    let (mut homes, mut indices) = (Vec::new(), HashMap::new());
    for (file, runs) in (0..).zip(of_objects) {
        for (home, sections) in runs {
            let index = *indices.entry(home).or_insert_with(|| {
                homes.push((home, Vec::new()));
                homes.len() - 1
            });
            homes[index].1.extend(sections.into_iter().map(|index| SectionId { file, index }));
        }
    }
    homes
}

/// An object's live sections by their home. It leaves every `output` at `NONE`.
fn homes_in<'a>(object: &mut Object<'a>, has_script: bool) -> Vec<(Home<'a>, Vec<u32>)> {
    let mut homes: Vec<(Home, Vec<u32>)> = Vec::new();
    for (index, section) in (0..).zip(&mut object.contents.sections) {
        let selection = std::mem::replace(&mut section.output, NONE);
        if !section.is_live() || matches!(section.role, Role::Table(_)) && section.size == 0 {
            continue;
        }
        let home = if selection == NONE {
            let (name, place) = usual_home(section, has_script);
            Home::Named(name, place)
        } else {
            Home::Selection(selection)
        };
        // A home may come twice, so a short look back is enough.
        match homes.iter_mut().rev().take(16).find(|(known, _)| *known == home) {
            Some((_, sections)) => sections.push(index),
            None => homes.push((home, vec![index])),
        }
    }
    homes
}

/// The script's sections and then the others; and the step for each statement, if it has one.
fn create<'a>(
    link: &Link<'a>,
    homes: Vec<(Home<'a>, Vec<SectionId>)>,
) -> (Vec<OutputSection<'a>>, Vec<Option<Step<'a>>>) {
    let (mut selected, mut named) = (HashMap::new(), Vec::new());
    for (home, members) in homes {
        match home {
            Home::Selection(number) => _ = selected.insert(number, members),
            Home::Named(name, place) => named.push((name, place, members)),
        }
    }
    let is_object = link.options.kind == Kind::Relocatable;
    let (mut outputs, mut numbers) = (Vec::new(), 0..);
    let step = |statement: &'a Statement| {
        let rule = match statement {
            Statement::Section(rule) => rule,
            Statement::Command(command) => return Some(Step::Command(command)),
        };
        let mut output =
            OutputSection { rule: Some(rule), ..OutputSection::new(rule.name.as_bytes()) };
        for (selection, number) in rule.selections().zip(&mut numbers) {
            let mut members = selected.remove(&number).unwrap_or_default();
            select::sort(link, selection, &mut members);
            output.members.extend(members);
            output.selection_ends.push(output.members.len());
        }
        let is_void = output.members.is_empty() && rule.selections().count() == rule.items.len();
        if rule.discards() || is_object && is_void || !select::applies(rule, &link.objects) {
            return None;
        }
        outputs.push(output);
        Some(Step::Section(outputs.len() - 1))
    };
    let statements = link.script.statements.iter().map(step).collect();
    if !is_object {
        add_orphans(link, named, &mut outputs);
    }
    (outputs, statements)
}

/// An orphan joins the script's section of its name, if there is one.
fn add_orphans<'a>(
    link: &Link,
    mut named: Vec<(&'a [u8], u8, Vec<SectionId>)>,
    outputs: &mut Vec<OutputSection<'a>>,
) {
    let mut indices: HashMap<_, _> =
        outputs.iter().enumerate().rev().map(|(index, output)| (output.name, index)).collect();
    for &(name, ..) in &named {
        indices.entry(name).or_insert_with(|| {
            outputs.push(OutputSection::new(name));
            outputs.len() - 1
        });
    }
    named.sort_by_key(|&(_, place, _)| place);
    for (name, _, mut members) in named {
        let key = match name {
            b".init_array" | b".fini_array" => Some(Sort::Priority),
            b".text" | b".rodata" | b".data" | b".bss" => link.options.sort,
            _ => None,
        };
        if let Some(key) = key {
            members.sort_by(|&one, &other| {
                select::compare(&[key], link.section(one), link.section(other))
            });
        }
        outputs[indices[name]].members.extend(members);
    }
}

/// Works out a section's type, flags and alignment from its members and its rule.
fn describe(link: &Link, output: &mut OutputSection) {
    let mut in_all = MERGEABLE;
    for section in output.members.iter().map(|&id| link.section(id)) {
        output.flags |= section.flags & INHERITED;
        in_all &= section.flags;
        output.has_mergeable |= section.flags.contains(elf::SHF_MERGE);
        output.is_emitted |= section.size > 0;
        output.alignment = output.alignment.max(if section.role == Role::Frames {
            link.arch.word_size()
        } else {
            section.alignment()
        });
        output.kind = match (output.kind, section.kind) {
            (elf::SHT_NOBITS, kind) | (kind, elf::SHT_NOBITS) => kind,
            (kind @ (elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY), elf::SHT_PROGBITS) => kind,
            (one, other) if one == other => one,
            _ => elf::SHT_PROGBITS,
        };
    }
    // The loader is told of the arrays by their types, which not every assembler gives them.
    output.kind = match (output.name, output.kind) {
        (b".preinit_array", elf::SHT_PROGBITS) => elf::SHT_PREINIT_ARRAY,
        (b".init_array", elf::SHT_PROGBITS) => elf::SHT_INIT_ARRAY,
        (b".fini_array", elf::SHT_PROGBITS) => elf::SHT_FINI_ARRAY,
        (_, kind) => kind,
    };
    let mut entry_sizes = output.members.iter().map(|&id| link.entry_size(id));
    output.entry_size = entry_sizes
        .next()
        .filter(|&first| first > 0 && entry_sizes.all(|size| size == first))
        .unwrap_or(0);
    if output.entry_size > 0 {
        output.flags |= in_all;
    }
    if let Some(rule) = output.rule {
        follow_rule(output, rule);
    }
}

fn follow_rule(output: &mut OutputSection, rule: &SectionRule) {
    let has_data = rule.items.iter().any(|item| matches!(item, Item::Data(..)));
    output.is_emitted |= has_data || rule.assignments().any(Assignment::moves_dot);
    if output.members.is_empty()
        && !crate::sections::is_debug(output.name)
        && output.name != b".comment"
    {
        output.flags |= elf::SHF_ALLOC;
    }
    if has_data && !output.has_bytes() {
        output.kind = elf::SHT_PROGBITS;
    }
    if rule.is_no_load {
        output.kind = elf::SHT_NOBITS;
    }
    if rule.is_read_only {
        output.flags.remove(elf::SHF_WRITE);
    }
    if rule.is_not_allocated {
        output.flags.remove(elf::SHF_ALLOC);
    }
}

/// Room that a script reserves, such as a stack, is writable. And the thread-local sections start
/// at the alignment of the strictest.
fn inherit_flags(outputs: &mut [OutputSection]) {
    let alignment = outputs
        .iter()
        .filter(|output| output.is_thread_local())
        .map(|output| output.alignment)
        .max();
    let first = outputs
        .iter_mut()
        .filter(|output| output.is_thread_local() && output.is_emitted)
        .min_by_key(|output| !output.has_bytes());
    if let Some((first, alignment)) = first.zip(alignment) {
        first.alignment = alignment;
    }
    for output in
        outputs.iter_mut().filter(|output| output.members.is_empty() && !output.has_bytes())
    {
        if output.is_allocated() && !output.rule.is_some_and(|rule| rule.is_read_only) {
            output.flags |= elf::SHF_WRITE;
        }
    }
}

/// Stores the sections in the order of their steps, and tells each member where it is.
fn adopt<'a>(link: &mut Link<'a>, outputs: Vec<OutputSection<'a>>, steps: Vec<Step<'a>>) {
    let mut outputs: Vec<_> = outputs.into_iter().map(Some).collect();
    for step in steps {
        match step {
            Step::Page(_) => link.layout.steps.push(Step::Page(link.outputs.len())),
            Step::Section(index) => {
                let (mut output, position) =
                    (outputs[index].take().expect("a section has one step"), link.outputs.len());
                if link.options.paging == Paging::Writable
                    && output.flags.contains(elf::SHF_EXECINSTR)
                {
                    output.flags |= elf::SHF_WRITE;
                }
                output.members.iter().for_each(|&id| link.section_mut(id).output = position as u32);
                link.append_output(output);
            }
            command => link.layout.steps.push(command),
        }
    }
}

/// Sections with `SHF_LINK_ORDER` take the order of those that they describe. They trade places
/// only with one another, and only within one selection of a script.
fn order_followers(link: &mut Link) {
    let pairs = (0..).zip(&link.objects).flat_map(|(file, object)| {
        let id = move |index| SectionId { file, index };
        let pairs = object.contents.followers.iter();
        pairs.map(move |&(leader, follower)| (id(follower), id(leader)))
    });
    let leaders: HashMap<_, _> = pairs.collect();
    if leaders.is_empty() {
        return;
    }
    let members = link.outputs.iter().flat_map(|output| &output.members);
    let positions: HashMap<_, _> = members.copied().zip(0u32..).collect();
    for output in &mut link.outputs {
        let mut start = 0;
        for end in output.selection_ends.iter().copied().chain([output.members.len()]) {
            let members = output.members[std::mem::replace(&mut start, end)..end].iter_mut();
            let places: Vec<_> = members.filter(|id| leaders.contains_key(&**id)).collect();
            let mut sorted: Vec<_> = places.iter().map(|id| **id).collect();
            sorted.sort_by_cached_key(|id| positions.get(&leaders[id]));
            places.into_iter().zip(sorted).for_each(|(place, id)| *place = id);
        }
    }
}
