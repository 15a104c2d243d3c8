use serde_json::json;

use super::{alter, entries, killed};
use crate::support::{Chat, SPEC, SPEC_FILE, Shop, TASKS_FILE, assert_has};

const NOTES: &str = "lockgate handover --objective 'Round totals' --next 'Try half-even' Half-up loses a cent";

fn shown(shop: &Shop) -> String {
    shop.sh("lockgate handover show").ok()
}

#[test]
fn the_end_leaves_what_the_ledger_and_git_know() {
    let shop = Shop::new();
    shop.set_day(1);
    let chat = shop.building();
    chat.write("src/app.py", "BROKEN\n");
    chat.shell("lockgate check").exits(10);
    chat.end();
    let head = shop.sh("git rev-parse HEAD").ok();
    let text = shown(&shop).replace(head.trim(), "HEAD").replace(shop.scratch.to_str().unwrap(), "");
    let log = text.split_once("logs/").unwrap().1[..12].to_owned();
    insta::assert_snapshot!(text.replace(&log, "ID"));
    assert_eq!(entries(&shop, "checkpoint").len(), 1);
}

#[test]
fn the_briefing_says_how_old_and_how_far_off_a_handover_is() {
    let shop = Shop::new();
    shop.set_day(1);
    let chat = shop.trusted();
    chat.shell(NOTES).ok();
    chat.end();
    let briefing = || shop.chat().briefing.to_agent;
    for part in ["fresh", "exact", "Objective: Round totals", "Half-up loses a cent", "Next: Try half-even"] {
        assert_has(&briefing(), part);
    }
    shop.set_day(2);
    shop.sh("git commit -q --allow-empty -m more").ok();
    assert_has(&briefing(), "(aging, written 24 hours ago; advanced");
    shop.set_day(7);
    shop.sh("git reset -q HEAD~ && git commit -q --amend -m other").ok();
    let stale = briefing();
    assert_has(&stale, "(stale, written 6 days ago; diverged");
    assert!(!stale.contains("half-even"), "{stale}");
    shop.sh("git switch -qc other").ok();
    assert_eq!(briefing(), "");
}

#[test]
fn an_idle_conversation_does_not_bury_a_handover() {
    let shop = Shop::new();
    let (chat, bystander) = (shop.trusted(), shop.chat());
    chat.write("src/app.py", "def total():\n    return 2\n");
    chat.shell(NOTES).ok();
    chat.released();
    chat.end();
    bystander.prompt("What was left?");
    bystander.shell("lockgate handover show; echo read").ok();
    bystander.released();
    bystander.end();
    // More than are read at first.
    (0..33).for_each(|_| drop(shop.chat().end()));
    assert_has(entries(&shop, "handover")[2]["entry"]["markdown"].as_str().unwrap(), "idle: true");
    assert_has(&shop.chat().briefing.to_agent, "Try half-even");

    let later = shop.trusted();
    later.write("README.md", "# The shop\n");
    later.released();
    later.prompt("Thanks");
    later.end();
    assert_has(&shown(&shop), "Uncommitted: README.md, src/app.py.");
    assert!(shop.chat().briefing.json.is_null());
}

#[test]
fn unfinished_work_outside_a_run_is_handed_over() {
    let cut_off = |_: &Chat| {};
    let blocked = |chat: &Chat| drop((chat.shell("lockgate blocked 'Which currency?'").ok(), chat.stop()));
    let failing = |chat: &Chat| drop(chat.held("test"));
    for (leave, told) in [(&cut_off as &dyn Fn(&Chat), "cut off"), (&blocked, "Which currency?"), (&failing, "Fix")] {
        let shop = Shop::new();
        let chat = shop.trusted();
        chat.write("src/app.py", "BROKEN\n");
        leave(&chat);
        chat.end();
        assert_has(&shop.chat().briefing.to_agent, told);
    }
}

#[test]
fn a_finished_run_leaves_nothing_to_resume() {
    let shop = Shop::new();
    let chat = shop.reviewed();
    chat.shell(NOTES).ok();
    chat.released();
    chat.end();
    assert_has(&shown(&shop), "Nothing was left open.");
    assert!(shop.chat().briefing.json.is_null());
}

#[test]
fn a_new_worktree_resumes_from_its_branch() {
    let shop = Shop::new();
    let chat = shop.trusted();
    chat.shell(NOTES).ok();
    chat.end();
    shop.sh("git switch -qc other && git worktree add -q ../second main").ok();
    assert_has(&Chat::start(&shop, &shop.scratch.join("second"), "startup").briefing.to_agent, "Try half-even");
}

#[test]
fn a_resumed_conversation_is_not_told_its_own_handover() {
    let shop = Shop::new();
    let chat = shop.trusted();
    chat.shell(NOTES).ok();
    chat.end();
    assert!(chat.send("SessionStart", json!({"source": "resume"})).json.is_null());
    chat.end();
    let other = shop.chat();
    other.shell("lockgate handover --next 'Ship it'").ok();
    other.end();
    assert_has(&chat.send("SessionStart", json!({"source": "resume"})).to_agent, "Ship it");
}

#[test]
fn the_agent_gets_its_checkpoint_back() {
    let shop = Shop::new();
    let (chat, other) = (shop.building(), shop.chat());
    chat.shell("printf '%s\\r\\n' '- Rounding is the trap' | lockgate checkpoint").ok();
    for _ in 0..2 {
        let briefing = chat.compact().to_agent;
        assert!(briefing.contains("Add the endpoint") && briefing.contains("- Rounding is the trap"), "{briefing}");
    }
    assert!(!other.compact().to_agent.contains("Rounding"));
    assert_has(entries(&shop, "checkpoint")[1]["entry"]["markdown"].as_str().unwrap(), "- Add the endpoint");
    chat.end();
    assert_has(&shop.chat().briefing.to_agent, "Rounding is the trap");
}

#[test]
fn a_killed_conversation_leaves_its_checkpoint() {
    let shop = Shop::new();
    shop.sh("lockgate trust").ok();
    killed(&shop).shell("lockgate checkpoint Rounding is the trap").ok();
    assert_has(&shop.chat().briefing.to_agent, "Rounding is the trap");
}

#[test]
fn the_whole_briefing_keeps_its_budget() {
    let shop = Shop::new();
    let (chat, long) = (shop.trusted(), "Größe prüfen ".repeat(200));
    for name in ["a".repeat(64), "b".repeat(64), "refunds".into()] {
        chat.shell(&format!("lockgate start {name}")).ok();
    }
    shop.put(SPEC_FILE, SPEC);
    shop.put(TASKS_FILE, &(0..60).map(|number| format!("- [ ] {number} {long}\n")).collect::<String>());
    shop.sh("lockgate approve --run refunds").ok();
    chat.shell(&format!("lockgate handover --objective '{long}' --next '{long}' {long}")).ok();
    chat.shell(&format!("lockgate checkpoint {long}")).ok();
    let compacted = chat.compact().to_agent;
    chat.send("SessionEnd", json!({"reason": "clear"}));
    let cleared = Chat::start(&shop, &shop.root, "clear");
    cleared.end();
    let fresh = shop.chat().briefing.to_agent;
    for (briefing, part) in [(&compacted, "checkpoint"), (&cleared.briefing.to_agent, "handover"), (&fresh, "handover")]
    {
        assert_has(briefing, part);
        assert!((1200..=1500).contains(&briefing.len()), "{} bytes:\n{briefing}", briefing.len());
    }
}

#[test]
fn an_end_that_comes_three_times_leaves_one_handover() {
    let shop = Shop::new();
    let chat = shop.building();
    shop.put("../end.json", &chat.event("SessionEnd", json!({"reason": "other"})));
    shop.sh("for _ in 1 2 3; do lockgate hook claude < ../end.json & done; wait").ok();
    chat.end();
    assert_eq!(["checkpoint", "handover", "episode_closed"].map(|kind| entries(&shop, kind).len()), [1; 3]);
}

#[test]
fn the_end_does_not_wait_for_git() {
    let shop = Shop::new();
    let chat = shop.building();
    shop.put("../hang", "");
    shop.program("git", "while [ -e \"$HOME/../hang\" ]; do sleep 0.1; done; exit 1");
    chat.end();
    shop.sh("rm ../hang").ok();
    let handover = shown(&shop);
    assert_has(&handover, "working_tree: \"unknown\"");
    assert_has(&handover, "Go on with: Add the endpoint");
}

#[test]
fn a_question_is_handed_over_though_git_was_too_slow_until_there_is_a_commit() {
    let shop = Shop::new();
    let chat = shop.trusted();
    chat.write("src/app.py", "BROKEN\n");
    chat.shell("lockgate blocked 'Which currency?'").ok();
    chat.stop();
    shop.put("../hang", "");
    shop.program("git", "while [ -e \"$HOME/../hang\" ]; do sleep 0.1; done; exit 1");
    chat.end();
    shop.sh("rm ../hang ../bin/git").ok();
    assert_has(&shop.chat().briefing.to_agent, "Which currency?");
    shop.sh("GIT_COMMITTER_DATE=2099-01-01T00:00:00Z git commit -qam later").ok();
    assert!(!shop.chat().briefing.to_agent.contains("Which currency?"));
}

#[test]
fn a_malformed_handover_is_reported_and_passed_over() {
    let shop = Shop::new();
    shop.trusted().shell(&format!("{NOTES} && lockgate handover --next Other")).ok();
    alter(&shop, "UPDATE entries SET entry = replace(entry, 'Other', '')");
    let briefing = shop.chat().briefing;
    assert_has(&briefing.to_person, "is malformed");
    assert_has(&briefing.to_agent, "Try half-even");
    assert_has(&shop.sh("lockgate doctor").exits(10), "FAIL store handover");
    shop.sh("lockgate handover").ok();
    shop.sh("lockgate doctor").ok();
}

#[test]
fn a_note_is_taken_whole_or_refused() {
    let shop = Shop::new();
    assert_has(&shop.sh("lockgate checkpoint x").exits(1), "lockgate init");
    assert_has(&shown(&shop), "no handover");
    assert!(!shop.root.join(".git/lockgate").exists());
    shop.sh("lockgate trust").ok();
    assert_has(&shop.sh("seq 41 | lockgate checkpoint").exits(1), "40 lines");
    assert_has(&shop.sh("yes | lockgate handover").exits(1), "16 KB");
    assert_has(&shop.sh("printf '# Objective\\nA\\n' | lockgate handover").exits(1), "## Current State");
    assert_eq!(entries(&shop, "checkpoint").len() + entries(&shop, "handover").len(), 0);
    let key = ["ghp", "R7mQ2xLk9Vb4Tn8Zc1Hy6Wd3Fs5Jp0GaE2uK"].join("_");
    shop.put(
        "../note.md",
        &format!("\u{feff}# Objective\r\nA\r\n# Current State\r\n\u{1b}[2J {key}\r\n# Next Action\r\nC\r\n"),
    );
    shop.sh("lockgate handover < ../note.md").ok();
    let handover = shown(&shop);
    assert_has(&handover, "## Next Action\n\nC\n");
    assert!(!handover.contains(&key) && !handover.contains('\u{1b}'), "{handover}");
}

#[test]
fn a_handover_with_front_matter_keeps_its_sections() {
    let shop = Shop::new();
    shop.trusted().shell(NOTES).ok();
    shop.sh("lockgate handover show > ../old.md").ok();
    assert_has(&shop.sh("lockgate handover </dev/null").ok(), "no text was given");
    shop.sh("lockgate handover < ../old.md").ok();
    assert_has(&shown(&shop), "\n## Next Action\n\nTry half-even");
}
