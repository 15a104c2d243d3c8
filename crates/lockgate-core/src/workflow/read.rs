//! Reading a workflow: as a person wrote it, or as a later release may have stored it.

use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use toml::Spanned;

use super::{Close, GUIDE_BUDGET, Gate, QUICK, Workflow};
use crate::config::{from_toml, line_at};
use crate::parse::Problem;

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
        let fits_quick =
            |gate: &Gate| matches!(gate, Gate::Checks { .. } | Gate::Scan {} | Gate::App {} | Gate::Tests {});
        let is_unnamed = |gate: &&Gate| match gate {
            Gate::File { path: it, .. } | Gate::Slices { path: it } | Gate::Judge { question: it, .. } => {
                it.trim().is_empty()
            }
            Gate::Review { agent, .. } | Gate::Agent { agent } => agent.trim().is_empty(),
            Gate::Unknown { .. } => true,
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
            "the quick lane takes only `checks`, `scan`, `app` and `tests` gates".into()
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

    /// As [`Self::parse`], for a text that a person has trusted, perhaps with a later release.
    pub fn parse_trusted(name: &str, text: &str) -> Result<Self, Problem> {
        Self::parse(name, text).or_else(|problem| {
            let lenient = from_toml::<Value>(text).ok().and_then(|value| Self::deserialize_stored(value).ok());
            let has_unknown = |workflow: &Self| workflow.gates().any(|(_, gate)| matches!(gate, Gate::Unknown { .. }));
            lenient.filter(has_unknown).ok_or(problem)
        })
    }

    /// Reads a workflow that any release stored. A gate that this one cannot read becomes [`Gate::Unknown`], and
    /// other keys that it does not know are passed over.
    pub fn deserialize_stored<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut value = Value::deserialize(deserializer)?;
        if let Ok(workflow) = Self::deserialize(&value) {
            return Ok(workflow);
        }
        for step in value.get_mut("steps").and_then(Value::as_array_mut).into_iter().flatten() {
            let gates = step.get_mut("gates").and_then(Value::as_array_mut).into_iter().flatten();
            for gate in gates.filter(|gate| Gate::deserialize(&**gate).is_err()) {
                *gate = json!(Gate::Unknown { name: gate["kind"].as_str().unwrap_or_default().into() });
            }
            keep_readable::<super::Step>(step, json!({"name": ""}));
        }
        keep_readable::<Self>(&mut value, json!({"steps": []}));
        Self::deserialize(value).map_err(serde::de::Error::custom)
    }
}

/// Drops each key of `table` with which the `least` that is a `T` would no longer be one.
fn keep_readable<T: for<'de> Deserialize<'de>>(table: &mut Value, least: Value) {
    let Some(table) = table.as_object_mut() else { return };
    table.retain(|key, value| {
        let mut one = least.clone();
        one[key] = value.clone();
        T::deserialize(one).is_ok()
    });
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
    let message = problem.message.replace("there are no fields", "and this gate takes none").replace(", `unknown`", "");
    Problem { line: gate.map_or(problem.line, |gate| line_at(text, gate.span().start)), message }
}
