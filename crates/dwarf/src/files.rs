//! The tables of folders and files in a line table's header.

use std::collections::BTreeMap;

use foldhash::HashMap;
use gimli::constants::*;
use tenon_core::SectionId;
use tenon_source::{Diagnostic, shown};

use crate::Format;
use crate::writer::Writer;

#[derive(Default)]
pub struct Files {
    /// Folder 0 is the one that the compiler ran in, and may be left unsaid.
    first_folder: Option<Vec<u8>>,
    later_folders: Vec<Vec<u8>>,
    folder_numbers: HashMap<Vec<u8>, u32>,
    files: BTreeMap<u32, File>,
}

#[derive(Clone, Default, PartialEq)]
struct File {
    name: Vec<u8>,
    folder: u32,
    md5: [u8; 16],
}

/// A path's folder, with its last slash, and its name. A file in the root has no folder.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    let slash = path.iter().rposition(|&c| c == b'/').filter(|&slash| slash > 0);
    path.split_at(slash.map_or(0, |slash| slash + 1))
}

impl Files {
    #[inline]
    pub fn has(&self, number: u32) -> bool {
        self.files.contains_key(&number)
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Gives a file its number. File 0 is the main one, and its folder is the compiler's.
    pub fn assign(
        &mut self,
        number: u32,
        folder: Option<&[u8]>,
        path: &[u8],
        md5: [u8; 16],
        working_folder: &[u8],
    ) -> Result<(), Diagnostic> {
        let (own_folder, name) = match (folder, split(path)) {
            (Some(folder), _) if number != 0 => (folder, path),
            (Some(folder), (b"", name)) => (folder, name),
            (_, parts) => parts,
        };
        if let Some(taken) = self.files.get(&number) {
            let same_folder = own_folder.is_empty()
                || self.folder(taken.folder).is_none_or(|known| known == trimmed(own_folder));
            if taken.name == name && same_folder && (md5 == [0; 16] || md5 == taken.md5) {
                return Ok(());
            }
            return Err(Diagnostic::error(format!(
                "file {number} is already {}",
                shown(&taken.name)
            )));
        }
        let is_new =
            !own_folder.is_empty() && !self.folder_numbers.contains_key(trimmed(own_folder));
        if number == 0 && self.first_folder.is_none() && is_new {
            let first = trimmed(folder.unwrap_or(working_folder));
            if !first.is_empty() && !self.folder_numbers.contains_key(first) {
                self.first_folder = Some(first.to_vec());
                self.folder_numbers.insert(first.to_vec(), 0);
            }
        }
        let folder = self.folder_number(own_folder);
        self.files.insert(number, File { name: name.to_vec(), folder, md5 });
        Ok(())
    }

    /// Gives the next free number to a file that the assembler itself read.
    pub(crate) fn add(&mut self, path: &[u8]) -> u32 {
        let (folder, name) = split(path);
        let file = File { name: name.to_vec(), folder: self.folder_number(folder), md5: [0; 16] };
        let number = self.count().max(1);
        self.files.insert(number, file);
        number
    }

    fn count(&self) -> u32 {
        self.files.last_key_value().map_or(0, |(number, _)| number.saturating_add(1))
    }

    fn folder(&self, number: u32) -> Option<&[u8]> {
        match number {
            0 => self.first_folder.as_deref(),
            _ => Some(&self.later_folders[number as usize - 1]),
        }
    }

    fn folder_number(&mut self, folder: &[u8]) -> u32 {
        let folder = trimmed(folder);
        if folder.is_empty() {
            return 0;
        }
        *self.folder_numbers.entry(folder.to_vec()).or_insert_with(|| {
            self.later_folders.push(folder.to_vec());
            self.later_folders.len() as u32
        })
    }

    /// The path of the main file.
    pub(crate) fn main_path(&self, format: &Format) -> Vec<u8> {
        let first = self.files.range(u32::from(format.version < 5)..).next();
        match first.map(|(_, file)| file) {
            Some(file) if file.folder != 0 => {
                let folder = format.remap(self.folder(file.folder).unwrap_or_default());
                [&folder, &b"/"[..], &file.name].concat()
            }
            Some(file) => file.name.clone(),
            None => Vec::new(),
        }
    }

    /// Whether the tables put anything in `.debug_line_str`.
    pub fn have_strings(&self, format: &Format) -> bool {
        format.version >= 5 && !self.is_empty()
    }

    pub(crate) fn write(
        &self,
        out: &mut Writer,
        format: &Format,
        strings: Option<SectionId>,
    ) -> Result<(), Diagnostic> {
        if let Some(gap) = (1..self.count()).find(|&number| !self.has(number)) {
            return Err(Diagnostic::error(format!("no .file gives the number {gap} to a file")));
        }
        if format.version >= 5 {
            self.write_described(out, format, strings);
            return Ok(());
        }
        self.later_folders.iter().for_each(|folder| out.string(&format.remap(folder)));
        out.byte(0);
        for (_, file) in self.files.range(1..) {
            out.string(&file.name);
            // The time and the size are not known.
            [file.folder, 0, 0].into_iter().for_each(|number| out.uleb(number));
        }
        out.byte(0);
        Ok(())
    }

    /// The tables of DWARF 5, each after a description of its columns.
    fn write_described(&self, out: &mut Writer, format: &Format, strings: Option<SectionId>) {
        let has_md5 = self.files.values().any(|file| file.md5[0] != 0);
        let columns = [
            (DW_LNCT_path, DW_FORM_line_strp),
            (DW_LNCT_directory_index, DW_FORM_udata),
            (DW_LNCT_MD5, DW_FORM_data16),
        ];
        let describe = |out: &mut Writer, count: u8, rows: usize| {
            out.byte(count);
            for (content, form) in &columns[..count.into()] {
                out.uleb(content.0);
                out.uleb(form.0);
            }
            out.uleb(rows as u64);
        };
        let Some(strings) = strings else {
            describe(out, 1, 0);
            return describe(out, 2, 0);
        };
        describe(out, 1, 1 + self.later_folders.len());
        out.string_in(strings, &format.remap(self.folder(0).unwrap_or(format.folder)));
        for folder in &self.later_folders {
            out.string_in(strings, &format.remap(folder));
        }
        describe(out, 2 + u8::from(has_md5), self.count() as usize);
        let section = out.0.section();
        for (&number, file) in &self.files {
            out.enter(strings);
            let name = out.0.position();
            out.string(&file.name);
            out.enter(section);
            // File 1 stands in for a file 0 that was not given.
            for _ in 0..1 + usize::from(number == 1 && !self.has(0)) {
                out.address(name, 4);
                out.uleb(file.folder);
                if has_md5 {
                    out.0.emit(&file.md5);
                }
            }
        }
    }
}

fn trimmed(folder: &[u8]) -> &[u8] {
    folder.strip_suffix(b"/").unwrap_or(folder)
}
