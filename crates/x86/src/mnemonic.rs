//! Finds a mnemonic's forms in the table that the build script made.

use crate::form::Encoding::*;
use crate::form::Place::*;
use crate::form::{BUCKETS, Entry, Form, bucket};

include!(concat!(env!("OUT_DIR"), "/table.rs"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mnemonic(&'static Entry);

impl Form {
    /// The features that a processor needs for it, by iced-x86's names.
    pub fn needs(&self) -> impl Iterator<Item = &'static str> {
        FEATURES[usize::from(self.features)].split(' ')
    }
}

impl Mnemonic {
    /// The mnemonic with this name, which is in lower case.
    #[inline]
    pub fn find(name: &[u8]) -> Option<Mnemonic> {
        let mut at = bucket(name);
        loop {
            let mnemonic = Mnemonic(ENTRIES.get(usize::from(BY_NAME[at]))?);
            let start = usize::from(mnemonic.0.name_start);
            // Names are too short for a call of `memcmp` to pay.
            if usize::from(mnemonic.0.name_length) == name.len()
                && NAMES.as_bytes()[start..].iter().zip(name).all(|(a, b)| a == b)
            {
                return Some(mnemonic);
            }
            at = (at + 1) % BUCKETS;
        }
    }

    pub fn all() -> impl Iterator<Item = Mnemonic> {
        ENTRIES.iter().map(Mnemonic)
    }

    #[inline]
    pub fn name(self) -> &'static str {
        &NAMES[self.0.name_start.into()..][..self.0.name_length.into()]
    }

    /// Its forms, the preferred ones first.
    #[inline]
    pub fn forms(self) -> &'static [Form] {
        &FORMS[self.0.first_form.into()..][..self.0.form_count.into()]
    }

    /// A last operand that the name stands for, as `cmpltps` is `cmpps` with 1.
    #[inline]
    pub fn immediate(self) -> Option<u8> {
        self.0.immediate
    }

    /// Whether AT&T syntax writes its operands in Intel's order.
    #[inline]
    pub fn keeps_order(self) -> bool {
        self.0.same_order
    }

    /// Whether a bare address after it is a place to go to, and not memory to read.
    #[inline]
    pub fn takes_target(self) -> bool {
        self.0.takes_target
    }
}
