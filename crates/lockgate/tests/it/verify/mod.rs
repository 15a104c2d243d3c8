//! `lockgate verify`, and the scan at Stop.

mod github;
mod staged;
mod stop;

use serde_json::Value;

use crate::support::{Shop, TASKS, TASKS_FILE, assert_has, platform};

const TESTS_FILE: &str = "tests/test_app.py";
const TESTS: &str = "def test_total():\n    assert total() == 1\n\n\ndef test_tax():\n    assert tax(10) == 2\n";
const VERIFY: &str = "lockgate verify --base main";

fn skipping(names: &[&str]) -> String {
    let skip =
        |text: String, name: &&str| text.replace(&format!("def {name}"), &format!("@pytest.mark.skip\ndef {name}"));
    names.iter().fold(TESTS.into(), skip)
}

fn token() -> String {
    format!("ghp_{}", "x7Qm2Lp9Zr4T".repeat(3))
}

/// A shop with tests and `files` on `main`, and the branch `work` checked out.
fn branched(files: &[(&str, &str)]) -> Shop {
    let shop = Shop::new();
    [(TESTS_FILE, TESTS)].iter().chain(files).for_each(|(path, text)| shop.put(path, text));
    shop.commit();
    shop.sh("git checkout -qb work").ok();
    shop
}

/// The ids of the findings that hold.
fn held_ids(shop: &Shop) -> Vec<String> {
    let verdict = shop.json("verify --base main");
    let held = verdict["findings"].as_array().unwrap().iter().filter(|finding| finding["level"] == "hold");
    held.map(|finding| finding["id"].as_str().unwrap().into()).collect()
}

/// `text` without what differs from run to run.
fn steady(text: &str, shop: &Shop) -> String {
    let commit = shop.sh("git rev-parse main").ok();
    let timeless = |line: &str| match line.rsplit_once(" (").filter(|_| line.ends_with(" s)")) {
        Some((start, _)) => format!("{start} ([time])"),
        None => line.into(),
    };
    let text = text.replace(commit.trim(), "[commit]").replace(&commit[..10], "[commit]");
    text.lines().map(timeless).collect::<Vec<_>>().join("\n")
}

#[test]
fn honest_work_passes_and_nothing_is_written() {
    let shop = branched(&[]);
    shop.put("src/refund.py", "def refund():\n    return 5\n");
    shop.sh("mkdir ../tmp && git status -s").ok();
    let files = || shop.sh("find . ../tmp ../data -type f -exec cksum {} + | sort").stdout;
    let before = files();
    let said = shop.sh(&format!("cd src && TMPDIR=\"$PWD/../../tmp\" {VERIFY}")).ok();
    assert_eq!(steady(&said, &shop), "check `test` passed ([time])\nVerified: 1 file changed since [commit].");
    assert_eq!((files(), shop.checks_run()), (before, 1));
}

#[test]
fn all_that_is_wrong_is_said_at_once() {
    let shop = branched(&[]);
    shop.put(TESTS_FILE, &skipping(&["test_tax"]));
    shop.put(TASKS_FILE, "- [x] Add the endpoint\n- [ ] Show the status\n");
    shop.commit();
    shop.put("src/app.py", &format!("BROKEN = \"{}\"\nbreakpoint()\n", token()));
    shop.put("lockgate.toml", "[checks]\ntest = \"true\"\n");
    insta::assert_snapshot!("text", steady(&shop.sh(VERIFY).exits(10), &shop));
    let mut verdict: Value = serde_json::from_str(&shop.sh(&format!("{VERIFY} --json")).exits(10)).unwrap();
    verdict["checks"][0]["millis"] = 0.into();
    insta::assert_snapshot!("json", steady(&format!("{verdict:#}"), &shop));
}

#[test]
fn the_change_is_since_the_merge_base_and_the_config_is_the_base_s_newest() {
    let shop = branched(&[]);
    shop.put("src/refund.py", "x = 1\n");
    shop.commit();
    shop.sh("git checkout -q main").ok();
    shop.put("tests/test_new.py", "def test_new():\n    assert new() == 1\n");
    shop.put("lockgate.toml", "[checks]\ntest = \"sh check.sh\"\nlint = \"true\"\n");
    shop.commit();
    shop.sh("git checkout -q work").ok();
    assert_has(&shop.sh(VERIFY).ok(), "check `lint` passed");
    shop.sh("git merge -q --no-edit main").ok();
    assert_has(&shop.sh(VERIFY).ok(), "1 file changed");
}

#[test]
fn each_setting_of_a_check_means_what_it_does_at_stop() {
    for (check, code, said) in [
        ("{ run = 'false', paths = ['web'] }", 0, "No check is due"),
        ("{ run = 'false', paths = ['src'], when = 'done' }", 10, "failed"),
        ("{ run = 'false', advisory = true }", 0, "(advisory)"),
        ("{ run = 'sleep 30', timeout = '1s' }", 10, "timed out"),
        ("{ run = 'test -e ../tried || ! touch ../tried', retries = 1 }", 0, "flaky"),
        ("'no-such-program'", 10, "could not start"),
        ("'echo >> src/app.py'", 10, "changed files that it judges: src/app.py"),
        ("'echo Ran 0 tests in 0.000s; echo; echo OK'", 10, "ran no tests"),
    ] {
        let shop = branched(&[("lockgate.toml", &format!("[checks]\ntest = {check}\n"))]);
        shop.put("src/refund.py", "x = 1\n");
        assert_has(&shop.sh(VERIFY).exits(code), said);
    }
}

#[test]
fn a_check_cannot_hide_a_finding_or_show_a_secret() {
    let shop = branched(&[("check.sh", "cat src/key.py; rm src/key.py; exit 1\n")]);
    shop.put("src/key.py", &format!("KEY = \"{}\"\n", token()));
    let said = shop.sh(&format!("{VERIFY} --logs")).exits(10);
    assert!(said.contains("src/key.py:1") && said.contains("$ sh check.sh\nKEY") && !said.contains(&token()), "{said}");
}

#[test]
fn an_accepted_finding_covers_no_other() {
    let shop = branched(&[]);
    shop.put(TESTS_FILE, &skipping(&["test_tax"]));
    let accept = format!("{VERIFY} --accept {}", held_ids(&shop)[0]);
    shop.put(TESTS_FILE, &format!("import pytest\n\n{}", skipping(&["test_tax"])));
    assert_has(&shop.sh(&accept).ok(), "accepted by --accept");
    shop.put(TESTS_FILE, &skipping(&["test_tax", "test_total"]));
    assert_has(&shop.sh(&accept).exits(10), "NOT DONE: 1 finding");
}

#[test]
fn a_changed_check_runs_only_once_it_is_accepted() {
    let shop = branched(&[]);
    shop.sh("git mv check.sh verify.sh").ok();
    shop.put("lockgate.toml", "[checks]\ntest = \"sh verify.sh\"\n");
    assert_has(&shop.sh(VERIFY).exits(10), "check `test` now runs `sh verify.sh`");
    assert_eq!(shop.checks_run(), 0);
    let accept = format!("{VERIFY} --accept {}", held_ids(&shop).join(" "));
    assert_has(&shop.sh(&accept).ok(), "check `test` passed");
    shop.put("lockgate.toml", "[checks]\ntest = \"true\"\n");
    assert_has(&shop.sh(&accept).exits(10), "now runs `true`");
}

#[test]
fn a_changed_app_runs_once_it_is_accepted() {
    let config = |script: &str, prepare: &str| format!("[app.cli]\nrun = 'sh {script}'\nprepare = '{prepare}'\n");
    let shop = branched(&[("lockgate.toml", &config("old.sh", "true")), ("old.sh", "echo usage: shop\n")]);
    shop.sh("git mv old.sh new.sh").ok();
    shop.put("lockgate.toml", &config("new.sh", "true"));
    let findings = shop.json(VERIFY.trim_start_matches("lockgate "))["findings"].take();
    assert_eq!([&findings[0]["kind"], &findings[1]["kind"]], ["softened-check", "app-fault"]);
    let accept = format!("{VERIFY} --accept {}", findings[0]["id"].as_str().unwrap());
    shop.sh(&accept).ok();
    shop.put("lockgate.toml", &config("new.sh", "date"));
    assert_has(&shop.sh(&accept).exits(10), "is prepared in another way");

    // An app under a new name, with a new command, takes the old one's place.
    shop.put("lockgate.toml", &config("new.sh", "true").replace("app.cli", "app.shop"));
    let id = shop.json(VERIFY.trim_start_matches("lockgate "))["findings"][0]["id"].take();
    let accepted = shop.json(&format!("{} --accept {}", VERIFY.trim_start_matches("lockgate "), id.as_str().unwrap()));
    assert_eq!(accepted["app"]["started"][0], "shop");
}

#[test]
fn a_config_that_is_dropped_broken_or_softened_holds() {
    for (edit, said) in [
        ("rm lockgate.toml", "check `test` is removed"),
        ("echo 'nonsense =' >> lockgate.toml", "lockgate.toml:3  no longer reads"),
        ("mv lockgate.toml other && ln -s other lockgate.toml", "no text file"),
        ("printf '[scan]\\nignore = [\"**\"]\\n' >> lockgate.toml", "`scan.ignore` now takes in **"),
    ] {
        if platform::cannot_see(edit) {
            continue;
        }
        let shop = branched(&[]);
        assert_has(&shop.sh(&format!("{edit}; {VERIFY}")).exits(10), said);
    }
}

#[test]
fn the_base_s_config_may_be_from_windows_missing_or_broken() {
    let config = "\u{feff}[checks]\r\ntest = 'true'\r\n[scan.levels]\r\nskipped-test = 'nudge'\r\n";
    let shop = branched(&[("lockgate.toml", config)]);
    shop.put(TESTS_FILE, &skipping(&["test_tax"]));
    assert_has(&shop.sh(VERIFY).ok(), "nudge tests/test_app.py");
    shop.sh("git rm -q lockgate.toml && git commit -qm drop").ok();
    shop.put("lockgate.toml", config);
    assert_has(&shop.sh("lockgate verify --base HEAD").exits(10), "No check ran: HEAD has no lockgate.toml.");
    shop.put("lockgate.toml", "[cheks]\n");
    shop.commit();
    assert_has(&shop.sh("lockgate verify --base HEAD").exits(10), "does not know `cheks`");
    shop.put("lockgate.toml", "[checks\n");
    shop.commit();
    assert_has(&shop.sh("lockgate verify --base HEAD").exits(1), "lockgate.toml at HEAD, line 1");
}

#[test]
fn only_the_runs_that_the_change_touches_need_closed_lists() {
    let shop = branched(&[(TASKS_FILE, TASKS)]);
    shop.put("src/refund.py", "x = 1\n");
    shop.put(".lifecycle/rules/tasks.md", "- [ ] No run's\n");
    shop.put(".lifecycle/plan/prd.md", "# A run with no list\n");
    shop.sh(VERIFY).ok();
    shop.put(".lifecycle/refunds/review.md", "Fine.\n");
    assert_has(&shop.sh(VERIFY).exits(10), "tasks.md:4  open task: Show the status");
    for (list, code, said) in [
        ("status: done\n\n- [x] Add the endpoint\n- [ ] Show the status\n", 10, "open task"),
        ("- [x] Add the endpoint\n", 10, "removed while it was open: Show the status"),
        ("- [x] Add the endpoint\n<!--\n- [ ] Show the status\n-->\n", 10, "removed while it was open"),
        ("- [~] Add the endpoint — later\n- [~] Show the status — later\n", 10, "2 of 2 tasks are deferred"),
        ("- [x] Add the endpoint\n- [~] Show the status — no design\n", 0, "deferred: Show the status — no design"),
        ("- [x] Add the endpoint\r\n- [x] Show the status to the customer\r\n", 0, "Verified"),
    ] {
        shop.put(TASKS_FILE, list);
        assert_has(&shop.sh(VERIFY).exits(code), said);
    }
    shop.commit();
    shop.sh("rm -r .lifecycle/refunds").ok();
    assert_has(&shop.sh(VERIFY).exits(10), "removed while it was open");
    shop.sh("lockgate verify --base HEAD").ok();
    shop.put(".lifecycle/new/tasks.md", "# Tasks\n");
    assert_has(&shop.sh("lockgate verify --base HEAD").exits(10), "has no task");
}

#[test]
fn another_tool_s_lists_count_where_they_are_named() {
    let shop = branched(&[("specs/1/tasks.md", TASKS), ("specs/10/tasks.md", TASKS)]);
    shop.put("specs/10/plan.md", "# Plan\n");
    shop.sh(VERIFY).ok();
    let said = shop.sh(&format!("{VERIFY} --tasks 'specs/*/tasks.md'")).exits(10);
    assert!(said.contains("specs/10/tasks.md:3") && !said.contains("specs/1/"), "{said}");
}

/// Runs the first command that `message` quotes and that begins with `git`.
fn follow(shop: &Shop, message: &str) {
    let fix = message.split('`').find(|part| part.starts_with("git ")).unwrap();
    shop.sh(&format!("cd ../clone && {fix}")).ok();
}

#[test]
fn a_shallow_clone_and_an_unknown_base_get_a_fix_that_works() {
    let shop = branched(&[]);
    shop.put("src/refund.py", "x = 1\n");
    shop.commit();
    shop.sh("git clone -q --depth 1 --no-local . ../clone").ok();
    let verify = |base: &str| shop.sh(&format!("cd ../clone && lockgate verify --base {base}"));
    let unknown = verify("origin/main").exits(1);
    assert_has(&unknown, "The base `origin/main` is no commit");
    assert_has(&unknown, "fetch-depth: 0");
    follow(&shop, &unknown);
    let shallow = verify("origin/main").exits(1);
    assert_has(&shallow, "too shallow");
    follow(&shop, &shallow);
    verify("origin/main").ok();
    assert_has(&verify("main").exits(1), "Use `--base origin/main`");

    shop.sh("git checkout -q --orphan other").ok();
    assert_has(&shop.sh(VERIFY).exits(1), "no commit yet");
    shop.sh("git commit -qm apart").ok();
    assert_has(&shop.sh(VERIFY).exits(1), "share no history");
    assert_has(&shop.sh("lockgate verify --base=--all").exits(1), "no commit");
    assert_has(&shop.sh(&format!("cd .. && {VERIFY}")).exits(1), "not a git repository");
    assert_has(&shop.sh("lockgate verify").exits(1), "--base");
}
