//! Other names for the table's mnemonics, or for some of their forms.

use crate::Table;
use crate::form::{Encoding, Form, Place, UNSIZED, flag, kind};
use crate::habits::letter;

/// AT&T syntax does not reverse the operands of these.
pub const SAME_ORDER: &[&str] = &[
    "bound",
    "enter",
    "invlpga",
    "invlpgb",
    "lcall",
    "ljmp",
    "monitor",
    "monitorx",
    "mwait",
    "mwaitx",
    "pvalidate",
    "rmpadjust",
    "rmpquery",
    "rmpupdate",
    "tpause",
    "umwait",
];

#[rustfmt::skip]
const SYNONYMS: &[(&str, &str)] = &[
    ("cbtw", "cbw"), ("cwtl", "cwde"), ("cltq", "cdqe"), ("cwtd", "cwd"), ("cltd", "cdq"),
    ("cqto", "cqo"), ("sal", "shl"), ("lret", "retf"), ("fwait", "wait"), ("ud2a", "ud2"),
    ("ud2b", "ud1"), ("loopz", "loope"), ("loopnz", "loopne"), ("smov", "movs"), ("scmp", "cmps"),
    ("slod", "lods"), ("ssto", "stos"), ("ssca", "scas"), ("fcompi", "fcomip"),
    ("fucompi", "fucomip"), ("fcmovnae", "fcmovb"), ("fcmovna", "fcmovbe"), ("fcmovae", "fcmovnb"),
    ("fcmova", "fcmovnbe"), ("xstorerng", "xstore"), ("xstore-rng", "xstore"),
    ("xcrypt-ecb", "xcryptecb"), ("xcrypt-cbc", "xcryptcbc"), ("xcrypt-ctr", "xcryptctr"),
    ("xcrypt-cfb", "xcryptcfb"), ("xcrypt-ofb", "xcryptofb"), ("fxsaveq", "fxsave64"),
    ("fxrstorq", "fxrstor64"), ("xsaveq", "xsave64"), ("xrstorq", "xrstor64"),
    ("xsaveoptq", "xsaveopt64"),
];

/// The spellings of each condition, and the mnemonics that have one in the middle.
const CONDITIONS: &[&str] = &[
    "b c nae", "ae nb nc", "e z", "ne nz", "be na", "a nbe", "p pe", "np po", "l nge", "ge nl",
    "le ng", "g nle",
];
const CONDITIONAL: &[(&str, &str)] = &[("j", ""), ("set", ""), ("cmov", ""), ("cmp", "xadd")];

/// The spellings of each predicate, in the order of their numbers. `-` has none.
const FLOAT_PREDICATES: &str = "eq,eq_oq lt,lt_os le,le_os unord,unord_q neq,neq_uq nlt,nlt_us \
    nle,nle_us ord,ord_q eq_uq nge,nge_us ngt,ngt_us false,false_oq neq_oq ge,ge_os gt,gt_os \
    true,true_uq eq_os lt_oq le_oq unord_s neq_us nlt_uq nle_uq ord_s eq_us nge_uq ngt_uq false_os \
    neq_os ge_oq gt_oq true_us";

/// The start of a mnemonic, its predicates, and its endings.
const COMPARISONS: &[(&str, &str, &str)] = &[
    ("cmp", "eq lt le unord neq nlt nle ord", "ps pd ss sd"),
    ("vcmp", FLOAT_PREDICATES, "ps pd ph ss sd sh"),
    ("vpcmp", "eq lt le - neq nlt nle", "b w d q ub uw ud uq"),
    ("vpcom", "lt le gt ge eq neq false true", "b w d q ub uw ud uq"),
];

const CARRYLESS_HALVES: &[(&str, u8)] = &[("lqlq", 0), ("hqlq", 1), ("lqhq", 0x10), ("hqhq", 0x11)];

pub struct Alias {
    pub name: String,
    pub of: String,
    pub immediate: Option<u8>,
}

/// Names that stand for some of a mnemonic's forms, and mnemonics that borrow another's.
pub fn add_narrowed(table: &mut Table) {
    let mut copy = |name: &str, of: &str, keep: &dyn Fn(&Form) -> bool| {
        let forms: Vec<_> = table[of].iter().copied().filter(keep).collect();
        table.entry(name.into()).or_default().extend(forms);
    };
    copy("movabs", "mov", &|form| form.places.contains(&Place::Imm64));
    copy("movabs", "mov", &|form| form.places.contains(&Place::Offset));
    let from = |bytes: u16| {
        move |form: &Form| form.memory == bytes && u16::from(form.operand_size) > bytes
    };
    copy("movsb", "movsx", &from(1));
    copy("movsw", "movsx", &from(2));
    copy("movsl", "movsxd", &from(4));
    copy("movzb", "movzx", &from(1));
    copy("movzw", "movzx", &from(2));
    copy("movsx", "movsxd", &|form| form.operand_size > 2);
    for (name, of) in [("fldt", "fld"), ("fstpt", "fstp")] {
        copy(name, of, &|form| form.memory == 10);
    }
    for of in ["fild", "fistp", "fisttp"] {
        copy(&format!("{of}ll"), of, &|form| form.memory == 8);
    }
    let with_r64 = |form: &Form| form.accepts.iter().any(|kinds| kinds & kind::R64 != 0);
    copy("movd", "movq", &with_r64);
    copy("vmovd", "vmovq", &|form| with_r64(form) && form.encoding == Encoding::Vex);
    for (name, forms) in table {
        for form in forms {
            match &**name {
                "movabs" => form.modes = 8,
                "movsx" | "movzx" => form.suffix = letter(form.memory),
                "movd" => form.flags |= flag::SIZED_BY_MODE,
                "fldt" | "fstpt" => form.memory = UNSIZED,
                "movsl" => form.suffix = b'q',
                "fildll" | "fistpll" | "fisttpll" => form.suffix = 0,
                "vmovd" if with_r64(form) => {
                    form.accepts.iter_mut().for_each(|k| *k &= !kind::MEMORY)
                }
                _ => {}
            }
        }
    }
}

pub fn aliases(table: &Table) -> Vec<Alias> {
    let mut aliases = Vec::new();
    let mut add = |name: String, of: &str, immediate: Option<u8>| {
        assert!(table.contains_key(of), "iced-x86 has no {of}");
        if !table.contains_key(&name) {
            aliases.push(Alias { name, of: of.into(), immediate });
        }
    };
    SYNONYMS.iter().for_each(|&(name, of)| add(name.into(), of, None));
    for (start, end) in CONDITIONAL {
        for spellings in CONDITIONS {
            let names = spellings.split(' ').map(|condition| format!("{start}{condition}{end}"));
            let of = names.clone().find(|name| table.contains_key(name)).unwrap_or_default();
            names.for_each(|name| add(name, &of, None));
        }
    }
    for (start, predicates, endings) in COMPARISONS {
        for (number, spellings) in (0..).zip(predicates.split_whitespace()) {
            for predicate in spellings.split(',').filter(|&spelling| spelling != "-") {
                for end in endings.split(' ') {
                    add(format!("{start}{predicate}{end}"), &format!("{start}{end}"), Some(number));
                }
            }
        }
    }
    for start in ["pclmul", "vpclmul"] {
        for &(halves, number) in CARRYLESS_HALVES {
            add(format!("{start}{halves}dq"), &format!("{start}qdq"), Some(number));
        }
    }
    aliases
}
