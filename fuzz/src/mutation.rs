//! Mutations that keep a text nearly right. libFuzzer's own work on bytes, and most of their
//! results stop at the first syntax error.

use std::ops::Range;

use fastrand::Rng;

/// Numbers at which a field, a count or an address runs over.
const EDGES: &str = "0 1 -1 63 64 65 128 256 4095 4096 32767 32768 65535 65536 1048575 1048576 \
    16777215 2147483647 2147483648 -2147483648 4294967295 4294967296 9223372036854775807 \
    0x7fffffffffffffff 0x8000000000000000 0xfffffffffffffff0 0xffffffffffffffff FFFFF FFFFFF";

pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let (random, text) = (&mut Rng::with_seed(seed.into()), &data[..size]);
    if size < 2 || random.bool() {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let (old, new) = match random.u8(..6) {
        0 | 1 => {
            let edges: Vec<_> = EDGES.split(' ').collect();
            (number(text, random), edges[random.usize(..edges.len())].as_bytes())
        }
        2 | 3 => (word(text, random), &text[word(text, random)]),
        4 => (line(text, random), &[][..]),
        _ => (start_of(line(text, random)), &text[line(text, random)]),
    };
    let changed = replaced(text, old, new);
    fill(&mut data[..most], &changed)
}

/// Puts a line of the second text into the first.
pub fn splice(first: &[u8], second: &[u8], out: &mut [u8], seed: u32) -> usize {
    if first.len() < 2 || second.len() < 2 {
        return 0;
    }
    let random = &mut Rng::with_seed(seed.into());
    fill(out, &replaced(first, start_of(line(first, random)), &second[line(second, random)]))
}

fn word(text: &[u8], random: &mut Rng) -> Range<usize> {
    around(text, random.usize(1..text.len()), u8::is_ascii_alphanumeric)
}

/// Or a word, if no digit follows the place that was drawn.
fn number(text: &[u8], random: &mut Rng) -> Range<usize> {
    let from = random.usize(1..text.len());
    let digit = text[from..].iter().position(u8::is_ascii_digit).unwrap_or(0);
    around(text, from + digit, u8::is_ascii_alphanumeric)
}

/// With its line end.
fn line(text: &[u8], random: &mut Rng) -> Range<usize> {
    let line = around(text, random.usize(1..text.len()), |&byte| byte != b'\n');
    line.start..text.len().min(line.end + 1)
}

/// The run of bytes of one kind at an offset. It never takes in the first byte, which is not text.
fn around(text: &[u8], at: usize, is_inside: fn(&u8) -> bool) -> Range<usize> {
    let before = text[1..at].iter().rev().take_while(|byte| is_inside(byte)).count();
    at - before..at + text[at..].iter().take_while(|byte| is_inside(byte)).count()
}

fn start_of(range: Range<usize>) -> Range<usize> {
    range.start..range.start
}

fn replaced(text: &[u8], old: Range<usize>, new: &[u8]) -> Vec<u8> {
    [&text[..old.start], new, &text[old.end..]].concat()
}

fn fill(out: &mut [u8], text: &[u8]) -> usize {
    let size = text.len().min(out.len());
    out[..size].copy_from_slice(&text[..size]);
    size
}
