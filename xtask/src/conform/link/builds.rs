//! Links through the tools that choose the flags: CMake, Meson, libtool, rustc and Cargo.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{shell, works};
use crate::conform::{Setup, Tally};
use crate::corpus::link::{install, rustc_flags, write_script};
use crate::project::{cargo, command, output_of, target_folder};

const FILES: &[(&str, &str)] = &[
    (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_library(l SHARED library.c)\n\
         set_target_properties(l PROPERTIES VERSION 1.2)\nadd_executable(p features.c)\n\
         target_link_libraries(p l)\n",
    ),
    (
        "meson.build",
        "project('p', 'c')\nl = shared_library('l', 'library.c', version: '1.2')\n\
         executable('p', 'features.c', link_with: l, dependencies: dependency('threads'))\n",
    ),
    (
        "configure.ac",
        "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nLT_INIT([disable-static])\n\
         AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    ),
    (
        "Makefile.am",
        "lib_LTLIBRARIES = libl.la\nlibl_la_SOURCES = library.c\n\
         libl_la_LDFLAGS = -version-info 1:2 -export-symbols-regex .\n\
         bin_PROGRAMS = p\np_SOURCES = features.c\np_LDADD = libl.la -lpthread\n",
    ),
    (
        "word.rs",
        "extern crate proc_macro;\n#[proc_macro]\n\
         pub fn word(_: proc_macro::TokenStream) -> proc_macro::TokenStream { r#\"\"ok\"\"#.parse().unwrap() }",
    ),
    (
        "main.rs",
        "fn main() {\nassert!(std::thread::spawn(|| std::panic::resume_unwind(Box::new(0))).join().is_err());\n\
         println!(word::word!());\n}",
    ),
];

/// Each leaves the program as `a.out`.
const BUILDS: &[&str] = &[
    "cmake -G Ninja -B c; ninja -C c; ln -sf c/p a.out",
    "meson setup --buildtype release m; ninja -C m; ln -sf m/p a.out",
    "autoreconf -i; ./configure --prefix=\"$PWD/l\"; make install; test -e l/lib/libl.so.1; ln -sf l/bin/p a.out",
    "rm -f a.out; rustc $FLAGS --crate-type proc-macro word.rs; rustc $FLAGS --extern word=libword.so main.rs -o a.out",
    "rustc $FLAGS --extern word=libword.so -O -Ctarget-feature=+crt-static main.rs -o a.out",
];

pub fn build_systems(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let (flag, for_rustc) =
        (install(setup.tenon, setup.scratch)?, rustc_flags(setup.scratch).join(" "));
    FILES.iter().try_for_each(|(name, text)| fs::write(setup.scratch.join(name), text))?;
    shell(setup, "cp \"$TESTS\"/*.c .")?;
    for build in BUILDS {
        let script = format!("export CC='gcc {flag}' FLAGS='{for_rustc}'; {build}");
        tally.case(build, || shell(setup, &script).and_then(|_| works(setup)));
    }
    Ok(())
}

/// tenon links tenon and the tests that run it, and those pass. The flags go through a wrapper, so
/// that the libraries of a debug build serve as they are.
pub fn itself(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let (folder, debug) = (target_folder("corpus/link/itself")?, target_folder("debug")?);
    install(setup.tenon, &folder)?;
    let (wrapper, [first, second]) = (folder.join("rustc"), rustc_flags(&folder));
    write_script(&wrapper, &format!("exec \"$@\" '{first}' '{second}'"))?;
    // Cargo does not count this wrapper as a change, so it makes again only what is missing.
    for entry in fs::read_dir(target_folder("debug/deps")?)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.extension().is_none() && (name.starts_with("tenon-") || name.starts_with("cli-")) {
            fs::remove_file(path)?;
        }
    }
    tally.case("the tests of a tenon linked by tenon", || {
        let test = ["test", "--locked", "--workspace", "--test", "cli"];
        output_of(cargo().env("RUSTC_WRAPPER", &wrapper).args(test))?;
        ensure!(is_ours(&debug.join("tenon")), "another linker made it");
        Ok(())
    });
    Ok(())
}

fn is_ours(program: &Path) -> bool {
    let comment = output_of(&mut command("readelf", &[&"-p", &".comment", &program]));
    comment.is_ok_and(|text| String::from_utf8_lossy(&text).contains("Linker: tenon"))
}
