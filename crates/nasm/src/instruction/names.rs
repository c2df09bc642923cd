//! NASM's mnemonics, as names for the shared table's.

use tenon_x86::Mnemonic;

use super::irregular;
use crate::words::Word;

/// A mnemonic, and which of NASM's special rules go with it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spelling {
    pub mnemonic: Mnemonic,
    pub family: Family,
    /// The size of operation that the name stands for, as in `pushad`, or 0.
    pub size: u8,
    /// A last operand that the name stands for, as in `cmpltps`.
    pub immediate: Option<u8>,
    /// `retw` with an operand gets none from NASM, though `retnw` does.
    pub lacks_size_prefix: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Plain,
    /// The size of an immediate is that of the operation too.
    Arithmetic,
    Move,
    Stack,
    Address,
    Exchange,
    /// `jmp`, the conditional jumps, `call`, `loop` and all else that takes a target.
    Transfer,
    Return,
    Irregular,
    /// `movsd` and `cmpsd`, which with no operands work on strings.
    StringOrScalar,
    X87,
    /// Its address is a base and an index that are not added.
    SplitAddress,
}

/// Names of the table's that are not instructions to NASM, and so may be labels with no colon.
#[rustfmt::skip]
const NOT_NASM: &[&str] = &[
    "cbtw", "cltd", "cltq", "clr", "cmps", "cqto", "cwtd", "cwtl", "ins", "lcall", "ljmp", "lods",
    "lret", "movabs", "movs", "movsl", "movzb", "movzw", "outs", "scas", "scmp", "slod", "smov",
    "ssca", "ssto", "stos", "fldt", "fstpt", "fildll", "fistpll", "fisttpll",
];

/// NASM has these by slips in its tables, or with the bytes of other instructions, or for
/// processors that hardly left the laboratory.
#[rustfmt::skip]
const UNSUPPORTED: &[&str] = &[
    "cmpxchg486", "loadall", "loadall286", "smintold", "vendscaleph", "vendscalesh", "vgetmaxph",
    "vgetmaxsh", "vgetminph", "vgetminsh", "vfcmulcpch", "vfmulcpch", "vmgexit", "kadd", "kand",
    "kandn", "kmov", "knot", "kor", "kortest", "kshiftl", "kshiftr", "ktest", "kunpck", "kxnor",
    "kxor",
];

#[rustfmt::skip]
const SYNONYMS: &[(&str, &str)] = &[
    ("icebp", "int1"), ("int01", "int1"), ("smi", "int1"), ("int03", "int3"), ("retn", "ret"),
    ("xlatb", "xlat"), ("fsetpm", "fnsetpm"), ("vldqqu", "vlddqu"), ("vmovntqq", "vmovntdq"), ("vmovqqa", "vmovdqa"),
    ("vmovqqu", "vmovdqu"), ("v4dpwssd", "vp4dpwssd"), ("v4dpwssds", "vp4dpwssds"),
    ("vbcstnebf16ps", "vbcstnebf162ps"), ("pmulhrwa", "pmulhrw"), ("pmulhrwc", "pmulhrw"),
];

/// These take a last letter for their size.
#[rustfmt::skip]
const SIZED: &[&str] = &[
    "movs", "cmps", "lods", "stos", "scas", "ins", "outs", "pusha", "popa", "pushf", "popf", "iret",
    "ret", "retn", "retf",
];

impl Spelling {
    /// What a name in lower case is, given that it is no keyword and no register.
    pub fn named(name: &[u8]) -> Word {
        let could_be = (2..=18).contains(&name.len()) && name[0].is_ascii_lowercase();
        let Some(name) = str::from_utf8(name).ok().filter(|_| could_be) else {
            return Word::Label(None);
        };
        match Spelling::of(name) {
            _ if UNSUPPORTED.contains(&name) => Word::Unsupported,
            Some(_) if NOT_NASM.contains(&name) => Word::Label(None),
            Some(spelling) => Word::Instruction(spelling),
            None => Spelling::otherwise(name),
        }
    }

    fn of(name: &str) -> Option<Spelling> {
        let synonym = SYNONYMS.iter().find(|synonym| synonym.0 == name);
        let mnemonic = Mnemonic::find(synonym.map_or(name, |synonym| synonym.1).as_bytes())?;
        let family = match name {
            // In the table these two are AT&T's names for `movsx`.
            "movsb" | "movsw" => return None,
            "add" | "or" | "adc" | "sbb" | "and" | "sub" | "xor" | "cmp" | "test" => {
                Family::Arithmetic
            }
            "mov" => Family::Move,
            "push" | "pop" => Family::Stack,
            "lea" => Family::Address,
            "xchg" => Family::Exchange,
            "ret" | "retn" | "retf" => Family::Return,
            "movsd" | "cmpsd" => Family::StringOrScalar,
            "bndmk" | "bndldx" | "bndstx" | "tileloadd" | "tileloaddt1" | "tilestored" => {
                Family::SplitAddress
            }
            _ if irregular::NAMES.contains(&name) => Family::Irregular,
            _ if mnemonic.takes_target() => Family::Transfer,
            _ if name.starts_with('f') => Family::X87,
            _ => Family::Plain,
        };
        // Cyrix and AMD gave one name to two instructions. The size here picks the form.
        let size = match name {
            "pmulhrwc" => 1,
            "pmulhrwa" => 2,
            _ => 0,
        };
        Some(Spelling {
            mnemonic,
            family,
            size,
            immediate: mnemonic.immediate(),
            lacks_size_prefix: false,
        })
    }

    /// The names that are made from others by some rule.
    fn otherwise(name: &str) -> Word {
        let (stem, letter) = name.split_at(name.floor_char_boundary(name.len() - 1));
        let size = ["b", "w", "d", "q"].iter().position(|&known| known == letter).map(|at| 1 << at);
        let spelling = match size {
            Some(size) if SIZED.contains(&stem) && (size > 1 || stem.ends_with('s')) => {
                Spelling::of(stem).map(|spelling| Spelling {
                    size,
                    lacks_size_prefix: name == "retw",
                    ..spelling
                })
            }
            _ if name.starts_with("vf") => Spelling::reordered(name),
            _ if let Some(rest) = name.strip_prefix("vpcmp") => Spelling::comparison(rest),
            _ => None,
        };
        let is_fused_half = (name.starts_with("vpm") || name.starts_with("vpnm"))
            && name.ends_with('h')
            && name.contains('2');
        let is_unsupported = is_fused_half || name.starts_with("hint_nop");
        match spelling {
            Some(spelling) => Word::Instruction(spelling),
            None if is_unsupported => Word::Unsupported,
            None => Word::Label(None),
        }
    }

    /// A fused multiplication may name its factors the other way round.
    fn reordered(name: &str) -> Option<Spelling> {
        let orders = [("312", "132"), ("123", "213"), ("321", "231")];
        let (written, usual) = orders.into_iter().find(|order| name.contains(order.0))?;
        Spelling::of(&name.replace(written, usual))
    }

    /// The predicates of `vpcmp` that the table has no names for.
    fn comparison(rest: &str) -> Option<Spelling> {
        let predicates = [("ge", 5), ("gt", 6), ("ngt", 2)];
        predicates.into_iter().find_map(|(predicate, number)| {
            let spelling = Spelling::of(&format!("vpcmp{}", rest.strip_prefix(predicate)?))?;
            Some(Spelling { immediate: Some(number), ..spelling })
        })
    }
}

/// The mnemonics that a mistyped one may be.
pub(crate) fn instruction_names() -> impl Iterator<Item = &'static str> {
    let sized = "lodsb lodsw lodsd stosb stosw stosd scasb cmpsb pushad popad pushfd popfd iretq";
    Mnemonic::all()
        .map(Mnemonic::name)
        .filter(|name| !NOT_NASM.contains(name))
        .chain(sized.split(' '))
}
