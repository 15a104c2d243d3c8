//! What a run changed, as a reader of its pull request wants it: the goal, the tasks and the files.

use lockgate_core::facts::Facts;
use lockgate_core::parse::outline;
use lockgate_core::parse::tasks::{Mark, Task};
use lockgate_core::proof::Standing;
use lockgate_core::run::{Occasion, Run};
use lockgate_core::{config, message};

use super::prose::Prose;
use crate::world::World;

pub struct Change {
    pub goal: Prose,
    /// The tasks that are done or open: whether each is done, its text, and its proof.
    pub tasks: Vec<(bool, Prose, Prose)>,
    /// How many tasks the proof speaks of.
    pub claims: usize,
    pub files: Vec<Prose>,
    /// The tests of the base that no longer hold.
    pub withdrawn: Vec<Prose>,
    /// What the critic found, and passed all the same.
    pub remarks: Vec<Prose>,
}

/// The goal as the run's documents state it.
pub fn goal(world: &World, run: &Run) -> Option<String> {
    let documents = run.slice().into_iter().chain(&run.start.spec).chain(&run.start.source);
    let texts: Vec<String> = documents.filter_map(|path| world.read(path).ok().flatten()).collect();
    texts.iter().find_map(|text| outline::goal(text)).or_else(|| texts.iter().find_map(|text| outline::title(text)))
}

/// The first prompt that led to the run. It is the person's own, so it goes into no report.
pub fn request(run: &Run) -> Option<String> {
    run.words.iter().find(|words| words.occasion == Occasion::Request).map(|words| words.text.clone())
}

impl Change {
    pub fn of(world: &World, run: &Run, tasks: &[Task], has_ended: bool) -> Self {
        let proof = run.proof.as_ref().map(|proved| &proved.proof);
        let task = |task: &Task| {
            let mut claims = proof.iter().flat_map(|proof| &proof.tasks).filter(|_| task.mark == Mark::Done);
            let Some(claim) = claims.find(|it| it.text == task.text) else {
                return (task.mark == Mark::Done, (&task.text).into(), Prose::default());
            };
            let (tests, why) = (claim.tests.join("`, `"), claim.reason.as_deref().unwrap_or_default());
            let how = match claim.standing() {
                Standing::SeenWorking => format!("seen working, in `{}`", claim.seen.join("`, `")),
                Standing::Tested => format!("tested by `{tests}`"),
                Standing::Changed => format!("changed `{tests}`"),
                Standing::Declared => format!("declared unproved: {why}"),
                Standing::NotProved if why.is_empty() => "not proved".into(),
                Standing::NotProved => format!("not proved: {why}"),
            };
            (true, (&claim.text).into(), how.into())
        };
        let is_here = !run.is_pipeline() && run.worktree == world.repo.worktree();
        let mut files = run.files.clone();
        if is_here && (!has_ended || files.is_empty()) {
            files.extend(
                world.changed(&run.start.base).unwrap_or_default().into_iter().filter(|path| !config::is_own(path)),
            );
            files.sort();
            files.dedup();
        }
        Self {
            goal: goal(world, run).filter(|_| !run.is_pipeline()).unwrap_or_default().into(),
            tasks: tasks.iter().filter(|task| matches!(task.mark, Mark::Done | Mark::Open)).map(task).collect(),
            claims: proof.map_or(0, |proof| proof.tasks.len()),
            files: files.iter().map(|path| format!("`{path}`").into()).collect(),
            withdrawn: proof.iter().flat_map(|proof| &proof.withdrawn).map(|test| format!("`{test}`").into()).collect(),
            remarks: message::critics_remarks(run).iter().map(Prose::from).collect(),
        }
    }
}
