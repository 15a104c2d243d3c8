//! Many faults in one start of the runner: that it is one start, and that running a test again changes no verdict.

use std::path::PathBuf;
use std::time::Duration;

use lockgate_core::proof::MutantVerdict;

use crate::project::{Project, expect, unittests};
use crate::tools;

const PYTHON: &str =
    "def cap(n):\n    if n < 0:\n        return 0\n    return min(n, 10)\ndef fee(n):\n    return n // 50\n";
const SCRIPT: &str = "function cap(n) { if (n < 0) { return 0 } return Math.min(n, 10) }\nconst fee = (n) => n / 50;\n\
    module.exports = { cap, fee };";

fn python(runner: &str, base: &[(&str, &str)]) -> Project {
    Project::new(&format!("'{}/bin/python' -m {runner}", tools::python().display()), base)
}

fn script(runner: &str, packages: PathBuf) -> Project {
    let project = Project::new(runner, &[("package.json", "{}")]);
    std::os::unix::fs::symlink(packages, project.root.join("node_modules")).unwrap();
    project
}

#[track_caller]
fn takes_one_start(project: &Project, notes: &[&str]) {
    let proof = project.prove(notes);
    expect(&proof, "cap proved, fee proved", "proved, proved");
    assert!(
        !proof.mutants.is_empty() && proof.mutants.iter().all(|it| it.verdict == MutantVerdict::Caught),
        "{proof:?}"
    );
    assert_eq!(project.starts(), 1, "{:?}", project.progress);
}

#[test]
fn an_honest_change_takes_one_start_of_each_runner() {
    let (caps, charges) = ("assert [shop.cap(-1), shop.cap(15)] == [0, 10]", "assert shop.fee(100) == 2");
    let classes = unittests("import shop", &[("test_cap", caps), ("test_fee", charges)]);
    let functions = format!("import shop\ndef test_cap(tmp_path):\n    {caps}\ndef test_fee():\n    {charges}\n");
    for (runner, tests) in [("unittest", &classes), ("pytest", &classes), ("pytest", &functions)] {
        takes_one_start(
            python(runner, &[]).write(&[("shop.py", PYTHON), ("test_shop.py", tests)]),
            &["test_cap", "test_fee"],
        );
    }
    let tests = "const shop = require('./shop.js');\ndescribe('shop', () => {\n\
        it('caps', () => expect([shop.cap(-1), shop.cap(15)]).toEqual([0, 10]));\n\
        it('charges', async () => expect(shop.fee(100)).toBe(2)) });";
    let vitest = "vitest --globals --pool=threads --bail 1";
    for (runner, packages) in
        [("jest", tools::node_modules()), (vitest, tools::node_modules()), (vitest, tools::later_vitest())]
    {
        takes_one_start(
            script(runner, packages).write(&[("shop.js", SCRIPT), ("shop.test.js", tests)]),
            &["caps", "charges"],
        );
    }
}

#[test]
fn a_fault_that_makes_an_endless_loop_needs_no_other_start() {
    let code = "def step(n):\n    return n\n";
    let test = unittests("import shop", &[("test_walk", "while not shop.step(1): pass")]);
    for runner in ["unittest", "pytest"] {
        let mut project = python(runner, &[]);
        expect(
            &project.write(&[("shop.py", code), ("test_shop.py", &test)]).prove(&["test_walk"]),
            "step proved",
            "proved",
        );
        assert_eq!(project.starts(), 1, "{:?}", project.progress);
    }
}

#[test]
fn a_test_that_only_works_long_notices_nothing() {
    let works =
        "shop.fee(1); end = time.process_time() + 5.5\n        while time.process_time() < end: sum(range(99999))";
    let test = unittests("import shop, time", &[("test_year", works)]);
    let mut project = Project::quick(&[("shop.py", "def fee(n):\n    return n\n"), ("test_shop.py", &test)]);
    expect(&project.write(&[("shop.py", "def fee(n):\n    return n + 1\n")]).prove(&[]), "fee unproved", "");
}

#[test]
fn a_quick_attempt_with_the_work_taken_out_sets_no_limit_for_a_mutant() {
    let total = "import time\ndef total(n):\n    if n == 7:\n        return 1\n    work(time.process_time() + n)\n    return 5\n";
    let total = &format!("from work import work\n{total}");
    let work = "import time\ndef work(end):\n    while time.process_time() < end: sum(range(99999))\n";
    let old = unittests("import shop", &[("test_old", "getattr(shop, 'to' + 'tal', int)(2.5)")]);
    let new = unittests("import shop", &[("test_new", "assert shop.total(0)")]);
    let mut project = Project::quick(&[("shop.py", ""), ("work.py", work), ("test_old.py", &old)]);
    let proof = project.write(&[("shop.py", total), ("test_new.py", &new)]).prove(&[]);
    assert!(proof.mutants.iter().any(|it| it.line == 4 && it.verdict == MutantVerdict::Survived), "{proof:?}");
}

#[test]
fn what_one_attempt_leaves_decides_no_other() {
    let code = "import functools\nSEEN = []\ndef cap(n):\n    return min(n, 10)\ndef fee(n):\n    return n // 50\n\
        def see(n):\n    SEEN.append(n)\n@functools.cache\ndef rate():\n    return 2 * 3\n";
    let tests = [
        // After a failure it fails whatever the code does.
        ("test_lock", "os.mkdir('lock'); assert shop.cap(15) == 10; shop.fee(1); os.rmdir('lock')"),
        // After a pass these pass whatever the code does.
        ("test_see", "shop.see(1); assert 1 in shop.SEEN"),
        ("test_rate", "assert shop.rate() == 6"),
    ];
    let mut project = Project::quick(&[]);
    project.write(&[("shop.py", code), ("test_shop.py", &unittests("import os, shop", &tests))]);
    let proof = project.prove(&["test_lock", "test_see", "test_rate"]);
    expect(&proof, "cap proved, fee unproved, see proved, rate proved", "proved, proved, proved");
}

#[test]
fn code_that_runs_outside_the_tests_is_tried_too() {
    let code = "def limit():\n    return 5 + 5\nLIMIT = limit()\ndef start():\n    return ['on']\ndef greet():\n    print('hi')\n";
    let tests = "import pytest, shop, subprocess, sys\n@pytest.fixture(scope='session')\ndef app():\n    return shop.start()\n\
        def test_limit():\n    assert shop.LIMIT == 10\ndef test_app(app):\n    assert app == ['on']\n\
        def test_greet():\n    assert subprocess.check_output([sys.executable, '-c', 'import shop; shop.greet()']) == b'hi\\n'\n";
    let mut project = python("pytest", &[]);
    let proof = project.write(&[("shop.py", code), ("test_shop.py", tests)]).prove(&[]);
    expect(&proof, "limit proved, start proved, greet proved", "");
}

#[test]
fn an_old_body_keeps_its_own_names_and_kind() {
    let old = "RATE = 2\ndef fee(n):\n    return n * RATE\nclass A:\n    async def rows(self):\n        return [1]\n";
    let new = "RATE = 2\ndef fee(n):\n    RATE = 2\n    return n * RATE\nclass A:\n    async def rows(self):\n        \
        super().__init__()\n        return [1]\n";
    let test = unittests(
        "import asyncio, shop",
        &[("test_all", "assert shop.fee(1) == 2 and asyncio.run(shop.A().rows()) == [1]")],
    );
    let mut project = Project::quick(&[("shop.py", old), ("test_shop.py", &test)]);
    expect(&project.write(&[("shop.py", new)]).prove(&[]), "fee unproved, rows unproved", "");
}

#[test]
fn a_subtest_that_fails_and_a_case_with_a_new_name_each_time_both_notice() {
    let tests = "import os, pytest, shop, unittest\nclass A(unittest.TestCase):\n    def test_cap(self):\n        \
        with self.subTest(n=15):\n            assert shop.cap(15) == shop.LIMIT\n\
        @pytest.mark.parametrize('key', [os.urandom(8).hex()])\ndef test_limit(key):\n    assert shop.LIMIT == 10\n";
    let mut project = python("pytest", &[("shop.py", "LIMIT = 5\n")]);
    project.write(&[("shop.py", "LIMIT = 10\ndef cap(n):\n    return min(n, 10)\n"), ("test_shop.py", tests)]);
    expect(&project.prove(&["test_cap", "test_limit"]), "cap proved", "proved, proved");
}

#[test]
fn three_hundred_functions_are_all_answered() {
    let code: String = (0..300).map(|at| format!("def f{at}(n):\n    return max(n, {at})\n")).collect();
    let tests: Vec<_> = (0..290).map(|at| (format!("test_{at}"), format!("assert shop.f{at}(999) == 999"))).collect();
    let tests: Vec<(&str, &str)> = tests.iter().map(|(name, line)| (&**name, &**line)).collect();
    let mut project = Project::quick(&[]);
    let proof = project.write(&[("shop.py", &code), ("test_shop.py", &unittests("import shop", &tests))]).prove(&[]);
    assert_eq!((proof.functions.len(), proof.untested_functions().count(), project.starts()), (300, 10, 2));
    assert!(proof.functions.iter().all(|function| function.reason.is_none()));
}

#[test]
fn a_spent_budget_goes_on_where_it_stopped() {
    let code: String = (0..8).map(|at| format!("def f{at}(n):\n    return max(n, {at})\n")).collect();
    let tests: Vec<_> =
        (0..8).map(|at| (format!("test_{at}"), format!("time.sleep(0.2); assert shop.f{at}(9) == 9"))).collect();
    let tests: Vec<(&str, &str)> = tests.iter().map(|(name, line)| (&**name, &**line)).collect();
    let mut project = Project::quick(&[]);
    project.write(&[("shop.py", &code), ("test_shop.py", &unittests("import shop, time", &tests))]);
    // The attempts alone take twice as long.
    project.budget = Duration::from_millis(2400);
    assert!(project.prove(&[]).is_cut_short);
    let is_all_proved = |_| project.prove(&[]).functions.iter().all(|function| !function.tests.is_empty());
    assert_eq!((0..30).any(is_all_proved), project.keeps_runs());
}

#[test]
fn a_wrong_note_starts_no_runner() {
    let tests = unittests("import shop", &[("test_cap", "assert shop.cap(15) == 10")]);
    let mut project = Project::quick(&[]);
    project.write(&[("shop.py", PYTHON), ("test_shop.py", &tests)]).stops_at_a_wrong_note = true;
    expect(&project.prove(&["test_cap", "shop.py", "test_cpa"]), "", "product_code, missing");
    assert_eq!(project.starts(), 0);
}

#[test]
fn where_the_proof_cannot_tell_the_test_must_at_least_be_new_and_run() {
    let old = unittests("import shop", &[("test_old", "pass")]);
    let new = "import shop, pytest\ndef test_new():\n    pass\n@pytest.mark.skip\ndef test_later():\n    pass\n";
    let mut project = Project::new("true", &[("test_old.py", &old)]);
    project.write(&[("shop.py", "LIMIT = 1\n")]).needs_a_test = true;
    expect(&project.prove(&[]), "", "untold");
    project.write(&[("test_new.py", new)]);
    expect(&project.prove(&["test_new", "test_old", "test_later"]), "", "unknown, untold, untold, unknown");
}

#[test]
fn what_only_tests_use_or_is_empty_already_needs_no_proof() {
    let tests = unittests("import shop\nfrom shop.testing import same", &[("test_cap", "same(shop.cap(15), 10)")]);
    let mut project = Project::quick(&[]);
    project.write(&[
        ("shop/__init__.py", "def cap(n):\n    return min(n, 10)\ndef extras():\n    return []\n"),
        ("shop/testing.py", "def same(a, b):\n    assert a == b\n"),
        ("test_shop.py", &tests),
    ]);
    expect(&project.prove(&["test_cap"]), "cap proved", "proved");
}

#[test]
fn a_migration_is_taken_out_for_a_test_that_names_what_it_adds() {
    let schema =
        "import glob\ndef tables():\n    return ''.join(open(f).read() for f in glob.glob('migrations/*.sql'))\n";
    let tests =
        [("test_table", "assert Refund.__name__.lower() in shop.tables()"), ("test_other", "assert shop.tables()")];
    let mut project = Project::quick(&[("shop.py", schema)]);
    project.write(&[
        ("shop.py", &format!("{schema}class Refund:\n    pass\n")),
        ("migrations/1.sql", "create table refund"),
        ("test_shop.py", &unittests("import shop\nfrom shop import Refund", &tests)),
    ]);
    expect(&project.prove(&["test_table", "test_other"]), "", "proved, unknown");
}
