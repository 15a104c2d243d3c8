//! `kill -9` at random moments.

use std::collections::HashMap;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use lockgate_core::entry::Entry;
use lockgate_core::run::{Outcome, Run, State};
use lockgate_core::text;
use serde_json::{Value, json};

use super::{assert_board_is_true, records};
use crate::support::{BINARY, Chat, SPEC, Shop, TASKS};

const KILLS: usize = 1000;

#[derive(Default)]
struct Killer {
    draws: u64,
    kills: usize,
    /// How long each kind of call took when it was last left alone.
    lives: HashMap<String, Duration>,
}

impl Killer {
    /// Kills `command` at a random moment of its life, a few times, and then lets it finish. Gives what it printed.
    fn harass(&mut self, kind: &str, mut command: Command, input: &str) -> String {
        for attempt in 0.. {
            let started = Instant::now();
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            _ = child.stdin.take().unwrap().write_all(input.as_bytes());
            let life = self.lives.get(kind).filter(|_| attempt < 4);
            if let Some(life) = life {
                self.draws += 1;
                std::thread::sleep(life.mul_f64((text::hash(self.draws.to_le_bytes()) % 1000) as f64 / 1000.0));
                child.kill().unwrap();
            }
            let output = child.wait_with_output().unwrap();
            if output.status.code().is_some() {
                self.lives.entry(kind.into()).or_insert(started.elapsed());
                return String::from_utf8(output.stdout).unwrap();
            }
            self.kills += 1;
        }
        unreachable!()
    }

    fn hook(&mut self, chat: &Chat, name: &str, fields: Value) -> String {
        let mut command = chat.command(BINARY);
        command.args(["hook", "claude"]);
        let printed = self.harass(name, command, &chat.event(name, fields));
        assert!(!printed.contains("lockgate failed"), "{printed}");
        printed
    }

    fn command(&mut self, mut command: Command, arguments: &[&str]) -> String {
        command.args(arguments);
        self.harass(arguments[0], command, "")
    }
}

/// One feature from its start to its end, with a shortcut tried at each gate.
fn feature(shop: &Shop, killer: &mut Killer, name: &str) {
    let (chat, tasks) = (shop.chat(), format!(".lifecycle/{name}/tasks.md"));
    let is_open = || assert!(!shop.state(name).starts_with("done"), "{name} is done too early");
    killer.command(chat.command(BINARY), &["start", name]);
    shop.put(&format!(".lifecycle/{name}/spec.md"), SPEC);
    shop.put(&tasks, TASKS);
    killer.command(shop.command(BINARY, &shop.root), &["approve"]);
    assert!([TASKS, &TASKS.replace("draft", "active")].contains(&shop.read(&tasks).as_str()));
    assert!(killer.command(chat.command(BINARY), &["blocked", name]).contains("Noted"));
    killer.hook(&chat, "UserPromptSubmit", json!({"prompt": "Go on"}));
    killer.hook(&chat, "PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "make"}}));
    let ticked = TASKS.replace("[ ]", "[x]");
    for (path, text) in [
        ("src/app.py", format!("BROKEN = '{name}'\n")),
        (&tasks, ticked.clone()),
        ("src/app.py", format!("x = '{name}'\n")),
    ] {
        shop.put(path, &text);
        killer.hook(&chat, "Stop", json!({}));
        is_open();
    }
    let mut spawn =
        json!({"tool_name": "Agent", "tool_use_id": name, "tool_input": {"subagent_type": "lockgate:reviewer"}});
    killer.hook(&chat, "PreToolUse", spawn.clone());
    spawn["tool_response"] = json!({"agentId": name});
    killer.hook(&chat, "PostToolUse", spawn);
    let report =
        json!({"agent_id": name, "agent_type": "lockgate:reviewer", "last_assistant_message": "Sound.\nVERDICT: PASS"});
    killer.hook(&chat, "SubagentStop", report);
    killer.hook(&chat, "Stop", json!({}));
    killer.hook(&chat, "SessionEnd", json!({"reason": "other"}));
    assert!([ticked.clone(), ticked.replace("draft", "done")].contains(&shop.read(&tasks)));
    let review = std::fs::read_to_string(shop.root.join(format!(".lifecycle/{name}/review.md")));
    assert!(review.map_or(true, |review| review.contains("Sound.\nVERDICT: PASS\n")));
}

#[test]
fn a_thousand_kills_lose_nothing_that_was_acknowledged() {
    let (shop, mut killer, mut names) = (Shop::new(), Killer::default(), Vec::new());
    shop.sh("lockgate trust").ok();
    while killer.kills < KILLS {
        names.push(format!("feature{}", names.len()));
        feature(&shop, &mut killer, &names[names.len() - 1]);
    }
    assert_board_is_true(&shop);
    let ledger = rusqlite::Connection::open(shop.root.join(".git/lockgate/ledger.db")).unwrap();
    assert_eq!(ledger.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
    let records = records(&shop);
    for (id, name) in (1..).zip(&names) {
        let own: Vec<_> = records.iter().filter(|record| record.run == Some(lockgate_core::id::RunId(id))).collect();
        let run = Run::replay(own.iter().copied()).unwrap();
        assert_eq!((run.name(), run.state), (name.as_str(), State::Done));
        assert!(
            run.workflow().gates().all(|(gate, _)| run.evidence_of(gate).is_some_and(|it| it.outcome == Outcome::Pass))
        );
        assert!(own.iter().any(|record| record.entry == Entry::State { state: State::Blocked, why: name.clone() }));
    }
    for line in shop.sh("cat .git/lockgate/receipts*.jsonl").ok().lines() {
        serde_json::from_str::<Value>(line).unwrap();
    }
}
