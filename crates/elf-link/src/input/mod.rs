//! From the command line to the objects and shared libraries that take part in the link.

mod archive;
mod dependencies;
mod elf_file;
mod gather;
mod library;
mod load;
mod object;
mod search;
mod stand_ins;
mod store;

pub use self::object::{FileName, Group, Object};
pub use elf_file::{ElfFile, ElfSymbol, Header, Relocation, SymbolFields, c_string};
pub use gather::{Gathered, gather};
pub use library::Library;
pub use load::{Loaded, load};
pub use store::Store;
