//! Silence means checked: unchecked work is not forgotten, and evidence belongs to the tree that it judged.

mod faults;
mod guesses;
mod model;
mod places;

use serde_json::json;

use crate::support::{Chat, Shop, assert_has};

const BROKEN: &str = "BROKEN = 1\n";
const TEST: &str = "def test_total():\n    assert total() == 1\n";

/// A small edit that breaks the check, in a turn that has not ended.
fn broken(shop: &Shop) -> Chat<'_> {
    let chat = shop.trusted();
    chat.write("src/app.py", BROKEN);
    chat
}

fn with_checks(checks: &str) -> Shop {
    let shop = Shop::new();
    shop.put("lockgate.toml", &format!("[checks]\n{checks}\n"));
    shop.commit();
    shop
}

/// The agent stops until it is let go. Gives the number of holds, and what the person is told.
pub fn drain(chat: &Chat) -> (usize, String) {
    (0..30)
        .find_map(|holds| Some(chat.stop()).filter(|it| it.refusal.is_none()).map(|it| (holds, it.to_person)))
        .unwrap()
}

#[test]
fn nothing_but_a_stop_ends_a_turns_change() {
    let breaks: [fn(&Shop, &Chat); 4] = [
        |_, chat| drop(chat.prompt("And the readme")),
        |_, chat| drop(chat.compact()),
        |_, chat| drop(chat.typed("status")),
        |shop, _| drop(shop.sh("rm -r .git/lockgate/turns").ok()),
    ];
    for interrupt in breaks {
        let shop = Shop::new();
        let chat = broken(&shop);
        interrupt(&shop, &chat);
        chat.held("test_total");
    }
}

#[test]
fn work_stays_owed_until_it_passes_or_is_waived() {
    for settle in ["echo 'x = 1' > src/app.py && lockgate check", "lockgate waive checks it is meant"] {
        let shop = Shop::new();
        let chat = shop.reviewed();
        chat.released();
        chat.write("src/app.py", BROKEN);
        chat.end();
        shop.sh("lockgate status --require-done").exits(10);
        let next = shop.chat();
        next.prompt("What is a refund?");
        assert_has(&next.released(), "NOT DONE, an earlier conversation's change");
        assert_has(&shop.sh("lockgate status --require-done").exits(10), "test_total");
        shop.sh(settle).ok();
        assert_has(&shop.sh("lockgate status --require-done").ok(), "stale: the code has changed");
        assert_eq!(next.released(), "");
    }
}

#[test]
fn the_agents_own_failure_holds_each_later_turn_once() {
    let shop = Shop::new();
    let chat = broken(&shop);
    assert_eq!(drain(&chat).0, 3);
    chat.prompt("Add a limit");
    chat.write("src/limit.py", "LIMIT = 1\n");
    let (holds, told) = drain(&chat);
    assert!(holds == 1 && told.contains("NOT DONE"), "{holds} {told}");
}

#[test]
fn a_commit_that_is_left_on_a_branch_is_owed_there() {
    let shop = Shop::new();
    let chat = broken(&shop);
    chat.shell("git checkout -qb fix && git commit -qam fix && git checkout -q main").ok();
    assert_has(&chat.released(), "`fix` has new commits");
    chat.prompt("Thanks");
    assert_eq!(chat.released(), "");
    assert_eq!(shop.json("status")["owed"][0]["branch"], "fix");
    shop.sh("git merge -q fix").ok();
    assert_has(&chat.released(), "test_total");
}

#[test]
fn a_turn_that_ends_a_run_unfinished_still_runs_the_fast_checks() {
    let shop = Shop::new();
    let chat = shop.building();
    chat.write("src/refund.py", BROKEN);
    let (_, told) = drain(&chat);
    assert!(told.contains("tasks open") && told.contains("check `test` failed"), "{told}");
}

#[test]
fn code_that_no_check_covers_is_named() {
    let shop = with_checks("web = { run = 'true', paths = ['web/**'] }");
    assert_has(&broken(&shop).released(), "no check in lockgate.toml covers it: src/app.py");
}

#[test]
fn a_pass_stands_for_hours_and_in_its_own_worktree() {
    let shop = Shop::new();
    shop.trusted();
    shop.set_day(1);
    shop.sh("lockgate check && lockgate check && git worktree add -q ../side && cd ../side && lockgate check").ok();
    assert_eq!(shop.checks_run(), 2);
    shop.set_day(2);
    shop.sh("lockgate check").ok();
    assert_eq!(shop.checks_run(), 3);
}

#[test]
fn a_file_that_appears_while_a_check_runs_is_checked_too() {
    for path in ["src/new.py", "src/data.json"] {
        let shop = with_checks(&format!("test = 'sh check.sh && echo BROKEN > {path}'"));
        let chat = shop.trusted();
        chat.write("src/app.py", "x = 1\n");
        chat.held("test_total");
    }
}

#[test]
fn a_checks_own_output_makes_it_run_twice_only_the_first_time() {
    let shop = with_checks("test = 'sh check.sh && echo $$ > report.json'");
    let chat = shop.trusted();
    for (text, runs) in [("x = 1\n", 2), ("x = 2\n", 3)] {
        chat.write("src/app.py", text);
        assert_eq!((chat.released(), shop.checks_run()), (String::new(), runs));
    }
}

#[test]
fn what_is_no_change_of_substance_leaves_a_review_standing() {
    for line in [
        "echo GET >> server.log",
        "echo GET > a.log && git add -A && git commit -qm all",
        "perl -pi -e 's/\\n/\\r\\n/' src/refund.py",
    ] {
        let shop = Shop::new();
        let chat = shop.reviewed();
        chat.shell(line).ok();
        assert_has(&chat.released(), "refunds is done");
    }
}

#[test]
fn a_verdict_that_is_handed_back_counts_unless_the_last_word_is_worse() {
    for (handed_back, last, state) in [
        ("VERDICT: PASS", "Handed back.", "done"),
        ("VERDICT: FAIL", "VERDICT: PASS", "working"),
        ("VERDICT: PASS", "VERDICT: FAIL", "working"),
    ] {
        let shop = Shop::new();
        let chat = shop.built();
        let (id, _) = chat.spawn("lockgate:reviewer", "Review refunds");
        chat.send(
            "PreToolUse",
            json!({"tool_name": "SubagentHandback", "agent_id": id, "tool_input": {"message": handed_back}}),
        );
        assert_eq!(chat.finish(&id, "lockgate:reviewer", last).refusal, None);
        chat.stop();
        assert!(shop.state("refunds").starts_with(state), "{handed_back} {last}");
    }
}

#[test]
fn another_plugins_agent_does_not_stand_in_for_a_pipelines_own() {
    let shop = Shop::new();
    shop.put(".claude/agents/builder.md", "---\nname: builder\nverification:\n  - [reviewer, 2]\n---\nBuild.\n");
    let chat = shop.trusted();
    chat.agent("builder", "scope=cart Build", "Built.");
    for agent in ["other:reviewer", "lockgate:reviewer"] {
        assert_has(
            &chat.tool("Agent", json!({"subagent_type": agent, "prompt": "scope=cart Check"})).text(),
            "wrong agent",
        );
    }
    chat.agent("reviewer", "scope=cart Check", "Result: PASS");
    assert_has(&chat.released(), "cart is done");
}
