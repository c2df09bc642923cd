//! Assembles texts as a caller of the library does.

use std::io;

use tenon_rules::{Assembly, Context, Host, Options};
use tenon_source::{Diagnostics, Origin, Sources, Text};

/// What `#include` and `$incbin` can find.
const FILES: &[(&str, &[u8])] = &[
    ("lib/cpu.asm", b"#once\n#include \"../size.asm\"\n#ruledef { halt => 0xff`SIZE }\n"),
    ("size.asm", b"\xEF\xBB\xBFSIZE = 8\r\n"),
    ("loop.asm", b"#include \"./loop.asm\"\n"),
    ("a/all.asm", b"#once\n#include \"part.asm\"\n"),
    ("b/all.asm", b"#once\n#include \"part.asm\"\n"),
    ("a/part.asm", b"#once\n#d8 1\n"),
    ("a/twin.asm", b"#once\n#d8 1\n"),
    ("b/part.asm", b"#once\n#d8 2\n"),
    ("bytes.bin", b"\xFF\xFE\x01\x02"),
    ("digits.txt", b"10_01\r\n1\n"),
];

struct Table;

impl Host for Table {
    fn read(&mut self, path: &str) -> io::Result<Text> {
        let file = FILES.iter().find(|file| file.0 == path);
        file.map(|file| Text::exact(file.1)).ok_or(io::ErrorKind::NotFound.into())
    }
}

/// Each error as its line, its message, its notes and its help.
pub type Said = Vec<(usize, String)>;

type Job<T> = fn(&[std::sync::Arc<tenon_source::SourceFile>], Context) -> Option<T>;

fn run<T>(job: Job<T>, texts: &[&[u8]], options: &Options) -> Result<T, Said> {
    let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
    let mut add = |(text, number): (&&[u8], u32)| {
        sources.add(format!("{number}.asm"), Text::decode(text.to_vec()), Origin::Input).unwrap()
    };
    let files: Vec<_> = texts.iter().zip(0..).map(&mut add).collect();
    let context =
        Context { options, host: &mut Table, sources: &mut sources, diagnostics: &mut diagnostics };
    let result = job(&files, context);
    assert_eq!(result.is_none(), diagnostics.has_errors());
    let said = diagnostics.take().into_iter().map(|error| {
        let line = error.span().and_then(|span| sources.line_of(span)).map_or(0, |place| place.1);
        let notes = error.related().iter().map(|label| &label.message).chain(error.helps());
        (line, notes.fold(error.message().to_owned(), |all, note| format!("{all}; {note}")))
    });
    result.ok_or_else(|| said.collect())
}

pub fn assemble(texts: &[&[u8]], options: &Options) -> Result<Assembly, Said> {
    run(tenon_rules::assemble, texts, options)
}

pub fn bytes(text: &str) -> Result<Vec<u8>, Said> {
    assemble(&[text.as_bytes()], &Options::default()).map(|assembly| assembly.output.bytes)
}

pub fn object(text: &str) -> Result<Vec<u8>, Said> {
    run(tenon_rules::assemble_object, &[text.as_bytes()], &Options::default())
}

pub fn link(objects: &[&[u8]]) -> Result<Vec<u8>, Said> {
    assemble(objects, &Options { links: true, ..Options::default() }).map(|it| it.output.bytes)
}
