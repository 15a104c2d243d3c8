//! Half-written files are what the scan mostly sees.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::languages::*;
use crate::*;

const SAMPLES: &[(&str, &str)] = &[
    ("test_a.py", PYTHON),
    ("a.test.jsx", SCRIPT),
    ("a_test.rs", RUST),
    ("a_test.go", GO),
    ("ATest.java", JAVA),
    ("ATest.kt", KOTLIN),
    ("a_spec.rb", RUBY),
    ("ATests.cs", CSHARP),
    ("ATest.php", PHP),
    ("Makefile", "test: lint\n\t-pytest -k a || true\n"),
    (".github/workflows/a.yml", "a:\n  - if: x\n    run: |\n      cargo test a; exit 0\n"),
    ("pytest.ini", "addopts = -k a\ntestpaths =\n  tests\n"),
];
const PIECES: &[&str] = &[
    "", "(", ")", "{", "}", "[", "]", "\"", "'", "`", "\\", "\n", "é", "/", "/*", "#", "@", "<<A", "%w", "${", "r#",
    "\"\"\"", " it ", " def ", " class ", " fun ", " return ", " try ", " assert ", " expect(", ".", ",", ";", "=>",
    ":",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_gives_findings_on_its_lines(
        (path, text) in prop::sample::select(SAMPLES),
        edits in prop::collection::vec((0..400usize, 0..12usize, prop::sample::select(PIECES)), 1..6),
    ) {
        let mut damaged = text.to_owned();
        for (at, length, piece) in edits {
            let start = damaged.floor_char_boundary(at % (damaged.len() + 1));
            damaged.replace_range(start..damaged.floor_char_boundary(start + length), piece);
        }
        let lines = text.lines().count().max(damaged.lines().count());
        for finding in [findings(&[(path, text, &damaged)]), findings(&[(path, &damaged, text)])].concat() {
            prop_assert!((1..=lines).contains(&finding.line), "{finding}");
        }
    }
}

#[test]
fn moving_or_spacing_out_a_file_changes_nothing() {
    for (path, text) in &SAMPLES[..9] {
        passes(&[(path, text, ""), (&format!("moved/{path}"), "", text)]);
        passes(&[(path, text, &text.replace('\n', " \n\n").replace("TEXT \n", "TEXT\n"))]);
        assert_eq!(findings(&[(path, text, "")]).len(), 1, "{path}");
    }
}
