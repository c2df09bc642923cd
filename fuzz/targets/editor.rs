//! What editors ask about broken text in each language, and `tenon.toml`.
#![no_main]

use std::path::Path;

use tenon_driver::editor::{Analysis, Language};
use tenon_driver::{Options, PROJECT_FILE};
use tenon_fuzz::{Choices, Memory, in_session, render};

tenon_fuzz::text_target!(read);

fn read(mut choices: Choices, text: &[u8]) {
    let (name, likely) = choices.among(&[
        (PROJECT_FILE, None),
        ("input.sic", None),
        ("input.s", None),
        ("input.nasm", None),
        ("input.asm", Some(Language::Hack)),
        ("input.asm", Some(Language::Rules)),
        ("input.ic", None),
    ]);
    let options = &Options { reads_project: true, ..Options::default() };
    let files = [(name, text), ("main.asm", b"")];
    if name == PROJECT_FILE {
        in_session(options, &files, |session| session.open(Path::new("src/main.asm")));
    } else {
        ask(Path::new(name), options, likely, &mut Memory(&files));
    }
}

fn ask(path: &Path, options: &Options, likely: Option<Language>, files: &mut Memory) {
    let analysis = Analysis::new(path, options, likely, files);
    render(&analysis.diagnostics, &analysis.sources);
    let Some(index) = analysis.index() else { return };
    index.outline(0);
    let length = index.files().next().map_or(0, |file| file.text.len());
    let mut end = 0;
    for (token, _) in index.tokens(0) {
        let range = &token.range;
        assert!(end <= range.start && range.end <= length, "tokens are in order, and in the text");
        end = range.end;
    }
    for offset in [length / 3, length / 2, length] {
        index.definitions(0, offset);
        index.references(0, offset);
        if analysis.renamable(0, offset).is_ok() {
            _ = analysis.places_to_rename(&[(0, offset)]);
        }
        index.complete(0, offset, 5);
        analysis.hover(0, offset, files);
    }
}
