//! Composing a checkpoint and a handover from the ledger and git, with no model call.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use lockgate_core::board::{Board, Turn};
use lockgate_core::command::Actor;
use lockgate_core::continuity::note::{Checkpoint, Handover, Header, SCHEMA_VERSION, Sections};
use lockgate_core::continuity::resume::NOTHING_OPEN;
use lockgate_core::entry::EntryKind;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::facts::Facts;
use lockgate_core::gate::documents;
use lockgate_core::id::TreeId;
use lockgate_core::owed::Owed;
use lockgate_core::parse::tasks;
use lockgate_core::run::{Outcome, Run, State};
use lockgate_core::workflow::{Gate, GateKind};
use lockgate_core::{message, secrets, text};
use lockgate_system::env;

use super::progress::Seen;
use crate::report::change;
use crate::world::World;
use lockgate_system::files;
use lockgate_system::store::Query;

/// How many changed files a header lists, and how many files or tasks a sentence names.
const LISTED: usize = 50;
const NAMED: usize = 8;

/// Where the caller's work stands.
pub struct WorkState {
    pub handover: Handover,
    /// The entries of the caller's episode, oldest first.
    episode: Vec<Record>,
}

impl WorkState {
    /// git gets until the `deadline`. What it has not said by then is left out.
    pub fn of(world: &World, deadline: Duration) -> Result<Self> {
        let (worktree, conversation) = (world.repo.worktree(), world.call.conversation.as_ref());
        let (board, turn, _) = world.store.load(&worktree, conversation)?;
        let is_its_own =
            |run: &Run| !run.is_pipeline() && (conversation.is_none() || run.owner.as_ref() == conversation);
        let (episode, run) = (episode(world)?, world.run_in_hand()?.filter(is_its_own));
        let run = run.as_ref();
        let seen = Seen::within(deadline, world, run.map(|run| run.id), turn.baseline.clone());
        let is_cut_off = turn.baseline.is_some() && seen.turn_changed.unwrap_or(true);
        let uncommitted = seen.uncommitted.as_deref().unwrap_or_default();
        let has_worked = is_cut_off
            || work_mark(world).is_some_and(|mark| mark.exists())
            || episode.iter().any(is_work)
            || wrote_unwatched(world, &board, uncommitted);

        let is_unjudged = |owed: &Owed| Some(&owed.debtor.conversation) == conversation && owed.why.is_none();
        let failures = failures(world, run, &episode)?;
        let mut sections = match run {
            Some(run) => of_run(world, run, &seen),
            None => with_small_edits(
                of_no_run(&episode, &turn, is_cut_off && board.owed.iter().any(is_unjudged), !failures.is_empty()),
                world,
                &episode,
                has_worked,
            ),
        };
        let lines = failures.iter().map(|failure| format!("Last failure: {}", text::line(failure, 300)));
        sections.state = [sections.state].into_iter().chain(lines).chain([tree(&seen)]).collect::<Vec<_>>().join("\n");
        sections.state = secrets::redact(&sections.state);
        let header = Header {
            schema_version: SCHEMA_VERSION,
            created_at: env::now(),
            worktree: worktree.to_string(),
            branch: world.repo.head().branch,
            working_tree: match &seen.uncommitted {
                None => "unknown".into(),
                Some(paths) if paths.is_empty() => "clean".into(),
                Some(_) => "dirty".into(),
            },
            changed_files: uncommitted.iter().take(LISTED).cloned().collect(),
            head: seen.head,
            run: run.map(|run| run.name().into()),
            by_agent: false,
            idle: !has_worked,
        };
        Ok(Self { handover: Handover { header, sections }, episode })
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let Handover { header, sections: Sections { objective, state, next_action } } = &self.handover;
        Checkpoint { header: header.clone(), body: format!("Objective: {objective}\nNext: {next_action}\n{state}") }
    }

    /// The handover that an episode ends with. It keeps the agent's own last words on the same work.
    pub fn last_handover(&self) -> Handover {
        let Handover { mut header, mut sections } = self.handover.clone();
        let is_agents = |of: &Header| of.by_agent && of.run == header.run;
        let (mut handover, mut checkpoint) = (None, None);
        for record in &self.episode {
            match &record.entry {
                Entry::Handover { markdown, .. } => {
                    if let Some(written) = Handover::parse(markdown).ok().filter(|it| is_agents(&it.header)) {
                        (handover, checkpoint) = (Some(written), None);
                    }
                }
                Entry::Checkpoint { markdown, .. } => {
                    checkpoint = Checkpoint::parse(markdown).ok().filter(|it| is_agents(&it.header)).or(checkpoint);
                }
                _ => {}
            }
        }
        header.by_agent = handover.is_some() || checkpoint.is_some();
        header.idle &= !header.by_agent;
        if let Some(Handover { header: then, sections: own }) = handover {
            let has_moved = (&then.head, &then.changed_files) != (&header.head, &header.changed_files);
            let since =
                if has_moved { format!("\n\nAfter that was written: {}", sections.state) } else { String::new() };
            sections = Sections { state: own.state + &since, ..own };
        }
        if let Some(checkpoint) = checkpoint {
            sections.state = format!("{}\n\n{}", checkpoint.body, sections.state);
        }
        Handover { header, sections }
    }
}

/// Remembers that the turn which is about to end changed files. The engine asks git the same, and the answer is shared.
pub fn note_work(world: &World) -> Result<()> {
    let Some(mark) = work_mark(world).filter(|mark| !mark.exists()) else { return Ok(()) };
    let (_, turn, _) = world.store.load(&world.repo.worktree(), world.call.conversation.as_ref())?;
    let has_changed = |baseline: &TreeId| world.changed(baseline).is_ok_and(|paths| !paths.is_empty());
    if turn.baseline.as_ref().is_some_and(has_changed) { files::replace(&mark, "") } else { Ok(()) }
}

/// A conversation that is resumed begins a new episode, which has done nothing yet.
pub fn forget_work(world: &World) {
    work_mark(world).into_iter().for_each(|mark| _ = fs::remove_file(mark));
}

fn work_mark(world: &World) -> Option<PathBuf> {
    Some(world.store.turn_file(&world.repo.worktree(), world.call.conversation.as_ref()?).with_extension("worked"))
}

/// Whether `record` moved work on. What a briefing or a turn of talk records did not.
fn is_work(record: &Record) -> bool {
    match record.entry {
        Entry::Started { .. } | Entry::Reached { .. } | Entry::Ended { .. } | Entry::Parked => true,
        Entry::Approved { .. } | Entry::Rejected { .. } | Entry::Waived { .. } => true,
        Entry::Held { .. } | Entry::Spawned { .. } | Entry::State { state: State::Blocked, .. } => true,
        Entry::NotDone { .. } => record.run.is_none(),
        _ => false,
    }
}

/// Where no turn takes a baseline, a file's time is all that tells whether the episode wrote it.
fn wrote_unwatched(world: &World, board: &Board, uncommitted: &[String]) -> bool {
    let Some(episode) = world.call.conversation.as_ref().and_then(|conversation| board.episodes.get(conversation))
    else {
        return false;
    };
    let is_new = |path: &String| {
        let written = fs::metadata(world.repo.root.join(path)).and_then(|metadata| metadata.modified());
        let since_epoch = written.ok().and_then(|written| written.duration_since(UNIX_EPOCH).ok());
        since_epoch.is_some_and(|time| time.as_millis() as i64 >= episode.opened_at.as_millisecond())
    };
    (board.trusted.is_empty() || board.paused || world.paused_everywhere()) && uncommitted.iter().any(is_new)
}

fn episode(world: &World) -> Result<Vec<Record>> {
    let Some(conversation) = world.call.conversation.as_ref() else { return Ok(Vec::new()) };
    let (mut after, own) = (None, Query { conversation: Some(conversation), ..Query::default() });
    world
        .store
        .ledger()?
        .each(&Query { kind: Some(EntryKind::EpisodeOpened), last: Some(1), ..own }, |seq, _| after = Some(seq))?;
    after.map_or(Ok(Vec::new()), |after| world.store.records(&Query { after, ..own }))
}

fn of_run(world: &World, run: &Run, seen: &Seen) -> Sections {
    let goal = change::goal(world, run).or_else(|| change::request(run)).map(|goal| text::line(&goal, 300));
    let objective = format!("Finish {} ({}). {}", run.name(), run.start.workflow_name, goal.unwrap_or_default());
    let why = if run.why.is_empty() { String::new() } else { format!(": {}", text::line(&run.why, 300)) };
    let mut state = format!("{} is at {}, {}{why}.", run.name(), message::place(run), run.state);
    let list = documents::task_list(run, world).unwrap_or_default();
    let open: Vec<_> = list.tasks.iter().filter(|task| task.mark == tasks::Mark::Open).collect();
    if !open.is_empty() {
        state += &format!("\nOpen tasks, {} of {}, in {}:", open.len(), list.tasks.len(), run.start.tasks);
        state.extend(open.iter().take(NAMED).map(|task| format!("\n- {}", text::line(&task.text, 120))));
    }
    let next_action = match (&seen.next, open.first()) {
        (Some(next), _) if next.who == Actor::Person => format!("For the user: {}", next.what),
        (_, Some(task)) if run.state == State::Working && run.current().gates.contains(&Gate::Tasks {}) => {
            format!("Go on with: {}", text::line(&task.text, 200))
        }
        (Some(next), _) => next.what.clone(),
        (None, _) => "`lockgate status` says what the run needs.".into(),
    };
    Sections { objective, state, next_action }
}

fn of_no_run(episode: &[Record], turn: &Turn, is_cut_off: bool, has_failed: bool) -> Sections {
    let ended = episode.iter().rev().find_map(|record| match &record.entry {
        Entry::Ended { state, summary, .. } => {
            let summary = text::line(summary.trim_start_matches(message::PREFIX).trim_end_matches('.'), 300);
            Some(if *state == State::Done {
                format!(" {summary}.")
            } else {
                format!(" The last one is {state}: {summary}.")
            })
        }
        _ => None,
    });
    let next_action = match &turn.blocked {
        Some(why) => format!("Get the user's answer to this: {}", text::line(why, 300)),
        None if has_failed => "Fix the last failure, then run `lockgate check`.".into(),
        None if is_cut_off => "The last turn was cut off unchecked. Read `git diff`, then run `lockgate check`.".into(),
        None => NOTHING_OPEN.into(),
    };
    let state = format!("No run is in hand.{}", ended.unwrap_or_default());
    Sections { objective: "Work outside a run.".into(), state, next_action }
}

/// Adds what the person last had edited, and the checks that last passed.
fn with_small_edits(mut sections: Sections, world: &World, episode: &[Record], has_worked: bool) -> Sections {
    let conversation = world.call.conversation.as_ref().zip(world.call.library().ok()).filter(|_| has_worked);
    let request = conversation.map(|(id, library)| library.conversation(id).request_of_last_edit().join(" "));
    if let Some(request) = request.filter(|request| !request.is_empty()) {
        sections.objective = format!("The user asked: {}", text::line(&request, 300));
    }
    let results = episode.iter().filter_map(|record| match &record.entry {
        Entry::CheckRan { result } => Some((result.name.clone(), result.exit == lockgate_core::check::Exit::Passed)),
        _ => None,
    });
    let passed: Vec<String> =
        results.collect::<BTreeMap<_, _>>().into_iter().filter(|it| it.1).map(|it| it.0).collect();
    if !passed.is_empty() {
        sections.state += &format!("\nChecks that passed when last run: {}.", message::names(&passed, 200));
    }
    sections
}

/// What failed and has not passed since: the episode's checks, what it let through, and the verdicts on the run.
fn failures(world: &World, run: Option<&Run>, episode: &[Record]) -> Result<Vec<String>> {
    let (mut results, mut let_through) = (BTreeMap::new(), None);
    for record in episode {
        match &record.entry {
            Entry::CheckRan { result } => {
                results.insert(&result.name, result);
                let_through = None;
            }
            Entry::NotDone { what } if record.run.is_none() => let_through = Some(what.clone()),
            _ => {}
        }
    }
    let policy = world.policy()?;
    let failing = policy.config.checks.iter().filter(|check| !check.advisory).filter_map(|check| {
        let result = results.get(&check.name).filter(|result| !result.meets(check))?;
        Some(format!("{} (log: {})", message::check_outcome(check, result), result.log))
    });
    let mut failures: Vec<String> = failing.collect();
    let verdicts = run
        .iter()
        .flat_map(|run| &run.evidence)
        .filter(|it| it.outcome == Outcome::Fail && it.gate_kind == GateKind::Review);
    failures.extend(let_through.filter(|_| failures.is_empty()));
    failures.extend(verdicts.map(|evidence| format!("review: {}", message::evidence(evidence))));
    Ok(failures)
}

fn tree(seen: &Seen) -> String {
    match seen.uncommitted.as_deref() {
        None => "git did not say in time what is uncommitted.".into(),
        Some([]) => "All is committed.".into(),
        Some(paths) => {
            let more = if paths.len() > NAMED { format!(" and {} more", paths.len() - NAMED) } else { String::new() };
            format!("Uncommitted: {}{more}.", text::line(&paths[..paths.len().min(NAMED)].join(", "), 600))
        }
    }
}
