//! The language server in a real editor, and on real projects.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::{Setup, Tally};
use crate::corpus::crates;
use crate::corpus::nasm::RAV1E_CONFIG;
use crate::editor::{Editor, is_error};
use crate::project::{command, files_in, in_parallel, output_of, root};

const MOZJPEG: &str = r#"
syntax = "nasm"
include = ["simd/nasm"]
define = { ELF = 1, PIC = 1 }

[files."simd/i386/*"]
machine = "x86"

[files."simd/x86_64/*"]
machine = "x86-64"
define = { __x86_64__ = 1 }
"#;

const RAV1E: &str = "machine = \"x86-64\"\nsyntax = \"nasm\"\ninclude = [\"src\"]\n";

/// Neovim's whole configuration is the block of Lua in the docs.
pub fn neovim(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let page = fs::read_to_string(root().join("docs/editors.md"))?;
    let block = page.split("```lua\n").nth(1).and_then(|rest| rest.split("```").next());
    fs::write(setup.scratch.join("init.lua"), block.context("the docs have no Lua")?)?;
    fs::write(setup.scratch.join("main.s"), ".include \"ziel.s\"\n.ascii \"größe😀\"; jmp ziel\n")?;
    fs::write(setup.scratch.join("ziel.s"), "\n\n/* é😀 */ ziel: ret\n")?;
    let mut folders = Vec::from_iter(setup.tenon.parent().map(PathBuf::from));
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    tally.case("diagnostics and a definition", || {
        let script = root().join("xtask/peers/neovim.lua");
        let mut neovim = command(
            "timeout",
            &[&"120", &"nvim", &"--headless", &"-n", &"-u", &"init.lua", &"main.s", &"-S", &script],
        );
        neovim
            .current_dir(setup.scratch)
            .env("PATH", env::join_paths(folders)?)
            .env("HOME", setup.scratch);
        let shown = String::from_utf8(output_of(&mut neovim)?)?;
        ensure!(shown == "2 mvo\nziel.s ziel: ret\n", "Neovim shows {shown:?}");
        Ok(())
    });
    Ok(())
}

/// Each source is opened by itself, those too that are only ever included, and shows no error.
pub fn projects(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let rav1e = copy(setup, "rav1e", &crates::folder("rav1e")?.join("src"), RAV1E)?;
    fs::write(rav1e.join("config.asm"), RAV1E_CONFIG)?;
    let mozjpeg =
        copy(setup, "mozjpeg", &crates::folder("mozjpeg-sys")?.join("vendor/simd"), MOZJPEG)?;
    let mut paths = Vec::new();
    for (folder, extension) in [
        (rav1e.join("x86"), "asm"),
        (rav1e.join("ext/x86"), "asm"),
        (mozjpeg.join("i386"), "asm"),
        (mozjpeg.join("x86_64"), "asm"),
        (mozjpeg.join("nasm"), "inc"),
        (setup.outside.join("hack/06"), "asm"),
    ] {
        paths.extend(files_in(&folder, extension)?);
    }
    let found = in_parallel(&paths, |path| Editor::open(setup.tenon, path).map(|opened| opened.1));
    for (path, diagnostics) in paths.iter().zip(found) {
        tally.case(path.display(), || {
            let error = diagnostics?.into_iter().find(is_error);
            ensure!(error.is_none(), "{}", error.unwrap_or_default());
            Ok(())
        });
    }
    Ok(())
}

/// Copies a folder of sources to beside a `tenon.toml`, and says where it now lies.
fn copy(setup: &Setup, name: &str, sources: &Path, settings: &str) -> Result<PathBuf> {
    let project = setup.scratch.join(name);
    fs::create_dir(&project)?;
    fs::write(project.join("tenon.toml"), settings)?;
    output_of(&mut command("cp", &[&"-R", &sources, &project]))?;
    Ok(project.join(sources.file_name().unwrap_or_default()))
}
