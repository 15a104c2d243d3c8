//! `lockgate run`: a fresh conversation for each task, in a worktree of lockgate's own, judged by the gates.
//!
//! The ledger and the worktree are all the state that there is, so a kill at any moment is resumed like any other stop.

mod accept;
mod brief;
mod budget;
mod commit;
mod drive;
mod ending;
mod job;
mod keep;
mod links;
mod list;
mod open;
mod outside;
mod parallel;
mod place;
mod plan;
mod rehearsal;
mod strays;
mod talk;
mod ticks;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use anyhow::Result;
use jiff::Timestamp;
use lockgate_core::config::{Config, FOLDER, RunSettings, Vendor};
use lockgate_core::facts::Facts;
use lockgate_core::id::RunId;
use lockgate_core::message::Wording;
use lockgate_core::redacted::Redacted;
use lockgate_core::run::{Run, State};
use lockgate_core::text;
use lockgate_core::unattended::{Happened, Journal, branch};
use lockgate_hosts::Host;
use lockgate_system::files;
use lockgate_system::process::Mask;

pub use self::ending::Ending;
pub use self::open::run;
pub use self::outside::{complete_view, world_to_move};
use self::place::Place;
use self::plan::Plan;
use crate::call::Call;
use crate::world::World;

/// Holds the run's name in its conversations, its `setup` and its `notify`.
const RUN_VARIABLE: &str = "LOCKGATE_RUN";

/// What the person asked for.
pub struct Request<'a> {
    pub name: &'a str,
    pub tasks: Option<String>,
    pub workflow: &'a str,
    pub host: Vendor,
    pub critic: Option<Vendor>,
    pub arguments: &'a [String],
    pub jobs: usize,
    /// The checks need not pass before the first task.
    pub from_red: bool,
    /// Puts the command's own limits over the configuration's.
    pub limit: &'a (dyn Fn(&mut RunSettings) + Sync),
    /// Shows one line of progress.
    pub show: fn(&str),
}

/// One giving of the command: all that stays the same while it runs.
struct Sitting<'a> {
    request: &'a Request<'a>,
    /// At the person's checkout.
    call: &'a Call,
    checkout: PathBuf,
    host: &'static dyn Host,
    config: Config,
    /// In the store: the log, the patches and the summary.
    folder: PathBuf,
    /// Outside the repository, since the hosts keep agents out of git's folder.
    worktrees: PathBuf,
    deadline: Timestamp,
    /// For all that other programs print.
    mask: Mask,
    /// What the person is to read at the end, such as where files were kept.
    last_lines: Mutex<Vec<String>>,
    needs_conventional_subject: AtomicBool,
}

/// A sitting whose run is open.
struct Runner<'a> {
    sitting: &'a Sitting<'a>,
    id: RunId,
    home: Place,
    plan: Mutex<Plan>,
    journal: Mutex<Journal>,
    /// The dollars that each worktree at work may spend. One that is between two conversations has 0.
    granted: Mutex<BTreeMap<usize, f64>>,
    told_of_no_cost: Once,
    /// The tasks whose ticks the person has been told do not count.
    told_of_ticks: Mutex<BTreeSet<String>>,
}

/// Why the run stops short of done. It travels as an error.
#[derive(Debug)]
struct Halt {
    state: State,
    why: String,
}

impl fmt::Display for Halt {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.why)
    }
}

impl std::error::Error for Halt {}

fn halt<T>(state: State, why: String) -> Result<T> {
    Err(Halt { state, why }.into())
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The last `bytes` of what a program printed.
fn tail(printed: &str, bytes: usize) -> &str {
    printed[printed.ceil_char_boundary(printed.len().saturating_sub(bytes))..].trim()
}

impl Sitting<'_> {
    /// The folder of the worktree of this `number`.
    fn worktree(&self, number: usize) -> PathBuf {
        let name = self.request.name;
        self.worktrees.join(if number == 0 { name.into() } else { format!("{name}+{number}") })
    }

    /// Only the run's own worktree has a branch.
    fn branch_in(&self, number: usize) -> Option<String> {
        (number == 0).then(|| branch(self.request.name))
    }

    /// Where the critic's findings are written, in a worktree.
    fn review_file(&self) -> String {
        format!("{FOLDER}/{}/review.md", self.request.name)
    }

    /// The numbers of the worktrees that are there, and last that of the run's own.
    fn worktree_numbers(&self) -> Result<Vec<usize>> {
        let start = format!("{}+", self.request.name);
        let number = |folder: &PathBuf| folder.file_name()?.to_str()?.strip_prefix(&start)?.parse().ok();
        Ok(files::list(&self.worktrees)?.iter().filter_map(number).chain([0]).collect())
    }

    /// `text` as it may be shown, kept or sent.
    fn safe(&self, text: &str) -> Redacted {
        Redacted::new(self.mask.redact(Wording::TERMINAL.spell(text)))
    }

    fn without_secrets(&self, text: String) -> String {
        Redacted::new(self.mask.redact(text)).into()
    }

    fn tell_at_the_end(&self, line: String) {
        // A kill must not take the only word of it.
        self.log(&self.safe(&line));
        locked(&self.last_lines).push(line);
    }

    /// Shows `what`, and keeps it in the log.
    fn say(&self, what: &str) {
        let what = text::line(&self.safe(what), 1000);
        let line = format!("{}  {}", crate::report::local(Timestamp::now(), "%H:%M:%S"), what);
        (self.request.show)(&line);
        self.log(&line);
    }

    fn log(&self, line: &str) {
        // A full disk will stop the run at its next entry, with a better message.
        _ = files::private::append(&self.folder.join("log"), format!("{line}\n").as_bytes());
    }

    /// The facts of `place` as it is at this moment.
    fn world(&self, place: &Place) -> Result<World> {
        let world = Call { actor: self.call.actor, ..Call::at(place.root().into()) }.world()?;
        // The first reading of trust would drop what is put in force before it.
        world.policy()?;
        world.put_in_force(self.config.clone());
        Ok(world)
    }
}

impl Runner<'_> {
    fn record(&self, happened: Happened) -> Result<()> {
        let mut journal = locked(&self.journal);
        self.sitting.world(&self.home)?.transact(|engine| engine.record_unattended(self.id, happened.clone()))?;
        journal.apply(&happened);
        Ok(())
    }

    fn run(&self) -> Result<Run> {
        self.sitting.call.world()?.look(|engine| engine.still_open(self.id))
    }

    /// Sets what `lockgate status` says of the run.
    fn set_state(&self, state: State, why: &str) -> Result<()> {
        self.sitting.world(&self.home)?.transact(|engine| {
            engine.show_unattended(self.id, state, why);
            Ok(())
        })
    }
}
