//! A `lockgate.toml` below the root of the repository, which is for the part of the project in its folder.

use super::{Check, Config, FILE, When};
use crate::project::stack::{beneath, in_folder};

/// A file in a folder of such a name is a test's input, or another project's.
const NOT_PARTS: &[&str] = &["__fixtures__", "fixtures", "node_modules", "testdata", "third_party", "vendor"];

/// The folder of `path`, if it is a settings file that counts. The root's is empty.
pub fn folder_of(path: &str) -> Option<&str> {
    let folder = if path == FILE { "" } else { path.strip_suffix(FILE)?.strip_suffix('/')? };
    (!folder.split('/').any(|name| name.starts_with('.') || NOT_PARTS.contains(&name))).then_some(folder)
}

impl Config {
    /// The settings of the file in `folder`, as seen from the root: its checks are named after the folder and run in it,
    /// and its patterns start from it.
    pub fn in_folder(mut self, folder: &str) -> Self {
        if folder.is_empty() {
            return self;
        }
        let move_all = |patterns: &mut Vec<String>| patterns.iter_mut().for_each(|it| *it = pattern_in(folder, it));
        for check in &mut self.checks {
            move_all(&mut check.paths);
            *check = Check {
                name: format!("{folder}/{}", check.name),
                run: in_folder(folder, &check.run),
                paths: if check.paths.is_empty() { vec![beneath(folder)] } else { check.paths.clone() },
                junit: check.junit.as_ref().map(|path| format!("{folder}/{}", path.trim_start_matches("./"))),
                ..check.clone()
            };
        }
        for app in &mut self.apps {
            move_all(&mut app.paths);
            app.paths.extend(app.paths.is_empty().then(|| beneath(folder)));
            [&mut app.name].into_iter().chain(&mut app.needs).for_each(|name| *name = format!("{folder}/{name}"));
            [&mut app.start, &mut app.run, &mut app.prepare]
                .into_iter()
                .flatten()
                .for_each(|it| *it = in_folder(folder, it));
        }
        self.proof.iter_mut().flat_map(|proof| &mut proof.check).for_each(|name| *name = format!("{folder}/{name}"));
        move_all(&mut self.scan.ignore);
        self.scan.except.values_mut().for_each(move_all);
        move_all(&mut self.paths.docs);
        move_all(&mut self.paths.product);
        move_all(&mut self.paths.tests);
        self.paths.docs.splice(0..0, Self::default().paths.docs);
        self
    }

    /// The settings of a project with these files, each with its folder. All have their checks run, and proved with. The other settings
    /// are those of the file that is nearest to the root.
    pub fn of_parts<'a>(parts: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let mut parts: Vec<_> = parts.into_iter().collect();
        parts.sort_by_key(|(folder, _)| nearness(folder));
        let mut parts = parts.into_iter().map(|(folder, config)| config.in_folder(folder));
        let mut whole = parts.next().unwrap_or_default();
        for part in parts {
            whole.checks.extend(part.checks);
            whole.apps.extend(part.apps);
            whole.unknown.extend(part.unknown);
            match (&mut whole.proof, part.proof) {
                (Some(proof), Some(more)) => proof.check.extend(more.check),
                (proof, more) => *proof = proof.take().or(more),
            }
        }
        whole.checks.sort_by_key(|check| check.when == When::Done);
        whole
    }

    pub fn has_only_checks(&self) -> bool {
        *self
            == Self {
                checks: self.checks.clone(),
                apps: self.apps.clone(),
                proof: self.proof.clone(),
                unknown: self.unknown.clone(),
                ..Self::default()
            }
    }
}

/// Sorts folders from the root downwards.
pub fn nearness(folder: &str) -> (usize, &str) {
    (folder.matches('/').count(), folder)
}

/// `pattern`, written in `folder`, as it would be written at the root.
fn pattern_in(folder: &str, pattern: &str) -> String {
    let (sign, pattern) = pattern.strip_prefix('!').map_or(("", pattern), |rest| ("!", rest));
    let any_depth = if pattern.contains('*') && !pattern.contains('/') { "**/" } else { "" };
    let (mut folder, mut pattern) = (folder, pattern.trim_start_matches("./").trim_start_matches('/'));
    while let Some(rest) = pattern.strip_prefix("../") {
        (folder, pattern) = (folder.rsplit_once('/').map_or("", |(above, _)| above), rest);
    }
    match (folder, pattern) {
        (_, "." | "") => format!("{sign}{}", beneath(folder)),
        ("", _) => format!("{sign}./{pattern}"),
        _ => format!("{sign}{folder}/{any_depth}{pattern}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_judges_its_own_folder() {
        let web = "[checks]\nall = 'a'\nsome = { run = 'b', paths = ['*.ts', '!gen/**', '../lib'] }\n[plan]\nlines = 7";
        let parts = [("apps/web", web), ("", "[checks]\ntest = 'c'")];
        let whole = Config::of_parts(parts.map(|(folder, text)| (folder, Config::parse(text).unwrap())));
        let judges = |path| whole.checks.iter().filter(|it| it.judges(path)).map(|it| &*it.name).collect::<Vec<_>>();
        assert_eq!(judges("apps/web/a/b.ts"), ["test", "apps/web/all", "apps/web/some"]);
        assert_eq!(judges("apps/web/gen/b.ts"), ["test", "apps/web/all"]);
        assert_eq!(judges("apps/lib/b.rs"), ["test", "apps/web/some"]);
        assert_eq!(judges("b.ts"), ["test"]);
        assert_eq!((&*whole.checks[1].run, whole.plan.lines), ("cd apps/web && a", Config::default().plan.lines));
        assert_eq!(Config::of_parts([("apps/web", Config::parse(web).unwrap())]).plan.lines, 7);
    }

    #[test]
    fn a_fixture_is_no_part() {
        let paths = ["lockgate.toml", "a/lockgate.toml", "my-lockgate.toml", "a/fixtures/lockgate.toml"];
        assert_eq!(paths.map(folder_of), [Some(""), Some("a"), None, None]);
    }
}
