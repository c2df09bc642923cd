//! `tenon lsp`, driven over its streams as an editor drives it.

mod capabilities;
mod diagnostics;
mod editor;
mod languages;
mod protocol;
mod rename;
