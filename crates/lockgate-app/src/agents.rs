//! Listing the agents that have a verification pipeline.

use crate::call::Call;
use anyhow::Result;
use lockgate_core::parse::agent::Stage;
use lockgate_hosts::agents::{self, Found};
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

/// The agents that some host has with no file.
const BUILT_IN: [&str; 6] = ["general-purpose", "Explore", "Plan", "explorer", "worker", "generalist"];

fn spawned(stage: &Stage) -> Vec<&String> {
    match stage {
        Stage::Verifier { agent, fixer, .. } => [agent].into_iter().chain(fixer).collect(),
        Stage::Transformer { agent } => vec![agent],
        Stage::Judge { .. } | Stage::Command { .. } => Vec::new(),
    }
}

pub fn list(call: &Call) -> Vec<Listed> {
    let root = call.repo.as_ref().map_or(&call.cwd, |repo| &repo.root);
    let of_host = |host| {
        let mut names = HashSet::new();
        agents::all(host, root).filter(move |found| names.insert(found.name.clone()))
    };
    let mut paths = HashSet::new();
    let found: Vec<Found> =
        lockgate_hosts::ALL.into_iter().flat_map(of_host).filter(|found| paths.insert(found.path.clone())).collect();
    let names: Vec<String> = found.iter().map(|found| found.name.clone()).collect();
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
