//! Handovers, health, recovery and retention.

mod doctor;
mod handovers;
mod real_cli;
mod recover;
mod retention;

use serde_json::{Value, json};

use crate::support::{Chat, Shop, run};

/// Runs `sql` on the ledger, as damage or another program would.
fn alter(shop: &Shop, sql: &str) {
    rusqlite::Connection::open(shop.root.join(".git/lockgate/ledger.db")).unwrap().execute_batch(sql).unwrap();
}

/// The ledger's entries of one kind, oldest first.
fn entries(shop: &Shop, kind: &str) -> Vec<Value> {
    let log = shop.sh("lockgate log --json -n 100000").ok();
    let records = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    records.filter(|record| record["entry"]["kind"] == kind).collect()
}

/// `count` conversations that only talk, on `day`.
fn talk(shop: &Shop, day: u32, count: usize) -> Vec<Chat<'_>> {
    shop.set_day(day);
    (0..count).map(|_| shop.trusted()).collect()
}

fn end(chats: Vec<Chat>) {
    chats.iter().for_each(|chat| drop(chat.end()));
}

/// A conversation whose host is gone with no end hook.
fn killed(shop: &Shop) -> Chat<'_> {
    let mut chat = shop.chat();
    chat.end();
    chat.id += "-killed";
    // `timeout` is the hook's parent, and so stands for the host.
    let start = chat.event("SessionStart", json!({"source": "startup"}));
    run(chat.command("timeout").args(["60", "lockgate", "hook", "claude"]), &start).ok();
    chat
}
