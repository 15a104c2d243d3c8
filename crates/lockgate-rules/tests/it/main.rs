//! The library as the binary uses it, on real folders.

mod capture;
mod checklists;
mod import;
mod learning;

use std::fs;
use std::path::PathBuf;

use lockgate_rules::{Change, Entry, Library, NewRule, Project, Prompt};
use serde_json::Value;

/// A home folder with the project `work/shop` in it.
struct World {
    home: tempfile::TempDir,
    library: Library,
}

impl World {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().join("work/shop");
        fs::create_dir_all(root.join(".git")).unwrap();
        let library = Library {
            data: home.path().join("data"),
            home: Some(home.path().into()),
            project: Some(Project { worktree: root.clone(), root }),
            now: "2027-01-01T12:00:00Z".parse().unwrap(),
        };
        Self { home, library }
    }

    fn path(&self, path: &str) -> PathBuf {
        self.home.path().join(path)
    }

    fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_default()
    }

    fn rows(&self, log: &str) -> Vec<Value> {
        self.read(&format!("data/{log}.jsonl")).lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    fn wait(&mut self, hours: i64) {
        self.library.now += jiff::SignedDuration::from_hours(hours);
    }

    fn say(&self, text: &str) -> Option<&'static str> {
        let cwd = self.path("work/shop/src");
        let prompt = Prompt {
            text,
            cwd: cwd.to_str().unwrap(),
            conversation: "c",
            host: "claude",
            sign: None,
            entrypoint: None,
            may_suggest_workflow: Some(&|| true),
        };
        self.library.capture(&prompt).unwrap()
    }

    fn learned(&self) -> Vec<Entry> {
        self.library.entries().unwrap().into_iter().filter(|entry| entry.learned).collect()
    }

    fn texts(&self) -> Vec<String> {
        self.learned().into_iter().map(|entry| entry.rule.text).collect()
    }

    fn change(&self, change: Change) {
        self.library.apply(&[change], "person").unwrap();
    }

    /// `text` with the same paths on every machine.
    fn shown(&self, text: impl ToString) -> String {
        let text = text.to_string().replace(self.home.path().to_str().unwrap(), "~");
        if cfg!(windows) { text.replace('\\', "/") } else { text }
    }
}

fn new(text: &str) -> NewRule {
    NewRule { text: text.into(), ..NewRule::default() }
}
