//! Trusting `lockgate.toml` and the project's workflows.

use crate::world::{WORKFLOWS, World};
use anyhow::{Result, anyhow};
use lockgate_core::config::{self, Check, Config, When, parts};
use lockgate_core::entry::Entry;
use lockgate_core::facts::Facts;
use lockgate_core::text::{self};
use lockgate_core::workflow::Workflow;
use std::collections::BTreeSet;

/// Trusts the config and the project's workflows as they are, all or none, and shows what hooks will run.
pub fn trust(world: &World) -> Result<String> {
    let mut paths: BTreeSet<String> = world.list(&format!("{WORKFLOWS}/*.toml")).into_iter().collect();
    // A file that is gone is trusted as empty, which ends its last copy.
    paths.extend(world.store.board()?.trusted.into_keys());
    let files = world.repo.files()?;
    paths.extend(files.iter().filter(|path| parts::folder_of(path).is_some()).cloned());
    paths.extend(world.config_files_around().filter(|path| path == config::FILE || world.exists(path)));
    let (mut texts, mut lines, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for path in &paths {
        let text = world.read(path).map_err(|why| anyhow!("{path} {why}. Nothing was trusted."))?.unwrap_or_default();
        let mistake = |problem| {
            anyhow!("{path}, {problem}. Nothing was trusted. If it is written for a later lockgate, upgrade this one.")
        };
        if let Some(folder) = parts::folder_of(path).filter(|_| !text.is_empty()) {
            found.push((folder, Config::parse(&text).map_err(mistake)?));
        } else if !text.is_empty() {
            let name = path.rsplit('/').next().unwrap_or_default().trim_end_matches(".toml");
            let steps: Vec<String> =
                Workflow::parse(name, &text).map_err(mistake)?.steps.into_iter().map(|step| step.name).collect();
            lines.push(format!("Trusted the workflow `{name}`: {}.", steps.join(", ")));
        }
        texts.push((path.clone(), text));
    }
    found.sort_by_key(|(folder, _)| parts::nearness(folder));
    for (folder, _) in found.iter().skip(1).filter(|(_, config)| !config.has_only_checks()) {
        let file = config::FILE;
        lines.push(format!("Of {folder}/{file} only the checks apply. Move its other settings to the topmost {file}."));
    }
    let config = Config::of_parts(found);
    lines.insert(0, commands(&config));
    lines.extend(idle_patterns(world, &config, &files).map(|(name, problem)| format!("Check `{name}`: {problem}.")));
    if !config.unknown.is_empty() {
        let need = lockgate_core::gate::Need::Upgrade { unknown: config.unknown };
        lines.push(format!(
            "No work counts as checked: {}. Read that part yourself: a later version may run it.",
            lockgate_core::message::short(&need)
        ));
    }
    world.transact(|engine| {
        for (path, text) in &texts {
            if engine.board.trusted.get(path).and_then(|digests| digests.last()) != Some(&text::digest(text)) {
                engine.note(Entry::Trusted { path: path.clone(), text: text.clone() });
            }
        }
        engine.open_episode();
        Ok(())
    })?;
    world.transact(|engine| engine.refresh())?;
    Ok(lines.join("\n"))
}

/// Each check that has a pattern in `paths` which matches none of `files` and no ignored file, with what to say of it.
pub fn idle_patterns<'a>(
    world: &'a World,
    config: &'a Config,
    files: &'a [String],
) -> impl Iterator<Item = (&'a str, String)> {
    config.checks.iter().flat_map(move |check| {
        let idle = check.idle_patterns(files).into_iter();
        idle.filter(|pattern| !world.exists(pattern) && world.list(pattern).is_empty()).map(|pattern| {
            (
                check.name.as_str(),
                format!("`{pattern}` in its `paths` matches no file, so it starts no run of the check"),
            )
        })
    })
}

/// All that `config` would have lockgate run or send. Each is whole and on one line, so that none can hide.
fn commands(config: &Config) -> String {
    let line = |check: &Check| {
        let notes = [(check.when == When::Done, " (before a run is done)"), (check.advisory, " (advisory)")];
        format!("  {}: {}{}", check.name, check.run, notes.iter().filter(|it| it.0).map(|it| it.1).collect::<String>())
    };
    let mut lines: Vec<String> = config.checks.iter().map(line).collect();
    for app in &config.apps {
        let prepare = app.prepare.as_ref().map(|line| format!(" (after {line})")).unwrap_or_default();
        lines.push(format!("  the app {}, in a copy: {}{prepare}", app.name, app.command()));
    }
    let default = Config::default();
    lines.extend(
        (config.judge.command != default.judge.command).then(|| format!("  the judge: {}", config.judge.command)),
    );
    let of_a_run = [("setup", &config.run.setup), ("notify", &config.run.notify)];
    lines.extend(
        of_a_run.iter().filter_map(|(name, run)| Some(format!("  {name} (in `lockgate run`): {}", run.as_ref()?))),
    );
    let allowed = config.scratch.allowed_beyond(&default.scratch);
    lines.extend(allowed.iter().map(|(key, what)| format!("  faulty code in the scratch copy {what} (`{key}`)")));
    lines.extend(config.review.cli.map(|vendor| format!("  the critic: {}", vendor.name())));
    lines.extend(config.export.endpoint.iter().map(|endpoint| format!("  traces go to: {endpoint}")));
    let lines: String = lines.iter().map(|line| format!("\n{}", line.replace('\n', "\\n"))).collect();
    match config.checks.is_empty() && config.apps.is_empty() {
        true => format!(
            "Trusted, with no checks. Add the test command to {} under [checks], then type /lockgate:trust.{lines}",
            config::FILE
        ),
        false => format!("Trusted. Hooks will run:{lines}"),
    }
}
