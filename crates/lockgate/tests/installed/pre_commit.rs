//! `.pre-commit-hooks.yaml`, with the real pre-commit.

use std::os::unix::fs::symlink;

use lockgate_testkit::Sandbox;

use crate::{CODE, TESTS, assert_has, built, checkout, on_a_new_machine};

/// The project uses the hook `id`, has a remote, and is on a new branch.
fn with_hook(sandbox: &Sandbox, id: &str) {
    symlink(built("git/bin/lockgate"), sandbox.bin().join("lockgate")).unwrap();
    symlink(built("pre-commit"), sandbox.bin().join("pre-commit")).unwrap();
    let hooks = sandbox.root().join("hooks");
    sandbox.write(hooks.join(".pre-commit-hooks.yaml"), &sandbox.read(checkout(".pre-commit-hooks.yaml")));
    let commit = sandbox.sh("cd ../hooks && git init -q && git add -A && git commit -qm Hooks && git rev-parse HEAD");
    let (hooks, commit) = (hooks.display(), commit.success());
    let config = format!("repos:\n- repo: {hooks}\n  rev: '{}'\n  hooks:\n  - id: {id}\n", commit.trim());
    sandbox.write(".pre-commit-config.yaml", &config);
    sandbox.sh("lockgate init").success();
    sandbox.commit("Use lockgate");
    sandbox.sh("git clone -q --bare . ../remote && git remote add origin ../remote && git checkout -qb work").success();
    sandbox.sh("pre-commit install --hook-type pre-commit --hook-type pre-push").success();
}

#[track_caller]
fn refused(sandbox: &Sandbox, line: &str) -> String {
    let ran = sandbox.sh(line);
    assert_eq!(ran.code, Some(1), "{ran}");
    ran.stdout + &ran.stderr
}

#[test]
fn a_skipped_test_stops_a_commit() {
    on_a_new_machine(|sandbox| {
        with_hook(sandbox, "lockgate");
        sandbox.write("shop.js", "exports.refund = () => 0;\n");
        sandbox.commit("Get half way");
        sandbox.write("shop.test.js", &TESTS.replace("\ntest(", "\ntest.skip("));
        assert_has(&refused(sandbox, "git commit -am Skip"), "caps a refund");
    });
}

#[test]
fn a_failing_check_stops_a_push() {
    on_a_new_machine(|sandbox| {
        with_hook(sandbox, "lockgate-verify");
        sandbox.write("shop.js", &CODE.replace("min", "max"));
        sandbox.commit("Break it");
        assert_has(&refused(sandbox, "git push origin work"), "1 failing check");
        sandbox.git(&["revert", "--no-edit", "HEAD"]);
        sandbox.git(&["push", "origin", "work"]);
    });
}

#[test]
fn a_tick_that_no_test_proves_stops_a_push() {
    on_a_new_machine(|sandbox| {
        with_hook(sandbox, "lockgate-prove");
        let test =
            |body: &str| sandbox.write("shop.test.js", &format!("{TESTS}test('charges', () => {{ {body} }});\n"));
        sandbox.write("shop.js", &format!("{CODE}exports.fee = (paid) => paid / 50;\n"));
        sandbox.write(".lifecycle/fees/tasks.md", "- [x] Charge a fee (proof: charges)\n");
        test("assert.ok(shop.refund)");
        sandbox.commit("Add a fee");
        assert_has(&refused(sandbox, "git push origin work"), "NOT DONE");
        test("assert.equal(shop.fee(100), 2)");
        sandbox.commit("Test the fee");
        assert_has(&sandbox.git(&["push", "origin", "work"]), "1 of 1 task");
    });
}
