//! Assembles for any CPU, from rules in the language of customasm 0.14.2.
//!
//! Addresses here are in bits, values have any width, and an instruction's size is whatever its
//! rule works out, so this crate has a layout of its own. The phases are: read the files
//! (`read`), decide the conditions and declare the names (`declare`), match each distinct line
//! (`matcher`), settle the sizes (`layout`) and write the bits (`emit`).

mod banks;
mod bits;
mod compile;
mod declare;
mod decode;
mod define;
mod dis;
mod emit;
mod evaluate;
mod fault;
mod formats;
mod image;
mod int;
mod interner;
mod layout;
mod library;
mod listing;
mod matcher;
mod mismatch;
mod object;
mod partial;
mod paths;
mod places;
mod program;
mod read;
mod rules;
mod semantics;
mod sim;
mod sizes;
mod survey;
mod symbols;
mod syntax;
mod value;

use std::io;
use std::sync::Arc;

pub use banks::{Bank, BankId};
pub use bits::Bits;
pub use dis::disassemble;
pub use evaluate::{Argument, Choice, Join};
pub use formats::Format;
pub use int::Int;
pub use listing::number as shown_number;
pub use object::is_object;
pub use program::Program;
pub use sim::load;
pub use survey::{survey, vocabulary};
pub use symbols::{Symbol, SymbolId, SymbolKind};
use tenon_source::{Diagnostics, SourceFile, Sources, Span, Text};
pub use value::{Kind, Value};

use evaluate::{Evaluator, Spot, Stage};

/// What the assembler needs of the world outside it.
pub trait Host {
    /// The bytes of a file, as they were saved.
    fn read(&mut self, path: &str) -> io::Result<Text>;
}

/// Whether the spellings from before customasm 0.14 are taken, such as `le` and `pc`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Legacy {
    Off,
    /// They are, and are reserved.
    On,
    /// They are, wherever the program has not given them another meaning. So are `#bits` outside a
    /// bank and a parameter without braces in an `asm` block.
    #[default]
    WhereFree,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub legacy: Legacy,
    /// Constants' names, and the numbers or truth values that override them.
    pub definitions: Vec<(String, String)>,
    /// A file to read first, such as `<std>/cpu/6502.asm`.
    pub prelude: Option<String>,
    pub include_folders: Vec<String>,
    /// Whether the files are separate modules, which may each hold the same definitions.
    pub links: bool,
    pub keeps_pieces: bool,
    /// Whether the piece of an instruction says which rule it matched.
    pub keeps_choices: bool,
}

/// The surroundings of one job.
pub struct Context<'a> {
    pub options: &'a Options,
    pub host: &'a mut dyn Host,
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Diagnostics,
}

impl Context<'_> {
    pub(crate) fn reborrow(&mut self) -> Context<'_> {
        let Context { options, host, sources, diagnostics } = self;
        Context { options, host: *host, sources, diagnostics }
    }
}

pub struct Assembly {
    pub output: Bits,
    /// In source order, if they were asked for.
    pub pieces: Vec<Piece>,
    /// How many passes it took the sizes to settle.
    pub passes: usize,
    pub program: Program,
}

/// A label, or what one instruction or one item of data gave.
#[derive(Clone, Debug)]
pub struct Piece {
    pub span: Span,
    pub kind: PieceKind,
    pub bank: BankId,
    /// How far into its bank it lies, in bits.
    pub position: u64,
    /// How far into the output, if its bank has a place there.
    pub offset: Option<u64>,
    pub size: u64,
    pub address: Int,
    pub choice: Option<Box<Choice>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceKind {
    Label,
    Instruction,
    Data,
}

/// Assembles sources and objects as one program, in their order.
pub fn assemble(files: &[Arc<SourceFile>], mut context: Context) -> Option<Assembly> {
    let mut program = Program::new(context.options.legacy);
    let mut statements = read::read(files, &mut program, &mut context)?;
    let mut evaluator = Evaluator::new(&mut program, context);
    evaluator.declare(&mut statements)?;
    evaluator.match_statements(&statements)?;
    let passes = evaluator.lay_out(&mut statements)?;
    let (output, pieces) = evaluator.emit(&statements)?;
    Some(Assembly { output, pieces, passes, program })
}

/// Assembles what can be known without the rest of the program, and gives an object file.
pub fn assemble_object(files: &[Arc<SourceFile>], mut context: Context) -> Option<Vec<u8>> {
    let mut program = Program::new(context.options.legacy);
    let mut statements = read::read(files, &mut program, &mut context)?;
    let mut evaluator = Evaluator::new(&mut program, context);
    evaluator.is_partial = true;
    evaluator.declare(&mut statements)?;
    evaluator.match_statements(&statements)?;
    evaluator.object(&statements)
}

impl Program {
    /// What a line of text would assemble to in a bank, so many bits into it, if it is an instruction.
    pub(crate) fn encode(
        &mut self,
        line: &[u8],
        bank: BankId,
        position: u64,
        context: Context,
    ) -> Option<Int> {
        let line = syntax::LineId(self.tree.lines.intern(line));
        let mut evaluator = Evaluator::new(self, context);
        (evaluator.stage, evaluator.spot) = (Stage::Final, Spot { bank, position, ..Spot::START });
        evaluator.instruction(line).ok()
    }
}

/// How strongly a text looks like this language: whether a line begins with one of its directives.
pub fn evidence(text: &[u8]) -> usize {
    const TELLING: &[&[u8]] = &[b"ruledef", b"subruledef", b"include", b"bankdef", b"fn", b"addr"];
    let is_telling = |line: &[u8]| {
        let name = line.trim_ascii_start().strip_prefix(b"#").unwrap_or_default();
        let name = name.split(|c| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
        let is_data = matches!(name, [b'd', size @ ..] if size.iter().all(u8::is_ascii_digit));
        is_data || TELLING.iter().any(|known| known.eq_ignore_ascii_case(name))
    };
    // Its instructions may be spelt like any other machine's, so one directive outweighs them all.
    let has_one = memchr::memchr_iter(b'#', text).take(1000).any(|at| {
        let start = memchr::memrchr2(b'\n', b'\r', &text[..at]).map_or(0, |end| end + 1);
        is_telling(&text[start..text.len().min(at + 20)])
    });
    if has_one { 10_000 } else { 0 }
}
