//! The words for what was seen of the running product.

use super::proof::Remark;
use super::{brief, names};
use crate::app::{Fault, Sight, Tried, Verdict, Visit, Visited};
use crate::config;
use crate::text::{self, clip, count, line};

pub const UNTOUCHED: &str = "no app was changed";
pub const NO_BROWSER: &str = "no Chrome, Chromium or Edge was found, so pages were only fetched: no script ran in them";
/// The most bytes of a page's text, and of a server's words, that the agent is given in a hold.
const SAID: usize = 400;

const PAGE_STEPS: &str = "`name: [open: /orders, fill: {Label: text}, click: Refund, see: Refunded]`, or for an API \
`[{request: POST /api/x, json: {a: 1}, has: text}]` (also `form`, `headers`, `keep`). Put a login in `signed_in`, and begin with `use: signed_in`";
const PROGRAM_STEPS: &str = "`name: [{run: some words, prints: text}]`";

/// How to write a scenario into the file at `path`.
pub fn how_to_write(path: &str, has_pages: bool) -> String {
    format!("in {path}, as {}", if has_pages { PAGE_STEPS } else { PROGRAM_STEPS })
}

/// What a step's guide says in place of `{app}`, where there is an app.
pub fn guide(path: &str, has_pages: bool) -> String {
    format!(
        "- Show it in the running app: write a scenario {}. It must fail without your change; a task names it as it \
         names a test. `lockgate try` runs it, and shows what came.",
        how_to_write(path, has_pages)
    )
}

/// A fault in one line, without the server's words.
pub fn fault(fault: &Fault) -> String {
    let from = if fault.from.is_empty() { String::new() } else { format!(", from {}", fault.from) };
    let what = match fault.what.parse::<u16>() {
        Ok(status) => format!("{} gives {status}{from}", fault.place),
        _ if fault.keeps_it_from_starting() => fault.what.clone(),
        _ => format!("{}: {}", fault.place, fault.what),
    };
    line(&format!("`{}` {what}", fault.app), 240)
}

/// What keeps the gate from being met, each in a line.
pub fn holds(visit: &Visit) -> Vec<Remark> {
    let of_a_fault = |it: &Fault| Remark { kind: "app-fault", path: String::new(), line: 1, message: fault(it) };
    visit.new_faults().map(of_a_fault).chain(visit.held_scenarios().map(of_a_scenario)).collect()
}

fn of_a_scenario(tried: &Tried) -> Remark {
    let failure = tried.after.as_ref().and_then(|sight| Some((sight, sight.failure.as_ref()?)));
    let (kind, line, what) = match failure {
        Some((sight, failure)) => ("failed-scenario", failure.line, ending(sight)),
        None => ("unnoticed-scenario", tried.line, tried.reason.clone().unwrap_or_default()),
    };
    Remark { kind, path: tried.path.clone(), line, message: format!("`{}` {what}", tried.name) }
}

pub fn nudges(visit: &Visit) -> Vec<Remark> {
    let nudge = |(tried, page): (&Tried, &String)| Remark {
        kind: "unlinked-page",
        path: tried.path.clone(),
        line: tried.line,
        message: format!("no page links to {page}, which `{}` opens", tried.name),
    };
    visit.scenarios.iter().flat_map(|tried| tried.unlinked.iter().map(move |page| (tried, page))).map(nudge).collect()
}

/// What the agent is to do about the holds of `visit`, in `budget` bytes and what the app said.
pub fn instruction(visit: &Visit, budget: usize) -> String {
    let is_broken =
        visit.new_faults().next().is_some() || visit.scenarios.iter().any(|it| it.verdict == Verdict::Failed);
    let tail = match is_broken {
        true => "Fix the cause. `lockgate try` runs it again, and shows more.",
        false => "A scenario must use the new work, and `see` what only that gives.",
    };
    let head = "lockgate ran the app, with your change and without:";
    let items = holds(visit).iter().map(ToString::to_string).collect::<Vec<_>>();
    let sight = visit.held_scenarios().filter_map(|tried| tried.after.as_ref()).find(|sight| sight.failure.is_some());
    let words = visit.new_faults().map(|fault| fault.words.as_str()).chain(sight.map(|sight| sight.errors.as_str()));
    let words = words.filter(|words| !words.is_empty()).take(1).map(|words| clip(&text::printable(words), SAID));
    let shown = sight.map(|sight| format!("It showed: {}", line(&sight.text, SAID)));
    let listed = super::lines(items, budget.saturating_sub(head.len() + tail.len() + 2));
    [head.to_owned(), listed]
        .into_iter()
        .chain(shown)
        .chain(words)
        .chain([tail.to_owned()])
        .collect::<Vec<_>>()
        .join("\n")
}

/// How it came out, in one clause, such as `the app started; 4 pages with no new fault; 1 scenario seen working`.
pub fn clause(visit: &Visit) -> String {
    let seen = visit.scenarios.iter().filter(|tried| tried.verdict == Verdict::Seen).count();
    let faults = match visit.new_faults().count() {
        0 => "no new fault".into(),
        faults => count(faults, "new fault"),
    };
    let mut parts = vec![match (visit.started.is_empty(), visit.pages.len()) {
        (true, _) => "the app did not start".into(),
        (false, 0) => format!("the app started, with {faults}"),
        (false, pages) => format!("{} opened, with {faults}", count(pages, "page")),
    }];
    parts.extend(
        (!visit.scenarios.is_empty())
            .then(|| format!("{seen} of {} seen working", count(visit.scenarios.len(), "scenario"))),
    );
    parts.join(", ")
}

/// What a person should know of a visit that holds nothing: all that was not seen.
pub fn not_seen(visit: &Visit) -> Vec<String> {
    let old = visit.faults.iter().filter(|it| !it.new && it.keeps_it_from_starting());
    let old = old.map(|it| {
        format!("{}, as without the change ({})", fault(it), line(it.words.lines().last().unwrap_or("no output"), 120))
    });
    let unknown = visit.scenarios.iter().filter(|tried| tried.verdict == Verdict::Unknown);
    let unknown =
        unknown.map(|tried| format!("`{}`, because {}", tried.name, tried.reason.as_deref().unwrap_or_default()));
    old.chain(visit.unknown.clone()).chain(unknown).map(|what| format!("Not seen: {}.", line(&what, 300))).collect()
}

/// The same at the end of a run, with the tasks that say why no scenario shows them.
pub fn for_the_person(visited: &Visited) -> Vec<String> {
    let unseen =
        visited.tasks.iter().filter_map(|task| Some(format!("Unseen: {} — {}", task.text, task.unseen.as_ref()?)));
    not_seen(&visited.visit).into_iter().chain(unseen.map(|text| line(&text, 400))).collect()
}

pub fn slow_apps_not_started(apps: &[String]) -> String {
    format!("lockgate: not started on this change, since it is slow: {}. `lockgate try` starts it.", names(apps, 160))
}

/// What a scenario ended on, in a line.
pub fn ending(sight: &Sight) -> String {
    match &sight.failure {
        Some(failure) if sight.page.is_empty() => format!("fails at {}: {}", failure.step, failure.why),
        Some(failure) => format!("fails on {} at {}: {}", line(&sight.page, 60), failure.step, failure.why),
        None => "passes".into(),
    }
}

/// The same for a reader who sees the page, and needs no list of its controls.
pub fn outcome(sight: &Sight) -> String {
    let gist = |why: &str| why.split("; there is ").next().unwrap_or_default().to_owned();
    sight
        .failure
        .as_ref()
        .map_or("passes".into(), |failure| format!("fails at {}: {}", failure.step, gist(&failure.why)))
}

pub fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Seen => "seen working",
        Verdict::Failed => "failed",
        Verdict::Unnoticed => "unnoticed",
        Verdict::Unknown => "unknown",
    }
}

/// The critic's part of its brief.
pub fn for_the_critic(visited: &Visited) -> String {
    let mut lines = vec![clause(&visited.visit)];
    for tried in &visited.visit.scenarios {
        lines.push(format!("{}: {}. {}.", tried.name, word(tried.verdict), tried.steps.join(". ")));
        for (when, sight, picture) in
            [("Before", &tried.before, &tried.pictures.before), ("After", &tried.after, &tried.pictures.after)]
        {
            let picture = picture.as_ref().map(|path| format!(" Picture: {path}")).unwrap_or_default();
            lines.extend(sight.iter().map(|it| {
                format!("{when}, it {}. It shows: {}{picture}", line(&ending(it), 200), line(&it.text, 400))
            }));
        }
    }
    lines.extend(for_the_person(visited));
    format!(
        "## The running app\nlockgate started it from {}, and followed each scenario with the change and without. Look at \
         the pictures: is this what was asked for? Does each scenario show its task, and is each reason for an unseen one true?\n{}",
        config::FILE,
        brief::data("seen", &clip(&text::printable(&lines.join("\n")), 8000))
    )
}
