//! From plan mode to a pull request's summary, in the real Claude Code interface, against a scripted model.

use lockgate_testkit::{Caller, Host, end_to_end, json, say, shell, spawn, tool, write};

use super::{CRITIC, PLAN};
use crate::support::{BINARY, TASKS_FILE, assert_has};

const CAP: &str = "def refund(paid, asked):\n    return min(paid, asked)\n";
const STATUS: &str = "\n\ndef status(amount):\n    return f\"{amount} refunded\"\n";
const MAIL: &str = "def mail(name):\n    return f\"Dear {name}\"\n";

/// A unittest file with one test of `call`.
fn test(name: &str, module: &str, call: &str, expected: &str) -> lockgate_testkit::Reply {
    let body = format!("    def test_{name}(self):\n        self.assertEqual({module}.{call}, {expected})\n");
    write(
        &format!("test_{name}.py"),
        &format!("import unittest\n\nimport {module}\n\n\nclass Test(unittest.TestCase):\n{body}"),
    )
}

#[test]
fn a_plan_becomes_a_reopened_and_finished_run_with_no_command_but_reject() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        sandbox.write(".gitignore", "__pycache__\n");
        sandbox.write("lockgate.toml", "[checks]\ntest = \"python3 -m unittest\"\n\n[proof]\ncheck = \"test\"\n");
        sandbox.commit("Add the checks");
        sandbox.lockgate(&["setup", "claude"]).success();
        sandbox.lockgate(&["trust"]).success();
        // Auto mode needs a check that only the real API makes.
        let chat = sandbox
            .conversation(Host::Claude)
            .args(&["--settings", r#"{"permissions": {"disableAutoMode": "disable"}}"#]);
        let (tui, model) = (chat.allow_tools("Bash").permission_mode("plan").tui(), sandbox.model());
        model.main([say("Thinking.")]);
        tui.type_line("Plan refunds for paid orders");
        tui.wait_for("Thinking.");
        let told = model.requests().into_iter().find(|request| request.caller == Caller::Main).unwrap().text;
        let file = told.split_whitespace().find(|word| word.contains("/.claude/plans/")).unwrap();
        model.main([write(file, PLAN), tool("ExitPlanMode", json!({}))]);
        tui.type_line("Show me the plan");
        tui.wait_for("Ready to code?");

        let tick = |task: &str, test: &str| {
            shell(&format!("perl -pi -e 's/\\[ \\] {task}/[x] {task} (proof: {test})/' {TASKS_FILE}"))
        };
        model.subagent("How to review", [say("VERDICT: PASS").after(std::time::Duration::from_secs(2))]);
        model.main([
            write("refunds.py", CAP),
            say("All done."),
            shell(&format!("printf '%s' '{STATUS}' >> refunds.py")),
            test("cap", "refunds", "refund(10, 15)", "10"),
            test("status", "refunds", "status(3)", "'3 refunded'"),
            tick("Add the endpoint", "test_cap"),
            tick("Show the status", "test_status"),
            say("Now it is done."),
            spawn(CRITIC, "Review refunds"),
            say("The critic is at it."),
        ]);
        tui.choose("Yes, auto-accept edits");
        let screen = tui.wait_for("refunds is done");
        for part in ["your plan is now the run refunds", "Open tasks, 2 of 2", "2 of 2 tasks tested"] {
            assert_has(&screen, part);
        }

        model.subagent("How to review", [say("VERDICT: PASS").after(std::time::Duration::from_secs(2))]);
        model.main([
            write("mail.py", MAIL),
            test("mail", "mail", "mail('Ann')", "'Dear Ann'"),
            shell(&format!("echo '- [x] Mail the customer (proof: test_mail)' >> {TASKS_FILE}")),
            say("It mails now."),
            spawn(CRITIC, "Review refunds"),
            say("The critic is at it again."),
        ]);
        tui.type_line("/lockgate:reject The customer gets no mail");
        tui.wait_for("3 of 3 tasks tested");
        let requests = model.requests();
        let brief = &requests.iter().rfind(|request| request.caller == Caller::Subagent).unwrap().opening;
        ["Plan refunds for paid orders", "The customer gets no mail"].iter().for_each(|part| assert_has(brief, part));

        model.main([
            shell("git switch -qc refunds && lockgate report --markdown > ../body.md"),
            say("The body is ready."),
        ]);
        tui.type_line("Open a pull request");
        let screen = tui.wait_for("The body is ready.");
        assert!(!screen.contains("NOT DONE") && screen.matches("only tests call `status`").count() == 1, "{screen}");
        for part in ["A customer gets money back.", "[x] Mail the customer — tested by", "`mail.py`", "**done**"] {
            assert_has(&sandbox.read("../body.md"), part);
        }
    });
}
