//! The rule language, through the library's interface.

mod cases;
mod layout;
mod objects;
mod support;
