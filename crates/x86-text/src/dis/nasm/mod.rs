//! What is particular to NASM's syntax.
//!
//! NASM has no `.reloc` and no quoted names, so not every object can be written in it. The text
//! keeps every instruction's encoding, and what each relocated field comes to once it is linked.

pub(super) mod check;
pub(super) mod print;

use iced_x86::Code;
use tenon_object::Architecture;
use tenon_x86::Mode;

use super::items::{Hole, Role};
use super::spelling::Spelling;

pub(super) const PSEUDO_PREFIXES: &[&str] = &["", "{evex} ", "{vex3} ", "{rex} "];

/// The text is for NASM too, which refuses to extend a number to its own size, and would take
/// `fnsetpm` for a label.
pub(super) const NAMELESS: &[Code] = &[
    Code::Movzx_r16_rm16,
    Code::Movsx_r16_rm16,
    Code::Movsxd_r16_rm16,
    Code::Movsxd_r32_rm32,
    Code::Fnsetpm,
];

const SIZES: [&str; 4] = ["byte ", "word ", "dword ", "qword "];

/// Other ways to write an instruction than the formatter's.
pub(super) fn rewordings(usual: &str) -> Vec<String> {
    let mut wordings = Vec::new();
    let (start, last) = usual.split_at(usual.rfind(' ').map_or(0, |gap| gap + 1));
    if last.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c.is_control()) {
        let is_size = |size: &&str| start.strip_suffix(*size).is_some_and(|it| it.ends_with(' '));
        let start = &start[..start.len() - SIZES.into_iter().find(is_size).map_or(0, str::len)];
        wordings.push(format!("{start}near {last}"));
        wordings.extend(SIZES.map(|size| format!("{start}strict {size}{last}")));
    }
    if let Some((first, second)) = usual.strip_prefix("xchg ").and_then(|it| it.split_once(", ")) {
        wordings.push(format!("xchg {second}, {first}"));
    }
    let hints = ["[nosplit ", "[byte ", "[dword ", "[word "];
    wordings.extend(hints.map(|hint| usual.replacen('[', hint, 1)));
    wordings
}

/// A source of one instruction. A branch goes to itself, so that only a word can make it long.
pub(super) fn trial(spelling: &Spelling, holes: &[Hole], mode: Mode) -> String {
    let address =
        |hole: &Hole| if hole.role == Role::Branch { "$" } else { "elsewhere" }.to_owned();
    format!("[bits {}]\n[extern elsewhere]\n{}\n", mode.bits(), spelling.filled(holes, address))
}

/// The nearest that NASM has to a name. One that starts with a single dot would be a local label.
pub(super) fn writable(name: &[u8]) -> Vec<u8> {
    let kept = |(at, c): (usize, char)| match c {
        'a'..='z' | 'A'..='Z' | '_' | '?' | '@' => c,
        '0'..='9' | '$' | '#' | '~' | '.' if at > 0 || name.starts_with(b"..@") => c,
        _ if c.is_ascii() || c == char::REPLACEMENT_CHARACTER => '_',
        _ => c,
    };
    String::from_utf8_lossy(name).char_indices().map(kept).collect::<String>().into_bytes()
}

/// A name from [`writable`], after a `$` if it would be read as a register, an instruction or a macro.
pub(super) fn written(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    let is_reserved = || {
        let source = format!("{name}: dd {name}\n");
        let assembled = check::assemble(source, Architecture::X86_64, false);
        let mut symbols = assembled.module.iter().flat_map(|module| &module.symbols);
        !assembled.complaints.is_empty() || symbols.all(|it| it.name != name.as_bytes())
    };
    // A trial costs as much as a small file, so only likely names get one.
    let may_be_reserved = name.starts_with("__") || tenon_nasm::is_reserved(&name);
    if may_be_reserved && is_reserved() { format!("${name}") } else { name.into_owned() }
}

/// A section's name as one word that the preprocessor leaves alone.
pub(super) fn section_word(name: &[u8]) -> String {
    let kept =
        |&c: &u8| if c.is_ascii_alphanumeric() || b"._-$@".contains(&c) { c.into() } else { '_' };
    name.iter().map(kept).chain(name.is_empty().then_some('_')).collect()
}
