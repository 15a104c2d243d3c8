//! `lockgate verify`.

pub mod github;
mod text;

use std::path::PathBuf;

use anyhow::Result;
use lockgate_app::call::Call;
use lockgate_app::verify::{self, Request};
use lockgate_system::env;

use super::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The branch or commit that the change goes into. Its lockgate.toml applies. Default: the pull request's base, the
    /// remote's default branch, or a local main or master
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Only scan what is staged, against HEAD, as before a commit
    #[arg(long, conflicts_with_all = ["base", "tasks", "logs"])]
    staged: bool,
    /// Also require these task lists to be closed, where the change touches their folder
    #[arg(long, value_name = "PATTERN")]
    tasks: Vec<String>,
    /// Let the findings with these ids through
    #[arg(long, value_name = "ID", num_args = 1..)]
    accept: Vec<String>,
    /// Let through what a pull request's reviews accept. The GitHub Action writes this file
    #[arg(long, value_name = "FILE")]
    reviews: Option<PathBuf>,
    /// Give each check's whole output
    #[arg(long)]
    logs: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Add GitHub annotations. Default: where GITHUB_ACTIONS is true
    #[arg(long, conflicts_with = "json")]
    github: bool,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let Args { base, tasks, accept, reviews, logs, .. } = args;
    let base = if base.is_some() || args.staged { base.clone() } else { verify::default_base(call)? };
    let verdict = verify::run(
        &Request { base: base.as_deref(), tasks, accept, reviews: reviews.as_deref(), with_logs: *logs },
        call,
    )?;
    let output = if args.json {
        Output::json(&verdict)?
    } else if args.github || env::variable("GITHUB_ACTIONS").is_some_and(|it| it == "true") {
        Output::data(github::annotated(&verdict))
    } else {
        Output::styled(text::of(&verdict))
    };
    Ok(output.met_if(verdict.met))
}
