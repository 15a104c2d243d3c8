//! What was proved, for people to read and for other tools to take.

pub(crate) mod change;
mod graph;
pub mod history;
mod holds;
mod markdown;
pub mod otlp;
mod project;
mod prose;
mod run;
mod seen;
mod spans;
mod timeline;
mod unattended;
pub mod write;

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use lockgate_core::facts::Facts;
use lockgate_system::env;
use lockgate_system::process::Program;

pub use self::project::ProjectReport;
pub use self::run::RunReport;
use crate::world::World;

/// Sends the spans that are yet to be sent, where the trusted config asks for that. It does not wait for the answer.
/// Call it once the episode's closing is in the ledger.
pub fn on_episode_end(world: &World) -> Result<()> {
    let export = &world.policy()?.config.export;
    if !export.on_episode_end || export.endpoint.is_none() || world.look(|engine| Ok(engine.is_paused()))? {
        return Ok(());
    }
    Program::new(env::program()?)
        .args(["export", "--otlp"])
        .current_dir(&world.repo.root)
        .detach()
        .context("the export cannot be started")
}

/// A word, and the class that colours it on a page.
#[derive(Clone, Copy, PartialEq)]
struct Badge {
    word: &'static str,
    tone: &'static str,
}

impl Badge {
    const fn good(word: &'static str) -> Self {
        Self { word, tone: "good" }
    }

    const fn bad(word: &'static str) -> Self {
        Self { word, tone: "bad" }
    }

    const fn note(word: &'static str) -> Self {
        Self { word, tone: "note" }
    }

    const fn busy(word: &'static str) -> Self {
        Self { word, tone: "busy" }
    }

    const fn quiet(word: &'static str) -> Self {
        Self { word, tone: "quiet" }
    }
}

fn project_name(world: &World) -> String {
    world.repo.main_root().file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `time` on this machine's clock, in a `strftime` format.
pub fn local(time: Timestamp, format: &str) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

/// When a page was made.
fn stamp() -> String {
    local(env::now(), "%-d %b %Y, %H:%M %Z")
}

/// The time from `start` to `end`, in its two largest units at most.
fn lasted(start: Timestamp, end: Timestamp) -> String {
    match end.duration_since(start).as_secs().max(0) {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds @ ..86_400 => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
        seconds => format!("{} d {} h", seconds / 86_400, seconds % 86_400 / 3600),
    }
}
