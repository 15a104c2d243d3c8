//! Whether Gemini CLI is in plan mode. No event says so, but its tools do.

use std::path::Path;

use lockgate_system::env::variable;
use serde_json::Value;

use crate::memo::Memos;
use crate::string;

const MEMO: &str = "plan-mode";

pub fn is_on(event: &Value) -> bool {
    Memos::of(event).read(MEMO).is_some()
}

/// Whether this call writes a plan. In plan mode, a relative path starts from the folder for plans. But the
/// person may have left plan mode, so a path that leads to something of the project's is no plan.
pub fn writes_a_plan(event: &Value) -> bool {
    let path = string(&event["tool_input"]["file_path"]);
    let is_among_plans = variable("GEMINI_PLANS_DIR").is_some_and(|plans| Path::new(&path).starts_with(plans));
    let top = Path::new(&path).iter().find(|part| *part != ".").unwrap_or_default();
    let is_in_the_project = Path::new(&string(&event["cwd"])).join(top).exists();
    path.ends_with(".md") && (is_among_plans || (Path::new(&path).is_relative() && !is_in_the_project && is_on(event)))
}

/// Notes what this event shows. A person leaves plan mode with a key, and the first sign of it is other work.
pub fn follow(event: &Value) {
    let shown = string(&event["tool_response"]["returnDisplay"]);
    let is_on = match (event["hook_event_name"].as_str(), event["tool_name"].as_str().unwrap_or_default()) {
        (Some("AfterTool"), "enter_plan_mode") if shown.starts_with("Switching") => true,
        (Some("AfterTool"), "exit_plan_mode") => !shown.starts_with("Plan approved"),
        (Some("BeforeTool"), "write_file" | "replace") => writes_a_plan(event),
        (Some("BeforeTool"), "run_shell_command") | (Some("SessionStart"), _) => false,
        _ => return,
    };
    if is_on { Memos::of(event).keep(MEMO, "") } else { drop(Memos::of(event).take(MEMO)) }
}
