//! A statement beside its bytes and relocations.

use std::fmt::{self, Display};

use tenon_object::{Module, Piece, Relocation, Section, Target};
use tenon_source::{Sources, shown};
use tenon_x86::Mode;

use super::fields::{self, Fields};
use super::wording::Wording;
use crate::relocations::{ByAddress, Types};
use crate::{plus, usual_mode};

/// How many bytes of a directive's are shown.
const MOST_BYTES: usize = 8;

pub(super) struct Statement<'a, 'm> {
    pub piece: &'m Piece,
    /// As it is written, less any comment.
    pub text: &'m [u8],
    pub bytes: &'m [u8],
    /// Present if it is an instruction.
    pub mode: Option<Mode>,
    module: &'m Module,
    section: &'m Section,
    relocations: &'a [Relocation],
    types: &'a Types,
}

/// Visits the statements in the order in which they were read.
pub(super) fn each<'m>(
    module: &'m Module,
    modes: Option<&[Option<Mode>]>,
    sources: &'m Sources,
    mut visit: impl FnMut(&Statement<'_, 'm>),
) {
    let types = &Types::new(module.architecture);
    let mut wording = match modes {
        Some(modes) => Wording::Nasm { modes },
        None => Wording::Gnu { mode: usual_mode(module.architecture) },
    };
    let sections: Vec<_> =
        module.sections.iter().map(|it| (it, ByAddress::new(&it.relocations))).collect();
    let mut pieces: Vec<_> = (sections.iter())
        .flat_map(|section| section.0.pieces.iter().map(move |piece| (section, piece)))
        .collect();
    pieces.sort_by_key(|(_, piece)| piece.order);
    for (&(section, ref relocations), piece) in pieces {
        let Some((text, mode)) = wording.read(piece, sources) else { continue };
        let bytes = &section.data[piece.data.clone()];
        let relocations = relocations.within(piece.data.clone());
        visit(&Statement { piece, text, bytes, mode, module, section, relocations, types });
    }
}

impl Statement<'_, '_> {
    pub fn fields(&self) -> Fields {
        let of = |mode| fields::of(self.bytes, mode, self.piece.address, self.relocated());
        self.mode.map(of).unwrap_or_default()
    }

    /// A bit for each of its first 64 bytes at which a relocation starts.
    pub fn relocated(&self) -> u64 {
        let offset = |it: &Relocation| it.address.wrapping_sub(self.piece.address) as u32;
        self.relocations.iter().fold(0, |bits, it| bits | 1u64.unbounded_shl(offset(it)))
    }

    /// Says what no field does: each relocation, and then the address and the bytes, which are cut
    /// short unless fields have explained them all.
    pub fn steps(&self, is_whole: bool, mut say: impl FnMut(fmt::Arguments)) {
        self.relocations.iter().for_each(|relocation| self.relocation(relocation, &mut say));
        let (name, address) = (shown(&self.section.name), self.piece.address);
        match self.bytes.len() {
            length if length > MOST_BYTES && !is_whole => {
                let start = Hex(&self.bytes[..MOST_BYTES]);
                say(format_args!("{name}+{address:#x} = {start} ... ({length} bytes)"));
            }
            _ => say(format_args!("{name}+{address:#x} = {}", Hex(self.bytes))),
        }
    }

    fn relocation(&self, relocation: &Relocation, say: impl FnOnce(fmt::Arguments)) {
        let meaning = self.types.meaning(relocation);
        let field = &self.section.data[relocation.address as usize..];
        let field = field.get(..meaning.map_or(0, |meaning| meaning.width)).unwrap_or_default();
        let target = match relocation.target {
            Target::None => "0".into(),
            Target::Section(index) => shown(&self.module.sections[index as usize].name),
            Target::Symbol(index) => shown(&self.module.symbols[index as usize].name),
        };
        let operator = meaning.map_or("", |meaning| meaning.operator.name());
        let at = if operator.is_empty() { "" } else { "@" };
        let addend = plus(self.types.addend(relocation, field));
        let is_relative = meaning.is_some_and(|meaning| meaning.is_relative);
        let less = if is_relative { ", less the field's own address" } else { "" };
        let (kind, address) = (self.types.name(relocation), relocation.address);
        say(format_args!(
            "{kind} at {address:#x}: the linker writes {target}{at}{operator}{addend}{less}"
        ));
    }
}

/// Bytes in hexadecimal, with blanks between.
struct Hex<'a>(&'a [u8]);

impl Display for Hex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::with_capacity(3 * self.0.len());
        write_bytes(&mut text, self.0.iter().copied());
        f.write_str(&text)
    }
}

pub(super) fn write_bytes(out: &mut String, bytes: impl Iterator<Item = u8>) {
    for (index, byte) in bytes.enumerate() {
        *out += if index == 0 { "" } else { " " };
        tenon_core::write_hex(out, byte.into(), 2);
    }
}
