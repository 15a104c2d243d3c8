//! The answers to the engine's questions.

use std::path::Path;
use std::rc::Rc;

use lockgate_core::board::Episode;
use lockgate_core::check::{CheckResult, Related};
use lockgate_core::config::{self, Check};
use lockgate_core::entry::Entry;
use lockgate_core::facts::{Answer, BranchChange, Effort, Error, Facts, Head, Policy, Result};
use lockgate_core::finding::Finding;
use lockgate_core::id::{ConversationId, RunId, TreeId, WorktreeId};
use lockgate_core::parse::agent::Agent;
use lockgate_core::project::FileChange;
use lockgate_core::proof::{Proof, Question};
use lockgate_core::run::Run;
use lockgate_core::run::ScanState;
use lockgate_core::text;
use lockgate_core::unattended::{CRITIC, Happened};
use lockgate_core::workflow::Workflow;
use lockgate_system::env;

use super::World;
use lockgate_hosts::agents;
use lockgate_hosts::claude::{Claude, model};
use lockgate_hosts::headless::{self, Reviewed};
use lockgate_system::files;
use lockgate_system::platform;

/// What the engine can act on stays as it is; all else is a fault of lockgate's.
pub(super) fn fact<T>(find: impl FnOnce() -> anyhow::Result<T>) -> Result<T> {
    find().map_err(|error| error.downcast().unwrap_or_else(|error| Error::Fault(format!("{error:#}"))))
}

impl Facts for World {
    fn policy(&self) -> Result<Rc<Policy>> {
        fact(|| self.policy_in_force())
    }

    fn workflow(&self, name: &str) -> Result<Workflow> {
        fact(|| self.workflow_in_force(name))
    }

    fn paused_everywhere(&self) -> bool {
        let ask =
            || self.call.library().and_then(|library| library.settings()).is_ok_and(|settings| !settings.stop_gate);
        *self.paused_everywhere.get_or_init(ask)
    }

    fn head(&self) -> Head {
        self.known_head()
    }

    fn has_worktree(&self, worktree: &WorktreeId) -> bool {
        Path::new(worktree.as_str()).exists()
    }

    fn exists(&self, path: &str) -> bool {
        self.repo.root.join(path).exists()
    }

    fn read(&self, path: &str) -> Result<Option<String>> {
        files::document(&self.repo.root.join(path)).map_err(Error::Invalid)
    }

    fn list(&self, pattern: &str) -> Vec<String> {
        files::matching(&self.repo.root, pattern)
    }

    fn files(&self) -> Result<Vec<String>> {
        fact(|| self.repo.files())
    }

    fn tree(&self) -> Result<TreeId> {
        fact(|| self.trees()?.save(&*self.snapshot()?))
    }

    fn changed(&self, since: &TreeId) -> Result<Vec<String>> {
        fact(|| Ok(self.repo.by_own_folder(self.changes(since)?.keys().cloned().collect())))
    }

    fn diff(&self, since: &TreeId, budget: usize) -> Result<String> {
        fact(|| self.trees()?.patch(&self.changes_outside_own_folder(since)?, budget))
    }

    fn branch_change(&self, budget: usize) -> Result<Option<BranchChange>> {
        let Some(base) = self.repo.default_base() else { return Ok(None) };
        let Ok((_, fork)) = self.repo.fork_point(&base) else { return Ok(None) };
        fact(|| {
            let trees = self.trees()?;
            let mut changes = trees.changes(&trees.load(&self.tree_of(Some(&fork))?)?, &*self.snapshot()?)?;
            changes.retain(|path, _| !config::is_own(path));
            let patch = if budget == 0 { String::new() } else { trees.patch(&changes, budget)? };
            Ok(Some(BranchChange { base, paths: changes.into_keys().collect(), patch }))
        })
    }

    fn committed(&self) -> Result<TreeId> {
        fact(|| self.trees()?.save(&self.snapshot()?.committed()))
    }

    fn check(&self, check: &Check, effort: Effort) -> Result<Option<CheckResult>> {
        fact(|| if effort.runs() { self.result(check, false).map(Some) } else { self.known_result(check) })
    }

    fn visit(
        &self,
        question: &lockgate_core::app::Question,
        effort: Effort,
    ) -> Result<Option<lockgate_core::app::Visit>> {
        fact(|| self.visit_of(question, effort))
    }

    fn related(&self, check: &Check, since: &TreeId, failed: &[String]) -> Result<Related> {
        fact(|| self.related_tests(check, since, failed))
    }

    fn texts(&self, since: &TreeId) -> Result<Rc<Vec<FileChange>>> {
        fact(|| World::texts(self, since))
    }

    fn scan(&self, since: &TreeId, state: &ScanState) -> Result<Vec<Finding>> {
        fact(|| self.findings(since, state))
    }

    fn touches_a_test(&self, since: &TreeId) -> Result<bool> {
        fact(|| Ok(lockgate_scan::touches_a_test(&self.texts(since)?)))
    }

    fn text_before(&self, since: &TreeId, path: &str) -> Result<Option<String>> {
        fact(|| {
            let mut change = (*self.changes(since)?).clone();
            change.retain(|changed, _| changed == path);
            if change.is_empty() && self.exists(path) && self.repo.files()?.iter().any(|file| file == path) {
                return Ok(self.read(path).ok().flatten());
            }
            Ok(self.trees()?.texts(&change)?.pop().and_then(|change| change.before))
        })
    }

    fn prove(&self, question: &Question) -> Result<Proof> {
        fact(|| self.proof(question))
    }

    fn judge(&self, question: &str, data: &str) -> Answer {
        let ask = || match self.policy_in_force() {
            Ok(policy) => model::judge(&policy.config.judge, question, data),
            Err(error) => Answer::Silent(format!("{error:#}")),
        };
        self.answers.borrow_mut().entry(text::digest(format!("{question}\0{data}"))).or_insert_with(ask).clone()
    }

    fn outside_review(&self, brief: &str) -> std::result::Result<String, String> {
        let ask = || {
            let review = &self.policy_in_force()?.config.review;
            let vendor = review.cli.ok_or_else(|| anyhow::anyhow!("`[review] cli` is not set"))?;
            let dollars = self.critic_dollars.get();
            anyhow::ensure!(dollars.is_none_or(|left| left > 0.0), "the cost limit is reached");
            let Reviewed { last_message, usage, elapsed } =
                headless::review(vendor, review, &self.repo.root, brief, dollars)?;
            self.trees.forget();
            let millis = elapsed.as_millis() as u64;
            let is_try = last_message.is_ok();
            self.critic_dollars.set(dollars.map(|left| left - usage.counts_for(millis, is_try)));
            self.critic_calls.borrow_mut().push(Happened::Conversed { task: CRITIC.into(), usage, millis, is_try });
            last_message
        };
        let ask = || ask().map_err(|error| format!("{error:#}"));
        self.reviews.borrow_mut().entry(text::digest(brief)).or_insert_with(ask).clone()
    }

    fn agent(&self, name: &str) -> Result<Option<Agent>> {
        agents::all(self.call.host.unwrap_or(&Claude), &self.repo.root)
            .find(|found| found.name == name)
            .map(|found| found.agent.map_err(Error::Invalid))
            .transpose()
    }

    fn sees_prompts(&self) -> bool {
        self.call.host.is_none_or(|host| host.sees_prompts())
    }

    fn has_tool(&self, name: &str) -> bool {
        let is_local = |folder: &str| self.repo.root.join(folder).join(name).exists();
        ["node_modules/.bin", ".venv/bin"].into_iter().any(is_local) || which::which(name).is_ok()
    }

    fn rules(&self, domains: &[String]) -> String {
        self.or_warn(|library| library.critic_context(domains))
    }

    fn lint(&self, spec: &str) -> Vec<String> {
        lockgate_rules::lint_spec(spec).iter().map(ToString::to_string).collect()
    }

    fn ended_runs(&self) -> Result<Vec<Run>> {
        fact(|| self.finished_runs(None))
    }

    fn request(&self, conversation: &ConversationId) -> Vec<String> {
        self.call.library().map(|library| library.conversation(conversation).request().into()).unwrap_or_default()
    }

    fn last_words(&self) -> String {
        let kept = || Some(self.store.turn(&self.repo.worktree(), self.call.conversation.as_ref()?).last_words);
        self.last_words.borrow().clone().or_else(kept).unwrap_or_default()
    }

    fn approved_text(&self, run: RunId, path: &str) -> Result<Option<String>> {
        Ok(fact(|| self.records_of(run))?.into_iter().rev().find_map(|record| match record.entry {
            Entry::Approved { mut documents, .. } => documents.remove(path),
            _ => None,
        }))
    }

    fn inherited_plan(&self) -> Option<String> {
        self.call.host?.inherited_plan(Path::new(self.call.transcript.as_ref()?))
    }

    fn episode(&self) -> Option<Episode> {
        let host = self.call.host.filter(|_| self.call.by_hook && self.store.exists())?;
        Some(Episode {
            host: host.name().into(),
            worktree: self.repo.worktree(),
            branch: self.repo.head().branch,
            opened_at: env::now(),
            process: host.process().map(platform::process),
            transcript: self.call.transcript.clone(),
        })
    }

    fn is_alive(&self, episode: &Episode) -> bool {
        episode.process.as_deref().is_none_or(platform::is_running)
    }

    fn context_tokens(&self, episode: &Episode) -> Option<u64> {
        lockgate_hosts::named(&episode.host)?.context_tokens(Path::new(episode.transcript.as_ref()?))
    }
}

impl World {
    fn changes_outside_own_folder(&self, since: &TreeId) -> anyhow::Result<lockgate_system::git::Changes> {
        let mut changes = (*self.changes(since)?).clone();
        changes.retain(|path, _| !config::is_own(path));
        Ok(changes)
    }

    /// A rules folder that cannot be read does not switch the gates off.
    pub(super) fn or_warn<T: Default>(&self, read: impl FnOnce(&lockgate_rules::Library) -> anyhow::Result<T>) -> T {
        self.call.library().and_then(|library| read(&library)).unwrap_or_else(|error| {
            self.warnings.borrow_mut().push(format!("the rules are left out: {error:#}"));
            T::default()
        })
    }
}
