//! The command line, with a file for each command.

mod asm;
mod check;
mod compile;
mod debug;
mod dis;
mod link;
mod open;
mod run;
mod test;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::console::{Console, MessageFormat};

/// Assembles, links and runs programs for SIC/XE, Hack and x86-64
#[derive(Parser)]
#[command(
    name = "tenon",
    version,
    after_help = "`tenon as`, `tenon ld`, `tenon nasm` and `tenon customasm` take those tools' own arguments."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// How errors and warnings are written
    #[arg(long, global = true, value_name = "FORMAT", default_value = "human", display_order = 99)]
    message_format: MessageFormat,
}

#[derive(Subcommand)]
enum Command {
    /// Assemble a source file
    Asm(asm::Arguments),
    /// Compile an IC program for Linux on x86-64
    Compile(compile::Arguments),
    /// Link object files and sources into one program
    Link(link::Arguments),
    /// Assemble, link, load and run a program, leaving no files behind
    Run(run::Arguments),
    /// Run a program under a debugger that can step backwards
    Debug(debug::Arguments),
    /// Show a program at work, in the browser
    Open(open::Arguments),
    /// Run test scripts, in the language of nand2tetris
    Test(test::Arguments),
    /// Print source that assembles to the same bytes as an object file
    Dis(dis::Arguments),
    /// Report errors and write nothing
    Check(check::Arguments),
}

pub fn main() -> ExitCode {
    let Arguments { command, message_format } = Arguments::parse();
    let mut console = Console::new(message_format);
    match command {
        Command::Asm(arguments) => asm::main(arguments, &mut console),
        Command::Compile(arguments) => compile::main(arguments, &mut console),
        Command::Link(arguments) => link::main(arguments, &mut console),
        Command::Run(arguments) => run::main(arguments, &mut console),
        Command::Debug(arguments) => debug::main(arguments, &mut console),
        Command::Open(arguments) => open::main(arguments, &mut console),
        Command::Test(arguments) => test::main(arguments, &mut console),
        Command::Dis(arguments) => dis::main(arguments, &mut console),
        Command::Check(arguments) => check::main(arguments, &mut console),
    };
    console.status()
}
