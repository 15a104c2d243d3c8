//! Which handover a conversation resumes from, and what it is told of it.

use std::fmt;

use super::Age;
use super::note::{Checkpoint, Handover, Header};
use crate::text;

/// The next action of a handover that leaves nothing to do.
pub const NOTHING_OPEN: &str = "Nothing was left open.";

/// How the repository has moved since a note was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Divergence {
    /// Another branch.
    DifferentContext,
    /// The same commit.
    Exact,
    /// Its commit is an ancestor of HEAD.
    Advanced,
    Diverged,
}

impl Divergence {
    /// `is_ancestor` says whether a commit is an ancestor of HEAD. It is asked only when the answer matters.
    pub fn of(
        header: &Header,
        branch: Option<&str>,
        head: Option<&str>,
        is_ancestor: impl FnOnce(&str) -> bool,
    ) -> Self {
        match header.head.as_deref() {
            _ if header.branch.as_deref() != branch => Self::DifferentContext,
            then if then == head => Self::Exact,
            then if then.is_none_or(is_ancestor) => Self::Advanced,
            _ => Self::Diverged,
        }
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::DifferentContext => "different_context: another branch",
            Self::Exact => "exact: same commit",
            Self::Advanced => "advanced: commits since",
            Self::Diverged => "diverged: history rewritten since",
        })
    }
}

/// The handover to resume from: the newest of this worktree and branch, else of this branch. Idle ones are passed
/// over. A detached HEAD is no branch that two worktrees share.
pub fn choose(
    newest_first: impl IntoIterator<Item = Handover>,
    worktree: &str,
    branch: Option<&str>,
) -> Option<Handover> {
    let mut elsewhere = None;
    for handover in newest_first.into_iter().filter(|it| !it.header.idle && it.header.branch.as_deref() == branch) {
        if handover.header.worktree == worktree {
            return Some(handover);
        }
        elsewhere = elsewhere.or(branch.map(|_| handover));
    }
    elsewhere
}

/// What a new conversation is told of `handover`, in at most `budget` bytes; nothing when it leaves nothing to resume.
///
/// `run_is_briefed` says that the run which it left open is still open, and that the briefing has it already, fresh
/// from the ledger. Only the handover's age and the agent's own words are news then.
pub fn briefing(
    handover: &Handover,
    age: Age,
    divergence: Divergence,
    run_is_briefed: bool,
    budget: usize,
) -> Option<String> {
    let Handover { header, sections } = handover;
    let is_spent = match header.run {
        Some(_) => !run_is_briefed,
        // Uncommitted changes are no news once there is a commit.
        None => !header.by_agent && (sections.next_action == NOTHING_OPEN || divergence != Divergence::Exact),
    };
    if is_spent {
        return None;
    }
    let label = if run_is_briefed { "Last handover" } else { "lockgate: the last conversation left a handover" };
    let mut told = format!("{label} ({}, written {age}; {divergence}).", age.band);
    if run_is_briefed && !header.by_agent {
        return Some(told).filter(|told| told.len() <= budget);
    }
    let next =
        if age.is_stale() { "withheld as stale; ask the user before you carry on." } else { &sections.next_action };
    let end = "\nCarry on only if the user asks. In full: `lockgate handover show`.";
    let labels = "\nObjective: \nState: \nNext: ".len();
    let Some(room) = budget.checked_sub(told.len() + labels + end.len()).filter(|room| *room >= 180) else {
        return Some(format!("{told} Read it: `lockgate handover show`.")).filter(|told| told.len() <= budget);
    };
    let (objective, next) = (text::line(&sections.objective, room / 4), text::line(next, room / 3));
    let state = text::line(&sections.state, room - objective.len() - next.len());
    told.extend(["\nObjective: ", &objective, "\nState: ", &state, "\nNext: ", &next, end]);
    Some(told)
}

/// The agent's own checkpoint, given back to it after compaction, in at most `budget` bytes.
pub fn reminder(checkpoint: &Checkpoint, age: Age, budget: usize) -> Option<String> {
    (!age.is_stale() && budget >= 100)
        .then(|| text::clip(&format!("lockgate: your checkpoint, written {age}:\n{}", checkpoint.body), budget))
}

#[cfg(test)]
mod tests {
    use super::Divergence::{Advanced, DifferentContext, Diverged, Exact};
    use super::*;
    use crate::config::Freshness;
    use crate::continuity::{minute, note::example};

    fn age(minutes: i64) -> Age {
        Age::of(minute(0), minute(minutes), Freshness::default())
    }

    fn with(change: impl FnOnce(&mut Handover)) -> Handover {
        let mut handover = example();
        change(&mut handover);
        handover
    }

    #[test]
    fn divergence_follows_branch_and_history() {
        for (branch, head, is_ancestor, expected) in [
            ("fix", "1a2b3c4d5e6f", true, DifferentContext),
            ("main", "1a2b3c4d5e6f", true, Exact),
            ("main", "ffff", true, Advanced),
            ("main", "ffff", false, Diverged),
        ] {
            assert_eq!(Divergence::of(&example().header, Some(branch), Some(head), |_| is_ancestor), expected);
        }
    }

    #[test]
    fn this_worktree_comes_before_this_branch() {
        let all = [
            with(|it| it.header.idle = true),
            with(|it| it.header.branch = None),
            with(|it| it.header.worktree = "/new".into()),
            with(|it| it.header.worktree = "/old".into()),
            example(),
        ];
        for (worktree, branch, expected) in [
            ("/src/shop", Some("main"), Some(4)),
            ("/third", Some("main"), Some(2)),
            ("/src/shop", None, Some(1)),
            ("/third", None, None),
            ("/src/shop", Some("fix"), None),
        ] {
            assert_eq!(choose(all.clone(), worktree, branch).as_ref(), expected.map(|at: usize| &all[at]));
        }
    }

    #[test]
    fn the_briefing_says_how_far_to_trust_it() {
        let of_run = with(|it| (it.header.run, it.header.by_agent) = (Some("refunds".into()), false));
        let told = [
            briefing(&example(), age(5), Exact, false, 1500),
            briefing(&example(), age(9000), Diverged, false, 1500),
            briefing(&example(), age(800), Advanced, false, 200),
            briefing(&of_run, age(9000), Exact, true, 1500),
            reminder(&Checkpoint { header: example().header, body: "Rounding is the trap.".into() }, age(5), 200),
        ];
        insta::assert_snapshot!(told.map(Option::unwrap).join("\n\n"));
    }

    #[test]
    fn with_nothing_to_resume_it_is_silent() {
        let composed = with(|it| it.header.by_agent = false);
        assert!(briefing(&composed, age(5), Exact, false, 1500).is_some());
        let settled = with(|it| (it.header.by_agent, it.sections.next_action) = (false, NOTHING_OPEN.into()));
        let run_has_ended = with(|it| it.header.run = Some("refunds".into()));
        for (handover, divergence) in [(composed, Advanced), (settled, Exact), (run_has_ended, Exact)] {
            assert_eq!(briefing(&handover, age(5), divergence, false, 1500), None);
        }
    }

    #[test]
    fn the_briefing_keeps_any_budget() {
        let long = "é ".repeat(2000);
        let handover = with(|it| {
            (it.sections.objective, it.sections.state, it.sections.next_action) = (long.clone(), long.clone(), long)
        });
        for budget in (0..1500).step_by(7) {
            assert!(briefing(&handover, age(5), Exact, false, budget).unwrap_or_default().len() <= budget);
        }
    }
}
