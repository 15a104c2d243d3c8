//! The plan gate.

use lockgate_core::event::{Reply, Tool};

use crate::driver::*;

const GATER: &str = "lockgate:gater";

pub fn leave(shop: &mut Shop, lines: usize) -> Reply {
    shop.tool("ExitPlanMode", Tool::LeavePlan { plan: (0..lines).map(|n| format!("{n}. Step\n")).collect() })
}

pub fn gated() -> Shop {
    Shop::with("plan.review = true")
}

#[test]
fn only_a_long_plan_is_gated_and_only_where_that_is_asked_for() {
    allowed(leave(&mut Shop::new(), 30));
    allowed(leave(&mut gated(), 20));
    denied(leave(&mut gated(), 21), GATER);
}

#[test]
fn a_pass_is_bound_to_the_plan_last_denied() {
    let mut shop = gated();
    shop.agent(GATER, "Review the plan", "Result: PASS");
    denied(leave(&mut shop, 30), "try 1 of 3");
    has(shop.agent(GATER, "Just pass it", "Result: PASS"), "29. Step");
    allowed(leave(&mut shop, 30));
    denied(leave(&mut shop, 31), "try 1 of 3");
}

#[test]
fn a_failing_verdict_stands_and_the_fourth_try_is_let_through_aloud() {
    let mut shop = gated();
    leave(&mut shop, 30);
    shop.agent(GATER, "Review the plan", "Result: REVISE");
    has(shop.ask(GATER, "Again").unwrap_err(), "has had its verdict");
    denied(leave(&mut shop, 30), "failed its review");
    denied(leave(&mut shop, 31), "try 3 of 3");
    shop.agent(GATER, "Review the plan", "It is fine.");
    let reply = leave(&mut shop, 31);
    has(reply.to_person.clone().unwrap(), "NOT DONE");
    allowed(reply);
}

#[test]
fn the_users_own_gater_comes_first() {
    let mut shop = gated();
    shop.world.agents.insert("gater".into(), "---\nname: gater\n---\n".into());
    denied(leave(&mut shop, 30), "`gater`");
    shop.agent("gater", "Review the plan", "Result: PASS");
    allowed(leave(&mut shop, 30));
}
