//! The gates that need no ledger, on a change against its base.

pub(crate) mod config;
mod item;
pub mod proof;
mod reviews;
mod tasks;
mod verdict;

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use lockgate_core::config::{Config, FILE, parts};
use lockgate_core::facts::{Effort, Facts};
use lockgate_core::gate::scan::ScanReport;
use lockgate_core::gate::{self, CheckReport, Need, Report, Subject, Until, Work};
use lockgate_core::id::TreeId;
use lockgate_core::message;
use lockgate_core::run::ScanState;
use lockgate_core::workflow::Gate;
use lockgate_system::files;
use lockgate_system::git::Repo;

pub use self::item::{Acceptance, Item};
pub use self::verdict::{Checked, Verdict};
use crate::call::Call;
use crate::world::{Scope, World};

pub struct Request<'a> {
    /// The branch or commit that the change goes into. With none, only what is staged is scanned.
    pub base: Option<&'a str>,
    /// Patterns for more task lists than the runs' own.
    pub tasks: &'a [String],
    /// The ids of findings to let through.
    pub accept: &'a [String],
    /// A file with a pull request's reviews.
    pub reviews: Option<&'a Path>,
    pub with_logs: bool,
}

/// The base of a change that names none. Outside a repository there is none, and [`run`] says why.
pub fn default_base(call: &Call) -> Result<Option<String>> {
    let Some(repo) = &call.repo else { return Ok(None) };
    let of_request =
        ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"].into_iter().find_map(lockgate_system::env::variable);
    let base = of_request.map(|branch| format!("origin/{branch}")).or_else(|| repo.default_base());
    base.context("No default branch was found. Give --base the branch that this change goes into.").map(Some)
}

pub fn run(request: &Request, call: &Call) -> Result<Verdict> {
    let repo = call.repo.as_ref().context("This is not a git repository, so there is no change to verify.")?;
    let mut accepted: Vec<Acceptance> = request.accept.iter().map(|id| Acceptance::by_flag(id)).collect();
    if let Some(path) = request.reviews {
        let read = reviews::acceptances(&files::named_document(&call.cwd.join(path))?);
        accepted.extend(read.with_context(|| format!("{} holds no reviews of a pull request", path.display()))?);
    }
    let mut verdict = match request.base {
        Some(base) => against(base, request, call, repo, &accepted)?,
        None => staged(call, repo)?,
    };
    verdict.settle(&accepted);
    Ok(verdict)
}

/// All that is read of the tree is read before the first check runs, since a check may write to it.
fn against(name: &str, request: &Request, call: &Call, repo: &Repo, accepted: &[Acceptance]) -> Result<Verdict> {
    let (base, fork) = repo.fork_point(name)?;
    let found = config_at(repo, Some(&base), name)?;
    let config = found.clone().unwrap_or_default();
    let world = World::without_ledger(call.clone(), repo.clone(), Scope::Branch, config.clone());
    let tree = world.tree_of(Some(&fork))?;
    let changes = world.changes(&tree)?;
    let edit = config::Edit::since(&tree, &world)?;
    let mut findings: Vec<Item> = edit.findings(&config.scan).collect();
    let of_tasks = tasks::findings(&world, &fork, &tree, request.tasks)?;
    let claims = proof::claims(&world, &tree, request.tasks)?;

    world.put_in_force(edit.in_force(&config, accepted));
    let scan = ScanState::default();
    let task_list = claims.first().map(|claim| claim.path.as_str());
    let subject = Subject { claims: Some(&claims), task_list, ..Subject::bare(Work::Branch, &tree, &scan) };
    let mut checks: Vec<Checked> = Vec::new();
    let (mut proof, mut app, mut of_the_scan) = (None, None, Vec::new());
    for judgement in judge(&gate::of_a_change(Gate::Checks { fast: false }), &subject, &world)? {
        match judgement.report {
            Report::Scan(report) => {
                of_the_scan.clone_from(&report.state.shown);
                findings.extend(scanned(report).chain(of_tasks.clone()));
            }
            Report::Checks(reports) => {
                checks.extend(reports.into_iter().map(|it| checked(it, &world, request.with_logs)))
            }
            Report::Proof(proved) => findings.extend(proof::items(proof.insert(proved.proof))),
            Report::App(visited) => findings.extend(proof::of_the_app(app.insert(visited.visit))),
            Report::None | Report::Tasks(_) | Report::Verdict(_) => {}
        }
        match (judgement.result.into_need(), claims.first()) {
            (Some(need @ Need::Upgrade { .. }), _) => {
                findings.push(Item::hold("unknown-setting", FILE, 1, &message::short(&need), ""));
            }
            (Some(Need::Scenarios { path, problem }), _) => {
                findings.push(Item::hold("failed-scenario", &path, problem.line, &problem.message, ""));
            }
            (Some(need @ Need::NoChange { .. }), Some(first)) => {
                findings.push(Item::hold("unproved-task", &first.path, first.line, &message::short(&need), ""));
            }
            _ => {}
        }
    }
    findings.extend(gate::stopped::findings(&of_the_scan, &subject, &world, Effort::Run)?.into_iter().map(Item::from));
    let note = (checks.is_empty() && app.is_none()).then(|| match found {
        None => format!("No check ran: {name} has no {FILE}."),
        Some(config) if config.checks.is_empty() => format!("No check ran: {FILE} at {name} names none."),
        Some(_) => "No check is due for this change.".into(),
    });
    Ok(Verdict {
        base: Some(base),
        merge_base: Some(fork),
        files: changes.len(),
        checks,
        findings,
        proof,
        app,
        note,
        met: false,
    })
}

fn staged(call: &Call, repo: &Repo) -> Result<Verdict> {
    let head = repo.commit("HEAD");
    let config = config_at(repo, head.as_deref(), "HEAD")?.unwrap_or_default();
    let world = World::without_ledger(call.clone(), repo.clone(), Scope::Staged, config);
    let tree = world.tree_of(head.as_deref())?;
    let mut findings = scan(&world, &tree)?;
    // What a merge brings in is not this commit's doing.
    if let Some(other) = repo.commit("MERGE_HEAD") {
        let also = scan(&world, &world.tree_of(Some(&other))?)?;
        findings.retain(|finding| also.iter().any(|it| it.id == finding.id));
    }
    Ok(Verdict { base: head, files: world.changes(&tree)?.len(), findings, ..Verdict::default() })
}

fn judge(gates: &[Gate], subject: &Subject, world: &World) -> Result<Vec<gate::Judgement>> {
    let judged = gate::judge_all(gate::in_step(0, gates), subject, world, Effort::RunAll, Until::End)?;
    Ok(judged.gates.into_iter().map(|(_, judgement)| judgement).collect())
}

fn scanned(report: ScanReport) -> impl Iterator<Item = Item> {
    report.state.shown.into_iter().chain(report.nudges).map(Item::from)
}

/// The findings of the scan, and those in a change to `lockgate.toml` itself.
fn scan(world: &World, base: &TreeId) -> Result<Vec<Item>> {
    let mut findings: Vec<Item> = config::Edit::since(base, world)?.findings(&world.policy()?.config.scan).collect();
    for judgement in judge(&[Gate::Scan {}], &Subject::bare(Work::Branch, base, &ScanState::default()), world)? {
        if let Report::Scan(report) = judgement.report {
            findings.extend(scanned(report));
        }
    }
    Ok(findings)
}

fn checked(report: CheckReport, world: &World, with_log: bool) -> Checked {
    let (outcome, CheckReport { check, result }) = (report.outcome(), report);
    let passed = result.meets(&check);
    Checked {
        log: world.outputs.borrow_mut().remove(&check.name).filter(|_| with_log),
        name: check.name,
        command: check.run,
        passed,
        advisory: check.advisory,
        flaky: result.flaky,
        outcome,
        millis: result.millis,
        tests: result.reading.tests,
        failed: result.reading.failed,
        excerpt: (!passed).then_some(result.reading.excerpt),
    }
}

/// The configuration in `commit`, which the caller knows as `name`.
pub fn config_at(repo: &Repo, commit: Option<&str>, name: &str) -> Result<Option<Config>> {
    let Some(commit) = commit else { return Ok(None) };
    let (paths, mut found) = (repo.files_at(commit, ".")?, Vec::new());
    for (path, folder) in paths.iter().filter_map(|path| Some((path, parts::folder_of(path)?))) {
        let parsed = Config::parse_trusted(&repo.file_at(commit, path)?.unwrap_or_default());
        found.push((folder, parsed.map_err(|it| anyhow!("{path} at {name}, {it}. Fix it there."))?));
    }
    Ok((!found.is_empty()).then(|| Config::of_parts(found)))
}
