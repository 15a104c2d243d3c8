//! The checks that `lockgate init` proposes, from a repository's files.

use std::collections::{BTreeMap, HashSet};

pub use self::folder::Folder;
use self::folder::{Repository, is_part};
use super::path::{self, folder as parent, is_of_the_product};
use super::runner;

mod apps;
mod folder;
mod node;
mod python;
mod recipes;
mod rewrites;
#[cfg(test)]
mod tests;

/// Stands for a Makefile or a justfile among the names of the stacks.
const RECIPES: &str = "make";

pub struct Stack {
    pub name: &'static str,
    /// The files that show a part written in it. A `*` stands for the start of a name.
    pub manifests: &'static [&'static str],
    /// Gives the checks that it has in one folder.
    pub propose: fn(&Folder) -> Vec<Check>,
}

/// The stacks in which a project chooses among several runners. The others are with their runner.
const WITH_A_CHOICE: &[Stack] = &[
    Stack { name: "js", manifests: &["package.json"], propose: node::checks },
    Stack {
        name: "python",
        manifests: &["pyproject.toml", "setup.py", "requirements.txt", "manage.py"],
        propose: python::checks,
    },
];

/// Rust comes first, since a package of another language often only wraps it.
fn stacks() -> impl Iterator<Item = &'static Stack> {
    let of_runners = runner::ALL.iter().filter_map(|runner| runner.stack.as_ref());
    of_runners.clone().take(1).chain(WITH_A_CHOICE).chain(of_runners.skip(1))
}

impl Stack {
    pub fn has_manifest(&self, name: &str) -> bool {
        self.manifests.iter().any(|it| it.strip_prefix('*').map_or(name == *it, |end| name.ends_with(end)))
    }
}

/// How the names of the manifests of other stacks end. lockgate proposes no command for them, and says so.
const OTHER_MANIFESTS: &[&str] = &[
    ".cabal",
    "CMakeLists.txt",
    "meson.build",
    "MODULE.bazel",
    "Package.swift",
    "pubspec.yaml",
    "deno.json",
    "build.zig",
    "build.sbt",
    "deps.edn",
    "project.clj",
    "dune-project",
    "rebar.config",
    "gleam.toml",
    "Project.toml",
];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Detection {
    pub proposals: Vec<Proposal>,
    pub apps: Vec<crate::config::App>,
    /// The manifest of each part whose tests no proposal runs.
    pub untested: Vec<String>,
    /// The commands that would have been proposed, but rewrite files.
    pub rewriting: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Proposal {
    /// A bare TOML key, unique among the proposals.
    pub name: String,
    pub kind: Kind,
    /// For the shell, at the project's root.
    pub run: String,
    /// What the check judges; empty for the whole tree.
    pub paths: Vec<String>,
}

impl Proposal {
    pub fn is_for_a_copy(&self) -> bool {
        matches!(self.kind, Kind::Build | Kind::Migrations)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Test,
    /// Tests in a browser, which are slow however soon a trial of them ends.
    Browser,
    Lint,
    Types,
    /// This and the next write files or a database, so they are run in a copy.
    Build,
    /// Whether the models have changed with no migration.
    Migrations,
}

pub struct Check {
    kind: Kind,
    /// To be run in the folder.
    run: String,
    /// What it depends on outside the folder.
    also: Vec<String>,
}

impl Check {
    pub fn new(kind: Kind, run: impl Into<String>) -> Self {
        Self { kind, run: run.into(), also: Vec::new() }
    }

    pub fn test(run: impl Into<String>) -> Vec<Self> {
        vec![Self::new(Kind::Test, run)]
    }
}

/// `files` are relative to the root, with `/`; `read` gives the text of one.
pub fn detect(files: &[String], read: &dyn Fn(&str) -> Option<String>) -> Detection {
    let folders = files.iter().map(|file| parent(file)).filter(|path| is_part(path)).chain([""]).collect();
    let files = files.iter().map(String::as_str).collect();
    let mut repository = Repository { files, folders, read, packages: BTreeMap::new() };
    let named = |path| Some((node::name(&Folder { repository: &repository, path })?, path));
    repository.packages = repository.folders.iter().copied().filter_map(named).collect();

    let (mut found, mut names) = (Detection::default(), HashSet::new());
    let root = Folder { repository: &repository, path: "" };
    // Each folder whose tests are run, with the stack that runs them.
    let mut tested = HashSet::new();
    // The same of each proposal.
    let mut stacks_of = Vec::new();
    for path in repository.folders.iter().copied() {
        let folder = Folder { path, ..root };
        let (app, of_the_app) = apps::find(&folder);
        found.apps.extend(app.filter(|app| found.apps.iter().all(|other| other.name != app.name)));
        if !path.is_empty() && tested.contains(&("", RECIPES)) && recipes::name(&root, path) {
            tested.insert((path, RECIPES));
            continue;
        }
        let own = stacks().flat_map(|stack| (stack.propose)(&folder).into_iter().map(|check| (stack.name, check)));
        // A recipe stands in where the folder's own stacks have no check of its kind.
        let may_use_recipes =
            !tested.iter().any(|(tested, _)| folder.upwards().skip(1).any(|above| above.path == *tested));
        let recipes = recipes::checks(&folder).into_iter().filter(|_| may_use_recipes).map(|check| (RECIPES, check));
        let mut chosen: Vec<(&str, Kind)> = Vec::new();
        for (stack, check) in own.chain(recipes) {
            if chosen.iter().any(|(other, kind)| *kind == check.kind && (stack == RECIPES || stack == *other)) {
                continue;
            }
            if rewrites::rewrites(&folder, &check.run) {
                found.rewriting.push(in_folder(path, &check.run));
                continue;
            }
            chosen.push((stack, check.kind));
            tested.extend(matches!(check.kind, Kind::Test | Kind::Browser).then_some((path, stack)));
            stacks_of.push((path, stack));
            found.proposals.push(propose(path, stack, check, &mut names));
        }
        for check in of_the_app {
            let stack = if check.kind == Kind::Build { "js" } else { "python" };
            stacks_of.push((path, stack));
            found.proposals.push(propose(path, stack, Check { also: node::outside(&folder), ..check }, &mut names));
        }
    }
    leave_other_stacks_out(&mut found.proposals, &stacks_of);
    found.untested = untested(&root, &tested);
    // A package of a workspace gets the tests of those that depend on it.
    let of_tests = || found.proposals.iter().filter(|it| it.kind == Kind::Test).flat_map(|it| &it.paths);
    found.untested.retain(|file| !file.ends_with("/package.json") || of_tests().all(|it| *it != beneath(parent(file))));
    found
}

/// A back end at the root is not checked for a change to its front end, which has checks of its own, nor the other way round.
fn leave_other_stacks_out(proposals: &mut [Proposal], stacks_of: &[(&str, &str)]) {
    for (proposal, (path, stack)) in proposals.iter_mut().zip(stacks_of) {
        let is_the_other_end = |(part, other): &&(&str, &str)| {
            let has_the_own_too =
                stacks_of.iter().any(|(inner, its)| its == stack && path::within(part, &format!("{inner}/")).is_some());
            !part.is_empty() && [("js", "python"), ("python", "js")].contains(&(stack, other)) && !has_the_own_too
        };
        let mut parts: Vec<String> =
            stacks_of.iter().filter(is_the_other_end).map(|(part, _)| format!("!{}", beneath(part))).collect();
        parts.dedup();
        if path.is_empty() && proposal.kind != Kind::Browser && !parts.is_empty() {
            proposal.paths = [vec!["**".to_owned()], parts].concat();
        }
    }
}

/// One manifest for each part that neither has a test check, nor lies in a part of its stack that has.
fn untested(root: &Folder, tested: &HashSet<(&str, &str)>) -> Vec<String> {
    let (mut manifests, mut named) = (Vec::new(), HashSet::new());
    let mut files: Vec<&str> = root.files().filter(|file| is_of_the_product(parent(file))).collect();
    files.sort_by_key(|file| file.matches('/').count());
    for file in files {
        let (folder, name) = (Folder { path: parent(file), ..*root }, path::name(file));
        let known = stacks().find(|stack| stack.has_manifest(name)).map(|stack| stack.name);
        let Some(stack) = known.or_else(|| OTHER_MANIFESTS.iter().copied().find(|end| name.ends_with(end))) else {
            continue;
        };
        let is_tested = |above: Folder| match stack {
            _ if above.path == folder.path => [stack, RECIPES].iter().any(|by| tested.contains(&(above.path, by))),
            "js" => tested.contains(&(above.path, stack)) && node::tests_cover(&above, &folder),
            // These run the tests of the modules inside them. The others leave a project inside them alone.
            "rust" | "maven" | "gradle" | "elixir" | "dotnet" => tested.contains(&(above.path, stack)),
            _ => name == "requirements.txt" && tested.contains(&(above.path, stack)),
        };
        let only_gathers = match stack {
            "js" => node::is_workspace(&folder),
            _ => stack == "python" && folder.mentions(name, "[tool.uv.workspace]") && !python::has_own_code(&folder),
        };
        let is_named = folder.upwards().any(|above| named.contains(&(above.path, stack)));
        if !folder.upwards().any(is_tested) && !only_gathers && !is_named {
            // One build may have a manifest in many of its folders. A JavaScript package stands by itself.
            named.extend((stack != "js").then_some((folder.path, stack)));
            let is_broken = stack == "js" && node::manifest(&folder).is_none();
            manifests.push(if is_broken { format!("{file} (not valid JSON)") } else { file.to_owned() });
        }
    }
    manifests
}

/// The command line that runs `run` in the folder at `path`.
pub(crate) fn in_folder(path: &str, run: &str) -> String {
    if path.is_empty() { run.to_owned() } else { format!("cd {} && {run}", quote(path)) }
}

fn propose(path: &str, stack: &str, check: Check, names: &mut HashSet<String>) -> Proposal {
    let kind = match check.kind {
        Kind::Test if !path.is_empty() => "",
        Kind::Test => "test",
        Kind::Browser => "e2e",
        Kind::Lint => "lint",
        Kind::Types => "typecheck",
        Kind::Build => "build",
        Kind::Migrations => "migrations",
    };
    let name_after = |path: &str| {
        let name = format!("{path}/{kind}");
        let words: Vec<&str> =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        if words.is_empty() { "part".to_owned() } else { words.join("-").to_lowercase() }
    };
    let (short, long) = (name_after(path::name(path)), name_after(path));
    let numbered = (names.len()..).map(|number| format!("{long}-{number}"));
    let mut choices = [short, long.clone(), format!("{long}-{stack}")].into_iter().chain(numbered);
    let name = choices.find(|name| names.insert(name.clone())).unwrap_or_default();
    let paths = if path.is_empty() { Vec::new() } else { [beneath(path)].into_iter().chain(check.also).collect() };
    Proposal { name, kind: check.kind, run: in_folder(path, &check.run), paths }
}

/// The pattern for all in a folder. A plain path matches literally, which a name with a wildcard's signs needs.
pub(crate) fn beneath(path: &str) -> String {
    if path.contains(['[', '{', '*', '?', '\\', '!']) { format!("./{path}/") } else { format!("{path}/**") }
}

fn quote(path: &str) -> String {
    let path = if path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
    let plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "-_./@".contains(c));
    if plain { path } else { format!("'{}'", path.replace('\'', r"'\''")) }
}
