//! What a path alone says about a file.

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
const TEST_FOLDERS: &[&str] = &["__tests__", "e2e", "fixtures", "spec", "specs", "test", "testdata", "tests"];

/// Whether it is written in a programming language.
pub fn is_source(path: &str) -> bool {
    name(path).rsplit_once('.').is_some_and(|(_, extension)| SOURCE.contains(&extension))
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

/// Whether it says which packages a project needs.
pub fn names_packages(path: &str) -> bool {
    const NAMES: &[&str] = &["package.json", "pyproject.toml", "Cargo.toml", "go.mod", "composer.json", "Gemfile"];
    let name = name(path);
    NAMES.contains(&name)
        || name.starts_with("requirements")
        || [".lock", "-lock.json", "-lock.yaml"].iter().any(|it| name.ends_with(it))
}

/// Whether it is a test, or lies among tests.
pub fn is_test(path: &str) -> bool {
    let stem = name(path).split('.').next().unwrap_or_default();
    folders(path).any(|folder| TEST_FOLDERS.contains(&folder))
        || stem.starts_with("test_")
        || ["test", "tests", "conftest"].contains(&stem)
        || ["_test", "_tests", "_spec", "Test", "Tests"].iter().any(|ending| stem.ends_with(ending))
        || [".test.", ".spec."].iter().any(|middle| name(path).contains(middle))
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit('/').skip(1)
}
