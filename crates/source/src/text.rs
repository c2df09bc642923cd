//! Source as bytes, however it was saved, and its lines.

use std::fs::File;
use std::io;
use std::ops::{Deref, Range};

/// The bytes of a source, wherever they live: in a vector, a mapped file or the binary itself.
pub struct Text(Box<dyn AsRef<[u8]> + Send + Sync>);

impl Text {
    /// Takes a file as it was saved. Text with a byte-order mark becomes UTF-8 without one.
    pub fn decode(saved: impl AsRef<[u8]> + Send + Sync + 'static) -> Text {
        match encoding_rs::Encoding::for_bom(saved.as_ref()) {
            Some((encoding, _)) => Text::exact(encoding.decode(saved.as_ref()).0.into_owned()),
            None => Text::exact(saved),
        }
    }

    /// Takes bytes as they are.
    pub fn exact(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Text {
        Text(Box::new(bytes))
    }

    /// Takes the bytes of an open file without copying them.
    #[allow(unsafe_code, reason = "the standard library maps no files")]
    pub fn mapped(file: &File) -> io::Result<Text> {
        // SAFETY: the map is only read. As with other compilers and linkers, nothing guards against
        // another process that rewrites a large input while it is in use.
        unsafe { memmap2::Mmap::map(file) }.map(Text::exact)
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

impl AsRef<[u8]> for Text {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// Where each line of `text` lies, without its end, which is LF, CRLF or CR.
pub fn lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = next;
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let end = start + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        next = end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 };
        Some(start..end)
    })
}
