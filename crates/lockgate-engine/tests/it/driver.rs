//! Plays conversations against the engine, as a host and its binary would.

use std::collections::BTreeMap;
use std::rc::Rc;

use jiff::Timestamp;
use lockgate_core::board::{Board, Report, Turn};
use lockgate_core::command::Actor;
use lockgate_core::config::Config;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::event::{Effect, Event, Opening, Reply, Tool};
use lockgate_core::facts::History;
use lockgate_core::facts::{Error, Policy, Result};
use lockgate_core::id::{CallId, ConversationId, RunId, SubagentId};
use lockgate_core::parse::slices;
use lockgate_core::run::{Run, State};
use lockgate_engine::view::RunView;
use lockgate_engine::{Engine, Request, Said, Scene};

use crate::world::World;

pub const SPEC_FILE: &str = ".lifecycle/refunds/spec.md";
pub const TASKS_FILE: &str = ".lifecycle/refunds/tasks.md";
pub const SPEC: &str = "# Refunds\n\n## Goal\n\nA customer gets money back.\n\n## Out of scope\n\nStore credit.\n";
pub const TASKS: &str = "status: draft\n\n- [ ] Add the refund endpoint\n- [ ] Customer sees refund status\n";
pub const CRITIC: &str = "lockgate:reviewer";
pub const CHECKS: &str = "[checks]\ntest = 'sh check.sh'\n";

/// A small project, its ledger, and the conversation at hand.
pub struct Shop {
    pub world: World,
    pub board: Board,
    pub ledger: Vec<Record>,
    pub now: Timestamp,
    /// All that was said to the agent and to the person.
    pub transcript: String,
    turns: BTreeMap<Option<ConversationId>, Turn>,
    calls: usize,
}

/// A subagent that was spawned.
#[derive(Debug, Clone)]
pub struct Helper {
    pub call: CallId,
    pub id: SubagentId,
    pub agent: String,
    /// What it was really told.
    pub prompt: String,
}

#[track_caller]
pub fn has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in {:?}", text.as_ref());
}

#[track_caller]
pub fn has_all(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| has(text, part));
}

#[track_caller]
pub fn lacks(text: impl AsRef<str>, part: &str) {
    assert!(!text.as_ref().contains(part), "{part:?} is in {:?}", text.as_ref());
}

/// Asserts that a command was not carried out, for a reason that has `part`.
#[track_caller]
pub fn fails(result: Result<Said>, part: &str) {
    has(result.expect_err("the command went through").to_string(), part);
}

/// Asserts that a tool call was denied, for a reason that has `part`.
#[track_caller]
pub fn denied(reply: Reply, part: &str) {
    has(reply.refusal.expect("the call was let through"), part);
}

#[track_caller]
pub fn allowed(reply: Reply) {
    assert_eq!(reply.refusal, None);
}

pub fn request(name: &str, workflow: &str) -> Request {
    Request { name: name.into(), workflow: workflow.into(), ..Request::default() }
}

impl Shop {
    /// A project that trusts `config`, in a conversation that a person has just prompted.
    pub fn with(config: &str) -> Self {
        let mut shop = Self {
            world: World::default(),
            board: Board::default(),
            ledger: Vec::new(),
            now: Timestamp::UNIX_EPOCH,
            transcript: String::new(),
            turns: BTreeMap::new(),
            calls: 0,
        };
        shop.world.head.branch = Some("main".into());
        shop.world.policy = Rc::new(Policy { config: Config::parse(config).unwrap(), trusted: true, differs: false });
        for path in ["src/app.py", "tests/test_app.py", "README.md"] {
            shop.put(path, "total");
        }
        shop.world.committed = shop.world.files.clone();
        let trusted = Entry::Trusted { path: "lockgate.toml".into(), text: config.into() };
        let record = Record { at: shop.now, worktree: "/shop".into(), conversation: None, run: None, entry: trusted };
        shop.board.apply(&record);
        shop.ledger.push(record);
        shop.open("first", Opening::Fresh);
        shop.prompt();
        shop
    }

    pub fn new() -> Self {
        Self::with(CHECKS)
    }

    /// Starts the feature `refunds`, and writes its documents.
    pub fn drafted(mut self) -> Self {
        self.start(request("refunds", "feature")).unwrap();
        self.write(SPEC_FILE, SPEC);
        self.write(TASKS_FILE, TASKS);
        self.released();
        self
    }

    pub fn building(self) -> Self {
        let mut shop = self.drafted();
        shop.approve().unwrap();
        shop.write("src/refund.py", "refund");
        shop
    }

    pub fn built(self) -> Self {
        let mut shop = self.building();
        shop.edit(TASKS_FILE, "[ ]", "[x]");
        shop.held("review");
        shop
    }

    pub fn reviewed(self, report: &str) -> Self {
        let mut shop = self.built();
        shop.review(report);
        shop
    }

    /// One decision. All of it is kept, unless lockgate itself failed.
    pub fn decide<T>(&mut self, actor: Actor, act: impl FnOnce(&mut Engine) -> Result<T>) -> Result<T> {
        let conversation = self.world.conversation.clone();
        let scene = Scene { now: self.now, worktree: "/shop".into(), conversation: conversation.clone(), actor };
        let turn = self.turns.get(&conversation).cloned().unwrap_or_default();
        let others = self.turns.iter().filter(|(other, _)| **other != conversation);
        self.world.own_writes = turn.writes.clone();
        self.world.other_writers = others.map(|(_, turn)| turn.writes.clone()).collect();
        let mut engine = Engine::new(self.board.clone(), turn, &scene, &self.world);
        let result = act(&mut engine);
        if matches!(result, Err(Error::Fault(_))) {
            return result;
        }
        let Engine { board, turn, records, effects, .. } = engine;
        self.board = board;
        self.turns.extend(conversation.map(|conversation| (Some(conversation), turn)));
        for record in &records {
            if let Entry::Approved { documents, .. } = &record.entry {
                self.world.approved.extend(documents.clone());
            }
        }
        self.ledger.extend(records);
        for effect in effects {
            match effect {
                Effect::RequestMet => {}
                Effect::Bring { .. } => unreachable!("there is one worktree"),
                Effect::Review { path, message, .. } => self.put(&path, &message),
                Effect::Create { path, text } => self.put(&path, &text),
                Effect::MarkSliceDone { path } => self.put(&path, &slices::mark_done(&self.world.files[&path])),
                Effect::Status { path, status } => {
                    let new = format!("status: {status}");
                    let mirror =
                        |text: &mut String| *text = text.replace("status: draft", &new).replace("status: active", &new);
                    self.world.files.entry(path).and_modify(mirror);
                }
            }
        }
        result
    }

    fn log(&mut self, label: &str, text: Option<&String>) {
        self.transcript.extend(text.map(|text| format!("--- {label}\n{text}\n\n")));
    }

    pub fn send(&mut self, event: Event) -> Reply {
        let reply = self.decide(Actor::Agent, |engine| engine.handle(&event)).unwrap();
        self.log(if matches!(event, Event::Tool { .. }) { "denial" } else { "hold" }, reply.refusal.as_ref());
        self.log("to the agent", reply.to_agent.as_ref());
        self.log("to the person", reply.to_person.as_ref());
        reply
    }

    fn command(&mut self, actor: Actor, act: impl FnOnce(&mut Engine) -> Result<Said>) -> Result<Said> {
        let result = self.decide(actor, act);
        let label = if actor == Actor::Agent { "the agent's command" } else { "the person's command" };
        self.log(label, Some(&result.as_ref().map_or_else(Error::to_string, |said| said.text.clone())));
        self.log("to the agent", result.as_ref().ok().and_then(|said| said.to_agent.as_ref()));
        result
    }

    /// A command from the agent's shell.
    pub fn agent_runs(&mut self, act: impl FnOnce(&mut Engine) -> Result<Said>) -> Result<Said> {
        self.command(Actor::Agent, act)
    }

    /// A command that a person types in the conversation.
    pub fn types(&mut self, act: impl FnOnce(&mut Engine) -> Result<Said>) -> Result<Said> {
        self.prompt();
        self.command(Actor::Person, act)
    }

    /// A command at a person's own terminal.
    pub fn terminal(&mut self, act: impl FnOnce(&mut Engine) -> Result<Said>) -> Result<Said> {
        let conversation = self.world.conversation.take();
        let result = self.command(Actor::Person, act);
        self.world.conversation = conversation;
        result
    }

    pub fn start(&mut self, request: Request) -> Result<Said> {
        self.agent_runs(|engine| engine.start(&request))
    }

    pub fn advance(&mut self) -> Result<Said> {
        self.agent_runs(|engine| engine.advance(None, None))
    }

    pub fn skip(&mut self, why: &str) -> Result<Said> {
        self.agent_runs(|engine| engine.advance(None, Some(why)))
    }

    pub fn blocked(&mut self, why: &str) {
        self.agent_runs(|engine| engine.blocked(why)).unwrap();
    }

    pub fn approve(&mut self) -> Result<Said> {
        self.types(|engine| engine.approve(None, None))
    }

    pub fn reject(&mut self, why: &str) -> Said {
        self.types(|engine| engine.reject(None, why)).unwrap()
    }

    pub fn waive(&mut self, gate: &str) -> Result<Said> {
        self.types(|engine| engine.waive(None, gate, "a hotfix for tonight"))
    }

    pub fn switch_to(&mut self, conversation: &str) {
        self.world.conversation = Some(conversation.into());
    }

    /// Gives the briefing.
    pub fn open(&mut self, conversation: &str, how: Opening) -> String {
        self.switch_to(conversation);
        self.send(Event::Start { how }).to_agent.unwrap_or_default()
    }

    pub fn compact(&mut self) -> String {
        self.send(Event::Compacting);
        self.send(Event::Start { how: Opening::Compacted }).to_agent.unwrap_or_default()
    }

    pub fn end(&mut self, cleared: bool) {
        self.send(Event::End { reason: "exit".into(), cleared });
    }

    pub fn prompt(&mut self) -> String {
        self.send(Event::Prompt { by_person: true }).to_agent.unwrap_or_default()
    }

    pub fn notify(&mut self) -> String {
        self.send(Event::Prompt { by_person: false }).to_agent.unwrap_or_default()
    }

    /// A change that lockgate is not told of.
    pub fn put(&mut self, path: &str, text: &str) {
        self.world.files.insert(path.into(), text.into());
        self.world.written.insert(path.into(), self.world.clock());
    }

    pub fn tool(&mut self, name: &str, tool: Tool) -> Reply {
        self.send(Event::Tool { name: name.into(), from_subagent: false, tool })
    }

    pub fn try_write(&mut self, path: &str, text: &str) -> Reply {
        let reply = self.tool("Write", Tool::Edit { paths: vec![path.into()] });
        if reply.refusal.is_none() {
            self.put(path, text);
        }
        reply
    }

    #[track_caller]
    pub fn write(&mut self, path: &str, text: &str) {
        allowed(self.try_write(path, text));
    }

    #[track_caller]
    pub fn edit(&mut self, path: &str, old: &str, new: &str) {
        has(&self.world.files[path], old);
        self.write(path, &self.world.files[path].replace(old, new));
    }

    pub fn shell(&mut self, line: &str) -> Reply {
        self.tool("Bash", Tool::Shell { line: line.into() })
    }

    /// A shell command that writes a file or, with no text, removes it.
    pub fn shell_writes(&mut self, path: &str, text: Option<&str>) {
        if self.shell("./script").refusal.is_none() {
            self.world.files.remove(path);
            self.world.written.insert(path.into(), self.world.clock());
            self.world.files.extend(text.map(|text| (path.into(), text.into())));
        }
    }

    /// Asks for a subagent, which the host has yet to name. A denial is the error.
    pub fn ask(&mut self, agent: &str, prompt: &str) -> std::result::Result<Helper, String> {
        self.calls += 1;
        let (call, id): (CallId, SubagentId) =
            (format!("call-{}", self.calls).into(), format!("agent-{}", self.calls).into());
        let reply = self.tool(
            "Agent",
            Tool::Spawn { call: call.clone(), agent: agent.into(), prompt: prompt.into(), is_sealed: false },
        );
        let prompt = reply.brief.map_or(prompt.into(), |brief| brief.prompt);
        reply.refusal.map_or(Ok(Helper { call, id, agent: agent.into(), prompt }), Err)
    }

    pub fn launched(&mut self, helper: &Helper) -> Reply {
        self.send(Event::Launched { call: helper.call.clone(), agent_id: helper.id.clone() })
    }

    #[track_caller]
    pub fn spawn(&mut self, agent: &str, prompt: &str) -> Helper {
        let helper = self.ask(agent, prompt).unwrap();
        self.launched(&helper);
        helper
    }

    /// Whether the subagent may end with `message`.
    pub fn report(&mut self, helper: &Helper, message: &str) -> bool {
        let (agent_id, agent) = (helper.id.clone(), helper.agent.clone());
        let report = Report { agent_id, agent, model: Some("sonnet".into()), message: message.into() };
        self.send(Event::Finished { report }).refusal.is_none()
    }

    /// The subagent ends with `message`, and repeats it if it is held.
    #[track_caller]
    pub fn finish(&mut self, helper: &Helper, message: &str) {
        assert!(self.report(helper, message) || self.report(helper, message), "a subagent was held twice");
    }

    /// Gives the prompt that the subagent got.
    #[track_caller]
    pub fn agent(&mut self, agent: &str, prompt: &str, message: &str) -> String {
        let helper = self.spawn(agent, prompt);
        self.finish(&helper, message);
        helper.prompt
    }

    #[track_caller]
    pub fn review(&mut self, report: &str) -> String {
        self.agent(CRITIC, "Review it", report)
    }

    pub fn stop(&mut self) -> Reply {
        self.send(Event::Stop {
            plan_mode: false,
            subagents_running: false,
            jobs: Vec::new(),
            last_words: String::new(),
        })
    }

    pub fn stop_beside_subagents(&mut self) -> Reply {
        self.send(Event::Stop {
            plan_mode: false,
            subagents_running: true,
            jobs: Vec::new(),
            last_words: String::new(),
        })
    }

    /// Asserts that the turn is held for `part`, and gives the hold.
    #[track_caller]
    pub fn held(&mut self, part: &str) -> String {
        let reply = self.stop();
        let Some(hold) = reply.refusal else { panic!("the turn was let through: {:?}", reply.to_person) };
        has(&hold, part);
        hold
    }

    /// Asserts that the turn may end, and gives what the person is told.
    #[track_caller]
    pub fn released(&mut self) -> String {
        let reply = self.stop();
        assert_eq!(reply.refusal, None);
        reply.to_person.unwrap_or_default()
    }

    /// Asserts that the turn ends with the latest run done, and gives what the person is told.
    #[track_caller]
    pub fn done(&mut self) -> String {
        let told = self.released();
        assert_eq!(self.state(), State::Done, "{told}");
        told
    }

    /// Every run, oldest first, from the ledger alone.
    pub fn runs(&self) -> Vec<Run> {
        let replay = |id| Run::replay(self.ledger.iter().filter(|record| record.run == Some(id)));
        (1..=self.board.last_run.0).map(RunId).filter_map(replay).collect()
    }

    /// The latest run, as `status` shows it.
    pub fn view(&self) -> RunView {
        let run = self.runs().pop().expect("there is no run");
        let scene = Scene { now: self.now, worktree: "/shop".into(), conversation: None, actor: Actor::Person };
        let views = Engine::new(self.board.clone(), Turn::default(), &scene, &self.world).views().unwrap();
        views.into_iter().find(|view| view.id == run.id).unwrap_or_else(|| RunView::recorded(&run))
    }

    pub fn state(&self) -> State {
        self.view().state
    }

    pub fn step(&self) -> String {
        self.view().step
    }
}
