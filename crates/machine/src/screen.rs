//! Memory that is shown as a picture.

use std::ops::Range;

use crate::{Machine, Space};

/// Pixels row by row. Where a cell holds several, its lowest bits are the leftmost.
#[derive(Debug)]
pub struct Screen {
    pub space: usize,
    pub address: u64,
    pub width: u32,
    pub height: u32,
    /// At most 8.
    pub pixel_bits: u32,
    /// The red, green and blue of a pixel's value.
    pub colour: fn(u8) -> [u8; 3],
}

impl Screen {
    /// What the screen shows now, as a PNG file.
    pub fn png(&self, machine: &dyn Machine) -> Vec<u8> {
        let palette: Vec<u8> = (0..=self.brightest()).flat_map(self.colour).collect();
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width, self.height);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette);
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

    fn pixels(&self, machine: &dyn Machine) -> Vec<u8> {
        let per_cell = machine.description().spaces[self.space].cell_bits / self.pixel_bits;
        let pixel = |index: u32| {
            let cell = machine.read(self.space, self.address + u64::from(index / per_cell));
            (cell >> (index % per_cell * self.pixel_bits)) as u8 & self.brightest()
        };
        (0..self.width * self.height).map(pixel).collect()
    }

    fn brightest(&self) -> u8 {
        u8::MAX >> (8 - self.pixel_bits)
    }
}
