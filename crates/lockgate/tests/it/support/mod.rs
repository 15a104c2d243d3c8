//! A scratch repository with an emptied environment, and conversations that send Claude Code's events to the hook.
#![allow(dead_code, reason = "each test uses a part")]

mod chat;
pub mod platform;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

pub use chat::Chat;
use serde_json::Value;
use tempfile::TempDir;

/// The binary that cargo built. [`Shop::command`] starts the binary under test in its place.
pub const BINARY: &str = env!("CARGO_BIN_EXE_lockgate");
pub const SPEC_FILE: &str = ".lifecycle/refunds/spec.md";
pub const TASKS_FILE: &str = ".lifecycle/refunds/tasks.md";
pub const SPEC: &str = "# Refunds\n\n## Goal\n\nA customer gets back at most what they paid.\n";
pub const TASKS: &str = "status: draft\n\n- [ ] Add the endpoint\n- [ ] Show the status\n";

/// A committed project. Its check, `test`, fails while the word BROKEN is under `src/`.
pub struct Shop {
    pub scratch: PathBuf,
    pub root: PathBuf,
    env: Mutex<BTreeMap<String, String>>,
    _folder: TempDir,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Asserts the exit code, and gives all that was printed.
    #[track_caller]
    pub fn exits(self, code: i32) -> String {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self.stdout + &self.stderr
    }

    #[track_caller]
    pub fn ok(self) -> String {
        self.exits(0)
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

impl Shop {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let scratch = folder.path().canonicalize().unwrap();
        let shop = Self { root: scratch.join("my shop"), scratch, env: Mutex::default(), _folder: folder };
        shop.put("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[gc]\nauto = 0\n");
        fs::create_dir(shop.scratch.join("bin")).unwrap();
        for (name, target) in [("lockgate", platform::binary()), ("git", which::which("git").unwrap())] {
            std::os::unix::fs::symlink(target, shop.scratch.join("bin").join(name)).unwrap();
        }
        let at = |name: &str| shop.scratch.join(name).display().to_string();
        shop.set_env("PATH", &format!("{}:/usr/bin:/bin", at("bin")));
        shop.set_env("HOME", &at("home"));
        shop.set_env("LOCKGATE_HOME", &at("data"));
        shop.set_env("GIT_CONFIG_NOSYSTEM", "1");
        shop.set_env("TZ", "UTC");
        shop.put("src/app.py", "def total():\n    return 1\n");
        shop.put("README.md", "# Shop\n");
        let fail = "if grep -rq BROKEN src; then echo 'FAILED test_total'; exit 1; fi";
        shop.put("check.sh", &format!("echo ran >> \"$HOME/check-runs\"\n{fail}\n"));
        shop.put("lockgate.toml", "[checks]\ntest = \"sh check.sh\"\n");
        shop.sh("git init -qb main && git add -A && git commit -qm start").ok();
        shop
    }

    pub fn set_env(&self, name: &str, value: &str) {
        self.env.lock().unwrap().insert(name.into(), value.into());
    }

    /// Noon on this day of January 2027.
    pub fn set_day(&self, day: u32) {
        self.set_env("LOCKGATE_NOW", &format!("2027-01-{day:02}T12:00:00Z"));
    }

    pub fn put(&self, path: &str, text: &str) {
        let file = self.root.join(path);
        fs::create_dir_all(&self.root).and_then(|()| fs::create_dir_all(file.parent().unwrap())).unwrap();
        fs::write(file, text).unwrap();
    }

    /// A shell script on `PATH`.
    pub fn program(&self, name: &str, script: &str) {
        // Written by a child, so that no thread of this process can hold it open when it is run.
        let path = self.scratch.join("bin").join(name);
        let mut install = self.command("sh", &self.root);
        run(
            install.args(["-c", "rm -f \"$0\"; cat > \"$0\"; chmod +x \"$0\""]).arg(path),
            &format!("#!/bin/sh\n{script}\n"),
        )
        .ok();
        if let Some(sh) = platform::windows_sh() {
            // This is how npm installs a program there.
            self.put(&format!("../bin/{name}.cmd"), &format!("@\"{sh}\" \"%~dp0{name}\" %*\r\n"));
        }
    }

    /// Puts Node.js on `PATH`. Wine has its own.
    pub fn add_node(&self) {
        if !platform::is_windows() {
            assert!(self.add("node"), "this test needs Node.js");
        }
    }

    /// Puts the machine's `program` on `PATH`. Gives false, and says so, where there is none.
    pub fn add(&self, program: &str) -> bool {
        let Ok(found) = which::which(program) else {
            lockgate_testkit::skip_for_want_of(program);
            return false;
        };
        self.program(program.rsplit('/').next().unwrap(), &format!("exec '{}' \"$@\"", found.display()));
        true
    }

    /// Has lockgate use the machine's Chromium. Gives false, and says so, where there is none.
    pub fn add_browser(&self) -> bool {
        let found = ["chromium", "google-chrome"].iter().find_map(|name| which::which(name).ok());
        match &found {
            Some(browser) => self.set_env("LOCKGATE_BROWSER", browser.to_str().unwrap()),
            None => lockgate_testkit::skip_for_want_of("`chromium` on PATH"),
        }
        found.is_some() && !platform::is_windows()
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// `program` with the shop's environment, in `cwd`.
    pub fn command(&self, program: &str, cwd: &Path) -> Command {
        let mut command = Command::new(if program == BINARY { platform::binary() } else { program.into() });
        command.env_clear().envs(self.env.lock().unwrap().iter()).current_dir(cwd);
        command
    }

    /// A line at the person's own terminal.
    pub fn sh(&self, line: &str) -> Ran {
        run(self.command("/bin/sh", &self.root).args(["-c", line]), "")
    }

    pub fn commit(&self) {
        self.sh("git add -A && git commit -qm work").ok();
    }

    /// What `lockgate ARGUMENTS --json` prints.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        let ran = self.sh(&format!("lockgate {arguments} --json"));
        serde_json::from_str(&ran.stdout).unwrap_or_else(|error| panic!("{error}: {ran:?}"))
    }

    /// The state and the step of the newest run called `name`, as `working build`.
    #[track_caller]
    pub fn state(&self, name: &str) -> String {
        let run = &self.json(&format!("status {name}"))["runs"][0];
        format!("{} {}", run["state"].as_str().unwrap(), run["step"].as_str().unwrap())
    }

    pub fn checks_run(&self) -> usize {
        fs::read_to_string(self.scratch.join("home/check-runs")).map_or(0, |runs| runs.lines().count())
    }

    pub fn chat(&self) -> Chat<'_> {
        Chat::start(self, &self.root, "startup")
    }

    /// A conversation in which the config was trusted and a turn has begun.
    pub fn trusted(&self) -> Chat<'_> {
        let chat = self.chat();
        chat.typed("trust");
        chat.prompt("Go on");
        chat
    }

    /// The run `refunds` waits for its approval.
    pub fn drafted(&self) -> Chat<'_> {
        let chat = self.trusted();
        chat.shell("lockgate start refunds").ok();
        chat.write(SPEC_FILE, SPEC);
        chat.write(TASKS_FILE, TASKS);
        chat.released();
        chat
    }

    /// It is approved, and has some code.
    pub fn building(&self) -> Chat<'_> {
        let chat = self.drafted();
        chat.typed("approve");
        assert_eq!(chat.write("src/refund.py", "def refund():\n    return 5\n").refusal, None);
        chat
    }

    /// Its tasks are ticked and its check has passed.
    pub fn built(&self) -> Chat<'_> {
        let chat = self.building();
        chat.tick();
        chat.held("review");
        chat
    }

    /// The critic has passed it, so the next Stop ends it.
    pub fn reviewed(&self) -> Chat<'_> {
        let chat = self.built();
        chat.agent("lockgate:reviewer", "Review refunds", "VERDICT: PASS");
        chat
    }
}

/// Runs `command` to its end, with `input`.
pub fn run(command: &mut Command, input: &str) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A program may refuse its input before it has read it all.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}
