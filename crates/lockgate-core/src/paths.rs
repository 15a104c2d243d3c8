//! What a path alone says about a file.

const SOURCE: &[&str] = &[
    "astro", "bash", "bats", "c", "cc", "cjs", "clj", "cpp", "cs", "cts", "cxx", "dart", "erl", "ex", "exs", "feature",
    "fs", "go", "groovy", "h", "hpp", "hs", "java", "jl", "js", "jsx", "kt", "kts", "lua", "m", "mjs", "ml", "mts",
    "nim", "php", "pl", "ps1", "py", "R", "r", "rb", "rs", "scala", "sh", "sol", "sql", "svelte", "swift", "t", "ts",
    "tsx", "vue", "zig",
];
const OUTPUT_ENDINGS: &[&str] = &[".log", ".lcov", ".pid", ".profraw", ".profdata", ".pyc", ".swp", ".tsbuildinfo"];
const OUTPUT_NAMES: &[&str] = &[
    ".DS_Store",
    ".coverage",
    ".eslintcache",
    "cobertura.xml",
    "cover.out",
    "coverage-final.json",
    "coverage.out",
    "coverage.xml",
    "junit.xml",
    "lcov.info",
    "nohup.out",
];
const OUTPUT_FOLDERS: &[&str] = &[
    ".hypothesis",
    ".mypy_cache",
    ".nyc_output",
    ".pytest_cache",
    ".ruff_cache",
    "__pycache__",
    "htmlcov",
    "lcov-report",
    "playwright-report",
    "test-results",
];
const TEST_FOLDERS: &[&str] = &["__tests__", "e2e", "fixtures", "spec", "specs", "test", "testdata", "tests"];

/// Whether it is written in a programming language.
pub fn is_source(path: &str) -> bool {
    name(path).rsplit_once('.').is_some_and(|(_, extension)| SOURCE.contains(&extension))
}

/// Whether it is what running a program leaves behind: a log, a cache, a coverage report.
pub fn is_output(path: &str) -> bool {
    let name = name(path);
    let is_named_so = OUTPUT_NAMES.contains(&name)
        || name.starts_with(".coverage.")
        || OUTPUT_ENDINGS.iter().any(|ending| name.ends_with(ending));
    // A test may read a log.
    let is_fixture = name.ends_with(".log") && is_test(path);
    (is_named_so && !is_fixture) || folders(path).any(|folder| OUTPUT_FOLDERS.contains(&folder))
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
