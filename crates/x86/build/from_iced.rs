//! Reads iced-x86's description of each encoding into a row of our own.

use std::sync::LazyLock;

use iced_x86::{
    Code, DecoderOptions, EncodingKind, MandatoryPrefix, MemorySize, OpCodeInfo,
    OpCodeOperandKind as Operand, OpCodeTableKind, TupleType,
};

use crate::Table;
use crate::form::kind::*;
use crate::form::{Encoding, Form, MAX_OPERANDS, Place, flag};

/// Encodings that iced-x86 tells apart and no assembler has a spelling for, by the start of their
/// names there.
const UNSPELLED: &[&str] = &[
    "Reservednop",
    "Prefetchreserved",
    "Cyrix_",
    "Via_undoc",
    "Sal_",
    "Nopw",
    "Nopq",
    "Fstpnce",
    "Popw_CS",
    "Getsecq",
];

/// Mnemonics that are one instruction at several sizes, and its name here.
const FAMILIES: &[(&str, &[&str])] = &[
    ("pusha", &["pushad"]),
    ("popa", &["popad"]),
    ("pushf", &["pushfd", "pushfq"]),
    ("popf", &["popfd", "popfq"]),
    ("iret", &["iretd", "iretq"]),
    ("sysret", &["sysretq"]),
    ("sysexit", &["sysexitq"]),
    ("xlat", &["xlatb"]),
    ("pcmpestri", &["pcmpestri64"]),
    ("pcmpestrm", &["pcmpestrm64"]),
    ("vpcmpestri", &["vpcmpestri64"]),
    ("vpcmpestrm", &["vpcmpestrm64"]),
];

/// Each list of processor features that some instruction needs.
pub static FEATURES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let lists: std::collections::BTreeSet<_> = Code::values().map(features).collect();
    lists.into_iter().collect()
});

fn features(code: Code) -> String {
    let names: Vec<_> =
        code.cpuid_features().iter().map(|feature| format!("{feature:?}")).collect();
    names.join(" ")
}

pub fn table() -> Table {
    let mut table = Table::new();
    for info in Code::values().map(Code::op_code).filter(|info| is_wanted(info)) {
        let form = form(info);
        table.entry(name(info, &form)).or_default().push(form);
    }
    table
}

fn is_wanted(info: &OpCodeInfo) -> bool {
    let code = format!("{:?}", info.code());
    // Knights Corner's vector encodings clash with AVX-512's, under the same names.
    let is_knc = info.decoder_option() == DecoderOptions::KNC;
    info.is_instruction()
        && !is_knc
        && info.encoding() != EncodingKind::MVEX
        && !code.starts_with("Cmpxchg486")
        && !code.starts_with("Jmpe_disp")
        && !UNSPELLED.iter().any(|start| code.starts_with(start))
}

fn name(info: &OpCodeInfo, form: &Form) -> String {
    let mut name = format!("{:?}", info.mnemonic()).to_lowercase();
    if let Some((family, _)) = FAMILIES.iter().find(|(_, members)| members.contains(&&*name)) {
        return family.to_string();
    }
    if form.places.contains(&Place::Source) || form.places.contains(&Place::Destination) {
        name.pop();
    }
    let is_far = form.places[0] == Place::FarSegment || is_far_pointer(info.memory_size());
    if is_far && matches!(&*name, "call" | "jmp") {
        name.insert(0, 'l');
    }
    name
}

fn is_far_pointer(size: MemorySize) -> bool {
    matches!(size, MemorySize::SegPtr16 | MemorySize::SegPtr32 | MemorySize::SegPtr64)
}

fn form(info: &OpCodeInfo) -> Form {
    let operands: Vec<_> = info.op_kinds().iter().flat_map(|&kind| operands(kind)).collect();
    let mut accepts = [0; MAX_OPERANDS];
    let mut places = [Place::Implied; MAX_OPERANDS];
    for (i, &operand) in operands.iter().enumerate() {
        (accepts[i], places[i]) = operand;
    }
    let [.., high, low] = info.op_code().to_be_bytes();
    let (opcode, second_opcode) =
        if info.op_code_len() == 2 { (high, Some(low)) } else { (low, None) };
    let modes = [(info.mode16(), 2), (info.mode32(), 4), (info.mode64(), 8)];
    let mut form = Form {
        accepts,
        places,
        count: operands.len() as u8,
        modes: modes.iter().filter(|mode| mode.0).map(|mode| mode.1).sum(),
        encoding: encoding(info.encoding()),
        prefix: prefix(info.mandatory_prefix()),
        map: map(info.table()),
        opcode,
        second_opcode,
        modrm: modrm(info, &places),
        operand_size: (info.operand_size() / 8) as u8,
        address_size: (info.address_size() / 8) as u8,
        suffix: 0,
        memory: info.memory_size().size() as u16,
        broadcast: if info.can_broadcast() { info.broadcast_memory_size().size() as u8 } else { 0 },
        disp8_scale: disp8_scale(info.tuple_type()),
        length: info.l() as u8,
        wide: info.w() == 1,
        flags: flags(info),
        features: FEATURES.binary_search(&features(info.code())).expect("all are listed") as u16,
    };
    let element = broadcast_scale(info.tuple_type()).filter(|_| info.can_broadcast());
    assert_eq!(
        element.unwrap_or(0),
        form.broadcast,
        "a broadcast scales {:?} otherwise",
        info.code()
    );
    form.suffix = suffix(&form, info.memory_size());
    form
}

fn encoding(kind: EncodingKind) -> Encoding {
    match kind {
        EncodingKind::Legacy => Encoding::Legacy,
        EncodingKind::D3NOW => Encoding::Now3d,
        EncodingKind::VEX => Encoding::Vex,
        EncodingKind::XOP => Encoding::Xop,
        EncodingKind::EVEX => Encoding::Evex,
        other => panic!("no encoder for {other:?}"),
    }
}

fn prefix(prefix: MandatoryPrefix) -> u8 {
    match prefix {
        MandatoryPrefix::None | MandatoryPrefix::PNP => 0,
        MandatoryPrefix::P66 => 0x66,
        MandatoryPrefix::PF3 => 0xF3,
        MandatoryPrefix::PF2 => 0xF2,
    }
}

fn map(table: OpCodeTableKind) -> u8 {
    use OpCodeTableKind::*;
    let maps = [(Normal, 0), (T0F, 1), (T0F38, 2), (T0F3A, 3), (MAP5, 5), (MAP6, 6)];
    let mut maps = maps.into_iter().chain([(MAP8, 8), (MAP9, 9), (MAP10, 10)]);
    maps.find(|map| map.0 == table).unwrap_or_else(|| panic!("no number for {table:?}")).1
}

fn modrm(info: &OpCodeInfo, places: &[Place]) -> Option<u8> {
    let has_operand = places.contains(&Place::Reg) || places.contains(&Place::Rm);
    let has_group = info.op_code_len() == 1 && (info.is_group() || info.is_rm_group());
    let reg = info.group_index().max(0) as u8;
    let rm =
        if places.contains(&Place::Rm) { 0 } else { 0xC0 | info.rm_group_index().max(0) as u8 };
    (has_operand || has_group).then_some(reg << 3 | rm)
}

/// The names say it: `N16b4` is 16, and 4 with a broadcast, which is the element's size.
fn disp8_scale(tuple: TupleType) -> u8 {
    let name = format!("{tuple:?}");
    let digits = name[1..].split('b').next().unwrap_or_default();
    digits.parse().unwrap_or_else(|_| panic!("no scale in {name}"))
}

fn broadcast_scale(tuple: TupleType) -> Option<u8> {
    format!("{tuple:?}").split_once('b')?.1.parse().ok()
}

fn flags(info: &OpCodeInfo) -> u32 {
    let has = |kind: Operand| info.op_kinds().contains(&kind);
    let is_mpx = info.decoder_option() == DecoderOptions::MPX;
    let flags = [
        (flag::WAIT, info.fwait()),
        (flag::NO_REX_W, info.default_op_size64()),
        (flag::STACK | flag::SIZED_BY_MODE, info.is_stack_instruction()),
        (flag::SIZED_BY_MODE, is_far_pointer(info.memory_size())),
        (flag::LOCK, info.can_use_lock_prefix()),
        (flag::XACQUIRE, info.can_use_xacquire_prefix()),
        (flag::XRELEASE, info.can_use_xrelease_prefix()),
        (flag::REP, info.can_use_rep_prefix()),
        (flag::BND, info.can_use_bnd_prefix()),
        (flag::NOTRACK, info.can_use_notrack_prefix()),
        (flag::MASKING, info.can_use_op_mask_register()),
        (flag::ZEROING, info.can_use_zeroing_masking()),
        (flag::NEEDS_MASK, info.require_op_mask_register()),
        (flag::ROUNDING, info.can_use_rounding_control() && !info.ignores_rounding_control()),
        (flag::SAE, info.can_suppress_all_exceptions()),
        (flag::DISTINCT, info.requires_unique_reg_nums()),
        (flag::DISTINCT_DESTINATION, info.requires_unique_dest_reg_num()),
        (flag::NEEDS_SIB, has(Operand::sibmem)),
        (flag::NO_RIP, has(Operand::sibmem) || has(Operand::mem_mib) || has(Operand::mem_mpx)),
        (flag::MPX, is_mpx),
    ];
    flags.iter().filter(|flag| flag.1).fold(0, |sum, flag| sum | flag.0)
}

/// The letter for the size of the operation: its prefix's, or else its first general register's.
fn suffix(form: &Form, memory: MemorySize) -> u8 {
    let is_x87 = form.map == 0 && (0xD8..=0xDF).contains(&form.opcode);
    match memory {
        MemorySize::Float32 | MemorySize::Int16 | MemorySize::FpuEnv14 | MemorySize::FpuState94
            if is_x87 =>
        {
            return b's';
        }
        MemorySize::Float64 | MemorySize::Int32 if is_x87 => return b'l',
        MemorySize::Int64 if is_x87 => return b'q',
        MemorySize::UInt16 if is_x87 => return b'w',
        _ => {}
    }
    let is_string = |place: &Place| matches!(place, Place::Source | Place::Destination);
    let general = form.accepts.iter().map(|kinds| kinds & (GENERAL | AL)).find(|&kinds| kinds != 0);
    match (form.operand_size, general) {
        (2, _) | (0, Some(R16)) => b'w',
        (4, _) | (0, Some(R32)) => b'l',
        (8, _) | (0, Some(R64)) => b'q',
        (0, Some(_)) => b'b',
        _ if form.places.iter().any(is_string) => b'b',
        _ => 0,
    }
}

/// A far pointer is one operand to iced-x86, and two to an assembler.
fn operands(kind: Operand) -> Vec<(u64, Place)> {
    match kind {
        Operand::farbr2_2 => vec![(IMM16, Place::FarSegment), (IMM16, Place::Imm16)],
        Operand::farbr4_2 => vec![(IMM16, Place::FarSegment), (IMM32, Place::Imm32)],
        _ => vec![special(kind).unwrap_or_else(|| regular(kind))],
    }
}

fn special(kind: Operand) -> Option<(u64, Place)> {
    use Operand::*;
    Some(match kind {
        mem | mem_mpx | mem_mib | sibmem => (MEMORY, Place::Rm),
        mem_offs => (OFFSET, Place::Offset),
        mem_vsib32x | mem_vsib64x => (INDEX_XMM, Place::Rm),
        mem_vsib32y | mem_vsib64y => (INDEX_YMM, Place::Rm),
        mem_vsib32z | mem_vsib64z => (INDEX_ZMM, Place::Rm),
        seg_rSI | seg_rBX_al => (MEMORY, Place::Source),
        es_rDI => (MEMORY, Place::Destination),
        seg_rDI => (0, Place::Implied),
        imm4_m2z => (IMM4, Place::Nibble),
        imm8_const_1 => (ONE, Place::Implied),
        imm8 => (IMM8, Place::Imm8),
        imm8sex16 | imm8sex32 | imm8sex64 => (IMM8_SIGNED, Place::Imm8),
        imm16 => (IMM16, Place::Imm16),
        imm32 => (IMM32, Place::Imm32),
        imm32sex64 => (IMM32_SIGNED, Place::Imm32),
        imm64 => (IMM64, Place::Imm64),
        br16_1 | br32_1 | br64_1 => (TARGET, Place::Rel8),
        br16_2 | br32_4 | br64_4 | xbegin_2 | xbegin_4 => (TARGET, Place::Rel),
        _ => return Option::None,
    })
}

/// The other kinds are named for a class of register and then a place, as in `r32_or_mem`.
fn regular(kind: Operand) -> (u64, Place) {
    #[rustfmt::skip]
    const CLASSES: &[(&str, u64)] = &[
        ("r8", R8), ("r16", R16), ("r32", R32), ("r64", R64), ("seg", SEGMENT), ("cr", CONTROL),
        ("dr", DEBUG), ("tr", TEST), ("sti", ST), ("mm", MM), ("xmm", XMM), ("xmmp3", XMM),
        ("ymm", YMM), ("zmm", ZMM), ("zmmp3", ZMM), ("k", MASK), ("kp1", MASK), ("bnd", BOUND),
        ("tmm", TILE), ("al", AL), ("ax", AX), ("eax", EAX), ("rax", RAX), ("cl", CL), ("dx", DX),
        ("st0", ST0), ("es", ES), ("cs", CS), ("ss", SS), ("ds", DS), ("fs", FS), ("gs", GS),
    ];
    let name = format!("{kind:?}");
    let (class, place) = name.split_once('_').unwrap_or((&name, ""));
    let class = CLASSES.iter().find(|row| row.0 == class);
    let class = class.unwrap_or_else(|| panic!("no class for {name}")).1;
    match place {
        "" => (class, Place::Implied),
        "reg" | "reg_mem" => (class, Place::Reg),
        "rm" => (class, Place::Rm),
        "or_mem" | "or_mem_mpx" => (class | MEMORY, Place::Rm),
        "opcode" => (class, Place::Opcode),
        "vvvv" => (class, Place::Vvvv),
        "is4" | "is5" => (class, Place::Is4),
        _ => panic!("no place for {name}"),
    }
}
