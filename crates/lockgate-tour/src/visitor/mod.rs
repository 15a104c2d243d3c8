//! The part that lockgate plays inside the confinement: it starts the apps and the browser, and uses the apps.

mod apps;
mod browser;
mod faults;
mod http;
mod play;
mod tab;
mod tour;

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use lockgate_core::message::app::NO_BROWSER;

use self::apps::Apps;
use self::browser::Browser;
use self::play::Player;
use crate::plan::{ACCOUNT, Account, FAULT, PLAN, PROGRESS, Plan, Played};

/// lockgate's first argument when it is to play this part.
pub(crate) const WORD: &str = "--scratch-visitor";

/// Plays the visitor and gives the exit code, if `arguments` ask for that.
pub fn main(arguments: &[OsString]) -> Option<u8> {
    let [word, folder] = arguments else { return None };
    (word == WORD).then(|| visit(Path::new(folder)).is_err().into())
}

/// All that one visit works with.
struct Scene<'a> {
    plan: &'a Plan,
    folder: &'a Path,
    apps: &'a Apps<'a>,
    /// The error is why there is none.
    browser: &'a Result<Browser, String>,
}

impl Scene<'_> {
    fn say(&self, what: &str) {
        _ = fs::write(self.folder.join(PROGRESS), what);
    }
}

fn visit(folder: &Path) -> io::Result<()> {
    let plan: Plan = serde_json::from_slice(&fs::read(folder.join(PLAN))?)?;
    let mut account = Account::default();
    fs::write(folder.join(FAULT), "")?;
    let mut apps = Apps::with_ports(&plan.apps, folder)?;
    // It starts while the servers do.
    let starting =
        plan.browser.as_ref().filter(|_| apps.servers().next().is_some()).map(|it| Browser::start(it, &apps.ports()));
    if apps.start(&mut account) {
        let browser = starting.unwrap_or(Err(NO_BROWSER.into())).and_then(Browser::once_it_answers);
        let scene = Scene { plan: &plan, folder, apps: &apps, browser: &browser };
        if plan.tour.is_none() && !plan.faults.is_empty() {
            account.noticing = faults::noticing(&scene);
        } else {
            look_around(&scene, &mut account);
            account.noticing = faults::noticing_once_reloaded(&scene, &account.played).unwrap_or_default();
        }
    }
    let mut seen = std::collections::HashSet::new();
    account.faults.retain(|fault| seen.insert(fault.key()));
    fs::write(folder.join(ACCOUNT), serde_json::to_vec(&account)?)
}

/// The tour behind the login comes last, where a scenario has already signed in and made something to look at.
fn look_around(scene: &Scene, account: &mut Account) {
    let Scene { plan, apps, .. } = scene;
    if let Some(wanted) = &plan.tour {
        account.faults.extend(apps.programs().filter_map(|app| apps.ask_for_help(app)));
        account.unknown.extend(scene.browser.as_ref().err().filter(|_| apps.servers().next().is_some()).cloned());
        tour::take(&mut Player::new(scene), wanted, account);
    }
    let mut signed_in = None;
    for (number, scenario) in plan.scenarios.iter().enumerate() {
        scene.say(&format!("Following `{}`", scenario.name));
        let mut player = Player::new(scene);
        // One that fails after others is tried again by itself, with all its time.
        player.is_hasty |= number > 0;
        let played = player.play(scenario, account);
        let picture = played.unknown.is_none().then(|| player.picture(&format!("{number}.png"))).flatten();
        if scenario.signs_in && played.sight.failure.is_none() {
            signed_in = Some(player);
        }
        account.played.push(Played { picture, ..played });
    }
    let Some((wanted, login)) = plan.tour.as_ref().and_then(|tour| Some((tour, tour.signed_in.as_ref()?))) else {
        return;
    };
    let mut player = match signed_in {
        Some(player) => player,
        None if tour::has_found_all(wanted, account) => return,
        None => {
            scene.say("Signing in");
            let mut player = Player::new(scene);
            let played = player.play(login, account);
            if let Some(failure) = played.sight.failure {
                let why = format!("`{}` of {} fails at {}: {}", login.name, login.path, failure.step, failure.why);
                return account.unknown.push(format!("the pages behind the login, because {why}"));
            }
            player
        }
    };
    tour::take(&mut player, wanted, account);
}
