//! `lockgate prove`, and the `proof` gate through the hook and `verify`, with Node's own test runner.

use crate::support::{Shop, assert_has};

const CONFIG: &str = "[checks]\ntest = 'node --test'\n\n[proof]\ncheck = 'test'\n";
const CODE: &str = "exports.cap = (n) => Math.min(n, 10);\nexports.fee = (n) => n / 50;\n";
const TESTS: &str = "const test = require('node:test'), assert = require('node:assert'), shop = require('./shop.js');\n\
    test('caps', () => assert.equal(shop.cap(15), 10));\ntest('charges', () => { shop.fee(100) });\n";
const TASKS_FILE: &str = ".lifecycle/refunds/tasks.md";

fn node_shop(config: Option<&str>) -> Shop {
    let shop = Shop::new();
    shop.add_node();
    shop.put("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    match config {
        Some(config) => shop.put("lockgate.toml", config),
        None => _ = shop.sh("rm lockgate.toml").ok(),
    }
    shop.commit();
    shop
}

#[test]
fn a_run_is_held_until_it_is_proved_and_then_shows_its_map() {
    let shop = node_shop(Some(CONFIG));
    let chat = shop.building();
    shop.sh("rm src/refund.py").ok();
    chat.write("shop.js", CODE);
    chat.write("shop.test.js", TESTS);
    let list = shop.read(TASKS_FILE).replace("[ ]", "[x]").replacen("endpoint", "endpoint (proof: caps)", 1);
    chat.write(TASKS_FILE, &list.replace("the status", "the status (proof: charges)"));
    assert_has(&chat.held("`charges` also passes"), "shop.js:2 no test fails when `fee` is emptied");
    assert_has(&shop.sh("lockgate prove").exits(10), "NOT DONE: 1 of 2 tasks tested");
    assert_has(&shop.sh("lockgate verify --base HEAD").exits(10), &format!("hold  {TASKS_FILE}:4"));

    chat.write(TASKS_FILE, &list.replace("the status", "the status (unproved: the bank sets `fee` <later>)"));
    chat.held("review");
    assert_has(&chat.agent("lockgate:reviewer", "Review", "VERDICT: PASS"), "`cap` at shop.js:1");
    assert_has(&chat.released(), "1 of 2 tasks tested, 1 declared");
    assert_eq!(shop.json("status")["runs"][0]["proof"]["functions"][1]["verdict"], "unproved");
    assert_has(&shop.sh("lockgate status refunds").ok(), "declared     Show the status");
    assert_has(&shop.sh("lockgate report --markdown").ok(), "- [x] Add the endpoint — tested by `caps`");
    shop.sh("lockgate report refunds --output page.html").ok();
    assert!(shop.read("page.html").contains("id=\"proof\"") && !shop.read("page.html").contains("<later>"));
}

#[test]
fn prove_needs_no_ledger_and_no_config_and_annotates_lines() {
    let shop = node_shop(None);
    shop.put("shop.js", CODE);
    shop.put("shop.test.js", TESTS);
    let annotated = shop.sh("GITHUB_ACTIONS=true lockgate prove --base HEAD").ok();
    assert_has(&annotated, "::warning file=shop.js,line=2,title=lockgate unproved-function::");
    assert_eq!(shop.json("prove")["functions"][0]["tests"][0], "shop.test.js > caps");
    shop.sh("test ! -e .git/lockgate").ok();
}

#[test]
fn init_writes_the_table_and_doctor_names_a_missing_one() {
    let shop = node_shop(None);
    shop.sh("lockgate init").ok();
    assert_has(&shop.read("lockgate.toml"), "[proof]\ncheck = \"test\"");
    shop.put("lockgate.toml", "[checks]\nunit = 'node --test'\n");
    assert_has(&shop.sh("lockgate trust && lockgate doctor; true").ok(), "add `[proof]` with `check = \"unit\"`");
}

#[test]
fn a_kept_run_falls_when_a_version_manager_gives_another_toolchain() {
    let shop = node_shop(Some(CONFIG));
    let node = shop.sh("node -p process.execPath").ok();
    let shim = format!(
        "v=$(cat ~/.versions/node); [ \"$1\" = --version ] && echo $v && exit; V=$v exec '{}' \"$@\"",
        node.trim()
    );
    shop.program("node", &shim);
    shop.put("shop.js", CODE);
    shop.put(
        "shop.test.js",
        &TESTS.replace("assert.equal(shop.cap(15), 10)", "assert(shop.cap(15) || process.env.V < 22)"),
    );
    for (version, verdict) in [("20", "unproved"), ("22", "proved")] {
        shop.put("../home/.versions/node", version);
        assert_eq!(shop.json("prove --base HEAD")["functions"][0]["verdict"], verdict);
    }
}
