//! The keys that follow a format's name.

use std::fmt::Display;

use tenon_source::Diagnostic;

use super::digits::Grouping;
use crate::syntax::unescape;

/// A group is padded to its length, however little output there is.
const LONGEST_GROUP: u64 = 10_000;

pub(super) struct Keys<'a> {
    format: &'a str,
    /// Those that have not been asked for yet, with their values.
    given: Vec<(&'a str, &'a str)>,
    known: Vec<&'static str>,
}

impl<'a> Keys<'a> {
    pub fn new(format: &'a str, pairs: impl Iterator<Item = &'a str>) -> Result<Self, Diagnostic> {
        let given = pairs.map(|pair| pair.split_once(':').unwrap_or((pair, ""))).collect();
        let keys = Keys { format, given, known: Vec::new() };
        match keys.given.iter().find(|(_, value)| value.contains(':')) {
            Some((key, value)) => Err(keys.wrong(key, value, r"one value, with \x3a for a colon")),
            None => Ok(keys),
        }
    }

    pub fn grouping(&mut self, bases: &[u64]) -> Result<Grouping, Diagnostic> {
        let digit_bits = self.choice("base", 16, bases)?.ilog2().into();
        Ok(Grouping { digit_bits, digits: self.count("group", 2, LONGEST_GROUP)? })
    }

    pub fn choice<T>(&mut self, key: &'static str, usual: T, all: &[T]) -> Result<T, Diagnostic>
    where
        T: Copy + Display + PartialEq + std::str::FromStr,
    {
        let Some(value) = self.take(key) else { return Ok(usual) };
        value.parse().ok().filter(|choice| all.contains(choice)).ok_or_else(|| {
            let all: Vec<_> = all.iter().map(T::to_string).collect();
            self.wrong(key, value, format!("one of {}", all.join(", ")))
        })
    }

    pub fn count(&mut self, key: &'static str, usual: u64, most: u64) -> Result<u64, Diagnostic> {
        let Some(value) = self.take(key) else { return Ok(usual) };
        match value.parse() {
            Ok(0) | Err(_) => Err(self.wrong(key, value, "a number above 0")),
            Ok(count) if count > most => Err(self.wrong(key, value, format!("at most {most}"))),
            Ok(count) => Ok(count),
        }
    }

    /// With the escapes of a string, and between quotes or not.
    pub fn text(&mut self, key: &'static str) -> Result<String, Diagnostic> {
        let value = self.take(key).unwrap_or_default();
        let inner = match value.strip_prefix('"') {
            Some(rest) => rest.strip_suffix('"'),
            None => Some(value).filter(|value| !value.ends_with('"')),
        };
        let text = inner.and_then(unescape);
        text.ok_or_else(|| self.wrong(key, value, "a string, with both of its quotes or neither"))
    }

    /// Refuses any key that the format has not asked for.
    pub fn finish(self) -> Result<(), Diagnostic> {
        let Some((key, _)) = self.given.first() else { return Ok(()) };
        let error = Diagnostic::error(format!("the format {} has no key {key}", self.format));
        Err(match &self.known[..] {
            [] => error,
            known => error.help(format!("it has {}", known.join(", "))),
        })
    }

    /// The last value of a key counts.
    fn take(&mut self, key: &'static str) -> Option<&'a str> {
        self.known.push(key);
        self.given.extract_if(.., |pair| pair.0 == key).last().map(|pair| pair.1)
    }

    fn wrong(&self, key: &str, value: &str, wanted: impl Display) -> Diagnostic {
        Diagnostic::error(format!("in {},{key}:{value}, the key takes {wanted}", self.format))
    }
}
