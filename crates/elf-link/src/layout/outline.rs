//! Makes the output sections, gives each its members, and puts them in order.

use hashbrown::HashMap;
use object::elf;
use rayon::prelude::*;

use super::usual::{Class, output_name, priority};
use super::{OutputSection, Step, select};
use crate::input::Object;
use crate::options::Paging;
use crate::script::{Assignment, Command, Item, Statement};
use crate::sections::{Role, SectionId};
use crate::x86::SHF_LARGE;
use crate::{Link, NONE};

const INHERITED: elf::SectionFlags =
    elf::SHF_ALLOC.with(elf::SHF_WRITE).with(elf::SHF_EXECINSTR).with(elf::SHF_TLS).with(SHF_LARGE);
const MERGEABLE: elf::SectionFlags = elf::SHF_MERGE.with(elf::SHF_STRINGS);

/// Where some sections go: to a script's selection, or to the output section with a name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Home<'a> {
    Selection(u32),
    Named(&'a [u8]),
}

pub fn outline(link: &mut Link) {
    let homes = gather(link);
    let (mut outputs, mut steps, orphans) = create(link, homes);
    outputs.par_iter_mut().for_each(|output| describe(link, output));
    inherit_flags(&mut outputs);
    let mut orphans: Vec<_> = orphans.collect();
    orphans.sort_by_key(|&index| rank(link, &outputs[index]));
    if link.script.has_sections {
        orphans.into_iter().for_each(|orphan| {
            steps.insert(place_for_orphan(link, &outputs, &steps, orphan), Step::Section(orphan))
        });
    } else {
        steps.splice(..0, orphans.into_iter().map(Step::Section));
    }
    adopt(link, outputs, steps);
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
            Home::Named(output_name(section, has_script))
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

/// The script's sections and steps, and the range of the sections that it does not mention.
fn create<'a>(
    link: &Link<'a>,
    homes: Vec<(Home<'a>, Vec<SectionId>)>,
) -> (Vec<OutputSection<'a>>, Vec<Step<'a>>, std::ops::Range<usize>) {
    let (mut selected, mut named) = (HashMap::new(), Vec::new());
    for (home, members) in homes {
        match home {
            Home::Selection(number) => _ = selected.insert(number, members),
            Home::Named(name) => named.push((name, members)),
        }
    }
    let (mut outputs, mut steps, mut numbers) = (Vec::new(), Vec::new(), 0..);
    for statement in &link.script.statements {
        let rule = match statement {
            Statement::Section(rule) => rule,
            Statement::Command(command) => {
                steps.push(Step::Command(command));
                continue;
            }
        };
        let mut output =
            OutputSection { rule: Some(rule), ..OutputSection::new(rule.name.as_bytes()) };
        for (selection, number) in rule.selections().zip(&mut numbers) {
            let mut members = selected.remove(&number).unwrap_or_default();
            select::sort(link, selection, &mut members);
            output.members.extend(members);
            output.selection_ends.push(output.members.len());
        }
        if !rule.discards() && select::applies(rule, &link.objects) {
            steps.push(Step::Section(outputs.len()));
            outputs.push(output);
        }
    }
    let scripted = outputs.len();
    for (name, mut members) in named {
        if matches!(name, b".init_array" | b".fini_array") {
            members.sort_by_key(|&id| priority(link.section(id).name));
        }
        match outputs[..scripted].iter_mut().find(|output| output.name == name) {
            Some(output) => output.members.extend(members),
            None => outputs.push(OutputSection { members, ..OutputSection::new(name) }),
        }
    }
    let orphans = scripted..outputs.len();
    (outputs, steps, orphans)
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
            (one, other) => {
                if one == other {
                    one
                } else {
                    elf::SHT_PROGBITS
                }
            }
        };
    }
    let mut entry_sizes = output.members.iter().map(|&id| link.entry_size(id));
    output.entry_size = entry_sizes
        .next()
        .filter(|&first| first > 0 && entry_sizes.all(|size| size == first))
        .unwrap_or(0);
    if output.entry_size > 0 {
        output.flags |= in_all;
    }
    let Some(rule) = output.rule else { return };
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

/// Notes come first, so that a core dump holds them, unless the code is to come first.
fn rank(link: &Link, output: &OutputSection) -> (Class, u64) {
    match output.class(link.options) {
        Class::Note if !link.script.has_sections && !link.loads_headers() => {
            (Class::Constant, output.order_in_class())
        }
        class => (class, output.order_in_class()),
    }
}

/// An orphan follows the last section that is most like it, and the symbols assigned after that.
/// A move of the location counter belongs to the section after it.
fn place_for_orphan(
    link: &Link,
    outputs: &[OutputSection],
    steps: &[Step],
    orphan: usize,
) -> usize {
    let class = outputs[orphan].class(link.options);
    let sections = || {
        steps.iter().enumerate().filter_map(|(at, step)| match *step {
            Step::Section(index) if outputs[index].is_emitted => {
                Some((outputs[index].class(link.options), at))
            }
            _ => None,
        })
    };
    let last_up_to = |highest: Class| sections().filter(|&(other, _)| other <= highest).max();
    let like = match class {
        Class::NotLoaded => return steps.len(),
        Class::ThreadData | Class::ThreadZeros | Class::Relro => {
            last_up_to(class).filter(|found| found.0 > Class::Constant).or(last_up_to(Class::Data))
        }
        Class::Interpreter | Class::Note | Class::ForLoader => {
            last_up_to(class).or(last_up_to(Class::Constant))
        }
        _ => last_up_to(class),
    };
    let Some((_, after)) = like else { return sections().next().map_or(steps.len(), |(_, at)| at) };
    let later = || steps.iter().enumerate().skip(after + 1);
    let Some((next, &Step::Section(next_index))) =
        later().find(|(_, step)| matches!(step, Step::Section(_)))
    else {
        return steps.len();
    };
    let moves_dot = |step: &Step| matches!(step, Step::Command(Command::Assign(assignment)) if assignment.moves_dot());
    let first_move = later().take(next - after).find(|(_, step)| moves_dot(step));
    first_move.filter(|_| outputs[next_index].is_allocated()).map_or(next, |(at, _)| at)
}

/// Stores the sections in the order of their steps, and tells each member where it is.
fn adopt<'a>(link: &mut Link<'a>, outputs: Vec<OutputSection<'a>>, steps: Vec<Step<'a>>) {
    let mut outputs: Vec<_> = outputs.into_iter().map(Some).collect();
    for step in steps {
        match step {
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
