//! The project and slice workflows, other tools' lists, and workflows of one's own.

mod claude;
mod custom;
mod import;
mod mcp;

use crate::support::{Shop, assert_has};

const SLICE: &str = "# Slice\n\nStatus: ⏳ pending\nDepends on: none\n";

#[test]
fn another_tools_list_is_gated_where_it_lies() {
    let homes = [
        (
            "specs/001-refunds",
            "spec.md",
            "- [ ] T001 [P] [US1] Add the endpoint\n\n## Notes\n\n- [P] tasks = different files\n",
        ),
        ("openspec/changes/refunds", "specs/payments/spec.md", "## 1. Build\r\n\r\n- [ ] 1.1 Add the endpoint\r\n"),
        (
            ".kiro/specs/refunds",
            "requirements.md",
            "- [-] 1. Add the endpoint\n  - _Requirements: 1.1_\n- [ ]* 2. Fuzz it\n",
        ),
    ];
    for (folder, spec, list) in homes {
        let (shop, spec, tasks) = (Shop::new(), format!("{folder}/{spec}"), format!("{folder}/tasks.md"));
        shop.put(&spec, "# Refunds\n\nA customer gets back what they paid.\n");
        shop.put(&tasks, list);
        shop.commit();
        let chat = shop.trusted();
        chat.shell(&format!("lockgate start refunds --tasks {tasks}")).ok();
        assert_has(&chat.write("src/refund.py", "x = 1\n").text(), "needs the user");
        assert_has(&chat.released(), &spec);
        chat.typed("approve");
        chat.write("src/refund.py", "x = 1\n");
        assert_has(&chat.held("Add the endpoint"), &format!("1 of 1, in {tasks}"));

        let ticked = list.replacen("[ ] ", "[x] ", 1).replace("[-]", "[x]");
        chat.write(&tasks, &ticked);
        chat.held("review");
        assert_has(&chat.agent("lockgate:reviewer", "Review refunds", "VERDICT: PASS"), "gets back what they paid");
        assert_has(&chat.released(), "refunds is done");
        assert_eq!(shop.read(&tasks), ticked);
    }
}

#[test]
fn a_project_starts_late_only_on_documents_and_with_a_person() {
    let shop = Shop::new();
    let chat = shop.trusted();
    assert_has(&chat.shell("lockgate start shop --workflow project --from architecture").exits(1), "needs docs/prd.md");
    shop.put("docs/prd.md", "# Product\n\nIt sells books.\n");
    chat.shell("lockgate start shop --workflow project --from ARCHITECTURE").ok();
    assert_has(&chat.shell("lockgate advance").exits(10), "needs the user");
    assert_has(&chat.typed("approve").to_agent, "Write docs/architecture.md");
    assert_eq!(shop.state("shop"), "waiting architecture");
}

#[test]
fn next_names_what_is_wrong_with_the_plan() {
    let shop = Shop::new();
    let chat = shop.trusted();
    assert_has(&chat.shell("lockgate next").exits(1), "/lockgate:project");
    shop.put("docs/plan/slice-001-cart.md", &SLICE.replace("none", "slice-007"));
    assert_has(&chat.shell("lockgate next").exits(1), "slice-007");
    shop.put("docs/plan/slice-001-cart.md", SLICE);
    assert_has(&chat.shell("lockgate next --skip-scope").exits(15), "Only a person");
    chat.shell("lockgate next").ok();
    assert_has(&chat.shell("lockgate next").exits(10), "still open");
}

#[test]
fn the_published_schemas_are_current() {
    let schemas = [
        ("workflow", schemars::schema_for!(lockgate_core::workflow::Workflow)),
        ("lockgate", schemars::schema_for!(lockgate_core::config::Config)),
        ("scenarios", schemars::schema_for!(lockgate_core::app::scenario::Scenarios)),
    ];
    for (name, schema) in schemas {
        let path = format!("{}/../../schemas/{name}.schema.json", env!("CARGO_MANIFEST_DIR"));
        let current = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            std::fs::write(&path, &current).unwrap();
        }
        assert!(
            std::fs::read_to_string(&path).unwrap() == current,
            "{path} is stale; run this with INSTA_UPDATE=always"
        );
    }
}
