//! `lockgate prove`: the proof of a change, with no gate around it.

use anyhow::{Context, Result, ensure};
use lockgate_core::config::{Check, FILE, ProofSettings};
use lockgate_core::facts::Facts;
use lockgate_core::gate::{self, Subject, Work};
use lockgate_core::project::stack;
use lockgate_core::proof::notes::Claim;
use lockgate_core::proof::{Proof, Question};
use lockgate_core::run::{RunKind, ScanState};

use crate::call::Call;
use crate::verify;
use crate::world::{Scope, World};

/// Proves the change since `base`; or else the open run's change; or else what is uncommitted.
pub fn run(base: Option<&str>, call: &Call) -> Result<Proof> {
    let repo = call.repo.as_ref().context("This is not a git repository, so there is no change to prove.")?;
    let scan = ScanState::default();
    if let Some(name) = base {
        let (base, fork) = repo.fork_point(name)?;
        let config = verify::config_at(repo, Some(&base), name)?.unwrap_or_default();
        let world = World::without_ledger(call.clone(), repo.clone(), Scope::Branch, config);
        let since = world.tree_of(Some(&fork))?;
        return prove(
            &world,
            &Subject::bare(Work::Branch, &since, &scan),
            &verify::proof::claims(&world, &since, &[])?,
            false,
        );
    }
    let world = call.world()?;
    let policy = world.policy()?;
    ensure!(
        policy.trusted || !policy.differs,
        "{FILE} is not trusted. A person runs `lockgate trust`; or use `--base HEAD`."
    );
    match world.run_in_hand()?.filter(|run| !run.is_pipeline()) {
        Some(run) => {
            let is_fix = run.kind() == RunKind::Fix;
            let claims = world.look(|engine| gate::proof::claims(&Subject::of_run(&run, &engine.board), &world))?;
            prove(&world, &Subject::of_run(&run, &world.store.board()?), &claims, is_fix)
        }
        None => prove(&world, &Subject::bare(Work::Branch, &world.committed()?, &scan), &[], false),
    }
}

fn prove(world: &World, subject: &Subject, claims: &[Claim], needs_a_test: bool) -> Result<Proof> {
    let config = &world.policy()?.config;
    let (checks, budget) = match &config.proof {
        Some(settings) => (settings.checks(config), settings.budget),
        None if config.checks.is_empty() => {
            (with_a_runner(&detected_checks(world)?, world), ProofSettings::default_budget())
        }
        None => (with_a_runner(&config.checks, world), ProofSettings::default_budget()),
    };
    ensure!(
        !checks.is_empty(),
        "No check is known to run the tests. Name one in {FILE}, as `check = \"NAME\"` under `[proof]`."
    );
    let budget = budget.unsigned_abs();
    let (since, checks, scratch) = (subject.base, &checks, &config.scratch);
    let app = gate::app::question(subject, claims, config, world)?.ok().flatten().filter(|it| !it.scenarios.is_empty());
    Ok(world.prove(&Question {
        since,
        claims,
        needs_a_test,
        stops_at_a_wrong_note: false,
        checks,
        budget,
        scratch,
        app,
    })?)
}

fn detected_checks(world: &World) -> Result<Vec<Check>> {
    let found = stack::detect(&world.repo.files()?, &|path| world.read(path).ok().flatten());
    Ok(found.proposals.iter().map(|it| Check { paths: it.paths.clone(), ..Check::new(&it.name, &it.run) }).collect())
}

/// Those of `checks` that run tests whose results a proof can read.
pub fn with_a_runner(checks: &[Check], world: &World) -> Vec<Check> {
    let can_be_read =
        |check: &&Check| check.junit.is_some() || lockgate_proof::names_a_runner(&check.run, &world.repo.root);
    checks.iter().filter(can_be_read).cloned().collect()
}

/// The `[proof]` table for those of `checks` that run tests, if any does.
pub fn table_for(checks: &[Check], world: &World) -> Option<String> {
    let names: Vec<String> = with_a_runner(checks, world).into_iter().map(|check| check.name).collect();
    let value: toml_edit::Value = match &names[..] {
        [] => return None,
        [one] => one.into(),
        several => toml_edit::Array::from_iter(several).into(),
    };
    Some(format!("[proof]\ncheck = {value}\n"))
}
