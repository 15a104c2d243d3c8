//! A person's words, on their way to the agent and the critic.

use serde_json::json;

use super::CRITIC;
use crate::support::{SPEC, SPEC_FILE, Shop, TASKS, TASKS_FILE, assert_has};

#[test]
fn words_with_an_approval_reach_the_agent_once_and_the_critic() {
    let shop = Shop::new();
    let chat = shop.drafted();
    assert_has(&chat.typed("approve review").text(), "Nothing was approved");
    assert_has(&chat.typed("approve build it small, with no --force").to_agent, "build it small, with no --force");
    assert!(!chat.prompt("Go on").to_agent.contains("small"));
    chat.write("src/refund.py", "LIMIT = 5\n");
    chat.tick();
    chat.held("review");
    assert_has(&chat.agent(CRITIC, "Review", "VERDICT: PASS"), "build it small");

    let shop = Shop::new();
    let chat = shop.drafted();
    shop.sh("lockgate approve but keep it small").ok();
    assert_has(&chat.prompt("Next").to_agent, "but keep it small");
}

#[test]
fn a_yes_in_prose_is_told_the_command_at_once() {
    let shop = Shop::new();
    let chat = shop.drafted();
    assert_eq!(chat.prompt("What about partial refunds?").to_person, "");
    assert_has(&chat.prompt("Looks good, go ahead").to_person, "/lockgate:approve");
    assert_eq!(shop.state("refunds"), "waiting spec");
    chat.typed("approve");
    assert_eq!(chat.prompt("Looks good, go ahead").to_person, "");
}

#[test]
fn a_typed_command_is_answered_and_not_blocked() {
    let answer = Shop::new().trusted().typed("status").json;
    assert_eq!((&answer["continue"], &answer["decision"]), (&json!(false), &json!(null)));
    assert_has(answer["systemMessage"].as_str().unwrap(), "No run is open");
}

#[test]
fn the_critic_sees_the_request_the_checks_and_that_a_long_spec_goes_on() {
    let shop = Shop::new();
    let chat = shop.trusted();
    chat.prompt("Add refunds, and mail the customer");
    chat.shell("lockgate start refunds").ok();
    chat.write(SPEC_FILE, &(SPEC.to_owned() + &"A refund of 5 on an order of 10 leaves 5.\n".repeat(1000)));
    chat.write(TASKS_FILE, TASKS);
    chat.typed("approve");
    chat.write("src/refund.py", "LIMIT = 5\n");
    chat.tick();
    chat.held("review");
    let brief = chat.agent(CRITIC, "Review", "- [medium] src/refund.py:1 — a bare number — name it\n\nVERDICT: PASS");
    let cut = format!("Read the rest of {SPEC_FILE}, from about line");
    for part in
        ["Add refunds, and mail the customer", "check `test` passed: `sh check.sh`", &cut, "[x] Show the status"]
    {
        assert_has(&brief, part);
    }
    assert_has(&chat.released(), "[medium] src/refund.py:1 — a bare number");
    assert_has(&shop.sh("lockgate report --markdown").ok(), "a bare number");
}

#[test]
fn a_person_overrules_the_critic_with_nothing_changed() {
    let shop = Shop::new();
    let chat = shop.built();
    let fail = "- [high] src/refund.py:2 — no cap — add one\n\nVERDICT: FAIL";
    let spawn = || chat.tool("Agent", json!({"subagent_type": CRITIC, "prompt": "Review"})).refusal;
    chat.agent(CRITIC, "Review", fail);
    assert!(spawn().is_some());
    assert_has(&chat.typed("reject the gateway caps it").to_agent, "the gateway caps it");
    chat.held("review");
    assert_has(&chat.agent(CRITIC, "Review", fail), "the gateway caps it");
    assert!(spawn().is_some(), "one answer buys one review");
    chat.typed("reject it really does");
    chat.agent(CRITIC, "Review", "VERDICT: PASS");
    assert_has(&chat.released(), "refunds is done");
}
