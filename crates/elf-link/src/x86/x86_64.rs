//! The relocations of the x86-64 psABI, and its rewrites of GOT and TLS accesses.

use object::elf::*;

use super::Field::{Either, Signed, Unsigned};
use super::Origin::{self, Place, Zero};
use super::{DynamicTypes, Field, Plan, Rewrite, Site, Target, Unplanned};

pub const DYNAMIC_TYPES: DynamicTypes = DynamicTypes {
    relative: R_X86_64_RELATIVE,
    got_entry: R_X86_64_GLOB_DAT,
    plt_entry: R_X86_64_JUMP_SLOT,
    ifunc: R_X86_64_IRELATIVE,
    copy: R_X86_64_COPY,
    tp_offset: R_X86_64_TPOFF64,
    tls_module: R_X86_64_DTPMOD64,
    dtp_offset: R_X86_64_DTPOFF64,
    tls_descriptor: R_X86_64_TLSDESC,
};

pub const LIBRARY_FOLDERS: &[&str] = &[
    "/usr/local/lib/x86_64-linux-gnu",
    "/lib/x86_64-linux-gnu",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/local/lib64",
    "/lib64",
    "/usr/lib64",
    "/usr/local/lib",
    "/lib",
    "/usr/lib",
];

const NEAR: Field = Signed(4);
const WORD: Field = Either(8);

#[inline(always)]
pub fn plan(site: Site) -> Result<Plan, Unplanned> {
    let (target, origin, field) = match site.relocation.kind {
        R_X86_64_NONE => (Target::Nothing, Zero, WORD),
        R_X86_64_64 => (Target::Symbol, Zero, WORD),
        R_X86_64_32 => (Target::Symbol, Zero, Unsigned(4)),
        R_X86_64_32S => (Target::Symbol, Zero, NEAR),
        R_X86_64_16 => (Target::Symbol, Zero, Either(2)),
        R_X86_64_8 => (Target::Symbol, Zero, Either(1)),
        R_X86_64_PC64 => (Target::Symbol, Place, WORD),
        R_X86_64_PC32 => (Target::Symbol, Place, NEAR),
        R_X86_64_PC16 => (Target::Symbol, Place, Either(2)),
        R_X86_64_PC8 => (Target::Symbol, Place, Signed(1)),
        R_X86_64_PLT32 => (Target::Function, Place, NEAR),
        R_X86_64_PLTOFF64 => (Target::Function, Origin::Got, WORD),
        R_X86_64_GOTOFF64 => (Target::Symbol, Origin::Got, WORD),
        R_X86_64_GOTPC32 => (Target::Got, Place, NEAR),
        R_X86_64_GOTPC64 => (Target::Got, Place, WORD),
        R_X86_64_GOT32 => (Target::GotAddress, Origin::Got, NEAR),
        R_X86_64_GOT64 | R_X86_64_GOTPLT64 => (Target::GotAddress, Origin::Got, WORD),
        R_X86_64_GOTPCREL64 => (Target::GotAddress, Place, WORD),
        R_X86_64_GOTPCREL
        | R_X86_64_GOTPCRELX
        | R_X86_64_REX_GOTPCRELX
        | R_X86_64_CODE_4_GOTPCRELX => {
            return Ok(through_got(site));
        }
        R_X86_64_CODE_5_GOTPCRELX | R_X86_64_CODE_6_GOTPCRELX => (Target::GotAddress, Place, NEAR),
        R_X86_64_SIZE32 => (Target::Size, Zero, Unsigned(4)),
        R_X86_64_SIZE64 => (Target::Size, Zero, WORD),
        R_X86_64_TPOFF32 => (Target::TpOffset, Zero, NEAR),
        R_X86_64_TPOFF64 => (Target::TpOffset, Zero, WORD),
        R_X86_64_DTPOFF32 => (site.offset_in_block(), Zero, NEAR),
        R_X86_64_DTPOFF64 => (site.offset_in_block(), Zero, WORD),
        R_X86_64_GOTTPOFF => return Ok(initial_exec(site)),
        R_X86_64_CODE_4_GOTTPOFF | R_X86_64_CODE_5_GOTTPOFF | R_X86_64_CODE_6_GOTTPOFF => {
            (Target::GotTpOffset, Place, NEAR)
        }
        R_X86_64_TLSGD if site.is_program => return general_dynamic(site),
        R_X86_64_TLSGD => (Target::GotTlsIndex, Place, NEAR),
        R_X86_64_TLSLD if site.is_program => return local_dynamic(site),
        R_X86_64_TLSLD => (Target::GotTlsModule, Place, NEAR),
        R_X86_64_GOTPC32_TLSDESC if site.is_program => return descriptor(site),
        R_X86_64_GOTPC32_TLSDESC => (Target::GotTlsDescriptor, Place, NEAR),
        R_X86_64_TLSDESC_CALL => return descriptor_call(site),
        _ => return Err(Unplanned::UnknownType),
    };
    Ok(site.plan(target, origin, field))
}

/// A load of an address from the GOT becomes `lea`, and a call or a jump through it a direct one.
#[inline]
fn through_got(site: Site) -> Plan {
    let (direct, kind) = (site.plan(Target::Symbol, Place, NEAR), site.relocation.kind);
    if site.is_near() && site.relocation.addend == -4 {
        match site.before() {
            [0x8b, modrm] if modrm & 0xc7 == 0x05 => {
                return direct.rewriting(Rewrite::opcode([0x8d, modrm]));
            }
            [0xff, 0x15] if kind == R_X86_64_GOTPCRELX => {
                return direct.rewriting(Rewrite::opcode([0x67, 0xe8]));
            }
            [0xff, 0x25] if kind == R_X86_64_GOTPCRELX => {
                return direct.rewriting(Rewrite::opcode([0x90, 0xe9]));
            }
            _ => {}
        }
    }
    site.plan(Target::GotAddress, Place, NEAR)
}

/// The symbol's offset from the thread pointer as an immediate, in a field that was relative.
fn local_exec(site: Site, rewrite: Rewrite) -> Plan {
    site.plan(Target::TpOffset, Zero, NEAR).adding(4).rewriting(rewrite)
}

/// The same instruction with an immediate for its memory operand, so that its register moves from
/// one field of the ModRM byte to the other.
fn with_immediate(rex: u8, opcode: u8, modrm: u8) -> Rewrite {
    Rewrite::opcode([0x48 | (rex >> 2 & 1), opcode, 0xc0 | (modrm >> 3 & 7)])
}

/// `mov x@gottpoff(%rip), %reg` or `add`.
fn initial_exec(site: Site) -> Plan {
    match site.before() {
        [rex @ (0x48 | 0x4c), opcode @ (0x8b | 0x03), modrm]
            if site.is_local_exec() && modrm & 0xc7 == 0x05 =>
        {
            local_exec(site, with_immediate(rex, if opcode == 0x8b { 0xc7 } else { 0x81 }, modrm))
        }
        _ => site.plan(Target::GotTpOffset, Place, NEAR),
    }
}

/// `lea x@tlsgd(%rip), %rdi; call __tls_get_addr` becomes `mov %fs:0, %rax` and then
/// `lea x@tpoff(%rax), %rax` or `add x@gottpoff(%rip), %rax`.
fn general_dynamic(site: Site) -> Result<Plan, Unplanned> {
    const LOCAL: &[u8] = b"\x64\x48\x8b\x04\x25\0\0\0\0\x48\x8d\x80\0\0\0\0\x66\x0f\x1f\x44\0\0";
    const INITIAL: &[u8] = b"\x64\x48\x8b\x04\x25\0\0\0\0\x48\x03\x05\0\0\0\0\x66\x0f\x1f\x44\0\0";
    let (back, length) = match (site.before(), site.following_call()) {
        (
            [0x66, 0x48, 0x8d, 0x3d],
            ([0x66, 0x66, 0x48, 0xe8, ..] | [0x66, 0x48, 0xff, 0x15, ..], 8),
        ) => (4, 16),
        ([_, 0x48, 0x8d, 0x3d], call) if is_far_call(call) => (3, 22),
        _ => return Err(Unplanned::UnknownSequence),
    };
    Ok(match site.is_local_exec() {
        true => local_exec(site, Rewrite::sequence(back, &LOCAL[..length], 12)),
        false => site.plan(Target::GotTpOffset, Place, NEAR).rewriting(Rewrite::sequence(
            back,
            &INITIAL[..length],
            12,
        )),
    })
}

/// `lea x@tlsld(%rip), %rdi; call __tls_get_addr` becomes `mov %fs:0, %rax`, padded.
fn local_dynamic(site: Site) -> Result<Plan, Unplanned> {
    let code: &[u8] = match (site.before(), site.following_call()) {
        ([0x48, 0x8d, 0x3d], ([0xe8, ..], 5)) => b"\x66\x66\x66\x64\x48\x8b\x04\x25\0\0\0\0",
        ([0x48, 0x8d, 0x3d], ([0xff, 0x15, ..], 6)) => {
            b"\x66\x66\x66\x66\x64\x48\x8b\x04\x25\0\0\0\0"
        }
        ([0x48, 0x8d, 0x3d], call) if is_far_call(call) => {
            b"\x66\x66\x66\x66\x2e\x0f\x1f\x84\0\0\0\0\0\x64\x48\x8b\x04\x25\0\0\0\0"
        }
        _ => return Err(Unplanned::UnknownSequence),
    };
    Ok(site.plan(Target::Nothing, Zero, NEAR).rewriting(Rewrite::sequence(3, code, 0)))
}

/// The large code model's `movabs $f@pltoff, %rax; add %reg, %rax; call *%rax`.
fn is_far_call((code, distance): (&[u8], u64)) -> bool {
    distance == 6 && code.starts_with(b"\x48\xb8") && code.get(13..15) == Some(b"\xff\xd0")
}

/// `lea x@tlsdesc(%rip), %reg` becomes a load of the offset that the call would give.
fn descriptor(site: Site) -> Result<Plan, Unplanned> {
    match site.before() {
        [rex @ (0x48 | 0x4c), 0x8d, modrm] if site.is_local_exec() => {
            Ok(local_exec(site, with_immediate(rex, 0xc7, modrm)))
        }
        [0x48 | 0x4c, 0x8d, modrm] => Ok(site
            .plan(Target::GotTpOffset, Place, NEAR)
            .rewriting(Rewrite::opcode([0x8b, modrm]))),
        _ => Err(Unplanned::UnknownSequence),
    }
}

/// In a program, `call *(%rax)` then becomes a no-op. It is the same on i386.
pub(super) fn descriptor_call(site: Site) -> Result<Plan, Unplanned> {
    let nothing = site.plan(Target::Nothing, Zero, NEAR);
    match site.after() {
        _ if !site.is_program => Ok(nothing),
        [0xff, 0x10, ..] => Ok(nothing.rewriting(Rewrite::code(0, b"\x66\x90"))),
        _ => Err(Unplanned::UnknownSequence),
    }
}
