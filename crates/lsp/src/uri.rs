//! Between paths and `file:` URIs.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use tenon_driver::normalised;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Where the buffers that are no files are taken to be. Nothing lies beside them.
const NOWHERE: &str = "/<buffers>";

pub fn to_path(uri: &str) -> PathBuf {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy();
    let Some(rest) = uri.strip_prefix("file:") else {
        return Path::new(NOWHERE).join(decoded(uri).replace(['/', '\\', ':'], "_"));
    };
    let local = rest.strip_prefix("//localhost").or(rest.strip_prefix("//"));
    let path = decoded(local.filter(|path| path.starts_with('/')).unwrap_or(rest));
    let has_drive = cfg!(windows) && path.as_bytes().get(2) == Some(&b':');
    normalised(Path::new(if has_drive { &path[1..] } else { &path }))
}

pub fn of_path(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let slash = if path.starts_with('/') { "" } else { "/" };
    format!("file://{slash}{}", percent_encode(path.as_bytes(), ESCAPED))
}
