//! The command line, with a file for each command.

mod asm;
mod check;
mod compile;
mod debug;
mod dis;
mod link;
mod lsp;
mod open;
mod run;
mod setup;
mod test;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::console::{Console, MessageFormat};

/// Compiles, assembles, links, runs and debugs programs for SIC/XE, Hack, x86 and any described CPU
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
    /// Serve an editor as a language server, on standard input and output
    Lsp(lsp::Arguments),
    /// Make links named as, ld, nasm and customasm, under which tenon stands in for those tools
    DropIn {
        /// Where the links go
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Print a script that completes tenon's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages
    Man {
        /// Where they go, such as ~/.local/share/man/man1
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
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
        Command::Lsp(arguments) => lsp::main(arguments, &mut console),
        Command::Check(arguments) => check::main(arguments, &mut console),
        Command::DropIn { folder } => console.check(setup::links(&folder)),
        Command::Completions { shell } => {
            console.print(setup::completions(shell, Arguments::command()))
        }
        Command::Man { folder } => console.check(setup::manual(&folder, Arguments::command())),
    };
    console.status()
}
