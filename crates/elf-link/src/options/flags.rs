//! Every flag of `tenon ld`: its names, its effect and its line in `--help`.

use std::ffi::OsString;
use std::fmt::Write;

use super::values::*;
use super::{Call, Discard, Kind, Paging, Request, Source, Strip, Symbolic, keywords};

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
    "o" | "output" [Value "FILE"], "Name the output" => call.output = Some(value.into());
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
    "dT" | "default-script" [Value "FILE"], "Read this one if -T names none" => call.default_script = Some(value.into());
    "just-symbols" [Value "FILE"], "Take the addresses of a program's symbols" => call.add(Source::Symbols(value.into()));
    "b" | "format" [Value "FORMAT"], "With binary, take the next files as data" => call.mode.is_data = input_format(&text(value)?)?;
    "Bstatic" | "static" | "dn" | "non_shared", "Use no shared libraries from here on" => call.mode.is_static = true;
    "Bdynamic" | "dy" | "call_shared", "Use shared libraries from here on" => call.mode.is_static = false;
    "as-needed", "Depend on the next libraries only if they are used" => call.mode.as_needed = true;
    "no-as-needed", "Depend on the next libraries always" => call.mode.as_needed = false;
    "copy-dt-needed-entries" | "add-needed", "Take symbols from what the libraries need, too" => options.takes_from_dependencies = true;
    "rpath-link" [Value "DIR"], "Look here for what the libraries need" => options.dependency_folders.extend(std::env::split_paths(&value));
    "whole-archive", "Take every member of the next archives" => call.mode.whole_archive = true;
    "no-whole-archive", "Take only the members that are used" => call.mode.whole_archive = false;
    "start-lib", "Treat the next objects as an archive's members" => call.mode.is_lazy = true;
    "end-lib", "End --start-lib" => call.mode.is_lazy = false;
    "push-state", "Save the flags that apply to inputs" => call.saved_modes.push(call.mode);
    "pop-state", "Restore them" => pop_state(call);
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
    "ignore-unresolved-symbol" [Value "SYMBOL"], "Let this one be undefined" => options.optional.push(text(value)?);
    "noinhibit-exec", "Write the output despite undefined or duplicate symbols" => (options.warn_undefined, options.allow_duplicates) = (true, true);
    "warn-common", "Warn of a common symbol that has another definition" => options.warn_common = true;
    "no-warn-common", "Do not" => options.warn_common = false;
    "force-group-allocation", "Dissolve section groups, even with -r" => options.dissolve_groups = true;
    "d" | "dc" | "dp", "Give common symbols their space, even with -r" => options.define_commons = true;

    "I" | "dynamic-linker" [Value "FILE"], "Name the program's loader" => (options.interpreter, options.no_interpreter) = (Some(text(value)?), false);
    "no-dynamic-linker", "Name no loader" => options.no_interpreter = true;
    "h" | "soname" [Value "NAME"], "Name a shared library" => options.soname = Some(text(value)?);
    "rpath" [Value "DIR"], "Look for libraries here at run time" => options.run_paths.push(text(value)?);
    "R" [Value "DIR"], "The same; or --just-symbols, if it is a file" => folder_or_symbols(call, value)?;
    "enable-new-dtags", "Record those folders as DT_RUNPATH" => options.old_run_path_tag = false;
    "disable-new-dtags", "Record them as DT_RPATH" => options.old_run_path_tag = true;
    "F" | "filter" [Value "NAME"], "Be a filter for this library" => options.filters.push(text(value)?);
    "f" | "auxiliary" [Value "NAME"], "Be an auxiliary filter for it" => options.auxiliaries.push(text(value)?);
    "audit" [Value "NAME"], "Have this library audit the output" => options.auditors.push(text(value)?);
    "P" | "depaudit" [Value "NAME"], "Have it audit the output's libraries" => options.dependency_auditors.push(text(value)?);
    "E" | "export-dynamic", "Export all of a program's symbols" => options.export_all = true;
    "no-export-dynamic", "Export only what libraries use" => options.export_all = false;
    "export-dynamic-symbol" [Value "PATTERN"], "Export these symbols" => options.exported.push(text(value)?);
    "export-dynamic-symbol-list" [Value "FILE"], "Export the symbols in a list" => options.dynamic_lists.push(value.into());
    "dynamic-list" [Value "FILE"], "The same, and bind a library to its other symbols" => { options.dynamic_lists.push(value.into()); options.binds_unlisted = true };
    "dynamic-list-data", "Put all variables on that list" => (options.lists_data, options.binds_unlisted) = (true, true);
    "dynamic-list-cpp-new", "Put operators new and delete on it" => list(options, &["_Zn[wa]*", "_Zd[la]*"]);
    "dynamic-list-cpp-typeinfo", "Put C++ type information on it" => list(options, &["_ZT[IS]*"]);
    "default-symver", "Give exports the output's name as their version" => options.has_default_version = true;
    "version-script" [Value "FILE"], "Read versions and exports" => options.version_scripts.push(value.into());
    "no-undefined-version", "Fail if it names an undefined symbol" => options.no_undefined_version = true;
    "undefined-version", "Let it" => options.no_undefined_version = false;
    "exclude-libs" [Value "NAME,..."], "Export nothing from these archives, or ALL" => options.excluded_archives.extend(text(value)?.split([',', ':']).map(String::from));
    "Bsymbolic", "Bind a library to its own definitions" => options.symbolic = Symbolic::All;
    "Bsymbolic-functions", "Bind it to its own functions" => options.symbolic = Symbolic::Functions;
    "Bsymbolic-non-weak", "Bind it to those that are not weak" => options.symbolic = Symbolic::Strong;
    "Bsymbolic-non-weak-functions", "Bind it to its functions that are not weak" => options.symbolic = Symbolic::StrongFunctions;
    "Bno-symbolic", "Let them be overridden" => options.symbolic = Symbolic::None;
    "hash-style" [Value "STYLE"], "sysv, gnu or both" => (options.no_sysv_hash, options.no_gnu_hash) = hash_style(&text(value)?)?;
    "relax", "Shorten the way through the GOT where possible" => options.no_relax = false;
    "no-relax", "Do not" => options.no_relax = true;
    "pack-dyn-relocs" [Value "FORM"], "relr is -z pack-relative-relocs" => options.pack_relative = one_of(&text(value)?, &[("none", false), ("relr", true)])?;
    "Bgroup", "Allow no undefined symbols, and look them up within the group" => (options.allow_undefined, options.dynamic_flags) = (Some(false), options.dynamic_flags | object::elf::DF_1_GROUP.0);
    "z" [Value "KEYWORD"], "See below" => keywords::keyword(call, &text(value)?)?;

    "gc-sections", "Leave out the sections that nothing uses" => options.gc_sections = true;
    "no-gc-sections", "Keep them" => options.gc_sections = false;
    "gc-keep-exported", "Keep those with a visible global symbol" => options.keeps_visible = true;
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
    "retain-symbols-file" [Value "FILE"], "Keep only the symbols that it lists" => options.retained_symbols = Some(value.into());
    "q" | "emit-relocs", "Keep the inputs' relocations in the output" => options.keeps_relocations = true;
    "compress-debug-sections" [Value "METHOD"], "none, zlib or zstd" => options.compression = compression(&text(value)?)?;

    "Ttext" [Value "ADDRESS"], "Put .text here" => options.section_addresses.push((".text".into(), hex(&text(value)?)?));
    "Tdata" [Value "ADDRESS"], "Put .data here" => options.section_addresses.push((".data".into(), hex(&text(value)?)?));
    "Tbss" [Value "ADDRESS"], "Put .bss here" => options.section_addresses.push((".bss".into(), hex(&text(value)?)?));
    "section-start" [Value "NAME=ADDRESS"], "Put a section here" => options.section_addresses.push(section_start(&text(value)?)?);
    "Ttext-segment" | "image-base" [Value "ADDRESS"], "Put the first segment here" => options.image_base = Some(hex(&text(value)?)?);
    "orphan-handling" [Value "MODE"], "place, warn, error or discard what a script leaves out" => options.orphans = orphans(&text(value)?)?;
    "sort-section" [Value "KEY"], "Sort input sections by name or alignment" => options.sort = Some(sort_key(&text(value)?)?);
    "n" | "nmagic", "Do not align sections to pages" => (options.paging, call.mode.is_static) = (Paging::Packed, true);
    "N" | "omagic", "The same, with writable code" => (options.paging, call.mode.is_static) = (Paging::Writable, true);
    "no-omagic", "Align sections to pages" => options.paging = Paging::Paged;
    "no-warn-rwx-segments", "Do not warn of writable code" => options.no_rwx_warning = true;
    "no-check-sections", "Let sections overlap" => options.no_overlap_check = true;
    "check-sections", "Do not let them" => options.no_overlap_check = false;

    "Map" [Value "FILE"], "Write a link map" => (options.wants_map, call.map) = (true, Some(value.into()));
    "M" | "print-map", "Print a link map" => (options.wants_map, call.map) = (true, Some("-".into()));
    "cref", "List the files that use each symbol" => options.cross_references = true;
    "print-memory-usage", "Print how full each MEMORY region is" => options.print_memory_usage = true;
    "dependency-file" [Value "FILE"], "Write the inputs as a rule for make" => call.dependency_file = Some(value.into());
    "t" | "trace", "Print the files that are linked" => options.trace_files = true;
    "y" | "trace-symbol" [Value "SYMBOL"], "Print the files that use or define it" => options.traced.push(text(value)?);
    "demangle" [Optional "STYLE"], "Show C++ and Rust names as in the source" => options.no_demangle = false;
    "no-demangle", "Show them as they are stored" => options.no_demangle = true;
    "fatal-warnings", "Fail on a warning" => options.fatal_warnings = true;
    "no-fatal-warnings", "Do not" => options.fatal_warnings = false;
    "w" | "no-warnings", "Show no warnings" => options.no_warnings = true;
    "threads" | "thread-count" [Optional "N"], "Use this many threads" => call.threads = thread_count(&text(value)?)?;
    "no-threads", "Use one" => call.threads = 1.try_into().ok();
    "time", "Print how long each phase takes" => options.time_phases = true;
    "v", "Print the version, and go on" => call.request = Request::VersionAndLink;
    "V", "The same, with the emulations and the usual folders" => call.request = Request::DetailsAndLink;
    "verbose" [Optional "LEVEL"], "The same, and print the files" => (options.trace_files, call.request) = (true, Request::DetailsAndLink);
    "print-output-format", "Print the usual output format" => call.request = Request::Format;
    "version", "Print the version" => call.request = Request::Version;
    "help", "Print this" => call.request = Request::Help;

    "plugin" | "plugin-opt" | "O" | "G" | "icf" | "hash-size" | "max-cache-size" | "error-limit"
    | "spare-dynamic-tags" | "error-handling-script" | "fuse-ld" | "flto-partition" [Value "VALUE"], "" => ();
    "sort-common" | "color-diagnostics" | "flto" [Optional "VALUE"], "" => ();
    "g" | "EL" | "Qy" | "no-fork" | "stats" | "no-keep-memory" | "reduce-memory-overheads"
    | "no-copy-dt-needed-entries" | "no-add-needed" | "warn-once" | "warn-execstack"
    | "no-warn-execstack" | "warn-rwx-segments" | "warn-textrel" | "warn-shared-textrel"
    | "warn-alternate-em" | "warn-constructors" | "warn-section-align" | "no-warn-mismatch"
    | "no-warn-search-mismatch" | "no-color-diagnostics" | "ld-generated-unwind-info"
    | "no-ld-generated-unwind-info" | "traditional-format" | "strip-discarded" | "gdb-index"
    | "no-gdb-index" | "rosegment" | "no-rosegment" | "apply-dynamic-relocs"
    | "no-apply-dynamic-relocs" | "print-map-discarded" | "no-print-map-discarded"
    | "no-error-execstack" | "no-error-rwx-segments" | "no-mmap-output-file"
    | "enable-linker-version" | "disable-linker-version" | "accept-unknown-input-arch", "" => ();
};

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
    for (keyword, has_effect) in keywords::all() {
        _ = match has_effect {
            true => writeln!(text, "  -z {keyword}"),
            false => writeln!(text, "  -z {keyword:<39} Has no effect"),
        };
    }
    text + "  @FILE                                      Read more arguments from a file\n\
            tenon: supported targets: elf64-x86-64 elf32-i386 binary\n\
            tenon: supported emulations: elf_x86_64 elf_i386\n"
}
