//! Writing `lockgate.toml` for the stack that a project has.

use crate::world::World;
use anyhow::Result;
use jiff::SignedDuration;
use lockgate_core::check::Exit;
use lockgate_core::config::{self, Check};
use lockgate_core::facts::Facts;
use lockgate_core::parse::stack::{self, Proposal};
use lockgate_core::text::{self, count};
use lockgate_system::files;
use toml_edit::{Array, InlineTable, Value};

/// With more failing tests than this, a check is advisory and they are not listed.
const KNOWN_FAILURES: usize = 100;

const HEADER: &str = "\
# The commands that must pass before an agent may call its work done.
# Hooks use this file only as a person last trusted it: after a change, run `lockgate trust`.

[checks]
";

/// Tries each check that it finds for `trial` seconds, writes the file and trusts it. Gives what the person is told.
pub fn run(trial: u16, world: &World) -> Result<String> {
    let path = world.repo.root.join(config::FILE);
    let head = if path.exists() {
        format!("{} is there already, and is left as it is.", config::FILE)
    } else {
        let proposals = stack::detect(&world.repo.files()?, &|path| world.read(path).ok().flatten());
        let (lines, notes): (String, Vec<_>) = proposals.iter().map(|proposal| tried(proposal, trial, world)).unzip();
        let example = if proposals.is_empty() { "# test = \"make test\"\n" } else { "" };
        files::replace(&path, format!("{HEADER}{lines}{example}"))?;
        [format!("Wrote {}; commit it.", config::FILE)].into_iter().chain(notes).collect::<Vec<_>>().join("\n")
    };
    Ok(format!("{head}\n{}", crate::trust::trust(world)?))
}

/// Tries a proposed check, and gives its lines of the config and what the person is told of it.
fn tried(proposal: &Proposal, seconds: u16, world: &World) -> (String, String) {
    let check =
        Check { timeout: SignedDuration::from_secs(seconds.into()), ..Check::new(&proposal.name, &proposal.run) };
    let (result, _) = crate::world::run_check::run(&check, &world.repo.root);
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
