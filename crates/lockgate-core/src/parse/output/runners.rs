//! One reader per test runner. All of them see every output, since one check may run several.

use std::collections::HashSet;

use crate::parse::markdown::indent;

pub const ALL: [fn(&[&str]) -> Tally; 14] =
    [cargo, nextest, pytest, unittest, jest, vitest, node, mocha, go, maven, gradle, rspec, dotnet, phpunit];

#[derive(Default)]
pub struct Tally {
    pub failed: Vec<String>,
    /// The failures that the runner's summaries count. Without a summary, the runner may have died half way.
    failures: Option<u64>,
    pub tests: Option<u64>,
}

impl Tally {
    pub fn is_whole(&self) -> bool {
        self.failures.map_or(self.failed.is_empty(), |failures| failures <= self.failed.len() as u64)
    }

    fn summary(&mut self, tests: u64, failures: u64) {
        self.tests = Some(self.tests.unwrap_or(0).saturating_add(tests));
        self.failures = Some(self.failures.unwrap_or(0).saturating_add(failures));
    }

    fn name(&mut self, name: &str) {
        self.failed.push(name.trim().to_owned());
    }

    /// For a runner that prints a failure twice.
    fn once_each(mut self) -> Self {
        let mut seen = HashSet::new();
        self.failed.retain(|name| seen.insert(name.clone()));
        self
    }

    /// For a runner whose failures look like any numbered list.
    fn only_with_summary(self) -> Self {
        if self.tests.is_some() { self } else { Self::default() }
    }
}

fn tokens(line: &str) -> Vec<&str> {
    line.split(|c: char| !c.is_alphanumeric()).filter(|token| !token.is_empty()).collect()
}

/// The sum of the numbers before `labels`: `2 failed, 1 passed`.
fn before(line: &str, labels: &[&str]) -> u64 {
    let counts = |pair: &[&str]| pair[0].parse().ok().filter(|_| labels.contains(&pair[1]));
    tokens(line).windows(2).filter_map(counts).fold(0, u64::saturating_add)
}

/// The sum of the numbers after `labels`: `Failed: 2, Passed: 1`.
fn after(line: &str, labels: &[&str]) -> u64 {
    let counts = |pair: &[&str]| pair[1].parse().ok().filter(|_| labels.contains(&pair[0]));
    tokens(line).windows(2).filter_map(counts).fold(0, u64::saturating_add)
}

/// What follows the number that `text` begins with.
pub fn past_number(text: &str) -> Option<&str> {
    Some(text.trim_start_matches(|c: char| c.is_ascii_digit())).filter(|rest| rest.len() < text.len())
}

fn up_to<'a>(text: &'a str, sign: &str) -> &'a str {
    text.split(sign).next().unwrap_or(text)
}

fn cargo(lines: &[&str]) -> Tally {
    let (mut tally, mut listing) = (Tally::default(), false);
    // nextest passes on the output of each failing test's own process.
    for line in lines.iter().take_while(|line| nextest_failure(line).is_none()) {
        if line.starts_with("test result: ") {
            tally.summary(before(line, &["passed", "failed", "ignored"]), before(line, &["failed"]));
        } else if let Some(name) = line.strip_prefix("    ").filter(|_| listing) {
            tally.name(up_to(name, " (line "));
            continue;
        }
        listing = *line == "failures:";
    }
    tally
}

pub fn nextest_failure(line: &str) -> Option<&str> {
    let (status, rest) = line.trim_start().split_once(" [")?;
    let name = rest.split_once("s] ")?.1;
    let failed = ["FAIL", "TIMEOUT", "ABORT"].iter().any(|end| status.ends_with(end)) || status.starts_with("SIG");
    failed.then(|| if name.starts_with('(') { name.split_once(") ").map_or(name, |(_, name)| name) } else { name })
}

fn nextest(lines: &[&str]) -> Tally {
    let (mut tally, mut listing) = (Tally::default(), false);
    for line in lines {
        if line.trim_start().starts_with("Summary [") && line.contains(" run: ") {
            tally.summary(before(line, &["test", "tests"]), before(line, &["failed", "timed"]));
            listing = true;
        } else if let Some(name) = nextest_failure(line).filter(|_| listing) {
            // Only the closing list is read, since a test that failed above may have passed when tried again.
            tally.name(name);
        }
        listing &= !line.trim_start().starts_with("Starting ");
    }
    tally.once_each()
}

fn pytest(lines: &[&str]) -> Tally {
    const OUTCOMES: &[&str] = &["passed", "failed", "skipped", "xfailed", "xpassed", "error", "errors"];
    let mut tally = Tally::default();
    for line in lines {
        let bare = line.trim_matches(['=', ' ']);
        let first = past_number(bare).map(|rest| rest.trim_start().split([' ', ',']).next().unwrap_or_default());
        let counts =
            first.is_some_and(|word| OUTCOMES.contains(&word) || word == "deselected" || word.starts_with("warn"));
        let timed =
            bare.rsplit_once(" in ").is_some_and(|(_, time)| past_number(time).is_some_and(|t| t.starts_with('.')));
        if (counts || bare.starts_with("no tests ran")) && timed {
            tally.summary(before(line, OUTCOMES), before(line, &["failed", "error", "errors"]));
        } else if let Some(rest) =
            line.strip_prefix("FAILED ").or(line.strip_prefix("ERROR ").filter(|r| r.contains(".py::")))
        {
            // A parameter in brackets may hold the sign that otherwise begins the message.
            let end =
                if up_to(rest, " - ").contains('[') { rest.find("] - ").map(|at| at + 1) } else { rest.find(" - ") };
            let name = &rest[..end.unwrap_or(rest.len())];
            if !name.starts_with(['(', '[']) && (name.contains("::") || !name.contains(' ')) {
                tally.name(name);
            }
        }
    }
    // A script of the project's own may print `FAILED name` and no count.
    if tally.failures.is_none() && !lines.iter().any(|line| line.contains("test session starts")) {
        tally.failures = Some(0);
    }
    tally
}

fn unittest(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for (at, line) in lines.iter().enumerate() {
        if line.strip_prefix("Ran ").and_then(past_number).is_some_and(|rest| rest.contains(" in ")) {
            tally.summary(after(line, &["Ran"]), 0);
        } else if line.starts_with("FAILED (") {
            tally.summary(0, after(&line.replace("expected failures", ""), &["failures", "errors", "successes"]));
        } else if let Some(name) = line.strip_prefix("FAIL: ").or(line.strip_prefix("ERROR: "))
            && lines[..at].last().is_some_and(|above| above.starts_with("======"))
        {
            tally.name(name);
        }
    }
    tally
}

fn jest(lines: &[&str]) -> Tally {
    let (mut tally, mut file) = (Tally::default(), "");
    for line in lines {
        if line.starts_with("Tests: ") && line.ends_with(" total") {
            tally.summary(before(line, &["total"]), before(line, &["failed"]));
        } else if line.starts_with("No tests found") {
            tally.summary(0, 0);
        } else if let Some(rest) = line.trim_start().strip_prefix("FAIL ") {
            file = up_to(rest, " (").trim();
        } else if let Some(name) = line.strip_prefix("  ● ")
            && !file.is_empty()
            && !matches!(name, "Console" | "Test suite failed to run")
        {
            tally.name(&format!("{file} › {name}"));
        }
    }
    tally.once_each()
}

fn vitest(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for line in lines.iter().map(|line| line.trim_start()) {
        if line.starts_with("Tests  ") && (line.ends_with(')') || line.ends_with("no tests")) {
            tally.summary(before(line, &["passed", "failed", "skipped", "todo"]), before(line, &["failed"]));
        } else if line.starts_with("No test files found") {
            tally.summary(0, 0);
        } else if let Some(name) = line.strip_prefix("FAIL  ").filter(|name| name.contains(" > ")) {
            tally.name(name);
        }
    }
    tally
}

/// `node --test`, in TAP and with its `spec` reporter.
fn node(lines: &[&str]) -> Tally {
    let (mut tally, mut listing) = (Tally::default(), false);
    for (at, line) in lines.iter().enumerate() {
        let total = line
            .strip_prefix("# ")
            .or(line.strip_prefix("ℹ "))
            .filter(|total| matches!(tokens(total)[..], [_, count] if past_number(count).is_some()));
        let tap =
            line.trim_start().strip_prefix("not ok ").and_then(past_number).filter(|name| !name.contains("# TODO"));
        let spec =
            line.strip_prefix("✖ ").filter(|_| listing).map(|name| name.rsplit_once(" (").map_or(name, |it| it.0));
        if let Some(total) =
            total.filter(|total| ["tests ", "fail ", "cancelled "].iter().any(|it| total.starts_with(it)))
        {
            tally.summary(after(total, &["tests"]), after(total, &["fail", "cancelled"]));
        } else if let Some(name) = tap.map(|name| name.trim_start_matches([' ', '-'])).or(spec) {
            let mut details = lines[at + 1..].iter().take(6).take_while(|next| indent(next) > indent(line));
            // A file that does not load is reported as one failing test, named by its path.
            let is_file = [".js", ".mjs", ".cjs", ".ts"].iter().any(|end| name.ends_with(end));
            if !is_file && !details.any(|detail| detail.trim() == "type: 'suite'") {
                tally.name(name);
            }
        }
        listing |= *line == "✖ failing tests:";
    }
    tally
}

fn mocha(lines: &[&str]) -> Tally {
    let (mut tally, mut listing) = (Tally::default(), false);
    for (at, line) in lines.iter().enumerate() {
        match line.strip_prefix("  ").and_then(past_number) {
            Some(rest) if rest.starts_with(" passing") || rest == " pending" || rest == " failing" => {
                tally.summary(before(line, &["passing", "pending", "failing"]), before(line, &["failing"]));
                listing = rest == " failing";
            }
            // The title runs over a line for each suite, and ends in a colon.
            Some(rest) if listing && rest.starts_with(") ") => {
                let parts = std::iter::once(&rest[2..]).chain(lines[at + 1..].iter().map(|part| part.trim()));
                let length = parts.clone().take(10).position(|part| part.ends_with(':')).unwrap_or(0) + 1;
                tally.name(parts.take(length).collect::<Vec<_>>().join(" ").trim_end_matches(':'));
            }
            _ => {}
        }
    }
    tally
}

/// go reports no total, so only a run in which no package had a test has a count.
fn go(lines: &[&str]) -> Tally {
    let (mut tally, mut pending) = (Tally::default(), Vec::new());
    let (mut packages, mut empty, mut unexplained) = (0, 0, false);
    for line in lines {
        if let Some(name) = line.trim_start().strip_prefix("--- FAIL: ") {
            pending.push(up_to(name, " ("));
        } else if let Some((status @ ("ok  " | "FAIL" | "?   "), rest)) = line.split_once('\t') {
            packages += 1;
            empty += usize::from(rest.ends_with("[no test files]") || rest.ends_with("[no tests to run]"));
            unexplained |= status == "FAIL" && pending.is_empty();
            pending.drain(..).for_each(|name| tally.name(&format!("{}.{name}", up_to(rest, "\t"))));
        }
    }
    tally.failures = Some(if unexplained || !pending.is_empty() { u64::MAX } else { 0 });
    tally.tests = (packages > 0 && packages == empty).then_some(0);
    pending.into_iter().for_each(|name| tally.name(name));
    tally
}

fn maven(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for line in lines {
        let line = line.strip_prefix('[').and_then(|rest| rest.split_once("] ")).map_or(*line, |(_, rest)| rest);
        if line.starts_with("Tests run: ") {
            // Those with a time are of one class, and are counted again in the module's.
            if !line.contains("Time elapsed") {
                tally.summary(after(line, &["run"]), after(line, &["Failures", "Errors"]));
            }
        } else if let Some((name, _)) = line.split_once("Time elapsed").filter(|(_, rest)| rest.contains("<<< ")) {
            tally.name(name.trim_end_matches([' ', '-']));
        }
    }
    tally.once_each()
}

fn gradle(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for line in lines {
        if past_number(line)
            .is_some_and(|rest| rest.starts_with(" tests completed") || rest.starts_with(" test completed"))
        {
            tally.summary(before(line, &["test", "tests"]), before(line, &["failed"]));
        } else if let Some(name) = line.strip_suffix(" FAILED").filter(|name| name.contains(" > ")) {
            tally.name(name);
        }
    }
    tally
}

fn rspec(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for line in lines {
        if past_number(line).is_some_and(|rest| rest.starts_with(" example") && rest.contains(" failure")) {
            tally.summary(before(line, &["example", "examples"]), before(line, &["failure", "failures"]));
        } else if let Some((_, name)) = line.strip_prefix("rspec ").and_then(|rest| rest.split_once(" # ")) {
            tally.name(name);
        }
    }
    tally
}

fn dotnet(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for line in lines {
        if ["Failed!  - ", "Passed!  - ", "Test summary: "].iter().any(|start| line.starts_with(start)) {
            tally.summary(after(line, &["Total", "total"]), after(line, &["Failed", "failed"]));
        } else if let Some((name, _)) = line.strip_prefix("  Failed ").and_then(|rest| rest.rsplit_once(" [")) {
            tally.name(name);
        }
    }
    tally.only_with_summary()
}

fn phpunit(lines: &[&str]) -> Tally {
    let (mut tally, mut listing) = (Tally::default(), false);
    for line in lines {
        if line.starts_with("Tests: ") && line.contains("Assertions: ") {
            tally.summary(after(line, &["Tests"]), after(line, &["Failures", "Errors"]));
        } else if (line.starts_with("OK (") && line.contains("assertion")) || *line == "No tests executed!" {
            tally.summary(before(line, &["test", "tests"]), 0);
        } else if line.starts_with("There was ") || line.starts_with("There were ") {
            listing = before(line, &["failure", "failures", "error", "errors"]) > 0;
        } else if let Some(name) = past_number(line).and_then(|rest| rest.strip_prefix(") ")).filter(|_| listing) {
            tally.name(name);
        }
    }
    tally.only_with_summary()
}
