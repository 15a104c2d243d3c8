//! What cannot work is found before a conversation is paid for, and no agent is blamed for it.

use super::{add_submodule, commits, conversations, run, shop, worktrees};
use crate::support::{Shop, assert_has};

/// Lays a hook out as husky 9 does: git calls a script in an ignored folder, which calls the project's.
pub(super) fn husky(shop: &Shop, name: &str, script: &str) {
    shop.put(".husky/_/.gitignore", "*\n");
    shop.put(&format!(".husky/{name}"), script);
    shop.commit();
    shop.program("hook", "sh -e \"$(dirname \"$(dirname \"$0\")\")/$(basename \"$0\")\" \"$@\"");
    shop.sh(&format!("cp ../bin/hook .husky/_/{name} && git config core.hooksPath .husky/_")).ok();
}

const CONVENTIONAL: &str = "grep -q '^feat: [a-z]' $1 || { echo 'subject is not conventional'; exit 1; }";

#[test]
fn each_cause_stops_the_run_at_no_cost_and_leaves_nothing_behind() {
    type Cause = fn(&Shop);
    let causes: [(Cause, &str); 4] = [
        (|shop| husky(shop, "commit-msg", CONVENTIONAL), "hook refuses `cap`: subject is not conventional. Set a"),
        (|shop| husky(shop, "pre-commit", "node_modules/.bin/lint"), "git refuses a commit before any work"),
        (|shop| _ = shop.sh("git config commit.gpgsign true; git config gpg.program false"), "git cannot sign"),
        (|shop| _ = shop.sh("echo BROKEN > src/old.py; git add -A; git commit -qm red"), "add --from-red"),
    ];
    for (cause, words) in causes {
        let shop = shop(&["cap"], "", "agent() { work; }");
        cause(&shop);
        assert_has(&run(&shop, "").exits(10), words);
        assert!(conversations(&shop).is_empty() && worktrees(&shop) == 1, "{words}");
        assert_eq!(shop.sh("git branch --list 'lockgate/*'").ok(), "");
    }
}

#[test]
fn a_plan_may_begin_on_a_failing_check() {
    let shop = shop(&["cap"], "", "agent() { work; rm src/old.py; }");
    shop.sh("echo BROKEN > src/old.py; git add -A; git commit -qm red").ok();
    run(&shop, "--from-red").ok();
}

#[test]
fn hooks_and_submodules_come_from_the_checkout_and_the_checks_run_once_more_at_each_end() {
    let config = "lib = 'test -e lib/a.py'\n[run]\ncommit = 'feat: {task}'\n";
    let shop = shop(&["Cap", "Show"], config, "agent() { work; }");
    add_submodule(&shop);
    husky(&shop, "commit-msg", CONVENTIONAL);
    let settings = shop.read(".git/config");
    run(&shop, "").ok();
    assert_eq!(commits(&shop), ["feat: cap", "feat: show"]);
    assert_eq!((shop.checks_run(), worktrees(&shop)), (4, 1));
    assert_eq!(shop.read(".git/config"), settings);
}

#[test]
fn a_key_that_locks_in_the_night_stops_the_run_and_the_work_waits() {
    let lock = "git config commit.gpgsign true; git config gpg.program false";
    let shop = shop(&["cap"], "", &format!("agent() {{ work; {lock}; }}"));
    assert_has(&run(&shop, "").exits(10), "git cannot sign a commit");
    shop.sh("git config commit.gpgsign false").ok();
    run(&shop, "").ok();
    assert_eq!(conversations(&shop), ["cap"]);
}
