//! Writes the output.
//!
//! The file is cut into batches, and those into runs of whole input sections. A thread builds a batch
//! run by run, in a buffer that stays in its cache, hashes that for the build ID, and hands it to the
//! output. That costs less than a mapped file, each of whose pages takes a fault, and the output is
//! never in memory as a whole.

mod compress;
mod headers;
mod relocatable;
mod relocate;

use std::io;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub use compress::compress_debug_sections;
use object::elf;
use rayon::prelude::*;
pub use relocatable::write_relocatable;
use tenon_source::{Diagnostic, Diagnostics};
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use crate::layout::OutputSection;
use crate::options::BuildId;
use crate::report::{self, Fault};
use crate::sections::{Role, SectionId, write_frame_index};
use crate::tables::{self, BUILD_ID_OFFSET, Table, Use};
use crate::{Fallible, Link};

/// A run ends with the first section that takes it past this size.
const RUN_SIZE: u64 = 256 << 10;

/// A large file is cut into about this many batches.
const BATCH_COUNT: u64 = 64;

/// Inside a batch, each write ends at a multiple of this. Linux then keeps the file in a few large
/// pieces of memory, which are cheaper to get and to give back than many small ones.
const WRITE_UNIT: u64 = 128 << 10;

/// For a section that is built whole in memory, as it is for `-r` and to be compressed.
const MOST_PADDING: u64 = 256 << 20;

/// Where the bytes of the output go. They come in any order, from several threads.
pub trait Output: Sync {
    /// Called once, before any bytes. Those that never come are zeros.
    fn set_size(&self, size: u64) -> io::Result<()>;
    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;
}

/// An output in memory.
impl Output for Mutex<Vec<u8>> {
    fn set_size(&self, size: u64) -> io::Result<()> {
        let (mut bytes, size) =
            (self.lock().expect("no writer panics"), size.try_into().map_err(io::Error::other)?);
        bytes.try_reserve_exact(size)?;
        bytes.resize(size, 0);
        Ok(())
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.lock().expect("no writer panics")[offset as usize..][..bytes.len()]
            .copy_from_slice(bytes);
        Ok(())
    }
}

/// Some members of one output section, and the bytes that they and the gaps among them take.
struct Run {
    output: usize,
    members: Range<usize>,
    bytes: Range<u64>,
}

/// A stretch of the file.
struct Batch {
    start: u64,
    end: u64,
    runs: Vec<Run>,
}

type Faults = Vec<(Use, Fault)>;

pub fn write(link: &Link, output: &dyn Output, diagnostics: &mut Diagnostics) -> Fallible<()> {
    output.set_size(link.layout.file_size).map_err(|error| unwritable(link, error))?;
    let (batches, next) = (batches(link), AtomicUsize::new(0));
    let work = |_| {
        let (mut buffer, mut done) = (Vec::new(), Vec::new());
        while let number = next.fetch_add(1, Relaxed)
            && let Some(batch) = batches.get(number)
        {
            let mut faults = Vec::new();
            done.push((number, write_batch(link, batch, output, &mut buffer, &mut faults), faults));
        }
        done
    };
    let threads = rayon::current_num_threads().min(batches.len());
    let mut done: Vec<_> =
        (0..threads).into_par_iter().with_max_len(1).flat_map_iter(work).collect();
    done.sort_unstable_by_key(|&(number, ..)| number);
    let mut hashed = Vec::new();
    for (_, hashes, faults) in done {
        report::faults(link, &faults, diagnostics);
        hashed.extend(hashes?);
    }
    if link.is_flat() {
        return Ok(());
    }
    let (start, end) = (headers::file_start(link, diagnostics), headers::section_headers(link));
    output
        .write_at(0, &start)
        .and_then(|()| output.write_at(link.layout.section_headers_offset, &end))
        .map_err(|error| unwritable(link, error))?;
    write_build_id(link, &[hashed, start, end].concat(), output)
        .map_err(|error| unwritable(link, error))
}

fn unwritable(link: &Link, error: io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write {}: {error}", link.options.name))
}

fn write_build_id(link: &Link, hashed: &[u8], output: &dyn Output) -> io::Result<()> {
    let Some((offset, id)) = build_id(link, hashed) else { return Ok(()) };
    output.write_at(
        link.outputs[link.table(Table::BuildId).output as usize].file_offset + offset,
        &id,
    )
}

/// The build ID, if it is a hash, and where it goes in its output section.
fn build_id(link: &Link, hashed: &[u8]) -> Option<(u64, Vec<u8>)> {
    let (note, Some(BuildId::Hash(size))) = (link.table(Table::BuildId), &link.options.build_id)
    else {
        return None;
    };
    link.outputs.get(note.output as usize).filter(|home| home.has_bytes())?;
    let id = [0, 1].map(|seed| xxh3_128_with_seed(hashed, seed).to_le_bytes());
    Some((note.offset + BUILD_ID_OFFSET, id.as_flattened()[..*size].into()))
}

/// The cuts depend only on the layout, so the build ID does not depend on the number of threads.
fn batches(link: &Link) -> Vec<Batch> {
    let stored = |&index: &usize| link.outputs[index].is_emitted && link.outputs[index].has_bytes();
    let mut order: Vec<_> = (0..link.outputs.len()).filter(stored).collect();
    order.sort_by_key(|&index| link.outputs[index].file_offset);
    let (mut batches, size) =
        (Vec::<Batch>::new(), (link.layout.file_size / BATCH_COUNT).max(RUN_SIZE));
    for run in order.into_iter().flat_map(|index| runs(link, index)) {
        let offset = link.outputs[run.output].file_offset;
        let (start, end) = (offset + run.bytes.start, offset + run.bytes.end);
        match batches.last_mut() {
            Some(batch)
                if start.wrapping_sub(batch.end) < RUN_SIZE && end - batch.start <= size =>
            {
                batch.end = end;
                batch.runs.push(run);
            }
            _ => batches.push(Batch { start, end, runs: vec![run] }),
        }
    }
    // The slowest start first, so that no thread is left with one at the end.
    batches.sort_by_key(|batch| std::cmp::Reverse((batch.end - batch.start) / (2 * size)));
    batches
}

fn runs(link: &Link, index: usize) -> Vec<Run> {
    let (output, mut runs) = (&link.outputs[index], Vec::new());
    let (mut first, mut start) = (0, 0);
    loop {
        let count = output.members[first..]
            .partition_point(|&id| link.section(id).offset - start < RUN_SIZE);
        let next = output.members.get(first + count);
        let end = next.map_or(output.size, |&id| link.section(id).offset);
        runs.push(Run { output: index, members: first..first + count, bytes: start..end });
        if next.is_none() {
            return runs;
        }
        (first, start) = (first + count, end);
    }
}

/// Gives the hashes of what it has written, if the build ID needs them.
fn write_batch(
    link: &Link,
    batch: &Batch,
    output: &dyn Output,
    buffer: &mut Vec<u8>,
    faults: &mut Faults,
) -> Fallible<Vec<u8>> {
    let (mut start, mut hashes) = (batch.start, Vec::new());
    buffer.clear();
    for run in &batch.runs {
        let offset = link.outputs[run.output].file_offset;
        let end = offset + run.bytes.end;
        buffer
            .try_reserve((end - start) as usize - buffer.len())
            .map_err(|error| unwritable(link, error.into()))?;
        buffer.resize((offset + run.bytes.start - start) as usize, 0);
        write_run(link, run, buffer, faults)?;
        let cut = if end == batch.end { end } else { end - end % WRITE_UNIT };
        if cut > start {
            let ready = &buffer[..(cut - start) as usize];
            output.write_at(start, ready).map_err(|error| unwritable(link, error))?;
            if matches!(link.options.build_id, Some(BuildId::Hash(_))) {
                hashes.extend(xxh3_128(ready).to_le_bytes());
            }
            buffer.drain(..ready.len());
            start = cut;
        }
    }
    Ok(hashes)
}

fn write_run(link: &Link, run: &Run, out: &mut Vec<u8>, faults: &mut Faults) -> Fallible<()> {
    let (output, mut offset) = (&link.outputs[run.output], run.bytes.start);
    for &id in &output.members[run.members.clone()] {
        let section = link.section(id);
        write_gap(link, output, offset..section.offset, out);
        let start = out.len();
        write_member(link, id, out, faults)?;
        assert_eq!(
            (out.len() - start) as u64,
            section.size,
            "a section takes the room that it was given"
        );
        offset = section.offset + section.size;
    }
    write_gap(link, output, offset..run.bytes.end, out);
    Ok(())
}

/// Writes what lies between two members: a script's data, and padding around that.
#[inline]
fn write_gap(link: &Link, output: &OutputSection, mut gap: Range<u64>, out: &mut Vec<u8>) {
    if gap.is_empty() {
        return;
    }
    let first = output.data.partition_point(|(offset, _)| *offset < gap.start);
    for (offset, bytes) in output.data[first..].iter().take_while(|(offset, _)| *offset < gap.end) {
        pad(link, output, gap.start..*offset, out);
        out.extend_from_slice(bytes);
        gap.start = offset + bytes.len() as u64;
    }
    pad(link, output, gap, out);
}

fn pad(link: &Link, output: &OutputSection, mut gap: Range<u64>, out: &mut Vec<u8>) {
    while !gap.is_empty() {
        let (earlier, later) =
            output.fills.split_at(output.fills.partition_point(|(offset, _)| *offset <= gap.start));
        let end = later.first().map_or(gap.end, |(offset, _)| gap.end.min(*offset));
        let size = (end - gap.start) as usize;
        match earlier.last() {
            Some((_, pattern)) => out.extend(pattern.iter().cycle().take(size)),
            None if output.flags.contains(elf::SHF_EXECINSTR) => link.arch.pad_code(out, size),
            None => out.resize(out.len() + size, 0),
        }
        gap.start = end;
    }
}

fn write_member(
    link: &Link,
    id: SectionId,
    out: &mut Vec<u8>,
    faults: &mut Faults,
) -> Fallible<()> {
    let (section, start) = (link.section(id), out.len());
    match section.role {
        Role::Merged(index) => link.merged[index as usize].write(out),
        Role::Symbols(part) => tables::write_symbols(link, part, out),
        Role::Names(part) => tables::write_names(link, part, out),
        Role::KeptRelocations(index) => tables::write_kept_relocations(link, index, out),
        Role::Table(Table::Got) => tables::write_got(link, out),
        Role::Table(Table::GotPlt) => tables::write_got_plt(link, out),
        Role::Table(table @ (Table::Plt | Table::SecondPlt | Table::IfuncPlt)) => {
            tables::write_plt(link, table, out)?
        }
        Role::Table(Table::Relocations) => tables::write_relocations(link, out),
        Role::Table(Table::PltRelocations) => tables::write_plt_relocations(link, out),
        Role::Table(Table::PackedRelocations) => out.extend(tables::packed_relocations(link)),
        Role::Table(Table::Dynamic) => tables::write_dynamic(link, out),
        Role::Table(Table::DynamicSymbols) => tables::write_dynamic_symbols(link, out),
        Role::Table(Table::FrameIndex) => write_frame_index(link, out)?,
        Role::Plain | Role::Frames | Role::Table(_) => {
            out.extend_from_slice(section.data);
            out.resize(start + section.size as usize, 0);
            if link.options.kind != crate::Kind::Relocatable {
                relocate::apply(link, id, &mut out[start..], faults);
            }
        }
    }
    Ok(())
}

/// The bytes of a whole output section.
fn render(link: &Link, index: usize, faults: &mut Faults) -> Fallible<Vec<u8>> {
    let (output, mut bytes) = (&link.outputs[index], Vec::new());
    let held = output.members.iter().map(|&id| link.section(id));
    let held: u64 = held.filter(|it| it.kind != elf::SHT_NOBITS).map(|it| it.size).sum();
    if output.size.saturating_sub(held) > MOST_PADDING {
        let name = tenon_source::shown(output.name);
        return Err(Diagnostic::error(format!("{name} would have more than 256 MiB of padding")));
    }
    bytes
        .try_reserve_exact(output.size as usize)
        .map_err(|error| unwritable(link, error.into()))?;
    let run = Run { output: index, members: 0..output.members.len(), bytes: 0..output.size };
    write_run(link, &run, &mut bytes, faults).map(|()| bytes)
}
