//! The harness against the real hosts, with shell scripts for hooks and `echo` for lockgate.
#![cfg(unix)]

use lockgate_testkit::*;

const ECHO: &str = "/bin/echo";

/// Gives Claude Code a hook that runs `script`.
fn hook(sandbox: &Sandbox, events: &[&str], script: &str) {
    let path = sandbox.bin().join("hook");
    sandbox.write(&path, &format!("#!/bin/sh\n{script}\n"));
    let entry = json!([{"hooks": [{"type": "command", "command": path, "args": []}]}]);
    let hooks: serde_json::Map<_, _> = events.iter().map(|&event| (event.to_owned(), entry.clone())).collect();
    sandbox.write(sandbox.home().join(".claude/settings.json"), &json!({"hooks": hooks}).to_string());
}

/// The same script means the same in every host.
fn plays_a_script(sandbox: &Sandbox, mut chat: Conversation, agent: &str) {
    sandbox.model().subagent("count the files", [say("There are two.")]);
    let script = [
        shell("lockgate on the path"),
        shell("exit 3"),
        together([write("src/a.txt", "one\n"), write("README.md", "two\n")]),
        spawn(agent, "count the files"),
        say("Finished."),
    ];
    let turn = chat.turn("first prompt", script);
    assert!(turn.results[0].text.contains("on the path"), "{turn}");
    let failed: Vec<bool> = turn.results[..5].iter().map(|result| result.failed).collect();
    assert_eq!(failed, [false, true, false, false, false], "{turn}");
    assert_eq!([sandbox.read("src/a.txt"), sandbox.read("README.md")], ["one\n", "two\n"]);
    assert!(turn.model_saw("There are two.") && turn.unused == 0, "{turn}");

    let turn = chat.turn("second prompt", []);
    assert!(turn.requests[0].text.contains("first prompt") && !turn.model_saw("first prompt"), "{turn}");
    assert!(turn.model_saw("second prompt") && turn.results.is_empty(), "{turn}");
}

#[test]
fn claude_plays_a_script() {
    end_to_end(ECHO, &[Host::Claude], |sandbox| {
        let chat = sandbox.conversation(Host::Claude).permission_mode("acceptEdits").allow_tools("Bash");
        plays_a_script(sandbox, chat, "general-purpose");
    });
}

#[test]
fn codex_plays_a_script() {
    end_to_end(ECHO, &[Host::Codex], |sandbox| {
        plays_a_script(sandbox, sandbox.conversation(Host::Codex), "default");
    });
}

#[test]
fn gemini_plays_a_script() {
    end_to_end(ECHO, &[Host::Gemini], |sandbox| {
        let agent = "---\nname: counter\ndescription: Counts\n---\nYou count.\n";
        sandbox.write(sandbox.home().join(".gemini/agents/counter.md"), agent);
        plays_a_script(sandbox, sandbox.conversation(Host::Gemini).permission_mode("yolo"), "counter");
    });
}

#[test]
fn copilot_plays_a_script() {
    end_to_end(ECHO, &[Host::Copilot], |sandbox| {
        plays_a_script(sandbox, sandbox.conversation(Host::Copilot).args(&["--allow-all-tools"]), "general-purpose");
    });
}

#[test]
fn a_turn_reports_denials_messages_and_a_judge() {
    end_to_end(ECHO, &[Host::Claude], |sandbox| {
        let judge = r#"echo 'Is it good?' | claude -p --safe-mode --tools '' --no-session-persistence \
            --system-prompt 'You judge.' --json-schema '{"type":"object"}' --output-format json > judged.json
            echo '{"systemMessage": "for the person"}'"#;
        hook(sandbox, &["Stop"], judge);
        sandbox.model().headless("You judge.", [answer(json!({"good": true}))]);
        let turn = sandbox.conversation(Host::Claude).turn("go", [write("a.txt", "one\n")]);
        assert_eq!(turn.denials, ["Write"], "{turn}");
        assert!(turn.person_saw("for the person") && !turn.model_saw("for the person"), "{turn}");
        assert!(turn.requests_of(Caller::Headless)[0].opening.contains("Is it good?"), "{turn}");
        assert!(sandbox.read("judged.json").contains(r#""structured_output":{"good":true}"#));
    });
}

#[test]
fn a_conversation_survives_compaction_and_a_kill() {
    end_to_end(ECHO, &[Host::Claude], |sandbox| {
        hook(sandbox, &["SessionStart", "SessionEnd"], "cat >> events; echo $PPID > host");
        sandbox.model().set_tokens(61_000);
        let mut chat = sandbox.conversation(Host::Claude);
        chat.turn("go", [say("Hello.")]);
        let turn = chat.turn("/compact", []);
        assert_eq!(turn.requests_of(Caller::Compaction).len(), 1, "{turn}");
        assert!(turn.events.iter().any(|event| event["compact_metadata"]["pre_tokens"] == 61_001), "{turn}");
        assert!(sandbox.read("events").contains(r#""source":"compact""#));

        let running = chat.start("go on", [hang()]);
        sandbox.model().wait_until_hung();
        assert_eq!(sandbox.read("host").trim(), running.pid().to_string());
        assert_eq!(running.kill().output.code, None);
        assert_eq!(sandbox.read("events").matches("SessionEnd").count(), 2);
        assert!(chat.turn("again", []).requests[0].text.contains("Some work was under way."));
    });
}

#[test]
fn the_tui_takes_typed_lines() {
    end_to_end(ECHO, &[Host::Claude], |sandbox| {
        let script = r#"source=$(grep -o -E 'startup|clear'); echo "export BEGAN=$source" >> "$CLAUDE_ENV_FILE"
            echo "export PATH=\"\$PATH:/from-$source\"" >> "$CLAUDE_ENV_FILE"; touch "$source""#;
        hook(sandbox, &["SessionStart"], script);
        let tui = sandbox.conversation(Host::Claude).allow_tools("Bash").tui();
        sandbox.model().subagent("count", [say("There are two.").once_shown("Async agent launched")]);
        sandbox.model().main([spawn("general-purpose", "count"), say("Waiting."), say("All counted.")]);
        tui.type_line("go");
        tui.wait_for("All counted.");
        tui.type_line("/clear");
        wait_until("the conversation is cleared", || sandbox.exists("clear"));
        sandbox.model().main([shell("printenv BEGAN PATH"), say("Printed.")]);
        tui.type_line("print");
        tui.wait_for("Printed.");
        sandbox.model().wait_until_shown(":/from-clear");
    });
}

#[test]
fn a_sandbox_inherits_no_variable_and_no_route() {
    end_to_end(ECHO, &[Host::Codex], |sandbox| {
        assert!(!sandbox.sh("env").success().contains("CARGO"));
        assert_eq!(sandbox.sh("tail -n +2 /proc/net/route").success(), "");
        assert_eq!(sandbox.sh("lockgate here").success(), "here\n");
        sandbox.take_lockgate_off_path();
        assert_eq!(sandbox.sh("lockgate here").code, Some(127));
        assert_eq!(sandbox.lockgate(&["here"]).success(), "here\n");
    });
}
