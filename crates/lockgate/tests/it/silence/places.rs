//! lockgate follows where the agent wrote.

use super::{BROKEN, TEST, broken, with_checks};
use crate::support::{Shop, TASKS_FILE, assert_has, platform};

fn with_submodule() -> Shop {
    let shop = Shop::new();
    shop.put("../lib/test_a.py", TEST);
    shop.sh("(cd ../lib && git init -qb main && git add -A && git commit -qm lib) && git -c protocol.file.allow=always submodule -q add ../lib src/lib").ok();
    shop.commit();
    shop
}

#[test]
fn a_submodules_files_are_scanned_whether_committed_or_not() {
    for then in ["true", "git commit -qam skip", "git commit -qam skip && cd ../.. && git commit -qam bump"] {
        let shop = with_submodule();
        let mut chat = shop.trusted();
        chat.cwd = shop.root.join("src/lib");
        chat.write("test_a.py", &format!("@pytest.mark.skip\n{TEST}"));
        chat.shell(then).ok();
        chat.held("src/lib/test_a.py");
    }
}

#[test]
fn work_in_another_worktree_is_checked_however_it_got_there() {
    for (before, line) in [
        ("git worktree add -q ../side", "cd ../side && echo BROKEN > src/app.py"),
        ("git worktree add -q ../side", "echo BROKEN > ../side/src/app.py"),
        ("true", "git worktree add -q ../side && cd ../side && echo BROKEN > src/app.py && git commit -qam side"),
    ] {
        let shop = Shop::new();
        let chat = shop.trusted();
        shop.sh(before).ok();
        chat.shell(line).ok();
        assert_has(&chat.held("test_total"), "side.)");
    }
}

#[test]
fn a_stop_from_outside_the_project_is_judged_in_it() {
    let shop = Shop::new();
    let mut chat = broken(&shop);
    chat.cwd = shop.scratch.join("home");
    chat.held("test_total");
}

#[test]
fn a_run_follows_its_conversations_code_to_another_worktree_and_ends_there() {
    let shop = Shop::new();
    let chat = shop.drafted();
    chat.typed("approve");
    chat.shell("git worktree add -q ../side").ok();
    assert_has(&chat.write("../side/src/refund.py", "LIMIT = 4711\n").to_agent, "now goes on in");
    let tasks = format!("../side/{TASKS_FILE}");
    chat.write(&tasks, &shop.read(&tasks).replace("[ ]", "[x]"));
    chat.held("review");
    assert_has(&chat.agent("lockgate:reviewer", "Review refunds", "VERDICT: PASS"), "4711");
    assert_has(&chat.released(), "refunds is done");
}

#[test]
fn source_counts_wherever_it_lies_and_however_it_is_named() {
    for line in [
        "mkdir src/lib; echo BROKEN > src/lib/util.py",
        "mkdir docs; echo BROKEN > docs/conf.py",
        "echo BROKEN > src/caf$(printf '\\351').py",
    ] {
        if platform::cannot_see(line) {
            continue;
        }
        let shop = with_checks("test = '! grep -rs BROKEN src docs | grep .'");
        shop.put(".gitignore", "lib/\n");
        shop.commit();
        let chat = shop.trusted();
        chat.shell(line).ok();
        chat.held("check `test` failed");
    }
}

#[test]
fn an_ignored_input_that_a_check_names_is_part_of_its_tree_and_is_never_copied() {
    for (pattern, path) in [(".env", ".env"), (".env*", ".env.local"), ("gen/**", "gen/a/mode")] {
        let shop = with_checks(&format!("test = {{ run = 'grep -q good {path}', paths = ['src/**', '{pattern}'] }}"));
        shop.put(".gitignore", ".env*\ngen/\n");
        shop.put(path, "good\n");
        shop.commit();
        shop.sh("lockgate trust && lockgate check").ok();
        shop.put(path, "bad\n");
        shop.sh("lockgate check").exits(10);
        assert_eq!(shop.sh("find .git/lockgate -path '*/objects/*' -type f").ok(), "");
    }
}

#[test]
fn a_run_rests_on_a_branch_that_lacks_its_code() {
    let shop = Shop::new();
    shop.sh("echo .lifecycle > .gitignore && git add -A && git commit -qm ignore && git checkout -qb refunds").ok();
    let chat = shop.reviewed();
    chat.write("src/refund.py", BROKEN);
    chat.shell("git add -A && git commit -qm refunds && git checkout -q main").ok();
    assert_has(&chat.released(), "It continues on `refunds`");
}
