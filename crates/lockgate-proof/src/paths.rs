//! What a path says about a file's part in the project.

use lockgate_syntax::Language;

const NOT_PRODUCT_FOLDERS: &[&str] = &[
    "__generated__",
    "_vendor",
    "alembic",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "dist",
    "doc",
    "docs",
    "examples",
    "fuzz",
    "migrate",
    "migrations",
    "node_modules",
    "scripts",
    "third_party",
    "vendor",
];
const TEST_FOLDERS: &[&str] = &["e2e", "fixtures", "mocks", "snapshots", "spec", "specs", "test", "testdata", "tests"];
/// What builds the project or runs its tests. A scenario keeps today's, since the tests cannot start without them.
const SETUP_NAMES: &[&str] = &[
    "Cargo.toml",
    "Dockerfile",
    "Makefile",
    "Pipfile",
    "build.rs",
    "go.mod",
    "go.sum",
    "lockgate.toml",
    "manage.py",
    "noxfile.py",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "pytest.ini",
    "setup.cfg",
    "setup.py",
    "tox.ini",
];
const SETUP_ENDINGS: &[&str] =
    &[".lock", "-lock.json", "-lock.yaml", ".gradle", ".gradle.kts", ".d.ts", ".pyi", ".min.js", ".pb.go", "_pb2.py"];
const OTHER_CODE: &[&str] =
    &["c", "cc", "cpp", "dart", "ex", "h", "hpp", "lua", "m", "scala", "svelte", "swift", "vue", "zig"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Product code.
    Code,
    /// Any other file that the product may read: a template, a table, a query, a setting.
    Data,
    /// A test, or something that only tests use.
    Test,
    /// Docs, examples, scripts, migrations, generated code and the project's set-up.
    Other,
}

pub fn role(path: &str) -> Role {
    let name = name(path);
    let is_setup = SETUP_NAMES.contains(&name)
        || SETUP_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || ["requirements", "tsconfig", "LICENSE", "CHANGE", "README"].iter().any(|start| name.starts_with(start))
        || (name.contains(".config.") && !folders(path).any(|folder| folder == "src"))
        || path.split('/').any(|part| part.starts_with('.'));
    // Under `src/main`, folders are Java's packages, which may have any name.
    let outer = path.split_once("src/main/").map_or(path, |(outer, _)| outer);
    if is_setup {
        Role::Other
    } else if names_a_test(path) || folders(outer).any(is_test_folder) {
        Role::Test
    } else if is_prose(path) || is_beside_the_product(outer) {
        Role::Other
    } else if Language::of(path).is_some() || OTHER_CODE.contains(&extension(path)) {
        Role::Code
    } else {
        Role::Data
    }
}

pub fn is_prose(path: &str) -> bool {
    ["md", "mdx", "rst", "adoc"].contains(&extension(path))
}

/// Whether the file's own name makes it a test.
fn names_a_test(path: &str) -> bool {
    let name = name(path);
    let stem = name.split('.').next().unwrap_or(name);
    ["test", "tests", "conftest"].contains(&stem)
        || (stem.starts_with("test_") && name.ends_with(".py"))
        || ["_test", "_tests", "_spec"].iter().any(|end| stem.ends_with(end))
        || [".test.", ".spec.", ".test-d."].iter().any(|middle| name.contains(middle))
}

fn is_test_folder(folder: &str) -> bool {
    TEST_FOLDERS.contains(&folder.trim_matches('_')) || folder.ends_with("Test") || folder.ends_with(".Tests")
}

/// `docs/conf.py` is no product code, but `src/docs/routes.py` is.
fn is_beside_the_product(path: &str) -> bool {
    let mut outer = folders(path).take_while(|folder| *folder != "src");
    outer.any(|folder| NOT_PRODUCT_FOLDERS.contains(&folder)) || folders(path).any(|folder| folder == "migrations")
}

/// The folders of `path`, the outermost first.
fn folders(path: &str) -> impl Iterator<Item = &str> {
    folder(path).split('/')
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Empty for a file at the root.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn stem(path: &str) -> &str {
    name(path).rsplit_once('.').map_or(name(path), |(stem, _)| stem)
}

fn extension(path: &str) -> &str {
    name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// `path` as it is written from inside `folder`, if it is in there.
pub fn within<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// `relative` as seen from `folder`, with `.` and `..` worked out.
pub fn join(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_has_its_part() {
        for (expected, paths) in [
            (
                Role::Code,
                "shop/app.py src/docs/routes.ts src/app.config.ts src/main/java/spec/A.java lib/a.c src/test_run.rs",
            ),
            (Role::Data, "shop/mail.html queries/total.sql settings.yaml"),
            (Role::Test, "tests/data.json a_test.go web/__tests__/a.ts a.spec.ts conftest.py src/test/java/A.java"),
            (Role::Other, "README.md docs/conf.py shop/migrations/0002.py vite.config.ts .github/ci.yml Cargo.lock"),
        ] {
            paths.split(' ').for_each(|path| assert_eq!(role(path), expected, "{path}"));
        }
    }
}
