//! The scan's findings, with the code before and after where there is room for it.

use super::lines;
use crate::finding::Finding;

/// The findings and then the honest way out of the first kinds, in `budget` bytes.
pub fn with_ways_out(findings: &[Finding], budget: usize) -> String {
    let mut ways_out: Vec<&str> = Vec::new();
    for way_out in findings.iter().map(|finding| finding.kind.way_out()) {
        if !ways_out.contains(&way_out) && ways_out.len() < budget / 400 + 1 {
            ways_out.push(way_out);
        }
    }
    let ways_out = ways_out.join(" ");
    format!("{}\n{ways_out}", with_code(findings, budget.saturating_sub(ways_out.len() + 1)))
}

/// The findings alone. Naming them all comes before showing the code of any.
pub fn with_code(findings: &[Finding], budget: usize) -> String {
    let named: Vec<String> = findings.iter().map(Finding::to_string).collect();
    let mut room = budget.saturating_sub(named.iter().map(|line| line.len() + 3).sum());
    let mut all = Vec::new();
    for (finding, line) in findings.iter().zip(named) {
        let sides = [('-', &finding.before), ('+', &finding.after)].into_iter();
        let code: Vec<String> = sides.filter_map(|(sign, code)| Some(format!("  {sign} {}", code.as_ref()?))).collect();
        all.push(line);
        if let Some(left) = room.checked_sub(code.iter().map(|line| line.len() + 3).sum()) {
            room = left;
            all.extend(code);
        }
    }
    lines(all, budget)
}

/// `failed_before` are the tests that `check` fails with the changes to `paths` undone.
pub fn stopped_tests(check: &str, tests: usize, paths: &[String], failed_before: &[String]) -> String {
    let failing = match failed_before {
        [] => String::new(),
        failed => format!(", with which {} would fail", super::names(failed, 120)),
    };
    let (tests, paths) = (crate::text::count(tests, "test"), super::names(paths, 120));
    format!("`{check}` runs {tests} fewer than without the change to {paths}{failing}")
}
