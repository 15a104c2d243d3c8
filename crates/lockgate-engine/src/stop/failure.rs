//! The words for a failing check, once it is known whose it is.

use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::facts::Result;
use lockgate_core::gate::Need;
use lockgate_core::message::{hold, owed};
use lockgate_core::parse::asked;
use lockgate_core::project::path;
use lockgate_core::run::Run;

use super::policy::Purpose;
use crate::Engine;
use crate::attribution::{Attribution, Authors};

impl Engine<'_> {
    /// What `request` makes of this failure, or `otherwise`. Its words can add a hold, or turn one into a line.
    pub(super) fn purpose(&self, result: &CheckResult, request: &str, otherwise: Purpose) -> Result<Purpose> {
        if otherwise == Purpose::SmallEdit && result.exit == Exit::Failed && asked::for_a_failing_test(request) {
            let policy = self.facts.policy()?;
            let changed = self.turn_changes()?;
            if !changed.is_empty() && changed.iter().all(|it| path::is_test(it) || !policy.config.is_code(it)) {
                return Ok(Purpose::RedStep);
            }
        }
        let is_asked =
            [&result.reading.failed, &test_names(result)].iter().any(|it| asked::to_fix(request, &result.name, it));
        Ok(if is_asked { Purpose::Mending } else { otherwise })
    }

    /// For the person.
    pub(super) fn tell_of_failure(result: &CheckResult, attribution: &Attribution, authors: &Authors) -> String {
        match attribution {
            Attribution::Own | Attribution::OwnEarlier | Attribution::Untried => owed::failure(result),
            Attribution::Unsure(why) => owed::cannot_tell(result, why),
            Attribution::Shared => owed::shared(result, &authors.doubtful),
            Attribution::Others | Attribution::Old => {
                let mut others = authors.not_own();
                // lockgate itself writes a run's documents.
                others.retain(|path| !lockgate_core::config::is_own(path));
                owed::not_the_agents(result, &others)
            }
        }
    }

    /// For the agent.
    pub(super) fn hold_for_failure(
        run: Option<&Run>,
        result: &CheckResult,
        attribution: &Attribution,
        purpose: Purpose,
    ) -> String {
        match (attribution, purpose) {
            (Attribution::Untried, Purpose::SmallEdit | Purpose::Run) => owed::hold_for_unknown_origin(run, result),
            _ => hold::need(run, &Need::Check { result: Box::new(result.clone()) }),
        }
    }
}

/// The words of the output that look like tests' names, for a runner whose output is not understood.
fn test_names(result: &CheckResult) -> Vec<String> {
    if !result.reading.failed.is_empty() {
        return Vec::new();
    }
    let words = result.reading.excerpt.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_a_name = |word: &&str| word.len() > 5 && word.to_lowercase().starts_with("test") && *word != "testing";
    words.filter(is_a_name).map(String::from).collect()
}
