//! `-E` against NASM's, on the preprocessor's own cases and on random programs of macros.

use std::fs;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::Assembler;
use crate::conform::{Setup, Tally};
use crate::project::{in_parallel, root};

pub fn preprocessing(setup: &Setup, tally: &mut Tally) -> Result<()> {
    let mut sources = Vec::new();
    for name in ["conditions", "multi", "single", "standard"] {
        let text =
            fs::read_to_string(root().join(format!("crates/nasm-macros/tests/cases/{name}.asm")))?;
        let cases = text.split(";; ").skip(1).enumerate();
        sources
            .extend(cases.map(|(index, case)| (format!("{name}-{index}"), format!(";; {case}"))));
    }
    let cases = sources.len();
    for seed in 0..if setup.is_thorough { 20_000 } else { 500 } {
        sources.push((format!("random-{seed}"), program(seed)));
    }
    let results = in_parallel(&sources, |(name, text)| {
        let path = setup.scratch.join(format!("{name}.asm"));
        fs::write(&path, text)?;
        let lines = |assembler: Assembler| -> Result<Vec<String>> {
            let text =
                String::from_utf8(assembler.assemble(setup, setup.scratch, &path, &["-E"])?)?;
            let lines = text.lines().map(str::trim).filter(|line| !line.starts_with("%line"));
            Ok(lines.filter(|line| !line.is_empty()).map(String::from).collect())
        };
        anyhow::Ok([Assembler::Nasm, Assembler::Tenon].map(lines))
    });
    for (index, ((name, _), result)) in sources.iter().zip(results).enumerate() {
        let [expected, actual] = result?;
        // Some random programs are wrong.
        if index < cases || expected.is_ok() {
            tally.case(name, || {
                let (expected, actual) = (expected?, actual?);
                let difference = expected.iter().zip(&actual).find(|(one, other)| one != other);
                ensure!(expected == actual, "expected and got {difference:?}");
                Ok(())
            });
        }
    }
    Ok(())
}

/// A grammar: each `<letter>` is replaced by one of that row's choices. The first choice ends soonest.
/// No definition mentions its own name, since pasting can then keep NASM busy for seconds.
const RULES: &[(char, &[&str])] = &[
    ('v', &["a", "b", "ab", "a1", "A", "%%l", "%$w"]),
    ('w', &["x", "y", "1", "2", "0x1", "1.5", "'s'", "E", "n", "%0", "%%k"]),
    (
        'a',
        &[
            "<w>",
            "<v>",
            "%1",
            "%2",
            "%3",
            "%1",
            "%00",
            "%?",
            "%[<t>]",
            "f(<g>)",
            "g(<g>,<g>)",
            "<f>",
        ],
    ),
    ('f', &["%eval(<e>)", "%str(<t>)", "%cond(<e>,<a>,<a>)", "%isnum(<t>)", "%strlen(<a>)"]),
    ('t', &["<a>", "<a>", "<a><a>", "<a> <t>", "<a>+<t>", "<a> %+ <a>", "<a>_<a>"]),
    ('g', &["<a>", "<a>", " <t> ", "", "{<t>,1}", "{ <a> }"]),
    ('n', &["n", "k", "1", "2", "%0", "p(1)", "q(k)", "-n", "%$v", "(<e>)"]),
    ('e', &["<n>", "<n>+<n>", "<n>*<n>", "<n> == <n>", "<n> && <e>", "<n>-<n> > <n>"]),
    (
        'c',
        &[
            " <e>",
            " <e>",
            "idn <a>,<a>",
            "nidn <t>, <a>",
            "idni <a>,<a>",
            "num <t>",
            "id <t>",
            "def <v>",
            "empty <a>",
            "token <t>",
        ],
    ),
    ('m', &["m1", "m2", "m3", "l: m1", "l m2"]),
    ('s', &["0-*", "0-3", "1", "1+", "0-2+", "1-3 7,8", "0-2+ u,v,w", "0-3 {u,v}, w", "1-*"]),
    ('b', &["<l>", "<l>\n<l>", "<l>\n<l>\n<b>"]),
    (
        'l',
        &[
            "db <t>",
            "db <t>",
            "%define <v> <w>",
            "%xdefine <v> <w><w>",
            "%xdefine <v> <w>",
            "%undef <v>",
            "%assign n <e>",
            "%assign k <e>",
            "%assign <v> <e>",
            "%define p(z) (z*k)",
            "%define p(z) z+n",
            "%if<c>\n<b>\n%endif",
            "%if<c>\nyes\n%elif <e>\n<b>\n%else\nno\n%endif",
            "%rep 2\n<b>\n%if <e>\n%exitrep\n%endif\n<l>\n%endrep",
            "%if %0\n%rotate <n>\n%endif",
            "<m> <g>",
            "<m> <g>,<g>",
            "<m> <g>, <g>,<g>",
        ],
    ),
];

const PROGRAM: &str = "\
%push
%assign %$v 1
%assign n 1
%assign k 2
%define E
%define p(z) (z+n)
%define q(z) (p(z)*2)
%define f(x) [x]
%define g(x,y+) y %, x
%macro m1 <s>\nargs %0 [%1] [%2] [%3]\n<b>\n%endmacro
%macro m2 <s>\nargs %0 [%1] [%2] [%3]\n<b>\n%endmacro
%macro m3 <s>\nargs %0 [%1] [%2] [%3]\n<b>\n%endmacro
%macro main 3\n<b>\n<b>\n<b>\n%endmacro
main 1, a, {}
%pragma preproc sane_empty_expansion true
main x+y, 2, b
";

fn program(seed: u64) -> String {
    expand(PROGRAM, 0, &mut Rng::with_seed(seed))
}

fn expand(template: &str, depth: usize, random: &mut Rng) -> String {
    let mut parts = template.split('<');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (_, choices) = RULES.iter().find(|rule| part.starts_with(rule.0)).expect("a rule");
        let choice = if depth > 7 { 0 } else { random.usize(..choices.len()) };
        text += &expand(choices[choice], depth + 1, random);
        text += &part[2..];
    }
    text
}
