//! `tenon asm`: one source to object code or an image, with its listing and explanation.

use std::path::{Path, PathBuf};

use tenon_driver::{Format, Options, Request, Session};
use tenon_source::Diagnostic;

use crate::console::Console;
use crate::flags::{SourceFlags, number, one_of};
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

    /// The load address, for a format that is an image of memory [default: the program's own]
    #[arg(long, value_name = "ADDRESS", value_parser = number)]
    at: Option<u64>,

    /// Also write a listing: the source beside its addresses and code
    #[arg(short, long, value_name = "FILE")]
    listing: Option<PathBuf>,

    /// Also print how each line became its bytes, and a cross-reference
    #[arg(long)]
    explain: bool,

    /// SIC: only expand the macros, and print the source that results
    #[arg(short = 'E', long, conflicts_with_all = ["format", "listing", "explain", "bit_masks"])]
    expand: bool,

    /// SIC: mark the words that move by a bit mask in each T record, and not by M records
    #[arg(long, conflicts_with_all = ["one_pass", "format"])]
    bit_masks: bool,

    #[command(flatten)]
    source: SourceFlags,
}

pub fn main(arguments: Arguments, console: &mut Console) -> Option<()> {
    let Arguments { file, output, format, at, listing, explain, expand, bit_masks, source } =
        arguments;
    if at.is_some() && !format.is_some_and(Format::is_image) {
        let error = Diagnostic::error("--at needs a format that is an image, such as -f bin");
        console.wrong_call(&error.help("`tenon link --at` gives an object file for an address"));
        return None;
    }
    let options = Options { only_expands: expand, bit_masks, ..source.into_options() };
    let mut inputs = Inputs::default();
    let mut session = Session::new(&options, &mut inputs);
    let request = Request { format, listing: listing.is_some(), at };
    let results = session.open(&file).and_then(|input| {
        let format = format.or(input.options.format);
        let product = session.assemble(&input, Request { format, ..request })?;
        Some((product, if explain { Some(session.explain(&input)?) } else { None }))
    });
    console.report(&mut session);
    let (product, explanation) = results?;

    let output = output.unwrap_or_else(|| match file == *"-" || expand {
        true => "-".into(),
        false => file.with_extension(product.format.extension()),
    });
    let mut files = vec![(output.as_path(), product.bytes.as_slice())];
    files.extend(listing.as_deref().zip(product.listing.as_deref()));
    files.extend(explanation.as_deref().map(|text| (Path::new("-"), text)));
    console.check(outputs::write(&files, &inputs))
}
