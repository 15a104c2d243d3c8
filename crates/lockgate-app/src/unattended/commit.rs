//! A task's commit: its message, and whose fault it is when git refuses it.

use std::sync::atomic::Ordering;

use anyhow::Result;
use lockgate_core::run::State;
use lockgate_core::text;

use super::{Place, Sitting, halt, tail};

/// The columns of a subject, and of a line of the body. commitlint allows 100.
const WIDTH: usize = 72;

/// How a task's words go into a subject.
#[derive(Clone, Copy, PartialEq)]
enum Case {
    AsWritten,
    /// With a small first letter and no full stop, as commitlint's conventional rules ask.
    Conventional,
}

impl Sitting<'_> {
    /// Commits what is staged in `place` as the work on `task`. If a hook refuses the files, gives what it printed.
    /// What no agent can mend stops the run.
    pub(super) fn commit(&self, place: &Place, task: &str, proof: &str) -> Result<Option<String>> {
        let mut cases = [Case::AsWritten, Case::Conventional];
        if self.needs_conventional_subject.load(Ordering::Relaxed) {
            cases.reverse();
        }
        let mut refusal = String::new();
        for case in cases {
            let message = self.message(task, case, proof);
            let Some(said) = place.run_own(|| place.tree.commit(&message))? else {
                self.needs_conventional_subject.store(case == Case::Conventional, Ordering::Relaxed);
                return Ok(None);
            };
            self.ensure_signing()?;
            if !place.tree.was_refused_for(&message, &said)? {
                return Ok(Some(self.mask.redact(said)));
            }
            let subject = message.lines().next().unwrap_or_default();
            refusal = format!("the commit-msg hook refuses `{subject}`: {}", text::line(tail(&said, 400), 400));
        }
        let fix = "Set a subject that it takes, such as `commit = \"feat: {task}\"` under [run] in lockgate.toml";
        halt(State::Waiting, format!("{refusal}. {fix}"))
    }

    pub(super) fn ensure_signing(&self) -> Result<()> {
        let Some(said) = self.call.world()?.repo.signing_fault()? else { return Ok(()) };
        let fix = "Unlock the key for as long as the run will take";
        halt(State::Waiting, format!("git cannot sign a commit: {}. {fix}", text::line(&said, 300)))
    }

    fn message(&self, task: &str, case: Case, proof: &str) -> String {
        let name = self.request.name;
        let subject = subject(&self.config.run.commit, task, name, case);
        let short = text::line(&subject, WIDTH);
        let mut parts = vec![short.clone()];
        if short != subject {
            parts.push(textwrap::fill(&text::printable(task), WIDTH));
        }
        parts.push(textwrap::fill(&format!("Judged by lockgate: {proof}"), WIDTH));
        parts.push(format!("Lockgate-Run: {name}\n"));
        self.without_secrets(parts.join("\n\n"))
    }
}

/// `template` filled in. Braces in the task's own words stay as they are.
fn subject(template: &str, task: &str, run: &str, case: Case) -> String {
    let words = match case {
        Case::AsWritten => task.to_owned(),
        Case::Conventional => {
            let mut letters = task.trim_end_matches('.').chars();
            letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
        }
    };
    template.split("{task}").map(|part| part.replace("{run}", run)).collect::<Vec<_>>().join(&words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_keeps_its_braces_and_changes_only_its_case() {
        let task = "Édit GET /runs/{run}/{task}.";
        assert_eq!(subject("{run}: {task}", task, "a", Case::AsWritten), format!("a: {task}"));
        assert_eq!(subject("feat: {task}", task, "a", Case::Conventional), "feat: édit GET /runs/{run}/{task}");
    }
}
