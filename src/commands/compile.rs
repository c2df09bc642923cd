//! `tenon compile`: an IC source to a program, or to the text of one stage.

use std::path::PathBuf;

use tenon_driver::{IcStage, Options, Session};
use tenon_elf_link::Kind;

use crate::console::Console;
use crate::flags::one_of;
use crate::ic::CodeFlags;
use crate::inputs::Inputs;
use crate::outputs;

#[derive(clap::Args)]
pub struct Arguments {
    /// The source, or - for standard input
    #[arg(value_name = "FILE.ic")]
    file: PathBuf,

    /// Where the output goes, or - for standard output [default: beside the source]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write commented assembly in GNU syntax, and not a program
    #[arg(short = 'S', conflicts_with = "emit")]
    assembly: bool,

    /// Print one stage of the compiler's work, and write no program
    #[arg(long, value_name = "STAGE", value_parser = one_of(IcStage::NAMED))]
    emit: Option<IcStage>,

    /// Add debug information, for gdb
    #[arg(short = 'g')]
    debug_info: bool,

    #[command(flatten)]
    code: CodeFlags,
}

pub fn main(arguments: Arguments, console: &mut Console) -> Option<()> {
    let Arguments { file, output, assembly, emit, debug_info, code } = arguments;
    let (stage, code) = (emit.or(assembly.then_some(IcStage::Asm)), code.options(debug_info));
    let (options, mut inputs) = (Options::default(), Inputs::default());
    let mut session = Session::new(&options, &mut inputs);
    let bytes = session.open_ic(&file).and_then(|source| match stage {
        Some(stage) => session.show_ic(&source, code, stage).map(String::into_bytes),
        None => session.compile_ic(&source, code),
    });
    console.report(&mut session);
    let bytes = bytes?;

    let output = output.unwrap_or_else(|| match file == *"-" || emit.is_some() {
        true => "-".into(),
        false => file.with_extension(if assembly { "s" } else { "" }),
    });
    if stage.is_some() {
        return console.check(outputs::write(&[(&output, &bytes)], &inputs));
    }
    let program = outputs::ProgramFile::new(&output, Kind::Executable);
    console.check(program.write_whole(&bytes, &inputs).and_then(|()| program.finish(&[], &inputs)))
}
