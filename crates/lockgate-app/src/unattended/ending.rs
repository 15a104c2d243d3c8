//! How a sitting ends: the run's state, the reports, and the word to the person.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use askama::Template;
use lockgate_core::message;
use lockgate_core::redacted::Redacted;
use lockgate_core::run::{Run, State};
use lockgate_core::text;
use lockgate_core::unattended::{Happened, Notes, Row, Standing, branch};
use lockgate_system::files;
use lockgate_system::process::Program;

use super::{Halt, RUN_VARIABLE, Runner, Sitting, locked, ticks};
use crate::call::Call;
use crate::report::RunReport;

const NOTIFY_DEADLINE: Duration = Duration::from_secs(60);
const RESUMES: &str = "The same command resumes it.";

/// What the person reads last.
pub struct Ending {
    pub is_done: bool,
    pub text: String,
}

/// After Ctrl-C or TERM, once every program has been stopped. Gives the exit code.
pub(super) fn interrupted(call: &Call, name: &str, show: fn(&str)) -> u8 {
    const WHY: &str = "it was interrupted";
    let note = || {
        let world = call.world()?;
        let Some(run) = super::open::open_run(&world, name)? else { return Ok(()) };
        ticks::note_the_stop(&world.store.path("runs").join(name), &world.repo.file(&run.start.tasks));
        world.transact(|engine| {
            engine.show_unattended(run.id, State::Blocked, &format!("{WHY}; `lockgate run` resumes it"));
            Ok(())
        })
    };
    // The work stands either way, and only `status` would be behind.
    _ = note();
    show(&format!("{} {RESUMES}", message::next::not_done(name, WHY)));
    10
}

impl Sitting<'_> {
    /// Ends a sitting that had no run to work on.
    pub(super) fn finish_unopened(&self, Halt { state, why }: Halt) -> Result<Ending> {
        let name = self.request.name;
        let headline = match state {
            State::Done => format!("{why}\nIts work is on the branch {}.", branch(name)),
            _ => message::next::not_done(name, &why),
        };
        if state != State::Done {
            self.notify(state, &headline, None);
        }
        let lines: Vec<String> = [headline].into_iter().chain(locked(&self.last_lines).clone()).collect();
        Ok(Ending { is_done: state == State::Done, text: self.safe(&lines.join("\n")).into() })
    }

    /// The message goes in a variable, so that it is never read as a part of the command.
    fn notify(&self, state: State, message: &str, report: Option<&PathBuf>) {
        let Some(notify) = &self.config.run.notify else { return };
        let program = (Program::shell(notify).current_dir(&self.checkout))
            .env(RUN_VARIABLE, self.request.name)
            .env("LOCKGATE_STATE", state.to_string())
            .env("LOCKGATE_MESSAGE", text::line(&self.safe(message), 1000))
            .envs(report.map(|report| ("LOCKGATE_REPORT", report)));
        match program.run(NOTIFY_DEADLINE) {
            Ok(ended) if ended.succeeded() => {}
            Ok(ended) => self.say(&format!("The `notify` command failed. {}", text::decode(&ended.stderr))),
            Err(error) => self.say(&format!("The `notify` command cannot be started: {error}")),
        }
    }
}

impl Runner<'_> {
    pub(super) fn finish(&self, driven: Result<String>) -> Result<Ending> {
        let (sitting, name) = (self.sitting, self.sitting.request.name);
        let (state, headline) = match driven.map_err(|error| error.downcast::<Halt>()) {
            Ok(summary) => (State::Done, summary),
            Err(stop) => {
                let Halt { state, why } =
                    stop.unwrap_or_else(|fault| Halt { state: State::Blocked, why: format!("{fault:#}") });
                ticks::note_the_stop(&sitting.folder, &sitting.checkout.join(self.plan().list));
                // Neither can be kept for a run that was ended from elsewhere, or on a full disk. The person is still told.
                _ = self.set_state(state, &sitting.safe(&why)).and_then(|()| self.record(Happened::Stopped));
                (state, format!("lockgate: {name} is NOT DONE: {why}."))
            }
        };
        let rows = locked(&self.journal).rows.clone();
        let mut lines = vec![headline.clone()];
        lines.extend(rows.iter().map(|row| self.line_of(row)));
        lines.push(format!("Branch: {}", branch(name)));
        let reports = self.write_reports(state == State::Done);
        lines.push(match &reports {
            Ok((page, summary)) => format!("Report: {}\nPull request summary: {}", page.display(), summary.display()),
            Err(error) => format!("The report could not be written: {error:#}"),
        });
        let last = match state {
            State::Done => sitting.retire_all(&self.plan().paths()).err().map(|error| format!("{error:#}")),
            _ => Some(RESUMES.into()),
        };
        sitting.log(&sitting.safe(&text::printable(&lines.join("\n"))));
        lines.extend(locked(&sitting.last_lines).clone().into_iter().chain(last));
        let text = sitting.safe(&lines.join("\n")).into();
        sitting.notify(state, &headline, reports.as_ref().ok().map(|(page, _)| page));
        Ok(Ending { is_done: state == State::Done, text })
    }

    fn line_of(&self, row: &Row) -> String {
        let task = text::line(&row.text, 100);
        let why = if row.why.is_empty() { String::new() } else { format!(": {}", row.why) };
        let patch = row
            .patch
            .as_ref()
            .map(|patch| format!("\n{:13}Its patch: {}", "", self.sitting.folder.join(patch).display()));
        let patch = patch.unwrap_or_default();
        match row.standing {
            Standing::Passed => format!("  {:9}  {task}", &row.commit[..8]),
            Standing::SetAside => format!("  set aside  {task}{why}{patch}"),
            Standing::Open | Standing::AtWork(_) => format!("  open       {task}{why}"),
            Standing::Withdrawn => format!("  withdrawn  {task}{patch}"),
        }
    }

    /// The page, and the summary for a pull request.
    fn write_reports(&self, is_done: bool) -> Result<(PathBuf, PathBuf)> {
        if is_done {
            // The end of a run sets the list's `status:` line, which was not judged.
            self.lay(&self.home, &Notes::new())?;
        }
        let world = self.sitting.world(&self.home)?;
        let run =
            Run::replay(&world.records_of(self.id)?).ok_or_else(|| anyhow::anyhow!("the ledger has lost the run"))?;
        let report = RunReport::of(&world, &run)?;
        let (page, summary) = (self.sitting.folder.join("report.html"), self.sitting.folder.join("pull-request.md"));
        files::write_text(&page, &Redacted::new(report.render()? + "\n"))?;
        files::write_text(&summary, &Redacted::new(report.markdown() + "\n"))?;
        Ok((page, summary))
    }
}
