//! Completions and man pages, from the definition that `--help` has.

#[cfg(test)]
mod reference;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::{Cli, Output};
use lockgate_app::call::Call;

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn completions(args: &CompletionsArgs) -> Result<Output> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "lockgate", &mut script);
    Ok(Output::data(String::from_utf8(script)?))
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// Write it into this folder, with a page for each command (a person)
    #[arg(long, value_name = "FOLDER")]
    into: Option<PathBuf>,
}

pub fn man(args: &ManArgs) -> Result<Output> {
    let command = Cli::command().disable_help_subcommand(true);
    let Some(folder) = &args.into else {
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page)?;
        return Ok(Output::data(String::from_utf8(page)?));
    };
    Call::from_shell()?.authorize("man --into FOLDER")?;
    let written = fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command, folder));
    written.with_context(|| format!("{} cannot be written", folder.display()))?;
    Ok(Output::plain(format!("The man pages are in {}.", folder.display())))
}
