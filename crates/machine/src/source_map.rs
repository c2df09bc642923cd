//! The way from a running program back to its source.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

use tenon_object::Section;
use tenon_source::{Diagnostic, Severity, Span, grouped, shown};

use crate::{Cells, Description, Incident};

/// Where a loaded program's names and statements lie. An object file gives few or none.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    names: Vec<Name>,
    constants: Vec<Name>,
    /// The address from which names are looked up.
    viewpoint: Option<u64>,
    /// Addresses past this are another program's, such as a library's, and take no names.
    last_named: Option<u64>,
    statements: Vec<(Range<u64>, Span)>,
    /// The files whose statements are records or words, which tell a reader nothing.
    objects: Vec<Span>,
    /// The space, address and index of each name by which an address is called, in order. This and
    /// the next are made on first use, since a plain run needs neither.
    names_by_address: OnceCell<Vec<(usize, u64, usize)>>,
    /// In the order of their starts. Each shows until it ends or the next starts.
    statements_by_address: OnceCell<Vec<(Range<u64>, Span)>>,
}

#[derive(Clone, Debug)]
struct Name {
    text: Vec<u8>,
    cells: Cells,
    section: Range<u64>,
}

impl SourceMap {
    /// Adds a name that belongs to the whole program.
    pub fn add_name(&mut self, name: &[u8], cells: Cells) {
        self.add_name_in(0..u64::MAX, name, cells);
    }

    /// Adds a name that belongs to the section at these addresses.
    pub fn add_name_in(&mut self, section: Range<u64>, name: &[u8], cells: Cells) {
        self.names_by_address.take();
        self.names.push(Name { text: name.to_vec(), cells, section });
    }

    /// Adds a name that can be asked for, but by which no address is called.
    pub fn add_constant(&mut self, name: &[u8], cells: Cells) {
        self.constants.push(Name { text: name.to_vec(), cells, section: 0..0 });
    }

    /// Says that no address past this one is to be called by a name of the program.
    pub fn end_names_at(&mut self, address: u64) {
        self.last_named = Some(address);
    }

    /// Adds a statement whose bytes were loaded at these addresses.
    pub fn add_statement(&mut self, addresses: Range<u64>, span: Span) {
        self.statements_by_address.take();
        self.statements.push((addresses, span));
    }

    /// From now on, a name means what it does to the code at `address`.
    pub fn look_from(&mut self, address: u64) {
        self.viewpoint = Some(address);
    }

    /// Adds the pieces of a section that was loaded at `address`, with `unit` bytes to an address.
    pub fn add_section(&mut self, section: &Section, address: u64, unit: usize) {
        self.statements_by_address.take();
        self.statements.extend(section.pieces.iter().map(|piece| {
            let start = piece.address.wrapping_sub(section.origin).wrapping_add(address);
            (start..start.saturating_add((piece.data.len() / unit) as u64), piece.span)
        }));
    }

    /// Says that all within `file` is object code.
    pub fn add_object(&mut self, file: Span) {
        self.objects.push(file);
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.names.iter().map(|name| name.text.as_slice())
    }

    /// Each name, with what it stands for.
    pub fn places(&self) -> impl Iterator<Item = (&[u8], Cells)> {
        self.names.iter().chain(&self.constants).map(|name| (name.text.as_slice(), name.cells))
    }

    /// Of equal names, it is the one in the viewpoint's section, or else the first.
    pub fn find(&self, name: &[u8]) -> Option<Cells> {
        let is_near = |known: &Name| self.viewpoint.is_some_and(|at| known.section.contains(&at));
        let equal = self.names.iter().chain(&self.constants).filter(|known| known.text == name);
        equal.min_by_key(|known| !is_near(known)).map(|known| known.cells)
    }

    /// The statement whose bytes were the last to be loaded at `address`.
    pub fn statement_at(&self, address: u64) -> Option<Span> {
        self.statement_around(address).map(|(_, span)| span)
    }

    /// The same, with the address at which it starts.
    pub fn statement_around(&self, address: u64) -> Option<(u64, Span)> {
        let index = self.statements_by_address.get_or_init(|| self.index_statements());
        let (range, span) = index[..index.partition_point(|it| it.0.start <= address)].last()?;
        range.contains(&address).then_some((range.start, *span))
    }

    /// The same, if a person wrote it.
    pub fn source_at(&self, address: u64) -> Option<Span> {
        self.statement_at(address).filter(|&span| self.is_source(span))
    }

    /// Where each statement of the source that has bytes starts.
    pub fn source_statements(&self) -> impl Iterator<Item = (u64, Span)> {
        self.extents()
            .filter(|(range, _)| !range.is_empty())
            .map(|(range, span)| (range.start, span))
    }

    /// The addresses of each statement of the source, in the order of loading. One that only
    /// reserves room or gives a name has an empty range.
    pub fn extents(&self) -> impl Iterator<Item = (Range<u64>, Span)> {
        self.statements.iter().filter(|(_, span)| self.is_source(*span)).cloned()
    }

    /// The nearest name at or below an address, and how far below it is.
    pub fn name_before(&self, space: usize, address: u64) -> Option<(&[u8], u64)> {
        if self.last_named.is_some_and(|last| address > last) {
            return None;
        }
        let index = self.names_by_address.get_or_init(|| self.index_names());
        let below = &index[..index.partition_point(|it| (it.0, it.1) <= (space, address))];
        let &(_, start, at) = below.last().filter(|it| it.0 == space)?;
        Some((&self.names[at].text, address - start))
    }

    /// The name of exactly this address.
    pub fn name_at(&self, space: usize, address: u64) -> Option<Cow<'_, str>> {
        let (name, _) = self.name_before(space, address).filter(|&(_, offset)| offset == 0)?;
        Some(shown(name))
    }

    fn is_source(&self, span: Span) -> bool {
        let holds = |file: &Span| (file.start..=file.end).contains(&span.start);
        span != Span::default() && !self.objects.iter().any(holds)
    }

    fn index_names(&self) -> Vec<(usize, u64, usize)> {
        let cells = self.names.iter().map(|name| name.cells).enumerate();
        let mut index: Vec<_> = cells.map(|(at, cells)| (cells.space, cells.address, at)).collect();
        // A label at the very end of one section gives way to those that start the next.
        index.sort_by_key(|&(space, address, at)| {
            (space, address, !self.names[at].section.contains(&address))
        });
        index.dedup_by_key(|&mut (space, address, _)| (space, address));
        index
    }

    fn index_statements(&self) -> Vec<(Range<u64>, Span)> {
        let filled = || self.statements.iter().filter(|(range, _)| !range.is_empty());
        let mut index: Vec<_> = filled().cloned().collect();
        index.sort_by_key(|(range, _)| range.start);
        if index.windows(2).all(|pair| pair[0].0.end <= pair[1].0.start) {
            return index;
        }
        // By the address at which each starts to show: where it ends, and its span.
        let mut showing = BTreeMap::new();
        for (range, span) in filled() {
            if let Some((_, &under @ (end, _))) = showing.range(..range.end).next_back()
                && end > range.end
            {
                showing.entry(range.end).or_insert(under);
            }
            showing.extract_if(range.clone(), |_, _| true).for_each(drop);
            showing.insert(range.start, (range.end, *span));
        }
        showing.into_iter().map(|(start, (end, span))| (start..end, span)).collect()
    }

    /// Tells of an incident at its source line, after `steps` instructions if they were counted.
    pub fn explain(
        &self,
        severity: Severity,
        incident: Incident,
        description: &Description,
        steps: Option<u64>,
    ) -> Diagnostic {
        let address = description.address(incident.address);
        let message = format!("{} (at address {address}{})", incident.message, after(",", steps));
        let diagnostic = Diagnostic::new(severity, message);
        let diagnostic = match (self.statement_at(incident.address), incident.cause) {
            (Some(statement), Some(cause)) => diagnostic.at(statement).also(cause, "it fails here"),
            (statement, cause) => diagnostic.at(statement.or(cause).unwrap_or_default()),
        };
        incident.help.into_iter().fold(diagnostic, Diagnostic::help)
    }
}

/// `, after 1,024 steps`, with `comma` first. Nothing, if they were not counted.
pub(crate) fn after(comma: &str, steps: Option<u64>) -> String {
    match steps {
        None => String::new(),
        Some(1) => format!("{comma} after 1 step"),
        Some(steps) => format!("{comma} after {} steps", grouped(steps)),
    }
}
