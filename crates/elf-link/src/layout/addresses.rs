//! Runs the steps of the layout, and gives every section its address.
//!
//! An expression may use a value that is settled only later, and the size of the headers depends on
//! the segments that come out. So the steps are run again until a pass changes nothing. Only the
//! last pass's errors count. A chain of symbols that each use a later one would take a pass for each
//! link, so between passes those are worked out in the order of their uses.

use std::ops::Range;

use object::elf;
use tenon_source::{Diagnostic, Diagnostics, Span, grouped};

use super::evaluate::{Base, Value};
use super::regions::{RegionUse, Regions};
use super::{OutputSection, Step, checks, segments};
use crate::options::Paging;
use crate::script::{Assignment, Command, Expression, Fill, Item, Overlay, SectionRule};
use crate::symbols::{Anchor, Computed, Definition, Marks};
use crate::tables::{self, Table};
use crate::{Fallible, Link, align_up};

const MOST_PASSES: usize = 32;

pub struct Pass<'l, 'a> {
    pub(super) link: &'l mut Link<'a>,
    pub(super) dot: u64,
    /// The output section whose commands are being run.
    pub(super) inside: Option<usize>,
    /// For each symbol that this pass has assigned, what `dot` and `inside` were there.
    pub(super) assigned: Vec<Option<(u64, Option<usize>)>>,
    is_first: bool,
    /// The last section that takes memory, and the regions where it runs and is loaded.
    previous: Option<usize>,
    pub(super) regions: Regions,
    /// As [`RegionUse::last`], for the sections that are in no region.
    pub(super) last: Option<usize>,
    /// What aligning the current section has skipped.
    pub(super) padding: u64,
    /// The section whose page break has been made ahead of it.
    on_its_page: Option<usize>,
    /// Where the last section of thread-local zeros ends, which `dot` does not tell.
    thread_zeros_end: u64,
    /// Where the largest section of the last `OVERLAY` ends.
    overlay_end: u64,
    pub(super) errors: Vec<Diagnostic>,
}

pub fn lay_out(link: &mut Link, diagnostics: &mut Diagnostics) -> Fallible<()> {
    number_sections(link)?;
    if link.is_dynamic {
        link.table_mut(Table::Dynamic).size *= tables::dynamic_entries(link).len() as u64;
    }
    settle(link, diagnostics)?;
    checks::check(link, diagnostics);
    Ok(())
}

/// Runs a script for `-r`, whose sections all start at zero in the end.
pub fn lay_out_object(link: &mut Link, diagnostics: &mut Diagnostics) -> Fallible<()> {
    settle(link, diagnostics)?;
    for index in 0..link.computed.len() {
        let Computed { id, value, .. } = link.computed[index];
        if !link.symbols[id].marks().contains(Marks::ABSOLUTE)
            && let Some(output) = value.output()
        {
            let offset = value.number.wrapping_sub(link.outputs[output as usize].address);
            link.computed[index].value = Value::within(output as usize, offset);
        }
    }
    link.outputs.iter_mut().for_each(|output| output.address = 0);
    link.layout.tls_start = 0;
    Ok(())
}

fn settle(link: &mut Link, diagnostics: &mut Diagnostics) -> Fallible<()> {
    link.layout.regions = vec![RegionUse::default(); link.script.regions.len()];
    let mut last = Vec::new();
    for number in 0..MOST_PASSES {
        let mut pass = Pass::run(link, number == 0);
        if snapshot(pass.link) == last {
            pass.errors.into_iter().for_each(|error| diagnostics.push(error));
            give_symbols_sections(link);
            return Ok(());
        }
        pass.solve_equations();
        last = snapshot(link);
    }
    Err(Diagnostic::error("the addresses never settle: some value in the script depends on itself"))
}

/// A symbol table lists an address that is in no section under the nearest one below it.
fn give_symbols_sections(link: &mut Link) {
    let mut starts: Vec<_> =
        link.loaded_outputs().map(|(index, output)| (output.address, index)).collect();
    let Some(&(_, first)) = starts.first() else { return };
    starts.sort_unstable();
    for Computed { value, .. } in link.computed.iter_mut().filter(|it| it.value.output().is_none())
    {
        let below = &starts[..starts.partition_point(|&(start, _)| start <= value.number)];
        *value = Value::within(below.last().map_or(first, |&(_, index)| index), value.number);
    }
}

fn number_sections(link: &mut Link) -> Fallible<()> {
    let mut count = 0;
    for output in &mut link.outputs {
        count += u32::from(output.is_emitted);
        (output.index, output.symbol_index) =
            (if output.is_emitted { count } else { 0 }, count.max(1));
    }
    if count >= elf::SHN_LORESERVE.into() {
        return Err(Diagnostic::error(format!(
            "the output would have {} sections, and 65,279 is the most",
            grouped(count)
        )));
    }
    Ok(())
}

fn snapshot(link: &Link) -> Vec<u64> {
    let sections =
        link.outputs.iter().flat_map(|output| [output.address, output.load_address, output.size]);
    let symbols = link.computed.iter().map(|computed| computed.value.number);
    sections
        .chain(symbols)
        .chain([link.layout.headers_size, link.table(Table::PackedRelocations).size])
        .collect()
}

impl<'l, 'a> Pass<'l, 'a> {
    fn run(link: &'l mut Link<'a>, is_first: bool) -> Pass<'l, 'a> {
        let dot = if link.script.has_sections {
            0
        } else {
            link.image_base().wrapping_add(link.layout.headers_size)
        };
        let assigned = vec![None; link.computed.len()];
        let mut pass = Pass {
            link,
            dot,
            inside: None,
            assigned,
            is_first,
            previous: None,
            regions: (None, None),
            last: None,
            padding: 0,
            on_its_page: None,
            thread_zeros_end: 0,
            overlay_end: 0,
            errors: Vec::new(),
        };
        pass.open_regions();
        for index in 0..pass.link.layout.steps.len() {
            match pass.link.layout.steps[index] {
                Step::Command(command) => pass.command(command),
                Step::Section(output) => pass.section(output),
                Step::Page(output) => {
                    (pass.dot, pass.on_its_page) = (pass.after_page_break(output), Some(output))
                }
            }
        }
        pass.close_regions();
        segments::form(&mut pass);
        let link = &mut *pass.link;
        for index in 0..link.computed.len() {
            if let Some(anchor) = link.computed[index].anchor {
                link.computed[index].value = link.anchor_value(anchor);
            }
        }
        if link.has_table(Table::PackedRelocations) {
            link.table_mut(Table::PackedRelocations).size =
                tables::packed_relocations(link).len() as u64;
        }
        pass
    }

    /// This only gives the next pass better values to start from.
    fn solve_equations(&mut self) {
        for number in 0..self.link.equations.len() {
            let assignment = self.link.equations[number];
            if let Some(place) = self.index_of(&assignment.name).and_then(|it| self.assigned[it]) {
                (self.dot, self.inside) = place;
                self.assign(assignment);
            }
        }
    }

    /// A symbol's index among the computed ones.
    fn index_of(&self, name: &str) -> Option<usize> {
        match self.link.symbols[self.link.symbols.get(name)?].definition() {
            Definition::Computed(index) => Some(index as usize),
            _ => None,
        }
    }

    /// The value of an expression. A faulty one counts as zero, so that the pass can go on.
    pub(super) fn value(&mut self, expression: &Expression, span: Span) -> Value {
        self.evaluate(expression)
            .map_err(|error| self.errors.push(error.at(span)))
            .unwrap_or_default()
    }

    fn command(&mut self, command: &Command) {
        match command {
            Command::Assign(assignment) => {
                if assignment.moves_dot() || self.link.assignments.contains(&assignment.span.start)
                {
                    self.assign(assignment);
                }
            }
            Command::Assert(assertion, span) => _ = self.value(assertion, *span),
        }
    }

    fn assign(&mut self, assignment: &Assignment) {
        let mut value = self.value(&assignment.value, assignment.span);
        if let (Some(output), Base::Number) = (self.inside, value.base) {
            value =
                Value::within(output, self.link.outputs[output].address.wrapping_add(value.number));
        }
        if assignment.moves_dot() {
            if self.inside.is_some() && value.number < self.dot {
                let message = format!(
                    "the location counter cannot move back, from {:#x} to {:#x}",
                    self.dot, value.number
                );
                return self.errors.push(Diagnostic::error(message).at(assignment.span));
            }
            self.dot = value.number;
        } else if let Some(index) = self.index_of(&assignment.name) {
            self.link.computed[index].value = value;
            self.assigned[index] = Some((self.dot, self.inside));
        }
    }

    fn section(&mut self, index: usize) {
        let (outer_dot, rule) = (self.dot, self.link.outputs[index].rule);
        let (address, alignment, regions) = self.start(index);
        (self.link.outputs[index].address, self.dot, self.inside) = (address, address, Some(index));
        match rule {
            Some(rule) => self.contents(index, rule),
            // The offsets of the members are the same in every pass.
            None if !self.is_first && self.link.outputs[index].kind != elf::SHT_RELR => {
                self.dot = self.link.outputs[index].end()
            }
            None => self.members(index, 0..self.link.outputs[index].members.len(), None),
        }
        self.inside = None;
        let size = self.dot.wrapping_sub(address);
        self.link.outputs[index].size = size;
        self.link.outputs[index].load_address = self.load_address(index, alignment, regions);
        let output = &self.link.outputs[index];
        let is_ignored = !output.is_emitted
            && rule.is_none_or(|rule| {
                !rule.assignments().any(|one| self.link.assignments.contains(&one.span.start))
            });
        let is_passed_over = is_ignored || !output.takes_memory();
        if output.is_allocated() && !output.takes_memory() {
            self.thread_zeros_end = self.dot;
        }
        match rule.and_then(|rule| rule.overlay) {
            Some(Overlay::First) => self.overlay_end = self.dot,
            Some(Overlay::Later) => {
                self.dot = self.dot.max(self.overlay_end);
                self.overlay_end = self.dot;
            }
            None if is_passed_over => self.dot = outer_dot,
            None => {}
        }
        if !is_passed_over {
            self.take_room(index, regions);
        }
    }

    fn take_room(&mut self, index: usize, regions: Regions) {
        let (output, regions_in_use) = (&self.link.outputs[index], &mut self.link.layout.regions);
        if let Some(region) = regions.1.filter(|_| output.has_bytes()) {
            regions_in_use[region].next = output.load_address.saturating_add(output.size);
        }
        if let Some(region) = regions.0 {
            regions_in_use[region].next = self.dot;
        }
        if regions.1.is_none() {
            *regions.0.map_or(&mut self.last, |region| &mut regions_in_use[region].last) =
                Some(index);
        }
        (self.previous, self.regions) = (Some(index), regions);
    }

    /// A section's address, the alignment that it was held to, and its two regions.
    fn start(&mut self, index: usize) -> (u64, u64, Regions) {
        let OutputSection { name, rule, .. } = self.link.outputs[index];
        let asked = rule
            .and_then(|rule| Some(self.alignment(rule.alignment.as_ref()?, rule.span)))
            .unwrap_or(1);
        self.link.outputs[index].alignment = self.link.outputs[index].alignment.max(asked);
        if !self.link.outputs[index].is_allocated() {
            return (0, 1, (None, None));
        }
        let by_flag = self
            .link
            .options
            .section_addresses
            .iter()
            .rfind(|(given, _)| given.as_bytes() == name)
            .map(|given| given.1);
        let given = by_flag.or_else(|| {
            rule.and_then(|rule| Some(self.value(rule.address.as_ref()?, rule.span).number))
        });
        let regions = self.regions_of(index, given.is_some());
        let free = regions
            .0
            .map_or(self.after_page_break(index), |region| self.link.layout.regions[region].next);
        let free = free.max(if self.link.outputs[index].takes_memory() {
            0
        } else {
            self.thread_zeros_end
        });
        let alignment = if given.is_some() { asked } else { self.link.outputs[index].alignment };
        let address = by_flag.unwrap_or(align_up(given.unwrap_or(free), alignment));
        self.padding = address.wrapping_sub(given.unwrap_or(free));
        (address, alignment, regions)
    }

    pub(super) fn alignment(&mut self, expression: &Expression, span: Span) -> u64 {
        let wanted = self.value(expression, span).number.max(1);
        if !wanted.is_power_of_two() || wanted > 1 << 32 {
            self.errors.push(
                Diagnostic::error(format!(
                    "an alignment is a power of two up to 4 GiB, not {wanted:#x}"
                ))
                .at(span),
            );
            return 1;
        }
        wanted
    }

    /// With no script, a section whose access differs from the last one's starts on a new page. Code
    /// shares no page of the file either. Data may, so it keeps its place within the page.
    fn after_page_break(&self, index: usize) -> u64 {
        let (link, options) = (&*self.link, self.link.options);
        let (output, previous) =
            (&link.outputs[index], self.previous.map(|previous| &link.outputs[previous]));
        let is_settled = link.script.has_sections || self.on_its_page == Some(index);
        if is_settled || options.paging != Paging::Paged || !output.is_emitted {
            return self.dot;
        }
        let (access, page) =
            (previous.map_or(elf::PF_R, OutputSection::access), options.page_size());
        let ends_relro = previous.is_some_and(|previous| previous.is_relro(options))
            && !output.is_relro(options);
        let ends_zeros =
            previous.is_some_and(|previous| !previous.has_bytes()) && output.has_bytes();
        let has_code = (access | output.access()).contains(elf::PF_X);
        let shares_page =
            options.no_separate_code && !(access | output.access()).contains(elf::PF_W);
        let is_data = output.access().contains(elf::PF_W) && !output.access().contains(elf::PF_X);
        if access == output.access() && !ends_relro && !ends_zeros || shares_page {
            self.dot
        } else if has_code && !(is_data && options.no_separate_code) {
            align_up(self.dot, page)
        } else {
            align_up(self.dot, page).wrapping_add(self.dot % page)
        }
    }

    fn contents(&mut self, index: usize, rule: &SectionRule) {
        let output = &mut self.link.outputs[index];
        (output.fills, output.data) = (Vec::new(), Vec::new());
        let (start, mut ends, mut next) =
            (output.address, output.selection_ends.clone().into_iter(), 0);
        let alignment =
            rule.member_alignment.as_ref().map(|wanted| self.alignment(wanted, rule.span));
        for item in &rule.items {
            let offset = self.dot.wrapping_sub(start);
            match item {
                Item::Command(command) => self.command(command),
                Item::Inputs(_) => {
                    let end = ends.next().unwrap_or(next);
                    self.members(index, std::mem::replace(&mut next, end)..end, alignment);
                }
                Item::Data(size, expression) => {
                    let bytes = self.value(expression, rule.span).number.to_le_bytes();
                    self.link.outputs[index].data.push((offset, bytes[..*size].into()));
                    self.dot = self.dot.saturating_add(*size as u64);
                }
                Item::Fill(Fill::Bytes(bytes)) => {
                    self.link.outputs[index].fills.push((offset, bytes.clone()))
                }
                Item::Fill(Fill::Value(expression)) => {
                    let bytes = (self.value(expression, rule.span).number as u32).to_be_bytes();
                    self.link.outputs[index].fills.push((offset, bytes.into()));
                }
            }
        }
        self.members(index, next..self.link.outputs[index].members.len(), alignment);
    }

    fn members(&mut self, index: usize, range: Range<usize>, alignment: Option<u64>) {
        let Link { outputs, objects, .. } = &mut *self.link;
        let output = &outputs[index];
        for id in &output.members[range] {
            let section = &mut objects[id.file as usize].contents.sections[id.index as usize];
            let is_merged = matches!(section.role, crate::sections::Role::Merged(_));
            let alignment = alignment.filter(|_| !is_merged).unwrap_or(section.alignment());
            let address = align_up(self.dot, alignment);
            section.offset = address.wrapping_sub(output.address);
            self.dot = address.saturating_add(section.size);
        }
    }
}

impl Link<'_> {
    pub(super) fn image_base(&self) -> u64 {
        self.options.image_base.unwrap_or(if self.options.is_pic() {
            0
        } else {
            self.arch.image_base()
        })
    }

    /// Whether the program reads its own headers.
    pub(super) fn needs_headers(&self) -> bool {
        self.is_dynamic
            || self.computed.iter().any(|computed| matches!(computed.anchor, Some(Anchor::Headers)))
    }

    /// Whether the usual layout starts with the headers. Code at a given address starts with itself.
    pub(super) fn loads_headers(&self) -> bool {
        let is_placed = self.options.section_addresses.iter().any(|(name, _)| name == ".text");
        let is_usual = self.options.paging == Paging::Paged && !is_placed;
        !self.is_flat() && (is_usual || self.needs_headers())
    }
}
