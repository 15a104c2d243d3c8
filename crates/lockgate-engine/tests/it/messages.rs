//! All that an agent and a person read in the course of typical work.

use std::rc::Rc;

use insta::assert_snapshot;
use lockgate_core::event::{Opening, Tool};
use lockgate_core::facts::Answer;
use lockgate_core::workflow::{BUILT_IN, Workflow};
use lockgate_engine::Request;

use crate::driver::*;
use crate::pipelines::{self, PASS, REVISE, work};
use crate::{plan, slice};

/// What was said, less the lines of the guides, which are read in their workflows.
fn said(shop: &Shop) -> String {
    let Some(run) = shop.runs().pop() else { return shop.transcript.clone() };
    let steps = BUILT_IN.iter().flat_map(|(name, text)| Workflow::parse(name, text).unwrap().steps);
    let review = "Spawn the agent `lockgate:reviewer` with the prompt \"Review {run}\"; lockgate gives it its brief.";
    let guides = steps.filter(|step| !step.guide.is_empty()).map(|step| {
        run.fill(&step.guide.trim().replace("{review}", review).replace("\n{proof}", "").replace("\n{app}", ""))
    });
    guides.fold(shop.transcript.clone(), |text, guide| text.replace(&guide, "[guide]"))
}

#[test]
fn a_feature() {
    let mut shop = Shop::new().drafted();
    shop.try_write("src/refund.py", "early");
    shop.shell("lockgate approve");
    shop.advance().unwrap_err();
    shop.shell_writes("src/refund.py", Some("early"));
    shop.stop();
    shop.reject("Cover partial refunds");
    shop.stop();
    shop.edit(SPEC_FILE, "money", "some money");
    shop.approve().unwrap();
    shop.stop();
    shop.blocked("Which payment provider?");
    shop.stop();
    shop.compact();
    shop.end(false);
    shop.open("second", Opening::Fresh);
    shop.write(TASKS_FILE, "- [x] Add the refund endpoint\n");
    shop.stop();
    shop.write(TASKS_FILE, "- [x] Add the refund endpoint\n- [~] Customer sees refund status — no account page\n");
    shop.edit(SPEC_FILE, "Store credit.", "Store credit, and a status page.");
    shop.stop();
    shop.approve().unwrap();
    shop.stop();
    shop.review("Looks fine.");
    shop.stop();
    for round in 0..4 {
        shop.write("src/refund.py", &round.to_string());
        shop.review(REVISE);
        if round % 3 == 0 {
            shop.ask(CRITIC, "Again").unwrap_err();
            shop.stop();
        }
    }
    shop.waive("review").unwrap();
    shop.done();
    assert_snapshot!(said(&shop));
}

#[test]
fn the_quick_lane() {
    let mut shop = Shop::new();
    for code in ["DEBUG", "HANG", "UNFORMATTED", "NO-TESTS", "SKIP"] {
        shop.write("src/app.py", code);
        shop.stop();
    }
    shop.waive("scan").unwrap();
    shop.write("src/app.py", "BROKEN");
    shop.stop();
    shop.blocked("The user asked for a failing test");
    shop.stop();
    shop.prompt();
    Rc::make_mut(&mut shop.world.policy).differs = true;
    shop.write("src/more.py", "more");
    shop.stop();
    assert_snapshot!(said(&shop));
}

#[test]
fn a_slice() {
    let mut shop = slice::at("plan");
    shop.advance().unwrap_err();
    shop.shell("git push");
    shop.world.tokens = 90_000;
    shop.write(slice::LIST, "- [ ] Charge the card\n");
    shop.ask("Explore", "Look").unwrap_err();
    shop.advance().unwrap_err();
    shop.stop();
    shop.compact();
    shop.prompt();
    shop.advance().unwrap_err();
    slice::STEPS[3..].iter().for_each(|(_, work)| work(&mut shop));
    shop.done();
    assert_snapshot!(said(&shop));
}

#[test]
fn a_pipeline_and_a_plan() {
    let mut shop = pipelines::declared(&["[reviewer, 1]", "[/simplify, Bash]", "[\"Is it real?\"]"]);
    shop.ask("implementer", "Build").unwrap_err();
    work(&mut shop, "implementer", "Built.");
    shop.notify();
    shop.shell("make");
    shop.ask("fixer", "scope=cart").unwrap_err();
    for _ in 0..2 {
        work(&mut shop, "reviewer", REVISE);
        shop.stop();
        work(&mut shop, "implementer", "Revised.");
    }
    work(&mut shop, "reviewer", PASS);
    shop.stop();
    shop.tool("Skill", Tool::Skill { name: "simplify".into() });
    shop.agent_runs(|engine| engine.report_verdict(None, true, "")).unwrap();
    shop.stop();
    shop.world.answers.borrow_mut().push_back(Answer::Yes("it is".into()));
    shop.advance().unwrap();
    let mut planner = plan::gated();
    plan::leave(&mut planner, 30);
    planner.agent("lockgate:gater", "Review", REVISE);
    (30..33).for_each(|lines| drop(plan::leave(&mut planner, lines)));
    assert_snapshot!(said(&shop) + &said(&planner));
}

#[test]
fn setting_work_aside() {
    let mut shop = Shop::new().building();
    shop.transcript.clear();
    shop.types(|engine| Ok(engine.pause(true))).unwrap();
    shop.types(|engine| Ok(engine.pause(false))).unwrap();
    shop.types(|engine| engine.park(None)).unwrap();
    shop.advance().unwrap_err();
    shop.agent_runs(|engine| engine.resume(None)).unwrap();
    shop.approve().unwrap_err();
    shop.waive("lint").unwrap_err();
    shop.world.head.busy = true;
    shop.write("src/app.py", "merged");
    shop.stop();
    shop.world.head.busy = false;
    shop.types(|engine| engine.abandon(None)).unwrap();
    shop.start(Request { from: Some("build".into()), ..request("refunds", "feature") }).unwrap();
    shop.try_write("src/app.py", "early");
    shop.stop();
    shop.approve().unwrap();
    assert_snapshot!(said(&shop));
}

#[test]
fn the_briefs_of_subagents() {
    let mut shop = Shop::new().reviewed(REVISE);
    shop.write("src/total.py", "right");
    let critic =
        shop.review(PASS).replace(include_str!("../../../lockgate-core/workflows/rubric.md").trim(), "[rubric]");
    let mut shop = pipelines::declared(&["[reviewer, 3, fixer]"]);
    work(&mut shop, "implementer", "I built the cart.");
    let [verifier, fixer] =
        [("reviewer", REVISE), ("fixer", "Fixed.")].map(|(agent, says)| work(&mut shop, agent, says));
    assert_snapshot!([critic, verifier, fixer].join("\n\n--------\n\n"));
}
