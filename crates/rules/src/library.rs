//! The files that `<std>/` names.

pub(crate) const PREFIX: &str = "<std>/";

/// Each file's path after the prefix, and its text.
const FILES: &[(&str, &str)] = &[];

pub(crate) fn find(path: &str) -> Option<&'static str> {
    FILES.iter().find(|file| file.0 == path).map(|file| file.1)
}

pub(crate) fn paths() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|file| file.0)
}
