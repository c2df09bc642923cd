//! The lines that wait for addresses, and NASM's passes over them.
//!
//! A jump and an alignment are kept as a few numbers. Any other line keeps its tokens, and is
//! assembled again in each pass until its size can no longer change.

use std::ops::Range;

use foldhash::HashMap;
use tenon_core::{
    Builder, Definition, Expr, Fixup, Needs, Passes, Position, Sizer, SymbolId, Tail,
    dependency_order,
};
use tenon_nasm_macros::{Names, Origin, Token};
use tenon_source::{Diagnostic, shown};

use crate::Outcome;
use crate::assembler::{Addressing, Assembler, Stage, State, index_of};
use crate::cursor::Cursor;
use crate::instruction::Jump;
use crate::output::Progress;
use crate::padding::Padding;

/// How many passes in a row may fail to move fewer things than the best before them.
const MAX_STALLED_PASSES: usize = 1000;

/// A chain of forward `equ`s up to this long moves on by one link in each pass, as in NASM.
pub(crate) const LONGEST_SLOW_CHAIN: usize = 16;

/// What reading could not settle about the line at hand.
#[derive(Clone, Copy)]
pub(crate) enum Doubt {
    None,
    /// Its size is known, and some field is not.
    Value,
    Size,
    Jump(Jump),
    Padding(Padding),
}

#[derive(Default)]
pub(crate) struct Waiting {
    /// What each open tail stands for, and where it is.
    items: Vec<Item>,
    places: Vec<(Position, Origin)>,
    /// The lines of known size, each with its place.
    unfilled: Vec<(u32, Position, Origin)>,
    lines: Vec<Line>,
    paddings: Vec<Padding>,
    tokens: Vec<Token>,
    /// The number of the item that layout is at.
    pub current: u32,
    /// How many addresses the line at hand has used in other ways than as a plain relocation, and
    /// whether there is any other reason that its size may change again.
    pub open_uses: i32,
    pub is_volatile: bool,
    /// The waiting equates that the line at hand has used, if that is being noted.
    pub equates_read: Option<Vec<SymbolId>>,
    /// Whether a whole pass keeps the equates that look ahead, to put them in order.
    pub keeps_equates: bool,
}

#[derive(Clone, Copy)]
enum Item {
    /// A jump to a label of its own section, with the size of its long form.
    NearJump {
        jump: Jump,
        label: Position,
        long: u8,
    },
    Jump(Jump),
    /// The rest hold an index into their own tables.
    Padding(u32),
    Line(u32),
    Equate(SymbolId, u32),
}

struct Line {
    tokens: Range<u32>,
    state: State,
    /// Its size, once that can no longer change.
    size: Option<i64>,
}

/// The bytes of the lines that waited, to be put into the finished sections.
#[derive(Default)]
pub(crate) struct Patches {
    pub places: Vec<(Position, u32)>,
    pub bytes: Vec<u8>,
}

/// Tells when passes have stopped getting anywhere.
pub(crate) struct Patience {
    fewest: usize,
    stalled: usize,
}

impl Patience {
    pub fn new() -> Patience {
        Patience { fewest: usize::MAX, stalled: 0 }
    }

    pub fn note(&mut self, changes: usize) -> Outcome {
        self.stalled = if changes < self.fewest { 0 } else { self.stalled + 1 };
        self.fewest = self.fewest.min(changes);
        if self.stalled <= MAX_STALLED_PASSES {
            return Ok(());
        }
        Err(Diagnostic::error("the values of the labels never settle")
            .help("an equ may depend on itself, or a size on a label that it moves to and fro"))
    }
}

impl Waiting {
    #[inline]
    pub fn count(&self) -> u32 {
        self.items.len() as u32
    }
}

impl Assembler<'_> {
    /// Leaves an open tail for the line at hand.
    #[inline]
    pub fn wait(&mut self, line: Cursor) {
        let item = match self.doubt {
            Doubt::Jump(jump) => Item::Jump(jump),
            Doubt::Padding(padding) => {
                self.waiting.paddings.push(padding);
                Item::Padding(self.waiting.paddings.len() as u32 - 1)
            }
            _ => Item::Line(self.keep(line)),
        };
        self.open_tail(item);
    }

    pub fn wait_with_equate(&mut self, symbol: SymbolId, line: Cursor) {
        let line = self.keep(line);
        self.open_tail(Item::Equate(symbol, line));
    }

    /// The same in a whole pass, where the equate has a value already and nothing is left open.
    pub fn keep_equate(&mut self, symbol: SymbolId, line: Cursor) {
        let line = self.keep(line);
        self.add_item(Item::Equate(symbol, line));
    }

    /// Leaves zeros for the line at hand, which has its size already.
    pub fn wait_for_values(&mut self, start: Progress, line: Cursor) {
        let end = self.builder.bytes().len();
        self.builder.rewind(start);
        self.builder.bytes().resize(end, 0);
        let line = self.keep(line);
        self.waiting.unfilled.push((line, start.0, self.origin));
    }

    #[inline]
    fn open_tail(&mut self, item: Item) {
        self.add_item(item);
        self.builder.tail(Tail::Open, self.span());
    }

    #[inline]
    fn add_item(&mut self, item: Item) {
        self.waiting.items.push(item);
        self.waiting.places.push((self.builder.position(), self.origin));
    }

    fn keep(&mut self, line: Cursor) -> u32 {
        let Waiting { tokens, lines, .. } = &mut self.waiting;
        let start = tokens.len() as u32;
        tokens.extend_from_slice(line.tokens);
        lines.push(Line { tokens: start..tokens.len() as u32, state: self.state, size: None });
        lines.len() as u32 - 1
    }

    #[inline]
    fn is_in_first_pass(&self) -> bool {
        !self.labels.defined_after.is_empty()
    }

    /// Gives every waiting line its size, and then its bytes.
    pub fn lay_out(&mut self, names: &Names) -> Outcome<Patches> {
        let (state, mut passes) = (self.state, Passes::new(&self.builder));
        let tokens = std::mem::take(&mut self.waiting.tokens);
        (self.stage, self.is_final, self.absolute) = (Stage::Measuring, false, None);
        self.prepare_first_pass();
        let mut layout =
            Layout { assembler: self, tokens: Cursor { tokens: &tokens, names }, changed: 0 };
        let settled = layout.settle(&mut passes);
        (layout.assembler.stage, layout.assembler.is_final) = (Stage::Writing, true);
        settled?;
        passes.settle(layout.builder())?;
        let patches = layout.write(&passes);
        self.state = state;
        Ok(patches)
    }

    /// After a whole pass, takes the equates that it kept to the end of any long chain.
    pub fn hasten_equates(&mut self, names: &Names) -> Outcome {
        if self.waiting.items.is_empty() {
            return Ok(());
        }
        let (state, tokens) = (self.state, std::mem::take(&mut self.waiting.tokens));
        (self.stage, self.absolute) = (Stage::Measuring, None);
        let mut layout =
            Layout { assembler: self, tokens: Cursor { tokens: &tokens, names }, changed: 0 };
        layout.long_chain()?.into_iter().for_each(|index| layout.revise_equate(index));
        self.state = state;
        Ok(())
    }

    fn prepare_first_pass(&mut self) {
        if self.waiting.items.is_empty() {
            return;
        }
        self.labels.defined_after = vec![(u32::MAX, 0); self.builder.symbols.ids().len()];
        for &(symbol, lines) in &self.labels.defined {
            let (first, last) = &mut self.labels.defined_after[symbol.index()];
            (*first, *last) = (lines.min(*first), lines);
        }
        for (item, place) in self.waiting.items.iter_mut().zip(&self.waiting.places) {
            if let Item::Jump(jump) = *item
                && let Definition::Label(label) = self.builder.symbols[jump.target].definition
                && self.builder.section_of(label) == self.builder.section_of(place.0)
            {
                *item = Item::NearJump { jump, label, long: jump.long_size() };
            }
        }
    }
}

struct Layout<'l, 'a> {
    assembler: &'l mut Assembler<'a>,
    tokens: Cursor<'l>,
    /// How many equates this pass has changed.
    changed: usize,
}

impl Sizer for Layout<'_, '_> {
    #[inline(always)]
    fn builder(&mut self) -> &mut Builder {
        &mut self.assembler.builder
    }

    #[inline(always)]
    fn size(&mut self, index: usize, offset: i64) -> i64 {
        let assembler = &*self.assembler;
        match assembler.waiting.items[index] {
            Item::NearJump { jump, label, long } if !assembler.is_in_first_pass() => {
                let target = assembler.builder.offset(label) + i64::from(jump.addend);
                if Jump::reaches(target - offset) { 2 } else { long.into() }
            }
            Item::Padding(padding) => assembler.waiting.paddings[padding as usize].size(offset),
            Item::Line(line) if let Some(size) = assembler.waiting.lines[line as usize].size => {
                size
            }
            item => self.measure(item, index, offset),
        }
    }

    fn needs(&mut self, index: usize) -> Needs {
        let Assembler { waiting, builder, .. } = &*self.assembler;
        let is_equate =
            |symbol: SymbolId| matches!(builder.symbols[symbol].definition, Definition::Equate(_));
        match waiting.items[index] {
            Item::NearJump { label, .. } => Needs::Label(label),
            Item::Jump(jump) if !is_equate(jump.target) => Needs::Nothing,
            Item::Padding(_) => Needs::Nothing,
            Item::Line(line) if waiting.lines[line as usize].size.is_some() => Needs::Nothing,
            _ => Needs::Anything,
        }
    }
}

impl Layout<'_, '_> {
    fn settle(&mut self, passes: &mut Passes) -> Outcome {
        passes.run(self);
        self.assembler.labels.defined_after = Vec::new();
        passes.run(self);
        passes.skip_settled(self);
        let (mut patience, mut chain, mut slow_passes) = (Patience::new(), Vec::new(), 0);
        loop {
            self.changed = 0;
            chain.iter().for_each(|&index| self.revise_equate(index));
            match passes.run(self) + self.changed {
                0 => return Ok(()),
                changes => patience.note(changes)?,
            }
            if self.changed > 0 {
                slow_passes += 1;
                if slow_passes == LONGEST_SLOW_CHAIN {
                    chain = self.long_chain()?;
                }
            }
        }
    }

    fn revise_equate(&mut self, index: usize) {
        let Assembler { waiting, builder, .. } = &*self.assembler;
        self.measure(waiting.items[index], index, builder.offset(waiting.places[index].0));
    }

    /// The items that are equates, each after those that it uses; or none, if every chain is short.
    fn long_chain(&mut self) -> Outcome<Vec<usize>> {
        let items = self.assembler.waiting.items.iter().enumerate();
        let equates: Vec<_> = items
            .filter_map(|(index, item)| match *item {
                Item::Equate(symbol, _) => Some((symbol, index)),
                _ => None,
            })
            .collect();
        let numbers: HashMap<_, _> = equates.iter().map(|equate| equate.0).zip(0..).collect();
        // Looking must not move anything on, or the passes would no longer be NASM's.
        let read_by = |&(symbol, index): &(SymbolId, usize)| {
            let before = self.assembler.builder.symbols[symbol].definition;
            self.assembler.waiting.equates_read = Some(Vec::new());
            self.revise_equate(index);
            self.assembler.builder.symbols[symbol].definition = before;
            let read = self.assembler.waiting.equates_read.take().unwrap_or_default();
            read.iter().filter_map(|symbol| numbers.get(symbol).copied()).collect()
        };
        let needs: Vec<Vec<usize>> = equates.iter().map(read_by).collect();
        let (order, mut depths, mut cyclic) =
            (dependency_order(&needs), vec![0; needs.len()], None);
        for &number in &order {
            let used = needs[number].iter();
            cyclic = cyclic.or(used.clone().find(|&&used| depths[used] == 0));
            depths[number] = 1 + used.map(|&used| depths[used]).max().unwrap_or(0);
        }
        match cyclic {
            _ if depths.iter().all(|&depth| depth <= LONGEST_SLOW_CHAIN) => Ok(Vec::new()),
            None => Ok(order.into_iter().map(|number| equates[number].1).collect()),
            Some(&number) => {
                let (symbols, symbol) = (&self.assembler.builder.symbols, equates[number].0);
                let message = format!("{} is defined by itself", shown(symbols.name(symbol)));
                Err(Diagnostic::error(message).at(symbols[symbol].span))
            }
        }
    }

    #[inline(never)]
    fn measure(&mut self, item: Item, index: usize, offset: i64) -> i64 {
        let start = self.go_to(self.assembler.waiting.places[index], offset);
        let assembler = &mut *self.assembler;
        let waiting = &mut assembler.waiting;
        (waiting.current, waiting.open_uses, waiting.is_volatile) = (index as u32, 0, false);
        if let Item::Jump(jump) | Item::NearJump { jump, .. } = item {
            return if assembler.is_short(jump) { 2 } else { jump.long_size().into() };
        }
        let outcome = self.emit(item);
        let assembler = &mut *self.assembler;
        let length = assembler.builder.output_since(start).0.len() as i64;
        assembler.builder.rewind(start);
        let size = if outcome.is_ok() { length.saturating_add(assembler.gap) } else { 0 };
        let Waiting { open_uses, is_volatile, .. } = assembler.waiting;
        let is_fixed = open_uses == 0 && !is_volatile && !assembler.is_in_first_pass();
        if let (Item::Line(line), true, Ok(())) = (item, is_fixed, outcome) {
            assembler.waiting.lines[line as usize].size = Some(size);
        }
        size
    }

    /// Makes ready to assemble a line as if at its place. Its bytes go to the builder's end.
    #[inline]
    fn go_to(&mut self, (position, origin): (Position, Origin), offset: i64) -> Progress {
        let assembler = &mut *self.assembler;
        let section = assembler.builder.section_of(position);
        assembler.section = (section.index() > 0).then(|| assembler.sections[index_of(section)]);
        (assembler.origin, assembler.line_offset) = (origin, offset);
        assembler.begin_line();
        assembler.builder.progress()
    }

    #[inline]
    fn emit(&mut self, item: Item) -> Outcome {
        let assembler = &mut *self.assembler;
        let line = match item {
            Item::Jump(jump) | Item::NearJump { jump, .. } => return assembler.plain_jump(jump),
            Item::Padding(padding) => {
                return assembler.pad(assembler.waiting.paddings[padding as usize]);
            }
            Item::Line(line) | Item::Equate(_, line) => &assembler.waiting.lines[line as usize],
        };
        let Range { start, end } = line.tokens;
        let cursor = &mut self.tokens.over(&self.tokens.tokens[start as usize..end as usize]);
        assembler.state = line.state;
        if line.state.addressing == Addressing::Inherited && assembler.is_in_first_pass() {
            assembler.state.addressing = Addressing::Absolute;
        }
        let Item::Equate(symbol, _) = item else { return assembler.body(cursor) };
        let value = assembler.equated(cursor);
        let known = value.as_ref().ok().copied().flatten();
        let definition = Definition::Equate(known.unwrap_or(Expr::constant(0)));
        let before =
            std::mem::replace(&mut assembler.builder.symbols[symbol].definition, definition);
        self.changed += if before == definition { 0 } else { 1 };
        value.map(drop)
    }

    fn write(&mut self, passes: &Passes) -> Patches {
        let mut patches = Patches::default();
        for (index, size) in passes.sizes().enumerate() {
            let Waiting { items, places, .. } = &self.assembler.waiting;
            self.write_one(items[index], places[index], Some(size), &mut patches);
        }
        for (line, position, origin) in std::mem::take(&mut self.assembler.waiting.unfilled) {
            self.write_one(Item::Line(line), (position, origin), None, &mut patches);
        }
        patches
    }

    #[inline]
    fn write_one(
        &mut self,
        item: Item,
        place: (Position, Origin),
        size: Option<i64>,
        out: &mut Patches,
    ) {
        if self.assembler.reports.is_full() {
            return;
        }
        let start = self.go_to(place, self.assembler.builder.offset(place.0));
        let outcome = self.emit(item).and_then(|()| self.assembler.suit_section(start));
        let assembler = &mut *self.assembler;
        let (bytes, fixups) = assembler.builder.output_since(start);
        let has_its_size = size.is_none_or(|size| size == bytes.len() as i64 + assembler.gap);
        if outcome.is_ok() && has_its_size {
            out.places.push((place.0, bytes.len() as u32));
            out.bytes.extend_from_slice(bytes);
            let moved = |fixup: &Fixup| {
                let distance = assembler.builder.distance(start.0, fixup.position);
                Fixup { position: place.0.plus(distance.unwrap_or(0) as usize), ..*fixup }
            };
            let fixups: smallvec::SmallVec<[Fixup; 2]> = fixups.iter().map(moved).collect();
            assembler.builder.rewind(start);
            return fixups.into_iter().for_each(|fixup| assembler.builder.fixup(fixup));
        }
        assembler.builder.rewind(start);
        let unsettled = || Diagnostic::error("the size of this line does not settle");
        assembler.report(outcome.err().unwrap_or_else(unsettled));
    }
}
