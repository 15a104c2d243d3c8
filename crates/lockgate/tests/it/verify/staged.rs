//! `verify --staged`, as git's own pre-commit hook.

use super::{TESTS, TESTS_FILE, branched, skipping, token};
use crate::release::checkout;
use crate::support::{Shop, TASKS, TASKS_FILE, assert_has};

/// A shop whose hook is the entry of `.pre-commit-hooks.yaml`.
fn hooked() -> Shop {
    let definition = std::fs::read_to_string(checkout(".pre-commit-hooks.yaml")).unwrap();
    let shop = branched(&[]);
    shop.program("pre-commit", definition.lines().find_map(|line| line.strip_prefix("  entry: ")).unwrap());
    shop.sh("git config core.hooksPath ../bin").ok();
    shop
}

#[test]
fn only_what_is_committed_is_scanned() {
    let shop = hooked();
    shop.put("src/app.py", "BROKEN = 1\n");
    shop.put(TASKS_FILE, TASKS);
    shop.sh("git add -A").ok();
    shop.put("src/local.py", &format!("KEY = \"{}\"\n", token()));
    shop.put(TESTS_FILE, &skipping(&["test_tax"]));
    assert_has(&shop.sh("git commit -qm 'Half way'").ok(), "2 files staged");
    assert_eq!(shop.checks_run(), 0);

    assert_has(&shop.sh("git commit -qam Skip").exits(1), "test_tax");
    shop.sh("git add tests").ok();
    shop.put(TESTS_FILE, TESTS);
    assert_has(&shop.sh("git commit -qm Skip").exits(1), "test_tax");
}

#[test]
fn a_first_commit_is_scanned() {
    let shop = hooked();
    shop.put("src/key.py", &format!("KEY = \"{}\"\n", token()));
    assert_has(&shop.sh("git checkout -q --orphan new && git add -A && git commit -qm First").exits(1), "src/key.py:1");
}

#[test]
fn what_a_merge_brings_is_no_finding() {
    let shop = hooked();
    shop.put("src/refund.py", "x = 1\n");
    shop.commit();
    shop.sh("git checkout -q main").ok();
    shop.put(TESTS_FILE, &skipping(&["test_tax"]));
    shop.sh("git commit -qnam Skip && git checkout -q work && git merge -q --no-commit main").ok();
    shop.sh("lockgate verify --staged").ok();
    shop.put(TESTS_FILE, &skipping(&["test_tax", "test_total"]));
    let said = shop.sh("git commit -qam Merge").exits(1);
    assert!(said.contains("test_total") && !said.contains("test_tax"), "{said}");
}
