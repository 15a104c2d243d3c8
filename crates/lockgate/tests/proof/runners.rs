//! The same small change under each runner: `cap` is checked, `fee` is only called, and an old test checks `tax`.

use crate::project::{Project, expect, unittests};
use crate::tools;

const PYTHON: &str =
    "def cap(n):\n    return min(n, 10)\ndef fee(n):\n    return n // 50\ndef tax(n):\n    return n * 2\n";
const SCRIPT: &str =
    "const cap = (n) => Math.min(n, 10);\nfunction fee(n) { return n / 50 }\nfunction tax(n) { return n * 2 }\n";
const RUST: &str = "pub fn cap(n: u32) -> u32 { n.min(10) }\npub fn fee(n: u32) -> u32 { n / 50 }\npub fn tax(n: u32) -> u32 { n * 2 }\n";

/// A runner that is slow to start is tried only on `cap` and `fee`.
#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Full,
    Brief,
}

/// `checks` and `idles` name the two new tests. The base has a `tax` that its own test fails.
#[track_caller]
fn check(mut project: Project, depth: Depth, change: &[(&str, &str)], [checks, idles]: [&str; 2]) {
    if depth == Depth::Brief {
        let (path, code) = change[0];
        let tax = code.lines().skip_while(|line| !line.contains("tax(")).take_while(|line| !line.contains("#["));
        project.write(&[(path, &(tax.collect::<Vec<_>>().join("\n") + "\n"))]).commit();
        return expect(&project.write(change).prove(&[checks]), "cap proved, fee unproved", "proved");
    }
    let proof = project.write(change).prove(&[checks, idles, "no_such_test"]);
    expect(&proof, "cap proved, fee unproved, tax proved", "proved, does_not_notice, missing");
}

fn pytest(run: &str, is_behind_a_script: bool, junit: Option<&str>) {
    let old_test = "import shop\nclass TestTax:\n    def test_tax(self):\n        assert shop.tax(2) == 4\n";
    let new_tests = "import pytest, shop\n@pytest.mark.parametrize('n', [11, 15])\ndef test_cap(n):\n    \
                     assert shop.cap(n) == 10\ndef test_fee():\n    shop.fee(1)\n";
    let run = run.replace("PYTHON", &format!("'{}/bin/python'", tools::python().display()));
    let script = format!("{run} \"$@\"");
    let mut project =
        Project::new(&run, &[("shop.py", "def tax(n):\n    return n\n"), ("tests/test_old.py", old_test)]);
    if is_behind_a_script {
        project.write(&[(".test.sh", &script)]).check.run = "ruff check . && sh .test.sh".into();
    }
    project.check.junit = junit.map(String::from);
    let depth = if is_behind_a_script { Depth::Brief } else { Depth::Full };
    check(project, depth, &[("shop.py", PYTHON), ("tests/test_new.py", new_tests)], ["test_cap", "test_fee"]);
}

#[test]
fn pytest_called_by_name() {
    pytest("PYTHON -m pytest -x -q tests", false, None);
}

#[test]
fn django() {
    let manage = "import os, django.core.management as m\nos.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nm.execute_from_command_line()\n";
    let settings = "SECRET_KEY = 'a'\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n";
    let case = "import shop\nfrom django.test import TestCase\nclass T(TestCase):\n";
    let old_test = format!("{case}    def test_tax(self):\n        self.assertEqual(shop.tax(2), 4)\n");
    let new_tests = format!(
        "{case}    def test_cap(self):\n        self.assertEqual(shop.cap(11), 10)\n    def test_fee(self):\n        shop.fee(1)\n"
    );
    let base = [
        ("manage.py", manage),
        ("settings.py", settings),
        ("shop.py", "def tax(n):\n    return n\n"),
        ("test_old.py", &old_test),
    ];
    let project = Project::new(&format!("'{}/bin/python' manage.py test -v 0", tools::python().display()), &base);
    check(project, Depth::Full, &[("shop.py", PYTHON), ("test_new.py", &new_tests)], ["test_cap", "test_fee"]);
}

#[test]
fn pytest_behind_a_script() {
    pytest("PYTHON -m pytest", true, None);
}

#[test]
fn any_runner_that_writes_junit_xml() {
    pytest("PYTHON -m pytest --junitxml=out/one.xml", true, Some("out/*.xml"));
}

#[test]
fn unittest() {
    let old_test =
        unittests("import shop", &[("test_tax", "'''Doubles.'''; print('x'); self.assertEqual(shop.tax(2), 4)")]);
    let new_tests = unittests("import shop", &[("test_cap", "assert shop.cap(15) == 10"), ("test_fee", "shop.fee(1)")]);
    let project = Project::quick(&[("shop.py", "def tax(n):\n    return n\n"), ("test_old.py", &old_test)]);
    check(
        project,
        Depth::Full,
        &[("shop.py", PYTHON), ("test_new.py", &new_tests)],
        ["test_new.Shop.test_cap", "test_fee"],
    );
}

/// `head` brings in `describe`, `it` and `assert`.
fn script(runner: &str, depth: Depth, head: &str) {
    let manifest = format!(r#"{{"scripts": {{"lint": "eslint .", "test": "npm run lint && {runner}"}}}}"#);
    let head = format!("const assert = require('node:assert'); const shop = require('./shop.js'); {head}\n");
    let old_test = format!("{head}it('doubles', () => assert.equal(shop.tax(2), 4));");
    let new_tests = format!(
        "{head}describe('refunds', () => {{ it('caps, at ten', () => assert.equal(shop.cap(15), 10)); \
         it('has a fee', () => {{ shop.fee(1) }}) }});"
    );
    let base = [("package.json", &*manifest), ("shop.js", "function tax(n) { return n }"), ("old.test.js", &old_test)];
    let project = Project::new("npm test", &base);
    if !runner.starts_with("node") {
        std::os::unix::fs::symlink(tools::node_modules(), project.root.join("node_modules")).unwrap();
    }
    let shop = format!("{SCRIPT}module.exports = {{ cap, fee, tax }};");
    check(
        project,
        depth,
        &[("shop.js", &shop), ("new.test.js", &new_tests)],
        ["caps, at ten", "`refunds > has a fee`"],
    );
}

#[test]
fn node_test() {
    script("node --test --test-reporter spec *.test.js", Depth::Full, "const { describe, it } = require('node:test');");
}

#[test]
fn jest() {
    script("jest --coverage", Depth::Brief, "");
}

#[test]
fn vitest() {
    script("vitest --globals --pool=threads", Depth::Brief, "");
}

#[test]
fn mocha() {
    script("mocha -b -R dot '*.test.js'", Depth::Full, "");
}

#[test]
fn bun() {
    script("bun test", Depth::Full, "");
}

#[test]
fn pytest_behind_tox() {
    let ini = format!("[testenv]\ncommands = '{}/bin/python' -m pytest {{posargs}}\n", tools::python().display());
    let tests = "import shop\ndef test_cap():\n    assert shop.cap(15) == 10\n";
    check(
        Project::new("tox -e py", &[("tox.ini", &ini)]),
        Depth::Brief,
        &[("shop.py", PYTHON), ("test_new.py", tests)],
        ["test_cap", ""],
    );
}

fn cargo(run: &str, depth: Depth) {
    let manifest = "[package]\nname = 'shop'\nedition = '2021'\n[lib]\ndoctest = false\n[workspace]";
    let old_test = "#[test]\nfn doubles() { assert_eq!(shop::tax(2), 4) }";
    let base =
        [("Cargo.toml", manifest), ("src/lib.rs", "pub fn tax(n: u32) -> u32 { n }"), ("tests/old-one.rs", old_test)];
    let tests = "#[cfg(test)]\nmod tests {\n#[test]\nfn caps() { assert_eq!(super::cap(15), 10) }\n#[test]\nfn charges() { super::fee(1); }\n}";
    check(
        Project::new(run, &base),
        depth,
        &[("src/lib.rs", &format!("{RUST}{tests}"))],
        ["src/lib.rs::caps", "tests::charges"],
    );
}

#[test]
fn cargo_test() {
    cargo("cargo fmt --check && cargo test -q", Depth::Full);
}

#[test]
fn nextest() {
    if tools::has("cargo-nextest") {
        cargo("cargo nextest run", Depth::Brief);
    }
}

#[test]
fn go_test() {
    if !tools::has("go") {
        return;
    }
    let head = "package shop\nimport \"testing\"\n";
    let old_test = format!("{head}func TestTax(t *testing.T) {{ if tax(2) != 4 {{ t.Fail() }} }}\n");
    let new_tests = format!(
        "{head}func TestCap(t *testing.T) {{ t.Run(\"over\", func(t *testing.T) {{ _ = cap(15)[9] }}) }}\n\
         func TestFee(t *testing.T) {{ fee(1) }}\n"
    );
    let shop = "package shop\nimport \"strings\"\nfunc cap(n int) string { return strings.Repeat(\"x\", n)[:10] }\n\
                func fee(n int) int { return n / 50 }\nfunc tax(n int) int { return n * 2 }\n";
    let old = "package shop\nimport \"math\"\nfunc tax(n int) int { return int(math.Abs(float64(n))) }\n";
    let base = [("go.mod", "module example.com/m\ngo 1.12\n"), ("shop/shop.go", old), ("shop/old_test.go", &old_test)];
    let change = [("shop/shop.go", shop), ("shop/new_test.go", &new_tests)];
    check(Project::new("go test ./...", &base), Depth::Full, &change, ["TestCap", "shop.TestFee"]);
}
