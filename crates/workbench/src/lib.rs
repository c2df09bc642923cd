//! The workbench: a page in the browser that shows a program at work.
//!
//! Two threads share the job. The server's guards the door and carries messages. The caller's runs
//! the `engine`, which owns the files and the machine, since a traced process has to stay with one
//! thread. The page holds no fact of its own: it draws what the engine sends.

mod assets;
mod build;
mod console;
mod document;
mod encoding;
mod engine;
mod examples;
mod explanations;
mod guard;
mod marks;
mod panes;
mod project;
mod protocol;
mod run;
mod server;
mod spots;
mod stages;
mod windows;

use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::mpsc;
use std::{io, thread};

use tenon_driver::Options;
use tenon_source::Diagnostic;

use crate::engine::Engine;
pub use crate::examples::Example;
use crate::project::Project;

pub struct Workbench {
    address: String,
    engine: Engine,
}

impl Workbench {
    /// Listens on the loopback interface. Port 0 is any free one. With no files, the page offers
    /// the examples.
    pub fn start(
        files: Vec<PathBuf>,
        options: Options,
        examples: &'static [Example],
        port: u16,
    ) -> Result<Workbench, Diagnostic> {
        let project = (!files.is_empty()).then(|| Project::on_disk(files, options)).transpose()?;
        let examples = if project.is_none() { examples } else { &[] };
        Workbench::listen(project, examples, port)
            .map_err(|error| Diagnostic::error(format!("cannot listen on port {port}: {error}")))
    }

    fn listen(
        project: Option<Project>,
        examples: &'static [Example],
        port: u16,
    ) -> io::Result<Workbench> {
        let (listener, token) = (TcpListener::bind((Ipv4Addr::LOCALHOST, port))?, guard::token()?);
        let address = format!("http://{}/{token}/", listener.local_addr()?);
        let (sender, receiver) = mpsc::channel();
        let door = server::Door { token, engine: sender };
        thread::Builder::new().name("server".into()).spawn(server::prepare(listener, door)?)?;
        Ok(Workbench { address, engine: Engine::new(project, examples, receiver) })
    }

    /// The page's address. It holds the secret that lets a browser in.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Serves the page until the process ends.
    pub fn serve(self) {
        self.engine.serve();
    }
}
