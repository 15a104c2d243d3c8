//! Pipelines that agents declare in their front matter.

mod claude;

use serde_json::json;

use crate::support::{Chat, Shop, assert_has, platform};

/// An agent's file, with a description that is not YAML.
fn definition(name: &str, front_matter: &str) -> String {
    format!("---\nname: {name}\ndescription: Use it when: there is work\n{front_matter}\n---\nDo as you are told.\n")
}

fn declare(shop: &Shop, name: &str, stages: &str) {
    shop.put(&format!(".claude/agents/{name}.md"), &definition(name, &format!("verification:\n  - {stages}")));
}

fn denial(chat: &Chat, agent: &str, prompt: &str) -> String {
    chat.tool("Agent", json!({"subagent_type": agent, "prompt": prompt})).refusal.unwrap_or_default()
}

#[test]
fn agents_lists_each_pipeline_and_explains_a_broken_one() {
    let shop = Shop::new();
    assert_has(&shop.sh("lockgate agents").ok(), "No agent has");
    let stages = "conditions: Is there a spec?\nverification:\n  - [\"Is it real?\"]\n  - [reviewer?, 2, fixer!]\n  - [cleaner!, 1]\n  - [/lint, Bash]";
    shop.put(".claude/agents/builder.md", &format!("\u{feff}{}", definition("builder", stages).replace('\n', "\r\n")));
    for name in ["reviewer", "fixer"] {
        shop.put(&format!(".claude/agents/{name}.md"), &definition(name, ""));
    }
    declare(&shop, "writer", "[reviewer, three]");
    shop.put("../home/.claude/agents/builder.md", &definition("builder", "verification:\n  - [shadowed]"));
    shop.put("../home/.claude/agents/scout.md", &definition("scout", "verification:\n  - [Explore]"));
    let printed = platform::without_folder(&shop.sh("lockgate agents").exits(10), &shop.scratch);
    insta::assert_snapshot!(printed);
    assert_eq!(shop.json("agents")["agents"][0]["missing"], json!(["cleaner"]));
    assert_has(&denial(&shop.chat(), "writer", "scope=a Write"), "writer.md:5: the rounds come second");
}

#[test]
fn the_users_and_plugins_agents_are_gated_with_no_config() {
    let shop = Shop::new();
    let gated = definition("builder", "verification:\n  - [checker]");
    shop.put("../home/.claude/agents/builder.md", &gated);
    shop.put("../kit/agents/builder.md", &gated);
    let installed = json!({"plugins": {"kit@market": [{"installPath": shop.scratch.join("kit")}]}});
    shop.put("../home/.claude/plugins/installed_plugins.json", &installed.to_string());
    let chat = shop.chat();
    for (scope, builder, checker) in [("mine", "builder", "checker"), ("theirs", "kit:builder", "kit:checker")] {
        chat.prompt("Build it");
        chat.agent(builder, &format!("scope={scope} Build"), "Built.");
        chat.held("checker");
        chat.agent(checker, &format!("scope={scope} Check"), "Result: PASS");
        let summary = chat.released();
        assert_has(&summary, &format!("{scope} is done"));
        assert_has(&summary, "stands with no audit");
    }
}

#[test]
fn only_a_person_switches_gates_off_or_unblocks() {
    let shop = Shop::new();
    declare(&shop, "builder", "[reviewer]");
    let chat = shop.trusted();
    chat.agent("builder", "scope=cart Build", "Built.");
    let is_held_up = || chat.write("src/cart.py", "x = 1\n").refusal.is_some();
    for command in ["gates off", "unblock"] {
        assert_has(&chat.prompt(command).text(), &format!("/lockgate:{command}"));
        chat.shell(&format!("lockgate {command}")).exits(126);
        chat.shell(&format!("c=lockgate; $c {command}")).exits(126);
        assert!(is_held_up());
    }
    assert_has(&chat.prompt("gates status").text(), "are on. Open scopes: cart.");

    assert_has(&chat.typed("gates off").text(), "are off");
    assert_has(&shop.sh("lockgate agents").ok(), "Pipelines are off");
    assert!(!is_held_up() && denial(&chat, "builder", "No scope").is_empty());
    assert_has(&chat.prompt("gates on").text(), "are on");
    assert!(is_held_up());

    assert_has(&chat.typed("unblock").text(), "Ended with no verification: cart.");
    assert!(!is_held_up());
    assert_eq!(shop.state("cart"), "abandoned reviewer");
}

#[test]
fn a_dead_verifier_is_spawned_again_and_a_failed_scope_starts_afresh() {
    let shop = Shop::new();
    declare(&shop, "builder", "[reviewer, 1]");
    let chat = shop.trusted();
    chat.agent("builder", "scope=cart Build", "Built.");
    chat.spawn("reviewer", "scope=cart Review");
    chat.held("Spawn the agent `reviewer`");
    chat.agent("reviewer", "scope=cart Review", "Result: REVISE");
    chat.agent("builder", "scope=cart Revise", "Revised.");
    chat.agent("reviewer", "scope=cart Review", "Result: FAIL");
    assert_has(&chat.released(), "NOT DONE");
    chat.prompt("Try again");
    chat.agent("builder", "scope=cart Build", "Built anew.");
    assert_eq!(shop.state("cart"), "working reviewer");
}

#[test]
fn whatever_a_judge_prints_only_a_yes_passes() {
    let replies = [
        (r#"echo '{"structured_output": {"answer": true, "reason": "It is."}}'"#, "is done"),
        (r#"echo '[{"type": "system"}, {"type": "result", "structured_output": {"answer": true}}]'"#, "is done"),
        (r#"echo '{"structured_output": {"answer": "true"}}'"#, "neither yes nor no"),
        (r#"echo '{"subtype": "success", "result": "Yes, true."}'"#, "`my-judge` said only: Yes, true."),
        ("echo 'Not logged in' >&2; exit 1", "said only: Not logged in"),
        ("echo 'Usage: my-judge'", "said only: Usage: my-judge"),
        ("true", "said nothing"),
    ];
    let shop = Shop::new();
    shop.put("lockgate.toml", "[judge]\ncommand = \"my-judge --first\"\nmodel = \"small\"\n");
    declare(&shop, "builder", "[\"Is it built?\"]");
    let chat = shop.trusted();
    for (script, told) in replies {
        shop.program("my-judge", &format!("echo \"$@\" > \"$HOME/arguments\"; cat > \"$HOME/input\"\n{script}"));
        chat.prompt("Build it");
        chat.agent("builder", "scope=cart Build", "Built $(it).");
        assert_has(&chat.released(), told);
        chat.typed("unblock");
    }
    let arguments = shop.read("../home/arguments");
    assert!(arguments.starts_with("--first -p") && arguments.contains("--model small") && !arguments.contains("Built"));
    assert_has(&shop.read("../home/input"), "Built $(it).");
}
