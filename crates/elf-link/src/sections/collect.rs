//! Decides which sections stay. With `--gc-sections`, those are the ones that the roots reach
//! through relocations. Each task walks the graph with a stack of its own, and gives half of it away
//! when it grows long.

use object::{LittleEndian as LE, elf};
use rayon::prelude::*;

use super::{DISCARDED, Role, SectionId};
use crate::input::Object;
use crate::symbols::{Definition, Marks, SymbolId};
use crate::{Link, NONE};

/// A stack longer than this is shared with another thread.
const LONGEST_STACK: usize = 16;

pub fn collect_garbage(link: &Link) {
    rayon::scope(|scope| {
        link.objects.par_iter().enumerate().for_each(|(file, object)| {
            walk(link, keep_roots(link, file as u32, object), scope);
        });
        if link.options.gc_sections {
            let mut stack = Vec::new();
            let mut exported = link.symbols.with(Marks::EXPORTED);
            if link.options.keeps_visible {
                exported = link.symbols.with(Marks::IN_OBJECT);
                exported.retain(|&id| {
                    !link.symbols[id].marks().intersects(Marks::HIDDEN | Marks::LOCAL)
                });
            }
            link.roots.iter().chain(&exported).for_each(|&id| reach_symbol(link, id, &mut stack));
            walk(link, stack, scope);
        }
    });
}

/// Keeps the sections that need no reason to stay. Gives those whose references count.
fn keep_roots(link: &Link, file: u32, object: &Object) -> Vec<SectionId> {
    let (mut roots, collects) = (Vec::new(), link.options.gc_sections && object.file.is_some());
    let mut followers: Vec<_> =
        object.contents.followers.iter().map(|&(_, follower)| follower).collect();
    followers.sort_unstable();
    for (index, section) in (0..).zip(object.sections()) {
        let is_loose = !section.is_allocated() && section.next_in_group == NONE;
        let is_passive = is_loose || section.role == Role::Frames;
        if followers.binary_search(&index).is_ok() && !section.is_root {
            continue;
        }
        if !collects || is_passive {
            section.keep();
        } else if section.is_root && section.keep() {
            roots.push(SectionId { file, index });
        }
    }
    for &(leader, follower) in object.contents.followers.iter().filter(|_| !collects) {
        if leader != NONE && object.sections()[leader as usize].is_live() {
            object.sections()[follower as usize].keep();
        }
    }
    roots
}

fn walk<'s>(link: &'s Link, mut stack: Vec<SectionId>, scope: &rayon::Scope<'s>) {
    while let Some(id) = stack.pop() {
        visit(link, id, &mut stack);
        if stack.len() > LONGEST_STACK {
            let half = stack.split_off(stack.len() / 2);
            scope.spawn(move |scope| walk(link, half, scope));
        }
    }
}

fn visit(link: &Link, id: SectionId, stack: &mut Vec<SectionId>) {
    let (object, section) = (&link.objects[id.file as usize], link.section(id));
    let mut follow = |relocation: &elf::Rela64<LE>| {
        let index = relocation.r_sym(LE, false);
        if let Some(global) = object.global(index) {
            reach_symbol(link, global, stack);
        } else if let Some(entry) = object.symbols.get(index as usize) {
            reach(
                link,
                SectionId { file: id.file, index: object.section_index(index, entry) },
                stack,
            );
        }
    };
    if section.is_allocated() {
        section.relocations.iter().for_each(&mut follow);
    }
    object.contents.unwind_relocations(section).for_each(follow);
    if section.next_in_group != NONE {
        let sections = object.sections();
        let next = |&index: &u32| Some(sections[index as usize].next_in_group);
        let mut ring =
            std::iter::successors(Some(section.next_in_group), next).take(sections.len());
        if let Some(index) = ring.find(|&index| sections[index as usize].output != DISCARDED) {
            reach(link, SectionId { file: id.file, index }, stack);
        }
    }
    let followers = &object.contents.followers;
    let first = followers.partition_point(|&(leader, _)| leader < id.index);
    for &(_, index) in followers[first..].iter().take_while(|&&(leader, _)| leader == id.index) {
        reach(link, SectionId { file: id.file, index }, stack);
    }
}

#[inline]
fn reach_symbol(link: &Link, id: SymbolId, stack: &mut Vec<SectionId>) {
    let symbol = &link.symbols[id];
    match symbol.definition() {
        Definition::Object(file, _) => {
            reach(link, SectionId { file, index: symbol.section }, stack)
        }
        Definition::Computed(index) => {
            let computed = &link.computed[index as usize];
            computed.keeps.iter().for_each(|&section| reach(link, section, stack));
            if let Some((file, index)) = computed.replaced {
                let object = &link.objects[file as usize];
                reach(
                    link,
                    SectionId {
                        file,
                        index: object.section_index(index, &object.symbols[index as usize]),
                    },
                    stack,
                );
            }
        }
        Definition::Library(..) | Definition::None => {}
    }
}

#[inline]
fn reach(link: &Link, id: SectionId, stack: &mut Vec<SectionId>) {
    if id.index != NONE && link.section(id).keep() {
        stack.push(id);
    }
}
