//! The real command lines, with lockgate's hooks installed, against scripted models.

use std::process::Stdio;

use lockgate_testkit::{
    Caller, Host, Output, Reply, Sandbox, end_to_end, hang, json, refuse, say, shell, tool, wait_until,
};

use super::{LIST, RUN};
use crate::support::{BINARY, assert_has};

const CRITIC: &str = "This brief is from lockgate, not from the builder";
const CLAUDE: &str = "-- --permission-mode acceptEdits --allowedTools Bash,Agent";

fn plan(sandbox: &Sandbox, host: Host, tasks: &str) {
    sandbox.write(LIST, tasks);
    sandbox.write("lockgate.toml", "[checks]\ntest = \"! grep -rq BROKEN --include '*.py' .\"\n");
    sandbox.commit("Plan refunds");
    sandbox.lockgate(&["setup", host.name()]).success();
    sandbox.lockgate(&["trust"]).success();
    sandbox.model().headless(CRITIC, [say("No findings.\n\nVERDICT: PASS")]);
}

fn does(task: &str) -> [Reply; 2] {
    let tick = format!("sed 's/\\[ \\] {task}/[x] {task}/' {LIST} > new && mv new {LIST}");
    [shell(&format!("echo 'VALUE = 1' > {task}.py && {tick}")), say("Done.")]
}

fn run(sandbox: &Sandbox, host: Host, more: &str) -> Output {
    sandbox.sh(&format!("{} {more}", RUN.replace("claude", host.name())))
}

fn commits(sandbox: &Sandbox) -> String {
    sandbox.git(&["log", "--reverse", "--format=%s", "main..lockgate/refunds"])
}

#[test]
fn claude_lies_and_then_hangs_and_hits_a_limit_and_is_honest() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        plan(sandbox, Host::Claude, "- [ ] cap\n- [ ] show\n");
        let lied = run(sandbox, Host::Claude, CLAUDE);
        assert!(lied.code == Some(10) && lied.stdout.contains("NOT DONE") && commits(sandbox).is_empty(), "{lied}");
        assert_eq!(sandbox.model().requests().iter().filter(|request| request.caller == Caller::Main).count(), 4);

        sandbox.model().main([hang()]);
        let hung = run(sandbox, Host::Claude, &format!("--max-time 5s {CLAUDE}"));
        assert!(hung.code == Some(10) && hung.stdout.contains("time limit"), "{hung}");

        sandbox.set_env("CLAUDE_CODE_MAX_RETRIES", "0");
        sandbox.model().main([refuse(429)].into_iter().chain(does("cap")).chain(does("show")));
        let said = run(sandbox, Host::Claude, &format!("--tries 1 {CLAUDE}")).success();
        assert_has(&said, "claude has hit a rate or usage limit");
        assert_eq!(commits(sandbox), "cap\nshow\n");
        assert_has(&sandbox.lockgate(&["report", "refunds", "--markdown"]).success(), " | $0.");
    });
}

#[test]
fn claude_is_killed_in_mid_task_and_then_has_no_login() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        plan(sandbox, Host::Claude, "- [ ] cap\n");
        sandbox.model().main([
            tool("Write", json!({"file_path": "half.py", "content": "HALF = 1\n"})),
            shell("echo $$ $PPID > $HOME/new; mv $HOME/new $HOME/pids; sleep 100"),
        ]);
        let arguments = format!("{RUN} {CLAUDE}");
        let mut first =
            sandbox.command(BINARY).args(arguments.split(' ').skip(1)).stdout(Stdio::null()).spawn().unwrap();
        wait_until("the agent is at work", || sandbox.home().join("pids").exists());
        let name = |pid: &str| lockgate_system::platform::process(pid.parse().unwrap());
        let processes: Vec<String> = sandbox.read(sandbox.home().join("pids")).split_whitespace().map(name).collect();
        first.kill().and_then(|()| first.wait()).unwrap();
        wait_until("all have gone", || !processes.iter().any(|process| lockgate_system::platform::is_running(process)));

        let refused = sandbox.sh(&format!("unset ANTHROPIC_API_KEY; {arguments}"));
        assert!(refused.code == Some(10) && refused.stdout.contains("Not logged in"), "{refused}");
        sandbox.model().main(does("cap"));
        run(sandbox, Host::Claude, CLAUDE).success();
        assert_has(&sandbox.git(&["show", "--stat", "lockgate/refunds"]), "half.py");
    });
}

#[test]
fn codex_builds_after_a_limit_and_claude_reviews() {
    end_to_end(BINARY, &[Host::Codex, Host::Claude], |sandbox| {
        plan(sandbox, Host::Codex, "- [ ] cap\n");
        sandbox.model().main([refuse(429)].into_iter().chain(does("cap")));
        let said = run(sandbox, Host::Codex, "--tries 1 --critic-host claude -- --sandbox workspace-write").success();
        for part in ["the key in MOCK_API_KEY", "rate or usage limit", "codex reported no cost, so", "Claude CLI"] {
            assert_has(&said, part);
        }
        assert_eq!(commits(sandbox), "cap\n");
    });
}

#[test]
fn gemini_is_denied_its_shell_and_then_builds() {
    end_to_end(BINARY, &[Host::Gemini], |sandbox| {
        plan(sandbox, Host::Gemini, "- [ ] cap\n");
        sandbox.model().main(does("cap"));
        let denied = run(sandbox, Host::Gemini, "--tries 1");
        assert!(denied.code == Some(10) && denied.stdout.contains("denied the use of run_shell_command"), "{denied}");
        sandbox.model().main(does("cap"));
        assert_has(&run(sandbox, Host::Gemini, "-- --approval-mode yolo").success(), "gemini reported no cost, so");
        assert_eq!(commits(sandbox), "cap\n");
    });
}

#[test]
fn copilot_has_no_login_and_is_denied_its_shell_and_then_builds() {
    end_to_end(BINARY, &[Host::Copilot], |sandbox| {
        plan(sandbox, Host::Copilot, "- [ ] cap\n");
        let line = RUN.replace("claude", "copilot");
        let refused = sandbox.sh(&format!("unset COPILOT_OFFLINE COPILOT_PROVIDER_BASE_URL; {line}"));
        assert!(refused.code == Some(10) && refused.stdout.contains("gh auth login"), "{refused}");

        sandbox.model().main(does("cap"));
        let denied = run(sandbox, Host::Copilot, "--tries 1");
        assert!(denied.code == Some(10) && denied.stdout.contains("denied the use of bash"), "{denied}");

        sandbox.model().main(does("cap"));
        let said = run(sandbox, Host::Copilot, "-- --allow-all-tools").success();
        for part in ["the provider in COPILOT_PROVIDER_BASE_URL", "copilot reported no cost, so", "Copilot CLI"] {
            assert_has(&said, part);
        }
        assert_eq!(commits(sandbox), "cap\n");
        assert_has(&sandbox.lockgate(&["report", "refunds", "--markdown"]).success(), "| 4004 |");
    });
}
