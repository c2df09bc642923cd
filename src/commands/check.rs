//! `tenon check`: the errors of each file, and no output.

use std::path::PathBuf;

use tenon_driver::Session;

use crate::console::Console;
use crate::flags::SourceFlags;
use crate::inputs::Inputs;

#[derive(clap::Args)]
pub struct Arguments {
    /// Sources or object files, each checked by itself
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    source: SourceFlags,
}

pub fn main(arguments: Arguments, console: &mut Console) -> Option<()> {
    let options = arguments.source.into_options();
    for path in &arguments.files {
        let mut inputs = Inputs::default();
        let mut session = Session::new(&options, &mut inputs);
        if let Some(input) = session.open(path) {
            session.check(&input);
        }
        console.report(&mut session);
    }
    Some(())
}
