//! A test that has just failed and now expects something else.

use std::collections::HashSet;

use super::Test;
use super::strength::missing;
use crate::code::Class;
use crate::code::assertions::assertions;
use crate::file::File;
use crate::report::{Report, What};
use crate::{lines, paths};

/// Whether one of the `failed` lines has `name` as a whole word or phrase.
pub fn named(failed: &[String], name: &str) -> bool {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let whole = |line: &str, at: usize| !line[..at].ends_with(in_word) && !line[at + name.len()..].starts_with(in_word);
    !name.is_empty() && failed.iter().any(|line| line.match_indices(name).any(|(at, _)| whole(line, at)))
}

pub fn compare(before: &Test, after: &Test, failed: &[String], report: &mut Report) {
    if !named(failed, before.unit.name) {
        return;
    }
    let all = |test: &Test| assertions(test.code, test.unit.whole.clone(), &test.unit.body);
    let (had, has) = (all(before), all(after));
    let literals =
        |test: &Test| test.terms().filter(|it| it.is_literal()).map(|it| it.text.to_owned()).collect::<HashSet<_>>();
    let old = literals(before);
    let line = match missing(&has, &had).first() {
        Some(assertion) if !missing(&had, &has).is_empty() => after.code.line(assertion.span.start),
        _ if old.is_subset(&literals(after)) => return,
        _ => after
            .terms()
            .find(|it| it.is_literal() && !old.contains(it.text))
            .map_or(after.line(), |it| it.line as usize),
    };
    let values: Vec<&str> = after.terms().filter(|it| it.class != Class::Word).map(|it| it.text).collect();
    report.add(after.file.path, line, What::ChangedExpectation { test: after.unit.name }, &values.join("\0"));
}

pub fn snapshots(files: &[File], failed: &[String], report: &mut Report) {
    let changed = |file: &&File| paths::is_snapshot(file.path) && file.before.exists && !failed.is_empty();
    for file in files.iter().filter(changed) {
        let (gone, new) = lines::difference(file.before.text, file.after.text);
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
                let name = paths::stem(file.path).rsplit("__").next().unwrap_or_default();
                named(failed, name)
                    || named(failed, name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-'))
                    || named(failed, &format!("test_{name}"))
            }
        };
        if failed_here {
            let content: Vec<&str> = new.iter().map(|(_, line)| *line).collect();
            report.add(
                file.path,
                new.first().map_or(*first, |(line, _)| *line),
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
