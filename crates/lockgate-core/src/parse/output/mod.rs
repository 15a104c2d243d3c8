//! What a check printed: which tests failed, the part worth showing, and whether it is the same failure as before.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::text;

mod excerpt;
mod lines;
mod runners;
mod signature;
#[cfg(test)]
mod tests;

/// The rest of a longer line is not read.
const LINE_BYTES: usize = 1000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The part that names the failure, fit for a terminal, in at most 1,000 bytes.
    pub excerpt: String,
    /// Equal when a check fails the same way, whatever the timings, addresses, temporary paths, order and line numbers.
    pub signature: String,
    /// The failing tests, each once.
    pub failed: Vec<String>,
    /// Whether `failed` accounts for the whole failure: nothing failed to build or load, the runner did not say that it
    /// stopped early, and it counts no more failures than it names.
    pub all_named: bool,
    /// How many tests the runner itself reports, summed over its summaries.
    pub tests: Option<u64>,
}

pub fn read(output: &str) -> Reading {
    let plain = without_escapes(output);
    let lines: Vec<&str> = plain.lines().map(|line| line[..line.floor_char_boundary(LINE_BYTES)].trim_end()).collect();
    let tallies = runners::ALL.map(|runner| runner(&lines));

    let mut seen = HashSet::new();
    let names = tallies.iter().flat_map(|tally| &tally.failed);
    let failed: Vec<String> = names.filter(|name| seen.insert(*name)).cloned().collect();
    let broken = lines.iter().any(|line| lines::breaks_the_run(line));
    let kinds = lines::classify(&lines);
    Reading {
        excerpt: excerpt::choose(&lines, &kinds, &failed),
        signature: signature::of(&lines, &kinds, &failed),
        all_named: !failed.is_empty() && !broken && tallies.iter().all(runners::Tally::is_whole),
        tests: tallies.iter().filter_map(|tally| tally.tests).reduce(u64::saturating_add),
        failed,
    }
}

fn without_escapes(output: &str) -> String {
    let mut parts = output.split('\u{1b}');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        plain.push_str(match part.split_at_checked(1) {
            Some(("[", rest)) => rest.split_once(|c| ('@'..='~').contains(&c)).map_or("", |(_, text)| text),
            // A link or a title, ended by a bell or by the next escape.
            Some(("]", rest)) => rest.find(['\u{7}', '\n']).map_or("", |at| rest[at..].trim_start_matches('\u{7}')),
            Some(("(", rest)) => rest.get(1..).unwrap_or(rest),
            Some(("\\", rest)) => rest,
            _ => part,
        });
    }
    text::printable(&plain)
}
