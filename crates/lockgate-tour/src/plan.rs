//! What the visitor is told, and what it tells.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use lockgate_core::app::scenario::Scenario;
use lockgate_core::app::{Fault, Sight};
use lockgate_core::config::App;
use lockgate_scratch::Overlay;
use serde::{Deserialize, Serialize};

/// These are in the folder of the copy's reports.
pub const PLAN: &str = "visit.json";
pub const ACCOUNT: &str = "account.json";
pub const PROGRESS: &str = "progress.txt";
/// It has the number of the fault that is on. In a page, the global of this name has.
pub const FAULT: &str = "lockgateFault";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Plan {
    /// With their commands as they are run in the copy.
    pub apps: Vec<App>,
    pub scenarios: Vec<Scenario>,
    pub tour: Option<Tour>,
    /// A step gives up as soon as its page is at rest, and does not wait out its time.
    pub is_expected_to_fail: bool,
    /// The numbers of the faults that the code can turn on. The scenarios are followed to see which notices each: after
    /// the tour, or with none, for that alone.
    pub faults: Vec<usize>,
    /// The files with that code, to be put into the running apps after the tour.
    pub switched: Overlay,
    pub browser: Option<PathBuf>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tour {
    pub signed_in: Option<Scenario>,
    /// A path that has one of these is opened before others.
    pub words: Vec<String>,
    /// The faults that the other side has. Their pages come first, and the tour ends once all are found.
    pub sought: Vec<Fault>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Account {
    pub started: Vec<String>,
    /// An app was not listening, or `prepare` had not ended, at its deadline.
    pub was_late: bool,
    pub faults: Vec<Fault>,
    /// By a fault's key, what the confinement refused the app there.
    #[serde(skip)]
    pub lacked: BTreeMap<String, String>,
    pub pages: Vec<String>,
    /// The patterns of the paths to which a page links or leads.
    pub linked: BTreeSet<String>,
    /// One for each scenario, if the apps started.
    pub played: Vec<Played>,
    /// By the number of a fault, the name of a scenario that notices it.
    pub noticing: BTreeMap<usize, String>,
    pub unknown: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Played {
    pub sight: Sight,
    pub picture: Option<String>,
    /// The paths that it opened itself, each with its status.
    pub opened: Vec<(String, u16)>,
    /// Why it could not be followed.
    pub unknown: Option<String>,
}
