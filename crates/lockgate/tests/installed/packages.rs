//! pip, npm and cargo. What was installed is deleted before the agent starts, so no hook can go through it.

use std::fs;

use crate::{a_stop_is_held, assert_has, built, demo_and_setup, on_a_new_machine};

const NPM_INSTALL: &str = "npm install --offline --ignore-scripts";

#[test]
fn the_wheel() {
    on_a_new_machine(|sandbox| {
        let install = "python3 -m venv ~/venv && ~/venv/bin/pip install --no-index --find-links \"$PACKAGES\" lockgate";
        sandbox.sh(install).success();
        sandbox
            .sh("cmp ~/venv/bin/lockgate \"$PACKAGES\"/claude-plugin/plugin/node_modules/*/*/bin/lockgate")
            .success();
        demo_and_setup(sandbox, "PATH=~/venv/bin:$PATH lockgate");
        sandbox.sh("rm -r ~/venv").success();
        a_stop_is_held(sandbox);
    });
}

#[test]
fn npm_for_all_projects() {
    on_a_new_machine(|sandbox| {
        sandbox.sh(&format!("{NPM_INSTALL} -g --prefix ~/npm \"$PACKAGES\"/*.tgz")).success();
        demo_and_setup(sandbox, "PATH=~/npm/bin:$PATH lockgate");
        sandbox.sh("rm -r ~/npm").success();
        a_stop_is_held(sandbox);
    });
}

#[test]
fn npm_in_one_project_passes_on_input_and_exit_codes_and_names_a_missing_package() {
    on_a_new_machine(|sandbox| {
        sandbox.sh(&format!("{NPM_INSTALL} --save-dev \"$PACKAGES\"/*.tgz")).success();
        let lockgate = |rest: &str| sandbox.sh(&format!("npx --offline lockgate {rest}"));
        assert_has(&lockgate("demo").success(), "refunds is done");
        assert_eq!(lockgate("no-such-command").code, Some(2));
        sandbox.write("../ping", "{\"jsonrpc\": \"2.0\", \"id\": 77, \"method\": \"ping\"}\n");
        assert_has(&lockgate("mcp < ../ping").success(), "77");

        sandbox.sh("rm -r node_modules/@lockgate").success();
        let missing = lockgate("demo");
        assert!(missing.code == Some(1) && missing.stderr.contains("which has the program, is missing"), "{missing}");
    });
}

fn from_cargo(root: &str) {
    on_a_new_machine(|sandbox| {
        fs::copy(built(root).join("bin/lockgate"), sandbox.bin().join("lockgate")).unwrap();
        demo_and_setup(sandbox, "lockgate");
        sandbox.take_lockgate_off_path();
        a_stop_is_held(sandbox);
    });
}

#[test]
fn cargo_from_a_git_url() {
    from_cargo("git");
}

#[test]
fn cargo_from_the_packaged_crates() {
    from_cargo("crates");
}
