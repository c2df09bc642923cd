//! Memory that is shown as a picture.

use std::ops::Range;

use crate::{Cells, Machine, Space};

/// Pixels row by row. Where a cell holds several, its lowest bits are the leftmost.
#[derive(Debug)]
pub struct Screen {
    pub space: usize,
    pub address: u64,
    pub width: u32,
    pub height: u32,
    /// 1, 2, 4 or 8.
    pub pixel_bits: u32,
    /// The red, green and blue of a pixel's value.
    pub colour: fn(u8) -> [u8; 3],
    /// A cell that a live view sets to 1 after each redraw, for a program to wait on.
    pub redraw_flag: Option<Cells>,
}

/// Characters row by row, one ASCII code to a cell.
#[derive(Debug)]
pub struct TextScreen {
    pub space: usize,
    pub address: u64,
    pub columns: u32,
    pub rows: u32,
}

impl TextScreen {
    /// What it shows now, with a line end after each row. A control character is a blank.
    pub fn text(&self, machine: &dyn Machine) -> String {
        let character = |index: u32| {
            let code = char::from(machine.read(self.space, self.address + u64::from(index)) as u8);
            if code.is_control() { ' ' } else { code }
        };
        let row = |row| (row * self.columns..(row + 1) * self.columns).map(character).chain(['\n']);
        (0..self.rows).flat_map(row).collect()
    }
}

impl Screen {
    /// What the screen shows now, as a PNG file.
    pub fn png(&self, machine: &dyn Machine) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width, self.height);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(self.palette().concat());
        (encoder.write_header())
            .and_then(|mut writer| writer.write_image_data(&self.pixels(machine)))
            .expect("there is a pixel for each place, and a vector takes any write");
        file
    }

    /// Where it lies in its space.
    pub fn addresses(&self, space: &Space) -> Range<u64> {
        self.address
            ..self.address + u64::from(self.width * self.height * self.pixel_bits / space.cell_bits)
    }

    /// The colour of each value that a pixel can have.
    pub fn palette(&self) -> Vec<[u8; 3]> {
        (0..=self.brightest()).map(self.colour).collect()
    }

    /// Its cells end to end, each from its lowest byte. So the lowest bits of a byte are leftmost.
    pub fn packed(&self, machine: &dyn Machine) -> Vec<u8> {
        let space = &machine.description().spaces[self.space];
        let mut bytes = Vec::new();
        for address in self.addresses(space) {
            let cell = machine.read(self.space, address).to_le_bytes();
            bytes.extend_from_slice(&cell[..space.cell_bits as usize / 8]);
        }
        bytes
    }

    fn pixels(&self, machine: &dyn Machine) -> Vec<u8> {
        let shifts = (0..8).step_by(self.pixel_bits as usize);
        let unpack = |byte: u8| shifts.clone().map(move |shift| byte >> shift & self.brightest());
        self.packed(machine).into_iter().flat_map(unpack).collect()
    }

    fn brightest(&self) -> u8 {
        u8::MAX >> (8 - self.pixel_bits)
    }
}
