//! Makes the instruction table from iced-x86's, so that start-up has nothing to build.

#[path = "../src/form.rs"]
mod form;
mod from_iced;
mod habits;
mod names;
mod shorthands;

use std::collections::BTreeMap;
use std::path::Path;

use form::{BUCKETS, Encoding, Entry, Form, Place, bucket, flag, kind};
use names::Alias;

/// The forms of each mnemonic.
pub type Table = BTreeMap<String, Vec<Form>>;

fn main() -> std::io::Result<()> {
    let mut table = from_iced::table();
    habits::apply(&mut table);
    shorthands::add(&mut table);
    names::add_narrowed(&mut table);
    for (name, forms) in &mut table {
        forms.sort_by_key(|form| preference(name, form));
        mark_rivals(forms);
    }
    let aliases = names::aliases(&table);
    let out = std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    println!("cargo::rerun-if-changed=build");
    println!("cargo::rerun-if-changed=src/form.rs");
    std::fs::write(Path::new(&out).join("table.rs"), source(&table, &aliases))
}

/// The first form that fits is taken, so shorter ones come first. Ties keep the opcodes' order.
fn preference(name: &str, form: &Form) -> (bool, u32, bool) {
    let is_evex = form.encoding == Encoding::Evex;
    let operand_bytes = form.places.iter().map(|place| match place {
        Place::Imm8 => 1,
        Place::Imm16 => 2,
        Place::Imm32 => 4,
        Place::Imm64 => 8,
        _ => 0,
    });
    let needs_w = match form.encoding {
        Encoding::Legacy => form.operand_size == 8 && !form.has(flag::NO_REX_W),
        Encoding::Vex => form.wide && form.map == 1,
        _ => false,
    };
    let length = operand_bytes.sum::<u32>()
        + u32::from(form.modrm.is_some())
        + u32::from(form.map > 1)
        + u32::from(needs_w);
    let extends_sign = form.accepts.contains(&kind::IMM8_SIGNED);
    let later = if habits::prefers_w1(form) { !form.wide } else { !extends_sign };
    (is_evex != habits::prefers_evex(name), length, later)
}

/// Finds the forms between which the operands alone may not choose.
fn mark_rivals(forms: &mut [Form]) {
    let loosely = |kinds: u64| if kinds & kind::IMMEDIATE != 0 { kind::IMMEDIATE } else { kinds };
    let overlap = |a: &Form, b: &Form| {
        a.count == b.count
            && a.modes & b.modes != 0
            && (0..a.count as usize).all(|i| loosely(a.accepts[i]) & loosely(b.accepts[i]) != 0)
    };
    let sizes = |form: &Form| (form.operand_size, form.address_size, form.memory, form.suffix);
    let all = forms.to_vec();
    for (form, a) in forms.iter_mut().zip(&all) {
        let mut rivals = all.iter().filter(|b| overlap(a, b) && sizes(a) != sizes(b));
        if rivals.clone().next().is_some() {
            form.flags |= flag::RIVALLED;
        }
        if rivals.any(|rival| rival.length != form.length) {
            form.suffix = b"xyz"[form.length as usize];
        }
    }
}

fn source(table: &Table, aliases: &[Alias]) -> String {
    let mut forms: Vec<Form> = Vec::new();
    let mut rows = BTreeMap::new();
    for (name, own) in table {
        rows.insert(name.as_str(), (forms.len(), own.len()));
        forms.extend(own);
    }
    let own = table.keys().map(|name| (name.as_str(), name.as_str(), None));
    let borrowed = aliases.iter().map(|alias| (&*alias.name, &*alias.of, alias.immediate));
    let (mut text, mut entries) = (String::new(), Vec::new());
    let mut buckets = vec![u16::MAX; BUCKETS];
    for (name, of, immediate) in own.chain(borrowed) {
        let free = (bucket(name.as_bytes())..).find(|at| buckets[at % BUCKETS] == u16::MAX);
        buckets[free.expect("the search has no end") % BUCKETS] = narrow(entries.len());
        entries.push(Entry {
            name_start: narrow(text.len()),
            name_length: narrow(name.len()),
            first_form: narrow(rows[of].0),
            form_count: narrow(rows[of].1),
            immediate,
            same_order: names::SAME_ORDER.contains(&of),
            takes_target: table[of].iter().any(|form| form.accepts[0] == kind::TARGET),
        });
        text += name;
    }
    format!(
        "static FORMS: [Form; {}] = {forms:?};\n\
         static ENTRIES: [Entry; {}] = {entries:?};\n\
         static BY_NAME: [u16; BUCKETS] = {buckets:?};\n\
         static NAMES: &str = {text:?};\n\
         static FEATURES: &[&str] = &{:?};\n",
        forms.len(),
        entries.len(),
        *from_iced::FEATURES,
    )
}

fn narrow<T: TryFrom<usize>>(number: usize) -> T {
    T::try_from(number).unwrap_or_else(|_| panic!("{number} outgrows its field in the table"))
}
