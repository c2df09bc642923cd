//! The sections of a format that makes some of its own, among those that the source opens.

use tenon_object::Section;

use super::{Base, Program};

/// A header for each section, in the order of the file.
pub(super) struct Roster<Header> {
    pub headers: Vec<Header>,
    /// For each header, the assembler's number for it, once the source has opened it.
    numbers: Vec<Option<usize>>,
    /// The reverse.
    places: Vec<usize>,
}

impl<Header> Roster<Header> {
    pub fn new() -> Self {
        Roster { headers: Vec::new(), numbers: Vec::new(), places: Vec::new() }
    }

    /// Gives its place.
    pub fn add(&mut self, header: Header) -> usize {
        self.headers.push(header);
        self.numbers.push(None);
        self.headers.len() - 1
    }

    /// The assembler's number for the section at this place.
    pub fn open(&mut self, place: usize) -> usize {
        *self.numbers[place].get_or_insert_with(|| {
            self.places.push(place);
            self.places.len() - 1
        })
    }

    /// The header of the section that the assembler knows by this number.
    pub fn opened(&mut self, number: usize) -> &mut Header {
        &mut self.headers[self.places[number]]
    }

    /// Numbers a program's sections by their places, with an empty one for each that is not opened.
    pub fn arrange(&self, program: &mut Program) {
        let take = |number: &Option<usize>| {
            number.map_or_else(Section::default, |it| std::mem::take(&mut program.sections[it]))
        };
        program.sections = self.numbers.iter().map(take).collect();
        let renumber = |base: &mut Base| {
            if let Base::Section(number) = base {
                *number = self.places[*number as usize] as u32;
            }
        };
        program.symbols.iter_mut().for_each(|symbol| renumber(&mut symbol.base));
        for reference in &mut program.references {
            reference.section = self.places[reference.section as usize] as u32;
            renumber(&mut reference.base);
        }
    }
}
