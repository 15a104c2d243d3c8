//! Tasks marked `[P]`, side by side in worktrees of their own, and then merged and judged one by one.

use anyhow::Result;
use lockgate_core::unattended::{Notes, Standing};

use super::accept::Failure;
use super::job::Outcome;
use super::{Place, Runner, locked};

impl Runner<'_> {
    /// The worktree of this `number`, for the row `id`.
    pub(super) fn side_place(&self, id: &str, number: usize) -> Result<Place> {
        let row = self.row(id)?;
        let plan = self.plan();
        // One that is there keeps its files, which only its own commit tells from changes.
        let commit = match Place::existing(self.sitting, number)? {
            _ if row.standing == Standing::AtWork(number) => row.commit,
            Some(idle) if idle.tree.is_on_a_branch()? => idle.tree.head()?.0,
            _ => locked(&self.journal).commit.clone(),
        };
        let place = Place::open(self.sitting, number, &commit, &plan.paths())?;
        if row.standing == Standing::AtWork(number) {
            plan.keep_edits(self.sitting, &place)?;
        }
        Ok(place)
    }

    /// Works on each row in the worktree of its number. One that fails only after its merge has no outcome yet: it is
    /// open again, for a try on the merged work.
    pub(super) fn work_side_by_side(&self, rows: &[(String, usize)]) -> Result<Vec<Outcome>> {
        let places = rows.iter().map(|(id, number)| self.side_place(id, *number)).collect::<Result<Vec<_>>>()?;
        *locked(&self.granted) = places.iter().map(|place| (place.number, 0.0)).collect();
        let work = |id: &str, place: &Place| {
            let outcome = self.work(id, place);
            locked(&self.granted).remove(&place.number);
            outcome
        };
        let results: Vec<Result<Outcome>> = std::thread::scope(|scope| {
            let threads: Vec<_> =
                rows.iter().zip(&places).map(|((id, _), place)| scope.spawn(|| work(id, place))).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        let (mut outcomes, mut stop) = (Vec::new(), None);
        for (((id, _), place), result) in rows.iter().zip(&places).zip(results) {
            match result {
                Ok(Outcome::Ready { notes, last_words }) => {
                    outcomes.extend(self.merge(id, place, &notes, &last_words)?)
                }
                Ok(outcome) => outcomes.push(outcome),
                Err(error) => stop = stop.or(Some(error)),
            }
        }
        stop.map_or(Ok(outcomes), Err)
    }

    fn merge(&self, id: &str, place: &Place, notes: &Notes, last_words: &str) -> Result<Option<Outcome>> {
        let (apart, documents) = (self.row(id)?, self.plan().paths());
        let patch = place.tree.patch(&apart.commit, &documents)?;
        self.take_out(&apart, place)?;
        let has_loose_changes = self.has_work(&self.home)?;
        self.begin(id, &self.home)?;
        let row = self.row(id)?;
        let merged = if self.home.tree.apply(&patch) {
            self.home.follow_packages(self.sitting, &self.home.tree.staged()?)?;
            self.lay(&self.home, notes)?;
            self.accept(&row, notes, last_words)?
        } else {
            Err(Failure::new("it conflicts with a task that ran beside it", "Do it again on the work as it now is."))
        };
        let Err(failure) = merged else { return Ok(Some(Outcome::Committed)) };
        self.fail(&row, &Failure { why: format!("after the merge, {}", failure.why), ..failure })?;
        if has_loose_changes {
            self.take_out_loose(&self.home, &row.commit)?;
        }
        // Its patch is kept already, and has no conflict markers.
        self.home.tree.discard(&row.commit)?;
        self.take_out(&row, &self.home)?;
        Ok(None)
    }
}
