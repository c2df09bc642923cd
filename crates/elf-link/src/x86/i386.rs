//! The relocations of the i386 psABI, and its rewrites of GOT and TLS accesses.

use object::elf::*;

use super::Field::{Either, Signed};
use super::Origin::{self, Place, Zero};
use super::{DynamicTypes, Field, Plan, Rewrite, Site, Target, Unplanned};

pub const DYNAMIC_TYPES: DynamicTypes = DynamicTypes {
    relative: R_386_RELATIVE,
    got_entry: R_386_GLOB_DAT,
    plt_entry: R_386_JMP_SLOT,
    ifunc: R_386_IRELATIVE,
    copy: R_386_COPY,
    tp_offset: R_386_TLS_TPOFF,
    tls_module: R_386_TLS_DTPMOD32,
    dtp_offset: R_386_TLS_DTPOFF32,
    tls_descriptor: R_386_TLS_DESC,
};

pub const LIBRARY_FOLDERS: &[&str] = &[
    "/usr/local/lib/i386-linux-gnu",
    "/lib/i386-linux-gnu",
    "/usr/lib/i386-linux-gnu",
    "/usr/local/lib32",
    "/lib32",
    "/usr/lib32",
    "/usr/local/lib",
    "/lib",
    "/usr/lib",
];

const WORD: Field = Either(4);

impl Field {
    /// The field that holds a relocation's addend on i386.
    pub fn of_i386(kind: RelocationType) -> Option<Field> {
        match kind {
            R_386_NONE | R_386_TLS_DESC_CALL => None,
            R_386_8 | R_386_PC8 => Some(Either(1)),
            R_386_16 | R_386_PC16 => Some(Either(2)),
            _ => Some(WORD),
        }
    }
}

pub fn stored_addend(kind: RelocationType, code: &[u8], offset: u64) -> i64 {
    match (Field::of_i386(kind).map(Field::size), code.get(offset as usize..)) {
        (Some(4), Some(&[a, b, c, d, ..])) => i32::from_le_bytes([a, b, c, d]).into(),
        (Some(2), Some(&[a, b, ..])) => i16::from_le_bytes([a, b]).into(),
        (Some(1), Some(&[a, ..])) => (a as i8).into(),
        _ => 0,
    }
}

pub fn plan(site: Site) -> Result<Plan, Unplanned> {
    let (target, origin, field) = match site.relocation.kind {
        R_386_NONE => (Target::Nothing, Zero, WORD),
        R_386_32 => (Target::Symbol, Zero, WORD),
        R_386_16 => (Target::Symbol, Zero, Either(2)),
        R_386_8 => (Target::Symbol, Zero, Either(1)),
        R_386_PC32 => (Target::Symbol, Place, WORD),
        R_386_PC16 => (Target::Symbol, Place, Either(2)),
        R_386_PC8 => (Target::Symbol, Place, Signed(1)),
        R_386_PLT32 => (Target::Function, Place, WORD),
        R_386_GOTOFF => (Target::Symbol, Origin::Got, WORD),
        R_386_GOTPC => (Target::Got, Place, WORD),
        R_386_GOT32 | R_386_GOT32X => return Ok(through_got(site)),
        R_386_SIZE32 => (Target::Size, Zero, WORD),
        R_386_TLS_LE => (Target::TpOffset, Zero, WORD),
        R_386_TLS_LE_32 => (Target::NegatedTpOffset, Zero, WORD),
        R_386_TLS_LDO_32 => (site.offset_in_block(), Zero, WORD),
        R_386_TLS_DTPOFF32 => (Target::DtpOffset, Zero, WORD),
        R_386_TLS_IE => return Ok(initial_exec(site, Zero)),
        R_386_TLS_GOTIE => return Ok(initial_exec(site, Origin::Got)),
        R_386_TLS_GD if site.is_program => return general_dynamic(site),
        R_386_TLS_GD => (Target::GotTlsIndex, Origin::Got, WORD),
        R_386_TLS_LDM if site.is_program => return local_dynamic(site),
        R_386_TLS_LDM => (Target::GotTlsModule, Origin::Got, WORD),
        R_386_TLS_GOTDESC if site.is_program => return descriptor(site),
        R_386_TLS_GOTDESC => (Target::GotTlsDescriptor, Origin::Got, WORD),
        R_386_TLS_DESC_CALL => return super::x86_64::descriptor_call(site),
        _ => return Err(Unplanned::UnknownType),
    };
    Ok(site.plan(target, origin, field))
}

/// Whether a ModRM byte means `disp32(%reg)`.
fn has_base(modrm: u8) -> bool {
    modrm & 0xc0 == 0x80 && modrm & 7 != 4
}

/// `x@GOT(%reg)` is counted from the GOT. With no register, it is the entry's own address.
fn through_got(site: Site) -> Plan {
    let is_instruction = site.relocation.kind == R_386_GOT32X;
    let [opcode, modrm] = site.before();
    if is_instruction && site.is_near() && site.relocation.addend == 0 {
        let call = site.plan(Target::Symbol, Place, WORD).adding(-4);
        match (opcode, modrm >> 3 & 7) {
            (0x8b, _) if has_base(modrm) => {
                return site
                    .plan(Target::Symbol, Origin::Got, WORD)
                    .rewriting(Rewrite::opcode([0x8d, modrm]));
            }
            (0xff, 2) => return call.rewriting(Rewrite::opcode([0x67, 0xe8])),
            (0xff, 4) => return call.rewriting(Rewrite::opcode([0x90, 0xe9])),
            _ => {}
        }
    }
    // The older type may also be on an immediate, so only a known opcode makes this a ModRM byte.
    let reads_word =
        opcode & 0xc7 == 0x03 || matches!(opcode, 0x39 | 0x81 | 0x83 | 0x85 | 0x8b | 0xf7 | 0xff);
    let is_absolute =
        modrm & 0xc7 == 0x05 && (is_instruction || site.is_in_code && !site.is_pic && reads_word);
    site.plan(Target::GotAddress, if is_absolute { Zero } else { Origin::Got }, WORD)
}

/// A `mov` or an `add` from the GOT takes the offset as an immediate.
fn initial_exec(site: Site, origin: Origin) -> Plan {
    let rewrite = match site.before() {
        _ if !site.is_local_exec() => None,
        [_, 0xa1] if origin == Zero => Some(Rewrite::opcode([0xb8])),
        [opcode @ (0x8b | 0x03), modrm] if has_base(modrm) || modrm & 0xc7 == 0x05 => {
            Some(Rewrite::opcode([
                if opcode == 0x8b { 0xc7 } else { 0x81 },
                0xc0 | (modrm >> 3 & 7),
            ]))
        }
        _ => None,
    };
    match rewrite {
        Some(rewrite) => site.plan(Target::TpOffset, Zero, WORD).rewriting(rewrite),
        None => site.plan(Target::GotTpOffset, origin, WORD),
    }
}

/// `lea x@tlsgd(%reg), %eax; call ___tls_get_addr`, in twelve bytes, becomes `mov %gs:0, %eax` and
/// then `lea x@ntpoff(%eax), %eax` or `add x@gotntpoff(%reg), %eax`.
fn general_dynamic(site: Site) -> Result<Plan, Unplanned> {
    let (back, register) = match (site.before(), site.following_call()) {
        ([0x8d, 0x04, index], ([0xe8, ..], 5)) => (3, index >> 3 & 7),
        ([_, 0x8d, modrm], ([0xe8, _, _, _, _, 0x90, ..], 5) | ([0xff, ..], 6))
            if has_base(modrm) =>
        {
            (2, modrm & 7)
        }
        _ => return Err(Unplanned::UnknownSequence),
    };
    let start = Rewrite::sequence(back, b"\x65\xa1\0\0\0\0", 8);
    Ok(match site.is_local_exec() {
        true => site.plan(Target::TpOffset, Zero, WORD).rewriting(start.then([0x8d, 0x80])),
        // The first instruction would overwrite the address of the GOT.
        false if register == 0 => return Err(Unplanned::UnknownSequence),
        false => site
            .plan(Target::GotTpOffset, Origin::Got, WORD)
            .rewriting(start.then([0x03, 0x80 | register])),
    })
}

/// `lea x@tlsldm(%reg), %eax; call ___tls_get_addr` becomes `mov %gs:0, %eax`, padded.
fn local_dynamic(site: Site) -> Result<Plan, Unplanned> {
    let code: &[u8] = match (site.before(), site.following_call()) {
        ([0x8d, _], ([0xe8, ..], 5)) => b"\x65\xa1\0\0\0\0\x90\x8d\x74\x26\0",
        ([0x8d, _], ([0xff, ..], 6)) => b"\x65\xa1\0\0\0\0\x8d\xb6\0\0\0\0",
        _ => return Err(Unplanned::UnknownSequence),
    };
    Ok(site.plan(Target::Nothing, Zero, WORD).rewriting(Rewrite::sequence(2, code, 0)))
}

/// `lea x@tlsdesc(%base), %reg` becomes a load of the offset that the call would give.
fn descriptor(site: Site) -> Result<Plan, Unplanned> {
    match site.before() {
        [0x8d, modrm] if site.is_local_exec() => Ok(site
            .plan(Target::TpOffset, Zero, WORD)
            .rewriting(Rewrite::opcode([modrm & 0x38 | 0x05]))),
        [0x8d, modrm] => Ok(site
            .plan(Target::GotTpOffset, Origin::Got, WORD)
            .rewriting(Rewrite::opcode([0x8b, modrm]))),
        _ => Err(Unplanned::UnknownSequence),
    }
}
