//! What follows an installation: links with other tools' names, completions and manual pages.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use clap_complete::Shell;
use clap_mangen::Man;
use tenon_source::Diagnostic;

use crate::inputs::Inputs;
use crate::{drop_in, outputs};

/// A tool of that name is never replaced, so nothing is made if one is there.
pub fn links(folder: &Path) -> Result<(), Diagnostic> {
    let failure =
        |path: &Path, error| Diagnostic::error(format!("cannot make {}: {error}", path.display()));
    let tenon =
        env::current_exe().and_then(fs::canonicalize).map_err(|error| failure(folder, error))?;
    let paths =
        drop_in::names().map(|name| folder.join(name).with_extension(env::consts::EXE_EXTENSION));
    let missing: Vec<_> =
        paths.filter(|path| fs::canonicalize(path).ok().as_ref() != Some(&tenon)).collect();
    if let Some(taken) = missing.iter().find(|path| path.symlink_metadata().is_ok()) {
        let error = failure(taken, ErrorKind::AlreadyExists.into());
        return Err(error.help("remove it, or name another folder"));
    }
    fs::create_dir_all(folder).map_err(|error| failure(folder, error))?;
    missing.iter().try_for_each(|path| link(&tenon, path).map_err(|error| failure(path, error)))
}

#[cfg(unix)]
fn link(target: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, name)
}

/// Windows lets few users make symbolic links.
#[cfg(not(unix))]
fn link(target: &Path, name: &Path) -> io::Result<()> {
    fs::hard_link(target, name)
}

pub fn completions(shell: Shell, mut tenon: clap::Command) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut tenon, "tenon", &mut script);
    script
}

pub fn manual(folder: &Path, tenon: clap::Command) -> Result<(), Diagnostic> {
    let mut tenon = tenon.disable_help_subcommand(true);
    tenon.build();
    let page = |command: &clap::Command| -> io::Result<(PathBuf, Vec<u8>)> {
        let (page, mut text) = (Man::new(command.clone()).source("tenon"), Vec::new());
        page.render(&mut text)?;
        Ok((folder.join(page.get_filename()), text))
    };
    let pages = fs::create_dir_all(folder)
        .and_then(|()| [&tenon].into_iter().chain(tenon.get_subcommands()).map(page).collect());
    let pages: Vec<_> = pages.map_err(|error| {
        Diagnostic::error(format!("cannot write in {}: {error}", folder.display()))
    })?;
    let files: Vec<_> =
        pages.iter().map(|(path, text)| (path.as_path(), text.as_slice())).collect();
    outputs::write(&files, &Inputs::default())
}
