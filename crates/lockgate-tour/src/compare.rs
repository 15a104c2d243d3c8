//! The two sides of a visit, and what they come to.

use lockgate_core::app::scenario::Scenario;
use lockgate_core::app::{Fault, Pictures, Tried, Verdict, Visit, pattern};
use lockgate_core::message::app::fault;
use lockgate_scratch::{Overlay, Scratch};

use crate::plan::{Account, Plan, Played, Tour};
use crate::{Faults, Noticing, Request, side};

const LEFT_OVER: &str =
    "a second run fails at the same step with the change as without; have `prepare` empty the database";

/// One scenario with the change.
struct Outcome<'a> {
    scenario: &'a Scenario,
    played: Result<Played, String>,
    /// It passed only on a fresh start of its own.
    is_alone: bool,
}

pub fn visit(request: &Request, faults: &Faults, copy: &mut Scratch) -> (Visit, Noticing) {
    let (question, bare) = (request.question, side::plan(request, copy));
    let tour = Tour {
        signed_in: question.signed_in.clone(),
        words: [request.old_names, request.new_words].concat(),
        sought: Vec::new(),
    };
    let plan = Plan {
        scenarios: question.scenarios.clone(),
        tour: Some(tour.clone()),
        faults: faults.numbers.clone(),
        switched: faults.files.clone(),
        ..bare.clone()
    };
    let mut now = side::run(request, &plan, &Overlay::new(), copy)
        .unwrap_or_else(|why| Account { unknown: vec![why], ..Account::default() });

    let mut outcomes = Vec::new();
    for (at, scenario) in question.scenarios.iter().enumerate() {
        let mut outcome = Outcome {
            scenario,
            played: now.played.get(at).cloned().ok_or_else(|| why_unplayed(&now)),
            is_alone: false,
        };
        // The scenarios before it may have left what it does not expect.
        if at > 0 && outcome.played.as_ref().is_ok_and(has_failed) {
            let alone = Plan { scenarios: vec![scenario.clone()], ..bare.clone() };
            if let Some(played) =
                side::run(request, &alone, &Overlay::new(), copy).ok().and_then(|mut it| it.played.pop())
            {
                outcome = Outcome { scenario, played: Ok(played), is_alone: true };
            }
        }
        outcomes.push(outcome);
    }

    let has_passed = |it: &&Outcome| it.played.as_ref().is_ok_and(|it| it.unknown.is_none() && !has_failed(it));
    let passing = || outcomes.iter().filter(has_passed).filter(|it| it.scenario.expects_something);
    let without = |scenarios: Vec<Scenario>, tour: Option<Tour>, copy: &mut Scratch| {
        let plan = Plan { scenarios, tour, is_expected_to_fail: true, ..bare.clone() };
        side::run(request, &plan, &(request.before)()?, copy)
    };
    let together: Vec<Scenario> = passing().filter(|it| !it.is_alone).map(|it| it.scenario.clone()).collect();
    let sought: Vec<Fault> = now.faults.iter().filter(|it| !request.old_faults.contains(&it.key())).cloned().collect();
    let tour = (!sought.is_empty()).then(|| Tour { sought: sought.clone(), ..tour });
    // With no change, there is nothing that the base could lack.
    let is_compared = !request.changed.is_empty() && (tour.is_some() || !together.is_empty());
    let before = is_compared.then(|| without(together.clone(), tour, copy));
    match &before {
        Some(Ok(before)) => now.faults.iter_mut().for_each(|it| it.new = sought.contains(it) && is_new(it, before)),
        Some(Err(why)) => {
            now.unknown.extend(sought.iter().map(|it| format!("whether it is new that {}, because {why}", fault(it))))
        }
        None => {}
    }

    // What fails for want of a service says nothing of the change.
    for (key, why) in &now.lacked {
        let hides_something = |it: &mut Fault| it.key() == *key && (it.new || it.keeps_it_from_starting());
        let said = |it: Fault| format!("`{}` at {}, which cannot run in the copy: {why}", it.app, it.place);
        now.unknown.extend(now.faults.extract_if(.., hides_something).map(said));
    }

    let mut scenarios = Vec::new();
    for outcome in &outcomes {
        let at = together.iter().position(|it| it.name == outcome.scenario.name);
        let is_due = !request.changed.is_empty()
            && at.is_none()
            && passing().any(|it| it.scenario.name == outcome.scenario.name);
        let alone = is_due.then(|| without(vec![outcome.scenario.clone()], None, copy));
        let before = alone.as_ref().map(|it| (it, 0)).or(before.as_ref().zip(at));
        let mut tried = tried(outcome, before, &now, request);
        if question.scratch.network && is_left_over(&tried, outcome.scenario, request, copy) {
            (tried.verdict, tried.reason) = (Verdict::Unknown, Some(LEFT_OVER.into()));
        }
        scenarios.push(tried);
    }
    let Account { faults, started, pages, unknown, notes, mut noticing, .. } = now;
    noticing.retain(|_, name| scenarios.iter().any(|it| it.name == *name && it.verdict == Verdict::Seen));
    (Visit { faults, scenarios, started, pages, unknown, notes }, noticing)
}

/// Whether `scenario` now fails with the change where it failed without. A database outside the copy keeps what the
/// first run made, and then that failure says nothing of the change.
fn is_left_over(tried: &Tried, scenario: &Scenario, request: &Request, copy: &mut Scratch) -> bool {
    let Some(failure) = tried.before.as_ref().and_then(|sight| sight.failure.as_ref()) else { return false };
    let plan = Plan { scenarios: vec![scenario.clone()], is_expected_to_fail: true, ..side::plan(request, copy) };
    let mut again = || side::run(request, &plan, &Overlay::new(), copy).ok()?.played.pop()?.sight.failure;
    tried.verdict == Verdict::Seen && again().is_some_and(|again| again.line == failure.line)
}

fn has_failed(played: &Played) -> bool {
    played.sight.failure.is_some()
}

fn why_unplayed(account: &Account) -> String {
    let at_the_start = account.faults.iter().find(|it| it.keeps_it_from_starting()).map(fault);
    at_the_start.or(account.unknown.first().cloned()).unwrap_or("the app did not start".into())
}

/// An app that does not start is as broken as it can be, in whichever way it fails.
fn is_new(fault: &Fault, before: &Account) -> bool {
    match fault.keeps_it_from_starting() {
        true => before.started.contains(&fault.app),
        false => before.faults.iter().all(|old| old.key() != fault.key()),
    }
}

/// `before` is the account without the change, and the scenario's place in it.
fn tried(
    outcome: &Outcome,
    before: Option<(&Result<Account, String>, usize)>,
    now: &Account,
    request: &Request,
) -> Tried {
    let Outcome { scenario, played: after, .. } = outcome;
    let earlier = before.and_then(|(account, at)| account.as_ref().ok()?.played.get(at));
    let (verdict, reason) = match (after, before.map(|(account, _)| account)) {
        (Err(why), _) | (Ok(Played { unknown: Some(why), .. }), _) => (Verdict::Unknown, Some(why.clone())),
        (Ok(after), _) if has_failed(after) => (Verdict::Failed, None),
        _ if !scenario.expects_something => {
            (Verdict::Unnoticed, Some("expects nothing: it has no see, gone, status, has, prints or exit".into()))
        }
        (_, Some(Err(why))) => (Verdict::Unknown, Some(format!("it was not tried without the change: {why}"))),
        (_, Some(Ok(account))) if earlier.is_none() && (account.was_late || account.faults.is_empty()) => {
            (Verdict::Unknown, Some(format!("without the change, {}", why_unplayed(account))))
        }
        (_, Some(Ok(_))) if let Some(why) = earlier.and_then(|it| it.unknown.clone()) => (Verdict::Unknown, Some(why)),
        (_, Some(Ok(_))) if earlier.is_none_or(has_failed) => (Verdict::Seen, None),
        _ => (Verdict::Unnoticed, Some("also passes without the change".into())),
    };
    let is_new_page = |path: &str| {
        let last = path.split('?').next().unwrap_or(path).trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let was_missing = earlier.is_some_and(|it| it.opened.iter().any(|(old, status)| old == path && *status == 404));
        // An app that routes in the browser answers every path, so there the scenario gets no further than that page.
        let was_the_end = earlier.is_some_and(|it| it.sight.page == path);
        let is_among = |words: &[String]| words.iter().any(|word| word == last);
        was_missing || was_the_end && is_among(request.new_words) && !is_among(request.old_names)
    };
    let is_a_start = |path: &str| request.question.apps.iter().any(|app| app.pages.iter().any(|page| page == path));
    let opened = after.iter().filter(|_| verdict == Verdict::Seen).flat_map(|it| &it.opened).map(|(path, _)| path);
    let mut unlinked: Vec<String> = opened
        .filter(|path| is_new_page(path) && !is_a_start(path) && !now.linked.contains(&pattern(path)))
        .cloned()
        .collect();
    unlinked.dedup();
    let after = after.as_ref().ok();
    Tried {
        name: scenario.name.clone(),
        verdict,
        path: scenario.path.clone(),
        line: scenario.line,
        steps: scenario.steps.iter().map(ToString::to_string).collect(),
        reason,
        before: earlier.map(|it| it.sight.clone()),
        after: after.map(|it| it.sight.clone()),
        pictures: Pictures {
            before: earlier.and_then(|it| it.picture.clone()),
            after: after.and_then(|it| it.picture.clone()),
        },
        unlinked,
    }
}
