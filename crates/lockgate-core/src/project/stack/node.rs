//! npm, pnpm, yarn and bun.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Check, Folder, Kind, beneath, rewrites};

/// Each kind of check, with the scripts that may be it, best first.
const SCRIPTS: [(Kind, &[&str]); 3] = [
    (Kind::Test, &["test", "test:ci", "test:run", "test:unit"]),
    (Kind::Lint, &["lint", "lint:check", "lint:ci"]),
    (Kind::Types, &["typecheck", "type-check", "check-types", "check:types", "tsc"]),
];
const LOCKS: [(&str, &str); 5] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];
/// A script with one of these never ends, or judges nothing.
const UNFIT: &[&str] = &["watch", "nodemon", "vitest dev", "--ui", "cypress open", "ng test", "no test specified"];
/// Words that hold a sign of the above and are none.
const FIT: &[&str] =
    &["ng test --watch=false", "ng test --no-watch", "--watch=false", "--watchAll=false", "--no-watch", "watchman"];

pub fn manifest(folder: &Folder) -> Option<Value> {
    serde_json::from_str(&folder.read("package.json")?).ok()
}

pub fn name(folder: &Folder) -> Option<String> {
    manifest(folder)?["name"].as_str().map(str::to_owned)
}

/// The lock file that applies to `folder`, and the manager that writes it.
fn lock(folder: &Folder) -> Option<(String, &'static str)> {
    folder.upwards().find_map(|above| {
        LOCKS.iter().find(|(file, _)| above.has(file)).map(|(file, manager)| (above.join(file), *manager))
    })
}

pub fn manager(folder: &Folder) -> &'static str {
    let declared = folder.upwards().find_map(|above| {
        let declared = manifest(&above)?["packageManager"].as_str()?.to_owned();
        LOCKS.iter().map(|(_, manager)| *manager).find(|manager| declared.starts_with(manager))
    });
    declared.or(lock(folder).map(|(_, manager)| manager)).unwrap_or("npm")
}

/// The patterns for what the package in `folder` depends on outside it.
pub fn outside(folder: &Folder) -> Vec<String> {
    let lock = lock(folder)
        .map(|(file, _)| file)
        .filter(|file| folder.has("package.json") && !file.starts_with(&folder.join("")));
    siblings(folder).into_iter().map(beneath).chain(lock).collect()
}

pub fn checks(folder: &Folder) -> Vec<Check> {
    let Some(package) = manifest(folder) else { return Vec::new() };
    let (manager, also) = (manager(folder), outside(folder));
    let check = |kind, run| Check { kind, run, also: also.clone() };
    let mut checks = Vec::new();
    for (kind, names) in SCRIPTS {
        if folder.upwards().skip(1).any(|above| covers(&above, folder, names)) {
            continue;
        }
        for (name, body) in scripts(&package, names) {
            // These watch unless they are told that no person is there.
            let waits = (body.contains("vitest") && !body.contains("run"))
                || body.contains("-scripts test")
                || body.contains("craco test");
            // `bun test` is bun's own runner, and not the script.
            let verb = if name == "test" && manager != "bun" { "" } else { "run " };
            let kind = if kind == Kind::Test && drives_a_browser(folder, body) { Kind::Browser } else { kind };
            checks.push(check(kind, format!("{}{manager} {verb}{name}", if waits { "CI=true " } else { "" })));
        }
        // With no script for it, a tool that is installed and set up is run directly. `--no` installs nothing.
        let needs = |tool| ["dependencies", "devDependencies"].iter().any(|key| !package[key][tool].is_null());
        let has_settings = |start: &str| folder.files().any(|file| file.starts_with(start) && !file.contains('/'));
        let tool = match kind {
            Kind::Lint if needs("eslint") && (has_settings("eslint.config.") || has_settings(".eslintrc")) => {
                "eslint ."
            }
            Kind::Lint if needs("@biomejs/biome") && has_settings("biome.json") => "biome lint",
            // Settings that only refer to others give `tsc` nothing to check.
            Kind::Types
                if needs("typescript")
                    && folder.has("tsconfig.json")
                    && !folder.mentions("tsconfig.json", "\"references\"") =>
            {
                "tsc --noEmit"
            }
            _ => continue,
        };
        let runner = match manager {
            "npm" => "npx --no --",
            "pnpm" => "pnpm exec",
            "bun" => "bun run",
            _ => manager,
        };
        checks.push(check(kind, format!("{runner} {tool}")));
    }
    checks
}

fn drives_a_browser(folder: &Folder, script: &str) -> bool {
    let inner = called(folder, &Vec::from_iter(script.split_whitespace()));
    let has_one =
        |script: &str| ["playwright test", "cypress run", "wdio", "nightwatch"].iter().any(|it| script.contains(it));
    has_one(script) || inner.iter().any(|script| has_one(script))
}

/// The scripts of `folder` that `words` name, with those that run before and after them.
pub fn called(folder: &Folder, words: &[&str]) -> Vec<String> {
    const RUN_SCRIPTS: &[&str] =
        &["npm", "pnpm", "yarn", "bun", "turbo", "lerna", "nx", "run-s", "run-p", "npm-run-all", "concurrently"];
    let package = manifest(folder).filter(|_| words.iter().any(|word| RUN_SCRIPTS.contains(word))).unwrap_or_default();
    // `lint`, `npm:lint`, `lint:*`, `npm run lint`
    let names = |script: &str| {
        // `biome lint` is no script.
        let mut words = words
            .iter()
            .take_while(|word| **word != "biome")
            .flat_map(|word| word.split(' '))
            .map(|word| word.trim_start_matches("npm:"));
        words.any(|word| {
            word == script
                || word.split_once('*').is_some_and(|(start, _)| !start.is_empty() && script.starts_with(start))
        })
    };
    let is_called =
        |name: &str| [Some(name), name.strip_prefix("pre"), name.strip_prefix("post")].into_iter().flatten().any(names);
    let scripts = package["scripts"].as_object().into_iter().flatten().filter(|(name, _)| is_called(name));
    scripts.filter_map(|(_, body)| body.as_str().map(str::to_owned)).collect()
}

/// Those of `names` that end by themselves and judge something, each with its text.
fn scripts<'a>(package: &'a Value, names: &[&'static str]) -> Vec<(&'static str, &'a str)> {
    let is_fit = |body: &str| {
        let rest = FIT.iter().fold(body.to_owned(), |rest, words| rest.replace(words, ""));
        let idle =
            |command: &str| matches!(command.split_whitespace().next(), None | Some("echo" | "exit" | "true" | ":"));
        let short_watch = body.split_whitespace().any(|word| word == "-w")
            && ["tsc", "mocha", "vitest"].iter().any(|it| body.starts_with(it));
        !UNFIT.iter().any(|sign| rest.contains(sign)) && !body.split(['&', ';']).all(idle) && !short_watch
    };
    // The script of the package that it names is proposed in its place, with that package's paths.
    let hands_on = |name: &str, body: &str| {
        let names_one = ["--filter", "--workspace ", "--workspace="].iter().any(|it| body.contains(it));
        names_one
            && body.split_whitespace().any(|word| word == name)
            && !body.contains(['*', '!'])
            && !body.contains("turbo")
    };
    names
        .iter()
        .filter_map(|name| {
            Some((*name, package["scripts"][name].as_str().filter(|it| is_fit(it) && !hands_on(name, it))?))
        })
        .collect()
}

pub fn is_workspace(folder: &Folder) -> bool {
    folder.has("pnpm-workspace.yaml") || manifest(folder).is_some_and(|package| !package["workspaces"].is_null())
}

pub fn tests_cover(above: &Folder, member: &Folder) -> bool {
    covers(above, member, SCRIPTS[0].1)
}

/// Whether a script of the package `above` is proposed, and also does the work of `member`'s.
fn covers(above: &Folder, member: &Folder, names: &[&'static str]) -> bool {
    let Some(package) = manifest(above) else { return false };
    let relative = &member.path[above.join("").len()..];
    let mut scripts = scripts(&package, names).into_iter();
    let proposed = scripts.find(|(name, _)| !rewrites::rewrites(above, &format!("npm run {name}")));
    proposed.is_some_and(|(_, body)| is_workspace(above) || body.split_whitespace().any(|word| word == relative))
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
