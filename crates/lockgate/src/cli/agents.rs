//! `lockgate agents`.

use anyhow::Result;
use lockgate_core::parse::agent::Stage;
use lockgate_core::text;

use super::output::{BAD, BOLD, DIM, NOTE, Output, paint};
use lockgate_app::agents::{self, Listed};
use lockgate_app::call::Call;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let listed = agents::list(call);
    let is_sound = listed.iter().all(|it| it.problem.is_none());
    if args.json {
        return Ok(Output::json(&serde_json::json!({"agents": listed}))?.met_if(is_sound));
    }
    let mut blocks: Vec<String> = listed.iter().map(|it| render(it, call)).collect();
    if listed.is_empty() {
        blocks.push("No agent has `verification:` or `conditions:` in its front matter.".into());
    } else if call.repo.is_none() {
        blocks.push(paint(NOTE, "This is not a git repository, so no pipeline runs here."));
    } else if agents::are_pipelines_off(call)? {
        blocks.push(paint(NOTE, "Pipelines are off here. /lockgate:gates on switches them on."));
    }
    Ok(Output::styled(blocks.join("\n\n")).met_if(is_sound))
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
            .map(|name| paint(NOTE, format!("No agent called `{name}` was found; add it, or fix the name."))),
    );
    if let Some(problem) = &agent.problem {
        lines.push(paint(BAD, problem.replacen(&*agent.path.to_string_lossy(), &path, 1)));
        lines.push("It is not spawned until that is fixed.".into());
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
