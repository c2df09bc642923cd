//! Groups the output sections into segments: as `PHDRS` says, or else by their addresses and access.

use object::elf;
use tenon_source::Diagnostic;

use super::OutputSection;
use super::addresses::Pass;
use crate::options::Paging;
use crate::script::SegmentRule;
use crate::tables::{Table, has_executable_stack};
use crate::{Link, align_up};

#[derive(Clone)]
pub struct Segment {
    pub kind: elf::ProgramType,
    pub flags: elf::ProgramFlags,
    pub sections: Vec<usize>,
    /// Whether it starts with the file's headers.
    pub has_headers: bool,
    pub load_address: Option<u64>,
    pub alignment: u64,
}

impl Segment {
    fn new(link: &Link, kind: elf::ProgramType, sections: Vec<usize>) -> Segment {
        let is_paged = kind == elf::PT_LOAD && link.options.paging == Paging::Paged;
        let alignment = if is_paged { link.options.page_size() } else { 1 };
        let mut segment = Segment {
            kind,
            flags: elf::PF_R,
            sections: Vec::new(),
            has_headers: false,
            load_address: None,
            alignment,
        };
        sections.into_iter().for_each(|index| segment.add(link, index));
        segment
    }

    fn add(&mut self, link: &Link, index: usize) {
        let output = &link.outputs[index];
        if matches!(self.kind, elf::PT_LOAD | elf::PT_DYNAMIC) {
            self.flags |= output.access();
        }
        // A program at a fixed address has its alignment already, and so needs no padding in the file.
        if self.kind != elf::PT_LOAD
            || link.options.is_pic()
            || link.options.paging != Paging::Paged
        {
            self.alignment = self.alignment.max(output.alignment);
        }
        self.sections.push(index);
    }
}

pub(super) fn form(pass: &mut Pass) {
    let by_rules = pass.link.script.segments.as_ref().map(|rules| from_rules(pass, rules));
    let link = &mut *pass.link;
    link.layout.headers_address = headers_address(link, by_rules.as_deref());
    let segments = by_rules.unwrap_or_else(|| usual(link));
    let thread_local = || {
        link.loaded_outputs().map(|(_, output)| output).filter(|output| output.is_thread_local())
    };
    let start = thread_local().map(|output| output.address).min().unwrap_or(0);
    let size = thread_local().map(|output| output.end() - start).max().unwrap_or(0);
    let alignment = thread_local().map(|output| output.alignment).max().unwrap_or(1);
    (link.layout.tls_start, link.layout.thread_pointer) =
        (start, align_up(start.saturating_add(size), alignment));
    // It never shrinks, or a segment that comes and goes with it could keep the layout from settling.
    let encoder = link.arch.encoder();
    let size = encoder.file_header_size() + segments.len() as u64 * encoder.program_header_size();
    link.layout.headers_size = if link.is_flat() { 0 } else { link.layout.headers_size.max(size) };
    link.layout.segments = segments;
}

/// Under a script, the headers are loaded before the first section if `PHDRS` says so, or if the
/// program reads them.
fn headers_address(link: &Link, by_rules: Option<&[Segment]>) -> Option<u64> {
    if !link.script.has_sections && by_rules.is_none() {
        return link.loads_headers().then(|| link.image_base());
    }
    let (page, size) = (link.options.page_size(), link.layout.headers_size);
    let first = link.loaded_outputs().map(|(_, output)| output.address).min()?;
    let is_wanted = match by_rules {
        Some(segments) => {
            segments.iter().any(|segment| segment.kind == elf::PT_LOAD && segment.has_headers)
        }
        None => link.options.paging == Paging::Paged && link.needs_headers(),
    };
    first
        .checked_sub(size)
        .filter(|_| is_wanted && !link.is_flat())
        .map(|start| start - start % page)
}

fn from_rules(pass: &mut Pass, rules: &[SegmentRule]) -> Vec<Segment> {
    let link = &*pass.link;
    let mut segments: Vec<_> = rules
        .iter()
        .map(|rule| Segment {
            has_headers: rule.has_headers,
            ..Segment::new(link, rule.kind, vec![])
        })
        .collect();
    // A section that names no segments is in those of the one before it.
    let mut names =
        link.script.rules().find_map(|rule| rule.segments.as_deref()).unwrap_or_default();
    for (index, output) in
        link.outputs.iter().enumerate().filter(|(_, output)| output.is_allocated())
    {
        names = output.rule.and_then(|rule| rule.segments.as_deref()).unwrap_or(names);
        for name in names.iter().filter(|_| output.is_emitted) {
            match rules.iter().position(|rule| rule.name == *name) {
                Some(found) if output.rule.is_none() && rules[found].kind != elf::PT_LOAD => {}
                Some(found) => segments[found].add(link, index),
                None => {
                    let error = Diagnostic::error(format!("PHDRS has no segment {name}"));
                    pass.errors
                        .push(error.at(output.rule.map(|rule| rule.span).unwrap_or_default()));
                }
            }
        }
    }
    for (segment, rule) in segments.iter_mut().zip(rules) {
        segment.load_address =
            rule.load_address.as_ref().map(|address| pass.value(address, rule.span).number);
        if let Some(flags) = &rule.flags {
            segment.flags = elf::ProgramFlags(pass.value(flags, rule.span).number as u32);
        } else if rule.kind == elf::PT_GNU_STACK {
            segment.flags |= elf::PF_W;
        }
    }
    segments
}

fn usual(link: &Link) -> Vec<Segment> {
    let is_usual = !link.script.has_sections;
    let protects = !link.options.no_relro && link.options.paging == Paging::Paged;
    let is_relro = |output: &OutputSection, end: Option<u64>| match is_usual {
        true => output.is_relro(link.options),
        false => output.access().contains(elf::PF_W) && end.is_some_and(|end| output.address < end),
    };
    let relro: Vec<_> = (link.loaded_outputs())
        .filter(|(_, output)| {
            protects && output.takes_memory() && is_relro(output, link.layout.relro_end)
        })
        .map(|(index, _)| index)
        .collect();
    let those = |is_wanted: &dyn Fn(&OutputSection) -> bool| -> Vec<usize> {
        link.loaded_outputs()
            .filter(|(_, output)| is_wanted(output))
            .map(|(index, _)| index)
            .collect()
    };
    let of_table = |table| {
        if link.has_table(table) { vec![link.table(table).output as usize] } else { vec![] }
    };
    let unless_empty = |kind, sections: Vec<usize>| {
        (!sections.is_empty()).then(|| Segment::new(link, kind, sections))
    };
    let interpreter = unless_empty(elf::PT_INTERP, those(&|output| output.name == b".interp"));
    let mut segments = Vec::new();
    if interpreter.is_some() && link.layout.headers_address.is_some() {
        segments.push(Segment {
            alignment: link.arch.word_size(),
            ..Segment::new(link, elf::PT_PHDR, vec![])
        });
    }
    segments.extend(interpreter);
    segments.extend(loads(link));
    segments.extend(unless_empty(elf::PT_DYNAMIC, of_table(Table::Dynamic)));
    let notes = those(&|output| output.kind == elf::SHT_NOTE);
    let is_joined = |&one: &usize, &next: &usize| {
        let (one, next) = (&link.outputs[one], &link.outputs[next]);
        one.alignment == next.alignment && one.end() == next.address
    };
    segments
        .extend(notes.chunk_by(is_joined).map(|run| Segment::new(link, elf::PT_NOTE, run.into())));
    segments.extend(unless_empty(elf::PT_TLS, those(&|output| output.is_thread_local())));
    segments.extend(unless_empty(
        elf::PT_GNU_PROPERTY,
        those(&|output| output.name == b".note.gnu.property"),
    ));
    segments.extend(unless_empty(
        elf::PT_GNU_EH_FRAME,
        those(&|output| output.name == b".eh_frame_hdr"),
    ));
    let stack =
        elf::PF_R | elf::PF_W | if has_executable_stack(link) { elf::PF_X } else { elf::PF_R };
    segments.push(Segment {
        flags: stack,
        alignment: 16,
        ..Segment::new(link, elf::PT_GNU_STACK, vec![])
    });
    segments.extend(
        unless_empty(elf::PT_GNU_RELRO, relro).map(|segment| Segment { alignment: 1, ..segment }),
    );
    segments
}

fn loads(link: &Link) -> Vec<Segment> {
    let mut sections: Vec<_> =
        link.loaded_outputs().filter(|(_, output)| output.takes_memory()).collect();
    sections.sort_by_key(|(_, output)| output.address);
    let mut headers = OutputSection::new(b"");
    (headers.kind, headers.size) = (elf::SHT_PROGBITS, link.layout.headers_size);
    let (mut segments, mut previous) = (Vec::new(), None);
    if let Some(address) = link.layout.headers_address {
        let distance =
            sections.first().map_or(0, |(_, first)| first.load_address.wrapping_sub(first.address));
        (headers.address, headers.load_address) = (address, address.wrapping_add(distance));
        segments.push(Segment { has_headers: true, ..Segment::new(link, elf::PT_LOAD, vec![]) });
        // `-Ttext` may put the code below the headers.
        let below = sections.partition_point(|(_, output)| output.address < address);
        sections.rotate_left(below);
        previous = Some(&headers);
    }
    for (index, output) in sections {
        match (segments.last_mut(), previous.replace(output)) {
            (Some(segment), Some(previous)) if continues(link, segment, previous, output) => {
                segment.add(link, index)
            }
            _ => segments.push(Segment::new(link, elf::PT_LOAD, vec![index])),
        }
    }
    segments.sort_by_key(|segment| match segment.has_headers {
        true => headers.address,
        false => link.outputs[segment.sections[0]].address,
    });
    segments
}

/// Whether `next` goes into the segment that ends with `previous`.
fn continues(
    link: &Link,
    segment: &Segment,
    previous: &OutputSection,
    next: &OutputSection,
) -> bool {
    let page = link.options.page_size();
    let distance = |output: &OutputSection| output.load_address.wrapping_sub(output.address);
    if distance(previous) != distance(next) || next.address < previous.end() {
        return false;
    }
    // One page cannot be mapped in two ways.
    let (free_page, next_page) =
        (align_up(previous.end(), page), next.address - next.address % page);
    if next_page < free_page || link.options.paging != Paging::Paged && next_page == free_page {
        return true;
    }
    let is_same_access = match link.options.no_separate_code && !next.access().contains(elf::PF_W) {
        true => !segment.flags.contains(elf::PF_W),
        false => segment.flags == next.access(),
    };
    let ends_relro = !link.script.has_sections
        && previous.is_relro(link.options)
        && !next.is_relro(link.options);
    let is_near = next_page == free_page
        || next.address - previous.end() < next.alignment && !next.has_bytes();
    is_near && is_same_access && !ends_relro && (previous.has_bytes() || !next.has_bytes())
}
