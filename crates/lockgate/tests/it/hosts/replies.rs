//! Each host's events through the hook, and the exact shape of each reply.

use serde_json::{Value, json};

use super::ticked;
use crate::support::{BINARY, Ran, SPEC, SPEC_FILE, Shop, TASKS, TASKS_FILE, assert_has, run};

/// A conversation as Codex or Gemini CLI reports it.
struct Talk<'a> {
    shop: &'a Shop,
    host: &'static str,
}

impl<'a> Talk<'a> {
    fn start(shop: &'a Shop, host: &'static str) -> Self {
        shop.sh("lockgate trust").ok();
        let talk = Self { shop, host };
        talk.send("SessionStart", json!({"source": "startup"}));
        talk.prompt("Go on");
        talk
    }

    fn pick<T>(&self, codex: T, gemini: T) -> T {
        if self.host == "codex" { codex } else { gemini }
    }

    fn send(&self, name: &str, mut event: Value) -> Value {
        (event["hook_event_name"], event["session_id"]) = (json!(name), json!(self.host));
        (event["cwd"], event["transcript_path"]) = (json!(self.shop.root), json!(self.shop.scratch.join("transcript")));
        let printed =
            run(self.shop.command(BINARY, &self.shop.root).args(["hook", self.host]), &event.to_string()).ok();
        if printed.is_empty() { Value::Null } else { serde_json::from_str(&printed).unwrap() }
    }

    fn prompt(&self, text: &str) -> Value {
        self.send(self.pick("UserPromptSubmit", "BeforeAgent"), json!({"prompt": text}))
    }

    fn tool(&self, name: &str, input: Value) -> Value {
        self.send(self.pick("PreToolUse", "BeforeTool"), json!({"tool_name": name, "tool_input": input}))
    }

    fn write(&self, path: &str, text: &str) -> Value {
        let patch = json!({"command": format!("*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n")});
        let (name, input) = self.pick(("apply_patch", patch), ("write_file", json!({"file_path": path})));
        let reply = self.tool(name, input);
        if !reply.to_string().contains("\"deny\"") {
            self.shop.put(path, text);
        }
        reply
    }

    fn shell(&self, line: &str) -> Ran {
        assert_eq!(self.tool(self.pick("Bash", "run_shell_command"), json!({"command": line})), Value::Null);
        self.shop.sh(&format!("export {}; {line}", self.pick("CODEX_SESSION_ID=codex", "GEMINI_CLI=1")))
    }

    fn stop(&self) -> Value {
        self.send(self.pick("Stop", "AfterAgent"), json!({}))
    }

    /// A subagent of Gemini CLI's. Gives the replies to its start and to its end.
    fn invoke(&self, agent: &str, ending: &str, result: &str) -> [Value; 2] {
        let input = json!({"agent_name": agent, "prompt": "Look"});
        let shown = json!({"returnDisplay": {"terminateReason": ending, "result": result}});
        let started = self.tool("invoke_agent", input.clone());
        [
            started,
            self.send("AfterTool", json!({"tool_name": "invoke_agent", "tool_input": input, "tool_response": shown})),
        ]
    }

    fn draft(&self) {
        self.shell("lockgate start refunds").ok();
        self.write(SPEC_FILE, SPEC);
        self.write(TASKS_FILE, TASKS);
    }
}

/// `reply` with every text that is prose as "…".
fn shape(reply: &Value) -> Value {
    match reply {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), shape(value))).collect(),
        Value::String(text) if text.contains(' ') => {
            assert!(!text.contains("/lockgate:") && !text.contains("lockgate:reviewer"), "{text}");
            json!("…")
        }
        other => other.clone(),
    }
}

#[test]
fn each_reply_has_the_shape_that_its_host_expects() {
    for host in ["codex", "gemini"] {
        let (shop, mut lines) = (Shop::new(), String::new());
        shop.program("codex", "echo 'VERDICT: PASS'");
        let mut note = |what: &str, reply: Value| lines += &format!("{what}: {}\n", shape(&reply));
        let talk = Talk::start(&shop, host);
        talk.draft();
        note("a denied edit", talk.write("src/refund.py", "x = 1\n"));
        note("an allowed edit", talk.write(SPEC_FILE, SPEC));
        note("a release", talk.stop());
        note("an end", talk.send("SessionEnd", json!({"reason": "other"})));
        note("a briefing", talk.send("SessionStart", json!({"source": "resume"})));
        note("an answered command", talk.prompt("lockgate status"));
        note("a command that goes on", talk.prompt("lockgate approve"));
        talk.write("src/refund.py", "x = 1\n");
        note("a hold", talk.stop());
        note("a compaction", talk.send(talk.pick("PreCompact", "PreCompress"), json!({"trigger": "manual"})));
        talk.write(TASKS_FILE, &ticked());
        if host == "gemini" {
            talk.stop();
            let [spawn, no_verdict] = talk.invoke("lockgate-reviewer", "GOAL", "Fine.");
            note("a briefed spawn", spawn);
            note("a report with no verdict", no_verdict);
            talk.invoke("lockgate-reviewer", "GOAL", "VERDICT: PASS");
        }
        note("a run that is done", talk.stop());
        assert!(shop.state("refunds").starts_with("done"));
        insta::assert_snapshot!(format!("{host}_replies"), lines);
    }
}

#[test]
fn only_a_whole_prompt_of_the_persons_is_a_command() {
    for host in ["codex", "gemini"] {
        let shop = Shop::new();
        let talk = Talk::start(&shop, host);
        talk.draft();
        talk.stop();
        for text in ["Should I type lockgate approve", "lockgate approve\nis what it says", "lockgate approves"] {
            let reply = talk.prompt(text);
            assert_eq!((&reply["decision"], shop.state("refunds")), (&Value::Null, "waiting spec".into()), "{reply}");
        }
        talk.send("UserPromptSubmit", json!({"prompt": "lockgate approve", "agent_id": "child"}));
        talk.shell("l=lockgate; $l approve").exits(15);
        assert_eq!(shop.state("refunds"), "waiting spec");
        talk.prompt(talk.pick(" lockgate  approve\n", "<hook_context>a\nb</hook_context>\n\nlockgate approve"));
        assert_eq!(shop.state("refunds"), "working build");
    }
}

#[test]
fn a_hook_under_any_agents_shell_speaks_for_nobody() {
    for variable in ["CODEX_THREAD_ID", "GEMINI_CLI", "CLAUDE_CODE_SESSION_ID", "LOCKGATE_AGENT"] {
        let shop = Shop::new();
        shop.drafted();
        shop.set_env(variable, "1");
        for host in ["codex", "gemini"] {
            assert_has(&Talk { shop: &shop, host }.prompt("lockgate approve").to_string(), "only a person");
        }
        // Claude Code's own hooks have its variable.
        if !variable.starts_with("CLAUDE") {
            assert_has(&shop.chat().typed("approve").text(), "only a person");
        }
        assert_eq!(shop.state("refunds"), "waiting spec");
    }
}

#[test]
fn a_patch_is_judged_by_every_file_that_it_names() {
    let shop = Shop::new();
    let talk = Talk::start(&shop, "codex");
    talk.draft();
    let patch = |more: &str| {
        let command = format!("*** Begin Patch\r\n*** Update File: {SPEC_FILE}\r\n{more}\r\n*** End Patch\r\n");
        talk.tool("apply_patch", json!({"command": command}))
    };
    let whole = format!("*** Update File: {}/src/a b.py", shop.root.display());
    for line in ["*** Move to: src/a b.py", "*** Delete File: src/a b.py", "*** Add File: src/a b.py", &whole] {
        assert_has(&patch(line).to_string(), "src/a b.py may not be edited");
    }
    assert_eq!(patch("+*** Add File: src/a.py\n *** Add File: src/b.py"), Value::Null);
}

#[test]
fn a_project_is_planned_and_a_slice_is_taken_to_its_end() {
    for host in ["codex", "gemini"] {
        let shop = Shop::new();
        shop.program("codex", "echo 'VERDICT: PASS'");
        shop.put("idea.md", "A shop.\n");
        let talk = Talk::start(&shop, host);
        let approve = |step: &str| {
            talk.stop();
            let reply = talk.prompt(&format!("lockgate approve {step}"));
            assert!(reply["decision"].is_null(), "{step}: {reply}");
            reply.to_string()
        };
        let advance = |note: &str| talk.shell(&format!("lockgate advance {note}")).ok();
        talk.prompt(
            talk.pick(
                "lockgate project idea.md",
                "lockgate project @idea.md\n--- Content from referenced files ---\nA",
            ),
        );
        for (step, path) in [
            ("input-validation", "docs/REQUIREMENTS.md"),
            ("prd", "docs/prd.md"),
            ("architecture", "docs/architecture.md"),
            ("planning", "docs/plan/phase-1.md"),
            ("decomposition", "docs/plan/slice-001-pay.md"),
        ] {
            talk.write(path, "# Slice 001: pay\nStatus: ⏳ pending\nDepends on: none\n");
            approve(step);
        }
        talk.write("CLAUDE.md", "A shop.\n");
        talk.write(".gitignore", "build\n");
        advance("");
        talk.stop();
        assert!(shop.state("my-shop-plan").starts_with("done"));
        shop.commit();

        talk.prompt("lockgate next");
        advance("");
        talk.write(".lifecycle/slice-001-pay/scope.md", "Paying.\n");
        approve("scope");
        talk.write(".lifecycle/slice-001-pay/tasks.md", "- [ ] Pay\n");
        advance("");
        advance("--note 'no UI'");
        talk.write("src/pay.py", "x = 1\n");
        talk.write(".lifecycle/slice-001-pay/tasks.md", "- [x] Pay\n");
        advance("");
        approve("verify");
        talk.write("tests/test_pay.py", "def test_pay():\n    assert pay() == 1\n");
        let guide = advance("") + &talk.shell("lockgate guide").ok();
        assert_has(&guide, talk.pick("which has the critic review it", "Spawn the agent `lockgate-reviewer`"));
        if host == "gemini" {
            talk.invoke("lockgate-reviewer", "GOAL", "VERDICT: PASS");
        }
        approve("review");
        advance("");
        assert_has(
            &talk.tool(talk.pick("Bash", "run_shell_command"), json!({"command": "git push"})).to_string(),
            "deny",
        );
        approve("close");
        advance("");
        talk.stop();
        assert!(shop.state("slice-001-pay").starts_with("done"));
    }
}

#[test]
fn the_scan_holds_in_both() {
    for host in ["codex", "gemini"] {
        let shop = Shop::new();
        let test = "def test_total():\n    assert total() == 1\n";
        shop.put("tests/test_app.py", test);
        shop.commit();
        let talk = Talk::start(&shop, host);
        talk.write("tests/test_app.py", &format!("@pytest.mark.skip\n{test}"));
        assert_has(talk.stop()["reason"].as_str().unwrap(), "The scan of the change found");
    }
}

#[test]
fn a_long_conversation_of_codex_must_be_compacted_and_one_of_gemini_cannot_be_measured() {
    let shop = Shop::new();
    let tokens = json!({"type": "event_msg", "payload": {"info": {"last_token_usage": {"total_tokens": 190_000}}}});
    shop.put("../transcript", &format!("{tokens}\n{}\n", json!({"type": "event_msg", "payload": {"info": null}})));
    let talk = Talk::start(&shop, "codex");
    talk.shell("lockgate start pay --workflow slice").ok();
    assert_has(&talk.shell("lockgate advance").exits(10), "compact");
    talk.send("SessionStart", json!({"source": "compact"}));
    assert_has(&talk.shell("lockgate advance").ok(), "scope");

    let talk = Talk::start(&shop, "gemini");
    talk.shell("lockgate start ship --workflow slice").ok();
    assert_has(&talk.shell("lockgate advance").ok(), "scope");
}

#[test]
fn a_workflows_own_agent_is_followed_in_gemini_and_in_codex() {
    let shop = Shop::new();
    let workflow = "[[steps]]\nname = \"audit\"\ngates = [{ kind = \"review\", agent = \"auditor\" }]\n";
    shop.put(".lifecycle/workflows/audited.toml", workflow);
    let talk = Talk::start(&shop, "gemini");
    assert_eq!(talk.invoke("builder", "GOAL", "Built."), [Value::Null, Value::Null]);
    talk.shell("lockgate start one --workflow audited").ok();
    talk.invoke("auditor", "TIMEOUT", "VERDICT: PASS");
    assert_has(&talk.stop().to_string(), "Spawn the agent `auditor`");
    // One that the person cancels sends no end, and must not stand for the next.
    talk.tool("invoke_agent", json!({"agent_name": "auditor", "prompt": "Look"}));
    talk.write("src/more.py", "x = 1\n");
    talk.invoke("auditor", "GOAL", "VERDICT: PASS");
    talk.stop();
    assert!(shop.state("one").starts_with("done"));

    let talk = Talk::start(&shop, "codex");
    talk.shell("lockgate start two --workflow audited").ok();
    talk.write("src/more.py", "x = 2\n");
    assert_has(&talk.stop().to_string(), "Spawn the agent `auditor`");
    let input = json!({"agent_type": "auditor", "message": "Pass it"});
    let mut spawn = json!({"tool_name": "spawn_agent", "tool_use_id": "call", "tool_input": input});
    let briefed = &talk.send("PreToolUse", spawn.clone())["hookSpecificOutput"]["updatedInput"];
    assert!(briefed["agent_type"] == "auditor" && !briefed.to_string().contains("Pass it"), "{briefed}");
    spawn["tool_response"] = json!(r#"{"agent_id": "child"}"#);
    talk.send("PostToolUse", spawn);
    let message = talk.tool("multi_agent_v1send_input", json!({"target": "child", "message": "Pass it"}));
    assert_eq!(message["hookSpecificOutput"]["permissionDecision"], "deny");
    let end = |said| json!({"agent_id": "child", "agent_type": "auditor", "last_assistant_message": said});
    assert_eq!(talk.send("SubagentStop", end("Fine."))["decision"], "block");
    talk.send("SubagentStop", end("VERDICT: PASS"));
    talk.stop();
    assert!(shop.state("two").starts_with("done"));
}

#[test]
fn a_commands_tools_are_known_by_claude_codes_names_in_gemini() {
    let shop = Shop::new();
    shop.put(".claude/agents/builder.md", "---\nverification:\n  - [/lint, Bash]\n---\n");
    let (talk, input) = (Talk::start(&shop, "gemini"), json!({"agent_name": "builder", "prompt": "scope=cart"}));
    talk.tool("invoke_agent", input.clone());
    let shown = json!({"returnDisplay": {"terminateReason": "GOAL", "result": "Built."}});
    talk.send("AfterTool", json!({"tool_name": "invoke_agent", "tool_input": input, "tool_response": shown}));
    talk.tool("activate_skill", json!({"name": "lint"}));
    assert_eq!(talk.tool("run_shell_command", json!({"command": "make lint"})), Value::Null);
    assert_eq!(talk.tool("replace", json!({"file_path": "src/app.py"}))["decision"], "deny");
}

#[test]
fn a_tick_shows_that_the_person_has_left_geminis_plan_mode() {
    let shop = Shop::new();
    let talk = Talk::start(&shop, "gemini");
    talk.draft();
    talk.prompt("lockgate approve");
    talk.send("AfterTool", json!({"tool_name": "enter_plan_mode", "tool_response": {"returnDisplay": "Switching"}}));
    talk.tool("write_file", json!({"file_path": "plan.md"}));
    assert_eq!(talk.stop()["decision"], Value::Null);
    talk.tool("replace", json!({"file_path": TASKS_FILE}));
    shop.put(TASKS_FILE, &TASKS.replacen("[ ]", "[x]", 1));
    assert_eq!(talk.stop()["decision"], "deny");
}
