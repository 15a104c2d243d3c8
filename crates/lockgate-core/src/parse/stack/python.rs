//! pytest, unittest and Django, under uv, poetry or neither.

use super::{Check, Folder, parent, quote};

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
        let name = file.rsplit('/').next().unwrap_or(file);
        if !(name.ends_with("_test.py") || name == "tests.py" || (name.starts_with("test_") && name.ends_with(".py"))) {
            return false;
        }
        let path = folder.join(file);
        let mut between =
            Folder { path: parent(&path), ..*folder }.upwards().take_while(|inner| inner.path != folder.path);
        let foreign = |name: &str| {
            name.starts_with('.') || (super::NOT_PARTS.contains(&name) && !matches!(name, "test" | "tests"))
        };
        !file.split('/').any(foreign) && !between.any(|inner| is_project(&inner) && super::is_part(inner.path))
    };
    if folder.path.is_empty() || is_project(folder) {
        folder.files().filter(is_own).take(SAMPLE).collect()
    } else {
        Vec::new()
    }
}

pub fn checks(folder: &Folder) -> Vec<Check> {
    let tests = test_files(folder);
    let Some(first) = tests.first() else { return Vec::new() };
    let locked_by = |lock: &str| folder.upwards().any(|above| above.has(lock));
    let manager = if locked_by("uv.lock") || folder.mentions("pyproject.toml", "[tool.uv") {
        Some("uv")
    } else {
        (locked_by("poetry.lock") || folder.mentions("pyproject.toml", "[tool.poetry")).then_some("poetry")
    };
    let python = match manager {
        Some(manager) => format!("{manager} run python"),
        None if (folder.repository.read)(&folder.join(".venv/pyvenv.cfg")).is_some() => ".venv/bin/python".into(),
        None => "python3".into(),
    };
    let configured = MANIFESTS.iter().any(|name| folder.mentions(name, "pytest"))
        || ["pytest.ini", "conftest.py", "tests/conftest.py"].iter().any(|name| folder.has(name));
    // unittest would pass over plain test functions in silence.
    let needs_pytest = |file: &&str| {
        folder
            .read(file)
            .is_none_or(|text| !text.contains("TestCase") || text.contains("\ndef test_") || text.contains("pytest"))
    };
    let top = first.split_once('/').map(|(top, _)| top);
    Check::test(if !configured && folder.has("manage.py") {
        format!("{python} manage.py test")
    } else if configured || tests.iter().any(|file| file.ends_with("_test.py") || needs_pytest(file)) {
        manager.map_or(format!("{python} -m pytest"), |manager| format!("{manager} run pytest"))
    } else if top.is_some_and(|top| !folder.has(&format!("{top}/__init__.py"))) {
        format!("{python} -m unittest discover -s {}", quote(parent(first)))
    } else {
        format!("{python} -m unittest")
    })
}
