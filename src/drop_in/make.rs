//! Names of files as they are written in a rule for make.

use std::path::Path;

pub fn escaped(path: &Path) -> Vec<u8> {
    let escape = |c: u8| match c {
        b' ' | b'\t' | b'#' | b':' => Some(b'\\'),
        b'$' => Some(b'$'),
        _ => None,
    };
    path.as_os_str()
        .as_encoded_bytes()
        .iter()
        .flat_map(|&c| escape(c).into_iter().chain([c]))
        .collect()
}
