//! A host's TUI, in a tmux server of its own.

use std::process::Command;

use tempfile::TempDir;

use crate::process::{DEADLINE, poll};
use crate::{Output, Sandbox, run};

/// A terminal of 140 by 200 characters. Dropping it ends the host.
pub struct Tui<'a> {
    sandbox: &'a Sandbox,
    socket_folder: TempDir,
}

impl<'a> Tui<'a> {
    pub(crate) fn open(sandbox: &'a Sandbox, host: &Command) -> Self {
        let socket_folder = tempfile::tempdir_in(sandbox.root()).expect("create a folder for tmux");
        let tui = Tui { sandbox, socket_folder };
        let mut tmux = tui.command();
        tmux.current_dir(host.get_current_dir().expect("a host has a folder"));
        tmux.args(["set-option", "-g", "remain-on-exit", "on", ";", "new-session", "-d", "-x", "140", "-y", "200"]);
        run(tmux.arg(host.get_program()).args(host.get_args()), "").success();
        tui
    }

    /// Types a line and presses Enter.
    #[track_caller]
    pub fn type_line(&self, line: &str) {
        let start: String = line.chars().take(40).collect();
        let before = self.screen();
        self.tmux(&["send-keys", "-l", "--", line]).success();
        self.wait(&format!("the typed {start:?}"), |screen| screen != before && screen.contains(start.trim()));
        // An Enter hard on the heels of the text is taken for part of a paste.
        std::thread::sleep(std::time::Duration::from_millis(400));
        self.press("Enter");
    }

    /// Waits for a menu that has `choice`, and takes it. A menu drops the first keys, so they are pressed until it goes.
    #[track_caller]
    pub fn choose(&self, choice: &str) {
        self.wait_for(choice);
        self.wait(&format!("{choice:?} taken"), |screen| {
            let Some(line) = screen.lines().find(|line| line.contains(choice)) else { return true };
            self.press(if line.trim_start().starts_with(['›', '❯']) { "Enter" } else { "Down" });
            std::thread::sleep(std::time::Duration::from_secs(1));
            false
        });
    }

    /// Presses a key by tmux's name for it: `Enter`, `Escape`, `C-c`, `Down`.
    #[track_caller]
    pub fn press(&self, key: &str) {
        self.tmux(&["send-keys", key]).success();
    }

    /// The text on the screen and above it, without empty lines.
    #[track_caller]
    pub fn screen(&self) -> String {
        let text = self.tmux(&["capture-pane", "-p", "-J", "-S", "-"]).success();
        text.lines().map(str::trim_end).filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
    }

    /// Waits until the screen has `text`, and gives the screen.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait(&format!("{text:?}"), |screen| screen.contains(text))
    }

    #[track_caller]
    fn wait(&self, what: &str, found: impl Fn(&str) -> bool) -> String {
        let mut screen = String::new();
        poll(DEADLINE, || {
            screen = self.screen();
            found(&screen) || screen.contains("Pane is dead")
        });
        assert!(found(&screen), "the screen never showed {what}:\n{screen}");
        screen
    }

    fn command(&self) -> Command {
        let mut tmux = self.sandbox.command("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(self.socket_folder.path().join("tmux"));
        tmux
    }

    fn tmux(&self, arguments: &[&str]) -> Output {
        run(self.command().args(arguments), "")
    }
}

impl Drop for Tui<'_> {
    fn drop(&mut self) {
        let _ = self.command().arg("kill-server").output();
    }
}
