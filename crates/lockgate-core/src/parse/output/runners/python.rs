//! pytest and unittest.

use crate::parse::output::tally::{Tally, after, before, past_number, up_to};

const OUTCOMES: &[&str] = &["passed", "failed", "skipped", "xfailed", "xpassed", "error", "errors"];
/// How far below its heading an account of a failure is searched for the test's file.
const ACCOUNT_LINES: usize = 500;

pub fn pytest(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for line in lines {
        if is_summary(line) {
            let failures = before(line, &["failed", "error", "errors"]);
            tally.summary(before(line, OUTCOMES), failures, before(line, &["skipped"]));
        } else if let Some(name) = listed_failure(line) {
            tally.fail(&name, "");
        }
        // `!!! stopping after 1 failures !!!`, `!!! KeyboardInterrupt !!!`, `!!! _pytest.outcomes.Exit: … !!!`
        tally.stopped_early_if(line.starts_with("!!!") && line.ends_with("!!!") && line.contains(char::is_alphabetic));
    }
    // An option such as `-rsx` takes the failures out of the closing list.
    for other_source in [verbose_failures, failures_with_an_account] {
        if tally.failures.is_some_and(|failures| failures > tally.failed.len() as u64) {
            let names = other_source(lines);
            if names.len() > tally.failed.len() {
                tally.failed.clear();
                names.iter().for_each(|name| tally.fail(name, ""));
            }
        }
    }
    // A script of the project's own may print `FAILED name` and no count.
    if tally.failures.is_none() && !lines.iter().any(|line| line.contains("test session starts")) {
        tally.failures = Some(0);
    }
    tally
}

fn is_summary(line: &str) -> bool {
    let bare = line.trim_matches(['=', ' ']);
    let first = past_number(bare).map(|rest| rest.trim_start().split([' ', ',']).next().unwrap_or_default());
    let counts = first.is_some_and(|word| OUTCOMES.contains(&word) || word == "deselected" || word.starts_with("warn"));
    let timed = bare.rsplit_once(" in ").is_some_and(|(_, time)| past_number(time).is_some_and(|t| t.starts_with('.')));
    (counts || bare.starts_with("no tests ran")) && timed
}

/// The test on a line of the closing list.
fn listed_failure(line: &str) -> Option<String> {
    // `SUBFAILED[row] (n=2) test_a.py::test_rows - assert 2 == 1`
    if let Some(rest) = line.strip_prefix("SUBFAILED") {
        let (subtest, test) = rest.split_at(rest[..rest.find("::")?].rfind(' ')?);
        return Some(format!("{} {}", without_message(test.trim()), subtest.trim()));
    }
    let rest = line.strip_prefix("FAILED ").or(line.strip_prefix("ERROR ").filter(|rest| rest.contains(".py::")))?;
    let name = without_message(rest);
    (!name.starts_with(['(', '[']) && (name.contains("::") || !name.contains(' '))).then(|| name.to_owned())
}

fn without_message(text: &str) -> &str {
    // A parameter in brackets may hold the sign that otherwise begins the message.
    let end = if up_to(text, " - ").contains('[') { text.find("] - ").map(|at| at + 1) } else { text.find(" - ") };
    &text[..end.unwrap_or(text.len())]
}

/// From the lines of `-v`: `test_a.py::test_old FAILED [ 33%]`.
fn verbose_failures(lines: &[&str]) -> Vec<String> {
    let name = |line: &&str| {
        let (name, rest) = line.split_once(" FAILED").or(line.split_once(" ERROR"))?;
        (up_to(name, " ").contains(".py::") && (rest.is_empty() || rest.ends_with(']'))).then(|| name.to_owned())
    };
    lines.iter().filter_map(name).collect()
}

/// From the headings of the accounts, `___ TestCart.test_total ___`, and the first file that each account names.
fn failures_with_an_account(lines: &[&str]) -> Vec<String> {
    fn title(line: &str) -> Option<&str> {
        let title = line.strip_prefix('_')?.trim_start_matches('_').strip_prefix(' ')?;
        let title = title.strip_suffix('_')?.trim_end_matches('_').strip_suffix(' ')?;
        Some(title).filter(|title| title.contains(char::is_alphanumeric))
    }
    let (mut names, mut in_accounts) = (Vec::new(), false);
    for (at, line) in lines.iter().enumerate() {
        if line.starts_with("===") && line.contains(char::is_alphabetic) {
            in_accounts = matches!(line.trim_matches(['=', ' ']), "FAILURES" | "ERRORS");
        } else if let Some(heading) = title(line).filter(|it| in_accounts && !it.starts_with("ERROR collecting")) {
            let heading = heading.trim_start_matches("ERROR at setup of ").trim_start_matches("ERROR at teardown of ");
            let (test, parameters) = heading.split_at(heading.find(['[', ' ']).unwrap_or(heading.len()));
            let mut account = lines[at + 1..].iter().take(ACCOUNT_LINES).take_while(|line| title(line).is_none());
            let file = account.find_map(|line| {
                let (file, rest) = line.split_once(".py:")?;
                (past_number(rest)?.starts_with(':') && !file.starts_with([' ', '>']) && !file.starts_with("E "))
                    .then(|| format!("{file}.py::"))
            });
            names.push(format!("{}{}{parameters}", file.unwrap_or_default(), test.replace('.', "::")));
        }
    }
    names
}

pub fn unittest(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for (at, line) in lines.iter().enumerate() {
        if line.strip_prefix("Ran ").and_then(past_number).is_some_and(|rest| rest.contains(" in ")) {
            tally.summary(after(line, &["Ran"]), 0, 0);
        } else if line.starts_with("FAILED (") || line.starts_with("OK (skipped=") {
            let failures = after(&line.replace("expected failures", ""), &["failures", "errors", "successes"]);
            tally.summary(0, failures, after(line, &["skipped"]));
        } else if let Some(name) = line.strip_prefix("FAIL: ").or(line.strip_prefix("ERROR: "))
            && lines[..at].last().is_some_and(|above| above.starts_with("======"))
        {
            tally.fail(name, "");
        }
    }
    // A class or a subtest that is skipped is counted as skipped and not as run, so the two counts need not add up.
    let shows_a_pass = |line: &&str| {
        line.ends_with(" ... ok") || (line.contains('.') && line.chars().all(|sign| ".sxuFE".contains(sign)))
    };
    tally.ran_more = tally.skipped > 0 && lines.iter().any(shows_a_pass);
    tally
}
