//! The ways in which lockgate reaches a user. `tests/installed` has those that need the packages.

mod kept;
mod marketplace;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::assert_has;

/// A file of the repository.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path).canonicalize().unwrap()
}

fn read(path: &str) -> String {
    fs::read_to_string(checkout(path)).unwrap()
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
