//! Whose change it is, and whose failure. The agent answers for its own changes alone.

use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::facts::{Effort, Result};
use lockgate_core::id::TreeId;
use lockgate_core::parse::asked;
use lockgate_core::project::path;
use lockgate_core::writes::Author;

use crate::Engine;

/// The paths that have changed since a tree, by who changed them.
#[derive(Default)]
pub(crate) struct Authors {
    pub own: Vec<String>,
    pub other_conversations: Vec<String>,
    /// By a person, or brought in by git.
    pub others: Vec<String>,
}

impl Authors {
    pub fn not_own(&self) -> Vec<String> {
        [&self.others[..], &self.other_conversations].concat()
    }
}

pub(crate) enum Blame {
    /// The agent caused it, or was asked to fix it.
    Agent,
    /// The agent caused it in a turn that has ended, and the person knows.
    AgentEarlier,
    /// It may have been there before. Finding out takes another run of the check.
    Unknown,
    /// The check fails in this way without the agent's change too.
    NotTheAgent,
    /// The person asked for a failing test.
    RedStep,
}

impl Engine<'_> {
    /// Who changed each path since `base`. A file that seems older than the time `since` was moved, and cannot be dated.
    pub(crate) fn authors(&self, base: &TreeId, since: i64) -> Result<Authors> {
        let (changed, mut authors) = (self.facts.changed(base)?, Authors::default());
        authors.others = self.facts.changed_with_upstream(base)?;
        let not_upstream: std::collections::HashSet<&String> = changed.iter().collect();
        authors.others.retain(|path| !not_upstream.contains(path));
        let others = if changed.is_empty() { Vec::new() } else { self.facts.other_writers() };
        for path in changed {
            let is_datable = |time: &i64| *time >= since && self.checking_since.is_none_or(|checking| *time < checking);
            match self
                .facts
                .written_at(&path)
                .filter(is_datable)
                .map(|time| self.turn.writes.author(&path, time, &others))
            {
                None | Some(Author::ThisConversation) => authors.own.push(path),
                Some(Author::AnotherConversation) => authors.other_conversations.push(path),
                Some(Author::SomeoneElse) => authors.others.push(path),
            }
        }
        Ok(authors)
    }

    /// The paths that this conversation has changed in this turn.
    pub(crate) fn turn_changes(&self) -> Result<Vec<String>> {
        let Some(baseline) = &self.turn.baseline else { return Ok(Vec::new()) };
        Ok(self.authors(baseline, self.turn.baseline_at)?.own)
    }

    /// Whose failure `result` is, in the change since `base`. `request` is what was asked for. With `may_defer`, a
    /// first failure is put to the agent before a second run of the check is spent on it.
    pub(crate) fn blame(
        &mut self,
        result: &CheckResult,
        base: &TreeId,
        authors: &Authors,
        request: &str,
        may_defer: bool,
    ) -> Result<Blame> {
        let policy = self.facts.policy()?;
        let Some(check) = policy.config.checks.iter().find(|check| check.name == result.name) else {
            return Ok(Blame::Agent);
        };
        let (tags, lane) = (result.tags(), self.lane());
        let is_asked = asked::to_fix(request, &check.name, &result.reading.failed)
            || asked::to_fix(request, &check.name, &test_names(result));
        let own: Vec<String> =
            authors.own.iter().filter(|path| policy.config.calls_for(check, path)).cloned().collect();
        let caused_by = self.owed_here().find(|owed| owed.failures.iter().any(|failure| tags.contains(failure)));
        let was_let_through = caused_by.map(|owed| owed.why.is_some());
        let this_turn = self.turn_changes()?;
        let only_tests = this_turn.iter().filter(|path| policy.config.is_code(path)).all(|path| path::is_test(path));
        let is_red_step =
            only_tests && !this_turn.is_empty() && result.exit == Exit::Failed && asked::for_a_failing_test(request);
        if let Some(was_let_through) = was_let_through {
            return Ok(if is_red_step {
                Blame::RedStep
            } else if was_let_through && !is_asked {
                Blame::AgentEarlier
            } else {
                Blame::Agent
            });
        }
        let not_the_agents = if is_asked && !own.is_empty() { Blame::Agent } else { Blame::NotTheAgent };
        if own.is_empty() || result.is_told(check, &lane.already_reported) {
            return Ok(not_the_agents);
        }
        let mut before = None;
        if result.exit == Exit::Failed {
            before = self.facts.check_without(check, base, &authors.own, Effort::Look)?;
            let has_company = authors.not_own().iter().any(|path| policy.config.calls_for(check, path));
            if before.is_none() && !is_red_step {
                if may_defer && !has_company && !result.is_told(check, &lane.failing) {
                    return Ok(if is_asked { Blame::Agent } else { Blame::Unknown });
                }
                before = self.facts.check_without(check, base, &authors.own, Effort::Run)?;
            }
        }
        let old = before.filter(|before| before.exit == Exit::Failed).map(|before| before.tags()).unwrap_or_default();
        if result.is_told(check, &old) {
            // It is old to this conversation. Another that has work owed here may yet have caused it.
            let is_old_to_all = self
                .owed_here()
                .all(|owed| Some(&owed.debtor) == self.debtor().as_ref() || owed.debtor.branch.is_some());
            self.change_lane(
                |lane| if is_old_to_all { lane.already_reported.extend(tags) } else { lane.failing = tags },
            );
            return Ok(not_the_agents);
        }
        if let Some(debtor) = self.debtor() {
            let new = tags.into_iter().filter(|tag| !old.contains(tag) && !lane.already_reported.contains(tag));
            self.update_owed(&debtor, |owed| owed.failures = new.take(FAILURES).collect());
        }
        Ok(if is_red_step { Blame::RedStep } else { Blame::Agent })
    }
}

/// How many of its own failures are remembered of a piece of work.
const FAILURES: usize = 100;

/// The words of the output that look like tests' names, for a runner whose output is not understood.
fn test_names(result: &CheckResult) -> Vec<String> {
    let words = result.reading.excerpt.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_name = |word: &&str| {
        result.reading.failed.is_empty()
            && word.len() > 5
            && word.to_lowercase().starts_with("test")
            && *word != "testing"
    };
    words.filter(is_name).map(String::from).collect()
}
