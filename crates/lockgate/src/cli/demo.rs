//! `lockgate demo`.

use anyhow::Result;
use lockgate_app::demo::{self, Ending, Scene};
use lockgate_core::text;

use super::output::{BAD, BOLD, DIM, NOTE, Output, paint, say};

#[derive(clap::Args)]
pub struct Args {
    /// Keep the scratch repository, to look around in
    #[arg(long)]
    keep: bool,
}

pub fn run(args: &Args) -> Result<Output> {
    say("A scripted agent takes every shortcut. The hook, the check and the ledger are real.");
    let Ending { status, report, kept } = demo::play(args.keep, show)?;
    let report = match report {
        Some(path) => format!("The page before and after is in {}", path.display()),
        None => "With Chrome, Chromium or Edge, the demo also starts a web app and uses it.".into(),
    };
    let kept = kept.map(|shop| format!("\nThe repository is kept in {}", shop.display())).unwrap_or_default();
    Ok(Output::plain(format!("{}\n\n{report}{kept}", status.trim_end())))
}

fn show(scene: Scene) {
    let reply = |style, label: &str, text: &str| {
        format!("{} {}", paint(style, format!("{label:>7}")), text::printable(text).replace('\n', "\n        "))
    };
    say(&match scene {
        Scene::Act(who, what) => format!("\n{} {}", paint(DIM, format!("{who:>7}")), paint(BOLD, what)),
        Scene::Held(text) => reply(BAD, "HELD", text),
        Scene::Denied(text) => reply(BAD, "DENIED", text),
        Scene::Told(text) => reply(NOTE, "told", text),
    });
}
