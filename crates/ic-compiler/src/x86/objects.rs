//! How objects lie in memory. `runtime.ic` reads the same layout.
//!
//! | Offset | Object | Array or string | Descriptor |
//! |---|---|---|---|
//! | 0 | its descriptor | its descriptor | an object's size, or minus an element's |
//! | 4 | the fields, 4 bytes each | its length | where the references are, or 0 |
//! | 8 | | the elements | the dispatch table, 8 bytes a method |

use tenon_ic::{Class, Field};

use crate::ir::Element;

pub const LENGTH: i32 = 4;
pub const ELEMENTS: i32 = 8;

/// The first two fields of the run time's own object.
pub const HEAP_TOP: i32 = 4;
pub const HEAP_LIMIT: i32 = 8;

pub fn field_offset(field: &Field) -> i32 {
    4 + 4 * field.position as i32
}

pub fn object_size(class: &Class) -> i32 {
    4 + 4 * class.fields.len() as i32
}

pub fn slot_offset(slot: u32) -> i32 {
    8 + 8 * slot as i32
}

pub fn array_descriptor(element: Element) -> &'static str {
    match element {
        Element::Int => "array.int",
        Element::Byte => "array.byte",
        Element::Reference => "array.reference",
    }
}
