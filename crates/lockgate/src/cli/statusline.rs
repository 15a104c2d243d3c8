//! `lockgate statusline`.

use std::io::{self, IsTerminal, Write};

use anstream::ColorChoice;
use lockgate_app::status_line::{self, Glance, RunGlance};
use lockgate_core::gate::Need;
use lockgate_core::run::State;
use lockgate_core::text;
use lockgate_engine::view::TaskCounts;
use lockgate_system::env;
use serde_json::Value;

use super::output::{BAD, NOTE, paint};
use lockgate_app::call::Call;
use lockgate_system::files;

pub fn main() -> u8 {
    let stdin = Some(io::stdin()).filter(|stdin| !stdin.is_terminal());
    let bytes = stdin.and_then(|stdin| files::read_up_to(stdin, files::DOCUMENT_LIMIT).ok().flatten());
    let input: Value = serde_json::from_str(&text::decode(&bytes.unwrap_or_default())).unwrap_or_default();
    let cwd = input["workspace"]["current_dir"].as_str().or(input["cwd"].as_str()).map(Into::into);
    let mut call = Call::at(cwd.or_else(|| std::env::current_dir().ok()).unwrap_or_default());
    call.conversation = input["session_id"].as_str().map(Into::into);
    // The host reads through a pipe, and still shows colour.
    let is_hosts = call.conversation.is_some() && env::variable("NO_COLOR").is_none();
    let mut stdout =
        anstream::AutoStream::new(io::stdout(), if is_hosts { ColorChoice::AlwaysAnsi } else { ColorChoice::Auto });
    let line = call.world().map_or(Ok(None), |world| status_line::glance(&world).map(line));
    if let Some(line) = line.unwrap_or_else(|_| Some(paint(BAD, "cannot be read; see /lockgate:doctor"))) {
        _ = writeln!(stdout, "lockgate: {}", super::output::redact_styled(&line));
    }
    0
}

/// Nothing where no work is in hand.
fn line(Glance { is_paused, run }: Glance) -> Option<String> {
    let paused = is_paused.then(|| paint(NOTE, "paused"));
    let Some(glance @ RunGlance { run, .. }) = &run else { return paused };
    let step = format!("{} {}/{}", text::line(&run.current().name, 30), run.step + 1, run.workflow().steps.len());
    let mut parts = vec![text::line(run.name(), 40), step];
    let TaskCounts { open, done, deferred, .. } = glance.tasks;
    if open + done + deferred > 0 {
        let aside = if deferred > 0 { format!(", {deferred} deferred") } else { String::new() };
        parts.push(format!("{done}/{} tasks{aside}", open + done + deferred));
    }
    parts.push(paused.unwrap_or_else(|| who_is_next(glance)));
    Some(parts.join(" · "))
}

fn who_is_next(glance: &RunGlance) -> String {
    match (glance.state, &glance.need) {
        _ if glance.is_in_another_conversation => "in another conversation".into(),
        (state @ (State::Blocked | State::Failed), _) => paint(BAD, format!("{state}, next: you")),
        (State::Waiting, Some(Need::File { .. })) => "drafting".into(),
        (State::Waiting, Some(Need::Approval { .. })) => paint(NOTE, "next: you, /lockgate:approve"),
        (State::Waiting, _) => paint(NOTE, "next: you, /lockgate:status"),
        _ => "next: agent".into(),
    }
}
