//! A project with a base and a change to it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use lockgate_core::config::{Check, ScratchSettings};
use lockgate_core::proof::{Proof, notes};
use lockgate_proof::{FileChange, Request};
use lockgate_scratch::Setup;

use crate::tools;

pub struct Project {
    pub root: PathBuf,
    pub check: Check,
    pub settings: ScratchSettings,
    /// The program that confines the runs.
    pub lockgate: PathBuf,
    pub budget: Duration,
    pub needs_a_test: bool,
    pub stops_at_a_wrong_note: bool,
    /// How long the check took to pass in the worktree, if it has.
    pub passed_in: Option<Duration>,
    /// What the last proof said each time that it started a runner.
    pub progress: RefCell<Vec<String>>,
    base: BTreeMap<String, String>,
    now: BTreeMap<String, String>,
    pub folder: tempfile::TempDir,
}

impl Project {
    pub fn new(run: &str, base: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("my shop");
        std::fs::create_dir(&root).unwrap();
        let mut project = Self {
            root,
            check: Check::new("test", run),
            settings: ScratchSettings::default(),
            lockgate: env!("CARGO_BIN_EXE_lockgate").into(),
            budget: Duration::from_secs(600),
            needs_a_test: false,
            stops_at_a_wrong_note: false,
            passed_in: None,
            progress: RefCell::default(),
            base: BTreeMap::new(),
            now: BTreeMap::new(),
            folder,
        };
        project.write(base).commit();
        project
    }

    /// Makes the files as they are the base.
    pub fn commit(&mut self) {
        self.base = self.now.clone();
    }

    /// A project whose tests are run by `unittest`, which starts sooner than any other runner.
    pub fn quick(base: &[(&str, &str)]) -> Self {
        Self::new(&format!("'{}/bin/python' -S -m unittest", tools::python().display()), base)
    }

    pub fn write(&mut self, files: &[(&str, &str)]) -> &mut Self {
        for (path, text) in files {
            let file = self.root.join(path);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
            self.now.insert(path.to_string(), text.to_string());
        }
        self
    }

    pub fn sh(&self, line: &str) -> String {
        tools::sh(&self.root, line)
    }

    /// Proves the change, with one ticked task for each of `notes`.
    pub fn prove(&self, notes: &[&str]) -> Proof {
        let change = |path: &String| FileChange {
            path: path.clone(),
            before: self.base.get(path).cloned(),
            after: self.now.get(path).cloned(),
        };
        let list: String = notes.iter().map(|note| format!("- [x] A task (proof: {note})\n")).collect();
        self.progress.take();
        self.with_setup(|scratch| {
            lockgate_proof::prove(&Request {
                paths: &Default::default(),
                scratch,
                changes: &self.now.keys().map(change).collect::<Vec<_>>(),
                unread: &["logo.png".into()],
                claims: &notes::claims("tasks.md", &list),
                needs_a_test: self.needs_a_test,
                stops_at_a_wrong_note: self.stops_at_a_wrong_note,
                stand_ins: &[],
                checks: std::slice::from_ref(&self.check),
                passed: &Vec::from_iter(self.passed_in.map(|time| (self.check.name.clone(), time))),
                budget: self.budget,
                progress: &|what| self.progress.borrow_mut().push(what.to_owned()),
            })
        })
    }

    pub fn with_setup<T>(&self, work: impl FnOnce(Setup) -> T) -> T {
        work(Setup {
            root: &self.root,
            files: &self.now.keys().cloned().collect::<Vec<_>>(),
            folder: &self.folder.path().join("scratch"),
            settings: &self.settings,
            lockgate: &self.lockgate,
        })
    }

    /// Whether its disk notes that a link was read, without which no run is kept.
    pub fn keeps_runs(&self) -> bool {
        let link = self.folder.path().join("link");
        std::os::unix::fs::symlink(&self.root, &link).unwrap();
        self.sh("touch -h -a -t 200001010000 ../link && ls ../link/");
        link.symlink_metadata().unwrap().accessed().unwrap().elapsed().unwrap_or_default().as_secs() < 3600
    }

    /// How often the last proof started a runner.
    pub fn starts(&self) -> usize {
        self.progress.borrow().len()
    }
}

/// Requires the verdicts of `proof`: each function's, as `name verdict`, and then each task's verdict or kind of gap.
#[track_caller]
pub fn expect(proof: &Proof, functions: &str, tasks: &str) {
    let json = serde_json::to_value(proof).unwrap();
    let all = |key: &str| json[key].as_array().unwrap().iter();
    let found = all("functions").map(|it| format!("{} {}", it["name"], it["verdict"])).collect::<Vec<_>>().join(", ");
    let task = |it: &serde_json::Value| it.pointer("/gap/kind").unwrap_or(&it["verdict"]).to_string();
    let found_tasks = all("tasks").chain(json.get("change")).map(task).collect::<Vec<_>>().join(", ");
    assert_eq!((&*found.replace('"', ""), &*found_tasks.replace('"', "")), (functions, tasks), "{json:#}");
}

/// A file of `unittest` tests, each given as its name and its one line.
pub fn unittests(imports: &str, tests: &[(&str, &str)]) -> String {
    let tests: String = tests.iter().map(|(name, line)| format!("    def {name}(self):\n        {line}\n")).collect();
    format!("import unittest\n{imports}\nclass Shop(unittest.TestCase):\n{tests}")
}
