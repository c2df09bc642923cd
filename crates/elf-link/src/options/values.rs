//! Reads the values of flags. An error is the reason why a value cannot be used.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::num::NonZero;
use std::path::Path;

use tenon_source::Diagnostic;

use super::{BuildId, Call, Compression, Orphans, Source};
use crate::Arch;
use crate::script::Sort;

pub type Outcome = Result<(), String>;

/// The meaning of a word that must be one of a few.
pub fn one_of<T: Copy>(word: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let names = || choices.iter().map(|choice| choice.0).collect::<Vec<_>>().join(", ");
    let found = choices.iter().find(|choice| choice.0 == word);
    found.map(|choice| choice.1).ok_or_else(|| format!("write one of {}", names()))
}

pub fn text(value: OsString) -> Result<String, String> {
    value.into_string().map_err(|_| "its value is not UTF-8".into())
}

pub fn hex(text: &str) -> Result<u64, String> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    u64::from_str_radix(digits, 16).map_err(|_| format!("{text} is not a hexadecimal number"))
}

pub fn number(text: &str) -> Result<u64, String> {
    crate::script::parse_number(text.as_bytes()).ok_or(format!("{text} is not a number"))
}

/// With none, or 0, there is a thread for each core.
pub fn thread_count(text: &str) -> Result<Option<NonZero<usize>>, String> {
    Ok(NonZero::new(if text.is_empty() { 0 } else { number(text)? as usize }))
}

pub fn pop_state(call: &mut Call) {
    match call.saved_modes.pop() {
        Some(mode) => call.mode = mode,
        None => {
            call.warnings.push(Diagnostic::warning("--pop-state has no --push-state before it"))
        }
    }
}

pub fn page_size(text: &str) -> Result<u64, String> {
    (Some(number(text)?).filter(|&size| size.is_power_of_two() && size <= 1 << 30))
        .ok_or("a page size is a power of two, up to 1 GiB".into())
}

pub fn section_start(text: &str) -> Result<(String, u64), String> {
    let (name, address) = text.rsplit_once('=').ok_or("write NAME=ADDRESS")?;
    Ok((name.into(), hex(address)?))
}

pub fn emulation(name: &str) -> Result<Arch, String> {
    match name {
        "elf_x86_64" => Ok(Arch::X86_64),
        "elf_i386" => Ok(Arch::I386),
        _ => Err(format!("tenon links for elf_x86_64 and elf_i386, not {name}")),
    }
}

pub fn output_format(call: &mut Call, name: &str) -> Outcome {
    call.options.is_flat = Some(name == "binary");
    if name != "binary" {
        call.options.arch = Some(Arch::of_format(name)?);
    }
    Ok(())
}

pub fn input_format(name: &str) -> Result<bool, String> {
    match name {
        "binary" => Ok(true),
        "default" | "elf" => Ok(false),
        _ => Arch::of_format(name).map(|_| false),
    }
}

/// `-R` takes a folder for `-rpath`, or a file for its symbols.
pub fn folder_or_symbols(call: &mut Call, value: OsString) -> Outcome {
    match Path::new(&value).is_file() {
        true => call.add(Source::Symbols(value.into())),
        false => call.options.run_paths.push(text(value)?),
    }
    Ok(())
}

pub fn orphans(mode: &str) -> Result<Orphans, String> {
    use Orphans::*;
    one_of(mode, &[("place", Place), ("warn", Warn), ("error", Refuse), ("discard", Discard)])
}

pub fn sort_key(key: &str) -> Result<Sort, String> {
    one_of(key, &[("name", Sort::Name), ("alignment", Sort::Alignment)])
}

pub fn unresolved(call: &mut Call, method: &str) -> Outcome {
    let (in_objects, in_libraries) = match method {
        "ignore-all" => (true, true),
        "report-all" => (false, false),
        "ignore-in-object-files" => (true, false),
        "ignore-in-shared-libs" => (false, true),
        _ => return Err(format!("there is no method {method}")),
    };
    call.options.allow_undefined = Some(in_objects);
    call.options.allow_library_undefined = Some(in_libraries);
    Ok(())
}

/// Whether to leave out the System V table, and whether GNU's.
pub fn hash_style(style: &str) -> Result<(bool, bool), String> {
    one_of(style, &[("sysv", (false, true)), ("gnu", (true, false)), ("both", (false, false))])
}

pub fn compression(method: &str) -> Result<Option<Compression>, String> {
    let (zlib, zstd) = (Some(Compression::Zlib), Some(Compression::Zstd));
    one_of(method, &[("none", None), ("zlib", zlib), ("zlib-gabi", zlib), ("zstd", zstd)])
}

pub fn build_id(style: &str) -> Result<Option<BuildId>, String> {
    Ok(Some(match style {
        "none" => return Ok(None),
        "" | "sha1" | "tree" => BuildId::Hash(20),
        "fast" => BuildId::Hash(8),
        "md5" => BuildId::Hash(16),
        "sha256" => BuildId::Hash(32),
        "uuid" => {
            let random = |half: u8| RandomState::new().hash_one(half).to_le_bytes();
            BuildId::Given([random(0), random(1)].concat())
        }
        _ => {
            let digits = style.strip_prefix("0x").map(|digits| digits.replace(['-', ':'], ""));
            let bytes = digits.and_then(|digits| crate::script::parse_hex_bytes(digits.as_bytes()));
            BuildId::Given(bytes.ok_or("write fast, md5, sha1, sha256, uuid, 0xHEX or none")?)
        }
    }))
}

/// Puts patterns on the dynamic list.
pub fn list(options: &mut super::Options, patterns: &[&str]) {
    options.exported.extend(patterns.iter().map(|&pattern| pattern.into()));
    options.binds_unlisted = true;
}
