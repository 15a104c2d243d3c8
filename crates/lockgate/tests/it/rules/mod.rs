//! Rules: the commands, the hook's part, and what the gates make of them.

mod everyday;
mod in_claude;
mod learning;

use std::fs;

use serde_json::{Value, json};

use crate::support::{Chat, SPEC_FILE, Shop, TASKS_FILE, assert_has, platform};

const REFUND: &str = "Refund never exceeds paid";
const REFUND_ID: &str = "edae5520";

/// A repository that has never used lockgate.
fn plain_shop() -> Shop {
    let shop = Shop::new();
    shop.sh("git rm -q lockgate.toml && git commit -qm plain").ok();
    shop
}

fn rules(shop: &Shop) -> Vec<Value> {
    shop.json("rules list")["rules"].as_array().unwrap().clone()
}

fn texts(shop: &Shop) -> Vec<String> {
    rules(shop).iter().map(|rule| rule["text"].as_str().unwrap().into()).collect()
}

/// Adds a rule at the person's terminal, and gives its id.
fn add(shop: &Shop, arguments: &str) -> String {
    shop.sh(&format!("lockgate rules add {arguments}")).ok().split(' ').nth(1).unwrap().into()
}

fn logged(shop: &Shop, log: &str) -> Vec<Value> {
    let lines = fs::read_to_string(shop.scratch.join(format!("data/{log}.jsonl"))).unwrap_or_default();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_repository_that_never_used_lockgate_stays_silent_and_untouched() {
    let shop = plain_shop();
    let listing = || shop.sh("ls -lAR").ok();
    let (before, chat) = (listing(), shop.chat());
    let answers = [chat.prompt("Build a subscription billing system"), chat.stop(), chat.end(), shop.chat().briefing];
    assert_eq!(answers.map(|answer| answer.text()), [""; 4]);
    assert_eq!(listing(), before);
    assert_eq!(logged(&shop, "prompts").len(), 1);
}

#[test]
fn a_correction_outside_git_is_logged_and_noted_once() {
    let shop = Shop::new();
    let chat = Chat::start(&shop, &shop.scratch.join("home"), "startup");
    assert_has(&chat.prompt("You forgot the refund email").to_agent, "lockgate rules add");
    assert_eq!(chat.prompt("You forgot the audit log too").text(), "");
    assert_eq!(logged(&shop, "corrections").len(), 2);
    assert_has(&chat.shell("lockgate rules add Refund never exceeds paid").ok(), REFUND_ID);
    assert_has(&chat.shell("lockgate rules add Other --here").exits(1), "needs a git repository");
}

#[test]
fn the_workflow_is_suggested_once_and_only_with_no_run_in_hand() {
    let (shop, request) = (Shop::new(), "Build a subscription billing system");
    let chat = shop.trusted();
    chat.typed("pause");
    assert_eq!(chat.prompt(request).to_agent, "");
    chat.typed("unpause");
    assert_has(&chat.prompt(request).to_agent, "lockgate start");
    assert_eq!(chat.prompt(request).to_agent, "");
    assert!(!shop.drafted().prompt(request).to_agent.contains("lockgate start"));
}

#[test]
fn broken_settings_are_named_once_and_switch_no_gate_off() {
    let shop = Shop::new();
    let chat = shop.building();
    shop.put("../data/config.json", "{\"auto_learn\": no}");
    let told = chat.prompt("Go on").to_person;
    assert!(told.contains("config.json needs mending") && !told.contains("unchecked"), "{told}");
    assert_eq!(chat.prompt("Go on").to_person, "");
    chat.write("src/more.py", "x = 1\n");
    chat.held("Open tasks");
}

#[test]
fn upkeep_is_a_persons_and_can_be_undone() {
    let shop = Shop::new();
    let chat = shop.chat();
    chat.shell(&format!("lockgate rules add '{REFUND}' --everywhere")).ok();
    let other = add(&shop, "'Totals are rounded once' --here");
    let commands = [
        "keep ID".into(),
        "scope ID my shop".into(),
        "reword ID A refund isn't more than what's paid".into(),
        format!("merge {other} ID"),
        "drop ID".to_owned(),
    ];
    let before = shop.read("../data/core.md");
    for command in commands.iter().map(String::as_str).chain(["undo", "confirm ID"]) {
        // Through a variable, so that the command refuses it and not the hook.
        let ran = chat.shell(&format!("it=lockgate; $it rules {}", command.replace("ID", REFUND_ID)));
        assert_has(&ran.exits(15), "only a person");
        assert_has(&chat.shell(&format!("env -i lockgate rules {command}")).exits(126), "only a person");
    }
    assert_eq!(shop.read("../data/core.md"), before);

    let answers = commands.map(|command| chat.typed(&format!("rules {}", command.replace("ID", REFUND_ID))).text());
    insta::assert_snapshot!(answers.join("\n"));
    assert!(texts(&shop).is_empty());
    (0..5).for_each(|_| assert_has(&chat.typed("rules undo").text(), "Taken back"));
    assert_eq!(shop.read("../data/core.md"), before);
}

#[test]
fn what_a_person_reads() {
    let shop = Shop::new();
    shop.set_day(1);
    let script = "for line in '' 'add Refund never exceeds paid --domain payments --cause overpaid' \
        'add Refund never exceeds paid' 'add Money is never a float --pattern float --path src --team' \
        'add Ask api.bank.com first --scope bank' list 'show edae5520' 'show 0' audit 'add x --pattern ('; do \
        echo \"\\$ rules $line\"; lockgate rules $line 2>&1; done; true";
    insta::assert_snapshot!(platform::without_folder(&shop.sh(script).ok(), &shop.scratch));
}

#[test]
fn parallel_writers_lose_no_rule_and_no_prompt() {
    let shop = Shop::new();
    let event = shop.chat().event("UserPromptSubmit", json!({"prompt": "You forgot it"}));
    shop.put("../event.json", &event);
    let line = "for n in $(seq 16); do lockgate rules add \"Rule $n\" & lockgate rules add \"Team rule $n\" --team & \
                lockgate hook claude < ../event.json & done; wait";
    assert_eq!(shop.sh(line).stderr, "");
    assert_eq!([texts(&shop).len(), logged(&shop, "prompts").len(), logged(&shop, "corrections").len()], [32, 16, 16]);
    assert_eq!(shop.read("../data/changelog.md").lines().count(), 32);
}

#[test]
fn builder_and_critic_get_the_rules_of_the_runs_domains_and_a_review_counts_once() {
    let shop = Shop::new();
    add(&shop, &format!("'{REFUND}' --domain payments"));
    add(&shop, "'Sessions end at logout' --domain auth");
    add(&shop, "'Ledgers balance' --scope bank");
    let chat = shop.building();
    chat.write(TASKS_FILE, &format!("domains: payments\n{}", shop.read(TASKS_FILE)));
    let context = chat.shell("lockgate rules context").ok();
    assert_has(&chat.shell("lockgate rules context auth,payments").ok(), "Sessions end");
    chat.tick();
    chat.held("review");
    let (id, input) = chat.spawn("lockgate:reviewer", "Review refunds");
    for text in [&context, input["prompt"].as_str().unwrap()] {
        assert_has(text, &format!("{REFUND_ID} {REFUND}"));
        assert!(!text.contains("Sessions end") && !text.contains("Ledgers balance"), "{text}");
    }
    for _ in 0..2 {
        chat.finish(&id, "lockgate:reviewer", "## Rules applied\n- edae5520 caught — no cap\n\nVERDICT: FAIL");
        chat.stop();
    }
    assert_has(&shop.sh("lockgate rules show edae5520").ok(), "caught 1, satisfied 0");
}

#[test]
fn a_pattern_holds_added_lines_under_its_paths_once_a_person_confirms_it() {
    let shop = Shop::new();
    let id = add(&shop, r"'Money is never a float' --pattern '\bfloat\b' --path billing/ --team");
    shop.put("billing/old.py", "rate = float(1)\n");
    shop.commit();
    let chat = shop.trusted();
    assert_has(&chat.briefing.to_person, "/lockgate:rules confirm");
    chat.write("billing/a.py", "price = float(2)\n");
    chat.released();

    assert_has(&chat.typed(&format!("rules confirm {id}")).text(), r"forbids `\bfloat\b` in `billing/`");
    chat.prompt("Go on");
    chat.write("src/b.py", "ratio = float(3)\n");
    chat.write("billing/old.py", "rate = float(1)\ncents = 1\n");
    chat.released();
    chat.prompt("Go on");
    chat.write("billing/c.py", "total = float(4)\n");
    assert_has(&chat.held("Money is never a float"), "billing/c.py:1");
    chat.write(".lifecycle/rules/core.md", "");
    chat.held("Money is never a float");
    chat.write("billing/c.py", "total = 4\n");
    chat.released();
}

#[test]
fn a_vague_spec_is_flagged_when_it_goes_up_for_approval_and_holds_nothing() {
    let shop = Shop::new();
    let chat = shop.trusted();
    chat.shell("lockgate start refunds").ok();
    chat.write(SPEC_FILE, "# Refunds\n\n## Failure and edge cases\n\n- Handle errors gracefully.\n");
    chat.write(TASKS_FILE, crate::support::TASKS);
    let told = chat.released();
    assert!(told.contains("spec.md:5: \"gracefully\" fits any product"), "{told}");
    assert_eq!(
        shop.sh(&format!("lockgate lint-spec {SPEC_FILE}")).ok(),
        format!("{SPEC_FILE}:5: \"gracefully\" fits any product: Handle errors gracefully.\n")
    );
    chat.typed("approve");
    assert_eq!(shop.state("refunds"), "working build");
    assert_has(&shop.sh("lockgate lint-spec nothing.md").exits(1), "does not exist");
}
