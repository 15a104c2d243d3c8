//! The patches of `apply_patch`, with which OpenAI's models edit files in Codex and in Copilot CLI.

/// How the lines begin that name a file.
const HEADERS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

pub fn paths(patch: &str) -> Vec<String> {
    let path = |line: &str| HEADERS.iter().find_map(|header| Some(line.strip_prefix(header)?.trim().into()));
    patch.lines().filter_map(path).collect()
}

/// The patch in a tool's `input`: all of it, or the field that has it.
pub fn within(input: &serde_json::Value) -> Option<&str> {
    let texts = [input, &input["command"], &input["input"], &input["patch"]];
    texts.into_iter().find_map(|text| text.as_str().filter(|text| text.contains("*** Begin Patch")))
}
