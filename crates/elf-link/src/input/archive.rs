//! Archives, thin or not. Only the index is read until a member is wanted.

use std::path::Path;

use object::archive::{MAGIC, THIN_MAGIC};
use object::read::archive::{ArchiveFile, ArchiveMember, ArchiveOffset};
use tenon_source::Diagnostic;

use super::gather::unreadable;
use super::{ElfFile, FileName, Store};
use crate::{Arch, Fallible};

pub struct Archive<'a> {
    path: &'a Path,
    bytes: &'a [u8],
    file: ArchiveFile<'a>,
}

/// Which member of an archive: where its header is, or, if no index tells that, its number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MemberId {
    At(u64),
    Numbered(u32),
}

/// A symbol's name, and the member that defines it.
type IndexEntry<'a> = (&'a [u8], MemberId);

pub struct Member<'a> {
    pub name: FileName<'a>,
    pub bytes: &'a [u8],
}

pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC) || bytes.starts_with(&THIN_MAGIC)
}

/// The machine of the first member, if that can be told.
pub fn arch(bytes: &[u8]) -> Option<Arch> {
    let first = ArchiveFile::parse(bytes).ok()?.members().next()?.ok()?;
    Some(ElfFile::identify(first.data(bytes).ok()?).ok()?.0)
}

impl<'a> Archive<'a> {
    pub fn parse(path: &'a Path, bytes: &'a [u8]) -> Fallible<Archive<'a>> {
        let file = ArchiveFile::parse(bytes).map_err(|error| damaged(path, error))?;
        Ok(Archive { path, bytes, file })
    }

    /// Each symbol of the index with its member, if there is an index.
    pub fn index(&self) -> Fallible<Option<impl Iterator<Item = Fallible<IndexEntry<'a>>>>> {
        let symbols = self.file.symbols().map_err(|error| damaged(self.path, error))?;
        Ok(symbols.map(|symbols| {
            symbols.map(|symbol| match symbol {
                Ok(symbol) => Ok((symbol.name(), MemberId::At(symbol.offset().0))),
                Err(error) => Err(damaged(self.path, error)),
            })
        }))
    }

    pub fn member_at(&self, offset: u64, store: &'a Store) -> Fallible<Member<'a>> {
        self.open(self.file.member(ArchiveOffset(offset)), store)
    }

    pub fn members(&self, store: &'a Store) -> Fallible<Vec<Member<'a>>> {
        self.file.members().map(|member| self.open(member, store)).collect()
    }

    fn open(
        &self,
        member: object::Result<ArchiveMember<'a>>,
        store: &'a Store,
    ) -> Fallible<Member<'a>> {
        let member = member.map_err(|error| damaged(self.path, error))?;
        let bytes = if member.is_thin() {
            let path = self.path.with_file_name(&*String::from_utf8_lossy(member.name()));
            let help = format!("the thin archive {} names it", self.path.display());
            store.open(&path).map_err(|error| unreadable(&path, &error).help(help))?
        } else {
            member.data(self.bytes).map_err(|error| damaged(self.path, error))?
        };
        Ok(Member { name: FileName { path: self.path, member: Some(member.name()) }, bytes })
    }
}

fn damaged(path: &Path, error: object::Error) -> Diagnostic {
    let cause = error.to_string().to_lowercase();
    Diagnostic::error(format!("{} is a truncated or damaged archive: {cause}", path.display()))
}
