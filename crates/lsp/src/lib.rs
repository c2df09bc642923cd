//! The language server, to version 3.17 of the Language Server Protocol.
//!
//! Every fact comes from `tenon_driver::editor`. What is here is the protocol, the editor's unsaved
//! text, and the choice of the program that a file is checked as a part of. Messages are plain JSON
//! values: the few that are used do not repay a crate of types for all of them.

mod client;
mod diagnostics;
mod documents;
mod hover;
mod inbox;
mod includes;
mod neighbours;
mod positions;
mod rename;
mod requests;
mod server;
mod tokens;
mod uri;
mod wire;
mod workspace;

use std::io::{self, Read, Write};

/// Serves one editor until it says `exit` or goes away. Says whether it asked to shut down first.
pub fn serve(input: impl Read + Send + 'static, output: impl Write) -> io::Result<bool> {
    server::Server::new(output).run(inbox::Inbox::new(input))
}
