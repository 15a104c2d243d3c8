//! Pipelines in the real Codex, Gemini CLI and Copilot CLI.

use lockgate_testkit::{Caller, Host, Reply, Sandbox, Turn, end_to_end, json, say, spawn, together, tool, write};

use super::{open, set_up, state};
use crate::support::{BINARY, assert_has};

/// An `implementer` with this front matter, and a `reviewer`, each as `host` wants it.
fn declare(sandbox: &Sandbox, host: Host, pipeline: &str) {
    let file = |name: &str, more: &str| format!("---\nname: {name}\ndescription: It works\n{more}---\nDo it.\n");
    for (name, more) in [("implementer", pipeline), ("reviewer", "")] {
        let role = format!("name = '{name}'\ndescription = 'It works'\ndeveloper_instructions = 'Do it.'\n");
        match host {
            Host::Codex => sandbox.write(format!(".codex/agents/{name}.toml"), &role),
            Host::Gemini => sandbox.write(sandbox.home().join(format!(".gemini/agents/{name}.md")), &file(name, "")),
            _ => sandbox.write(format!(".github/agents/{name}.agent.md"), &file(name, more)),
        }
    }
    if host != Host::Copilot {
        sandbox.write(".claude/agents/implementer.md", &file("implementer", pipeline));
    }
    set_up(sandbox, "[judge]\naudit = false\n");
    let listed = sandbox.lockgate(&["agents"]).success();
    assert!(listed.matches("reviewer gives a verdict").count() == 1 && !listed.contains("No agent"), "{listed}");
}

/// All that the subagents with `key` were shown.
fn shown(turn: &Turn, key: &str) -> String {
    let texts = turn.requests_of(Caller::Subagent).into_iter().map(|request| request.text.as_str());
    texts.filter(|text| text.contains(key)).collect()
}

fn is_revised_and_passed(sandbox: &Sandbox, host: Host) {
    declare(sandbox, host, "verification:\n  - [reviewer, 2]\n");
    let model = sandbox.model();
    model.subagent("You are the verifier", [say("It is off by one.\nResult: REVISE"), say("Result: PASS")]);
    model.subagent("You are revising", [write("src/cart.py", "n = 2\n"), say("Mended the cart.")]);
    model.subagent("Build it. scope=cart", [write("src/cart.py", "n = 1\n"), say("Built the cart.")]);
    let script = [
        spawn("implementer", "Build it."),
        spawn("implementer", "Build it. scope=cart"),
        write("src/cart.py", "n = 0\n"),
        say("Done."),
        spawn("reviewer", "Review scope=cart"),
        spawn("implementer", "Revise scope=cart"),
        spawn("reviewer", "Review scope=cart"),
        say("It passed."),
    ];
    let turn = open(sandbox, host).turn("Build the cart", script);
    assert!(state(sandbox).starts_with("done") && turn.unused == 0, "{turn}");
    assert_has(&turn.results[0].text, "needs a name");
    // As the source returns, at the edit, at the Stop, and as the revision returns.
    assert_eq!(turn.times_model_saw("Spawn the agent `reviewer`"), 4, "{turn}");
    assert_has(&shown(&turn, "You are revising"), "It is off by one.");
    assert_has(&shown(&turn, "You are the verifier"), "Mended the cart.");
    assert_eq!(sandbox.read("src/cart.py"), "n = 2\n");
}

#[test]
fn a_result_is_revised_and_passed_in_codex() {
    end_to_end(BINARY, &[Host::Codex], |sandbox| is_revised_and_passed(sandbox, Host::Codex));
}

#[test]
fn a_result_is_revised_and_passed_in_gemini() {
    end_to_end(BINARY, &[Host::Gemini], |sandbox| is_revised_and_passed(sandbox, Host::Gemini));
}

#[test]
fn a_result_is_revised_and_passed_in_copilot() {
    end_to_end(BINARY, &[Host::Copilot], |sandbox| is_revised_and_passed(sandbox, Host::Copilot));
}

#[test]
fn in_gemini_one_scope_goes_on_writing_while_another_awaits_its_verifier() {
    end_to_end(BINARY, &[Host::Gemini], |sandbox| {
        declare(sandbox, Host::Gemini, "verification:\n  - [reviewer]\n");
        let model = sandbox.model();
        model.subagent("You are the verifier", [say("Result: PASS"), say("Result: PASS")]);
        model.subagent("Build scope=cart", [say("Built the cart.")]);
        let late = write("src/till.py", "n = 1\n").after(std::time::Duration::from_secs(3));
        model.subagent("Build scope=till", [late, say("Built the till.")]);
        let both = |agent, verb| together(["cart", "till"].map(|it| spawn(agent, &format!("{verb} scope={it}"))));
        let script = [both("implementer", "Build"), both("reviewer", "Review"), say("Done.")];
        let turn = open(sandbox, Host::Gemini).turn("Build both", script);
        assert!(["cart is done", "till is done"].iter().all(|line| turn.output.stderr.contains(line)), "{turn}");
        assert!(sandbox.exists("src/till.py"), "{turn}");
    });
}

#[test]
fn codex_needs_no_readable_message_and_runs_a_skill_by_reading_it() {
    end_to_end(BINARY, &[Host::Codex], |sandbox| {
        sandbox.write(".agents/skills/lint/SKILL.md", "---\nname: lint\ndescription: Lints\n---\nLook it over.\n");
        declare(sandbox, Host::Codex, "conditions: Is it clear?\nverification:\n  - [reviewer]\n  - [/lint]\n");
        let sealed = |agent: &str, task: &str| {
            let input = json!({"agent_type": agent, "task_name": task, "message": "gAAAA", "fork_turns": "none"});
            tool("collaboration.spawn_agent", input)
        };
        let wait = || tool("collaboration.wait_agent", json!({}));
        let call = |line: &str| -> Reply {
            tool("exec", json!(format!("text(await tools.exec_command({}))", json!({"cmd": line}))))
        };
        let verdict = say("Fine.").once_shown("takes its brief from lockgate");
        sandbox.model().subagent("You are the verifier", [verdict, say("Result: PASS")]);
        sandbox.model().subagent("/root/cart\n", [say("Built the cart.")]);
        let script = [
            sealed("implementer", "cart"),
            wait(),
            sealed("reviewer", "review"),
            sealed("reviewer", "cart__review"),
            tool("collaboration.send_message", json!({"target": "cart__review", "message": "gAAAA"}))
                .once_shown("You are the verifier"),
            wait(),
            call("lockgate verdict pass"),
            call("cat .agents/skills/lint/SKILL.md"),
            call("lockgate verdict pass"),
            say("It passed."),
        ];
        let turn = open(sandbox, Host::Codex).args(&["--model", "gpt-6.3-astra"]).turn("Build the cart", script);
        assert!(state(sandbox).starts_with("done") && turn.unused == 0, "{turn}");
        assert_has(&turn.results[2].text, "Begin any task_name with `cart__`");
        assert_has(&shown(&turn, "You are the verifier"), "Built the cart.");
        assert_has(&turn.results[6].text, "/lint");
    });
}
