//! What makes a gate silently absent, though nothing is broken.

use std::time::Duration;

use anyhow::Result;
use lockgate_core::check::Exit;
use lockgate_core::config::{self, Check, Config, Freshness};
use lockgate_core::continuity::Age;
use lockgate_core::continuity::health::Finding;
use lockgate_core::entry::EntryKind;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::facts::Facts;
use lockgate_core::gate::Need;
use lockgate_core::project::shell;
use lockgate_system::env;
use lockgate_system::process::Program;

use crate::call::Call;
use crate::world::{WORKFLOWS, World};
use lockgate_hosts::Host;
use lockgate_system::store::Query;
use lockgate_system::store::receipts::Line;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Whether lockgate is in each host that the user has, and whether its hooks fire. A repository with no store has no
/// `receipts`.
pub fn hosts(call: &Call, receipts: Option<&[Line]>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for host in lockgate_hosts::ALL {
        let (name, installed) = (host.name(), host.installed());
        let warn = |message: String| Finding::warn("host", name, message, "lockgate setup");
        findings.extend(match installed.as_deref() {
            Some(VERSION) => Some(Finding::ok("host", name, format!("lockgate {VERSION} is installed"))),
            Some(other) => Some(warn(format!("lockgate {other} is installed, and this program is {VERSION}"))),
            None => which::which(name).is_ok().then(|| warn("lockgate is not installed in it, or is disabled".into())),
        });
        findings.extend(receipts.and_then(|receipts| hooks(call, host, installed.is_some(), receipts)));
    }
    if !findings.iter().any(|finding| finding.category == "host") {
        findings.insert(0, Finding::warn("host", "plugin", "lockgate is not installed in any host", "lockgate setup"));
    }
    findings
}

fn hooks(call: &Call, host: &dyn Host, is_installed: bool, receipts: &[Line]) -> Option<Finding> {
    let name = host.name();
    let fix = format!("start a new conversation of {name} here, and trust the folder and the hooks if it asks");
    let mut fired = receipts.iter().filter(|line| line.host.as_deref() == Some(name));
    let is_callers = call.conversation.is_some() && call.host.is_some_and(|own| own.name() == name);
    if is_callers && !fired.clone().any(|line| line.conversation == call.conversation) {
        return Some(Finding::warn("hooks", name, "none has fired in this conversation", &fix));
    }
    match fired.next_back() {
        Some(last) => {
            let age = Age::of(last.at, env::now(), Freshness::default());
            Some(Finding::ok("hooks", name, format!("last fired {age}")))
        }
        None => {
            is_installed.then(|| Finding::warn("hooks", name, "installed, but never fired in this repository", &fix))
        }
    }
}

/// The project's config, workflows, switches and checks.
pub fn project(world: &World) -> Result<Vec<Finding>> {
    let (policy, board) = (world.policy()?, world.store.board()?);
    let warn = |subject: &str, message: &str, fix: &str| Finding::warn("config", subject, message, fix);
    let (file, trust) = (config::FILE, "read it, then: lockgate trust");
    let problem = match world.read(file) {
        Ok(text) => Config::parse(&text.unwrap_or_default()).err().map(|problem| problem.to_string()),
        Err(error) => Some(error.to_string()),
    };
    let effect = if policy.trusted { "the last trusted copy applies" } else { "no check runs" };
    let mut findings = vec![match problem {
        Some(problem) => warn(file, &format!("{problem}; {effect}"), "fix it, then: lockgate trust"),
        None if policy.differs => warn(file, &format!("not trusted as it stands, so {effect}"), trust),
        None if !policy.config.unknown.is_empty() => {
            let need = Need::Upgrade { unknown: policy.config.unknown.clone() };
            Finding::fail("config", file, lockgate_core::message::short(&need), "upgrade lockgate")
        }
        None if policy.config.checks.is_empty() => warn(file, "no check is set up", "lockgate init"),
        None => Finding::ok("config", file, "trusted"),
    }];
    let files = world.repo.files()?;
    for (name, problem) in crate::trust::idle_patterns(world, &policy.config, &files) {
        findings.push(Finding::warn("check", name, problem, "correct the pattern, then: lockgate trust"));
    }
    let parts = files.iter().filter(|path| config::parts::folder_of(path).is_some_and(|folder| !folder.is_empty()));
    for path in parts.cloned().chain(world.list(&format!("{WORKFLOWS}/*.toml"))) {
        findings.extend(world.trusted(&path)?.differs.then(|| warn(&path, "not trusted as it stands", trust)));
    }
    if board.paused || world.paused_everywhere() {
        findings.push(warn("pause", "lockgate is paused, so nothing is checked or held", "lockgate unpause"));
    }
    if board.pipelines_off {
        findings.push(warn("pipelines", "pipelines and the plan gate are off", "lockgate gates on"));
    }
    if policy.config.proof.is_none()
        && let Some(table) = crate::prove::table_for(&policy.config.checks, world)
    {
        let fix = format!("add `{}` to {file}, then: lockgate trust", table.trim().replace('\n', "` with `"));
        findings.push(warn("proof", "[proof] is not set, so a ticked task is taken at the agent's word", &fix));
    }
    let worktree = world.repo.worktree();
    let recent =
        Query { kind: Some(EntryKind::CheckRan), worktree: Some(&worktree), last: Some(100), ..Query::default() };
    let recent = world.store.records(&recent)?;
    findings.extend(policy.config.checks.iter().map(|it| check(world, it, &recent)));
    Ok(findings)
}

/// The check is not run: its first program is looked for, and its last result is read.
fn check(world: &World, check: &Check, recent: &[Record]) -> Finding {
    let last = recent.iter().find_map(|record| match &record.entry {
        Entry::CheckRan { result } if result.name == check.name && result.command == check.run => Some(result),
        _ => None,
    });
    let why = match missing_program(world, &check.run) {
        Some(program) => format!("cannot start: `{program}` is not found"),
        None if let Some(result) = last.filter(|result| result.exit == Exit::CannotStart) => {
            format!("could not start when it was last run: {}", result.reading.excerpt)
        }
        None => return Finding::ok("check", &check.name, &check.run),
    };
    Finding::warn("check", &check.name, why, &format!("install it or fix {}, then: lockgate check", config::FILE))
}

fn missing_program(world: &World, line: &str) -> Option<String> {
    let first = shell::commands(line).into_iter().next().filter(|first| first.assignments.is_empty())?;
    // Only running the line would show what the shell makes of these.
    let program = first.words.into_iter().next().filter(|word| !word.contains(['$', '~', '*']))?;
    let ask =
        Program::shell(&format!("command -v -- {}", shlex::try_quote(&program).ok()?)).current_dir(&world.repo.root);
    let status = ask.run(Duration::from_secs(5)).ok()?.status?;
    (!status.success() && which::which(&program).is_err()).then_some(program)
}
