//! Verification pipelines, declared in an agent's front matter.

use jiff::SignedDuration;
use lockgate_core::event::{Event, Opening, Tool};
use lockgate_core::facts::Answer;
use lockgate_core::run::State;

use crate::driver::*;

pub const PASS: &str = "Result: PASS";
pub const REVISE: &str = "The total is wrong.\nResult: REVISE";

/// A project whose `implementer` has these entries, and whose judge audits nothing.
pub fn declared(entries: &[&str]) -> Shop {
    declare(Shop::with(&format!("{CHECKS}[judge]\naudit = false")), entries)
}

fn declare(mut shop: Shop, entries: &[&str]) -> Shop {
    let entries: String = entries.iter().map(|entry| format!("  - {entry}\n")).collect();
    shop.world.agents.insert("implementer".into(), format!("---\nverification:\n{entries}---\n"));
    shop
}

/// One subagent of the scope `cart`. Gives its prompt.
#[track_caller]
pub fn work(shop: &mut Shop, agent: &str, message: &str) -> String {
    shop.agent(agent, "scope=cart Go", message)
}

fn implemented(entries: &[&str]) -> Shop {
    let mut shop = declared(entries);
    work(&mut shop, "implementer", "I built the cart.");
    shop
}

fn will_answer(shop: &Shop, answers: &[bool]) {
    let answer = |yes: &bool| if *yes { Answer::Yes("it is real".into()) } else { Answer::No("only stubs".into()) };
    shop.world.answers.borrow_mut().extend(answers.iter().map(answer));
}

#[test]
fn a_gated_agent_needs_a_scope_and_no_format() {
    let mut shop = declared(&["[reviewer]"]);
    has(shop.ask("implementer", "Build").unwrap_err(), "scope=");
    shop.spawn("general-purpose", "Look around");
    let source = shop.spawn("implementer", "scope=cart Build");
    assert_eq!(source.prompt, "scope=cart Build");
    assert!(shop.report(&source, "I built the cart."));
    let brief = work(&mut shop, "reviewer", PASS);
    has_all(&brief, &["You are the verifier", "I built the cart.", "scope=cart Build"]);
    assert_eq!(shop.state(), State::Done);
    has(shop.released(), "cart is done");
}

#[test]
fn every_form_of_entry_runs_in_order() {
    let mut shop = declared(&["[\"Is it real?\"]", "[cleaner!, 1]", "[/simplify, Bash]", "[reviewer?, 3, fixer!]"]);
    will_answer(&shop, &[true]);
    work(&mut shop, "implementer", "I built the cart.");
    has(&shop.world.questions.borrow()[0], "<artifact>\nI built the cart.");
    has(shop.notify(), "`cleaner`");
    lacks(work(&mut shop, "cleaner", "Tidied."), "Result:");
    shop.held("/simplify");
    fails(shop.agent_runs(|engine| engine.report_verdict(None, true, "")), "/simplify");
    denied(shop.shell("make"), "/simplify");
    allowed(shop.tool("Skill", Tool::Skill { name: "simplify".into() }));
    allowed(shop.shell("make"));
    denied(shop.try_write("src/app.py", "x"), "using only Bash");
    shop.agent_runs(|engine| engine.report_verdict(None, true, "")).unwrap();
    fails(shop.agent_runs(|engine| engine.report_verdict(None, true, "")), "Other verdicts come from their agents");
    has(work(&mut shop, "reviewer", REVISE), "Tidied.");
    shop.held("`fixer`");
    has(work(&mut shop, "fixer", "Fixed the total."), "The total is wrong.");
    has(work(&mut shop, "reviewer", "Result: CONVERGED"), "Fixed the total.");
    shop.done();
}

#[test]
fn a_revision_goes_back_to_the_source_and_through_every_step_again() {
    let mut shop = declared(&["[reviewer]", "[\"Is it real?\"]", "[/simplify]"]);
    will_answer(&shop, &[false, true, true]);
    work(&mut shop, "implementer", "One.");
    work(&mut shop, "reviewer", REVISE);
    has(work(&mut shop, "implementer", "Two."), "The total is wrong.");
    work(&mut shop, "reviewer", PASS);
    has(work(&mut shop, "implementer", "Three."), "only stubs");
    for passes in [false, true] {
        work(&mut shop, "reviewer", PASS);
        shop.tool("Skill", Tool::Skill { name: "simplify".into() });
        shop.agent_runs(|engine| engine.report_verdict(None, passes, "too clever")).unwrap();
        if !passes {
            has(work(&mut shop, "implementer", "Four."), "too clever");
        }
    }
    shop.done();
}

#[test]
fn an_awaited_step_closes_the_main_agents_tools_and_no_others() {
    let mut shop = implemented(&["[reviewer]"]);
    let spawn = "`reviewer` with the prompt \"Review scope=cart\"";
    denied(shop.try_write("src/app.py", "x"), spawn);
    denied(shop.shell("lockgate status && make"), spawn);
    has(shop.ask("general-purpose", "Look around").unwrap_err(), spawn);
    has(shop.ask("fixer", "scope=cart Fix").unwrap_err(), "fixer is the wrong agent");
    has(shop.ask("implementer", "scope=cart Again").unwrap_err(), "implementer is the wrong agent");
    shop.held(spawn);
    allowed(shop.tool("Read", Tool::Read));
    allowed(shop.shell("lockgate status"));
    allowed(shop.send(Event::Tool { name: "Bash".into(), from_subagent: true, tool: Tool::Other }));
    shop.spawn("implementer", "scope=receipt Build");
    shop.spawn("reviewer", "scope=cart Review");
    shop.write("src/app.py", "x");
}

#[test]
fn a_missing_or_unknown_verdict_is_no_pass_and_not_asked_for_ever() {
    let mut shop = implemented(&["[reviewer]"]);
    for report in ["Looks fine.", "Result: MAYBE", "> Result: PASS"] {
        shop.held("`reviewer`");
        work(&mut shop, "reviewer", report);
    }
    has(shop.released(), "NOT DONE");
    assert_eq!(shop.state(), State::Failed);
}

#[test]
fn past_its_rounds_it_fails_aloud_and_its_source_starts_it_afresh() {
    for stops_first in [true, false] {
        let mut shop = implemented(&["[reviewer, 1]"]);
        work(&mut shop, "reviewer", REVISE);
        work(&mut shop, "implementer", "Revised.");
        work(&mut shop, "reviewer", "Result: FAIL");
        assert_eq!(shop.state(), State::Failed);
        allowed(shop.shell("make"));
        let mut told = if stops_first { shop.released() } else { String::new() };
        lacks(work(&mut shop, "implementer", "Anew."), "Revised.");
        work(&mut shop, "reviewer", PASS);
        told += &shop.done();
        assert_eq!((told.matches("NOT DONE").count(), shop.runs()[0].state), (1, State::Failed));
    }
}

#[test]
fn a_dead_subagent_wedges_nothing() {
    let mut shop = declared(&["[reviewer]"]);
    let call = shop.ask("implementer", "scope=cart Build").unwrap().call;
    shop.send(Event::SpawnFailed { call });
    allowed(shop.shell("make"));
    shop.spawn("implementer", "scope=cart Build");
    has(shop.released(), "ended with no result");
    shop.spawn("implementer", "scope=cart Build");
    shop.prompt();
    work(&mut shop, "implementer", "Built, after an interruption.");
    let slow = shop.spawn("reviewer", "scope=cart Review");
    allowed(shop.stop_beside_subagents());
    shop.held("Spawn the agent `reviewer`");
    shop.finish(&slow, PASS);
    shop.done();
}

#[test]
fn a_source_that_is_woken_again_voids_the_work_on_its_old_result() {
    for (entry, agent) in [("[reviewer]", "reviewer"), ("[cleaner!, 1]", "cleaner")] {
        let mut shop = declared(&[entry]);
        let source = shop.spawn("implementer", "scope=cart Build");
        shop.finish(&source, "One.");
        let late = shop.spawn(agent, "scope=cart Go");
        shop.tool("SendMessage", Tool::Message { to: source.id.clone() });
        shop.finish(&source, "Two.");
        shop.finish(&late, PASS);
        shop.held(agent);
        has(work(&mut shop, agent, PASS), "Two.");
        shop.done();
    }
}

#[test]
fn a_judge_with_no_answer_waits_for_a_person_and_costs_no_further_stop() {
    let mut shop = implemented(&["[\"Is it real?\"]"]);
    has(shop.released(), "not on the PATH");
    assert_eq!((shop.state(), shop.world.questions.borrow().len()), (State::Waiting, 1));
    shop.write("src/app.py", "BROKEN");
    shop.held("FAILED test_total");
    will_answer(&shop, &[true]);
    has(shop.advance().unwrap().text, "cart is done");
    let mut shop = implemented(&["[\"Is it real?\"]"]);
    has(shop.waive("judge").unwrap().text, "cart is done");
}

#[test]
fn conditions_are_judged_before_the_spawn() {
    let mut shop = Shop::new();
    shop.world.agents.insert("deployer".into(), "---\nconditions: The prompt names a version\n---\n".into());
    will_answer(&shop, &[false, true]);
    has(shop.ask("deployer", "Ship it").unwrap_err(), "not met: only stubs");
    shop.spawn("deployer", "Ship 1.2");
    has(shop.ask("deployer", "Ship 1.3").unwrap_err(), "could not be judged");
    has(&shop.world.questions.borrow()[1], "The prompt names a version\nShip 1.2");
    assert_eq!(shop.runs(), []);
}

#[test]
fn the_audit_sends_sloppy_work_back_and_an_unaudited_result_stands_with_a_note() {
    let mut shop = declare(Shop::new(), &["[reviewer, 1, fixer]"]);
    will_answer(&shop, &[false, true, false, true]);
    work(&mut shop, "implementer", "Built.");
    work(&mut shop, "reviewer", PASS);
    has(work(&mut shop, "reviewer", REVISE), "the audit sent the work of reviewer back");
    work(&mut shop, "fixer", "Did nothing.");
    shop.held("`fixer`");
    work(&mut shop, "fixer", "Fixed.");
    lacks(work(&mut shop, "reviewer", PASS), "counted for nothing");
    has(shop.done(), "stands with no audit");
}

#[test]
fn a_broken_pipeline_is_never_no_pipeline() {
    has(declared(&["[reviewer, many]"]).ask("implementer", "scope=cart Build").unwrap_err(), "implementer.md, line 3");
}

#[test]
fn long_scopes_keep_apart_and_answer_to_the_name_in_the_hold() {
    let mut shop = declared(&["[reviewer]"]);
    let scopes = ["a", "b"].map(|end| format!("scope={}{end}", "カート".repeat(9)));
    scopes.iter().for_each(|scope| drop(shop.agent("implementer", scope, "Built.")));
    let hold = shop.held("Review scope=");
    shop.agent("reviewer", hold.split('"').nth(1).unwrap(), PASS);
    shop.agent("reviewer", &scopes[1], PASS);
    assert_eq!(shop.runs().iter().map(|run| run.state).collect::<Vec<_>>(), [State::Done; 2]);
}

#[test]
fn a_person_can_unblock_a_scope_or_switch_pipelines_off() {
    let mut shop = implemented(&["[reviewer]"]);
    shop.types(|engine| Ok(engine.switch_pipelines(Some(false)))).unwrap();
    shop.write("src/app.py", "x");
    shop.spawn("implementer", "No scope");
    shop.released();
    has(shop.types(|engine| Ok(engine.switch_pipelines(Some(true)))).unwrap().text, "on. Open scopes: cart");
    denied(shop.shell("make"), "/lockgate:unblock");
    shop.types(|engine| Ok(engine.unblock(None))).unwrap();
    allowed(shop.shell("make"));
    assert_eq!(shop.state(), State::Abandoned);
}

#[test]
fn another_conversation_never_inherits_a_pipeline_which_lapses_in_the_end() {
    let mut shop = implemented(&["[reviewer]"]);
    shop.end(false);
    shop.open("second", Opening::Fresh);
    shop.write("src/app.py", "x");
    shop.released();
    assert_eq!(shop.state(), State::Working);
    shop.now += SignedDuration::from_hours(49);
    shop.open("third", Opening::Fresh);
    assert_eq!(shop.state(), State::Abandoned);
}

#[test]
fn a_pipeline_inside_a_feature_passes_only_itself() {
    let mut shop = declared(&["[reviewer]"]).built();
    work(&mut shop, "implementer", "Built.");
    work(&mut shop, "reviewer", PASS);
    shop.held(CRITIC);
}
