//! Says why no form takes an instruction, by finding what change would let one.

use tenon_source::Diagnostic;

use crate::form::{Form, MAX_OPERANDS, UNSIZED, kind};
use crate::select::Request;
use crate::{Instruction, Memory, Operand, Settings};

/// How many of a mnemonic's forms an error lists.
const FORMS_SHOWN: usize = 8;

#[rustfmt::skip]
const KIND_NAMES: &[(u64, &str)] = {
    use kind::*;
    &[
        (R8, "r8"), (R16, "r16"), (R32, "r32"), (R64, "r64"), (SEGMENT, "segment"), (CONTROL, "cr"),
        (DEBUG, "dr"), (TEST, "tr"), (ST, "st(i)"), (MM, "mm"), (XMM, "xmm"), (YMM, "ymm"),
        (ZMM, "zmm"), (MASK, "k"), (BOUND, "bnd"), (TILE, "tmm"), (AL, "al"), (AX, "ax"),
        (EAX, "eax"), (RAX, "rax"), (CL, "cl"), (ECX, "ecx"), (RCX, "rcx"), (DX, "dx"), (EDX, "edx"),
        (RDX, "rdx"), (EBX, "ebx"), (RBX, "rbx"), (ST0, "st"), (XMM0, "xmm0"), (ES, "es"), (CS, "cs"),
        (SS, "ss"), (DS, "ds"), (FS, "fs"), (GS, "gs"), (MEMORY | OFFSET, "memory"),
        (INDEX_XMM, "memory indexed by xmm"), (INDEX_YMM, "memory indexed by ymm"),
        (INDEX_ZMM, "memory indexed by zmm"), (IMMEDIATE, "number"), (TARGET, "label"),
    ]
};

#[cold]
pub(crate) fn explain(request: &Request) -> Diagnostic {
    let instruction = request.instruction;
    let name = instruction.mnemonic.name();
    let fits_if = |change: &dyn Fn(&mut Request)| {
        let mut changed = *request;
        change(&mut changed);
        changed.fitting().next()
    };
    let all_kinds = |group: u64| {
        move |request: &mut Request| {
            request.kinds.iter_mut().filter(|kinds| **kinds & group != 0).for_each(|k| *k |= group);
        }
    };
    if let Some(error) = wrong_count(instruction) {
        error
    } else if fits_if(&|request| request.modes = 2 + 4 + 8).is_some() {
        let bits = request.modes * 8;
        let message = format!("{name} with these operands does not exist in {bits}-bit mode");
        let help = (bits == 64).then_some("for a 32-bit program, give -m x86, or --32 to tenon as");
        help.into_iter().fold(Diagnostic::error(message), Diagnostic::help)
    } else if let Some(form) = fits_if(&all_kinds(kind::IMMEDIATE)) {
        immediate_too_wide(request, form)
    } else if let Some(form) = fits_if(&|request| request.suffix = 0) {
        wrong_suffix(instruction, form)
    } else if fits_if(&|request| request.needed_flags = 0).is_some() {
        Diagnostic::error(format!("{name} takes no such mask or rounding with these operands"))
    } else if let Some(form) = fits_if(&|request| request.memory = None) {
        wrong_memory(name, request.memory.as_ref(), form)
    } else if request.needs_evex && fits_if(&|request| request.needs_evex = false).is_some() {
        Diagnostic::error(format!("{name} has no EVEX form, which registers 16 to 31 need"))
    } else if request.kinds.iter().filter(|&kinds| kinds & kind::MEMORY != 0).count() > 1 {
        Diagnostic::error(format!("{name} cannot have two operands in memory"))
            .help("move one of them into a register first")
    } else if fits_if(&|request| (all_kinds(kind::GENERAL)(request), request.suffix = 0).0)
        .is_some()
    {
        Diagnostic::error(format!("the sizes of the operands do not suit {name}"))
            .help(forms(request))
    } else {
        Diagnostic::error(format!("{name} does not take these operands")).help(forms(request))
    }
}

#[cold]
pub(crate) fn unknown_size(request: &Request, settings: &Settings) -> Diagnostic {
    let name = request.instruction.mnemonic.name();
    let help = match settings.guess_sizes {
        true => format!("write {name}x or {name}y"),
        false => "write BYTE PTR, WORD PTR, DWORD PTR or the like before it".into(),
    };
    Diagnostic::error(format!("the size of the memory operand of {name} is not known")).help(help)
}

fn wrong_count(instruction: &Instruction) -> Option<Diagnostic> {
    let (name, forms) = (instruction.mnemonic.name(), instruction.mnemonic.forms());
    let takes = |count: usize| forms.iter().any(|form| usize::from(form.count) == count);
    if takes(instruction.operands.len()) {
        return None;
    }
    let hidden = usize::from(instruction.mnemonic.immediate().is_some());
    let counts = (hidden..=MAX_OPERANDS).filter(|&count| takes(count));
    let counts: Vec<_> = counts.map(|count| (count - hidden).to_string()).collect();
    let noun = if counts == ["1"] { "operand" } else { "operands" };
    let (counts, given) = (counts.join(" or "), instruction.operands.len().saturating_sub(hidden));
    Some(Diagnostic::error(format!("{name} takes {counts} {noun}, not {given}")))
}

fn immediate_too_wide(request: &Request, form: &Form) -> Diagnostic {
    let name = request.instruction.mnemonic.name();
    let error = Diagnostic::error(format!("the immediate does not fit in {name}'s field for it"));
    if form.operand_size == 8 && form.accepts.iter().all(|&kinds| kinds != kind::IMM8) {
        return error.help("it has 32 bits, signed; load a wider one into a register with movabs");
    }
    error
}

fn wrong_suffix(instruction: &Instruction, form: &Form) -> Diagnostic {
    let (name, suffix) = (instruction.mnemonic.name(), char::from(instruction.suffix));
    let error =
        Diagnostic::error(format!("the suffix {suffix} does not suit these operands of {name}"));
    let has_register = instruction.operands.iter().any(|o| matches!(o, Operand::Register(_)));
    match form.suffix {
        0 => error.help(format!("write {name}")),
        right if has_register => error.help(format!("write {name}{}", char::from(right))),
        _ => error,
    }
}

fn wrong_memory(name: &str, memory: Option<&Memory>, form: &Form) -> Diagnostic {
    Diagnostic::error(match memory.and_then(|memory| memory.broadcast) {
        Some(_) if form.broadcast == 0 => format!("{name} cannot broadcast here"),
        Some(_) => {
            let (count, size) = (form.memory / u16::from(form.broadcast), form.broadcast);
            format!("{name} broadcasts an element of {size} bytes {count} times here")
        }
        None if form.memory == UNSIZED => {
            format!("the memory operand of {name} is written with no size")
        }
        None => {
            let given = memory.map_or(0, |memory| memory.size);
            format!("{name} works on {} bytes of memory here, not {given}", form.memory)
        }
    })
}

/// Lists what the mnemonic does take.
fn forms(request: &Request) -> String {
    let describe = |kinds: &u64| {
        let names = KIND_NAMES.iter().filter(|(kind, _)| kind & kinds != 0).map(|row| row.1);
        names.collect::<Vec<_>>().join("/")
    };
    let near = |form: &&Form| form.count == request.count && form.modes & request.modes != 0;
    let agreement = |form: &&Form| {
        (form.accepts.iter().zip(request.kinds)).filter(|(a, b)| *a & b == 0).count()
    };
    let mut forms: Vec<_> = request.instruction.mnemonic.forms().iter().filter(near).collect();
    forms.sort_by_key(agreement);
    let mut lines = vec!["with the destination first, the nearest forms take:".to_string()];
    for form in forms {
        let operands: Vec<_> = form.accepts[..form.count.into()].iter().map(describe).collect();
        let line = format!("  {}", operands.join(", "));
        if lines.len() <= FORMS_SHOWN && !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines.join("\n")
}
