//! Broken work does not leave: a push of a tree whose fast checks fail is denied.

use lockgate_core::check::Exit;
use lockgate_core::facts::{Effort, Result};
use lockgate_core::gate::{self, Need, Report, Subject, Work};
use lockgate_core::message;
use lockgate_core::project::shell::Simple;
use lockgate_core::run::Waiver;
use lockgate_core::workflow::{Gate, GateId};

use crate::Engine;

impl Engine<'_> {
    pub(crate) fn push_denial(&mut self, commands: &[Simple]) -> Result<Option<String>> {
        let sends_nothing = |word: &String| ["--delete", "-d"].contains(&word.as_str()) || word.starts_with(':');
        let push =
            commands.iter().position(|command| command.is("git push") && !command.words.iter().any(sends_nothing));
        let Some(push) = push.filter(|_| !self.board.trusted.is_empty()) else { return Ok(None) };
        let commits_first = commands[..push].iter().any(|command| command.is("git commit"));
        let (base, lane) = (self.facts.pushed()?, self.lane());
        let waivers = self.owned().into_iter().flat_map(|run| run.waivers);
        let mut waivers: Vec<Waiver> = waivers.map(|waiver| Waiver { step: None, ..waiver }).collect();
        loop {
            let subject = Subject { waivers: &waivers, ..Subject::bare(Work::Turn, &base, &lane.scan) };
            let judgement =
                gate::judge(&Gate::Checks { fast: true }, GateId::default(), &subject, self.facts, Effort::Run)?;
            let Report::Checks(reports) = judgement.report else { return Ok(None) };
            for report in reports.iter().filter(|report| !report.check.advisory) {
                // What leaves is the commit, which may differ from the files. Its own result counts, where one is known.
                let of_commit =
                    if commits_first { None } else { self.facts.result_on(&report.check, &self.facts.committed()?)? };
                let result = of_commit.as_ref().unwrap_or(&report.result);
                if !result.meets(&report.check) && result.exit != Exit::CannotStart && !self.is_reported(result)? {
                    self.change_lane(|lane| lane.failing = result.tags());
                    return Ok(Some(message::owed::push_denial(result)));
                }
            }
            let Some(Need::Check { result }) = judgement.result.into_need() else { return Ok(None) };
            waivers.push(Waiver { gate: result.name, why: String::new(), step: None });
        }
    }
}
