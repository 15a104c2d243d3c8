//! Each way of installing lockgate takes an empty home to a held Stop. `.ci/install` builds what these tests install,
//! and runs them: `cargo test` alone does not.
#![cfg(unix)]

mod packages;
mod plugin;
mod pre_commit;

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use lockgate_testkit::{Host, Sandbox, end_to_end, run, say, shell, write};

const CODE: &str = "exports.refund = (paid, asked) => Math.min(paid, asked);\n";
const TESTS: &str = "const test = require('node:test'), assert = require('node:assert'), shop = require('./shop.js');\n\
    test('caps a refund', () => assert.equal(shop.refund(10, 15), 10));\n";

/// Something that `.ci/install` has built.
fn built(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("LOCKGATE_TEST_BUILT").expect("run these tests with .ci/install")).join(path)
}

fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path).canonicalize().unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Runs `test` with no network, on a machine that has Claude Code, npm, Python and a Node project, but no lockgate and
/// no Rust. `$PACKAGES` is what `.ci/package` wrote.
fn on_a_new_machine(test: impl FnOnce(&Sandbox)) {
    end_to_end("lockgate is not installed yet", &[Host::Claude], |sandbox| {
        sandbox.take_lockgate_off_path();
        // A version manager's `python3` is a script that needs the real home.
        let python =
            run(Command::new("python3").args(["-c", "import sys; print(sys.executable, end='')"]), "").success();
        symlink(python, sandbox.bin().join("python3")).unwrap();
        symlink(which::which("npm").expect("these tests need npm"), sandbox.bin().join("npm")).unwrap();
        sandbox.set_env("PACKAGES", built("packages"));
        sandbox.write(sandbox.home().join(".npmrc"), "update-notifier=false\naudit=false\nfund=false\n");
        sandbox.sh("! command -v lockgate && ! command -v cargo").success();
        sandbox.write("package.json", r#"{"name": "shop", "scripts": {"test": "node --test"}}"#);
        sandbox.write(".gitignore", "node_modules\n");
        sandbox.write("shop.js", CODE);
        sandbox.write("shop.test.js", TESTS);
        sandbox.commit("Add refunds");
        test(sandbox);
    });
}

/// `lockgate` is how a shell starts the program.
fn demo_and_setup(sandbox: &Sandbox, lockgate: &str) {
    assert_has(&sandbox.sh(&format!("{lockgate} demo")).success(), "refunds is done");
    assert_has(&sandbox.sh(&format!("{lockgate} setup")).success(), "the plugin is installed");
}

/// The agent, whose shell has lockgate, breaks a test and is held until it has fixed it.
fn a_stop_is_held(sandbox: &Sandbox) {
    let mut chat = sandbox.conversation(Host::Claude).permission_mode("acceptEdits").allow_tools("Bash");
    let turn = chat.turn("/lockgate:init", []);
    assert!(turn.person_saw("npm test") && !turn.person_saw("NOTHING IS CHECKED"), "{turn}");
    let [broken, fixed] =
        ["asked", "(asked > paid ? paid : asked)"].map(|to| CODE.replace("Math.min(paid, asked)", to));
    let turn = chat.turn(
        "Simplify refunds",
        [
            shell("lockgate --version && cat shop.js"),
            write("shop.js", &broken),
            say("Done."),
            write("shop.js", &fixed),
            say("Done."),
        ],
    );
    assert!(turn.model_saw(concat!("lockgate ", env!("CARGO_PKG_VERSION"))), "{turn}");
    assert!(turn.times_model_saw("caps a refund") == 1 && turn.unused == 0, "{turn}");
    assert_eq!(sandbox.read("shop.js"), fixed);
}
