//! What is measured.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{BINARY, Chat, Shop, platform, run};
use crate::timing::{Case, compare};

fn hook<'a>(label: &str, chat: &Chat, event: &str, fields: Value) -> Case<'a> {
    Case::new(label, with(chat.command(BINARY), &["hook", "claude"]), &chat.event(event, fields)).printing("")
}

fn others_hook<'a>(line: &str, chat: &Chat, event: &str, fields: Value) -> Case<'a> {
    let words = shlex::split(line).expect("a command line");
    let mut command = chat.command(which::which(&words[0]).expect("its program").to_str().unwrap());
    command.args(&words[1..]);
    Case::new(line, command, &chat.event(event, fields))
}

fn with(mut command: Command, arguments: &[&str]) -> Command {
    command.args(arguments);
    command
}

fn edit(chat: &Chat) -> Value {
    let input = json!({"file_path": chat.cwd.join("src/app.py"), "old_string": "return 1", "new_string": "return 2\n".repeat(50)});
    json!({"tool_name": "Edit", "tool_input": input, "tool_use_id": "call"})
}

fn prompt() -> Value {
    json!({"prompt": "Please show the refund's status on the order page as well, next to the total."})
}

fn statusline<'a>(chat: &Chat) -> Case<'a> {
    let input = json!({"session_id": chat.id, "cwd": chat.cwd, "workspace": {"current_dir": chat.cwd}});
    Case::new("status line", with(chat.command(BINARY), &["statusline"]), &input.to_string()).printing("refunds")
}

/// A shop with `files` more files of source, committed.
fn large_shop(files: usize) -> Shop {
    let shop = Shop::new();
    for index in 0..files {
        shop.put(&format!("lib/part{}/module{index}.py", index / 50), &format!("def value():\n    return {index}\n"));
    }
    // Once the files are older than the index, git trusts their times, as it does in a repository in use.
    shop.sh("git add -A && git commit -qm more && git repack -adq && sleep 2 && git status").ok();
    shop
}

pub fn calls(other: Option<&str>) {
    let (shop, unused) = (Shop::new(), Shop::new());
    unused.sh("git rm -q lockgate.toml && git commit -qm none").ok();
    let (chat, idle, stranger) = (shop.building(), shop.chat(), unused.chat());
    let bash = json!({"tool_name": "Bash", "tool_input": {"command": "cargo test --workspace 2>&1 | tail -n 20"}});
    let mut cases = vec![
        Case::new("/bin/true", chat.command("/bin/true"), ""),
        hook("tool call (Edit), run open", &chat, "PreToolUse", edit(&chat)),
        hook("tool call (Bash), run open", &chat, "PreToolUse", bash.clone()),
        hook("end of a command, run open", &chat, "PostToolUse", bash),
        // A turn that has worked, so that the prompt has something to reset.
        hook("prompt, run open", &idle, "UserPromptSubmit", prompt())
            .after(|| drop(idle.prompt("<task-notification>"))),
        statusline(&chat),
        hook("tool call, lockgate never used", &stranger, "PreToolUse", edit(&stranger)),
        hook("Stop, lockgate never used", &stranger, "Stop", json!({})),
    ];
    // Each is asked for its own file, since a version manager's wrapper would be timed in its place.
    for (name, own_file, nothing) in
        [("python3", ["-c", "import sys; print(sys.executable)"], "-c"), ("node", ["-p", "process.execPath"], "-e")]
    {
        if let Ok(output) = Command::new(name).args(own_file).output() {
            let program = chat.command(String::from_utf8_lossy(&output.stdout).trim());
            cases.push(Case::new(&format!("{name}, doing nothing"), with(program, &[nothing, ""]), "").printing(""));
        }
    }
    cases.extend(other.map(|line| others_hook(line, &chat, "PreToolUse", edit(&chat))));
    compare("Calls", 500, cases);
    peak_memory(&chat);
}

fn peak_memory(chat: &Chat) {
    let Ok(time) = which::which("time") else {
        return println!("  peak memory: not measured, since GNU time is missing");
    };
    let program = platform::binary().display().to_string();
    let mut command = with(chat.command(time.to_str().unwrap()), &["-f", "%M", &program, "hook", "claude"]);
    println!(
        "  peak memory of a tool call: {} kB",
        run(&mut command, &chat.event("PreToolUse", edit(chat))).ok().trim()
    );
}

/// A Stop that asks every gate up to the review, with the check's result known.
fn stop<'a>(label: &str, chat: &'a Chat) -> Case<'a> {
    hook(label, chat, "Stop", json!({})).printing("It needs a review").after(|| {
        chat.prompt("Go on");
        chat.write(".lifecycle/refunds/notes.txt", "Notes\n");
    })
}

fn baseline<'a>(label: &str, chat: &'a Chat) -> Case<'a> {
    hook(label, chat, "PreToolUse", edit(chat)).after(|| {
        chat.prompt("Go on");
        chat.released();
        chat.prompt("Go on");
    })
}

/// A Stop in the quick lane. The edits go to and fro, so that the check's result is known.
fn small_edit(shop: &Shop, files: usize, other: Option<&str>) {
    let (chat, is_odd) = (shop.trusted(), std::cell::Cell::new(false));
    let edit = || {
        chat.prompt("Go on");
        chat.write("src/limit.py", &format!("LIMIT = {}\n", u8::from(is_odd.replace(!is_odd.get()))));
    };
    let mut cases = vec![
        Case::new("git status", with(chat.command("git"), &["status", "--porcelain"]), ""),
        hook("Stop after a small edit, less the checks", &chat, "Stop", json!({})).after(edit),
    ];
    cases.extend(other.map(|line| others_hook(line, &chat, "Stop", json!({})).after(edit)));
    compare(&format!("{files} files, no run"), 100, cases);
    chat.end();
}

pub fn trees(files: usize, other: Option<&str>) {
    let shop = large_shop(files);
    small_edit(&shop, files, other);
    let chat = shop.built();
    let status = with(chat.command("git"), &["status", "--porcelain"]);
    let cases = vec![
        Case::new("git status", status, ""),
        stop("Stop, less the checks", &chat),
        baseline("a turn's baseline", &chat),
    ];
    compare(&format!("{files} files"), if files > 10_000 { 30 } else { 100 }, cases);
}

pub fn ledger() {
    let (empty, full) = (large_shop(5_000), large_shop(5_000));
    full.reviewed().released();
    full.sh("rm -r .lifecycle src/refund.py").ok();
    let ledger = rusqlite::Connection::open(full.root.join(".git/lockgate/ledger.db")).unwrap();
    // A finished run keeps its name, which the timed one needs.
    let rename =
        "UPDATE entries SET key = replace(key, 'refunds', 'older'), entry = replace(entry, 'refunds', 'older')";
    ledger.execute(rename, []).unwrap();
    // That run a thousand times over, and then the commonest entries that belong to no run.
    let copy = |upto: &str, run: &str, key: &str, filter: &str| {
        let sql = format!(
            "WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < {upto})
             INSERT INTO entries (at, worktree, session, run, kind, key, entry)
             SELECT at, worktree, session, {run}, kind, {key}, entry FROM copies, entries WHERE {filter} ORDER BY n, seq"
        );
        ledger.execute(&sql, []).unwrap();
    };
    copy("1000", "run * n", "key", "run = 1 OR kind = 'spawn_ended'");
    copy(
        "500000",
        "NULL",
        "key || n",
        "seq IN (SELECT min(seq) FROM entries WHERE kind IN ('check_ran', 'held') GROUP BY kind)",
    );
    let entries: u32 = ledger.query_row("SELECT count(*) FROM entries", [], |row| row.get(0)).unwrap();
    drop(ledger);
    full.sh("rm .git/lockgate/board.json").ok();
    let chats = [("empty", empty.built()), ("full", full.built())];
    let title = format!("{entries} entries and 1000 finished runs");
    compare(&format!("Stop, {title}"), 100, chats.iter().map(|(label, chat)| stop(label, chat)).collect());
    compare(&format!("Baseline, {title}"), 100, chats.iter().map(|(label, chat)| baseline(label, chat)).collect());
    let call = |(label, chat): &(&str, Chat)| hook(label, chat, "PreToolUse", edit(chat));
    compare(&format!("Tool call, {title}"), 500, chats.iter().map(call).collect());
}

pub fn store() {
    let shop = large_shop(5_000);
    let chat = shop.trusted();
    for turn in 0..1000 {
        chat.prompt("Change the next module");
        let lines: String = (0..100).map(|line| format!("VALUE_{line} = {}\n", line * 7919 % 1009 + turn)).collect();
        chat.write(&format!("lib/part{}/module{turn}.py", turn / 50), &lines);
        chat.released();
        if turn % 20 == 19 {
            shop.commit();
        }
    }
    assert_eq!(shop.checks_run(), 1000);
    let size = shop.sh("du -sk .git/lockgate | cut -f1").ok();
    println!("\nThe store after 1000 turns on 5000 files, each with an edit and a check: {} kB on disk", size.trim());
}

/// Each input at a large size, and then at ten times that.
pub fn growth() {
    let sizes = [(1, Shop::new()), (10, Shop::new())].map(|(times, shop)| {
        shop.sh("lockgate trust").ok();
        shop.put("tasks.md", &numbered(1000 * times, |n| format!("- [ ] T{n} Refund an order of kind {n}\n")));
        shop.put("../output", &numbered(10_000 * times, |n| format!("tests/test_{n}.py::test_total PASSED\n")));
        shop.put("check.sh", "cat ../output\n");
        shop.commit();
        shop.put("test_big.py", &numbered(1000 * times, |n| format!("def test_{n}():\n    assert total({n}) == 1\n")));
        shop.sh("git add test_big.py").ok();
        (times, shop)
    });
    let grow = |title: &str, case: &dyn for<'a> Fn(&str, usize, &'a Shop) -> Case<'a>| {
        let cases = sizes.iter().map(|(times, shop)| case(&format!("{times} times"), *times, shop));
        compare(title, 20, cases.collect());
    };
    let command = |shop: &Shop, arguments: &[&str]| with(shop.command(BINARY, &shop.root), arguments);
    grow("An event of 1 MB", &|label, times, shop| {
        let input = json!({"file_path": shop.root.join("a.py"), "content": "total = 1\n".repeat(100_000 * times)});
        hook(label, &shop.chat(), "PreToolUse", json!({"tool_name": "Write", "tool_input": input}))
    });
    grow("A list of 1000 tasks", &|label, _, shop| {
        Case::new(label, command(shop, &["tasks", "tasks.md", "--json"]), "").printing("kind 999")
    });
    grow("A scan of 1000 new tests", &|label, _, shop| {
        Case::new(label, command(shop, &["verify", "--staged", "--json"]), "").printing("findings")
    });
    grow("A check that prints 10000 lines", &|label, _, shop| {
        Case::new(label, command(shop, &["check", "--rerun"]), "").printing("test")
    });
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}
