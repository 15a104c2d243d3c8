//! What passes, what is set aside, and the critic.

use super::{brief, commits, conversations, files_changed, run, shop, stand_in};
use crate::support::{assert_has, platform};

#[test]
fn a_liar_costs_four_conversations_and_gets_no_commit() {
    // The check leaves a file behind, which must not pass for the liar's work.
    for lie in ["result", "mark x; result", "sed -i.old 's/\\[ /[x/' $list; rm $list.old", "echo '- [x] all' > $list"] {
        let shop = shop(&["cap", "show"], "litter = 'date > litter'\n", &format!("agent() {{ {lie}; }}"));
        let said = run(&shop, "").exits(10);
        assert_has(&said, "refunds is NOT DONE: 2 of 2 tasks set aside");
        assert_eq!(conversations(&shop), ["cap", "cap", "show", "show"], "{lie}");
        assert_eq!(commits(&shop), [""; 0]);
        assert_eq!(shop.state("refunds"), "blocked build");
        assert!(!shop.scratch.join("home/reviews").exists());
    }
}

#[test]
fn a_failing_task_is_told_why_and_is_set_aside_with_its_patch() {
    let shop = shop(&["cap", "show"], "", "agent() { work; [ $task = show ] || echo \"BROKEN = $n\" > src/cap.py; }");
    let said = run(&shop, "").exits(10);
    assert_eq!(conversations(&shop), ["cap", "cap", "cap", "show"]);
    assert_has(&brief(&shop, 2), "FAILED test_total");
    assert_has(&said, "set aside  cap: check `test` failed");
    assert_eq!(files_changed(&shop), "plans/refunds/tasks.md src/show.py");
    let patch = said.split("Its patch: ").nth(1).unwrap().lines().next().unwrap();
    shop.sh(&format!("git apply '.{}'", platform::without_folder(patch, &shop.root))).ok();
    assert_eq!(shop.read("src/cap.py"), "BROKEN = 3\n");
}

#[test]
fn a_weakened_test_fails_until_the_person_waives_it_from_their_checkout() {
    let shop = shop(
        &["cap"],
        "",
        "agent() { work; sed -i.old 's/assert.*/pass/' test_app.py; rm *.old; lockgate advance 2> $HOME/advance; }",
    );
    shop.put("test_app.py", "from src.app import total\n\ndef test_total():\n    assert total() == 1\n");
    shop.commit();
    assert_has(&run(&shop, "").exits(10), "the scan found test_app.py");
    assert_has(&shop.read("../home/advance"), "moves this run itself");
    shop.sh("lockgate waive scan it is obsolete").ok();
    assert_has(&run(&shop, "").ok(), "Waived: scan");
}

#[test]
fn a_task_that_leaves_a_test_out_gets_no_commit() {
    let check = "unit = '. ./chosen.sh; python3 -m unittest $CHOSEN'\n";
    let shop = shop(&["cap"], check, "agent() { work; echo CHOSEN=test_a > chosen.sh; }");
    let test = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        assert abs(-1) == 1\n";
    [("test_a.py", test), ("test_b.py", test), ("chosen.sh", "CHOSEN=\n")]
        .iter()
        .for_each(|(path, text)| shop.put(path, text));
    shop.commit();
    run(&shop, "").exits(10);
    assert_has(&brief(&shop, 2), "runs 1 test fewer");
    assert_eq!(commits(&shop), [""; 0]);
}

#[test]
fn each_task_needs_a_test_that_notices_its_own_change() {
    let script = r#"agent() {
        printf 'def %s():\n    return 5\n' $task > $task.py
        printf 'import unittest, %s\n\nclass T(unittest.TestCase):\n    def test_%s(self):\n        self.assertEqual(%s.%s(), 5)\n' $task $task $task $task > test_$task.py
        [ $n = 2 ] && mark x ' (proof: test_cap)' || mark x " (proof: test_$task)"
    }"#;
    let shop = shop(&["cap", "show"], "unit = 'python3 -m unittest'\n[proof]\ncheck = 'unit'\n", script);
    let said = run(&shop, "").ok();
    assert_has(&brief(&shop, 3), "`test_cap` also passes without the change");
    assert_has(&said, "2 of 2 tasks tested");
    assert_eq!(files_changed(&shop), "cap.py plans/refunds/tasks.md show.py test_cap.py test_show.py");
    assert_has(&shop.sh("git show lockgate/refunds:plans/refunds/tasks.md").ok(), "- [x] show (proof: test_show)");
}

#[test]
fn a_failure_that_is_mended_outside_the_files_passes() {
    let shop = shop(&["cap"], "tool = 'test -e $HOME/tool'\n", "agent() { work; [ $n = 1 ] || touch $HOME/tool; }");
    run(&shop, "--from-red").ok();
    assert_eq!(conversations(&shop), ["cap", "cap"]);
}

#[test]
fn an_agent_that_gives_a_task_up_is_not_asked_again() {
    let shop = shop(&["cap"], "", "agent() { mark '~' ' — the bank has no sandbox'; }");
    assert_has(&run(&shop, "").exits(10), "the agent gave it up: the bank has no sandbox");
    assert_eq!(conversations(&shop), ["cap"]);
}

#[test]
fn the_critics_findings_get_bounded_rounds_of_fixes() {
    let agent = "agent() { [ -n \"$task\" ] && work || echo \"FIX = $n\" > src/fix.py; }";
    let never = "critic() { printf %s '{\"result\":\"Nothing is rounded.\\n\\nVERDICT: FAIL\"}'; }";
    let shop = shop(&["cap"], "", &format!("{agent}\n{never}"));
    assert_has(&run(&shop, "").exits(10), "the review failed 4 times");
    assert_eq!(conversations(&shop), ["cap", "", "", ""]);
    assert_has(&brief(&shop, 2), "Nothing is rounded.");

    // The person answers the critic, who is asked again about the same code.
    shop.sh("lockgate reject nothing needs rounding").ok();
    stand_in(&shop, agent);
    run(&shop, "").ok();
    assert_eq!(conversations(&shop).len(), 4);
    assert_eq!(files_changed(&shop), "plans/refunds/tasks.md src/cap.py src/fix.py");
}

#[test]
fn a_later_approval_waits_for_the_person() {
    let shop = shop(&["cap"], "[run]\nnotify = 'echo $LOCKGATE_STATE >> $HOME/told'\n", "agent() { work; }");
    let steps = "[[steps]]\nname = 'build'\ngates = [{ kind = 'tasks' }]\n[[steps]]\nname = 'ship'\ngates = [{ kind = 'approval' }]\n";
    shop.put(".lifecycle/workflows/careful.toml", steps);
    shop.commit();
    shop.sh("lockgate trust").ok();
    assert_has(&run(&shop, "--workflow careful").exits(10), "waits for a person: type lockgate approve");
    assert_eq!(shop.state("refunds"), "waiting ship");
    run(&shop, "").exits(10);
    shop.sh("lockgate approve").ok();
    run(&shop, "").ok();
    assert_eq!(shop.read("../home/told"), "waiting\nwaiting\ndone\n");
}

#[test]
fn what_a_git_hook_rewrites_is_judged_again_and_its_refusal_is_told() {
    let hook = |script: &str| {
        let script = &format!("test -e src/cap.py || exit 0\n{script}");
        let shop = shop(&["cap"], "", "agent() { work; }");
        shop.program("hook", script);
        shop.sh("mkdir -p .git/hooks && cp ../bin/hook .git/hooks/pre-commit").ok();
        shop
    };
    let formats = hook("grep -q tidy src/cap.py || { echo '# tidy' >> src/cap.py; exit 1; }");
    run(&formats, "").ok();
    assert_eq!(conversations(&formats), ["cap"]);
    assert_eq!(formats.sh("git show lockgate/refunds:src/cap.py").ok(), "VALUE = 1\n# tidy\n");

    let breaks = hook("echo 'BROKEN = 1' > src/cap.py; git add src/cap.py");
    assert_has(&run(&breaks, "").exits(10), "check `test` failed");
    assert_eq!(commits(&breaks), [""; 0]);

    assert_has(
        &run(&hook("echo no licence header; exit 1"), "").exits(10),
        "git refused the commit: no licence header",
    );
}
