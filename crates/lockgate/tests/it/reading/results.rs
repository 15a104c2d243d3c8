//! No failure is read as a pass.

use super::with_checks;
use crate::support::{Shop, assert_has};

const OLD: &str = "echo 'FAILED a.py::test_old - assert 0'; echo '1 failed, 3 passed in 0.10s'";

#[test]
fn known_failures_excuse_only_a_whole_run() {
    let flood = "yes 'a line of noise' | head -c 9000000";
    for (run, script, why) in [
        ("sh t.sh", format!("{OLD}; exit 1"), None),
        ("sh t.sh && sh check.sh", format!("{OLD}; exit 1"), Some("other commands follow")),
        ("sh t.sh --bail", format!("{OLD}; exit 1"), Some("stops early")),
        ("sh t.sh", format!("{OLD}; kill -9 $$"), Some("stops early")),
        ("sh t.sh", format!("{flood} | tr -d '\\n'; echo; {OLD}; exit 1"), Some("could not be read whole")),
        ("sh t.sh", format!("{OLD}; {OLD}; exit 1"), Some("test_old #2")),
    ] {
        let check = format!("test = {{ run = '{run}', known_failures = ['a.py::test_old'] }}");
        let shop = with_checks(&check, &[("t.sh", &script)]);
        let chat = shop.chat();
        chat.write("src/app.py", "x = 2\n");
        match why {
            Some(why) => chat.held(why),
            None => chat.released(),
        };
    }
}

#[test]
fn exit_0_is_no_pass_beside_a_failure_or_with_every_test_skipped() {
    for (script, words) in [
        (OLD, "failed: a.py::test_old"),
        ("printf '\\033[31m1 skipped\\033[0m in 0.01s\\n'", "skipped every test"),
        ("echo '<testsuite><testcase name=\"a\"><skipped/></testcase></testsuite>' > r.xml", "skipped every test"),
    ] {
        let check = "test = { run = 'sh t.sh', junit = 'r.xml', allow_no_tests = true }";
        assert_has(&with_checks(check, &[("t.sh", script)]).sh("lockgate check").exits(10), words);
    }
}

#[test]
fn junit_may_name_many_reports_and_only_fresh_ones_count() {
    let report = |name: &str| format!("<testsuite><testcase name=\"{name}\"><failure/></testcase></testsuite>");
    let script = format!("echo '{}' > out/a/TEST-1.xml; echo '{}' > out/a/TEST-2.xml", report("one"), report("two"));
    for junit in ["out/*/TEST-*.xml", "out"] {
        let check = format!("test = {{ run = 'sh t.sh', junit = '{junit}' }}");
        let shop = with_checks(&check, &[("t.sh", &script), ("out/a/TEST-0.xml", &report("stale"))]);
        assert_has(&shop.sh("lockgate check").exits(10), "failed: one, two");
    }
}

#[test]
fn a_pipe_hides_no_exit_code_unless_its_output_is_what_is_tested() {
    for (run, code) in [
        ("sh -c 'exit 3' | tee ../log", 10),
        ("echo \"it's fine\" | cat", 0),
        ("! sh -c 'echo bad; exit 1' | grep bad", 10),
        ("yes | grep -q y", 0),
    ] {
        with_checks(&format!("test = '''{run}'''"), &[]).sh("lockgate check").exits(code);
    }
}

#[test]
fn a_check_that_reads_the_terminal_is_told_so() {
    let said = with_checks("test = 'read answer < /dev/tty'", &[]).sh("lockgate check").exits(10);
    assert_has(&said, "it reads the terminal, and lockgate gives it none");
}

#[test]
fn a_pass_above_a_high_finding_fails_the_review() {
    let shop = Shop::new();
    let chat = shop.built();
    chat.agent("lockgate:reviewer", "Review refunds", "- [high] src/refund.py:2 — no cap — add one\n\nVERDICT: PASS");
    chat.held("review");
    assert_eq!(shop.state("refunds"), "working review");
}
