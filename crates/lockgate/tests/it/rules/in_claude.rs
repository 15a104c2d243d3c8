//! Rules in the real Claude Code, against a scripted model.

use lockgate_testkit::{Caller, Host, Sandbox, answer, end_to_end, say, shell, spawn, wait_until, write};
use serde_json::Value;

use super::{REFUND, REFUND_ID};
use crate::support::{BINARY, SPEC, SPEC_FILE, TASKS_FILE, assert_has};

/// A headless turn counts as a script's, and is not learned from by default.
fn install(sandbox: &Sandbox, config: &str) {
    sandbox.set_env("LOCKGATE_HOME", sandbox.root().join("data"));
    sandbox.write("../data/config.json", config);
    sandbox.lockgate(&["setup", "claude"]).success();
}

#[test]
fn a_correction_becomes_a_rule_in_the_next_critics_brief() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        install(sandbox, r#"{"learn_from_automated": true, "auto_learn": false}"#);
        let add = shell(&format!("lockgate rules add \"{REFUND}\" --cause \"overpaid\""));
        let turn = sandbox.conversation(Host::Claude).turn("You forgot to cap the refund", [add, say("Noted.")]);
        assert!(turn.model_saw("if this corrects you") && turn.denials.is_empty(), "{turn}");

        let mut chat = sandbox.conversation(Host::Claude).permission_mode("acceptEdits");
        let (start, context) = (shell("lockgate start refunds"), shell("lockgate rules context"));
        let turn = chat.turn("Go", [start, context, write(SPEC_FILE, SPEC), write(TASKS_FILE, "- [ ] Cap it\n")]);
        assert!(turn.results[1].text.contains(REFUND), "{turn}");
        sandbox.model().subagent("VERDICT", [say("## Rules applied\n\n- edae5520 satisfied\n\nVERDICT: PASS")]);
        let work = [write("refund.py", "cap = 1\n"), write(TASKS_FILE, "- [x] Cap it\n"), say("Done.")];
        let turn = chat.turn("/lockgate:approve", work.into_iter().chain([spawn("lockgate:reviewer", "Review it")]));
        assert_has(&turn.requests_of(Caller::Subagent)[0].opening, &format!("{REFUND_ID} {REFUND}"));
        sandbox.lockgate(&["status", "--require-done"]).success();

        let turn = chat.turn("/lockgate:rules show edae5520", []);
        assert!(turn.requests.is_empty() && turn.output.stdout.contains("satisfied 1"), "{turn}");
        let turn = chat.turn("/lockgate:audit", [shell("lockgate rules audit")]);
        assert!(turn.model_saw("For each flagged rule") && turn.model_saw("0 of 1 rule flagged"), "{turn}");
    });
}

#[test]
fn leaving_the_tui_learns_in_the_background_and_the_next_start_tells() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        install(sandbox, "{}");
        sandbox.model().headless("developer's checklist", [answer(super::learning::proposal(false))]);
        let tui = sandbox.conversation(Host::Claude).tui();
        for (prompt, reply) in [("You forgot to cap the refund", "Capped."), ("No, cap it at what was paid", "Mended.")]
        {
            sandbox.model().main([say(reply)]);
            tui.type_line(prompt);
            tui.wait_for(reply);
        }
        tui.type_line("/exit");
        let state = || std::fs::read_to_string(sandbox.root().join("data/state.json")).unwrap_or_default();
        wait_until("the outcome is kept", || state().contains("\"untold\": [\n"));
        drop(tui);

        let requests = sandbox.model().requests();
        let asked: Vec<_> = requests.iter().filter(|request| request.caller == Caller::Headless).collect();
        assert_has(&asked[0].opening, "No, cap it at what was paid");
        assert!(!asked[0].tools.iter().any(|tool| ["Bash", "Read", "Write"].contains(&tool.as_str())));
        assert_eq!(sandbox.read("../data/prompts.jsonl").lines().count(), 2);
        assert_has(&sandbox.read("../data/domains/refunds.md"), REFUND);
        sandbox.conversation(Host::Claude).tui().wait_for("lockgate learned 1 rule");
    });
}

#[test]
fn the_evals_load_and_set_their_projects_up() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        sandbox.set_env("PLUGIN", concat!(env!("CARGO_MANIFEST_DIR"), "/../lockgate-hosts/plugin"));
        let flags = "--trust-plugin --no-publish --scaffold --runs 1 --ablation none --threshold 0 --json ../out.json";
        sandbox.sh(&format!("cp -R \"$PLUGIN\" ../plugin && claude plugin eval ../plugin {flags}")).success();
        let report: Value = serde_json::from_str(&sandbox.read("../out.json")).unwrap();
        let cases = report["cases"].as_array().unwrap();
        assert_eq!(cases.len(), 7);
        for case in cases {
            let run = &case["arms"]["with"][0];
            assert!(run["error"].is_null() && run["turns"] == 1, "{case}");
        }
    });
}
