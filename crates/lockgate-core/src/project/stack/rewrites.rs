//! Whether a command rewrites files, itself or through the scripts and recipes that it calls.

use std::collections::HashSet;

use super::{Folder, node, recipes};
use crate::project::path;
use crate::project::shell::{self, Simple};

/// How many scripts and recipes are followed from one command.
const MOST: usize = 200;

const OPTIONS: &[&str] = &[
    "--fix",
    "--write",
    "--apply",
    "--apply-unsafe",
    "--in-place",
    "--autocorrect",
    "--auto-correct",
    "--updateSnapshot",
    "--update-snapshots",
    "--snapshot-update",
];
/// Words that rewrite files when they stand together in a command.
const PHRASES: &[&[&str]] = &[
    &["prettier", "-w"],
    &["gofmt", "-w"],
    &["gofumpt", "-w"],
    &["goimports", "-w"],
    &["shfmt", "-w"],
    &["jest", "-u"],
    &["vitest", "-u"],
    &["vitest", "--update"],
    &["rubocop", "-a"],
    &["rubocop", "-A"],
    &["sed", "-i"],
    &["clang-format", "-i"],
    &["go", "fmt"],
    &["go", "generate"],
    &["mod", "tidy"],
    &["pre-commit", "run"],
    &["lint-staged"],
];
/// These rewrite files unless they are told only to check.
const FORMATTERS: &[&[&str]] = &[
    &["black"],
    &["isort"],
    &["rustfmt"],
    &["ruff", "format"],
    &["cargo", "fmt"],
    &["deno", "fmt"],
    &["dprint", "fmt"],
    &["mix", "format"],
    &["dotnet", "format"],
    &["vue-cli-service", "lint"],
];
const ONLY_CHECKS: &[&str] = &["--check", "--diff", "--no-fix", "--verify-no-changes", "--dry-run"];
/// With one of these, a script that a command names may be another package's.
const DELEGATES: &[&str] = &[
    "--workspace",
    "--workspaces",
    "-w",
    "-ws",
    "workspace",
    "workspaces",
    "-r",
    "--recursive",
    "--filter",
    "-F",
    "--prefix",
    "--cwd",
    "--dir",
    "-C",
    "cd",
    "turbo",
    "lerna",
    "nx",
];

/// Whether `line`, run in `folder`, is known to rewrite files.
pub fn rewrites(folder: &Folder, line: &str) -> bool {
    let (mut unread, mut seen) = (vec![(*folder, line.to_owned())], HashSet::new());
    while let Some((folder, line)) = unread.pop().filter(|_| seen.len() < MOST) {
        let commands = shell::commands(&line);
        if commands.iter().any(is_a_fixer) {
            return true;
        }
        let called = called(&folder, &commands).into_iter();
        unread.extend(called.filter(|(folder, line)| seen.insert((folder.path, line.clone()))));
    }
    false
}

fn is_a_fixer(command: &Simple) -> bool {
    let has = |wanted: &&str| command.words.iter().any(|word| path::name(word) == *wanted);
    let has_phrase = |phrases: &[&[&str]]| phrases.iter().any(|phrase| phrase.iter().all(has));
    let only_checks = command.words.iter().any(|word| ONLY_CHECKS.iter().any(|option| word.starts_with(option)));
    let only_prints = command.words.first().is_some_and(|program| program == "echo");
    !only_prints && (OPTIONS.iter().any(has) || has_phrase(PHRASES) || (has_phrase(FORMATTERS) && !only_checks))
}

/// The text of each package script, recipe and shell script that `commands` may call, with the folder that it runs in.
fn called<'a>(folder: &Folder<'a>, commands: &[Simple]) -> Vec<(Folder<'a>, String)> {
    let words: Vec<&str> = commands.iter().flat_map(|command| &command.words).map(String::as_str).collect();
    let delegates = words.iter().any(|word| DELEGATES.contains(&word.split('=').next().unwrap_or(word)));
    let others = folder.repository.folders.iter().filter(|path| delegates && **path != folder.path);
    let folders = std::iter::once(*folder).chain(others.map(|path| Folder { path, ..*folder }));
    let runs_recipes = words.iter().any(|word| matches!(*word, "make" | "just"));
    let mut found = Vec::new();
    for folder in folders {
        let scripts = words.iter().filter(|word| word.ends_with(".sh"));
        let texts = scripts.filter_map(|name| folder.read(name.trim_start_matches("./")));
        let recipes = if runs_recipes { recipes::called(&folder, &words) } else { Vec::new() };
        found.extend(texts.chain(node::called(&folder, &words)).chain(recipes).map(|text| (folder, text)));
    }
    found
}
