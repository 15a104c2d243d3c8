//! `lockgate import`.

use std::path::PathBuf;

use anyhow::Result;

use super::{Output, output};
use lockgate_app::call::Call;

#[derive(clap::Args)]
pub struct Args {
    /// lifecycle-guard's folder. Default: LG_DATA_DIR, or else ~/.claude/lifecycle-guard
    folder: Option<PathBuf>,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let results = lockgate_app::import::run(args.folder.as_deref(), call)?;
    let lines: Vec<String> =
        results.iter().map(|result| result.as_ref().map_or_else(output::explain, |said| said.text.clone())).collect();
    let guides: Vec<&str> = results.iter().flatten().filter_map(|said| said.to_agent.as_deref()).collect();
    let to_agent = (!guides.is_empty()).then(|| guides.join("\n\n"));
    Ok(Output { to_agent, code: results.iter().any(Result::is_err).into(), ..Output::plain(lines.join("\n")) })
}
