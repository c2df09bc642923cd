//! The errors for names that mean nothing, with what was probably meant.
//!
//! A guess searches every mnemonic or every symbol. So none is made for a message that will not be
//! shown, and none twice, since a loop can repeat one mistake millions of times.

use foldhash::HashMap;
use tenon_core::{SymbolId, Symbols};
use tenon_nasm_macros::{Kind, Name, Names, Token};
use tenon_source::{Diagnostic, nearest, shown};

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::instruction::instruction_names;

/// What the standard macros make directives of, for a guess at a mistyped one.
pub(crate) const DIRECTIVES: &str = "section segment global extern common bits default align alignb org struc \
    endstruc istruc iend absolute times incbin resb resw resd resq db dw dd dq equ";

/// How other assemblers say things, and what to write here.
#[rustfmt::skip]
const FOREIGN: &[(&str, &str)] = &[
    (".text .data .bss .rodata .code .section", "a section starts with a line such as section .text"),
    (".globl .global public", "a label is made visible to other files by global NAME"),
    (".byte .word .long .quad .ascii .asciz .string", "data is made by db, dw, dd and dq"),
    ("proc endp", "a procedure is only a label, as in name:, and ends with ret"),
    ("org", "org is only for flat binaries: assemble with -f bin"),
    ("include", "write %include \"file\""),
];

#[derive(Default)]
pub(crate) struct Guesses {
    symbols: HashMap<SymbolId, Option<String>>,
    /// For each name that is no instruction, the help that goes with it.
    instructions: HashMap<Name, Option<String>>,
}

impl Guesses {
    fn symbol(&mut self, symbols: &Symbols, symbol: SymbolId) -> Option<String> {
        self.symbols.entry(symbol).or_insert_with(|| symbols.nearest_defined(symbol)).clone()
    }

    /// The error for a name that nothing defines, with the likeliest cause.
    #[cold]
    pub fn undefined(&mut self, symbols: &Symbols, symbol: SymbolId) -> Diagnostic {
        let name = symbols.name(symbol);
        let error = Diagnostic::error(format!("{} is not defined", shown(name)));
        match &name.to_ascii_lowercase()[..] {
            b"ptr" => error.help("NASM has no ptr: write dword [x], or say %use masm"),
            b"rip" => error.help("for an address that counts from rip, write [rel label]"),
            [b'.', b'.', ..] => error,
            _ => {
                match self.symbol(symbols, symbol) {
                    None if name.contains(&b'.') => error
                        .help("a label that starts with . belongs to the last label that does not"),
                    None => error
                        .help(format!("if another file defines it, say extern {}", shown(name))),
                    guess => error.did_you_mean(guess),
                }
            }
        }
    }
}

impl Assembler<'_> {
    pub fn wants_guesses(&self) -> bool {
        self.is_final && !self.reports.is_full()
    }

    pub fn guess_symbol(&mut self, symbol: SymbolId) -> Option<String> {
        self.wants_guesses().then(|| self.guesses.symbol(&self.builder.symbols, symbol))?
    }

    #[cold]
    pub fn undefined(&mut self, symbol: SymbolId) -> Diagnostic {
        self.guesses.undefined(&self.builder.symbols, symbol)
    }

    /// The error for a name that would have to be an instruction, given the `rest` of its line.
    #[cold]
    pub fn no_instruction(&mut self, first: Token, rest: &Cursor) -> Diagnostic {
        let names = rest.names;
        let mut slip = (first, self.instruction_help(first, names));
        // With no colon, either word may be the slip.
        if let Some(next) = rest.peek().filter(|next| next.is(Kind::Name))
            && (foreign(names.text(next.name())).is_some()
                || (slip.1.is_none() && !rest.ends_operand(1)))
            && let help @ Some(_) = self.instruction_help(next, names)
        {
            slip = (next, help);
        }
        let name = names.shown(&[slip.0]);
        let message = format!("{name} is not an instruction, a directive or a macro");
        slip.1.into_iter().fold(Diagnostic::error(message), Diagnostic::help)
    }

    #[cold]
    pub fn warn_of_orphan(&mut self, label: Token, names: &Names) {
        if !self.warns_of("label-orphan") || self.reports.has_enough_warnings() {
            return;
        }
        let name = names.shown(&[label]);
        let warning = Diagnostic::warning(format!("{name} alone on a line is taken as a label"));
        let warning =
            self.instruction_help(label, names).into_iter().fold(warning, Diagnostic::help);
        self.warn("label-orphan", warning.help(format!("if it is a label, write {name}:")));
    }

    fn instruction_help(&mut self, token: Token, names: &Names) -> Option<String> {
        let name = self.wants_guesses().then(|| names.text(token.name()))?;
        let guess = || {
            let known = instruction_names().chain(DIRECTIVES.split_whitespace());
            nearest(name, known.map(str::as_bytes)).map(|guess| format!("did you mean {guess}?"))
        };
        let help = || foreign(name).map(String::from).or_else(guess);
        self.guesses.instructions.entry(token.name()).or_insert_with(help).clone()
    }
}

fn foreign(name: &[u8]) -> Option<&'static str> {
    let has_it = |names: &str| names.split(' ').any(|it| it.as_bytes().eq_ignore_ascii_case(name));
    FOREIGN.iter().find(|row| has_it(row.0)).map(|row| row.1)
}
