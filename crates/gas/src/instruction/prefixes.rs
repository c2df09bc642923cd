//! Prefixes as they are written: words before the mnemonic, and wishes in braces.

use tenon_core::Builder;
use tenon_source::Diagnostic;
use tenon_x86::{Direction, Instruction, Mode, Prefixes, Purpose, VectorEncoding, Wishes};

use crate::assembler::Outcome;
use crate::cursor::Cursor;

const ALL: u8 = 2 + 4 + 8;
const LEGACY: u8 = 2 + 4;

/// Names, the byte, the sum of the modes in which they are of use, and the purpose.
#[rustfmt::skip]
const BYTES: &[(&str, u8, u8, Option<Purpose>)] = &[
    ("lock", 0xF0, ALL, Some(Purpose::Lock)),
    ("rep repe repz", 0xF3, ALL, Some(Purpose::Repeat)),
    ("repne repnz", 0xF2, ALL, Some(Purpose::Repeat)),
    ("notrack", 0x3E, ALL, Some(Purpose::NoTrack)),
    ("bnd", 0xF2, ALL, Some(Purpose::Bound)),
    ("xacquire", 0xF2, ALL, Some(Purpose::Acquire)),
    ("xrelease", 0xF3, ALL, Some(Purpose::Release)),
    ("data16 word", 0x66, 4 + 8, None),
    ("data32 dword", 0x66, 2, None),
    ("addr16 aword", 0x67, 4, None),
    ("addr32 adword", 0x67, 2 + 8, None),
    ("cs hnt", 0x2E, ALL, None),
    ("ds ht", 0x3E, ALL, None),
    ("es", 0x26, LEGACY, None),
    ("ss", 0x36, LEGACY, None),
    ("fs", 0x64, ALL, None),
    ("gs", 0x65, ALL, None),
    ("wait", 0x9B, ALL, None),
];

type Wish = fn(&mut Wishes);

const WISHES: &[(&str, Wish)] = &[
    ("{disp8}", |wishes| wishes.displacement = 1),
    ("{disp16}", |wishes| wishes.displacement = 2),
    ("{disp32}", |wishes| wishes.displacement = 4),
    ("{load}", |wishes| wishes.direction = Some(Direction::Load)),
    ("{store}", |wishes| wishes.direction = Some(Direction::Store)),
    ("{vex} {vex2}", |wishes| wishes.vector = Some(VectorEncoding::Vex)),
    ("{vex3}", |wishes| wishes.vector = Some(VectorEncoding::LongVex)),
    ("{evex}", |wishes| wishes.vector = Some(VectorEncoding::Evex)),
    ("{rex}", |wishes| wishes.rex = true),
    ("{nooptimize}", |_| {}),
];

#[derive(Clone, Copy)]
pub(super) enum Prefix {
    Byte { byte: u8, modes: u8, purpose: Option<Purpose> },
    Wish(Wish),
}

pub(crate) fn is_prefix(word: &[u8]) -> bool {
    find(word).is_some()
}

pub(super) fn find(word: &[u8]) -> Option<Prefix> {
    let has_word = |names: &str| names.split(' ').any(|name| name.as_bytes() == word);
    if word.starts_with(b"{") {
        return WISHES.iter().find(|row| has_word(row.0)).map(|row| Prefix::Wish(row.1));
    }
    let row = BYTES.iter().find(|row| has_word(row.0));
    let plain = row.map(|&(_, byte, modes, purpose)| Prefix::Byte { byte, modes, purpose });
    plain.or_else(|| Some(Prefix::Byte { byte: rex(word)?, modes: 8, purpose: None }))
}

/// `rex.wrxb` and `rex64xyz`, with any of their bits left out.
fn rex(word: &[u8]) -> Option<u8> {
    let (mut rest, names): (_, [&[u8]; 4]) = match word.strip_prefix(b"rex")? {
        [b'.', rest @ ..] if !rest.is_empty() => (rest, [b"w", b"r", b"x", b"b"]),
        rest => (rest, [b"64", b"x", b"y", b"z"]),
    };
    let bits = names.into_iter().fold(0, |bits, name| {
        let after = rest.strip_prefix(name);
        rest = after.unwrap_or(rest);
        bits << 1 | u8::from(after.is_some())
    });
    rest.is_empty().then_some(0x40 | bits)
}

fn useless(mode: Mode) -> Diagnostic {
    Diagnostic::error(format!("this prefix has no use in {}-bit mode", mode.bits()))
}

impl Prefix {
    pub fn apply(self, prefixes: &mut Prefixes, wishes: &mut Wishes, mode: Mode) -> Outcome {
        match self {
            Prefix::Wish(wish) => wish(wishes),
            Prefix::Byte { modes, .. } if modes & mode as u8 == 0 => return Err(useless(mode)),
            Prefix::Byte { byte, purpose, .. } => {
                prefixes.add(byte)?;
                purpose.into_iter().for_each(|purpose| prefixes.intend(purpose));
            }
        }
        if wishes.rex && mode != Mode::Bits64 { Err(useless(mode)) } else { Ok(()) }
    }

    /// A prefix at the end of a statement is an instruction of one byte.
    pub fn emit_alone(self, earlier: Prefixes, mode: Mode, builder: &mut Builder) -> Outcome {
        let Prefix::Byte { byte, modes, .. } = self else {
            return Err(Diagnostic::error("this must come before an instruction"));
        };
        if modes & mode as u8 == 0 && (modes == 8 || mode == Mode::Bits64) {
            return Err(useless(mode));
        }
        if earlier.has_purpose() {
            return Err(Diagnostic::error("the first of these prefixes needs an instruction"));
        }
        earlier.write(builder.bytes());
        builder.emit(&[byte]);
        Ok(())
    }
}

/// `,pt` and `,pn` after a jump say that it is likely to be taken, or not.
pub(super) fn branch_hint(instruction: &mut Instruction, cursor: &mut Cursor) -> Outcome {
    let byte = match cursor.rest() {
        [b',', b'p', b't', ..] if instruction.mnemonic.takes_target() => 0x3E,
        [b',', b'p', b'n', ..] if instruction.mnemonic.takes_target() => 0x2E,
        _ => return Err(cursor.expected("an operand")),
    };
    cursor.at += 3;
    instruction.prefixes.add(byte)
}
