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
    let Some((_, rest)) = uri.split_once(':').filter(|it| it.0.eq_ignore_ascii_case("file")) else {
        return Path::new(NOWHERE).join(decoded(uri).replace(['/', '\\', ':'], "_"));
    };
    let rest = rest.split(['?', '#']).next().unwrap_or(rest);
    let local = rest.strip_prefix("//").and_then(|rest| {
        let (host, path) = rest.split_at(rest.find('/')?);
        (host.is_empty() || host.eq_ignore_ascii_case("localhost")).then_some(path)
    });
    let path = decoded(local.unwrap_or(rest));
    let has_drive = cfg!(windows) && path.as_bytes().get(2) == Some(&b':');
    normalised(Path::new(if has_drive { &path[1..] } else { &path }))
}

pub fn of_path(path: &Path) -> String {
    let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let start = match path.as_bytes() {
        // On Windows, a host's name follows.
        [b'/', b'/', ..] => "",
        [b'/', ..] => "//",
        _ => "///",
    };
    format!("file:{start}{}", percent_encode(path.as_bytes(), ESCAPED))
}
