//! `lockgate try`.

use anyhow::Result;
use lockgate_app::call::Call;
use lockgate_app::try_app;
use lockgate_core::app::{Tried, Verdict, Visit};
use lockgate_core::message::app as message;
use lockgate_core::text;
use serde::Serialize;

use super::Output;
use super::output::{BAD, DIM, GOOD, NOTE, paint};

#[derive(clap::Args)]
pub struct Args {
    /// The one scenario to follow. Default: all those of the change
    scenario: Option<String>,
    /// The branch or commit that the change goes into. Its lockgate.toml applies. Default: the open run's start, or HEAD
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    met: bool,
    #[serde(flatten)]
    visit: &'a Visit,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let visit = try_app::run(args.scenario.as_deref(), args.base.as_deref(), call)?;
    let met = visit.is_met();
    if args.json {
        return Ok(Output::json(&Json { met, visit: &visit })?.met_if(met));
    }
    let mut lines = Vec::new();
    for fault in &visit.faults {
        let (style, word) = if fault.new { (BAD, "new fault") } else { (NOTE, "old fault") };
        lines.push(format!("{} {}", paint(style, format!("{word:<12}")), message::fault(fault)));
        lines.extend(indented(
            "",
            if fault.new || fault.keeps_it_from_starting() {
                &fault.words
            } else {
                fault.words.lines().last().unwrap_or_default()
            },
        ));
    }
    lines.extend(visit.scenarios.iter().flat_map(scenario));
    lines.extend(message::nudges(&visit).iter().map(|nudge| format!("{} {nudge}", paint(NOTE, "unlinked    "))));
    lines.extend(
        (!visit.pages.is_empty()).then(|| paint(DIM, text::line(&format!("Opened {}", visit.pages.join(" ")), 600))),
    );
    lines.extend(visit.notes.iter().chain(&message::not_seen(&visit)).map(|note| paint(NOTE, text::line(note, 400))));
    let (style, head) = if met { (GOOD, "") } else { (BAD, "NOT DONE: ") };
    lines.push(paint(style, format!("{head}{}.", message::clause(&visit))));
    Ok(Output::styled(lines.join("\n")).met_if(met))
}

/// A failure comes with all that the page had, since this is how an agent sees it.
fn scenario(tried: &Tried) -> Vec<String> {
    let style = match tried.verdict {
        Verdict::Seen => GOOD,
        Verdict::Failed | Verdict::Unnoticed => BAD,
        Verdict::Unknown => NOTE,
    };
    let failed = tried.after.as_ref().filter(|sight| sight.failure.is_some());
    let what = match (&tried.reason, failed) {
        (Some(why), _) => why.clone(),
        (None, Some(sight)) => {
            format!("line {}, {}", sight.failure.as_ref().map_or(0, |it| it.line), message::ending(sight))
        }
        (None, None) => {
            format!("without the change it {}", tried.before.as_ref().map_or("does not start".into(), message::ending))
        }
    };
    let head = text::line(&format!("`{}` — {what}", tried.name), 600);
    let mut lines = vec![format!("{} {head}", paint(style, format!("{:<12}", message::word(tried.verdict))))];
    if let Some(sight) = failed {
        let title = if sight.page.is_empty() {
            String::new()
        } else {
            format!("The page {} shows:", text::line(&sight.page, 200))
        };
        lines.extend(indented(&title, &text::clip(&sight.text, 2000)));
        lines.extend(indented("Its controls:", &sight.controls.join(", ")));
        lines.extend(indented("Errors:", &sight.errors));
    }
    lines.extend(tried.pictures.after.iter().map(|path| paint(DIM, format!("  {path}"))));
    lines
}

fn indented(title: &str, body: &str) -> Vec<String> {
    let title = (!title.is_empty() && !body.is_empty()).then(|| format!("  {title}"));
    title.into_iter().chain(text::printable(body).lines().map(|line| format!("    {line}"))).collect()
}
