//! The ways in which people already work: plan mode, their own words, a gap found late, slices, a pull request.

mod in_claude;
mod plan_mode;
mod slices;
mod summary;
mod words;

use crate::support::{Chat, Shop, TASKS_FILE, assert_has};

const CRITIC: &str = "lockgate:reviewer";
const PLAN: &str = "# Plan: Refunds\n\n## Context\n\nA customer gets money back.\n\n## Steps\n\n1. Add the endpoint\n\
                    2. Show the status\n\n## Verification\n\n1. Run the tests\n2. Try it\n";

/// The person accepts `plan` in the host's dialog. Gives what they and the agent are told.
fn accept(chat: &Chat, plan: &str) -> (String, String) {
    let answer = chat.accept(plan);
    (answer.to_person, answer.to_agent)
}

fn pass_review(chat: &Chat) -> String {
    chat.held("review");
    chat.agent(CRITIC, "Review", "VERDICT: PASS")
}

#[test]
fn a_finished_run_is_reopened_with_an_open_point_and_stays_one_run() {
    let shop = Shop::new();
    let chat = shop.reviewed();
    assert_has(&chat.released(), "refunds is done");
    assert_has(&chat.shell("lockgate start refunds").exits(1), "such as refunds-2");
    chat.end();
    // Enough starts for the store to be swept.
    let chat = (0..17).map(|_| shop.chat()).last().unwrap();

    let answer = chat.typed("reject The mail is missing");
    assert_has(&answer.to_person, "Reopened refunds");
    assert_has(&answer.to_agent, "The mail is missing");
    assert_eq!(shop.state("refunds"), "working build");
    assert_has(&shop.read(TASKS_FILE), "status: active");
    shop.sh("lockgate status --require-done").exits(10);
    chat.held("nothing has changed");

    chat.write("src/mail.py", "def mail():\n    return 1\n");
    assert_has(&chat.compact().to_agent, "The mail is missing");
    let brief = pass_review(&chat);
    ["open point", "The mail is missing", "+def refund()", "+def mail()"]
        .iter()
        .for_each(|part| assert_has(&brief, part));
    assert_has(&chat.released(), "refunds is done");
    assert_eq!(shop.json("status")["runs"].as_array().unwrap().len(), 1);
    let summary = shop.sh("lockgate report --markdown").ok();
    assert_has(&summary, "- `src/mail.py`\n- `src/refund.py`");
    assert_has(&summary, "**done**");
}

#[test]
fn a_reopened_run_still_holds_to_what_was_approved() {
    let shop = Shop::new();
    let chat = shop.reviewed();
    chat.released();
    shop.sh("lockgate start other && lockgate reject --run refunds Mail it && lockgate abandon other").ok();
    chat.prompt("Go on");
    chat.write("src/mail.py", "a = 1\n");
    chat.write(TASKS_FILE, "- [x] Add the endpoint\n");
    chat.held("approved, but gone from the list: Show the status");
    shop.sh("lockgate abandon refunds").ok();
    assert_has(&shop.sh("lockgate reject Again").exits(1), "No run is open");
}

#[test]
fn at_one_task_a_turn_a_finished_and_checked_task_ends_the_turn() {
    let shop = Shop::new();
    let chat = shop.building();
    assert_has(&chat.shell("lockgate pace").exits(126), "only a person");
    assert_has(&chat.typed("pace").text(), "one task a turn");
    assert_has(&chat.prompt("Go on").to_agent, "one task a turn");
    chat.write("src/refund.py", "BROKEN = 1\n");
    chat.held("No task was finished");
    chat.write(TASKS_FILE, &shop.read(TASKS_FILE).replacen("[ ]", "[x]", 1));
    chat.held("test_total");
    chat.write("src/refund.py", "LIMIT = 1\n");
    let told = chat.released();
    ["check `test` passed", "1 task left", "Show the status"].iter().for_each(|part| assert_has(&told, part));
    assert!(!told.contains("NOT DONE") && shop.state("refunds") == "working build", "{told}");

    chat.prompt("Make it 2");
    chat.write("src/refund.py", "LIMIT = 2\n");
    chat.held("No task was finished");
    assert_has(&chat.released(), "NOT DONE");

    chat.typed("pace all");
    chat.prompt("Finish");
    chat.write("src/refund.py", "LIMIT = 3\n");
    (0..2).for_each(|_| drop(chat.held("Open tasks")));
}

#[test]
fn every_next_is_an_action() {
    let shop = Shop::new();
    let next = || shop.json("status")["runs"][0]["next"]["what"].as_str().unwrap().to_owned();
    let chat = shop.building();
    assert_eq!(next(), "finish \"Add the endpoint\" (2 tasks open)");
    chat.tick();
    assert_has(&next(), "end the turn or run `lockgate advance`");
    chat.held("review");
    assert_has(&next(), "spawn lockgate:reviewer");
    chat.shell("lockgate blocked 'Which currency?'").ok();
    assert_eq!(next(), "answer the agent, which is blocked: Which currency?");
}

#[test]
fn a_handover_after_small_edits_has_the_request_and_the_checks() {
    let shop = Shop::new();
    let chat = shop.chat();
    chat.typed("trust");
    chat.prompt("Rename total to sum");
    chat.write("src/app.py", "def sum():\n    return 1\n");
    chat.released();
    chat.prompt("Thanks");
    chat.end();
    let handover = shop.sh("lockgate handover show").ok();
    assert_has(&handover, "The user asked: Rename total to sum\n");
    assert_has(&handover, "passed when last run: test");
}
