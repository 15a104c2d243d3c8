//! What a run's plan says to verify, and nobody was seen to do.

use lockgate_core::deeds;
use lockgate_core::facts::Result;
use lockgate_core::gate::documents;
use lockgate_core::parse::outline;
use lockgate_core::project::{path, shell};
use lockgate_core::run::Run;
use lockgate_core::text;

use crate::Engine;

/// An item that begins as one of these and has one of those asks for what the checks do, unless it goes beyond them.
const RUNS: &[&str] = &["run", "all", "the", "existing", "unit", "tests", "make", "ensure"];
const CHECKS: &[&str] = &["tests", "suite", "lint", "linter", "typecheck", "checks"];
const BEYOND: &[&str] = &["e2e", "browser", "staging", "production", "manual", "manually", "hand", "real"];

impl Engine<'_> {
    pub(crate) fn unverified(&self, run: &Run) -> Result<Vec<String>> {
        let policy = self.facts.policy()?;
        let of_checks: Vec<_> = policy.config.checks.iter().flat_map(|check| shell::commands(&check.run)).collect();
        let is_done = |command: &shell::Simple| {
            self.turn.deeds.has_run(command) || of_checks.iter().any(|check| deeds::covers(check, command))
        };
        let was_seen = |item: &String| {
            // Later code in an item is what its command is to print.
            let command = item.split('`').skip(1).step_by(2).find(|code| path::named_file(code).is_none());
            let words = text::words_of_a_name(item);
            let is_any = |word: &String, all: &[&str]| all.contains(&word.as_str());
            let asks_for_the_checks = words.first().is_some_and(|it| is_any(it, RUNS))
                && words.iter().any(|it| is_any(it, CHECKS))
                && !words.iter().any(|it| is_any(it, BEYOND));
            match command {
                Some(line) => shell::commands(line).iter().all(|it| it.is("cd") || is_done(it)),
                None => asks_for_the_checks && !of_checks.is_empty(),
            }
        };
        let mut items = Vec::new();
        for path in &run.start.spec {
            items.extend(outline::to_verify(&documents::read(path, self.facts)?.unwrap_or_default()));
        }
        items.retain(|item| !was_seen(item));
        Ok(items)
    }
}
