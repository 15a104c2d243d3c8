//! A run's summary for a pull request. It names no path of this machine and quotes no check's output.

use std::collections::BTreeMap;

use lockgate_core::text::count;

use super::RunReport;
use super::change::Change;
use super::prose::Prose;
use super::run::gates_met;

/// The most items of one list. A forge limits a body's length.
const ITEMS: usize = 40;

impl RunReport {
    /// The change first, and then the evidence.
    pub fn markdown(&self) -> String {
        let mut blocks = vec![format!("## {}", self.name.markdown())];
        blocks.extend(self.change_blocks());
        blocks.push("### Evidence".into());
        blocks.extend(self.evidence_blocks());
        blocks.join("\n\n")
    }

    fn change_blocks(&self) -> impl Iterator<Item = String> {
        let Change { goal, tasks, files, withdrawn, remarks, .. } = &self.change;
        let task = |(is_done, text, proof): &(bool, Prose, Prose)| {
            let proof = if proof.is_empty() { String::new() } else { format!(" — {}", proof.markdown()) };
            format!("[{}] {}{proof}", if *is_done { 'x' } else { ' ' }, text.markdown())
        };
        let aside =
            (self.aside.iter())
                .map(|(what, subject, why)| format!("**{what}** {} — {}", subject.markdown(), why.markdown()))
                .chain(withdrawn.iter().map(|test| {
                    format!("**withdrawn** {} — its earlier version fails on this change", test.markdown())
                }));
        let blocks = [
            (!goal.is_empty()).then(|| goal.markdown()),
            list("Tasks", tasks.iter().map(task).collect()),
            self.seen.markdown(),
            list("Files", files.iter().map(Prose::markdown).collect()),
            list("Set aside", aside.collect()),
            list("The critic's remarks", remarks.iter().map(Prose::markdown).collect()),
        ];
        blocks.into_iter().flatten()
    }

    fn evidence_blocks(&self) -> Vec<String> {
        // The approval of the merge is no gap in the work.
        let steps = &self.steps[..self.steps.len() - usize::from(self.awaits_merge)];
        let ((met, gates), (done, tasks)) = (gates_met(steps), self.tasks_done());
        let mut facts = vec![format!("{met} of {} met", count(gates, "gate"))];
        facts.extend((tasks > 0).then(|| format!("{done} of {} done", count(tasks, "task"))));
        let state = match &self.place {
            _ if self.awaits_merge => "**done**, and ready to merge".into(),
            Some(place) => format!("**{}** at {}", self.state.word, Prose::from(place).markdown()),
            None => format!("**{}**", self.state.word),
        };
        let mut blocks = vec![format!("{state}: {}.", facts.join(", "))];
        let mut table = vec!["| Step | Gate | Status | Evidence |\n|---|---|---|---|".to_owned()];
        for step in steps {
            for gate in &step.gates {
                let status = match gate.fresh {
                    Some(true) => "met, fresh".into(),
                    Some(false) => "met, **changed since**".into(),
                    None if gate.status.tone == "good" || gate.status.tone == "quiet" => gate.status.word.into(),
                    None => format!("**{}**", gate.status.word),
                };
                let step = Prose::from(&step.name).markdown();
                table.push(format!("| {step} | {} | {status} | {} |", gate.kind, gate.detail.markdown()));
            }
        }
        blocks.extend((gates > 0).then(|| table.join("\n")));
        blocks.extend(super::unattended::markdown(&self.work));
        let rest = self.proof.iter().skip(self.change.claims).filter(|(verdict, _)| verdict.word != "withdrawn");
        let rest = rest.map(|(verdict, what)| format!("**{}** {}", verdict.word, what.markdown()));
        blocks.extend(list("Proof", rest.collect()));
        let findings =
            self.findings.iter().map(|(standing, _, what)| format!("**{}** {}", standing.word, what.markdown()));
        blocks.extend(list("Findings of the scan", findings.collect()));
        let mut causes = BTreeMap::<&str, usize>::new();
        self.holds.iter().for_each(|hold| *causes.entry(&hold.cause).or_default() += hold.times);
        let causes: Vec<String> = causes.iter().map(|(cause, times)| format!("{cause} {times}")).collect();
        let held = match self.times_held() {
            0 => "The agent was never held.".into(),
            1 => format!("The agent was held once, for {}.", self.holds[0].cause),
            times => format!("The agent was held {} ({}).", count(times, "time"), causes.join(", ")),
        };
        blocks.push(format!("{held} From lockgate's ledger; workflow {}.", self.workflow.markdown()));
        blocks
    }
}

fn list(title: &str, items: Vec<String>) -> Option<String> {
    let rest = (items.len() > ITEMS).then(|| format!("and {} more", items.len() - ITEMS));
    let lines: String = items.iter().take(ITEMS).chain(&rest).map(|item| format!("\n- {item}")).collect();
    (!items.is_empty()).then(|| format!("### {title}\n{lines}"))
}
