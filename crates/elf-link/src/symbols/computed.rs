//! The symbols that no file defines: those that scripts assign, and those that name a part of the
//! output, such as `_end` and `__start_NAME`. The layout gives them their values.

use std::sync::atomic::Ordering::Relaxed;

use super::assigned::{classify_assigned, define_assigned};
use super::{Definition, Marks, Rank, SymbolId, claim};
use crate::layout::Value;
use crate::sections::SectionId;
use crate::tables::Table;
use crate::{Kind, Link, NONE};

pub struct Computed<'a> {
    pub id: SymbolId,
    /// A script's symbol has none.
    pub anchor: Option<Anchor<'a>>,
    /// The object's definition that a script's replaces. The script
    /// sees that one until its own assignment.
    pub replaced: Option<(u32, u32)>,
    /// The sections that stay if the symbol is used.
    pub keeps: Vec<SectionId>,
    pub value: Value,
}

#[derive(Clone, Copy)]
pub enum Anchor<'a> {
    Headers,
    CodeEnd,
    DataEnd,
    BssStart,
    End,
    SectionStart(&'a [u8]),
    SectionEnd(&'a [u8]),
    Table(Table),
    /// The end of the relocations that a static program applies to itself.
    StartUpRelocationsEnd,
    TlsModule,
}

const VISIBLE: &[(&str, Anchor)] = &[
    ("__executable_start", Anchor::Headers),
    ("etext", Anchor::CodeEnd),
    ("_etext", Anchor::CodeEnd),
    ("__etext", Anchor::CodeEnd),
    ("edata", Anchor::DataEnd),
    ("_edata", Anchor::DataEnd),
    ("__bss_start", Anchor::BssStart),
    ("end", Anchor::End),
    ("_end", Anchor::End),
];

const HIDDEN: &[(&str, Anchor)] = &[
    ("__ehdr_start", Anchor::Headers),
    ("__dso_handle", Anchor::Headers),
    ("__tdata_start", Anchor::SectionStart(b".tdata")),
    ("_GLOBAL_OFFSET_TABLE_", Anchor::Table(Table::GotPlt)),
    ("_TLS_MODULE_BASE_", Anchor::TlsModule),
    ("__preinit_array_start", Anchor::SectionStart(b".preinit_array")),
    ("__preinit_array_end", Anchor::SectionEnd(b".preinit_array")),
    ("__init_array_start", Anchor::SectionStart(b".init_array")),
    ("__init_array_end", Anchor::SectionEnd(b".init_array")),
    ("__fini_array_start", Anchor::SectionStart(b".fini_array")),
    ("__fini_array_end", Anchor::SectionEnd(b".fini_array")),
    ("__rela_iplt_start", Anchor::Table(Table::PltRelocations)),
    ("__rela_iplt_end", Anchor::StartUpRelocationsEnd),
    ("__rel_iplt_start", Anchor::Table(Table::PltRelocations)),
    ("__rel_iplt_end", Anchor::StartUpRelocationsEnd),
];

pub fn define_computed(link: &mut Link) {
    let active = define_assigned(link);
    if link.options.kind == Kind::Relocatable {
        return classify_assigned(link, &active);
    }
    // Tools look for these in any program with the usual layout.
    if !link.script.has_sections && !link.options.is_shared() {
        for name in ["__bss_start", "_edata", "_end"] {
            let id = link.symbols.add(name.as_bytes());
            link.symbols[id].mark(Marks::REFERENCED);
        }
    }
    for &(name, anchor) in VISIBLE {
        provide(link, name.as_bytes(), anchor, Marks::empty());
    }
    for &(name, anchor) in HIDDEN {
        let tls = if matches!(anchor, Anchor::TlsModule) { Marks::TLS } else { Marks::empty() };
        provide(link, name.as_bytes(), anchor, Marks::HIDDEN | tls);
    }
    if link.is_dynamic {
        let id = link.symbols.add(b"_DYNAMIC");
        link.symbols[id].mark(Marks::REFERENCED);
        provide(link, b"_DYNAMIC", Anchor::Table(Table::Dynamic), Marks::HIDDEN);
    }
    if link.options.eh_frame_header {
        provide(link, b"__GNU_EH_FRAME_HDR", Anchor::Table(Table::FrameIndex), Marks::HIDDEN);
    }
    define_section_bounds(link);
    classify_assigned(link, &active);
}

/// `__start_NAME` and `__stop_NAME`, for each section whose name could be a C identifier.
fn define_section_bounds(link: &mut Link) {
    let mut sections: Vec<_> = (0..)
        .zip(&link.objects)
        .flat_map(|(file, object)| {
            let named = object.contents.named_as_in_c.iter();
            named.map(move |&index| {
                (object.sections()[index as usize].name, Some(SectionId { file, index }))
            })
        })
        .collect();
    sections.extend(link.script.rules().map(|rule| (rule.name.as_bytes(), None)));
    sections.sort_by_key(|&(name, _)| name);
    let options = link.options;
    let visibility = options.bounds_visibility.map_or(Marks::PROTECTED, Marks::of_visibility);
    for group in sections.chunk_by(|one, other| one.0 == other.0) {
        let name = group[0].0;
        for (prefix, anchor) in
            [("__start_", Anchor::SectionStart(name)), ("__stop_", Anchor::SectionEnd(name))]
        {
            if let Some(computed) =
                provide(link, &[prefix.as_bytes(), name].concat(), anchor, visibility)
                && !options.collects_named_sections
            {
                computed.keeps = group.iter().filter_map(|&(_, id)| id).collect();
            }
        }
    }
}

/// The symbol of this name, if something uses it and the output has no definition yet.
pub(super) fn wanted(link: &Link, name: &[u8]) -> Option<SymbolId> {
    link.symbols.get(name).filter(|&id| {
        let symbol = &link.symbols[id];
        match symbol.definition() {
            Definition::None => symbol.marks().intersects(Marks::REFERENCED | Marks::IN_LIBRARY),
            Definition::Library(..) => symbol.marks().contains(Marks::REFERENCED),
            _ => false,
        }
    })
}

fn provide<'l, 'a>(
    link: &'l mut Link<'a>,
    name: &[u8],
    anchor: Anchor<'a>,
    marks: Marks,
) -> Option<&'l mut Computed<'a>> {
    let id = wanted(link, name)?;
    define(link, id, Some(anchor), marks);
    link.computed.last_mut()
}

pub(super) fn define<'a>(
    link: &mut Link<'a>,
    id: SymbolId,
    anchor: Option<Anchor<'a>>,
    marks: Marks,
) {
    let symbol = &mut link.symbols[id];
    symbol.mark(marks);
    let replaced = match symbol.definition() {
        Definition::Computed(_) => return,
        Definition::Object(file, index) => Some((file, index)),
        _ => None,
    };
    *symbol.marks.get_mut() &=
        !(Marks::ABSOLUTE | Marks::IFUNC | Marks::TYPE).bits() | marks.bits();
    symbol.claim.store(claim(Rank::Computed, 0, link.computed.len() as u32), Relaxed);
    symbol.section = NONE;
    link.computed.push(Computed {
        id,
        anchor,
        replaced,
        keeps: Vec::new(),
        value: Value::default(),
    });
}
