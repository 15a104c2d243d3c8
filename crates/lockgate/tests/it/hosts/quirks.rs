//! Where a host does not do what its events suggest: old versions, models' names, plan mode, and GitHub Actions.

use lockgate_testkit::{Caller, Host, end_to_end, json, say, shell, spawn, tool, write};

use super::{RUBRIC, draft, open, set_up, state, ticked};
use crate::support::{BINARY, Shop, TASKS_FILE, assert_has, run};

#[test]
fn setup_leaves_an_old_host_alone_and_doctor_names_it() {
    for (host, old, oldest) in [
        ("claude", "2.1.168 (Claude Code)", "2.1.169"),
        ("codex", "codex-cli 0.99.0", "0.145.0"),
        ("gemini", "0.39.1", "0.40.0"),
        ("copilot", "GitHub Copilot CLI 1.0.99.", "1.0.100"),
    ] {
        let shop = Shop::new();
        shop.program(host, &format!("echo '{old}'"));
        let why = format!("is too old; lockgate needs {oldest} or later");
        assert_has(&shop.sh("lockgate setup").exits(1), &why);
        assert_eq!(shop.sh("cd ..; mkdir -p data; find home data -type f ! -name .gitconfig").ok(), "");
        assert_has(&shop.sh("lockgate doctor").exits(10), &why);
        shop.sh("lockgate setup --remove").ok();
        shop.program(host, &format!("echo '{oldest}'"));
        shop.sh("lockgate setup").ok();
        assert_has(&shop.sh("lockgate doctor").ok(), &format!("OK version {host} — {oldest}"));
    }
}

#[test]
fn setup_and_doctor_name_an_old_git() {
    let shop = Shop::new();
    shop.program("git", "test \"$1\" = --version || exit 129; echo 'git version 2.27.0'");
    let why = "git 2.27.0 is too old; lockgate needs 2.30.0 or later";
    assert_has(&shop.sh("lockgate setup codex").exits(1), why);
    assert_has(&shop.sh("lockgate doctor").exits(10), why);
    shop.sh("test ! -e ~/.codex").ok();
}

#[test]
fn a_claude_code_that_drops_a_hooks_arguments_blocks_nothing() {
    let shop = Shop::new();
    let bare = |name: &str| {
        let event = json!({"hook_event_name": name}).to_string();
        run(shop.command(BINARY, &shop.root).env("CLAUDE_PLUGIN_ROOT", "/plugin"), &event).ok()
    };
    assert_has(&bare("SessionStart"), "this Claude Code is too old. Update it to 2.1.169");
    assert_eq!(bare("UserPromptSubmit"), "");
    assert_has(&shop.sh("lockgate").exits(2), "Usage");
}

#[test]
fn any_name_of_a_model_becomes_one_that_the_agent_tool_takes() {
    for (model, alias) in [("us.anthropic.claude-sonnet-4-5-v1:0", "sonnet"), ("Haiku", "haiku"), ("gpt-6", "sonnet")] {
        let shop = Shop::new();
        shop.put("lockgate.toml", &format!("[review]\nmodel = \"{model}\"\n"));
        let answer = shop.trusted().tool("Agent", json!({"subagent_type": "lockgate:reviewer", "prompt": "Look"}));
        assert_eq!(answer.json["hookSpecificOutput"]["updatedInput"]["model"], alias);
    }
}

#[test]
fn claude_starts_a_critic_whose_model_has_its_full_id() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        set_up(sandbox, "[review]\nmodel = \"claude-haiku-4-5-20251001\"\n");
        let mut chat = open(sandbox, Host::Claude);
        draft(&mut chat);
        sandbox.model().subagent(RUBRIC, [say("VERDICT: PASS")]);
        let review = spawn("lockgate:reviewer", "Review refunds");
        let turn = chat.turn("/lockgate:approve", [write("src/a.py", "x = 1\n"), write(TASKS_FILE, &ticked()), review]);
        assert_has(&turn.requests_of(Caller::Subagent).first().unwrap_or_else(|| panic!("{turn}")).model, "haiku");
        assert!(state(sandbox).starts_with("done"), "{turn}");
    });
}

#[test]
fn claudes_verdict_is_found_under_its_verbose_setting() {
    end_to_end(BINARY, &[Host::Claude, Host::Codex], |sandbox| {
        set_up(sandbox, "[review]\ncli = \"claude\"\n");
        for file in [".claude/settings.json", ".claude.json"].map(|file| sandbox.home().join(file)) {
            let mut settings: serde_json::Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
            settings["verbose"] = json!(true);
            sandbox.write(&file, &settings.to_string());
        }
        assert!(sandbox.sh("claude -p --safe-mode --output-format json Hello").success().starts_with('['));
        let mut chat = open(sandbox, Host::Codex);
        draft(&mut chat);
        sandbox.model().headless(RUBRIC, [say("VERDICT: PASS")]);
        let turn = chat.turn("lockgate approve", [write("src/a.py", "x = 1\n"), write(TASKS_FILE, &ticked())]);
        assert!(state(sandbox).starts_with("done"), "{turn}");
    });
}

#[test]
fn under_github_actions_gemini_is_held_only_for_a_failure_that_is_its_own() {
    end_to_end(BINARY, &[Host::Gemini], |sandbox| {
        for (name, value) in [("GITHUB_SHA", "1234"), ("GITHUB_ENV", "env-file"), ("DATABASE_URL", "shop.db")] {
            sandbox.set_env(name, value);
        }
        set_up(sandbox, "with_database = 'test -n \"$DATABASE_URL\"'\n");
        sandbox.lockgate(&["check"]).success();
        let script = [write("src/app.py", "BROKEN = 1\n"), say("Done."), write("src/app.py", "x = 1\n")];
        let turn = open(sandbox, Host::Gemini).turn("Change it", script);
        assert!(turn.times_model_saw("is not done") == 1 && turn.model_saw("src/app.py:BROKEN"), "{turn}");
        assert!(turn.person_saw("Gemini CLI keeps the environment from checks"), "{turn}");
        sandbox.lockgate(&["check"]).success();
    });
}

#[test]
fn gemini_is_not_held_for_tasks_while_it_plans() {
    end_to_end(BINARY, &[Host::Gemini], |sandbox| {
        set_up(sandbox, "");
        let mut chat = open(sandbox, Host::Gemini);
        draft(&mut chat);
        let enter = || tool("enter_plan_mode", json!({"reason": "It is hard"}));
        let turn = chat.turn("lockgate approve", [write("src/a.py", "x = 1\n"), enter(), say("What do you think?")]);
        assert!(turn.results.iter().all(|it| !it.failed) && !turn.model_saw("is not done"), "{turn}");

        let leave = tool("exit_plan_mode", json!({"plan_filename": "plan.md"}));
        let script = [write("src/b.py", "x = 1\n"), enter(), write("plan.md", "# Plan\nBuild it.\n"), leave];
        let turn = chat.turn("Go on", script);
        assert!(turn.model_saw("Plan approved") && turn.model_saw("is not done"), "{turn}");
    });
}

#[test]
fn codex_is_not_held_for_tasks_in_plan_mode() {
    end_to_end(BINARY, &[Host::Codex], |sandbox| {
        set_up(sandbox, "");
        draft(&mut open(sandbox, Host::Codex));
        sandbox.lockgate(&["approve"]).success();
        let tui = sandbox.conversation(Host::Codex).tui();
        tui.choose("Trust all and continue");
        tui.choose("Use existing model");
        tui.wait_for("Ask Codex");
        tui.type_line("/plan");
        tui.wait_for("Plan mode");
        sandbox.model().main([shell("lockgate advance"), say("Here is a plan.")]);
        tui.type_line("lockgate resume refunds");
        tui.wait_for("Here is a plan.");
        // The answer to this comes only once the turn has ended.
        tui.type_line("lockgate status");
        tui.wait_for("Blocked by hook");
        assert!(!sandbox.model().requests().iter().any(|it| it.text.contains("is not done")), "{}", tui.screen());
    });
}
