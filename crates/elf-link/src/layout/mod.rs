//! Output sections, their addresses, and the segments that load them.
//!
//! With a script or without, the layout is a list of steps: place this section, run that command.
//! Without one, every input section is an orphan, and the steps are the orphans in their usual order.

mod addresses;
mod checks;
mod evaluate;
mod offsets;
mod order;
mod outline;
mod regions;
mod segments;
mod select;
mod usual;

pub use addresses::{lay_out, lay_out_object};
pub use evaluate::Value;
use hashbrown::HashMap;
use object::elf;
pub use offsets::assign_offsets;
pub use outline::outline;
pub use regions::RegionUse;
pub use segments::Segment;
pub use select::{select_sections, stays_apart};
pub use usual::{Family, usual_home};

use crate::Link;
use crate::script::{Command, SectionRule};
use crate::sections::SectionId;

pub struct OutputSection<'a> {
    pub name: &'a [u8],
    pub kind: elf::SectionType,
    pub flags: elf::SectionFlags,
    pub alignment: u64,
    pub entry_size: u64,
    pub rule: Option<&'a SectionRule>,
    pub members: Vec<SectionId>,
    /// Where the members from each of the rule's selections end. Orphans follow the last.
    pub selection_ends: Vec<usize>,
    pub has_mergeable: bool,
    /// Whether it gets a header. An empty section has only an address.
    pub is_emitted: bool,
    /// The index of its header, or 0.
    pub index: u32,
    /// The index that its symbols name: its own, or that of a neighbour.
    pub symbol_index: u32,
    pub name_offset: u32,
    /// For a table of `--emit-relocs`, the section that it is about.
    pub patched: Option<usize>,
    pub address: u64,
    pub load_address: u64,
    pub size: u64,
    pub file_offset: u64,
    /// What fills its gaps, from each offset on.
    pub fills: Vec<(u64, Vec<u8>)>,
    /// The bytes that a script puts at each offset.
    pub data: Vec<(u64, Vec<u8>)>,
}

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Command(&'a Command),
    Section(usize),
    /// Goes on to a new page, if that section will need one, ahead of the commands before it.
    Page(usize),
}

#[derive(Default)]
pub struct Layout<'a> {
    steps: Vec<Step<'a>>,
    /// The first output section of each name.
    named: HashMap<&'a [u8], usize>,
    pub segments: Vec<Segment>,
    /// The size of the file's header and the program headers.
    pub headers_size: u64,
    /// Where those are in memory, if they are loaded.
    pub headers_address: Option<u64>,
    /// The end of what becomes read-only after the relocations.
    relro_end: Option<u64>,
    pub tls_start: u64,
    /// Where the thread pointer would point if the image of the thread-local data were a thread's.
    pub thread_pointer: u64,
    pub regions: Vec<RegionUse>,
    pub section_headers_offset: u64,
    pub file_size: u64,
}

impl<'a> OutputSection<'a> {
    pub fn new(name: &'a [u8]) -> OutputSection<'a> {
        OutputSection {
            name,
            kind: elf::SHT_NOBITS,
            flags: elf::SectionFlags(0),
            alignment: 1,
            entry_size: 0,
            rule: None,
            members: Vec::new(),
            selection_ends: Vec::new(),
            has_mergeable: false,
            is_emitted: false,
            index: 0,
            symbol_index: 0,
            name_offset: 0,
            patched: None,
            address: 0,
            load_address: 0,
            size: 0,
            file_offset: 0,
            fills: Vec::new(),
            data: Vec::new(),
        }
    }

    pub fn is_allocated(&self) -> bool {
        self.flags.contains(elf::SHF_ALLOC)
    }

    pub fn is_loaded(&self) -> bool {
        self.is_emitted && self.is_allocated()
    }

    pub fn has_bytes(&self) -> bool {
        self.kind != elf::SHT_NOBITS
    }

    pub fn is_thread_local(&self) -> bool {
        self.flags.contains(elf::SHF_TLS)
    }

    /// `.tbss` takes room only in each thread's block, so what follows it overlaps it.
    pub fn takes_memory(&self) -> bool {
        self.is_allocated() && (self.has_bytes() || !self.is_thread_local())
    }

    pub fn end(&self) -> u64 {
        self.address.saturating_add(self.size)
    }

    fn access(&self) -> elf::ProgramFlags {
        let extra = [(elf::SHF_WRITE, elf::PF_W), (elf::SHF_EXECINSTR, elf::PF_X)];
        extra
            .iter()
            .filter(|pair| self.flags.contains(pair.0))
            .fold(elf::PF_R, |all, pair| all | pair.1)
    }
}

impl<'a> Link<'a> {
    pub fn append_output(&mut self, output: OutputSection<'a>) {
        self.layout.steps.push(Step::Section(self.outputs.len()));
        self.add_output(output);
    }

    /// Adds a section that no step of the layout moves.
    pub fn add_output(&mut self, output: OutputSection<'a>) {
        self.layout.named.entry(output.name).or_insert(self.outputs.len());
        self.outputs.push(output);
    }

    pub fn output_named(&self, name: &[u8]) -> Option<usize> {
        self.layout.named.get(name).copied()
    }

    /// The sections that have a place in memory, with their indices.
    pub fn loaded_outputs(&self) -> impl DoubleEndedIterator<Item = (usize, &OutputSection<'a>)> {
        self.outputs.iter().enumerate().filter(|(_, output)| output.is_loaded())
    }
}
