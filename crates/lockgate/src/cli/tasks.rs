//! `lockgate tasks`.

use std::path::PathBuf;

use anyhow::Result;
use lockgate_core::parse::tasks::{Mark, Task, TaskList};
use lockgate_engine::view::TaskCounts;
use serde::Serialize;

use super::Output;
use lockgate_app::call::Call;

#[derive(clap::Args)]
pub struct Args {
    /// A Markdown task list, a GSD plan, or Task Master's tasks.json
    file: PathBuf,
    /// Print JSON: the four counts, and each task
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    counts: TaskCounts,
    #[serde(flatten)]
    list: &'a TaskList,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let list = lockgate_app::tasks::read(&call.cwd.join(&args.file))?;
    let counts @ TaskCounts { open, done, deferred, optional } = TaskCounts::from(&list);
    if args.json {
        return Output::json(&Json { counts, list: &list });
    }
    if let Some(cause) = list.problems.last().filter(|_| list.tasks.is_empty()) {
        anyhow::bail!("{} has no task: {cause}", args.file.display());
    }
    let file = |task: &Task| task.file.as_ref().map(|file| format!("{file}, ")).unwrap_or_default();
    let mut lines = vec![format!("{open} open, {done} done, {deferred} deferred, {optional} optional")];
    lines.extend(
        list.tasks
            .iter()
            .filter(|task| task.mark == Mark::Open)
            .map(|task| format!("  {}line {}  {}", file(task), task.line, task.text)),
    );
    lines.extend(list.problems.iter().map(|problem| format!("{}, {problem}", args.file.display())));
    Ok(Output::plain(lines.join("\n")))
}
