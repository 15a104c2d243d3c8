//! The pinned hosts, installed from npm on first use.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::process::Child;

const INSTALL_DEADLINE: Duration = Duration::from_secs(900);

/// A coding agent's CLI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Claude,
    Codex,
    Gemini,
    Copilot,
}

impl Host {
    /// The name of its program.
    pub fn name(self) -> &'static str {
        match self {
            Host::Claude => "claude",
            Host::Codex => "codex",
            Host::Gemini => "gemini",
            Host::Copilot => "copilot",
        }
    }

    fn pin(self) -> (&'static str, &'static str) {
        match self {
            Host::Claude => ("@anthropic-ai/claude-code", "2.1.358"),
            Host::Codex => ("@openai/codex", "0.177.3"),
            Host::Gemini => ("@google/gemini-cli", "0.72.0"),
            Host::Copilot => ("@github/copilot", "1.0.102"),
        }
    }

    /// Its program, installed first if need be.
    pub(crate) fn program(self) -> PathBuf {
        let cache = cache();
        fs::create_dir_all(&cache).expect("create the folder for the hosts");
        let lock = File::create(cache.join("install.lock")).expect("create the install lock");
        lock.lock().expect("take the install lock");
        self.installed(&cache).unwrap_or_else(|| {
            install(&cache);
            self.installed(&cache).unwrap_or_else(|| panic!("npm has no {} for this platform", self.name()))
        })
    }

    fn installed(self, cache: &Path) -> Option<PathBuf> {
        let (package, version) = self.pin();
        let modules = cache.join("node_modules");
        // npm writes this file last, so an interrupted install has none.
        let record: Value = serde_json::from_slice(&fs::read(modules.join(".package-lock.json")).ok()?).ok()?;
        if record["packages"][format!("node_modules/{package}")]["version"] != version {
            return None;
        }
        let os = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
        let arch = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let native = modules.join(format!("{package}-{os}-{arch}"));
        let program = match self {
            Host::Claude | Host::Copilot => native.join(self.name()),
            Host::Codex => fs::read_dir(native.join("vendor")).ok()?.next()?.ok()?.path().join("bin/codex"),
            Host::Gemini => modules.join(package).join("bundle/gemini.js"),
        };
        program.canonicalize().ok()
    }
}

pub(crate) fn cache() -> PathBuf {
    std::env::var_os("LOCKGATE_TEST_HOSTS").map(PathBuf::from).unwrap_or_else(|| {
        let test = std::env::current_exe().expect("find the test binary");
        test.ancestors().nth(3).expect("a test binary lies in <target>/<profile>/deps").join("hosts")
    })
}

/// Installs all the hosts at once: a second `npm install` could disturb a test that is using the first.
fn install(cache: &Path) {
    let mut npm = Command::new("npm");
    npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--save-exact", "--prefix"]).arg(cache);
    let hosts = [Host::Claude, Host::Codex, Host::Gemini, Host::Copilot];
    npm.args(hosts.map(Host::pin).map(|(name, pin)| format!("{name}@{pin}")));
    Child::start(&mut npm, "").finish(INSTALL_DEADLINE).success();
}
