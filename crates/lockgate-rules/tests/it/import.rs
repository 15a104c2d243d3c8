use lockgate_rules::{Change, Imported};

use crate::{World, new};

const CORE: &str = "# Theirs\n\nProse.\n\n- [ ] Their checklist\n\n## Learned\n\n\
                    - [ ] Refund never exceeds paid _(learned 2026-01-02 @ shop: overpaid)_\n";

fn world() -> World {
    let world = World::new();
    let token = format!("ghp_{}", "x7Qm2Lp9Zr4T".repeat(3));
    world.put("old/core.md", CORE);
    world.put("old/domains/search.md", "## Learned\n* [x] [scope: bank] **Check**  `tenant_id` on queries\n");
    world.put("old/config.json", r#"{"stop_gate": false, "last_learn_ts": 100.5, "theirs": 1}"#);
    world.put("old/usage.jsonl", "{\"ts\": 1, \"rule\": \"edae5520\", \"outcome\": \"caught\", \"review\": \"r\"}\r\n");
    let twice = "{\"prompt\": \"go\", \"ts\": 50}\n".repeat(2);
    world.put("old/prompts.jsonl", format!("{twice}not json\n{{\"prompt\": \"use {token}\", \"ts\": 200.25}}"));
    world.put("old/backups/1/core.md", "earlier");
    world
}

#[test]
fn ids_usage_and_settings_arrive_once() {
    let world = world();
    let Imported { rules, prompts, corrections, usage, paused, .. } = world.library.import(&world.path("old")).unwrap();
    assert_eq!((rules, prompts, corrections, usage, paused), (2, 4, 0, 1, true));
    let ids: Vec<_> = world.learned().into_iter().map(|entry| (entry.rule.id, entry.applies)).collect();
    assert_eq!(ids, [("edae5520".into(), true), ("f961f868".into(), false)]);
    assert!(world.library.show("edae5520").unwrap().contains("caught 1"));
    assert_eq!(world.library.status().unwrap().pending_prompts, 1);
    assert!(
        world.read("data/prompts.jsonl").contains("not json") && !world.read("data/prompts.jsonl").contains("x7Qm")
    );
    assert_eq!([world.read("data/core.md"), world.read("old/core.md")], [CORE, CORE]);
    assert_eq!(world.read("data/backups/lifecycle-guard/1/core.md"), "earlier");

    world.library.set_paused(false).unwrap();
    world.change(Change::Drop { id: "edae5520".into() });
    world.change(Change::Reword { id: "f961f868".into(), text: "Filter by tenant".into() });
    assert_eq!(world.library.import(&world.path("old")).unwrap(), Imported::default());
    assert_eq!(world.texts(), ["Filter by tenant"]);
    assert!(world.library.privacy_settings().is_ok_and(|settings| settings.last_learn_ts == 100.5));
}

#[test]
fn what_is_already_here_stays() {
    let world = world();
    world.change(Change::Add(new("Mine")));
    world.put("data/prompts.jsonl", "{\"prompt\": \"unlearned\", \"host\": \"claude\", \"ts\": 70}\n");
    world.library.import(&world.path("old")).unwrap();
    assert_eq!(world.texts()[..2], ["Mine", "Refund never exceeds paid"]);
    assert!(world.library.builder_context(&[]).unwrap().contains("Their checklist"));
    assert_eq!(world.library.status().unwrap().pending_prompts, 2);
}

#[test]
fn a_large_folder_arrives_whole() {
    let world = World::new();
    let rules: String = (0..3000).map(|n| format!("- Rule {n} is like the others\n")).collect();
    world.put("old/core.md", format!("## Learned\n{rules}"));
    let row = |n| format!("{{\"prompt\": \"{}\", \"ts\": {n}}}\n", "word ".repeat(100));
    world.put("old/prompts.jsonl", (0..3000).map(row).collect::<String>());
    world.library.import(&world.path("old")).unwrap();
    assert_eq!((world.library.audit().unwrap().rules.len(), world.rows("prompts").len()), (3000, 3000));
}

#[test]
fn a_broken_source_changes_nothing() {
    let world = world();
    world.put("old/config.json", r#"{"stop_gate": "no"}"#);
    assert!(format!("{:#}", world.library.import(&world.path("old")).unwrap_err()).contains("config.json"));
    assert!(world.library.import(&world.path("nowhere")).is_err() && !world.path("data").exists());
}
