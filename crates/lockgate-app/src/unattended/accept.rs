//! Judging one task's work with the gates, and committing exactly what was judged.

use anyhow::Result;
use lockgate_core::check::Exit;
use lockgate_core::command::Actor;
use lockgate_core::config::When;
use lockgate_core::facts::{Effort, Facts};
use lockgate_core::finding::{Finding, Kind, Level};
use lockgate_core::gate::{self, Need, Subject, Until};
use lockgate_core::message::{self, Wording};
use lockgate_core::proof::notes;
use lockgate_core::run::{Run, Start, State};
use lockgate_core::text;
use lockgate_core::unattended::{Happened, Notes, Row};
use lockgate_core::workflow::{Gate, GateKind};
use lockgate_system::git::Snapshot;

use super::rehearsal::SETUP_ADVICE;
use super::{Place, Runner, halt, list, strays, tail};
use crate::verify::Item;
use crate::verify::config::Edit;
use crate::world::World;

/// How often files that a check or a git hook has rewritten, as a formatter does, are judged again.
const REWRITES: usize = 3;
/// The most bytes of a failure that the next try is given.
pub(super) const FEEDBACK: usize = 4000;

/// Why a try does not pass.
#[derive(Debug, Clone, Default)]
pub(super) struct Failure {
    pub why: String,
    pub feedback: String,
    /// The cause seems to lie outside the task, and would meet the next one too.
    pub is_hindered: bool,
}

impl Failure {
    pub fn new(why: impl Into<String>, advice: &str) -> Self {
        let why = why.into();
        Self { feedback: format!("{why}. {advice}").trim().into(), why, is_hindered: false }
    }
}

/// Runs again each check that has failed on these very files, since what git ignores may have been mended meanwhile.
/// With `fast`, those with `when = "done"` are left out.
pub(super) fn rerun_failures(world: &World, fast: bool) -> Result<()> {
    for check in
        world.policy()?.config.checks.iter().filter(|check| !check.advisory && (!fast || check.when == When::Always))
    {
        if world.known_result(check)?.is_some_and(|result| !result.meets(check)) {
            world.result(check, true)?;
        }
    }
    Ok(())
}

/// What the change softens in a `lockgate.toml`, as `verify` finds it, less what a person has waived.
fn softened_settings(subject: &Subject, step: usize, world: &World) -> Result<Vec<Finding>> {
    if subject.waives(GateKind::Scan.name(), step) {
        return Ok(Vec::new());
    }
    let policy = world.policy()?;
    let edit = Edit::since(subject.base, world)?;
    let open =
        edit.findings(&policy.config.scan).filter(|item| item.holds() && !subject.scan.waived.contains(&item.id));
    let finding = |Item { id, level, path, line, message, before, after, .. }| Finding {
        kind: Kind::SoftenedCheck,
        level,
        path,
        line,
        message,
        key: id,
        before,
        after,
    };
    Ok(open.map(finding).collect())
}

/// The part of the scan that needs the checks' results, less what a person has waived.
fn stopped_tests(subject: &Subject, step: usize, world: &World) -> Result<Vec<Finding>> {
    if subject.waives(GateKind::Scan.name(), step) {
        return Ok(Vec::new());
    }
    let mut found = gate::stopped::findings(&[], subject, world, Effort::Run)?;
    found.retain(|it| it.level == Level::Hold && !subject.scan.waived.contains(&it.key));
    Ok(found)
}

impl Runner<'_> {
    /// Judges what `place` has beyond its HEAD as the work on `row`, and leaves it staged. Gives its proof, in a line.
    pub(super) fn judge(&self, row: &Row, place: &Place) -> Result<Result<String, Failure>> {
        let mut rewrites = 0;
        loop {
            place.tree.stage()?;
            if let Some(failure) = strays::failure(&place.strays(&self.sitting.checkout, &self.plan().paths())?) {
                return Ok(Err(failure));
            }
            let need = match place.run_own(|| self.ask_gates(row, place))? {
                Ok(proof) => return Ok(Ok(proof)),
                Err(need) => need,
            };
            match &need {
                Need::Check { result } if matches!(result.exit, Exit::ChangedFiles(_)) && rewrites < REWRITES => {
                    rewrites += 1;
                    continue;
                }
                Need::Check { .. } if need.actor() == Actor::Person => {
                    return halt(State::Waiting, format!("{}. {SETUP_ADVICE}", message::short(&need)));
                }
                _ if need.actor() == Actor::Person => return halt(State::Waiting, message::next::action(&need)),
                Need::Findings(findings) => {
                    self.sitting.world(&self.home)?.transact(|engine| engine.show_findings(self.id, findings))?;
                }
                _ => {}
            }
            let feedback = Wording::TERMINAL.spell(&message::next::instruction(&need, FEEDBACK));
            return Ok(Err(Failure { why: message::short(&need), feedback, is_hindered: false }));
        }
    }

    /// The checks, the scan, the app and the proof, with this one task's change as their subject.
    fn ask_gates(&self, row: &Row, place: &Place) -> Result<Result<String, Need>> {
        let (world, run, plan) = (self.sitting.world(place)?, self.run()?, self.plan());
        let mut before: Snapshot = (*world.snapshot()?).clone();
        before.dirty.retain(|path, _| place.tree.spares(path));
        if row.base != row.commit {
            // With no mark in the reflog, the commits in between count as work, and not as what came from upstream.
            before = Snapshot { commit: Some(row.base.clone()), mark: String::new(), ..before };
        }
        let mut part =
            Run::draft(Start { base: world.trees()?.save(&before)?, ..(*run.start).clone() }, run.started_at);
        (part.waivers, part.scan.waived) = (run.waivers.clone(), run.scan.waived.clone());
        let board = world.store.board()?;

        let text = world.read(&plan.list)?.unwrap_or_default();
        let item = list::find(&row.id, &plan.items(), &list::items(&text)).cloned();
        let mut claims = notes::claims(&plan.list, &text);
        claims.retain(|claim| item.as_ref().is_some_and(|item| item.line == claim.line));
        let subject = Subject { claims: Some(&claims), ..Subject::of_run(&part, &board) };
        let mut gates = gate::of_a_change(Gate::Checks { fast: true }).to_vec();
        // A round of fixes claims nothing, and the judgement of the whole run proves it.
        gates.retain(|gate| gate.kind() != GateKind::Proof || !claims.is_empty());
        // The judgement of the whole run keeps the nudges for the critic.
        let judge = |gates: &[Gate], effort| {
            gate::judge_all(gate::in_step(run.step, gates), &subject, &world, effort, Until::FirstNeedButNudges)
        };
        // Before the checks, whose leftovers would pass for a change.
        if let Some(need @ Need::NoChange { .. }) = judge(&[Gate::Proof { fix: false }], Effort::Look)?.into_need() {
            return Ok(Err(need));
        }
        let softened = softened_settings(&subject, run.step, &world)?;
        if !softened.is_empty() {
            return Ok(Err(Need::Findings(softened)));
        }
        rerun_failures(&world, true)?;
        let judged = judge(&gates, Effort::Run)?;
        if let Some(unmet) = judged.unmet {
            return Ok(Err(unmet.need));
        }
        let stopped = stopped_tests(&subject, run.step, &world)?;
        if !stopped.is_empty() {
            return Ok(Err(Need::Findings(stopped)));
        }
        let shown = judged.gates.into_iter().filter(|(id, _)| gates[id.index].kind() != GateKind::Scan);
        let mut evidence: Vec<String> = shown.filter_map(|(_, judgement)| Some(judgement.observed?.1)).collect();
        evidence.extend(item.map(|item| item.note).filter(|note| !note.is_empty()));
        world.warnings.take().iter().for_each(|warning| self.sitting.say(warning));
        Ok(Ok(evidence.join("; ").replace("; (", " (")))
    }

    /// Judges the work on `row` in the run's own worktree, and makes it one commit if it passes.
    pub(super) fn accept(&self, row: &Row, notes: &Notes, last_words: &str) -> Result<Result<(), Failure>> {
        let tree = &self.home.tree;
        for _ in 0..REWRITES {
            let proof = match self.judge(row, &self.home)? {
                Ok(proof) => proof,
                Err(failure) => return Ok(Err(failure)),
            };
            let (judged, paths) = (tree.stage_tracked()?, tree.staged()?);
            let refusal = self.sitting.commit(&self.home, &row.text, &proof)?;
            let (commit, content) = tree.head()?;
            match (refusal, tree.stage_tracked()? == judged) {
                (None, true) if content == judged => {
                    let (files, words) = (message::names(&paths, 300), text::line(last_words, 400));
                    let said = if words.is_empty() { words } else { format!(" Its agent said: {words}") };
                    let left = format!("{} {}. It changed {files}.{said}", &commit[..8], text::line(&row.text, 160));
                    self.sitting.say(&format!("Passed, as {}: {}", &commit[..8], row.text));
                    self.record(Happened::Passed { task: row.id.clone(), commit, proof, left, notes: notes.clone() })?;
                    return Ok(Ok(()));
                }
                (Some(said), true) => {
                    let end = tail(&said, FEEDBACK);
                    let why = format!("git refused the commit: {}", text::line(tail(end, 200), 200));
                    return Ok(Err(Failure {
                        why,
                        feedback: format!("git refused the commit:\n{end}"),
                        is_hindered: true,
                    }));
                }
                // A hook has changed the files, and what it made of them has not been judged.
                _ => tree.return_to(&row.commit)?,
            }
        }
        Ok(Err(Failure { is_hindered: true, ..Failure::new("a git hook changes the files at every commit", "") }))
    }
}
