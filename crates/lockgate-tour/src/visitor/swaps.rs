//! Other files in apps that keep running. A dev server that takes long to start takes them in at once.
//!
//! Nothing says when it has, or that it does at all. So only the plain case is believed: each scenario fails twice at one
//! step, in an app that shows no error, and passes again once the files are back. Any other gets a start of its own.

use std::path::Path;
use std::time::Duration;
use std::{fs, io, thread};

use lockgate_core::app::Fault;
use lockgate_core::app::scenario::Scenario;
use lockgate_scratch::Overlay;

use super::play::Player;
use super::{Scene, faults};
use crate::plan::{Account, Played, Swaps};

/// How long a server's watcher is given to see the files.
const WATCHER: Duration = Duration::from_millis(300);

/// Goes on from a visit in which all was well, and adds to its `account`.
pub fn go_on(scene: &Scene, swaps: &Swaps, account: &mut Account) -> Option<()> {
    let has_passed = |it: &Played| it.unknown.is_none() && it.sight.failure.is_none();
    if !account.played.iter().all(has_passed) || !are_old(&account.faults, swaps) {
        return None;
    }
    let mut today = put(&swaps.before).ok()?;
    let scenarios = &scene.plan.scenarios;
    let without = scenarios.iter().enumerate().map(|(number, it)| failing_twice(scene, swaps, it, number));
    let without: Vec<Played> = without.collect::<Option<_>>()?;

    today.extend(swaps.switched.clone());
    put(&today).ok()?;
    // The first round may still meet the old files.
    let failures = |scenario| (0..2).position(|_| faults::passes(scene, scenario));
    let failures: usize = scenarios.iter().map(failures).sum::<Option<_>>()?;
    (account.without, account.noticing) = (without, faults::noticing(scene, if failures == 0 { 2 } else { 1 }));
    Some(())
}

fn are_old(faults: &[Fault], swaps: &Swaps) -> bool {
    faults.iter().all(|it| swaps.old_faults.contains(&it.key()))
}

fn failing_twice(scene: &Scene, swaps: &Swaps, scenario: &Scenario, number: usize) -> Option<Played> {
    scene.say(&format!("Following `{}`, without the change", scenario.name));
    let failing = || {
        let (mut player, mut account) = (Player::new(scene), Account::default());
        player.is_hasty = true;
        let played = player.play(scenario, &mut account);
        let is_sound = are_old(&account.faults, swaps) && !player.has_met_an_error && !played.sight.text.is_empty();
        (is_sound && played.sight.failure.is_some()).then_some((played, player))
    };
    let (first, _) = failing()?;
    let (second, player) = failing()?;
    let picture = player.picture(&format!("{number}-without.png"));
    (first.sight.failure == second.sight.failure).then_some(Played { picture, ..second })
}

/// Writes `files` into the copy, and gives what they were.
fn put(files: &Overlay) -> io::Result<Overlay> {
    let mut were = Overlay::new();
    for (name, content) in files {
        let path = Path::new(name);
        if path.ancestors().any(Path::is_symlink) {
            return Err(io::Error::other("a link may lead out of the copy"));
        }
        were.insert(name.clone(), fs::read(path).ok());
        match content {
            Some(content) => {
                fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, content))?
            }
            None => fs::remove_file(path)?,
        }
    }
    thread::sleep(WATCHER);
    Ok(were)
}
