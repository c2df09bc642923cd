//! What a machine supplies, so that the commands need not know one from another.

use tenon_core::Explanation;

use crate::{Cpu, Format, Input, Linked, Product, Program, Request, Session, Syntax};

/// All that the driver knows about one family of machines.
pub(crate) struct Toolchain {
    /// For messages: "Hack".
    pub name: &'static str,
    /// The usual one comes first.
    pub cpus: &'static [Cpu],
    pub syntaxes: &'static [Syntax],
    /// The usual one comes first.
    pub formats: &'static [Format],
    /// Extensions that mean this family's source whatever the text, which `asm` does not.
    pub source_extensions: &'static [&'static str],
    /// Extensions that mean its object files.
    pub object_extensions: &'static [&'static str],
    /// Whether a file with no telling extension starts as its object files do.
    pub is_object: fn(&[u8]) -> bool,
    /// How many of the first 50 or so statements of a text look like its source, right or wrong.
    pub evidence: fn(&[u8]) -> usize,
    /// Assembles a source. The format asked for, if any, is one of `formats`.
    pub assemble: fn(&mut Session, &Input, Request) -> Option<Product>,
    /// Reports what is wrong with a source or an object file, taken by itself.
    pub check: fn(&mut Session, &Input),
    /// Tells how each line of a source became its bytes, and ends with its tables.
    pub explain: Option<Explain>,
    /// Makes source of an object file.
    pub disassemble: Option<Describe>,
    /// Joins sources and object files at a load address, if the family has a linker.
    pub link: Option<Link>,
    /// Lays sources and object files out in memory, from a load address, and writes that image.
    pub image: fn(&mut Session, &[Input], Format, Option<u64>) -> Option<Linked>,
    /// Makes one program of one or more sources and object files.
    pub load: Load,
}

type Describe = fn(&mut Session, &Input) -> Option<Vec<u8>>;
type Explain = fn(&mut Session, &Input) -> Option<Explanation>;
type Link = fn(&mut Session, &[Input], Option<u64>) -> Option<Linked>;
type Load = fn(&mut Session, &[Input]) -> Option<Program>;
