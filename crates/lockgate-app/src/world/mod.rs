//! One repository as one caller sees it: the facts that the engine asks for, and the keeping of what it decides.

mod app;
mod before;
mod checks;
mod effects;
mod facts;
mod history;
mod imports;
mod policy;
mod proof;
pub mod run_check;
mod scan;
pub mod scratch;
mod stand_ins;
mod trees;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;
use lockgate_core::board::{Board, Turn};
use lockgate_core::check::CheckResult;
use lockgate_core::config::Config;
use lockgate_core::entry::EntryKind;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::facts::{Answer, Policy};
use lockgate_core::id::{ConversationId, RunId, TreeId};
use lockgate_core::project::imports::Graph;
use lockgate_core::redacted::Redacted;
use lockgate_core::run::Run;
use lockgate_core::unattended::Happened;
use lockgate_engine::{Engine, Scene};
use lockgate_system::env;

pub use self::policy::WORKFLOWS;
use crate::call::Call;
use lockgate_system::git::Repo;
use lockgate_system::store::{Query, Store};

pub struct World {
    pub call: Call,
    pub repo: Repo,
    pub store: Store,
    /// What went wrong beside a decision that stands, for the person to hear.
    pub warnings: RefCell<Vec<String>>,
    /// The board's record of trust, once it has been read.
    trusted: RefCell<Option<BTreeMap<String, Vec<String>>>>,
    scope: Scope,
    /// When this call began, by the clock that dates files.
    began: i64,
    /// The other conversations that are open or have work owed, once the board has been read.
    conversations: RefCell<Vec<ConversationId>>,
    /// Where there is no ledger: the whole output of each check that ran, by its name.
    pub outputs: RefCell<HashMap<String, Redacted>>,
    /// What the critic may still cost, where there is a limit.
    pub critic_dollars: Cell<Option<f64>>,
    /// What each call of the critic used.
    pub critic_calls: RefCell<Vec<Happened>>,
    /// At a Stop, the agent's last message. It is not yet in the store.
    pub last_words: RefCell<Option<String>>,
    // What is costly is found out once, however often a decision has to be made again.
    policy: RefCell<Option<Rc<Policy>>>,
    paused_everywhere: OnceCell<bool>,
    /// As the last decision left the board.
    paused_here: Cell<Option<bool>>,
    trees: trees::Known,
    checks: RefCell<HashMap<String, CheckResult>>,
    proofs: RefCell<HashMap<String, lockgate_core::proof::Proof>>,
    related: RefCell<HashMap<String, lockgate_core::check::Related>>,
    visits: RefCell<HashMap<String, lockgate_core::app::Visit>>,
    graph: RefCell<Option<(TreeId, Rc<Graph>)>>,
    answers: RefCell<HashMap<String, Answer>>,
    reviews: RefCell<HashMap<String, Result<String, String>>>,
}

/// What the facts are about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// The worktree, with the trust, the results and the snapshots of the store.
    Ledger,
    /// The worktree against a commit, with nothing read from the store and nothing kept.
    Branch,
    /// The same for what is staged.
    Staged,
}

impl World {
    /// A world in which `config` is in force, whatever was trusted.
    pub fn without_ledger(call: Call, repo: Repo, scope: Scope, config: Config) -> Self {
        let world = Self { scope, ..Self::new(call, repo) };
        world.put_in_force(config);
        world
    }

    pub fn put_in_force(&self, config: Config) {
        self.policy.replace(Some(Rc::new(Policy { config, trusted: true, differs: false })));
    }

    /// Whether what is found out goes to the store.
    fn keeps_things(&self) -> bool {
        self.scope == Scope::Ledger && self.store.exists()
    }

    pub fn new(call: Call, repo: Repo) -> Self {
        Self {
            store: Store::of(&repo.common_dir),
            call,
            repo,
            warnings: RefCell::default(),
            trusted: RefCell::default(),
            scope: Scope::Ledger,
            began: jiff::Timestamp::now().as_millisecond(),
            conversations: RefCell::default(),
            outputs: RefCell::default(),
            critic_dollars: Cell::default(),
            critic_calls: RefCell::default(),
            last_words: RefCell::default(),
            policy: RefCell::default(),
            paused_everywhere: OnceCell::new(),
            paused_here: Cell::default(),
            trees: trees::Known::default(),
            checks: RefCell::default(),
            proofs: RefCell::default(),
            related: RefCell::default(),
            visits: RefCell::default(),
            graph: RefCell::default(),
            answers: RefCell::default(),
            reviews: RefCell::default(),
        }
    }

    /// Makes a decision and keeps it. No lock is held while it is made; if another process was quicker, it is made
    /// again. A refusal keeps what it found out on the way, and a fault keeps nothing.
    pub fn transact<T>(&self, decide: impl Fn(&mut Engine) -> lockgate_core::facts::Result<T>) -> Result<T> {
        loop {
            let scene = self.scene()?;
            let loaded = self
                .store
                .exists()
                .then(|| self.store.load(&scene.worktree, scene.conversation.as_ref()))
                .transpose()?;
            let (board, turn, basis) =
                loaded.map_or_else(Default::default, |(board, turn, basis)| (board, turn, Some(basis)));
            let mut engine = self.engine(board, turn, &scene);
            let result = decide(&mut engine);
            let Engine { board, turn, records, effects, .. } = engine;
            self.paused_here.set(Some(board.paused));
            match (&result, basis) {
                (Err(lockgate_core::facts::Error::Fault(_)), _) => {}
                (Ok(_), None) if records.iter().any(creates_store) => {
                    self.store.create()?;
                    self.trees.forget();
                    continue;
                }
                (_, None) => {}
                (_, Some(basis)) if self.store.commit(&basis, &records, board, &turn)? => {
                    records.iter().for_each(|record| log::debug!("recorded {}", serde_json::json!(record.entry)));
                    crate::places::remember(&records);
                    effects.iter().for_each(|effect| self.apply(effect));
                }
                (_, Some(_)) => continue,
            }
            return Ok(result?);
        }
    }

    /// Whether a person has paused lockgate in this repository.
    pub fn is_paused_here(&self) -> Result<bool> {
        self.paused_here.get().map_or_else(|| Ok(self.store.board()?.paused), Ok)
    }

    /// Asks the engine something, and keeps nothing.
    pub fn look<T>(&self, look: impl FnOnce(&mut Engine) -> lockgate_core::facts::Result<T>) -> Result<T> {
        let scene = self.scene()?;
        let loaded =
            self.store.exists().then(|| self.store.load(&scene.worktree, scene.conversation.as_ref())).transpose()?;
        let (board, turn) = loaded.map(|(board, turn, _)| (board, turn)).unwrap_or_default();
        Ok(look(&mut self.engine(board, turn, &scene))?)
    }

    fn engine<'a>(&'a self, board: Board, turn: Turn, scene: &'a Scene) -> Engine<'a> {
        if self.trusted.borrow().as_ref() != Some(&board.trusted) {
            self.trusted.replace(Some(board.trusted.clone()));
            self.policy.take();
        }
        let others = board.episodes.keys().chain(board.owed.iter().map(|owed| &owed.debtor.conversation));
        self.conversations
            .replace(others.filter(|other| Some(*other) != scene.conversation.as_ref()).cloned().collect());
        Engine::new(board, turn, scene, self)
    }

    fn scene(&self) -> Result<Scene> {
        let (worktree, mut conversation) = (self.repo.worktree(), self.call.conversation.clone());
        // A shell that is not told its conversation belongs to its host's newest one here.
        if let (None, Some(host)) = (&conversation, self.call.host) {
            let episodes = self.store.board()?.episodes.into_iter();
            let here = episodes.filter(|(_, episode)| episode.host == host.name() && episode.worktree == worktree);
            let live = here.filter(|(_, episode)| lockgate_core::facts::Facts::is_alive(self, episode));
            conversation = live.max_by_key(|(_, episode)| episode.opened_at).map(|(conversation, _)| conversation);
        }
        // The ledger keeps milliseconds.
        let now = jiff::Timestamp::from_millisecond(env::now().as_millisecond())?;
        Ok(Scene { now, worktree, conversation, actor: self.call.actor })
    }

    /// Adds an entry that changes nothing on the board, such as a check's result.
    pub fn append(&self, entry: Entry) -> Result<()> {
        let Scene { now, worktree, conversation, .. } = self.scene()?;
        self.store.ledger()?.append(&[Record { at: now, worktree, conversation, run: None, entry: entry.redacted() }])
    }

    /// The runs that have ended, newest first: all of them, or the `last` few.
    pub fn finished_runs(&self, last: Option<u32>) -> Result<Vec<Run>> {
        let ended =
            Query { kind: Some(EntryKind::Ended), key: Some(""), last: last.or(Some(u32::MAX)), ..Query::default() };
        // A run that was reopened has ended several times, or is open now.
        let mut seen: HashSet<RunId> = self.store.board()?.runs.iter().map(|run| run.id).collect();
        let ids = self.store.records(&ended)?.into_iter().filter_map(|record| record.run).filter(|id| seen.insert(*id));
        ids.filter_map(|id| self.records_of(id).map(|records| Run::replay(&records)).transpose()).collect()
    }

    pub fn records_of(&self, run: RunId) -> Result<Vec<Record>> {
        self.store.records(&Query { run: Some(run), ..Query::default() })
    }

    /// The run that a display is about, if one is open here.
    pub fn run_in_hand(&self) -> Result<Option<Run>> {
        self.look(|engine| Ok(engine.run_in_hand()))
    }

    /// The run called `name`: an open one, this worktree's first, or else the newest that has ended.
    pub fn run_named(&self, name: &str) -> Result<Run> {
        let open = self.store.board()?.runs.into_iter().filter(|run| run.name() == name);
        let run = match open.max_by_key(|run| run.worktree == self.repo.worktree()) {
            Some(run) => Some(run),
            None => self.finished_runs(None)?.into_iter().find(|run| run.name() == name),
        };
        run.ok_or_else(|| anyhow::anyhow!("There is no run called `{name}`. `lockgate status` lists them."))
    }
}

/// A repository gets its store when a person sets something or a run starts, and not before.
fn creates_store(record: &Record) -> bool {
    matches!(
        record.entry,
        Entry::Trusted { .. } | Entry::Started { .. } | Entry::Paused { paused: true } | Entry::Pipelines { .. }
    )
}
