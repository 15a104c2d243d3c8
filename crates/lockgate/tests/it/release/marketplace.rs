//! The repository's plugin where it has brought no program. `tests/installed` has it bring one.

use lockgate_testkit::{Host, Sandbox, end_to_end, run, say, shell};
use serde_json::{Value, json};

use super::{checkout, read};
use crate::support::{self, BINARY, Shop, assert_has};

const UNCHECKED: &str = "NOTHING IS CHECKED";

fn claude_plugin(sandbox: &Sandbox, arguments: &[&str]) -> String {
    run(sandbox.command("claude").arg("plugin").args(arguments), "").success()
}

fn install(sandbox: &Sandbox, scope: &str) {
    claude_plugin(sandbox, &["marketplace", "add", checkout(".").to_str().unwrap()]);
    claude_plugin(sandbox, &["install", "lockgate@lockgate", "--scope", scope]);
    sandbox.write("lockgate.toml", "[checks]\ntest = \"echo from-the-config\"\n");
}

#[track_caller]
fn one_hook_answers(sandbox: &Sandbox) {
    let turn = sandbox.conversation(Host::Claude).turn("/lockgate:trust", []);
    assert!(turn.person_saw("from-the-config") && !turn.person_saw(UNCHECKED), "{turn}");
    assert_eq!(turn.events.iter().filter(|event| event["subtype"] == "hook_response").count(), 1, "{turn}");
}

#[test]
fn a_teammate_without_the_program_gets_one_line_and_no_error() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        for folder in [".", "crates/lockgate-hosts/plugin"] {
            let said = claude_plugin(sandbox, &["validate", checkout(folder).to_str().unwrap()]);
            assert!(said.trim_end().ends_with("Validation passed"), "{said}");
        }
        install(sandbox, "project");
        one_hook_answers(sandbox);

        sandbox.take_lockgate_off_path();
        let mut chat = sandbox.conversation(Host::Claude).allow_tools("Bash").args(&["--include-hook-events"]);
        let turn = chat.turn("Hello", [shell("ls"), say("Hello.")]);
        assert!(turn.seen.len() == 1 && turn.person_saw("cargo install") && !turn.model_saw(UNCHECKED), "{turn}");
        let hooks: Vec<_> = turn.events.iter().filter(|event| event["subtype"] == "hook_response").collect();
        assert!(hooks.len() >= 5 && hooks.iter().all(|it| it["exit_code"] == 0 && it["stderr"] == ""), "{hooks:#?}");

        // The project's settings are the team's.
        let settings = sandbox.read(".claude/settings.json");
        sandbox.lockgate(&["setup", "claude"]).success();
        one_hook_answers(sandbox);
        assert_has(&sandbox.lockgate(&["setup", "claude", "--remove"]).success(), "--scope local");
        assert_eq!(sandbox.read(".claude/settings.json"), settings);
    });
}

#[test]
fn setup_replaces_the_users_copy_with_one_that_needs_no_shell() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        install(sandbox, "user");
        sandbox.take_lockgate_off_path();
        sandbox.lockgate(&["setup", "claude"]).success();
        assert!(!claude_plugin(sandbox, &["list", "--json"]).contains("\"lockgate@lockgate\""));
        one_hook_answers(sandbox);
        let data = sandbox.home().join(".local/share/lockgate");
        let hooks: Value =
            serde_json::from_str(&sandbox.read(data.join("claude-plugin/plugin/hooks/hooks.json"))).unwrap();
        let hook = &hooks["hooks"]["PreToolUse"][0]["hooks"][0];
        assert_eq!([&hook["command"], &hook["args"]], [&json!(data.join("bin/lockgate")), &json!(["hook", "claude"])]);
    });
}

/// What the plugin's hooks print, each of which must exit 0.
fn all_said(shop: &Shop, plugin: &str) -> String {
    let hooks: Value = serde_json::from_str(&read("crates/lockgate-hosts/plugin/hooks/hooks.json")).unwrap();
    let fire = |groups: &Value| {
        let mut shell = shop.command("/bin/sh", &shop.root);
        shell.env("CLAUDE_PLUGIN_ROOT", checkout(plugin));
        support::run(shell.args(["-c", groups[0]["hooks"][0]["command"].as_str().unwrap()]), "{}").ok()
    };
    hooks["hooks"].as_object().unwrap().values().map(fire).collect()
}

#[test]
fn no_launcher_is_started_and_no_other_program_can_block() {
    let shop = Shop::new();
    let said = || {
        let line: Value = serde_json::from_str(&all_said(&shop, "crates/lockgate-hosts/plugin")).unwrap();
        line["systemMessage"].as_str().unwrap().to_owned()
    };
    shop.program("lockgate", "echo started");
    assert_has(&said(), "only a launcher. Run `lockgate setup`");
    // `ls hook claude` exits 2, which would block.
    shop.sh("ln -sf \"$(command -v ls)\" ../bin/lockgate").ok();
    assert_has(&said(), "does not work");
    // As when the plugin is uninstalled in the middle of a conversation.
    assert_eq!(all_said(&shop, "docs"), "");

    shop.sh(&format!("mkdir -p ../data/bin && ln -s '{BINARY}' ../data/bin/lockgate")).ok();
    assert!(!all_said(&shop, "crates/lockgate-hosts/plugin").contains(UNCHECKED));
}
