//! Whose change it is, and whose failure. A failure is old only on evidence. All else is the agent's, or cannot be told.

use std::collections::HashSet;

use lockgate_core::board::OldFailure;
use lockgate_core::check::{CheckResult, Exit, Likeness};
use lockgate_core::config::Check;
use lockgate_core::facts::{Before, Effort, Result, Undoing};
use lockgate_core::id::TreeId;
use lockgate_core::message::owed::doubt;
use lockgate_core::writes::Author;

use crate::Engine;

/// How many of its own failures are remembered of a piece of work.
const FAILURES: usize = 100;

/// The paths that have changed since a tree, by who changed them.
#[derive(Default)]
pub(crate) struct Authors {
    /// This conversation wrote them, even if somebody has saved them since.
    pub own: Vec<String>,
    /// Somebody else saved them last, and one of this conversation's commands may have written them before.
    pub doubtful: Vec<String>,
    pub other_conversations: Vec<String>,
    /// By a person, or brought in by git.
    pub others: Vec<String>,
}

impl Authors {
    pub fn not_own(&self) -> Vec<String> {
        [&self.doubtful[..], &self.others, &self.other_conversations].concat()
    }
}

/// A change whose failure is to be attributed.
pub(crate) struct Change<'a> {
    pub base: &'a TreeId,
    /// When `base` was taken, by the clock that dates files.
    pub since: i64,
    pub authors: &'a Authors,
}

/// Whose failure it is.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Attribution {
    Own,
    /// The agent caused it in a turn that has ended, and the person knows.
    OwnEarlier,
    /// It may have been there before. Finding out takes another run of the check.
    Untried,
    /// It cannot be found out, for this reason.
    Unsure(String),
    /// It comes of files that somebody else saved last, and that the agent may have written before.
    Shared,
    /// The agent changed nothing that the check judges.
    Others,
    /// The same tests fail for the same cause without the agent's change.
    Old,
}

/// Whether a first failure is put to the agent before a second run of the check is spent on it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SecondRun {
    Later,
    Now,
}

impl Engine<'_> {
    /// Who changed each path since `base`. A file that seems older than the time `since` was moved, and cannot be dated.
    pub(crate) fn authors(&self, base: &TreeId, since: i64) -> Result<Authors> {
        let changed = self.facts.changed(base)?;
        let mut authors = Authors { others: self.facts.changed_with_upstream(base)?, ..Authors::default() };
        let not_upstream: HashSet<&String> = changed.iter().collect();
        authors.others.retain(|path| !not_upstream.contains(path));
        let others = if changed.is_empty() { Vec::new() } else { self.facts.other_writers() };
        let writes = &self.turn.writes;
        let is_datable = |time: &i64| *time >= since && self.checking_since.is_none_or(|checking| *time < checking);
        for path in changed {
            let last_written = self.facts.written_at(&path).filter(is_datable);
            let list = match last_written.map(|time| (writes.author(&path, time, &others), time)) {
                None | Some((Author::ThisConversation, _)) => &mut authors.own,
                Some(_) if writes.has_edited(&path, since) => &mut authors.own,
                Some((Author::AnotherConversation, _)) => &mut authors.other_conversations,
                Some((Author::SomeoneElse, time)) if writes.ran_a_command(since..time) => &mut authors.doubtful,
                Some((Author::SomeoneElse, _)) => &mut authors.others,
            };
            list.push(path);
        }
        Ok(authors)
    }

    /// The paths that this conversation has changed in this turn.
    pub(crate) fn turn_changes(&self) -> Result<Vec<String>> {
        let Some(baseline) = &self.turn.baseline else { return Ok(Vec::new()) };
        Ok(self.authors(baseline, self.turn.baseline_at)?.own)
    }

    /// Whose failure `result` is. What is found out is remembered.
    pub(crate) fn attribute(
        &mut self,
        result: &CheckResult,
        change: &Change,
        second_run: SecondRun,
    ) -> Result<Attribution> {
        let tags = result.tags();
        if let Some(owed) = self.owed_here().find(|owed| owed.failures.iter().any(|failure| tags.contains(failure))) {
            return Ok(if owed.why.is_some() { Attribution::OwnEarlier } else { Attribution::Own });
        }
        let policy = self.facts.policy()?;
        let Some(check) = policy.config.checks.iter().find(|check| check.name == result.name) else {
            return Ok(Attribution::Own);
        };
        let check = &check.on(result.part.clone());
        if self.is_excused(result)? {
            // A part says nothing of the old failures outside it.
            if result.part.is_none() {
                self.remember_as_old(result, None);
            }
            return Ok(Attribution::Old);
        }
        let is_judged = |paths: &[String]| paths.iter().any(|path| policy.config.calls_for(check, path));
        let Authors { own, doubtful, .. } = change.authors;
        if !is_judged(own) && !is_judged(doubtful) {
            return Ok(Attribution::Others);
        }
        let may_wait = second_run == SecondRun::Later
            && !is_judged(&change.authors.not_own())
            && !result.is_told(check, &self.lane().failing);
        let effort = if may_wait { Effort::Look } else { Effort::Run };
        let attribution = match self.compare(check, result, change, &[&own[..], doubtful].concat(), effort)? {
            Attribution::Own if is_judged(doubtful) && !is_judged(own) => Attribution::Shared,
            Attribution::Own if is_judged(doubtful) => match self.compare(check, result, change, own, effort)? {
                Attribution::Old => Attribution::Shared,
                other => other,
            },
            other => other,
        };
        self.remember(&attribution, result);
        Ok(attribution)
    }

    /// Sets `result` beside the result of `check` with `paths` as they were before `change`.
    fn compare(
        &self,
        check: &Check,
        result: &CheckResult,
        change: &Change,
        paths: &[String],
        effort: Effort,
    ) -> Result<Attribution> {
        if result.exit != Exit::Failed {
            return Ok(Attribution::Own);
        }
        let undoing = Undoing { base: change.base, since: change.since, paths };
        let mut attribution = Attribution::Untried;
        // What is on record may have failed for a cause that has gone since.
        for effort in [Effort::Look, effort] {
            attribution = match self.facts.check_without(check, &undoing, effort)? {
                Before::NotRun => Attribution::Untried,
                Before::Unknowable(why) => Attribution::Unsure(why),
                Before::Ran(before) => match result.likeness_to(&before, check) {
                    Likeness::Same => return Ok(Attribution::Old),
                    Likeness::New => return Ok(Attribution::Own),
                    _ if !effort.runs() => Attribution::Untried,
                    Likeness::OtherCause => Attribution::Unsure(doubt::OTHER_CAUSE.into()),
                    Likeness::Incomplete(gap) => Attribution::Unsure(doubt::incomplete(gap)),
                },
            };
        }
        Ok(attribution)
    }

    fn remember(&mut self, attribution: &Attribution, result: &CheckResult) {
        let debtor = self.debtor();
        // Another conversation that has work owed here may yet have caused it.
        let is_alone =
            self.owed_here().all(|owed| Some(&owed.debtor) == debtor.as_ref() || owed.debtor.branch.is_some());
        match (attribution, debtor) {
            (Attribution::Old, _) if is_alone => self.remember_as_old(result, Some(self.scene.now)),
            (Attribution::Own, Some(debtor)) => {
                let lane = self.lane();
                let old = lane.old.get(&result.name).map_or(&[][..], |old| &old.failed);
                let is_new =
                    |tag: &String| !lane.waived.contains(tag) && old.iter().all(|test| result.tag(test) != *tag);
                let new = result.tags().into_iter().filter(is_new).take(FAILURES).collect();
                self.update_owed(&debtor, |owed| owed.failures = new);
            }
            _ => {}
        }
        // It is then not put to the agent a second time.
        if matches!(attribution, Attribution::Old) {
            self.change_lane(|lane| lane.failing = result.tags());
        }
    }

    /// Keeps `result` as the old failure of its check, shown to be so `at` that time. With none, it narrows the one that
    /// is kept: a test that has passed since is old no more.
    fn remember_as_old(&mut self, result: &CheckResult, at: Option<jiff::Timestamp>) {
        self.change_lane(|lane| {
            if let Some(at) = at.or(lane.old.get(&result.name).map(|old| old.at)) {
                lane.old.insert(result.name.clone(), OldFailure::of(result, at));
            }
        });
    }

    /// Whether all of this failure was waived, or was lately shown to be old.
    pub(crate) fn is_excused(&self, result: &CheckResult) -> Result<bool> {
        let policy = self.facts.policy()?;
        let lane = self.lane();
        let is_waived = |check: &Check| check.name == result.name && result.is_told(check, &lane.waived);
        let is_old = lane.old.get(&result.name).is_some_and(|old| old.covers(result, self.scene.now));
        Ok(is_old || policy.config.checks.iter().any(is_waived))
    }
}
