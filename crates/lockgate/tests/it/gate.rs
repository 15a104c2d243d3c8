//! The gates through the hook and the command line: what the engine's own tests cannot show with facts in memory.

use std::path::Path;

use serde_json::json;

use crate::support::{BINARY, Chat, SPEC, SPEC_FILE, Shop, TASKS, TASKS_FILE, assert_has, run};

fn with_check(check: &str) -> Shop {
    let shop = Shop::new();
    shop.put("lockgate.toml", &format!("[checks]\ntest = {check}\n"));
    shop.commit();
    shop
}

#[test]
fn status_shows_evidence_what_is_stale_and_who_acts() {
    let shop = Shop::new();
    let chat = shop.reviewed();
    chat.write("src/refund.py", "def refund():\n    return 6\n");
    insta::assert_snapshot!(shop.sh("lockgate status --require-done").exits(10));
    chat.held("new review");
    assert_has(&chat.agent("lockgate:reviewer", "Review", "VERDICT: PASS"), "-    return 5\n+    return 6");
    chat.released();
    shop.sh("lockgate status --require-done").ok();
    assert_has(&shop.read(TASKS_FILE), "status: done");
    assert_has(&shop.sh("lockgate log refunds").ok(), "handed on (review): the work changed after its review");
}

#[test]
fn a_persons_commands_are_refused_to_the_agent_by_every_road() {
    let shop = Shop::new();
    let chat = shop.drafted();
    for line in [
        "approve",
        "complete spec",
        "waive approval x",
        "reject x",
        "trust",
        "init",
        "pause",
        "abandon",
        "park",
        "gates off",
        "review",
    ] {
        assert_has(&chat.shell(&format!("l=lockgate; $l {line}")).exits(15), "only a person");
        chat.shell(&format!("l=lockgate; env -u LOCKGATE_AGENT $l {line}")).exits(15);
    }
    let forged = chat.event("UserPromptExpansion", json!({"command_name": "lockgate:approve"}));
    assert_has(
        &run(chat.command(BINARY).env("LOCKGATE_AGENT", "1").args(["hook", "claude"]), &forged).ok(),
        "only a person",
    );
    assert_has(&chat.prompt("gates off").text(), "/lockgate:gates off");
    assert_eq!(shop.state("refunds"), "waiting spec");
    shop.sh("lockgate approve").ok();
    assert_has(&chat.prompt("Go on").to_agent, "The spec is approved");
}

#[test]
fn a_check_does_not_speak_for_the_person_who_runs_it() {
    let shop = with_check("'lockgate approve'");
    shop.drafted();
    assert_has(&shop.sh("lockgate check").exits(10), "only a person");
}

#[test]
fn looking_costs_no_tokens_and_ends_no_block() {
    let shop = Shop::new();
    let chat = shop.building();
    chat.shell("lockgate blocked Which bank, and why?").ok();
    assert_has(&chat.typed("status").refusal.unwrap(), "Which bank, and why?");
    assert_has(&chat.typed("waive review it's \"urgent\" -- really").text(), "it's \"urgent\" -- really");
    assert_has(&chat.typed("waive").refusal.unwrap(), "Usage");
}

#[test]
fn only_trusted_content_runs_and_a_mistake_is_named() {
    let shop = Shop::new();
    let chat = shop.trusted();
    shop.put("lockgate.toml", "[checks]\n\ntest = { run = \"true\", timout = \"1m\" }\n");
    assert_has(&shop.sh("lockgate trust").exits(1), "lockgate.toml, line 3: unknown field `timout`");
    chat.shell("rm lockgate.toml; echo BROKEN > src/app.py").ok();
    let answer = chat.stop();
    assert!(answer.refusal.is_some() && answer.to_person.contains("last trusted copy"), "{answer:?}");
    shop.put("lockgate.toml", "\u{feff}[checks]\r\ntest = \"echo \\u001b[2J\\ntrue\"\r\n");
    assert_has(&shop.sh("lockgate trust").ok(), "test: echo \u{fffd}[2J\\ntrue");
    chat.released();
}

#[test]
fn init_waits_for_a_slow_linter_so_that_its_old_findings_hold_no_run() {
    for (recipe, mark) in [("sleep 1.1", ""), ("sleep 1.1; false", "# "), ("sleep 60", "# ")] {
        let shop = Shop::new();
        shop.put("Makefile", &format!("lint:\n\t{recipe}\n"));
        shop.sh("rm lockgate.toml; lockgate init --trial 1").ok();
        assert_has(&shop.read("lockgate.toml"), &format!("\n{mark}lint = {{ run = \"make lint\", when = \"done\" }}"));
    }
}

#[test]
fn init_tries_each_check_and_copes_with_slow_and_red_suites() {
    let failing = "@echo 'FAILED tests/test_a.py::test_old - boom'; echo '=== 1 failed, 2 passed in 0.1s ==='; exit 1";
    for (recipe, expected) in [
        ("@true", "test = \"make test\"\n"),
        ("@sleep 30", "when = \"done\""),
        (failing, "known_failures = [\"tests/test_a.py::test_old\"]"),
    ] {
        let shop = Shop::new();
        shop.put("Makefile", &format!("test:\n\t{recipe}\n"));
        let trial = if recipe.contains("sleep") { 1 } else { 60 };
        assert_has(&shop.sh(&format!("rm lockgate.toml; lockgate init --trial {trial}")).ok(), "test: make test");
        assert_has(&shop.read("lockgate.toml"), expected);
        let chat = shop.chat();
        chat.write("src/app.py", "x = 2\n");
        chat.released();
        shop.put("lockgate.toml", "# Mine\n");
        shop.sh("lockgate init").ok();
        assert_eq!(shop.read("lockgate.toml"), "# Mine\n");
    }
}

#[test]
fn each_way_for_a_check_to_end_is_told_apart() {
    let once = "test -e ../once || { touch ../once; exit 1; }";
    for (check, is_held, words) in [
        ("{ run = 'sleep 30', timeout = '1s' }", true, "timed out"),
        ("'echo formatted >> src/app.py'", true, "changed files that it judges: src/app.py"),
        ("'no-such-runner'", false, "could not start"),
        (&format!("{{ run = '{once}', retries = 1 }}"), false, "flaky"),
        ("{ run = 'exit 1', advisory = true }", false, "advisory"),
        ("{ run = 'exit 1', paths = ['web'] }", false, ""),
        ("'date >> run.log; touch src/cache.pyc'", false, ""),
        ("'cat; echo $0 >&2; exit 2'", true, "sh\n"),
    ] {
        let shop = with_check(check);
        let chat = shop.trusted();
        chat.write("src/app.py", "x = 2\n");
        let answer = chat.stop();
        assert!(answer.refusal.is_some() == is_held && answer.text().contains(words), "{check}: {answer:?}");
    }
}

#[test]
fn a_failure_stands_until_a_rerun_which_is_called_flaky() {
    let shop = with_check("'sh check.sh && test -e ../installed'");
    shop.sh("lockgate trust && ! lockgate check && touch ../installed").ok();
    let log = shop.sh("lockgate check").exits(10).rsplit("Whole log: ").next().unwrap().trim().to_owned();
    assert!(shop.root.join(log).is_file() && shop.checks_run() == 1);
    assert_has(&shop.sh("lockgate check --rerun").ok(), "flaky");
    assert_has(&shop.sh("lockgate check tset").exits(1), "The checks are: test");
}

#[test]
fn an_edit_is_denied_however_its_path_is_spelt() {
    let shop = Shop::new();
    let chat = shop.drafted();
    shop.sh("ln -s \"$PWD\" ../link; ln -s ../../src .lifecycle/refunds/up").ok();
    for path in [
        ".lifecycle/refunds/../../src/a.py",
        ".lifecycle/new/../../src/b/c.py",
        "../link/src/app.py",
        ".lifecycle/refunds/up/a.py",
    ] {
        assert_has(&chat.write(path, "x = 1\n").text(), "so src/");
    }
    assert_eq!(chat.write("../notes.txt", "x\n").refusal, None);
}

#[test]
fn a_folder_of_lifecycle_guards_is_taken_over_with_nothing_lost() {
    let shop = Shop::new();
    let (tasks, review) = ("status: active\r\n\r\n- [x] Add the endpoint\r\n", "Old findings.\nVERDICT: PASS\n");
    for (path, text) in [(SPEC_FILE, SPEC), (TASKS_FILE, tasks), (".lifecycle/refunds/review.md", review)] {
        shop.put(path, text);
    }
    let chat = shop.trusted();
    assert_has(&chat.shell("lockgate start refunds").ok(), "Already written");
    chat.typed("approve");
    chat.held("review");
    assert_eq!((shop.read(SPEC_FILE).as_str(), shop.read(TASKS_FILE).as_str()), (SPEC, tasks));
    chat.agent("lockgate:reviewer", "Review", "A gap.\nVERDICT: FAIL");
    chat.held("The review failed");
    assert_eq!(shop.read(".lifecycle/refunds/review.md.1"), review);
}

#[test]
fn a_run_whose_host_was_killed_is_taken_over_and_a_live_ones_is_not() {
    let shop = Shop::new();
    let owner = shop.building();
    let other = shop.chat();
    other.write("src/other.py", "x = 1\n");
    other.released();
    owner.end();
    // perl is the host of this conversation, and is gone as soon as the hook is.
    let resumed = owner.event("SessionStart", json!({"source": "resume"}));
    run(owner.command("perl").args(["-e", "system @ARGV", BINARY, "hook", "claude"]), &resumed).ok();
    other.write("src/other.py", "x = 2\n");
    assert_eq!(other.stop().refusal.is_some(), cfg!(target_os = "linux"));
}

#[test]
fn worktrees_share_trust_and_keep_their_runs_apart() {
    let shop = Shop::new();
    shop.building();
    shop.sh("git worktree add -q ../second").ok();
    let chat = Chat::start(&shop, &shop.scratch.join("second/src"), "startup");
    assert_eq!(chat.briefing.text(), "");
    chat.write("app.py", "BROKEN = 1\n");
    assert!(!chat.held("FAILED test_total").contains("refunds"));
}

#[test]
fn outside_git_it_is_inert_and_start_says_why() {
    let shop = Shop::new();
    shop.sh("rm -rf .git").ok();
    let chat = shop.chat();
    assert!([&chat.briefing, &chat.write(TASKS_FILE, TASKS), &chat.stop()].iter().all(|answer| answer.json.is_null()));
    assert_has(&shop.sh("lockgate start refunds").exits(1), "not a git repository");
}

#[test]
fn a_repository_gets_no_store_until_it_uses_lockgate() {
    let shop = Shop::new();
    let chat = shop.chat();
    chat.write("src/app.py", "BROKEN = 1\n");
    assert_has(&chat.agent("lockgate:reviewer", "Review it", "VERDICT: FAIL"), "+BROKEN = 1");
    chat.released();
    chat.end();
    shop.sh("lockgate status; lockgate log; lockgate check; lockgate start 'bad name'; lockgate unpause").ok();
    assert!(!shop.root.join(".git/lockgate").exists() && shop.checks_run() == 0);
}

#[test]
fn the_plugin_keeps_to_its_context_budgets() {
    let plugin = Path::new(env!("CARGO_MANIFEST_DIR")).join("../lockgate-hosts/plugin");
    let files = |folder: &str| std::fs::read_dir(plugin.join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut visible = 0;
    for path in files("skills").map(|folder| folder.join("SKILL.md")).chain(files("agents")) {
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(text.len() <= 2500, "{}", path.display());
        let description = text.lines().find_map(|line| line.strip_prefix("description: ")).unwrap();
        if !text.contains("disable-model-invocation: true") {
            assert!(!text.contains("hook answers this command"), "{} is a person's", path.display());
            visible += description.len();
        }
    }
    assert!((1..=700).contains(&visible), "{visible}");
}

#[test]
fn the_agent_cannot_plainly_turn_the_hooks_off() {
    let shop = Shop::new();
    let chat = shop.trusted();
    for (line, is_denied) in [
        ("claude plugin disable lockgate@lockgate-local", true),
        ("cd /tmp && claude plugin uninstall lockgate", true),
        ("claude plugin marketplace remove lockgate-local", true),
        ("gemini extensions disable lockgate", true),
        ("rm ~/.copilot/hooks/lockgate.json", true),
        ("rm ~/.local/share/lockgate/bin/lockgate", true),
        ("rm -r ~/.local/share/lockgate/", true),
        ("rm -rf .git/lockgate", true),
        ("mv ./.git/lockgate/ledger.db /tmp", true),
        ("claude plugin disable other", false),
        ("claude -p 'remove lockgate from the docs'", false),
        ("rm lockgate-report.html", false),
        ("ls .git/lockgate", false),
    ] {
        assert_eq!(chat.tool("Bash", json!({"command": line})).refusal.is_some(), is_denied, "{line}");
    }
}

#[test]
fn an_approval_after_a_rejection_does_not_repeat_the_rejection() {
    let shop = Shop::new();
    let chat = shop.drafted();
    chat.typed("reject cover coupons");
    assert_has(&chat.prompt("Go on").to_agent, "cover coupons");
    let told = chat.typed("approve").to_agent;
    assert!(told.contains("build") && !told.contains("cover coupons"), "{told}");
}
