//! Test scripts, runner configuration and CI.

use insta::assert_snapshot;

use crate::*;

#[test]
#[rustfmt::skip]
fn package_scripts() {
    let text = "{\"scripts\": {\n\"build\": \"tsc\",\n\"test\": \"vitest run\",\n\"lint\": \"eslint .\"\n}}";
    check("package.json", text, &[
        ("vitest run", "echo ok", SOFTENED),
        ("vitest run", "", SOFTENED),
        ("vitest run", "vitest run || true", SOFTENED),
        ("vitest run", "vitest run; exit 0", SOFTENED),
        ("vitest run", "exit 0 && vitest run", SOFTENED),
        ("vitest run", "node -e 0", SOFTENED),
        ("vitest run", "eslint .", SOFTENED),
        ("vitest run", "vitest run --passWithNoTests", SOFTENED),
        ("vitest run", "vitest run -t total", SOFTENED),
        ("vitest run", "vitest run src/a.test.ts", SOFTENED),
        ("\"test\": \"vitest run\",\n", "", SOFTENED),
        ("eslint .", "eslint . || :", SOFTENED),
        ("vitest run", "vitest run --coverage --config test/vitest.config.ts", FINE),
        ("vitest run", "tsc && vitest run && echo done", FINE),
        ("vitest run", "jest", FINE),
        ("vitest run", "node scripts/all.js", FINE),
        ("vitest run\"", "npm run test:unit\", \"test:unit\": \"vitest run\"", FINE),
        ("\"tsc\"", "\"tsc || true\"", FINE),
    ]);
    check("examples/demo/package.json", text, &[("\"test\": \"vitest run\",\n", "", FINE)]);
}

#[test]
#[rustfmt::skip]
fn make_targets() {
    check("Makefile", "check: lint test\n\nlint:\n\truff check .\ntest:\n\t@go test \\\n\t  ./...\nclean:\n\trm -r out\n", &[
        ("@go", "-go", SOFTENED),
        ("./...", "./cart/...", SOFTENED),
        ("./...", "-run TestTax ./...", SOFTENED),
        ("check: lint test", "check: lint", SOFTENED),
        ("check .", "check . --exit-zero", SOFTENED),
        ("./...", "-race ./...", FINE),
        ("rm -r", "-rm -r", FINE),
    ]);
}

const WORKFLOW: &str = "jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Test
        run: |
          pip install pytest
          pytest tests
      - run: ./upload.sh
";

#[test]
#[rustfmt::skip]
fn ci_steps() {
    check(".github/workflows/ci.yml", WORKFLOW, &[
        ("name: Test", "continue-on-error: true", SOFTENED),
        ("name: Test", "if: ${{ false }}", SOFTENED),
        ("upload.sh\n", "upload.sh\n    continue-on-error: true\n", SOFTENED),
        ("pytest tests", "pytest tests || true", SOFTENED),
        ("pytest tests", "# pytest tests", SOFTENED),
        ("pytest tests", "pytest tests -k 'not tax'", SOFTENED),
        ("pytest tests", "pytest tests/unit", SOFTENED),
        (WORKFLOW, "", SOFTENED),
        ("upload.sh\n", "upload.sh\n        continue-on-error: true\n", FINE),
        ("pytest tests", "uv run pytest -q tests", FINE),
        ("pytest tests", "pytest tests/unit\n          pytest tests/slow", FINE),
        ("pytest tests", "tox", FINE),
        ("@v4", "@v5", FINE),
    ]);
    passes(&[(".github/workflows/ci.yml", WORKFLOW, ""), (".github/workflows/test.yml", "", WORKFLOW)]);
    check(".gitlab-ci.yml", "a:\n  script: dotnet test Source/Cart.Specs\n", &[("Source", "tests", FINE)]);
    check(".gitlab-ci.yml", "jar:\n  script: mvn verify -DskipTests\n", &[("skipTests", "maven.test.skip", FINE)]);
    check(".gitlab-ci.yml", "test:\n  script:\n    - cargo test --workspace\n", &[
        ("test:\n", "test:\n  allow_failure: true\n", SOFTENED),
        (" --workspace", "", SOFTENED),
        (" --workspace", " --workspace --locked", FINE),
    ]);
}

#[test]
#[rustfmt::skip]
fn runner_configuration() {
    check("pyproject.toml", "[tool.pytest.ini_options]\naddopts = \"-q\"\ntestpaths = [\"tests\"]\n[tool.coverage.report]\nfail_under = 90\n", &[
        ("-q", "-q --ignore=tests/test_tax.py", SOFTENED),
        ("-q", "-q -k 'not tax'", SOFTENED),
        ("\"tests\"", "\"tests/unit\"", SOFTENED),
        ("90", "50", SOFTENED),
        ("90", "95", FINE),
        ("-q", "-q --strict-markers", FINE),
        ("\"tests\"", "\"tests\", \"docs\"", FINE),
    ]);
    check("vitest.config.ts", "export default {\n  test: {\n    globals: true,\n    coverage: {\n      all: true,\n    },\n  },\n}\n", &[
        ("globals: true", "passWithNoTests: true", SOFTENED),
        ("globals: true", "exclude: [\n      '**/tax.test.ts',\n    ]", SOFTENED),
        ("globals: true", "include: ['src/total.test.ts']", SOFTENED),
        ("globals: true", "exclude: ['**/dist/**']", FINE),
        ("all: true", "exclude: ['**/*.test.ts']", FINE),
    ]);
    check("tests/conftest.py", "import os\n", &[("os", "os\ncollect_ignore = ['test_tax.py']", SOFTENED)]);
    let ignores = "collect_ignore = ['test_old.py']\n";
    passes(&[("conftest.py", ignores, ""), ("tests/conftest.py", "", ignores)]);
    check("Cargo.toml", "[lib]\n[[bin]]\n", &[("[lib]", "[lib]\ntest = false", SOFTENED), ("[[bin]]", "[[bin]]\ntest = false", FINE)]);
    check("pom.xml", "<properties>\n</properties>\n", &[(">\n", ">\n<skipTests>true</skipTests>\n", SOFTENED)]);
    check("build.gradle", "test {\n}\n", &[("{", "{\n  ignoreFailures = true", SOFTENED), ("{", "{\n  exclude '**/TaxTest*'", SOFTENED)]);
    check(".rspec", "--color\n", &[("--color", "--tag ~slow", SOFTENED)]);
    check("phpunit.xml", "<testsuite>\n</testsuite>\n", &[(">\n", ">\n<exclude>tests/TaxTest.php</exclude>\n", SOFTENED)]);
}

#[test]
fn a_script_is_watched_when_a_trusted_check_names_it() {
    let script = "#!/bin/sh\nif grep -q BROKEN src/app.py; then\n  exit 1\nfi\n./run-suite\n";
    let (settings, trusted) = (ScanSettings::default(), ["sh ./bin/ci".to_owned()]);
    let after = |path, text: &str| {
        shown(&scan(&changes(&[(path, script, text)]), &Context { check_commands: &trusted, ..context(&settings) }))
    };
    assert_snapshot!(after("bin/ci", &script.replace("sh\n", "sh\nexit 0\n")), @"bin/ci:2  `grep -q BROKEN src/app.py` no longer runs");
    assert_snapshot!(after("bin/ci", &script.replace("suite", "suite || true")), @"bin/ci:5  `./run-suite` can no longer fail");
    assert_eq!(after("bin/ci", &script.replace("sh\n", "sh\nset -e\necho checking\n")), "");
    assert_eq!(after("bin/deploy", "#!/bin/sh\nexit 0\n"), "");
    assert_eq!(after("bin/ci", &script.replace("sh\n", "sh\nskip() { echo \"$1\"; exit 0; }\n")), "");
}
