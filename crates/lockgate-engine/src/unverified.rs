//! What a run's plan says to verify, and nobody was seen to do.

use lockgate_core::deeds;
use lockgate_core::facts::Result;
use lockgate_core::gate::documents;
use lockgate_core::parse::outline;
use lockgate_core::project::{path, shell};
use lockgate_core::run::Run;
use lockgate_core::text;

use crate::Engine;

/// An item that begins as one of these and has one of those asks for what the checks do.
const RUNS: &[&str] = &["run", "all", "the", "existing", "unit", "tests", "make", "ensure"];
const CHECKS: &[&str] = &["tests", "suite", "lint", "linter", "typecheck", "checks"];

impl Engine<'_> {
    pub(crate) fn unverified(&self, run: &Run) -> Result<Vec<String>> {
        let policy = self.facts.policy()?;
        let of_checks: Vec<_> = policy.config.checks.iter().flat_map(|check| shell::commands(&check.run)).collect();
        let is_done = |command: &shell::Simple| {
            self.turn.deeds.has_run(command) || of_checks.iter().any(|check| deeds::covers(check, command))
        };
        let was_seen = |item: &String| {
            let code = item.split('`').skip(1).step_by(2).filter(|code| path::named_file(code).is_none());
            let commands: Vec<_> = code.flat_map(shell::commands).collect();
            let words = text::words_of_a_name(item);
            let is_any = |word: &String, all: &[&str]| all.contains(&word.as_str());
            let asks_for_the_checks =
                words.first().is_some_and(|it| is_any(it, RUNS)) && words.iter().any(|it| is_any(it, CHECKS));
            // Besides its command, an item may have what that is to print.
            commands.first().map_or(asks_for_the_checks && !of_checks.is_empty(), |_| {
                commands.iter().find(|it| !it.is("cd")).is_none_or(is_done)
            })
        };
        let mut items = Vec::new();
        for path in &run.start.spec {
            items.extend(outline::to_verify(&documents::read(path, self.facts)?.unwrap_or_default()));
        }
        items.retain(|item| !was_seen(item));
        Ok(items)
    }
}
