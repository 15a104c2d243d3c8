//! A person's machine in a temporary folder: a home, a git project and a `PATH`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::{Conversation, Host, Model, Output, run};

const KEY: &str = "dummy-key-for-a-mock";
const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n";

/// A temporary home and a git project with one commit on `main`. Relative paths are relative to the project.
pub struct Sandbox {
    root: PathBuf,
    lockgate: PathBuf,
    environment: RefCell<BTreeMap<String, OsString>>,
    model: Model,
    _folder: TempDir,
}

impl Sandbox {
    pub(crate) fn new(lockgate: &Path, hosts: &[Host]) -> Sandbox {
        let folder = tempfile::Builder::new().prefix("lg").tempdir().expect("create the sandbox");
        let root = folder.path().canonicalize().expect("resolve the sandbox");
        let model = Model::start(root.join("my shop"));
        let sandbox =
            Sandbox { root, lockgate: lockgate.into(), environment: RefCell::default(), model, _folder: folder };
        let temporary = sandbox.root.join("tmp");
        for folder in [&sandbox.home(), &sandbox.project(), &sandbox.bin(), &temporary] {
            fs::create_dir(folder).expect("create a sandbox folder");
        }
        let path = format!("{}:/usr/bin:/bin", sandbox.bin().display());
        // Codex starts a login shell, which would reset it.
        sandbox.write(sandbox.home().join(".profile"), &format!("export PATH='{path}'\n"));
        sandbox.set_env("PATH", path);
        sandbox.set_env("HOME", sandbox.home());
        sandbox.set_env("TMPDIR", &temporary);
        sandbox.set_env("XDG_RUNTIME_DIR", &temporary);
        sandbox.set_env("SHELL", "/bin/bash");
        sandbox.set_env("LANG", "C.UTF-8");
        sandbox.set_env("GIT_CONFIG_NOSYSTEM", "1");
        sandbox.link("lockgate", lockgate);
        for tool in ["git", "node", "tmux"] {
            let path = std::env::var_os("PATH").unwrap_or_default();
            if let Some(found) = std::env::split_paths(&path).map(|dir| dir.join(tool)).find(|file| file.is_file()) {
                sandbox.link(tool, &found);
            }
        }
        for &host in hosts {
            sandbox.link(host.name(), &host.program());
            sandbox.point_at_the_model(host);
        }
        sandbox.write(sandbox.home().join(".gitconfig"), GIT_CONFIG);
        sandbox.git(&["init", "--quiet"]);
        sandbox.write("README.md", "# Shop\n");
        sandbox.commit("Start the shop");
        sandbox
    }

    fn point_at_the_model(&self, host: Host) {
        let (url, home, project) = (self.model.url(), self.home(), self.project().display().to_string());
        match host {
            Host::Claude => {
                self.set_env("ANTHROPIC_API_KEY", KEY);
                self.set_env("ANTHROPIC_BASE_URL", url);
                self.set_env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
                self.set_env("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "false");
                self.set_env("DISABLE_AUTOUPDATER", "1");
                let state = json!({
                    "hasCompletedOnboarding": true,
                    "customApiKeyResponses": {"approved": [KEY]},
                    "projects": {project: {"hasTrustDialogAccepted": true}},
                });
                self.write(home.join(".claude.json"), &state.to_string());
            }
            Host::Codex => {
                self.set_env("MOCK_API_KEY", KEY);
                // This home lies under /tmp, which Codex's sandbox leaves writable; a real home does not.
                let config = format!(
                    "model = 'gpt-5.5'\nmodel_provider = 'mock'\ncheck_for_update_on_startup = false\n\
                     [model_providers.mock]\nname = 'mock'\nbase_url = '{url}/v1'\nenv_key = 'MOCK_API_KEY'\n\
                     wire_api = 'responses'\n[sandbox_workspace_write]\nexclude_slash_tmp = true\n\
                     [analytics]\nenabled = false\n[projects.'{project}']\ntrust_level = 'trusted'\n"
                );
                self.write(home.join(".codex/config.toml"), &config);
            }
            Host::Gemini => {
                self.set_env("GEMINI_API_KEY", KEY);
                self.set_env("GOOGLE_GEMINI_BASE_URL", url);
                // Spares a second start of node, with a larger heap.
                self.set_env("GEMINI_CLI_NO_RELAUNCH", "true");
                self.set_env("NODE_COMPILE_CACHE", self.root.join("tmp/node"));
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "model": {"name": "gemini-2.5-pro"},
                    "privacy": {"usageStatisticsEnabled": false},
                    "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
                });
                self.write(home.join(".gemini/settings.json"), &settings.to_string());
                self.write(home.join(".gemini/trustedFolders.json"), &json!({project: "TRUST_FOLDER"}).to_string());
            }
            Host::Copilot => {
                self.set_env("COPILOT_PROVIDER_API_KEY", KEY);
                self.set_env("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1"));
                self.set_env("COPILOT_MODEL", "claude-sonnet-4.5");
                self.set_env("COPILOT_OFFLINE", "true");
                self.set_env("COPILOT_AUTO_UPDATE", "false");
                // It unpacks 200 MB at its first start, which every sandbox would otherwise repeat.
                self.set_env("COPILOT_PKG_CACHE_HOME", crate::install::cache().join("copilot-unpacked"));
                self.write(home.join(".copilot/config.json"), &json!({"trustedFolders": [project]}).to_string());
            }
        }
    }

    /// The folder that holds all the others; the place for a remote or a second worktree.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// It has a space in its name.
    pub fn project(&self) -> PathBuf {
        self.root.join("my shop")
    }

    /// The first folder on `PATH`.
    pub fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// A new conversation, under the host's default permissions.
    pub fn conversation(&self, host: Host) -> Conversation<'_> {
        assert!(self.bin().join(host.name()).exists(), "{host:?} was not among the hosts given to end_to_end");
        Conversation::new(self, host)
    }

    /// Sets a variable for every later command, hosts included.
    pub fn set_env(&self, name: &str, value: impl AsRef<OsStr>) {
        self.environment.borrow_mut().insert(name.into(), value.as_ref().into());
    }

    /// As in an IDE. [`Sandbox::lockgate`] still finds it.
    pub fn take_lockgate_off_path(&self) {
        fs::remove_file(self.bin().join("lockgate")).expect("unlink lockgate");
    }

    /// A command in the project, with the sandbox's environment and no other. Give it to [`run`].
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.environment.borrow().iter()).current_dir(self.project());
        command
    }

    /// Runs lockgate as the person does, in a shell of their own.
    #[track_caller]
    pub fn lockgate(&self, arguments: &[&str]) -> Output {
        run(self.command(&self.lockgate).args(arguments), "")
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> Output {
        run(self.command("sh").args(["-c", script]), "")
    }

    /// git's standard output. Panics if it fails.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        run(self.command("git").args(arguments), "").success()
    }

    /// Commits the whole work tree.
    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message", message]);
    }

    /// Writes a file and its folders. One that begins with `#!` is made executable.
    pub fn write(&self, path: impl AsRef<Path>, text: &str) {
        let path = self.project().join(path);
        fs::create_dir_all(path.parent().expect("a file has a folder")).expect("create a folder");
        fs::write(&path, text).expect("write a file");
        if text.starts_with("#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).expect("make a script executable");
        }
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.project().join(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
    }

    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.project().join(path).exists()
    }

    fn link(&self, name: &str, target: &Path) {
        symlink(target, self.bin().join(name)).expect("link a program");
    }
}
