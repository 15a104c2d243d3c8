//! JUnit XML, read case by case.

use std::io;
use std::path::{Path, PathBuf};

use lockgate_core::{glob, text};
use quick_xml::events::{BytesStart, Event};

use super::{Outcome, Report, Test, owned};

#[derive(Debug, Clone, PartialEq)]
pub struct Case {
    pub class: String,
    pub name: String,
    pub file: String,
    pub outcome: Outcome,
}

/// The cases in the report at `path`. A report that is missing or malformed has none.
pub fn cases(path: &Path) -> Vec<Case> {
    let xml = text::decode(&std::fs::read(path).unwrap_or_default());
    let mut reader = quick_xml::Reader::from_str(&xml);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let (mut cases, mut open) = (Vec::new(), None::<Case>);
    loop {
        match reader.read_event() {
            Ok(Event::Start(element)) => match (element.local_name().as_ref(), &mut open) {
                ("testcase", _) => {
                    let [class, name, file] = ["classname", "name", "file"].map(|key| attribute(&element, key));
                    open = Some(Case { class, name, file, outcome: Outcome::Passed });
                }
                ("failure" | "error", Some(case)) => case.outcome = Outcome::Failed,
                // A test that passed only when it was tried again proves nothing.
                ("skipped" | "flakyFailure" | "flakyError", Some(case)) => case.outcome = Outcome::Skipped,
                _ => {}
            },
            Ok(Event::End(element)) if element.local_name().as_ref() == "testcase" => cases.extend(open.take()),
            Ok(Event::Eof) => return cases,
            Ok(_) => {}
            Err(_) => return Vec::new(),
        }
    }
}

fn attribute(element: &BytesStart, key: &str) -> String {
    let value = element.try_get_attribute(key).ok().flatten().map(|found| found.value).unwrap_or_default();
    quick_xml::escape::unescape(&value).as_deref().unwrap_or(&value).to_owned()
}

/// All the cases in the reports under `root` that match `pattern`.
pub fn read(root: &Path, pattern: &str) -> Report {
    let test = |case: Case| {
        let (name, variant) =
            case.name.split_at(case.name.find(['(', '[']).filter(|at| *at > 0).unwrap_or(case.name.len()));
        let class = if case.class == case.name { "" } else { &case.class };
        let test = Test {
            id: owned([class, &case.name]).join("::"),
            parts: owned([class, name, variant]),
            name: name.trim().to_owned(),
            unit: class.to_owned(),
            file: case.file,
            suite: 0,
        };
        (test, case.outcome)
    };
    Report {
        tests: reports(root, pattern).iter().flat_map(|path| cases(path)).map(test).collect(),
        ..Report::default()
    }
}

/// Removes the reports of an earlier run, which say nothing about the next.
pub fn clear(root: &Path, pattern: &str) -> io::Result<()> {
    reports(root, pattern).iter().try_for_each(std::fs::remove_file)
}

/// No link is followed, so every file found is the copy's own.
fn reports(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = pending.pop() {
        for entry in std::fs::read_dir(root.join(&folder)).into_iter().flatten().flatten() {
            let path = crate::paths::join(&folder, &entry.file_name().to_string_lossy());
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => pending.push(path),
                Ok(kind) if kind.is_file() && glob::matches(pattern, &path) => found.push(entry.path()),
                _ => {}
            }
        }
    }
    found.sort();
    found
}
