//! Learning, with a script in the place of `claude`.

use lockgate_testkit::wait_until;
use serde_json::{Value, json};

use super::{REFUND, plain_shop, rules, texts};
use crate::support::{Chat, Shop, assert_has};

pub fn proposal(this_project_only: bool) -> Value {
    json!({"rules": [
        {"text": REFUND, "checklist": "refunds", "prompt": 0, "cause": "overpaid", "this_project_only": this_project_only},
    ]})
}

/// A model that runs `first`, and then proposes one rule.
fn model(shop: &Shop, first: &str) {
    let reply = json!({"structured_output": proposal(true)});
    shop.program("claude", &format!("cat >> \"$HOME/asked\"; echo >> \"$HOME/asked\"\n{first}\necho '{reply}'"));
}

fn calls(shop: &Shop) -> usize {
    std::fs::read_to_string(shop.scratch.join("home/asked")).map_or(0, |asked| asked.lines().count())
}

fn correct_twice(chat: &Chat) {
    chat.prompt("You forgot to cap the refund");
    chat.prompt("No, the cap is what was paid");
}

/// Starts conversations until one begins with a notice.
fn notice(shop: &Shop) -> String {
    let told = std::cell::RefCell::new(String::new());
    wait_until("a conversation starts with a notice", || {
        told.replace(shop.chat().briefing.to_person);
        !told.borrow().is_empty()
    });
    told.take()
}

const WAIT: &str = "for _ in $(seq 600); do [ -e \"$HOME/go\" ] && break; sleep 0.1; done";

#[test]
fn a_typed_learn_reads_what_is_new_and_a_failure_marks_nothing() {
    let shop = plain_shop();
    shop.sh("git worktree add -q ../hotfix").ok();
    let chat = Chat::start(&shop, &shop.scratch.join("hotfix"), "startup");
    chat.prompt("Cap the refund");
    model(&shop, "echo 'Not logged in' >&2; exit 1");
    assert_has(&chat.typed("learn").refusal.unwrap(), "Not logged in");
    model(&shop, "");
    assert_has(&chat.typed("learn").refusal.unwrap(), "Read 1 new prompt and learned 1 rule");
    assert_has(&shop.read("../data/domains/refunds.md"), "[scope: my shop] Refund never exceeds paid");
    assert_has(&shop.sh("lockgate learn").ok(), "Read 0 new prompts");
    assert_eq!((calls(&shop), &rules(&shop)[0]["applies"]), (2, &json!(true)));
}

#[test]
fn the_end_of_a_conversation_learns_without_waiting_and_never_twice_at_once() {
    let shop = plain_shop();
    model(&shop, &format!("echo \"$LOCKGATE_AGENT\" > \"$HOME/marker\"; {WAIT}"));
    let chat = shop.chat();
    correct_twice(&chat);
    chat.end();
    wait_until("the model is asked", || calls(&shop) == 1);
    shop.chat().end();
    assert_has(&shop.sh("lockgate learn").exits(1), "under way");
    shop.put("../home/go", "");
    wait_until("the outcome is kept", || shop.read("../data/state.json").contains("\"untold\": [\n"));

    // Neither a script's run nor a compaction uses the notice up.
    let start = chat.event("SessionStart", json!({"source": "startup"}));
    shop.put("../start.json", &start);
    assert_eq!(shop.sh("CLAUDE_CODE_ENTRYPOINT=sdk-cli lockgate hook claude < ../start.json").ok(), "");
    assert_eq!(chat.compact().to_person, "");
    assert_has(&shop.chat().briefing.to_person, REFUND);
    assert_eq!(shop.chat().briefing.to_person, "");
    assert_has(&shop.sh("lockgate status").ok(), REFUND);
    assert_eq!((calls(&shop), shop.read("../home/marker")), (1, "1\n".into()));
}

#[test]
fn a_failed_background_run_is_told_and_keeps_its_prompts() {
    let shop = plain_shop();
    let chat = shop.chat();
    correct_twice(&chat);
    shop.put("../data/config.json", r#"{"learn_command": "no-such-model"}"#);
    chat.end();
    assert_has(&notice(&shop), "no-such-model");
    assert_eq!(shop.json("status")["rules"]["pending_corrections"], 2);
}

#[test]
fn a_long_log_is_left_to_the_background_run_which_obeys_the_settings() {
    let shop = plain_shop();
    model(&shop, "");
    let expired = format!("{}\n", json!({"prompt": "a".repeat(4000), "ts": 1}));
    shop.put("../data/prompts.jsonl", &expired.repeat(1100));
    shop.put("../data/config.json", r#"{"auto_learn": false, "last_learn_ts": 2}"#);
    let chat = shop.chat();
    correct_twice(&chat);
    chat.end();
    wait_until("the log is thinned", || super::logged(&shop, "prompts").len() == 2);
    shop.sh("lockgate learn --detached").ok();
    assert_eq!(calls(&shop), 0);
}

/// Three chunks' worth of prompts.
fn transcripts(shop: &Shop) {
    let typed = |n| {
        let message = json!({"content": format!("Prompt {n} {}", "word ".repeat(700))});
        format!("{}\n", json!({"type": "user", "origin": {"kind": "human"}, "cwd": shop.root, "message": message}))
    };
    shop.put("../home/.claude/projects/shop/a.jsonl", &(0..30).map(typed).collect::<String>());
}

#[test]
fn bootstrap_counts_first_shows_progress_and_goes_on_after_a_failure() {
    let shop = plain_shop();
    assert_has(&shop.sh("lockgate bootstrap").exits(1), "there are no transcripts");
    transcripts(&shop);
    model(&shop, "[ $(wc -l < \"$HOME/asked\") = 2 ] && exit 1");
    assert_eq!(shop.sh("lockgate bootstrap --dry-run").ok(), "It would read 30 prompts, in 3 model calls.\n");
    assert_eq!(calls(&shop), 0);
    insta::assert_snapshot!(shop.sh("lockgate bootstrap").exits(1));
    assert_has(&shop.sh("lockgate bootstrap").ok(), "Read 18 new prompts");
    assert_eq!(texts(&shop), [REFUND]);
}

#[test]
fn a_typed_bootstrap_runs_in_the_background_and_tells_how_far_it_is() {
    let shop = plain_shop();
    transcripts(&shop);
    model(&shop, &format!("[ $(wc -l < \"$HOME/asked\") = 2 ] && {WAIT}"));
    let chat = shop.chat();
    assert_has(&chat.typed("bootstrap").refusal.unwrap(), "Reading 30 prompts, in 3 model calls, in the background");
    wait_until("the second call", || calls(&shop) == 2);
    assert_has(&chat.typed("bootstrap").text(), "Still to read: 18 prompts, in 2 model calls");
    shop.put("../home/go", "");
    assert_has(&notice(&shop), REFUND);
    assert_has(&chat.typed("bootstrap").text(), "Nothing is left to read");
}
