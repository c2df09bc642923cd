use std::path::PathBuf;

use tenon_driver::Session;

use crate::console::Console;
use crate::flags::SourceFlags;
use crate::inputs::Inputs;
use crate::outputs;

#[derive(clap::Args)]
pub struct Arguments {
    /// The object file, or - for standard input
    file: PathBuf,

    /// Where the source goes
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,

    #[command(flatten)]
    source: SourceFlags,
}

pub fn main(arguments: Arguments, console: &mut Console) -> Option<()> {
    let Arguments { file, output, source } = arguments;
    let (options, mut inputs) = (source.into_options(), Inputs::default());
    let mut session = Session::new(&options, &mut inputs);
    let text = session.open(&file).and_then(|input| session.disassemble(&input));
    console.report(&mut session);
    console.check(outputs::write(&[(&output, &text?)], &inputs))
}
