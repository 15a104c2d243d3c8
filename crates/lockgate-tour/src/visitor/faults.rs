//! Many faults in one start of the apps. Their code asks which one is on, and the scenarios are followed again for each.
//!
//! What one round leaves in the app may fail the next. So a scenario counts only if it passes with no fault on: twice
//! at first, and once after each failure.

use std::collections::BTreeMap;
use std::fs;

use lockgate_core::app::scenario::Scenario;

use super::Scene;
use super::play::Player;
use crate::plan::{Account, FAULT};

/// By the number of a fault, the name of a scenario that notices it. Each has `passed` so many times in a row.
pub fn noticing(scene: &Scene, passed: usize) -> BTreeMap<usize, String> {
    let mut found = BTreeMap::new();
    for scenario in &scene.plan.scenarios {
        let open: Vec<usize> = scene.plan.faults.iter().copied().filter(|it| !found.contains_key(it)).collect();
        if open.is_empty() || !(passed..2).all(|_| passes(scene, scenario)) {
            continue;
        }
        for number in open.into_iter().filter(|number| fails(scene, scenario, Some(*number)) == Some(true)) {
            if !passes(scene, scenario) {
                break;
            }
            found.insert(number, scenario.name.clone());
        }
    }
    found
}

pub fn passes(scene: &Scene, scenario: &Scenario) -> bool {
    fails(scene, scenario, None) == Some(false)
}

/// None if it could not be followed.
fn fails(scene: &Scene, scenario: &Scenario, fault: Option<usize>) -> Option<bool> {
    scene.say(&format!(
        "Following `{}`{}",
        scenario.name,
        if fault.is_some() { " with a function emptied" } else { "" }
    ));
    fs::write(scene.folder.join(FAULT), fault.map(|number| number.to_string()).unwrap_or_default()).ok()?;
    let mut player = Player::new(scene);
    player.is_hasty = fault.is_some();
    player.fault = fault;
    let played = player.play(scenario, &mut Account::default());
    played.unknown.is_none().then_some(played.sight.failure.is_some())
}
