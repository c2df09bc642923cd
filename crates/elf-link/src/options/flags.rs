//! Every flag of `tenon ld`: its names, its effect and its line in `--help`.

use std::ffi::OsString;
use std::fmt::Write;
use std::hash::{BuildHasher, RandomState};

use object::elf;
use tenon_source::Diagnostic;

use super::{BuildId, Call, Compression, Discard, Kind, Paging, Request, Source, Strip, Symbolic};
use crate::Arch;

type Outcome = Result<(), String>;

pub(super) struct Flag {
    pub names: &'static [&'static str],
    pub takes: Takes,
    help: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum Takes {
    Nothing(fn(&mut Call)),
    Value(&'static str, fn(&mut Call, OsString) -> Outcome),
    /// A value only after `=`. Without one, the function gets an empty string.
    Optional(&'static str, fn(&mut Call, OsString) -> Outcome),
}

/// A row is `names [kind VALUE] "help" => effect;`, where the effect may use `?`.
macro_rules! flags {
    ($call:ident, $options:ident, $value:ident:
     $($($name:literal)|+ $([$takes:ident $what:literal])?, $help:literal => $effect:expr;)*) => {
        &[$(Flag {
            names: &[$($name),+],
            takes: flags!(@takes $call $options $value $effect $(, $takes $what)?),
            help: $help,
        }),*]
    };
    (@takes $call:ident $options:ident $value:ident $effect:expr) => {
        Takes::Nothing(|$call| {
            let $options = &mut $call.options;
            $effect;
        })
    };
    (@takes $call:ident $options:ident $value:ident $effect:expr, $takes:ident $what:literal) => {
        Takes::$takes($what, |$call, $value| {
            let $options = &mut $call.options;
            $effect;
            Ok(())
        })
    };
}

#[allow(unused_variables, clippy::no_effect, reason = "each row uses only some of the names")]
pub(super) static FLAGS: &[Flag] = flags! { call, options, value:
    "o" | "output" [Value "FILE"], "Name the output" => call.output = value.into();
    "m" [Value "EMULATION"], "elf_x86_64 or elf_i386" => options.arch = Some(emulation(&text(value)?)?);
    "oformat" [Value "FORMAT"], "binary, elf64-x86-64 or elf32-i386" => output_format(call, &text(value)?)?;
    "shared" | "Bshareable", "Make a shared library" => options.kind = Kind::Shared;
    "pie" | "pic-executable", "Make a program that loads at any address" => options.kind = Kind::Pie;
    "no-pie", "Make a program at a fixed address" => if options.kind == Kind::Pie { options.kind = Kind::Executable };
    "r" | "i" | "relocatable" | "Ur", "Make one object of several" => options.kind = Kind::Relocatable;

    "l" | "library" [Value "NAME"], "Link with libNAME.so or libNAME.a" => call.add(Source::Library(value));
    "L" | "library-path" [Value "DIR"], "Look for libraries here" => options.search_folders.push(value.into());
    "nostdlib", "Look only in the folders given with -L" => options.no_default_folders = true;
    "sysroot" [Value "DIR"], "The root of the target's files" => options.sysroot = Some(value.into());
    "T" | "script" [Value "FILE"], "Read a linker script" => call.add(Source::Script(value.into()));
    "b" | "format" [Value "FORMAT"], "With binary, take the next files as data" => call.mode.is_data = input_format(&text(value)?)?;
    "Bstatic" | "static" | "dn" | "non_shared", "Use no shared libraries from here on" => call.mode.is_static = true;
    "Bdynamic" | "dy" | "call_shared", "Use shared libraries from here on" => call.mode.is_static = false;
    "as-needed", "Depend on the next libraries only if they are used" => call.mode.as_needed = true;
    "no-as-needed", "Depend on the next libraries always" => call.mode.as_needed = false;
    "whole-archive", "Take every member of the next archives" => call.mode.whole_archive = true;
    "no-whole-archive", "Take only the members that are used" => call.mode.whole_archive = false;
    "start-lib", "Treat the next objects as an archive's members" => call.mode.is_lazy = true;
    "end-lib", "End --start-lib" => call.mode.is_lazy = false;
    "push-state", "Save the flags that apply to inputs" => call.saved_modes.push(call.mode);
    "pop-state", "Restore them" => call.mode = call.saved_modes.pop().unwrap_or(call.mode);
    "(" | "start-group" | ")" | "end-group", "Not needed: the order of archives is free" => ();

    "e" | "entry" [Value "SYMBOL"], "Start here" => options.entry = Some(text(value)?);
    "init" [Value "SYMBOL"], "Call this on loading" => options.init = Some(text(value)?);
    "fini" [Value "SYMBOL"], "Call this on unloading" => options.fini = Some(text(value)?);
    "u" | "undefined" [Value "SYMBOL"], "Link this in, if it is defined" => options.undefined.push(text(value)?);
    "require-defined" [Value "SYMBOL"], "Link this in, or fail" => options.required.push(text(value)?);
    "defsym" [Value "SYMBOL=EXPRESSION"], "Define a symbol" => call.add(Source::Assignment(text(value)?));
    "wrap" [Value "SYMBOL"], "Send its uses to __wrap_SYMBOL" => options.wrapped.push(text(value)?);
    "allow-multiple-definition", "Take the first of several definitions" => options.allow_duplicates = true;
    "no-undefined", "Allow no undefined symbols in a shared library" => options.allow_undefined = Some(false);
    "allow-shlib-undefined", "Let input libraries have undefined symbols" => options.allow_library_undefined = Some(true);
    "no-allow-shlib-undefined", "Do not let them" => options.allow_library_undefined = Some(false);
    "unresolved-symbols" [Value "METHOD"], "Which undefined symbols to ignore" => unresolved(call, &text(value)?)?;
    "warn-unresolved-symbols", "Only warn of undefined symbols" => options.warn_undefined = true;
    "error-unresolved-symbols", "Fail on undefined symbols" => options.warn_undefined = false;
    "d" | "dc" | "dp", "Give common symbols their space, even with -r" => options.define_commons = true;

    "I" | "dynamic-linker" [Value "FILE"], "Name the program's loader" => (options.interpreter, options.no_interpreter) = (Some(text(value)?), false);
    "no-dynamic-linker", "Name no loader" => options.no_interpreter = true;
    "h" | "soname" [Value "NAME"], "Name a shared library" => options.soname = Some(text(value)?);
    "rpath" [Value "DIR"], "Look for libraries here at run time" => options.run_paths.push(text(value)?);
    "R" [Value "DIR"], "The same" => options.run_paths.push(run_path(value)?);
    "enable-new-dtags", "Record those folders as DT_RUNPATH" => options.old_run_path_tag = false;
    "disable-new-dtags", "Record them as DT_RPATH" => options.old_run_path_tag = true;
    "F" | "filter" [Value "NAME"], "Be a filter for this library" => options.filters.push(text(value)?);
    "f" | "auxiliary" [Value "NAME"], "Be an auxiliary filter for it" => options.auxiliaries.push(text(value)?);
    "E" | "export-dynamic", "Export all of a program's symbols" => options.export_all = true;
    "no-export-dynamic", "Export only what libraries use" => options.export_all = false;
    "export-dynamic-symbol" [Value "PATTERN"], "Export these symbols" => options.exported.push(text(value)?);
    "dynamic-list" | "export-dynamic-symbol-list" [Value "FILE"], "Export the symbols in a list" => options.dynamic_lists.push(value.into());
    "version-script" [Value "FILE"], "Read versions and exports" => options.version_scripts.push(value.into());
    "no-undefined-version", "Fail if it names an undefined symbol" => options.no_undefined_version = true;
    "undefined-version", "Let it" => options.no_undefined_version = false;
    "exclude-libs" [Value "NAME,..."], "Export nothing from these archives, or ALL" => options.excluded_archives.extend(text(value)?.split([',', ':']).map(String::from));
    "Bsymbolic", "Bind a library to its own definitions" => options.symbolic = Symbolic::All;
    "Bsymbolic-functions", "Bind it to its own functions" => options.symbolic = Symbolic::Functions;
    "Bno-symbolic", "Let them be overridden" => options.symbolic = Symbolic::None;
    "hash-style" [Value "STYLE"], "sysv, gnu or both" => (options.no_sysv_hash, options.no_gnu_hash) = hash_style(&text(value)?)?;
    "relax", "Shorten the way through the GOT where possible" => options.no_relax = false;
    "no-relax", "Do not" => options.no_relax = true;
    "z" [Value "KEYWORD"], "See below" => keyword(call, &text(value)?)?;

    "gc-sections", "Leave out the sections that nothing uses" => options.gc_sections = true;
    "no-gc-sections", "Keep them" => options.gc_sections = false;
    "print-gc-sections", "List them" => options.print_gc_sections = true;
    "no-print-gc-sections", "Do not" => options.print_gc_sections = false;
    "eh-frame-hdr", "Index the unwind tables" => options.eh_frame_header = true;
    "no-eh-frame-hdr", "Do not" => options.eh_frame_header = false;
    "build-id" [Optional "STYLE"], "fast, md5, sha1, sha256, uuid, 0xHEX or none" => options.build_id = build_id(&text(value)?)?;
    "package-metadata" [Value "JSON"], "Record which package the output is from" => options.package_metadata = Some(text(value)?).filter(|json| !json.is_empty());
    "s" | "strip-all", "Leave out symbols and debug sections" => options.strip = Strip::All;
    "S" | "strip-debug", "Leave out debug sections" => options.strip = options.strip.max(Strip::Debug);
    "x" | "discard-all", "Leave out local symbols" => options.discard = Discard::All;
    "X" | "discard-locals", "Leave out .L symbols" => options.discard = Discard::Temporary;
    "discard-none", "Keep every local symbol" => options.discard = Discard::None;
    "compress-debug-sections" [Value "METHOD"], "none, zlib or zstd" => options.compression = compression(&text(value)?)?;

    "Ttext" [Value "ADDRESS"], "Put .text here" => options.section_addresses.push((".text".into(), hex(&text(value)?)?));
    "Tdata" [Value "ADDRESS"], "Put .data here" => options.section_addresses.push((".data".into(), hex(&text(value)?)?));
    "Tbss" [Value "ADDRESS"], "Put .bss here" => options.section_addresses.push((".bss".into(), hex(&text(value)?)?));
    "section-start" [Value "NAME=ADDRESS"], "Put a section here" => options.section_addresses.push(section_start(&text(value)?)?);
    "Ttext-segment" | "image-base" [Value "ADDRESS"], "Put the first segment here" => options.image_base = Some(hex(&text(value)?)?);
    "n" | "nmagic", "Do not align sections to pages" => (options.paging, call.mode.is_static) = (Paging::Packed, true);
    "N" | "omagic", "The same, with writable code" => (options.paging, call.mode.is_static) = (Paging::Writable, true);
    "no-omagic", "Align sections to pages" => options.paging = Paging::Paged;
    "no-warn-rwx-segments", "Do not warn of writable code" => options.no_rwx_warning = true;
    "no-check-sections", "Let sections overlap" => options.no_overlap_check = true;

    "Map" [Value "FILE"], "Write a link map" => (options.wants_map, call.map) = (true, Some(value.into()));
    "M" | "print-map", "Print a link map" => (options.wants_map, call.map) = (true, Some("-".into()));
    "print-memory-usage", "Print how full each MEMORY region is" => options.print_memory_usage = true;
    "dependency-file" [Value "FILE"], "Write the inputs as a rule for make" => call.dependency_file = Some(value.into());
    "t" | "trace", "Print the files that are linked" => options.trace_files = true;
    "y" | "trace-symbol" [Value "SYMBOL"], "Print the files that use or define it" => options.traced.push(text(value)?);
    "demangle" [Optional "STYLE"], "Show C++ and Rust names as in the source" => options.no_demangle = false;
    "no-demangle", "Show them as they are stored" => options.no_demangle = true;
    "fatal-warnings", "Fail on a warning" => options.fatal_warnings = true;
    "no-fatal-warnings", "Do not" => options.fatal_warnings = false;
    "threads" | "thread-count" [Optional "N"], "Use this many threads" => call.threads = text(value)?.parse().ok();
    "no-threads", "Use one" => call.threads = 1.try_into().ok();
    "time", "Print how long each phase takes" => options.time_phases = true;
    "v" | "V", "Print the version, and go on" => call.request = Request::VersionAndLink;
    "version", "Print the version" => call.request = Request::Version;
    "help", "Print this" => call.request = Request::Help;

    "plugin" | "plugin-opt" | "O" | "rpath-link" | "icf" | "hash-size" | "sort-section" [Value "VALUE"], "" => ();
    "sort-common" | "color-diagnostics" | "verbose" [Optional "VALUE"], "" => ();
    "g" | "EL" | "Qy" | "no-fork" | "stats" | "cref" | "check-sections" | "no-keep-memory"
    | "reduce-memory-overheads" | "no-copy-dt-needed-entries" | "no-add-needed" | "warn-common"
    | "warn-once" | "warn-execstack" | "no-warn-execstack" | "warn-rwx-segments" | "warn-textrel"
    | "warn-shared-textrel" | "no-warn-mismatch" | "no-warn-search-mismatch"
    | "no-color-diagnostics" | "no-ld-generated-unwind-info", "" => ();
};

/// Keywords of `-z` that set one bit of `DT_FLAGS_1`.
const DYNAMIC_FLAGS: &[(&str, elf::DynamicFlags1)] = &[
    ("global", elf::DF_1_GLOBAL),
    ("initfirst", elf::DF_1_INITFIRST),
    ("interpose", elf::DF_1_INTERPOSE),
    ("nodefaultlib", elf::DF_1_NODEFLIB),
    ("nodelete", elf::DF_1_NODELETE),
    ("nodlopen", elf::DF_1_NOOPEN),
    ("nodump", elf::DF_1_NODUMP),
    ("origin", elf::DF_1_ORIGIN),
];

type Keyword = (&'static str, fn(&mut super::Options));

const KEYWORDS: &[Keyword] = &[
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
    ("shstk", |options| options.forced_features |= 2),
    ("combreloc", |_| ()),
    ("nocombreloc", |_| ()),
    ("nostart-stop-gc", |_| ()),
];

fn keyword(call: &mut Call, word: &str) -> Outcome {
    let options = &mut call.options;
    if let Some((_, set)) = KEYWORDS.iter().find(|(name, _)| *name == word) {
        set(options);
    } else if let Some((_, bit)) = DYNAMIC_FLAGS.iter().find(|(name, _)| *name == word) {
        options.dynamic_flags |= bit.0;
    } else {
        match word.split_once('=') {
            Some(("max-page-size", size)) => options.page_size = Some(page_size(size)?),
            Some(("common-page-size", size)) => _ = page_size(size)?,
            Some(("stack-size", size)) => options.stack_size = number(size)?,
            _ => call.warnings.push(Diagnostic::warning(format!("-z {word} ignored"))),
        }
    }
    Ok(())
}

/// The text of `--help`. libtool looks in it for `supported targets:` and `elf`.
pub fn help() -> String {
    let mut text = String::from("Usage: tenon ld [options] file...\nOptions:\n");
    for flag in FLAGS {
        let dashes =
            |name: &str| if name.len() == 1 || name.starts_with(['B', 'T']) { "-" } else { "--" };
        let names: Vec<_> = flag.names.iter().map(|name| [dashes(name), name].concat()).collect();
        let usage = match flag.takes {
            _ if flag.help.is_empty() => {
                names.iter().for_each(|name| _ = writeln!(text, "  {name:<42} Has no effect"));
                continue;
            }
            Takes::Nothing(_) => names.join(", "),
            Takes::Value(value, _) => format!("{} {value}", names.join(", ")),
            Takes::Optional(value, _) => format!("{}[={value}]", names.join(", ")),
        };
        _ = writeln!(text, "  {usage:<42} {}", flag.help);
    }
    let keywords = KEYWORDS.iter().map(|row| row.0).chain(DYNAMIC_FLAGS.iter().map(|row| row.0));
    for keyword in
        keywords.chain(["max-page-size=SIZE", "common-page-size=SIZE", "stack-size=SIZE"])
    {
        _ = writeln!(text, "  -z {keyword}");
    }
    text + "  @FILE                                      Read more arguments from a file\n\
            tenon: supported targets: elf64-x86-64 elf32-i386 binary\n\
            tenon: supported emulations: elf_x86_64 elf_i386\n"
}

fn text(value: OsString) -> Result<String, String> {
    value.into_string().map_err(|_| "its value is not UTF-8".into())
}

fn hex(text: &str) -> Result<u64, String> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    u64::from_str_radix(digits, 16).map_err(|_| format!("{text} is not a hexadecimal number"))
}

fn number(text: &str) -> Result<u64, String> {
    crate::script::parse_number(text.as_bytes()).ok_or(format!("{text} is not a number"))
}

fn page_size(text: &str) -> Result<u64, String> {
    (Some(number(text)?).filter(|&size| size.is_power_of_two() && size <= 1 << 30))
        .ok_or("a page size is a power of two, up to 1 GiB".into())
}

fn section_start(text: &str) -> Result<(String, u64), String> {
    let (name, address) = text.rsplit_once('=').ok_or("write NAME=ADDRESS")?;
    Ok((name.into(), hex(address)?))
}

fn emulation(name: &str) -> Result<Arch, String> {
    match name {
        "elf_x86_64" => Ok(Arch::X86_64),
        "elf_i386" => Ok(Arch::I386),
        _ => Err(format!("tenon links for elf_x86_64 and elf_i386, not {name}")),
    }
}

fn output_format(call: &mut Call, name: &str) -> Outcome {
    call.options.is_flat = Some(name == "binary");
    if name != "binary" {
        call.options.arch = Some(Arch::of_format(name)?);
    }
    Ok(())
}

fn input_format(name: &str) -> Result<bool, String> {
    match name {
        "binary" => Ok(true),
        "default" | "elf" => Ok(false),
        _ => Arch::of_format(name).map(|_| false),
    }
}

fn run_path(value: OsString) -> Result<String, String> {
    if std::path::Path::new(&value).is_file() {
        return Err("tenon cannot take only the symbols of a file".into());
    }
    text(value)
}

fn unresolved(call: &mut Call, method: &str) -> Outcome {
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
fn hash_style(style: &str) -> Result<(bool, bool), String> {
    match style {
        "sysv" | "gnu" | "both" => Ok((style == "gnu", style == "sysv")),
        _ => Err("write sysv, gnu or both".into()),
    }
}

fn compression(method: &str) -> Result<Option<Compression>, String> {
    match method {
        "none" => Ok(None),
        "zlib" | "zlib-gabi" => Ok(Some(Compression::Zlib)),
        "zstd" => Ok(Some(Compression::Zstd)),
        _ => Err("write none, zlib or zstd".into()),
    }
}

fn build_id(style: &str) -> Result<Option<BuildId>, String> {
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
