//! The XML report of test results that CI systems and graders read.

use std::fmt::Write;
use std::path::Path;
use std::time::Duration;

pub struct Case<'a> {
    pub script: &'a Path,
    pub verdict: Verdict,
    /// Why it failed or was skipped, in a line.
    pub reason: String,
    /// All its diagnostics.
    pub details: String,
    pub time: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    Skipped,
}

pub fn count(cases: &[Case], verdict: Verdict) -> usize {
    cases.iter().filter(|case| case.verdict == verdict).count()
}

pub fn report(cases: &[Case]) -> String {
    let [failed, skipped] =
        [Verdict::Failed, Verdict::Skipped].map(|verdict| count(cases, verdict));
    let (tests, time) =
        (cases.len(), cases.iter().map(|case| case.time.as_secs_f64()).sum::<f64>());
    let totals = format!(
        r#"tests="{tests}" failures="{failed}" errors="0" skipped="{skipped}" time="{time:.3}""#
    );
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    _ = writeln!(xml, "<testsuites {totals}>\n  <testsuite name=\"tenon\" {totals}>");
    for Case { script, verdict, reason, details, time } in cases {
        let folder = script.parent().filter(|&folder| folder != "").unwrap_or(Path::new("."));
        let [folder, name] = [folder.as_os_str(), script.file_name().unwrap_or_default()]
            .map(|part| escaped(&part.to_string_lossy()));
        let (reason, details, time) = (escaped(reason), escaped(details), time.as_secs_f64());
        _ = write!(xml, r#"    <testcase classname="{folder}" name="{name}" time="{time:.3}""#);
        _ = match verdict {
            Verdict::Passed => writeln!(xml, "/>"),
            Verdict::Failed => {
                writeln!(xml, r#"><failure message="{reason}">{details}</failure></testcase>"#)
            }
            Verdict::Skipped => writeln!(xml, r#"><skipped message="{reason}"/></testcase>"#),
        };
    }
    xml + "  </testsuite>\n</testsuites>\n"
}

/// XML has no way at all to write most control characters.
fn escaped(text: &str) -> String {
    let is_forbidden = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{FFFE}' | '\u{FFFF}')
    };
    [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;")]
        .iter()
        .fold(text.replace(is_forbidden, "\u{FFFD}"), |text, (mark, entity)| {
            text.replace(mark, entity)
        })
}
