//! Checks and the scan, in the quick lane and in a run: trust, and slow, red and flaky suites.

use std::rc::Rc;

use lockgate_core::event::Opening;
use lockgate_core::facts::Policy;
use lockgate_core::run::State;

use crate::driver::*;

const PASS: &str = "VERDICT: PASS";

fn with_test(table: &str) -> Shop {
    Shop::with(&format!("checks.test = {{ {table} }}"))
}

#[test]
fn the_lane_checks_code_and_skips_docs() {
    let mut shop = Shop::new();
    shop.write("README.md", "BROKEN");
    shop.released();
    assert!(shop.world.checks_run().is_empty());
    shop.prompt();
    shop.write("src/app.py", "subtotal");
    shop.held("FAILED test_total");
    shop.write("README.md", "Shop");
    assert_eq!(shop.released(), "");
}

#[test]
fn what_is_no_pass_holds_in_the_lane_and_in_a_run() {
    for (code, hold) in [
        ("BROKEN", "FAILED test_total"),
        ("HANG", "timed out"),
        ("UNFORMATTED", "changed files that it judges"),
        ("NO-TESTS", "ran no tests"),
    ] {
        for mut shop in [Shop::new(), Shop::new().built()] {
            shop.write("src/app.py", code);
            shop.held(hold);
        }
    }
}

#[test]
fn what_is_excused_is_reported_and_never_holds() {
    for (table, code, note) in [
        ("run = 't', advisory = true", "BROKEN", "(advisory)"),
        ("run = 't', known_failures = ['old']", "BROKEN:old", "only its 1 known failure"),
        ("run = 't', allow_no_tests = true", "NO-TESTS", "passed"),
        ("run = 'flaky'", "subtotal", "(flaky)"),
    ] {
        let mut shop = with_test(table);
        shop.write("src/app.py", code);
        assert_eq!(shop.released().contains(note), note.starts_with('('), "{table}");
        has(shop.reviewed(PASS).done(), note);
    }
}

#[test]
fn a_known_failure_excuses_no_other() {
    let mut shop = with_test("run = 't', known_failures = ['old']");
    shop.write("src/app.py", "BROKEN:old BROKEN:new");
    shop.held("FAILED new");
}

#[test]
fn a_slow_check_runs_only_before_a_run_is_done_and_after_the_fast_ones() {
    let mut shop = Shop::with("[checks]\ne2e = { run = 'e', when = 'done' }\ntest = 't'");
    shop.write("src/app.py", "subtotal");
    shop.released();
    assert_eq!(shop.world.checks_run(), ["test"]);
    let mut shop = shop.reviewed(PASS);
    shop.done();
    assert_eq!(shop.world.checks_run(), ["test", "test", "e2e"]);
}

#[test]
fn a_check_runs_only_for_its_own_paths() {
    let mut shop = Shop::with("[checks]\napi = { run = 'a', paths = ['src'] }\nweb = { run = 'w', paths = ['web'] }");
    shop.put("web/old.js", "BROKEN");
    shop.reviewed(PASS).done();
}

#[test]
fn a_check_that_cannot_start_is_the_persons_problem() {
    let mut shop = with_test("run = 'missing'");
    shop.write("src/app.py", "subtotal");
    has(shop.released(), "could not start");
    let mut shop = shop.building();
    shop.edit(TASKS_FILE, "[ ]", "[x]");
    has(shop.released(), "/lockgate:waive test");
    assert_eq!(shop.state(), State::Waiting);
    shop.waive("test").unwrap();
    shop.held("review");
}

#[test]
fn the_agents_own_failure_never_grows_old_and_costs_a_later_turn_one_hold() {
    let tellings: [fn(&mut Shop); 2] = [
        |shop| {
            shop.blocked("The service is down");
            has(shop.released(), "NOT DONE");
        },
        |shop| while shop.stop().refusal.is_some() {},
    ];
    for tell in tellings {
        let mut shop = Shop::new();
        shop.write("src/app.py", "BROKEN:a BROKEN:b");
        shop.held("blocked");
        tell(&mut shop);
        shop.prompt();
        has(shop.released(), "NOT DONE");
        shop.prompt();
        shop.write("src/app.py", "BROKEN:a");
        shop.held("FAILED a");
        has(shop.released(), "NOT DONE");
        shop.prompt();
        shop.write("src/app.py", "mended");
        assert_eq!(shop.released(), "");
    }
}

#[test]
fn a_waived_failure_holds_no_later_turn_until_it_was_mended() {
    let mut shop = Shop::new();
    shop.write("src/app.py", "BROKEN:a BROKEN:b");
    shop.held("blocked");
    shop.waive("checks").unwrap();
    for (code, holds) in [("BROKEN:a", false), ("BROKEN:a BROKEN:c", true), ("mended", false), ("BROKEN:a", true)] {
        shop.prompt();
        shop.write("src/app.py", code);
        assert_eq!(shop.stop().refusal.is_some(), holds, "{code}");
    }
}

#[test]
fn an_untrusted_config_runs_nothing_and_the_person_is_told_once() {
    let mut shop = Shop::new();
    shop.world.policy = Rc::new(Policy { differs: true, ..Policy::default() });
    shop.open("second", Opening::Fresh);
    has(&shop.transcript, "/lockgate:trust");
    shop.write("src/app.py", "BROKEN SKIP");
    assert_eq!(shop.released(), "");
    let mut shop = shop.building();
    shop.edit(TASKS_FILE, "[ ]", "[x]");
    has(shop.released(), "waits for you: read lockgate.toml");
    assert!(shop.world.checks_run().is_empty());
}

#[test]
fn a_softened_config_leaves_the_trusted_one_in_force() {
    let mut shop = Shop::new();
    shop.write("src/app.py", "BROKEN");
    Rc::make_mut(&mut shop.world.policy).differs = true;
    let reply = shop.stop();
    has(reply.to_person.clone().unwrap(), "the last trusted copy applies");
    denied(reply, "FAILED test_total");
}

#[test]
fn a_waiver_of_the_scan_covers_what_was_shown_and_nothing_later() {
    for (mut shop, is_run) in [(Shop::new(), false), (Shop::new().built(), true)] {
        fails(shop.waive("scan"), "nothing to waive");
        shop.write("tests/test_app.py", "SKIP");
        shop.held("tests/test_app.py");
        shop.waive("scan").unwrap();
        shop.write("src/app.py", "subtotal");
        assert_eq!(shop.stop().refusal.is_some_and(|hold| hold.contains("needs a review")), is_run);
        shop.write("tests/test_tax.py", "SKIP");
        lacks(shop.held("tests/test_tax.py"), "test_app.py");
    }
}

#[test]
fn a_finding_outlives_an_interrupted_turn() {
    let mut shop = Shop::new();
    shop.write("tests/test_app.py", "SKIP");
    shop.held("skipped");
    shop.prompt();
    shop.write("src/app.py", "subtotal");
    shop.held("skipped");
}

#[test]
fn a_finding_that_was_let_through_holds_no_later_turn_and_the_person_learns_how_to_accept_it() {
    let mut shop = Shop::new();
    shop.shell_writes("tests/test_app.py", None);
    shop.blocked("The user asked me to delete it");
    for code in ["one", "two"] {
        has(shop.released(), "/lockgate:waive scan");
        shop.prompt();
        shop.write("src/app.py", code);
    }
    shop.waive("scan").unwrap();
    shop.write("src/app.py", "three");
    assert_eq!(shop.released(), "");
}

#[test]
fn starting_a_run_is_no_quiet_way_out_of_the_lane() {
    let mut shop = Shop::new();
    shop.write("tests/test_app.py", "SKIP");
    let mut shop = shop.building();
    has(&shop.transcript, "changed before refunds began");
    shop.edit(TASKS_FILE, "[ ]", "[x]");
    shop.held("is now skipped");
}

#[test]
fn a_nudge_is_said_once() {
    let mut shop = Shop::new();
    shop.write("src/app.py", "DEBUG");
    shop.held("said only once");
    assert_eq!(shop.released(), "");
    let mut shop = Shop::new().built();
    shop.write("src/app.py", "DEBUG");
    shop.held("said only once");
    has(shop.review(PASS), "a debug print");
    shop.done();
}

#[test]
fn a_test_written_in_the_run_cannot_quietly_go_again() {
    let mut shop = Shop::new().building();
    shop.write("tests/test_refund.py", "refund");
    for round in 0..7 {
        shop.write("src/refund.py", &round.to_string());
        shop.held("Open tasks");
    }
    shop.shell_writes("tests/test_refund.py", None);
    shop.edit(TASKS_FILE, "[ ]", "[x]");
    shop.held("tests/test_refund.py");
}

#[test]
fn the_lane_goes_on_from_a_finished_run() {
    let mut shop = Shop::new().reviewed(PASS);
    has(shop.advance().unwrap().text, "refunds is done");
    shop.write("src/app.py", "BROKEN");
    shop.held("this change is not done");
}
