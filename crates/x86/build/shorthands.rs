//! Forms that leave an operand out, spell out one that the manuals leave implied, or take two in
//! the other order.

use crate::Table;
use crate::form::kind::*;
use crate::form::{Form, MAX_OPERANDS, Place, flag};
use crate::habits::each;

/// Instructions that take an address in rAX, and the registers that may be written after it.
const ADDRESS_IN_RAX: &[(&str, &[&[u64]])] = &[
    ("monitor monitorx", &[&[ECX, EDX], &[RCX, RDX]]),
    ("vmrun vmload vmsave clzero psmash", &[&[]]),
    ("invlpga", &[&[ECX]]),
    ("invlpgb", &[&[ECX, EDX]]),
    ("pvalidate", &[&[], &[ECX, EDX]]),
    ("rmpupdate", &[&[], &[RCX]]),
    ("rmpadjust", &[&[], &[RCX, RDX]]),
    ("rmpquery", &[&[RCX, RDX]]),
];

/// Other implied registers that may be written, after the rest of the operands.
const IMPLIED_REGISTERS: &[(&str, &[u64])] = &[
    ("mwait", &[EAX, ECX]),
    ("mwait", &[RAX, RCX]),
    ("mwaitx", &[EAX, ECX, EBX]),
    ("mwaitx", &[RAX, RCX, RBX]),
    ("skinit", &[EAX]),
    ("tpause umwait", &[EDX, EAX]),
    ("blendvps blendvpd pblendvb sha256rnds2", &[XMM0]),
];

const STRINGS: &str = "movs cmps lods stos scas ins outs xlat";
const X87_ARITHMETIC: &str = "fadd fmul fsub fsubr fdiv fdivr";
const X87_POPPING: &str = "faddp fmulp fsubp fsubrp fdivp fdivrp";
const X87_COMPARING: &str = "fxch fcom fcomp fucom fucomp fcomi fcomip fucomi fucomip";

pub fn add(table: &mut Table) {
    derive(table, "test xchg", |form| (form.accepts[1] & IMMEDIATE == 0).then(|| swapped(form)));
    derive(table, "rol ror rcl rcr shl shr sar", |form| leaving_out(form, ONE));
    derive(table, "shld shrd", |form| leaving_out(form, CL));
    derive(table, "in out lods stos scas", |form| leaving_out(form, AL | AX | EAX | RAX));
    derive(table, STRINGS, |form| {
        (form.count == 2 || form.opcode == 0xD7).then(|| with(form, &[]))
    });
    derive(table, "imul", |form| (form.count == 3).then(|| used_twice(form)));
    derive(table, "div idiv", |form| {
        let accumulator = (form.accepts[0] & GENERAL) * (AL / R8);
        Some(with(form, &[(accumulator, Place::Implied), (form.accepts[0], Place::Rm)]))
    });
    derive(table, "aad aam", |form| Some(Form { second_opcode: Some(10), ..with(form, &[]) }));
    add_x87(table);
    add_implied_registers(table);
    let xor = table["xor"].iter().filter(|form| form.places[..2] == [Place::Rm, Place::Reg]);
    let clear = xor.map(|form| with(form, &[(form.accepts[1], Place::RegAndRm)])).collect();
    table.insert("clr".into(), clear);
}

fn add_x87(table: &mut Table) {
    let in_registers = |form: &Form| form.accepts[..2] == [ST0, ST];
    for list in [X87_ARITHMETIC, X87_COMPARING] {
        derive(table, list, |form| leaving_out(form, ST0).filter(|_| in_registers(form)));
    }
    derive(table, X87_POPPING, |form| leaving_out(form, ST0));
    derive(table, "faddp fmulp", |form| (form.count == 2).then(|| dubious(&swapped(form))));
    for list in [X87_POPPING, X87_COMPARING] {
        derive(table, list, on_st1);
    }
    each(table, "fxch fcom fcomp fucom fucomp")
        .for_each(|forms| forms.retain(|form| form.count < 2));
    derive(table, "fnstsw fstsw", |form| leaving_out(form, AX));
    derive(table, "fld fst fstp fcom fcomp", |form| {
        (form.accepts[..2] == [ST, 0]).then(|| Form { suffix: b'l', ..dubious(form) })
    });
    for name in X87_ARITHMETIC.split_whitespace() {
        let popping = table[&format!("{name}p")].iter().filter(|form| form.count == 0);
        let popping: Vec<_> = popping.map(dubious).collect();
        table.entry(name.into()).or_default().extend(popping);
    }
}

fn add_implied_registers(table: &mut Table) {
    for &(list, registers) in IMPLIED_REGISTERS {
        for forms in each(table, list) {
            forms.push(followed_by(&forms[0], registers));
        }
    }
    for &(list, others) in ADDRESS_IN_RAX {
        for forms in each(table, list) {
            let bare = forms[0];
            let modes = forms.iter().fold(0, |modes, form| modes | form.modes);
            for (rax, address_size, usable) in [(AX, 2, 2 + 4), (EAX, 4, 2 + 4 + 8), (RAX, 8, 8)] {
                let sized = Form { address_size, modes: modes & usable, ..bare };
                let sized = followed_by(&sized, &[rax]);
                forms.extend(others.iter().map(|others| followed_by(&sized, others)));
            }
        }
    }
}

/// Adds to each listed mnemonic what `make` gives for each of its forms.
fn derive(table: &mut Table, list: &str, make: impl Fn(&Form) -> Option<Form>) {
    for forms in each(table, list) {
        let made: Vec<_> = forms.iter().filter_map(&make).collect();
        forms.extend(made);
    }
}

fn operands(form: &Form) -> Vec<(u64, Place)> {
    form.accepts.into_iter().zip(form.places).take(form.count.into()).collect()
}

fn with(form: &Form, operands: &[(u64, Place)]) -> Form {
    let (accepts, places) = ([0; MAX_OPERANDS], [Place::Implied; MAX_OPERANDS]);
    let mut form = Form { accepts, places, count: operands.len() as u8, ..*form };
    for (i, &operand) in operands.iter().enumerate() {
        (form.accepts[i], form.places[i]) = operand;
    }
    form
}

fn followed_by(form: &Form, registers: &[u64]) -> Form {
    let implied = registers.iter().map(|&register| (register, Place::Implied));
    with(form, &operands(form).into_iter().chain(implied).collect::<Vec<_>>())
}

fn leaving_out(form: &Form, kinds: u64) -> Option<Form> {
    let mut operands = operands(form);
    operands.remove(operands.iter().position(|operand| operand.0 & kinds != 0)?);
    Some(with(form, &operands))
}

fn swapped(form: &Form) -> Form {
    with(form, &operands(form).into_iter().rev().collect::<Vec<_>>())
}

/// `imul r, imm` for `imul r, r, imm`.
fn used_twice(form: &Form) -> Form {
    with(form, &[(form.accepts[0], Place::RegAndRm), (form.accepts[2], form.places[2])])
}

fn on_st1(form: &Form) -> Option<Form> {
    let second_opcode = Some(form.second_opcode? + 1);
    (form.accepts[..2] == [ST, 0]).then(|| Form { second_opcode, ..with(form, &[]) })
}

fn dubious(form: &Form) -> Form {
    Form { flags: form.flags | flag::DUBIOUS, ..*form }
}
