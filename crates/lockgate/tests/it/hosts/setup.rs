//! Installing and removing, beside the user's own settings.

use serde_json::Value;

use crate::support::{Shop, assert_has, platform};

const HOOKS: &str = "../home/.codex/hooks.json";
const MINE: &str = r#"{"hooks": [{"type": "command", "command": "say \"é, ]}\" \u00e9", "timeout": 1e1}]}"#;

fn files(shop: &Shop) -> String {
    shop.sh("cd ~; find . -type f | sort | xargs cksum").ok()
}

#[test]
fn the_users_own_hooks_stay_byte_for_byte() {
    let saved = [
        "{}".to_owned(),
        r#"{"hooks":{}}"#.into(),
        r#" {"hooks": {"Stop": [ ]}, "description": "mine"} "#.into(),
        format!(r#"{{"hooks":{{"Stop":[{MINE},{MINE}],"Interrupt":[{MINE}]}}}}"#),
        format!("{{\r\n\t\"hooks\" : {{\r\n\t\t\"PreToolUse\": [\r\n\t\t\t{MINE}\r\n\t\t]\r\n\t}}\r\n}}\r\n"),
    ];
    for text in saved {
        let shop = Shop::new();
        shop.put(HOOKS, &text);
        let before = files(&shop);
        assert_has(&shop.sh("lockgate setup codex").ok(), "/hooks");
        let (old, installed): (Value, _) = (serde_json::from_str(&text).unwrap(), shop.read(HOOKS));
        let new: Value = serde_json::from_str(&installed).unwrap();
        for event in ["Stop", "PreToolUse"] {
            let (ours, theirs) = new["hooks"][event].as_array().unwrap().split_last().unwrap();
            assert_eq!(theirs, old["hooks"][event].as_array().map_or(&[][..], Vec::as_slice));
            let call = if platform::is_windows() { r"bin\lockgate.exe' hook codex" } else { "bin/lockgate hook codex" };
            assert_has(ours["hooks"][0]["command"].as_str().unwrap(), call);
        }
        // Hooks that have not changed need no new trust.
        let again = shop.sh("lockgate setup codex").ok();
        assert!(again.contains("upgraded") && !again.contains("/hooks") && shop.read(HOOKS) == installed, "{again}");
        assert_has(&shop.sh("lockgate setup codex --remove").ok(), "is removed");
        assert_eq!((shop.read(HOOKS), files(&shop)), (text, before));
    }
}

#[test]
fn a_hook_added_after_setup_outlives_an_upgrade_and_the_removal() {
    let shop = Shop::new();
    shop.sh("lockgate setup codex").ok();
    let mut hooks: Value = serde_json::from_str(&shop.read(HOOKS)).unwrap();
    let mine: Value = serde_json::from_str(MINE).unwrap();
    hooks["hooks"]["Stop"].as_array_mut().unwrap().push(mine.clone());
    let program = if platform::is_windows() { r"\\bin\\lockgate" } else { "/bin/lockgate" };
    let old = program.replace("bin", "old");
    shop.put(HOOKS, &format!("{hooks:#}").replace(program, &old));
    shop.sh("lockgate setup codex").ok();
    assert_eq!([shop.read(HOOKS).matches(program).count(), shop.read(HOOKS).matches(&old).count()], [18, 0]);
    shop.sh("lockgate setup codex --remove").ok();
    let left: Value = serde_json::from_str(&shop.read(HOOKS)).unwrap();
    assert!(left["hooks"]["Stop"] == serde_json::json!([mine]) && !shop.read(HOOKS).contains("lockgate"), "{left}");
}

#[test]
fn a_hooks_file_that_cannot_be_read_is_named_and_left() {
    for text in ["{\"hooks\": {},}", "[]", "{\"hooks\": []}", "{\"hooks\": {\"Stop\": 1}}", "\u{feff}{}"] {
        let shop = Shop::new();
        shop.put(HOOKS, text);
        let before = files(&shop);
        assert_has(&shop.sh("lockgate setup codex").exits(1), "hooks.json is left as it is");
        assert_eq!(files(&shop), before);
    }
}

#[test]
fn a_linked_hooks_file_stays_a_link() {
    let shop = Shop::new();
    shop.put("../dotfiles/hooks.json", "{}\n");
    shop.sh("mkdir ~/.codex; ln -s ~/../dotfiles/hooks.json ~/.codex; lockgate setup codex").ok();
    assert_has(&shop.read("../dotfiles/hooks.json"), "hook codex");
    shop.sh("lockgate setup codex --remove; test -L ~/.codex/hooks.json").ok();
    assert_eq!(shop.read(HOOKS), "{}\n");
}

#[test]
fn setup_finds_each_host_and_its_folder_and_leaves_nothing_behind() {
    let shop = Shop::new();
    for (host, variable) in [("codex", "CODEX_HOME"), ("gemini", "GEMINI_CLI_HOME"), ("copilot", "COPILOT_HOME")] {
        shop.program(host, "exit 1");
        shop.set_env(variable, &shop.scratch.join("home").join(host).display().to_string());
    }
    shop.put("../home/gemini/.gemini/settings.json", "// mine\n{}");
    let before = files(&shop);
    let said = shop.sh("lockgate setup").ok();
    assert!(said.contains("Codex: ") && said.contains("trust the project's folder"), "{said}");
    let written = shop.sh("cd ~; find codex copilot gemini -type f ! -name SKILL.md | sort | xargs tail -n +1").ok();
    let written =
        written.replace(&shop.scratch.display().to_string(), "").replace(env!("CARGO_PKG_VERSION"), "VERSION");
    if platform::is_windows() {
        assert_has(&written, r#""command":"if (!(Test-Path -LiteralPath 'Z:"#);
    } else {
        insta::assert_snapshot!(written);
    }
    for skill in shop.sh("find ~ -name SKILL.md").ok().lines() {
        assert_has(&shop.read(skill), "Run `lockgate start <short-name>`");
    }
    shop.sh("lockgate setup codex --remove && lockgate setup gemini --remove && lockgate setup copilot --remove").ok();
    assert_eq!(files(&shop), before);
    assert_has(&shop.sh("lockgate setup gemini --remove").ok(), "was not installed");
}
