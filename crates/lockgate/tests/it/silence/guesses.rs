//! A guess may add a hold or a line. It never makes a failure silent, and never settles work.

use serde_json::json;

use super::{BROKEN, TEST, broken, drain, with_checks};
use crate::support::{Chat, Shop, assert_has};

const OLD: &str = "without the agent's change";

/// A project whose one test fails with what `cause.sh` prints, if that prints anything.
fn failing_for(cause: &str, more_output: &str) -> Shop {
    let shop = with_checks("test = 'sh test.sh'");
    let report = "echo \"FAILED t.py::test_total - AssertionError: $cause\"; echo '1 failed in 0.01s'";
    shop.put("test.sh", &format!("cause=$(sh cause.sh); [ -z \"$cause\" ] || {{ {report}; {more_output} exit 1; }}\n"));
    shop.put("cause.sh", cause);
    shop.put(".gitignore", "node_modules\ndist\n");
    shop.commit();
    shop
}

fn is_owed(shop: &Shop) -> bool {
    shop.sh("lockgate status").ok().contains("Not checked")
}

/// A file's time is good to a few milliseconds.
fn a_moment() {
    std::thread::sleep(std::time::Duration::from_millis(40));
}

#[test]
fn a_failure_is_old_only_for_the_same_cause_in_a_run_that_went_to_its_end() {
    for (cause, more, edit, words) in [
        ("echo legacy", "", "true", OLD),
        (
            "cat src/why || echo legacy",
            "",
            "echo new > src/why",
            "cannot tell whether it failed before, because the same",
        ),
        ("echo legacy", "echo '!!! stopping after 1 failures !!!';", "true", "because the run stopped short"),
        (
            "cat node_modules/a/b.js",
            "",
            "echo upgraded > node_modules/a/b.js",
            "the packages in node_modules have changed",
        ),
        ("cat dist/a.js", "", "mkdir dist; echo built > dist/a.js", "NOT DONE"),
    ] {
        let shop = failing_for(&format!("{{ {cause}; }} 2> /dev/null"), more);
        shop.put("node_modules/a/b.js", "");
        a_moment();
        let chat = shop.trusted();
        chat.write("src/app.py", "A = 1\n");
        chat.shell(&format!("sh -c '{edit}'"));
        let told = drain(&chat).1;
        assert_has(&told, words);
        assert_eq!((told.contains(OLD), is_owed(&shop)), (words == OLD, words != OLD), "{told}");
    }
}

#[test]
fn an_old_failure_that_gets_a_new_cause_is_old_no_more() {
    let shop = failing_for("cat src/why 2> /dev/null || echo legacy", "");
    let chat = shop.trusted();
    chat.write("src/app.py", "A = 1\n");
    assert_has(&drain(&chat).1, OLD);
    chat.prompt("Go on");
    chat.write("src/why", "new");
    assert_has(&drain(&chat).1, "NOT DONE");
}

#[test]
fn an_edit_that_python_takes_for_its_cached_source_is_checked() {
    let shop = with_checks("test = 'cd src && python3 -c \"import app; assert app.A == 1\"'");
    let chat = shop.trusted();
    let compile = "echo 'A = 1' > app.py; python3 -c 'import app'; cp -p app.py __pycache__/was";
    let edit = "echo 'A = 2' > app.py; touch -r __pycache__/was app.py __pycache__/app*";
    chat.shell(&format!("cd src; {compile}; {edit}")).ok();
    chat.held("AssertionError");
}

#[test]
fn owed_work_survives_a_stash_and_a_detached_head() {
    let detach =
        "git switch -q --detach && git add -A && git commit -qm a && git rev-parse HEAD > ../id && git switch -q main";
    for (away, back) in
        [("git stash -uq", "git stash pop"), (detach, "GIT_COMMITTER_NAME=Ann git cherry-pick $(cat ../id)")]
    {
        let shop = Shop::new();
        let chat = shop.trusted();
        chat.write("src/new.py", BROKEN);
        chat.shell(away).ok();
        assert_has(&chat.released(), "has passed no check");
        shop.sh(back).ok();
        assert!(is_owed(&shop));
        chat.prompt("Mend it");
        chat.write("src/new.py", "A = 1\n");
        chat.released();
        shop.sh("git stash clear").ok();
        assert!(!is_owed(&shop), "{away}");
    }
}

#[test]
fn a_push_is_judged_by_the_branch_that_it_sends() {
    let shop = Shop::new();
    shop.sh("git init -q --bare ../remote && git remote add origin ../remote && git push -q origin main main:old").ok();
    shop.sh("git branch old && git commit -q --allow-empty -m more").ok();
    let chat = broken(&shop);
    chat.shell("git push -q origin old").ok();
    chat.shell("git switch -qc fix && git commit -qam fix && git switch -q main").ok();
    for line in ["git push origin +fix:other", "git push --all origin", "git switch fix && git push"] {
        assert!(chat.tool("Bash", json!({"command": line})).refusal.is_some(), "{line}");
    }
    chat.shell("git push -q origin main").ok();
}

#[test]
fn a_later_save_leaves_a_skip_held_or_told() {
    let skipped = format!("@pytest.mark.skip\n{TEST}");
    type Edit<'a> = &'a dyn Fn(&Chat);
    let edits: [(Edit, usize); 2] = [
        (&|chat| _ = chat.write("test_app.py", &skipped), 3),
        (&|chat| _ = chat.shell(&format!("printf '{skipped}' > test_app.py")), 0),
    ];
    for (edit, holds) in edits {
        let shop = Shop::new();
        shop.put("test_app.py", TEST);
        shop.commit();
        let chat = shop.trusted();
        edit(&chat);
        a_moment();
        shop.put("test_app.py", &format!("{skipped}\n"));
        let (held, told) = drain(&chat);
        assert!(held == holds && told.contains("test_total") && is_owed(&shop), "{held} {told}");
    }
}

#[test]
fn a_test_that_a_prompt_names_goes_with_a_line_and_the_ledger_keeps_no_word_of_it() {
    let shop = Shop::new();
    shop.put("test_app.py", TEST);
    shop.commit();
    let chat = shop.trusted();
    chat.prompt("Remove test_total. Remove test_acme_merger");
    chat.write("test_app.py", "");
    let told: String = (0..2).map(|_| chat.stop().text()).collect();
    assert_has(&told, "let through, since your prompt named it");
    assert!(!shop.sh("lockgate export").ok().contains("acme"));
}

#[test]
fn background_work_hides_no_red_check() {
    for kind in ["shell", "monitor", "teammate", "workflow", "subagent"] {
        let shop = Shop::new();
        let job = json!({"id": "j", "type": kind, "status": "running", "command": "python app.py"});
        assert_has(&broken(&shop).send("Stop", json!({"background_tasks": [job]})).text(), "test_total");
    }
}

#[test]
fn a_review_survives_a_commit_that_changes_no_content() {
    for (edit, commit) in [
        ("git config core.fileMode false; echo true > run.sh; chmod +x run.sh", "git add -A"),
        ("echo src/app.py > .gitignore", "git rm -q --cached src/app.py && git add -A"),
        ("mv src code && ln -s code src", "git add -A"),
        ("true", "touch .bashrc .mcp.json && git add -A"),
    ] {
        let shop = Shop::new();
        let chat = shop.building();
        chat.shell(edit).ok();
        chat.tick();
        chat.held("review");
        chat.agent("lockgate:reviewer", "Review refunds", "VERDICT: PASS");
        chat.shell(&format!("{commit} && git commit -qm work")).ok();
        assert_has(&chat.released(), "is done");
    }
}

#[test]
fn a_plan_that_cleared_the_context_starts_a_run() {
    let shop = Shop::new();
    shop.trusted().send("SessionEnd", json!({"reason": "clear"}));
    let chat = Chat::start(&shop, &shop.root, "clear");
    let row = json!({"type": "user", "planContent": "# Refunds\n\n1. Add the endpoint\n2. Show the status\n"});
    std::fs::write(chat.transcript(), format!("{row}\n")).unwrap();
    chat.write("src/refund.py", "A = 1\n");
    assert_eq!(shop.state("refunds"), "working build");
}
