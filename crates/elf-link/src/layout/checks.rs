//! Looks for what is wrong with a finished layout.

use hashbrown::HashSet;
use object::elf;
use tenon_source::{Diagnostic, Diagnostics, shown};

use super::{OutputSection, Segment};
use crate::Link;
use crate::options::Paging;
use crate::report::{self, Fault};
use crate::script::Separation;
use crate::symbols::{Definition, Marks, Subject, Symbol, SymbolId};
use crate::tables::Use;

pub(super) fn check(link: &Link, diagnostics: &mut Diagnostics) {
    // Addresses stop at the last one, so a section that starts there seems to be empty.
    let has_run_out = |output: &&OutputSection| {
        let has_contents = || output.members.iter().any(|&it| link.section(it).size > 0);
        output.end() == u64::MAX && (output.size > 0 || !output.data.is_empty() || has_contents())
    };
    let past_32_bits = |output: &&OutputSection| output.end() > link.arch.choose(u64::MAX, 1 << 32);
    for output in
        link.outputs.iter().filter(has_run_out).chain(in_memory(link).filter(past_32_bits))
    {
        let (name, address) = (shown(output.name), output.address);
        let message = format!("{name} at {address:#x} does not fit in the address space");
        diagnostics.push(Diagnostic::error(message));
    }
    for find in [overlap, early_thread_zeros, unloaded_headers, writable_code, unused_preinit] {
        find(link).into_iter().for_each(|found| diagnostics.push(found));
    }
    for separation in &link.script.separations {
        report::faults(link, &cross_references(link, separation), diagnostics);
    }
}

fn filled<'l, 'a>(link: &'l Link<'a>) -> impl Iterator<Item = &'l OutputSection<'a>> {
    link.loaded_outputs().map(|(_, output)| output).filter(|output| output.size > 0)
}

fn in_memory<'l, 'a>(link: &'l Link<'a>) -> impl Iterator<Item = &'l OutputSection<'a>> {
    filled(link).filter(|output| output.takes_memory())
}

fn overlap(link: &Link) -> Option<Diagnostic> {
    if link.options.no_overlap_check {
        return None;
    }
    // The largest section of an overlay stands for all.
    let mut sections: Vec<_> = in_memory(link).collect();
    sections.dedup_by(|next, kept| {
        let is_overlay =
            |output: &OutputSection| output.rule.is_some_and(|it| it.overlay.is_some());
        let is_shared = is_overlay(next) && is_overlay(kept) && next.address == kept.address;
        if is_shared && next.size > kept.size {
            *kept = next;
        }
        is_shared
    });
    let headers = (link.layout.headers_address)
        .map(|address| (address, link.layout.headers_size, &b"the file's headers"[..]));
    let running = sections.iter().map(|it| (it.address, it.size, it.name)).chain(headers);
    let stored =
        in_memory(link).filter(|it| it.has_bytes()).map(|it| (it.load_address, it.size, it.name));
    overlap_among(running.collect(), "")
        .or_else(|| overlap_among(stored.collect(), " where it is loaded"))
}

fn overlap_among(mut ranges: Vec<(u64, u64, &[u8])>, how: &str) -> Option<Diagnostic> {
    ranges.sort_unstable();
    let pair = ranges.windows(2).find(|pair| pair[0].0.saturating_add(pair[0].1) > pair[1].0)?;
    let [first, second] = [pair[0], pair[1]].map(|(start, size, name)| {
        format!("{} ({start:#x} to {:#x})", shown(name), start.saturating_add(size - 1))
    });
    Some(Diagnostic::error(format!("{second} overlaps {first}{how}")))
}

/// A thread's block is a copy of the file up to the end of the data, and zeros only after that.
fn early_thread_zeros(link: &Link) -> Option<Diagnostic> {
    let thread_local = || filled(link).filter(|output| output.is_thread_local());
    let data = thread_local().filter(|it| it.has_bytes()).max_by_key(|it| it.end())?;
    let zeros = thread_local().find(|it| !it.has_bytes() && it.address < data.end())?;
    let (zeros, data) = (shown(zeros.name), shown(data.name));
    let error = Diagnostic::error(format!("the thread-local zeros of {zeros} come before {data}"));
    Some(error.help(format!("put {zeros} right after {data} in the script")))
}

fn unloaded_headers(link: &Link) -> Option<Diagnostic> {
    if link.layout.headers_address.is_some() || link.is_flat() {
        return None;
    }
    let is_wanted = |symbol: &Symbol| {
        let is_the_linkers = matches!(symbol.definition(), Definition::Computed(index) if link.computed[index as usize].anchor.is_some());
        is_the_linkers && symbol.marks().contains(Marks::STRONGLY_REFERENCED)
    };
    let missing = match link.symbols.get("__ehdr_start") {
        Some(id) if is_wanted(&link.symbols[id]) && is_used(link, id) => "__ehdr_start",
        _ if link.layout.segments.iter().any(|segment| segment.kind == elf::PT_PHDR) => "PT_PHDR",
        _ => return None,
    };
    let message = format!("the file's headers are not in memory, so there can be no {missing}");
    let help = "leave SIZEOF_HEADERS before the first section and, under PHDRS, give its segment FILEHDR PHDRS";
    Some(Diagnostic::error(message).help(help))
}

/// Whether a section that the output keeps refers to the symbol.
fn is_used(link: &Link, id: SymbolId) -> bool {
    let mut sections = link.outputs.iter().flat_map(|output| &output.members);
    sections.any(|&section| {
        let object = &link.objects[section.file as usize];
        (0..link.section(section).relocations.len() as u32).any(|index| {
            let symbol = link.relocation(Use { section, index }).symbol;
            matches!(link.subject(section.file, object, symbol), Some((Subject::Global(it), _)) if it == id)
        })
    })
}

fn writable_code(link: &Link) -> Option<Diagnostic> {
    let is_both = |segment: &&Segment| {
        segment.kind == elf::PT_LOAD && segment.flags.contains(elf::PF_W | elf::PF_X)
    };
    let is_asked_for =
        link.options.no_rwx_warning || link.options.paging == Paging::Writable || link.is_flat();
    let segment = link.layout.segments.iter().find(is_both).filter(|_| !is_asked_for)?;
    let names: Vec<_> = segment.sections.iter().map(|&it| shown(link.outputs[it].name)).collect();
    let message = format!("the segment with {} is both writable and executable", names.join(", "));
    let help = "give code and data pages of their own, or say --no-warn-rwx-segments";
    Some(Diagnostic::warning(message).help(help))
}

fn unused_preinit(link: &Link) -> Option<Diagnostic> {
    let has_array = filled(link).any(|output| output.kind == elf::SHT_PREINIT_ARRAY);
    (has_array && link.options.is_shared()).then(|| {
        Diagnostic::warning("the loader ignores the .preinit_array of a shared library")
            .help("use .init_array")
    })
}

/// The relocations that `NOCROSSREFS` or `NOCROSSREFS_TO` forbids.
fn cross_references(link: &Link, separation: &Separation) -> Vec<(Use, Fault)> {
    let indices = |names: &[String]| -> Vec<_> {
        names.iter().filter_map(|name| link.output_named(name.as_bytes())).collect()
    };
    let closed: HashSet<_> = indices(&separation.to).into_iter().collect();
    let mut faults = Vec::new();
    for from in indices(&separation.from) {
        for &section in &link.outputs[from].members {
            for index in 0..link.section(section).relocations.len() as u32 {
                let place = Use { section, index };
                let to = target(link, place).filter(|&to| to != from && closed.contains(&to));
                faults.extend(to.map(|to| (place, Fault::CrossReference(to))));
            }
        }
    }
    faults
}

/// The output section that a relocation's symbol lies in.
fn target(link: &Link, place: Use) -> Option<usize> {
    let (file, index) = (place.section.file, link.relocation(place).symbol);
    let object = &link.objects[file as usize];
    let (file, section) = match link.subject(file, object, index)? {
        (_, marks) if marks.contains(Marks::ABSOLUTE) => return None,
        (Subject::Local(..), _) => {
            (file, object.section_index(index, &object.symbols[index as usize]))
        }
        (Subject::Global(id), _) => match link.symbols[id].definition() {
            Definition::Object(file, _) => (file, link.symbols[id].section),
            Definition::Computed(index) => {
                return Some(link.computed[index as usize].value.output()? as usize);
            }
            Definition::Library(..) | Definition::None => return None,
        },
    };
    Some(link.objects[file as usize].sections().get(section as usize)?.output as usize)
}
