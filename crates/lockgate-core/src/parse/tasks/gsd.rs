//! GSD's plans. A task is a `<task>` element, and a plan is finished when its summary is written.

use super::plan::Files;
use super::{Mark, Task};
use crate::parse::markdown::{Document, Kind, Line};
use crate::text;

fn opens_a_task(text: &str) -> bool {
    text.starts_with("<task ") || text.starts_with("<task>")
}

fn tasks_on(line: &Line) -> usize {
    line.outside_code.match_indices("<task").filter(|(at, _)| opens_a_task(&line.outside_code[*at..])).count()
}

/// GSD's older plans have a heading such as `Task 2: …` in place of each element.
fn is_task_heading(line: &Line) -> bool {
    let number = line.prose.strip_prefix("Task ").filter(|_| line.heading_level().is_some());
    number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
}

pub fn is_plan(path: &str, document: &Document) -> bool {
    has_elements(document) || (path.contains(".planning/") && document.lines.iter().any(is_task_heading))
}

fn has_elements(document: &Document) -> bool {
    let mut lines = document.lines.iter().filter(|line| line.kind != Kind::Fenced && line.depth == 0);
    lines.any(|line| opens_a_task(line.prose.trim_start_matches("<tasks>").trim_start()))
        && document.lines.iter().any(|line| line.outside_code.contains("</task>"))
}

/// `01-02-PLAN.md` has `01-02-SUMMARY.md`, and so has any other plan after its whole name.
pub fn summary_of(path: &str) -> String {
    let stem = path.strip_suffix(".md").unwrap_or(path);
    match stem.strip_suffix("PLAN") {
        Some(start) => format!("{start}SUMMARY.md"),
        None => format!("{stem}-SUMMARY.md"),
    }
}

/// Whether the plan has its summary: by its whole name, or by its number, as `01-02-pay-PLAN.md` has in
/// `01-02-SUMMARY.md`, unless that is another plan's.
pub fn is_finished(path: &str, files: &dyn Files) -> bool {
    let is_written = |path: &str| files.text(path).ok().flatten().is_some_and(|text| !text.trim().is_empty());
    let (folder, name) = path.rsplit_once('/').unwrap_or((".", path));
    let number: Vec<&str> = name.split('-').take_while(|part| part.starts_with(|c: char| c.is_ascii_digit())).collect();
    let same_number = match number[..] {
        [phase, plan, ..] => files.beneath(folder, &format!("{phase}-{plan}-*.md")),
        _ => Vec::new(),
    };
    let is_spare = |summary: &&String| {
        summary.ends_with("SUMMARY.md") && !same_number.iter().any(|plan| summary_of(plan) == **summary)
    };
    is_written(&summary_of(path)) || same_number.iter().filter(is_spare).any(|summary| is_written(summary))
}

/// The plan's boxes are a closing checklist, which GSD never ticks, so they are no tasks.
pub fn tasks(document: &Document, mark: Mark) -> Vec<Task> {
    /// A checkpoint has no name, and says what it is about in one of the others.
    const TITLES: [&str; 4] = ["<name>", "<what-built>", "<decision>", "<action>"];
    if !has_elements(document) {
        let headings = document.lines.iter().filter(|line| is_task_heading(line));
        return headings.map(|line| Task::new(line.number, &line.prose, mark)).collect();
    }
    let mut tasks = Vec::new();
    // The code in an element is often indented in ways that pair its fences wrongly, so fenced lines are read too.
    for element in document.lines.chunk_by(|_, next| tasks_on(next) == 0).filter(|lines| tasks_on(&lines[0]) > 0) {
        let source = element.iter().map(|line| &*line.prose).collect::<Vec<_>>().join(" ");
        for part in source.split_inclusive("</task>").take(tasks_on(&element[0])) {
            let title = TITLES.iter().find_map(|tag| part.split_once(tag)?.1.split("</").next());
            let title = title.map_or_else(|| format!("Task {}", tasks.len() + 1), |title| text::line(title, 200));
            tasks.push(Task::new(element[0].number, &title, mark));
        }
    }
    tasks
}
