//! The text that an editing tool takes out and puts in.

use serde_json::Value;

use crate::string;

#[derive(Debug, Default, PartialEq)]
pub struct Replacement {
    /// None where the whole file is replaced.
    pub old: Option<String>,
    pub new: String,
}

impl Replacement {
    /// From a tool's `input`. Claude Code and Gemini CLI use the same fields, and Copilot CLI has its own.
    pub(crate) fn of(input: &Value) -> Option<Self> {
        if let Some(content) = input["content"].as_str().or(input["file_text"].as_str()) {
            return Some(Self { old: None, new: content.into() });
        }
        if let Some(new) = input["new_str"].as_str() {
            return Some(Self { old: Some(string(&input["old_str"])), new: new.into() });
        }
        if let Some(patch) = crate::patch::within(input) {
            let side = |sign| patch.lines().filter_map(|line| line.strip_prefix(sign)).collect::<Vec<_>>().join("\n");
            return Some(Self { old: Some(side('-')), new: side('+') });
        }
        let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
        let side = |name: &str| edits.iter().map(|edit| string(&edit[name])).collect::<Vec<_>>().join("\n");
        edits.first()?["new_string"]
            .is_string()
            .then(|| Self { old: Some(side("old_string")), new: side("new_string") })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_hosts_edit_gives_its_two_sides() {
        let edit = json!({"old_string": "one", "new_string": "two"});
        let patch = json!({"command": "*** Begin Patch\n*** Update File: a\n@@\n same\n-one\n+two\n*** End Patch\n"});
        for input in [
            json!({"edits": [edit]}),
            edit,
            patch["command"].clone(),
            patch,
            json!({"old_str": "one", "new_str": "two"}),
        ] {
            assert_eq!(Replacement::of(&input), Some(Replacement { old: Some("one".into()), new: "two".into() }));
        }
        assert_eq!(Replacement::of(&json!({"command": "ls"})), None);
    }
}
