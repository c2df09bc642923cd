//! Directives that define symbols or describe them.

use tenon_core::{Definition, Expr, Fill, SymbolId};
use tenon_object::{Binding, Home, SymbolKind, Visibility};
use tenon_source::{Diagnostic, Span, shown};

use super::space::power_of_two;
use super::{Handler, Table, each};
use crate::assembler::{Assembler, Outcome};
use crate::cursor::{Cursor, is_in_name};
use crate::sections::Header;
use crate::symbols::{Assignment, Common, Fate, Special, Version, global_register, mark};

pub(super) const TABLE: Table = &[
    (".set .equ", |a, c| assign(a, Assignment::Set, c)),
    (".equiv", |a, c| assign(a, Assignment::Equiv, c)),
    (".eqv", |a, c| assign(a, Assignment::Eqv, c)),
    (".globl .global .xdef", global),
    (".weak", |a, c| each_name(a, c, |a, c| bind(a, Binding::Weak, c))),
    (".local", |a, c| each_name(a, c, |a, c| bind(a, Binding::Local, c))),
    (".hidden", |a, c| each_name(a, c, |a, c| restrict(a, Visibility::Hidden, c))),
    (".protected", |a, c| each_name(a, c, |a, c| restrict(a, Visibility::Protected, c))),
    (".internal", |a, c| each_name(a, c, |a, c| restrict(a, Visibility::Internal, c))),
    (".extern .xref", super::ignore),
    (".type", kind),
    (".size", size),
    (".comm .common .common.s", |a, c| common(a, Home::Common, c).map(drop)),
    (".largecomm", |a, c| {
        common(a, if a.options.is_i386() { Home::Common } else { Home::LargeCommon }, c).map(drop)
    }),
    (".tls_common", thread_local_common),
    (".lcomm", local_common),
    (".symver", version),
    (".weakref", weak_reference),
];

#[rustfmt::skip]
const KINDS: &[([&str; 3], SymbolKind)] = &[
    (["function", "STT_FUNC", "2"], SymbolKind::Function),
    (["object", "STT_OBJECT", "1"], SymbolKind::Object),
    (["notype", "STT_NOTYPE", "0"], SymbolKind::Unknown),
    (["tls_object", "STT_TLS", "6"], SymbolKind::ThreadLocal),
    (["gnu_indirect_function", "STT_GNU_IFUNC", "10"], SymbolKind::IndirectFunction),
    (["common", "STT_COMMON", "5"], SymbolKind::Object),
    (["gnu_unique_object"; 3], SymbolKind::Object),
];

fn assign(assembler: &mut Assembler, how: Assignment, cursor: &mut Cursor) -> Outcome {
    cursor.peek();
    let start = cursor.at;
    let name = cursor.declared_name()?;
    let span = cursor.span_from(start);
    cursor.expect(b',')?;
    assembler.assign(&name, span, how, cursor)
}

/// Reads one name or more.
fn each_name(assembler: &mut Assembler, cursor: &mut Cursor, read: Handler) -> Outcome {
    if cursor.at_end() { Err(cursor.expected("a name")) } else { each(assembler, cursor, read) }
}

/// This list alone may end in a comma.
fn global(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    each_name(assembler, cursor, |assembler, cursor| match cursor.at_end() {
        true => Ok(()),
        false => bind(assembler, Binding::Global, cursor),
    })
}

fn bind(assembler: &mut Assembler, binding: Binding, cursor: &mut Cursor) -> Outcome {
    let symbol = assembler.named_symbol(cursor)?;
    if binding != Binding::Local && matches!(assembler.special(symbol), Some(Special::Register(_)))
    {
        return Err(global_register());
    }
    if binding != Binding::Local && assembler.has_mark(symbol, mark::SECTION) {
        assembler.warn(Span::default(), "the name of a section cannot be global");
        return Ok(());
    }
    let symbol = &mut assembler.builder.symbols[symbol];
    symbol.marks |= if binding == Binding::Local { mark::LOCAL } else { 0 };
    // Weakness, once given, stays.
    if !matches!(symbol.attributes.binding, Binding::Weak | Binding::Unique) {
        symbol.attributes.binding = binding;
    }
    Ok(())
}

fn restrict(assembler: &mut Assembler, visibility: Visibility, cursor: &mut Cursor) -> Outcome {
    let symbol = assembler.named_symbol(cursor)?;
    assembler.builder.symbols[symbol].attributes.visibility = visibility;
    Ok(())
}

/// .type name [","] ["@" | "%"] kind
fn kind(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let mut symbol = assembler.named_symbol(cursor)?;
    cursor.eat(b',');
    _ = cursor.eat(b'@') || cursor.eat(b'%') || cursor.eat(b'"');
    let (before, word) = (*cursor, cursor.word());
    cursor.eat(b'"');
    let row = KINDS.iter().find(|row| row.0.iter().any(|name| name.as_bytes() == word));
    let &([name, ..], kind) =
        row.ok_or_else(|| before.expected("a type such as @function or @object"))?;
    if name == "common" && !assembler.has_mark(symbol, mark::COMMON) {
        symbol = assembler.claim(symbol, assembler.keyword)?;
        assembler.make_common(symbol, Common { size: 0, alignment: 0, home: Home::Common });
    }
    if kind != SymbolKind::Object && assembler.has_mark(symbol, mark::COMMON) {
        return Err(Diagnostic::error("a common symbol is always an object"));
    }
    let attributes = &mut assembler.builder.symbols[symbol].attributes;
    let old = std::mem::replace(&mut attributes.kind, kind);
    match (old, kind) {
        (SymbolKind::IndirectFunction, SymbolKind::Function)
        | (SymbolKind::ThreadLocal, SymbolKind::Object) => {
            attributes.kind = old;
        }
        _ if name == "gnu_unique_object" => attributes.binding = Binding::Unique,
        (_, SymbolKind::Object) => {}
        _ if attributes.binding == Binding::Unique => attributes.binding = Binding::Local,
        _ => {}
    }
    Ok(())
}

fn size(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let symbol = assembler.named_symbol(cursor)?;
    cursor.expect(b',')?;
    cursor.peek();
    let start = cursor.at;
    let size = assembler.expression(cursor)?;
    let extras = &mut assembler.extras;
    match extras.sizes.insert(symbol, (size, cursor.span_from(start))) {
        Some(_) if size.as_constant().is_some() => _ = extras.earlier_sizes.remove(&symbol),
        Some((earlier, _)) if matches!(earlier.as_constant(), Some(1..)) => {
            extras.earlier_sizes.insert(symbol, earlier);
        }
        _ => {}
    }
    Ok(())
}

fn name_and_size(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome<(SymbolId, u64)> {
    let symbol = assembler.named_symbol(cursor)?;
    cursor.eat(b',');
    let size = assembler.absolute(cursor)?;
    let size =
        u64::try_from(size).map_err(|_| Diagnostic::error(format!("a size cannot be {size}")))?;
    Ok((symbol, size))
}

/// .comm name "," size ["," alignment]
fn common(assembler: &mut Assembler, home: Home, cursor: &mut Cursor) -> Outcome<SymbolId> {
    let (symbol, mut size) = name_and_size(assembler, cursor)?;
    let alignment = assembler.optional_absolute(cursor)?.unwrap_or(0).max(0);
    if assembler.has_mark(symbol, mark::LOCAL) {
        let section = if home == Home::LargeCommon { &b".lbss"[..] } else { b".bss" };
        return assembler.allocate(symbol, size, power_of_two(alignment)?, section);
    }
    let symbol = match assembler.extras.commons.get(&symbol) {
        Some(&Common { size: earlier, .. }) => {
            if earlier != size && earlier != 0 {
                assembler.warn(Span::default(), format!("this symbol keeps its size of {earlier}"));
                size = earlier;
            }
            symbol
        }
        None => assembler.claim(symbol, assembler.keyword)?,
    };
    assembler.make_common(symbol, Common { size, alignment: alignment as u64, home });
    Ok(symbol)
}

fn thread_local_common(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let symbol = common(assembler, Home::Common, cursor)?;
    assembler.builder.symbols[symbol].attributes.kind = SymbolKind::ThreadLocal;
    Ok(())
}

/// .lcomm name "," size, which is aligned as the widest number that it can hold would be
fn local_common(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let (symbol, size) = name_and_size(assembler, cursor)?;
    assembler.allocate(symbol, size, size.clamp(1, 8).ilog2().into(), b".bss").map(drop)
}

/// .symver name "," versioned name ["," ("local" | "hidden" | "remove")]
fn version(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let symbol = assembler.named_symbol(cursor)?;
    cursor.expect(b',')?;
    let is_quoted = cursor.peek() == b'"';
    let start = cursor.at;
    let name = if is_quoted {
        cursor.string()?
    } else {
        cursor.take_while(|c| is_in_name(c) || c == b'@').to_vec()
    };
    let span = cursor.span_from(start);
    if !(1..=3).contains(&name.iter().filter(|&&c| c == b'@').count()) {
        return Err(Diagnostic::error(format!(
            "expected a name with a version, such as {}@V1",
            shown(&name)
        ))
        .at(span));
    }
    let mut fate = None;
    if cursor.eat(b',') {
        let fates = [("local", Fate::Local), ("hidden", Fate::Hidden), ("remove", Fate::Removed)];
        let found = fates.into_iter().find(|fate| cursor.eat_word(fate.0));
        fate = Some(found.ok_or_else(|| cursor.expected("local, hidden or remove"))?.1);
    }
    assembler.extras.versions.push(Version { symbol, name, fate, span });
    Ok(())
}

/// .weakref alias "," target. If only aliases name the target, it is weak.
fn weak_reference(assembler: &mut Assembler, cursor: &mut Cursor) -> Outcome {
    let alias = assembler.named_symbol(cursor)?;
    let alias = assembler.claim(alias, assembler.keyword)?;
    cursor.expect(b',')?;
    let count = assembler.builder.symbols.ids().len();
    let target = assembler.named_symbol(cursor)?;
    let symbols = &mut assembler.builder.symbols;
    symbols[target].marks |= if target.index() >= count { mark::WEAKLY_NAMED } else { 0 };
    symbols[alias].marks |= mark::WEAK_ALIAS;
    symbols[alias].definition = Definition::Equate(Expr::symbol(target));
    Ok(())
}

impl Assembler<'_> {
    fn make_common(&mut self, id: SymbolId, common: Common) {
        self.extras.commons.insert(id, common);
        let symbol = &mut self.builder.symbols[id];
        symbol.marks |= mark::COMMON;
        if symbol.attributes.kind != SymbolKind::ThreadLocal {
            symbol.attributes.kind = SymbolKind::Object;
        }
        if symbol.attributes.binding == Binding::Local {
            symbol.attributes.binding = Binding::Global;
        }
    }

    /// Gives a symbol room after all that the source itself puts in `section`.
    fn allocate(
        &mut self,
        symbol: SymbolId,
        size: u64,
        power: i64,
        section: &[u8],
    ) -> Outcome<SymbolId> {
        let symbol = self.claim(symbol, self.keyword)?;
        let size = Expr::constant(size as i64);
        self.extras.sizes.insert(symbol, (size, self.keyword));
        self.builder.symbols[symbol].attributes.kind = SymbolKind::Object;
        self.elsewhere(Header::named(section, 0), |assembler| {
            assembler.go_to((assembler.builder.section(), 1));
            assembler.align(power, u32::MAX, Fill::ZERO)?;
            assembler.place_label(symbol);
            assembler.reserve(size, 1, Fill::ZERO)
        })?;
        Ok(symbol)
    }
}
