//! Many conversations at once.

use std::path::Path;
use std::thread;

use lockgate_core::entry::Entry;
use lockgate_testkit::wait_until;
use serde_json::{Value, json};

use super::{assert_board_is_true, records};
use crate::support::{Chat, Shop};

const EVENTS: usize = 200;

/// Plays one conversation with a run of its own, and gives its id and how many denials it was told of.
fn converse(shop: &Shop, worktree: &Path, name: &str) -> (String, usize) {
    let chat = Chat::start(shop, worktree, "startup");
    chat.shell(&format!("lockgate start {name}")).ok();
    let denials = (3..EVENTS).filter(|event| {
        let answer = match event % 10 {
            0 => chat.prompt("Go on"),
            1 => chat.write(&format!(".lifecycle/{name}/spec.md"), &format!("Draft {event} of {name}.\n")),
            9 => chat.stop(),
            _ => chat.tool("Write", json!({"file_path": worktree.join(format!("src/{name}-{event}.py"))})),
        };
        assert!(!answer.to_person.contains("failed"), "{answer:?}");
        answer.refusal.is_some_and(|reason| reason.contains(&format!("{name} is at step 1")) && event % 10 != 9)
    });
    let denials = denials.count();
    (chat.id.clone(), denials)
}

#[test]
fn sixteen_conversations_in_four_worktrees_lose_nothing_and_cross_nothing() {
    let shop = Shop::new();
    shop.sh("lockgate trust && for n in 0 1 2 3; do git worktree add -q ../tree$n; done").ok();
    let played: Vec<(String, usize)> = thread::scope(|scope| {
        let shop = &shop;
        let play = |n: usize| {
            scope.spawn(move || converse(shop, &shop.scratch.join(format!("tree{}", n % 4)), &format!("run{n}")))
        };
        (0..16).map(play).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let (records, status) = (records(&shop), shop.json("status"));
    let receipts = shop.sh("cat .git/lockgate/receipts*.jsonl").ok();
    let receipts: Vec<Value> = receipts.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (n, (session, denials)) in played.iter().enumerate() {
        let run = status["runs"].as_array().unwrap().iter().find(|run| run["name"] == format!("run{n}")).unwrap();
        let of_run: Vec<_> = records.iter().filter(|record| json!(record.run) == run["id"]).collect();
        assert!(of_run.iter().all(|record| record.conversation.as_deref() == Some(session)
            && record.worktree.ends_with(&format!("tree{}", n % 4))));
        assert_eq!(
            (*denials, of_run.iter().filter(|record| matches!(record.entry, Entry::Denied { .. })).count()),
            (139, 139)
        );
        assert_eq!(receipts.iter().filter(|line| line["session"] == *session).count(), EVENTS);
    }
    assert_eq!(receipts.iter().filter(|line| line["outcome"].is_string()).count(), 16 * EVENTS);
    assert_board_is_true(&shop);
}

#[test]
fn a_long_check_holds_no_lock_and_is_not_run_twice() {
    let shop = Shop::new();
    shop.put("lockgate.toml", "[checks]\ntest = 'sh check.sh; until test -e ../go; do sleep 0.05; done'\n");
    let (first, second, third) = (shop.trusted(), shop.chat(), shop.chat());
    second.shell("true").ok();
    first.write("src/app.py", "x = 2\n");
    thread::scope(|scope| {
        let stops = [scope.spawn(|| first.released()), scope.spawn(|| second.released())];
        wait_until("the check has begun", || shop.checks_run() > 0);
        // These write to the ledger, and would never return if the check held its lock.
        third.typed("gates off");
        third.end();
        shop.put("../go", "");
        stops.into_iter().for_each(|stop| drop(stop.join().unwrap()));
    });
    assert_eq!(shop.checks_run(), 1);
    assert_board_is_true(&shop);
}

#[test]
fn slow_checks_queue_across_worktrees() {
    let shop = Shop::new();
    shop.put(
        "lockgate.toml",
        "[checks]\nslow = { run = 'mkdir ../busy && sleep 0.3 && rmdir ../busy', when = 'done' }\n",
    );
    shop.commit();
    shop.sh("lockgate trust && for n in 1 2 3; do git worktree add -q ../tree$n; echo $n > ../tree$n/own.py; done")
        .ok();
    let printed = shop.sh("for n in 1 2 3; do (cd ../tree$n && lockgate check) & done; wait").ok();
    assert_eq!(printed.matches("passed").count(), 3, "{printed}");
}
