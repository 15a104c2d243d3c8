//! Broken work does not leave: a push of work whose fast checks fail is denied.

use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::config::Check;
use lockgate_core::facts::{Effort, Result};
use lockgate_core::gate::{self, Need, Report, Subject, Until, Work};
use lockgate_core::id::TreeId;
use lockgate_core::message;
use lockgate_core::owed::Place;
use lockgate_core::project::shell::Simple;
use lockgate_core::run::Waiver;
use lockgate_core::workflow::Gate;

use crate::Engine;

impl Engine<'_> {
    pub(crate) fn push_denial(&mut self, commands: &[Simple]) -> Result<Option<String>> {
        let sends_nothing = |word: &String| ["--delete", "-d"].contains(&word.as_str()) || word.starts_with(':');
        let is_a_push = |command: &Simple| command.is("git push") && !command.words.iter().any(sends_nothing);
        let Some(push) = commands.iter().position(is_a_push) else { return Ok(None) };
        if self.board.trusted.is_empty() {
            return Ok(None);
        }
        let commits_first = commands[..push].iter().any(|command| command.is("git commit"));
        let mut sends_head = commits_first;
        for source in self.sources(&commands[..push], &commands[push])? {
            let Some(tree) = self.facts.tree_away_from_head(&source)? else {
                sends_head = true;
                continue;
            };
            if let Some(denial) = self.denial_of_another_branch(&source, &tree)? {
                return Ok(Some(denial));
            }
        }
        if !sends_head {
            return Ok(None);
        }
        // What leaves is the commit, which may differ from the files.
        let commit = if commits_first { None } else { Some(self.facts.committed()?) };
        self.denial_of_head(commit.as_ref())
    }

    /// The branches or commits that `push` sends, after the commands `before` it.
    fn sources(&self, before: &[Simple], push: &Simple) -> Result<Vec<String>> {
        let mut sources: Vec<String> = operands(push, "push").skip(1).map(|it| source_of(it)).collect();
        if push.words.iter().any(|word| ["--all", "--branches", "--mirror"].contains(&word.as_str())) {
            sources.extend(self.unchecked_branches()?);
            sources.push("HEAD".into());
        }
        let switched_to = |command: &Simple| {
            let verb = ["checkout", "switch"].into_iter().find(|verb| command.is(&format!("git {verb}")))?;
            operands(command, verb).next().cloned()
        };
        if sources.is_empty() {
            sources.push(before.iter().rev().find_map(switched_to).unwrap_or("HEAD".into()));
        }
        Ok(sources)
    }

    /// The branches on which owed work was committed and left.
    fn unchecked_branches(&self) -> Result<Vec<String>> {
        let mut branches = Vec::new();
        for owed in self.owed_here() {
            let places = match &owed.debtor.branch {
                Some(place) => vec![Place::named(place)],
                None => self.facts.work_left(&owed.base, owed.since)?.into_iter().map(|(place, _)| place).collect(),
            };
            branches.extend(
                places.into_iter().filter_map(|place| if let Place::Branch(name) = place { Some(name) } else { None }),
            );
        }
        Ok(branches)
    }

    /// No check can run on a branch that is not checked out, so only what is known of it counts.
    fn denial_of_another_branch(&mut self, name: &str, tree: &TreeId) -> Result<Option<String>> {
        let policy = self.facts.policy()?;
        let mut is_untried = false;
        for check in policy.config.fast_checks() {
            match self.facts.result_on(check, tree)? {
                Some(result) if self.keeps_it_back(check, &result)? => {
                    return Ok(Some(message::owed::push_denial(&result)));
                }
                Some(_) => {}
                None => is_untried = true,
            }
        }
        let is_owed = is_untried
            && self.unchecked_branches()?.iter().any(|branch| branch == name.trim_start_matches("refs/heads/"));
        Ok(is_owed.then(|| message::owed::push_of_unchecked_branch(name)))
    }

    /// The result on `commit` counts where one is known, and otherwise that on the files.
    fn denial_of_head(&mut self, commit: Option<&TreeId>) -> Result<Option<String>> {
        let base = self.facts.pushed()?;
        let scan = self.lane().scan;
        let waivers = Waiver::of_whole_runs(&self.owned());
        let mut passed_over = Vec::new();
        loop {
            let subject =
                Subject { waivers: &waivers, passed_over: &passed_over, ..Subject::bare(Work::Turn, &base, &scan) };
            let gates = gate::in_step(0, &[Gate::Checks { fast: true }]);
            let judged = gate::judge_all(gates, &subject, self.facts, Effort::Run, Until::FirstNeed)?;
            let Some((_, gate::Judgement { report: Report::Checks(reports), .. })) = judged.gates.first() else {
                return Ok(None);
            };
            for report in reports.iter().filter(|report| !report.check.advisory && !report.result.is_an_idle_part()) {
                let of_commit = commit.map(|tree| self.facts.result_on(&report.check, tree)).transpose()?.flatten();
                let result = of_commit.as_ref().unwrap_or(&report.result);
                if self.keeps_it_back(&report.check, result)? {
                    return Ok(Some(message::owed::push_denial(result)));
                }
            }
            let Some(Need::Check { result }) = judged.into_need() else { return Ok(None) };
            passed_over.push(result.name);
        }
    }

    /// Whether `result` denies a push. If so, a waiver would cover it.
    fn keeps_it_back(&mut self, check: &Check, result: &CheckResult) -> Result<bool> {
        let is_kept_back = !result.meets(check) && result.exit != Exit::CannotStart && !self.is_excused(result)?;
        if is_kept_back {
            self.change_lane(|lane| lane.failing = result.tags());
        }
        Ok(is_kept_back)
    }
}

/// The words after `verb` that are neither options nor their values.
fn operands<'a>(command: &'a Simple, verb: &'a str) -> impl Iterator<Item = &'a String> {
    const VALUED: &[&str] = &["-o", "--push-option", "--receive-pack", "--exec", "--repo"];
    let pairs = command.words.windows(2).skip_while(move |pair| pair[0] != verb);
    pairs.filter(|pair| !pair[1].starts_with('-') && !VALUED.contains(&pair[0].as_str())).map(|pair| &pair[1])
}

/// `+fix:main` sends `fix`.
fn source_of(refspec: &str) -> String {
    refspec.trim_start_matches('+').split(':').next().unwrap_or_default().into()
}
