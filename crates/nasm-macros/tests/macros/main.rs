//! The preprocessor, through the interface that an assembler uses.

mod cases;
mod host;

use std::path::Path;

use tenon_nasm_macros::{Options, Prelude, quote, unquote};
use tenon_source::Style;

use cases::outcome;
use host::TestHost;

fn lines(source: &str) -> Vec<String> {
    let mut host = TestHost::default();
    let mut preprocessor = host.start(source, Options::default());
    host.lines(&mut preprocessor)
}

#[test]
fn the_assembler_gets_the_tokens_that_it_would_find_in_the_text() {
    let source = "%macro m 2\ndb 0x%1, %2h, %2., 7 %b, %!SIZE, $%1\n%endmacro\nm ff, 10\n";
    assert_eq!(lines(source), ["db|0xff|,|10h|,|10.|,|7|%|b|,|1|+|2|,|$ff"]);
}

#[test]
fn a_backslash_joins_lines_even_in_a_comment() {
    assert_eq!(lines("db 1, \\\r\n 2 ; and \\\nthis\nnop\\"), ["db|1|,|2", "nop|\\"]);
}

#[test]
fn the_host_evaluates_what_holds_an_address() {
    assert_eq!(lines("%define here $\n%assign n here-start\ndb n"), ["db|3"]);
}

#[test]
fn only_a_plain_align_is_left_to_the_assembler() {
    assert_eq!(lines("here align 8\n%push\n%$next:"), ["here|:|__?align?__|8", "..@2.next|:"]);
    for before in ["sectalign off", "%define nop int3", "%macro sectalign 1\n%endmacro"] {
        let lines = lines(&format!("{before}\nalign 8"));
        assert!(lines.last().unwrap().starts_with("times|"), "{lines:?}");
    }
}

#[test]
fn smartalign_leaves_the_filling_to_the_assembler() {
    let lines = lines("%use smartalign\nalignmode p6, 32\nalign 8");
    assert_eq!(lines, ["[|sectalign|8|]", "[|__?smartalign?__|p6|,|32|,|8|]", "..@4.end|:"]);
}

#[test]
fn the_command_line_comes_first_and_in_its_order() {
    let prelude = vec![
        Prelude::Define("A=x=1".into()),
        Prelude::Define("B".into()),
        Prelude::Include("one.inc".into()),
        Prelude::Line("db A B".into()),
        Prelude::Undefine("A".into()),
        Prelude::Pragma("limit rep 5".into()),
    ];
    let mut host = TestHost::default();
    let mut preprocessor = host.start("dw A", Options { prelude, ..Options::default() });
    let expected = ["one", "db|x|=|1", "[|pragma|limit|rep|5|]", "dw|A"];
    assert_eq!(host.lines(&mut preprocessor), expected);
}

#[test]
fn files_are_found_under_the_include_folders_and_read_once_for_all_passes() {
    let source = "%include 'two.inc'\nincbin 'data.bin'\n%depend 'x'\n%include 'two.inc'";
    let mut host = TestHost::default();
    let options =
        Options { include_folders: vec!["none".into(), "lib".into()], ..Options::default() };
    let mut preprocessor = host.start(source, options);
    let first = host.lines(&mut preprocessor);
    let two = ["two|'lib/two.inc'", "one"];
    assert_eq!(first, [&two[..], &["incbin|'lib/data.bin'|,|0"], &two].concat());
    preprocessor.restart();
    assert_eq!(host.lines(&mut preprocessor), first);
    assert_eq!(host.reads, 2);
    assert_eq!(
        preprocessor.dependencies(),
        ["lib/two.inc", "one.inc", "lib/data.bin", "x"].map(Path::new)
    );
}

#[test]
fn an_error_shows_its_line_and_the_calls_that_led_to_it() {
    let source = "%macro inner 1\n  %defin x %1 ; typo\n%endmacro\n\
        %macro outer 0\n%rep 1\n  inner 1\n%endrep\n%endmacro\nouter\n";
    let mut host = TestHost::default();
    let mut preprocessor = host.start(source, Options::default());
    host.lines(&mut preprocessor);
    let expected = "\
error: unknown directive %defin
 --> case.asm:2:3
  |
2 |   %defin x %1 ; typo
  |   ^^^^^^^^^^^
  |
 ::: case.asm:6:3
  |
6 |   inner 1
  |   ------- in this call of inner
  |
 ::: case.asm:9:1
  |
9 | outer
  | ----- in this call of outer
  |
  = help: did you mean %define?";
    assert_eq!(host.errors[0].render(&host.sources, Style::Plain), expected);
}

#[test]
fn text_has_markers_that_say_where_each_line_came_from() {
    let source = "%macro m 0\n one\n%endmacro\nm\n\n%rep 2\ntwo\n%endrep\nthree\n";
    let mut host = TestHost::default();
    let text = host.start(source, Options::default()).text(&mut host);
    let expected = "%line 2+1 case.asm\n one\n%line 5+1 case.asm\n\n\ntwo\n\
        %line 7+0 case.asm\ntwo\n%line 9+0 case.asm\nthree\n";
    assert_eq!(String::from_utf8(text).unwrap(), expected);
}

#[test]
fn deep_nesting_is_refused_or_handled_without_recursion() {
    let nest = |open: &str, close: &str| format!("{}1{}", open.repeat(3000), close.repeat(3000));
    for (open, close) in [("(", ")"), ("-", ""), ("1 ? ", ":1"), ("1||1&&1|1+1*(", ")")] {
        let source = format!("%assign n {}", nest(open, close));
        assert_eq!(outcome(source), [";! the expression is nested more than 256 deep"]);
    }
    for open in ["%eval(", "%str(", "%is(", "%sel(1,"] {
        let errors = outcome(nest(open, ")"));
        assert_eq!(errors, [";! single-line macros are nested more than 1000 deep"], "{open}");
    }
    assert_eq!(outcome(nest("%[", "]")), [";= 1"]);
    assert_eq!(outcome(nest("%rep 1\n%if 1\n", "\n%endif\n%endrep")), [";= 1"]);
}

#[test]
fn quoting_can_be_undone() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut byte = || random.choice(*b"'\"`\\07a \n\0\x1b\xff").unwrap();
        let bytes = [byte(), byte(), byte(), byte()];
        assert_eq!(*unquote(&quote(&bytes)), bytes);
    }
    assert_eq!(*unquote(br"`\u263a\U0001F600\x4\101\q\x`"), *"☺😀\x04Aqx".as_bytes());
}
