//! Workflows as data: ordered steps and their gates.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::config::{from_toml, line_at};
use crate::parse::Problem;
use crate::parse::agent::{Agent, Stage};

/// The workflow of the lane for small work.
pub const QUICK: &str = "quick";

/// The critic that comes with lockgate.
pub const REVIEWER: &str = "lockgate:reviewer";

/// The most bytes that a step's guide may have.
pub const GUIDE_BUDGET: usize = 2500;

/// The built-in workflows: name and TOML.
pub const BUILT_IN: [(&str, &str); 4] = [
    (QUICK, include_str!("../workflows/quick.toml")),
    ("feature", include_str!("../workflows/feature.toml")),
    ("project", include_str!("../workflows/project.toml")),
    ("slice", include_str!("../workflows/slice.toml")),
];

/// The TOML of the built-in workflow called `name`.
pub fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|(built_in, _)| *built_in == name).map(|(_, toml)| *toml)
}

/// Ordered steps. In paths and guides, `{run}` is the run's name, `{dir}` its folder, `{spec}` its spec, `{tasks}` its
/// task list and `{source}` the file it was started from.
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

/// What a verdict is about. It is stale once that changes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Binds {
    /// The code in the worktree.
    #[default]
    Tree,
    /// The last message of the run's first `agent` gate.
    Artifact,
}

/// One condition.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Gate {
    /// A file is there, is not empty and has no placeholder left. `{tasks}` must have a task.
    File {
        /// A path, or a pattern that at least one file must match.
        path: String,
        /// Headings that it should have. A missing one only warns.
        #[serde(default)]
        headings: Vec<String>,
    },
    /// Slice files have no missing dependency and no cycle.
    Slices {
        /// A pattern.
        path: String,
    },
    /// Every task is closed.
    Tasks {},
    /// The checks pass.
    Checks {
        /// Leave out those with `when = "done"`.
        #[serde(default)]
        fast: bool,
    },
    /// The scan finds no shortcut.
    Scan {},
    /// The run added or changed a test.
    Tests {},
    /// A subagent gives a passing verdict.
    Review {
        /// Its name.
        #[serde(default = "reviewer")]
        agent: String,
        /// How many failing verdicts may be revised. One more fails the run.
        #[serde(default = "three")]
        rounds: u32,
        /// The agent that mends the findings. Default: whoever did the work.
        #[serde(default)]
        fixer: Option<String>,
        /// What it judges.
        #[serde(default)]
        binds: Binds,
    },
    /// A person approves.
    Approval {
        /// Paths or patterns. An edit to one of them afterwards needs approval again.
        #[serde(default)]
        documents: Vec<String>,
    },
    /// A subagent has run.
    Agent {
        /// Its name.
        agent: String,
    },
    /// A headless model answers yes.
    Judge {
        /// What it is asked.
        question: String,
        /// How many times a no may be revised.
        #[serde(default = "three")]
        rounds: u32,
        /// What it judges.
        #[serde(default)]
        binds: Binds,
    },
    /// The conversation was compacted or cleared, or is still short.
    Compact {},
    /// The agent ran a slash command and reported a pass.
    Command {
        /// Its name, without the slash.
        command: String,
        /// The only tools that may be used meanwhile, beside reading. Default: all.
        #[serde(default)]
        tools: Vec<String>,
        /// How many times a `revise` may be revised.
        #[serde(default = "three")]
        rounds: u32,
    },
}

/// A mistake inside a gate is reported at the start of its list. This moves it to the gate.
fn at_its_gate(text: &str, problem: Problem) -> Problem {
    #[derive(Deserialize)]
    struct Steps {
        steps: Vec<Gates>,
    }
    #[derive(Deserialize)]
    struct Gates {
        #[serde(default)]
        gates: Vec<Spanned<toml::Table>>,
    }
    let is_it = |gate: &Spanned<toml::Table>| {
        gate.get_ref().clone().try_into::<Gate>().is_err_and(|error| error.message().trim() == problem.message)
    };
    let steps = from_toml::<Steps>(text).map(|places| places.steps).unwrap_or_default();
    let gate = steps.into_iter().flat_map(|step| step.gates).find(is_it);
    let message = problem.message.replace("there are no fields", "and this gate takes none");
    Problem { line: gate.map_or(problem.line, |gate| line_at(text, gate.span().start)), message }
}

fn reviewer() -> String {
    REVIEWER.into()
}

fn three() -> u32 {
    3
}

/// A gate's place in its workflow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GateId {
    pub step: usize,
    pub index: usize,
}

impl Gate {
    /// Its `kind`, which is also its name in `waive`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::File { .. } => "file",
            Self::Slices { .. } => "slices",
            Self::Tasks {} => "tasks",
            Self::Checks { .. } => "checks",
            Self::Scan {} => "scan",
            Self::Tests {} => "tests",
            Self::Review { .. } => "review",
            Self::Approval { .. } => "approval",
            Self::Agent { .. } => "agent",
            Self::Judge { .. } => "judge",
            Self::Compact {} => "compact",
            Self::Command { .. } => "command",
        }
    }

    /// Its turn among the gates that must still be met on the final tree, if it is one of them.
    pub(crate) fn final_rank(&self) -> Option<u8> {
        match self {
            Self::Tasks {} => Some(0),
            Self::Checks { .. } => Some(1),
            Self::Scan {} => Some(2),
            Self::Review { binds: Binds::Tree, .. } => Some(3),
            _ => None,
        }
    }

    fn judges_artifact(&self) -> bool {
        matches!(self, Self::Review { binds: Binds::Artifact, .. } | Self::Judge { binds: Binds::Artifact, .. })
    }

    pub(crate) fn rounds(&self) -> u32 {
        match self {
            Self::Review { rounds, .. } | Self::Judge { rounds, .. } | Self::Command { rounds, .. } => *rounds,
            _ => 0,
        }
    }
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
    /// Reads and checks the workflow called `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, Problem> {
        #[derive(Deserialize)]
        struct Places {
            steps: Vec<Spanned<toml::Table>>,
        }
        let workflow: Self = from_toml(text).map_err(|problem| at_its_gate(text, problem))?;
        if workflow.steps.is_empty() {
            return Err(Problem { line: 1, message: "a workflow needs at least one `[[steps]]` table".into() });
        }
        for index in 0..workflow.steps.len() {
            if let Some(message) = workflow.mistake(name, index) {
                let line = line_at(text, from_toml::<Places>(text)?.steps[index].span().start);
                return Err(Problem { line, message: format!("step `{}`: {message}", workflow.steps[index].name) });
            }
        }
        Ok(workflow)
    }

    fn mistake(&self, name: &str, index: usize) -> Option<String> {
        let step = &self.steps[index];
        let is_word = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        let fits_quick = |gate: &Gate| matches!(gate, Gate::Checks { .. } | Gate::Scan {} | Gate::Tests {});
        let is_unnamed = |gate: &&Gate| match gate {
            Gate::File { path: it, .. } | Gate::Slices { path: it } | Gate::Judge { question: it, .. } => {
                it.trim().is_empty()
            }
            Gate::Review { agent, .. } | Gate::Agent { agent } => agent.trim().is_empty(),
            Gate::Command { command, .. } => command.trim().is_empty() || command.starts_with('/'),
            _ => false,
        };
        let message = if step.name.is_empty() || step.name.len() > 40 || !step.name.chars().all(is_word) {
            "name it with up to 40 lower-case letters, digits and hyphens".into()
        } else if self.step_named(&step.name) != Some(index) {
            "an earlier step has this name; give each its own".into()
        } else if step.back_to.as_ref().is_some_and(|to| self.step_named(to).is_none_or(|to| to > index)) {
            "`back_to` must name this step or an earlier one".into()
        } else if step.gates.is_empty() && step.close == Close::Auto {
            "with no gate it would close at once; add one, or set `close = \"advance\"`".into()
        } else if step.guide.len() > GUIDE_BUDGET {
            format!("its guide has {} bytes; keep it to {GUIDE_BUDGET}, and point to a file for more", step.guide.len())
        } else if name == QUICK && !step.gates.iter().all(fits_quick) {
            "the quick lane takes only `checks`, `scan` and `tests` gates".into()
        } else if let Some(gate) = step.gates.iter().find(is_unnamed) {
            format!("its `{}` gate could never be met: a value is empty, or a command has its slash", gate.kind())
        } else if step.gates.iter().any(Gate::judges_artifact) && self.source().is_none_or(|source| source.step > index)
        {
            "`binds = \"artifact\"` needs an `agent` gate before it, whose result is the artifact".into()
        } else {
            return None;
        };
        Some(message)
    }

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
    pub(crate) fn revised_at(&self, id: GateId) -> Option<usize> {
        let named = self.steps[id.step].back_to.as_ref().and_then(|name| self.step_named(name));
        named.or_else(|| self.source().filter(|_| self.gate(id).judges_artifact()).map(|source| source.step))
    }

    /// The gate whose agent makes the artifact.
    pub(crate) fn source(&self) -> Option<GateId> {
        self.gates().find(|(_, gate)| matches!(gate, Gate::Agent { .. })).map(|(id, _)| id)
    }
}
