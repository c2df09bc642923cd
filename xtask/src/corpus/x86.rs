//! Real assembly for x86: what compilers make of real programs, hand-written libraries, and the
//! test suite of GNU as.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::crates;
use crate::project::{command, files_in, in_parallel, output_of, root, target_folder};

/// Where Debian's `binutils-source` puts its archive.
const BINUTILS: &str = "/usr/src/binutils/binutils-2.40.tar.xz";

/// What users vary. Each is tried on part of Lua, part of zstd and a C++ program.
const VARIATIONS: &[&str] = &[
    "gcc -O0",
    "gcc -O0 -g3 -m32",
    "gcc -O1 -g -fPIC",
    "gcc -O2 -g -m32 -fPIC",
    "gcc -O2 -g3 -ffunction-sections -fdata-sections",
    "gcc -O2 -gdwarf-4 -fno-pie -fcommon",
    "gcc -O2 -gdwarf-2 -fno-asynchronous-unwind-tables",
    "gcc -O2 -g -fno-dwarf2-cfi-asm",
    "gcc -O3 -march=sapphirerapids",
    "gcc -O3 -march=znver3 -fno-plt -fPIC -mtls-dialect=gnu2",
    "gcc -O3 -march=bdver2 -m32 -fno-pie",
    "gcc -Os -mcmodel=large -fPIC",
    "gcc -Os -m32 -march=i386 -masm=intel",
    "gcc -O2 -g -masm=intel -fPIC",
    "gcc -O3 -masm=intel -march=skylake-avx512 -fno-pie",
    "gcc -O2 -mcmodel=medium -mlarge-data-threshold=64 -mfpmath=387",
    "gcc -O2 -fstack-protector-all -fcf-protection -fstack-clash-protection -D_FORTIFY_SOURCE=2",
    "gcc -O2 -mindirect-branch=thunk -mfunction-return=thunk -fpatchable-function-entry=4",
    "gcc -O1 -g -fsanitize=address,undefined",
    "gcc -O2 -mx32 -fPIC",
    "clang -O0 -g",
    "clang -O2 -g -fPIC -ffunction-sections",
    "clang -O3 -march=icelake-server",
    "clang -Os -gdwarf-4 -m32 -fPIC",
    "clang -O2 -fstack-protector-strong -fcf-protection -fno-pie",
];

/// SQLite is large, so it gets only these.
const SQLITE_VARIATIONS: &[&str] = &[SQLITE_PLAIN, SQLITE_DEBUG, SQLITE_INTEL, "clang -O0 -m32"];
pub const SQLITE_PLAIN: &str = "gcc -O0";
pub const SQLITE_DEBUG: &str = "gcc -O2 -g";
pub const SQLITE_INTEL: &str = "gcc -O0 -masm=intel";

const LUA_FILES: &[&str] =
    &["lvm.c", "lstrlib.c", "lmathlib.c", "lparser.c", "ltable.c", "lgc.c", "lapi.c"];
const ZSTD_FILES: &[&str] = &[
    "common/xxhash.c",
    "compress/huf_compress.c",
    "decompress/zstd_decompress.c",
    "dictBuilder/divsufsort.c",
    "compress/zstd_ldm.c",
    "dictBuilder/cover.c",
];

/// A file of assembly, and the flag that gives its width.
pub struct Source {
    pub path: PathBuf,
    pub width: &'static str,
}

pub fn all() -> Result<PathBuf> {
    compiled()?;
    hand_written()?;
    gnu_suite()?;
    target_folder("corpus/x86")
}

pub fn sqlite_source() -> Result<PathBuf> {
    Ok(crates::folder("libsqlite3-sys")?.join("sqlite3/sqlite3.c"))
}

pub fn lua_folder() -> Result<PathBuf> {
    Ok(crates::folder("lua-src")?.join("lua-5.4.7"))
}

pub fn compiled() -> Result<Vec<Source>> {
    let (sqlite, lua) = (sqlite_source()?, lua_folder()?);
    let (zstd, own) = (
        crates::folder("zstd-sys")?.join("zstd/lib"),
        root().join("xtask/programs/x86/features.cc"),
    );
    let mut jobs: Vec<_> =
        SQLITE_VARIATIONS.iter().map(|&variation| (sqlite.clone(), variation)).collect();
    for (turn, &variation) in VARIATIONS.iter().enumerate() {
        let files = [
            lua.join(LUA_FILES[turn % LUA_FILES.len()]),
            zstd.join(ZSTD_FILES[turn % ZSTD_FILES.len()]),
            own.clone(),
        ];
        jobs.extend(files.map(|file| (file, variation)));
    }
    in_parallel(&jobs, |(file, variation)| compile(file, variation)).into_iter().collect()
}

/// What a compiler with these flags makes of a file, unless it has made that before.
pub fn compile(file: &Path, variation: &str) -> Result<Source> {
    let stem = file.file_stem().unwrap_or_default().display();
    let path = target_folder("corpus/x86")?
        .join(format!("{stem}-{}.s", variation.replace([' ', '=', ','], "")));
    let is_fresh = |made: fs::Metadata| {
        made.modified().ok() >= fs::metadata(file).and_then(|file| file.modified()).ok()
    };
    if !fs::metadata(&path).is_ok_and(is_fresh) {
        let (compiler, flags) = variation.split_once(' ').context("a variation has flags")?;
        let external = (compiler == "clang").then_some("-fno-integrated-as");
        let made = output_of(
            command(compiler, &[&"-S", &"-w", &file, &"-o", &"-"])
                .args(flags.split(' '))
                .args(external),
        )?;
        fs::write(&path, made)?;
    }
    let widths = [("-m32", "--32"), ("-mx32", "--x32")];
    Ok(Source {
        path,
        width: widths
            .iter()
            .find(|width| variation.contains(width.0))
            .map_or("--64", |width| width.1),
    })
}

/// The assembly of ring, BLAKE3 and zstd, and the largest of AWS-LC, after the C preprocessor.
pub fn hand_written() -> Result<Vec<Source>> {
    let (ring, blake3) = (crates::folder("ring")?, crates::folder("blake3")?);
    let mut files = files_in(&ring.join("pregenerated"), "S")?;
    files.retain(|file| file.to_string_lossy().ends_with("-elf.S"));
    files.extend(
        files_in(&blake3.join("c"), "S")?
            .into_iter()
            .filter(|file| file.to_string_lossy().ends_with("_unix.S")),
    );
    files.extend(files_in(&ring.join("third_party/fiat/asm"), "S")?);
    files.push(crates::folder("zstd-sys")?.join("zstd/lib/decompress/huf_decompress_amd64.S"));
    let aws = crates::folder("aws-lc-sys")?.join("aws-lc");
    files.push(aws.join("generated-src/linux-x86_64/crypto/fipsmodule/aesni-gcm-avx512.S"));
    let preprocess = |file: &PathBuf| {
        let stem = file.file_stem().unwrap_or_default().to_string_lossy();
        let is_32_bit = stem.contains("x86-") && !stem.contains("x86-64");
        let (flag, width) = if is_32_bit { ("-m32", "--32") } else { ("-m64", "--64") };
        let path = target_folder("corpus/x86")?.join(format!("{stem}.s"));
        let folders = [ring.join("include"), ring.join("pregenerated/tmp"), aws.join("include")];
        let folders = folders.iter().flat_map(|folder| [Path::new("-I"), folder]);
        output_of(command("gcc", &[&"-E", &flag, file, &"-o", &path]).args(folders))?;
        Ok(Source { path, width })
    };
    files.iter().map(preprocess).collect()
}

/// The sources in the folders of GNU as's own tests that are about x86 or about any machine.
pub fn gnu_suite() -> Result<Vec<PathBuf>> {
    const INSIDE: &str = "binutils-2.40/gas/testsuite/gas";
    let (top, folders) = (
        target_folder("corpus")?,
        ["i386", "all", "elf", "macros", "cfi"].map(|name| format!("{INSIDE}/{name}")),
    );
    if !folders.iter().all(|folder| top.join(folder).exists()) {
        output_of(command("tar", &[&"-xf", &BINUTILS, &"-C", &top]).args(&folders))
            .context("install binutils-source")?;
    }
    Ok(folders
        .iter()
        .map(|folder| files_in(&top.join(folder), "s"))
        .collect::<Result<Vec<_>>>()?
        .concat())
}
