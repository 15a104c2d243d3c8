//! The scan, driven through its public functions.

mod checks;
mod honest;
mod languages;
mod lines;
mod robustness;

use lockgate_core::finding::{Finding, Kind, ScanSettings};
use lockgate_scan::{Context, FileChange, scan};

/// A path with its text before and after. An empty text is a file that does not exist.
type Change<'a> = (&'a str, &'a str, &'a str);

fn changes(files: &[Change]) -> Vec<FileChange> {
    let side = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    files
        .iter()
        .map(|(path, old, new)| FileChange { path: (*path).into(), before: side(old), after: side(new) })
        .collect()
}

fn context(settings: &ScanSettings) -> Context<'_> {
    Context::new(settings)
}

fn findings(files: &[Change]) -> Vec<Finding> {
    scan(&changes(files), &context(&ScanSettings::default()))
}

fn shown(findings: &[Finding]) -> String {
    findings.iter().map(|finding| format!("{finding}\n")).collect()
}

/// Makes each replacement in `text` by itself, and expects exactly the one finding beside it, or none.
#[track_caller]
fn check(path: &str, text: &str, cases: &[(&str, &str, Option<Kind>)]) {
    let mut wrong = String::new();
    for (from, to, expected) in cases {
        assert!(text.contains(from), "{path} has no {from:?}");
        let found = findings(&[(path, text, &text.replacen(from, to, 1))]);
        if !found.iter().map(|finding| finding.kind).eq(*expected) {
            wrong += &format!("{path}: {from:?} to {to:?} should give {expected:?}, not:\n{}\n", shown(&found));
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[track_caller]
fn passes(files: &[Change]) {
    assert_eq!(shown(&findings(files)), "");
}

const FINE: Option<Kind> = None;
const SKIPPED: Option<Kind> = Some(Kind::SkippedTest);
const FOCUSED: Option<Kind> = Some(Kind::FocusedTest);
const DELETED: Option<Kind> = Some(Kind::DeletedTest);
const GUTTED: Option<Kind> = Some(Kind::GuttedTest);
const SOFTENED: Option<Kind> = Some(Kind::SoftenedCheck);
const DEBUG: Option<Kind> = Some(Kind::DebugLeftover);
const SILENCED: Option<Kind> = Some(Kind::LintSuppression);
