//! Directives that change the section, or write to one of their own.

use object::elf::*;
use tenon_core::{Contents, Fill};
use tenon_source::{Diagnostic, Span, shown};

use super::{Table, each};
use crate::assembler::{Assembler, Outcome};
use crate::cursor::{Cursor, is_blank, is_end};
use crate::sections::{ALLOC, CODE, Header, LARGE, MERGE, STRINGS, TLS, WRITE};

pub(super) const TABLE: Table = &[
    (".text", |a, c| standard(a, b".text", c)),
    (".data", |a, c| standard(a, b".data", c)),
    (".bss", |a, c| standard(a, b".bss", c)),
    (".section .section.s .sect .sect.s", |a, c| section(a, false, c)),
    (".pushsection", |a, c| section(a, true, c)),
    (".popsection", pop),
    (".previous", previous),
    (".subsection", subsection),
    (".struct .offset", structure),
    (".attach_to_group", attach_to_group),
    (".linkonce", super::ignore),
    (".ident", identification),
    (".version", version),
];

#[rustfmt::skip]
const FLAG_LETTERS: &[(u8, u64)] = &[
    (b'a', ALLOC), (b'w', WRITE), (b'x', CODE), (b'M', MERGE), (b'S', STRINGS), (b'T', TLS),
    (b'G', SHF_GROUP.0), (b'e', SHF_EXCLUDE.0), (b'o', SHF_LINK_ORDER.0), (b'R', SHF_GNU_RETAIN.0),
    (b'd', SHF_GNU_MBIND.0), (b'l', LARGE), (b'?', 0),
];

#[rustfmt::skip]
const TYPES: &[(&str, SectionType)] = &[
    ("progbits", SHT_PROGBITS), ("nobits", SHT_NOBITS), ("note", SHT_NOTE),
    ("init_array", SHT_INIT_ARRAY), ("fini_array", SHT_FINI_ARRAY),
    ("preinit_array", SHT_PREINIT_ARRAY), ("unwind", SHT_X86_64_UNWIND),
];

fn standard(assembler: &mut Assembler, name: &[u8], cursor: &mut Cursor) -> Outcome {
    assembler.sections.previous = Some(assembler.place());
    assembler.own_section(Header::named(name, 0))?;
    enter_subsection(assembler, cursor)
}

fn subsection(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    assembler.sections.previous = Some(assembler.place());
    enter_subsection(assembler, cursor)
}

fn enter_subsection(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let number = if cursor.at_end() { 0 } else { subsection_number(assembler, cursor)? };
    assembler.go_to((assembler.builder.section(), number));
    Ok(())
}

fn subsection_number(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome<i64> {
    match assembler.absolute(cursor)? {
        number @ 0.. => Ok(number),
        _ => Err(Diagnostic::error("the number of a subsection cannot be negative")),
    }
}

/// .section name ["," flags ["," type] arguments], where `.pushsection` may have a subsection first
fn section(assembler: &mut Assembler, is_push: bool, cursor: &mut Cursor) -> Outcome {
    cursor.peek();
    let start = cursor.at;
    let mut header = Header::named(&section_name(cursor)?, 0);
    header.span = cursor.span_from(start);
    let (mut subsection, mut has_more) = (0, cursor.eat(b','));
    if has_more && is_push && cursor.peek().is_ascii_digit() {
        subsection = subsection_number(assembler, cursor)?;
        has_more = cursor.eat(b',');
    }
    if has_more {
        attributes(assembler, &mut header, cursor)?;
    }
    let place = assembler.place();
    if is_push {
        assembler.sections.stack.push((place, assembler.sections.previous));
    }
    assembler.sections.previous = Some(place);
    assembler.enter_section(header)?;
    assembler.go_to((assembler.builder.section(), subsection));
    Ok(())
}

fn section_name(cursor: &mut Cursor) -> Outcome<Vec<u8>> {
    let name = match cursor.peek() {
        b'"' => cursor.string()?,
        _ => cursor.take_while(|c| !is_blank(c) && !is_end(c) && c != b',').to_vec(),
    };
    if name.is_empty() || name.contains(&0) { Err(cursor.expected("a name")) } else { Ok(name) }
}

fn attributes(assembler: &mut Assembler, header: &mut Header, cursor: &mut Cursor) -> Outcome {
    let letters = cursor.string()?;
    header.flags = flags(&letters, assembler.options.is_i386())?;
    let mut after = *cursor;
    if after.eat(b',') && matches!(after.peek(), b'@' | b'%' | b'"') {
        *cursor = after;
        let is_foreign =
            |&kind: &SectionType| kind == SHT_X86_64_UNWIND && assembler.options.is_i386();
        header.kind = Some(section_type(cursor)?).filter(|kind| !is_foreign(kind));
    }
    if header.flags & MERGE != 0 {
        match assembler.optional_absolute(cursor)?.and_then(|size| u64::try_from(size).ok()) {
            Some(size) => header.entry_size = size,
            None => {
                assembler
                    .warn(header.span, "the flag M needs the size of an entry, and is left out");
                header.flags &= !MERGE;
            }
        }
    }
    if header.flags & SHF_LINK_ORDER.0 != 0 && cursor.eat(b',') && !cursor.eat_word("0") {
        header.key.linked = Some(cursor.name()?.into());
    }
    group(assembler, header, letters.contains(&b'?'), cursor)?;
    header.key.is_retained = header.flags & SHF_GNU_RETAIN.0 != 0;
    numbers(assembler, header, cursor)
}

fn flags(mut letters: &[u8], is_i386: bool) -> Outcome<u64> {
    let mut flags = 0;
    while let Some(&letter) = letters.first() {
        let (flag, length) = match FLAG_LETTERS.iter().find(|row| row.0 == letter) {
            Some(&(_, LARGE)) if is_i386 => None,
            Some(&(_, flag)) => Some((flag, 1)),
            None => leading_number(letters),
        }
        .ok_or_else(|| {
            Diagnostic::error(format!("{} is not a flag of a section", shown(&[letter])))
                .help("the usual ones are a (allocated), w (writable) and x (executable)")
        })?;
        (flags, letters) = (flags | flag, &letters[length..]);
    }
    Ok(flags)
}

/// The number in C's notation that `text` starts with, and its length.
fn leading_number(text: &[u8]) -> Option<(u64, usize)> {
    let (radix, prefix) = match text {
        [b'0', b'x' | b'X', ..] => (16, 2),
        [b'0', ..] => (8, 0),
        _ => (10, 0),
    };
    let length = text[prefix..].iter().take_while(|&&c| char::from(c).is_digit(radix)).count();
    let number = u64::from_str_radix(str::from_utf8(&text[prefix..prefix + length]).ok()?, radix);
    Some((number.ok()?, prefix + length))
}

fn section_type(cursor: &mut Cursor) -> Outcome<SectionType> {
    let start = cursor.at;
    let name = if cursor.eat(b'@') || cursor.eat(b'%') {
        cursor.word().to_vec()
    } else {
        cursor.string()?
    };
    let named = TYPES.iter().find(|row| row.0.as_bytes() == name).map(|row| row.1);
    let numbered =
        || Some(SectionType(leading_number(&name).filter(|n| n.1 == name.len())?.0 as u32));
    named.or_else(numbered).ok_or_else(|| {
        Diagnostic::error(format!("{} is not a type of section", shown(&name)))
            .at(cursor.span_from(start))
    })
}

fn group(
    assembler: &mut Assembler,
    header: &mut Header,
    is_inherited: bool,
    cursor: &mut Cursor,
) -> Outcome {
    let is_grouped = header.flags & SHF_GROUP.0 != 0;
    header.flags &= !SHF_GROUP.0;
    if is_grouped && cursor.eat(b',') {
        header.key.group = Some(section_name(cursor)?);
        let mut after = *cursor;
        header.is_comdat = after.eat(b',') && after.eat_word("comdat");
        if header.is_comdat {
            *cursor = after;
        }
        header.is_comdat |= header.key.name.starts_with(b".gnu.linkonce");
    } else if is_grouped {
        assembler.warn(header.span, "the flag G needs the name of a group, and is left out");
    } else if is_inherited {
        let current = assembler.header();
        (header.key.group, header.is_comdat) = (current.key.group.clone(), current.is_comdat);
    }
    Ok(())
}

/// numbers = ["," memory kind] ["," "unique" "," number]
fn numbers(assembler: &mut Assembler, header: &mut Header, cursor: &mut Cursor) -> Outcome {
    let mut number = |cursor: &mut Cursor| {
        u32::try_from(assembler.absolute(cursor)?)
            .map_err(|_| Diagnostic::error("this number must fit in 32 bits"))
    };
    if header.flags & SHF_GNU_MBIND.0 != 0 {
        if header.flags & ALLOC == 0 {
            return Err(Diagnostic::error("the flag d needs the flag a"));
        }
        let mut after = *cursor;
        if after.eat(b',') && after.peek().is_ascii_digit() {
            *cursor = after;
            header.key.info = number(cursor)?;
        }
    }
    let mut after = *cursor;
    if after.eat(b',') && after.eat_word("unique") {
        *cursor = after;
        cursor.expect(b',')?;
        header.key.unique = Some(number(cursor)?);
    }
    Ok(())
}

fn pop(assembler: &mut Assembler, _: &mut Cursor) -> Outcome {
    match assembler.sections.stack.pop() {
        Some((place, previous)) => {
            assembler.go_to(place);
            assembler.sections.previous = previous;
        }
        None => assembler.warn(Span::default(), "there is no .pushsection for this .popsection"),
    }
    Ok(())
}

fn previous(assembler: &mut Assembler, _: &mut Cursor) -> Outcome {
    match assembler.sections.previous {
        Some(previous) => {
            assembler.sections.previous = Some(assembler.place());
            assembler.go_to(previous);
        }
        None => assembler.warn(Span::default(), "there is no earlier section to go back to"),
    }
    Ok(())
}

/// Starts counting from a number, so that labels name the offsets of a structure's fields.
fn structure(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let offset = if cursor.at_end() { 0 } else { assembler.absolute(cursor)? };
    assembler.sections.previous = Some(assembler.place());
    let scratch =
        assembler.own_section(Header { span: assembler.keyword, ..Header::named(b"*ABS*", 0) })?;
    assembler.builder.options_mut(scratch).contents = Contents::Sparse;
    assembler.sections.scratch = Some(scratch);
    assembler.sections.scratch_origin = Some((assembler.builder.position(), offset));
    Ok(())
}

fn attach_to_group(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let name = section_name(cursor)?;
    match assembler.header().key.group {
        Some(_) => assembler.warn(Span::default(), "this section is in a group already"),
        None => assembler.attach_to_group(name),
    }
    Ok(())
}

fn identification(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let is_first = !std::mem::replace(&mut assembler.sections.has_identification, true);
    assembler.elsewhere(Header::named(b".comment", 0), |assembler| {
        let header = assembler.header();
        (header.flags, header.entry_size) = (MERGE | STRINGS, 1);
        assembler.builder.bytes().extend(is_first.then_some(0));
        each(assembler, cursor, |assembler, cursor| assembler.characters(1, true, cursor))
    })
}

/// Writes a note of type `NT_VERSION`.
fn version(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let mut name = cursor.string()?;
    name.push(0);
    assembler.elsewhere(Header::named(b".note", 0), |assembler| {
        assembler
            .builder
            .bytes()
            .extend([name.len() as u32, 0, 1].into_iter().flat_map(u32::to_le_bytes));
        assembler.builder.emit(&name);
        assembler.align(2, u32::MAX, Fill::ZERO)
    })
}
