//! What only Copilot CLI does: holds that come back as prompts, subagents with ids of their own, and Claude Code's plugins.

use lockgate_testkit::{Caller, Host, end_to_end, say, shell, spawn, spawn_in_background, tool, write};
use serde_json::{Value, json};

use super::{RUBRIC, draft, open, set_up, state, ticked};
use crate::support::{BINARY, Shop, TASKS_FILE, assert_has, run};

/// The lines that the hook prints for `event`, in the conversation `one`.
fn send(shop: &Shop, name: &str, mut event: Value) -> Vec<Value> {
    (event["hook_event_name"], event["session_id"], event["cwd"]) = (json!(name), json!("one"), json!(shop.root));
    let printed = run(shop.command(BINARY, &shop.root).args(["hook", "copilot"]), &event.to_string()).ok();
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn prompt(shop: &Shop, text: &str) -> Vec<Value> {
    send(shop, "UserPromptSubmit", json!({"prompt": text}))
}

fn edit(shop: &Shop, path: &str, text: &str) {
    send(shop, "PreToolUse", json!({"tool_name": "Write", "tool_input": {"path": path, "file_text": text}}));
    shop.put(path, text);
}

/// Makes this the one event in the host's record of the conversation.
fn record(shop: &Shop, kind: &str, data: Value) {
    shop.put("../home/.copilot/session-state/one/events.jsonl", &format!("{{\"type\":\"{kind}\",\"data\":{data}}}\n"));
}

fn begun() -> Shop {
    let shop = Shop::new();
    shop.sh("lockgate trust").ok();
    send(&shop, "SessionStart", json!({"source": "new"}));
    prompt(&shop, "Go on");
    shop
}

#[test]
fn a_prompt_that_the_host_wrote_resets_no_bound_and_is_not_logged() {
    let other_hooks = "No, you forgot the OTHER hook's wish";
    let autopilots = "You have not yet marked the task as complete. No, you forgot OTHER things";
    for text in [other_hooks, autopilots, "<system_notification>\nNo, you forgot OTHER\n</system_notification>"] {
        let shop = begun();
        record(&shop, "hook.end", json!({"hookType": "agentStop", "output": {"reason": other_hooks}}));
        edit(&shop, "src/app.py", "BROKEN = 1\n");
        for _ in 0..3 {
            assert_eq!(send(&shop, "Stop", json!({})).last().unwrap()["decision"], "block");
            prompt(&shop, text);
        }
        let lines = send(&shop, "Stop", json!({}));
        assert!(lines.len() == 1 && lines[0]["type"] == "progress", "{lines:?}");
        assert_has(lines[0]["message"].as_str().unwrap(), "NOT DONE");
        shop.sh("grep -r OTHER ../data .git/lockgate").exits(1);
    }
}

#[test]
fn a_command_in_a_hold_a_schedule_or_a_subagents_prompt_is_not_the_persons() {
    let (shop, command) = (Shop::new(), "lockgate approve");
    shop.drafted().end();
    send(&shop, "SessionStart", json!({"source": "new"}));
    record(&shop, "hook.end", json!({"hookType": "agentStop", "output": {"reason": command}}));
    prompt(&shop, command);
    record(&shop, "session.schedule_created", json!({"prompt": command}));
    prompt(&shop, command);
    record(&shop, "session.start", json!({}));
    send(&shop, "UserPromptSubmit", json!({"prompt": command, "agent_id": "child", "parent_agent_id": "one"}));
    assert_eq!(shop.state("refunds"), "waiting spec");
    prompt(&shop, &format!("[[PLAN]] {command}"));
    assert_eq!(shop.state("refunds"), "working build");
}

#[test]
fn plan_mode_is_known_before_the_host_has_recorded_it() {
    let shop = Shop::new();
    shop.drafted().end();
    shop.sh("lockgate approve").ok();
    let changed = |time: &str| {
        let event = json!({"type": "session.mode_changed", "data": {"newMode": "interactive"}, "timestamp": time});
        shop.put("../home/.copilot/session-state/one/events.jsonl", &format!("{event}\n"));
    };
    send(&shop, "UserPromptSubmit", json!({"prompt": "[[PLAN]] Go on", "timestamp": "2026-01-02"}));
    send(&shop, "SessionStart", json!({"source": "new"}));
    for (time, is_held) in [("2026-01-01", false), ("2026-01-03", true)] {
        edit(&shop, "src/app.py", &format!("x = '{time}'\n"));
        changed(time);
        assert_eq!(send(&shop, "Stop", json!({})).iter().any(|line| line["decision"] == "block"), is_held);
    }
}

#[test]
fn a_verifier_at_work_is_not_replaced_and_its_verdict_counts() {
    let shop = begun();
    shop.put(".github/agents/maker.agent.md", "---\nverification:\n  - [checker]\n---\n");
    let input = |agent| json!({"agent_type": agent, "prompt": "scope=cart"});
    let spawn = |agent| send(&shop, "PreToolUse", json!({"tool_name": "Agent", "tool_input": input(agent)}));
    let of = |agent, name, said| {
        let fields =
            json!({"agent_id": agent, "agent_type": agent, "prompt": "scope=cart", "last_assistant_message": said});
        send(&shop, name, fields)
    };
    spawn("maker");
    of("maker", "UserPromptSubmit", "");
    of("maker", "SubagentStop", "Made.");
    // The first is cancelled before it starts.
    assert!(spawn("checker")[0]["modifiedArgs"].is_object() && spawn("checker")[0]["modifiedArgs"].is_object());
    of("checker", "UserPromptSubmit", "");
    assert_has(&spawn("checker")[0].to_string(), "checker is already at work");
    of("checker", "SubagentStop", "Result: REVISE");
    assert_has(&send(&shop, "Stop", json!({})).last().unwrap().to_string(), "The verdict is revise");
}

#[test]
fn a_background_subagent_is_waited_for_from_each_wake_until_it_ends_or_fails() {
    let shop = begun();
    edit(&shop, "src/app.py", "BROKEN = 1\n");
    let is_held = || send(&shop, "Stop", json!({})).iter().any(|line| line["decision"] == "block");
    let result = json!({"text_result_for_llm": "Agent started in background with agent_id: child"});
    send(&shop, "PostToolUse", json!({"tool_name": "Agent", "tool_result": result}));
    assert!(!is_held());
    let failed = json!({"type": "subagent.failed", "agentId": "child", "timestamp": "2026-01-01"});
    shop.put("../home/.copilot/session-state/one/events.jsonl", &format!("{failed}\n{}", "{}\n".repeat(2 << 20)));
    assert!(is_held());
    let wake = json!({"tool_name": "write_agent", "tool_input": {"agent_id": "child"}, "timestamp": "2026-01-02"});
    send(&shop, "PreToolUse", wake);
    assert!(!is_held());
    send(&shop, "SubagentStop", json!({"agent_id": "child"}));
    assert!(is_held());
}

#[test]
fn the_program_stays_for_hooks_that_are_switched_off() {
    let shop = Shop::new();
    shop.sh("lockgate setup copilot && lockgate setup gemini").ok();
    shop.put("../home/.copilot/settings.json", r#"{"disableAllHooks": true}"#);
    assert_has(&shop.sh("lockgate setup gemini --remove; ls ../data/bin").ok(), "origin.txt");
}

#[test]
fn the_person_is_told_when_the_host_will_pass_over_a_hold() {
    let shop = begun();
    for count in 1..=9 {
        // A person's prompt starts lockgate's own count again, and the host's goes on.
        prompt(&shop, "Go on");
        edit(&shop, "src/app.py", &format!("BROKEN = {count}\n"));
        let lines = send(&shop, "Stop", json!({"stop_hook_active": count > 1}));
        assert_eq!(lines.last().unwrap()["decision"], "block");
        assert_eq!(lines[0].to_string().contains("ends a turn after 8 holds"), count == 9, "{lines:?}");
    }
}

#[test]
fn the_briefing_after_a_compaction_comes_once_with_the_next_tool_call() {
    let shop = begun();
    shop.sh("COPILOT_AGENT_SESSION_ID=a-subagents lockgate start refunds").ok();
    assert_eq!(send(&shop, "PreCompact", json!({"trigger": "auto"})), [] as [Value; 0]);
    let call = || send(&shop, "PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}));
    assert_has(call()[0]["additionalContext"].as_str().unwrap(), "refunds");
    assert_eq!(call(), [] as [Value; 0]);
}

#[test]
fn a_critic_is_started_without_a_model_that_the_host_lacks() {
    for (model, first) in [("opus", Value::Null), ("gpt-9", json!("gpt-9"))] {
        let shop = Shop::new();
        shop.put("lockgate.toml", &format!("[review]\nmodel = \"{model}\"\n"));
        shop.sh("lockgate trust").ok();
        let input = json!({"agent_type": "lockgate-reviewer", "prompt": "Look", "model": "the-builders-choice"});
        let spawn = || send(&shop, "PreToolUse", json!({"tool_name": "Agent", "tool_input": input})).remove(0);
        let briefed = &spawn()["modifiedArgs"];
        assert_eq!(briefed["model"], first);
        send(&shop, "PostToolUseFailure", json!({"tool_name": "Agent", "tool_input": briefed}));
        assert_eq!(spawn()["modifiedArgs"]["model"], Value::Null);
    }
}

#[test]
fn a_patch_and_a_subagents_subagent_are_judged_and_a_critic_may_work_in_the_background() {
    end_to_end(BINARY, &[Host::Copilot], |sandbox| {
        set_up(sandbox, "");
        let mut chat = open(sandbox, Host::Copilot).args(&["--model=gpt-5.5"]);
        let patch = |path: &str, line: &str| {
            tool("apply_patch", json!(format!("*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\n")))
        };
        sandbox.model().subagent("the outer task", [spawn("general-purpose", "the inner task")]);
        sandbox.model().subagent("the inner task", [patch("src/deep.py", "BROKEN = 1")]);
        let script = [
            spawn("general-purpose", "the outer task"),
            say("Done."),
            shell("rm src/deep.py"),
            shell("lockgate start other"),
            patch("src/early.py", "x = 1"),
            shell("lockgate blocked stop"),
        ];
        let turn = chat.turn("Go", script);
        assert!(turn.model_saw("src/deep.py:BROKEN") && turn.model_saw("src/early.py may not be edited"), "{turn}");
        sandbox.lockgate(&["abandon"]).success();

        let mut chat = open(sandbox, Host::Copilot);
        draft(&mut chat);
        sandbox.model().subagent(RUBRIC, [say("Fine.").after(std::time::Duration::from_secs(3)), say("VERDICT: PASS")]);
        let review = spawn_in_background("lockgate-reviewer", "Review refunds");
        let script = [write("src/refund.py", "x = 1\n"), write(TASKS_FILE, &ticked()), say("Done."), review];
        let turn = chat.turn("lockgate approve", script);
        assert_eq!(turn.times_model_saw("Spawn the agent `lockgate-reviewer`"), 1, "{turn}");
        assert_eq!(turn.requests_of(Caller::Subagent)[0].tools, ["view", "grep", "glob"]);
        assert!(state(sandbox).starts_with("done"), "{turn}");
    });
}

#[test]
fn a_person_sees_answers_and_warnings_and_is_not_held_in_plan_mode() {
    end_to_end(BINARY, &[Host::Copilot], |sandbox| {
        set_up(sandbox, "");
        sandbox.model().main([write("src/app.py", "BROKEN = 1\n")]);
        let tui = open(sandbox, Host::Copilot).args(&["--interactive=Break it"]).tui();
        tui.wait_for("NOT DONE");
        tui.type_line("lockgate approve");
        tui.wait_for("No run is open");
        drop(tui);

        sandbox.write("src/app.py", "x = 1\n");
        let mut chat = open(sandbox, Host::Copilot);
        draft(&mut chat);
        sandbox.lockgate(&["approve"]).success();
        let turn = chat.permission_mode("plan").turn("Plan the rest", [shell("lockgate advance"), say("A plan.")]);
        assert!(turn.requests.len() == 2 && state(sandbox) == "working build", "{turn}");
    });
}

#[test]
fn claude_codes_plugin_denies_no_tool_and_says_what_to_do() {
    end_to_end(BINARY, &[Host::Copilot], |sandbox| {
        let plugin = concat!(env!("CARGO_MANIFEST_DIR"), "/../lockgate-hosts/plugin");
        let ask = || {
            sandbox.model().main([write("a.py", "x = 1\n")]);
            let said = sandbox.sh(&format!("rm -f a.py; copilot --allow-all-tools --plugin-dir '{plugin}' -p Go"));
            assert!(sandbox.exists("a.py"), "{said}");
            said.success().matches("lockgate setup copilot").count()
        };
        assert_eq!(ask(), 1);
        set_up(sandbox, "");
        assert_eq!(ask(), 0);
    });
}
