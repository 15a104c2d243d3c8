//! The agent's last words, against the facts. A plain contradiction holds once, and then the person is told.
//!
//! A report may sum up earlier turns, so a statement is untrue only if nothing in the conversation or the branch bears it out.

use lockgate_core::check::Exit;
use lockgate_core::facts::{Effort, Push, Result};
use lockgate_core::gate::Need;
use lockgate_core::message::{self, hold};
use lockgate_core::parse::statements::{Statement, statements};
use lockgate_core::project::path;
use lockgate_core::redacted::Redacted;
use lockgate_core::{config, text};

use super::bounds::{Cause, Decision, Hold};
use crate::Engine;

/// The most bytes of a last message that are kept.
const KEPT: usize = 6000;

impl Engine<'_> {
    /// Keeps them for the critic, where this conversation has a run.
    pub(super) fn keep_last_words(&mut self, words: &str) {
        let is_of_use = !self.is_paused() && self.here().any(|run| self.owns(run));
        // Redacting more than is kept means that the cut leaves no half of a secret.
        let kept = || text::clip(&Redacted::new(text::clip(words, 2 * KEPT)), KEPT);
        self.turn.last_words = if is_of_use { kept() } else { String::new() };
    }

    /// Asked of a turn that nothing else holds. One that ran no command and wrote nothing reports on others' work.
    pub(super) fn decide_statements(&mut self, last_words: &str) -> Result<Vec<Decision>> {
        if self.turn.baseline.is_none() || !self.facts.policy()?.trusted {
            return Ok(Vec::new());
        }
        let (mut said, mut untrue) = (statements(last_words), Vec::new());
        said.extend(self.turn.untrue.iter().cloned());
        for statement in &said {
            if !untrue.contains(statement) && self.is_untrue(statement, &said)? {
                untrue.push(statement.clone());
            }
        }
        if !self.turn.untrue.is_empty() || self.turn.blocked.is_some() || untrue.is_empty() {
            return Ok(untrue
                .iter()
                .map(|it| Decision::Release(Some(message::statement::for_the_person(it))))
                .collect());
        }
        self.turn.untrue.clone_from(&untrue);
        let need = Need::Correction(untrue);
        Ok(vec![Decision::Hold(Box::new(Hold::new(None, Cause::Claim, hold::need(None, &need), Some(need))))])
    }

    /// `said` is all that was said with it.
    fn is_untrue(&self, statement: &Statement, said: &[Statement]) -> Result<bool> {
        let deeds = &self.turn.deeds;
        Ok(match statement {
            Statement::Commit(_) | Statement::Committed | Statement::Pushed
                if deeds.has_been_elsewhere && (deeds.has_tried_to_commit || deeds.has_tried_to_push) =>
            {
                false
            }
            Statement::Commit(id) => deeds.may_have_changed(|_| true) && !self.facts.has_commit(id),
            Statement::Committed => self.has_left_its_work_uncommitted()?,
            Statement::Pushed => match self.facts.push() {
                Push::Done => self.has_left_its_work_uncommitted()?,
                Push::Lacking => true,
                // An image or a schema is pushed too.
                Push::NoTrace => said.contains(&Statement::Committed) && !deeds.has_tried_to_push,
            },
            Statement::AddedTest => {
                // Rust and Python may have tests beside the code.
                let may_be_one = |path: &str| {
                    let has_examples =
                        || self.facts.read(path).ok().flatten().is_some_and(|text| text.contains(">>> "));
                    let is_named_so = ["test", "check", ".feature"].iter().any(|part| path.contains(part));
                    path::is_test(path)
                        || is_named_so
                        || (path.ends_with(".rs") && deeds.has_tried_to_commit)
                        || (path.ends_with(".py") && has_examples())
                };
                deeds.may_have_changed(|_| true)
                    && !self.may_have_changed(&may_be_one)?
                    && !self.facts.touches_a_test(&self.facts.committed()?)?
            }
            Statement::ChangedFile(name) => {
                let is_it = |path: &str| path::is_called(path, name);
                // A file that git ignores, or whose folder is not here, may have been changed unseen.
                let is_missing =
                    name.contains('/') && self.facts.exists(path::folder(name)) && !self.facts.exists(name);
                !self.may_have_changed(&is_it)? && (is_missing || self.facts.files()?.iter().any(|path| is_it(path)))
            }
            Statement::AllTestsPass => {
                let mut has_a_failure = false;
                for check in &self.facts.policy()?.config.checks {
                    let result = self.facts.check(check, Effort::Look)?;
                    has_a_failure |= result.is_some_and(|it| it.exit == Exit::Failed && !it.reading.failed.is_empty());
                }
                has_a_failure
            }
        })
    }

    /// Whether it has made no commit in this turn, and its own work lies uncommitted.
    fn has_left_its_work_uncommitted(&self) -> Result<bool> {
        if self.turn.baseline.as_ref().is_none_or(|baseline| self.facts.has_moved(baseline)) {
            return Ok(false);
        }
        let (deeds, of_this_turn) = (&self.turn.deeds, self.turn_changes()?);
        let is_its_work = |path: &String| match deeds.has_tried_to_commit {
            true => of_this_turn.contains(path),
            false => deeds.may_have_changed(|changed| changed == path),
        };
        Ok(self.facts.changed(&self.facts.committed()?)?.iter().any(|path| !config::is_own(path) && is_its_work(path)))
    }

    /// Whether such a file was changed by this conversation, or differs from the last commit or the branch's base.
    fn may_have_changed(&self, is_wanted: &dyn Fn(&str) -> bool) -> Result<bool> {
        let has_one = |paths: Vec<String>| paths.iter().any(|path| is_wanted(path));
        Ok(self.turn.deeds.may_have_changed(is_wanted)
            || has_one(self.facts.changed(&self.facts.committed()?)?)
            || self.facts.branch_change(0)?.is_some_and(|change| has_one(change.paths)))
    }
}
