//! A library is a folder of object files and sources. Its members are read only if a name is missing.

use std::path::Path;

use tenon_object::Module;
use tenon_source::{Diagnostic, Span};

use super::{TOOLCHAIN, module};
use crate::files::unreadable;
use crate::{Input, Session};

/// Adds to `modules` the members that they need. Gives the whole of each object file among them.
pub(super) fn search(session: &mut Session, modules: &mut Vec<Module>) -> Option<Vec<Span>> {
    let mut paths = Vec::new();
    for folder in &session.flags.library_folders {
        let listed = session.files.list(folder).map_err(|error| unreadable(folder, &error));
        paths.extend(session.diagnostics.report(listed)?);
    }
    if paths.is_empty() || tenon_link::unresolved(modules).is_empty() {
        return Some(Vec::new());
    }
    let (mut library, mut notes, mut broken) = (Vec::new(), Vec::new(), Vec::new());
    for path in paths {
        let Some(is_object) = is_object(&path) else { continue };
        // What is wrong with a member matters only if it is taken.
        let said = std::mem::take(&mut session.diagnostics);
        let input = session.open_source(&path).map(|file| Input {
            file,
            is_object,
            options: session.options.clone(),
            toolchain: &TOOLCHAIN,
        });
        let member = input.as_ref().and_then(|input| module(session, input));
        let own = std::mem::replace(&mut session.diagnostics, said);
        let (Some(Input { file, .. }), Some(member)) = (input, member) else {
            broken.push(path);
            continue;
        };
        library.push(member);
        notes.push((own, is_object.then(|| file.span(0..file.text.len()))));
    }
    let mut objects = Vec::new();
    for index in tenon_link::search(modules, &library) {
        let (own, object) = std::mem::take(&mut notes[index]);
        session.diagnostics.append(own);
        objects.extend(object);
        let mut member = library[index].clone();
        // SicTools gives every section an entry point, and a program does not start in a library.
        member.sections.iter_mut().for_each(|section| section.sic.entry = None);
        modules.push(member);
    }
    // They may be why a name is not found.
    if !tenon_link::unresolved(modules).is_empty() {
        for name in broken.iter().map(|path| path.display()) {
            let warning = Diagnostic::warning(format!("{name} has errors, and was not searched"));
            session.diagnostics.push(warning.help(format!("`tenon check {name}` shows them")));
        }
    }
    Some(objects)
}

/// Nothing for a file that is no member.
fn is_object(path: &Path) -> Option<bool> {
    let extension = path.extension()?;
    let is_among = |known: &[&str]| known.iter().any(|&it| extension.eq_ignore_ascii_case(it));
    let is_source = is_among(TOOLCHAIN.source_extensions) || is_among(&["asm"]);
    (is_source || is_among(TOOLCHAIN.object_extensions)).then_some(!is_source)
}
