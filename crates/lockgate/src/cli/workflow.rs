//! `lockgate workflow`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use lockgate_app::workflows::{self, Checked, Listed, file_of, list};
use lockgate_core::text;

use super::output::{BAD, BOLD, DIM, NOTE, Output, paint};
use lockgate_app::call::Call;
use lockgate_app::world::WORKFLOWS;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// List the built-in workflows and the project's own
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the workflow in force as TOML, to copy into .lifecycle/workflows/
    Show {
        /// Its name
        name: String,
        /// The one that comes with lockgate, even where the project overrides it
        #[arg(long)]
        built_in: bool,
    },
    /// Find the mistakes in workflow files. Exits 10 if there is one
    Check {
        /// Files, or the names of the project's workflows. Default: all in .lifecycle/workflows/
        files: Vec<PathBuf>,
    },
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let world = call.world().ok();
    match args.command.as_ref().unwrap_or(&Command::List { json: false }) {
        Command::List { json: true } => Output::json(&serde_json::json!({"workflows": list(world.as_ref())?})),
        Command::List { json: false } => {
            Ok(Output::styled(list(world.as_ref())?.iter().map(render).collect::<Vec<_>>().join("\n")))
        }
        Command::Show { name, built_in: only_built_in } => {
            Ok(Output::data(text::printable(&workflows::show(name, world.as_ref().filter(|_| !only_built_in))?)))
        }
        Command::Check { files } => Ok(checked(&workflows::check(files, call, world.as_ref())?)),
    }
}

fn render(Listed { name, source, untrusted, description, steps }: &Listed) -> String {
    let untrusted = untrusted.then(|| paint(NOTE, not_trusted(&file_of(name))));
    let lines = [text::line(description, 200), steps.join(" → ")].into_iter().chain(untrusted);
    let lines: String = lines.filter(|line| !line.is_empty()).map(|line| format!("\n  {line}")).collect();
    format!("{}  {}{lines}", paint(BOLD, name), paint(DIM, format!("({source})")))
}

fn not_trusted(path: &str) -> String {
    format!("{path} is not in force as it stands. Read it, then type /lockgate:trust.")
}

fn checked(files: &[Checked]) -> Output {
    if files.is_empty() {
        return Output::plain(format!(
            "There is no workflow in {WORKFLOWS}/. `lockgate workflow show feature` prints one to copy."
        ));
    }
    let mut lines = Vec::new();
    for Checked { path, steps, untrusted } in files {
        lines.push(match steps {
            Ok(steps) => text::printable(&format!("{}: fine, {}.", path.display(), text::count(*steps, "step"))),
            Err(mistake) => paint(BAD, mistake),
        });
        lines.extend(untrusted.then(|| paint(NOTE, format!("  {}", not_trusted("It")))));
    }
    Output::styled(lines.join("\n")).met_if(files.iter().all(|file| file.steps.is_ok()))
}
