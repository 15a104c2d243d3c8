//! What each release stored opens whole in this one. An archive in `tests/frozen/` is never changed.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Shop, assert_has, platform};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen");

const CONFIG: &str = r#"
paths = { docs = ["*.md"], product = ["fixtures/**"], tests = ["support/**"] }
scratch = { network = false, env.STAGE = "test", writable = ["~/.cache/shop"], memory = 2048, confine = true }
scan = { ignore = ["vendor/**"], levels.debug-leftover = "off", except.secret = ["keys/**"] }
review = { model = "opus", timeout = "5m" }
judge = { model = "haiku", command = "claude", timeout = "60s", audit = false }
plan = { review = true, lines = 30 }
compact.min_tokens = 40000
session.freshness = { fresh_minutes = 600, stale_minutes = 6000 }
retention.days = 0
export = { endpoint = "http://127.0.0.1:4318/v1/traces", on_episode_end = false }

[checks]
test = "sh check.sh"

[checks.web]
run = "true"
paths = ["web/**"]
when = "done"
timeout = "90s"
retries = 1
advisory = true
known_failures = ["test_old"]
junit = "report.xml"
allow_no_tests = true
related = "10s"
copy = true

[app.web]
start = "node web/server.js"
prepare = "true"
pages = ["/", "/cart"]
paths = ["web/**"]
when = "done"
timeout = "30s"

[app.tool]
run = "node web/tool.js"
needs = ["web"]
paths = ["web/**"]
"#;

/// All that is stored, as the commands give it.
fn contents(shop: &Shop) -> Value {
    let export = shop.sh("lockgate export").ok();
    let ledger: Vec<Value> = export.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut rules = shop.json("rules list --all");
    for rule in rules["rules"].as_array_mut().unwrap() {
        rule["file"] = platform::without_folder(rule["file"].as_str().unwrap(), &shop.scratch).into();
    }
    json!({"ledger": ledger, "rules": rules})
}

/// A later release may add fields, and items at the end of a list.
fn assert_keeps(now: &Value, then: &Value, place: &str) {
    match then {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| assert_keeps(&now[key], value, &format!("{place}.{key}")));
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| assert_keeps(&now[at], item, &format!("{place}[{at}]")));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn what_a_release_stored_opens_whole_and_its_run_can_be_finished() {
    let archives: Vec<_> = std::fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!archives.is_empty());
    for (archive, with_board) in archives.iter().flat_map(|archive| [(archive, true), (archive, false)]) {
        let shop = Shop::new();
        shop.set_day(2);
        shop.set_env("ARCHIVE", archive.to_str().unwrap());
        shop.sh("cd .. && rm -r 'my shop' && tar -xzof \"$ARCHIVE\"").ok();
        if !with_board {
            shop.sh("rm .git/lockgate/board.json").ok();
        }
        let then = serde_json::from_str(&shop.read("../contents.json")).unwrap();
        assert_keeps(&contents(&shop), &then, &archive.display().to_string());
        assert_has(&shop.sh("lockgate handover show").ok(), "Ask about partial refunds");
        assert_eq!([shop.state("refunds"), shop.state("coupons")], ["working review", "abandoned spec"]);

        let chat = shop.chat();
        assert_has(&chat.briefing.to_agent, "refunds");
        chat.typed("resume refunds");
        chat.write("src/refund.py", "price = float(1)\n");
        chat.held("Keep money in whole cents");
        chat.write("src/refund.py", "price = 100\n");
        assert_has(&chat.agent("lockgate:reviewer", "Review refunds", "VERDICT: PASS"), "Tell the customer");
        chat.released();
        assert!(shop.state("refunds").starts_with("done") && shop.checks_run() > 0);
    }
}

#[test]
#[ignore = "it writes the archive of a new release"]
fn freeze() {
    let archive = Path::new(FOLDER).join(concat!(env!("CARGO_PKG_VERSION"), ".tar.gz"));
    assert!(!archive.exists(), "this version is frozen already");
    let shop = Shop::new();
    shop.set_day(1);
    shop.put("lockgate.toml", CONFIG);
    shop.put("../data/config.json", r#"{"auto_learn": false, "rule_max_chars": 300, "log_retention_days": 0}"#);
    shop.put(".claude/agents/builder.md", "---\nname: builder\nverification:\n  - [checker, 2, fixer]\n---\nBuild.\n");
    shop.sh("lockgate rules add --team 'Tell the customer of every change to an order'").ok();
    shop.sh(r"lockgate rules add --cause rounding --pattern 'float\(' --path src 'Keep money in whole cents'").ok();
    let rules = shop.json("rules list");
    let rule = rules["rules"].as_array().unwrap().iter().find(|rule| rule["text"] == "Keep money in whole cents");
    shop.sh(&format!("lockgate rules confirm {}", rule.unwrap()["id"])).ok();
    shop.commit();

    let first = shop.trusted();
    ["pause", "unpause", "gates off", "gates on"].into_iter().for_each(|line| drop(first.typed(line)));
    first.prompt("No, that is wrong: you forgot the total");
    first.write("src/app.py", "BROKEN = 1\n");
    first.held("test_total");
    first.write("src/app.py", "total = 2\n");
    first.released();
    first.prompt("Build the cart");
    first.agent("builder", "scope=cart Build", "Built.");
    first.agent("checker", "scope=cart Check", "Result: REVISE");
    first.agent("fixer", "scope=cart Fix", "Fixed.");
    first.agent("checker", "scope=cart Check", "Result: PASS");
    first.released();
    first.shell("lockgate start coupons").ok();
    first.write("src/coupon.py", "early = 1\n");
    ["park", "abandon coupons"].into_iter().for_each(|line| drop(first.typed(line)));
    first.end();
    shop.commit();

    let second = shop.built();
    second.agent("lockgate:reviewer", "Review refunds", "Nothing is refunded.\n\nVERDICT: FAIL");
    second.typed("waive web There is no web yet");
    second.shell("lockgate checkpoint 'The endpoint is half done'").ok();
    second.shell("lockgate handover --next 'Ask about partial refunds' 'The review failed once'").ok();
    second.end();

    shop.put("../contents.json", &contents(&shop).to_string());
    shop.set_env("ARCHIVE", archive.to_str().unwrap());
    shop.sh("cd .. && tar -czf \"$ARCHIVE\" --exclude '*.sample' 'my shop' data contents.json").ok();
}
