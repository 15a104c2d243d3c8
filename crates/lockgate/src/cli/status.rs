//! `lockgate status`.

use anstyle::Style;
use anyhow::Result;
use lockgate_app::status::{RECENT, Status, Trust};
use lockgate_core::command::Actor;
use lockgate_core::config;
use lockgate_core::id::WorktreeId;
use lockgate_core::run::State;
use lockgate_core::{message, text};
use lockgate_engine::view::{GateStatus, RunView, StepStatus};

use super::output::{BAD, BOLD, DIM, GOOD, NOTE, Output, paint};
use lockgate_app::call::Call;

#[derive(clap::Args)]
pub struct Args {
    /// Only this run
    name: Option<String>,
    /// Print JSON, with every finished run
    #[arg(long)]
    json: bool,
    /// Exit 10 unless the newest run of this worktree is done, none is open, and no work is unchecked
    #[arg(long)]
    require_done: bool,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let world = call.world();
    let is_whole = args.json || args.require_done || args.name.is_some();
    let mut status = match &world {
        Ok(world) => Status::of(world, (!is_whole).then_some(RECENT))?,
        Err(_) if args.json => Status::default(),
        Err(why) => return Ok(Output::plain(why.to_string()).met_if(!args.require_done)),
    };
    let worktree = world.as_ref().map(|world| world.repo.worktree()).unwrap_or_default();
    if let Some(name) = &args.name {
        status.only(name, world.as_ref().ok())?;
    }
    let is_met = !args.require_done || status.is_done(&worktree, args.name.is_some());
    let output = if args.json {
        Output::json(&status)?
    } else {
        Output::styled(render(&status, &worktree, args.name.is_some()))
    };
    Ok(output.met_if(is_met))
}

fn render(status: &Status, worktree: &WorktreeId, in_full: bool) -> String {
    let is_open =
        |run: &&RunView| run.next.is_some() || matches!(run.state, State::Working | State::Waiting | State::Blocked);
    let (open, finished): (Vec<_>, Vec<_>) = status.runs.iter().partition(|run| in_full || is_open(run));
    let mut blocks: Vec<String> = open.iter().map(|run| steps(run, worktree)).collect();
    let mut lines = Vec::new();
    if open.is_empty() {
        lines.push("No run is open.".into());
    }
    lines.extend(finished.iter().take(RECENT as usize).map(|run| heading(run, worktree)));
    for owed in status.owed.iter().filter(|owed| !blocks.iter().any(|steps| steps.contains(&owed.why))) {
        let place = if owed.worktree == *worktree { String::new() } else { format!(" in {}", owed.worktree) };
        lines.push(format!("{} {}", paint(BAD, format!("Not checked{place}:")), text::line(&owed.why, 400)));
    }
    lines.extend(status.unlisted.iter().map(|line| paint(NOTE, line)));
    if let Some(slices) = &status.slices {
        let next = slices.next.as_ref().filter(|_| open.is_empty());
        let next = next.map(|name| format!(" /lockgate:next begins {name}.")).unwrap_or_default();
        lines.push(text::printable(&format!("Slices: {} of {} done.{next}", slices.done, slices.total)));
    }
    if status.paused {
        lines.push(paint(NOTE, "Paused: nothing is checked or held. /lockgate:unpause ends the pause."));
    }
    lines.push(match status.config {
        Trust::None => "No checks are set up. /lockgate:init finds them.".into(),
        Trust::Untrusted | Trust::Changed => paint(NOTE, message::untrusted(status.config == Trust::Changed)),
        Trust::Trusted if status.checks.is_empty() => format!("{} has no checks.", config::FILE),
        Trust::Trusted => paint(DIM, format!("Checks: {}.", status.checks.join(", "))),
    });
    if let Some(rules) = status.rules.as_ref().filter(|rules| rules.rules > 0 || rules.failure.is_some()) {
        let last = rules.last_learned.iter().map(|rule| format!("\n  last learned: {}", text::line(rule, 120)));
        let failure = rules.failure.iter().map(|why| format!("\n  learning failed: {why}"));
        lines.push(paint(DIM, format!("Rules: {} learned.{}", rules.rules, last.chain(failure).collect::<String>())));
    }
    blocks.push(lines.join("\n"));
    blocks.join("\n\n")
}

fn heading(run: &RunView, worktree: &WorktreeId) -> String {
    let style = match run.state {
        State::Done => GOOD,
        State::Failed | State::Blocked => BAD,
        State::Waiting => NOTE,
        State::Working | State::Abandoned => Style::new(),
    };
    let has_ended = matches!(run.state, State::Done | State::Abandoned);
    let gone = format!("which is gone: start a conversation on its branch, or /lockgate:abandon {}", run.name);
    let notes = [
        (run.parked, "parked"),
        (run.stale, "stale: the code has changed since"),
        (run.resting, "resting"),
        (run.worktree != *worktree, run.worktree.as_str()),
        (!has_ended && !std::path::Path::new(run.worktree.as_str()).exists(), &gone),
    ];
    let notes: String = notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| format!(", {note}")).collect();
    format!(
        "{}  {}  {}",
        paint(BOLD, &run.name),
        paint(style, run.state.to_string()),
        paint(DIM, format!("({}{notes})", run.workflow))
    )
}

fn steps(run: &RunView, worktree: &WorktreeId) -> String {
    let mut lines = vec![heading(run, worktree)];
    for step in &run.steps {
        lines.push(match step.status {
            StepStatus::Closed => format!("  {} {}", paint(GOOD, "✓"), text::printable(&step.name)),
            StepStatus::Current => format!("  {}", paint(BOLD, format!("▸ {}", step.name))),
            StepStatus::Skipped => {
                paint(NOTE, format!("  - {}, skipped: {}", step.name, step.note.as_deref().unwrap_or_default()))
            }
            StepStatus::Ahead => paint(DIM, format!("  · {}", step.name)),
        });
        for gate in
            step.gates.iter().filter(|gate| step.status == StepStatus::Current || gate.status != GateStatus::Pending)
        {
            let (style, word) = match gate.status {
                GateStatus::Met => (GOOD, "met"),
                GateStatus::Unmet => (BAD, "not met"),
                GateStatus::Stale => (NOTE, "stale"),
                GateStatus::Waived => (NOTE, "waived"),
                GateStatus::Pending => (DIM, "to come"),
            };
            lines.push(format!(
                "      {:8} {} {}",
                gate.kind,
                paint(style, format!("{word:8}")),
                text::line(&gate.detail, 200)
            ));
        }
    }
    lines.extend(run.proof.iter().flat_map(super::prove::map).map(|line| format!("  {line}")));
    lines.extend(match &run.next {
        Some(next) if next.who == Actor::Person => {
            Some(format!("  {} {}", paint(NOTE, "Next, you:"), text::printable(&next.what)))
        }
        Some(next) => Some(format!("  {} {}", paint(BOLD, "Next, the agent:"), text::printable(&next.what))),
        None => (!run.why.is_empty()).then(|| text::printable(&run.why)),
    });
    lines.join("\n")
}
