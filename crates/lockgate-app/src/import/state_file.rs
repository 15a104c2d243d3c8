//! bergant-workflow's state files: `.lifecycle-state.json` and `docs/spec-state.json`.

use serde_json::Value;

use lockgate_core::parse::Problem;

#[derive(Debug, Clone, PartialEq)]
pub struct Legacy {
    pub task: Option<String>,
    pub branch: Option<String>,
    /// The step to carry on from, in lower kebab-case; `None` when all are completed.
    pub step: Option<String>,
    pub scope_notes: Option<String>,
}

pub fn parse(json: &str) -> Result<Legacy, Problem> {
    let state: Value = serde_json::from_str(json).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or_default();
        Problem {
            line: error.line().max(1),
            message: format!("not valid JSON ({cause}); mend this line and import again"),
        }
    })?;
    let either = |one: &str, other: &str| state.get(one).or(state.get(other)).unwrap_or(&Value::Null);
    let current = text(either("currentStep", "currentPhase")).map(|name| kebab(&name));
    let listed = either("steps", "phases").as_object().into_iter().flatten();
    let steps: Vec<(String, bool)> = listed.map(|(name, step)| (kebab(name), is_closed(step))).collect();
    if current.is_none() && steps.is_empty() {
        let message = "it names no step; add `currentStep` or `currentPhase`, or start the run afresh".into();
        return Err(Problem { line: 1, message });
    }
    // The current step may be completed already, with the next not yet begun.
    let from = steps.iter().position(|(name, _)| Some(name) == current.as_ref());
    let step = match current {
        Some(name) if from.is_none() && !is_end(&name) => Some(name),
        _ => steps.into_iter().skip(from.unwrap_or(0)).find(|(_, closed)| !closed).map(|(name, _)| name),
    };
    Ok(Legacy {
        task: text(&state["task"]),
        branch: text(&state["branch"]),
        step,
        scope_notes: text(&state["scopeNotes"]),
    })
}

fn kebab(name: &str) -> String {
    name.to_lowercase().replace(['_', ' '], "-")
}

fn is_end(word: &str) -> bool {
    matches!(word, "completed" | "complete" | "done" | "skipped")
}

fn is_closed(step: &Value) -> bool {
    step.get("status").unwrap_or(step).as_str().is_some_and(|status| is_end(&kebab(status)))
}

/// An agent wrote these files, so notes come as a string, a list or a table.
fn text(value: &Value) -> Option<String> {
    let lines: Vec<String> = match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![text.trim().to_owned()],
        Value::Array(items) => items.iter().filter_map(text).collect(),
        Value::Object(map) => map.iter().filter_map(|(key, value)| Some(format!("{key}: {}", text(value)?))).collect(),
        other => vec![other.to_string()],
    };
    Some(lines.join("\n")).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_in_progress_is_read() {
        let json =
            r#"{"task": "refunds", "branch": "", "currentStep": "CONTEXT_CHECK", "scopeNotes": ["a", {"out": "b"}]}"#;
        let step = Some("context-check".into());
        assert_eq!(
            parse(json),
            Ok(Legacy { task: Some("refunds".into()), branch: None, step, scope_notes: Some("a\nout: b".into()) })
        );
    }

    #[test]
    fn work_carries_on_at_the_first_open_step_from_the_current_one() {
        for (current, statuses, expected) in [
            (r#""PRD""#, ["pending", "in_progress", "pending"], Some("prd")),
            (r#""PRD""#, ["completed", "completed", "pending"], Some("architecture")),
            ("null", ["in_progress", "pending", "pending"], Some("input-validation")),
            (r#""ARCHITECTURE""#, ["completed"; 3], None),
            (r#""DONE""#, ["completed"; 3], None),
        ] {
            let [a, b, c] = statuses.map(|status| format!(r#"{{"status": "{status}", "gate": "user"}}"#));
            let json = format!(
                r#"{{"currentPhase": {current}, "phases": {{"INPUT_VALIDATION": {a}, "PRD": {b}, "ARCHITECTURE": {c}}}}}"#
            );
            assert_eq!(parse(&json).unwrap().step.as_deref(), expected, "{json}");
        }
    }

    #[test]
    fn a_broken_file_names_its_line() {
        insta::assert_snapshot!(["{\n\"task\": 1,\n}", "[]"].map(|json| parse(json).unwrap_err().to_string()).join("\n"), @r"
        line 3: not valid JSON (trailing comma); mend this line and import again
        line 1: it names no step; add `currentStep` or `currentPhase`, or start the run afresh
        ");
    }
}
