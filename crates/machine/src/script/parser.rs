//! From a script's words to its commands. Places stay words, since only a loaded program has any.

use std::path::Path;
use std::rc::Rc;

use tenon_source::{Diagnostic, SourceFile, Span, nearest, shown};

use super::table::Column;
use super::words::{Kind, Word, words};
use crate::{parse_device, parse_number};

const DEEPEST: usize = 100;

/// Each command, as it is written.
const FORMS: &[&str] = &[
    "load FILE...",
    "output-file FILE",
    "compare-to FILE",
    "output-list PLACE%D1.6.1...",
    "output",
    "set PLACE VALUE",
    "ticktock",
    "run",
    "repeat COUNT { ... }",
    "while PLACE <> VALUE { ... }",
    "echo \"TEXT\"",
    "clear-echo",
    "breakpoint PLACE VALUE",
    "clear-breakpoints",
    "resetRam",
    "input DEVICE \"TEXT\"",
    "input-file DEVICE FILE",
    "expect DEVICE \"TEXT\"",
    "expect-file DEVICE FILE",
];

pub(super) struct Command {
    pub action: Action,
    pub span: Span,
}

pub(super) enum Action {
    Load(Vec<Word>),
    OutputFile(Word),
    CompareTo(Word),
    OutputList(Rc<[Column]>),
    Output,
    Set {
        place: Word,
        value: Word,
    },
    /// This many steps.
    Tick(u64),
    Run,
    Repeat(u64, Vec<Command>),
    While(Vec<Word>, Vec<Command>),
    Echo(String),
    ResetRam,
    Input(u8, Data),
    Expect(u8, Data),
    /// A command that only a person at the emulator would notice.
    Nothing,
}

pub(super) enum Data {
    Bytes(Vec<u8>),
    File(Word),
}

pub(super) struct Refusal {
    pub error: Diagnostic,
    pub is_for_others: bool,
}

impl From<Diagnostic> for Refusal {
    fn from(error: Diagnostic) -> Refusal {
        Refusal { error, is_for_others: false }
    }
}

pub(super) fn parse(file: &SourceFile) -> Result<Vec<Command>, Refusal> {
    let words = words(file)?;
    let mut rest = &words[..];
    let commands = block(&mut rest, 0)?;
    match (rest.first(), commands.is_empty()) {
        (Some(stray), _) => Err(stray.error("there is no loop for this } to close").into()),
        (None, true) => Err(Diagnostic::error(format!("{} has no commands", file.name)).into()),
        (None, false) => Ok(commands),
    }
}

/// block = { word... ("," | ";" | "!") | word... "{" block "}" }
///
/// The last command needs no terminator.
fn block(rest: &mut &[Word], depth: usize) -> Result<Vec<Command>, Refusal> {
    let mut commands = Vec::new();
    loop {
        let length =
            rest.iter().take_while(|word| matches!(word.kind, Kind::Plain | Kind::Quoted)).count();
        let (head, mark) = (&rest[..length], rest.get(length));
        *rest = &rest[length..];
        let body = match mark {
            Some(open) if open.kind == Kind::Open && head.is_empty() => {
                return Err(open.error("only repeat and while take a {").into());
            }
            Some(open) if open.kind == Kind::Open => Some(body(open, rest, depth)?),
            _ => None,
        };
        let is_loop = body.is_some();
        if let [name, arguments @ ..] = head {
            let span = name.span.to(head[length - 1].span);
            commands.push(Command { action: action(name, arguments, body)?, span });
        }
        match mark {
            _ if is_loop => {}
            Some(end) if end.kind == Kind::End => *rest = &rest[1..],
            _ => return Ok(commands),
        }
    }
}

fn body(open: &Word, rest: &mut &[Word], depth: usize) -> Result<Vec<Command>, Refusal> {
    if depth == DEEPEST {
        return Err(open.error(format!("loops are nested more than {DEEPEST} deep")).into());
    }
    *rest = &rest[1..];
    let commands = block(rest, depth + 1)?;
    rest.split_off_first().ok_or_else(|| open.error("this { is never closed"))?;
    Ok(commands)
}

fn action(name: &Word, arguments: &[Word], body: Option<Vec<Command>>) -> Result<Action, Refusal> {
    let device = |word: &Word| parse_device(&word.text).map_err(|message| word.error(message));
    let is_text = |word: &Word| word.kind == Kind::Quoted;
    Ok(match (&*name.text.to_ascii_lowercase(), arguments, body) {
        ("load", [], None) | ("vmstep", ..) => return Err(for_others(name, "the VM emulator")),
        ("eval" | "tick" | "tock" | "rom32k", ..) => {
            return Err(for_others(name, "the hardware simulator"));
        }
        ("load", files, None) => load(files)?,
        ("output-file", [file], None) => Action::OutputFile(file.clone()),
        ("compare-to", [file], None) => Action::CompareTo(file.clone()),
        ("output-list", [_, ..], None) => {
            Action::OutputList(arguments.iter().map(Column::parse).collect::<Result<_, _>>()?)
        }
        ("output", [], None) => Action::Output,
        ("set", [place, value], None) => Action::Set { place: place.clone(), value: value.clone() },
        ("ticktock", [], None) => Action::Tick(1),
        ("run", [], None) => Action::Run,
        ("repeat", [], Some(_)) => {
            let error = name.error("this script repeats for ever, for a person to watch");
            return Err(Refusal {
                error: error.help("to make a test of it, give repeat a count"),
                is_for_others: true,
            });
        }
        ("repeat", [count], Some(body)) => repeat(count, body)?,
        ("while", [_, ..], Some(body)) => Action::While(arguments.to_vec(), body),
        ("echo", [text], None) => Action::Echo(text.text.clone()),
        ("clear-echo" | "clear-breakpoints", [], None) | ("breakpoint", [_, _], None) => {
            Action::Nothing
        }
        ("resetram", [], None) => Action::ResetRam,
        ("input", [id, text], None) if is_text(text) => {
            Action::Input(device(id)?, Data::Bytes(text.bytes()?))
        }
        ("input-file", [id, file], None) => Action::Input(device(id)?, Data::File(file.clone())),
        ("expect", [id, text], None) if is_text(text) => {
            Action::Expect(device(id)?, Data::Bytes(text.bytes()?))
        }
        ("expect-file", [id, file], None) => Action::Expect(device(id)?, Data::File(file.clone())),
        _ => return Err(wrong_command(name, arguments).into()),
    })
}

fn load(files: &[Word]) -> Result<Action, Refusal> {
    for file in files {
        match Path::new(&file.text.to_ascii_lowercase()).extension().and_then(|e| e.to_str()) {
            Some("hdl") => return Err(for_others(file, "the hardware simulator")),
            Some("vm") => return Err(for_others(file, "the VM emulator")),
            _ => {}
        }
    }
    Ok(Action::Load(files.to_vec()))
}

/// A loop of nothing but steps becomes one run of the machine.
fn repeat(count: &Word, body: Vec<Command>) -> Result<Action, Diagnostic> {
    let turns: u64 = (parse_number(&count.text).and_then(|turns| turns.try_into().ok()))
        .ok_or_else(|| count.error("repeat takes a count of 0 or more"))?;
    let steps = body.iter().try_fold(0, |sum: u64, command| match command.action {
        Action::Tick(steps) => Some(sum.saturating_add(steps)),
        _ => None,
    });
    Ok(steps.map_or(Action::Repeat(turns, body), |steps| Action::Tick(steps.saturating_mul(turns))))
}

fn for_others(word: &Word, simulator: &str) -> Refusal {
    let error = word.error(format!("this script is for {simulator}"));
    Refusal {
        error: error
            .help("tenon runs the scripts of the CPU emulator, which load .asm and .hack files"),
        is_for_others: true,
    }
}

fn wrong_command(name: &Word, arguments: &[Word]) -> Diagnostic {
    let name_of = |form: &'static str| form.split(' ').next().unwrap_or_default();
    let form_of =
        |word: &Word| FORMS.iter().find(|&&form| name_of(form).eq_ignore_ascii_case(&word.text));
    match (
        form_of(name),
        arguments.iter().find(|word| word.kind == Kind::Plain && form_of(word).is_some()),
    ) {
        (Some(_), Some(next)) => next.error("a , or ; is missing before this command"),
        (Some(form), None) => name.error(format!("this command is written `{form}`")),
        (None, _) => (name.error(format!("there is no command `{}`", shown(name.text.as_bytes()))))
            .did_you_mean(nearest(
                name.text.as_bytes(),
                FORMS.iter().map(|&form| name_of(form).as_bytes()),
            )),
    }
}
