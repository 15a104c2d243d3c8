//! A plan that is accepted in the host's own dialog.

use super::{PLAN, accept, pass_review};
use crate::support::{SPEC_FILE, Shop, TASKS_FILE, assert_has};

#[test]
fn an_accepted_plan_is_a_run_with_no_second_approval() {
    let shop = Shop::new();
    let chat = shop.trusted();
    chat.prompt("Plan refunds, capped at what was paid");
    let (to_person, to_agent) = accept(&chat, PLAN);
    assert!(to_person.lines().count() == 1 && to_person.contains("the run refunds, with 2 tasks"), "{to_person}");
    assert_has(&to_agent, TASKS_FILE);
    assert_eq!((shop.read(SPEC_FILE), shop.state("refunds")), (PLAN.into(), "working build".into()));
    assert_eq!(chat.write("src/refund.py", "LIMIT = 5\n").refusal, None);
    chat.held("Add the endpoint");
    assert_has(&accept(&chat, PLAN).0, "refunds is still open");

    chat.write(TASKS_FILE, "- [x] Add the endpoint\n");
    chat.held("gone from the list: Show the status");
    chat.write(TASKS_FILE, "- [x] Add the endpoint\n- [x] Show the status\n");
    assert_has(&pass_review(&chat), "capped at what was paid");
    assert_has(&chat.released(), "refunds is done");

    assert_has(&accept(&chat, PLAN).0, "the run refunds-2");
    assert_eq!(shop.state("refunds"), "done review");
}

#[test]
fn a_plan_starts_nothing_where_it_is_one_step_or_lockgate_is_not_wanted() {
    let silent = (String::new(), String::new());
    let shop = Shop::new();
    let chat = shop.chat();
    assert_eq!(accept(&chat, PLAN), silent);
    chat.typed("trust");
    assert_eq!(accept(&chat, "# Typo\n\n1. Fix the typo\n"), silent);
    chat.typed("pause");
    assert_eq!(accept(&chat, PLAN), silent);
    chat.typed("unpause");
    shop.put("lockgate.toml", "[plan]\nstart = false\n");
    chat.typed("trust");
    assert_eq!(accept(&chat, PLAN), silent);
    assert!(!shop.root.join(".lifecycle").exists());
}

#[test]
fn a_plan_overwrites_no_file_and_copies_no_secret() {
    let shop = Shop::new();
    shop.put(SPEC_FILE, "Mine\n");
    let token = format!("ghp_{}", "x7Qm2Lp9Zr4T".repeat(3));
    let chat = shop.trusted();
    accept(&chat, &PLAN.replace("the endpoint", &format!("the endpoint with {token}")).replace('\n', "\r\n"));
    assert_eq!(shop.read(SPEC_FILE), "Mine\n");
    shop.sh("grep -r x7Qm .lifecycle .git/lockgate").exits(1);
    assert!(!chat.held("Open tasks, 2 of 2").contains("gone from"));
}
