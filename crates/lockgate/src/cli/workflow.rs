//! `lockgate workflow`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Subcommand;
use lockgate_core::facts::Facts;
use lockgate_core::text;
use lockgate_core::workflow::{BUILT_IN, Workflow, built_in};
use serde::Serialize;

use super::output::{BAD, BOLD, DIM, NOTE, Output, explain, paint};
use crate::call::Call;
use crate::files;
use crate::world::{WORKFLOWS, World};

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

#[derive(Serialize)]
struct Listed {
    name: String,
    /// `built-in` or `project`: where the one in force comes from, or would once it is trusted.
    source: &'static str,
    /// The project's file is not what is in force.
    untrusted: bool,
    description: String,
    steps: Vec<String>,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let world = call.world().ok();
    match args.command.as_ref().unwrap_or(&Command::List { json: false }) {
        Command::List { json: true } => Output::json(&serde_json::json!({"workflows": list(world.as_ref())?})),
        Command::List { json: false } => {
            Ok(Output::styled(list(world.as_ref())?.iter().map(render).collect::<Vec<_>>().join("\n")))
        }
        Command::Show { name, built_in: only_built_in } => {
            let toml = match world.filter(|_| !only_built_in) {
                Some(world) => in_force(name, &world)?,
                None => None,
            };
            let unknown = || {
                format!(
                    "There is no workflow `{}` in force. `lockgate workflow list` shows them.",
                    text::line(name, 60)
                )
            };
            Ok(Output::data(text::printable(toml.as_deref().or(built_in(name)).with_context(unknown)?)))
        }
        Command::Check { files } => check(files, call, world.as_ref()),
    }
}

fn file_of(name: &str) -> String {
    format!("{WORKFLOWS}/{name}.toml")
}

fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The project's own workflow called `name`, as it was last trusted.
fn in_force(name: &str, world: &World) -> Result<Option<String>> {
    Ok(world.trusted(&file_of(name))?.text.filter(|toml| !toml.is_empty()))
}

fn list(world: Option<&World>) -> Result<Vec<Listed>> {
    let mut names: BTreeSet<String> = BUILT_IN.iter().map(|(name, _)| (*name).into()).collect();
    if let Some(world) = world {
        // A file that was deleted stays in force until the next `trust`.
        let trusted = world.store.board()?.trusted.into_keys().filter(|path| path.starts_with(WORKFLOWS));
        names.extend(world.list(&file_of("*")).into_iter().chain(trusted).map(|path| name_of(path.as_ref())));
    }
    let mut all = Vec::new();
    for name in names {
        let own = world.map(|world| in_force(&name, world)).transpose()?.flatten();
        let untrusted = world.map(|world| world.trusted(&file_of(&name))).transpose()?.is_some_and(|file| file.differs);
        let workflow = own.as_deref().or(built_in(&name)).and_then(|toml| Workflow::parse(&name, toml).ok());
        if workflow.is_some() || untrusted {
            let source = if own.is_none() && workflow.is_some() { "built-in" } else { "project" };
            let (description, steps) = workflow.map(|it| (it.description, it.steps)).unwrap_or_default();
            let steps = steps.into_iter().map(|step| step.name).collect();
            all.push(Listed { name, source, untrusted, description, steps });
        }
    }
    Ok(all)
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

fn check(given: &[PathBuf], call: &Call, world: Option<&World>) -> Result<Output> {
    let locate = |given: &PathBuf| {
        let by_name = world.map(|world| world.repo.root.join(file_of(&given.to_string_lossy())));
        by_name.filter(|path| path.exists()).unwrap_or_else(|| call.cwd.join(given))
    };
    let paths: Vec<PathBuf> = match world {
        Some(world) if given.is_empty() => {
            world.list(&file_of("*")).iter().map(|it| world.repo.root.join(it)).collect()
        }
        _ => given.iter().map(locate).collect(),
    };
    if paths.is_empty() {
        return Ok(Output::plain(format!(
            "There is no workflow in {WORKFLOWS}/. `lockgate workflow show feature` prints one to copy."
        )));
    }
    let (mut lines, mut is_sound) = (Vec::new(), true);
    for path in &paths {
        let (name, shown) = (name_of(path), path.strip_prefix(&call.cwd).unwrap_or(path).display());
        let read = files::named_document(path).map_err(|error| explain(&error)).and_then(|toml| {
            Workflow::parse(&name, &toml).map_err(|problem| {
                let line = toml.lines().nth(problem.line - 1).unwrap_or_default();
                format!("{shown}:{}: {}\n    {}", problem.line, problem.message, text::line(line, 160))
            })
        });
        is_sound &= read.is_ok();
        lines.push(match &read {
            Ok(workflow) => text::printable(&format!("{shown}: fine, {}.", text::count(workflow.steps.len(), "step"))),
            Err(mistake) => paint(BAD, mistake),
        });
        if let Some(world) =
            world.filter(|world| read.is_ok() && world.repo.relative(&call.cwd, path) == Some(file_of(&name)))
            && world.trusted(&file_of(&name))?.differs
        {
            lines.push(paint(NOTE, format!("  {}", not_trusted("It"))));
        }
    }
    Ok(Output::styled(lines.join("\n")).met_if(is_sound))
}
