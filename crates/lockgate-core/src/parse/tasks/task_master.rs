//! Task Master's `tasks.json`: one list, or one for each tag.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Mark, Task};
use crate::parse::Problem;
use crate::parse::markdown::LineNumbers;
use crate::text;

const DEFAULT_TAG: &str = "master";

#[derive(Deserialize)]
struct List<'a> {
    #[serde(borrow)]
    tasks: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(default)]
    id: Value,
    title: Option<String>,
    status: Option<String>,
    #[serde(borrow)]
    subtasks: Option<Vec<&'a RawValue>>,
}

pub fn is_json(text: &str) -> bool {
    let inside = text.trim_start_matches('\u{feff}').trim_start().strip_prefix('{');
    inside.is_some_and(|inside| inside.trim_start().starts_with(['"', '}']))
}

/// The tasks and subtasks of the tag that `state`, the text of Task Master's `state.json`, has as current.
pub fn tasks(json: &str, state: Option<&str>) -> Result<Vec<Task>, Problem> {
    let numbers = LineNumbers::new(json);
    let line_of = |part: &RawValue| numbers.at(part.get().as_ptr().addr() - json.as_ptr().addr());
    let entry = |raw| {
        let problem = |_| Problem::new(line_of(raw), "this is not a task; it needs a `title` and a `status` in quotes");
        serde_json::from_str::<Entry>(RawValue::get(raw)).map_err(problem)
    };
    let mut tasks = Vec::new();
    for raw in current_list(json, state)?.tasks {
        let parent = entry(raw)?;
        let task = parent.task(line_of(raw), "");
        // The subtasks of a cancelled task are cancelled with it.
        let subtasks = parent.subtasks.iter().flatten().filter(|_| parent.status.as_deref() != Some("cancelled"));
        tasks.push(task);
        for raw in subtasks {
            tasks.push(entry(raw)?.task(line_of(raw), &format!("{}.", parent.id())));
        }
    }
    Ok(tasks)
}

fn current_list<'a>(json: &'a str, state: Option<&str>) -> Result<List<'a>, Problem> {
    let top: BTreeMap<String, &RawValue> = serde_json::from_str(json).map_err(|error| {
        let cause = error.to_string();
        let cause = if error.is_data() { "it is not an object" } else { cause.split(" at line ").next().unwrap_or("") };
        Problem::new(error.line().max(1), format!("this is not Task Master's JSON ({cause}); mend this line"))
    })?;
    if let Ok(untagged) = serde_json::from_str(json) {
        return Ok(untagged);
    }
    let list = |(tag, raw): (String, &'a RawValue)| Some((tag, serde_json::from_str::<List>(raw.get()).ok()?));
    let mut lists: BTreeMap<String, List> = top.into_iter().filter_map(list).collect();
    let state = state.and_then(|state| serde_json::from_str::<Value>(state).ok()).unwrap_or_default();
    let only_tag = lists.keys().next().filter(|_| lists.len() == 1).map(String::as_str);
    let tag = state["currentTag"].as_str().or(only_tag).unwrap_or(DEFAULT_TAG).to_owned();
    let tags = text::line(&lists.keys().cloned().collect::<Vec<_>>().join(", "), 100);
    let (list, tag) = (lists.remove(&tag), text::line(&tag, 40));
    match list {
        Some(list) if !list.tasks.is_empty() => Ok(list),
        _ if tags.is_empty() => Err(Problem::new(1, "this JSON has no `tasks` list, so it is not Task Master's")),
        _ => Err(Problem::new(1, format!("the tag `{tag}` has no tasks; choose one of {tags} in Task Master"))),
    }
}

impl Entry<'_> {
    fn id(&self) -> String {
        self.id.as_str().map_or_else(|| self.id.to_string(), str::to_owned)
    }

    /// Task Master counts `deferred` as unfinished, and `cancelled` as closed.
    fn task(&self, line: usize, parent: &str) -> Task {
        let title = self.title.as_deref().unwrap_or_default();
        let text = if self.id.is_null() { title.to_owned() } else { format!("{parent}{} {title}", self.id()) };
        match self.status.as_deref() {
            Some("done" | "completed") => Task::new(line, &text, Mark::Done),
            Some("cancelled") => Task { reason: Some("cancelled".into()), ..Task::new(line, &text, Mark::Deferred) },
            _ => Task::new(line, &text, Mark::Open),
        }
    }
}
