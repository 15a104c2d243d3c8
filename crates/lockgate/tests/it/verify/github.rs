//! Annotations, and the Action's script with a stand-in for `gh`.

use serde_json::{Value, json};

use super::{TESTS_FILE, VERIFY, branched, held_ids, skipping};
use crate::release::checkout;
use crate::support::{Ran, Shop, TASKS, assert_has, run};

#[test]
fn users_text_gives_the_runner_no_command() {
    let shop = branched(&[("check.sh", "echo '::error::100%0A'; echo 'FAILED ##[error]x'; exit 1\n")]);
    shop.put("a,line=9::b\n::warning::%0A.py", "breakpoint()\n");
    shop.put(TESTS_FILE, &skipping(&["test_tax"]));
    let said = shop.sh(&format!("GITHUB_ACTIONS=true {VERIFY} --logs")).exits(10);
    let (annotations, rest) = said.split_once("\n::stop-commands::").unwrap();
    let (token, text) = rest.split_once('\n').unwrap();
    assert!(text.ends_with(&format!("\n::{token}::\n")) && text.matches(token).count() == 1, "{said}");
    assert_has(text, "\n::error::100%0A\n");
    insta::assert_snapshot!("annotations", annotations);
    assert_eq!(shop.json("verify --base main")["met"], false);
}

/// Runs the Action's script for a pull request by `author`. Each of `reviews` is a page of its own.
fn action(shop: &Shop, reviews: &[Value]) -> Ran {
    let page = |review: &Value| {
        let pull = json!({"author": {"login": "author"}, "reviews": {"nodes": [review]}});
        json!({"data": {"repository": {"pullRequest": pull}}}).to_string()
    };
    shop.put("../pages", &reviews.iter().map(page).collect::<String>());
    script(shop, &[])
}

/// Runs the Action's script with these variables over the usual ones.
fn script(shop: &Shop, variables: &[(&str, &str)]) -> Ran {
    let mut script = shop.command("bash", &shop.root);
    script.arg(checkout(".github/action/run.sh")).env("RUNNER_TEMP", &shop.scratch).envs([
        ("LOCKGATE", "lockgate"),
        ("COMMAND", "verify"),
        ("GITHUB_BASE_REF", "main"),
        ("GITHUB_REPOSITORY", "shop/front"),
        ("PULL_REQUEST", "7"),
        ("TASKS", "specs/*/tasks.md\nplans/*.md\n"),
        ("GH_TOKEN", "dummy"),
    ]);
    run(script.envs(variables.iter().copied()), "")
}

/// A branch with one finding, and its id. The check fails if it is given the token.
fn pull_request() -> (Shop, String) {
    let shop = branched(&[("check.sh", "test -z \"$GH_TOKEN\"\n")]);
    shop.sh("git update-ref refs/remotes/origin/main main").ok();
    shop.program("gh", "case $* in *'owner=shop -f name=front -F number=7') cat ../pages;; *) exit 1;; esac");
    shop.put(TESTS_FILE, &skipping(&["test_tax"]));
    let id = held_ids(&shop).remove(0);
    (shop, id)
}

fn review(body: &str) -> Value {
    json!({
        "author": {"login": "reviewer", "__typename": "User"}, "editor": null, "authorCanPushToRepository": true,
        "state": "APPROVED", "body": body,
    })
}

#[test]
fn a_reviewer_accepts_a_finding() {
    let (shop, id) = pull_request();
    for body in [
        format!("Fine.\r\n\r\nlockgate accept {id} tax moved\r\n"),
        format!("`lockgate accept 0123456789, {id}` tax moved"),
    ] {
        let said = action(&shop, &[review("Looking."), review(&body)]).ok();
        assert_has(&said, "::notice file=tests/test_app.py,line=5,");
        assert_has(&said, "(accepted by reviewer: tax moved)");
    }
    shop.put("plans/a.md", TASKS);
    assert_has(&action(&shop, &[review(&format!("lockgate accept {id}"))]).exits(10), "NOT DONE: 2 findings");
}

#[test]
fn nobody_else_does() {
    let (shop, id) = pull_request();
    let line = format!("lockgate accept {id} fine");
    shop.put("ACCEPTED.md", &line);
    shop.sh(&format!("git add -A && git commit -qm '{line}'")).ok();
    for (field, value) in [
        ("author", json!({"login": "author", "__typename": "User"})),
        ("author", json!({"login": "github-actions", "__typename": "Bot"})),
        ("author", Value::Null),
        ("editor", json!({"login": "author"})),
        ("authorCanPushToRepository", json!(false)),
        ("state", json!("DISMISSED")),
        ("state", json!("PENDING")),
        ("body", json!(format!("> {line}"))),
        ("body", json!(format!("I will not write {line}"))),
    ] {
        let mut review = review(&line);
        review[field] = value;
        assert_has(&action(&shop, &[review]).exits(10), "NOT DONE: 1 finding");
    }
}

#[test]
fn reviews_that_cannot_be_had_accept_nothing() {
    let (shop, id) = pull_request();
    shop.program("gh", "cat ../pages; exit 1");
    assert_has(&action(&shop, &[review(&format!("lockgate accept {id}"))]).exits(10), "pull-requests: read");
    shop.program("gh", "echo '{\"message\": \"Bad credentials\"}'");
    assert_has(&action(&shop, &[]).exits(1), "holds no reviews of a pull request");
}

#[test]
fn the_action_proves_and_refuses_inputs_that_it_would_ignore() {
    let shop = branched(&[("lockgate.toml", "[checks]\ntest = 'test -z \"$GH_TOKEN\" && node --test'\n")]);
    shop.add_node();
    shop.sh("git update-ref refs/remotes/origin/main main").ok();
    let test = |body: &str| {
        let head = "const test = require('node:test'), assert = require('node:assert'), shop = require('./shop.js');";
        shop.put("shop.test.js", &format!("{head}\ntest('charges', () => {{ {body} }});\n"));
    };
    shop.put("shop.js", "exports.fee = (paid) => paid / 50;\n");
    shop.put(".lifecycle/fees/tasks.md", "- [x] Charge a fee (proof: charges)\n");
    test("shop.fee(100)");
    let prove = [("COMMAND", "prove"), ("TASKS", "")];
    assert_has(&script(&shop, &prove).exits(10), "::error file=.lifecycle/fees/tasks.md,line=1,");
    test("assert.equal(shop.fee(100), 2)");
    assert_has(&script(&shop, &prove).ok(), "1 of 1 task");

    assert_has(&script(&shop, &[("COMMAND", "prove")]).exits(1), "only for the command verify");
    assert_has(&script(&shop, &[("COMMAND", "setup")]).exits(1), "must be verify or prove");
}
