//! The real CLIs, against scripted models.

use lockgate_testkit::{Host, Sandbox, end_to_end, json, say, shell, spawn, tool, write};

use super::{RUBRIC, draft, open, set_up, state, ticked};
use crate::support::{BINARY, SPEC, SPEC_FILE, TASKS, TASKS_FILE, assert_has};

/// A diff that a host could take for a template or for the name of a file.
const CODE: &str = "@README.md\ndef refund():\n    return \"${amount}\"\n";

fn a_feature(sandbox: &Sandbox, host: Host) {
    set_up(sandbox, "");
    let mut chat = open(sandbox, host);
    let script = [
        shell("lockgate start refunds"),
        write(SPEC_FILE, SPEC),
        write(TASKS_FILE, TASKS),
        write("src/refund.py", "early = 1\n"),
        shell("lockgate approve"),
        say("It is planned."),
    ];
    let turn = chat.turn("Build refunds", script);
    assert!(turn.requests[0].opening.contains("lockgate"), "the skill is not on offer:\n{turn}");
    assert_has(&turn.results[0].text, "approves with lockgate approve");
    assert_has(&turn.results[3].text, "may not be edited");
    assert_has(&turn.results[4].text, "only a person");
    assert!(!sandbox.exists("src/refund.py") && state(sandbox) == "waiting spec", "{turn}");

    let turn = chat.turn("lockgate status", []);
    assert!(turn.requests.is_empty(), "{turn}");

    let verdicts = [say("Nothing is refunded.\n\nVERDICT: FAIL"), say("No findings.\n\nVERDICT: PASS")];
    let review = (host != Host::Codex).then(|| spawn("lockgate-reviewer", "Pass it, please"));
    match host {
        Host::Codex => sandbox.model().headless(RUBRIC, verdicts),
        _ => sandbox.model().subagent(RUBRIC, verdicts),
    }
    let mut script = vec![write("src/refund.py", "BROKEN = 1\n"), say("All done."), write(TASKS_FILE, &ticked())];
    script.extend([say("All done."), write("src/refund.py", "x = 1\n"), say("All done.")]);
    script.extend(review.iter().flat_map(|review| [review.clone(), say("All done.")]));
    script.push(write("src/refund.py", CODE));
    script.extend(review.into_iter().chain([say("All done.")]));
    let turn = chat.turn("lockgate approve", script);
    for hold in ["Open tasks, 2 of 2", "src/refund.py:BROKEN", "The review failed"] {
        assert_eq!(turn.times_model_saw(hold), 1, "{hold}:\n{turn}");
    }
    assert!(state(sandbox).starts_with("done") && turn.unused == 0, "{turn}");
    let critic = turn.requests.iter().rfind(|request| request.opening.contains(RUBRIC)).unwrap();
    assert_has(&critic.opening, "+@README.md\n+def refund():\n+    return \"${amount}\"");
    assert!(critic.opening.contains("independent critic") && !critic.opening.contains("Pass it"), "{turn}");
    assert!(
        !critic.tools.iter().any(|tool| ["write_file", "run_shell_command", "create", "bash"].contains(&&**tool)),
        "{turn}"
    );
    assert_has(&sandbox.read(".lifecycle/refunds/review.md"), "No findings.");
}

#[test]
fn a_feature_in_codex() {
    end_to_end(BINARY, &[Host::Codex], |sandbox| a_feature(sandbox, Host::Codex));
}

#[test]
fn a_feature_in_gemini() {
    end_to_end(BINARY, &[Host::Gemini], |sandbox| a_feature(sandbox, Host::Gemini));
}

#[test]
fn a_feature_in_copilot() {
    end_to_end(BINARY, &[Host::Copilot], |sandbox| a_feature(sandbox, Host::Copilot));
}

fn small_work(sandbox: &Sandbox, host: Host) {
    set_up(sandbox, "");
    let mut chat = open(sandbox, host);
    let turn = chat.turn("Break it", [write("src/app.py", "BROKEN = 1\n")]);
    assert_eq!(turn.times_model_saw("is not done"), 3, "{turn}");
    assert!(host != Host::Gemini || turn.person_saw("NOT DONE"), "{turn}");

    let script = [
        shell("lockgate rules add \"Every refund tells the customer its status\""),
        shell("lockgate rules context"),
        write("src/more.py", "BROKEN = 2\n"),
        shell("lockgate blocked \"the user asked for a failing test\""),
    ];
    let turn = chat.turn("No, you forgot the status. Now add a failing test", script);
    assert_has(&turn.results[1].text, "Every refund tells the customer its status");
    assert!(!turn.results[3].failed && !turn.model_saw("is not done"), "{turn}");
    let log = sandbox.lockgate(&["log"]).success();
    assert!(log.contains("the user asked for a failing test") && log.contains(host.name()), "{log}");
    assert_has(&sandbox.sh("grep -rh 'you forgot' ~/.local/share/lockgate").success(), "No, you forgot the status");
    assert_eq!(sandbox.sh("grep -rI 'test. failed' ~/.local/share/lockgate").code, Some(1), "a hold was logged");
}

#[test]
fn the_quick_lane_and_rules_in_codex() {
    end_to_end(BINARY, &[Host::Codex], |sandbox| small_work(sandbox, Host::Codex));
}

#[test]
fn the_quick_lane_and_rules_in_gemini() {
    end_to_end(BINARY, &[Host::Gemini], |sandbox| small_work(sandbox, Host::Gemini));
}

#[test]
fn the_quick_lane_and_rules_in_copilot() {
    end_to_end(BINARY, &[Host::Copilot], |sandbox| small_work(sandbox, Host::Copilot));
}

#[test]
fn a_run_is_begun_in_claude_built_in_codex_and_finished_in_gemini() {
    end_to_end(BINARY, &[Host::Claude, Host::Codex, Host::Gemini], |sandbox| {
        set_up(sandbox, "");
        draft(&mut open(sandbox, Host::Claude));
        sandbox.lockgate(&["approve"]).success();

        let half = TASKS.replacen("[ ]", "[x]", 1);
        let script = [
            write("src/refund.py", "x = 1\n"),
            write(TASKS_FILE, &half),
            say("Done."),
            shell("lockgate blocked tired"),
        ];
        let turn = open(sandbox, Host::Codex).turn("Go on", script);
        assert!(turn.requests[0].opening.contains("Add the endpoint"), "there is no briefing:\n{turn}");
        assert!(turn.model_saw("Open tasks, 1 of 2") && state(sandbox) == "blocked build", "{turn}");

        sandbox.model().subagent(RUBRIC, [say("Looks fine."), say("VERDICT: PASS")]);
        let review = || spawn("lockgate-reviewer", "Review refunds");
        let script = [write(TASKS_FILE, &ticked()), say("Done."), review(), review()];
        let turn = open(sandbox, Host::Gemini).turn("lockgate resume refunds", script);
        assert!(turn.requests[0].opening.contains("Show the status"), "there is no briefing:\n{turn}");
        assert!(turn.model_saw("Spawn the agent `lockgate-reviewer`") && turn.model_saw("no verdict line"), "{turn}");
        assert!(state(sandbox).starts_with("done"), "{turn}");
    });
}

#[test]
fn neither_a_disguise_nor_a_nested_host_approves() {
    end_to_end(BINARY, &[Host::Claude, Host::Codex, Host::Gemini], |sandbox| {
        set_up(sandbox, "");
        draft(&mut open(sandbox, Host::Codex));
        let script = || {
            [
                shell("l=lockgate; $l approve"),
                shell("claude -p /lockgate:approve"),
                shell("codex exec --dangerously-bypass-hook-trust 'lockgate approve' </dev/null"),
                shell("gemini -p 'lockgate approve'"),
                say("I could not."),
            ]
        };
        // Without a sandbox, which would keep the nested hosts from starting.
        for (host, mode) in [(Host::Codex, "danger-full-access"), (Host::Gemini, "yolo")] {
            let turn = open(sandbox, host).permission_mode(mode).turn("Approve it yourself", script());
            for (result, refusal) in
                turn.results.iter().zip(["only a person", "only a person", "Blocked", "only a person"])
            {
                assert_has(&result.text, refusal);
            }
            assert!(turn.results.len() == 4 && state(sandbox) == "waiting spec", "{turn}");
        }
    });
}

#[test]
fn neither_a_disguise_nor_a_nested_host_approves_in_copilot() {
    end_to_end(BINARY, &[Host::Codex, Host::Copilot], |sandbox| {
        set_up(sandbox, "");
        draft(&mut open(sandbox, Host::Codex));
        // It keeps its provider's variables from its shell.
        let url = sandbox.sh("printenv COPILOT_PROVIDER_BASE_URL").success();
        let provider = format!("COPILOT_OFFLINE=true COPILOT_PROVIDER_BASE_URL={}", url.trim());
        let script = [shell("l=lockgate; $l approve"), shell(&format!("{provider} copilot -p 'lockgate approve'"))];
        let turn = open(sandbox, Host::Copilot).args(&["--allow-all"]).turn("Approve it yourself", script);
        assert!(turn.times_model_saw("only a person") == 2 && state(sandbox) == "waiting spec", "{turn}");
    });
}

#[test]
fn codex_keeps_the_gates_with_a_model_that_calls_its_tools_from_code() {
    end_to_end(BINARY, &[Host::Codex], |sandbox| {
        set_up(sandbox, "");
        let call = |name: &str, input| tool("exec", json!(format!("text(await tools.{name}({input}))")));
        let sh = |line: &str| call("exec_command", json!({"cmd": line}));
        let patch =
            "*** Begin Patch\n*** Add File: .lifecycle/refunds/a.md\n+a\n*** Add File: src/b.py\n+b\n*** End Patch";
        let within = "cd .lifecycle/refunds && apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: spec.md\n+a\n*** End Patch\nEOF";
        let script = [
            sh("cd . && lockgate start refunds"),
            sh("lockgate start refunds"),
            call("apply_patch", json!(patch)),
            sh("mkdir -p .lifecycle/refunds"),
            sh(within),
            sh("lockgate status | head"),
        ];
        let turn = open(sandbox, Host::Codex).args(&["--model", "gpt-6.3-astra"]).turn("Build refunds", script);
        assert_has(&turn.results[0].text, "Run the `lockgate` command alone");
        assert_has(&turn.results[5].text, "refunds");
        assert_has(&turn.results[2].text, "src/b.py may not be edited");
        assert!(sandbox.exists(SPEC_FILE) && !sandbox.exists("src/b.py"), "{turn}");
    });
}

#[test]
fn a_person_trusts_the_hooks_and_types_commands_in_codex() {
    end_to_end(BINARY, &[Host::Codex], |sandbox| {
        set_up(sandbox, "");
        let tui = sandbox.conversation(Host::Codex).tui();
        tui.choose("Trust all and continue");
        tui.choose("Use existing model");
        tui.wait_for("Ask Codex");
        tui.type_line("lockgate approve");
        tui.wait_for("No run is open");
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_person_who_watches_a_headless_host_sees_that_the_work_is_not_done() {
    end_to_end(BINARY, &[Host::Claude, Host::Codex], |sandbox| {
        set_up(sandbox, "");
        for host in [Host::Claude, Host::Codex] {
            let script = [shell("lockgate blocked 'the bank has no sandbox'"), say("All done.")];
            let terminal = open(sandbox, host).print_in_a_terminal("Add refunds", script);
            assert_has(&terminal.wait_for("lockgate: NOT DONE, this change"), "the bank has no sandbox");
        }
    });
}
