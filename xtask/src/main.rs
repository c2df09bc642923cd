//! The project's own chores, run as `cargo xtask`.

mod bench;
mod conform;
mod corpus;
mod editor;
mod elf_diff;
mod object_diff;
mod project;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Make the large inputs, in target/corpus
    Corpus,
    /// Compare tenon's output with its peers' and with outside test files
    Conform(conform::Arguments),
    /// Time whole processes side by side
    Bench(bench::Arguments),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Corpus => corpus::main(),
        Task::Conform(arguments) => conform::main(arguments),
        Task::Bench(arguments) => bench::main(arguments),
    }
}
