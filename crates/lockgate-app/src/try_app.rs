//! `lockgate try`: the running product, with no gate around it.

use anyhow::{Context, Result, anyhow, ensure};
use lockgate_core::app::{Question, Visit};
use lockgate_core::config::FILE;
use lockgate_core::facts::Facts;
use lockgate_core::gate::app::Shelf;
use lockgate_core::gate::{self, Subject, Work};
use lockgate_core::message::names;
use lockgate_core::run::ScanState;

use crate::call::Call;
use crate::verify;
use crate::world::{Scope, World};

/// Tries the change since `base`; or else the open run's change; or else what is uncommitted. With no `scenario`, all of
/// that change's are followed.
pub fn run(scenario: Option<&str>, base: Option<&str>, call: &Call) -> Result<Visit> {
    let repo = call.repo.as_ref().context("This is not a git repository, so there is no change to try.")?;
    let scan = ScanState::default();
    if let Some(name) = base {
        let (base, fork) = repo.fork_point(name)?;
        let config = verify::config_at(repo, Some(&base), name)?.unwrap_or_default();
        let world = World::without_ledger(call.clone(), repo.clone(), Scope::Branch, config);
        return visit(scenario, &Subject::bare(Work::Branch, &world.tree_of(Some(&fork))?, &scan), &world);
    }
    let world = call.world()?;
    let policy = world.policy()?;
    ensure!(
        policy.trusted || !policy.differs,
        "{FILE} is not trusted. A person runs `lockgate trust`; or use `--base HEAD`."
    );
    match world.run_in_hand()?.filter(|run| !run.is_pipeline()) {
        Some(run) => visit(scenario, &Subject::of_run(&run, &world.store.board()?), &world),
        None => visit(scenario, &Subject::bare(Work::Branch, &world.committed()?, &scan), &world),
    }
}

fn visit(scenario: Option<&str>, subject: &Subject, world: &World) -> Result<Visit> {
    let config = &world.policy()?.config;
    ensure!(!config.apps.is_empty(), "The trusted {FILE} has no [app.NAME], so there is nothing to start.");
    let shelf = Shelf::of(subject, world)?;
    let named = gate::proof::claims(subject, world)?.into_iter().flat_map(|claim| claim.scenarios);
    let wanted: Vec<String> = scenario.map_or_else(|| named.chain(shelf.own()).collect(), |name| vec![name.to_owned()]);
    let scenarios = shelf.scenarios(&wanted).map_err(|(path, problem)| anyhow!("{path}, {problem}"))?;
    if let Some(name) = scenario.filter(|name| !shelf.has(name)) {
        let own = shelf.own();
        let others = if own.is_empty() {
            "Write it in .lifecycle/NAME/scenarios.yaml".into()
        } else {
            format!("There is {}", names(&own, 300))
        };
        return Err(anyhow!("There is no scenario `{name}`. {others}."));
    }
    let (apps, signed_in) = (config.apps.clone(), shelf.signed_in());
    let question = Question { since: subject.base, apps, scenarios, signed_in, scratch: &config.scratch };
    world.visit_anew(&question, &[])
}
