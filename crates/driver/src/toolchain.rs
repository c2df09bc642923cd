//! What a machine supplies, so that the commands need not know one from another.

use tenon_core::{Encoding, Explanation};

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
    /// Makes any format of one file, in most cases through [`Session::object_or_image`].
    pub assemble: Assemble,
    /// Reports what is wrong with a source or an object file, taken by itself.
    pub check: fn(&mut Session, &Input),
    /// Tells how each line of a source became its bytes, and ends with its tables.
    pub explain: Option<Explain>,
    /// The same as data, for all the sources of a program.
    pub encodings: fn(&mut Session, &[Input]) -> Option<Vec<Encoding>>,
    /// Makes source of an object file.
    pub disassemble: Option<Describe>,
    /// Joins sources and object files at a load address, if the family has a linker.
    pub link: Option<Link>,
    /// Lays sources and object files out in memory, from a load address, and writes that image.
    pub image: fn(&mut Session, &[Input], Format, Option<u64>) -> Option<Linked>,
    /// Makes one program of one or more sources and object files.
    pub load: Load,
}

impl PartialEq for Toolchain {
    fn eq(&self, other: &Toolchain) -> bool {
        self.name == other.name
    }
}

/// The `encodings` of a family whose sources are assembled one by one.
pub(crate) fn encodings_by(
    session: &mut Session,
    inputs: &[Input],
    explain: Explain,
) -> Option<Vec<Encoding>> {
    let mut encodings = Vec::new();
    for input in inputs.iter().filter(|input| !input.is_object) {
        session.adopt(input);
        encodings.extend(explain(session, input)?.encodings);
    }
    Some(encodings)
}

pub(crate) type Assemble = fn(&mut Session, &Input, Request) -> Option<Product>;
type Describe = fn(&mut Session, &Input) -> Option<Vec<u8>>;
type Explain = fn(&mut Session, &Input) -> Option<Explanation>;
type Link = fn(&mut Session, &[Input], Option<u64>) -> Option<Linked>;
type Load = fn(&mut Session, &[Input]) -> Option<Program>;
