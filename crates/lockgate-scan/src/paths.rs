//! What a path says about its file.

use lockgate_syntax::Language;

use crate::dialect::Dialect;

const VENDORED: &[&str] = &[
    "node_modules",
    "vendor",
    "vendored",
    "_vendor",
    "third_party",
    "third-party",
    "bower_components",
    "site-packages",
    ".venv",
    ".yarn",
    "Pods",
    "dist",
    "__pycache__",
    "__generated__",
    ".next",
];
const BINARY: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "webp", "avif", "ico", "icns", "bmp", "tiff", "psd", "svg", "pdf", "zip", "gz", "tgz",
    "bz2", "xz", "zst", "7z", "tar", "jar", "war", "whl", "class", "pyc", "o", "a", "so", "dylib", "dll", "exe",
    "wasm", "bin", "woff", "woff2", "ttf", "otf", "eot", "mp3", "mp4", "mov", "wav", "ogg", "webm", "db", "sqlite",
    "parquet", "onnx", "npy", "docx", "xlsx", "pptx", "lockb",
];
const GENERATED: &[&str] = &[
    ".lock",
    "-lock.json",
    "-lock.yaml",
    ".lock.json",
    "go.sum",
    ".min.js",
    ".min.css",
    ".map",
    ".pb.go",
    "_pb2.py",
    "_pb2_grpc.py",
    ".g.cs",
    ".Designer.cs",
    ".gen.go",
    ".gen.ts",
    ".generated.ts",
];

/// Whether the scan has any use for the file at `path`. It has none for binary, generated and vendored files.
pub fn wants(path: &str) -> bool {
    !folders(path).any(|folder| VENDORED.contains(&folder))
        && !BINARY.iter().any(|binary| binary.eq_ignore_ascii_case(extension(path)))
        && !GENERATED.iter().any(|suffix| path.ends_with(suffix))
}

pub fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The name up to its first dot.
pub fn stem(path: &str) -> &str {
    name(path).split('.').next().unwrap_or_default()
}

pub fn extension(path: &str) -> &str {
    name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit('/').skip(1)
}

fn in_test_folder(path: &str) -> bool {
    folders(path).any(|folder| {
        let mut words = folder.split(['.', '-', '_']);
        let word =
            |word: &str| ["test", "tests", "spec", "specs", "e2e"].iter().any(|it| it.eq_ignore_ascii_case(word));
        folder.ends_with("Test") || folder.ends_with("Tests") || words.any(word)
    })
}

/// Whether the file is there for the sake of tests.
pub fn is_test_support(path: &str) -> bool {
    let named = |dialect: &Dialect| match dialect.test_files {
        [] => ["_test", "tests", "Test", "Tests"].iter().any(|end| stem(path).ends_with(end)),
        _ => dialect.collects_name(path),
    };
    in_test_folder(path)
        || is_fixture(path)
        || matches!(name(path), "conftest.py" | "setupTests.js" | "setupTests.ts")
        || ["jest.setup.", "vitest.setup."].iter().any(|start| name(path).starts_with(start))
        || folders(path).any(|folder| matches!(folder, "testutil" | "testutils" | "testhelpers"))
        || stem(path).ends_with("TestCase")
        || Language::of(path).map(Dialect::of).is_some_and(named)
}

/// Whether the file is data for tests, and no test itself.
pub fn is_fixture(path: &str) -> bool {
    let names = ["fixture", "fixtures", "testdata", "test-data", "test_data", "mocks", "snapshots", "cassettes"];
    folders(path).any(|folder| names.iter().any(|name| name.eq_ignore_ascii_case(folder.trim_matches('_'))))
}

pub fn is_snapshot(path: &str) -> bool {
    matches!(extension(path), "snap" | "golden" | "ambr") || path.contains(".approved.") || path.contains(".verified.")
}

pub fn is_prose(path: &str) -> bool {
    matches!(extension(path), "md" | "mdx" | "rst" | "txt" | "adoc")
}

/// Whether the file sets up a tool or CI, wherever it stands and whatever its name says of tests.
pub fn is_config(path: &str) -> bool {
    let name = name(path);
    let starts =
        ["Dockerfile", "docker-compose", "compose.", "tsconfig", "requirements", "package.json", "Makefile", "phpunit"];
    path.split('/').any(|part| part.starts_with('.'))
        || name.contains(".config.")
        || starts.iter().any(|start| name.starts_with(start))
        || (!is_fixture(path)
            && matches!(extension(path), "ini" | "cfg" | "conf" | "toml" | "csproj" | "gradle" | "kts"))
}

/// Whether the file declares a package and its dependencies.
pub fn is_manifest(path: &str) -> bool {
    let names = ["package.json", "Cargo.toml", "go.mod", "pyproject.toml", "pom.xml", "composer.json", "Gemfile"];
    names.contains(&name(path)) || name(path).starts_with("build.gradle")
}
