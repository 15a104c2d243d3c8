//! One repository as one caller sees it: the facts that the engine asks for, and the keeping of what it decides.

pub mod agents;
mod checks;
mod effects;
mod facts;
mod policy;
mod trees;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use anyhow::Result;
use lockgate_core::board::{Board, Turn};
use lockgate_core::check::CheckResult;
use lockgate_core::engine::{Engine, Scene};
use lockgate_core::entry::{Entry, Record};
use lockgate_core::facts::{Answer, Policy};
use lockgate_core::run::{Run, RunId};

pub use self::policy::WORKFLOWS;
use crate::call::{self, Call};
use crate::git::Repo;
use crate::store::{Query, Store};

pub struct World {
    pub call: Call,
    pub repo: Repo,
    pub store: Store,
    /// What went wrong beside a decision that stands, for the person to hear.
    pub warnings: RefCell<Vec<String>>,
    /// The board's record of trust, once it has been read.
    trusted: RefCell<Option<BTreeMap<String, Vec<String>>>>,
    // What is costly is found out once, however often a decision has to be made again.
    policy: RefCell<Option<Rc<Policy>>>,
    paused_everywhere: OnceCell<bool>,
    trees: trees::Known,
    checks: RefCell<HashMap<String, CheckResult>>,
    answers: RefCell<HashMap<String, Answer>>,
    reviews: RefCell<HashMap<String, Result<String, String>>>,
}

impl World {
    pub fn new(call: Call, repo: Repo) -> Self {
        Self {
            store: Store::of(&repo.common_dir),
            call,
            repo,
            warnings: RefCell::default(),
            trusted: RefCell::default(),
            policy: RefCell::default(),
            paused_everywhere: OnceCell::new(),
            trees: trees::Known::default(),
            checks: RefCell::default(),
            answers: RefCell::default(),
            reviews: RefCell::default(),
        }
    }

    /// Makes a decision and keeps it. No lock is held while it is made; if another process was quicker, it is made
    /// again. A refusal keeps what it found out on the way, and a fault keeps nothing.
    pub fn decide<T>(&self, decide: impl Fn(&mut Engine) -> lockgate_core::facts::Result<T>) -> Result<T> {
        loop {
            let scene = self.scene()?;
            let loaded =
                self.store.exists().then(|| self.store.load(&scene.worktree, scene.session.as_deref())).transpose()?;
            let (board, turn, basis) =
                loaded.map_or_else(Default::default, |(board, turn, basis)| (board, turn, Some(basis)));
            let mut engine = self.engine(board, turn, &scene);
            let result = decide(&mut engine);
            let Engine { board, turn, records, effects, .. } = engine;
            match (&result, basis) {
                (Err(lockgate_core::facts::Error::Fault(_)), _) => {}
                (Ok(_), None) if records.iter().any(founds_a_store) => {
                    self.store.create()?;
                    self.trees.forget();
                    continue;
                }
                (_, None) => {}
                (_, Some(basis)) if self.store.commit(&basis, &records, board, &turn)? => {
                    effects.iter().for_each(|effect| self.apply(effect));
                }
                (_, Some(_)) => continue,
            }
            return Ok(result?);
        }
    }

    /// Asks the engine something, and keeps nothing.
    pub fn look<T>(&self, look: impl FnOnce(&mut Engine) -> lockgate_core::facts::Result<T>) -> Result<T> {
        let scene = self.scene()?;
        let loaded =
            self.store.exists().then(|| self.store.load(&scene.worktree, scene.session.as_deref())).transpose()?;
        let (board, turn) = loaded.map(|(board, turn, _)| (board, turn)).unwrap_or_default();
        Ok(look(&mut self.engine(board, turn, &scene))?)
    }

    fn engine<'a>(&'a self, board: Board, turn: Turn, scene: &'a Scene) -> Engine<'a> {
        if self.trusted.borrow().as_ref() != Some(&board.trusted) {
            self.trusted.replace(Some(board.trusted.clone()));
            self.policy.take();
        }
        Engine::new(board, turn, scene, self)
    }

    fn scene(&self) -> Result<Scene> {
        let (worktree, mut session) = (self.repo.worktree(), self.call.session.clone());
        // A shell that is not told its conversation belongs to its host's newest one here.
        if let (None, Some(host)) = (&session, self.call.host) {
            let episodes = self.store.board()?.episodes.into_iter();
            let here = episodes.filter(|(_, episode)| episode.host == host.name() && episode.worktree == worktree);
            let live = here.filter(|(_, episode)| lockgate_core::facts::Facts::is_alive(self, episode));
            session = live.max_by_key(|(_, episode)| episode.opened_at).map(|(session, _)| session);
        }
        // The ledger keeps milliseconds.
        let now = jiff::Timestamp::from_millisecond(call::now().as_millisecond())?;
        Ok(Scene { now, worktree, session, actor: self.call.actor })
    }

    /// Adds an entry that changes nothing on the board, such as a check's result.
    pub fn append(&self, entry: Entry) -> Result<()> {
        let Scene { now, worktree, session, .. } = self.scene()?;
        self.store.ledger()?.append(&[Record { at: now, worktree, session, run: None, entry }])
    }

    /// The runs that have ended, newest first: all of them, or the `last` few.
    pub fn finished_runs(&self, last: Option<u32>) -> Result<Vec<Run>> {
        let ended = Query { kind: Some("ended"), key: Some(""), last: last.or(Some(u32::MAX)), ..Query::default() };
        let ids = self.store.records(&ended)?.into_iter().filter_map(|record| record.run);
        ids.filter_map(|id| self.records_of(id).map(|records| Run::replay(&records)).transpose()).collect()
    }

    pub fn records_of(&self, run: RunId) -> Result<Vec<Record>> {
        self.store.records(&Query { run: Some(run), ..Query::default() })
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
fn founds_a_store(record: &Record) -> bool {
    matches!(
        record.entry,
        Entry::Trusted { .. } | Entry::Started { .. } | Entry::Paused { paused: true } | Entry::Pipelines { .. }
    )
}
