//! What is said of work that is not checked, and of failures that may not be the agent's.

use super::{names, place, short, subject};
use crate::check::{CheckResult, Exit};
use crate::gate::Need;
use crate::owed::Place;
use crate::run::Run;
use crate::text::{self, clip, count, line};

pub const BUSY: &str = "a merge or a rebase is under way, so no check has run; they run once it is over";
pub const NOT_JUDGED: &str = "no check has run on it";
pub const EARLIER_WORK: &str = "an earlier conversation's change";

/// Why lockgate cannot tell whether a failure is old. Each follows "because".
pub mod doubt {
    use crate::project::output::Gap;
    use crate::text::line;

    pub const OTHER_CAUSE: &str = "the same tests failed for another cause then";
    pub const LOST: &str = "the files as they were are lost";
    pub const CANNOT_START: &str = "the check does not start in a copy";

    pub fn incomplete(gap: Gap) -> String {
        format!("the run stopped short, or may hide other failures: {}", crate::message::gap(gap))
    }

    pub fn not_kept(path: &str) -> String {
        format!("the earlier content of {} is not kept", line(path, 80))
    }

    pub fn packages_changed(folder: &str) -> String {
        format!("the packages in {} have changed too", line(folder, 80))
    }
}

/// A failure in one line, with the start of its output where no test is named.
pub fn failure(result: &CheckResult) -> String {
    let what = short(&Need::Check { result: Box::new(result.clone()) });
    match result.reading.excerpt.lines().find(|line| !line.trim().is_empty()) {
        Some(first)
            if result.exit == Exit::Failed && result.reading.failed.is_empty() && !what.contains(first.trim()) =>
        {
            format!("{what}: {}", line(first, 100))
        }
        _ => what,
    }
}

/// The hold for a failure that may have been there before.
pub fn hold_for_unknown_origin(run: Option<&Run>, result: &CheckResult) -> String {
    let place = run.map(|run| format!(" ({})", place(run))).unwrap_or_default();
    let advice = "If your change caused it, fix the cause: change a test only where the user asked for new behaviour. If it was failing before, end your turn: lockgate \
        will find that out.";
    format!(
        "lockgate: {} is not done{place}.\n{}\n{advice} Whole log: {}\n{}",
        subject(run),
        with_output(result, 900),
        clip(&result.log, 160),
        super::hold::WAY_OUT
    )
}

pub fn push_denial(result: &CheckResult) -> String {
    format!(
        "lockgate: not pushed, and no part of the line ran. {}\nFix it first. If it is meant, the user can type /lockgate:waive checks <why>.",
        with_output(result, 160)
    )
}

pub fn push_of_unchecked_branch(name: &str) -> String {
    let name = line(name, 60);
    format!(
        "lockgate: not pushed, and no part of the line ran. No check has run on `{name}`. Switch to it first, and then push."
    )
}

/// A failure, while the work goes on in the background.
pub fn meanwhile(why: &str) -> String {
    format!("lockgate: so far, {why}. The gates apply when the background work comes back.")
}

pub fn cannot_tell(result: &CheckResult, why: &str) -> String {
    format!("{}. lockgate cannot tell whether it failed before, because {}", failure(result), line(why, 300))
}

/// A failure that comes of `files`, which somebody else saved after a command of the agent's had run.
pub fn shared(result: &CheckResult, files: &[String]) -> String {
    format!(
        "{}. It comes of {}, which was last saved by somebody other than the agent",
        failure(result),
        names(files, 120)
    )
}

pub fn asked_for(finding: &crate::finding::Finding) -> String {
    format!("lockgate: let through, since your prompt named it: {finding}")
}

fn with_output(result: &CheckResult, bytes: usize) -> String {
    let what = clip(&short(&Need::Check { result: Box::new(result.clone()) }), 150);
    format!(
        "The {what} (`{}`).\n{}",
        line(&result.command, 60),
        clip(text::printable(&result.reading.excerpt).trim(), bytes)
    )
}

/// A failure that the agent's change did not cause. `others` are the files that someone else has changed meanwhile.
pub fn not_the_agents(result: &CheckResult, others: &[String]) -> String {
    let why = match others {
        [] => "It fails without the agent's change too".into(),
        _ => format!("The agent's own edits did not cause that; {} changed as well", names(others, 120)),
    };
    format!("{}. {why}", failure(result))
}

/// What a person can do about a failure that is not the agent's, and that a run cannot end on.
pub fn ways_out(result: &CheckResult) -> String {
    let setting =
        if result.reading.failed.is_empty() { "set `advisory = true`" } else { "list it under `known_failures`" };
    format!("Fix it, {setting}, or type /lockgate:waive {} <why>", line(&result.name, 40))
}

pub fn others_findings(findings: &Need) -> String {
    format!(
        "{}, in a file that somebody other than the agent saved last; if that is meant, type /lockgate:waive scan <why>",
        short(findings)
    )
}

pub fn red_step(result: &CheckResult) -> String {
    format!("{}, as you asked: only tests were changed. It has to pass once the code changes", failure(result))
}

pub fn left_in(place: &Place) -> String {
    match place {
        Place::Branch(name) => format!(
            "`{}` has new commits that no check has passed; the checks run when it is checked out or merged",
            line(name, 60)
        ),
        Place::Commit(id) => {
            format!("commit {id:.8}, which is on no branch, has passed no check; the checks run when it is merged")
        }
        Place::Stash(_) => "it is in a stash, and has passed no check; the checks run when it is back".into(),
    }
}

pub fn slow_checks_not_run(checks: &[String]) -> String {
    let checks: Vec<String> = checks.iter().map(|name| format!("`{name}`")).collect();
    format!("lockgate: not run on this change, since it is slow: {}. /lockgate:check runs it.", names(&checks, 160))
}

/// What the person is told of a slow check whose related tests have had these results, and none has failed.
pub fn only_related_tests(check: &str, results: &[CheckResult]) -> String {
    let files = |result: &CheckResult| result.part.as_ref().map_or(0, |part| part.files.len());
    let passed: usize = results.iter().filter(|result| !result.is_an_idle_part()).map(files).sum();
    let late: usize = results.iter().filter(|result| result.exit == Exit::TimedOut).map(files).sum();
    let all = results.iter().find_map(|result| result.part.as_ref()).map_or(0, |part| part.of);
    let what = match (passed, late) {
        (0, 0) => return slow_checks_not_run(&[check.into()]),
        (0, _) => "its related tests did not end in the time that `related` gives them".to_owned(),
        (_, 0) => format!("only the related tests ran: {passed} of its {}", count(all, "file")),
        _ => format!("only related tests ran: {passed} of its {}, and {late} more ran out of time", count(all, "file")),
    };
    format!("lockgate: `{check}` is slow, and {what}. /lockgate:check runs it all.")
}

pub fn not_covered(paths: &[String]) -> String {
    format!("lockgate: not checked, since no check in lockgate.toml covers it: {}.", names(paths, 160))
}

pub fn review_voided(paths: &[String]) -> String {
    format!(
        "lockgate: the review does not count, because {} changed meanwhile. If a program writes that, add it to .gitignore.",
        names(paths, 160)
    )
}

pub fn followed(run: &Run) -> String {
    format!(
        "lockgate: {} now goes on in {}. Tick its tasks there, in {}.",
        run.name(),
        line(&run.worktree, 160),
        line(&run.start.tasks, 100)
    )
}

/// Why a review that passed is asked for again.
pub fn stale_review(changed: &[String]) -> String {
    format!("The last review passed, but this has changed since it began: {}.", names(changed, 160))
}

pub fn mended(tests: &[String]) -> String {
    format!("lockgate: no longer failing, so take it off `known_failures` in lockgate.toml: {}.", names(tests, 200))
}

/// The hold for known failures that were fixed, and that the agent's change makes fail again.
pub fn hold_for_relapse(tests: &[String], result: &CheckResult) -> String {
    format!(
        "lockgate: this was fixed, and fails again with your change: {}.\n{}\nFix the code and not the test. If it fails at \
         random, say so and end your turn. Whole log: {}",
        names(tests, 200),
        clip(text::printable(&result.reading.excerpt).trim(), 900),
        clip(&result.log, 160)
    )
}

pub fn relapse_let_through(tests: &[String]) -> String {
    format!(
        "lockgate: this passed before the agent's change and fails now: {}. `known_failures` excuses it.",
        names(tests, 200)
    )
}
