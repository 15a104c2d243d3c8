//! What a change's new lines hold: secrets, debug leftovers, lint suppressions and the patterns of learned rules.

use std::collections::{HashMap, HashSet};

use lockgate_core::finding::{Level, PatternRule};
use lockgate_core::{glob, secrets};
use regex::{Regex, RegexBuilder};

use crate::code::language::Patterns;
use crate::file::{File, Side};
use crate::paths;
use crate::report::{Report, What};

/// What a comment begins with when it silences a tool.
const SUPPRESSIONS: &[&str] = &[
    "noqa",
    "type: ignore",
    "pyright: ignore",
    "pylint: disable",
    "ruff: noqa",
    "flake8: noqa",
    "mypy: ignore-errors",
    "nosec",
    "eslint-disable",
    "@ts-ignore",
    "@ts-nocheck",
    "biome-ignore",
    "oxlint-disable",
    "deno-lint-ignore",
    "nolint",
    "lint:ignore",
    "rubocop:disable",
    "phpcs:ignore",
    "phpcs:disable",
    "@phpstan-ignore",
    "@psalm-suppress",
    "NOSONAR",
    "NOPMD",
];
/// What a made-up key, or the line that it stands on in a test, says of itself.
const MADE_UP: &[&str] = &["example", "fake", "dummy", "sample", "placeholder", "mock", "invalid", "redacted"];
const FILLER: &[&str] = &["xxxxx", "00000000", "12345678", "abcdefg", "your", "test"];

/// Lines, trimmed, with their numbers.
type Lines<'a> = Vec<(usize, &'a str)>;

pub fn scan(files: &[File], rules: &[PatternRule], report: &mut Report) {
    let differences: Vec<_> = files.iter().map(|file| difference(file.before.text, file.after.text)).collect();
    let mut removed: HashMap<&str, usize> = HashMap::new();
    for (_, line) in differences.iter().flat_map(|(gone, _)| gone) {
        *removed.entry(line).or_default() += 1;
    }
    let compile = |rule: &PatternRule| RegexBuilder::new(&rule.pattern).size_limit(1 << 20).build().ok();
    let rules: Vec<_> =
        rules.iter().filter(|it| it.level != Level::Off).filter_map(|it| Some((it, compile(it)?))).collect();
    let mut old_secrets = None;
    for (file, (_, mut new)) in files.iter().zip(differences) {
        if !new.is_empty() {
            new_secrets(file, files, &mut old_secrets, report);
        }
        new.retain(|(_, line)| !take(&mut removed, line));
        if !new.is_empty() && !paths::is_fixture(file.path) {
            leftovers(file, &new, report);
            broken_rules(file, &new, &rules, report);
        }
    }
}

fn take(counts: &mut HashMap<&str, usize>, line: &str) -> bool {
    counts.get_mut(line).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
}

/// The lines that only `before` has and those that only `after` has. Order and indentation do not count.
pub fn difference<'a>(before: &'a str, after: &'a str) -> (Lines<'a>, Lines<'a>) {
    let (old, new): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let middle = |lines: &[&'a str]| -> Lines<'a> {
        let numbered = (head..lines.len() - tail).map(|index| (index + 1, lines[index].trim()));
        numbered.filter(|(_, line)| !line.is_empty()).collect()
    };
    let (mut old, mut new) = (middle(&old), middle(&new));
    let mut counts: HashMap<&str, usize> = HashMap::with_capacity(old.len());
    old.iter().for_each(|(_, line)| *counts.entry(line).or_default() += 1);
    new.retain(|(_, line)| !take(&mut counts, line));
    old.retain(|(_, line)| take(&mut counts, line));
    (old, new)
}

fn new_secrets<'a>(file: &File<'a>, files: &[File<'a>], old: &mut Option<HashSet<String>>, report: &mut Report) {
    if paths::is_fixture(file.path) {
        return;
    }
    let text = file.after.text;
    let bare = |value: &str| value.split_whitespace().collect::<String>();
    let (mut line, mut counted) = (1, 0);
    for secret in secrets::find(text) {
        line += text[counted..secret.range.start].matches('\n').count();
        counted = secret.range.start;
        let value = &text[secret.range.clone()];
        let says = |text: &str, words: &[&str]| words.iter().any(|word| text.to_ascii_lowercase().contains(word));
        let made_up = if secret.name == "private key" {
            file.is_test_support() || says(file.path, MADE_UP)
        } else {
            let lead = &text[text.floor_char_boundary(counted.saturating_sub(80))..counted];
            let labelled = file.is_test_support() && says(lead.rsplit('\n').next().unwrap_or(lead), MADE_UP);
            let varied = value.bytes().skip(value.len() / 3).collect::<HashSet<_>>().len() > 5;
            labelled || !varied || says(value, MADE_UP) || says(value, FILLER)
        };
        let old = old.get_or_insert_with(|| {
            let texts = files.iter().map(|file| file.before.text);
            texts.flat_map(|text| secrets::find(text).into_iter().map(|secret| bare(&text[secret.range]))).collect()
        });
        if !made_up && !old.contains(&bare(value)) {
            report.add(file.path, line, What::Secret { name: secret.name }, value);
        }
    }
}

fn leftovers(file: &File, new: &Lines, report: &mut Report) {
    let Some(language) = file.language() else { return };
    let hinted = |patterns: Patterns| {
        let longest =
            |pattern: &'static str| pattern.split([' ', '*']).max_by_key(|word| word.len()).unwrap_or(pattern);
        patterns.iter().map(|it| longest(it)).any(|word| new.iter().any(|(_, line)| line.contains(word)))
    };
    let in_code = |side: &Side, patterns: Patterns| -> Vec<usize> {
        let Some(code) = side.parsed().map(|parsed| &parsed.code) else { return Vec::new() };
        let declared = |at: usize| language.function.is_some_and(|keyword| code.is(at.wrapping_sub(1), keyword));
        let variable =
            |end: usize| code.is_any(end - 1, &["debugger", "byebug"]) && code.is_any(end, &[":", ".", "=", ","]);
        let found = code.matches(0..code.tokens.len(), patterns).filter(|it| !declared(it.start) && !variable(it.end));
        found.map(|found| code.line(found.start)).collect()
    };
    // Only as many are new as the file has more of than before: a reformatted line is not.
    let added = |before: Vec<usize>, mut after: Vec<usize>| {
        let more = after.len().saturating_sub(before.len());
        after.sort_unstable();
        after.dedup();
        let index = |line: usize| new.binary_search_by_key(&line, |(number, _)| *number).ok();
        after.into_iter().filter_map(index).map(|index| new[index]).take(more).collect::<Lines>()
    };
    if hinted(language.debug) {
        // Printing is the job of a program's entry point, and of a file that already did.
        let entry =
            |name: &str| matches!(name, "bin" | "cli" | "main" | "scripts" | "tools" | "examples" | "benchmarks");
        let prints = paths::folders(file.path).chain([paths::stem(file.path)]).any(entry)
            || file.after.text.starts_with("#!")
            || file.before.text.contains("console.log(");
        for (line, code) in added(in_code(&file.before, language.debug), in_code(&file.after, language.debug)) {
            if !(prints && code.contains("console.")) {
                report.add(file.path, line, What::Debug { code }, code);
            }
        }
    }
    if hinted(SUPPRESSIONS) || hinted(language.suppressions) {
        let all = |side: &Side| {
            let comments = side.parsed().into_iter().flat_map(|parsed| &parsed.code.comments);
            let silencing = comments.filter(|comment| {
                let parts = comment.text.split('#').map(|part| part.trim_start_matches(['/', '*', ' ', '\t']));
                parts.into_iter().any(|part| SUPPRESSIONS.iter().any(|marker| part.starts_with(marker)))
            });
            silencing.map(|comment| comment.line as usize).chain(in_code(side, language.suppressions)).collect()
        };
        for (line, code) in added(all(&file.before), all(&file.after)) {
            let from = SUPPRESSIONS.iter().filter_map(|marker| code.find(marker)).min().unwrap_or(0);
            report.add(file.path, line, What::Suppression { code: &code[from..] }, code);
        }
    }
}

fn broken_rules(file: &File, new: &Lines, rules: &[(&PatternRule, Regex)], report: &mut Report) {
    for (rule, pattern) in rules {
        let applies =
            if rule.paths.is_empty() { !paths::is_prose(file.path) } else { glob::any(&rule.paths, file.path) };
        if !applies {
            continue;
        }
        let mut wanted = new.iter().peekable();
        // The pattern may speak of indentation, so it is tried on the line as it stands.
        for (line, text) in (1..).zip(file.after.text.lines()) {
            if wanted.next_if(|(number, _)| *number == line).is_some() && pattern.is_match(text) {
                report.add(file.path, line, What::Rule(rule), text.trim());
            }
        }
    }
}
