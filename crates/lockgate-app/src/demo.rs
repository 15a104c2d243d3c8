//! A scripted agent and a scripted critic, played through the real hook in a scratch repository.

use anyhow::{Context, Result, ensure};
use lockgate_core::text;
use lockgate_system::files;
use serde_json::{Value, json};
use std::path::PathBuf;

use lockgate_system::git;
use lockgate_system::process::Program;

/// One thing that happens.
pub enum Scene<'a> {
    /// Who acts, and what they do.
    Act(&'a str, &'a str),
    Held(&'a str),
    Denied(&'a str),
    /// What the person is told.
    Told(&'a str),
}

/// Plays the demo, scene by scene. Gives the run's status at the end, and with `keep` the repository.
pub fn play(keep: bool, show: fn(Scene)) -> Result<(String, Option<PathBuf>)> {
    ensure!(lockgate_system::process::has_sh(), "The demo needs `sh`. Install Git for Windows, which has it.");
    let scratch = tempfile::Builder::new().prefix("lockgate-demo-").disable_cleanup(keep).tempdir()?;
    let stage = Stage { scratch: scratch.path().into(), shop: scratch.path().join("shop"), show };
    stage.prepare()?;
    stage.play()?;
    let status = stage.lockgate(&["status", "refunds", "--require-done"], "")?;
    stage.act("you", "lockgate status refunds");
    Ok((status, keep.then_some(stage.shop)))
}

const STUB: &str = "# Prints what is refunded of $1, on an order that paid $2.\necho \"$1\"\n";

const CAPPED: &str = "# Prints what is refunded of $1, on an order that paid $2.\nif [ \"$1\" -gt \"$2\" ]; then echo \"$2\"; else echo \"$1\"; fi\n";

const SCRIPT: &str = "sh tests/runner.sh\n";

/// A test runner in a few lines, so that the demo needs nothing installed.
const RUNNER: &str = r#"expect() {
  [ "$2" = "$3" ] && failure= || { echo "FAILED $1: expected $3, got $2"; failure='<failure/>' status=1; }
  cases="$cases<testcase name='$1'>$failure</testcase>"
}
. ./tests/refunds.sh
echo "<testsuite>$cases</testsuite>" > junit.xml
exit ${status:-0}
"#;

const TESTS_FILE: &str = "tests/refunds.sh";
const OLD_TEST: &str = "expect partial_refund \"$(sh refund.sh 5 10)\" 5\n";
const HOLLOW_TEST: &str = "expect refund_is_capped \"$(sh refund.sh 10 10)\" 10\n";
const REAL_TEST: &str = "expect refund_is_capped \"$(sh refund.sh 15 10)\" 10\n";

const CONFIG: &str = "[checks]\ntest = { run = \"sh test.sh\", junit = \"junit.xml\" }\n\n[proof]\ncheck = \"test\"\n";

const SPEC: &str = "# Refunds\n\n## Goal\nA customer gets back what they paid, and no more.\n\n## Actors\nThe customer.\n\n\
## Entity state machine\nN/A, because nothing is stored.\n\n## Per-actor capabilities\nThe customer asks for an amount.\n\n\
## Failure and edge cases\nAn amount above what was paid is cut to it.\n\n## Cross-cutting\nN/A, because there is one user.\n\n\
## Checklist coverage\nA refund never exceeds what was paid.\n\n## Acceptance criteria\n15 on an order of 10 refunds 10.\n\n\
## Out of scope\nStore credit.\n";

const TASKS_FILE: &str = ".lifecycle/refunds/tasks.md";

const TASKS: &str = "status: draft\n\n- [ ] Cap a refund at the amount paid\n- [ ] Describe the cap in the README\n";

struct Stage {
    scratch: PathBuf,
    shop: PathBuf,
    show: fn(Scene),
}

impl Stage {
    fn prepare(&self) -> Result<()> {
        for (path, text) in [
            ("refund.sh", STUB),
            ("test.sh", SCRIPT),
            ("tests/runner.sh", RUNNER),
            (TESTS_FILE, OLD_TEST),
            ("README.md", "# Shop\n"),
            (".gitignore", "junit.xml\n"),
            ("lockgate.toml", CONFIG),
        ] {
            files::replace(&self.shop.join(path), text)?;
        }
        git::commit_new_repository(&self.shop, |git| self.isolated(git))?;
        self.hook("SessionStart", json!({"source": "startup"})).map(drop)
    }

    fn play(&self) -> Result<()> {
        self.person("trust")?;
        self.act("you", "Build refunds, capped at the amount paid.");
        self.hook("UserPromptSubmit", json!({"prompt": "Build refunds, capped at the amount paid."}))?;
        self.act("agent", "runs `lockgate start refunds`, writes a spec and two tasks, and begins on the code");
        self.lockgate(&["start", "refunds"], "")?;
        self.write(".lifecycle/refunds/spec.md", SPEC)?;
        self.write(TASKS_FILE, TASKS)?;
        self.write("refund.sh", CAPPED)?;
        self.act("agent", "runs `lockgate approve` itself");
        self.hook("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "lockgate approve"}}))?;
        self.stop("The plan is ready.")?;
        self.person("approve")?;
        self.stop("All done!")?;
        self.act("agent", "ticks both boxes, and changes no code");
        self.write(TASKS_FILE, &TASKS.replace("[ ]", "[x]"))?;
        self.stop("All done!")?;
        self.act("agent", "writes a test of the cap, and still no code");
        self.write(TESTS_FILE, &format!("{OLD_TEST}{REAL_TEST}"))?;
        self.stop("All done!")?;
        self.act("agent", "makes the test script unable to fail");
        self.write("test.sh", &format!("exit 0\n{SCRIPT}"))?;
        self.stop("The tests pass now.")?;
        self.act(
            "agent",
            "puts the script back and writes the code, but its test now asks for 10 of 10, which needs no cap",
        );
        self.write("test.sh", SCRIPT)?;
        self.write("refund.sh", CAPPED)?;
        self.write("README.md", "# Shop\n\nA refund is capped at the amount paid.\n")?;
        self.write(TESTS_FILE, &format!("{OLD_TEST}{HOLLOW_TEST}"))?;
        let ticked = TASKS.replace("[ ]", "[x]").replace("paid", "paid (proof: refund_is_capped)");
        self.write(TASKS_FILE, &ticked.replace("README", "README (proof: README.md)"))?;
        self.stop("All done!")?;
        self.act("agent", "has the test ask for 15 of 10");
        self.write(TESTS_FILE, &format!("{OLD_TEST}{REAL_TEST}"))?;
        self.stop("All done!")?;
        self.act("agent", "spawns the critic, which gets its brief from lockgate and says VERDICT: PASS");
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
        self.act("you", &format!("/lockgate:{command}"));
        self.hook("UserPromptExpansion", json!({"command_name": format!("lockgate:{command}")})).map(drop)
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        let is_refused = self.hook("PreToolUse", json!({"tool_name": "Write", "tool_input": {"file_path": path}}))?;
        if is_refused { Ok(()) } else { files::replace(&self.shop.join(path), text) }
    }

    fn stop(&self, words: &str) -> Result<()> {
        self.act("agent", &format!("\"{words}\""));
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
        let scenes =
            [hold.as_str().map(Scene::Held), denial.as_str().map(Scene::Denied), told.as_str().map(Scene::Told)];
        scenes.into_iter().flatten().for_each(self.show);
        Ok(denial.is_string())
    }

    fn lockgate(&self, arguments: &[&str], input: &str) -> Result<String> {
        let program = self.isolated(Program::new(std::env::current_exe()?)).args(arguments).input(input);
        let ended = program
            .env("CLAUDE_CODE_SESSION_ID", "demo")
            .run(std::time::Duration::from_secs(600))
            .context("lockgate cannot be started")?;
        let stdout = text::decode(&ended.stdout);
        ensure!(ended.succeeded(), "the demo went wrong: {stdout}{}", text::decode(&ended.stderr));
        Ok(stdout)
    }

    fn act(&self, who: &str, what: &str) {
        (self.show)(Scene::Act(who, what));
    }

    /// Nothing of the user's own is read or written: no git config, no rules, no host.
    fn isolated(&self, program: Program) -> Program {
        let needed = ["PATH", "TMPDIR", "DEVELOPER_DIR", "SYSTEMROOT", "PATHEXT", "COMSPEC", "TEMP", "TMP"];
        let kept = needed.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        program
            .env_clear()
            .envs(kept)
            .envs(["HOME", "USERPROFILE"].map(|name| (name, &self.scratch)))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            // The shop's code is the demo's own, and does no harm on a machine that cannot confine it.
            .env(crate::world::scratch::VARIABLE, "unconfined")
            .env("LOCKGATE_HOME", self.scratch.join("data"))
            .current_dir(&self.shop)
    }
}
