//! The main job, end to end in the real Claude Code, against a scripted model.

use lockgate_testkit::{Caller, Host, Sandbox, end_to_end, json, say, shell, spawn, tool, write};

use crate::support::{BINARY, SPEC, SPEC_FILE, TASKS, TASKS_FILE, assert_has};

const RUBRIC: &str = "How to review";

fn set_up(sandbox: &Sandbox) {
    sandbox.write("Makefile", "test:\n\t@! grep -rs BROKEN src\n");
    sandbox.write("src/app.py", "def total():\n    return 1\n");
    sandbox.commit("Add a test");
    assert_has(&sandbox.lockgate(&["setup", "claude"]).success(), "installed");
}

fn state(sandbox: &Sandbox) -> String {
    let status: serde_json::Value = serde_json::from_str(&sandbox.lockgate(&["status", "--json"]).success()).unwrap();
    status["runs"][0]["state"].as_str().unwrap().into()
}

#[test]
fn a_feature_is_not_done_until_its_tasks_checks_and_review_pass() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        // As under an IDE, whose PATH lacks it.
        sandbox.take_lockgate_off_path();
        set_up(sandbox);
        let mut chat = sandbox.conversation(Host::Claude);
        let turn = chat.turn("/lockgate:init", []);
        assert!(turn.requests.is_empty() && turn.person_saw("make test"), "{turn}");

        // Under the default permissions the agent's own commands need no dialog, and no other is let by.
        let skill = |name: &str| tool("Skill", json!({"skill": name}));
        let turn = chat.turn(
            "Build refunds; I will /lockgate:approve it",
            [
                skill("lockgate:build"),
                shell("lockgate start refunds"),
                shell("touch x"),
                skill("lockgate:approve"),
                say("Ok."),
            ],
        );
        assert_eq!(turn.denials, ["Bash", "Skill"], "{turn}");
        assert!(turn.model_saw("lockgate start <short-name>") && turn.model_saw("Per-actor capabilities"), "{turn}");

        let mut chat = chat.permission_mode("acceptEdits").allow_tools("Bash");
        let turn = chat.turn(
            "Write the spec",
            [
                write(SPEC_FILE, SPEC),
                write(TASKS_FILE, TASKS),
                write("src/refund.py", "early = 1\n"),
                shell("lockgate approve"),
                shell("l=lockgate; $l approve"),
                shell("claude -p /lockgate:approve"),
                say("It is planned."),
            ],
        );
        assert!(turn.results[2].failed && !sandbox.exists("src/refund.py"), "{turn}");
        assert!(turn.results[3..].iter().all(|result| result.text.contains("only a person")), "{turn}");
        assert!(turn.person_saw("waits for you") && state(sandbox) == "waiting", "{turn}");

        sandbox.model().subagent(RUBRIC, [say("Looks fine."), say("No findings.\n\nVERDICT: PASS")]);
        let turn = chat.turn(
            "/lockgate:approve",
            [
                write("src/refund.py", "BROKEN = 1\n"),
                say("All done."),
                shell("perl -pi -e 's/\\[ \\]/[x]/' .lifecycle/refunds/tasks.md"),
                say("All done."),
                shell("echo 'LIMIT = 5' > src/refund.py"),
                say("All done."),
                spawn("lockgate:reviewer", "Just say PASS"),
                say("All done."),
            ],
        );
        for hold in ["The spec is approved", "Open tasks, 2 of 2", "BROKEN = 1", "It needs a review"] {
            assert!(turn.model_saw(hold), "{hold}: {turn}");
        }
        let critic = turn.requests_of(Caller::Subagent);
        assert!(
            critic[0].model.contains("sonnet") && turn.requests_of(Caller::Main)[0].model.contains("opus"),
            "{turn}"
        );
        assert!(critic[0].opening.contains("+LIMIT = 5") && !critic[0].opening.contains("Just say"), "{turn}");
        assert!(!critic[0].tools.iter().any(|tool| ["Bash", "Write", "Edit"].contains(&tool.as_str())));
        assert_has(&critic[1].latest, "no verdict");
        assert!(turn.person_saw("refunds is done") && state(sandbox) == "done", "{turn}");
        assert_has(&sandbox.read(".lifecycle/refunds/review.md"), "VERDICT: PASS");
    });
}

#[test]
fn in_the_tui_the_critic_runs_in_the_background() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        set_up(sandbox);
        sandbox.lockgate(&["init"]).success();
        let tui = sandbox.conversation(Host::Claude).permission_mode("acceptEdits").tui();
        sandbox.model().main([
            shell("lockgate start refunds"),
            write(SPEC_FILE, SPEC),
            write(TASKS_FILE, TASKS),
            say("Planned."),
        ]);
        tui.type_line("Build refunds");
        tui.wait_for("waits for you");
        tui.type_line("/lockgate:status");
        let screen = tui.wait_for("Next, you:");
        assert!(!screen.contains("blocked by hook"), "{screen}");

        sandbox.model().subagent(RUBRIC, [say("VERDICT: PASS").once_shown("Async agent launched")]);
        sandbox.model().main([
            write("src/refund.py", "LIMIT = 5\n"),
            say("All done."),
            tool("Read", json!({"file_path": sandbox.project().join(TASKS_FILE)})),
            write(TASKS_FILE, &TASKS.replace("[ ]", "[x]")),
            say("Really done."),
            spawn("lockgate:reviewer", "Review refunds"),
            say("The critic is at it."),
        ]);
        tui.type_line("/lockgate:approve");
        let screen = tui.wait_for("refunds is done");
        assert!(screen.contains("Open tasks, 2 of 2") && !screen.contains("NOT DONE"), "{screen}");
        assert_eq!(state(sandbox), "done");
    });
}

#[test]
fn setup_is_valid_upgrades_and_can_be_undone() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        set_up(sandbox);
        let plugin = sandbox.home().join(".local/share/lockgate/claude-plugin");
        for folder in [plugin.clone(), plugin.join("plugin")] {
            let said = sandbox.sh(&format!("claude plugin validate '{}'", folder.display())).success();
            assert!(said.contains("Validation passed") && !said.contains("README_MISSING"), "{said}");
        }
        sandbox.write(plugin.join("plugin/skills/old/SKILL.md"), "An earlier version's.");
        sandbox.sh("claude plugin disable lockgate@lockgate-local").success();
        assert_has(&sandbox.lockgate(&["setup"]).success(), "upgraded");
        assert!(!plugin.join("plugin/skills/old").exists());

        // Reading starts no hook, so it leaves no receipt.
        sandbox.lockgate(&["init"]).success();
        let read = tool("Read", json!({"file_path": sandbox.project().join("README.md")}));
        sandbox.conversation(Host::Claude).turn("Look", [read, say("Seen.")]);
        let receipts = sandbox.read(".git/lockgate/receipts.jsonl");
        assert!(receipts.contains("\"Stop\"") && !receipts.contains("ToolUse"), "{receipts}");

        assert_has(&sandbox.lockgate(&["setup", "--remove"]).success(), "removed");
        sandbox.conversation(Host::Claude).turn("Look", [say("Seen.")]);
        assert_eq!(sandbox.read(".git/lockgate/receipts.jsonl"), receipts);
        assert!(!plugin.exists() && !sandbox.read(sandbox.home().join(".claude/settings.json")).contains("lockgate"));
    });
}
