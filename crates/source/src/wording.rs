//! Small pieces that many messages need.

use std::borrow::Cow;

/// Names longer than this are neither shown whole nor searched for near misses.
const LONGEST_NAME: usize = 200;

/// Source bytes as they appear in a message.
pub fn shown(bytes: &[u8]) -> Cow<'_, str> {
    match bytes.get(..LONGEST_NAME) {
        Some(start) => format!("{}...", String::from_utf8_lossy(start)).into(),
        None => String::from_utf8_lossy(bytes),
    }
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
    let allowed = (wanted.len() / 3).clamp(1, 3);
    let folded = |name: &[u8]| String::from_utf8_lossy(name).to_ascii_lowercase();
    // Each edit adds or removes at most two kinds of letter, which rules most names out cheaply.
    let letters = |name: &[u8]| name.iter().fold(0u64, |set, c| set | 1 << ((c | 32) % 64));
    let (wanted_text, wanted_letters) = (folded(wanted), letters(wanted));
    (candidates.into_iter())
        .filter(|&name| name != wanted && name.len().abs_diff(wanted.len()) <= allowed)
        .filter(|name| (letters(name) ^ wanted_letters).count_ones() as usize <= 2 * allowed)
        .map(|name| (strsim::osa_distance(&wanted_text, &folded(name)), name))
        .filter(|&(distance, _)| distance <= allowed && distance < wanted.len())
        .min()
        .map(|(_, name)| shown(name).into_owned())
}
