//! npm, pnpm, yarn and bun.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Check, Folder, beneath};

/// Each kind of check, with the scripts that may be it, best first.
const SCRIPTS: [(&str, &[&str]); 3] = [
    ("test", &["test", "test:ci", "test:run", "test:unit"]),
    ("lint", &["lint"]),
    ("typecheck", &["typecheck", "type-check", "check-types"]),
];
const LOCKS: [(&str, &str); 5] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];
/// A script with one of these never ends, changes the files that it judges, or judges nothing.
const UNFIT: &[&str] =
    &["watch", "nodemon", "vitest dev", "--ui", "cypress open", "ng test", "--fix", "--write", "no test specified"];
/// Words that hold a sign of the above and are none.
const FIT: &[&str] =
    &["ng test --watch=false", "ng test --no-watch", "--watch=false", "--watchAll=false", "--no-watch", "watchman"];

fn manifest(folder: &Folder) -> Option<Value> {
    serde_json::from_str(&folder.read("package.json")?).ok()
}

pub fn name(folder: &Folder) -> Option<String> {
    manifest(folder)?["name"].as_str().map(str::to_owned)
}

pub fn checks(folder: &Folder) -> Vec<Check> {
    let Some(package) = manifest(folder) else { return Vec::new() };
    let lock = folder.upwards().find_map(|above| {
        LOCKS.iter().find(|(file, _)| above.has(file)).map(|(file, manager)| (above.join(file), *manager))
    });
    let declared = folder.upwards().find_map(|above| {
        let declared = manifest(&above)?["packageManager"].as_str()?.to_owned();
        LOCKS.iter().map(|(_, manager)| *manager).find(|manager| declared.starts_with(manager))
    });
    let manager = declared.or(lock.as_ref().map(|(_, manager)| *manager)).unwrap_or("npm");
    let outside = lock.map(|(file, _)| file).filter(|file| !file.starts_with(&folder.join("")));
    let also: Vec<String> = siblings(folder).into_iter().map(beneath).chain(outside).collect();

    let check = |(kind, names): (&'static str, &[&'static str])| {
        let (name, body) = script(&package, names)?;
        if folder.upwards().skip(1).any(|above| covers(&above, folder, names)) {
            return None;
        }
        // These watch unless they are told that no person is there.
        let waits = (body.contains("vitest") && !body.contains("run"))
            || body.contains("-scripts test")
            || body.contains("craco test");
        // `bun test` is bun's own runner, and not the script.
        let verb = if name == "test" && manager != "bun" { "" } else { "run " };
        Some(Check {
            kind,
            run: format!("{}{manager} {verb}{name}", if waits { "CI=true " } else { "" }),
            also: also.clone(),
        })
    };
    SCRIPTS.into_iter().filter_map(check).collect()
}

fn script<'a>(package: &'a Value, names: &[&'static str]) -> Option<(&'static str, &'a str)> {
    let is_fit = |body: &str| {
        let rest = FIT.iter().fold(body.to_owned(), |rest, words| rest.replace(words, ""));
        let idle =
            |command: &str| matches!(command.split_whitespace().next(), None | Some("echo" | "exit" | "true" | ":"));
        let short_watch = body.split_whitespace().any(|word| word == "-w")
            && ["tsc", "mocha", "vitest"].iter().any(|it| body.starts_with(it));
        !UNFIT.iter().any(|sign| rest.contains(sign)) && !body.split(['&', ';']).all(idle) && !short_watch
    };
    names.iter().find_map(|name| Some((*name, package["scripts"][name].as_str().filter(|body| is_fit(body))?)))
}

/// Whether the script of the package `above` also does the work of `member`'s.
fn covers(above: &Folder, member: &Folder, names: &[&'static str]) -> bool {
    let Some(package) = manifest(above) else { return false };
    let is_workspace = !package["workspaces"].is_null() || above.has("pnpm-workspace.yaml");
    let relative = &member.path[above.join("").len()..];
    script(&package, names)
        .is_some_and(|(_, body)| is_workspace || body.split_whitespace().any(|word| word == relative))
}

/// The folders of the repository's own packages that this one needs, directly or through others.
fn siblings<'a>(folder: &Folder<'a>) -> BTreeSet<&'a str> {
    /// In a tangle of more packages than this, the farther ones are left out.
    const MOST: usize = 50;
    let (mut found, mut unread) = (BTreeSet::new(), vec![folder.path]);
    while let Some(path) = unread.pop().filter(|_| found.len() < MOST) {
        let package = manifest(&Folder { path, ..*folder }).unwrap_or_default();
        let needed =
            ["dependencies", "devDependencies"].into_iter().filter_map(|key| package[key].as_object()).flatten();
        let ours = needed.filter_map(|(name, _)| folder.repository.packages.get(name).copied());
        unread.extend(ours.filter(|path| !path.is_empty() && *path != folder.path && found.insert(*path)));
    }
    found
}
