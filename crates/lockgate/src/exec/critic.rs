//! A vendor's CLI as the critic: headless, and read-only.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use jiff::SignedDuration;
use lockgate_core::config::{Review, Vendor};
use lockgate_core::text;
use serde_json::{Value, json};

use super::Input;
use crate::{call, files, host};

const DEADLINE: SignedDuration = SignedDuration::from_mins(10);

/// How the names of each vendor's models begin.
const MODELS: [(Vendor, &[&str]); 3] = [
    (Vendor::Claude, &["claude", "opus", "sonnet", "haiku"]),
    (Vendor::Codex, &["gpt"]),
    (Vendor::Gemini, &["gemini"]),
];

/// The last message of `vendor`'s CLI on `brief`, in the worktree `root`.
pub fn review(vendor: Vendor, settings: &Review, root: &Path, brief: &str) -> Result<String> {
    let name = format!("{vendor:?}").to_lowercase();
    let mut command = Command::new(which::which(&name).with_context(|| format!("`{name}` is not on PATH"))?);
    let scratch = tempfile::tempdir().context("no temporary folder can be made")?;
    let prompt = format!("{}\n\n{brief}", host::reviewer());
    command.current_dir(root);
    let input = match vendor {
        Vendor::Claude => {
            command.args(["-p", "--safe-mode", "--tools", "Read,Grep,Glob", "--no-session-persistence"]);
            command.args(["--permission-mode", "default", "--output-format", "json"]);
            &prompt
        }
        // A rule that allows a command would let it out of the sandbox, and AGENTS.md may be the builder's.
        Vendor::Codex => {
            command.args(["exec", "--sandbox", "read-only", "--ephemeral", "--disable", "hooks", "--ignore-rules"]);
            command.args(["-c", "approval_policy=never", "-c", "project_doc_max_bytes=0", "--color", "never"]);
            &prompt
        }
        Vendor::Gemini => {
            confine_gemini(&mut command, scratch.path(), root, &prompt)?;
            "Review the work that your instructions describe."
        }
    };
    command.args(model(vendor, settings).map(|model| format!("--model={model}")));

    let (_progress, deadline) = (super::progress(format!("{name} reviews")), settings.timeout.unwrap_or(DEADLINE));
    let ended = super::run(command, Input::Bytes(input.as_bytes()), deadline.unsigned_abs())
        .with_context(|| format!("`{name}` cannot be started"))?;
    let status = ended.status.with_context(|| format!("`{name}` did not answer in {deadline:#}"))?;
    let reply: Value = serde_json::from_slice(&ended.stdout).unwrap_or_default();
    let message = match vendor {
        Vendor::Claude => host::string(&reply["result"]),
        Vendor::Codex => text::decode(&ended.stdout),
        Vendor::Gemini => host::string(&reply["response"]),
    };
    ensure!(status.success(), "`{name}` failed: {}", text::line(&complaint(&message, &ended.stderr), 200));
    Ok(message)
}

/// The configured model, unless it is plainly another vendor's: a team's one setting meets every host.
fn model(vendor: Vendor, settings: &Review) -> Option<&str> {
    let is_anothers = |model: &str| {
        MODELS.iter().any(|(owner, starts)| *owner != vendor && starts.iter().any(|start| model.starts_with(start)))
    };
    settings.model.as_deref().filter(|model| !is_anothers(model))
}

/// Gemini CLI runs only in a trusted folder, and there it would load the project's hooks and servers, so it starts in
/// one of lockgate's. It takes each `@` in a prompt for a file to attach, so the brief is its system prompt.
fn confine_gemini(command: &mut Command, scratch: &Path, root: &Path, prompt: &str) -> Result<()> {
    let (folder, policy, system) =
        (call::data_folder()?.join("gemini-critic"), scratch.join("policy.toml"), scratch.join("system.md"));
    std::fs::create_dir_all(&folder).with_context(|| format!("{} cannot be made", folder.display()))?;
    let rule = |tools: Value, decision: &str, priority: u32| {
        format!("[[rule]]\ntoolName = {tools}\ndecision = \"{decision}\"\npriority = {priority}\n")
    };
    files::replace(&policy, rule(json!("*"), "deny", 998) + &rule(json!(host::gemini::READERS), "allow", 999))?;
    files::replace(
        &system,
        format!("The repository is {}; read its files by their full paths.\n{prompt}", root.display()),
    )?;
    command.current_dir(folder).env("GEMINI_SYSTEM_MD", system);
    command.args(["--skip-trust", "--extensions=none", "--approval-mode=default", "--output-format=json"]);
    command.arg("--policy").arg(policy).arg("--include-directories").arg(root);
    Ok(())
}

/// Why a CLI failed: its message, or else the last of what it printed, where Gemini CLI has JSON.
fn complaint(message: &str, stderr: &[u8]) -> String {
    let stderr = text::decode(stderr);
    let json = stderr.rfind("{\n  \"").and_then(|at| serde_json::from_str::<Value>(&stderr[at..]).ok());
    let error = json.as_ref().and_then(|json| json["error"]["message"].as_str());
    let reasons = [Some(message.trim()), error, stderr.trim().lines().last()];
    reasons.into_iter().flatten().find(|reason| !reason.is_empty()).unwrap_or("it said nothing").into()
}
