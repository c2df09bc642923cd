//! The keywords of `-z`.

use object::elf;
use tenon_source::{Diagnostic, Severity};

use super::values::{Outcome, number, one_of, page_size};
use super::{Call, Options};

/// Those that set one bit of `DT_FLAGS_1`.
const DYNAMIC_FLAGS: &[(&str, elf::DynamicFlags1)] = &[
    ("global", elf::DF_1_GLOBAL),
    ("globalaudit", elf::DF_1_GLOBAUDIT),
    ("initfirst", elf::DF_1_INITFIRST),
    ("interpose", elf::DF_1_INTERPOSE),
    ("loadfltr", elf::DF_1_LOADFLTR),
    ("nodefaultlib", elf::DF_1_NODEFLIB),
    ("nodelete", elf::DF_1_NODELETE),
    ("nodlopen", elf::DF_1_NOOPEN),
    ("nodump", elf::DF_1_NODUMP),
    ("origin", elf::DF_1_ORIGIN),
];

type Switch = (&'static str, fn(&mut Options));

const SWITCHES: &[Switch] = &[
    ("now", |options| options.bind_now = true),
    ("lazy", |options| options.bind_now = false),
    ("relro", |options| options.no_relro = false),
    ("norelro", |options| options.no_relro = true),
    ("execstack", |options| options.executable_stack = Some(true)),
    ("noexecstack", |options| options.executable_stack = Some(false)),
    ("defs", |options| options.allow_undefined = Some(false)),
    ("undefs", |options| options.allow_undefined = Some(true)),
    ("muldefs", |options| options.allow_duplicates = true),
    ("text", |options| options.text_relocations = Some(false)),
    ("notext", |options| options.text_relocations = Some(true)),
    ("textoff", |options| options.text_relocations = Some(true)),
    ("separate-code", |options| options.no_separate_code = false),
    ("noseparate-code", |options| options.no_separate_code = true),
    ("nocopyreloc", |options| options.no_copy_relocations = true),
    ("pack-relative-relocs", |options| options.pack_relative = true),
    ("nopack-relative-relocs", |options| options.pack_relative = false),
    ("dynamic-undefined-weak", |options| options.missing_is_zero = false),
    ("nodynamic-undefined-weak", |options| options.missing_is_zero = true),
    ("start-stop-gc", |options| options.collects_named_sections = true),
    ("nostart-stop-gc", |options| options.collects_named_sections = false),
    ("ibt", |options| options.forced_features |= 1),
    ("ibtplt", |options| options.tracked_plt = true),
    ("shstk", |options| options.forced_features |= 2),
    ("x86-64-baseline", |options| options.needed_levels |= 1),
    ("x86-64-v2", |options| options.needed_levels |= 2),
    ("x86-64-v3", |options| options.needed_levels |= 4),
    ("x86-64-v4", |options| options.needed_levels |= 8),
];

type Setting = (&'static str, fn(&mut Options, &str) -> Outcome);

const SETTINGS: &[Setting] = &[
    ("max-page-size", |options, size| page_size(size).map(|size| options.page_size = Some(size))),
    ("common-page-size", |_, size| page_size(size).map(drop)),
    ("cet-report", |options, name| {
        let choices = [
            ("none", None),
            ("warning", Some(Severity::Warning)),
            ("error", Some(Severity::Error)),
        ];
        one_of(name, &choices).map(|severity| options.unprotected_input = severity)
    }),
    ("stack-size", |options, size| number(size).map(|size| options.stack_size = size)),
    ("start-stop-visibility", |options, name| {
        let (default, protected, hidden) = (elf::STV_DEFAULT, elf::STV_PROTECTED, elf::STV_HIDDEN);
        let choices = [
            ("default", default),
            ("protected", protected),
            ("hidden", hidden),
            ("internal", elf::STV_INTERNAL),
        ];
        one_of(name, &choices).map(|visibility| options.bounds_visibility = Some(visibility))
    }),
];

/// These ask for what tenon does anyway, or for a choice that no program can tell.
const NO_EFFECT: &[&str] = &[
    "combreloc",
    "nocombreloc",
    "nocommon",
    "noextern-protected-data",
    "noindirect-extern-access",
    "keep-text-section-prefix",
    "nokeep-text-section-prefix",
    "mark-plt",
    "nomark-plt",
    "nounique",
    "nounique-symbol",
    "separate-loadable-segments",
];

pub fn keyword(call: &mut Call, word: &str) -> Outcome {
    let (options, (key, value)) = (&mut call.options, word.split_once('=').unwrap_or_default());
    if let Some((_, set)) = SWITCHES.iter().find(|row| row.0 == word) {
        set(options);
    } else if let Some((_, bit)) = DYNAMIC_FLAGS.iter().find(|row| row.0 == word) {
        options.dynamic_flags |= bit.0;
    } else if let Some((_, set)) = SETTINGS.iter().find(|row| row.0 == key) {
        set(options, value)?;
    } else if !NO_EFFECT.contains(&word) {
        call.warnings.push(Diagnostic::warning(format!("-z {word} ignored")));
    }
    Ok(())
}

/// Each keyword as `--help` shows it, and whether it has an effect.
pub fn all() -> impl Iterator<Item = (String, bool)> {
    let plain = SWITCHES.iter().map(|row| row.0).chain(DYNAMIC_FLAGS.iter().map(|row| row.0));
    (plain.map(|name| (name.into(), true)))
        .chain(SETTINGS.iter().map(|row| (format!("{}=VALUE", row.0), true)))
        .chain(NO_EFFECT.iter().map(|&name| (name.into(), false)))
}
