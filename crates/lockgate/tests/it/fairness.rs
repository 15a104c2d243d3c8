//! The agent answers for its own changes and its own failures, and waiting is not stopping.

use serde_json::{Value, json};

use crate::silence::drain;
use crate::support::{Shop, TASKS_FILE, assert_has};

/// Fails a test for each `BROKEN_name` under `src/` and `tests/`, as pytest would report it.
const PYTEST: &str = r#"failed=$(grep -rhso 'BROKEN_[a-z]*' src tests | sort -u | sed 's/BROKEN/FAILED tests\/test_a.py::test/')
[ -z "$failed" ] && echo '==== 3 passed in 0.10s ====' && exit
echo "$failed"; echo "==== $(echo "$failed" | wc -l) failed, 3 passed in 0.10s ===="; exit 1
"#;

fn shop_with(code: &str) -> Shop {
    let shop = Shop::new();
    shop.put("check.sh", PYTEST);
    shop.put("src/app.py", code);
    shop.commit();
    shop
}

/// A person saves a file, between two of the agent's tool calls. A file's time is coarse, so the calls must not touch it.
fn save(shop: &Shop, path: &str, text: &str) {
    std::thread::sleep(std::time::Duration::from_millis(30));
    shop.put(path, text);
    std::thread::sleep(std::time::Duration::from_millis(30));
}

#[test]
fn what_a_person_breaks_meanwhile_is_told_to_them_and_never_held() {
    for in_a_run in [false, true] {
        let shop = shop_with("x = 1\n");
        let chat = if in_a_run { shop.building() } else { shop.trusted() };
        chat.shell("echo 'LIMIT = 1' > src/limit.py").ok();
        save(&shop, "src/app.py", "BROKEN_total = 1\n");
        if in_a_run {
            chat.tick();
        }
        let told = chat.released();
        assert!(told.contains("test_total") && told.contains("It comes of src/app.py"), "{told}");
        chat.write("src/limit.py", "BROKEN_limit = 1\n");
        chat.held("test_limit");
    }
}

#[test]
fn what_a_person_saves_while_the_agent_runs_tests_holds_nothing_and_stays_owed() {
    for (command, is_held) in [
        ("uv run pytest -x 2>&1 | tail -20", false),
        ("cd web && npm test", false),
        ("sleep 30", false),
        ("npx vitest run -u", true),
        ("UPDATE_EXPECT=1 cargo test", true),
        ("pytest && python generate.py", true),
        ("sed -i s/a/b/ pytest", true),
    ] {
        let shop = shop_with("x = 1\n");
        let chat = shop.trusted();
        chat.tool("Bash", json!({"command": command}));
        save(&shop, "src/app.py", "BROKEN_total = 1\n");
        chat.send("PostToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}}));
        let (holds, told) = drain(&chat);
        assert!((holds > 0) == is_held && told.contains("NOT DONE"), "{command}: {holds} {told}");
    }
}

#[test]
fn a_test_that_a_person_skips_meanwhile_is_not_the_agents() {
    let shop = shop_with("x = 1\n");
    let test = "def test_total():\n    assert total() == 1\n";
    shop.put("tests/test_a.py", test);
    let chat = shop.trusted();
    chat.write("src/limit.py", "LIMIT = 1\n");
    save(&shop, "tests/test_a.py", &format!("@pytest.mark.skip\n{test}"));
    chat.released();
}

#[test]
fn each_conversation_answers_for_its_own_files() {
    let shop = shop_with("x = 1\n");
    let (one, other) = (shop.trusted(), shop.chat());
    other.tool("Bash", json!({"command": "./long-report"}));
    other.write("src/limit.py", "LIMIT = 1\n");
    one.write("src/app.py", "BROKEN_total = 1\n");
    assert_has(&other.released(), "test_total");
    one.held("test_total");
}

#[test]
fn an_old_failure_costs_one_hold_in_all_and_hides_no_new_one() {
    let shop = shop_with("BROKEN_total = 1\n");
    let chat = shop.trusted();
    for (text, holds) in [("LIMIT = 1\n", 1), ("LIMIT = 2\n", 0), ("BROKEN_limit = 1\n", 3), ("LIMIT = 3\n", 0)] {
        chat.prompt("Change the limit");
        chat.write("src/limit.py", text);
        let (held, told) = drain(&chat);
        assert!(held == holds && told.contains("test_total"), "{text}: {held} {told}");
    }
    chat.prompt("Now make test_total pass");
    chat.write("src/app.py", "# fixed\nBROKEN_total = 1\n");
    assert_eq!(drain(&chat).0, 3);
}

#[test]
fn a_failing_test_goes_through_only_where_it_was_asked_for() {
    for (prompt, code, holds) in [
        ("Write a failing test for the cap", "x = 1\n", 0),
        ("Add the cap", "x = 1\n", 3),
        ("Write a failing test", "x = 2\n", 3),
    ] {
        let shop = shop_with("x = 1\n");
        let chat = shop.trusted();
        chat.prompt(prompt);
        chat.write("tests/test_cap.py", "def test_cap():\n    assert BROKEN_cap() == 10\n");
        chat.write("src/app.py", code);
        let (held, told) = drain(&chat);
        assert!(held == holds && told.contains("test_cap"), "{prompt}: {held} {told}");
    }
}

#[test]
fn a_turn_that_waits_is_not_held_until_the_work_comes_back() {
    let job = |kind: &str, command: &str| json!({"background_tasks": [{"id": "1", "type": kind, "status": "running", "command": command}]});
    let wake_up = |recurring: bool| json!({"session_crons": [{"id": "2", "recurring": recurring}]});
    let is_held = |chat: &crate::support::Chat, fields: &Value| chat.send("Stop", fields.clone()).refusal.is_some();
    for (fields, waits) in [
        (job("shell", "pytest"), true),
        (job("monitor", ""), true),
        (wake_up(false), true),
        (job("shell", "npm run dev"), false),
        (wake_up(true), false),
    ] {
        let shop = shop_with("x = 1\n");
        let chat = shop.trusted();
        chat.write("src/app.py", "BROKEN_total = 1\n");
        let answer = chat.send("Stop", fields.clone());
        assert_eq!(
            (answer.refusal.is_none(), answer.to_person.contains("so far, check `test` failed")),
            (waits, waits),
            "{fields}"
        );
        // A job that outlasts the next prompt is no longer what the turn waits for.
        chat.prompt("Go on");
        assert!(is_held(&chat, &fields), "{fields}");
    }
}

#[test]
fn a_headless_host_does_not_wait() {
    let shop = shop_with("x = 1\n");
    shop.set_env("CLAUDE_CODE_SESSION_ATTENDED", "0");
    let chat = shop.building();
    let fields = json!({"background_tasks": [{"id": "1", "type": "shell", "status": "running", "command": "pytest"}]});
    assert_has(&chat.send("Stop", fields).refusal.unwrap(), "Open tasks");
}

#[test]
fn a_push_is_denied_while_what_it_sends_fails() {
    let shop = shop_with("x = 1\n");
    shop.sh("git init -q --bare ../up.git && git remote add origin ../up.git && git push -qu origin main").ok();
    let chat = shop.trusted();
    chat.write("src/app.py", "BROKEN_total = 1\n");
    assert_has(&chat.shell("git commit -qam broken && git push -q").exits(126), "test_total");
    chat.shell("git commit -qam broken && git push -q --dry-run").ok();
    chat.write("src/app.py", "x = 2\n");
    chat.shell("git push -q").exits(126);
    chat.typed("waive checks it is a draft");
    chat.shell("git push -q").ok();
}

#[test]
fn a_clone_with_an_unfinished_list_is_told_of_it_and_not_held() {
    let shop = shop_with("x = 1\n");
    shop.put(TASKS_FILE, "status: active\n\n- [x] Add the endpoint\n- [ ] Show the status\n");
    shop.commit();
    let chat = shop.trusted();
    assert_has(&shop.chat().briefing.to_person, "refunds has 1 open task");
    chat.write("src/app.py", "x = 2\n");
    assert_eq!(chat.released(), "");
}

#[test]
fn a_known_failure_holds_only_the_turn_that_was_asked_to_fix_it() {
    let shop = shop_with_known_failures();
    let chat = shop.trusted();
    chat.write("src/limit.py", "LIMIT = 1\n");
    chat.released();
    chat.prompt("Fix the failing test test_total");
    chat.write("src/limit.py", "LIMIT = 2\n");
    chat.held("test_total");
    chat.write("src/app.py", "BROKEN_other = 1\n");
    chat.released();
    chat.prompt("Raise the limit");
    chat.write("src/limit.py", "BROKEN_limit = 3\n");
    chat.held("do not count: tests/test_a.py::test_other.");
}

#[test]
fn a_known_failure_that_was_asked_for_holds_a_run_too_until_it_is_fixed_or_waived() {
    for is_waived in [false, true] {
        let shop = shop_with_known_failures();
        let chat = shop.trusted();
        chat.prompt("Fix the failing test test_total");
        chat.shell("lockgate start total --workflow fix").ok();
        chat.write("src/limit.py", "LIMIT = 2\n");
        chat.write("tests/test_limit.py", "def test_limit():\n    assert LIMIT == 2\n");
        chat.held("test_total");
        if is_waived {
            shop.sh("lockgate waive test it can wait").ok();
        } else {
            chat.write("src/app.py", "BROKEN_other = 1\n");
        }
        assert_has(&chat.released(), "total is done");
    }
}

#[test]
fn an_advisory_tool_that_is_missing_is_named_once() {
    let shop = Shop::new();
    shop.put("lockgate.toml", "[checks]\ntest = 'true'\nlint = { run = 'no-such-linter', advisory = true }\n");
    let chat = shop.trusted();
    chat.write("src/limit.py", "LIMIT = 1\n");
    assert_has(&chat.released(), "no-such-linter");
    chat.prompt("Raise it");
    chat.write("src/limit.py", "LIMIT = 2\n");
    assert_eq!(chat.released(), "");
}

fn shop_with_known_failures() -> Shop {
    let shop = shop_with("BROKEN_total = BROKEN_other = 1\n");
    let known = "['tests/test_a.py::test_total', 'tests/test_a.py::test_other']";
    shop.put("lockgate.toml", &format!("[checks]\ntest = {{ run = 'sh check.sh', known_failures = {known} }}\n"));
    shop.commit();
    shop
}

#[test]
fn a_known_failure_that_was_fixed_holds_when_it_is_broken_again() {
    let shop = shop_with_known_failures();
    let chat = shop.trusted();
    chat.write("src/app.py", "BROKEN_other = 1\n");
    assert_has(&chat.released(), "take it off `known_failures` in lockgate.toml: tests/test_a.py::test_total.");
    for round in 2..4 {
        chat.prompt("Go on");
        chat.write("src/app.py", &format!("BROKEN_total = BROKEN_other = {round}\n"));
        chat.held("fails again with your change: tests/test_a.py::test_total.");
        chat.write("src/app.py", &format!("BROKEN_other = {round}\n"));
        assert_eq!(chat.released(), "");
    }
}

#[test]
fn a_known_failure_that_was_fixed_holds_a_run_ahead_of_its_review() {
    let shop = shop_with_known_failures();
    let chat = shop.trusted();
    chat.write("src/app.py", "BROKEN_other = 1\n");
    chat.released();
    chat.end();
    let chat = shop.building();
    chat.write("src/app.py", "BROKEN_total = BROKEN_other = 2\n");
    chat.tick();
    chat.held("fails again with your change");
}

#[test]
fn a_known_failure_that_comes_and_goes_costs_one_hold_in_all() {
    let shop = shop_with_known_failures();
    let chat = shop.trusted();
    for (round, (fails, holds, told)) in
        [(false, 0, "no longer failing"), (true, 1, "fails now"), (false, 0, ""), (true, 0, "")].into_iter().enumerate()
    {
        chat.prompt("Go on");
        chat.write("src/app.py", &format!("{} = {round}\n", if fails { "BROKEN_total" } else { "x" }));
        let (held, said) = drain(&chat);
        assert!(held == holds && said.contains(told) && said.is_empty() == told.is_empty(), "{round}: {held} {said}");
    }
}

#[test]
fn a_known_failure_that_a_person_brings_back_holds_nothing() {
    let shop = shop_with_known_failures();
    let chat = shop.trusted();
    chat.write("src/app.py", "BROKEN_other = 1\n");
    chat.released();
    save(&shop, "src/app.py", "BROKEN_total = BROKEN_other = 2\n");
    chat.prompt("Raise the limit");
    chat.write("src/limit.py", "LIMIT = 2\n");
    assert_eq!(chat.released(), "");
}

#[test]
fn the_critic_is_told_which_files_a_person_saved() {
    let shop = shop_with("x = 1\n");
    let chat = shop.building();
    chat.shell("echo 'LIMIT = 1' > src/limit.py").ok();
    save(&shop, "src/app.py", "x = 2\n");
    chat.tick();
    chat.held("It needs a review");
    let brief = chat.agent("lockgate:reviewer", "Review", "VERDICT: PASS");
    assert_has(&brief, "or ask to have it undone.\n  src/app.py\n\n");
}

#[test]
fn a_check_is_not_told_to_drop_its_colours_and_they_are_read_past() {
    let shop = Shop::new();
    shop.put("check.sh", "test -z \"$NO_COLOR\" || exit 1\nif grep -rq BROKEN src; then printf '\\033[31mFAILED\\033[0m test_total\\n'; exit 1; fi\n");
    shop.commit();
    let chat = shop.trusted();
    chat.write("src/app.py", "total = 2\n");
    assert_eq!(chat.released(), "");
    chat.write("src/app.py", "BROKEN = 1\n");
    chat.held("FAILED test_total");
}

#[test]
fn a_run_that_was_cleaned_away_is_not_taken_over() {
    let shop = Shop::new();
    shop.building().end();
    shop.sh("git clean -fdq").ok();
    let chat = shop.trusted();
    chat.write("src/app.py", "total = 2\n");
    assert_eq!(chat.released(), "");
}
