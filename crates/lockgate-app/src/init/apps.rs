//! Trying the apps that `init` has found, and writing their tables.

use std::time::{Duration, Instant};

use anyhow::Result;
use lockgate_core::app::{Fault, Question};
use lockgate_core::config::{App, Config, ScratchSettings, When};
use lockgate_core::facts::Facts;
use lockgate_core::message::app as message;
use lockgate_core::text::{self, count};
use toml_edit::{Array, Table, value};

use crate::world::World;

pub const HEADER: &str = "\n# After a change, lockgate starts this in a confined copy and uses it. A new fault holds.\n\
    # Databases that git ignores are left out. For pages behind a login, have `prepare` make a user.";

/// An app whose tour takes longer is not started for a small edit.
const SLOW: Duration = Duration::from_secs(15);

/// The lines of the file for `app`, and what the person is told. One that does not start is written as a comment.
pub fn settle(app: &App, settings: &ScratchSettings, world: &World) -> Result<(String, String)> {
    let since = world.trees()?.save(&*world.snapshot()?)?;
    let question =
        Question { since: &since, apps: vec![app.clone()], scenarios: Vec::new(), signed_in: None, scratch: settings };
    let timed_visit = || {
        let started = Instant::now();
        anyhow::Ok((world.visit_anew(&question, &[])?, started.elapsed()))
    };
    let (visit, took) = timed_visit()?;
    let said = |fault: &Fault| {
        let words = fault.words.lines().last().map(|line| format!(" ({})", text::line(line, 100)));
        format!("{}{}", message::fault(fault), words.unwrap_or_default())
    };
    let is_broken = |fault: &&Fault| fault.keeps_it_from_starting() || app.run.is_some();
    let why =
        visit.faults.iter().find(is_broken).map(said).or(visit.started.is_empty().then(|| visit.unknown.join("; ")));
    if let Some(why) = why {
        let commented: String = table(app).lines().map(|line| format!("# {line}\n")).collect();
        return Ok((
            format!("\n# When tried: {}.\n{commented}", text::line(&why, 300)),
            format!("the table of the app `{}` is only a comment, for this reason: {why}", app.name),
        ));
    }
    let mut note = match visit.pages.len() {
        0 => format!("the app `{}` runs", app.name),
        pages => format!("the app `{}` starts; lockgate opened {}", app.name, count(pages, "page")),
    };
    // The first start also makes the copy, and fills the caches of its build.
    let took = if took > SLOW { timed_visit()?.1 } else { took };
    let app = &App { when: if took > SLOW { When::Done } else { When::Always }, ..app.clone() };
    if app.when == When::Done {
        note += &format!(" in {} s, so it starts only before a run is done", took.as_secs());
    }
    if let Some(first) = visit.faults.first() {
        note += &format!(
            ", and found {}, which will not hold, such as that {}",
            count(visit.faults.len(), "fault"),
            said(first)
        );
    }
    let unseen: String = message::not_seen(&visit).iter().map(|line| format!("\n  {line}")).collect();
    Ok((format!("\n{}", table(app)), note + &unseen))
}

/// What the person is told of the project's apps, where the file names none.
pub fn to_add(world: &World) -> Result<String> {
    let mut configs = world.config_files_around().filter_map(|path| Config::parse(&world.read(&path).ok()??).ok());
    if configs.any(|config| !config.apps.is_empty()) {
        return Ok(String::new());
    }
    let tables: Vec<String> = super::detect(world)?.apps.iter().map(table).collect();
    let advice =
        "To have your product started and used after a change, add this, trust the file, and run `lockgate try`:";
    Ok(if tables.is_empty() { String::new() } else { format!("\n{advice}\n\n{}", tables.join("\n")) })
}

fn table(app: &App) -> String {
    let (mut table, usual) = (Table::new(), App::named(""));
    let commands = [("prepare", &app.prepare), ("start", &app.start), ("run", &app.run)];
    table.extend(commands.into_iter().filter_map(|(key, line)| Some((key, value(line.as_ref()?)))));
    let lists = [("pages", &app.pages, &usual.pages), ("paths", &app.paths, &usual.paths)];
    table.extend(
        lists
            .into_iter()
            .filter(|(_, own, usual)| own != usual)
            .map(|(key, own, _)| (key, value(Array::from_iter(own)))),
    );
    table.extend((app.when == When::Done).then(|| ("when", value("done"))));
    table.extend((app.timeout != usual.timeout).then(|| ("timeout", value(format!("{:#}", app.timeout)))));
    format!("[app.{}]\n{table}", app.name)
}
