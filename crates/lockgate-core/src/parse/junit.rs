//! JUnit XML, as the many runners that write it do.

use quick_xml::events::{BytesStart, Event};

use super::Problem;
use crate::text;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Report {
    /// The test cases listed, skipped ones included.
    pub tests: u64,
    pub skipped: u64,
    /// The failing cases, and the failures and errors that belong to no case.
    pub failures: u64,
    /// As `classname::name`. Two cases may have one name.
    pub failed: Vec<String>,
    pub passed: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Case {
    pub class: String,
    pub name: String,
    /// Empty where the runner does not say.
    pub file: String,
    pub outcome: Outcome,
}

/// Where a case shows several of these, the last in this order counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed,
    /// It passed only when it was tried again.
    Flaky,
    Skipped,
    Failed,
    /// Node reports a failing test that is marked as still to do as both skipped and failed.
    ToDo,
}

pub fn parse(xml: &str) -> Result<Report, Problem> {
    let (cases, failures) = cases(xml)?;
    let mut report = Report { tests: cases.len() as u64, failures, ..Report::default() };
    for case in cases {
        let [class, name] = [&case.class, &case.name].map(|part| text::line(part, 500));
        let name = if class.is_empty() || class == name { name } else { format!("{class}::{name}") };
        match case.outcome {
            Outcome::Passed | Outcome::Flaky => report.passed.push(name),
            Outcome::Skipped | Outcome::ToDo => report.skipped += 1,
            Outcome::Failed => report.failed.push(name),
        }
    }
    report.failures += report.failed.len() as u64;
    Ok(report)
}

/// The cases of a report, and how many failures and errors belong to no case.
pub fn cases(xml: &str) -> Result<(Vec<Case>, u64), Problem> {
    let problem = |at: u64, cause: &str| {
        let line = 1 + xml.bytes().take(at as usize).filter(|byte| *byte == b'\n').count();
        Problem::new(
            line,
            format!("not a JUnit report ({}); check the file that the runner writes", text::line(cause, 100)),
        )
    };
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let (mut cases, mut open, mut stray_failures) = (Vec::new(), None::<Case>, 0);
    let (mut depth, mut has_suite) = (0_usize, false);
    loop {
        match reader.read_event().map_err(|error| problem(reader.error_position(), &error.to_string()))? {
            Event::Start(element) => {
                depth += 1;
                let shown = match element.local_name().as_ref() {
                    "testsuite" | "testsuites" => {
                        has_suite = true;
                        continue;
                    }
                    "testcase" => {
                        let [class, name, file] = ["classname", "name", "file"].map(|key| attribute(&element, key));
                        open = Some(Case { class, name, file, outcome: Outcome::Passed });
                        continue;
                    }
                    "failure" | "error" => Outcome::Failed,
                    "skipped" if attribute(&element, "type") == "todo" => Outcome::ToDo,
                    "skipped" => Outcome::Skipped,
                    "flakyFailure" | "flakyError" => Outcome::Flaky,
                    _ => continue,
                };
                match &mut open {
                    Some(case) => case.outcome = case.outcome.max(shown),
                    None => stray_failures += u64::from(shown == Outcome::Failed),
                }
            }
            Event::End(element) => {
                depth = depth.saturating_sub(1);
                cases.extend(open.take_if(|_| element.local_name().as_ref() == "testcase"));
            }
            Event::Eof if depth > 0 => return Err(problem(xml.trim_end().len() as u64, "it is cut short")),
            Event::Eof if !has_suite => return Err(problem(0, "it has no <testsuite>")),
            Event::Eof => return Ok((cases, stray_failures)),
            _ => {}
        }
    }
}

fn attribute(element: &BytesStart, key: &str) -> String {
    let value = element.try_get_attribute(key).ok().flatten().map(|found| found.value).unwrap_or_default();
    quick_xml::escape::unescape(&value).as_deref().unwrap_or(&value).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_are_counted_and_failures_named() {
        let xml = r#"<?xml version="1.0" encoding="UTF-16"?><testsuites><testsuite tests="9"><testsuite>
            <testcase classname="Cart" name="a &lt; b"><failure/><error>x & y</error></testcase>
            <testcase name="bare"><error message="m"><![CDATA[<testcase name="no"/>]]></error></testcase>
            <testcase name="flaky"><flakyFailure/></testcase><testcase name="later"><skipped/></testcase>
            <testcase name="fine"/><error/></testsuite></testsuite></testsuites>"#;
        let (failed, passed) = (vec!["Cart::a < b".into(), "bare".into()], vec!["flaky".into(), "fine".into()]);
        assert_eq!(parse(xml), Ok(Report { tests: 5, skipped: 1, failures: 3, failed, passed }));
        assert_eq!(parse("<testsuite/>"), Ok(Report::default()));
    }

    #[test]
    fn a_broken_report_is_never_an_empty_one() {
        let broken = ["", "<html/>", "<testsuite>\n<testcase/>\n", "<testsuite>\n\n</testcase>"];
        insta::assert_snapshot!(broken.map(|xml| parse(xml).unwrap_err().to_string()).join("\n"), @r"
        line 1: not a JUnit report (it has no <testsuite>); check the file that the runner writes
        line 1: not a JUnit report (it has no <testsuite>); check the file that the runner writes
        line 2: not a JUnit report (it is cut short); check the file that the runner writes
        line 3: not a JUnit report (ill-formed XML); check the file that the runner writes
        ");
    }

    #[test]
    fn any_text_gives_a_report_or_a_line() {
        const PIECES: &[&str] =
            &["<testcase name='", "'>", "</testcase>", "<failure/>", "<", ">", "&", "<!--", "<![CDATA["];
        crate::parse::for_any_text(PIECES, |text| match parse(&format!("<testsuite>{text}</testsuite>")) {
            Ok(report) => assert!(report.failed.len() as u64 <= report.tests),
            Err(problem) => assert!(problem.line <= text.lines().count() + 1),
        });
    }
}
