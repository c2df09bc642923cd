//! The program properties of `.note.gnu.property`: which features of the processor the code can work
//! with, uses and needs. A property's number says how the objects' values are combined.

use std::collections::BTreeMap;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader32, FileHeader64, GnuPropertyType};
use object::read::elf::{FileHeader, NoteIterator};
use tenon_source::{Diagnostic, Diagnostics};

use crate::input::Object;
use crate::{Arch, Link};

const FEATURES: u32 = elf::GNU_PROPERTY_X86_FEATURE_1_AND.0;
/// The feature that promises `endbr` at every target of an indirect branch.
const BRANCH_TRACKING: u64 = elf::GNU_PROPERTY_X86_FEATURE_1_IBT as u64;
/// The one that promises that every `ret` goes back to its `call`.
const SHADOW_STACK: u64 = elf::GNU_PROPERTY_X86_FEATURE_1_SHSTK as u64;

/// The value of each property, in the order of their numbers.
pub type Properties = BTreeMap<u32, u64>;

/// It comes before the PLT is sized, whose form depends on the features.
pub fn merge_properties(link: &mut Link, diagnostics: &mut Diagnostics) {
    let mut merged = None;
    for object in link.objects.iter().filter(|object| object.file.is_some()) {
        let own = match link.arch {
            Arch::X86_64 => read::<FileHeader64<LE>>(object, 8),
            Arch::I386 => read::<FileHeader32<LE>>(object, 4),
        };
        report_missing(link, object, &own, diagnostics);
        match &mut merged {
            None => merged = Some(own),
            Some(merged) => combine(merged, own),
        }
    }
    let (mut merged, options) = (merged.unwrap_or_default(), link.options);
    *merged.entry(FEATURES).or_default() |= u64::from(options.forced_features);
    *merged.entry(elf::GNU_PROPERTY_X86_ISA_1_NEEDED.0).or_default() |=
        u64::from(options.needed_levels);
    link.tables.tracks_branches = options.tracked_plt || merged[&FEATURES] & BRANCH_TRACKING != 0;
    link.tables.properties = merged;
}

/// One that an object does not state is left out, so it promises nothing.
fn read<Elf: FileHeader<Endian = LE>>(object: &Object, alignment: Elf::Word) -> Properties {
    let mut found = Properties::new();
    let sections = object.contents.properties.iter();
    let notes = sections.flat_map(|data| NoteIterator::<Elf>::new(LE, alignment, data)).flatten();
    for property in notes.flatten().filter_map(|note| note.gnu_properties(LE)).flatten().flatten() {
        let value =
            property.pr_data().iter().rev().fold(0, |value, &it| value << 8 | u64::from(it));
        *found.entry(property.pr_type().0).or_default() |= value;
    }
    found
}

/// Whether a bit is set only if it is in all objects.
fn is_shared_by_all(kind: GnuPropertyType) -> bool {
    kind.is_uint32_and() || kind.is_x86_uint32_and()
}

fn combine(merged: &mut Properties, own: Properties) {
    let needs_all = |kind| is_shared_by_all(kind) || kind.is_x86_uint32_or_and();
    merged.retain(|&kind, _| !needs_all(GnuPropertyType(kind)) || own.contains_key(&kind));
    for (number, value) in own {
        match (GnuPropertyType(number), merged.get_mut(&number)) {
            (kind, None) if needs_all(kind) => {}
            (_, None) => _ = merged.insert(number, value),
            (elf::GNU_PROPERTY_STACK_SIZE, Some(known)) => *known = value.max(*known),
            (kind, Some(known)) if is_shared_by_all(kind) => *known &= value,
            (_, Some(known)) => *known |= value,
        }
    }
}

/// `-z cet-report`, for the features that no flag forces.
fn report_missing(link: &Link, object: &Object, own: &Properties, diagnostics: &mut Diagnostics) {
    let Some(severity) = link.options.unprotected_input else { return };
    let features = own.get(&FEATURES).unwrap_or(&0) | u64::from(link.options.forced_features);
    let missing = match !features & (BRANCH_TRACKING | SHADOW_STACK) {
        0 => return,
        BRANCH_TRACKING => "IBT",
        SHADOW_STACK => "SHSTK",
        _ => "IBT or SHSTK",
    };
    let report = Diagnostic::new(severity, format!("{} is not marked for {missing}", object.name));
    diagnostics.push(report.help("compile it with -fcf-protection"));
}

/// The contents of the output's note. A property with no known rule is left out.
pub(super) fn describe(link: &Link) -> Vec<u8> {
    let (word, mut bytes) = (link.arch.word_size() as usize, Vec::new());
    let breaks_returns = !link.tables.ifuncs.is_empty() && link.plt_form().has_returning_ifuncs();
    for (&number, &value) in &link.tables.properties {
        let value =
            if number == FEATURES && breaks_returns { value & !SHADOW_STACK } else { value };
        let size = match GnuPropertyType(number) {
            elf::GNU_PROPERTY_STACK_SIZE => word,
            elf::GNU_PROPERTY_NO_COPY_ON_PROTECTED => 0,
            // Here a zero says that no object uses any feature, where absence says nothing.
            kind if kind.is_x86_uint32_or_and() => 4,
            _ if value == 0 => continue,
            kind if is_shared_by_all(kind) || kind.is_uint32_or() || kind.is_x86_uint32_or() => 4,
            _ => continue,
        };
        bytes.extend([number, size as u32].map(u32::to_le_bytes).as_flattened());
        bytes.extend(&value.to_le_bytes()[..size]);
        bytes.resize(bytes.len().next_multiple_of(word), 0);
    }
    bytes
}
