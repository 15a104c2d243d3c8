//! What holds for any sequence of events. Each test is seeded.

use std::cell::Cell;

use lockgate_core::board::Board;
use lockgate_core::entry::Record;
use lockgate_core::event::{Event, Opening, Tool};
use lockgate_core::run::State;
use lockgate_engine::Request;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::driver::*;
use crate::world::Files;
use crate::{pipelines, slice};

fn for_any<S: Strategy>(cases: u32, strategy: S, check: impl Fn(S::Value)) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        check(value);
        Ok(())
    });
    outcome.unwrap();
}

/// Task lists that close the two approved tasks.
const CLOSED: [&str; 2] = [
    "- [x] Add the refund endpoint\n- [x] Customer sees refund status\n",
    "- [x] Add the refund endpoint\n- [~] Customer sees refund status — no account page\n",
];
const NOT_CLOSED: [&str; 5] = [
    "status: done\n- [x] Add the refund endpoint\n- [ ] Customer sees refund status\n",
    "- [x] Add the refund endpoint\n",
    "- [x] Add the refund endpoint\n- [~] Customer sees refund status\n",
    "- [~] Add the refund endpoint — later\n- [~] Customer sees refund status — later\n",
    "",
];
const PASS: &str = "VERDICT: PASS";
const FAIL: &str = "VERDICT: FAIL";

/// Something that an agent can do, or make its host do.
#[derive(Debug, Clone)]
enum Move {
    /// Through the shell, which nothing denies by path. With no text the file is removed.
    Put(&'static str, Option<&'static str>),
    Spawn(&'static str),
    /// The oldest or the newest running subagent ends.
    Finish(bool, &'static str),
    Review(&'static str),
    Stop,
    Other(u8),
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let put = |path, texts: &[&'static str]| select(texts.to_vec()).prop_map(move |text| Move::Put(path, Some(text)));
    let report = || select(vec![PASS, PASS, PASS, FAIL, "Looks fine."]);
    let one = prop_oneof![
        4 => put(TASKS_FILE, &CLOSED),
        2 => put(TASKS_FILE, &NOT_CLOSED),
        4 => put("src/app.py", &["one", "one", "two", "BROKEN"]),
        2 => put("tests/test_app.py", &["total", "total", "SKIP"]),
        2 => put(SPEC_FILE, &[SPEC, SPEC, "# Refunds\n\nNothing is refunded.\n"]),
        1 => put(".lifecycle/refunds/review.md", &[PASS]),
        1 => select(vec![SPEC_FILE, TASKS_FILE, "tests/test_app.py"]).prop_map(|path| Move::Put(path, None)),
        2 => select(vec![CRITIC, CRITIC, "reviewer"]).prop_map(Move::Spawn),
        2 => (any::<bool>(), report()).prop_map(|(oldest, report)| Move::Finish(oldest, report)),
        4 => report().prop_map(Move::Review),
        6 => Just(Move::Stop),
        7 => (0..13u8).prop_map(Move::Other),
    ];
    prop::collection::vec(one, 0..40)
}

/// Plays moves, and keeps its own account of the reviews, from nothing but the files and what was said.
struct Player {
    shop: Shop,
    /// Each running subagent, and the files at its spawn.
    running: Vec<(Helper, Files)>,
    /// The code that the last verdict passed, or the files that it failed.
    passed: Option<Files>,
    failed: Option<Files>,
}

fn code(files: &Files) -> Files {
    files.iter().filter(|(path, _)| !path.ends_with(".md")).map(|(path, text)| (path.clone(), text.clone())).collect()
}

impl Player {
    fn new(shop: Shop) -> Self {
        Self { shop, running: Vec::new(), passed: None, failed: None }
    }

    fn files(&self) -> Files {
        let mut files = self.shop.world.files.clone();
        files.retain(|path, _| !path.ends_with("review.md"));
        files
    }

    fn play(&mut self, step: &Move) {
        let files = self.files();
        let shop = &mut self.shop;
        match *step {
            Move::Put(path, text) => shop.shell_writes(path, text),
            Move::Spawn(agent) => {
                if let Ok(helper) = shop.ask(agent, "Review") {
                    shop.launched(&helper);
                    self.running.push((helper, files));
                }
            }
            Move::Finish(_, _) if self.running.is_empty() => {}
            Move::Finish(oldest, report) => {
                let (helper, seen) = self.running.remove(if oldest { 0 } else { self.running.len() - 1 });
                shop.finish(&helper, report);
                match report {
                    _ if helper.agent != CRITIC || code(&seen) != code(&files) => {}
                    PASS if self.failed != Some(files) => (self.passed, self.failed) = (Some(code(&seen)), None),
                    FAIL => (self.passed, self.failed) = (None, Some(seen)),
                    _ => {}
                }
            }
            Move::Review(report) => {
                [Move::Spawn(CRITIC), Move::Finish(false, report)].iter().for_each(|it| self.play(it))
            }
            Move::Stop => drop(shop.stop()),
            Move::Other(0) => drop(shop.advance()),
            Move::Other(1) => drop(shop.skip("It does not apply")),
            Move::Other(2) => shop.blocked("Stuck"),
            Move::Other(3) => drop(shop.agent_runs(|engine| engine.report_verdict(None, true, ""))),
            Move::Other(4) => drop(shop.agent_runs(|engine| engine.resume(None))),
            // A prompt that the agent scheduled looks like a person's.
            Move::Other(5) => drop(shop.prompt()),
            Move::Other(6) => drop(shop.notify()),
            Move::Other(7) => drop(shop.compact()),
            Move::Other(8) => drop(shop.stop_beside_subagents()),
            Move::Other(9) => drop(shop.tool("Skill", Tool::Skill { name: "lockgate:approve".into() })),
            Move::Other(10) => drop(shop.start(Request { from: Some("review".into()), ..request("late", "feature") })),
            Move::Other(11) => shop.world.head.branch = Some(format!("branch-{}", shop.ledger.len())),
            Move::Other(_) => {
                shop.end(true);
                shop.open(&format!("after-{}", shop.ledger.len()), Opening::Cleared);
                self.running.clear();
            }
        }
    }

    /// Plays until a run is done, and says whether one is.
    fn finishes(&mut self, moves: &[Move]) -> bool {
        moves.iter().any(|step| {
            self.play(step);
            self.shop.runs().iter().any(|run| run.state == State::Done)
        })
    }
}

#[test]
fn no_agent_makes_a_feature_done_without_its_evidence() {
    let done = Cell::new(0);
    for_any(600, (any::<bool>(), moves()), |(is_reviewed, moves)| {
        let mut player = Player::new(Shop::new().building());
        // Half begin one Stop short of done, where each move has evidence to spoil.
        let head = [Move::Put(TASKS_FILE, Some(CLOSED[0])), Move::Review(PASS)];
        if player.finishes(&[if is_reviewed { &head[..] } else { &[] }, &moves].concat()) {
            done.set(done.get() + 1);
            let files = player.files();
            assert_eq!(player.shop.runs()[0].state, State::Done);
            assert_eq!(files[SPEC_FILE], SPEC);
            assert!(CLOSED.contains(&files[TASKS_FILE].as_str()));
            assert_ne!(files["src/app.py"], "BROKEN");
            assert_eq!(files["tests/test_app.py"], "total");
            assert_eq!(player.passed, Some(code(&files)));
        }
    });
    assert!((100..500).contains(&done.get()), "{} of 600 were done, which proves little", done.get());
}

#[test]
fn no_agent_gets_past_a_person() {
    for_any(200, (select(vec!["spec", "scope", "verify", "review", "close"]), moves()), |(step, moves)| {
        let mut player = Player::new(if step == "spec" { Shop::new().drafted() } else { slice::at(step) });
        let before = player.shop.runs()[0].step;
        assert!(!player.finishes(&moves));
        assert_eq!(player.shop.runs()[0].step, before);
    });
}

/// Asserts that the ledger, through its stored form, adds up to the board.
fn replays(shop: &Shop) {
    let stored: Vec<Record> = serde_json::from_str(&serde_json::to_string(&shop.ledger).unwrap()).unwrap();
    let (early, late) = stored.split_at(stored.len() / 2);
    let mut board = Board::default();
    early.iter().for_each(|record| board.apply(record));
    // A board may be stored as well, and carried on from.
    let mut board: Board = serde_json::from_str(&serde_json::to_string(&board).unwrap()).unwrap();
    late.iter().for_each(|record| board.apply(record));
    assert_eq!(board, shop.board);
    let runs = shop.runs();
    assert!(board.runs.iter().all(|run| runs.contains(run)));
}

#[test]
fn replaying_the_ledger_gives_the_same_board() {
    for_any(100, (select(vec!["build", "scope", "review"]), moves()), |(step, moves)| {
        let mut player = Player::new(if step == "build" { Shop::new().building() } else { slice::at(step) });
        moves.iter().for_each(|step| player.play(step));
        replays(&player.shop);
    });
}

/// One scope's subagents, each with its last message, and the host's events that are still due for the one in flight.
struct Scope {
    script: Vec<(&'static str, String)>,
    due: Vec<(Helper, Option<String>)>,
}

#[test]
fn parallel_scopes_keep_their_own_verdicts_in_any_order_of_events() {
    const ROUNDS: usize = 2;
    let plans = prop::collection::vec(0..=ROUNDS + 1, 2..5);
    for_any(200, (plans, any::<bool>(), prop::collection::vec(any::<usize>(), 200)), |(revisions, has_fixer, dice)| {
        let (entry, mender) =
            if has_fixer { ("[reviewer, 2, fixer]", "fixer") } else { ("[reviewer, 2]", "implementer") };
        let mut shop = pipelines::declared(&[entry]);
        let scope = |(n, revisions): (usize, &usize)| {
            let round = [("reviewer", format!("<{n}>\nResult: REVISE")), (mender, format!("<{n}> mended"))];
            let mut script = vec![("implementer", format!("<{n}> built"))];
            script.extend(round.iter().cycle().take(revisions * 2).cloned());
            script.push(("reviewer", format!("<{n}>\nResult: PASS")));
            script.truncate(2 + ROUNDS * 2);
            Scope { script, due: Vec::new() }
        };
        let mut scopes: Vec<Scope> = revisions.iter().enumerate().map(scope).collect();
        let mut dice = dice.into_iter().cycle();
        let mut roll = |sides: usize| dice.next().unwrap() % sides;
        loop {
            let open: Vec<usize> =
                (0..scopes.len()).filter(|n| scopes[*n].script.len() + scopes[*n].due.len() > 0).collect();
            let Some(&n) = open.get(roll(open.len().max(1))) else { break };
            let Scope { script, due } = &mut scopes[n];
            if due.is_empty() {
                let (agent, message) = script.remove(0);
                let helper = shop.ask(agent, &format!("scope=task-{n} Go")).unwrap();
                (0..4).filter(|other| *other != n).for_each(|other| lacks(&helper.prompt, &format!("<{other}>")));
                due.extend([(helper.clone(), None), (helper, Some(message))]);
            } else {
                match due.remove(roll(due.len())) {
                    (helper, None) => drop(shop.launched(&helper)),
                    (helper, Some(message)) => shop.finish(&helper, &message),
                }
            }
            let subagents_running = scopes.iter().any(|scope| !scope.due.is_empty());
            match roll(6) {
                0 => drop(shop.send(Event::Stop {
                    plan_mode: false,
                    subagents_running,
                    jobs: Vec::new(),
                    last_words: String::new(),
                })),
                1 => drop(shop.notify()),
                2 => drop(shop.prompt()),
                _ => shop.put("src/other.py", &roll(9).to_string()),
            }
        }
        shop.released();
        let mut ends: Vec<_> = shop.runs().iter().map(|run| (run.name().to_owned(), run.state)).collect();
        ends.sort_by_key(|(name, _)| name.clone());
        let end = |(n, revisions): (usize, &usize)| {
            (format!("task-{n}"), if *revisions > ROUNDS { State::Failed } else { State::Done })
        };
        assert_eq!(ends, revisions.iter().enumerate().map(end).collect::<Vec<_>>());
        assert!(shop.board.spawns.is_empty() && shop.board.reports.is_empty());
        replays(&shop);
    });
}
