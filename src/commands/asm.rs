use std::path::PathBuf;

use tenon_driver::{Format, Request, Session};

use crate::console::Console;
use crate::flags::{SourceFlags, one_of};
use crate::inputs::Inputs;
use crate::outputs;

#[derive(clap::Args)]
pub struct Arguments {
    /// The source, or - for standard input
    file: PathBuf,

    /// Where the output goes, or - for standard output [default: beside the source]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// The format of the output [default: the machine's usual one]
    #[arg(short, long, value_parser = one_of(Format::NAMED))]
    format: Option<Format>,

    /// Also write a listing: the source beside its addresses and code
    #[arg(short, long, value_name = "FILE")]
    listing: Option<PathBuf>,

    #[command(flatten)]
    source: SourceFlags,
}

pub fn main(arguments: Arguments, console: &mut Console) -> Option<()> {
    let Arguments { file, output, format, listing, source } = arguments;
    let (options, mut inputs) = (source.into_options(), Inputs::default());
    let mut session = Session::new(&options, &mut inputs);
    let request = Request { format, listing: listing.is_some() };
    let product = session.open(&file).and_then(|input| session.assemble(&input, request));
    console.report(&mut session);
    let product = product?;

    let output = output.unwrap_or_else(|| match file == *"-" {
        true => file,
        false => file.with_extension(product.format.extension()),
    });
    let mut files = vec![(output.as_path(), product.bytes.as_slice())];
    files.extend(listing.as_deref().zip(product.listing.as_deref()));
    console.check(outputs::write(&files, &inputs))
}
