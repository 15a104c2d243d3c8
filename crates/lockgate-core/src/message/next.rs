//! The one next thing to do, for the agent or for the person.

use super::{lines, names, place, proof, short};
use crate::board::Role;
use crate::check::{CheckResult, Exit};
use crate::command::Actor;
use crate::config;
use crate::config::Config;
use crate::finding::Finding;
use crate::gate::{FileProblem, Need, SpawnNeed};
use crate::parse::agent;
use crate::parse::tasks::{Format, Task};
use crate::run::Run;
use crate::text::{self, clip, line};
use crate::workflow::{GateKind, REVIEWER};

pub const END_THE_TURN: &str = "Every gate is met. End your turn, and lockgate closes the run.";
pub const STEP_IS_MET: &str = "end the turn or run `lockgate advance`, since the step's gates are met";
pub const NO_RESULT: &str = "its agent ended with no result";
pub const CONVERSATION_GONE: &str = "its conversation is long gone";

/// The most bytes of a check's output that the agent is given.
const OUTPUT: usize = 1000;

/// What the agent is to do about `need`, in `budget` bytes and a check's output.
pub fn instruction(need: &Need, budget: usize) -> String {
    let around = |head: String, items: Vec<String>, tail: &str| {
        format!("{head}\n{}\n{tail}", lines(items, budget.saturating_sub(head.len() + tail.len() + 2)))
    };
    let found = |head: &str, findings: &[Finding], tail: &str| {
        format!(
            "{head}\n{}\n{tail}",
            super::findings::with_ways_out(findings, budget.saturating_sub(head.len() + tail.len() + 2))
        )
    };
    let text = match need {
        Need::Approval { .. } => {
            "Once this step's work is ready, end your turn. The user approves with /lockgate:approve; you cannot."
                .into()
        }
        _ if need.actor() == Actor::Person => {
            format!("This waits for the user: {}. End your turn; do not do it for them.", action(need))
        }
        Need::Rework { why } => {
            format!("The user sent this back, and nothing has changed since. Deal with it: {}", text::printable(why))
        }
        Need::File { path, problem } => format!("{} {problem}. Write it in full.", line(path, 120)),
        Need::Tasks { path, open, vanished, total, problems, format } => {
            let head = format!("Open tasks, {} of {total}, in {}:", open.len() + vanished.len(), line(path, 100));
            let flaws = problems
                .iter()
                .take(1)
                .map(|problem| format!("line {}  {}", problem.line, line(&problem.message, 100)));
            let gone = vanished.iter().map(|task| format!("approved, but gone from the list: {}", line(task, 100)));
            let file =
                |task: &Task| task.file.as_ref().map(|file| format!("{}, ", line(file, 100))).unwrap_or_default();
            let open = open.iter().map(|task| format!("{}line {}  {}", file(task), task.line, line(&task.text, 100)));
            let advice = match format {
                Format::Boxes => "Finish them, or defer one as `- [~] task — reason`.".into(),
                Format::Gsd { summary } => format!("Finish them, then write {}.", line(summary, 100)),
                Format::TaskMaster => "Finish them, and set each to `done`; the user sees any that you cancel.".into(),
            };
            around(head, gone.chain(flaws).chain(open).collect(), &advice)
        }
        Need::Criteria { path, open } => around(
            format!("The slice's acceptance criteria are open, in {}:", line(path, 100)),
            open.iter().map(|task| format!("line {}  {}", task.line, line(&task.text, 100))).collect(),
            "Meet each one and tick it there. Only the user can let one go.",
        ),
        Need::NotRun(what) => format!("When you end your turn, lockgate runs {what}."),
        Need::Check { result } => return check(need, result, budget),
        Need::Findings(findings) => found(
            "The scan of the change found:",
            findings,
            "If it is meant, or not yours, ask the user to type /lockgate:waive scan <why>.",
        ),
        Need::Nudges(findings) => {
            found("Worth a look, and said only once:", findings, "Fix what is a mistake, then end your turn.")
        }
        Need::Tests => "No test was added or changed. Write one for the new behaviour.".into(),
        Need::NoChange { ticked: 0 } => "No file has changed since the run began. Make the fix, with its test.".into(),
        Need::NoChange { .. } => {
            "Tasks are ticked, and no file of the project has changed. Do the work, or defer a task as `- [~] task — reason`.".into()
        }
        Need::App(visit) => return super::app::instruction(visit, budget),
        Need::Scenarios { path, problem } => format!("{path}, {}. Correct it.", line(&problem.to_string(), 400)),
        Need::NoScenario { written, .. } if let Some(name) = written.first() => format!(
            "No task names a scenario. Add {} to the note of the task that it shows, as `(proof: a_test, {})`.",
            names(written, 200),
            line(name, 60)
        ),
        Need::NoScenario { path, has_pages, .. } => format!(
            "No task names a scenario. Write one {}. Name it as `(proof: name)`, or add `(unseen: why)` to a task.",
            super::app::how_to_write(path, *has_pages)
        ),
        Need::Proof(it) => around("Not proved:".into(), proof::holds(it).iter().map(ToString::to_string).collect(), proof::advice(it)),
        Need::ProofNudges(nudges) => around(
            "Worth a look, and said only once:".into(),
            nudges.iter().map(ToString::to_string).collect(),
            "Test or connect what matters, then end your turn.",
        ),
        Need::Correction(said) => around(
            "Your last message does not fit the facts. It says that:".into(),
            said.iter().map(super::statement::contradiction).collect(),
            "Tell the user what is so. Do what is missing only if they asked for it.",
        ),
        Need::Spawn(SpawnNeed { agent, is_running: true, .. }) => {
            format!("{} is still running. Wait for its result.", line(agent, 60))
        }
        Need::Spawn(need) => spawn(need),
        Need::Revision { file: Some(file), .. } => {
            format!(
                "The review failed. Fix its findings, in {file}, then have it reviewed again; with nothing changed the verdict stands."
            )
        }
        Need::Revision { findings, .. } => {
            format!("The verdict is revise. Deal with it: {}", text::printable(findings))
        }
        Need::Command { command, tools, invoked } => {
            let tools = if tools.is_empty() { String::new() } else { format!(", using only {}", names(tools, 70)) };
            let (first, how) = if *invoked { ("Finish", "") } else { ("Run", " as a skill") };
            format!(
                "{first} /{}{how}{tools}; then report `lockgate verdict pass` or `lockgate verdict revise \"<why>\"`.",
                line(command, 50)
            )
        }
        Need::Advance { is_approved: true, .. } => {
            "The user has approved. Do the rest of this step (`lockgate guide`), then run `lockgate advance`.".into()
        }
        _ => "When this step's work is complete, run `lockgate advance`. `lockgate guide` says what it is.".into(),
    };
    clip(&text, budget)
}

fn check(need: &Need, result: &CheckResult, budget: usize) -> String {
    let advice = match result.exit {
        Exit::Passed => "Make it run the tests again.",
        Exit::TimedOut => "Find what hangs.",
        Exit::ChangedFiles(_) => "Look at what it changed; it runs again when your turn ends.",
        Exit::Failed | Exit::CannotStart => "Fix the cause. Change a test only where the user asked for new behaviour.",
    };
    // A result stands for its files, so one that lay in the surroundings has to be asked for again.
    let is_kept = matches!(result.exit, Exit::Failed | Exit::TimedOut);
    let rerun = if is_kept {
        " Fixed it without changing a file, as by installing a package? Run `lockgate check --rerun`."
    } else {
        ""
    };
    let only = result.part.as_ref().map(|part| format!(", on {}", super::names(&part.files, 100))).unwrap_or_default();
    let head = clip(&format!("The {} (`{}`{only}).", short(need), line(&result.command, 80)), budget / 2);
    let tail = clip(&format!("{advice}{rerun} Whole log: {}", result.log), budget / 2 + 100);
    let excerpt = clip(text::printable(&result.reading.excerpt).trim(), OUTPUT - 20);
    [head, excerpt, tail].iter().filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join("\n")
}

fn spawn(SpawnNeed { agent, role, run, is_pipeline, is_again, last_void, sees_prompts, .. }: &SpawnNeed) -> String {
    let (why, verb) = match role {
        Role::Verifier if *is_again && !is_pipeline => ("The work changed, so it needs a new review. ", "Review"),
        Role::Verifier => ("It needs a review. ", "Review"),
        Role::Fixer => ("The verdict is revise. ", "Fix"),
        Role::Source if *is_again => ("The verdict is revise. ", "Revise"),
        Role::Source | Role::Transformer => ("", "Work on"),
    };
    let prompt = format!("{verb} {}{run}", if *is_pipeline { "scope=" } else { "" });
    let void = last_void.as_ref().map(|void| format!(" Last time {}.", line(void, 70))).unwrap_or_default();
    format!("{why}{}{void}", how_to_spawn(agent, &prompt, *sees_prompts))
}

/// How to have `agent` work on `prompt`. Where the host may hide a prompt, its own CLI is the critic.
pub(super) fn how_to_spawn(agent: &str, prompt: &str, sees_prompts: bool) -> String {
    if agent == REVIEWER && !sees_prompts {
        return "Then run `lockgate advance`, which has the critic review it.".into();
    }
    let spawn =
        format!("Spawn the agent `{}` with the prompt \"{prompt}\"; lockgate gives it its brief.", line(agent, 60));
    match (sees_prompts, agent::scope(prompt)) {
        (true, _) => spawn,
        (false, None) => format!("{spawn} Fork no turns, and wait for it."),
        (false, Some(scope)) => {
            format!("{spawn} Begin any task_name with `{scope}__`, fork no turns, and wait for it.")
        }
    }
}

/// What whoever must act is to do, in one line.
pub fn action(need: &Need) -> String {
    let text = match need {
        Need::Confirm { step } => format!("type /lockgate:approve to take the steps before {step} as done"),
        Need::Approval { step, documents } if documents.is_empty() => {
            format!("type /lockgate:approve for the step `{step}`, or /lockgate:reject <why>")
        }
        Need::Approval { documents, .. } => {
            format!("read {}, then type /lockgate:approve, or /lockgate:reject <why>", names(documents, 160))
        }
        Need::Reapproval { documents } => format!(
            "{} changed after approval; /lockgate:approve shows the change and accepts it",
            names(documents, 140)
        ),
        Need::Deferrals { .. } => {
            format!("{}; type /lockgate:approve to accept that, or /lockgate:reject <why>", short(need))
        }
        Need::Trust => format!("read {}, then type /lockgate:trust", config::FILE),
        Need::Check { result } if need.actor() == Actor::Person => {
            format!("{}; fix that, or type /lockgate:waive {} <why>", clip(&short(need), 160), line(&result.name, 40))
        }
        Need::Unanswered { gate_kind: gate, why } => {
            format!(
                "the {gate} gave no answer ({}); fix that and run `lockgate advance`, or type /lockgate:waive {gate} <why>",
                line(why, 120)
            )
        }
        Need::Compaction => "type /compact (or /clear) to make room, or /lockgate:waive compact <why>".into(),
        Need::Upgrade { .. } => short(need),
        _ => agents_action(need),
    };
    line(&text, 300)
}

fn agents_action(need: &Need) -> String {
    match need {
        Need::Rework { why } => format!("deal with what the user sent back: {why}"),
        Need::File { path, problem: FileProblem::Missing | FileProblem::Empty } => format!("write {path}"),
        Need::File { path, problem } => format!("finish {path}, which {problem}"),
        Need::Tasks { open, vanished, .. } => match (vanished.first(), open.first()) {
            (None, Some(task)) => {
                format!("finish \"{}\" ({} open)", clip(&task.text, 120), text::count(open.len(), "task"))
            }
            (gone, _) => format!("put back, or defer, the approved task \"{}\"", clip(gone.map_or("", |it| it), 120)),
        },
        Need::Criteria { path, .. } => format!("meet and tick the acceptance criteria in {path}"),
        Need::NotRun(what) => format!("end the turn or run `lockgate advance`, which runs {what}"),
        Need::NoChange { .. } => "do the work: no file of the project has changed".into(),
        Need::Proof(_) => format!("add the tests that are missing: {}", short(need)),
        Need::Tests => "write a test of the new behaviour".into(),
        Need::Spawn(SpawnNeed { agent, is_running: true, .. }) => format!("wait for {agent}"),
        Need::Spawn(SpawnNeed { sees_prompts: false, agent, .. }) if agent == REVIEWER => {
            "run `lockgate advance`, which has the critic review it".into()
        }
        Need::Spawn(SpawnNeed { agent, .. }) => format!("spawn {agent} ({})", short(need)),
        Need::Revision { file: Some(file), .. } => format!("fix the findings in {file}, and have it reviewed again"),
        Need::Command { command, invoked: false, .. } => format!("run /{command}"),
        Need::Command { command, .. } => format!("report on /{command} with `lockgate verdict`"),
        Need::Advance { step, .. } => format!("finish {step}, then run `lockgate advance`"),
        _ => format!("fix this: {}", short(need)),
    }
}

/// What the agent is to do about open tasks in a run that goes at one task a turn.
pub(super) fn at_its_pace(run: &Run, need: &Need) -> Option<String> {
    let Need::Tasks { path, open, vanished, .. } = need else { return None };
    open.first().filter(|_| run.pace.is_some() && vanished.is_empty()).map(|task| super::pace::finish_one(path, task))
}

/// The need, with the run and the step that have it.
pub fn step_need(run: &Run, need: &Need) -> String {
    let head = format!("lockgate: {} ({}). ", run.name(), place(run));
    let budget = super::denial::BUDGET - head.len();
    head + &at_its_pace(run, need).unwrap_or_else(|| instruction(need, budget))
}

/// Where a run stands after a command.
pub fn position(run: &Run, need: &Need) -> String {
    // A step that has only just begun has nothing to approve yet.
    let is_early = matches!(need, Need::Approval { .. }) && run.awaits_guide();
    let waits = need.actor() == Actor::Person && !is_early;
    let next = if waits { format!(" It waits for a person: {}.", action(need)) } else { String::new() };
    format!("{} is at {}.{next}", run.name(), place(run))
}

pub fn elsewhere(run: &Run) -> String {
    let whose = if run.parked { "parked" } else { "another conversation's" };
    format!("{0} is at {1}, and is {whose}. /lockgate:resume {0} takes it up here.", run.name(), place(run))
}

pub fn guide(run: &Run, sees_prompts: bool, config: &Config) -> String {
    let spec = if run.start.spec.is_empty() { "not needed here".into() } else { names(&run.start.spec, 110) };
    let guide = run.current().guide.trim().replace("{spec}", &spec).replace("{tasks}", &line(&run.start.tasks, 100));
    let guide = guide.replace("{source}", &line(&run.fill("{source}"), 200));
    let scenarios = format!("{}/{}", run.dir(), crate::app::scenario::FILE);
    let has_pages = config.apps.iter().any(|app| app.start.is_some());
    let parts = [
        ("{proof}", config.proof.as_ref().map(|_| proof::GUIDE.to_owned())),
        ("{app}", config.apps.first().map(|_| super::app::guide(&scenarios, has_pages))),
    ];
    let guide = parts.iter().fold(guide, |guide, (mark, part)| match part {
        Some(part) => guide.replace(mark, part),
        None => guide.replace(&format!("\n{mark}"), "").replace(mark, ""),
    });
    let guide = guide.replace("{review}", &how_to_spawn(REVIEWER, "Review {run}", sees_prompts));
    format!("lockgate: {}, {}.\n{}", run.name(), place(run), run.fill(&guide))
}

pub fn optional_tool(tool: &str, is_there: bool, was_offered: bool) -> String {
    match (is_there, was_offered) {
        (true, _) => format!("\n`{tool}` is installed."),
        (false, false) => {
            format!("\n`{tool}` is missing: if it would help here, offer it once; else go on without, and say so.")
        }
        (false, true) => format!("\n`{tool}` is missing: go on without, and say so. Do not offer it again."),
    }
}

pub fn ready(name: &str) -> String {
    format!("Every gate of {name} is met; it is done when the agent's turn ends, or on `lockgate advance`.")
}

pub fn waits(run: &Run, need: &Need) -> String {
    match need.actor() {
        Actor::Person => {
            let is_on_review =
                run.evidence.iter().any(|it| it.gate.step == run.step && it.gate_kind == GateKind::Review);
            let remarks = super::outcome::remarks_for_the_person(run).filter(|_| is_on_review);
            let remarks = remarks.map(|remarks| format!("\n{remarks}")).unwrap_or_default();
            format!("lockgate: {} waits for you: {}.{remarks}", run.name(), action(need))
        }
        Actor::Agent => format!("lockgate: {} is not ready for your approval: {}.", run.name(), short(need)),
    }
}

pub fn not_done(subject: &str, what: &str) -> String {
    let stop = if what.ends_with(['.', '?', '!']) { "" } else { "." };
    format!("lockgate: NOT DONE, {subject}: {what}{stop}")
}

/// What is missing from work that is let through, and how the person accepts it where it may be what they asked for.
pub fn unfinished(need: &Need) -> String {
    let way = match need {
        Need::Revision { file: Some(_), .. } => "; if the critic is wrong, type /lockgate:reject <why>",
        Need::Criteria { .. } => "; if they no longer apply, type /lockgate:waive tasks <why>",
        Need::Findings(_) => "; if that is meant, type /lockgate:waive scan <why>",
        Need::App(_) | Need::NoScenario { .. } => "; if that is right, type /lockgate:waive app <why>",
        Need::Proof(_) | Need::NoChange { .. } => "; if that is right, type /lockgate:waive proof <why>",
        Need::Tasks { vanished, .. } if !vanished.is_empty() => "; /lockgate:approve takes the list as it now stands",
        _ => "",
    };
    short(need) + way
}

pub fn changed_before_start(name: &str, paths: &[String]) -> String {
    format!("lockgate: changed before {name} began, and not checked until its end: {}.", names(paths, 200))
}

pub fn blocked(why: &str) -> String {
    format!("the agent is blocked: {why}")
}

pub fn answer_the_agent(why: &str) -> String {
    format!("answer the agent, which is blocked: {why}")
}

pub fn failed(run: &Run, why: &str) -> String {
    let kind = run.rounds_used.last().map_or(GateKind::Review, |id| run.workflow().gate(*id).kind());
    match run.is_pipeline() {
        true => format!("{why}; spawning its agent again starts it afresh"),
        false => format!(
            "{why}; type /lockgate:reject <why> to answer the critic and get new rounds, /lockgate:waive {kind} <why>, or /lockgate:abandon"
        ),
    }
}

/// Why `run` is not checked, with `is_busy` during a merge or a rebase.
pub fn resting(run: &Run, is_busy: bool) -> String {
    let why = match &run.branch {
        _ if is_busy => "it waits, because a merge or a rebase is under way. It continues after that".into(),
        Some(branch) => format!("it waits, because you are on another branch. It continues on `{}`", line(branch, 60)),
        None => "it waits, because this branch does not have its documents".into(),
    };
    not_done(run.name(), &why)
}

pub fn taken_over(run: &Run) -> String {
    format!("lockgate: this conversation has taken over {}. If this is other work, type /lockgate:park.", run.name())
}

pub fn started_afresh(old: &Run) -> String {
    not_done(old.name(), &format!("it stopped at {}, and was started afresh", place(old)))
}
