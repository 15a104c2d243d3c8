//! Workflows as data: ordered steps and their gates.

mod gate;
mod read;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::gate::three;
pub use self::gate::{Binds, Gate, GateId, GateKind};
use crate::parse::agent::{Agent, Stage};

/// The workflow of the lane for small work.
pub const QUICK: &str = "quick";

/// The critic that comes with lockgate.
pub const REVIEWER: &str = "lockgate:reviewer";

/// The most bytes that a step's guide may have.
pub const GUIDE_BUDGET: usize = 2500;

/// The built-in workflows: name and TOML.
pub const BUILT_IN: [(&str, &str); 5] = [
    (QUICK, include_str!("../../workflows/quick.toml")),
    ("feature", include_str!("../../workflows/feature.toml")),
    ("fix", include_str!("../../workflows/fix.toml")),
    ("project", include_str!("../../workflows/project.toml")),
    ("slice", include_str!("../../workflows/slice.toml")),
];

/// The TOML of the built-in workflow called `name`.
pub fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|(built_in, _)| *built_in == name).map(|(_, toml)| *toml)
}

/// Ordered steps. In paths and guides, `{run}` is the run's name, `{dir}` its folder, `{spec}` its spec, `{tasks}` its
/// task list, `{source}` the file it was started from and `{docs}` the folder of a project plan.
/// In a guide, `{review}` says how to have the critic review, a line that is `{app}` says how to write a scenario, and one that is `{proof}` says how to name each
/// task's test, where `[proof]` is set.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Workflow {
    /// One line, for `lockgate workflow list`.
    #[serde(default)]
    pub description: String,
    /// The slice files that `lockgate next` chooses from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slices: Option<String>,
    /// Commands that are denied until the workflow's last approval, such as `git push`. `!command` is an exception.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deny: Vec<String>,
    /// The steps, in order.
    pub steps: Vec<Step>,
}

/// One stage of the work, and the gates that close it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// Lower-case letters, digits and hyphens.
    pub name: String,
    /// What the agent is told on reaching the step. 2,500 bytes at most.
    #[serde(default)]
    pub guide: String,
    /// The conditions to meet, asked in order.
    #[serde(default)]
    pub gates: Vec<Gate>,
    /// The only paths that may be edited. Default: all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit: Option<Vec<String>>,
    /// Commands that are denied in this step. `!command` is an exception.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deny: Vec<String>,
    /// Whether it closes once its gates are met, or only on `lockgate advance`.
    #[serde(default)]
    pub close: Close,
    /// The agent may skip it, with a reason that the person sees.
    #[serde(default)]
    pub skippable: bool,
    /// The step that a revision or a `reject` returns to. Default: this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub back_to: Option<String>,
    /// Optional programs. The guide says which are there; a missing one is offered once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// What lockgate does when the step closes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub on_close: Vec<Action>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Close {
    #[default]
    Auto,
    Advance,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Set the `Status:` line of `{source}` to done.
    MarkSliceDone,
}

impl Step {
    /// Whether it only drafts documents for a person's approval. Questions are part of that, so it never holds.
    pub fn drafts(&self) -> bool {
        let is_approval = |gate: &Gate| matches!(gate, Gate::Approval { .. });
        let is_paper = |gate: &Gate| is_approval(gate) || matches!(gate, Gate::File { .. } | Gate::Slices { .. });
        self.edit.is_some() && self.gates.iter().any(is_approval) && self.gates.iter().all(is_paper)
    }
}

impl Workflow {
    /// The pipeline that `agent`'s front matter declares.
    pub fn pipeline(name: &str, agent: &Agent) -> Self {
        const SOURCE: &str = "source";
        let source = Step { name: SOURCE.into(), gates: vec![Gate::Agent { agent: name.into() }], ..Step::default() };
        let mut steps = vec![source];
        for stage in &agent.verification {
            let (name, gate) = match stage.clone() {
                Stage::Judge { question } => {
                    ("judge".into(), Gate::Judge { question, rounds: three(), binds: Binds::Artifact })
                }
                Stage::Verifier { agent, rounds, fixer } => {
                    (agent.clone(), Gate::Review { agent, rounds, fixer, binds: Binds::Artifact })
                }
                Stage::Transformer { agent } => (agent.clone(), Gate::Agent { agent }),
                Stage::Command { command, tools } => {
                    (command.clone(), Gate::Command { command, tools, rounds: three() })
                }
            };
            let is_taken = steps.iter().any(|step| step.name == name);
            let name = if is_taken { format!("{name}-{}", steps.len() + 1) } else { name };
            steps.push(Step { name, gates: vec![gate], back_to: Some(SOURCE.into()), ..Step::default() });
        }
        Self { description: format!("The verification of {name}"), slices: None, deny: Vec::new(), steps }
    }

    /// The place of the step called `name`, however it is spelt: `CONTEXT_CHECK` is `context-check`.
    pub fn step_named(&self, name: &str) -> Option<usize> {
        let name = name.replace('_', "-");
        self.steps.iter().position(|step| step.name.eq_ignore_ascii_case(&name))
    }

    pub fn gate(&self, id: GateId) -> &Gate {
        &self.steps[id.step].gates[id.index]
    }

    /// Every gate, in order.
    pub fn gates(&self) -> impl DoubleEndedIterator<Item = (GateId, &Gate)> {
        self.steps.iter().enumerate().flat_map(|(step, Step { gates, .. })| {
            gates.iter().enumerate().map(move |(index, gate)| (GateId { step, index }, gate))
        })
    }

    /// The step that a failing verdict of this gate returns to. Only its source can revise an artifact.
    pub fn revised_at(&self, id: GateId) -> Option<usize> {
        let named = self.steps[id.step].back_to.as_ref().and_then(|name| self.step_named(name));
        named.or_else(|| self.source().filter(|_| self.gate(id).judges_artifact()).map(|source| source.step))
    }

    /// The step in which the work is built: the first that closes tasks, or else the first that runs checks.
    pub fn build_step(&self) -> Option<usize> {
        let first = |kind: GateKind| self.gates().find(|(_, gate)| gate.kind() == kind).map(|(id, _)| id.step);
        first(GateKind::Tasks).or_else(|| first(GateKind::Checks))
    }

    /// The gate whose agent makes the artifact.
    pub fn source(&self) -> Option<GateId> {
        self.gates().find(|(_, gate)| matches!(gate, Gate::Agent { .. })).map(|(id, _)| id)
    }
}
