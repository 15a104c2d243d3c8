//! `lockgate init` and `lockgate trust`.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use jiff::SignedDuration;
use lockgate_core::check::Exit;
use lockgate_core::config::{self, Check, Config, When};
use lockgate_core::entry::Entry;
use lockgate_core::facts::Facts;
use lockgate_core::parse::stack::{self, Proposal};
use lockgate_core::text::{self, count};
use lockgate_core::workflow::Workflow;
use toml_edit::{Array, InlineTable, Value};

use super::Output;
use crate::world::{WORKFLOWS, World};
use crate::{exec, files};

/// With more failing tests than this, a check is advisory and they are not listed.
const KNOWN_FAILURES: usize = 100;

const HEADER: &str = "\
# The commands that must pass before an agent may call its work done.
# Hooks use this file only as a person last trusted it: after a change, run `lockgate trust`.

[checks]
";

#[derive(clap::Args)]
pub struct Args {
    /// How long each check is tried. One that takes longer stays out of the quick lane
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..=600))]
    trial: u16,
}

pub fn run(args: &Args, world: &World) -> Result<Output> {
    let path = world.repo.root.join(config::FILE);
    let head = if path.exists() {
        format!("{} is there already, and is left as it is.", config::FILE)
    } else {
        let proposals = stack::detect(&world.repo.files()?, &|path| world.read(path).ok().flatten());
        let (lines, notes): (String, Vec<_>) =
            proposals.iter().map(|proposal| tried(proposal, args.trial, world)).unzip();
        let example = if proposals.is_empty() { "# test = \"make test\"\n" } else { "" };
        files::replace(&path, format!("{HEADER}{lines}{example}"))?;
        [format!("Wrote {}; commit it.", config::FILE)].into_iter().chain(notes).collect::<Vec<_>>().join("\n")
    };
    Ok(Output::plain(format!("{head}\n{}", trust(world)?.text)))
}

/// Tries a proposed check, and gives its lines of the config and what the person is told of it.
fn tried(proposal: &Proposal, seconds: u16, world: &World) -> (String, String) {
    let check =
        Check { timeout: SignedDuration::from_secs(seconds.into()), ..Check::new(&proposal.name, &proposal.run) };
    let (result, _) = exec::check::run(&check, &world.repo.root);
    let failed = &result.reading.failed;
    let (setting, note): (Option<(&str, Value)>, String) = match result.exit {
        Exit::Passed if result.meets(&check) => (None, format!("passes in {:.1} s", result.millis as f64 / 1000.0)),
        Exit::Passed => (Some(("allow_no_tests", true.into())), "has no tests yet".into()),
        Exit::TimedOut => {
            (Some(("when", "done".into())), format!("takes over {seconds} s, so it runs only before a run is done"))
        }
        Exit::Failed if result.reading.all_named && failed.len() <= KNOWN_FAILURES => {
            let note = format!("already fails {}, so only other failures hold", count(failed.len(), "test"));
            (Some(("known_failures", Array::from_iter(failed).into())), note)
        }
        Exit::CannotStart => (
            Some(("advisory", true.into())),
            format!("cannot start ({}), so it never holds", text::line(&result.reading.excerpt, 80)),
        ),
        _ => (Some(("advisory", true.into())), "already fails, so it is reported and never holds".into()),
    };
    let comment = if setting.is_some() { format!("# When tried: {note}.\n") } else { String::new() };
    let mut table = InlineTable::from_iter([("run", &proposal.run)]);
    table.extend((!proposal.paths.is_empty()).then(|| ("paths", Array::from_iter(&proposal.paths))));
    table.extend(setting);
    let value: Value = if table.len() == 1 { (&proposal.run).into() } else { table.into() };
    (format!("{comment}{} = {value}\n", proposal.name), format!("  `{}` {note}", proposal.name))
}

/// Trusts the config and the project's workflows as they are, all or none, and shows what hooks will run.
pub fn trust(world: &World) -> Result<Output> {
    let mut paths: BTreeSet<String> = world.list(&format!("{WORKFLOWS}/*.toml")).into_iter().collect();
    // A file that is gone is trusted as empty, which ends its last copy.
    paths.extend(world.store.board()?.trusted.into_keys());
    paths.remove(config::FILE);
    let (mut texts, mut lines) = (Vec::new(), Vec::new());
    for path in [config::FILE.to_owned()].into_iter().chain(paths) {
        let text = world.read(&path).map_err(|why| anyhow!("{path} {why}. Nothing was trusted."))?.unwrap_or_default();
        let mistake = |problem| anyhow!("{path}, {problem}. Nothing was trusted.");
        if path == config::FILE {
            lines.push(commands(&Config::parse(&text).map_err(mistake)?));
        } else if !text.is_empty() {
            let name = path.rsplit('/').next().unwrap_or_default().trim_end_matches(".toml");
            let steps: Vec<String> =
                Workflow::parse(name, &text).map_err(mistake)?.steps.into_iter().map(|step| step.name).collect();
            lines.push(format!("Trusted the workflow `{name}`: {}.", steps.join(", ")));
        }
        texts.push((path, text));
    }
    world.decide(|engine| {
        for (path, text) in &texts {
            if engine.board.trusted.get(path).and_then(|digests| digests.last()) != Some(&text::digest(text)) {
                engine.note(Entry::Trusted { path: path.clone(), text: text.clone() });
            }
        }
        engine.open_episode();
        Ok(())
    })?;
    world.decide(|engine| engine.refresh())?;
    Ok(Output::plain(lines.join("\n")))
}

/// All that `config` would have lockgate run or send. Each is whole and on one line, so that none can hide.
fn commands(config: &Config) -> String {
    let line = |check: &Check| {
        let notes = [(check.when == When::Done, " (before a run is done)"), (check.advisory, " (advisory)")];
        format!("  {}: {}{}", check.name, check.run, notes.iter().filter(|it| it.0).map(|it| it.1).collect::<String>())
    };
    let mut lines: Vec<String> = config.checks.iter().map(line).collect();
    let default = Config::default();
    lines.extend(
        (config.judge.command != default.judge.command).then(|| format!("  the judge: {}", config.judge.command)),
    );
    lines.extend(config.review.cli.map(|vendor| format!("  the critic: {}", format!("{vendor:?}").to_lowercase())));
    lines.extend(config.export.endpoint.iter().map(|endpoint| format!("  traces go to: {endpoint}")));
    let lines: String = lines.iter().map(|line| format!("\n{}", line.replace('\n', "\\n"))).collect();
    match config.checks.is_empty() {
        true => format!(
            "Trusted, with no checks. Add the test command to {} under [checks], then type /lockgate:trust.{lines}",
            config::FILE
        ),
        false => format!("Trusted. Hooks will run:{lines}"),
    }
}
