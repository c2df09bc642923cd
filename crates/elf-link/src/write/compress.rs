//! `--compress-debug-sections`. The size of a compressed section is known only once it is written,
//! so these are written first, in memory, and each becomes a section of plain bytes.

use std::io::Write;

use object::elf;
use rayon::prelude::*;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use tenon_source::Diagnostics;

use crate::layout::OutputSection;
use crate::options::Compression;
use crate::sections::{Section, SectionId};
use crate::{Fallible, Link, in_order, report};

pub fn compress_debug_sections(link: &mut Link, diagnostics: &mut Diagnostics) -> Fallible<()> {
    let Some(method) = link.options.compression else { return Ok(()) };
    let is_debug = |output: &OutputSection| {
        output.has_bytes() && !output.is_allocated() && output.name.starts_with(b".debug_")
    };
    let chosen: Vec<_> =
        (0..link.outputs.len()).filter(|&index| is_debug(&link.outputs[index])).collect();
    let compressed = in_order(chosen.par_iter().map(|&index| {
        let mut faults = Vec::new();
        let bytes = super::render(link, index, &mut faults)?;
        Ok((index, compress(link, &link.outputs[index], &bytes, method), faults))
    }))?;
    for (index, bytes, faults) in compressed {
        report::faults(link, &faults, diagnostics);
        let (file, output) = (link.objects.len() - 1, &mut link.outputs[index]);
        if bytes.len() as u64 >= output.size {
            continue;
        }
        let mut section = Section::new(output.name, output.kind, elf::SHF_COMPRESSED, 1);
        section.set_data(link.store.keep(bytes));
        let sections = &mut link.objects[file].contents.sections;
        output.members = vec![SectionId { file: file as u32, index: sections.len() as u32 }];
        (output.size, output.alignment, output.data) =
            (section.size, link.arch.word_size(), Vec::new());
        output.flags |= elf::SHF_COMPRESSED;
        sections.push(section);
    }
    Ok(())
}

fn compress(link: &Link, output: &OutputSection, bytes: &[u8], method: Compression) -> Vec<u8> {
    let kind =
        if method == Compression::Zlib { elf::ELFCOMPRESS_ZLIB } else { elf::ELFCOMPRESS_ZSTD };
    let word = link.arch.word_size() as usize;
    let fields = [kind.0.into(), output.size, output.alignment].map(u64::to_le_bytes);
    let header: Vec<u8> = fields.iter().flat_map(|field| &field[..word]).copied().collect();
    match method {
        Compression::Zlib => {
            let mut encoder = flate2::write::ZlibEncoder::new(header, flate2::Compression::fast());
            encoder
                .write_all(bytes)
                .and_then(|()| encoder.finish())
                .expect("a vector takes any bytes")
        }
        Compression::Zstd => [header, compress_to_vec(bytes, CompressionLevel::Fastest)].concat(),
    }
}
