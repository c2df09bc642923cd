//! tenon as a library: sources in, values and diagnostics out. It prints nothing and never exits.
//!
//! A [`Session`] reads each file through [`Files`], tells its language, and hands it to that
//! machine's toolchain. A method that gives `None` has left an error in the session's diagnostics.

pub mod editor;
mod files;
mod hack;
mod ic;
mod ic_compile;
mod identify;
mod nasm;
mod options;
mod project;
mod rules;
mod script;
mod session;
mod sic;
mod toolchain;
mod x86;
mod x86_crash;
mod x86_link;
mod x86_load;
mod x86_text;

pub use files::Files;
pub use options::{Cpu, Format, IcOptions, IcStage, Loader, Options, Syntax};
pub use project::{PROJECT_FILE, normalised};
pub use session::{Input, Linked, Product, Request, Session};
pub use tenon_core::{BitField, Encoding};
pub use tenon_gas::{Options as GnuOptions, StabsStyle, Stack};
pub use tenon_ic as ic_language;
pub use tenon_ic_compiler::{Graph as IcGraph, Node as IcNode};
pub use tenon_machine::Program;
pub use tenon_nasm as nasm_syntax;
pub use tenon_native::NativeProgram;
pub use tenon_object::Architecture;
pub use tenon_object::elf::Compression;
pub use tenon_rules as rule_syntax;
pub use tenon_source::survey::{Token, TokenKind};
pub use tenon_x86_text::Mode as X86Mode;
pub use x86::GnuRequest;
pub use x86_text::X86View;

use toolchain::Toolchain;

/// Every machine and language that tenon knows.
static TOOLCHAINS: &[&Toolchain] =
    &[&sic::TOOLCHAIN, &hack::TOOLCHAIN, &x86::TOOLCHAIN, &rules::TOOLCHAIN, &ic::TOOLCHAIN];
