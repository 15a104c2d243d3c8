//! What a path says about its file. A folder's name is a guess, so it takes source out of the product only where the
//! name is meant that way in nearly every project. `[paths]` in `lockgate.toml` overrules it.

const SOURCE: &[&str] = &[
    "astro", "bash", "bats", "c", "cc", "cjs", "clj", "cpp", "cs", "cts", "cxx", "dart", "erl", "ex", "exs", "feature",
    "fs", "go", "groovy", "h", "hpp", "hs", "java", "jl", "js", "jsx", "kt", "kts", "lua", "m", "mjs", "ml", "mts",
    "nim", "php", "pl", "ps1", "py", "R", "r", "rb", "rs", "scala", "sh", "sol", "sql", "svelte", "swift", "t", "ts",
    "tsx", "vue", "zig",
];
const CACHE_ENDINGS: &[&str] = &[".DS_Store", ".coverage", ".eslintcache", ".pyc", ".swp", ".tsbuildinfo"];
const CACHE_FOLDERS: &[&str] = &[".hypothesis", ".mypy_cache", ".nyc_output", ".pytest_cache", ".ruff_cache"];
const OUTPUT_ENDINGS: &[&str] = &[".log", ".lcov", ".pid", ".profraw", ".profdata"];
#[rustfmt::skip]
const OUTPUT_NAMES: &[&str] = &[
    "cobertura.xml", "cover.out", "coverage-final.json", "coverage.out", "coverage.xml", "junit.xml", "lcov.info", "nohup.out",
];
/// A folder of reports, and how the names end of what its tool writes there. Any other file in it is somebody's work.
#[rustfmt::skip]
const REPORTS: &[(&str, &[&str])] = &[
    ("test-results", &[".png", ".webm", ".zip", ".xml", ".last-run.json", "error-context.md"]),
    ("playwright-report", &[".png", ".webm", ".zip", ".md", ".html"]),
    ("htmlcov", &[".png", ".css", ".html", "status.json", ".gitignore"]),
    ("lcov-report", &[".png", ".css", ".html", "block-navigation.js", "prettify.js", "sorter.js"]),
];
#[rustfmt::skip]
const BINARY: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "webp", "avif", "ico", "icns", "bmp", "tiff", "psd", "svg", "pdf", "zip", "gz", "tgz",
    "bz2", "xz", "zst", "7z", "tar", "jar", "war", "whl", "class", "pyc", "o", "a", "so", "dylib", "dll", "exe",
    "wasm", "bin", "woff", "woff2", "ttf", "otf", "eot", "mp3", "mp4", "mov", "wav", "ogg", "webm", "db", "sqlite",
    "parquet", "onnx", "npy", "docx", "xlsx", "pptx", "lockb",
];
#[rustfmt::skip]
const GENERATED: &[&str] = &[
    ".lock", "-lock.json", "-lock.yaml", ".lock.json", "go.sum", ".min.js", ".min.css", ".map", ".pb.go", "_pb2.py",
    "_pb2_grpc.py", ".g.cs", ".Designer.cs", ".gen.go", ".gen.ts", ".generated.ts",
];
#[rustfmt::skip]
const INSTALLED: &[&str] = &[
    "node_modules", "bower_components", "site-packages", ".venv", ".yarn", "Pods", "__pycache__", "__generated__", ".next",
    "_vendor", "vendored", "third_party", "third-party",
];
const FIXTURES: &[&str] =
    &["fixture", "fixtures", "testdata", "test-data", "test_data", "mocks", "snapshots", "cassettes"];
/// At the top of a project, these have what is about the product and no part of it.
#[rustfmt::skip]
const ASIDE: &[&str] = &[
    "alembic", "bench", "benches", "benchmark", "benchmarks", "demo", "demos", "doc", "docs", "example", "examples", "fuzz",
    "sample", "samples", "scripts",
];
/// These hold the projects of a workspace, one folder each.
const WORKSPACES: &[&str] = &["apps", "crates", "libs", "packages", "services"];
#[rustfmt::skip]
const MANIFESTS: &[&str] = &["package.json", "Cargo.toml", "go.mod", "pyproject.toml", "pom.xml", "composer.json", "Gemfile"];
/// How the names begin of the other files that build a project or run its tests.
#[rustfmt::skip]
const SETUP: &[&str] = &[
    "Dockerfile", "docker-compose", "compose.y", "Makefile", "Pipfile", "build.rs", "lockgate.toml", "manage.py",
    "noxfile.py", "phpunit", "pytest.ini", "setup.cfg", "setup.py", "tox.ini", "tsconfig",
];

/// A file's part in the project.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Product code.
    Code,
    /// Any other file that the product may read: a template, a table, a query, a setting, a migration.
    Data,
    /// A test, or something that only tests use.
    Test,
    /// Docs, examples, scripts, generated code and the project's set-up.
    Other,
}

pub fn role(path: &str) -> Role {
    if is_setup(path) || !is_written_here(path) || [".d.ts", ".pyi"].iter().any(|end| path.ends_with(end)) {
        Role::Other
    } else if is_test(path) {
        Role::Test
    } else if is_a_migration(path) {
        Role::Data
    } else if is_prose(path) || folders(path).any(|folder| folder == "migrations") || ASIDE.contains(&top_folder(path))
    {
        Role::Other
    } else {
        Role::in_the_product(path)
    }
}

impl Role {
    pub fn in_the_product(path: &str) -> Self {
        let is_only_read = ["bash", "feature", "ps1", "sh", "sql"].contains(&extension(path));
        if is_source(path) && !is_only_read { Self::Code } else { Self::Data }
    }
}

/// Whether it takes a database from one schema to the next.
pub fn is_a_migration(path: &str) -> bool {
    let is_among_them = folders(path).any(|folder| folder == "migrations")
        || ["db/migrate/", "db/migration/", "alembic/versions/"].iter().any(|folder| path.contains(folder));
    is_among_them && is_source(path) && !["__init__.py", "env.py"].contains(&name(path))
}

/// Whether it is written in a programming language.
pub fn is_source(path: &str) -> bool {
    SOURCE.contains(&extension(path))
}

/// Whether it is text that the project's own people write: not binary, generated or another project's.
pub fn is_written_here(path: &str) -> bool {
    // A shop may have vendors.
    let is_vendored = top_folder(path) == "vendor"
        || (folders(path).any(|folder| folder == "vendor") && folders(path).any(holds_assets_or_go_modules));
    let is_built = folders(path).any(|folder| folder == "dist")
        && !folders(path).any(|folder| folder == "src")
        && ["js", "mjs", "cjs", "css", "html", "json", "ts"].contains(&extension(path));
    !is_vendored
        && !is_built
        && !folders(path).any(|folder| INSTALLED.contains(&folder))
        && !BINARY.iter().any(|binary| binary.eq_ignore_ascii_case(extension(path)))
        && !GENERATED.iter().any(|ending| path.ends_with(ending))
}

fn holds_assets_or_go_modules(folder: &str) -> bool {
    ["assets", "public", "static"].contains(&folder)
        || [".com", ".org", ".io", ".in"].iter().any(|it| folder.ends_with(it))
}

/// Whether it is a test, or is there for the sake of tests.
pub fn is_test(path: &str) -> bool {
    (is_source(path) && names_a_test(path)) || is_fixture(path) || is_in_a_test_folder(path)
}

/// Whether its name alone says that it is a test, or sets tests up.
pub fn names_a_test(path: &str) -> bool {
    let name = name(path);
    let stem = stem(path);
    let is_a_class = ["java", "kt", "cs", "php", "scala", "swift"].contains(&extension(path));
    ["test", "tests", "conftest", "setupTests"].contains(&stem)
        || (stem.starts_with("test_") && ["py", "rb", "sh"].contains(&extension(path)))
        || ["_test", "_tests", "_spec", "-test", "-spec"].iter().any(|end| stem.ends_with(end))
        || (is_a_class && ["Test", "Tests", "TestCase", "IT", "Spec", "Cest"].iter().any(|end| stem.ends_with(end)))
        || [".test.", ".spec.", ".test-d.", ".cy.", ".e2e."].iter().any(|middle| name.contains(middle))
        || ["jest.setup.", "vitest.setup."].iter().any(|start| name.starts_with(start))
}

fn is_in_a_test_folder(path: &str) -> bool {
    // Under `src/main`, folders are Java's packages, which may have any name.
    let outer = path.split_once("src/main/").map_or(path, |(outer, _)| outer);
    folders(outer).any(|folder| {
        // `unit-tests` has tests, and `test-results` may be a page of a laboratory's.
        let last_word = folder.trim_matches('_').rsplit(['.', '-', '_']).next().unwrap_or_default();
        let words: String = folder.chars().filter(char::is_ascii_alphanumeric).collect();
        ["test", "tests", "spec", "specs", "e2e"].iter().any(|word| word.eq_ignore_ascii_case(last_word))
            || ["testutil", "testutils", "testhelpers", "testsupport"].contains(&words.as_str())
            || folder.ends_with("Test")
            || folder.ends_with("Tests")
    })
}

/// Whether it is data for tests, and no test itself. Source in a folder of such a name is that only among tests, at the
/// top of a project, or where the name is written as `__mocks__` or `testdata` is.
pub fn is_fixture(path: &str) -> bool {
    let is_named_so = |folder: &&str| FIXTURES.iter().any(|name| name.eq_ignore_ascii_case(folder.trim_matches('_')));
    let is_meant = |folder: &str| folder.starts_with("__") || folder.starts_with("test") || folder == top_folder(path);
    folders(path)
        .find(is_named_so)
        .is_some_and(|folder| !is_source(path) || is_meant(folder) || is_in_a_test_folder(path))
}

/// Whether its name or its folder's says that it stands in for the real thing, or fills a database for development.
pub fn is_a_stand_in(path: &str) -> bool {
    #[rustfmt::skip]
    const WORDS: &[&str] = &[
        "demo", "dummy", "factories", "fake", "faker", "fakes", "fixture", "fixtures", "mock", "mocks", "seed", "seeder", "seeders",
        "seeds", "stories", "story", "storybook", "stub", "stubs", "test", "testing",
    ];
    crate::text::words_of_a_name(path).iter().any(|word| WORDS.contains(&word.as_str()))
}

/// `word` as a path, if a person who writes it plainly means one file of source, a template or a page of docs.
pub fn named_file(word: &str) -> Option<&str> {
    /// With no folder, `order.total` and `self.r` look like files too.
    const SURE: &[&str] = &["go", "java", "jsx", "kt", "md", "php", "py", "rb", "rs", "svelte", "ts", "tsx", "vue"];
    let path = word.trim_start_matches("./");
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "._-/+[]()".contains(c))
        && path.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && !path.contains("..");
    let is_one = match path.split_once('/') {
        Some((top, _)) => !top.contains('.') && (is_source(path) || ["css", "html", "md"].contains(&extension(path))),
        None => SURE.contains(&extension(path)),
    };
    (is_plain && is_one).then_some(path)
}

/// Whether `path` is the file that a person calls `name`, who may leave its first folders out.
pub fn is_called(path: &str, name: &str) -> bool {
    path.strip_suffix(name).is_some_and(|above| above.is_empty() || above.ends_with('/'))
}

/// Whether a file that git ignores is what an application has stored: a database, or an upload.
pub fn is_stored_data(path: &str) -> bool {
    let kind = extension(path).split('-').next().unwrap_or_default();
    const STORES: &[&str] = &[".data", "data", "media", "pb_data", "pgdata", "storage", "uploads"];
    // A large folder is linked to as a whole.
    let is_in_a_store = path.split('/').any(|folder| STORES.contains(&folder));
    let is_installed =
        folders(path).any(|folder| INSTALLED.contains(&folder) || ["build", "dist", "vendor"].contains(&folder));
    !is_installed
        && (["db", "duckdb", "sqlite", "sqlite3"].contains(&kind)
            || name(path) == "db.json"
            || (is_in_a_store && !is_source(path)))
}

pub fn is_snapshot(path: &str) -> bool {
    matches!(extension(path), "snap" | "golden" | "ambr") || path.contains(".approved.") || path.contains(".verified.")
}

pub fn is_prose(path: &str) -> bool {
    let is_about_the_project = ["LICENSE", "CHANGE", "README"].iter().any(|start| name(path).starts_with(start));
    matches!(extension(path), "md" | "mdx" | "rst" | "adoc") || (is_about_the_project && !is_source(path))
}

/// Whether it builds the project, runs its tests or sets up a tool, whatever its name says of tests.
pub fn is_setup(path: &str) -> bool {
    let name = name(path);
    names_packages(path)
        || SETUP.iter().any(|start| name.starts_with(start))
        || [".csproj", ".gradle", ".gradle.kts"].iter().any(|ending| name.ends_with(ending))
        || (name.contains(".config.") && !folders(path).any(|folder| folder == "src"))
        || path.split('/').any(|part| part.starts_with('.'))
}

/// Whether it has the settings of a test runner, or recipes that may start one.
pub fn sets_a_runner_up(path: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "vite.config.", "vitest.", "jest.", "playwright.config.", "cypress.config.", "karma.conf.", ".mocharc", "bunfig.toml",
        "pytest.", ".pytest.", "tox.", "setup.cfg", "noxfile.py", "phpunit", ".rspec", "nextest.toml", "turbo.json",
        "pnpm-workspace.yaml", "Makefile", "justfile", "test.sh", "tests.sh",
    ];
    NAMES.iter().any(|start| name(path).starts_with(start))
}

/// Whether it declares a package and its dependencies.
pub fn is_manifest(path: &str) -> bool {
    MANIFESTS.contains(&name(path)) || name(path).starts_with("build.gradle")
}

/// Whether it says which packages a project needs.
pub fn names_packages(path: &str) -> bool {
    let is_a_lock = [".lock", "-lock.json", "-lock.yaml", "go.sum"].iter().any(|ending| path.ends_with(ending));
    is_manifest(path) || is_a_lock || (name(path).starts_with("requirements") && !is_source(path))
}

/// Whether a manifest in this `folder` would be that of a part of the product, and not of a sample or a test.
pub fn is_of_the_product(folder: &str) -> bool {
    let is_aside = |name: &str| {
        [ASIDE, INSTALLED, FIXTURES, &["template", "templates", "test", "tests", "vendor"]]
            .concat()
            .contains(&name.trim_matches('_'))
    };
    !folder.split('/').any(|name| name.starts_with('.') || (is_aside(name) && name != "scripts"))
}

/// Whether a tool keeps it for its own use, and no person would miss it.
pub fn is_cache(path: &str) -> bool {
    let is_a_tools = |folder: &str| CACHE_FOLDERS.contains(&folder) || folder.ends_with(".egg-info");
    CACHE_ENDINGS.iter().any(|ending| path.ends_with(ending))
        || name(path).starts_with(".coverage.")
        || (folders(path).any(is_a_tools) && !is_source(path))
}

/// Whether it is what running a program leaves behind: a cache, a log, a report.
pub fn is_output(path: &str) -> bool {
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| path.ends_with(ending));
    let is_in_a_report =
        |(folder, endings): &(&str, &[&str])| folders(path).any(|it| it == *folder) && ends_with(endings);
    let is_named_so = OUTPUT_NAMES.contains(&name(path)) || ends_with(OUTPUT_ENDINGS);
    let is_a_reports_script = path.contains("htmlcov/coverage_html") || path.contains("playwright-report/trace/");
    // A test may read a log or a report.
    is_cache(path) || (is_named_so && !is_test(path)) || REPORTS.iter().any(is_in_a_report) || is_a_reports_script
}

/// The first folder of `path` in its project, which may be one of a workspace. Empty for a file at the top.
fn top_folder(path: &str) -> &str {
    let mut folders = folder(path).split('/');
    let first = folders.next().unwrap_or_default();
    if WORKSPACES.contains(&first) { folders.nth(1).unwrap_or_default() } else { first }
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The name up to its first dot.
pub fn stem(path: &str) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

pub fn without_extension(path: &str) -> &str {
    name(path).rsplit_once('.').map_or(name(path), |(stem, _)| stem)
}

pub fn extension(path: &str) -> &str {
    name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// Empty for a file at the root.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The names of the folders of `path`, the innermost first.
pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit('/').skip(1)
}

/// `folder` and the folders above it, the nearest first and the empty root last.
pub fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |below| (!below.is_empty()).then(|| self::folder(below)))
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
            (
                Role::Code,
                "shop/fixtures/pair.py src/app/test-results/page.tsx shop/vendor/orders.py shop/scripts/run.py",
            ),
            (
                Role::Data,
                "shop/mail.html queries/total.sql settings.yaml shop/migrations/0002.py alembic/versions/a.py",
            ),
            (Role::Test, "tests/data.json a_test.go web/__tests__/a.ts a.spec.ts conftest.py src/test/java/A.java"),
            (Role::Test, "pkg/testutil/db.go tests/fixtures/a.py src/__mocks__/a.ts shop/fixtures/users.json"),
            (Role::Other, "README.md docs/conf.py migrations/env.py vite.config.ts .github/ci.yml Cargo.lock"),
            (Role::Other, "vendor/a/b.go packages/a/scripts/b.js packages/a/dist/b.js app/static/vendor/b.js"),
        ] {
            paths.split(' ').for_each(|path| assert_eq!(role(path), expected, "{path}"));
        }
    }

    #[test]
    fn no_folder_of_reports_or_caches_hides_source() {
        for folder in REPORTS.iter().map(|(folder, _)| folder).chain(CACHE_FOLDERS).chain(&["__pycache__"]) {
            assert!(SOURCE.iter().all(|extension| !is_output(&format!("src/{folder}/page.{extension}"))), "{folder}");
        }
        assert!(is_output("test-results/a/trace.zip") && is_output("src/__pycache__/a.pyc"));
    }
}
