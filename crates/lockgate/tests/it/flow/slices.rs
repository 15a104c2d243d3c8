//! Slices of any size, and more than one plan.

use super::pass_review;
use crate::support::{SPEC, Shop, TASKS, assert_has};

const SLICE: &str = "docs/plan/slice-001-cart.md";

fn planned() -> Shop {
    let shop = Shop::new();
    shop.put(
        SLICE,
        "# Cart\nStatus: pending\n\n## Goal\n\nA cart.\n\n## Acceptance criteria\n\n- [ ] Two items cost 10\n",
    );
    shop.put("docs/plan/slice-002-pay.md", "# Pay\nStatus: pending\nDepends on: 1\n");
    shop.commit();
    shop
}

#[test]
fn a_small_slice_takes_the_feature_workflow_and_is_not_done_with_a_criterion_open() {
    let shop = planned();
    let chat = shop.trusted();
    assert_has(&shop.sh("lockgate status").ok(), "Slices: 0 of 2 done. lockgate next begins slice-001-cart.");
    let guide = chat.typed("next --workflow feature").to_agent;
    assert!(guide.contains(SLICE) && !guide.contains("tenant") && !guide.contains("notification"), "{guide}");
    assert_has(&chat.typed("next").text(), "Finish slice-001-cart first");
    chat.write(".lifecycle/slice-001-cart/spec.md", SPEC);
    chat.write(".lifecycle/slice-001-cart/tasks.md", TASKS);
    chat.typed("approve");
    chat.write("src/cart.py", "ITEMS = 2\n");
    chat.write(".lifecycle/slice-001-cart/tasks.md", &TASKS.replace("[ ]", "[x]"));
    chat.held("Two items cost 10");
    chat.write(SLICE, &shop.read(SLICE).replace("[ ]", "[x]"));
    assert_has(&pass_review(&chat), "Two items cost 10");
    assert_has(&chat.released(), "is done");
    assert_has(&shop.sh("lockgate status").ok(), "Slices: 1 of 2 done. lockgate next begins slice-002-pay.");
    chat.typed("reject The cart forgets its items");
    assert_eq!(shop.json("status")["slices"]["done"], 0);
}

#[test]
fn at_a_slices_last_step_its_summary_reads_as_finished() {
    let shop = planned();
    let chat = shop.trusted();
    let steps = "context-check scope plan components implement verify test review document";
    chat.typed(&format!("next --skip {}", steps.replace(' ', " --skip ")));
    assert_has(&shop.sh("lockgate report --markdown").ok(), "**working** at step 10 of 10");
    chat.write(SLICE, &shop.read(SLICE).replace("[ ]", "[x]"));
    let summary = shop.sh("lockgate report --markdown").ok();
    assert!(
        summary.contains("A cart.") && summary.contains("ready to merge") && !summary.contains("not met"),
        "{summary}"
    );
}

#[test]
fn a_second_plan_has_its_own_name_files_and_slices() {
    let shop = planned();
    shop.put("docs/billing.md", "Bill monthly.\n");
    let chat = shop.trusted();
    let started = chat.typed("project docs/billing.md");
    assert_has(&started.to_person, "Started billing-plan");
    assert!(started.to_agent.contains("docs/billing/REQUIREMENTS.md"), "{}", started.to_agent);
    chat.typed("abandon");

    shop.sh("perl -pi -e s/pending/done/ docs/plan/*").ok();
    shop.put("docs/billing/plan/slice-001-rates.md", "Status: pending\n");
    shop.put("docs/billing/plan/slice-002-bills.md", "Status: pending\nDepends on: 1\n");
    assert_has(&chat.typed("next").to_person, "Started billing-slice-001-rates");
    assert_eq!(shop.json("status")["slices"], serde_json::json!({"done": 2, "total": 4, "next": null}));
}
