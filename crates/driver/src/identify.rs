//! Tells what a file is: from the options, else from its extension, else from its text.

use std::cmp::Reverse;
use std::path::Path;

use tenon_source::{Diagnostic, SourceFile};

use crate::toolchain::Toolchain;
use crate::{Options, TOOLCHAINS, rules};

/// A file's toolchain, and whether it is an object file.
pub(crate) type Kind = (&'static Toolchain, bool);

/// The files of one program. If one has rules, they describe the other sources, whatever those
/// look like.
pub(crate) fn identify_all<'a>(
    files: impl Iterator<Item = (&'a SourceFile, &'a Options)>,
    flags: &Options,
) -> Vec<Result<Kind, Diagnostic>> {
    // What a project says of its sources does not make an object file of another machine wrong.
    let object = |file| identify(file, flags).ok().filter(|&(_, is_object)| is_object);
    let kind = |(file, options)| identify(file, options).or_else(|error| object(file).ok_or(error));
    let mut kinds: Vec<_> = files.map(kind).collect();
    if kinds.iter().flatten().any(|kind| *kind.0 == rules::TOOLCHAIN) {
        let sources = kinds.iter_mut().filter(|kind| !matches!(kind, Ok((_, true))));
        sources.for_each(|kind| *kind = Ok((&rules::TOOLCHAIN, false)));
    }
    kinds
}

pub(crate) fn identify(file: &SourceFile, options: &Options) -> Result<Kind, Diagnostic> {
    let (path, text) = (Path::new(&file.name), &*file.text);
    if let Some(format) = unread_format(text) {
        let path = path.display();
        return Err(Diagnostic::error(format!(
            "{path} is a {format} object, and tenon reads none"
        ))
        .help("to link, run or disassemble it here, assemble its source as ELF"));
    }
    let extension = path.extension().unwrap_or_default();
    let has_one_of = |known: &[&str]| known.iter().any(|&e| extension.eq_ignore_ascii_case(e));
    let named = named(options)?;
    let by_name = find(|toolchain| has_one_of(toolchain.source_extensions));
    let may_be_object = by_name.is_none() && !has_one_of(&["asm"]);
    // These objects share their extension with SIC's, and say outright what they are.
    let object = (tenon_rules::is_object(text).then_some(&rules::TOOLCHAIN))
        .or_else(|| find(|toolchain| has_one_of(toolchain.object_extensions)))
        .or_else(|| find(|toolchain| may_be_object && (toolchain.is_object)(text)));
    if let Some(toolchain) = object {
        if let Some(named) = named.filter(|&named| named != toolchain) {
            let (path, found, named) = (path.display(), toolchain.name, named.name);
            return Err(Diagnostic::error(format!("{path} is {found} object code, not {named}")));
        }
        return Ok((toolchain, true));
    }
    // No flag names IC, so none overrides its extension.
    let toolchain = by_name
        .filter(|it| it.cpus.is_empty())
        .or(named)
        .or(by_name)
        .or_else(|| by_text(text))
        .ok_or_else(|| unclear(path))?;
    Ok((toolchain, false))
}

/// A format that tenon only writes. COFF shares its extension with SIC's objects.
fn unread_format(file: &[u8]) -> Option<&'static str> {
    match file {
        [0x4C, 0x01, _, 0, ..] | [0x64, 0x86, _, 0, ..] => Some("COFF"),
        [0xCF, 0xFA, 0xED, 0xFE, ..] => Some("Mach-O"),
        _ => None,
    }
}

fn find(wanted: impl Fn(&Toolchain) -> bool) -> Option<&'static Toolchain> {
    TOOLCHAINS.iter().copied().find(|toolchain| wanted(toolchain))
}

/// The toolchain that `-m` and `--syntax` ask for, if either is given.
pub(crate) fn named(options: &Options) -> Result<Option<&'static Toolchain>, Diagnostic> {
    let Options { cpu, syntax, .. } = *options;
    let flags = match (cpu, syntax) {
        (None, None) => return Ok(None),
        (Some(cpu), None) => format!("-m {cpu}"),
        (None, Some(syntax)) => format!("--syntax {syntax}"),
        (Some(cpu), Some(syntax)) => format!("-m {cpu} with --syntax {syntax}"),
    };
    let toolchain = find(|toolchain| {
        cpu.is_none_or(|cpu| toolchain.cpus.contains(&cpu))
            && syntax.is_none_or(|syntax| toolchain.syntaxes.contains(&syntax))
    });
    toolchain
        .map(Some)
        .ok_or_else(|| Diagnostic::error(format!("there is no assembler for {flags}")))
}

/// The toolchain with more than twice the evidence of any other.
fn by_text(text: &[u8]) -> Option<&'static Toolchain> {
    let mut ranking: Vec<_> = TOOLCHAINS.iter().map(|&t| ((t.evidence)(text), t)).collect();
    ranking.sort_by_key(|&(evidence, _)| Reverse(evidence));
    let second = ranking.get(1).map_or(0, |&(evidence, _)| evidence);
    ranking.first().filter(|&&(first, _)| first > 2 * second).map(|&(_, toolchain)| toolchain)
}

fn unclear(path: &Path) -> Diagnostic {
    let flags: Vec<_> =
        TOOLCHAINS.iter().filter_map(|t| Some(format!("-m {}", t.cpus.first()?))).collect();
    Diagnostic::error(format!("cannot tell which machine {} is for", path.display()))
        .help(format!("say so with {}", flags.join(" or ")))
}
