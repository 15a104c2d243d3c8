//! The context budgets, with names, paths and texts of every length, in characters of one to four bytes.

use std::rc::Rc;

use lockgate_core::board::Role;
use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::command::COMMANDS;
use lockgate_core::facts::Answer;
use lockgate_core::finding::{Finding, Kind, Level};
use lockgate_core::gate::{FileProblem, Need, NotRun, SpawnNeed};
use lockgate_core::message::briefing::{self, Part};
use lockgate_core::message::{ASK_FOR_VERDICT, denial, hold, proof};
use lockgate_core::parse::Problem;
use lockgate_core::parse::tasks::{self, Task};
use lockgate_core::project::output::Reading;
use lockgate_core::proof::{Gap, Proof, TaskProof, Verdict};
use lockgate_core::run::Run;
use lockgate_core::workflow::{BUILT_IN, GateKind, Workflow};
use lockgate_engine::Request;

use crate::driver::*;
use crate::{pipelines, plan};

const DENIAL: usize = 500;
const HOLD: usize = 700;
const HOLD_WITH_OUTPUT: usize = 1800;
const BRIEFING: usize = 1500;
const GUIDE: usize = 2500;

fn words() -> impl Iterator<Item = String> {
    let lengths = [1, 21, 40, 100, 1100];
    ["x", "é", "語", "𠮷"].into_iter().flat_map(move |letter| lengths.map(|length| letter.repeat(length)))
}

/// `word`, cut to what may name a run.
fn name(word: &str) -> String {
    word[..word.floor_char_boundary(64)].into()
}

#[track_caller]
fn fits(text: &str, budget: usize) {
    assert!(!text.is_empty() && text.len() <= budget, "{} bytes of {budget}:\n{text}", text.len());
}

/// A run and a pipeline in which all that a user can name is `word`.
fn runs(word: &str) -> [Run; 2] {
    let run = Shop::new().building().runs().remove(0);
    [false, true].map(|pipeline| {
        let mut run = Run { void_results: vec![word.into()], why: word.into(), ..run.clone() };
        let start = Rc::make_mut(&mut run.start);
        (start.name, start.workflow_name, start.tasks, start.pipeline) =
            (name(word), word.into(), word.into(), pipeline);
        start.workflow.steps[1].name = word.into();
        start.workflow.steps[1].edit = Some(vec![word.into()]);
        run
    })
}

fn needs(word: &str, is_pipeline: bool) -> Vec<Need> {
    let (text, many) = (|| word.to_owned(), || vec![word.to_owned(); 40]);
    let open = vec![tasks::parse(&format!("- [ ] {word}")).tasks.remove(0); 40];
    let finding = Finding {
        kind: Kind::SkippedTest,
        level: Level::Hold,
        path: text(),
        line: 1,
        message: text(),
        key: text(),
        before: Some(text()),
        after: Some(text()),
    };
    let check = |exit| {
        let reading =
            Reading { excerpt: text(), signature: text(), failed: many(), all_named: true, ..Reading::default() };
        let (name, command, fingerprint, log) = (text(), text(), text(), text());
        Need::Check {
            result: Box::new(CheckResult {
                name,
                command,
                fingerprint,
                exit,
                flaky: false,
                reading,
                log,
                millis: 1,
                part: None,
            }),
        }
    };
    let gap = Some(Gap::Ambiguous { test: text(), matches: many() });
    let task = TaskProof {
        text: text(),
        path: text(),
        line: 1,
        verdict: Verdict::Unproved,
        tests: many(),
        gap,
        ..TaskProof::default()
    };
    let proof = Proof { tasks: vec![task; 40], ..Proof::default() };
    let mut needs = vec![
        Need::Confirm { step: text() },
        Need::Approval { step: text(), documents: many() },
        Need::Reapproval { documents: many() },
        Need::Rework { why: text() },
        Need::File { path: text(), problem: FileProblem::Unreadable(text()) },
        Need::Tasks {
            path: text(),
            open: open.clone(),
            vanished: Vec::new(),
            total: 40,
            problems: Vec::new(),
            format: tasks::Format::Boxes,
        },
        Need::Tasks {
            format: tasks::Format::Boxes,
            path: text(),
            open,
            vanished: many(),
            total: 80,
            problems: vec![Problem { line: 1, message: text() }],
        },
        Need::Deferrals { deferred: 40, declared: 9, total: 80 },
        Need::Trust,
        Need::NotRun(NotRun::Check(text())),
        Need::Upgrade { unknown: many() },
        Need::Findings(vec![finding.clone(); 40]),
        Need::Nudges(vec![finding; 40]),
        Need::Tests,
        Need::NoChange { ticked: 40 },
        Need::ProofNudges(proof::holds(&proof)),
        Need::Proof(Box::new(proof)),
        Need::Revision { findings: text(), file: None },
        Need::Revision { findings: text(), file: Some(text()) },
        Need::Unanswered { gate_kind: GateKind::Review, why: text() },
        Need::Compaction,
        Need::Command { command: text(), tools: many(), invoked: false },
        Need::Advance { step: text(), is_approved: true },
    ];
    needs
        .extend([Exit::Passed, Exit::Failed, Exit::TimedOut, Exit::ChangedFiles(many()), Exit::CannotStart].map(check));
    let spawn = |role| {
        Need::Spawn(SpawnNeed {
            agent: text(),
            role,
            run: name(word),
            is_pipeline,
            is_running: false,
            is_again: true,
            last_void: Some(text()),
            sees_prompts: true,
        })
    };
    needs.extend([Role::Source, Role::Verifier, Role::Fixer, Role::Transformer].map(spawn));
    needs
}

fn for_each_need(check: impl Fn(&str, &Run, &Need)) {
    for word in words() {
        runs(&word)
            .iter()
            .for_each(|run| needs(&word, run.is_pipeline()).iter().for_each(|need| check(&word, run, need)));
    }
}

#[test]
fn a_hold_fits_and_keeps_its_way_out() {
    for_each_need(|word, run, need| {
        let hold = hold::need(Some(run), need);
        match need {
            Need::Nudges(_) | Need::ProofNudges(_) => return fits(&hold, DENIAL),
            Need::Check { .. } => fits(&hold, HOLD_WITH_OUTPUT),
            Need::Tasks { .. } => {
                has(&hold, "`- [~] task — reason`.");
                fits(&hold::violation(run, &vec![word.into(); 40]), HOLD);
            }
            Need::Proof(_) => has(&hold, "`(unproved: why)`"),
            Need::Findings(_) => has(&hold, "/lockgate:waive scan <why>."),
            _ => {}
        }
        if !matches!(need, Need::Check { .. }) {
            fits(&hold, HOLD);
        }
        has(&hold, "lockgate blocked");
    });
}

#[test]
fn a_denial_fits_and_keeps_the_spawn_to_make() {
    for_each_need(|word, run, need| {
        if let Need::Spawn { .. } | Need::Command { .. } = need {
            for denial in [denial::awaited(run, need), denial::wrong_agent(run, word, Some(need))] {
                fits(&denial, DENIAL);
                has(
                    denial,
                    &if let Need::Spawn { .. } = need { format!("{}\"", run.name()) } else { "verdict pass".into() },
                );
            }
        }
    });
    for word in words() {
        let [run, pipeline] = runs(&word);
        let of_a_run = [denial::edit(&run, &word), denial::command(&run, &word), denial::compact_first(&run)];
        of_a_run.iter().for_each(|denial| fits(denial, DENIAL));
        fits(&denial::verdict_stands(&run), DENIAL);
        fits(&denial::wrong_agent(&pipeline, &word, None), DENIAL);

        let mut shop = pipelines::declared(&["[reviewer]"]);
        let gated = shop.world.agents["implementer"].clone();
        shop.world.answers.borrow_mut().extend([Answer::No(word.clone()), Answer::Silent(word.clone())]);
        for definition in
            [&gated, "---\nverification: 7\n---", "---\nconditions: Any\n---", "---\nconditions: Any\n---"]
        {
            shop.world.agents.insert(word.clone(), definition.into());
            fits(&shop.ask(&word, "Go").unwrap_err(), DENIAL);
        }
        fits(&shop.try_write(&format!(".git/lockgate/{word}"), "").refusal.unwrap(), DENIAL);
        shop.agent("implementer", &format!("scope={word}"), &word);
        fits(&shop.notify(), DENIAL);
    }
    COMMANDS.iter().for_each(|command| fits(&denial::person_only(command.words), DENIAL));
    fits(&plan::leave(&mut plan::gated(), 30).refusal.unwrap(), DENIAL);
    fits(ASK_FOR_VERDICT, DENIAL);
}

#[test]
fn a_briefing_fits_and_leaves_room_for_a_handover() {
    assert_eq!(briefing::BUDGET, BRIEFING);
    let task = tasks::parse("- [ ] Task").tasks.remove(0);
    for_each_need(|word, run, need| {
        let open = vec![Task { text: word.into(), ..task.clone() }; 9];
        let part = |owned| {
            let (approved, gist) = (vec![word.to_owned(); 9], Some(word.to_owned()));
            Part { run: run.clone(), need: Some(need.clone()), owned, open: open.clone(), approved, gist }
        };
        fits(&briefing::compose(&[part(false)]), BRIEFING - 450);
        fits(&briefing::compose(&[part(true), part(true), part(true), part(false)]), BRIEFING - 450);
    });
}

#[test]
fn each_guide_fits_as_it_is_delivered() {
    for (workflow, text) in BUILT_IN.into_iter().filter(|(name, _)| *name != "quick") {
        for step in Workflow::parse(workflow, text).unwrap().steps.iter().filter(|step| !step.guide.is_empty()) {
            for (word, has_list) in
                ["x".repeat(3000), "語".repeat(30)].iter().flat_map(|word| [(word, true), (word, false)])
            {
                let mut shop = Shop::with(&format!("{CHECKS}[proof]"));
                shop.world.tokens = u64::MAX;
                let [tasks, source] = ["tasks", "source"].map(|file| format!("specs/{word}/{file}.md"));
                let own = ["spec", "tasks"].map(|file| format!(".lifecycle/{}/{file}.md", name(word)));
                (0..30).for_each(|n| shop.put(&format!("specs/{word}/{n}.md"), "Text"));
                own.iter().chain([&tasks, &source]).for_each(|path| shop.put(path, TASKS));
                let request = Request {
                    tasks: has_list.then_some(tasks),
                    source: Some(source),
                    from: Some(step.name.clone()),
                    imported: true,
                    ..request(&name(word), workflow)
                };
                let delivered = shop.types(|engine| engine.start(&request)).unwrap().to_agent.unwrap();
                has(&delivered, step.guide.trim().rsplit(['\n', '}']).next().unwrap());
                fits(&delivered, GUIDE);
            }
        }
    }
}
