//! The `tenon` command. It reads and writes files and prints; the rest is `tenon-driver`'s.

mod commands;
mod console;
mod drop_in;
mod examples;
mod flags;
mod heap;
mod ic;
mod inputs;
mod junit;
mod launch;
mod native;
mod outputs;
mod terminal;

use std::process::ExitCode;

fn main() -> ExitCode {
    heap::prepare_for_this_thread();
    drop_in::main().unwrap_or_else(commands::main)
}
