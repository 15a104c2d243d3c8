//! A change to `lockgate.toml` itself. Once merged it judges all later changes, so what it softens is a finding.

use anyhow::Result;
use lockgate_core::config::{App, Check, Config, FILE, When, parts};
use lockgate_core::finding::{Kind, Level, ScanSettings};
use lockgate_core::fingerprint::Encode;
use lockgate_core::id::TreeId;
use toml_edit::Document;

use super::item::{Acceptance, Item};
use crate::world::World;

#[derive(Default)]
pub struct Edit {
    /// Each with the name of the check, or the key of the app, that it is about.
    softened: Vec<(Option<String>, Item)>,
    new: Config,
    /// The names of those that the changed files had.
    old_apps: Vec<String>,
}

impl Edit {
    /// What the change since `base` does to every `lockgate.toml`.
    pub fn since(base: &TreeId, world: &World) -> Result<Self> {
        let mut change = (*world.changes(base)?).clone();
        change.retain(|path, _| parts::folder_of(path).is_some());
        let texts = world.trees()?.texts(&change)?;
        let edits = change.iter().map(|(path, pair)| match texts.iter().find(|text| text.path == *path) {
            Some(text) => Self::between(path, text.before.as_deref(), text.after.as_deref()),
            None => Self::unreadable(path, pair.after.as_ref().map_or("", |blob| &blob.id)),
        });
        Ok(edits.fold(Self::default(), Self::and))
    }

    fn between(path: &str, before: Option<&str>, after: Option<&str>) -> Self {
        let folder = parts::folder_of(path).unwrap_or_default();
        let text = after.unwrap_or_default();
        let new = match Config::parse(text) {
            Ok(new) => new.in_folder(folder),
            Err(problem) => {
                return Self::only(path, problem.line, &format!("no longer reads: {}", problem.message), text);
            }
        };
        // A project's first config takes nothing away.
        let Some(old) = before.and_then(|text| Config::parse_trusted(text).ok()) else { return Self::default() };
        let old = old.in_folder(folder);
        let document = Document::parse(text).ok();
        let line = |keys: &[&str]| document.as_ref().map_or(1, |document| line_of(document, keys));
        let checks = old.checks.iter().filter_map(|old| {
            let heir = heir(old, &new);
            let how = heir.map_or_else(|| vec!["is removed".into()], |new| softer(old, new));
            let (message, name) = (format!("check `{}` {}", old.name, how.join(", and ")), old.name.as_str());
            let at = line(&["checks", heir.map_or(name, |it| &it.name)[folder.len()..].trim_start_matches('/')]);
            (!how.is_empty()).then(|| (Some(name.into()), finding(path, at, &message, &identity(heir))))
        });
        let apps = old.apps.iter().filter_map(|old| {
            let (heir, key) = (heir_of_an_app(old, &new), key_of(old));
            let how = heir.map_or_else(|| vec!["is removed".into()], |new| softer_app(old, new));
            let (message, at) = (format!("`{key}` {}", how.join(", and ")), line(&["app", &old.name]));
            let commands = Vec::from_iter(new.apps.iter().map(|it| [&it.prepare, &it.start, &it.run]));
            (!how.is_empty())
                .then(|| (Some(key), finding(path, at, &message, &serde_json::json!(commands).to_string())))
        });
        let unknown = new.unknown.iter().filter(|key| !old.unknown.contains(key));
        let unknown = unknown.map(|key| {
            (key.clone(), "is not known to this version of lockgate; upgrade it, or correct the name".to_owned())
        });
        let settings = settings(&old, &new).into_iter().chain(unknown).map(|(key, how)| {
            (None, finding(path, line(&key.split('.').collect::<Vec<_>>()), &format!("`{key}` {how}"), ""))
        });
        Self {
            softened: checks.chain(apps).chain(settings).collect(),
            old_apps: old.apps.iter().map(|it| it.name.clone()).collect(),
            new,
        }
    }

    /// This change and one to another file.
    fn and(mut self, other: Self) -> Self {
        self.softened.extend(other.softened);
        self.new.checks.extend(other.new.checks);
        self.new.apps.extend(other.new.apps);
        self.old_apps.extend(other.old_apps);
        self
    }

    /// The file became a link, or binary, or huge.
    fn unreadable(path: &str, detail: &str) -> Self {
        Self::only(path, 1, "was changed, and is no text file that can be compared", detail)
    }

    fn only(path: &str, line: usize, message: &str, detail: &str) -> Self {
        Self { softened: vec![(None, finding(path, line, message, detail))], ..Self::default() }
    }

    pub fn findings(&self, settings: &ScanSettings) -> impl Iterator<Item = Item> {
        let level = settings.level(Kind::SoftenedCheck, FILE, Level::Hold);
        self.softened.iter().filter(move |_| level != Level::Off).map(move |(_, item)| Item { level, ..item.clone() })
    }

    /// The base's `config`, with what the change makes of a check or an app once that is accepted: the old command may be
    /// gone for good.
    pub fn in_force(&self, config: &Config, accepted: &[Acceptance]) -> Config {
        let is_accepted = |subject: &str| {
            let mut own = self.softened.iter().filter(|(name, _)| name.as_deref() == Some(subject));
            own.any(|(_, item)| accepted.iter().any(|it| it.id == item.id))
        };
        let check = |it: &Check| if is_accepted(&it.name) { heir(it, &self.new) } else { Some(it) }.cloned();
        let mut config = Config { checks: config.checks.iter().filter_map(check).collect(), ..config.clone() };
        // Apps need each other, so they change together.
        let is_softened = |key: &String| self.softened.iter().any(|(name, _)| name.as_ref() == Some(key));
        let changed: Vec<String> = config.apps.iter().map(key_of).filter(is_softened).collect();
        if !changed.is_empty() && changed.iter().all(|key| is_accepted(key)) {
            config.apps.retain(|app| !self.old_apps.contains(&app.name));
            config.apps.extend(self.new.apps.iter().cloned());
        }
        config
    }
}

fn finding(path: &str, line: usize, message: &str, detail: &str) -> Item {
    Item::hold(Kind::SoftenedCheck.name(), path, line, message, detail)
}

/// All that an acceptance of a changed check is for. Reviews quote the id that is made of this text, so it must not change.
fn identity(check: Option<&Check>) -> String {
    let Some(it) = check else { return "None".into() };
    let fields = [
        ("name", it.name.encode()),
        ("run", it.run.encode()),
        ("paths", it.paths.encode()),
        ("when", if it.when == When::Done { "Done" } else { "Always" }.into()),
        ("timeout", it.timeout.encode()),
        ("retries", it.retries.encode()),
        ("advisory", it.advisory.to_string()),
        ("known_failures", it.known_failures.encode()),
        ("junit", it.junit.encode()),
        ("allow_no_tests", it.allow_no_tests.to_string()),
    ];
    format!("Some(Check {{ {} }})", fields.map(|(name, value)| format!("{name}: {value}")).join(", "))
}

/// The check of that name, or else the same command under another.
fn heir<'a>(old: &Check, new: &'a Config) -> Option<&'a Check> {
    new.checks.iter().find(|it| it.name == old.name).or_else(|| new.checks.iter().find(|it| it.run == old.run))
}

fn heir_of_an_app<'a>(old: &App, new: &'a Config) -> Option<&'a App> {
    new.apps.iter().find(|it| it.name == old.name).or_else(|| new.apps.iter().find(|it| it.command() == old.command()))
}

fn key_of(app: &App) -> String {
    format!("app.{}", app.name)
}

fn softer_app(old: &App, new: &App) -> Vec<String> {
    let as_check = |app: &App| Check { when: app.when, ..app.as_check() };
    let fewer = old.pages.iter().filter(|page| !new.pages.contains(page)).map(|page| format!("no longer opens {page}"));
    let prepared = (new.prepare != old.prepare).then(|| "is prepared in another way".to_owned());
    softer(&as_check(old), &as_check(new)).into_iter().chain(fewer).chain(prepared).collect()
}

/// The ways in which `new` may pass where `old` would not.
fn softer(old: &Check, new: &Check) -> Vec<String> {
    let narrower = !new.paths.is_empty() && (old.paths.is_empty() || !gained(&new.paths, &old.paths).is_empty());
    let excused: Vec<&str> =
        new.known_failures.iter().filter(|it| !old.known_failures.contains(it)).map(String::as_str).collect();
    let ways = [
        (!new.run.split_whitespace().eq(old.run.split_whitespace()), format!("now runs `{}`", new.run.trim())),
        (narrower, format!("now judges only {}", new.paths.join(", "))),
        (new.advisory && !old.advisory, "is now advisory".into()),
        (new.when == When::Done && old.when != When::Done, "leaves the quick lane".into()),
        (new.related < old.related, "gives its related tests less time".into()),
        (new.retries > old.retries, "is retried more often".into()),
        (new.allow_no_tests && !old.allow_no_tests, "may now run no tests".into()),
        (old.junit.is_some() && new.junit != old.junit, "no longer reads its JUnit report".into()),
        (!excused.is_empty(), format!("has new known failures: {}", excused.join(", "))),
    ];
    ways.into_iter().filter_map(|(applies, how)| applies.then_some(how)).collect()
}

/// The other keys that were softened, and how.
fn settings(old: &Config, new: &Config) -> Vec<(String, String)> {
    let mut found = Vec::new();
    let mut patterns = |key: String, old: &[String], new: &[String]| {
        let gained = gained(old, new);
        found.extend((!gained.is_empty()).then(|| (key, format!("now takes in {}", gained.join(", ")))));
    };
    patterns("paths.docs".into(), &old.paths.docs, &new.paths.docs);
    patterns("paths.tests".into(), &old.paths.tests, &new.paths.tests);
    patterns("paths.product".into(), &old.paths.product, &new.paths.product);
    patterns("scan.ignore".into(), &old.scan.ignore, &new.scan.ignore);
    for (kind, paths) in &new.scan.except {
        patterns(format!("scan.except.{}", kind.name()), old.scan.except.get(kind).map_or(&[], |it| it), paths);
    }
    let level = |config: &Config, kind: &Kind| config.scan.levels.get(kind).copied().unwrap_or(kind.default_level());
    let kinds: std::collections::BTreeSet<&Kind> = old.scan.levels.keys().chain(new.scan.levels.keys()).collect();
    for kind in kinds.into_iter().filter(|kind| level(new, kind) > level(old, kind)) {
        let how = if level(new, kind) == Level::Off { "is now off" } else { "now only nudges" };
        found.push((format!("scan.levels.{}", kind.name()), how.into()));
    }
    let proved_by = |config: &Config| config.proof.as_ref().map(|it| it.checks(config)).unwrap_or_default();
    let (then, now) = (proved_by(old), proved_by(new));
    let is_dropped = |check: &Check| now.iter().all(|it| it.name != check.name && it.run != check.run);
    let budgets = old.proof.as_ref().zip(new.proof.as_ref()).map(|(old, new)| (old.budget, new.budget));
    let others = [
        (old.proof.is_some() && new.proof.is_none(), "proof", "is removed".into()),
        (
            new.proof.is_some() && then.iter().any(is_dropped),
            "proof.check",
            "no longer names every check that it did".into(),
        ),
        (budgets.is_some_and(|(old, new)| new < old), "proof.budget", "is now shorter".into()),
        (old.judge.audit && !new.judge.audit, "judge.audit", "is now off".into()),
        (old.plan.review && !new.plan.review, "plan.review", "is now off".into()),
        (old.judge.command != new.judge.command, "judge.command", format!("is now `{}`", new.judge.command)),
    ];
    let allowed = new.scratch.allowed_beyond(&old.scratch).into_iter().filter(|(key, _)| *key != "env");
    found.extend(allowed.map(|(key, what)| (format!("scratch.{key}"), format!("means that faulty code {what}"))));
    found.extend(others.into_iter().filter_map(|(applies, key, how)| applies.then(|| (key.into(), how))));
    found
}

/// The patterns by which `new` may match more than `old`: those added, and the exclusions dropped or moved.
fn gained<'a>(old: &'a [String], new: &'a [String]) -> Vec<&'a str> {
    let is_plain = |pattern: &&String| !pattern.starts_with('!');
    let after = |all: &'a [String], exclusion: &String| {
        all.iter().rposition(|it| it == exclusion).map(|at| all[at..].iter().filter(is_plain).collect::<Vec<_>>())
    };
    let still_excludes = |exclusion: &String| {
        let (then, now) = (after(old, exclusion).unwrap_or_default(), after(new, exclusion));
        new.is_empty() || now.is_some_and(|now| now.iter().all(|it| then.contains(it)))
    };
    let added = new.iter().filter(is_plain).filter(|it| !old.contains(it)).map(String::as_str);
    added.chain(old.iter().filter(|it| !still_excludes(it)).filter_map(|it| it.strip_prefix('!'))).collect()
}

/// The line of the innermost of `keys` that is there.
fn line_of(document: &Document<&str>, keys: &[&str]) -> usize {
    let (mut item, mut offset) = (document.as_item(), 0);
    for key in keys {
        let Some((key, inner)) = item.as_table_like().and_then(|table| table.get_key_value(key)) else { break };
        (item, offset) = (inner, key.span().map_or(offset, |span| span.start));
    }
    document.raw()[..offset].matches('\n').count() + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(before: &str, after: &str, expected: &[&str]) {
        let edit = Edit::between(FILE, Some(before), Some(after));
        let found: Vec<String> = edit.softened.iter().map(|(_, it)| format!("{} {}", it.line, it.message)).collect();
        assert_eq!(found, expected, "{after}");
    }

    #[test]
    fn each_way_of_softening_a_check_is_named() {
        let with = |more: &str| format!("[checks]\nlint = 'ruff'\ntest = {{ run = 'pytest', {more} }}\n");
        for (before, after, how) in [
            ("", "advisory = true", "is now advisory"),
            ("", "when = 'done'", "leaves the quick lane"),
            ("", "retries = 3", "is retried more often"),
            ("", "allow_no_tests = true", "may now run no tests"),
            ("", "paths = ['a']", "now judges only a"),
            ("paths = ['a', 'b']", "paths = ['a']", "now judges only a"),
            ("paths = ['a']", "paths = ['a', '!a/b']", "now judges only a, !a/b"),
            ("junit = 'r.xml'", "", "no longer reads its JUnit report"),
            ("known_failures = ['a']", "known_failures = ['a', 'b']", "has new known failures: b"),
        ] {
            check(&with(before), &with(after), &[&format!("3 check `test` {how}")]);
            check(&with(after), &with(before), &[]);
        }
        check(&with(""), "[checks]\nlint = 'true'", &["2 check `lint` now runs `true`", "1 check `test` is removed"]);
        check(&with(""), "[checks]\nstyle = 'ruff'\nnew = 'mypy'\n[checks.test]\nrun = 'pytest'\ntimeout = '1h'", &[]);
    }

    #[test]
    fn each_way_of_softening_the_rest_is_named() {
        for (before, after, how) in [
            ("", "\nscan.ignore = ['tests']", "2 `scan.ignore` now takes in tests"),
            ("scan.ignore = ['a', '!a/b']", "scan.ignore = ['a']", "1 `scan.ignore` now takes in a/b"),
            ("scan.ignore = ['a', '!a/b']", "scan.ignore = ['!a/b', 'a']", "1 `scan.ignore` now takes in a/b"),
            ("", "[scan.except]\nsecret = ['src']", "2 `scan.except.secret` now takes in src"),
            ("", "[scan.levels]\n\nsecret = 'off'", "3 `scan.levels.secret` is now off"),
            ("scan.levels.debug-leftover = 'hold'", "", "1 `scan.levels.debug-leftover` now only nudges"),
            ("paths.docs = ['docs']", "paths.docs = ['docs', 'src']", "1 `paths.docs` now takes in src"),
            ("", "scratch.confine = false", "1 `scratch.confine` means that faulty code runs with all of your rights"),
            ("", "judge.audit = false", "1 `judge.audit` is now off"),
            ("plan.review = true", "", "1 `plan.review` is now off"),
        ] {
            check(before, after, &[how]);
            check(after, before, &[]);
        }
        let proof = |table: &str| format!("checks = {{ test = 'a', web = 'b' }}\n{table}");
        for (before, after, how) in [
            ("[proof]", "", "1 `proof` is removed"),
            (
                "proof.check = ['test', 'web']",
                "proof.check = 'web'",
                "2 `proof.check` no longer names every check that it did",
            ),
            ("[proof]", "[proof]\nbudget = '1s'", "3 `proof.budget` is now shorter"),
        ] {
            check(&proof(before), &proof(after), &[how]);
            check(&proof(after), &proof(before), &[]);
        }
        check("", "judge.command = 'yes'", &["1 `judge.command` is now `yes`"]);
    }
}
