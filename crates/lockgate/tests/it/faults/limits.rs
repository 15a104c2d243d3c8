//! Input past a limit is refused by name, under a cap on memory that is far below the input's size.

use serde_json::json;

use crate::support::{Shop, TASKS_FILE, assert_has, run};

/// 256 MB of data, where the shell can set that.
const CAP: &str = "ulimit -d 262144";

#[test]
fn an_endless_event_is_refused() {
    let shop = Shop::new();
    shop.trusted();
    assert_has(&shop.sh(&format!("{CAP}; yes | lockgate hook claude")).ok(), "over the limit of 32 MB");
}

#[test]
fn a_malformed_event_is_named() {
    let shop = Shop::new();
    let chat = shop.building();
    for (event, cause) in [("{\n\"cwd\"", "line 2"), ("[]", "no `hook_event_name`")] {
        assert_has(&run(chat.command("lockgate").args(["hook", "claude"]), event).ok(), cause);
    }
    chat.held("Open tasks");
}

#[test]
fn a_huge_document_is_refused_and_is_no_pass() {
    let shop = Shop::new();
    let chat = shop.building();
    for path in [TASKS_FILE, "lockgate.toml", "../data/core.md"] {
        shop.put(path, "");
        std::fs::File::options().write(true).open(shop.root.join(path)).unwrap().set_len(4 << 30).unwrap();
    }
    for command in [&format!("tasks {TASKS_FILE}"), "trust", "rules list"] {
        assert_has(&shop.sh(&format!("{CAP}; lockgate {command}")).exits(1), " MB");
    }
    let stop =
        run(chat.command("sh").args(["-c", &format!("{CAP}; lockgate hook claude")]), &chat.event("Stop", json!({})));
    assert_has(&stop.ok(), "tasks.md is over the limit of 4 MB");
}

#[test]
fn a_check_that_floods_its_output_keeps_its_first_and_last_words() {
    let shop = Shop::new();
    let flood =
        format!("echo first; yes {} | head -c 400000000; echo; echo FAILED test_last; exit 1", "x".repeat(2000));
    shop.put("lockgate.toml", &format!("[checks]\ntest = '{flood}'\n"));
    let printed = shop.sh(&format!("{CAP}; lockgate trust >/dev/null; lockgate check")).exits(10);
    let log = shop.read(printed.rsplit("Whole log: ").next().unwrap().trim());
    assert!(printed.len() < 1800 && printed.contains("FAILED test_last"), "{printed}");
    assert!(log.len() < 9 << 20 && log.starts_with("first") && log.contains("lockgate left out"));
}
