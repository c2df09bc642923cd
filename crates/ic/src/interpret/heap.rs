//! Objects, arrays and strings, and their collector.
//!
//! A reference is the index of a word, and 0 is null. An object is the index of its class's table,
//! then its fields. An array or string is its kind of [`Element`], its length, then its elements.
//! No class's table has the index of a kind.
//!
//! The collector marks every word in use in a bitmap, and slides the objects down. An object's new
//! place is the count of marks before it, so no second space and no forwarding word is needed.

use std::ops::Range;

use crate::Element;

/// As bytes, so that a string is a slice of the heap.
pub type Word = [u8; 4];

pub const FIRST_FIELD: usize = 1;
pub const LENGTH: usize = 1;
pub const FIRST_ELEMENT: usize = 2;

/// The most that may be in use, which is what a compiled program has.
pub const MAX_LIVE_BYTES: usize = 1776 << 20;
const MAX_LIVE_WORDS: usize = MAX_LIVE_BYTES / 4;
/// Room to allocate in between collections. The least fits a processor's cache.
const SPARE_WORDS: Range<usize> = (1 << 20) / 4..(256 << 20) / 4;

pub fn array_words(kind: Element, length: usize) -> usize {
    FIRST_ELEMENT + if kind == Element::Byte { length.div_ceil(4) } else { length }
}

/// The layout of a class's objects.
pub struct Shape {
    pub words: usize,
    pub reference_offsets: Vec<usize>,
}

#[derive(Clone)]
pub struct Heap {
    /// Those from `top` on are free, and zero.
    pub words: Vec<Word>,
    pub top: usize,
    /// The words before this hold null and the literals, which never move.
    permanent: usize,
}

impl Heap {
    /// Also gives the reference to each literal.
    pub fn with_literals(literals: &[Vec<u8>]) -> (Heap, Vec<i32>) {
        let permanent =
            1 + literals.iter().map(|text| array_words(Element::Byte, text.len())).sum::<usize>();
        let mut heap = Heap { words: vec![[0; 4]; permanent], top: 1, permanent };
        let references = literals.iter().map(|text| heap.new_string(text)).collect();
        (heap, references)
    }

    pub fn has_room(&self, words: usize) -> bool {
        words <= self.words.len() - self.top
    }

    /// There must be room for it.
    pub fn new_array(&mut self, kind: Element, length: usize) -> i32 {
        let array = self.top;
        self.top += array_words(kind, length);
        start_array(&mut self.words[array..], kind, length as i32);
        array as i32
    }

    pub fn new_string(&mut self, text: &[u8]) -> i32 {
        let string = self.new_array(Element::Byte, text.len());
        self.bytes_mut(string).copy_from_slice(text);
        string
    }

    /// The bytes of two strings, one after the other, as a new string.
    pub fn join(&mut self, left: i32, right: i32) -> i32 {
        let (left, right) = (self.byte_range(left), self.byte_range(right));
        let joined = self.new_array(Element::Byte, left.len() + right.len());
        let start = self.byte_range(joined).start;
        self.words.as_flattened_mut().copy_within(right, start + left.len());
        self.words.as_flattened_mut().copy_within(left, start);
        joined
    }

    pub fn length(&self, array: i32) -> usize {
        self.get(array as usize + LENGTH)
    }

    pub fn bytes(&self, string: i32) -> &[u8] {
        &self.words.as_flattened()[self.byte_range(string)]
    }

    pub fn bytes_mut(&mut self, string: i32) -> &mut [u8] {
        let range = self.byte_range(string);
        &mut self.words.as_flattened_mut()[range]
    }

    pub fn elements_mut(&mut self, array: i32) -> &mut [Word] {
        let length = self.length(array);
        &mut self.words[array as usize + FIRST_ELEMENT..][..length]
    }

    fn byte_range(&self, string: i32) -> Range<usize> {
        let start = 4 * (string as usize + FIRST_ELEMENT);
        start..start + self.length(string)
    }

    fn get(&self, index: usize) -> usize {
        u32::from_ne_bytes(self.words[index]) as usize
    }

    /// As much as a collection has to look through, so that the time for them stays in proportion.
    pub fn usual_spare(&self, stack_words: usize) -> usize {
        (self.top + stack_words).clamp(SPARE_WORDS.start, SPARE_WORDS.end)
    }

    /// Clears the room for `needed` words and `spare` more, after a collection, if there can be any.
    pub fn make_room(&mut self, needed: usize, spare: usize) -> bool {
        self.words.truncate(self.top);
        if self.top + needed > MAX_LIVE_WORDS
            || self.words.try_reserve_exact(needed + spare).is_err()
        {
            return false;
        }
        self.words.resize((self.top + needed + spare).min(MAX_LIVE_WORDS), [0; 4]);
        true
    }

    /// `roots` calls its argument with each reference outside the heap.
    pub fn collect(
        &mut self,
        tables: &[u32],
        shapes: &[Shape],
        mut roots: impl FnMut(&mut dyn FnMut(&mut i32)),
    ) {
        let mut marks = Marks::new(self.top);
        marks.set(0..self.permanent);
        let mut waiting = Vec::new();
        roots(&mut |root| waiting.extend(Some(*root as u32).filter(|&root| root != 0)));
        while let Some(object) = waiting.pop().map(|object| object as usize) {
            if !marks.is_set(object) {
                let (end, references) = self.layout(object, tables, shapes);
                marks.set(object..end);
                let referents = references.map(|place| self.get(place));
                waiting.extend(referents.filter(|&it| !marks.is_set(it)).map(|it| it as u32));
            }
        }
        marks.count();
        roots(&mut |root| *root = marks.before(*root as usize));
        let mut next = self.permanent;
        self.top = next;
        while let Some(object) = marks.first_from(next) {
            let (end, references) = self.layout(object, tables, shapes);
            references
                .for_each(|place| self.words[place] = marks.before(self.get(place)).to_ne_bytes());
            if object != self.top {
                self.words.copy_within(object..end, self.top);
            }
            (next, self.top) = (end, self.top + end - object);
        }
    }

    /// Where an object ends, and the places of the references in it.
    fn layout<'a>(
        &self,
        object: usize,
        tables: &[u32],
        shapes: &'a [Shape],
    ) -> (usize, impl Iterator<Item = usize> + use<'a>) {
        let (words, elements, fields) = match Element::ALL.get(self.get(object)) {
            Some(&kind) => {
                let words = array_words(kind, self.length(object as i32));
                (words, FIRST_ELEMENT..if kind == Element::Reference { words } else { 0 }, &[][..])
            }
            None => {
                let shape = &shapes[tables[self.get(object)] as usize];
                (shape.words, 0..0, &shape.reference_offsets[..])
            }
        };
        (object + words, elements.chain(fields.iter().copied()).map(move |offset| object + offset))
    }
}

pub fn start_array(words: &mut [Word], kind: Element, length: i32) {
    words[..FIRST_ELEMENT].copy_from_slice(&[(kind as i32).to_ne_bytes(), length.to_ne_bytes()]);
}

/// A bit for each word of the heap.
struct Marks {
    blocks: Vec<u64>,
    /// How many bits are set before each block.
    counts: Vec<u32>,
}

impl Marks {
    fn new(words: usize) -> Marks {
        Marks { blocks: vec![0; words / 64 + 1], counts: Vec::new() }
    }

    fn is_set(&self, word: usize) -> bool {
        self.blocks[word / 64] >> (word % 64) & 1 != 0
    }

    fn set(&mut self, Range { mut start, end }: Range<usize>) {
        while start < end {
            let count = (end - start).min(64 - start % 64);
            self.blocks[start / 64] |= u64::MAX >> (64 - count) << (start % 64);
            start += count;
        }
    }

    fn first_from(&self, word: usize) -> Option<usize> {
        let (mut block, mut bits) = (word / 64, self.blocks[word / 64] & u64::MAX << (word % 64));
        while bits == 0 {
            block += 1;
            bits = *self.blocks.get(block)?;
        }
        Some(block * 64 + bits.trailing_zeros() as usize)
    }

    fn count(&mut self) {
        let add =
            |sum: &mut u32, block: &u64| Some(std::mem::replace(sum, *sum + block.count_ones()));
        self.counts = self.blocks.iter().scan(0, add).collect();
    }

    /// How many bits are set before that of a word. They must have been counted.
    fn before(&self, word: usize) -> i32 {
        let earlier = self.blocks[word / 64] & !(u64::MAX << (word % 64));
        (self.counts[word / 64] + earlier.count_ones()) as i32
    }
}
