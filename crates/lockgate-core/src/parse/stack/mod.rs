//! The checks that `lockgate init` proposes, from a repository's files.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

mod node;
mod python;
#[cfg(test)]
mod tests;

/// A manifest in a folder of such a name is not a part of the product.
const NOT_PARTS: &[&str] = &[
    "__fixtures__",
    "__tests__",
    "bench",
    "benches",
    "demo",
    "demos",
    "doc",
    "docs",
    "example",
    "examples",
    "fixture",
    "fixtures",
    "fuzz",
    "node_modules",
    "sample",
    "samples",
    "template",
    "templates",
    "test",
    "testdata",
    "tests",
    "third_party",
    "vendor",
];
/// How many folders deep a part may lie.
const DEPTH: usize = 3;

/// Each gives the checks that its stack has in one folder.
type Detector = fn(&Folder) -> Vec<Check>;
const STACKS: [(&str, Detector); 6] = [
    ("rust", cargo),
    ("js", node::checks),
    ("python", python::checks),
    ("go", go),
    ("maven", maven),
    ("gradle", gradle),
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// A bare TOML key, unique among the proposals.
    pub name: String,
    /// For `sh -c`, at the repository's root.
    pub run: String,
    /// What the check judges; empty for the whole tree.
    pub paths: Vec<String>,
}

struct Check {
    /// `test`, `lint` or `typecheck`.
    kind: &'static str,
    /// To be run in the folder.
    run: String,
    /// What it depends on outside the folder.
    also: Vec<String>,
}

impl Check {
    fn test(run: impl Into<String>) -> Vec<Self> {
        vec![Self { kind: "test", run: run.into(), also: Vec::new() }]
    }
}

struct Repository<'a> {
    files: BTreeSet<&'a str>,
    read: &'a dyn Fn(&str) -> Option<String>,
    /// The folder of each JavaScript package, by its name.
    packages: BTreeMap<String, &'a str>,
}

#[derive(Clone, Copy)]
struct Folder<'a> {
    repository: &'a Repository<'a>,
    /// Empty for the root.
    path: &'a str,
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

fn is_part(path: &str) -> bool {
    path.split('/').count() <= DEPTH && !path.split('/').any(|name| name.starts_with('.') || NOT_PARTS.contains(&name))
}

impl<'a> Folder<'a> {
    fn join(&self, name: &str) -> String {
        if self.path.is_empty() { name.to_owned() } else { format!("{}/{name}", self.path) }
    }

    fn has(&self, name: &str) -> bool {
        self.repository.files.contains(&*self.join(name))
    }

    fn read(&self, name: &str) -> Option<String> {
        self.has(name).then(|| (self.repository.read)(&self.join(name)))?
    }

    fn mentions(&self, name: &str, text: &str) -> bool {
        self.read(name).is_some_and(|content| content.contains(text))
    }

    /// This folder and those above it, nearest first.
    fn upwards(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |folder| {
            (!folder.path.is_empty()).then(|| Self { path: parent(folder.path), ..*folder })
        })
    }

    /// The files beneath, relative to this folder.
    fn files(&self) -> impl Iterator<Item = &'a str> {
        let prefix = self.join("");
        let first =
            self.repository.files.range::<str, _>((std::ops::Bound::Included(&*prefix), std::ops::Bound::Unbounded));
        first.map_while(move |file| file.strip_prefix(&prefix))
    }
}

/// `files` are relative to the root, with `/`; `read` gives the text of one.
pub fn detect(files: &[String], read: &dyn Fn(&str) -> Option<String>) -> Vec<Proposal> {
    let mut repository =
        Repository { files: files.iter().map(String::as_str).collect(), read, packages: BTreeMap::new() };
    let folders: BTreeSet<&str> =
        files.iter().map(|file| parent(file)).filter(|path| is_part(path)).chain([""]).collect();
    let named = |path| Some((node::name(&Folder { repository: &repository, path })?, path));
    repository.packages = folders.iter().copied().filter_map(named).collect();

    let (mut proposals, mut names) = (Vec::new(), HashSet::new());
    // The root's Makefile or justfile, where it is the root's check. It covers the folders that it names.
    let mut recipes = String::new();
    for path in folders {
        let folder = Folder { repository: &repository, path };
        if !path.is_empty()
            && recipes
                .split(|c: char| c.is_whitespace() || ";&\"'".contains(c))
                .any(|word| word.trim_matches(['.', '/']) == path)
        {
            continue;
        }
        let mut checks: Vec<(&str, Check)> = STACKS
            .iter()
            .flat_map(|(stack, detect)| detect(&folder).into_iter().map(|check| (*stack, check)))
            .collect();
        if !checks.iter().any(|(_, check)| check.kind == "test")
            && (path.is_empty() || !proposals.iter().take(STACKS.len()).any(|it: &Proposal| it.name == "test"))
            && let Some((run, text)) = task_runner(&folder)
        {
            checks.extend(Check::test(run).into_iter().map(|check| ("make", check)));
            recipes = if path.is_empty() { text } else { recipes };
        }
        proposals.extend(checks.into_iter().map(|(stack, check)| propose(path, stack, check, &mut names)));
    }
    proposals
}

fn propose(path: &str, stack: &str, check: Check, names: &mut HashSet<String>) -> Proposal {
    let name_after = |path: &str| {
        let name = format!("{path}/{}", if check.kind == "test" && !path.is_empty() { "" } else { check.kind });
        let words: Vec<&str> =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        if words.is_empty() { "part".to_owned() } else { words.join("-").to_lowercase() }
    };
    let (short, long) = (name_after(path.rsplit('/').next().unwrap_or(path)), name_after(path));
    let numbered = (names.len()..).map(|number| format!("{long}-{number}"));
    let mut choices = [short, long.clone(), format!("{long}-{stack}")].into_iter().chain(numbered);
    let name = choices.find(|name| names.insert(name.clone())).unwrap_or_default();
    if path.is_empty() {
        return Proposal { name, run: check.run, paths: Vec::new() };
    }
    let paths = [beneath(path)].into_iter().chain(check.also).collect();
    Proposal { name, run: format!("cd {} && {}", quote(path), check.run), paths }
}

/// The pattern for all in a folder. A plain path matches literally, which a name with a wildcard's signs needs.
fn beneath(path: &str) -> String {
    if path.contains(['[', '{', '*', '?', '\\', '!']) { format!("./{path}/") } else { format!("{path}/**") }
}

fn quote(path: &str) -> String {
    let path = if path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
    let plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "-_./@".contains(c));
    if plain { path } else { format!("'{}'", path.replace('\'', r"'\''")) }
}

fn cargo(folder: &Folder) -> Vec<Check> {
    let is_workspace = |folder: &Folder| folder.mentions("Cargo.toml", "[workspace");
    if !folder.has("Cargo.toml")
        || (!is_workspace(folder) && folder.upwards().skip(1).any(|above| is_workspace(&above)))
    {
        return Vec::new();
    }
    // Without `--no-fail-fast`, a known failure in one target would hide every target after it.
    Check::test(if is_workspace(folder) {
        "cargo test --workspace --no-fail-fast"
    } else {
        "cargo test --no-fail-fast"
    })
}

fn go(folder: &Folder) -> Vec<Check> {
    if folder.has("go.mod") { Check::test("go test ./...") } else { Vec::new() }
}

fn maven(folder: &Folder) -> Vec<Check> {
    if !folder.has("pom.xml") || folder.upwards().skip(1).any(|above| above.mentions("pom.xml", "<module>")) {
        return Vec::new();
    }
    Check::test(if folder.has("mvnw") { "./mvnw -B test" } else { "mvn -B test" })
}

fn gradle(folder: &Folder) -> Vec<Check> {
    let builds = |folder: &Folder| {
        ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"]
            .iter()
            .any(|name| folder.has(name))
    };
    // An app's `android` folder is the wrapping of its JavaScript or Dart, and needs the Android SDK.
    let is_wrapping = folder.path.rsplit('/').next() == Some("android")
        && folder.upwards().nth(1).is_some_and(|app| app.has("package.json") || app.has("pubspec.yaml"));
    if !builds(folder) || is_wrapping || folder.upwards().skip(1).any(|above| builds(&above)) {
        return Vec::new();
    }
    Check::test(if folder.has("gradlew") { "./gradlew test" } else { "gradle test" })
}

/// The command for a `test` or `check` recipe, and the file that has it.
fn task_runner(folder: &Folder) -> Option<(String, String)> {
    let files = ["justfile", "Justfile", ".justfile", "GNUmakefile", "Makefile", "makefile"];
    files.into_iter().find_map(|file| {
        let (text, just) = (folder.read(file)?, file.ends_with("ustfile"));
        let defines = |line: &str, target: &str| {
            let Some((head, rest)) = line.split_once(':').filter(|_| !line.starts_with([' ', '\t', '#'])) else {
                return false;
            };
            let mut words = head.trim_start_matches('@').split_whitespace();
            let optional = |parameter: &str| parameter.starts_with('*') || parameter.contains('=');
            let named = if just {
                words.next() == Some(target) && words.all(optional)
            } else {
                words.any(|word| word == target)
            };
            named && !rest.starts_with('=') && (just || !head.contains('='))
        };
        let target =
            ["test", "tests", "check"].into_iter().find(|target| text.lines().any(|line| defines(line, target)))?;
        Some((format!("{} {target}", if just { "just" } else { "make" }), text))
    })
}
