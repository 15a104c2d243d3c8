//! The first byte picks a file's name. The rest is the file before and after a change, with a zero byte between.
#![no_main]

use lockgate_core::text;
use lockgate_scan::{Context, FileChange};

const PATHS: [&str; 14] = [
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
];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [path, bytes @ ..] = data else { return };
    let mut sides = bytes.splitn(2, |byte| *byte == 0).map(text::decode);
    let path = PATHS[usize::from(*path) % PATHS.len()].into();
    let changes = [FileChange { path, before: sides.next(), after: sides.next() }];
    let check_commands = &["sh check.sh".into(), "make test".into(), "npm test".into()];
    lockgate_scan::scan(&changes, &Context { check_commands, ..Context::new(&Default::default()) });
    lockgate_scan::touches_a_test(&changes);
});
