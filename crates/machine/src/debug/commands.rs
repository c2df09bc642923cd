//! The names of the debugger's commands, and their help.

use std::fmt::Write;

use tenon_source::{Diagnostic, nearest, shown};

use crate::Program;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verb {
    Break,
    Watch,
    Delete,
    Run,
    Continue,
    Step,
    Next,
    Finish,
    ReverseStep,
    ReverseContinue,
    Print,
    Set,
    Examine,
    Info,
    List,
    Disassemble,
    Help,
    Quit,
}

/// The verb, its name, its other names, its arguments and what it does.
type Row = (Verb, &'static str, &'static [&'static str], &'static str, &'static str);

#[rustfmt::skip]
const COMMANDS: &[Row] = &[
    (Verb::Break, "break", &["b"], "[LABEL|LINE|*ADDRESS] [if CONDITION]", "stop before an instruction"),
    (Verb::Watch, "watch", &[], "PLACE [if CONDITION]", "stop when a place changes"),
    (Verb::Delete, "delete", &["d"], "[NUMBER...]", "remove points, or all of them"),
    (Verb::Run, "run", &["r"], "", "run from the start"),
    (Verb::Continue, "continue", &["c"], "", "run on"),
    (Verb::Step, "step", &["s", "si", "stepi"], "[COUNT]", "run one instruction"),
    (Verb::Next, "next", &["n", "ni", "nexti"], "[COUNT]", "step, and run a call to its return"),
    (Verb::Finish, "finish", &[], "", "run until this routine returns"),
    (Verb::ReverseStep, "reverse-step", &["rs", "rsi", "reverse-stepi"], "[COUNT]", "undo one instruction"),
    (Verb::ReverseContinue, "reverse-continue", &["rc"], "", "run backwards"),
    (Verb::Print, "print", &["p"], "[/x|/t|/u|/c|/f] PLACE", "show what a place holds"),
    (Verb::Set, "set", &[], "PLACE=VALUE", "change a place"),
    (Verb::Examine, "x", &[], "[/COUNT d|u|x|t|c|f|s|i b|h|w|g] ADDRESS", "show memory"),
    (Verb::Info, "info", &["i"], "registers|all-registers|breakpoints", "show the registers, or the points"),
    (Verb::List, "list", &["l"], "[LABEL|LINE|*ADDRESS]", "show source"),
    (Verb::Disassemble, "disassemble", &[], "[LABEL|ADDRESS]", "show the instructions in memory"),
    (Verb::Help, "help", &["h"], "[COMMAND]", "show this"),
    (Verb::Quit, "quit", &["q", "exit"], "", "leave"),
];

const NOTES: &str = "
A PLACE is a register (PC), a label (SUM) or memory (RAM[16], RAM[A]); &SUM is an address.
A CONDITION compares places and numbers: A == 5 && SUM < 0x100.
A LINE may be FILE:LINE. A command may be cut short, and an empty line repeats a step.
";

/// The command of this name, or the only one that starts so.
pub(super) fn find(word: &str) -> Result<Verb, Diagnostic> {
    let is_named = |&&(_, name, others, ..): &&Row| name == word || others.contains(&word);
    let starts_so: Vec<_> = COMMANDS.iter().filter(|row| row.1.starts_with(word)).collect();
    let shown = shown(word.as_bytes());
    match (COMMANDS.iter().find(is_named), &starts_so[..]) {
        (Some(row), _) | (None, &[row]) => Ok(row.0),
        (None, []) => Err(Diagnostic::error(format!("there is no command `{shown}`"))
            .did_you_mean(nearest(word.as_bytes(), COMMANDS.iter().map(|row| row.1.as_bytes())))
            .help("`help` lists the commands")),
        (None, rows) => {
            let names: Vec<_> = rows.iter().map(|row| row.1).collect();
            Err(Diagnostic::error(format!("`{shown}` may be {}", names.join(" or "))))
        }
    }
}

/// The error for arguments that a command cannot take.
pub(super) fn misuse(verb: Verb) -> Diagnostic {
    let (_, name, _, arguments, _) = COMMANDS[verb as usize];
    Diagnostic::error(format!(
        "the command is written `{}`",
        format!("{name} {arguments}").trim_end()
    ))
}

/// The help for one command, or for all.
pub(super) fn help(wanted: Option<Verb>) -> String {
    let mut text = String::new();
    for (_, name, others, arguments, effect) in
        COMMANDS.iter().filter(|row| wanted.is_none_or(|verb| verb == row.0))
    {
        let (short, usage) = (others.first().unwrap_or(&""), format!("{name} {arguments}"));
        _ = writeln!(text, "{short:3}{usage:43}{effect}");
    }
    text + NOTES
}

/// The words that may start a line, and those that may follow.
pub fn completions(program: &Program) -> (Vec<String>, Vec<String>) {
    let machine = program.machine.description();
    let registers = machine.registers.iter().map(|register| register.name);
    let registers = registers.chain(machine.parts.iter().map(|part| part.name));
    let words = registers.chain(["registers", "all-registers", "breakpoints"]).map(str::to_owned);
    let names = program.map.names().map(|name| String::from_utf8_lossy(name).into_owned());
    (COMMANDS.iter().map(|row| row.1.to_owned()).collect(), words.chain(names).collect())
}
