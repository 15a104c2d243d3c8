//! A run's summary for a pull request. It names no path of this machine and quotes no check's output.

use std::collections::BTreeMap;

use lockgate_core::text::count;

use super::RunReport;
use super::prose::Prose;

/// The most items of one list. A forge limits a body's length.
const ITEMS: usize = 40;

impl RunReport {
    pub fn markdown(&self) -> String {
        let ((met, gates), (done, tasks)) = (self.gates_met(), self.tasks_done());
        let place = self.place.as_ref().map(|place| format!(" at {}", Prose::from(place).markdown()));
        let mut facts = vec![format!("{met} of {} met", count(gates, "gate"))];
        facts.extend((tasks > 0).then(|| format!("{done} of {} done", count(tasks, "task"))));
        let mut blocks = vec![
            format!("## {}", self.name.markdown()),
            format!("**{}**{}: {}.", self.state.word, place.unwrap_or_default(), facts.join(", ")),
        ];
        let mut table = vec!["| Step | Gate | Status | Evidence |\n|---|---|---|---|".to_owned()];
        for step in &self.steps {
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
        let aside = self
            .aside
            .iter()
            .map(|(what, subject, why)| format!("**{what}** {} — {}", subject.markdown(), why.markdown()));
        blocks.extend(list("Set aside", aside.collect()));
        let proof = self.proof.iter().map(|(verdict, what)| format!("**{}** {}", verdict.word, what.markdown()));
        blocks.extend(list("Proof", proof.collect()));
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
        blocks.join("\n\n")
    }
}

fn list(title: &str, items: Vec<String>) -> Option<String> {
    let rest = (items.len() > ITEMS).then(|| format!("and {} more", items.len() - ITEMS));
    let lines: String = items.iter().take(ITEMS).chain(&rest).map(|item| format!("\n- {item}")).collect();
    (!items.is_empty()).then(|| format!("### {title}\n{lines}"))
}
