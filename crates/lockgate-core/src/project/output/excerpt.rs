//! Choosing the few lines that the agent pays for.

use std::collections::{BTreeMap, HashSet};

use super::lines::{Kind, begins_account, is_error};
use crate::text;

const BYTES: usize = 1000;
const LINE_BYTES: usize = 200;
/// For the names of failing tests that the chosen lines leave out.
const NAMES_BYTES: usize = 200;
/// How many lines from the first failure on are chosen from.
const WINDOW: usize = 400;

pub fn choose(lines: &[&str], kinds: &[Kind], failed: &[String]) -> String {
    let budget = if failed.is_empty() { BYTES } else { BYTES - NAMES_BYTES - 1 };
    let mut chosen = Chosen { lines, kept: BTreeMap::new(), seen: HashSet::new(), bytes: 0 };
    match start(lines, kinds) {
        Some(start) => {
            let of = |kind| {
                (start..lines.len())
                    .filter(|at| kinds[*at] != Kind::Noise)
                    .take(WINDOW)
                    .filter(move |at| kinds[*at] == kind)
            };
            chosen.add([start].into_iter().chain(of(Kind::Cause)), budget * 2 / 3);
            let last = chosen.kept.keys().last().copied().unwrap_or(start);
            chosen.add(of(Kind::Place).take_while(|at| *at <= last + 8), budget * 5 / 6);
            chosen.add((start..lines.len()).filter(|at| kinds[*at] != Kind::Noise), budget);
        }
        None => chosen.add((0..lines.len()).rev().filter(|at| !lines[*at].is_empty()), budget),
    }
    let shown = chosen.kept.into_values().collect::<Vec<_>>().join("\n");
    let is_shown = |name: &&String| {
        name.rsplit([':', '.', '›', '>']).next().is_some_and(|last| last.split(' ').all(|word| shown.contains(word)))
    };
    let others: Vec<&str> = failed.iter().filter(|name| !is_shown(name)).map(String::as_str).collect();
    if others.is_empty() {
        return shown;
    }
    let others = format!("{} more failed: {}", others.len(), others[..others.len().min(20)].join(", "));
    format!("{shown}\n{}", text::clip(&others, NAMES_BYTES))
}

/// Where the failure begins: at a runner's own account of it, else at an error, else a little above any sign of one.
fn start(lines: &[&str], kinds: &[Kind]) -> Option<usize> {
    if let Some(at) = lines.iter().position(|line| begins_account(line)) {
        // `go test -v` prints a test's messages above its name.
        let messages = lines[..at].iter().rev().take(10).take_while(|line| line.starts_with("    ")).count();
        return Some(if lines[at].starts_with("--- FAIL") { at - messages } else { at });
    }
    let causes = || (0..lines.len()).filter(|at| kinds[*at] == Kind::Cause);
    let at = causes().find(|at| is_error(lines[*at])).or_else(|| causes().next())?;
    // A linter names the file above its findings, and Python the place above the exception.
    let above = (0..at).rev().take(2).take_while(|above| kinds[*above] != Kind::Noise).count();
    Some(at - above)
}

struct Chosen<'a> {
    lines: &'a [&'a str],
    kept: BTreeMap<usize, String>,
    seen: HashSet<&'a str>,
    bytes: usize,
}

impl Chosen<'_> {
    /// Keeps `places`, in their order and without repeats, until the whole would pass `budget`.
    fn add(&mut self, places: impl Iterator<Item = usize>, budget: usize) {
        for at in places {
            let line = self.lines[at].trim();
            // A short line, such as `left: 2`, means something new under each test.
            let repeats =
                self.seen.contains(line) && (line.len() > 60 || self.lines[..at].last() == Some(&self.lines[at]));
            if repeats || self.kept.contains_key(&at) {
                continue;
            }
            let ruled = line.starts_with("___");
            let short = text::clip(if ruled { line.trim_matches(['_', ' ']) } else { line }, LINE_BYTES);
            if self.bytes + short.len() + 1 > budget {
                return;
            }
            self.bytes += short.len() + 1;
            self.seen.insert(line);
            self.kept.insert(at, short);
        }
    }
}
