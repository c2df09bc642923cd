//! `tenon dis`: object code or an image back to source.

use std::path::PathBuf;

use tenon_driver::{Options, Session, X86Mode, X86View};

use crate::console::Console;
use crate::flags::{SourceFlags, number, one_of};
use crate::inputs::Inputs;
use crate::outputs;

const MODES: &[(&str, X86Mode)] =
    &[("16", X86Mode::Bits16), ("32", X86Mode::Bits32), ("64", X86Mode::Bits64)];

#[derive(clap::Args)]
pub struct Arguments {
    /// The object file, or - for standard input
    file: PathBuf,

    /// Where the source goes
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    /// Read the file as a binary image, for the CPU that this rule file describes
    #[arg(long, value_name = "CPU.asm", conflicts_with_all = ["intel", "bits"])]
    rules: Vec<PathBuf>,

    /// Write x86 in the Intel syntax of GNU as [default: AT&T, or NASM's with --syntax nasm]
    #[arg(long)]
    intel: bool,

    /// The mode of x86 code. With it, a file that is not ELF is read as raw code
    #[arg(long, value_parser = one_of(MODES))]
    bits: Option<X86Mode>,

    /// The address of the first byte of raw x86 code [default: 0]
    #[arg(long, value_name = "ADDRESS", value_parser = number, requires = "bits")]
    at: Option<u64>,

    #[command(flatten)]
    source: SourceFlags,
}

pub fn main(arguments: Arguments, console: &mut Console) -> Option<()> {
    let Arguments { file, output, rules, intel, bits, at, source } = arguments;
    let options = Options { reads_project: false, ..source.into_options() };
    let mut inputs = Inputs::default();
    let mut session = Session::new(&options, &mut inputs);
    let view = X86View { is_intel: intel, mode: bits, origin: at };
    let text = match view == X86View::default() {
        true if session.is_for_rules() || !rules.is_empty() => {
            session.disassemble_by_rules(&file, &rules)
        }
        true => session.open(&file).and_then(|input| session.disassemble(&input)),
        false => session.disassemble_x86(&file, view),
    };
    console.report(&mut session);
    console.check(outputs::write(&[(&output, &text?)], &inputs))
}
