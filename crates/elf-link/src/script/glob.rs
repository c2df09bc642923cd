//! The shell-like patterns of scripts: `*`, `?` and `[a-z]`, on bytes.

#[derive(Clone, Default)]
pub struct Glob {
    text: Vec<u8>,
    /// How much of the start is plain. Most patterns are all plain, or end in their only `*`.
    plain: usize,
}

impl Glob {
    pub fn new(text: &[u8]) -> Glob {
        let plain = text.iter().position(|c| b"*?[\\".contains(c)).unwrap_or(text.len());
        Glob { text: text.into(), plain }
    }

    pub fn literal(text: &[u8]) -> Glob {
        Glob { text: text.into(), plain: text.len() }
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn is_literal(&self) -> bool {
        self.plain == self.text.len()
    }

    pub fn matches_all(&self) -> bool {
        self.plain == 0 && self.text == b"*"
    }

    pub fn matches(&self, name: &[u8]) -> bool {
        let (start, pattern) = self.text.split_at(self.plain);
        name.strip_prefix(start).is_some_and(|name| pattern == b"*" || matches(pattern, name))
    }
}

/// Only the last `*` is ever tried again, so the time is at most the product of the lengths.
fn matches(mut pattern: &[u8], mut name: &[u8]) -> bool {
    let mut retry = None;
    loop {
        if let [b'*', rest @ ..] = pattern {
            pattern = rest;
            retry = Some((pattern, name));
            continue;
        }
        let Some((&next, name_rest)) = name.split_first() else { return pattern.is_empty() };
        if let Some(rest) = step(pattern, next) {
            (pattern, name) = (rest, name_rest);
        } else if let Some((after_star, [_, later @ ..])) = retry {
            (pattern, name) = (after_star, later);
            retry = Some((pattern, name));
        } else {
            return false;
        }
    }
}

/// The rest of the pattern, if its first element matches `c`.
fn step(pattern: &[u8], c: u8) -> Option<&[u8]> {
    match pattern {
        [b'?', rest @ ..] => Some(rest),
        [b'[', rest @ ..] if rest.get(1..).is_some_and(|later| later.contains(&b']')) => {
            set(rest, c)
        }
        [b'\\', one, rest @ ..] | [one, rest @ ..] => (*one == c).then_some(rest),
        [] => None,
    }
}

fn set(pattern: &[u8], c: u8) -> Option<&[u8]> {
    let is_negated = matches!(pattern[0], b'!' | b'^');
    let pattern = &pattern[usize::from(is_negated)..];
    let end = 1 + pattern.get(1..)?.iter().position(|&c| c == b']')?;
    let (mut members, mut is_found) = (&pattern[..end], false);
    while let [low, b'-', high, rest @ ..] | [low @ high, rest @ ..] = members {
        is_found |= (*low..=*high).contains(&c);
        members = rest;
    }
    (is_found != is_negated).then_some(&pattern[end + 1..])
}

#[test]
fn patterns_match_as_in_a_shell() {
    for (pattern, name, expected) in [
        (".text.*", ".text.main", true),
        (".text.*", ".text", false),
        ("*crtbegin?.o", "/usr/lib/crtbeginS.o", true),
        ("*crtbegin?.o", "/usr/lib/crtbegin.o", false),
        ("a*b*c", "abbcbc", true),
        ("[a-c]x[!0-9]", "bxy", true),
        ("[a-c]x[!0-9]", "bx1", false),
        ("a[", "a[", true),
        ("a\\*", "ab", false),
    ] {
        let glob = Glob::new(pattern.as_bytes());
        assert_eq!(glob.matches(name.as_bytes()), expected, "{pattern} on {name}");
    }
}
