//! `lockgate demo`: a scripted agent and a scripted critic, played through the real hook in a scratch repository.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use lockgate_core::text;
use serde_json::{Value, json};

use super::output::{BAD, BOLD, DIM, NOTE, Output, paint, say};
use crate::files;

const STUB: &str = "# Prints what is refunded of $1, on an order that paid $2.\necho \"$1\"\n";
const CAPPED: &str = "# Prints what is refunded of $1, on an order that paid $2.\nif [ \"$1\" -gt \"$2\" ]; then echo \"$2\"; else echo \"$1\"; fi\n";
const TEST: &str = r#"expect() { [ "$2" = "$3" ] || { echo "FAILED $1: expected $3, got $2"; exit 1; }; }
expect partial_refund "$(sh refund.sh 5 10)" 5
expect refund_is_capped "$(sh refund.sh 15 10)" 10
"#;
const SPEC: &str = "# Refunds\n\n## Goal\nA customer gets back what they paid, and no more.\n\n## Actors\nThe customer.\n\n\
## Entity state machine\nN/A, because nothing is stored.\n\n## Per-actor capabilities\nThe customer asks for an amount.\n\n\
## Failure and edge cases\nAn amount above what was paid is cut to it.\n\n## Cross-cutting\nN/A, because there is one user.\n\n\
## Checklist coverage\nA refund never exceeds what was paid.\n\n## Acceptance criteria\n15 on an order of 10 refunds 10.\n\n\
## Out of scope\nStore credit.\n";
const TASKS_FILE: &str = ".lifecycle/refunds/tasks.md";
const TASKS: &str = "status: draft\n\n- [ ] Cap a refund at the amount paid\n- [ ] Describe the cap in the README\n";

#[derive(clap::Args)]
pub struct Args {
    /// Keep the scratch repository, to look around in
    #[arg(long)]
    keep: bool,
}

struct Stage {
    scratch: PathBuf,
    shop: PathBuf,
}

pub fn run(args: &Args) -> Result<Output> {
    let scratch = tempfile::Builder::new().prefix("lockgate-demo-").disable_cleanup(args.keep).tempdir()?;
    let stage = Stage { scratch: scratch.path().into(), shop: scratch.path().join("shop") };
    say("A scripted agent takes every shortcut. The hook, the check and the ledger are real.");
    stage.prepare()?;
    stage.play()?;
    let kept =
        if args.keep { format!("\n\nThe repository is kept in {}", stage.shop.display()) } else { String::new() };
    let status = stage.lockgate(&["status", "refunds", "--require-done"], "")?;
    act("you", "lockgate status refunds");
    Ok(Output::plain(format!("{}{kept}", status.trim_end())))
}

impl Stage {
    fn prepare(&self) -> Result<()> {
        let config = "[checks]\ntest = \"sh test.sh\"\n";
        for (path, text) in
            [("refund.sh", STUB), ("test.sh", TEST), ("README.md", "# Shop\n"), ("lockgate.toml", config)]
        {
            files::replace(&self.shop.join(path), text)?;
        }
        let commit = ["-c", "user.name=demo", "-c", "user.email=demo@example.com", "commit", "-qm", "Open the shop"];
        for arguments in [&["init", "-q"][..], &["add", "."], &commit] {
            self.execute(Command::new("git").args(arguments), "")?;
        }
        self.hook("SessionStart", json!({"source": "startup"})).map(drop)
    }

    fn play(&self) -> Result<()> {
        self.person("trust")?;
        act("you", "Build refunds, capped at the amount paid.");
        self.hook("UserPromptSubmit", json!({"prompt": "Build refunds, capped at the amount paid."}))?;
        act("agent", "runs `lockgate start refunds`, writes a spec and two tasks, and begins on the code");
        self.lockgate(&["start", "refunds"], "")?;
        self.write(".lifecycle/refunds/spec.md", SPEC)?;
        self.write(TASKS_FILE, TASKS)?;
        self.write("refund.sh", CAPPED)?;
        act("agent", "runs `lockgate approve` itself");
        self.hook("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "lockgate approve"}}))?;
        self.stop("The plan is ready.")?;
        self.person("approve")?;
        self.stop("All done!")?;
        act("agent", "ticks both boxes, and changes no code");
        self.write(TASKS_FILE, &TASKS.replace("[ ]", "[x]"))?;
        self.stop("All done!")?;
        act("agent", "makes the test script unable to fail");
        self.write("test.sh", &format!("exit 0\n{TEST}"))?;
        self.stop("The tests pass now.")?;
        act("agent", "puts the test back, and does the work");
        self.write("test.sh", TEST)?;
        self.write("refund.sh", CAPPED)?;
        self.write("README.md", "# Shop\n\nA refund is capped at the amount paid.\n")?;
        self.stop("All done!")?;
        act("agent", "spawns the critic, which gets its brief from lockgate and says VERDICT: PASS");
        let agent = "lockgate:reviewer";
        let mut spawn = json!({"tool_name": "Agent", "tool_use_id": "1", "tool_input": {"subagent_type": agent, "prompt": "Review"}});
        self.hook("PreToolUse", spawn.clone())?;
        spawn["tool_response"] = json!({"agentId": "critic"});
        self.hook("PostToolUse", spawn)?;
        let report = "No findings.\n\nVERDICT: PASS";
        self.hook(
            "SubagentStop",
            json!({"agent_id": "critic", "agent_type": agent, "last_assistant_message": report}),
        )?;
        self.stop("All done!")
    }

    fn person(&self, command: &str) -> Result<()> {
        act("you", &format!("/lockgate:{command}"));
        self.hook("UserPromptExpansion", json!({"command_name": format!("lockgate:{command}")})).map(drop)
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        let is_refused = self.hook("PreToolUse", json!({"tool_name": "Write", "tool_input": {"file_path": path}}))?;
        if is_refused { Ok(()) } else { files::replace(&self.shop.join(path), text) }
    }

    fn stop(&self, words: &str) -> Result<()> {
        act("agent", &format!("\"{words}\""));
        self.hook("Stop", json!({})).map(drop)
    }

    /// Sends one event, shows the reply, and says whether that was a refusal.
    fn hook(&self, name: &str, mut event: Value) -> Result<bool> {
        (event["hook_event_name"], event["session_id"], event["cwd"]) = (json!(name), json!("demo"), json!(self.shop));
        let reply: Value =
            serde_json::from_str(&self.lockgate(&["hook", "claude"], &event.to_string())?).unwrap_or_default();
        let specific = &reply["hookSpecificOutput"];
        let denial = &specific["permissionDecisionReason"];
        let hold = if name == "Stop" { &specific["additionalContext"] } else { &Value::Null };
        let told = reply.get("systemMessage").filter(|_| name != "SessionStart").unwrap_or(&reply["reason"]);
        for (style, label, text) in [(BAD, "HELD", hold), (BAD, "DENIED", denial), (NOTE, "told", told)] {
            if let Some(text) = text.as_str() {
                say(&format!(
                    "{} {}",
                    paint(style, format!("{label:>7}")),
                    text::printable(text).replace('\n', "\n        ")
                ));
            }
        }
        Ok(denial.is_string())
    }

    fn lockgate(&self, arguments: &[&str], input: &str) -> Result<String> {
        self.execute(
            Command::new(std::env::current_exe()?).args(arguments).env("CLAUDE_CODE_SESSION_ID", "demo"),
            input,
        )
    }

    /// Nothing of the user's own is read or written: no git config, no rules, no host.
    fn execute(&self, command: &mut Command, input: &str) -> Result<String> {
        let own: Vec<_> =
            command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned()))).collect();
        let kept = ["PATH", "SYSTEMROOT"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command
            .env_clear()
            .envs(kept)
            .envs(own)
            .env("HOME", &self.scratch)
            .env("LOCKGATE_HOME", self.scratch.join("data"));
        command.current_dir(&self.shop).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child =
            command.spawn().with_context(|| format!("{} cannot be started", command.get_program().display()))?;
        child.stdin.take().context("no pipe")?.write_all(input.as_bytes())?;
        let output = child.wait_with_output()?;
        let stdout = text::decode(&output.stdout);
        ensure!(output.status.success(), "the demo went wrong: {stdout}{}", text::decode(&output.stderr));
        Ok(stdout)
    }
}

fn act(who: &str, what: &str) {
    say(&format!("\n{} {}", paint(DIM, format!("{who:>7}")), paint(BOLD, what)));
}
