use std::path::PathBuf;

use tenon_driver::{Format, Session};

use crate::console::Console;
use crate::flags::{SourceFlags, number, one_of};
use crate::inputs::Inputs;
use crate::outputs;

#[derive(clap::Args)]
pub struct Arguments {
    /// The object files and sources of one program, in the order of loading
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Where the linked program goes, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// An image of memory to write, such as bin or ihex [default: the machine's linked program]
    #[arg(short, long, value_parser = one_of(Format::NAMED))]
    format: Option<Format>,

    /// The load address [default: the first section's own]
    #[arg(long, value_name = "ADDRESS", value_parser = number)]
    at: Option<u64>,

    /// Also write a load map: where each section and exported symbol lies
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,

    #[command(flatten)]
    source: SourceFlags,
}

pub fn main(arguments: Arguments, console: &mut Console) -> Option<()> {
    let Arguments { files, output, format, at, map, source } = arguments;
    let (options, mut inputs) = (source.into_options(), Inputs::default());
    let mut session = Session::new(&options, &mut inputs);
    let linked = session.open_all(&files).and_then(|opened| match format {
        None | Some(Format::Obj) => session.link(&opened, at),
        Some(format) => session.image(&opened, format, at),
    });
    console.report(&mut session);
    let linked = linked?;

    let mut files = vec![(output.as_path(), linked.bytes.as_slice())];
    files.extend(map.as_deref().map(|path| (path, linked.map.as_bytes())));
    console.check(outputs::write(&files, &inputs))
}
