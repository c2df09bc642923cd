//! A file as the page has it, which may differ from the file on disk.
//!
//! It is kept as bytes and edited by lines, so a save keeps the byte-order mark, the line ends and
//! the encoding that the file came with.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::mem;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag};
use tempfile::NamedTempFile;
use tenon_source::{Text, lines};

use crate::encoding::{self, Encoding};
use crate::protocol::Side;

/// After this long, a rough comparison of two texts will do for moving the breakpoints.
const COMPARING_TIME: Duration = Duration::from_millis(100);

pub struct Document {
    pub name: String,
    /// With no byte-order mark, as the assemblers read it.
    pub text: Vec<u8>,
    pub home: Home,
    pub breakpoints: BTreeSet<usize>,
    /// Whether the page has this text already.
    pub is_sent: bool,
    /// The file that the text came from, or was last saved as.
    saved: Vec<u8>,
    /// What another program wrote while the page had changes of its own.
    rival: Option<Vec<u8>>,
    /// What `saved` was before the text was last replaced.
    superseded: Vec<u8>,
    encoding: Encoding,
    /// Whether the file has bytes that its encoding forbids, for which the text has U+FFFD.
    is_damaged: bool,
    /// Whether the text has a byte to a character. An 8-bit file's does, except while it holds a
    /// character that fits no byte: then it is UTF-8, like any other.
    is_narrow: bool,
    /// How often the text has been replaced behind the page's back.
    epoch: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Home {
    Disk,
    /// It can be edited, but has no place to be saved in.
    Example,
    /// It is built in, or lies outside the program's folders, and is only to be read.
    Library,
}

/// Some lines, which take the place of `removed` others. There is one of each at least.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Splice {
    epoch: u64,
    first: usize,
    removed: usize,
    lines: Vec<String>,
    /// Whether these lines were typed before the page had heard of the text that they replace.
    #[serde(default)]
    is_late: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing<'a> {
    name: &'a str,
    home: Home,
    epoch: u64,
    text: Option<Cow<'a, str>>,
    is_changed: bool,
    has_conflict: bool,
    breakpoints: &'a BTreeSet<usize>,
}

impl Document {
    pub fn new(name: String, saved: Vec<u8>, home: Home) -> Document {
        let text = Text::decode(saved.clone()).to_vec();
        let encoding = Encoding::of(&saved);
        Document {
            name,
            home,
            breakpoints: BTreeSet::new(),
            is_sent: false,
            rival: None,
            superseded: Vec::new(),
            encoding,
            is_damaged: encoding.encode(&text) != saved,
            is_narrow: encoding == Encoding::EightBit,
            epoch: 0,
            text,
            saved,
        }
    }

    pub fn standing(&self) -> Standing<'_> {
        Standing {
            name: &self.name,
            home: self.home,
            epoch: self.epoch,
            text: (!self.is_sent).then(|| self.shown(&self.text)),
            is_changed: self.is_changed(),
            has_conflict: self.rival.is_some(),
            breakpoints: &self.breakpoints,
        }
    }

    /// A part of the text as the page has it.
    pub fn shown<'a>(&self, bytes: &'a [u8]) -> Cow<'a, str> {
        if self.is_narrow { encoding::widen(bytes).into() } else { String::from_utf8_lossy(bytes) }
    }

    pub fn is_changed(&self) -> bool {
        *Text::decode(self.saved.clone()) != *self.text
    }

    /// An edit of a text that has since been replaced is passed over. When the page hears of the new
    /// text, it sends the whole of its own as a late edit, and the user chooses between the two.
    pub fn edit(&mut self, Splice { epoch, first, removed, lines, is_late }: Splice) {
        if epoch != self.epoch || self.home == Home::Library {
            return;
        }
        if is_late && self.rival.is_none() {
            self.rival = Some(mem::replace(&mut self.saved, mem::take(&mut self.superseded)));
        }
        if self.is_narrow {
            self.text = encoding::widen(&self.text).into();
        }
        self.splice(first, removed, &lines);
        let narrow =
            (self.encoding == Encoding::EightBit).then(|| encoding::narrow(&self.text)).flatten();
        self.is_narrow = narrow.map(|narrow| self.text = narrow).is_some();
    }

    fn splice(&mut self, first: usize, removed: usize, lines: &[String]) {
        let old = editor_lines(&self.text);
        let gone = old.get(first..first.saturating_add(removed)).unwrap_or_default();
        let (Some(start), Some(end)) = (gone.first(), gone.last()) else { return };
        let line_end = old.get(1).map_or(&b"\n"[..], |second| &self.text[old[0].end..second.start]);
        let new = lines.iter().map(String::as_bytes).collect::<Vec<_>>().join(line_end);
        let gone = self.text.splice(start.start..end.end, new.iter().copied()).collect::<Vec<_>>();
        self.move_breakpoints(first, &gone, &new);
    }

    pub fn toggle_breakpoint(&mut self, line: usize) {
        if !self.breakpoints.remove(&line) && line <= self.text.len() {
            self.breakpoints.insert(line);
        }
    }

    /// Takes in what the disk holds now, unless that would lose the page's changes. Says whether
    /// there was anything new.
    pub fn notice(&mut self, on_disk: Vec<u8>) -> bool {
        if on_disk == self.saved {
            return self.rival.take().is_some();
        }
        if self.is_changed() && *Text::decode(on_disk.clone()) != *self.text {
            self.rival = Some(on_disk);
        } else {
            self.replace(on_disk);
        }
        true
    }

    /// Keeping the page's side gives up only the version that the user was told of.
    pub fn keep(&mut self, side: Side) {
        match self.rival.take() {
            Some(rival) if side == Side::Disk => self.replace(rival),
            Some(rival) => self.saved = rival,
            None => {}
        }
    }

    /// Writes the file whole or not at all, and only if nobody else has changed it.
    pub fn save(&mut self) -> io::Result<()> {
        if self.home != Home::Disk {
            return Err(io::Error::other("it is not one of the program's own files"));
        }
        self.check_characters()?;
        let bytes = self.encoding.encode(&self.text);
        match fs::canonicalize(&self.name) {
            Ok(place) => self.overwrite(&place, &bytes)?,
            // A file that has been deleted is made anew.
            Err(_) => {
                _ = staged(Path::new(&self.name), &bytes, usual_permissions())?
                    .persist_noclobber(&self.name)?
            }
        }
        (self.saved, self.rival, self.is_damaged) = (bytes, None, false);
        Ok(())
    }

    fn overwrite(&mut self, place: &Path, bytes: &[u8]) -> io::Result<()> {
        let permissions = fs::metadata(place)?.permissions();
        if permissions.readonly() {
            return Err(ErrorKind::PermissionDenied.into());
        }
        let temporary = staged(place, bytes, None)?;
        temporary.as_file().set_permissions(permissions)?;
        // The look at the disk comes last, to leave another writer the least time.
        let on_disk = crate::project::read(place)?;
        if on_disk != self.saved {
            self.rival = Some(on_disk);
            return Err(io::Error::other("it has changed on disk"));
        }
        Ok(temporary.persist(place).map(drop)?)
    }

    fn replace(&mut self, saved: Vec<u8>) {
        let new = Document::new(self.name.clone(), saved, self.home);
        let superseded = mem::take(&mut self.saved);
        let old = mem::replace(self, Document { epoch: self.epoch + 1, superseded, ..new });
        self.take_breakpoints(old);
    }

    /// Takes over the breakpoints of an earlier text of the same file.
    pub fn take_breakpoints(&mut self, old: Document) {
        self.breakpoints = old.breakpoints;
        self.move_breakpoints(0, &old.text, &self.text.clone());
    }

    /// Makes each breakpoint follow its line, when the lines `old` from `first` on have become `new`.
    fn move_breakpoints(&mut self, first: usize, old: &[u8], new: &[u8]) {
        if self.breakpoints.is_empty() {
            return;
        }
        let [old, new] = [old, new]
            .map(|text| editor_lines(text).into_iter().map(|line| &text[line]).collect::<Vec<_>>());
        let deadline = Some(Instant::now() + COMPARING_TIME);
        let changes = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
        let follow = |&line: &usize| match line.checked_sub(first) {
            None => Some(line),
            Some(at) if at >= old.len() => Some(line - old.len() + new.len()),
            Some(at) => {
                let change = changes.iter().find(|change| change.old_range().contains(&at))?;
                let (tag, from, to) = change.as_tag_tuple();
                (tag != DiffTag::Delete)
                    .then(|| first + (to.start + at - from.start).min(to.end - 1))
            }
        };
        self.breakpoints = self.breakpoints.iter().filter_map(follow).collect();
    }

    /// Refuses a text that a save would spoil.
    fn check_characters(&self) -> io::Result<()> {
        let is_eight_bit = self.encoding == Encoding::EightBit;
        let fault = |character: char| match character {
            '\u{100}'.. if is_eight_bit => {
                Some(format!("`{character}`, which the file's 8-bit encoding lacks"))
            }
            '\u{FFFD}' if self.is_damaged => Some(format!(
                "`{character}` for bytes that are not valid in the file's encoding; type over it"
            )),
            _ => None,
        };
        for (index, line) in lines(&self.text).enumerate() {
            if let Some(fault) = self.shown(&self.text[line]).chars().find_map(fault) {
                return Err(io::Error::other(format!("line {} has {fault}", index + 1)));
            }
        }
        Ok(())
    }
}

/// To an editor, a last line end is followed by an empty line.
fn editor_lines(text: &[u8]) -> Vec<Range<usize>> {
    let mut all: Vec<_> = lines(text).collect();
    if all.last().is_none_or(|last| last.end < text.len()) {
        all.push(text.len()..text.len());
    }
    all
}

/// Those of any new file, before the umask. A temporary file's would be its owner's alone.
fn usual_permissions() -> Option<Permissions> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    #[cfg(not(unix))]
    None
}

/// A temporary file beside `place`, with these bytes safely in it.
fn staged(
    place: &Path,
    bytes: &[u8],
    permissions: Option<Permissions>,
) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    if let Some(permissions) = permissions {
        builder.permissions(permissions);
    }
    let mut temporary = builder.prefix(".tenon-").tempfile_in(place.parent().unwrap_or(place))?;
    temporary.write_all(bytes)?;
    temporary.as_file().sync_all().map(|()| temporary)
}
