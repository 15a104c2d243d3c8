//! The words for a proof: what holds, what is worth a look, and the map of tasks, tests and functions.

use super::names;
use crate::proof::{FunctionProof, Gap, MutantVerdict, Proof, Standing, TaskProof, Verdict};
use crate::text::{self, count, line};

/// What a step's guide says in place of `{proof}`, where `[proof]` is set.
pub const GUIDE: &str = "- End each ticked task with the test that shows it: `- [x] task (proof: test_name)`. lockgate \
takes your change out of a copy, and that test must then fail. For docs or config, name the changed file. If no test can \
show it, write `(unproved: why)`, which the user sees. Each new function needs a test that checks its result. \
`lockgate prove` tries all this now.";

pub const NOT_SET_UP: &str = "nothing was proved, because lockgate.toml has no [proof]";
pub const NO_PROOF: &str = "Not proved: that a test notices the work, because lockgate.toml has no [proof].";
pub const BEGAN_LATE: &str = "the run began on work that was already there";

const NOTICES: usize = 3;

/// One thing that a proof has to say about one place.
#[derive(Debug, Clone, PartialEq)]
pub struct Remark {
    pub kind: &'static str,
    /// Empty for what is about the whole change.
    pub path: String,
    pub line: usize,
    pub message: String,
}

impl Remark {
    fn new(kind: &'static str, path: &str, line: usize, message: String) -> Self {
        Self { kind, path: path.into(), line, message }
    }

    /// The same when the lines around it move.
    pub fn key(&self) -> String {
        text::digest(format!("{}\0{}\0{}", self.kind, self.path, self.message))
    }
}

impl std::fmt::Display for Remark {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.path.as_str() {
            "" => formatter.write_str(&line(&self.message, 400)),
            path => write!(formatter, "{}:{} {}", line(path, 200), self.line, line(&self.message, 400)),
        }
    }
}

/// What keeps the gate from being met.
pub fn holds(proof: &Proof) -> Vec<Remark> {
    let task = |task: &TaskProof| {
        let what = task.gap.as_ref().map(gap).unwrap_or_default();
        let message = if task.path.is_empty() { what } else { format!("\"{}\": {what}", line(&task.text, 60)) };
        Remark::new("unproved-task", &task.path, task.line, message)
    };
    proof.unproved_tasks().map(task).chain(proof.held_functions().map(untested)).collect()
}

/// What is worth a look, and never holds.
pub fn nudges(proof: &Proof) -> Vec<Remark> {
    let untested = proof.untested_functions().filter(|_| proof.tasks.is_empty()).map(untested);
    let survivors = proof.survivors().map(|mutant| {
        Remark::new("surviving-mutant", &mutant.path, mutant.line, format!("no test fails when {}", mutant.change))
    });
    let unused = proof.functions.iter().filter(|function| function.only_tests_use).map(|function| {
        Remark::new("unused-function", &function.path, function.line, format!("only tests call `{}`", function.name))
    });
    let overworked = proof.overworked_tests().into_iter().map(|(test, tasks)| {
        Remark::new("overworked-test", "", 1, format!("`{test}` is the only proof of {tasks} tasks"))
    });
    untested.chain(unused).chain(survivors).chain(overworked).collect()
}

/// What a person should know beside the holds and the nudges.
pub fn notices(proof: &Proof) -> Vec<Remark> {
    let tasks = proof.tasks.iter().chain(&proof.change).filter_map(|task| {
        let (kind, word) = if task.verdict == Verdict::Declared {
            ("declared-task", "Declared unproved")
        } else {
            ("unknown-proof", "Unknown")
        };
        Some(Remark::new(kind, &task.path, task.line, format!("{word}: {} — {}", task.text, task.reason.as_ref()?)))
    });
    let functions = proof.functions.iter().filter_map(|function| {
        let message = format!("Unknown: `{}` — {}", function.name, function.reason.as_ref()?);
        Some(Remark::new("unknown-proof", &function.path, function.line, message))
    });
    let others = proof.unknown.iter().map(|why| Remark::new("unknown-proof", "", 1, format!("Unknown: {why}")));
    let withdrawn = (!proof.withdrawn.is_empty()).then(|| {
        let message = format!("Withdrawn, as tests that passed before now fail: {}", names(&proof.withdrawn, 300));
        Remark::new("withdrawn-test", "", 1, message)
    });
    tasks.chain(withdrawn).chain(functions).chain(others).collect()
}

/// What a finished run's summary leads with: all that lockgate could not tell, once for each reason.
pub fn not_proved(proof: &Proof) -> Vec<String> {
    let tasks = proof.tasks.iter().chain(&proof.change).filter(|task| task.verdict == Verdict::Unknown);
    let tasks = tasks.map(|task| (task.reason.as_deref(), format!("\"{}\"", line(&task.text, 50))));
    let functions = proof.functions.iter().filter(|function| function.verdict == Verdict::Unknown);
    let functions = functions.map(|function| (function.reason.as_deref(), format!("`{}`", function.full_name())));
    let mut by_reason: Vec<(&str, Vec<String>)> = Vec::new();
    for (why, what) in tasks.chain(functions) {
        match by_reason.iter_mut().find(|(other, _)| Some(*other) == why) {
            Some((_, all)) => all.push(what),
            None => by_reason.push((why.unwrap_or_default(), vec![what])),
        }
    }
    let others = proof.unknown.iter().filter(|why| by_reason.iter().all(|(said, _)| !why.contains(said)));
    let others = others.map(|why| format!("Not proved: {why}."));
    let each =
        by_reason.iter().map(|(why, all)| format!("Not proved, because {}: {}.", line(why, 240), names(all, 200)));
    let mut lines: Vec<String> = each.chain(others).collect();
    if lines.len() > NOTICES {
        let more = lines.split_off(NOTICES).len();
        lines.push(format!("`lockgate status` has {more} more."));
    }
    lines
}

/// The other notices for the end of a run.
pub fn for_the_person(proof: &Proof) -> Vec<String> {
    notices(proof).iter().filter(|it| it.kind != "unknown-proof").map(|notice| line(&notice.message, 400)).collect()
}

fn untested(function: &FunctionProof) -> Remark {
    let message = format!("no test fails when `{}` is emptied", function.name);
    Remark::new("unproved-function", &function.path, function.line, message)
}

fn gap(gap: &Gap) -> String {
    let code = |name: &str| format!("`{}`", line(name, 100));
    match gap {
        Gap::NoNote => "names no proof".into(),
        Gap::NoTest => "no test fails without the change".into(),
        Gap::Missing { test } => format!("the check runs no test called {}", code(test)),
        Gap::Ambiguous { test, matches } => format!("{} fits several tests: {}", code(test), names(matches, 110)),
        Gap::DoesNotNotice { test } => format!("{} also passes without the change", code(test)),
        Gap::Unreliable { test } => format!("{} is skipped, flaky or a known failure", code(test)),
        Gap::NotNew { test } => format!("neither {} nor any product code has changed", code(test)),
        Gap::Untold { test, why } if test.is_empty() => {
            format!("no test was added or changed, and the old ones cannot be tried: {}", line(why, 200))
        }
        Gap::Untold { test, why } => {
            format!("{} is no new or changed test that runs, and cannot be tried: {}", code(test), line(why, 200))
        }
        Gap::ProductCode { path } => format!("{} is code; name a test of it", code(path)),
        Gap::UnchangedFile { path } => format!("{} has not changed", code(path)),
    }
}

/// What the agent is to do about the holds of `proof`.
pub fn advice(proof: &Proof) -> &'static str {
    match proof.change {
        Some(_) => {
            "Write a test that fails without the fix. If none can, ask the user to type /lockgate:waive proof <why>."
        }
        None => {
            "The test in a `(proof: test)` must check the result. If none can, add `(unproved: why)`, naming the function."
        }
    }
}

/// How it came out, in one clause, such as `3 of 4 tasks tested, 1 declared`.
pub fn clause(proof: &Proof) -> String {
    use Standing::{Changed, Declared, NotProved, SeenWorking, Tested};
    let functions = |verdict| proof.functions.iter().filter(|function| function.verdict == verdict).count();
    let more = |number: usize, word: &str| if number > 0 { format!(", {number} {word}") } else { String::new() };
    match &proof.change {
        Some(change) if change.standing() == SeenWorking => {
            format!("the fix is seen working in {}", tests(&change.seen))
        }
        Some(change) if change.verdict == Verdict::Proved => format!("the fix is tested by {}", tests(&change.tests)),
        Some(change) if change.verdict == Verdict::Unknown => "whether a test notices the fix is unknown".into(),
        Some(_) => "no test notices the fix".into(),
        None if !proof.tasks.is_empty() => {
            let number = |standing| proof.tasks.iter().filter(|task| task.standing() == standing).count();
            let first = if number(SeenWorking) > 0 { SeenWorking } else { Tested };
            let others = [Tested, Changed, Declared, NotProved].into_iter().filter(|it| *it != first);
            let others: String = others.map(|it| more(number(it), word(it))).collect();
            format!("{} of {} {}{others}", number(first), count(proof.tasks.len(), "task"), word(first))
        }
        None if !proof.functions.is_empty() => format!(
            "{} of {} tested{}",
            functions(Verdict::Proved),
            count(proof.functions.len(), "function"),
            more(functions(Verdict::Unknown), "unknown"),
        ),
        None if !proof.unknown.is_empty() => "nothing could be proved".into(),
        None => "no task or function to prove".into(),
    }
}

/// The whole map: for each task, function, surviving mutant and withdrawn test, one word and one line.
pub fn map(proof: &Proof) -> Vec<(&'static str, String)> {
    let tasks = proof.tasks.iter().chain(&proof.change).map(|task| {
        let why = task
            .gap
            .as_ref()
            .map(gap)
            .or(task.reason.clone())
            .unwrap_or_else(|| tests(&[&task.seen[..], &task.tests].concat()));
        (word(task.standing()), format!("{} — {why}", task.text))
    });
    let functions = proof.functions.iter().map(|function| {
        let (word, why) = match (function.verdict, &function.reason) {
            (_, Some(why)) => ("unknown", why.clone()),
            (Verdict::Proved, _) if function.tests.is_empty() => ("tested", "the tests never end without it".into()),
            (Verdict::Proved, _) => ("tested", tests(&function.tests[..1])),
            _ if function.new => ("untested", "no test fails when it is emptied".into()),
            _ => ("unnoticed", "the tests also pass with its old body".into()),
        };
        let unused = if function.only_tests_use { "; only tests call it" } else { "" };
        (word, format!("`{}` at {}:{} — {why}{unused}", function.full_name(), function.path, function.line))
    });
    let mutants = proof.mutants.iter().filter(|mutant| mutant.verdict == MutantVerdict::Survived).map(|mutant| {
        (
            "survived",
            format!("`{}` at {}:{} — no test fails when {}", mutant.function, mutant.path, mutant.line, mutant.change),
        )
    });
    let withdrawn = proof
        .withdrawn
        .iter()
        .map(|test| ("withdrawn", format!("`{test}` — it passed before, and fails on today's code")));
    let unknown = proof.unknown.iter().map(|why| ("unknown", why.clone()));
    let not_run =
        proof.not_run.iter().map(|path| ("not run", format!("{path} — no test or scenario is known to run it")));
    let rows = tasks.chain(functions).chain(not_run).chain(mutants).chain(withdrawn).chain(unknown);
    rows.map(|(word, text)| (word, line(&text, 400))).collect()
}

/// The critic's part of its brief.
pub fn for_the_critic(proof: &Proof) -> String {
    let rows = map(proof).into_iter().map(|(word, text)| format!("{word}: {text}"));
    format!(
        "## Proof\nlockgate took the change out of a copy, and saw which tests failed. That shows only that a test notices \
         the change. Read each named test: does it really show its task? Is each reason for a declared task true, and \
         was each withdrawn promise meant to go?\n{}",
        super::brief::data("map", &super::lines(rows, 6000))
    )
}

pub fn word(standing: Standing) -> &'static str {
    match standing {
        Standing::SeenWorking => "seen working",
        Standing::Tested => "tested",
        Standing::Changed => "changed",
        Standing::Declared => "declared",
        Standing::NotProved => "not proved",
    }
}

fn tests(tests: &[String]) -> String {
    names(&tests.iter().map(|test| format!("`{test}`")).collect::<Vec<_>>(), 200)
}
