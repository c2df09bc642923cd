//! Small pieces that many messages need.

use std::borrow::Cow;

/// Names longer than this are neither shown whole nor searched for near misses.
const LONGEST_NAME: usize = 200;

/// Source bytes as they appear in a message.
pub fn shown(bytes: &[u8]) -> Cow<'_, str> {
    match bytes.get(..LONGEST_NAME) {
        Some(start) => format!("{}...", String::from_utf8_lossy(start)).into(),
        // Strict decoding is the quicker, and listings show every name.
        None => str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into),
    }
}

/// A user's text, which must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{FFFD}")
}

/// A number with its thousands set apart: `4,150`.
pub fn grouped(number: impl Into<i128>) -> String {
    let mut text = number.into().to_string();
    let first_digit = usize::from(text.starts_with('-'));
    for at in (first_digit + 1..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// The candidate that `wanted` is most likely a slip for, if any is close. Letter case is free.
pub fn nearest<'a>(
    wanted: &[u8],
    candidates: impl IntoIterator<Item = &'a [u8]>,
) -> Option<String> {
    if wanted.len() > LONGEST_NAME {
        return None;
    }
    let longest_gap = (wanted.len() / 3).clamp(1, 3);
    let mut allowed = longest_gap.min(wanted.len().checked_sub(1)?);
    let folded = |name: &[u8]| String::from_utf8_lossy(name).to_ascii_lowercase();
    let wanted_text = folded(wanted);
    let (letters, mut best) = (Letters::of(&wanted_text), None);
    candidates.into_iter().for_each(|name| {
        let is_likely =
            name.len().abs_diff(wanted.len()) <= longest_gap && letters.may_spell(name, allowed);
        if is_likely && name != wanted {
            let found = (strsim::osa_distance(&wanted_text, &folded(name)), name);
            if found.0 <= allowed && best.is_none_or(|best| found < best) {
                (allowed, best) = (found.0, Some(found));
            }
        }
    });
    best.map(|(_, name)| shown(name).into_owned())
}

/// The characters of a name, in no order. An edit distance is dear and a program has many names,
/// and these rule nearly all of them out within their first few bytes.
struct Letters {
    count: usize,
    by_kind: [u8; 64],
}

impl Letters {
    fn of(name: &str) -> Letters {
        let mut by_kind = [0; 64];
        name.bytes().filter(u8::is_ascii).for_each(|byte| by_kind[Letters::kind(byte)] += 1);
        Letters { count: name.chars().count(), by_kind }
    }

    /// The two cases of a letter are of one kind, and letters and digits are all apart.
    #[inline]
    fn kind(byte: u8) -> usize {
        usize::from(byte & 31 | (byte & 64) >> 1)
    }

    /// Each character of `name` that these lack takes an edit, as does each by which it is shorter.
    #[inline]
    fn may_spell(&self, name: &[u8], edits: usize) -> bool {
        let (mut spare, mut needed) = (self.by_kind, self.count.saturating_sub(name.len()));
        name.iter().filter(|byte| byte.is_ascii()).all(|&byte| {
            match &mut spare[Letters::kind(byte)] {
                0 => needed += 1,
                left => *left -= 1,
            }
            needed <= edits
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_name_is_the_one_that_measuring_them_all_finds() {
        let (rng, mut guesses) = (&mut fastrand::Rng::with_seed(1), 0);
        for _ in 0..1000 {
            let length = rng.usize(..11);
            let mut name = || -> String {
                let length = rng.usize(length..length + 3);
                (0..length).filter_map(|_| rng.choice(['a', 'a', 'A', 'q', '1', 'é'])).collect()
            };
            let (wanted, names) = (name(), [(); 20].map(|()| name()));
            let allowed = (wanted.len() / 3).clamp(1, 3);
            let distance =
                |name: &str| strsim::osa_distance(&wanted.to_lowercase(), &name.to_lowercase());
            let best = (names.iter())
                .filter(|&name| *name != wanted && name.len().abs_diff(wanted.len()) <= allowed)
                .map(|name| (distance(name), name.clone()))
                .filter(|&(distance, _)| distance <= allowed && distance < wanted.len())
                .min();
            let found = nearest(wanted.as_bytes(), names.iter().map(String::as_bytes));
            guesses += usize::from(found.is_some());
            assert_eq!(found, best.map(|(_, name)| name), "{wanted} in {names:?}");
        }
        assert!(guesses > 500, "only {guesses} had a guess");
    }
}
