//! The ledger as OTLP spans. A run is a trace: itself, under it its steps, and under those what happened in them.
//! What belongs to no run goes into its episode's trace. A span is made once it has ended, and is the same each time.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use lockgate_core::board::Board;
use lockgate_core::check::Exit;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::id::RunId;
use lockgate_core::redacted::Redacted;
use lockgate_core::run::{Run, State};
use lockgate_core::text;
use serde_json::{Value, json};

use super::history::describe;

pub struct Span {
    pub id: String,
    pub run: Option<RunId>,
    trace: String,
    parent: Option<String>,
    name: String,
    start: Timestamp,
    end: Timestamp,
    has_failed: bool,
    attributes: Vec<(&'static str, String)>,
}

/// Follows the ledger, entry by entry.
#[derive(Default)]
pub struct Spans {
    board: Board,
    /// For each open run, the id of its current step's span and when that began.
    steps: HashMap<RunId, (String, Timestamp)>,
}

fn span_id(seed: String) -> String {
    text::digest(seed)[..16].into()
}

impl Spans {
    /// The spans that end with entry number `seq`.
    pub fn add(&mut self, seq: i64, record: &Record) -> Vec<Span> {
        let own = format!("{seq} {} {}", record.at, record.worktree);
        let spans = match record.entry {
            Entry::Started { .. } | Entry::EpisodeOpened { .. } => Vec::new(),
            Entry::Reached { step, .. } if self.run_of(record).is_some_and(|run| run.step == step) => Vec::new(),
            _ => self.ended_by(&own, record),
        };
        if let (Some(id), Entry::Started { .. } | Entry::Reached { .. } | Entry::SentBack { .. }) =
            (record.run, &record.entry)
        {
            self.steps.insert(id, (span_id(format!("step {own}")), record.at));
        }
        self.board.apply(record);
        spans
    }

    fn run_of(&self, record: &Record) -> Option<&Run> {
        let ran_for = |run: &&Run| {
            let is_its_own = record.conversation.is_none() || record.conversation == run.owner;
            is_its_own && run.worktree == record.worktree && !run.is_pipeline() && !run.parked
        };
        match record.entry {
            Entry::CheckRan { .. } => self.board.runs.iter().rfind(ran_for),
            _ => self.board.run(record.run?),
        }
    }

    fn ended_by(&self, own: &str, record: &Record) -> Vec<Span> {
        let run = self.run_of(record);
        let Some(what) = describe(record, run) else { return Vec::new() };
        let episode = record
            .conversation
            .as_ref()
            .and_then(|conversation| Some((conversation, self.board.episodes.get(conversation)?)));
        let trace = text::digest(match (run, episode) {
            (Some(run), _) => format!("run {} {} {}", run.id, run.started_at, run.worktree),
            (None, Some((conversation, episode))) => format!("episode {conversation} {}", episode.opened_at),
            (None, None) => own.into(),
        });
        let (root, step) = (span_id(format!("root {trace}")), run.and_then(|run| self.steps.get(&run.id)));
        let span =
            |id: String, parent: Option<&String>, name: String, start: Timestamp, more: &[(&'static str, &str)]| {
                let common = [
                    ("session.id", record.conversation.as_deref()),
                    ("lockgate.host", episode.map(|(_, episode)| &*episode.host)),
                    ("lockgate.run", run.map(Run::name)),
                    ("lockgate.workflow", run.map(|run| &*run.start.workflow_name)),
                    ("lockgate.step", run.map(|run| &*run.current().name)),
                    (
                        "vcs.ref.head.name",
                        run.map_or(episode.and_then(|(_, it)| it.branch.as_deref()), |run| run.branch.as_deref()),
                    ),
                ];
                let attributes =
                    common.into_iter().filter_map(|(key, value)| Some((key, value?))).chain(more.iter().copied());
                Span {
                    id,
                    run: run.map(|run| run.id),
                    trace: trace.clone(),
                    parent: parent.cloned(),
                    name,
                    start: start.min(record.at),
                    end: record.at,
                    has_failed: false,
                    attributes: attributes.map(|(key, value)| (key, value.into())).collect(),
                }
            };
        let kind = json!(record.entry)["kind"].as_str().unwrap_or_default().to_owned();
        let parent = step.map(|(id, _)| id).or(episode.map(|_| &root));
        let event = |name: String, start| {
            span(span_id(own.into()), parent, name, start, &[("lockgate.kind", &kind), ("output.value", &what)])
        };
        let closed_step = run.zip(step).map(|(run, (id, since))| {
            span(id.clone(), Some(&root), format!("step {}", run.current().name), *since, &[("lockgate.kind", "step")])
        });
        match (&record.entry, run, episode) {
            (Entry::Reached { note: None, .. }, ..) => closed_step.into_iter().collect(),
            (Entry::Reached { .. } | Entry::SentBack { .. }, ..) => {
                closed_step.into_iter().chain([event(kind.replace('_', " "), record.at)]).collect()
            }
            (Entry::Ended { state, summary, .. }, Some(run), _) => {
                let more = [("lockgate.kind", "run"), ("lockgate.state", &*what), ("output.value", summary)];
                let whole = span(root.clone(), None, format!("run {}", run.name()), run.started_at, &more);
                closed_step.into_iter().chain([Span { has_failed: *state == State::Failed, ..whole }]).collect()
            }
            (Entry::EpisodeClosed { .. }, _, Some((_, episode))) => {
                let more = [("lockgate.kind", "episode"), ("output.value", &*what)];
                vec![span(root.clone(), None, "episode".into(), episode.opened_at, &more)]
            }
            (Entry::CheckRan { result }, ..) => {
                let start =
                    record.at.checked_sub(SignedDuration::from_millis(result.millis as i64)).unwrap_or(record.at);
                vec![Span { has_failed: result.exit != Exit::Passed, ..event(format!("check {}", result.name), start) }]
            }
            (Entry::Evidence { evidence }, ..) => {
                let mut span = event(format!("gate {}", evidence.gate_kind), record.at);
                span.attributes.push(("lockgate.outcome", json!(evidence.outcome).as_str().unwrap_or_default().into()));
                vec![span]
            }
            (Entry::Held { cause, .. }, ..) => vec![event(format!("held {cause}"), record.at)],
            _ => vec![Span { has_failed: kind == "not_done", ..event(kind.replace('_', " "), record.at) }],
        }
    }
}

/// OTLP's JSON for attributes whose values are text.
pub fn attributes<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Value {
    pairs.into_iter().map(|(key, value)| json!({"key": key, "value": {"stringValue": Redacted::new(value)}})).collect()
}

impl Span {
    pub fn json(&self) -> Value {
        const INTERNAL: u8 = 1;
        const ERROR: u8 = 2;
        json!({
            "traceId": self.trace,
            "spanId": self.id,
            "parentSpanId": self.parent.as_deref().unwrap_or_default(),
            "name": Redacted::new(&self.name),
            "kind": INTERNAL,
            "startTimeUnixNano": self.start.as_nanosecond().to_string(),
            "endTimeUnixNano": self.end.as_nanosecond().to_string(),
            "attributes": attributes(self.attributes.iter().map(|(key, value)| (*key, &**value))),
            "status": {"code": if self.has_failed { ERROR } else { 0 }},
        })
    }
}
