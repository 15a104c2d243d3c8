//! Ctrl-C, a kill, and what the same command does afterwards.

use lockgate_system::platform;
use lockgate_testkit::wait_until;

use super::{commits, conversations, files_changed, run, shop, start};
use crate::support::{Shop, assert_has};

/// Its second conversation does half of its task, and waits with a child. Both ignore TERM, and on Linux the child has
/// left the process group.
const STUBBORN: &str = r#"agent() {
    [ $n = 2 ] || { work; return; }
    echo 'HALF = 1' > src/half.py; git add -A; git commit -qm half
    trap '' TERM; $(command -v setsid) sleep 600 &
    echo $$ $! > $HOME/pids; touch $HOME/there; wait
}"#;

fn processes(shop: &Shop) -> Vec<String> {
    shop.read("../home/pids").split_whitespace().map(|pid| platform::process(pid.parse().unwrap())).collect()
}

#[test]
fn a_kill_leaves_no_process_and_loses_nothing() {
    let shop = shop(&["cap", "show"], "", STUBBORN);
    let mut first = start(&shop);
    assert_has(&run(&shop, "").exits(15), "already running");
    assert_has(&shop.sh("lockgate status").ok(), "Task 2 of 2 (try 1 of 3): show");
    let processes = processes(&shop);
    first.kill().and_then(|()| first.wait()).unwrap();
    wait_until("the host has gone", || !processes.iter().any(|process| platform::is_running(process)));
    assert_eq!(shop.state("refunds"), "blocked build");
    assert_eq!(shop.json("status")["runs"][0]["tasks"]["done"], 1);
    shop.put(".git/worktrees/refunds/index.lock", "");

    run(&shop, "--tries 1").ok();
    assert_eq!(commits(&shop), ["cap", "show"]);
    assert_eq!(files_changed(&shop), "plans/refunds/tasks.md src/cap.py src/half.py src/show.py");
}

#[test]
fn ctrl_c_ends_the_host_first_and_a_lost_worktree_is_made_again() {
    let shop = shop(&["cap", "show"], "", STUBBORN);
    let first = start(&shop);
    let processes = processes(&shop);
    shop.sh(&format!("kill -INT {}", first.id())).ok();
    let output = first.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(10));
    assert_has(&String::from_utf8_lossy(&output.stdout), "NOT DONE");
    assert!(!processes.iter().any(|process| platform::is_running(process)));
    assert_eq!(shop.state("refunds"), "blocked build");

    std::fs::remove_dir_all(shop.scratch.join("data/runs")).unwrap();
    run(&shop, "").ok();
    assert_eq!(commits(&shop), ["cap", "show"]);
}

#[test]
fn a_check_that_is_cut_off_is_run_again_with_no_new_conversation() {
    let slow = "slow = 'test -e $HOME/there || { touch $HOME/there; sleep 600; }'\n";
    let shop = shop(&["cap"], slow, "agent() { work; }");
    let mut first = start(&shop);
    shop.sh(&format!("kill -TERM {}", first.id())).ok();
    assert_eq!(first.wait().unwrap().code(), Some(10));
    run(&shop, "").ok();
    assert_eq!(conversations(&shop), ["cap"]);
}

#[test]
fn a_new_run_goes_on_from_the_commits_of_an_abandoned_one() {
    let shop = shop(&["cap", "show"], "", "agent() { [ $n = 2 ] && failed 401 'No login' || work; }");
    run(&shop, "").exits(10);
    shop.sh("lockgate abandon refunds").ok();
    run(&shop, "").ok();
    assert_eq!(conversations(&shop), ["cap", "show", "show"]);
    assert_eq!(commits(&shop), ["cap", "show"]);
}

#[test]
fn what_a_person_mends_in_the_worktree_is_judged_and_committed() {
    let shop =
        shop(&["cap"], "slow = { run = 'test -e mended', when = 'done' }\n", "agent() { [ -z \"$task\" ] || work; }");
    assert_has(&run(&shop, "--from-red").exits(10), "nothing was changed");
    shop.sh("cd ../data/runs/*/refunds && touch mended").ok();
    run(&shop, "").ok();
    assert_eq!(commits(&shop), ["cap", "Take in the changes made outside a task"]);
}

#[test]
fn a_persons_commit_in_the_midst_of_a_task_stays_and_is_judged_with_it() {
    let shop = shop(&["cap"], "", "agent() { work; kill -9 $PPID; }");
    run(&shop, "");
    shop.sh("cd ../data/runs/*/refunds && git add src && git commit -qm 'My own'").ok();
    assert_has(&run(&shop, "").ok(), "Your own commits stay on the branch: My own");
    assert_eq!(commits(&shop), ["My own", "cap"]);
}
