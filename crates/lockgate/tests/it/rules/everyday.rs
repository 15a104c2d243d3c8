//! Rules on ordinary turns: when the agent is asked for one, and when it hears of them.

use crate::support::{Chat, Shop, assert_has};

const RULE: &str = "Never use print in library code";
const ASKS: &str = "if this corrects you";

fn after_an_edit(shop: &Shop) -> Chat<'_> {
    let chat = shop.trusted();
    assert_eq!(chat.write("src/limit.py", "LIMIT = 5\n").to_agent, "");
    chat
}

#[test]
fn the_rules_come_once_with_the_first_edit_of_code_and_again_after_compaction() {
    let shop = Shop::new();
    shop.sh(&format!("lockgate rules add '{RULE}' --here && lockgate rules add 'Not here' --scope bank")).ok();
    let chat = shop.trusted();
    assert_eq!(chat.prompt("What is total?").to_agent + &chat.write("README.md", "# A\n").to_agent, "");
    let told = chat.write("src/app.py", "a = 1\n").to_agent;
    assert!(told.contains(RULE) && !told.contains("Not here") && !told.contains("refusal"), "{told}");
    assert_eq!(chat.write("src/app.py", "a = 2\n").to_agent, "");
    chat.compact();
    assert_has(&chat.write("src/app.py", "a = 3\n").to_agent, RULE);
}

#[test]
fn many_rules_keep_to_their_cap_with_this_projects_first() {
    let shop = Shop::new();
    let general: String = (0..60).map(|n| format!("- Report {n} shows its currency and its time zone\n")).collect();
    shop.put("../data/core.md", &format!("## Learned\n\n- [scope: my shop] {RULE}\n{general}"));
    let told = shop.trusted().write("src/app.py", "a = 1\n").to_agent;
    assert!(told.len() <= 1500 && told.lines().nth(1).unwrap().contains(RULE), "{told}");
    assert_has(&told, &format!("has {} more", 61 - told.matches("\n- ").count()));
}

#[test]
fn the_agents_rule_stays_in_its_project_and_the_person_sees_it() {
    let shop = Shop::new();
    let chat = shop.trusted();
    chat.shell(&format!("lockgate rules add '{RULE}' && lockgate rules add 'Test refusals too' --everywhere")).ok();
    assert_has(&chat.released(), RULE);
    assert_eq!(chat.released(), "");
    let elsewhere = shop.sh("git init -q ../bank && cd ../bank && lockgate rules context").ok();
    assert!(elsewhere.contains("Test refusals too") && !elsewhere.contains(RULE), "{elsewhere}");
}

#[test]
fn what_follows_a_prompt_asks_for_a_rule_with_no_cue_in_its_words() {
    let shop = Shop::new();
    assert_has(&after_an_edit(&shop).prompt("Take it from the settings").to_agent, ASKS);

    let shop = Shop::new();
    let chat = after_an_edit(&shop);
    chat.released();
    assert_eq!(chat.prompt("Take it from the settings").to_agent, "");

    let shop = Shop::new();
    assert_has(&shop.drafted().typed("reject Cover partial refunds").to_agent, ASKS);
}

#[test]
fn the_checklist_for_services_applies_only_to_one() {
    let shop = Shop::new();
    // The core checklist of 0.1.0 has this line.
    shop.put("../data/core.md", "- [ ] The server checks permission and tenant on each read and write\n");
    assert!(!shop.sh("lockgate rules context").ok().contains("tenant"));
    assert_has(&shop.sh("lockgate rules context service").ok(), "tenant");
    shop.put("requirements.txt", "Django>=5\n");
    assert_eq!(shop.sh("lockgate rules context").ok().matches("tenant").count(), 1);
}
