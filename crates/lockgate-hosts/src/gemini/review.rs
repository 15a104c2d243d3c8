//! Gemini CLI as the critic.
//!
//! It runs only in a trusted folder, and there it would load the project's hooks and servers, so it starts in one of
//! lockgate's. It takes each `@` in a prompt for a file to attach, so the brief is its system prompt.

use anyhow::Result;
use lockgate_core::text;
use lockgate_system::process::Ended;
use lockgate_system::{env, files};
use serde_json::{Value, json};

use super::READERS;
use crate::headless::Review;
use crate::string;

pub fn run(review: &Review) -> Result<String> {
    let program = review.program()?;
    let scratch = files::private::temporary_folder()?;
    let (policy, system) = (scratch.path().join("policy.toml"), scratch.path().join("system.md"));
    let folder = env::data_folder()?.join("gemini-critic");
    files::private::make_folder(&folder)?;
    let rule = |tools: Value, decision: &str, priority: u32| {
        format!("[[rule]]\ntoolName = {tools}\ndecision = \"{decision}\"\npriority = {priority}\n")
    };
    files::private::write(&policy, &(rule(json!("*"), "deny", 998) + &rule(json!(READERS), "allow", 999)))?;
    let place = format!("The repository is {}; read its files by their full paths.", review.root.display());
    files::private::write(&system, &format!("{place}\n{}", review.prompt))?;
    let program = (program.current_dir(folder).env("GEMINI_SYSTEM_MD", system))
        .args(["--skip-trust", "--extensions=none", "--approval-mode=default", "--output-format=json"])
        .arg("--policy")
        .arg(policy)
        .arg("--include-directories")
        .arg(review.root);
    review.run(program.input("Review the work that your instructions describe."), message)
}

/// Its answer; or its error, which is JSON at the end of what it printed.
fn message(ended: &Ended) -> String {
    let stderr = text::decode(&ended.stderr);
    let error = || serde_json::from_str::<Value>(&stderr[stderr.rfind("{\n  \"")?..]).ok();
    match error().filter(|_| !ended.succeeded()) {
        Some(json) => string(&json["error"]["message"]),
        None => string(&serde_json::from_slice::<Value>(&ended.stdout).unwrap_or_default()["response"]),
    }
}
