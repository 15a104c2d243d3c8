use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{alter, end, talk};
use crate::support::{BINARY, Shop, assert_has};

fn doctor(shop: &Shop, code: i32) -> String {
    shop.sh("lockgate doctor").exits(code)
}

#[test]
fn a_stopped_writer_is_found_and_one_real_end_clears_it() {
    let shop = Shop::new();
    end(talk(&shop, 1, 2));
    shop.set_day(30);
    assert_has(&doctor(&shop, 0), "OK lifecycle writers");
    talk(&shop, 30, 1);
    assert_has(&shop.sh("lockgate watch").ok(), "no drift");
    let last = talk(&shop, 30, 1);
    assert_has(&doctor(&shop, 10), "FAIL lifecycle writers");
    assert_has(&shop.sh("lockgate watch").exits(11), "DRIFT lifecycle writers");
    let lines = shop.sh("lockgate doctor --json").exits(10);
    for finding in lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        assert_eq!(finding["fix"].is_string(), finding["level"] != "OK", "{finding}");
    }
    end(last);
    doctor(&shop, 0);
}

#[test]
fn the_thresholds_are_the_trusted_configs() {
    let shop = Shop::new();
    shop.put("lockgate.toml", "[session.freshness]\nstale_minutes = 20000\n");
    end(talk(&shop, 1, 1));
    talk(&shop, 7, 2);
    doctor(&shop, 0);
    shop.set_day(16);
    doctor(&shop, 10);
}

#[test]
fn episodes_that_end_on_another_branch_have_left_their_handovers() {
    let shop = Shop::new();
    for branch in ["one", "two"] {
        let chat = shop.trusted();
        shop.sh(&format!("git switch -qc {branch}")).ok();
        chat.end();
        shop.sh("git switch -q main").ok();
    }
    doctor(&shop, 0);
}

#[test]
fn a_hook_that_runs_has_not_died_and_one_that_was_killed_has() {
    let shop = Shop::new();
    shop.put("check.sh", "echo > ../began; read _ < ../never\n");
    shop.sh("mkfifo ../began ../never").ok();
    let chat = shop.trusted();
    chat.write("src/app.py", "x = 1\n");
    let mut hook = chat.command(BINARY).args(["hook", "claude"]).stdin(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(chat.event("Stop", json!({})).as_bytes()).unwrap();
    shop.sh("timeout 60 cat ../began").ok();
    let meanwhile = shop.sh("lockgate doctor && lockgate recover");
    hook.kill().and_then(|()| hook.wait()).unwrap();
    assert_has(&meanwhile.ok(), "nothing to recover");
    assert_has(&doctor(&shop, 10), "1 hook fired and died, with neither outcome nor failure; the last was Stop");
    assert_has(&shop.sh("lockgate recover").ok(), "1 hook that failed or died");
    assert_has(&chat.typed("doctor").text(), "OK lifecycle writers");
    doctor(&shop, 0);
}

#[test]
fn a_failure_counts_while_it_is_recent() {
    let shop = Shop::new();
    talk(&shop, 1, 1);
    shop.sh("printf '{\"torn\\n' >> .git/lockgate/receipts.jsonl; echo nonsense | lockgate hook claude").ok();
    shop.sh("cd .git/lockgate && mv receipts.jsonl receipts.1.jsonl").ok();
    assert_has(&doctor(&shop, 10), "the host's event is not JSON");
    shop.set_day(2);
    doctor(&shop, 0);
}

#[test]
fn what_makes_a_gate_absent_is_a_warning() {
    let shop = Shop::new();
    let warns = |part: &str| assert_has(&doctor(&shop, 0), &format!("WARN {part}"));
    warns("host plugin — lockgate is not installed in any host");
    warns("config lockgate.toml — not trusted as it stands, so no check runs");
    assert!(!shop.root.join(".git/lockgate").exists());
    assert_has(&shop.sh("cd .. && lockgate doctor").ok(), "no git worktree");
    shop.program("claude", "");
    warns("host claude — lockgate is not installed in it");

    let installed = json!({"plugins": {"lockgate@lockgate": [{"installPath": shop.scratch.join("plugin")}]}});
    shop.put("../home/.claude/plugins/installed_plugins.json", &installed.to_string());
    shop.put("../plugin/.claude-plugin/plugin.json", r#"{"version": "0.0.1"}"#);
    shop.put("lockgate.toml", "[checks]\na = 'no-such-runner -q'\nb = 'cd src && gone'\nc = 'sh check.sh'\n");
    shop.sh("lockgate trust && lockgate check; lockgate pause").ok();
    warns("host claude — lockgate 0.0.1 is installed");
    warns("hooks claude — installed, but never fired");
    warns("check a — cannot start: `no-such-runner` is not found");
    warns("check b — could not start when it was last run");
    warns("config pause");
    assert_has(&doctor(&shop, 0), "OK check c");
    shop.chat();
    assert_has(&doctor(&shop, 0), "OK hooks claude");
    assert_has(&shop.sh("CLAUDE_CODE_SESSION_ID=new lockgate doctor").ok(), "none has fired in this conversation");

    shop.put(".lifecycle/workflows/docs.toml", "description = 'Docs'\n");
    shop.put("lockgate.toml", "[checks]\n\ntest = \n");
    warns("config .lifecycle/workflows/docs.toml");
    warns("config lockgate.toml — line 3");
}

#[test]
fn diagnostics_change_nothing() {
    let shop = Shop::new();
    shop.set_day(1);
    shop.building();
    talk(&shop, 9, 2);
    let content = || shop.sh("find . .git/lockgate/ -type f ! -name '*-shm' -exec cksum {} + | sort").ok();
    for harm in ["true", "rm .git/lockgate/ledger.db*", "yes | head -c 8192 > .git/lockgate/ledger.db"] {
        shop.sh(harm).ok();
        let before = content();
        doctor(&shop, 10);
        shop.sh("lockgate watch").exits(11);
        assert_eq!(content(), before);
    }
    assert_eq!(shop.checks_run(), 0);
}

#[test]
fn a_later_versions_ledger_is_not_taken_for_damaged() {
    let shop = Shop::new();
    shop.trusted();
    alter(&shop, "PRAGMA user_version = 99");
    assert_has(&doctor(&shop, 10), "upgrade this one");
    assert_has(&shop.sh("lockgate recover").exits(1), "upgrade this one");
    assert!(!shop.sh("ls .git/lockgate").ok().contains("damaged"));
}

#[test]
fn watch_follows_drift_as_it_comes_and_goes() {
    let shop = Shop::new();
    shop.sh("lockgate trust").ok();
    let mut command = shop.command("timeout", &shop.root);
    let mut watch =
        command.args(["60", BINARY, "watch", "--follow", "--interval=1"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut prints = move |start: &str| assert!(lines.any(|line| line.starts_with(start)), "no {start}");
    prints("OK lifecycle watch — no drift");
    let chats = vec![shop.chat(), shop.chat()];
    prints("DRIFT lifecycle writers");
    end(chats);
    prints("OK lifecycle writers — cleared");
    // It ends once it has something to say and no reader.
    drop(prints);
    shop.sh("lockgate pause").ok();
    assert_eq!(watch.wait().unwrap().code(), Some(0));
}
