//! A repository in memory. Words in its files stand for what real tools would find: `BROKEN` or `BROKEN:name` fails a
//! check, `HANG` times it out, `SKIP` is a skipped test and `DEBUG` a debug print.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::rc::Rc;

use jiff::Timestamp;
use lockgate_core::board::Episode;
use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::config::Check;
use lockgate_core::facts::History;
use lockgate_core::facts::{Answer, BranchChange, Effort, Error, Facts, Head, Policy, Result};
use lockgate_core::facts::{Before, Undoing};
use lockgate_core::finding::{Finding, Kind};
use lockgate_core::id::{ConversationId, RunId, TreeId, WorktreeId};
use lockgate_core::owed::Place;
use lockgate_core::parse::agent::{self, Agent};
use lockgate_core::project::output::Reading;
use lockgate_core::proof::notes::Claim;
use lockgate_core::proof::{Gap, MutantProof, MutantVerdict, Proof, Question, TaskProof, Verdict};
use lockgate_core::run::Run;
use lockgate_core::run::ScanState;
use lockgate_core::workflow::{BUILT_IN, Workflow};
use lockgate_core::writes::Writes;
use lockgate_core::{glob, text};

pub type Files = BTreeMap<String, String>;

#[derive(Default)]
pub struct World {
    pub files: Files,
    pub committed: Files,
    pub head: Head,
    pub policy: Rc<Policy>,
    pub workflows: BTreeMap<String, String>,
    pub agents: BTreeMap<String, String>,
    pub tools: Vec<&'static str>,
    pub tokens: u64,
    pub conversation: Option<ConversationId>,
    pub killed: BTreeSet<String>,
    pub approved: Files,
    /// git cannot be run.
    pub faulty: bool,
    /// What the judge will say. With nothing left it cannot be reached.
    pub answers: RefCell<VecDeque<Answer>>,
    /// The questions that it was asked, each with its data.
    pub questions: RefCell<Vec<String>>,
    pub outside_reviews: RefCell<VecDeque<&'static str>>,
    /// Each check that ran, in order.
    pub results: RefCell<Vec<CheckResult>>,
    pub fingerprints: Cell<usize>,
    /// How many proofs were made.
    pub proofs: Cell<usize>,
    /// It moves on whenever it is read, and whenever a file is written.
    pub clock: Cell<i64>,
    pub written: BTreeMap<String, i64>,
    pub own_writes: Writes,
    pub other_writers: Vec<Writes>,
    trees: RefCell<BTreeMap<TreeId, Files>>,
}

impl World {
    fn check_on(&self, files: &Files, check: &Check, effort: Effort) -> Option<CheckResult> {
        let judged: Vec<_> = files.iter().filter(|(path, _)| check.judges(path)).collect();
        let fingerprint = text::digest(format!("{judged:?}"));
        let is_it = |result: &&CheckResult| result.name == check.name && result.fingerprint == fingerprint;
        let known = self.results.borrow().iter().find(is_it).cloned();
        if known.is_some() || !effort.runs() {
            return known;
        }
        let words: Vec<&str> = judged.iter().flat_map(|(_, text)| text.split_whitespace()).collect();
        let name =
            |word: &&str| word.strip_prefix("BROKEN").map(|rest| rest.strip_prefix(':').unwrap_or("test_total").into());
        let failed: Vec<String> = words.iter().filter_map(name).collect();
        let (exit, excerpt) = match check.run.as_str() {
            "missing" => (Exit::CannotStart, "missing: not found".into()),
            _ if words.contains(&"HANG") => (Exit::TimedOut, String::new()),
            _ if words.contains(&"UNFORMATTED") => (Exit::ChangedFiles(vec!["src/app.py".into()]), String::new()),
            _ if failed.is_empty() => (Exit::Passed, String::new()),
            _ => (Exit::Failed, failed.iter().map(|test| format!("FAILED {test}\n")).collect()),
        };
        let tests = Some(if words.contains(&"NO-TESTS") { 0 } else { 5 });
        let result = CheckResult {
            part: None,
            name: check.name.clone(),
            command: check.run.clone(),
            fingerprint,
            exit,
            flaky: check.run == "flaky",
            reading: Reading {
                signature: text::digest(&excerpt),
                excerpt,
                failed,
                all_named: true,
                tests,
                ..Reading::default()
            },
            log: format!(".git/lockgate/logs/{}.log", check.name),
            millis: 600_000,
        };
        Some(result)
    }

    pub fn checks_run(&self) -> Vec<String> {
        self.results.borrow().iter().map(|result| result.name.clone()).collect()
    }

    fn keep(&self, files: &Files) -> TreeId {
        let id: TreeId = text::digest(format!("{files:?}")).into();
        self.trees.borrow_mut().entry(id.clone()).or_insert_with(|| files.clone());
        id
    }
}

impl Facts for World {
    fn policy(&self) -> Result<Rc<Policy>> {
        Ok(self.policy.clone())
    }

    fn workflow(&self, name: &str) -> Result<Workflow> {
        let built_in = BUILT_IN.iter().find(|(known, _)| *known == name).map(|(_, text)| *text);
        let text = self.workflows.get(name).map(String::as_str).or(built_in).ok_or(Error::Invalid(name.into()))?;
        Workflow::parse(name, text).map_err(|problem| Error::Invalid(problem.to_string()))
    }

    fn paused_everywhere(&self) -> bool {
        false
    }

    fn head(&self) -> Head {
        self.head.clone()
    }

    fn has_worktree(&self, _: &WorktreeId) -> bool {
        true
    }

    fn exists(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    fn read(&self, path: &str) -> Result<Option<String>> {
        Ok(self.files.get(path).cloned())
    }

    fn list(&self, pattern: &str) -> Vec<String> {
        self.files.keys().filter(|path| glob::matches(pattern, path)).cloned().collect()
    }

    fn files(&self) -> Result<Vec<String>> {
        Ok(self.files.keys().cloned().collect())
    }

    fn last_words(&self) -> String {
        String::new()
    }

    fn tree(&self) -> Result<TreeId> {
        self.fingerprints.set(self.fingerprints.get() + 1);
        if self.faulty { Err(Error::Fault("git is gone".into())) } else { Ok(self.keep(&self.files)) }
    }

    fn changed(&self, since: &TreeId) -> Result<Vec<String>> {
        self.tree()?;
        let old = &self.trees.borrow().get(since).cloned().unwrap_or_default();
        let paths: BTreeSet<_> = old.keys().chain(self.files.keys()).collect();
        Ok(paths.into_iter().filter(|path| old.get(*path) != self.files.get(*path)).cloned().collect())
    }

    fn diff(&self, since: &TreeId, _: usize) -> Result<String> {
        Ok(self.changed(since)?.iter().map(|path| format!("+++ {path}\n")).collect())
    }

    fn branch_change(&self, _: usize) -> Result<Option<BranchChange>> {
        Ok(None)
    }

    fn ended_runs(&self) -> Result<Vec<Run>> {
        Ok(Vec::new())
    }

    fn request(&self, _: &ConversationId) -> Vec<String> {
        Vec::new()
    }

    fn committed(&self) -> Result<TreeId> {
        Ok(self.keep(&self.committed))
    }

    fn check(&self, check: &Check, effort: Effort) -> Result<Option<CheckResult>> {
        let (known, result) =
            (self.check_on(&self.files, check, Effort::Look), self.check_on(&self.files, check, effort));
        self.results.borrow_mut().extend(result.clone().filter(|_| known.is_none()));
        Ok(result)
    }

    fn visit(&self, _: &lockgate_core::app::Question, _: Effort) -> Result<Option<lockgate_core::app::Visit>> {
        Ok(None)
    }

    fn related(&self, _: &Check, _: &TreeId, _: &[String]) -> Result<lockgate_core::check::Related> {
        Ok(Default::default())
    }

    fn texts(&self, _: &TreeId) -> Result<Rc<Vec<lockgate_core::project::FileChange>>> {
        Ok(Rc::default())
    }

    fn scan(&self, since: &TreeId, _: &ScanState) -> Result<Vec<Finding>> {
        let find = |path: String| {
            let old = self.trees.borrow().get(since).and_then(|files| files.get(&path).cloned()).unwrap_or_default();
            let is_new = |word| self.files.get(&path).is_some_and(|now| now.contains(word)) && !old.contains(word);
            let (kind, message) = match () {
                _ if path.starts_with("tests/") && !self.exists(&path) => (Kind::DeletedTest, "the test is deleted"),
                _ if is_new("SKIP") => (Kind::SkippedTest, "`test_tax` is now skipped"),
                _ if is_new("DEBUG") => (Kind::DebugLeftover, "a debug print"),
                _ => return None,
            };
            let key = format!("{} {path}", kind.name());
            Some(Finding {
                kind,
                level: kind.default_level(),
                path,
                line: 1,
                message: message.into(),
                key,
                before: None,
                after: None,
            })
        };
        Ok(self.changed(since)?.into_iter().filter_map(find).collect())
    }

    fn touches_a_test(&self, since: &TreeId) -> Result<bool> {
        Ok(self.changed(since)?.iter().any(|path| path.starts_with("tests/") && self.exists(path)))
    }

    fn text_before(&self, since: &TreeId, path: &str) -> Result<Option<String>> {
        Ok(self.trees.borrow()[since].get(path).cloned())
    }

    /// A test notices if some file has `NOTICES:name`. `SURVIVES` is a mutant that no test catches.
    fn prove(&self, question: &Question) -> Result<Proof> {
        self.proofs.set(self.proofs.get() + 1);
        let with = |word: String| self.files.iter().filter(move |(_, text)| text.contains(&word)).map(|(path, _)| path);
        let task = |claim: &Claim| {
            let idle = claim.proofs.iter().find(|test| with(format!("NOTICES:{test}")).next().is_none());
            let (verdict, gap) = match idle {
                _ if claim.unproved.is_some() => (Verdict::Declared, None),
                _ if claim.proofs.is_empty() => (Verdict::Unproved, Some(Gap::NoNote)),
                Some(test) => (Verdict::Unproved, Some(Gap::DoesNotNotice { test: test.clone() })),
                None => (Verdict::Proved, None),
            };
            let Claim { text, path, line, proofs: tests, unproved: reason, .. } = claim.clone();
            TaskProof { text, path, line, verdict, tests, gap, reason, seen: Vec::new() }
        };
        let mutant = |path: &String| MutantProof {
            path: path.clone(),
            line: 1,
            function: "cap".into(),
            change: "`<` became `>=`".into(),
            verdict: MutantVerdict::Survived,
        };
        let (tasks, mutants) =
            (question.claims.iter().map(task).collect(), with("SURVIVES".into()).map(mutant).collect());
        Ok(Proof { tasks, mutants, ..Proof::default() })
    }

    fn judge(&self, question: &str, data: &str) -> Answer {
        self.questions.borrow_mut().push(format!("{question}\n{data}"));
        self.answers.borrow_mut().pop_front().unwrap_or(Answer::Silent("`claude` is not on the PATH".into()))
    }

    fn outside_review(&self, _: &str) -> std::result::Result<String, String> {
        self.outside_reviews.borrow_mut().pop_front().map(String::from).ok_or("`codex` is not on the PATH".into())
    }

    fn agent(&self, name: &str) -> Result<Option<Agent>> {
        let parsed = self.agents.get(name).map(|text| agent::parse(text)).transpose();
        parsed.map_err(|problem| Error::Invalid(format!(".claude/agents/{name}.md, {problem}")))
    }

    fn sees_prompts(&self) -> bool {
        true
    }

    fn has_tool(&self, name: &str) -> bool {
        self.tools.contains(&name)
    }

    fn rules(&self, _: &[String]) -> String {
        String::new()
    }

    fn lint(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn approved_text(&self, _: RunId, path: &str) -> Result<Option<String>> {
        Ok(self.approved.get(path).cloned())
    }

    fn inherited_plan(&self) -> Option<String> {
        None
    }

    fn episode(&self) -> Option<Episode> {
        Some(Episode {
            host: "test".into(),
            worktree: "/shop".into(),
            branch: self.head.branch.clone(),
            opened_at: Timestamp::UNIX_EPOCH,
            process: self.conversation.as_deref().map(String::from),
            transcript: None,
        })
    }

    fn is_alive(&self, episode: &Episode) -> bool {
        episode.process.as_ref().is_some_and(|process| !self.killed.contains(process))
    }

    fn context_tokens(&self, _: &Episode) -> Option<u64> {
        Some(self.tokens)
    }
}

/// There is no git here, so nothing comes from upstream and there is one branch.
impl History for World {
    fn changed_with_upstream(&self, since: &TreeId) -> Result<Vec<String>> {
        self.changed(since)
    }

    fn changed_in_substance(&self, since: &TreeId) -> Result<Vec<String>> {
        self.changed(since)
    }

    fn clock(&self) -> i64 {
        self.clock.replace(self.clock.get() + 100)
    }

    fn written_at(&self, path: &str) -> Option<i64> {
        self.written.get(path).copied()
    }

    fn own_writes(&self) -> Writes {
        self.own_writes.clone()
    }

    fn other_writers(&self) -> Vec<Writes> {
        self.other_writers.clone()
    }

    fn result_on(&self, check: &Check, tree: &TreeId) -> Result<Option<CheckResult>> {
        Ok(self.check_on(&self.trees.borrow()[tree], check, Effort::Look))
    }

    fn roll_call(&self, _: &Check, _: &Undoing, _: Effort) -> Result<Option<lockgate_core::project::output::Reading>> {
        Ok(None)
    }

    fn check_without(&self, check: &Check, undoing: &Undoing, effort: Effort) -> Result<Before> {
        let Undoing { base, paths, .. } = undoing;
        let (mut files, old) = (self.files.clone(), self.trees.borrow().get(*base).cloned().unwrap_or_default());
        files.retain(|path, _| !paths.contains(path));
        files.extend(old.into_iter().filter(|(path, _)| paths.contains(path)));
        Ok(self.check_on(&files, check, effort).map_or(Before::NotRun, |result| Before::Ran(Box::new(result))))
    }

    fn work_left(&self, _: &TreeId, _: i64) -> Result<Vec<(Place, TreeId)>> {
        Ok(Vec::new())
    }

    fn is_in_a_turn(&self, _: &ConversationId) -> bool {
        true
    }

    fn tree_away_from_head(&self, _: &str) -> Result<Option<TreeId>> {
        Ok(None)
    }

    fn is_away(&self, _: &Place, _: &TreeId) -> bool {
        false
    }

    fn lacks_work_of(&self, _: &str, _: &TreeId) -> bool {
        false
    }

    fn pushed(&self) -> Result<TreeId> {
        self.committed()
    }

    fn push(&self) -> lockgate_core::facts::Push {
        lockgate_core::facts::Push::NoTrace
    }

    fn has_moved(&self, _: &TreeId) -> bool {
        false
    }

    fn has_commit(&self, _: &str) -> bool {
        false
    }

    fn first_tree(&self) -> Result<TreeId> {
        self.committed()
    }

    fn committed_part(&self, _: &TreeId) -> Result<TreeId> {
        self.committed()
    }
}
