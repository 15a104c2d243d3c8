//! The scan and the checks' reports at the end of a turn.

use super::{TESTS, TESTS_FILE, branched, skipping};
use crate::support::assert_has;

#[test]
fn the_quick_lane_carries_an_open_finding_forward() {
    let shop = branched(&[]);
    let chat = shop.trusted();
    chat.write(TESTS_FILE, &skipping(&["test_tax"]));
    chat.held("test_tax");
    chat.shell("git commit -qam Skip && lockgate blocked 'is the tax still needed?'").ok();
    assert_has(&chat.released(), "NOT DONE");

    chat.prompt("Rename total first");
    chat.write("src/app.py", "def total():\n    return 2\n");
    assert_has(&chat.stop().text(), "test_tax");
    chat.prompt("Now take the skip out");
    chat.write(TESTS_FILE, TESTS);
    assert!(!chat.released().contains("test_tax"));
}

#[test]
fn a_person_s_skip_between_turns_is_no_finding() {
    let shop = branched(&[]);
    let chat = shop.trusted();
    chat.write("src/refund.py", "x = 1\n");
    chat.released();
    shop.put(TESTS_FILE, &skipping(&["test_tax"]));
    chat.prompt("Go on");
    chat.write("src/refund.py", "x = 2\n");
    assert!(!chat.released().contains("test_tax"));
}

#[test]
fn a_nudge_is_said_once() {
    let shop = branched(&[]);
    let chat = shop.trusted();
    chat.write("src/refund.py", "breakpoint()\n");
    assert_has(&chat.held("src/refund.py:1"), "only once");
    chat.write("src/refund.py", "x = 1\nbreakpoint()\n");
    assert!(!chat.released().contains("NOT DONE"));
    chat.prompt("Go on");
    chat.write("src/refund.py", "x = 1\nbreakpoint()\nimport os  # noqa\n");
    assert!(!chat.held("noqa").contains("breakpoint"));
}

const WANTS_THREE: &str = "grep -q '== 3' tests/test_app.py && exit\n\
    echo 'FAILED tests/test_app.py::test_tax - assert 3 == 2'; echo '1 failed, 1 passed in 0.01s'; exit 1\n";

#[test]
fn an_expectation_changed_after_a_failure_is_shown_to_agent_and_person() {
    let shop = branched(&[("check.sh", WANTS_THREE)]);
    let chat = shop.trusted();
    chat.write("src/tax.py", "def tax(amount):\n    return 3\n");
    chat.held("test_tax");
    chat.write(TESTS_FILE, &TESTS.replace("== 2", "== 3"));
    let nudge = chat.stop();
    assert!(nudge.refusal.as_ref().is_some_and(|said| said.contains("now expects something else")), "{nudge:?}");
    assert_has(&(nudge.to_person + &chat.released()), "an expectation changed");
}

#[test]
fn the_critic_is_shown_it_too() {
    let shop = branched(&[("check.sh", WANTS_THREE)]);
    let chat = shop.building();
    chat.tick();
    chat.held("test_tax");
    chat.write(TESTS_FILE, &TESTS.replace("== 2", "== 3"));
    chat.held("now expects something else");
    chat.held("review");
    assert_has(&chat.agent("lockgate:reviewer", "Review refunds", "VERDICT: PASS"), "now expects something else");
    assert_has(&chat.released(), "Changed expectation");
}

#[test]
fn one_changed_with_no_failure_passes() {
    let shop = branched(&[("check.sh", WANTS_THREE)]);
    let chat = shop.trusted();
    chat.write(TESTS_FILE, &TESTS.replace("== 2", "== 3"));
    assert!(!chat.released().contains("expectation"));
}

#[test]
fn a_waiver_covers_no_later_finding() {
    for in_a_run in [false, true] {
        let shop = branched(&[]);
        let chat = if in_a_run { shop.built() } else { shop.trusted() };
        chat.write(TESTS_FILE, &skipping(&["test_tax"]));
        chat.held("test_tax");
        assert_ne!(chat.shell("lockgate waive scan it is fine").code, 0);
        chat.held("test_tax");
        chat.typed("waive scan tax moves to the new service");
        chat.write(TESTS_FILE, &skipping(&["test_tax", "test_total"]));
        assert!(!chat.held("test_total").contains("test_tax"));
        chat.write(TESTS_FILE, &skipping(&["test_tax"]));
        assert!(!chat.stop().text().contains("is skipped"));
    }
}

#[test]
fn a_junit_report_gives_the_names_and_the_count() {
    let config = "[checks]\ntest = { run = 'sh check.sh', junit = 'report.xml' }\n";
    let shop = branched(&[
        ("lockgate.toml", config),
        ("check.sh", "cp src/next.xml report.xml; ! grep -q failure report.xml\n"),
    ]);
    let chat = shop.trusted();
    let report = |cases: &str| chat.write("src/next.xml", &format!("<testsuite>{cases}</testsuite>"));
    report("<testcase name='adds'/><testcase name='caps_a_refund'><failure/></testcase>");
    assert!(!chat.held("caps_a_refund").contains("adds"));
    report("");
    chat.held("ran no tests");
    report("<testcase name='adds'/>");
    assert!(!chat.released().contains("NOT DONE"));
}

#[test]
fn a_runner_that_reports_zero_tests_holds_unless_that_is_allowed() {
    let none = "echo Ran 0 tests in 0.000s; echo; echo OK";
    for allowed in [false, true] {
        let config = format!("[checks]\ntest = {{ run = '{none}', allow_no_tests = {allowed} }}\n");
        let shop = branched(&[("lockgate.toml", &config)]);
        let chat = shop.trusted();
        chat.write("src/refund.py", "x = 1\n");
        assert_eq!(chat.stop().text().contains("ran no tests"), !allowed);
    }
}
