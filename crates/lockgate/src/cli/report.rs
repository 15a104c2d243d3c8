//! `lockgate report`.

use std::path::PathBuf;

use anyhow::Result;
use lockgate_app::report::write::{self, Made};

use super::Output;
use lockgate_app::call::Call;

#[derive(clap::Args)]
pub struct Args {
    /// The run. Default: the whole project, or with --markdown this branch's run
    run: Option<String>,
    /// Print a summary for a pull request
    #[arg(long)]
    markdown: bool,
    /// Write to this file (a person), or with `-` to standard output. A page's default: a file in git's folder
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    Ok(match write::make(call, args.run.as_deref(), args.markdown, args.output.as_deref())? {
        Made::Text(text) => Output::data(text.into()),
        Made::File(path) => Output::data(path.display().to_string()),
    })
}
