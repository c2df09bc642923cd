//! A program as it stands in memory, with nothing left to link.

use crate::{Architecture, FloatEncoding, Module, Piece, Section, SicSection};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub architecture: Architecture,
    pub name: Vec<u8>,
    /// The address of `data`.
    pub start: u64,
    /// All from the lowest address to the highest. Gaps are zeros.
    pub data: Vec<u8>,
    /// The parts of `data` that statements or records gave, in the order of loading.
    pub pieces: Vec<Piece>,
    pub entry: u64,
    /// The load map, in the order of loading.
    pub sections: Vec<LoadedSection>,
    pub float: Option<FloatEncoding>,
    /// Whether it would go wrong at another address.
    pub fixed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoadedSection {
    pub name: Vec<u8>,
    pub address: u64,
    pub size: u64,
    /// Its exports in their order, then its other labels.
    pub labels: Vec<LoadedLabel>,
    pub loading: Loading,
    /// With dynamic linking, the sections that must be in memory whenever this one is.
    pub needs: Vec<usize>,
}

/// When a section comes into memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Loading {
    #[default]
    AtStart,
    AtFirstCall,
    /// It stands in for a routine that no module has, and calling it is a fault.
    Missing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadedLabel {
    pub name: Vec<u8>,
    pub address: u64,
    /// How many bytes it stands for, or 0 if its module does not say.
    pub size: u64,
    pub exported: bool,
}

impl Image {
    /// The same program as one section at its final addresses, for writing to a file.
    pub fn into_module(self) -> Module {
        let sic = SicSection {
            entry: Some(self.entry),
            // Any other origin says as much by itself.
            fixed: self.fixed && self.start == 0,
            float: self.float,
            ..SicSection::default()
        };
        let section = Section {
            name: self.name,
            origin: self.start,
            size: self.data.len() as u64,
            data: self.data,
            pieces: self.pieces,
            sic,
            ..Section::default()
        };
        Module { architecture: self.architecture, sections: vec![section], symbols: Vec::new() }
    }
}
