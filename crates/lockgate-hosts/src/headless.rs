//! A host's CLI as the critic: headless, and read-only.

use std::cell::Cell;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jiff::SignedDuration;
use lockgate_core::config::{self, Vendor};
use lockgate_core::text;
use lockgate_core::unattended::Usage;
use lockgate_system::process::{Ended, Program};
use lockgate_system::progress::Progress;

use crate::conversation::{self, AFTER_RESULT};
use crate::{ALL, Host, install};

const DEADLINE: SignedDuration = SignedDuration::from_mins(10);

/// A review that a host is to make.
pub struct Review<'a> {
    pub root: &'a Path,
    /// The critic's instructions and its brief.
    pub prompt: String,
    /// What it may cost, for a host that can keep to that.
    pub dollars: Option<f64>,
    /// What it used, where the host says.
    pub usage: Cell<Usage>,
    name: &'static str,
    model: Option<&'a str>,
    deadline: SignedDuration,
}

/// How a review went.
pub struct Reviewed {
    pub last_message: Result<String>,
    pub usage: Usage,
    pub elapsed: Duration,
}

/// Has `vendor`'s CLI review `brief` in the worktree `root`, for at most these `dollars`.
pub fn review(
    vendor: Vendor,
    settings: &config::Review,
    root: &Path,
    brief: &str,
    dollars: Option<f64>,
) -> Result<Reviewed> {
    let host = crate::named(vendor.name()).context("this vendor has no host")?;
    let review = Review {
        root,
        prompt: format!("{}\n\n{brief}", install::REVIEWER.body()),
        dollars,
        usage: Cell::default(),
        name: host.name(),
        model: settings.model.as_deref().filter(|model| !is_another_vendors(model, host)),
        deadline: settings.timeout.unwrap_or(DEADLINE),
    };
    let began = Instant::now();
    let last_message = host.review(&review);
    Ok(Reviewed { last_message, usage: review.usage.get(), elapsed: began.elapsed() })
}

/// A team's one setting for the model meets every host.
pub(crate) fn is_another_vendors(model: &str, host: &dyn Host) -> bool {
    let has_it = |host: &dyn Host| host.model_families().iter().any(|family| model.starts_with(family));
    !has_it(host) && ALL.into_iter().any(has_it)
}

impl Review<'_> {
    /// The host's program, in the worktree.
    pub(crate) fn program(&self) -> Result<Program> {
        Ok(conversation::program(self.name)?.current_dir(self.root))
    }

    /// Runs `program`, and gives the message that `read` finds in what it printed.
    pub(crate) fn run(&self, program: Program, read: impl FnOnce(&Ended) -> String) -> Result<String> {
        let is_whole = |printed: &[u8]| {
            serde_json::from_slice::<serde_json::Value>(printed).is_ok_and(|it| it.is_object() || it.is_array())
        };
        self.run_until(program, is_whole, read)
    }

    /// The same. A host has answered once `has_answered` says so of what it printed, even if it never exits.
    pub(crate) fn run_until(
        &self,
        program: Program,
        has_answered: impl Fn(&[u8]) -> bool,
        read: impl FnOnce(&Ended) -> String,
    ) -> Result<String> {
        let Self { name, deadline, .. } = self;
        let _progress = Progress::show(&format!("{name} reviews"));
        let program = program.args(self.model.map(|model| format!("--model={model}")));
        let mut answered_at = None;
        let ended = program.run_watching(deadline.unsigned_abs(), |printed| {
            answered_at = answered_at.or_else(|| has_answered(printed).then(Instant::now));
            answered_at.is_some_and(|at| at.elapsed() > AFTER_RESULT)
        });
        let ended = ended.with_context(|| format!("`{name}` cannot be started"))?;
        ensure!(ended.status.is_some() || answered_at.is_some(), "`{name}` did not answer in {deadline:#}");
        let (message, stderr) = (read(&ended), text::decode(&ended.stderr));
        let why = Some(message.trim()).filter(|it| !it.is_empty()).or(stderr.trim().lines().last());
        ensure!(
            ended.status.is_none_or(|status| status.success()),
            "`{name}` failed: {}",
            text::line(why.unwrap_or("it said nothing"), 200)
        );
        Ok(message)
    }
}
