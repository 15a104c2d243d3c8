use std::fs;

use serde_json::Value;

use super::{end, entries, killed, talk};
use crate::support::{Chat, Shop, assert_has};

const TEST: &str = "def test_total():\n    assert total() == 1\n";

fn count(shop: &Shop, folder: &str) -> usize {
    shop.sh(&format!("find .git/lockgate/{folder} -type f")).ok().lines().count()
}

fn board(shop: &Shop) -> Value {
    serde_json::from_str::<Value>(&shop.read(".git/lockgate/board.json")).unwrap()["board"].take()
}

/// Has the first tidying of `day` done, by a conversation that then ends.
fn tidy_on(shop: &Shop, day: u32) {
    end(talk(shop, day, 1));
}

fn keeping(days: u32) -> Shop {
    let shop = Shop::new();
    shop.put("lockgate.toml", &format!("{}[retention]\ndays = {days}\n", shop.read("lockgate.toml")));
    shop.set_day(1);
    shop
}

fn turn(chat: &Chat, number: usize) {
    chat.prompt("Again");
    chat.write("src/app.py", &format!("x = {number}\n"));
    chat.released();
}

#[test]
fn old_entries_go_and_what_is_left_adds_up_to_the_same_board() {
    let shop = keeping(10);
    let old = shop.trusted();
    turn(&old, 1);
    shop.sh("lockgate start first && lockgate abandon").ok();
    old.end();
    shop.set_day(2);
    let open = shop.reviewed();
    open.end();
    shop.sh("lockgate start last && lockgate abandon last && lockgate gates off").ok();
    let (status, log) = (shop.json("status refunds")["runs"].take(), shop.sh("lockgate log refunds --json").ok());
    tidy_on(&shop, 10);
    assert_eq!(entries(&shop, "started").len(), 3);
    tidy_on(&shop, 20);

    let left = ["trusted", "episode_opened", "check_ran", "checkpoint", "handover", "episode_closed"]
        .map(|kind| entries(&shop, kind).iter().filter(|record| record["session"] == old.id).count());
    assert_eq!(left, [1, 0, 0, 0, 0, 0]);
    assert_has(&shop.sh("lockgate status first").exits(1), "no run called");
    assert_eq!(shop.json("status refunds")["runs"], status);
    assert!(shop.sh("lockgate log refunds --json").ok().starts_with(&log));
    let before = board(&shop);
    shop.sh("rm .git/lockgate/board.json && lockgate status").ok();
    assert_eq!(board(&shop), before);
    shop.sh("lockgate start new").ok();
    assert_eq!(shop.json("status new")["runs"][0]["id"], 4);

    let (chat, checks) = (shop.chat(), shop.checks_run());
    chat.typed("resume refunds");
    chat.released();
    // The review still stands. The check's result was too old to.
    assert_eq!((shop.state("refunds"), shop.checks_run()), ("done review".into(), checks + 1));
}

#[test]
fn no_days_or_very_many_keep_everything() {
    for days in [0, u32::MAX] {
        let shop = keeping(days);
        end(talk(&shop, 1, 2));
        let written = entries(&shop, "handover");
        shop.set_env("LOCKGATE_NOW", "2047-01-01T00:00:00Z");
        assert!(shop.chat().briefing.json.is_null());
        assert_eq!(entries(&shop, "handover"), written);
    }
}

#[test]
fn one_long_conversation_leaves_few_files() {
    let shop = Shop::new();
    let chat = shop.trusted();
    for folder in ["logs", "told", "turns", "trees/cache"] {
        (0..100).for_each(|number| shop.put(&format!(".git/lockgate/{folder}/{number}"), ""));
    }
    (0..33).for_each(|number| turn(&chat, number));
    for (folder, most) in
        [("trees/snapshots", 18), ("trees/objects", 18), ("trees/cache", 70), ("logs", 82), ("told", 64), ("turns", 66)]
    {
        assert!((1..=most).contains(&count(&shop, folder)), "{folder}: {}", count(&shop, folder));
    }
}

#[test]
fn a_sweep_spares_what_a_live_turn_or_an_open_run_compares_with() {
    for in_run in [false, true] {
        let shop = keeping(10);
        // No commit has this content, so only the store can show that it was deleted.
        shop.put("tests/test_total.py", TEST);
        let chat = if in_run { shop.building() } else { shop.trusted() };
        chat.write("tests/test_total.py", "\n");
        if in_run {
            chat.tick();
            chat.shell("lockgate blocked Lunch").ok();
            chat.released();
            chat.prompt("Go on");
            chat.write("src/app.py", "def total():\n    return 1  # one\n");
        }
        shop.put(".git/lockgate/trees/snapshots/unused", "");
        (0..100).for_each(|number| shop.put(&format!(".git/lockgate/turns/{number}"), ""));
        tidy_on(&shop, 2);
        assert!(!shop.root.join(".git/lockgate/trees/snapshots/unused").exists());
        chat.held("test_total");
    }
}

#[test]
fn nothing_is_swept_while_another_process_decides() {
    let shop = keeping(10);
    shop.put("check.sh", "flock -n -x .git/lockgate/trees.lock true || echo held > ../lock\n");
    turn(&shop.trusted(), 1);
    assert_eq!(shop.read("../lock"), "held\n");
    shop.put(".git/lockgate/trees/snapshots/unused", "");
    let lock = fs::File::open(shop.root.join(".git/lockgate/trees.lock")).unwrap();
    lock.lock_shared().unwrap();
    tidy_on(&shop, 2);
    assert!(shop.root.join(".git/lockgate/trees/snapshots/unused").exists());
}

#[test]
fn killed_and_forgotten_episodes_do_not_pile_up() {
    let shop = keeping(10);
    let live = shop.trusted();
    (0..23).for_each(|_| drop(killed(&shop)));
    let open = || board(&shop)["episodes"].as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    tidy_on(&shop, 9);
    assert_eq!(open().len(), 21);
    live.prompt("Still here");
    tidy_on(&shop, 15);
    assert_eq!(open(), [live.id]);
}
