//! `tenon open`: starts the workbench's server, and a browser.

use std::io::{self, Write};
use std::path::PathBuf;

use tenon_source::{Diagnostic, Sources};
use tenon_workbench::Workbench;

use crate::console::Console;
use crate::examples::EXAMPLES;
use crate::flags::{LoaderFlags, SourceFlags};

#[derive(clap::Args)]
pub struct Arguments {
    /// The sources and object files of one program [default: a choice of examples]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The port to listen on, at 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    /// Only print the page's address
    #[arg(long)]
    no_browser: bool,

    #[command(flatten)]
    source: SourceFlags,

    #[command(flatten)]
    loader: LoaderFlags,
}

pub fn main(arguments: Arguments, console: &mut Console) -> Option<()> {
    let Arguments { files, port, no_browser, source, loader } = arguments;
    let options = loader.add_to(source.into_options());
    let workbench = console.check(Workbench::start(files, options, EXAMPLES, port.unwrap_or(0)))?;
    // The page works whether or not anybody reads these.
    _ = writeln!(io::stdout(), "{}", workbench.address());
    _ = writeln!(io::stderr(), "The workbench is at that address until you press Ctrl-C.");
    if !no_browser && let Err(error) = open::that_detached(workbench.address()) {
        let warning = Diagnostic::warning(format!("cannot start a browser: {error}"));
        console.show(&warning.help("open the address yourself"), &Sources::default());
    }
    workbench.serve();
    Some(())
}
