//! `tenon lsp`: the language server, on the standard streams.

use std::io::{self, ErrorKind};

use tenon_source::Diagnostic;

use crate::console::{Console, Status};

#[derive(clap::Args)]
pub struct Arguments {
    /// Some editors pass this. It is the only way that tenon serves
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn main(_: Arguments, console: &mut Console) -> Option<()> {
    match tenon_lsp::serve(io::stdin(), io::stdout().lock()) {
        Ok(true) => {}
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            console.check(Err(Diagnostic::error(format!("cannot talk to the editor: {error}"))))?
        }
        // The protocol asks for this status from a server that was not shut down.
        _ => console.end_with(Status::Failure),
    }
    Some(())
}
