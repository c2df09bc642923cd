//! Sources in NASM's syntax: rav1e's, mozjpeg's, and NASM's own with its tests.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::crates;
use crate::project::{command, files_in, output_of, target_folder};

/// A file, and how its project assembles it.
pub struct Source {
    /// The folder to work in.
    pub root: PathBuf,
    pub path: PathBuf,
    pub flags: Vec<String>,
}

pub const RAV1E_CONFIG: &str = "\
%pragma preproc sane_empty_expansion true
%define private_prefix rav1e
%define ARCH_X86_32 0
%define ARCH_X86_64 1
%define PIC 1
%define STACK_ALIGNMENT 16
%define HAVE_AVX512ICL 1
";

pub fn rav1e(format: &str) -> Result<Vec<Source>> {
    let (root, out) = (crates::folder("rav1e")?, target_folder(&format!("corpus/rav1e-{format}"))?);
    let prefix = if format == "macho64" { "%define PREFIX 1\n" } else { "" };
    fs::write(out.join("config.asm"), [RAV1E_CONFIG, prefix].concat())?;
    let flags = [format!("-f{format}"), format!("-I{}/", out.display()), "-Isrc/".into()];
    sources(&root, "src/x86", &flags, "filmgrain_common")
}

pub fn mozjpeg(format: &str) -> Result<Vec<Source>> {
    let is_64_bit = format.ends_with("64");
    let folder = format!("vendor/simd/{}", if is_64_bit { "x86_64" } else { "i386" });
    let system = match format {
        "elf32" | "elf64" => "ELF".into(),
        "macho64" => "MACHO".into(),
        windows => windows.to_uppercase(),
    };
    let mut flags = vec![format!("-f{format}"), "-DPIC".into(), format!("-D{system}")];
    flags.extend(is_64_bit.then(|| "-D__x86_64__".into()));
    flags.extend([format!("-I{folder}/"), "-Ivendor/simd/nasm/".into()]);
    sources(&crates::folder("mozjpeg-sys")?, &folder, &flags, "ext-")
}

/// The files of a folder, less those with `included` in their names.
fn sources(root: &Path, folder: &str, flags: &[String], included: &str) -> Result<Vec<Source>> {
    let is_main =
        |path: &PathBuf| !path.file_name().unwrap_or_default().to_string_lossy().contains(included);
    let source = |path| Source { root: root.into(), path, flags: flags.to_vec() };
    Ok(files_in(&root.join(folder), "asm")?.into_iter().filter(is_main).map(source).collect())
}

/// The source of Debian's NASM. apt fetches it with lists of its own, and leaves the system's alone.
pub fn own_source() -> Result<PathBuf> {
    let folder = target_folder("corpus/nasm")?;
    let unpacked = folder.join("source");
    if unpacked.exists() {
        return Ok(unpacked);
    }
    let binary_sources = fs::read_to_string("/etc/apt/sources.list.d/debian.sources")?;
    let main_source = binary_sources.split("\n\n").next().unwrap_or_default();
    fs::write(folder.join("own.sources"), main_source.replace("Types: deb", "Types: deb-src"))?;
    fs::create_dir_all(folder.join("lists/partial"))?;
    let here = folder.display();
    let settings = [
        format!("-oDir::Etc::sourceparts={here}"),
        "-oDir::Etc::sourcelist=/dev/null".into(),
        format!("-oDir::State::lists={here}/lists"),
        format!("-oDir::Cache={here}"),
    ];
    for job in [&["update"][..], &["source", "--download-only", "nasm"]] {
        output_of(command("apt-get", &[]).args(&settings).args(job).current_dir(&folder))?;
    }
    let archive =
        files_in(&folder, "xz")?.into_iter().find(|path| path.to_string_lossy().contains(".orig."));
    let (archive, partial) =
        (archive.context("apt fetched no source")?, target_folder("corpus/nasm/partial")?);
    output_of(&mut command("tar", &[&"-xf", &archive, &"--strip-components=1", &"-C", &partial]))?;
    fs::rename(partial, &unpacked)?;
    Ok(unpacked)
}
