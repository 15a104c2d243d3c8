//! A plan where it lies: its task list in any tool's format, the files that belong to it, and its spec.

use super::{Format, Mark, TaskList, from_boxes, gsd, task_master};
use crate::facts::Facts;
use crate::parse::markdown::{self, Document, Kind};
use crate::parse::{Problem, document, escapes};

/// What other tools call the documents of a spec.
const SPEC_NAMES: [&str; 5] = ["spec", "proposal", "requirements", "design", "plan"];

/// The files around a plan. Paths have `/`.
pub trait Files {
    /// `Ok(None)` if there is no such file. The error says why it cannot be read, as in "is over 1 MB".
    fn text(&self, path: &str) -> Result<Option<String>, String>;

    /// The files beneath `folder`, at any depth, whose names match `name`, which may have a `*`. They are sorted.
    fn beneath(&self, folder: &str, name: &str) -> Vec<String>;
}

impl Files for &dyn Facts {
    fn text(&self, path: &str) -> Result<Option<String>, String> {
        self.read(path).map_err(|why| why.to_string())
    }

    fn beneath(&self, folder: &str, name: &str) -> Vec<String> {
        self.list(&format!("{folder}/**/{name}"))
    }
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The folder of OpenSpec's changes and the name of the change, if `path` is a change's own task list.
fn openspec_change(path: &str) -> Option<(&str, &str)> {
    let (changes, name) = split(path.strip_suffix("/tasks.md")?);
    changes.trim_end_matches("/archive").ends_with("openspec/changes").then_some((changes, name))
}

/// Where OpenSpec's archive step has moved the file of a change that was at `path`: to `archive/DATE-NAME/`, the newest
/// if the name was used before.
pub fn archived(path: &str, files: &dyn Files) -> Option<String> {
    let (project, change) = path.split_once("openspec/changes/")?;
    let (name, file) = change.split_once('/')?;
    // A file that was deleted from a change has not been archived.
    if files.text(&format!("{project}openspec/changes/{name}/tasks.md")) != Ok(None) {
        return None;
    }
    let is_date = |date: &str| date.len() == 11 && date.chars().all(|c| c.is_ascii_digit() || c == '-');
    let folder_of = |list: &String| {
        let (archive, folder) = openspec_change(list)?;
        let date = folder.strip_suffix(name)?;
        (date.is_empty() || is_date(date)).then(|| format!("{archive}/{folder}/{file}"))
    };
    files.beneath(&format!("{project}openspec/changes/archive"), "tasks.md").iter().rev().find_map(folder_of)
}

/// The list at `path`, whose content is `text`. If it has no task, its last problem says why.
pub fn read(path: &str, text: &str, files: &dyn Files) -> TaskList {
    let (folder, name) = split(path);
    if name.ends_with(".json") || task_master::is_json(text) {
        // `.taskmaster/tasks/tasks.json` has `.taskmaster/state.json`.
        let state = folder.strip_suffix("tasks").and_then(|root| files.text(&format!("{root}state.json")).ok()?);
        let (tasks, problems) = match task_master::tasks(text, state.as_deref()) {
            Ok(tasks) if tasks.is_empty() => (tasks, vec![Problem::new(1, "its `tasks` list is empty")]),
            Ok(tasks) => (tasks, Vec::new()),
            Err(problem) => (Vec::new(), vec![problem]),
        };
        return TaskList { tasks, problems, format: Format::TaskMaster, ..TaskList::default() };
    }
    let text = &escapes::without(text);
    let document = markdown::read(text);
    if gsd::is_plan(path, &document) {
        let tasks = gsd::tasks(&document, if gsd::is_finished(path, files) { Mark::Done } else { Mark::Open });
        return TaskList { tasks, format: Format::Gsd { summary: gsd::summary_of(path) }, ..TaskList::default() };
    }
    let mut list = from_boxes(&document, path.split('/').any(|part| part == ".kiro"));
    // An OpenSpec change may have a list in each of its subfolders.
    let others = openspec_change(path).map(|_| files.beneath(folder, "tasks.md")).unwrap_or_default();
    for other in others.into_iter().filter(|other| other != path) {
        let name = other.strip_prefix(folder).unwrap_or(&other).trim_start_matches('/');
        let mut more = match files.text(&other) {
            Ok(text) => super::parse(&text.unwrap_or_default()),
            // Its tasks are not known to be closed.
            Err(why) => {
                let task = super::Task::new(1, &format!("{name} {why}"), Mark::Open);
                TaskList { tasks: vec![task], ..TaskList::default() }
            }
        };
        more.tasks.iter_mut().for_each(|task| task.file = Some(other.clone()));
        more.problems.iter_mut().for_each(|problem| problem.message = format!("in {name}, {}", problem.message));
        list.tasks.append(&mut more.tasks);
        list.problems.append(&mut more.problems);
    }
    list.problems.extend(list.tasks.is_empty().then(|| why_no_task(text, &document)));
    list
}

fn why_no_task(text: &str, document: &Document) -> Problem {
    const FIX: &str = "write each task as a line that begins with `- [ ]`";
    let has_a_box = |text: &str| ["[ ]", "[x]", "[X]", "☐", "⬜"].iter().any(|sign| text.contains(sign));
    let with_a_box = document.lines.iter().find(|line| has_a_box(&line.prose));
    let (line, cause) = match (with_a_box, document.lines.iter().find(|line| line.item_of.is_some())) {
        _ if text.contains('\0') => return Problem::new(1, "this is not text; save it as UTF-8"),
        (Some(line), _) if line.kind == Kind::Fenced => (line.number, "its boxes are inside a code fence"),
        (Some(line), _) if line.prose.starts_with('|') => (line.number, "its boxes are in a table"),
        (Some(line), _) => (line.number, "no line begins with a box of two brackets"),
        _ if has_a_box(text) => (1, "its boxes are inside a comment"),
        (_, Some(item)) => (item.number, "its list items have no boxes"),
        _ if text.trim().is_empty() => (1, "the file is empty"),
        _ => (1, "it has no list"),
    };
    Problem::new(line, format!("{cause}; {FIX}"))
}

/// The documents that say what the list at `path` is to build.
///
/// In the folder of one piece of work, known by a list that is called `tasks.md` or `plan.md`, they are the other
/// documents there. A list with a name of its own lies among other plans, which are no part of its spec.
pub fn spec(path: &str, files: &dyn Files) -> Vec<String> {
    let (folder, name) = split(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem).to_lowercase();
    if name == "tasks.json" {
        let documents = folder.strip_suffix("tasks").map(|root| files.beneath(&format!("{root}docs"), "*"));
        let is_prd = |path: &String| ["prd.txt", "prd.md"].contains(&&*split(path).1.to_lowercase());
        return documents.into_iter().flatten().filter(is_prd).collect();
    }
    if folder.is_empty() {
        return Vec::new();
    }
    let has_usual_name =
        |other: &str| SPEC_NAMES.iter().any(|name| other.eq_ignore_ascii_case(&format!("{folder}/{name}.md")));
    let has_own_folder = ["tasks", "plan", "todo"].contains(&&*stem);
    let belongs = |other: &String| match split(other) {
        _ if other == path => false,
        (_, "review.md" | "tasks.md") => false,
        // A folder at the top, such as docs/, holds much that is no part of this work.
        _ if has_own_folder && folder.contains('/') => true,
        _ if has_usual_name(other) => has_own_folder || !other.to_lowercase().ends_with("/plan.md"),
        // `refunds-design.md` beside `refunds.md` or `refunds-plan.md`, and GSD's `01-CONTEXT.md` beside `01-02-PLAN.md`.
        (_, other) => other
            .to_lowercase()
            .strip_suffix(".md")
            .and_then(|it| it.rsplit_once(['-', '_', '.']))
            .is_some_and(|(topic, kind)| {
                let is_spec = ["spec", "design", "requirements", "prd", "context", "research"].contains(&kind);
                let own_topic =
                    stem.trim_end_matches("plan").trim_end_matches("tasks").trim_end_matches(['-', '_', '.']);
                is_spec && (own_topic == topic || (kind == "context" && own_topic.starts_with(&format!("{topic}-"))))
            }),
    };
    let mut found = files.beneath(folder, "*.md");
    found.retain(belongs);
    let is_written = |path: &&String| files.text(path).ok().flatten().is_some_and(|text| !document::is_blank(&text));
    let written: Vec<String> = found.iter().filter(is_written).cloned().collect();
    // A spec that is only a heading so far is for the agent to write.
    let usual = SPEC_NAMES.iter().map(|name| format!("{folder}/{name}.md"));
    if written.is_empty() { usual.filter(|path| found.contains(path)).take(1).collect() } else { written }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl<const N: usize> Files for [(&str, &str); N] {
        fn text(&self, path: &str) -> Result<Option<String>, String> {
            Ok(self.iter().find(|(name, _)| *name == path).map(|(_, text)| text.to_string()))
        }

        fn beneath(&self, folder: &str, name: &str) -> Vec<String> {
            let pattern = format!("{folder}/**/{name}");
            self.iter().map(|(path, _)| path.to_string()).filter(|path| crate::glob::matches(&pattern, path)).collect()
        }
    }

    /// The list that is the first of `files`.
    fn shown<const N: usize>(files: [(&str, &str); N]) -> String {
        let list = read(files[0].0, files[0].1, &files);
        let tasks = list.tasks.iter().map(|task| format!("{} {:?} {}", task.line, task.mark, task.text));
        tasks.chain(list.problems.iter().map(Problem::to_string)).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn an_openspec_change_has_the_lists_of_its_subfolders_and_is_followed_to_the_archive() {
        let change = [("openspec/changes/pay/tasks.md", "- [x] a"), ("openspec/changes/pay/web/tasks.md", "\n- [ ] b")];
        assert_eq!(shown(change), "1 Done a\n2 Open b");
        assert_eq!(shown([("docs/tasks.md", "- [x] a"), ("docs/old/tasks.md", "- [ ] b")]), "1 Done a");
        let archive = [
            ("openspec/changes/archive/2026-01-01-pay/tasks.md", ""),
            ("openspec/changes/archive/2027-01-02-pay/tasks.md", ""),
            ("openspec/changes/archive/2027-01-03-re-pay/tasks.md", ""),
        ];
        assert_eq!(archived(change[0].0, &archive).unwrap(), archive[1].0);
        assert_eq!(archived("openspec/changes/mail/tasks.md", &archive), None);
    }

    #[test]
    fn a_gsd_plan_is_done_when_it_has_its_summary() {
        let plan = "<tasks>\n<task type=\"auto\">\n  <name>Add `a`</name>\n<action>No `<task>` here\n  ```\n</action></task>\n\n\
            <task type=\"checkpoint:human-verify\">\n\n    <what-built>The\npage</what-built>\n</task>\n</tasks>\n- [ ] It builds";
        assert_eq!(shown([("p/01-02-PLAN.md", plan), ("p/01-01-SUMMARY.md", "a")]), "2 Open Add `a`\n8 Open The page");
        assert_eq!(shown([("p/01-02-PLAN.md", plan), ("p/01-02-SUMMARY.md", "a")]), "2 Done Add `a`\n8 Done The page");
        let (named, summary) =
            ((".planning/01-02-pay-PLAN.md", "### Task 1: Pay"), (".planning/01-02-SUMMARY.md", "a"));
        assert_eq!(shown([named, summary]), "1 Done Task 1: Pay");
        assert_eq!(shown([named, summary, (".planning/01-02-PLAN.md", "")]), "1 Open Task 1: Pay");
        assert_eq!(shown([("a.md", "```\n<task>b</task>\n```\n- [ ] a")]), "4 Open a");
    }

    #[test]
    fn task_master_gives_the_tasks_and_subtasks_of_its_current_tag() {
        let json = r#"{"master": {"tasks": [{"id": 1, "title": "Old", "status": "deferred"}]}, "pay": {"tasks": [
            {"id": "1", "title": "Pay", "status": "done", "subtasks": [
                {"id": 1, "title": "Cap", "status": "review"}]},
            {"id": 2, "title": "Mail", "status": "cancelled", "subtasks": [{"id": 1, "title": "Text"}]}]}}"#;
        let (list, state) = (".taskmaster/tasks/tasks.json", ".taskmaster/state.json");
        assert_eq!(shown([(list, json)]), "1 Open 1 Old");
        let expected = "2 Done 1 Pay\n3 Open 1.1 Cap\n4 Deferred 2 Mail";
        assert_eq!(shown([(list, json), (state, r#"{"currentTag": "pay"}"#)]), expected);
        assert_eq!(shown([(list, r#"{"tasks": [{"title": "Pay"}]}"#)]), "1 Open Pay");
    }

    #[test]
    fn a_file_with_no_task_says_why() {
        let markdown =
            ["", "# A", "\n- a", "```\n- [ ] a\n```", "<!--\n- [ ] a\n-->", "| [ ] | a |", "- ☐ a", "-\0 \0"];
        let json = ["{\"a\":\n", "[]", "{}", r#"{"tasks": []}"#, r#"{"tasks": [1]}"#, r#"{"a": {"tasks": []}}"#];
        let all =
            markdown.map(|text| shown([("a.md", text)])).into_iter().chain(json.map(|it| shown([("a.json", it)])));
        insta::assert_snapshot!(all.collect::<Vec<_>>().join("\n"));
    }

    #[test]
    fn a_spec_is_of_this_plan_alone() {
        for (list, others, expected) in [
            ("specs/pay/tasks.md", ["specs/pay/spec.md", "specs/pay/api/a.md", "specs/pay/web/tasks.md"], 2),
            ("docs/tasks.md", ["docs/design.md", "docs/install.md", "docs/a/design.md"], 1),
            ("docs/plans/pay-plan.md", ["docs/plans/pay-design.md", "docs/plans/mail.md", "docs/plans/a-design.md"], 1),
            (".planning/a/01-02-PLAN.md", [".planning/a/01-CONTEXT.md", ".planning/a/01-01-PLAN.md", "a.md"], 1),
            (".taskmaster/tasks/tasks.json", [".taskmaster/docs/prd.txt", ".taskmaster/tasks/task_1.md", "a.md"], 1),
        ] {
            assert_eq!(spec(list, &others.map(|path| (path, "Words."))), others[..expected], "{list}");
        }
    }
}
