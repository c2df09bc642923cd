//! Opens the libraries that the input libraries need and the command line does not name.
//!
//! They will be in the process, so the program must export what they use. One that is not found is
//! no error, since it may be there when the program runs.

use std::path::{Path, PathBuf};

use super::{FileName, Library, Store};
use crate::{Arch, Options};

/// Those that the needed `libraries` bring with them, directly or not.
pub fn open_dependencies<'a>(
    libraries: &[Library<'a>],
    arch: Arch,
    options: &Options,
    store: &'a Store,
) -> Vec<Library<'a>> {
    let mut found: Vec<Library> = Vec::new();
    let mut names: Vec<_> =
        libraries.iter().filter(|one| one.is_needed).map(|one| one.soname).collect();
    let mut next = 0;
    while let Some(&name) = names.get(next) {
        next += 1;
        let Some(user) = libraries.iter().chain(&found).find(|one| one.soname == name) else {
            continue;
        };
        let mut opened = Vec::new();
        for &need in &user.needs {
            if !names.contains(&need) {
                names.push(need);
                if libraries.iter().all(|one| one.soname != need) {
                    opened.extend(open(need, &folders(user, arch, options), arch, store));
                }
            }
        }
        found.extend(opened);
    }
    found
}

fn folders(user: &Library, arch: Arch, options: &Options) -> Vec<PathBuf> {
    let home = user.name.path.parent().filter(|&home| home != "").unwrap_or(Path::new("."));
    let own = String::from_utf8_lossy(user.run_path).replace("${ORIGIN}", "$ORIGIN");
    let own = own.replace("$ORIGIN", &home.to_string_lossy());
    let at_run_time = options.run_paths.iter().chain([&own]).flat_map(|list| list.split(':'));
    (options.dependency_folders.iter().cloned())
        .chain(at_run_time.filter(|folder| !folder.is_empty()).map(PathBuf::from))
        .chain(options.folders(&[], arch))
        .collect()
}

fn open<'a>(
    soname: &'a [u8],
    folders: &[PathBuf],
    arch: Arch,
    store: &'a Store,
) -> Option<Library<'a>> {
    let wanted = Path::new(str::from_utf8(soname).ok()?);
    folders.iter().map(|folder| folder.join(wanted)).filter(|path| path.is_file()).find_map(
        |path| {
            let bytes = store.open(&path).ok()?;
            let name = FileName { path: store.keep_path(&path)?, member: None };
            let mut library =
                Library::read(name, name.parse(bytes, arch, store).ok()?, wanted, store).ok()?;
            library.soname = soname;
            Some(library)
        },
    )
}
