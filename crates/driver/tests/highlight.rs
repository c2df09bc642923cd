//! The tokens of each language, in whole and in broken text.

use std::fs;
use std::path::{Path, PathBuf};

use tenon_driver::{Cpu, Options, Session, Syntax, Token};

const LANGUAGES: [(Option<Cpu>, Option<Syntax>); 5] = [
    (Some(Cpu::SicXe), None),
    (Some(Cpu::Hack), None),
    (None, Some(Syntax::Gas)),
    (None, Some(Syntax::Nasm)),
    (None, Some(Syntax::Rules)),
];

fn tokens(language: usize, text: &[u8]) -> Vec<Token> {
    let (cpu, syntax) = LANGUAGES[language];
    let (options, mut files) = (Options { cpu, syntax, ..Options::default() }, [("a.asm", text)]);
    let mut session = Session::new(&options, &mut files);
    let input = session.open(Path::new("a.asm")).unwrap();
    session.highlight(&input)
}

/// Each token but the operators, with its kind.
fn kinds(language: usize, text: &str) -> String {
    let tokens = tokens(language, text.as_bytes()).into_iter();
    let named = tokens.filter(|token| token.kind.name() != "operator");
    named.map(|it| format!("{}={}", &text[it.range], it.kind.name())).collect::<Vec<_>>().join(" ")
}

#[test]
fn sic() {
    assert_eq!(
        kinds(0, ". é\nGO +LDA BUF,X load BUF\n RMO A,S\n J GO\nBUF BYTE C'a b"),
        ". é=comment GO=label +LDA=instruction BUF=variable X=register load BUF=comment \
         RMO=instruction A=register S=register J=instruction GO=label BUF=variable BYTE=directive \
         C'a b=string"
    );
    assert_eq!(
        kinds(0, "M MACRO &A\n$L TD =X'&A'\n JEQ $L\n MEND\n M 5"),
        "M=macro MACRO=directive &A=parameter $L=label TD=instruction X'=string &A=parameter \
         '=string JEQ=instruction $L=label MEND=directive M=macro 5=number"
    );
}

#[test]
fn hack() {
    assert_eq!(
        kinds(1, "@END // é\n@i\n@SP\nAM=M-1;JGT\n(END) /* open"),
        "@=instruction END=label // é=comment @=instruction i=variable @=instruction SP=constant \
         AM=register M=register 1=number JGT=instruction END=label /* open=comment"
    );
}

#[test]
fn gnu() {
    assert_eq!(
        kinds(2, ".macro m n\n1: rep movl $\\n+N, %eax; jmp 1b # é\n.endm\nN = 2\nM x@PLT, \"open"),
        ".macro=directive m=macro n=parameter 1=label rep=keyword movl=instruction \\n=parameter \
         N=constant %eax=register jmp=instruction 1b=label # é=comment .endm=directive N=constant \
         2=number M=macro x=name @PLT=keyword \"open=string"
    );
}

#[test]
fn nasm() {
    assert_eq!(
        kinds(3, "%define N 2\nsection .text\nf: mov byte [m], N ; é\n.a: jmp f.a\nm db 'open"),
        "%define=directive N=constant 2=number section=directive .text=keyword f=label \
         mov=instruction byte=keyword m=variable N=constant ; é=comment .a=label jmp=instruction \
         f.a=label m=variable db=directive 'open=string"
    );
}

#[test]
fn rules() {
    assert_eq!(
        kinds(
            4,
            ";> reg a: 8\n#ruledef {\n ld {v: u8}, x => 0x1 @ v ;> a = v\n}\nf:\n.a: LD .a, x ; é"
        ),
        ";>=directive reg=keyword a=register 8=number #ruledef=directive ld=instruction \
         v=parameter u8=type x=register 0x1=number v=parameter ;>=directive a=register v=parameter \
         f=label .a=label LD=instruction .a=label x=register ; é=comment"
    );
}

fn sources_in(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            sources_in(&path, found);
        } else if path.extension().is_some_and(|it| it == "asm" || it == "s") {
            found.push(path);
        }
    }
}

#[test]
fn tokens_of_mangled_text_are_in_order_and_split_no_character() {
    let mut paths = Vec::new();
    sources_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), &mut paths);
    paths.sort();
    assert!(paths.len() > 20);
    let marks: Vec<_> = "é→\u{A0}‘'\"\\%&$.:;#{}()[]*/,=@+ \n\r0".chars().collect();
    let mut random = fastrand::Rng::with_seed(9);
    for path in &paths {
        let whole: Vec<_> = fs::read_to_string(path).unwrap().chars().collect();
        for round in 0..40 {
            let start = random.usize(..whole.len());
            let mut part = whole[start..whole.len().min(start + random.usize(1..600))].to_vec();
            for _ in 0..round / 2 {
                part.insert(random.usize(..=part.len()), marks[random.usize(..marks.len())]);
            }
            let (text, mut end) = (String::from_iter(part), 0);
            for Token { range, .. } in tokens(round % LANGUAGES.len(), text.as_bytes()) {
                let is_sound =
                    end <= range.start && text.get(range.clone()).is_some_and(|it| !it.is_empty());
                assert!(is_sound, "{range:?} in round {round} of {text:?}");
                end = range.end;
            }
        }
    }
}
