//! The runners that these tests need. Those from a registry are installed on first use, under cargo's target folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use lockgate_system::process::Program;

/// Runs `line` in `folder`, and requires it to succeed.
pub fn sh(folder: &Path, line: &str) -> String {
    let ended =
        Program::shell(&format!("exec 2>&1\n{line}")).current_dir(folder).run(Duration::from_secs(600)).unwrap();
    let output = String::from_utf8_lossy(&ended.stdout).into_owned();
    assert!(ended.succeeded(), "`{line}` failed:\n{output}");
    output
}

/// The folder of a Python environment that has pytest, Django and uv.
pub fn python() -> PathBuf {
    installed("python", "python3 -m venv . && bin/pip install -q pytest==9.0.2 django==5.2.9 uv==0.9.18")
}

/// A `node_modules` that has Jest, Vitest, mocha and Bun.
pub fn node_modules() -> PathBuf {
    let install =
        "npm install --prefix . --no-audit --no-fund --save-exact jest@30.2.0 vitest@3.2.4 mocha@11.7.5 bun@1.3.5";
    installed("node", install).join("node_modules")
}

/// A `node_modules` that has a later Vitest, whose retries differ.
pub fn later_vitest() -> PathBuf {
    installed("vitest", "npm install --prefix . --no-audit --no-fund --save-exact vitest@4.1.12 vite@6.4.1")
        .join("node_modules")
}

/// Whether the machine has `program`. `.ci/tools` installs it, so in CI a missing one fails the test.
pub fn has(program: &str) -> bool {
    let found = Program::shell(&format!("command -v {program}")).run(Duration::from_secs(60)).unwrap().succeeded();
    assert!(found || std::env::var_os("CI").is_none(), "this test needs {program}");
    if !found {
        eprintln!("skipped: this test needs {program}");
    }
    found
}

fn installed(name: &str, install: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("runners").join(name);
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join("install.lock")).unwrap();
    lock.lock().unwrap();
    if !fs::read_to_string(folder.join("installed")).is_ok_and(|done| done == install) {
        sh(&folder, install);
        fs::write(folder.join("installed"), install).unwrap();
    }
    folder
}
