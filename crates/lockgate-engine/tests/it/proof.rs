//! The `proof` gate, and the `fix` workflow.

use lockgate_core::run::State;
use lockgate_engine::Request;

use crate::driver::*;

const PROVING: &str = "[checks]\ntest = 'sh check.sh'\n[proof]\n";

fn list(first: &str, second: &str) -> String {
    format!("- [x] Add the refund endpoint {first}\n- [x] Customer sees refund status {second}\n")
}

#[test]
fn ticks_with_no_change_hold_even_with_no_table() {
    let mut shop = Shop::new().drafted();
    lacks(shop.approve().unwrap().to_agent.unwrap(), "proof");
    shop.edit(TASKS_FILE, "[ ]", "[x]");
    shop.held("no file of the project has changed");
    shop.write("src/refund.py", "refund");
    shop.held("review");
    assert_eq!(shop.world.proofs.get(), 0);
}

#[test]
fn a_tick_holds_until_its_test_notices() {
    let mut shop = Shop::with(PROVING).drafted();
    has(shop.approve().unwrap().to_agent.unwrap(), "(proof: test_name)");
    shop.write("src/refund.py", "refund");
    shop.write(TASKS_FILE, &list("(proof: test_cap)", ""));
    has(shop.held("Not proved"), "\"Customer sees refund status\": names no proof");
    assert_eq!(shop.world.proofs.get(), 0, "a missing note holds before any test is run");
    shop.write(TASKS_FILE, &list("(proof: test_cap)", "(unproved: needs a browser)"));
    has(shop.held("Not proved"), "`test_cap` also passes without the change");
    shop.write("tests/refund.py", "NOTICES:test_cap");
    shop.held("review");
    let brief = shop.review("VERDICT: PASS");
    has(&brief, "tested: Add the refund endpoint — `test_cap`");
    lacks(&brief, "since reworded");
    has_all(&shop.done(), &["1 of 2 tasks tested, 1 declared", "Customer sees refund status — needs a browser"]);
    assert_eq!(shop.world.proofs.get(), 2, "a proof stands while the files and the notes do");
}

#[test]
fn a_nudge_is_said_once_and_still_reaches_the_critic() {
    let mut shop = Shop::with(PROVING).building();
    shop.write("src/refund.py", "NOTICES:a NOTICES:b SURVIVES");
    shop.write(TASKS_FILE, &list("(proof: a)", "(proof: b)"));
    shop.held("src/refund.py:1 no test fails when");
    shop.held("review");
    has(shop.review("VERDICT: PASS"), "survived: `cap`");
}

#[test]
fn declared_tasks_count_with_deferrals_unless_they_were_approved() {
    let declared = list("(unproved: hard)", "\n  (unproved: harder)");
    let mut shop = Shop::with(PROVING).building();
    shop.write(TASKS_FILE, &declared);
    has(shop.released(), "2 of 2 tasks are deferred, or ticked as unproved");
    assert_eq!(shop.state(), State::Waiting);
    shop.approve().unwrap();
    shop.held("review");

    let mut shop = Shop::with(PROVING).drafted();
    shop.write(TASKS_FILE, &declared.replace("[x]", "[ ]"));
    shop.approve().unwrap();
    shop.write("src/refund.py", "refund");
    shop.write(TASKS_FILE, &declared);
    shop.held("review");
}

#[test]
fn a_task_that_was_ticked_before_the_run_needs_no_proof() {
    let (mut shop, path) = (Shop::with(PROVING), "specs/refunds/tasks.md");
    shop.put(path, "- [x] Set the project up\n- [ ] Add refunds\n");
    shop.put("specs/refunds/spec.md", SPEC);
    shop.released();
    shop.prompt();
    shop.start(Request { tasks: Some(path.into()), ..request("refunds", "feature") }).unwrap();
    shop.approve().unwrap();
    shop.write(path, "- [x] Set the project up\n- [x] Add refunds (proof: test_cap)\n");
    shop.held("no file of the project has changed");
    shop.write("src/refund.py", "NOTICES:test_cap");
    shop.held("review");
}

#[test]
fn a_fix_with_no_table_needs_a_changed_test() {
    let mut shop = Shop::new();
    shop.start(request("crash", "fix")).unwrap();
    shop.held("No file has changed");
    shop.write("src/app.py", "fixed");
    shop.held("No test was added");
    shop.write("tests/test_app.py", "a test");
    has(shop.done(), "nothing was proved");
}
