//! Listing the agents that have a verification pipeline.

use crate::call::Call;
use anyhow::Result;
use lockgate_core::parse::agent::Stage;
use lockgate_hosts::claude::agents::{self, Found};
use serde::Serialize;
use std::collections::HashSet;
use std::path::PathBuf;

#[derive(Serialize)]
pub struct Listed {
    pub name: String,
    pub path: PathBuf,
    pub conditions: Option<String>,
    pub verification: Vec<Stage>,
    /// The agents that its steps name, and that were not found.
    pub missing: Vec<String>,
    /// Why it cannot be read, with the file and the line.
    pub problem: Option<String>,
}

/// The agents that Claude Code has with no file.
const BUILT_IN: [&str; 3] = ["general-purpose", "Explore", "Plan"];

fn spawned(stage: &Stage) -> Vec<&String> {
    match stage {
        Stage::Verifier { agent, fixer, .. } => [agent].into_iter().chain(fixer).collect(),
        Stage::Transformer { agent } => vec![agent],
        Stage::Judge { .. } | Stage::Command { .. } => Vec::new(),
    }
}

pub fn list(call: &Call) -> Vec<Listed> {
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
    listed
}

pub fn are_pipelines_off(call: &Call) -> Result<bool> {
    Ok(call.world()?.store.board()?.pipelines_off)
}
