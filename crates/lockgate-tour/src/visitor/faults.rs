//! Many faults in one start of the apps. Their code asks which one is on, and the scenarios are followed again for each.
//!
//! What one round leaves in the app may fail the next. So a scenario counts only if it passes with no fault on: twice
//! at first, and once after each failure.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use lockgate_core::app::scenario::Scenario;

use super::Scene;
use super::play::Player;
use crate::plan::{Account, FAULT, Played};

/// By the number of a fault, the name of a scenario that notices it.
pub fn noticing(scene: &Scene) -> BTreeMap<usize, String> {
    let mut found = BTreeMap::new();
    for scenario in &scene.plan.scenarios {
        let open: Vec<usize> = scene.plan.faults.iter().copied().filter(|it| !found.contains_key(it)).collect();
        if open.is_empty() || !passes(scene, scenario) || !passes(scene, scenario) {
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

/// The same, once the scenarios that were `played` on today's files have all passed. The switched files are put in
/// place, for a dev server to take in. In a server that does not, no fault is noticed.
pub fn noticing_once_reloaded(scene: &Scene, played: &[Played]) -> Option<BTreeMap<usize, String>> {
    let has_passed = |it: &Played| it.unknown.is_none() && it.sight.failure.is_none();
    if scene.plan.faults.is_empty() || !played.iter().all(has_passed) {
        return None;
    }
    for (path, content) in &scene.plan.switched {
        let leads_out = Path::new(path).ancestors().any(Path::is_symlink);
        fs::write(path, content.as_ref().filter(|_| !leads_out)?).ok()?;
    }
    let found = noticing(scene);
    // No fault works until the server has reloaded, so only the first failure may be that of the reload itself.
    let first = scene.plan.scenarios.iter().find_map(|scenario| {
        let number = scene.plan.faults.iter().find(|number| found.get(number) == Some(&scenario.name))?;
        Some((scenario, *number))
    })?;
    (fails(scene, first.0, Some(first.1)) == Some(true)).then_some(found)
}

fn passes(scene: &Scene, scenario: &Scenario) -> bool {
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
