//! Where assemblers write something other than what the processor manuals list.
//!
//! The manuals give a form for each operand size even where the size makes no difference.
//! Assemblers leave such prefixes out, and do not take the spellings that would ask for them.

use crate::Table;
use crate::form::kind::*;
use crate::form::{Encoding, Form, Place, UNSIZED, flag};

/// These work on a selector or on one word whatever the operand size.
const ALWAYS_WORD: &str = "lldt ltr verr verw lmsw arpl lkgs";

/// These store one word to memory, but fill a register of any size.
const WORD_IN_MEMORY: &str = "sldt str smsw";

/// A 64-bit register in these means the same as its low half.
const NO_WIDE_FORM: &str = "pextrb pextrw pinsrb pinsrw extractps movmskps movmskpd pmovmskb \
    vpextrb vpextrw vpinsrb vpinsrw vextractps vmovmskps vmovmskpd vpmovmskb sldt str";

/// These only name an address, and touch no operand of any one size.
const ANY_MEMORY: &str = "prefetch prefetchw prefetchwt1 prefetchnta prefetcht0 prefetcht1 \
    prefetcht2 prefetchit0 prefetchit1 clflush clflushopt clwb cldemote bndmk bndcl bndcu bndcn \
    bndmov";

const NO_SIZE_IN_MEMORY: &str = "aesenc256kl aesdec256kl aesencwide256kl aesdecwide256kl enqcmd \
    enqcmds movdir64b ldtilecfg sttilecfg";

/// Only Intel's processors have these at 64 bits, or none needs them.
const NOT_WIDE: &str = "tpause umwait lcall ljmp lfs lgs lss vmovw";

const SIZED_BY_MODE: &str = "jmp ljmp xbegin lgdt lidt sgdt sidt fldenv fnstenv fstenv frstor \
    fnsave fsave pcmpestri pcmpestrm vpcmpestri vpcmpestrm";

const TAKES_REP: &str = "ret nop bsf bsr montmul xsha1 xsha256 xstore xcryptecb xcryptcbc \
    xcryptctr xcryptcfb xcryptofb";

/// AT&T syntax has no suffix for these, though they have a size.
const NO_SUFFIX: &str = "cbw cwde cdqe cwd cdq cqo xbegin movsxd rdrand rdseed rdfsbase rdgsbase \
    wrfsbase wrgsbase rdpid invept invvpid invpcid incsspd incsspq rdsspd rdsspq wrssd wrssq wrussd \
    wrussq umonitor tpause umwait movdir64b enqcmd enqcmds encodekey128 encodekey256 senduipi \
    aadd aand aor axor bndcl bndcu bndcn cmpxchg16b fxsave64 fxrstor64 xsave64 xrstor64 xsaveopt64 \
    xsaves64 xsavec64 xrstors64 jcxz jecxz jrcxz llwpcb slwpcb lwpins lwpval";

/// Among vector instructions only these, and conversions to and from integers, take `l` or `q`.
const VECTOR_WITH_SUFFIX: &str = "movmskps movmskpd pmovmskb pextrw pinsrw vmovmskps vmovmskpd \
    vpmovmskb vpextrw vpinsrw";

/// These came to AVX-512 first, and VEX must be asked for.
const EVEX_FIRST: &str =
    "vpdpbusd vpdpbusds vpdpwssd vpdpwssds vpmadd52huq vpmadd52luq vcvtneps2bf16";

pub fn prefers_evex(name: &str) -> bool {
    EVEX_FIRST.split_whitespace().any(|listed| listed == name)
}

/// FMA4 can put its last register in either of two fields, and GNU as uses ModRM's.
pub fn prefers_w1(form: &Form) -> bool {
    form.encoding == Encoding::Vex
        && form.map == 3
        && matches!(form.opcode, 0x5C..=0x5F | 0x68..=0x7F)
}

/// The forms of each of the names in `list`.
pub fn each<'a>(table: &'a mut Table, list: &'a str) -> impl Iterator<Item = &'a mut Vec<Form>> {
    for name in list.split_whitespace() {
        assert!(table.contains_key(name), "iced-x86 has no {name}");
    }
    let listed = move |name: &str| list.split_whitespace().any(|listed| listed == name);
    table.iter_mut().filter(move |(name, _)| listed(name)).map(|(_, forms)| forms)
}

pub fn apply(table: &mut Table) {
    for (name, forms) in table.iter_mut() {
        simplify_branches(forms);
        forms.iter_mut().for_each(|form| adjust(name, form));
    }
    for forms in each(table, ALWAYS_WORD) {
        forms.retain(|form| form.operand_size == 2);
        forms.iter_mut().for_each(|form| form.operand_size = 0);
    }
    for forms in each(table, WORD_IN_MEMORY) {
        split_word_in_memory(forms, |_| true);
    }
    for forms in each(table, "mov") {
        split_word_in_memory(forms, |form| form.accepts.contains(&SEGMENT));
        for form in forms.iter_mut().filter(|form| form.accepts.contains(&SEGMENT)) {
            form.flags |= flag::NO_REX_W;
            if form.accepts[0] == SEGMENT {
                form.operand_size = 0;
            }
        }
    }
    for form in each(table, NO_WIDE_FORM).flatten() {
        form.flags |= flag::NO_REX_W;
        form.wide = false;
    }
    each(table, "lar lsl").flatten().for_each(|form| form.accepts[1] |= R16);
    each(table, "movsxd")
        .flatten()
        .for_each(|form| (form.accepts[1], form.memory) = (R32 | MEMORY, 4));
    each(table, NOT_WIDE)
        .for_each(|forms| forms.retain(|form| form.operand_size != 8 && !form.wide));
    each(table, NO_SIZE_IN_MEMORY).flatten().for_each(|form| form.memory = UNSIZED);
    each(table, "pextrw pinsrw vpextrw vpinsrw").for_each(suffix_only_in_registers);
    each(table, "pcmpestri pcmpestrm vpcmpestri vpcmpestrm sysexit")
        .for_each(suffix_only_in_64_bits);
    for forms in each(table, "sysret") {
        forms.push(Form { operand_size: 4, suffix: b'l', ..forms[0] });
    }
    each(table, "bswap").for_each(|forms| forms.retain(|form| form.operand_size != 2));
    each(table, "ud0").for_each(|forms| forms.retain(|form| form.count > 0));
    each(table, ANY_MEMORY).flatten().for_each(|form| form.memory = 0);
    each(table, SIZED_BY_MODE).flatten().for_each(|form| form.flags |= flag::SIZED_BY_MODE);
    let is_long_nop = |form: &Form| form.map == 1 && form.opcode == 0x1F;
    each(table, TAKES_REP)
        .flatten()
        .filter(|form| !is_long_nop(form))
        .for_each(|form| form.flags |= flag::REP);
    each(table, NO_SUFFIX).flatten().for_each(|form| form.suffix = 0);
}

fn adjust(name: &str, form: &mut Form) {
    // The rDI of `maskmovq` is never written.
    if form.count > 0 && form.accepts[0] == 0 {
        form.accepts.rotate_left(1);
        form.places.rotate_left(1);
        form.count -= 1;
    }
    let is_vector = form.accepts.iter().any(|kinds| kinds & VECTOR != 0);
    let converts = name.contains("cvt")
        && (name.contains("si2") || name.ends_with("2si"))
        && !name.contains("sh2");
    if is_vector && !converts && !VECTOR_WITH_SUFFIX.split_whitespace().any(|n| n == name) {
        form.suffix = 0;
    }
    match name {
        "nop" if form.count == 0 => (form.operand_size, form.suffix) = (0, 0),
        "sysexit" if form.suffix == 0 => form.suffix = b'l',
        "lgdt" | "lidt" | "sgdt" | "sidt" if form.suffix == 0 => form.suffix = b'q',
        "rdfsbase" | "rdgsbase" | "wrfsbase" | "wrgsbase" if form.operand_size != 8 => {
            form.modes = 2 + 4 + 8
        }
        "prefetchit0" | "prefetchit1" => form.modes = 8,
        "encodekey128" | "encodekey256" => form.operand_size = 4,
        "bextr" | "lwpins" | "lwpval" if form.wide && form.encoding == Encoding::Xop => {
            form.accepts[2] = IMM32_SIGNED
        }
        "cmpxchg8b" => form.suffix = b'q',
        "pcmpestri" | "pcmpestrm" | "vpcmpestri" | "vpcmpestrm" => {
            form.suffix = if form.wide || form.operand_size == 8 { b'q' } else { b'l' };
        }
        // The suffix of this one is about its source.
        "crc32" => form.suffix = letter(form.memory),
        _ if name.starts_with("cmp") && name.ends_with("xadd") => form.suffix = 0,
        _ => {}
    }
}

/// The suffix of these names a general register, and AVX-512's forms take none.
fn suffix_only_in_registers(forms: &mut Vec<Form>) {
    let suffixed = forms.iter().filter(|form| form.encoding != Encoding::Evex);
    let suffixed: Vec<_> = suffixed
        .map(|form| Form { accepts: form.accepts.map(|kinds| kinds & !MEMORY), ..*form })
        .collect();
    forms.iter_mut().for_each(|form| form.suffix = 0);
    forms.extend(suffixed);
}

/// Outside 64-bit mode these have one size, and no suffix for it.
fn suffix_only_in_64_bits(forms: &mut Vec<Form>) {
    let plain = Form { suffix: 0, modes: 2 + 4, ..forms[0] };
    forms.iter_mut().for_each(|form| form.modes = 8);
    forms.push(plain);
}

pub fn letter(bytes: u16) -> u8 {
    b"bwlq"[bytes.trailing_zeros() as usize]
}

/// Gives memory a form of its own, with no prefix, in place of one for each register size.
fn split_word_in_memory(forms: &mut Vec<Form>, applies: impl Fn(&Form) -> bool) {
    let mut in_memory = Vec::new();
    for form in forms.iter_mut().filter(|form| applies(form)) {
        let rm = form.places.iter().position(|&place| place == Place::Rm).expect("it has ModRM");
        if form.operand_size == 2 {
            let mut word = Form { operand_size: 0, ..*form };
            word.accepts[rm] = MEMORY;
            in_memory.push(word);
        }
        form.accepts[rm] &= !MEMORY;
    }
    forms.extend(in_memory);
}

/// A jump with a short and a long form becomes one form whose size layout chooses. One with only
/// a short form has a size of address, for its count register, and no size of operand.
fn simplify_branches(forms: &mut Vec<Form>) {
    if !forms.iter().any(|form| form.places[0] == Place::Rel8) {
        return;
    }
    forms.retain(|form| form.places[0] != Place::Rel);
    let features = forms[0].features;
    for form in forms.iter_mut().filter(|form| form.places[0] == Place::Rel8) {
        (form.operand_size, form.flags, form.features) = (0, 0, features);
        (form.modes, form.suffix) = match form.address_size {
            0 => (2 + 4 + 8, 0),
            2 => (2 + 4, b'w'),
            4 => (2 + 4 + 8, b'l'),
            _ => (8, b'q'),
        };
        if form.address_size == 0 {
            (form.places[0], form.flags) = (Place::Branch, flag::BND);
        }
    }
    forms.dedup();
}
