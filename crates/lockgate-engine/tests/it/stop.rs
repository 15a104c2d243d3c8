//! The Stop decision, rule by rule.

use lockgate_core::command::Actor;
use lockgate_core::event::{Event, Reply, Tool};
use lockgate_core::facts::Error;
use lockgate_core::run::State;

use crate::driver::*;

#[test]
fn a_pause_or_a_parked_run_holds_and_denies_nothing() {
    let mut shop = Shop::new().drafted();
    shop.types(|engine| Ok(engine.pause(true))).unwrap();
    shop.write("src/app.py", "BROKEN");
    assert_eq!(shop.stop(), Reply::default());
    denied(shop.shell("lockgate unpause"), "only a person");
    shop.types(|engine| Ok(engine.pause(false))).unwrap();
    denied(shop.try_write("src/app.py", "total"), "needs the user");
    shop.types(|engine| engine.park(None)).unwrap();
    shop.write("src/app.py", "hotfix");
    assert_eq!(shop.released(), "");
    shop.agent_runs(|engine| engine.resume(None)).unwrap();
    denied(shop.try_write("src/app.py", "total"), "needs the user");
    shop.released();
}

#[test]
fn a_change_ahead_of_the_gate_is_held_once_by_name() {
    let mut shop = Shop::new().drafted();
    shop.prompt();
    shop.shell_writes("src/early.py", Some("early"));
    let reply = shop.stop();
    has(reply.to_person.clone().unwrap(), "src/early.py");
    denied(reply, "changed too early");
    shop.released();
    shop.prompt();
    shop.edit(SPEC_FILE, "credit", "vouchers");
    shop.released();
}

#[test]
fn a_draft_never_holds_since_questions_are_part_of_it() {
    let mut shop = Shop::new();
    shop.start(request("refunds", "feature")).unwrap();
    assert_eq!(
        (shop.released(), shop.state()),
        (format!("lockgate: NOT DONE, refunds: {SPEC_FILE} is missing."), State::Waiting)
    );
}

#[test]
fn a_running_subagent_and_plan_mode_hide_no_red_check() {
    for mut shop in [Shop::new(), Shop::new().built()] {
        shop.write("src/app.py", "BROKEN");
        let reply = shop.stop_beside_subagents();
        assert_eq!(reply.refusal, None);
        has(reply.to_person.unwrap(), "so far, check `test` failed");
        let reply = shop.send(Event::Stop {
            plan_mode: true,
            subagents_running: false,
            jobs: Vec::new(),
            last_words: String::new(),
        });
        assert_eq!(reply.refusal, None);
        has(reply.to_person.unwrap(), "NOT DONE");
    }
}

#[test]
fn a_background_subagents_work_is_judged_once_it_has_ended() {
    let mut shop = Shop::new();
    shop.write("src/app.py", "BROKEN");
    allowed(shop.stop_beside_subagents());
    shop.prompt();
    shop.prompt();
    shop.notify();
    shop.held("FAILED test_total");
}

#[test]
fn a_question_after_an_interruption_is_not_held_and_a_later_one_runs_nothing() {
    let mut shop = Shop::new().building();
    shop.edit(TASKS_FILE, "[ ]", "[x]");
    for _ in 0..2 {
        shop.prompt();
        shop.shell("cat src/app.py");
        has(shop.released(), "NOT DONE");
        assert_eq!(shop.world.checks_run().len(), 1);
    }
    shop.notify();
    shop.held("review");
}

#[test]
fn an_approval_is_no_talk() {
    let mut shop = Shop::new().drafted();
    shop.approve().unwrap();
    shop.held("Open tasks");
}

#[test]
fn three_holds_with_no_progress_end_aloud_and_the_next_prompt_starts_anew() {
    let mut shop = Shop::new().building();
    (0..3).for_each(|_| drop(shop.held("Open tasks")));
    has(shop.released(), "NOT DONE, refunds: 2 of 2 tasks open");
    shop.prompt();
    shop.write("src/refund.py", "more");
    shop.held("Open tasks");
}

#[test]
fn progress_buys_at_most_25_holds() {
    let mut shop = Shop::new().building();
    for round in 0..25 {
        shop.write("src/refund.py", &format!("round {round}"));
        shop.held("Open tasks");
    }
    shop.write("src/refund.py", "more");
    has(shop.released(), "NOT DONE");
}

#[test]
fn the_same_failure_is_no_progress_whatever_was_edited() {
    for edit in ["more", "DEBUG", "SKIP"] {
        for mut shop in [Shop::new(), Shop::new().built()] {
            shop.write("src/app.py", "BROKEN");
            for attempt in 0..3 {
                shop.held("FAILED test_total");
                shop.write(&format!("src/try{attempt}.py"), edit);
            }
            has(shop.released(), "NOT DONE");
        }
    }
}

#[test]
fn blocked_is_a_way_out_until_the_next_prompt() {
    let mut shop = Shop::new().building();
    fails(shop.agent_runs(|engine| engine.blocked(" ")), "Say why");
    shop.blocked("Which provider?");
    has(shop.released(), "NOT DONE, refunds: the agent is blocked: Which provider?");
    shop.notify();
    shop.released();
    assert_eq!(shop.state(), State::Blocked);
    shop.prompt();
    shop.write("src/refund.py", "the bank's");
    shop.held("Open tasks");
}

#[test]
fn any_hold_wins_among_several_runs() {
    let mut shop = Shop::new().building();
    shop.start(request("vouchers", "feature")).unwrap();
    shop.write("src/refund.py", "still approved");
    shop.held("refunds is not done");
    shop.shell_writes(".lifecycle/vouchers/spec.md", Some(SPEC));
    lacks(shop.held("Open tasks"), "too early");
}

#[test]
fn with_no_work_in_hand_nothing_is_said_and_no_fingerprint_is_taken() {
    let mut shop = Shop::new();
    shop.tool("Read", Tool::Read);
    shop.stop();
    assert_eq!((shop.transcript.as_str(), shop.world.fingerprints.get()), ("", 0));
    (0..5).for_each(|n| shop.write("src/app.py", &n.to_string()));
    assert_eq!(shop.world.fingerprints.get(), 1);
}

#[test]
fn a_fault_never_makes_a_run_done() {
    let mut shop = Shop::new().reviewed("VERDICT: PASS");
    shop.world.faulty = true;
    let stop = Event::Stop { plan_mode: false, subagents_running: false, jobs: Vec::new(), last_words: String::new() };
    assert!(matches!(shop.decide(Actor::Agent, |engine| engine.handle(&stop)), Err(Error::Fault(_))));
    assert_eq!(shop.runs()[0].state, State::Working);
}

#[test]
fn a_review_that_is_asked_for_again_says_what_changed() {
    let mut shop = Shop::new().reviewed("VERDICT: PASS");
    shop.put("src/other.py", "saved in an editor");
    shop.held("changed since it began: src/other.py");
}
