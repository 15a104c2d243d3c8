use lockgate_testkit::{Host, end_to_end};
use serde_json::{Value, json};

use crate::support::{BINARY, Shop, TASKS_FILE, assert_has, run};

const SETTINGS: &str = "../home/.claude/settings.json";

fn line(shop: &Shop, session: &str) -> String {
    let input = json!({"session_id": session, "workspace": {"current_dir": shop.root.join("src")}});
    run(shop.command(BINARY, &shop.scratch).arg("statusline"), &input.to_string()).ok()
}

#[test]
fn it_follows_the_run() {
    let shop = Shop::new();
    shop.set_env("NO_COLOR", "1");
    let chat = shop.trusted();
    let shows = |expected: &str| assert_eq!(line(&shop, &chat.id), format!("lockgate: refunds · {expected}\n"));
    assert_eq!(line(&shop, &chat.id), "");
    chat.shell("lockgate start refunds").ok();
    shows("spec 1/3 · drafting");
    chat.write(crate::support::SPEC_FILE, crate::support::SPEC);
    chat.write(TASKS_FILE, "- [ ] Cap it\n- [ ] Show it\n- [ ] Mail it\n");
    chat.released();
    shows("spec 1/3 · 0/3 tasks · next: you, /lockgate:approve");
    chat.typed("approve");
    chat.write(TASKS_FILE, "- [x] Cap it\n- [ ] Show it\n- [~] Mail it — no mailer\n");
    shows("build 2/3 · 1/3 tasks, 1 deferred · next: agent");
    assert_has(&line(&shop, "beside"), "in another conversation");
    chat.shell("lockgate blocked 'Which currency?'").ok();
    shows("build 2/3 · 1/3 tasks, 1 deferred · blocked, next: you");
    chat.typed("pause");
    chat.typed("park");
    assert_eq!(line(&shop, &chat.id), "lockgate: paused\n");
}

#[test]
fn it_needs_neither_git_nor_the_ledger_nor_good_input() {
    let shop = Shop::new();
    let chat = shop.drafted();
    shop.program("git", "touch \"$HOME/git-ran\"");
    shop.sh("cd .git/lockgate && rm ledger.db* && mkdir ledger.db").ok();
    assert_has(&line(&shop, &chat.id), "0/2 tasks · \x1b[33mnext: you");
    assert_has(&shop.sh("echo '{oops' | lockgate statusline").ok(), "0/2 tasks · next: you");
    assert!(!shop.scratch.join("home/git-ran").exists());
    shop.sh("rm .git/lockgate/board.json").ok();
    assert_has(&line(&shop, &chat.id), "/lockgate:doctor");
}

#[test]
fn claude_code_shows_it() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        sandbox.lockgate(&["setup", "--statusline"]).success();
        sandbox.lockgate(&["start", "refunds"]).success();
        sandbox.conversation(Host::Claude).tui().wait_for("lockgate: refunds · spec 1/3 · drafting");
    });
}

fn with_claude() -> Shop {
    let shop = Shop::new();
    shop.program("claude", "");
    shop
}

#[test]
fn setup_adds_it_only_when_asked_and_takes_it_out_again() {
    let shop = with_claude();
    let files = ["{}", "{\n}\n", "\u{feff}{\r\n\t\"z\" :1.50,\r\n\t\"a\": {\"statusLine\": \"\\u00e9\"}\r\n}\r\n"];
    for before in files {
        shop.put(SETTINGS, before);
        assert_has(&shop.sh("lockgate setup claude").ok(), "--statusline");
        assert_eq!(shop.read(SETTINGS), before);
        shop.sh("lockgate setup claude --statusline && lockgate setup claude --statusline").ok();
        let settings: Value = serde_json::from_str(shop.read(SETTINGS).trim_start_matches('\u{feff}')).unwrap();
        assert_eq!(settings["statusLine"]["type"], "command");
        shop.sh(settings["statusLine"]["command"].as_str().unwrap()).ok();
        shop.sh("lockgate setup claude --remove").ok();
        assert_eq!(shop.read(SETTINGS), before);
    }
    shop.put(
        SETTINGS,
        "{\n  \"statusLine\": {\"command\": \"'/old place/lockgate' statusline\", \"padding\": 0},\n  \"a\": 1\n}",
    );
    shop.sh("lockgate setup claude --statusline").ok();
    assert_has(&shop.read(SETTINGS), "bin/lockgate statusline\", \"padding\": 0},");
    shop.sh("lockgate setup claude --remove").ok();
    assert_eq!(shop.read(SETTINGS), "{\n  \"a\": 1\n}");
}

#[test]
fn setup_leaves_anothers_status_line_and_a_broken_file_alone() {
    let shop = with_claude();
    for command in ["~/bar.sh", "lockgate statusline | cut -c1-40"] {
        let theirs = json!({"statusLine": {"type": "command", "command": command}}).to_string();
        shop.put(SETTINGS, &theirs);
        assert!(!shop.sh("lockgate setup claude").ok().contains("--statusline"));
        assert_has(&shop.sh("lockgate setup claude --statusline").ok(), "it stays");
        shop.sh("lockgate setup claude --remove").ok();
        assert_eq!(shop.read(SETTINGS), theirs);
    }
    shop.put(SETTINGS, "{\"a\": 1,}");
    assert_has(&shop.sh("lockgate setup claude --statusline").exits(1), "line 1 column 9");
    assert_eq!(shop.read(SETTINGS), "{\"a\": 1,}");
}
