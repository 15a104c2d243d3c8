//! Many faults in one start of the apps. Their code asks which one is on, and the scenarios are followed again for each.
//!
//! What one round leaves in the app may fail the next. So a scenario counts only if it passes with no fault on: twice
//! at first, and once after each failure.

use std::fs;

use lockgate_core::app::scenario::Scenario;

use super::Scene;
use super::play::Player;
use crate::plan::{Account, FAULT};

/// For each fault of the plan, the name of a scenario that notices it.
pub fn noticing(scene: &Scene) -> Vec<Option<String>> {
    let mut found = vec![None; scene.plan.faults];
    for scenario in &scene.plan.scenarios {
        let open: Vec<usize> = (0..found.len()).filter(|number| found[*number].is_none()).collect();
        let passes = || fails(scene, scenario, None) == Some(false);
        if open.is_empty() || !passes() || !passes() {
            continue;
        }
        for number in open.into_iter().filter(|number| fails(scene, scenario, Some(*number)) == Some(true)) {
            if !passes() {
                break;
            }
            found[number] = Some(scenario.name.clone());
        }
    }
    found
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
