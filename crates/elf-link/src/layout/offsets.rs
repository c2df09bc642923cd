//! Gives every output section its place in the file, once its address and size are final.

use object::elf;
use object::write::elf::ProgramHeader;
use tenon_source::{Diagnostic, grouped};

use super::{OutputSection, Segment};
use crate::{Fallible, Link, align_up};

const LARGEST_OUTPUT: u64 = 64 << 30;

pub fn assign_offsets(link: &mut Link) -> Fallible<()> {
    link.layout.file_size = if link.is_flat() { place_in_image(link) } else { place_in_elf(link) };
    let limit = link.arch.choose(LARGEST_OUTPUT, u32::MAX.into());
    if link.layout.file_size <= limit {
        return Ok(());
    }
    let error = Diagnostic::error(format!(
        "the output would have {} bytes",
        grouped(link.layout.file_size)
    ));
    Err(error.help(
        "some section lies far from the others: give it a load address with AT, or mark it NOLOAD",
    ))
}

/// A flat file is memory as it is loaded, from the first byte to the last.
fn place_in_image(link: &mut Link) -> u64 {
    link.outputs
        .iter_mut()
        .for_each(|output| output.is_emitted &= output.is_allocated() && output.size > 0);
    let stored = link.outputs.iter_mut().filter(|output| output.is_emitted && output.has_bytes());
    let mut stored: Vec<_> = stored.collect();
    let start = stored.iter().map(|output| output.load_address).min().unwrap_or(0);
    stored.iter_mut().for_each(|output| output.file_offset = output.load_address - start);
    stored.iter().map(|output| output.file_offset.saturating_add(output.size)).max().unwrap_or(0)
}

fn place_in_elf(link: &mut Link) -> u64 {
    let Link { layout, outputs, .. } = link;
    let (mut end, mut is_placed) = (layout.headers_size, vec![false; outputs.len()]);
    let mut loads: Vec<_> =
        layout.segments.iter().filter(|segment| segment.kind == elf::PT_LOAD).collect();
    loads.sort_by_key(|segment| !segment.has_headers);
    for segment in loads {
        let Some(first) = segment.sections.iter().map(|&index| outputs[index].address).min() else {
            continue;
        };
        // A segment lies as far into a page of the file as into one of memory.
        let (address, offset) = match layout.headers_address.filter(|_| segment.has_headers) {
            Some(address) => (address, 0),
            None => (first, end.saturating_add(first.wrapping_sub(end) % segment.alignment)),
        };
        for &index in &segment.sections {
            let output = &mut outputs[index];
            (output.file_offset, is_placed[index]) =
                (offset.saturating_add(output.address.wrapping_sub(address)), true);
            if output.has_bytes() {
                end = end.max(output.file_offset.saturating_add(output.size));
            }
        }
    }
    place_thread_zeros(outputs, &mut is_placed);
    for (output, _) in outputs
        .iter_mut()
        .zip(is_placed)
        .filter(|(output, is_placed)| output.is_emitted && !is_placed)
    {
        if output.has_bytes() {
            output.file_offset = align_up(end, output.alignment);
            end = output.file_offset.saturating_add(output.size);
        } else {
            output.file_offset = output.address % link.options.page_size().max(output.alignment);
        }
    }
    let count = 1 + outputs.iter().filter(|output| output.is_emitted).count() as u64;
    layout.section_headers_offset = align_up(end, link.arch.word_size());
    layout.section_headers_offset.saturating_add(count * link.arch.encoder().section_header_size())
}

/// `.tbss` is in no loaded segment, but tools find it in the thread-local one by its offset. So that
/// counts from `.tdata`, or else from the section whose addresses it shares.
fn place_thread_zeros(outputs: &mut [OutputSection], is_placed: &mut [bool]) {
    let is_zeros = |output: &OutputSection| output.is_loaded() && !output.takes_memory();
    let Some(first) = outputs.iter().position(is_zeros) else { return };
    let mut placed = (0..outputs.len()).filter(|&index| is_placed[index]);
    let Some(base) = placed.find(|&index| outputs[index].is_thread_local() || index > first) else {
        return;
    };
    let distance = outputs[base].file_offset.wrapping_sub(outputs[base].address);
    for (output, is_placed) in outputs.iter_mut().zip(is_placed) {
        if let Ok(offset) = u32::try_from(output.address.wrapping_add(distance))
            && is_zeros(output)
        {
            (output.file_offset, *is_placed) = (offset.into(), true);
        }
    }
}

impl Link<'_> {
    /// Whether the loader protects a segment's last page, which it does only as a whole. The ABI
    /// wants all of that range inside a loaded segment too.
    fn ends_in_relro(&self, segment: &Segment) -> bool {
        let is_last = |relro: &Segment| {
            relro.kind == elf::PT_GNU_RELRO && relro.sections.last() == segment.sections.last()
        };
        let is_usual = !self.script.has_sections && self.options.section_addresses.is_empty();
        self.script.segments.is_none()
            && (segment.kind == elf::PT_GNU_RELRO
                || segment.kind == elf::PT_LOAD
                    && is_usual
                    && self.layout.segments.iter().any(is_last))
    }

    pub fn program_header(&self, segment: &Segment) -> ProgramHeader {
        let counts = |output: &&OutputSection| segment.kind == elf::PT_TLS || output.takes_memory();
        let sections = || segment.sections.iter().map(|&index| &self.outputs[index]).filter(counts);
        let first = sections().min_by_key(|output| output.address);
        let distance = first.map_or(0, |first| first.load_address.wrapping_sub(first.address));
        let (headers, encoder) = (self.layout.headers_address.unwrap_or(0), self.arch.encoder());
        let (offset, address, own_size) = match first {
            _ if segment.kind == elf::PT_PHDR => {
                let size = self.layout.segments.len() as u64 * encoder.program_header_size();
                (encoder.file_header_size(), headers + encoder.file_header_size(), size)
            }
            _ if segment.has_headers && self.layout.headers_address.is_some() => {
                (0, headers, self.layout.headers_size)
            }
            Some(first) => (first.file_offset, first.address, 0),
            None => (0, 0, 0),
        };
        let reach = |output: &OutputSection| output.end().wrapping_sub(address);
        let size = sections().map(reach).fold(own_size, u64::max);
        ProgramHeader {
            p_type: segment.kind,
            p_flags: segment.flags,
            p_offset: offset,
            p_vaddr: address,
            p_paddr: segment.load_address.unwrap_or(address.wrapping_add(distance)),
            p_filesz: sections()
                .filter(|output| output.has_bytes())
                .map(reach)
                .fold(own_size, u64::max),
            p_memsz: match segment.kind {
                elf::PT_GNU_STACK => self.options.stack_size,
                _ if self.ends_in_relro(segment) => {
                    align_up(address.saturating_add(size), self.options.page_size().min(4096))
                        - address
                }
                _ => size,
            },
            p_align: segment.alignment,
        }
    }
}
