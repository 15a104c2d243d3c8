//! Writing `lockgate.toml` for the stack that a project has.

mod apps;
mod trial;

use std::cell::RefCell;
use std::collections::HashMap;

use anyhow::Result;
use jiff::SignedDuration;
use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::config::{self, Check, ScratchSettings, parts};
use lockgate_core::facts::Facts;
use lockgate_core::message::{self, names};
use lockgate_core::project::stack::{self, Kind, Proposal};
use lockgate_core::text::{self, count};
use lockgate_scratch::Refusal;
use lockgate_system::files;
use toml_edit::{Array, InlineTable, Value};

use crate::world::World;
use crate::world::run_check::InCopy;

/// With more failing tests than this, they are not listed as known.
const KNOWN_FAILURES: usize = 1000;

/// A build that takes more milliseconds than this stays out of the quick lane, where the app is started anyway.
const SLOW_BUILD: u64 = 5000;

/// A linter or a build is tried this many times as long as tests are. Its old failures cannot be listed as known, so if
/// it has any and the trial missed them, no run could end.
const PATIENCE: i64 = 5;

const HEADER: &str = "\
# The commands that must pass before an agent may call its work done.
# Hooks use this file only as a person last trusted it: after a change, run `lockgate trust`.

[checks]
";

const PROOF_HEADER: &str = "\n# A ticked task counts only if its test fails when the change is taken out of a copy.\n";

const FOR_A_SERVICE: &str = "
# The copy may reach no service. To prove work and start the app, make a database that may be ruined, and name it here
# in the variable that the project reads.
# [scratch]
# network = true
# env = { DATABASE_URL = \"postgresql://localhost/scratch\" }
";

const PROOF_IS_OFF: &str = "The proof is off, since no check starts a test runner that lockgate can read. To turn it on, \
    have one write JUnit XML, set its `junit`, and name it under [proof].";

/// Tries each check that it finds for `trial` seconds, writes the file and trusts it. Gives what the person is told.
pub fn run(trial: u16, world: &World) -> Result<String> {
    let head = match world.config_files_around().find(|path| world.exists(path)) {
        Some(path) => format!("{path} is there already, and is left as it is.{}", apps::to_add(world)?),
        None => write(trial, world)?,
    };
    Ok(format!("{head}\n{}", crate::trust::trust(world)?))
}

fn detect(world: &World) -> Result<stack::Detection> {
    let mut files = world.repo.files()?;
    // A part with a file of its own has its checks already.
    let parts: Vec<String> = files.iter().filter_map(|path| Some(format!("{}/", parts::folder_of(path)?))).collect();
    files.retain(|path| !parts.iter().any(|part| path.starts_with(part)));
    let texts = RefCell::new(HashMap::new());
    let read = |path: &str| texts.borrow_mut().entry(path.to_owned()).or_insert_with(|| world.read(path).ok()?).clone();
    Ok(stack::detect(&files, &read))
}

fn write(trial: u16, world: &World) -> Result<String> {
    let mut found = detect(world)?;
    let mut lines = String::new();
    let mut notes = Vec::new();
    // The code is as the person has it, and hooks will run it unconfined. So no machine has to do without the trial.
    let why_unconfined = lockgate_scratch::why_unconfined(&std::env::current_exe()?);
    let settings = ScratchSettings { confine: why_unconfined.is_none(), ..ScratchSettings::default() };
    let mut left_out = Vec::new();
    if why_unconfined.is_some() {
        // Hooks could not run these.
        left_out.extend(found.apps.drain(..).map(|app| app.name));
        found.proposals.retain(|proposal| !proposal.is_for_a_copy());
    }
    if !found.proposals.is_empty() {
        notes.push(match why_unconfined {
            None => "Found these commands, to try in a confined copy of the project:".to_owned(),
            Some(why) => format!("Found these commands, to try in a copy of the project, unconfined because {why}:"),
        });
        notes.extend(found.proposals.iter().map(|it| format!("  {}: {}", it.name, it.run.replace('\n', "\\n"))));
    }
    notes.push(format!("Wrote {}; commit it.", config::FILE));
    for proposal in &found.proposals {
        let timeout = SignedDuration::from_secs(i64::from(trial) * if runs_no_tests(proposal) { PATIENCE } else { 1 });
        let check = Check { timeout, ..Check::new(&proposal.name, &proposal.run) };
        let (line, note) = match trial::run(&check, &settings, world) {
            Ok(InCopy { result, lacked: Some(lacked), .. }) if proposal.is_for_a_copy() && !result.meets(&check) => (
                format!("# When tried: {lacked}.\n# {}", entry(proposal, None)),
                format!("is only a comment, since {lacked}"),
            ),
            // These are lockgate's own idea, so the project need not answer for one that fails.
            Ok(InCopy { result, .. })
                if proposal.is_for_a_copy() && (result.exit == Exit::Failed || result.exit == Exit::CannotStart) =>
            {
                (
                    String::new(),
                    format!(
                        "fails ({}), so it is left out",
                        text::line(result.reading.excerpt.lines().last().unwrap_or_default(), 160)
                    ),
                )
            }
            Ok(InCopy { result, lacked: Some(lacked), .. })
                if !result.meets(&check) || result.reading.every_test_was_skipped() =>
            {
                (entry(proposal, None), needs(&lacked))
            }
            Ok(InCopy { result, lacked, .. }) => {
                let (line, note) = settle(proposal, &check, &result, trial);
                let service = lacked.filter(|lacked| matches!(lacked, Refusal::Service(_)));
                (line, service.map_or(note.clone(), |service| format!("{note}, but {}", needs(&service))))
            }
            Err(error) => (entry(proposal, None), format!("was not tried, because {error:#}")),
        };
        lines.push_str(&line);
        notes.push(format!("  `{}` {note}", proposal.name));
    }
    let mut tables = if found.apps.is_empty() { String::new() } else { apps::HEADER.to_owned() };
    for app in &found.apps {
        let (table, note) = apps::settle(app, &settings, world)?;
        tables.push_str(&table);
        notes.push(format!("  {note}"));
    }
    notes.extend(
        left_out.iter().map(|name| format!("  the app `{name}` is left out, since code cannot be confined here")),
    );
    notes.extend(found.rewriting.iter().map(|run| format!("  `{run}` rewrites files, so it is left out")));
    if !found.untested.is_empty() {
        notes.push(format!("No tests were found for {}. Add a check for each.", names(&found.untested, 1000)));
    }
    let example = if lines.is_empty() { "# test = \"make test\"\n" } else { "" };
    let checks: Vec<Check> = found.proposals.iter().map(|proposal| Check::new(&proposal.name, &proposal.run)).collect();
    let proof =
        crate::prove::table_for(&checks, world).map(|table| format!("{PROOF_HEADER}{table}")).unwrap_or_default();
    if proof.is_empty() && found.proposals.iter().any(|it| matches!(it.kind, Kind::Test | Kind::Browser)) {
        notes.push(PROOF_IS_OFF.to_owned());
    }
    let scratch = if notes.iter().any(|note| note.contains("`network = true`")) { FOR_A_SERVICE } else { "" };
    files::replace(&world.repo.root.join(config::FILE), format!("{HEADER}{lines}{example}{proof}{tables}{scratch}"))?;
    Ok(notes.join("\n"))
}

fn runs_no_tests(proposal: &Proposal) -> bool {
    !matches!(proposal.kind, Kind::Test | Kind::Browser)
}

/// The lines of the file for a proposed check that ended in `result`, and what the person is told of it.
fn settle(proposal: &Proposal, check: &Check, result: &CheckResult, trial: u16) -> (String, String) {
    // A package manager may bring its lock file up to date, once.
    let is_lock_file = |path: &String| path.contains("lock.") || path.ends_with(".lock") || path.ends_with("go.sum");
    let (reading, is_test) = (&result.reading, proposal.kind == Kind::Test);
    let is_slow = match proposal.kind {
        Kind::Build if result.exit == Exit::Passed => result.millis > SLOW_BUILD,
        _ => result.millis > u64::from(trial) * 1000 && runs_no_tests(proposal),
    };
    let (setting, note): (Option<(&str, Value)>, String) = match &result.exit {
        Exit::ChangedFiles(paths) if !paths.iter().all(is_lock_file) && !proposal.is_for_a_copy() => {
            let paths = names(paths, 200);
            return (String::new(), format!("changed {paths} when it was tried, so it is left out"));
        }
        Exit::Passed if reading.every_test_was_skipped() => {
            (None, "skips every test, so it holds until one runs".into())
        }
        Exit::Passed if !result.meets(check) => (Some(("allow_no_tests", true.into())), "has no tests yet".into()),
        Exit::Passed if is_slow => (
            Some(("when", "done".into())),
            format!("takes {} s, so it runs only before a run is done", result.millis / 1000),
        ),
        Exit::Passed | Exit::ChangedFiles(_) => (None, format!("passes in {:.1} s", result.millis as f64 / 1000.0)),
        Exit::TimedOut | Exit::Failed if is_slow => {
            let note = "is slow and was not seen to pass, so it is only a comment";
            return (
                format!("# When tried: {note}.\n# {}", entry(proposal, Some(("when", "done".into())))),
                note.into(),
            );
        }
        Exit::TimedOut => {
            let until_then =
                if proposal.kind == Kind::Test { ", and after a small edit only its related tests" } else { "" };
            let note =
                format!("takes over {} s, so it runs only before a run is done{until_then}", check.timeout.as_secs());
            (Some(("when", "done".into())), note)
        }
        Exit::Failed if reading.all_named && reading.failed.len() <= KNOWN_FAILURES => {
            let note = format!("already fails {}, so only other failures hold", count(reading.failed.len(), "test"));
            let tests = Array::from_iter(reading.failed.iter().map(|test| reading.full_name(test)));
            (Some(("known_failures", tests.into())), note)
        }
        Exit::CannotStart => {
            let effect = if is_test { "install it, or no work is checked" } else { "it is reported and never holds" };
            let note = format!("cannot start ({}); {effect}", text::line(&reading.excerpt, 80));
            ((!is_test).then(|| ("advisory", true.into())), note)
        }
        Exit::Failed if !is_test => {
            (Some(("advisory", true.into())), "already fails, so it is reported and never holds".into())
        }
        Exit::Failed => {
            let why = reading.gap.map_or("it does not name its failing tests", message::gap);
            let last = text::line(reading.excerpt.lines().next().unwrap_or_default(), 80);
            let fix = "It holds until it passes; to be only told of it, set `advisory = true`";
            (None, format!("already fails ({last}), and its failures cannot be listed as known: {why}. {fix}"))
        }
    };
    let comment = if setting.is_some() { format!("# When tried: {note}.\n") } else { String::new() };
    (comment + &entry(proposal, setting), note)
}

/// The line of the file for a check, with one more `setting`.
fn entry(proposal: &Proposal, setting: Option<(&str, Value)>) -> String {
    let mut table = InlineTable::from_iter([("run", &proposal.run)]);
    table.extend((!proposal.paths.is_empty()).then(|| ("paths", Array::from_iter(&proposal.paths))));
    table.extend((proposal.kind == Kind::Browser).then_some(("when", "done")));
    table.extend(proposal.is_for_a_copy().then_some(("copy", true)));
    table.extend(setting);
    let value: Value = if table.len() == 1 { (&proposal.run).into() } else { table.into() };
    format!("{} = {value}\n", proposal.name)
}

/// What the person is told of a check that was refused something. Its failures are not the project's.
fn needs(lacked: &Refusal) -> String {
    match lacked {
        Refusal::Service(service) => format!(
            "reaches the service at {service}, which the trial refused. Hooks will run it against that service at \
             every turn, and tests may empty a database that they are given. To prove work with it, set \
             `network = true` under [scratch], and name a service that may be ruined in `env` there"
        ),
        Refusal::Silent(address) => needs(&Refusal::Service(address.to_string())),
        other => format!("did not pass in the trial: {other}. Hooks will run it in the project itself, unconfined"),
    }
}
