//! Where a conversation works. lockgate follows where the agent writes, and not only where it started.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use lockgate_core::entry::{Entry, Record};
use lockgate_core::id::ConversationId;
use lockgate_core::{glob, text};
use lockgate_system::git::Repo;
use lockgate_system::platform::with_slashes;
use lockgate_system::store::Store;
use lockgate_system::{env, files};

use crate::call::Call;

/// The list of a conversation that was killed is removed after this long.
const FORGOTTEN: Duration = Duration::from_secs(30 * 24 * 60 * 60);

pub fn uses_lockgate(repo: &Repo) -> bool {
    Store::of(&repo.common_dir).exists()
}

/// The worktree that lockgate judges `path` with: its own, or else the one that has it as a submodule or is `home`.
pub fn judged_with(path: &Path, home: Option<&Repo>) -> Option<Repo> {
    let mut repo = Repo::around(path)?;
    while !uses_lockgate(&repo) {
        let outer = Repo::around(repo.root.parent()?)?;
        let is_part =
            outer.root.join(".gitmodules").exists() || home.is_some_and(|home| outer.root.starts_with(&home.root));
        repo = is_part.then_some(outer)?;
    }
    Some(repo)
}

/// `call` in the worktree that it is about, where the agent has wandered into a submodule or out of the project.
pub fn at_home(call: Call) -> Call {
    if call.repo.as_ref().is_some_and(uses_lockgate) {
        return call;
    }
    let project = || {
        call.host?
            .project_folder()
            .filter(|folder| *folder != call.cwd)
            .and_then(|folder| Repo::around(&folder))
            .filter(uses_lockgate)
    };
    let home = call.repo.as_ref().and_then(|repo| judged_with(&repo.root, None)).or_else(project);
    Call { repo: home.or(call.repo.clone()), ..call }
}

/// `call`, a command, in the worktree to which its conversation has taken its run.
pub fn with_its_run(call: Call) -> Call {
    let call = at_home(call);
    let elsewhere = || {
        let (conversation, repo) = (call.conversation.as_ref()?, call.repo.as_ref()?);
        let mut runs = Store::of(&repo.common_dir).board().ok()?.runs;
        runs.retain(|run| run.owner.as_ref() == Some(conversation) && !run.is_pipeline());
        let run = runs.last().filter(|_| runs.iter().all(|run| run.worktree != repo.worktree()))?;
        Repo::around(Path::new(run.worktree.as_str())).filter(|there| there.worktree() == run.worktree)
    };
    Call { repo: elsewhere().or(call.repo.clone()), ..call }
}

/// `call` in each of the other worktrees, of any repository, in which its conversation has worked.
pub fn others(call: &Call) -> Vec<Call> {
    let is_another = |repo: &Repo| uses_lockgate(repo) && call.repo.as_ref().is_none_or(|home| home.root != repo.root);
    let roots = call.conversation.as_ref().map(list).unwrap_or_default();
    let repos = roots.iter().filter(|root| call.repo.as_ref().is_none_or(|home| home.root != **root));
    let repos = repos.filter_map(|root| Repo::around(root).filter(|repo| repo.root == *root)).filter(is_another);
    repos.map(|repo| Call { repo: Some(repo), ..call.clone() }).collect()
}

/// Notes the worktrees in which `records` give a conversation work. A failure costs only the following of it.
pub(crate) fn remember(records: &[Record]) {
    for record in records
        .iter()
        .filter(|it| matches!(it.entry, Entry::Owed { .. } | Entry::Started { .. } | Entry::Taken | Entry::Relocated))
    {
        let Some(conversation) = &record.conversation else { continue };
        let (mut roots, root) = (list(conversation), PathBuf::from(record.worktree.as_str()));
        if !roots.contains(&root) {
            roots.push(root);
            _ = file(conversation).map(|path| files::private::write_json(&path, &roots));
        }
    }
}

/// Removes the lists of conversations that have not been heard from for long.
pub(crate) fn forget_old() {
    let is_old = |path: &PathBuf| {
        fs::metadata(path)
            .and_then(|it| it.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > FORGOTTEN))
    };
    let all = folder().and_then(|folder| files::list(&folder).ok()).unwrap_or_default();
    all.into_iter().filter(is_old).for_each(|path| _ = fs::remove_file(path));
}

/// Copies the files that match `patterns` from the worktree `from` to `to`. One that is there already stays as it is.
pub(crate) fn bring(from: &Path, to: &Path, patterns: &[String]) -> Result<()> {
    for pattern in patterns {
        let start = from.join(pattern.trim_end_matches("/**"));
        for file in if start.is_file() { vec![start] } else { files::walk(&start, 8) } {
            let relative = file.strip_prefix(from)?;
            if glob::matches(pattern, &with_slashes(relative)) && !to.join(relative).exists() {
                files::replace(&to.join(relative), fs::read(&file)?)?;
            }
        }
    }
    Ok(())
}

fn list(conversation: &ConversationId) -> Vec<PathBuf> {
    file(conversation).and_then(|path| serde_json::from_slice(&fs::read(path).ok()?).ok()).unwrap_or_default()
}

fn file(conversation: &ConversationId) -> Option<PathBuf> {
    Some(folder()?.join(text::digest(conversation.as_str())))
}

fn folder() -> Option<PathBuf> {
    Some(env::data_folder().ok()?.join("places"))
}
