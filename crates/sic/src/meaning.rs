//! What each instruction and directive does, in the textbook's notation.

use crate::Model;
use crate::table::{Action, INSTRUCTIONS, Instruction, Shape, condition, register};

#[rustfmt::skip]
const IN_WORDS: &[(&str, &str)] = &[
    ("START", "Names the program, and gives its first address."),
    ("END", "Ends the source, and names the first instruction to run."),
    ("BYTE", "Emits characters, hexadecimal bytes or one-byte numbers."),
    ("WORD", "Emits words of three bytes."),
    ("FLOT", "Emits floating-point numbers of six bytes."),
    ("RESB", "Reserves so many bytes."),
    ("RESW", "Reserves so many words of three bytes."),
    ("RESF", "Reserves so many floating-point numbers of six bytes."),
    ("BASE", "Tells the assembler what B will hold, so that it may address from there."),
    ("NOBASE", "Tells the assembler to address from B no longer."),
    ("EQU", "Gives its label the value of the operand."),
    ("ORG", "Goes on at another address or, with no operand, where it was before."),
    ("USE", "Goes on in a program block."),
    ("CSECT", "Starts a control section, which has names of its own."),
    ("EXTDEF", "Offers these labels to other sections."),
    ("EXTREF", "Names labels that other sections define."),
    ("LTORG", "Places the literals so far."),
    ("MACRO", "Defines a macro, up to its MEND."),
    ("MODEL", "Chooses plain SIC's instructions from here on, or SIC/XE's again."),
    ("SVC", "Calls the supervisor with the number n."),
    ("LPS", "Loads the processor's status from m."),
    ("STI", "Sets the interval timer from m."),
    ("SSK", "Sets the protection key for the address m from A."),
    ("SIO", "Starts the I/O channel (A) on the channel program at (S)."),
    ("HIO", "Halts the I/O channel (A)."),
    ("TIO", "Tests the I/O channel (A), and sets CC."),
];

/// What the mnemonic does, whatever its letter case.
pub fn meaning(word: &[u8]) -> Option<String> {
    let word = word.strip_prefix(b"+").unwrap_or(word);
    let is_it = |name: &str| name.as_bytes().eq_ignore_ascii_case(word);
    let in_words = IN_WORDS.iter().find(|row| is_it(row.0)).map(|row| row.1.to_owned());
    let Some(&Instruction { opcode, shape, action, model, .. }) =
        INSTRUCTIONS.iter().find(|row| is_it(row.name))
    else {
        return in_words;
    };
    let format = match shape {
        Shape::Bare => "1",
        Shape::Memory | Shape::NoMemory => "3 or 4",
        _ => "2",
    };
    let only = if model == Model::Xe { ", SIC/XE only" } else { "" };
    let effect = in_words.or_else(|| effect(action))?;
    Some(format!("{effect} Opcode {opcode:02X}, format {format}{only}."))
}

fn effect(action: Action) -> Option<String> {
    use Action::*;
    let text = match action {
        Load(to) => &format!("{} ← (m..m+2)", register::name(to)?),
        Store(from) => &format!("m..m+2 ← ({})", register::name(from)?),
        LoadByte => "The rightmost byte of A ← (m)",
        StoreByte => "m ← the rightmost byte of A",
        StoreStatus => "m..m+2 ← (SW)",
        Add => "A ← (A) + (m..m+2)",
        Subtract => "A ← (A) - (m..m+2)",
        Multiply => "A ← (A) × (m..m+2)",
        Divide => "A ← (A) / (m..m+2)",
        And => "A ← (A) and (m..m+2), bit by bit",
        Or => "A ← (A) or (m..m+2), bit by bit",
        Compare => "Compares (A) with (m..m+2), and sets CC",
        Count => "X ← (X) + 1. Compares (X) with (m..m+2), and sets CC",
        Jump(condition::LESS) => "PC ← m, if CC is <",
        Jump(condition::EQUAL) => "PC ← m, if CC is =",
        Jump(condition::GREATER) => "PC ← m, if CC is >",
        Jump(_) => "PC ← m",
        Call => "L ← (PC), then PC ← m",
        Return => "PC ← (L)",
        TestDevice => "Tests the device (m). CC is < if it is ready, and = if not",
        ReadDevice => "The rightmost byte of A ← a byte from the device (m)",
        WriteDevice => "The device (m) ← the rightmost byte of A",
        LoadFloat => "F ← (m..m+5)",
        StoreFloat => "m..m+5 ← (F)",
        AddFloat => "F ← (F) + (m..m+5)",
        SubtractFloat => "F ← (F) - (m..m+5)",
        MultiplyFloat => "F ← (F) × (m..m+5)",
        DivideFloat => "F ← (F) / (m..m+5)",
        CompareFloat => "Compares (F) with (m..m+5), and sets CC",
        Float => "F ← (A), as a floating-point number",
        Fix => "A ← (F), as a whole number",
        Normalize => "F ← (F), normalised",
        AddRegister => "r2 ← (r2) + (r1)",
        SubtractRegister => "r2 ← (r2) - (r1)",
        MultiplyRegister => "r2 ← (r2) × (r1)",
        DivideRegister => "r2 ← (r2) / (r1)",
        CompareRegisters => "Compares (r1) with (r2), and sets CC",
        Move => "r2 ← (r1)",
        Clear => "r1 ← 0",
        CountToRegister => "X ← (X) + 1. Compares (X) with (r1), and sets CC",
        RotateLeft => "Rotates r1 left by n bits",
        ShiftRight => "Shifts r1 right by n bits, and keeps its sign",
        Supervise => return None,
    };
    Some(format!("{text}."))
}
