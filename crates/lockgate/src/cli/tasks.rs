//! `lockgate tasks`.

use std::path::PathBuf;

use anyhow::Result;
use lockgate_core::parse::tasks::{self, Mark, TaskList};
use lockgate_engine::view::TaskCounts;
use serde::Serialize;

use super::Output;
use lockgate_app::call::Call;
use lockgate_system::files;

#[derive(clap::Args)]
pub struct Args {
    /// A Markdown task list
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
    let list = tasks::parse(&files::named_document(&call.cwd.join(&args.file))?);
    let counts @ TaskCounts { open, done, deferred, optional } = TaskCounts::from(&list);
    if args.json {
        return Output::json(&Json { counts, list: &list });
    }
    let mut lines = vec![format!("{open} open, {done} done, {deferred} deferred, {optional} optional")];
    lines.extend(
        list.tasks
            .iter()
            .filter(|task| task.mark == Mark::Open)
            .map(|task| format!("  line {}  {}", task.line, task.text)),
    );
    lines.extend(list.problems.iter().map(|problem| format!("{}, {problem}", args.file.display())));
    Ok(Output::plain(lines.join("\n")))
}
