//! A test is run again only after an edit to what it ran, and the verdicts are the same for that.

use std::fs;
use std::time::Duration;

use lockgate_core::proof::{Proof, Verdict};

use crate::project::{Project, expect, unittests};

const CAP: &str = "def cap(n):\n    return min(n, 10)\n";
const FEE: &str = "def fee(n):\n    return n // 50\n";
const IDLE: &str = "def idle(n):\n    return n + 1\n";

/// Its tests write their names into a folder of the copy that stays.
fn shop() -> Project {
    let noted = "import os\ndef note(name):\n    print(name, file=open(os.environ['GOCACHE'] + '.ran', 'a'))\n";
    let far = unittests("import shop\nfrom noted import note", &[("test_far", "note('far')")]);
    let mut project = Project::quick(&[("shop.py", ""), ("noted.py", noted), ("test_far.py", &far)]);
    project.passed_in = Some(Duration::from_secs(1));
    project.write(&[("shop.py", &[CAP, FEE, IDLE].concat())]);
    add_a_test(&mut project, "cap", "assert shop.cap(15) == 10");
    add_a_test(&mut project, "fee", "assert shop.fee(100) == 2");
    project
}

fn add_a_test(project: &mut Project, name: &str, line: &str) {
    let test = [(&*format!("test_{name}"), &*format!("note('{name}'); {line}"))];
    project.write(&[(&format!("test_{name}.py"), &unittests("import shop\nfrom noted import note", &test))]);
}

/// The names of the tests that a proof runs, which has these `verdicts`.
#[track_caller]
fn run_for(project: &Project, verdicts: &str) -> String {
    expect(&project.prove(&[]), verdicts, "");
    project
        .sh("file=$(find ../scratch -name go.ran); [ -z \"$file\" ] || { sort -u \"$file\" | xargs; rm \"$file\"; }")
        .trim()
        .into()
}

#[test]
fn after_an_edit_only_the_tests_that_ran_it_are_run_again() {
    let (mut project, verdicts) = (shop(), "cap proved, fee proved, idle unproved");
    if !project.keeps_runs() {
        return;
    }
    assert_eq!(run_for(&project, verdicts), "cap far fee");
    let code = [&CAP.replace("n, 10", "10, n"), FEE, IDLE].concat();
    assert_eq!(run_for(project.write(&[("shop.py", &code)]), verdicts), "cap");
    let code = code.replace("n + 1", "1 + n");
    assert_eq!((&*run_for(project.write(&[("shop.py", &code)]), verdicts), project.starts()), ("", 0));
    assert_eq!(run_for(project.write(&[("shop.py", &format!("A = 1\n{code}"))]), verdicts), "cap far fee");

    add_a_test(&mut project, "idle", "assert shop.idle(1) == 2");
    assert_eq!(run_for(&project, "cap proved, fee proved, idle proved"), "idle");
}

#[test]
fn a_test_is_not_remembered_past_an_edit_to_the_file_that_it_is_taken_from() {
    let base = |line: &str| format!("import shop\nclass Checks:\n    def test_it(self):\n        {line}\n");
    let own = "import unittest, test_base\nclass Shop(test_base.Checks, unittest.TestCase):\n    pass\n";
    let mut project = Project::quick(&[("shop.py", ""), ("test_own.py", own), ("test_base.py", &base("pass"))]);
    expect(&project.write(&[("shop.py", CAP)]).prove(&[]), "cap unproved", "");
    expect(&project.write(&[("test_base.py", &base("assert shop.cap(15) == 10"))]).prove(&[]), "cap proved", "");
}

#[test]
fn nor_past_one_to_settings_with_the_name_of_a_test() {
    let test = "if __import__('test_' + 'settings').CAPPED: assert shop.cap(15) == 10";
    let settings = |value: &str| format!("KEY = 'test_key'\nCAPPED = {value}\n");
    let mut project = Project::quick(&[("shop.py", ""), ("test_settings.py", &settings("True"))]);
    project.write(&[("shop.py", CAP), ("test_shop.py", &unittests("import shop", &[("test_cap", test)]))]);
    expect(&project.prove(&[]), "cap proved", "");
    expect(&project.write(&[("test_settings.py", &settings("False"))]).prove(&[]), "cap unproved", "");
}

#[test]
fn a_new_doctest_is_run() {
    let pytest = format!("'{}/bin/python' -m pytest --doctest-modules", crate::tools::python().display());
    let mut project =
        Project::new(&pytest, &[("shop.py", ""), ("test_old.py", "import shop\ndef test_old():\n    pass\n")]);
    project.passed_in = Some(Duration::from_secs(1));
    expect(&project.write(&[("shop.py", CAP)]).prove(&[]), "cap unproved", "");
    let code = CAP.replace("    return", "    '''\n    >>> cap(15)\n    10\n    '''\n    return");
    expect(&project.write(&[("shop.py", &code)]).prove(&[]), "cap proved", "");
}

#[test]
fn a_test_that_an_edit_fails_from_afar_proves_nothing() {
    let code = |value: &str| {
        format!("import functools\ndef load():\n    return {value}\nrate = functools.cache(lambda: load())\n{FEE}")
    };
    let tests = [("test_a", "shop.rate()"), ("test_b", "assert shop.fee(100) == 2 and shop.rate() == 5")];
    for broken in ["2 + 4", "await 5"] {
        let mut project = Project::quick(&[("shop.py", "")]);
        project.write(&[("shop.py", &code("2 + 3")), ("test_shop.py", &unittests("import shop", &tests))]);
        assert!(project.prove(&["test_b"]).tasks[0].verdict == Verdict::Proved);
        assert!(project.write(&[("shop.py", &code(broken))]).prove(&["test_b"]).tasks[0].verdict != Verdict::Proved);
    }
}

#[test]
fn a_test_that_needs_a_remembered_one_to_run_first_has_it_run() {
    let tests = [("test_a", "shop.ready = shop.fee(50)"), ("test_b", "assert shop.ready and shop.cap(15) == 10")];
    let mut project = Project::quick(&[("shop.py", "")]);
    project.write(&[("test_shop.py", &unittests("import shop", &tests))]);
    project.passed_in = Some(Duration::from_secs(1));
    let [first, second] = [CAP.into(), CAP.replace("n, 10", "10, n")]
        .map(|cap: String| verdicts(&project.write(&[("shop.py", &[&cap, FEE].concat())]).prove(&["test_b"])));
    assert!(first == second && first.starts_with("cap Proved"), "{first}\n{second}");
}

#[test]
fn so_has_an_old_test() {
    let tests = [("test_a", "shop.ready = True"), ("test_b", "assert shop.ready and shop.pay(15) == 10")];
    let pay = |body: &str| format!("def pay(n):\n    return {body}\n");
    let mut project = Project::quick(&[("shop.py", &pay("10")), ("test_shop.py", &unittests("import shop", &tests))]);
    let [first, second] = [CAP.into(), CAP.replace("n, 10", "10, n")]
        .map(|cap: String| verdicts(&project.write(&[("shop.py", &(pay("cap(n)") + &cap))]).prove(&[])));
    assert!(first == second && first.contains("cap Proved"), "{first}\n{second}");
}

#[test]
fn an_old_body_meets_a_changed_test_once_before_that_has_left_anything() {
    let see = |body: &str| format!("SEEN = []\ndef see(n):\n    {body}\n");
    let mut project = Project::quick(&[("shop.py", &see("print(n)"))]);
    let test = unittests("import shop", &[("test_see", "shop.see(1); assert 1 in shop.SEEN")]);
    expect(
        &project.write(&[("shop.py", &see("SEEN.append(n)")), ("test_shop.py", &test)]).prove(&[]),
        "see proved",
        "",
    );
}

fn verdicts(proof: &Proof) -> String {
    let functions = proof.functions.iter().map(|it| format!("{} {:?}, ", it.name, it.verdict));
    let mutants = proof.mutants.iter().map(|it| format!("{} {:?}, ", it.line, it.verdict));
    functions.chain(mutants).chain(proof.tasks.iter().map(|it| format!("{:?}, ", it.gap))).collect()
}

#[test]
fn after_any_edits_the_verdicts_are_those_of_a_first_proof() {
    const BODIES: [&[&str]; 3] = [
        &["return min(n, 10)", "if n > 10:\n        return 10\n    return n", "return min(fee(n) + n, 10)"],
        &["return n // 50", "if n < 0:\n        return 0\n    return n // 50", "return cap(n) // 5"],
        &["return n", "return cap(n)", "return n + 0 * fee(n)"],
    ];
    const TESTS: &[&str] =
        &["pass", "shop.cap(15)", "assert shop.cap(15) == 10", "assert shop.fee(100) == 2", "assert shop.pay(5) == 5"];
    let mut random = fastrand::Rng::with_seed(28);
    let code = |chosen: &[usize; 3]| -> String {
        let function = |(at, name): (usize, &&str)| format!("def {name}(n):\n    {}\n", BODIES[at][chosen[at]]);
        ["cap", "fee", "pay"].iter().enumerate().map(function).collect()
    };
    let test = |name: &str, line: &str| unittests("import shop", &[(name, line)]);
    let old_test = test("test_old", "assert shop.pay(3) == 3");
    let [mut kept, mut fresh] =
        [(); 2].map(|()| Project::quick(&[("shop.py", "def pay(n):\n    return +n\n"), ("test_old.py", &old_test)]));
    let (mut bodies, mut lines) = ([0; 3], [2, 3]);
    for step in 0..14 {
        match random.usize(..5) {
            at @ 0..3 => bodies[at] = random.usize(..3),
            at => lines[at - 3] = random.usize(..TESTS.len()),
        }
        // These two would call each other for ever.
        bodies[1] %= if bodies[0] == 2 { 2 } else { 3 };
        let [a, b] = [test("test_a", TESTS[lines[0]]), test("test_b", TESTS[lines[1]])];
        _ = fs::remove_file(fresh.folder.path().join("scratch/runs.json"));
        let [with, without] = [&mut kept, &mut fresh].map(|project| {
            project.write(&[("shop.py", &code(&bodies)), ("test_a.py", &a), ("test_b.py", &b)]);
            let has_passed =
                project.sh(&format!("{} 2>&1 || true", project.check.run.replace(" -S", " -B -S"))).ends_with("OK\n");
            project.passed_in = has_passed.then_some(Duration::from_secs(1));
            verdicts(&project.prove(&["test_a", "test_b"]))
        });
        assert_eq!(with, without, "at step {step}, with {bodies:?} and {lines:?}");
    }
}
