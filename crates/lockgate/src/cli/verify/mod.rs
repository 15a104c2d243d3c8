//! `lockgate verify`: the gates that need no ledger, on a change against its base.

mod config;
mod github;
mod item;
mod reviews;
mod tasks;
mod verdict;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use lockgate_core::check::Exit;
use lockgate_core::config::{Check, Config, FILE};
use lockgate_core::{message, secrets, text};
use lockgate_scan::FileChange;

use self::item::{Acceptance, Item};
use self::verdict::{Checked, Verdict};
use super::Output;
use crate::call::{self, Call};
use crate::git::{Changes, Repo, Snapshot, Trees};
use crate::{exec, files};

#[derive(clap::Args)]
pub struct Args {
    /// The branch or commit that the change goes into. Its lockgate.toml applies
    #[arg(long, value_name = "REF", required_unless_present = "staged")]
    base: Option<String>,
    /// Only scan what is staged, against HEAD, as before a commit
    #[arg(long, conflicts_with_all = ["base", "tasks", "logs"])]
    staged: bool,
    /// Also require these task lists to be closed, where the change touches their folder
    #[arg(long, value_name = "PATTERN")]
    tasks: Vec<String>,
    /// Let the findings with these ids through
    #[arg(long, value_name = "ID", num_args = 1..)]
    accept: Vec<String>,
    /// Let through what a pull request's reviews accept. The GitHub Action writes this file
    #[arg(long, value_name = "FILE")]
    reviews: Option<PathBuf>,
    /// Give each check's whole output
    #[arg(long)]
    logs: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Add GitHub annotations. Default: where GITHUB_ACTIONS is true
    #[arg(long, conflicts_with = "json")]
    github: bool,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let repo = call.repo.as_ref().context("This is not a git repository, so there is no change to verify.")?;
    let mut accepted: Vec<Acceptance> = args.accept.iter().map(|id| Acceptance::by_flag(id)).collect();
    if let Some(path) = &args.reviews {
        let read = reviews::acceptances(&files::named_document(&call.cwd.join(path))?);
        accepted.extend(read.with_context(|| format!("{} holds no reviews of a pull request", path.display()))?);
    }
    let scratch = tempfile::tempdir()?;
    let trees = Trees::new(repo, scratch.path().into());
    let mut verdict = match &args.base {
        Some(base) => against(base, args, repo, &trees, &accepted)?,
        None => staged(repo, &trees)?,
    };
    verdict.settle(&accepted);
    let output = if args.json {
        Output::json(&verdict)?
    } else if args.github || call::variable("GITHUB_ACTIONS").is_some_and(|it| it == "true") {
        Output::data(github::annotated(&verdict))
    } else {
        Output::styled(verdict.text())
    };
    Ok(output.met_if(verdict.met))
}

/// All that is read of the tree is read before the first check runs, since a check may write to it.
fn against(name: &str, args: &Args, repo: &Repo, trees: &Trees, accepted: &[Acceptance]) -> Result<Verdict> {
    let (base, fork) = fork_point(repo, name)?;
    let found = config_at(repo, Some(&base), name)?;
    let config = found.clone().unwrap_or_default();
    let mut now = trees.take()?;
    let changes = trees.changes(&Snapshot { commit: Some(fork.clone()), ..Snapshot::default() }, &now)?;
    let (mut findings, edit) = scan(trees, &changes, &config)?;
    findings.extend(tasks::findings(repo, &fork, &changes, &args.tasks)?);

    let mut checks = Vec::new();
    for check in config.checks.iter().filter_map(|check| edit.in_force(check, accepted)) {
        if check.paths.is_empty() || changes.keys().any(|path| check.judges(path)) {
            checks.push(run_check(check, repo, trees, &mut now, args.logs)?);
        }
    }
    let note = checks.is_empty().then(|| match found {
        None => format!("No check ran: {name} has no {FILE}."),
        Some(config) if config.checks.is_empty() => format!("No check ran: {FILE} at {name} names none."),
        Some(_) => "No check is due for this change.".into(),
    });
    Ok(Verdict { base: Some(base), merge_base: Some(fork), files: changes.len(), checks, findings, note, met: false })
}

fn staged(repo: &Repo, trees: &Trees) -> Result<Verdict> {
    let head = repo.commit("HEAD");
    let config = config_at(repo, head.as_deref(), "HEAD")?.unwrap_or_default();
    let changes = trees.staged(head.as_deref())?;
    let mut findings = scan(trees, &changes, &config)?.0;
    // What a merge brings in is not this commit's doing.
    if let Some(other) = repo.commit("MERGE_HEAD") {
        let also = scan(trees, &trees.staged(Some(&other))?, &config)?.0;
        findings.retain(|finding| also.iter().any(|it| it.id == finding.id));
    }
    Ok(Verdict { base: head, files: changes.len(), findings, ..Verdict::default() })
}

fn scan(trees: &Trees, changes: &Changes, config: &Config) -> Result<(Vec<Item>, config::Edit)> {
    let texts = trees.texts(changes)?;
    let check_commands: Vec<String> = config.checks.iter().map(|check| check.run.clone()).collect();
    let context = lockgate_scan::Context {
        settings: &config.scan,
        check_commands: &check_commands,
        failed_tests: &[],
        rules: &[],
    };
    let edit = match texts.iter().find(|it| it.path == FILE) {
        Some(FileChange { before, after, .. }) => config::Edit::between(before.as_deref(), after.as_deref()),
        None if changes.contains_key(FILE) => config::Edit::unreadable(&format!("{:?}", changes[FILE].after)),
        None => config::Edit::default(),
    };
    let found = edit.findings(&config.scan).chain(lockgate_scan::scan(&texts, &context).into_iter().map(Item::from));
    Ok((found.collect(), edit))
}

fn run_check(check: &Check, repo: &Repo, trees: &Trees, now: &mut Snapshot, with_log: bool) -> Result<Checked> {
    let (mut result, log) = exec::check::run(check, &repo.root);
    let before = std::mem::replace(now, trees.take()?);
    let rewritten = trees.rewritten(check, &before, now)?;
    if result.meets(check) && !rewritten.is_empty() {
        result.exit = Exit::ChangedFiles(rewritten);
    }
    let passed = result.meets(check);
    Ok(Checked {
        name: check.name.clone(),
        command: secrets::redact(&check.run).to_string(),
        passed,
        advisory: check.advisory,
        flaky: result.flaky,
        outcome: message::check_outcome(check, &result),
        millis: result.millis,
        tests: result.reading.tests,
        failed: result.reading.failed,
        excerpt: (!passed).then_some(result.reading.excerpt),
        log: with_log.then(|| secrets::redact(&text::decode(&log)).to_string()),
    })
}

/// The commit that `name` stands for, and the last that it shares with HEAD.
fn fork_point(repo: &Repo, name: &str) -> Result<(String, String)> {
    const DEEPEN: &str = "Run `git fetch --unshallow`; in GitHub Actions, give actions/checkout `fetch-depth: 0`.";
    // An error here, such as git's own distrust of the folder, is not to be taken for an unknown name.
    let is_shallow = repo.text(&["rev-parse", "--is-shallow-repository"])? == "true";
    let Some(base) = repo.commit(name) else {
        if repo.commit(&format!("origin/{name}")).is_some() {
            bail!("There is no local `{name}`. Use `--base origin/{name}`.");
        }
        let branch = name.strip_prefix("origin/").unwrap_or(name);
        let is_branch = repo.run(&["check-ref-format", &format!("refs/heads/{branch}")]).is_ok();
        let fetch = shlex::try_quote(&format!("{branch}:refs/remotes/origin/{branch}"))?.into_owned();
        let fix = match is_branch && branch != "HEAD" {
            true => format!(" If it is a branch, run `git fetch origin {fetch}` and use `--base origin/{branch}`."),
            false => String::new(),
        };
        let shallow = if is_shallow { format!(" This clone is shallow. {DEEPEN}") } else { String::new() };
        bail!("The base `{name}` is no commit in this repository.{fix}{shallow}");
    };
    repo.commit("HEAD").context("This branch has no commit yet, so it has no base. Use --staged, or commit first.")?;
    match repo.text(&["merge-base", &base, "HEAD"]) {
        Ok(fork) => Ok((base, fork)),
        Err(_) if is_shallow => bail!("This clone is too shallow to show where HEAD left `{name}`. {DEEPEN}"),
        Err(_) => bail!("HEAD and `{name}` share no history. Give --base the branch that this change goes into."),
    }
}

fn config_at(repo: &Repo, commit: Option<&str>, name: &str) -> Result<Option<Config>> {
    let text = commit.map(|commit| committed(repo, commit, FILE)).transpose()?.flatten();
    let parse = |text: String| Config::parse(&text).map_err(|it| anyhow!("{FILE} at {name}, {it}. Mend it there."));
    text.map(parse).transpose()
}

/// The text of `path` in `commit`, if it is there.
fn committed(repo: &Repo, commit: &str, path: &str) -> Result<Option<String>> {
    if repo.run(&["--literal-pathspecs", "ls-tree", commit, "--", path])?.is_empty() {
        return Ok(None);
    }
    Ok(Some(text::decode(&repo.run(&["cat-file", "blob", &format!("{commit}:{path}")])?)))
}
