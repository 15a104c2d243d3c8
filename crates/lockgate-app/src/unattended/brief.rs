//! What a fresh conversation is told.

use anyhow::Result;
use lockgate_core::message::brief::data;
use lockgate_core::parse::tasks;
use lockgate_core::text::{self, clip};
use lockgate_core::unattended::Row;
use lockgate_system::platform::with_slashes;

use super::{Place, Runner, locked};

/// The most bytes of the spec. The agent can read the files for the rest.
const SPEC_BUDGET: usize = 24 * 1024;
/// How many of the earlier tasks are described, so that a brief does not grow with the list.
const EARLIER: usize = 8;

pub(super) const NOT_THE_AGENTS: &str = "`lockgate run` moves this run itself. Finish your task, tick it, and end your \
turn. If it cannot be done, mark it `- [~] task — reason`.";

const WAY_OF_WORKING: &str = "\
- Nobody is there to answer. Decide what you can, and do not wait for a reply.
- Leave your changes in this folder, uncommitted, and stay on this branch.
- Run commands in the foreground. Whatever still runs when you end your turn is stopped.
- Then lockgate runs the project's checks itself, and commits the work if they pass. Your own word counts for nothing.
- When a test fails, fix the cause. Skipped, deleted or weakened tests are found.
- End with a few lines on what whoever comes next should know.";

const PROOF: &str = "- End the ticked line with the test that shows it: `(proof: test_name)`. lockgate takes your change \
out of a copy, and that test must then fail. For docs or config, name the changed file. If no test can show it, write \
`(unproved: why)`, which the user sees. Each new function needs a test that checks its result.\n";

impl Runner<'_> {
    /// With `was_cut_off`, a conversation on this row ended before it was through.
    pub(super) fn brief(&self, row: &Row, place: &Place, was_cut_off: bool) -> Result<String> {
        let (plan, sitting) = (self.plan(), self.sitting);
        let list = &plan.list;
        let mut parts = vec![match (&row.asked, plan.items().into_iter().find(|item| item.id == row.id)) {
            (None, Some(item)) => {
                let under = if item.context.is_empty() {
                    String::new()
                } else {
                    format!(", under \"{}\"", item.context.join(" / "))
                };
                let proof = if sitting.config.proof.is_some() { PROOF } else { "" };
                format!(
                    "Do this one task, with its tests. It is line {} of {list}{under}.\n{}\n\n\
                     - Leave the other tasks alone: each gets a conversation of its own.\n\
                     - Once it really works, tick its box in {list} (`[x]`). Change nothing else in the list or the spec.\n\
                     {proof}- If it cannot be done, or needs no change, mark its box `[~]` and end the line with ` — ` and the reason.\n{WAY_OF_WORKING}",
                    item.line,
                    data("task", &format!("{}\n{}", item.text, item.detail)),
                )
            }
            (asked, _) => format!(
                "The tasks of {list} were built one by one. Deal with what is left:\n{}\n\n\
                 - In the list you may change the notes of ticked tasks, and nothing else.\n{WAY_OF_WORKING}",
                data("findings", asked.as_deref().unwrap_or(&row.text)),
            ),
        }];
        if !row.feedback.is_empty() {
            let tick = if row.asked.is_none() { "The task's box is open again.\n" } else { "" };
            parts.push(format!("## The last try failed\n{tick}{}", data("failure", &row.feedback)));
        }
        if (was_cut_off || !row.feedback.is_empty()) && self.has_work(place)? {
            let who = if was_cut_off { "A conversation that was cut off" } else { "An earlier try" };
            parts.push(format!("{who} left changes here, which `git diff HEAD` shows. Keep what is right."));
        } else if let Some(patch) = &row.patch {
            parts.push(format!(
                "The work of an earlier try is not here, but is kept in {}.",
                with_slashes(&sitting.folder.join(patch))
            ));
        }
        let left = locked(&self.journal).left.iter().rev().take(EARLIER).rev().cloned().collect::<Vec<_>>();
        if !left.is_empty() {
            parts.push(format!(
                "## What earlier tasks left\n`git log` has the rest.\n{}",
                data("earlier", &left.join("\n"))
            ));
        }
        for (path, bytes) in plan.documents.iter().filter(|(path, _)| *path != list) {
            let share = SPEC_BUDGET / (plan.documents.len() - 1);
            parts.push(format!("## {path}\n{}", data("spec", &clip(&text::decode(bytes), share))));
        }
        let domains = tasks::parse(&text::decode(&plan.documents[list])).domains;
        match sitting.call.library().and_then(|library| library.builder_context(&domains)) {
            Ok(rules) => parts.extend((!rules.trim().is_empty()).then(|| format!("## Rules\n{}", rules.trim()))),
            Err(error) => sitting.say(&format!("The rules are left out: {error:#}")),
        }
        Ok(parts.join("\n\n") + "\n")
    }
}
