//! The one judgement: whether a gate is met, and if not, what it needs. A gate takes a subject and lazy facts, and
//! returns a value. It records nothing, and holding, waiting and exit codes are its caller's policy.
//!
//! Each kind of gate is one variant of [`Gate`], one module here, and one arm of `judge`. Callers use [`judge_all`].

mod agent;
mod all;
pub mod app;
mod approval;
mod checks;
mod command;
mod compact;
mod criteria;
pub mod documents;
mod file;
mod listed;
mod model;
mod need;
pub mod proof;
pub mod review;
pub mod scan;
pub mod step;
pub mod stopped;
mod subject;
pub mod tasks;

pub use self::all::{Judgements, Until, in_step, judge_all, of_a_change};
pub use self::checks::{CheckReport, related};
pub use self::need::{FileProblem, Need, NotRun, SpawnNeed};
pub use self::step::Unmet;
pub use self::subject::{Subject, Work};
use crate::facts::{Effort, Error, Facts, Result};
use crate::id::Fingerprint;
use crate::run::Evidence;
use crate::workflow::{Gate, GateId};

#[derive(Debug, Clone, PartialEq)]
pub enum GateResult {
    Met,
    Unmet(Need),
}

/// A gate's result, and what it saw on the way. The caller keeps what it wants of that.
#[derive(Debug, Clone, PartialEq)]
pub struct Judgement {
    pub result: GateResult,
    /// What lockgate read off the files itself: their fingerprint, and how they stand, in a line.
    pub observed: Option<(Fingerprint, String)>,
    pub report: Report,
}

/// All that a gate found, where that is more than its first need.
#[derive(Debug, Clone, PartialEq)]
pub enum Report {
    None,
    Tasks(tasks::TaskReport),
    Checks(Vec<CheckReport>),
    Scan(scan::ScanReport),
    App(Box<crate::app::Visited>),
    Proof(Box<crate::proof::Proved>),
    /// A model was asked, and this is what came of it.
    Verdict(Evidence),
}

/// Judges `gate`, whose place in its workflow is `id`.
pub fn judge(gate: &Gate, id: GateId, subject: &Subject, facts: &dyn Facts, effort: Effort) -> Result<Judgement> {
    if subject.waives(gate.kind().name(), id.step) {
        return Ok(Judgement::MET);
    }
    let run = || match subject.work {
        Work::Run { run, board } => Ok((run, board)),
        Work::Turn | Work::Branch => Err(Error::Invalid(format!("a `{}` gate needs a run", gate.kind()))),
    };
    if effort == Effort::Glance && gate.reads_the_tree() {
        let has_passed = run()?.0.has_passed(id);
        return Ok(Judgement::needing((!has_passed).then(|| Need::NotRun(NotRun::Gate(gate.kind())))));
    }
    match gate {
        Gate::Tasks {} => tasks::judge(subject, facts),
        Gate::Checks { fast } => checks::judge(*fast, id, subject, facts, effort),
        Gate::Scan {} => scan::judge(subject, facts, effort),
        Gate::App {} => app::judge(subject, facts, effort),
        Gate::Tests {} => scan::judge_tests(subject, facts),
        Gate::Proof { fix } => proof::judge(*fix, subject, facts, effort),
        Gate::File { path, .. } => file::judge(path, run()?.0, facts),
        Gate::Slices { path } => file::judge_slices(path, run()?.0, facts),
        Gate::Approval { documents } => Ok(approval::judge(documents, id, run()?.0, facts)),
        Gate::Agent { agent } => Ok(agent::judge(agent, id, run()?, facts)),
        Gate::Review { agent, fixer, binds, .. } => {
            review::judge(agent, fixer.as_deref(), *binds, id, run()?, facts, effort)
        }
        Gate::Judge { question, binds, .. } => model::judge(question, *binds, id, run()?.0, facts, effort),
        Gate::Compact {} => compact::judge(id, run()?, facts),
        Gate::Command { command, tools, .. } => Ok(command::judge(command, tools, id, run()?.0)),
        Gate::Unknown { name } => Ok(Judgement::unmet(Need::Upgrade { unknown: vec![name.clone()] })),
    }
}

impl GateResult {
    pub fn into_need(self) -> Option<Need> {
        match self {
            Self::Met => None,
            Self::Unmet(need) => Some(need),
        }
    }
}

impl Judgement {
    const MET: Self = Self { result: GateResult::Met, observed: None, report: Report::None };

    fn unmet(need: Need) -> Self {
        Self::needing(Some(need))
    }

    fn needing(need: Option<Need>) -> Self {
        Self { result: need.map_or(GateResult::Met, GateResult::Unmet), ..Self::MET }
    }

    fn observing(self, fingerprint: impl Into<Fingerprint>, detail: String) -> Self {
        Self { observed: Some((fingerprint.into(), detail)), ..self }
    }

    fn reporting(self, report: Report) -> Self {
        Self { report, ..self }
    }

    pub fn is_of_a_failing_check(&self) -> bool {
        matches!(self.result, GateResult::Unmet(Need::Check { .. }))
    }
}
