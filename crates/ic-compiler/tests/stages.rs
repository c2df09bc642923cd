//! Each optimisation happens where it may, and not where it may not. `stages.ic` has the cases.

use tenon_ic::{LIBRARY, Program, with_program};
use tenon_ic_compiler::{Compilation, Options, Stage};
use tenon_source::{Diagnostics, Origin, Sources, Text};

const SOURCE: &str = include_str!("stages.ic");
const STAGES: [(&str, Stage); 4] = [
    ("ir", Stage::Ir),
    ("liveness", Stage::Liveness),
    ("frames", Stage::Frames),
    ("asm", Stage::Asm),
];

#[test]
fn each_method_becomes_what_its_comments_say() {
    let file = Sources::default().add("stages.ic", Text::exact(SOURCE), Origin::Input).unwrap();
    let options = Options {
        file: &file,
        folder: "",
        optimises: true,
        debug_info: false,
        collects_always: false,
        runtime: "",
    };
    let show = |program: &Program| {
        let compilation = Compilation::new(program, &options);
        let methods = Vec::from_iter(program.methods.iter().map(|it| (it.line, it.name.clone())));
        (methods, STAGES.map(|(name, stage)| (name, compilation.show(stage, usize::MAX))))
    };
    let (methods, shown) =
        with_program(&file, &LIBRARY, &mut Diagnostics::default(), show).unwrap();

    let mut failures = Vec::new();
    for (line, text) in (1..).zip(SOURCE.lines().map(str::trim)) {
        let Some((sign, claim)) = text.split_once(' ').filter(|it| ["//+", "//-"].contains(&it.0))
        else {
            continue;
        };
        let (stage, wanted) = claim.split_once(": ").unwrap();
        let (_, method) = methods.iter().find(|method| method.0 > line).unwrap();
        let whole = &shown.iter().find(|it| it.0 == stage).unwrap().1;
        let part = whole.split("\n\n").find(|part| is_of(part, method)).expect(text);
        if part.contains(wanted) != (sign == "//+") {
            failures.push(format!("line {line}: {text}\n{part}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn is_of(part: &str, method: &str) -> bool {
    let mut words = part.split([' ', '\t', '\n', ':', ',']);
    words.find_map(|word| word.strip_prefix("T.")) == Some(method)
}
