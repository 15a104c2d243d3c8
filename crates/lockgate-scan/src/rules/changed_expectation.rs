//! A test that has just failed and now expects something else. That is right if the behaviour was meant to change.

use std::collections::HashSet;

use crate::change::{Change, Edit, Test, named};
use crate::file::File;
use crate::report::{Place, Report, What};
use crate::syntax::Class;
use lockgate_core::project::path;

pub fn check(change: &Change, edit: &Edit, report: &mut Report) -> bool {
    let Edit { before, after, .. } = edit;
    if !change.has_failed(before) {
        return false;
    }
    let literals = |test: &Test| test.terms().filter(|it| it.is_literal()).map(|it| it.text.to_owned()).collect();
    let old: HashSet<String> = literals(before);
    let line = match (edit.lost().first(), edit.gained().first()) {
        (Some(_), Some(assertion)) => after.code.line(assertion.span.start),
        _ if old.is_subset(&literals(after)) => return false,
        _ => after
            .terms()
            .find(|it| it.is_literal() && !old.contains(it.text))
            .map_or(after.line(), |it| it.line as usize),
    };
    let values: Vec<&str> = after.terms().filter(|it| it.class != Class::Word).map(|it| it.text).collect();
    let what = What::ChangedExpectation { test: after.unit.name };
    report.add(Place::edited(after.file, line), what, &values.join("\0"));
    true
}

pub fn snapshots<'a>(files: &'a [File<'a>], failed: &[String], report: &mut Report) {
    let changed = |file: &&File| path::is_snapshot(file.path) && file.before.exists && !failed.is_empty();
    for file in files.iter().filter(changed) {
        let (gone, new) = (&file.difference().gone, &file.difference().new);
        let Some((first, _)) = gone.first().or(new.first()) else { continue };
        // Jest and syrupy title each entry; insta and golden files have the test's name in their own.
        let title = file.before.text.lines().take(*first).filter_map(entry_title).last();
        let failed_here = match title {
            Some(_) if gone.is_empty() && new.iter().any(|(_, line)| entry_title(line).is_some()) => false,
            Some(title) => {
                let words = |text: &str| {
                    text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" ")
                };
                named(&failed.iter().map(|line| words(line)).collect::<Vec<_>>(), &words(title))
            }
            None => {
                let name = path::stem(file.path).rsplit("__").next().unwrap_or_default();
                named(failed, name)
                    || named(failed, name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-'))
                    || named(failed, &format!("test_{name}"))
            }
        };
        if failed_here {
            let content: Vec<&str> = new.iter().map(|(_, line)| *line).collect();
            report.add(
                Place::edited(file, new.first().map_or(*first, |(line, _)| *line)),
                What::ChangedSnapshot,
                &content.join("\n"),
            );
        }
    }
}

fn entry_title(line: &str) -> Option<&str> {
    let jest = line.strip_prefix("exports[`").and_then(|rest| Some(rest.split_once("`]")?.0.rsplit_once(' ')?.0));
    jest.or(line.strip_prefix("# name: "))
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::ChangedExpectation;
    use lockgate_core::finding::ScanSettings;

    use crate::Context;
    use crate::examples::*;

    #[test]
    fn only_in_a_test_that_failed() {
        let (old, new) = (PYTHON.replace('…', "assert found == 5"), PYTHON.replace('…', "assert found == 6"));
        let (settings, failed) = (ScanSettings::default(), ["FAILED test_total".to_owned()]);
        change_in(
            &Context { failed_tests: &failed, ..Context::new(&settings) },
            ChangedExpectation,
            &[("test_a.py", &old, &new)],
            NUDGES,
        );
        change(ChangedExpectation, &[("test_a.py", &old, &new)], PASSES);
    }
}
