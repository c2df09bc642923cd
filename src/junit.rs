//! The XML report of test results that CI systems and graders read.

use std::io;
use std::path::Path;
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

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

pub fn report(cases: &[Case]) -> Vec<u8> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    write_suite(&mut xml, cases).expect("memory takes any write");
    xml.get_mut().push(b'\n');
    xml.into_inner()
}

fn write_suite(xml: &mut Writer<Vec<u8>>, cases: &[Case]) -> io::Result<()> {
    let totals = [
        ("tests", cases.len().to_string()),
        ("failures", count(cases, Verdict::Failed).to_string()),
        ("errors", "0".into()),
        ("skipped", count(cases, Verdict::Skipped).to_string()),
        ("time", seconds(cases.iter().map(|case| case.time).sum())),
    ];
    let totals = totals.iter().map(|(name, value)| (*name, value.as_str()));
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals.clone()).write_inner_content(
        |xml| {
            let suite = xml.create_element("testsuite").with_attribute(("name", "tenon"));
            let write_cases = |xml: &mut _| cases.iter().try_for_each(|case| write_case(xml, case));
            suite.with_attributes(totals).write_inner_content(write_cases).map(drop)
        },
    )?;
    Ok(())
}

fn write_case(xml: &mut Writer<Vec<u8>>, case: &Case) -> io::Result<()> {
    let folder = case.script.parent().filter(|&folder| folder != "").unwrap_or(Path::new("."));
    let [folder, name] = [folder.as_os_str(), case.script.file_name().unwrap_or_default()]
        .map(|part| writable(&part.to_string_lossy()));
    let (time, reason) = (seconds(case.time), writable(&case.reason));
    let attributes = [("classname", &*folder), ("name", &name), ("time", &time)];
    let (element, message) =
        (xml.create_element("testcase").with_attributes(attributes), ("message", &*reason));
    match case.verdict {
        Verdict::Passed => element.write_empty(),
        Verdict::Failed => element.write_inner_content(|xml| {
            let failure = xml.create_element("failure").with_attribute(message);
            failure.write_text_content(BytesText::new(&writable(&case.details))).map(drop)
        }),
        Verdict::Skipped => element.write_inner_content(|xml| {
            xml.create_element("skipped").with_attribute(message).write_empty().map(drop)
        }),
    }?;
    Ok(())
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

/// XML has no way at all to write most control characters.
fn writable(text: &str) -> String {
    let is_forbidden = |c: char| {
        c.is_control() && !matches!(c, '\n' | '\t') || matches!(c, '\u{FFFE}' | '\u{FFFF}')
    };
    text.replace(is_forbidden, "\u{FFFD}")
}
