//! A digest of how a check failed, less all that changes from one run to the next.

use std::collections::BTreeSet;

use super::lines::Kind;
use crate::text;

const TEMPORARY: &[&str] = &["/tmp/", "/var/folders/", "\\Temp\\", "/.tmp"];
const TIME_UNITS: &[&str] = &["ns", "µs", "us", "ms", "s", "sec", "secs", "second", "seconds", "m", "min"];
/// A number after one of these is a place or an accident of the run.
const COUNTERS: &[&str] =
    &["line ", "ok ", "pid ", "pid=", "PID ", "seed ", "seed=", "Seed: ", "port ", "goroutine ", "' (", "@", "[gw"];

/// With more causes than this, only the signature is kept.
const CAUSES: usize = 500;

/// The lines that tell what is wrong, and the names of the tests that `failed`.
pub fn causes(lines: &[&str], kinds: &[Kind], failed: &[String]) -> BTreeSet<String> {
    let telling = if kinds.contains(&Kind::Cause) { Kind::Cause } else { Kind::Plain };
    let lines = lines.iter().zip(kinds).filter(|(_, kind)| **kind == telling).map(|(line, _)| *line);
    lines.chain(failed.iter().map(String::as_str)).map(steady).collect()
}

pub fn of(causes: &BTreeSet<String>) -> String {
    text::digest(causes.iter().map(String::as_str).collect::<Vec<_>>().join("\n"))
}

pub fn hashes(causes: &BTreeSet<String>) -> BTreeSet<u32> {
    if causes.len() > CAUSES { BTreeSet::new() } else { causes.iter().map(|cause| text::hash(cause) as u32).collect() }
}

/// `line` without its timings, addresses, ids, whole paths, ordinals and line numbers. Other numbers stay, for
/// `expected 3, got 2` and `expected 3, got 4` are two failures.
fn steady(line: &str) -> String {
    // A scratch copy has another path than its project, and may be among the temporary folders where that is not.
    let is_a_whole_path = |word: &str| {
        let word = word.trim_start_matches(['"', '\'', '(', '<', '[']);
        word.starts_with('/') || word.starts_with("../") || word.contains(":///") || word.contains(":\\")
    };
    let words = line.split_whitespace().filter(|word| !is_a_whole_path(word));
    let words = words.filter(|word| !TEMPORARY.iter().any(|sign| word.contains(sign)));
    let line = words.collect::<Vec<_>>().join(" ");
    let (mut kept, mut rest) = (String::new(), line.as_str());
    while let Some(start) = rest.find(|c: char| c.is_ascii_hexdigit()) {
        let before = &line[..line.len() - rest.len() + start];
        kept.push_str(&rest[..start]);
        rest = &rest[start..];
        let id = run(rest, |c| c.is_ascii_hexdigit() || c == '-');
        let number = run(rest, |c| c.is_ascii_digit() || c == '.');
        let is_id = id.len() >= 8 && id.contains(|c: char| c.is_ascii_digit());
        let (length, varies) = match rest.strip_prefix("0x") {
            Some(address) => (2 + run(address, |c| c.is_ascii_hexdigit()).len(), true),
            None if is_id && (id.len() >= 10 || id != number) => (id.len(), true),
            None if number.is_empty() => (run(rest, |c| c.is_ascii_alphabetic()).len(), false),
            None => (number.len(), number_varies(before, &rest[number.len()..])),
        };
        let (token, after) = rest.split_at(length);
        kept.push_str(if varies { "" } else { token });
        rest = if varies { past_time_unit(after).unwrap_or(after) } else { after };
    }
    // A runner prints a time only for a slow test, so the brackets around one go too.
    (kept + rest).replace([' ', '(', ')', '[', ']', '_'], "")
}

fn run(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !belongs(c)).unwrap_or(text.len())]
}

fn past_time_unit(text: &str) -> Option<&str> {
    let text = text.strip_prefix(' ').unwrap_or(text);
    let unit = run(text, char::is_alphabetic);
    TIME_UNITS.contains(&unit).then(|| &text[unit.len()..])
}

fn number_varies(before: &str, after: &str) -> bool {
    let digit = |c: char| c.is_ascii_digit();
    let word = &before[before.floor_char_boundary(before.len().saturating_sub(32))..];
    let word = word.rsplit(' ').next().unwrap_or_default();
    // `cart.rs:12:5`, `cart.ts(12,5)`, `localhost:8080`
    let holder = word.trim_end_matches(|c: char| digit(c) || ":(,".contains(c));
    let extension = holder.rsplit_once('.').is_some_and(|(_, end)| {
        !end.is_empty() && end.chars().all(char::is_alphanumeric) && (end.len() <= 4 || word.ends_with(':'))
    });
    let is_place = word.ends_with([':', '(', ',']) && (extension || holder.ends_with("localhost"));
    let joined_by = |sign: char| {
        after.strip_prefix(sign).is_some_and(|next| next.starts_with(digit))
            || before.strip_suffix(sign).is_some_and(|last| last.ends_with(digit))
    };
    let is_ordinal = before.is_empty() && after.starts_with(')');
    is_place
        || is_ordinal
        || word.contains(".java:[")
        || joined_by(':')
        || joined_by('/')
        || past_time_unit(after).is_some()
        || COUNTERS.iter().any(|sign| before.ends_with(sign))
}
