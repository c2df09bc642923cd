//! The load map: each section, and under it what it exports.

use tenon_object::Image;
use tenon_source::shown;

pub fn load_map(image: &Image) -> String {
    let mut map = String::from("Section  Symbol   Address  Length\n");
    for section in &image.sections {
        let (name, address, size) = (shown(&section.name), section.address, section.size);
        map += &format!("{name:17} {address:06X}   {size:06X}\n");
        for label in section.labels.iter().filter(|label| label.exported) {
            map += &format!("{:8} {:8} {:06X}\n", "", shown(&label.name), label.address);
        }
    }
    map + &format!("\nEntry point {:06X}\n", image.entry)
}
