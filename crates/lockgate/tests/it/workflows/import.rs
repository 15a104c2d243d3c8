use serde_json::json;

use super::SLICE;
use crate::support::{Shop, assert_has};

const STATE: &str = ".lifecycle-state.json";
const CORE: &str = "## Learned\n\n- [ ] Refund never exceeds paid _(learned 2026-01-02 @ shop: overpaid)_\n";

#[test]
fn a_slice_goes_on_with_its_file_and_its_scope_notes() {
    let shop = Shop::new();
    let state =
        json!({"task": "Slice 2: checkout", "branch": "checkout", "currentStep": "PLAN", "scopeNotes": "No coupons."});
    let state = format!("\u{feff}{state:#}");
    shop.put(STATE, &state);
    shop.put("docs/plan/slice-002-checkout.md", SLICE);
    let chat = shop.trusted();
    assert_has(&chat.shell("lockgate import").exits(126), "only a person");
    let answer = chat.typed("import");
    insta::assert_snapshot!(answer.to_person);
    assert_has(&answer.to_agent, "Write .lifecycle/slice-002-checkout/tasks.md");
    assert_has(&chat.compact().to_agent, "No coupons.");

    assert_has(&shop.sh("lockgate import").ok(), "in the ledger already (working)");
    shop.sh("lockgate abandon").ok();
    assert_has(&shop.sh("lockgate import").ok(), "in the ledger already (abandoned)");
    assert_eq!((shop.json("status")["runs"].as_array().unwrap().len(), shop.read(STATE)), (1, state));
}

#[test]
fn a_plan_goes_on_although_the_other_file_is_broken() {
    let shop = Shop::new();
    let phases = json!({"INPUT_VALIDATION": {"status": "completed"}, "PRD": {"status": "completed"}, "ARCHITECTURE": {"status": "pending"}});
    shop.put("docs/spec-state.json", &json!({"currentPhase": "PRD", "phases": phases}).to_string());
    for (state, cause) in
        [("{\n  \"task\": \"x\",\n}", ":3: not valid JSON"), (r#"{"currentStep": "DEPLOY"}"#, "has no step `deploy`")]
    {
        shop.put(STATE, state);
        assert_has(&shop.sh("cd src && lockgate import").exits(1), cause);
        assert_eq!(shop.state("my-shop-plan"), "waiting architecture");
    }
    shop.put(STATE, r#"{"currentStep": "CLOSE", "steps": {"CLOSE": {"status": "completed"}}}"#);
    assert_has(&shop.sh("lockgate import").ok(), "every step is completed");
    assert_eq!(shop.json("status")["runs"].as_array().unwrap().len(), 1);
}

#[test]
fn rules_come_from_any_folder_with_no_repository() {
    let shop = Shop::new();
    let import = |arguments: &str| shop.sh(&format!("cd .. && lockgate import {arguments}"));
    assert_has(&import("").ok(), "There is nothing to import");
    assert_has(&import("nowhere").exits(1), "is not a folder");

    shop.put("../home/.claude/lifecycle-guard/core.md", CORE);
    assert_has(&import("").ok(), "imported 1 rule.");
    assert_has(&import("").ok(), "no new rules");

    shop.put("../moved/core.md", &CORE.replace("Refund", "Discount"));
    shop.set_env("LG_DATA_DIR", shop.scratch.join("moved").to_str().unwrap());
    assert_has(&import("").ok(), "moved: imported 1 rule.");

    shop.put("../home/old/core.md", &CORE.replace("Refund", "Credit"));
    shop.put("../home/old/config.json", r#"{"stop_gate": false}"#);
    assert_has(&shop.chat().typed("import ~/old").text(), "paused in every repository");
    assert_eq!(shop.read("../data/core.md").matches("never exceeds paid").count(), 3);
    assert!(!shop.root.join(".git/lockgate").exists());
}
