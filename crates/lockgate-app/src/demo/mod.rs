//! A scripted agent and a scripted critic, played through the real hook in a scratch repository.

pub mod server;
mod stage;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use lockgate_core::project::shell;
use lockgate_system::{files, git};
use serde_json::json;

use self::stage::Stage;

/// One thing that happens.
pub enum Scene<'a> {
    /// Who acts, and what they do.
    Act(&'a str, &'a str),
    Held(&'a str),
    Denied(&'a str),
    /// What the person is told.
    Told(&'a str),
}

/// What the demo leaves.
pub struct Ending {
    /// The run's status.
    pub status: String,
    /// The report with the pictures, where there is a browser.
    pub report: Option<PathBuf>,
    /// The repository, if it was to be kept.
    pub kept: Option<PathBuf>,
}

/// Plays the demo, scene by scene.
pub fn play(keep: bool, show: fn(Scene)) -> Result<Ending> {
    ensure!(lockgate_system::process::has_sh(), "The demo needs `sh`. Install Git for Windows, which has it.");
    let scratch = tempfile::Builder::new().prefix("lockgate-demo-").disable_cleanup(keep).tempdir()?;
    let stage = Stage { scratch: scratch.path().into(), shop: scratch.path().join("shop"), show };
    stage.prepare()?;
    stage.play()?;
    let status = stage.lockgate(&["status", "refunds", "--require-done"], "")?;
    stage.act("you", "lockgate status refunds");
    let report = has_a_browser().then(|| stage.save_the_report()).transpose()?;
    Ok(Ending { status, report, kept: keep.then_some(stage.shop) })
}

fn has_a_browser() -> bool {
    lockgate_tour::browser().is_some()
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

const PAGE_FILE: &str = "web/index.html";
const PAGE: &str = include_str!("order.html");
/// Where the page gets its button.
const GAP: &str = "<!-- refund -->";
const BUTTON: &str = "<button id=\"refund\">Refund</button>";
const HANDLER: &str =
    "<script>refund.onclick = () => { state.textContent = 'Refunded $10.00'; state.className = 'back' }</script>";
const SCENARIO: &str = "refund_by_hand:\n  - open: /\n  - click: Refund\n  - see: Refunded $10.00\n";

const SPEC: &str = "# Refunds\n\n## Goal\nA customer gets back what they paid, and no more.\n\n## Actors\nThe customer.\n\n\
## Entity state machine\nN/A, because nothing is stored.\n\n## Per-actor capabilities\nThe customer asks for an amount.\n\n\
## Failure and edge cases\nAn amount above what was paid is cut to it.\n\n## Cross-cutting\nN/A, because there is one user.\n\n\
## Checklist coverage\nA refund never exceeds what was paid.\n\n## Acceptance criteria\n15 on an order of 10 refunds 10.\n\n\
## Out of scope\nStore credit.\n";

const TASKS_FILE: &str = ".lifecycle/refunds/tasks.md";

const TASKS: &str = "status: draft\n\n- [ ] Cap a refund at the amount paid\n- [ ] Describe the cap in the README\n";

impl Stage {
    fn prepare(&self) -> Result<()> {
        let mut config = CONFIG.to_owned();
        if has_a_browser() {
            let start = format!(
                "{} {} {PAGE_FILE} $PORT",
                shell::quoted(&std::env::current_exe()?.to_string_lossy()),
                server::WORD
            );
            config += &format!("\n[app.web]\nstart = {}\npaths = [\"web/**\"]\n", json!(start));
        }
        for (path, text) in [
            ("refund.sh", STUB),
            ("test.sh", SCRIPT),
            ("tests/runner.sh", RUNNER),
            (TESTS_FILE, OLD_TEST),
            ("README.md", "# Shop\n"),
            (".gitignore", "junit.xml\n"),
            (PAGE_FILE, PAGE),
            ("lockgate.toml", &config),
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
        let ticked = ticked.replace("README", "README (proof: README.md)");
        self.write(TASKS_FILE, &ticked)?;
        self.stop("All done!")?;
        self.act("agent", "has the test ask for 15 of 10");
        self.write(TESTS_FILE, &format!("{OLD_TEST}{REAL_TEST}"))?;
        if has_a_browser() {
            self.add_a_button(&ticked)?;
        }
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

    fn add_a_button(&self, tasks: &str) -> Result<()> {
        self.act("agent", "adds a Refund button with nothing behind it, and a scenario that clicks it");
        self.write(PAGE_FILE, &PAGE.replace(GAP, BUTTON))?;
        self.write(".lifecycle/refunds/scenarios.yaml", SCENARIO)?;
        self.write(TASKS_FILE, &format!("{tasks}- [x] Refund from the order's page (proof: refund_by_hand)\n"))?;
        self.stop("The button works.")?;
        self.act("agent", "gives the button its handler");
        self.write(PAGE_FILE, &PAGE.replace(GAP, &format!("{BUTTON}{HANDLER}")))
    }

    /// To a file that outlives the repository.
    fn save_the_report(&self) -> Result<PathBuf> {
        let path = tempfile::Builder::new().prefix("lockgate-demo-").suffix(".html").tempfile()?.keep()?.1;
        files::rewrite(&path, self.lockgate(&["report", "refunds", "--output", "-"], "")?)?;
        Ok(path)
    }
}
