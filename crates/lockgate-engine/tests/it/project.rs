//! The project workflow: from a spec to slices, a person's approval at each step.

use lockgate_core::command::Actor;
use lockgate_core::run::State;
use lockgate_engine::Request;

use crate::driver::*;

pub const DOCUMENTS: [(&str, &str); 5] = [
    ("input-validation", "docs/REQUIREMENTS.md"),
    ("prd", "docs/prd.md"),
    ("architecture", "docs/architecture.md"),
    ("planning", "docs/plan/phase-1.md"),
    ("decomposition", "docs/plan/slice-001-cart.md"),
];
const TEXT: &str = "# Shop\n\nStatus: pending\n\nCustomers order books.\n";

fn at(step: &str) -> Shop {
    let mut shop = Shop::new();
    shop.start(request("shop", "project")).unwrap();
    for (name, path) in DOCUMENTS.iter().take_while(|(name, _)| *name != step) {
        assert_eq!(shop.step(), *name);
        has_all(&shop.released(), &["NOT DONE", "is missing"]);
        fails(shop.approve(), "is missing");
        denied(shop.try_write("src/app.py", "early"), "needs the user");
        shop.write(path, TEXT);
        fails(shop.advance(), "needs the user");
        has(shop.released(), path);
        shop.approve().unwrap();
    }
    shop
}

#[test]
fn each_step_needs_its_document_and_a_person_and_the_plan_feeds_next() {
    let mut shop = at("finalize");
    shop.held("CLAUDE.md is missing");
    shop.write("CLAUDE.md", "A bookshop.");
    shop.write(".gitignore", "build/");
    shop.advance().unwrap();
    has(shop.done(), "shop is done");
    has(shop.agent_runs(|engine| engine.next("slice", &[])).unwrap().text, "slice-001-cart");
}

#[test]
fn slices_with_a_missing_dependency_or_a_cycle_are_not_approved() {
    for (first, second) in [("slice-009", "none"), ("slice-002", "slice-001")] {
        let mut shop = at("decomposition");
        shop.write("docs/plan/slice-001-cart.md", &format!("{TEXT}Depends on: {first}\n"));
        shop.write("docs/plan/slice-002-pay.md", &format!("{TEXT}Depends on: {second}\n"));
        has(shop.released(), "does not add up");
        fails(shop.approve(), "does not add up");
    }
}

#[test]
fn accepting_a_change_to_an_earlier_document_does_not_approve_this_step() {
    let mut shop = at("prd");
    shop.write("docs/prd.md", TEXT);
    shop.edit("docs/REQUIREMENTS.md", "books", "maps");
    has(shop.approve().unwrap().text, "+Customers order maps.");
    assert_eq!(shop.step(), "prd");
    shop.approve().unwrap();
    assert_eq!(shop.step(), "architecture");
}

#[test]
fn a_late_start_needs_the_documents_and_a_person() {
    let late = |step: &str| Request { from: Some(step.into()), ..request("shop", "project") };
    let mut shop = Shop::new();
    fails(shop.start(late("design")), "The steps are: input-validation, prd");
    fails(shop.start(late("architecture")), "needs docs/prd.md");
    shop.put("docs/prd.md", TEXT);
    shop.start(late("architecture")).unwrap();
    fails(shop.advance(), "needs the user");
    has(shop.released(), "take the steps before architecture as done");
    has(shop.approve().unwrap().to_agent.unwrap(), "Write docs/architecture.md");
    shop.edit("docs/prd.md", "books", "maps");
    has(shop.released(), "changed after approval");
}

#[test]
fn with_the_ledger_gone_the_step_is_proposed_from_the_documents() {
    let mut shop = Shop::new();
    let locate = |shop: &mut Shop| shop.decide(Actor::Person, |engine| engine.locate("shop", "project")).unwrap();
    assert_eq!(locate(&mut shop), None);
    [0, 1, 3].into_iter().for_each(|step| shop.put(DOCUMENTS[step].1, TEXT));
    assert_eq!(locate(&mut shop), Some(("architecture".into(), 2)));
    let proposal = Request { from: Some("architecture".into()), proposed: true, ..request("shop", "project") };
    shop.types(|engine| engine.start(&proposal)).unwrap();
    assert!(shop.state() == State::Waiting && !shop.runs()[0].confirmed);
}
