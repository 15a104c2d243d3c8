//! What a gate is asked about.

use crate::board::Board;
use crate::id::TreeId;
use crate::proof::notes::Claim;
use crate::run::{Pinned, Run, ScanState, Waiver};

/// A change, with what was agreed about it. The configuration in force comes with the facts.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The tree that the change is measured from.
    pub base: &'a TreeId,
    /// The path of its task list.
    pub task_list: Option<&'a str>,
    /// The tasks as they were agreed.
    pub agreed: Option<&'a Pinned>,
    pub waivers: &'a [Waiver],
    /// The checks that are not asked, since their failure has been dealt with.
    pub passed_over: &'a [String],
    /// The ticked tasks to prove, where they are not just those of `task_list`.
    pub claims: Option<&'a [Claim]>,
    /// What the scan remembers of it.
    pub scan: &'a ScanState,
    pub work: Work<'a>,
}

/// Whose change it is. `docs/architecture.md` has the table of what that changes.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    Run {
        run: &'a Run,
        board: &'a Board,
    },
    /// Small work with no run: the quick lane.
    Turn,
    /// A branch against its base, with no ledger: `verify`.
    Branch,
}

impl<'a> Subject<'a> {
    pub fn of_run(run: &'a Run, board: &'a Board) -> Self {
        Self {
            base: &run.start.base,
            task_list: Some(&run.start.tasks),
            agreed: run.pinned.as_ref(),
            waivers: &run.waivers,
            passed_over: &[],
            claims: None,
            scan: &run.scan,
            work: Work::Run { run, board },
        }
    }

    /// A change with no task list and no waiver.
    pub fn bare(work: Work<'a>, base: &'a TreeId, scan: &'a ScanState) -> Self {
        Self { base, task_list: None, agreed: None, waivers: &[], passed_over: &[], claims: None, scan, work }
    }

    /// Whether `name`, a gate's kind or a check, is waived in `step`.
    pub fn waives(&self, name: &str, step: usize) -> bool {
        self.waivers.iter().any(|waiver| waiver.covers(name, step))
    }
}
