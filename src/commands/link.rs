//! `tenon link`: sources and objects to one program, with its map.

use std::path::PathBuf;

use tenon_driver::{Format, Options, Session};
use tenon_elf_link::Kind;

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

    /// The load address [default: the first section's own, and a SIC object stays relocatable]
    #[arg(long, value_name = "ADDRESS", value_parser = number)]
    at: Option<u64>,

    /// Also write a load map: where each section and exported symbol lies
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,

    /// Search this folder for what the files leave undefined
    #[arg(short = 'L', value_name = "DIR")]
    library_folders: Vec<PathBuf>,

    /// Leave undefined names to a later link
    #[arg(short = 'r', long, conflicts_with_all = ["at", "format"])]
    partial: bool,

    #[command(flatten)]
    source: SourceFlags,
}

pub fn main(arguments: Arguments, console: &mut Console) -> Option<()> {
    let Arguments { files, output, format, at, map, library_folders, partial, source } = arguments;
    let options = Options { library_folders, partial, ..source.into_options() };
    let mut inputs = Inputs::for_output(&output);
    let mut session = Session::new(&options, &mut inputs);
    let linked = session.open_all(&files).and_then(|opened| match format {
        None | Some(Format::Obj) => session.link(&opened, at),
        Some(format) => session.image(&opened, format, at),
    });
    console.report(&mut session);
    let linked = linked?;

    if linked.bytes.starts_with(b"\x7fELF") && format.is_none_or(|it| it == Format::Obj) {
        let map = map.as_deref().map(|path| (path, linked.map.as_bytes()));
        let kind = if partial { Kind::Relocatable } else { Kind::Executable };
        let file = outputs::ProgramFile::new(&output, kind);
        let written = file.write_whole(&linked.bytes, &inputs);
        return console.check(written.and_then(|()| file.finish(map.as_slice(), &inputs)));
    }
    let mut files = vec![(output.as_path(), linked.bytes.as_slice())];
    files.extend(map.as_deref().map(|path| (path, linked.map.as_bytes())));
    console.check(outputs::write(&files, &inputs))
}
