//! A machine or a repository in a bad way.

use std::io::Write;
use std::process::Stdio;

use lockgate_testkit::wait_until;
use serde_json::json;

use super::assert_board_is_true;
use crate::support::{BINARY, Chat, Shop, assert_has, run};

/// What a Stop that would be held answers after `mount`, which acts on the store, `$S`, in a namespace of its own.
fn stop_after_mounting(mount: &str) -> Option<String> {
    let shop = Shop::new();
    if shop.sh("unshare -rm mount -t tmpfs none /mnt").code != 0 {
        lockgate_testkit::skip_for_want_of("a mount namespace");
        return None;
    }
    let chat = shop.building();
    let script =
        format!("S=.git/lockgate; {mount} || exit; lockgate blocked why; test $? = 1 && exec lockgate hook claude");
    let printed = run(chat.command("unshare").args(["-rm", "sh", "-c", &script]), &chat.event("Stop", json!({}))).ok();
    assert!(printed.contains("lockgate failed") && !printed.contains("additionalContext"), "{printed}");
    chat.held("Open tasks");
    assert_board_is_true(&shop);
    Some(printed)
}

#[test]
fn a_full_disk_lets_the_turn_end_and_says_so() {
    let fill = "mount -t tmpfs -o size=4m none /mnt && cp -a $S/. /mnt && mount --bind /mnt $S && ! cat /dev/zero > /mnt/fill 2>/dev/null";
    stop_after_mounting(fill)
        .inspect(|printed| assert!(printed.contains("No space left") || printed.contains("disk is full"), "{printed}"));
}

#[test]
fn a_read_only_store_lets_the_turn_end_and_says_so() {
    stop_after_mounting("mount --bind $S $S && mount -o remount,ro,bind $S")
        .inspect(|printed| assert_has(printed, "Read-only"));
}

#[test]
fn status_answers_from_a_read_only_store() {
    let shop = Shop::new();
    if shop.sh("unshare -rm mount -t tmpfs none /mnt").code != 0 {
        return lockgate_testkit::skip_for_want_of("a mount namespace");
    }
    shop.building().write("src/new.py", "x = 1\n");
    let script = "mount --bind .git .git && mount -o remount,ro,bind .git && lockgate status";
    assert_has(&shop.sh(&format!("unshare -rm sh -c '{script}'")).ok(), "refunds");
}

#[test]
fn with_git_missing_the_person_is_told_each_time_and_nothing_is_done() {
    let shop = Shop::new();
    let chat = shop.reviewed();
    shop.sh("rm ../bin/git").ok();
    shop.set_env("PATH", shop.scratch.join("bin").to_str().unwrap());
    let answer = chat.stop();
    assert!(answer.refusal.is_none() && answer.to_person.contains("git cannot be started"), "{answer:?}");
    assert_eq!(chat.stop().to_person, answer.to_person);
    assert_has(&shop.sh("lockgate status").exits(1), "git cannot be started");
    assert!(!shop.sh("lockgate log").ok().contains("refunds  done"));
}

#[test]
fn in_the_middle_of_a_rebase_nothing_holds() {
    let shop = Shop::new();
    shop.sh("git switch -qc side && echo theirs > src/app.py && git commit -qam side && git switch -q main").ok();
    let chat = shop.building();
    chat.shell("echo ours > src/app.py && git add -A && git commit -qm work && ! git rebase side").ok();
    let told = chat.released();
    assert!(told.contains("a rebase is under way") && !told.contains("left unchecked"), "{told}");
    assert_has(&shop.sh("lockgate status").ok(), "resting");
    chat.shell("echo both > src/app.py && git add -A && GIT_EDITOR=true git rebase --continue").ok();
    chat.held("Open tasks");
}

#[test]
fn the_run_of_a_deleted_worktree_is_shown_and_can_be_ended() {
    let shop = Shop::new();
    shop.sh("lockgate trust && git worktree add -q ../gone").ok();
    let chat = Chat::start(&shop, &shop.scratch.join("gone"), "startup");
    chat.shell("lockgate start lost").ok();
    shop.sh("git worktree remove --force ../gone").ok();
    let stop = chat.event("Stop", json!({}));
    assert_eq!(run(shop.command(BINARY, &shop.root).args(["hook", "claude"]), &stop).ok(), "");
    assert_has(
        &shop.sh("lockgate status").ok(),
        "gone, which is gone: start a conversation on its branch, or lockgate abandon lost",
    );
    shop.sh("lockgate abandon lost").ok();
    assert_eq!(shop.state("lost"), "abandoned spec");
}

#[test]
fn a_run_follows_its_project_to_a_new_folder() {
    let shop = Shop::new();
    shop.built().end();
    shop.sh("cd .. && mv 'my shop' moved").ok();
    let chat = Chat::start(&shop, &shop.scratch.join("moved"), "startup");
    assert_has(&chat.briefing.to_agent, "refunds");
    chat.write("src/more.py", "more = 1\n");
    chat.held("It needs a review");
}

#[test]
fn a_feature_is_done_beside_a_submodule_and_in_a_sparse_checkout() {
    let submodule =
        "git clone -q . ../lib && git -c protocol.file.allow=always submodule -q add ../lib lib && git commit -qm lib";
    let sparse = "mkdir far && echo 'def test_far(): assert far()' > far/test_far.py && git add -A && git commit -qm far \
                  && git sparse-checkout set --sparse-index src .lifecycle";
    for before in [submodule, &format!("{submodule} && git submodule -q deinit lib"), sparse] {
        let shop = Shop::new();
        shop.sh(before).ok();
        assert_has(&shop.reviewed().released(), "refunds is done");
    }
}

#[test]
fn a_clock_that_jumps_changes_no_decision() {
    let shop = Shop::new();
    let chat = shop.built();
    for time in ["1999-01-01T00:00:00Z", "2099-01-01T00:00:00Z", "2001-01-01T00:00:00Z"] {
        shop.set_env("LOCKGATE_NOW", time);
        assert_has(&chat.compact().to_agent, "refunds");
        shop.chat().end();
        chat.prompt("<task-notification>");
        chat.write("README.md", time);
        chat.held("It needs a review");
    }
    chat.agent("lockgate:reviewer", "Review", "VERDICT: PASS");
    assert_has(&chat.released(), "refunds is done");
}

#[test]
fn what_the_store_can_make_again_may_be_lost() {
    let shop = Shop::new();
    let chat = shop.built();
    for damage in [
        "rm board.json",
        ": > board.json",
        "echo junk > board.json",
        "rm -r trees/cache locks logs",
        "for turn in turns/*; do echo '{' > $turn; done",
    ] {
        shop.sh(&format!("cd .git/lockgate && {damage}")).ok();
        chat.write("README.md", damage);
        chat.held("It needs a review");
    }
}

fn is_running(shop: &Shop) -> bool {
    shop.sh("ps -o stat= -p $(cat ../pid) | grep -qv Z").code == 0
}

#[test]
fn a_check_leaves_no_child_behind_even_when_its_hook_is_killed() {
    for (rest, is_killed) in [("", false), ("; wait", true)] {
        let shop = Shop::new();
        shop.put(
            "lockgate.toml",
            &format!("[checks]\ntest = 'sleep 600 & echo $! > ../new; mv ../new ../pid{rest}'\n"),
        );
        let chat = shop.trusted();
        chat.write("src/app.py", "x = 2\n");
        let mut hook = chat.command(BINARY).args(["hook", "claude"]).stdin(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(chat.event("Stop", json!({})).as_bytes()).unwrap();
        wait_until("the check has begun", || shop.scratch.join("pid").exists());
        if is_killed {
            assert!(is_running(&shop));
            hook.kill().unwrap();
        }
        hook.wait().unwrap();
        wait_until("its child has ended", || !is_running(&shop));
    }
}

#[test]
fn a_closed_pipe_or_stream_kills_no_hook_and_spoils_no_file() {
    let shop = Shop::new();
    let chat = shop.building();
    shop.put("../stop.json", &chat.event("Stop", json!({})));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut hook = chat.command("sh");
    assert!(hook.args(["-c", "exec lockgate hook claude < ../stop.json"]).stdout(writer).status().unwrap().success());
    // With no input the event is unreadable, and the answer that says so must not land among the receipts.
    shop.sh("lockgate hook claude <&- >&- 2>&-; lockgate hook claude < ../stop.json >&- 2>&-").ok();
    assert_eq!(shop.sh("grep -rl systemMessage .git/lockgate").exits(1), "");
    assert_eq!(shop.state("refunds"), "working build");
}
