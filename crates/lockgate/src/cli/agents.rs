//! `lockgate agents`.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use lockgate_core::parse::agent::Stage;
use lockgate_core::text;
use serde::Serialize;

use super::output::{BAD, BOLD, DIM, NOTE, Output, paint};
use crate::call::Call;
use crate::world::agents::{self, Found};

/// The agents that Claude Code has with no file.
const BUILT_IN: [&str; 3] = ["general-purpose", "Explore", "Plan"];

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listed {
    name: String,
    path: PathBuf,
    conditions: Option<String>,
    verification: Vec<Stage>,
    /// The agents that its steps name, and that were not found.
    missing: Vec<String>,
    /// Why it cannot be read, with the file and the line.
    problem: Option<String>,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let mut names = HashSet::new();
    let root = call.repo.as_ref().map_or(&call.cwd, |repo| &repo.root);
    let found: Vec<Found> = agents::all(root).filter(|found| names.insert(found.name.clone())).collect();
    let exists = |wanted: &str| {
        BUILT_IN.contains(&wanted) || names.iter().any(|name| name == wanted || name.ends_with(&format!(":{wanted}")))
    };
    let list = |Found { name, path, agent }| {
        let (problem, agent) = (agent.clone().err(), agent.unwrap_or_default());
        let missing = agent.verification.iter().flat_map(spawned).filter(|name| !exists(name)).cloned().collect();
        Listed { name, path, conditions: agent.conditions, verification: agent.verification, missing, problem }
    };
    let mut listed: Vec<Listed> = found.into_iter().map(list).collect();
    listed.retain(|it| it.problem.is_some() || it.conditions.is_some() || !it.verification.is_empty());
    let is_sound = listed.iter().all(|it| it.problem.is_none());
    if args.json {
        return Ok(Output::json(&serde_json::json!({"agents": listed}))?.met_if(is_sound));
    }
    let mut blocks: Vec<String> = listed.iter().map(|it| render(it, call)).collect();
    if listed.is_empty() {
        blocks.push("No agent has `verification:` or `conditions:` in its front matter.".into());
    } else if call.repo.is_none() {
        blocks.push(paint(NOTE, "This is not a git repository, so no pipeline runs here."));
    } else if call.world()?.store.board()?.pipelines_off {
        blocks.push(paint(NOTE, "Pipelines are off here. /lockgate:gates on switches them on."));
    }
    Ok(Output::styled(blocks.join("\n\n")).met_if(is_sound))
}

fn spawned(stage: &Stage) -> Vec<&String> {
    match stage {
        Stage::Verifier { agent, fixer, .. } => [agent].into_iter().chain(fixer).collect(),
        Stage::Transformer { agent } => vec![agent],
        Stage::Judge { .. } | Stage::Command { .. } => Vec::new(),
    }
}

fn render(agent: &Listed, call: &Call) -> String {
    let path = agent.path.strip_prefix(&call.cwd).unwrap_or(&agent.path).display().to_string();
    let mut lines = vec![format!("{}  {}", paint(BOLD, &agent.name), paint(DIM, &path))];
    lines.extend(agent.conditions.iter().map(|question| format!("before it starts: {}", text::line(question, 200))));
    lines
        .extend((1..).zip(&agent.verification).map(|(n, stage)| format!("{n}. {}", text::line(&describe(stage), 240))));
    lines.extend(
        agent
            .missing
            .iter()
            .map(|name| paint(NOTE, format!("No agent called `{name}` was found; add it, or mend the name."))),
    );
    if let Some(problem) = &agent.problem {
        lines.push(paint(BAD, problem.replacen(&*agent.path.to_string_lossy(), &path, 1)));
        lines.push("It is not spawned until that is mended.".into());
    }
    lines.join("\n  ")
}

fn describe(stage: &Stage) -> String {
    match stage {
        Stage::Judge { question } => format!("the judge is asked: {question}"),
        Stage::Verifier { agent, rounds, fixer } => {
            let (by, rounds) = (fixer.as_deref().unwrap_or("the source"), text::count(*rounds as usize, "time"));
            format!("{agent} gives a verdict; {by} revises, {rounds} at most")
        }
        Stage::Transformer { agent } => format!("{agent} runs, with no verdict"),
        Stage::Command { command, tools } if tools.is_empty() => format!("the main agent runs /{command}"),
        Stage::Command { command, tools } => format!("the main agent runs /{command}, with only {}", tools.join(", ")),
    }
}
