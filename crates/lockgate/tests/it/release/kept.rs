//! The copy of the program that hooks call, and hooks whose program is gone or too old.

use lockgate_testkit::{Host, end_to_end, say};
use serde_json::{Value, json};

use crate::support::{BINARY, Ran, Shop, assert_has, run};

const HOOK_FILES: [&str; 2] = ["../home/.codex/hooks.json", "../home/.gemini/extensions/lockgate/hooks/hooks.json"];

/// A shop whose only lockgate is a file in `folder`, from which it was set up in two hosts.
fn set_up_from(folder: &str) -> (Shop, String) {
    let shop = Shop::new();
    shop.set_env("LOCKGATE_HOME", &shop.scratch.join("my own's data").display().to_string());
    shop.put("../venv/pyvenv.cfg", "");
    let install = format!("rm ../bin/lockgate; mkdir -p ../{folder}; cp '{BINARY}' ../{folder}/lockgate");
    let set_up = "lockgate setup codex && lockgate setup gemini";
    let said = shop.sh(&format!("{install}; PATH=$HOME/../{folder}:$PATH; {set_up}")).ok();
    (shop, said)
}

fn event(shop: &Shop, name: &str) -> String {
    json!({"hook_event_name": name, "session_id": "one", "cwd": shop.root, "prompt": "lockgate trust"}).to_string()
}

/// Runs the hook of each event in `file`, as its host would.
fn fire(shop: &Shop, file: &str) -> Vec<(String, Ran)> {
    let hooks: Value = serde_json::from_str(&shop.read(file)).unwrap();
    let fire = |(name, groups): (&String, &Value)| {
        let line = groups[0]["hooks"][0]["command"].as_str().unwrap();
        (name.clone(), run(shop.command("bash", &shop.root).args(["-c", line]), &event(shop, name)))
    };
    hooks["hooks"].as_object().unwrap().iter().map(fire).collect()
}

fn all_said(shop: &Shop, file: &str) -> String {
    fire(shop, file).into_iter().map(|(_, ran)| ran.ok()).collect()
}

#[test]
fn hooks_outlive_the_folder_that_setup_ran_from() {
    for (folder, is_passing) in [("venv/bin", true), ("cache/node_modules/.bin", true), ("tools", false)] {
        let (shop, said) = set_up_from(folder);
        assert_eq!(said.contains("my own's data/bin to it"), is_passing, "{said}");
        shop.sh(&format!("rm -r ../{folder}")).ok();
        let said = all_said(&shop, HOOK_FILES[0]);
        assert!(said.contains("sh check.sh") && !said.contains("lockgate setup"), "{said}");
    }
}

#[test]
fn an_upgrade_is_told_until_setup_takes_it_over() {
    let (shop, _) = set_up_from("tools");
    shop.sh("touch -d tomorrow ../tools/lockgate").ok();
    assert!(!all_said(&shop, HOOK_FILES[0]).contains("has changed"));
    shop.sh("echo later >> ../tools/lockgate").ok();
    assert_eq!(all_said(&shop, HOOK_FILES[0]).matches("tools/lockgate setup").count(), 1);
    assert_has(&shop.sh("\"$LOCKGATE_HOME/bin/lockgate\" setup codex").exits(1), "tools/lockgate setup");

    let hooks = shop.read(HOOK_FILES[0]);
    shop.sh("../tools/lockgate setup codex && cmp ../tools/lockgate \"$LOCKGATE_HOME/bin/lockgate\"").ok();
    shop.sh("rm -rf .git/lockgate/told; \"$LOCKGATE_HOME/bin/lockgate\" setup codex").ok();
    assert!(!all_said(&shop, HOOK_FILES[0]).contains("has changed"));
    assert_eq!(shop.read(HOOK_FILES[0]), hooks, "Codex would ask for its trust again");
}

#[test]
fn the_copy_goes_with_the_last_host() {
    let (shop, _) = set_up_from("tools");
    shop.sh("../tools/lockgate setup codex --remove && test -x \"$LOCKGATE_HOME/bin/lockgate\"").ok();
    shop.sh("\"$LOCKGATE_HOME/bin/lockgate\" setup gemini --remove && test ! -e \"$LOCKGATE_HOME/bin\"").ok();
}

#[test]
fn a_missing_program_blocks_nothing_and_is_told_at_the_start_and_as_a_turn_ends() {
    let (shop, _) = set_up_from("tools");
    shop.sh("rm -r \"$LOCKGATE_HOME\"").ok();
    for (name, ran) in HOOK_FILES.into_iter().flat_map(|file| fire(&shop, file)) {
        let said = ran.ok();
        if ["SessionStart", "Stop", "AfterAgent"].contains(&name.as_str()) {
            assert_has(serde_json::from_str::<Value>(&said).unwrap()["systemMessage"].as_str().unwrap(), "is gone");
        } else {
            assert_eq!(said, "", "{name}");
        }
    }
}

/// It takes any exit code but 0 and 1 for a refusal.
#[test]
fn gemini_cli_goes_on_without_the_program() {
    end_to_end(BINARY, &[Host::Gemini], |sandbox| {
        sandbox.lockgate(&["setup", "gemini"]).success();
        sandbox.sh("rm -r ~/.local/share/lockgate").success();
        let turn = sandbox.conversation(Host::Gemini).turn("Good morning", [say("Hello.")]);
        assert!(turn.model_saw("Good morning") && turn.output.stderr.contains("NOTHING IS CHECKED"), "{turn}");
    });
}

#[test]
fn a_hook_from_a_later_release_blocks_nothing_and_is_told_once() {
    let shop = Shop::new();
    for line in ["hook cursor", "hook claude --fast", "hook --host=claude", "hook"] {
        let said = |name| run(shop.command(BINARY, &shop.root).args(line.split(' ')), &event(&shop, name)).ok();
        assert_has(&said("SessionStart"), &format!("does not know `{line}`"));
        assert_eq!(said("UserPromptSubmit") + &said("PreToolUse") + &said("Stop"), "");
    }
    assert_has(&shop.sh("lockgate hook --help").ok(), "Usage");
}
