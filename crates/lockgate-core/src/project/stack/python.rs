//! pytest, unittest and Django, the linters and the type checkers, under uv, poetry or neither.

use super::folder::has_word;
use super::{Check, Folder, Kind, is_of_the_product, parent, quote, recipes};
use crate::project::path;

const MANIFESTS: &[&str] = &[
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pytest.ini",
    "tox.ini",
    "requirements.txt",
    "requirements-dev.txt",
    "manage.py",
];
/// How many test files are opened to see which runner they are written for.
const SAMPLE: usize = 20;

fn is_project(folder: &Folder) -> bool {
    MANIFESTS.iter().any(|name| folder.has(name))
}

/// The test files of this project, and not of one inside it.
fn test_files<'a>(folder: &Folder<'a>) -> Vec<&'a str> {
    let is_own = |file: &&str| {
        let name = path::name(file);
        if !(name.ends_with("_test.py") || name == "tests.py" || (name.starts_with("test_") && name.ends_with(".py"))) {
            return false;
        }
        let path = folder.join(file);
        let mut between =
            Folder { path: parent(&path), ..*folder }.upwards().take_while(|inner| inner.path != folder.path);
        let is_foreign = |name: &str| !matches!(name, "test" | "tests") && !is_of_the_product(name);
        !file.split('/').any(is_foreign) && !between.any(|inner| is_project(&inner) && super::is_part(inner.path))
    };
    if folder.path.is_empty() || is_project(folder) {
        folder.files().filter(is_own).take(SAMPLE).collect()
    } else {
        Vec::new()
    }
}

/// Whether it has Python of its own, and does not only gather the projects inside it.
pub fn has_own_code(folder: &Folder) -> bool {
    let inner = |file: &str| {
        let path = folder.join(file);
        let mut between = Folder { path: parent(&path), ..*folder }.upwards().take_while(|it| it.path != folder.path);
        between.any(|inner| is_project(&inner))
    };
    let (inside, own): (Vec<&str>, Vec<&str>) =
        folder.files().filter(|it| it.ends_with(".py")).partition(|it| inner(it));
    own.iter().any(|file| inside.is_empty() || path::role(file) == path::Role::Code && !file.starts_with("hooks/"))
}

/// What comes before a command of the project's environment.
pub fn manager(folder: &Folder) -> &'static str {
    let locked_by = |lock: &str| folder.upwards().any(|above| above.has(lock));
    // Without `--frozen`, uv may rewrite its lock file.
    if locked_by("uv.lock") {
        "uv run --frozen "
    } else if locked_by("poetry.lock") || folder.mentions("pyproject.toml", "[tool.poetry") {
        "poetry run "
    } else {
        ""
    }
}

/// No command names a virtual environment, which a linked worktree and CI lack. It is put on the PATH instead.
pub fn interpreter(folder: &Folder) -> String {
    match manager(folder) {
        "" => "python3".to_owned(),
        manager => format!("{manager}python"),
    }
}

pub fn checks(folder: &Folder) -> Vec<Check> {
    let (manager, python) = (manager(folder), interpreter(folder));
    let pytest = if manager.is_empty() { "python3 -m pytest".to_owned() } else { format!("{manager}pytest") };
    // A recipe knows the settings and the options that the tests need. It does not know of uv or Poetry.
    let own = |guess| recipes::that_only_tests(folder).filter(|_| manager.is_empty()).unwrap_or(guess);
    let test = tests(folder, &python, pytest).map(own).map(|run| Check::new(Kind::Test, run));

    let sets_up = |folder: &Folder, tool: &str, own_settings: &[&str]| {
        let is_named = MANIFESTS.iter().filter_map(|name| folder.read(name)).any(|text| has_word(&text, tool))
            || (folder.path.is_empty() && folder.repository.automation_mentions(tool));
        (is_named || folder.has_any(own_settings)) && has_own_code(folder)
    };
    // The tool of a project above also checks this one.
    let uses = |tool: &str, own_settings: &[&str]| {
        sets_up(folder, tool, own_settings)
            && !folder.upwards().skip(1).any(|above| sets_up(&above, tool, own_settings))
    };
    let names_its_files = ["pyproject.toml", "mypy.ini", ".mypy.ini", "setup.cfg"].iter().any(|name| {
        let settings = folder.read(name).unwrap_or_default();
        let section = settings.split_once("mypy]").map_or("", |(_, rest)| rest.split("\n[").next().unwrap_or(rest));
        section.lines().any(|line| ["files", "packages", "modules"].iter().any(|key| line.starts_with(key)))
    });
    let tools = [
        // The project's settings may tell ruff to fix what it finds.
        (Kind::Lint, "ruff check --no-fix --no-fix-only", uses("ruff", &["ruff.toml", ".ruff.toml"])),
        (Kind::Lint, "flake8", uses("flake8", &[".flake8"])),
        (Kind::Types, if names_its_files { "mypy" } else { "mypy ." }, uses("mypy", &["mypy.ini", ".mypy.ini"])),
        (Kind::Types, "pyright", uses("pyright", &["pyrightconfig.json"])),
    ];
    let used = tools.into_iter().filter(|(.., is_used)| *is_used);
    test.into_iter().chain(used.map(|(kind, run, _)| Check::new(kind, format!("{manager}{run}")))).collect()
}

fn tests(folder: &Folder, python: &str, pytest: String) -> Option<String> {
    let configured = MANIFESTS.iter().any(|name| folder.mentions(name, "pytest"))
        || folder.has_any(&["pytest.ini", "conftest.py", "tests/conftest.py"]);
    let tests = test_files(folder);
    let Some(first) = tests.first() else {
        // The tests are still to come, unless they are those of the projects inside this one.
        let has_inner_tests = folder.files().any(|file| file.contains("test_") && file.ends_with(".py"));
        return (configured && is_project(folder) && !has_inner_tests).then_some(pytest);
    };
    // unittest would pass over plain test functions in silence.
    let needs_pytest = |file: &&str| {
        folder
            .read(file)
            .is_none_or(|text| !text.contains("TestCase") || text.contains("\ndef test_") || text.contains("pytest"))
    };
    let top = first.split_once('/').map(|(top, _)| top);
    Some(if !configured && folder.has("manage.py") {
        format!("{python} manage.py test")
    } else if configured || tests.iter().any(|file| file.ends_with("_test.py") || needs_pytest(file)) {
        pytest
    } else if top.is_some_and(|top| !folder.has(&format!("{top}/__init__.py"))) {
        format!("{python} -m unittest discover -s {}", quote(parent(first)))
    } else {
        format!("{python} -m unittest")
    })
}
