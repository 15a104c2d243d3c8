//! Python's `unittest`. The proof reads its verbose output.

use super::Runner;
use super::driver::{Ask, Call, Driver, Outcome, Pick, Report, Test, owned};
use super::trials::Named;
use crate::project::output::tally::{Tally, after, past_number};
use crate::project::path;

pub const RUNNER: Runner = Runner {
    commands: &["unittest"],
    narrowing: &["-k"],
    stopping: &["-f"],
    tally,
    driver: Some(&Unittest),
    ..Runner::PLAIN
};

fn tally(lines: &[&str]) -> Tally {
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

pub struct Unittest;

impl Driver for Unittest {
    fn extensions(&self) -> &'static [&'static str] {
        &["py"]
    }

    /// A pattern of the check's own stays as it is.
    fn narrow(&self, call: &mut Call, ask: &Ask) {
        let by_name = ask.names().map(|names| names.iter().map(|name| format!("*.{name}")).collect());
        // A module's name begins where the runner's search does, so only its end is known.
        let of_its_module = |pick: &Pick| Some(format!("*{}.*", path::stem(&pick.file))).filter(|it| it != "*.*");
        let patterns = by_name.or_else(|| ask.each(of_its_module)).filter(|_| !call.has(&["-k"]));
        call.add(patterns.iter().flatten().flat_map(|pattern| ["-k", pattern]));
    }

    fn repeats(&self) -> bool {
        true
    }

    fn examined(&self, Named(_, class, name): Named, _: &Ask) -> Option<Test> {
        test(&format!("{name} ({})", class.join(".")))
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) {
        call.remove(&["-q", "--quiet", "-f", "--failfast"], &[]);
        self.narrow(call, ask);
        call.add(["-v"].into_iter().chain(ask.stop_at_first.then_some("-f")));
    }

    fn read(&self, output: &str, _: &Ask) -> Report {
        let mut report = Report::default();
        let mut is_summary = false;
        for line in output.lines() {
            is_summary |= line.starts_with("======");
            let failure = line.strip_prefix("FAIL: ").or(line.strip_prefix("ERROR: "));
            match (is_summary, failure) {
                (true, Some(failure)) => match test(failure) {
                    Some(test) if test.id.starts_with("unittest.loader.") => report.is_unloadable = true,
                    Some(test) if test.name.starts_with("setUp") => {
                        // The tests of a class whose set-up fails are never listed.
                        report.is_cut_short = true;
                    }
                    Some(test) => {
                        report.tests.retain(|(listed, _)| *listed != test);
                        report.tests.push((test, Outcome::Failed));
                    }
                    None => {}
                },
                (true, None) => {}
                (false, _) => {
                    let listed =
                        test(line).filter(|it| !it.id.starts_with("unittest.") && !it.name.starts_with("setUp"));
                    report.tests.extend(listed.map(|test| (test, Outcome::Passed)));
                    // If a test prints or warns, its result comes on a line of its own.
                    let is_skip = |result: &str| {
                        ["skipped '", "skipped \""].iter().any(|it| result.starts_with(it))
                            || result == "expected failure"
                    };
                    if let Some((_, outcome)) = report.tests.last_mut()
                        && line.split(" ... ").any(is_skip)
                    {
                        *outcome = Outcome::Skipped;
                    }
                }
            }
        }
        if !output.lines().any(|line| line.starts_with("Ran ")) {
            report.is_cut_short = report.tests.pop().is_some();
        }
        report
    }
}

/// Reads `test_cap (shop.tests.Refunds.test_cap)`. Before Python 3.11 the brackets end with the class.
fn test(line: &str) -> Option<Test> {
    let (name, rest) = line.split_once(" (")?;
    let place = rest.split_once(')')?.0;
    if name.is_empty() || ![name, place].concat().chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.') {
        return None;
    }
    let class = place.strip_suffix(&format!(".{name}")).unwrap_or(place);
    let file = class.rsplit_once('.').map(|(module, _)| module.replace('.', "/") + ".py").unwrap_or_default();
    let parts = owned(class.split('.').chain([name]));
    Some(Test { id: parts.join("."), parts, name: name.to_owned(), file, ..Test::default() })
}
