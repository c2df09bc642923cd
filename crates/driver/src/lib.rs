//! tenon as a library: sources in, values and diagnostics out. It prints nothing and never exits.
//!
//! A [`Session`] reads each file through [`Files`], tells its language, and hands it to that
//! machine's toolchain. A method that gives `None` has left an error in the session's diagnostics.
//!
//! Assembling:
//!
//! ```
//! use tenon_driver::{Format, Options, Request, Session};
//!
//! let (options, mut files) = (Options::default(), [("one.s", "mov $1, %eax\nret\n")]);
//! let mut session = Session::new(&options, &mut files);
//! let input = session.open("one.s".as_ref()).unwrap();
//! let request = Request { format: Some(Format::Bin), ..Request::default() };
//! assert_eq!(session.assemble(&input, request).unwrap().bytes, [0xB8, 1, 0, 0, 0, 0xC3]);
//! ```
//!
//! Finding out what is wrong:
//!
//! ```
//! use tenon_driver::{Cpu, Options, Session};
//!
//! let options = Options { cpu: Some(Cpu::Hack), ..Options::default() };
//! let mut files = [("add.asm", "@1\nD=D+2\n")];
//! let mut session = Session::new(&options, &mut files);
//! let input = session.open("add.asm".as_ref()).unwrap();
//! session.check(&input);
//! let error = &session.diagnostics.take()[0];
//! assert_eq!(error.message(), "Hack cannot compute D+2");
//! assert_eq!(session.sources.locate(error.span().unwrap()).unwrap().to_string(), "add.asm:2:3");
//! ```
//!
//! Running, with the output of SIC's device 01 kept in memory:
//!
//! ```
//! use tenon_driver::{Cpu, Options, Session};
//! use tenon_machine::{Devices, HostDevices, Stop, Streams};
//!
//! let source = "MAIN START 0\n LDA #65\n WD OUT\nDONE J DONE\nOUT BYTE X'01'\n END MAIN\n";
//! let options = Options { cpu: Some(Cpu::SicXe), ..Options::default() };
//! let mut files = [("a.asm", source)];
//! let mut session = Session::new(&options, &mut files);
//! let inputs = session.open_all(&["a.asm"]).unwrap();
//! let mut program = session.load(&inputs).unwrap();
//!
//! let (input, output, error) = (&mut std::io::empty(), &mut Vec::new(), &mut std::io::sink());
//! let mut devices = HostDevices::new(Streams { input, output, error }, Default::default());
//! assert_eq!(program.machine.run(100, &mut devices), Stop::Halted);
//! assert!(devices.flush().is_ok());
//! drop(devices);
//! assert_eq!(output, b"A");
//! ```

mod choices;
pub mod editor;
mod files;
mod hack;
mod ic;
mod ic_compile;
mod ic_load;
mod ic_show;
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

pub use choices::{Cpu, Format, IcStage, Syntax};
pub use files::Files;
pub use ic_show::IcPreview;
pub use options::{IcOptions, Loader, Options};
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
pub use x86::{GnuRequest, line_for_c_preprocessor};
pub use x86_text::X86View;

use toolchain::Toolchain;

/// Every machine and language that tenon knows.
static TOOLCHAINS: &[&Toolchain] =
    &[&sic::TOOLCHAIN, &hack::TOOLCHAIN, &x86::TOOLCHAIN, &rules::TOOLCHAIN, &ic::TOOLCHAIN];
