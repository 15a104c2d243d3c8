use std::cell::RefCell;

use anyhow::{Result, bail};
use lockgate_rules::Change;
use serde_json::{Value, json};

use crate::{World, new};

fn proposal(text: &str, checklist: &str) -> Value {
    json!({"text": text, "checklist": checklist, "prompt": 0, "cause": "missed", "this_project_only": false})
}

fn proposing(rules: Value) -> impl Fn(&str, &str, &Value) -> Result<Value> {
    move |_, _, _| Ok(json!({"rules": rules}))
}

fn failing(_: &str, _: &str, _: &Value) -> Result<Value> {
    bail!("not signed in")
}

/// The texts of the prompts in what a model was sent.
fn sent(input: &str) -> Vec<String> {
    let input: Value = serde_json::from_str(input).unwrap();
    input["prompts"].as_array().unwrap().iter().map(|prompt| prompt["text"].as_str().unwrap().to_owned()).collect()
}

fn corrected() -> World {
    let world = World::new();
    world.say("You forgot the email");
    world.say("You forgot the receipt");
    world
}

#[test]
fn the_model_only_proposes() {
    let world = corrected();
    world.change(Change::Add(new("Unwanted")));
    world.change(Change::Drop { id: world.learned()[0].rule.id.clone() });
    let model = proposing(json!([
        {"text": "Exports name their filter", "checklist": "Reports", "prompt": 1, "this_project_only": true},
        proposal("Answer briefly", "style"),
        proposal("Briefly, answer", "style"),
        proposal("Escape", "../../x"),
        proposal("Sneak _(forbid `a`)_", "core"),
        proposal("Unwanted", "core"),
        {"text": "Invented", "checklist": "core", "prompt": 9},
    ]));
    insta::assert_snapshot!(world.library.learn(&model).unwrap().to_string() + &world.read("data/domains/reports.md"), @r"
    Read 2 new prompts and learned 2 rules.
      added aab0bf3a to reports: Exports name their filter
      added 3c98694a to style: Answer briefly
      Not added, since a domain is one word of letters, digits and hyphens: Escape
      Not added, since a rule says that already: Briefly, answer
      Not added, since a rule's text may not hold a scope or a stamp: Sneak _(forbid `a`)_
      Not added, since it comes from no prompt: Invented
      Not added, since you dropped that rule: Unwanted
    # reports

    ## Learned

    - [ ] [scope: shop] Exports name their filter _(learned 2027-01-01 @ shop)_
    ");
    assert_eq!(world.library.learn(&failing).unwrap().prompts, 0);
    world.library.undo().unwrap();
    assert!(world.texts().is_empty() && world.library.status().unwrap().last_learned.is_empty());
}

#[test]
fn every_prompt_is_read_once_even_within_one_second() {
    let world = World::new();
    (0..30).for_each(|n| _ = world.say(&format!("{n} {}", "word ".repeat(700))));
    let calls = RefCell::new(Vec::new());
    let model = |_: &str, input: &str, _: &Value| {
        calls.borrow_mut().push(sent(input).len());
        if calls.borrow().len() == 2 {
            world.say("typed meanwhile");
            return Ok(json!({"no": "rules"}));
        }
        Ok(json!({"rules": []}))
    };
    assert!(world.library.learn(&model).is_err());
    world.library.learn(&model).unwrap();
    assert_eq!(*calls.borrow(), [12, 12, 12, 7]);
    assert_eq!(world.library.status().unwrap().pending_prompts, 0);
}

#[test]
fn the_background_run_waits_for_a_threshold_and_is_told_of_once() {
    let world = World::new();
    world.say("You forgot the email");
    assert!(!world.library.end_conversation().unwrap());
    world.say("You forgot the receipt");
    assert!(world.library.end_conversation().unwrap());
    let model = |_: &str, _: &str, _: &Value| {
        assert!(!world.library.end_conversation().unwrap() && world.library.learn(&failing).is_err());
        world.library.background(&failing).unwrap();
        Ok(json!({"rules": [proposal("Confirm by email", "core")]}))
    };
    world.library.background(&model).unwrap();
    let notice = world.library.take_notice().unwrap().unwrap();
    insta::assert_snapshot!(format!("{notice}\n{}", world.library.status().unwrap()), @r"
    lockgate learned 1 rule (`/lockgate:rules undo` takes back the latest change):
      added 9f769ae9 to core: Confirm by email
    1 rule here. Still to learn from: 0 prompts, with 0 likely corrections.
    Last learned:
      added 9f769ae9 to core: Confirm by email
    ");
    assert_eq!((world.library.take_notice().unwrap(), world.library.end_conversation().unwrap()), (None, false));

    (0..40).for_each(|_| _ = world.say("go on"));
    assert!(world.library.end_conversation().unwrap());
    world.put("data/config.json", r#"{"auto_learn": false}"#);
    assert!(!world.library.end_conversation().unwrap());
}

#[test]
fn a_failed_run_marks_nothing_and_is_not_retried_for_ever() {
    let mut world = corrected();
    for _ in 0..3 {
        assert!(world.library.end_conversation().unwrap() && world.library.background(&failing).is_err());
    }
    let notice = world.library.take_notice().unwrap().unwrap();
    insta::assert_snapshot!(format!("{notice}\n{}", world.library.status().unwrap()), @r"
    lockgate: background learning failed, and its prompts are kept for the next try: not signed in
    0 rules here. Still to learn from: 2 prompts, with 2 likely corrections.
    Background learning failed: not signed in
    ");
    assert!(!world.library.end_conversation().unwrap());
    world.wait(24);
    world.library.background(&proposing(json!([]))).unwrap();
    let status = world.library.status().unwrap();
    assert_eq!((status.pending_prompts, status.failure), (0, None));
}

#[test]
fn long_causes_are_trimmed_and_long_rules_shortened_once_a_day() {
    let mut world = World::new();
    let long = "word ".repeat(60);
    world.put("data/core.md", format!("## Learned\n- Short _(learned 2026-01-02 @ shop: {long})_\n- A {long}\n"));
    let ids: Vec<_> = world.learned().into_iter().map(|entry| entry.rule.id).collect();
    assert!(world.library.end_conversation().unwrap());
    let answer = json!([{"id": ids[0], "text": "Not asked for"}, {"id": ids[1], "text": "Shorter"}]);
    world.library.background(&proposing(answer)).unwrap();
    let rules: Vec<_> = world.learned().into_iter().map(|entry| entry.rule).collect();
    assert_eq!((&rules[0].id, rules[1].text.as_str(), &rules[1].was[0]), (&ids[0], "Shorter", &ids[1]));
    assert!(rules[0].origin.clone().unwrap().cause.unwrap().len() <= 100);

    world.put("data/style.md", format!("## Learned\n- B {long}\n"));
    assert!(!world.library.end_conversation().unwrap());
    world.wait(24);
    assert!(world.library.end_conversation().unwrap());
}

#[test]
fn the_reminder_comes_once_a_week_while_a_file_is_over_budget() {
    let mut world = World::new();
    assert!(world.library.take_notice().unwrap().is_none() && !world.path("data").exists());
    world.put("data/core.md", "x".repeat(13_000));
    for (days, reminded) in [(0, true), (6, false), (1, true)] {
        world.wait(days * 24);
        assert_eq!(world.library.take_notice().unwrap().is_some(), reminded);
    }
}

#[test]
fn retention_stops_at_the_last_learn_and_keeps_what_it_cannot_parse() {
    let world = World::new();
    let kept = "not json\n{\"prompt\":\"no time\"}\n{\"prompt\":\"unlearned\",\"ts\":300}\n";
    world.put("data/prompts.jsonl", format!("{{\"prompt\":\"learned\",\"ts\":100}}\n{kept}"));
    world.put("data/config.json", r#"{"last_learn_ts": 200}"#);
    world.library.end_conversation().unwrap();
    assert_eq!(world.read("data/prompts.jsonl"), kept);
}

#[test]
fn bootstrap_reads_what_people_typed_and_goes_on_where_it_stopped() {
    let world = World::new();
    world.say("in the log");
    let user = |text: &str, key: &str, value: Value| json!({"type": "user", "message": {"content": text}, key: value});
    let human = json!({"kind": "human"});
    let lines = [
        user("typed", "origin", human.clone()),
        json!({"type": "user", "message": {"content": [{"type": "image"}, {"type": "text", "text": "older"}]}}),
        json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "queued", "origin": human}}),
        user("in the log", "origin", human.clone()),
        user("a", "origin", json!({"kind": "task-notification"})),
        user("b", "toolUseResult", json!({})),
        user("c", "isMeta", json!(true)),
        user("d", "isCompactSummary", json!(true)),
        user("e", "turnOrigin", json!("sdk")),
        user("f", "turnOrigin", json!("scheduled")),
    ];
    world.put("projects/shop/one.jsonl", lines.map(|line| format!("{line}\n")).concat() + "{\"user\" torn");
    let long = |n| format!("{}\n", user(&format!("{n} {}", "word ".repeat(700)), "origin", human.clone()));
    world.put("projects/shop/two.jsonl", (0..20).map(long).collect::<String>());

    let (folder, mut last) = (world.path("projects"), String::new());
    world.library.bootstrap(&folder, None, &mut |progress| last = progress.to_string()).unwrap();
    assert_eq!(last, "2 of 2 transcripts, 23 prompts, 2 model calls");
    let calls = RefCell::new(Vec::new());
    let model = |_: &str, input: &str, _: &Value| {
        calls.borrow_mut().push(sent(input));
        if calls.borrow().len() == 2 { bail!("overloaded") } else { Ok(json!({"rules": []})) }
    };
    let prompts = || world.library.bootstrap(&folder, Some(&model), &mut |_| ()).map(|learned| learned.prompts).ok();
    assert_eq!([prompts(), prompts(), prompts()], [None, Some(8), Some(0)]);
    assert_eq!(calls.borrow()[0][..3], ["typed", "older", "queued"]);
}

#[test]
fn a_prompt_dated_in_the_future_hides_no_later_ones() {
    let mut world = World::new();
    world.put("data/prompts.jsonl", "{\"prompt\":\"wrong clock\",\"ts\":4000000000}\n");
    world.library.learn(&proposing(json!([]))).unwrap();
    world.wait(1);
    world.say("typed later");
    assert_eq!(world.library.status().unwrap().pending_prompts, 1);
}
