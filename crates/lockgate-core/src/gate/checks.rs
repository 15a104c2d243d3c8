//! The `checks` gate: the project's trusted commands pass on the tree as it is.

use std::time::Duration;

use super::{GateResult, Judgement, Need, NotRun, Report, Subject, Work};
use crate::check::CheckResult;
use crate::config::{Check, Config, When};
use crate::facts::{Effort, Facts, Result};
use crate::message;
use crate::workflow::GateId;

/// One check that was due, and how it came out.
#[derive(Debug, Clone, PartialEq)]
pub struct CheckReport {
    pub check: Check,
    pub result: CheckResult,
}

impl CheckReport {
    /// Whether it keeps the gate from being met.
    pub fn fails_the_gate(&self) -> bool {
        !self.result.meets(&self.check) && !self.check.advisory && !self.result.is_an_idle_part()
    }

    /// How it came out, in a line.
    pub fn outcome(&self) -> String {
        message::check_outcome(&self.check, &self.result)
    }
}

/// How often the checks are gone through while they keep changing each other's files.
const PASSES: usize = 3;

/// A check may regenerate what an earlier one has passed, so the results count only once they are all of one tree.
pub(super) fn judge(fast: bool, id: GateId, subject: &Subject, facts: &dyn Facts, effort: Effort) -> Result<Judgement> {
    for _ in 0..PASSES {
        let before = facts.tree()?;
        let judgement = judge_once(fast, id, subject, facts, effort)?;
        if judgement.result != GateResult::Met || facts.tree()? == before {
            return Ok(judgement);
        }
    }
    judge_once(fast, id, subject, facts, Effort::Look)
}

fn judge_once(fast: bool, id: GateId, subject: &Subject, facts: &dyn Facts, effort: Effort) -> Result<Judgement> {
    let policy = facts.policy()?;
    if policy.differs && !policy.trusted {
        return Ok(Judgement::unmet(Need::Trust));
    }
    let (config, changed) = (&policy.config, facts.changed_with_upstream(subject.base)?);
    let is_asked = |check: &&Check| {
        !subject.waives(&check.name, id.step)
            && !subject.passed_over.contains(&check.name)
            && is_due(check, &changed, config, subject.work)
    };
    let (slow, whole): (Vec<&Check>, Vec<_>) =
        config.checks.iter().filter(is_asked).partition(|check| fast && check.when == When::Done);
    let mut reports = Vec::new();
    for check in whole {
        let Some(result) = facts.check(check, effort)? else {
            if check.advisory {
                continue;
            }
            return Ok(
                Judgement::unmet(Need::NotRun(NotRun::Check(check.name.clone()))).reporting(Report::Checks(reports))
            );
        };
        reports.push(CheckReport { check: check.clone(), result });
        if effort != Effort::RunAll && reports.iter().any(CheckReport::fails_the_gate) {
            break;
        }
    }
    for check in slow {
        if effort == Effort::RunAll || !reports.iter().any(CheckReport::fails_the_gate) {
            reports.extend(related(check, subject, facts, effort)?);
        }
    }
    Ok(conclude(&reports, config).reporting(Report::Checks(reports)))
}

/// The runs of a slow check's related tests, the nearest first. There are none if the whole check has passed.
pub fn related(check: &Check, subject: &Subject, facts: &dyn Facts, effort: Effort) -> Result<Vec<CheckReport>> {
    let is_wanted = check.when == When::Done && !check.advisory && !check.related.is_zero();
    if !is_wanted
        || !matches!(subject.work, Work::Turn)
        || facts.check(check, Effort::Look)?.is_some_and(|it| it.meets(check))
    {
        return Ok(Vec::new());
    }
    let related = facts.related(check, subject.base, &subject.scan.failed_tests)?;
    let (mut reports, mut done, mut spent) = (Vec::new(), 0, Duration::ZERO);
    while let Some(part) = related.next(done, spent, check.related.unsigned_abs()) {
        done += part.files.len();
        let check = check.on(Some(part));
        let Some(result) = facts.check(&check, effort)? else { break };
        spent += Duration::from_millis(result.millis.max(1));
        reports.push(CheckReport { check, result });
        if reports.iter().any(CheckReport::fails_the_gate) {
            break;
        }
    }
    Ok(reports)
}

fn is_due(check: &Check, changed: &[String], config: &Config, work: Work) -> bool {
    match work {
        Work::Turn => changed.iter().any(|path| config.calls_for(check, path)),
        // A run that was begun late, on work already there, cannot tell which parts that work touched.
        Work::Run { run, .. } if run.start.step > 0 => true,
        Work::Run { .. } | Work::Branch => check.paths.is_empty() || changed.iter().any(|path| check.judges(path)),
    }
}

fn conclude(reports: &[CheckReport], config: &Config) -> Judgement {
    if let Some(failing) = reports.iter().find(|report| report.fails_the_gate()) {
        let need = Need::Check { result: Box::new(failing.result.explained(&failing.check)) };
        return Judgement::unmet(need).observing(failing.result.fingerprint.clone(), failing.outcome());
    }
    if !config.unknown.is_empty() {
        return Judgement::unmet(Need::Upgrade { unknown: config.unknown.clone() });
    }
    let mut fingerprints: Vec<&str> = reports.iter().map(|report| report.result.fingerprint.as_str()).collect();
    fingerprints.dedup();
    let detail = match reports {
        [] => message::no_checks(config.checks.is_empty()),
        _ => reports.iter().map(CheckReport::outcome).collect::<Vec<_>>().join(", "),
    };
    Judgement::MET.observing(fingerprints.join(" "), detail)
}
