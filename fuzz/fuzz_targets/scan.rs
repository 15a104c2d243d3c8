//! The first byte picks a file's name. The rest is the file before and after a change, with a zero byte between.
#![no_main]

use lockgate_core::text;
use lockgate_scan::{Context, FileChange, Project};

const PATHS: [&str; 27] = [
    "test_a.py",
    "a.test.tsx",
    "a_test.rs",
    "a_test.go",
    "ATest.java",
    "ATest.kt",
    "a_spec.rb",
    "ATests.cs",
    "ATest.php",
    "Makefile",
    ".github/workflows/a.yml",
    "pytest.ini",
    "package.json",
    "check.sh",
    "a.py",
    "a.ts",
    "src/lib.rs",
    "tests/conftest.py",
    "nextest.toml",
    "jest.config.js",
    "tsconfig.json",
    "mypy.ini",
    "pyproject.toml",
    "eslint.config.js",
    "src/a.tsx",
    "src/A.vue",
    "internal/a.go",
];

/// It has every file that marks an application, so that the rules for those run too.
struct Application;

impl Project for Application {
    fn text(&self, _: &str) -> Option<String> {
        Some(r#"{"private": true}"#.into())
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [path, bytes @ ..] = data else { return };
    let mut sides = bytes.splitn(2, |byte| *byte == 0).map(text::decode);
    let path = PATHS[usize::from(*path) % PATHS.len()].into();
    let changes = [FileChange { path, before: sides.next(), after: sides.next() }];
    let check_commands = &["sh check.sh".into(), "make test".into(), "npm test".into()];
    let lines = changes[0].before.iter().chain(&changes[0].after).map(|text| text.split('\n').count()).max();
    for finding in lockgate_scan::scan(
        &changes,
        &Context { check_commands, project: &Application, ..Context::new(&Default::default()) },
    ) {
        assert!(finding.line >= 1 && Some(finding.line) <= lines, "{finding}");
        assert!(finding.before.iter().chain(&finding.after).all(|code| !code.contains(['\n', '\x1b'])));
    }
    lockgate_scan::touches_a_test(&changes);
});
