//! The ways in which lockgate reaches a user. `.ci/install` runs the first test again on installed binaries.

mod kept;

use std::fs;
use std::path::{Path, PathBuf};

use lockgate_testkit::{Host, Sandbox, end_to_end, run, say};
use serde_json::Value;

use crate::support::{BINARY, assert_has};

const MISSING: &str = "the lockgate program is not on PATH";

/// A file of the repository.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path).canonicalize().unwrap()
}

fn read(path: &str) -> String {
    fs::read_to_string(checkout(path)).unwrap()
}

fn claude_plugin(sandbox: &Sandbox, arguments: &[&str]) -> String {
    run(sandbox.command("claude").arg("plugin").args(arguments), "").success()
}

#[test]
fn a_binary_runs_demo_and_setup_away_from_the_checkout() {
    let binary = std::env::var("LOCKGATE_TEST_BINARY").unwrap_or(BINARY.into());
    end_to_end(binary, &[Host::Claude], |sandbox| {
        assert_has(&sandbox.lockgate(&["demo"]).success(), "refunds is done");
        assert_has(&sandbox.lockgate(&["setup", "claude"]).success(), "installed");
        sandbox.write("lockgate.toml", "[checks]\ntest = \"echo from-the-config\"\n");
        let turn = sandbox.conversation(Host::Claude).turn("/lockgate:trust", []);
        assert!(turn.person_saw("from-the-config"), "{turn}");
    });
}

#[test]
fn the_repository_is_a_marketplace_whose_plugin_says_how_to_get_the_binary() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        for folder in [".", "crates/lockgate-hosts/plugin"] {
            let said = claude_plugin(sandbox, &["validate", checkout(folder).to_str().unwrap()]);
            assert!(said.trim_end().ends_with("Validation passed"), "{said}");
        }
        claude_plugin(sandbox, &["marketplace", "add", checkout(".").to_str().unwrap()]);
        claude_plugin(sandbox, &["install", "lockgate@lockgate"]);
        sandbox.write("lockgate.toml", "[checks]\ntest = \"echo from-the-config\"\n");
        let turn = sandbox.conversation(Host::Claude).turn("/lockgate:trust", []);
        assert!(turn.person_saw("from-the-config") && !turn.person_saw(MISSING), "{turn}");

        sandbox.take_lockgate_off_path();
        let turn = sandbox.conversation(Host::Claude).turn("Hello", [say("Hello.")]);
        assert!(turn.person_saw(MISSING) && turn.person_saw("cargo install") && !turn.model_saw(MISSING), "{turn}");

        // The copy that `setup` installs takes its place, and needs no PATH.
        sandbox.lockgate(&["setup", "claude"]).success();
        assert!(!claude_plugin(sandbox, &["list", "--json"]).contains("\"lockgate@lockgate\""));
        let turn = sandbox.conversation(Host::Claude).turn("/lockgate:trust", []);
        assert!(turn.person_saw("from-the-config") && !turn.person_saw(MISSING), "{turn}");
    });
}

#[test]
fn the_plugin_and_the_libraries_have_the_version_of_the_crate() {
    let plugin: Value = serde_json::from_str(&read("crates/lockgate-hosts/plugin/.claude-plugin/plugin.json")).unwrap();
    assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"));
    let manifest: toml::Table = read("Cargo.toml").parse().unwrap();
    for name in manifest["workspace"]["dependencies"]
        .as_table()
        .unwrap()
        .keys()
        .filter(|name| name.starts_with("lockgate-") && !name.ends_with("testkit"))
    {
        let required = manifest["workspace"]["dependencies"][name]["version"].as_str();
        assert_eq!(required, Some(concat!("=", env!("CARGO_PKG_VERSION"))), "{name}");
    }
}

#[test]
fn workflows_pin_their_actions_by_hash_and_build_with_the_oldest_rust() {
    let workflows = fs::read_dir(checkout(".github/workflows")).unwrap().map(|entry| entry.unwrap().path());
    for path in workflows.chain([checkout("action.yml")]) {
        let text = fs::read_to_string(&path).unwrap();
        for (_, action) in text.lines().filter_map(|line| line.split_once("uses: ")) {
            let pin = action.split(['@', ' ']).nth(1).unwrap_or_default();
            assert!(pin.len() == 40 && pin.bytes().all(|byte| byte.is_ascii_hexdigit()), "{path:?}: {action}");
        }
        if !path.ends_with("action.yml") {
            assert_has(&text, &format!("RUSTUP_TOOLCHAIN: \"{}\"", env!("CARGO_PKG_RUST_VERSION")));
        }
    }
}
