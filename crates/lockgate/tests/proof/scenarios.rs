//! What each scenario shows, and what lockgate says when it cannot tell.

use std::time::Duration;

use lockgate_core::proof::{MutantVerdict, Proof};

use crate::project::{Project, expect, unittests};

const TOTAL: &str = "def total(lines):\n    return sum(lines)\n";

/// A shop with `total` and its test, changed to `code`, with `tests` added in a file of their own.
fn shop(code: &str, tests: &[(&str, &str)]) -> Project {
    let old_test = unittests("import shop", &[("test_total", "assert shop.total([4, 6]) == 10")]);
    let mut project = Project::quick(&[("shop.py", TOTAL), ("test_old.py", &old_test), ("README.md", "# Shop")]);
    project.write(&[("shop.py", code)]);
    if !tests.is_empty() {
        project.write(&[("test_new.py", &unittests("import os, shop", tests))]);
    }
    project
}

fn with_cap(tests: &[(&str, &str)]) -> Project {
    shop(&format!("{TOTAL}def cap(n):\n    return min(n, 10)\n"), tests)
}

const CHECKS_CAP: (&str, &str) = ("test_cap", "assert shop.cap(15) == 10");

fn reason(proof: &Proof) -> &str {
    proof.functions[0].reason.as_deref().unwrap()
}

#[test]
fn a_test_that_only_finds_the_name_is_no_proof() {
    let tests = [CHECKS_CAP, ("test_name", "assert callable(shop.cap)"), ("test_has", "assert hasattr(shop, 'cap')")];
    let proof = with_cap(&tests).prove(&["test_name", "test_has", "test_total", "test_cap, test_name", "test_new.py"]);
    expect(&proof, "cap proved", "does_not_notice, does_not_notice, does_not_notice, does_not_notice, proved");
}

#[test]
fn a_path_counts_only_for_a_changed_file_that_is_no_code() {
    let mut project = with_cap(&[CHECKS_CAP]);
    let proof = project.write(&[("migrations/2.py", "def up():\n    add()\n")]).prove(&[
        "migrations/2.py, logo.png",
        "shop.py",
        "README.md",
        "",
    ]);
    expect(&proof, "cap proved", "proved, product_code, unchanged_file, no_note");
}

#[test]
fn a_predicate_is_tried_both_ways() {
    let project = shop(&format!("{TOTAL}def big(n):\n    return n > 9\n"), &[("test_small", "assert not shop.big(1)")]);
    expect(&project.prove(&["test_small"]), "big proved", "proved");
}

#[test]
fn a_helper_that_was_cut_out_is_proved_by_the_old_tests() {
    let project = shop("def total(lines):\n    return _add(lines)\ndef _add(lines):\n    return sum(lines)\n", &[]);
    expect(&project.prove(&[]), "total unproved, _add proved", "");
}

#[test]
fn a_function_that_was_only_moved_is_not_new() {
    let mut project = shop("from sums import add as total\n", &[]);
    expect(&project.write(&[("sums.py", &TOTAL.replace("total", "add"))]).prove(&[]), "", "");
}

#[test]
fn a_rename_changes_no_function_and_lets_no_old_test_pass_for_proof() {
    let code = "class Sums:\n    def add(self, lines):\n        return sum(lines)\ndef total(lines):\n    return Sums().add(lines)\n";
    let test = unittests("import shop", &[("test_total", "assert shop.total([4, 6]) == 10")]);
    let mut project = Project::quick(&[("shop.py", code), ("test_old.py", &test)]);
    let renamed = code.replace("Sums", "Adder").replace("add(", "plus(");
    expect(&project.write(&[("shop.py", &renamed)]).prove(&["test_total"]), "", "does_not_notice");
    project.write(&[("shop.py", &renamed.replace("Adder().plus(lines)", "Adder().plus(list(lines))"))]);
    expect(&project.prove(&["test_total"]), "total unproved", "does_not_notice");
}

#[test]
fn a_module_that_no_test_loads_is_unproved() {
    let mut project = shop(TOTAL, &[]);
    expect(&project.write(&[("fees.py", "def fee(n):\n    return n // 50\n")]).prove(&[]), "fee unproved", "");
}

#[test]
fn a_changed_constant_is_noticed_by_a_test_that_needs_a_new_name() {
    let tests = [
        ("test_cap", "assert cap(99) == 20"),
        ("test_limit", "assert limit() == 20"),
        ("test_rate", "assert RATE == 2"),
    ];
    let limit = "def limit():\n    return 0 + LIMIT\n";
    let mut project = Project::quick(&[("shop.py", &format!("LIMIT = 10\n{limit}"))]);
    project.write(&[
        ("shop.py", &format!("LIMIT = 20\nRATE = 2\n{limit}def cap(n):\n    return min(n, LIMIT)\n")),
        ("test_new.py", &unittests("from shop import RATE, cap, limit", &tests)),
    ]);
    expect(&project.prove(&["test_limit", "test_rate"]), "cap proved", "proved, unknown");
}

#[test]
fn a_changed_template_is_noticed_before() {
    let tests = [
        ("test_mail", "assert 'Dear' in open('mail.txt').read()"),
        ("test_end", "assert open('mail.txt').read().endswith('you')"),
    ];
    let mut project = Project::quick(&[("mail.txt", "Hi you")]);
    project.write(&[("mail.txt", "Dear you"), ("test_mail.py", &unittests("", &tests))]);
    expect(&project.prove(&["Shop.test_mail", "test_end"]), "", "proved, does_not_notice");
}

#[test]
fn with_no_product_change_a_test_need_only_be_new() {
    let project = shop(&format!("# Sums.\n{TOTAL}"), &[("test_none", "assert shop.total([]) == 0")]);
    expect(&project.prove(&["test_none", "test_total"]), "", "proved, not_new");
}

#[test]
fn a_flaky_skipped_or_known_failing_test_proves_nothing() {
    let outside = tempfile::tempdir().unwrap();
    let turn = format!("{:?}", outside.path().join("turn"));
    let flaky = &*format!(
        "os.remove({turn}) if os.path.exists({turn}) else (open({turn}, 'w').close(), self.fail()); assert shop.cap(15) == 10"
    );
    let tests = [("test_flaky", flaky), ("test_known", CHECKS_CAP.1), ("test_skipped", "self.skipTest('later')")];
    let mut project = with_cap(&tests);
    project.settings.writable = vec![outside.path().display().to_string()];
    project.check.known_failures = vec!["test_known (test_new.Shop.test_known)".into()];
    expect(
        &project.prove(&["test_flaky", "test_known", "test_skipped"]),
        "cap unproved",
        "unreliable, unreliable, unreliable",
    );
}

#[test]
fn a_loop_that_never_ends_is_noticing() {
    let code = format!("{TOTAL}def step(n):\n    return abs(n)\n");
    let project = shop(&code, &[("test_walk", "while not shop.step(1): pass")]);
    let proof = project.prove(&[]);
    expect(&proof, "step proved", "");
    assert_eq!(proof.functions[0].tests, ["test_new.Shop.test_walk"]);
}

#[test]
fn an_unchecked_guard_survives() {
    let code = format!("{TOTAL}def cap(n):\n    if n < 0:\n        raise ValueError()\n    return min(n, 5 + 5)\n");
    let proof = shop(&code, &[CHECKS_CAP]).prove(&[]);
    let mutants: Vec<_> = proof.mutants.iter().map(|mutant| (mutant.line, mutant.verdict)).collect();
    assert_eq!(mutants, [(4, MutantVerdict::Survived), (6, MutantVerdict::Caught)]);
    assert!(proof.functions[0].only_tests_use);
}

#[test]
fn a_rewritten_expectation_is_withdrawn() {
    let mut project = shop(&TOTAL.replace("sum(lines)", "sum(lines) + 1"), &[]);
    project.write(&[("test_old.py", &unittests("import shop", &[("test_total", "assert shop.total([4, 6]) == 11")]))]);
    assert_eq!(project.prove(&[]).withdrawn, ["test_old.Shop.test_total"]);
}

#[test]
fn a_fix_needs_a_test_that_fails_without_it() {
    let code = TOTAL.replace("sum(lines)", "sum(lines or [])");
    for (tests, verdicts) in [
        (&[("test_none", "assert shop.total(None) == 0")][..], ["total proved", "proved"]),
        (&[("test_none", "assert shop.total([]) == 0")], ["total unproved", "does_not_notice"]),
        (&[], ["total unproved", "no_test"]),
    ] {
        let mut project = shop(&code, tests);
        project.needs_a_test = true;
        expect(&project.prove(&[]), verdicts[0], verdicts[1]);
    }
}

fn a_mended_known_failure_proves_the_fix(passed_in: Option<Duration>) {
    let tests = [("test_total", "assert shop.total([4, 6]) == 10"), ("test_none", "assert shop.total(None) == 0")];
    let mut project = Project::quick(&[("shop.py", TOTAL), ("test_old.py", &unittests("import shop", &tests))]);
    project.write(&[("shop.py", &TOTAL.replace("sum(lines)", "sum(lines or [])"))]);
    project.check.known_failures = vec!["test_none (test_old.Shop.test_none)".into()];
    project.needs_a_test = true;
    project.passed_in = passed_in;
    expect(&project.prove(&[]), "total proved", "proved");
}

#[test]
fn a_known_failure_that_a_fix_mends_proves_it_whether_or_not_the_check_has_run() {
    [None, Some(Duration::from_secs(20))].into_iter().for_each(a_mended_known_failure_proves_the_fix);
}

#[test]
fn a_test_that_only_reads_the_source_notices_nothing() {
    let reads = ("test_a_source", "assert open('shop.py').read().count('return') == 2");
    expect(&with_cap(&[reads]).prove(&["test_a_source"]), "cap unproved", "does_not_notice");
    let proof = with_cap(&[reads, CHECKS_CAP]).prove(&["test_cap"]);
    expect(&proof, "cap proved", "proved");
    assert_eq!(proof.functions[0].tests, ["test_new.Shop.test_cap"]);
}

#[test]
fn a_test_of_a_new_decorator_notices_though_the_function_never_runs() {
    let guard = "def guard(f):\n    return lambda *a: 'no'\n";
    let mut project = Project::quick(&[("shop.py", &format!("{guard}{TOTAL}"))]);
    project.write(&[
        ("shop.py", &format!("{guard}@guard\n{TOTAL}def cap(n):\n    return min(n, 10)\n")),
        ("test_new.py", &unittests("import shop", &[("test_guard", "assert shop.total([]) == 'no'")])),
    ]);
    expect(&project.prove(&["test_guard"]), "cap unproved", "proved");
}

#[test]
fn an_old_test_that_fails_in_the_copy_blinds_only_what_it_may_check() {
    let red = unittests("import shop", &[("test_red", "self.fail(); shop.fee(1)")]);
    let mut project = Project::quick(&[("shop.py", TOTAL), ("test_red.py", &red)]);
    project.write(&[(
        "shop.py",
        &format!("{TOTAL}def cap(n):\n    return min(n, 10)\ndef fee(n):\n    return n // 50\n"),
    )]);
    expect(&project.prove(&[]), "cap unproved, fee unknown", "");
}

#[test]
fn a_function_far_from_all_that_the_tests_load_is_untested() {
    let function = |name: &str| format!("exports.{name} = (n) => n * 2;\n");
    let (tax, view, row) = (function("tax"), function("view"), function("row"));
    let test = "require('node:test')('taxes', () => { require('./tax.js').tax(1) });";
    let base = [("lib/tax.js", &*tax), ("lib/tax.test.js", test), ("views/view.js", &view)];
    expect(&Project::new("node --test", &base).write(&[("views/row.js", &row)]).prove(&[]), "row unproved", "");

    // This test reaches it through a build that the copy does not make again.
    let test = "require('node:test')('rows', () => { require('../dist/row.js').row(1) });";
    let mut project = Project::new("node --test", &base);
    project.write(&[("dist/row.js", &row)]).commit();
    expect(&project.write(&[("views/row.js", &row), ("lib/row.test.js", test)]).prove(&[]), "row unknown", "");
}

#[test]
fn an_untested_function_does_not_hide_the_helper_that_a_test_notices() {
    let code = "def total(lines):\n    label(lines)\n    return sum(lines)\n\
        def label(lines):\n    return 100 / code(lines)\ndef code(lines):\n    return len(lines)\n";
    expect(&shop(code, &[]).prove(&[]), "total unproved, label unproved, code proved", "");

    let script = |rest: &str| format!("exports.total = function (lines) {{ {rest}");
    let test = "require('node:test')('total', () => { if (require('./shop.js').total([4]) != 1) throw 1 });";
    let mut project =
        Project::new("node --test", &[("shop.js", &script("return lines.length }")), ("shop.test.js", test)]);
    let code = "label(lines); return lines.length }\n\
        function label(lines) { return code(lines)[0].toFixed() }\nfunction code(lines) { return lines.slice(0) }";
    expect(&project.write(&[("shop.js", &script(code))]).prove(&[]), "total unproved, label unproved, code proved", "");
}

#[test]
fn what_cannot_be_told_is_unknown_and_says_why() {
    let unknown_because = |why: &str, spoil: &dyn Fn(&mut Project)| {
        let mut project = with_cap(&[("test_cap", "shop.cap(15)")]);
        spoil(&mut project);
        let proof = project.prove(&[]);
        expect(&proof, "cap unknown", "");
        assert!(reason(&proof).contains(why), "{}", reason(&proof));
    };
    unknown_because("the budget", &|project| project.budget = Duration::ZERO);
    unknown_because("names no tests", &|project| project.check.run = "true".into());
    unknown_because("not found", &|project| project.check.run = "no-such-folder/pytest".into());
    unknown_because("ran out of time", &|project| {
        (project.check.run, project.check.timeout) = ("sleep 60".into(), "0.1s".parse().unwrap());
    });
    unknown_because("the unchanged copy fails test_more.Shop.test_red", &|project| {
        project.write(&[("test_more.py", &unittests("", &[("test_red", "self.fail()")]))]);
    });
    unknown_because("could not be made", &|project| std::fs::write(project.folder.path().join("scratch"), "").unwrap());

    let proof = shop(&format!("{TOTAL}def cap(n:\n"), &[CHECKS_CAP]).prove(&["test_cap"]);
    expect(&proof, "", "unknown");
    assert_eq!(proof.unknown, ["shop.py does not parse at line 3"]);
}

#[test]
fn mocks_and_names_of_the_projects_do_not_hide_a_mark() {
    let test = "from unittest import mock; patch = mock.patch('builtins.__import__', side_effect=ImportError); \
        patch.start(); capped = shop.cap(15); patch.stop(); assert capped == 10";
    let code = format!("'Sums.'\nfrom __future__ import annotations\n{TOTAL}def cap(n):\n    return min(n, 10)\n");
    expect(&shop(&code, &[("test_cap", test)]).prove(&[]), "cap proved", "");

    let code =
        "import fs from 'node:fs';\nexport function process(text) {\n  fs.writeFileSync('out', text + '!');\n}\n";
    let test = "import fs from 'node:fs'; import test from 'node:test'; import { process } from './shop.mjs';\n\
        test('saves', (t) => { const write = t.mock.method(fs, 'writeFileSync', () => {}); process('a'); \
        if (write.mock.callCount() != 1) throw 1 });";
    let mut project = Project::new("node --test", &[]);
    expect(&project.write(&[("shop.mjs", code), ("shop.test.mjs", test)]).prove(&[]), "process proved", "");
}

#[test]
fn a_test_that_needs_another_new_one_to_run_first_is_seen_to_run_the_code() {
    let tests = [("test_a", "shop.ready = True"), ("test_b", "assert shop.ready and shop.cap(15) == 10")];
    expect(&with_cap(&tests).prove(&["test_b"]), "cap proved", "proved");
}

#[test]
fn a_new_test_that_only_finds_a_name_does_not_hide_the_old_one_that_proves_a_fix() {
    let old_test = unittests("import shop", &[("test_limit", "assert shop.LIMIT == 20")]);
    let mut project = Project::quick(&[("shop.py", "LIMIT = 10\n"), ("test_old.py", &old_test)]);
    project.write(&[
        ("shop.py", "LIMIT = 20\ndef later():\n    pass\n"),
        ("test_new.py", &unittests("import shop", &[("test_name", "assert callable(shop.later)")])),
    ]);
    project.needs_a_test = true;
    let proof = project.prove(&[]);
    expect(&proof, "", "proved");
    assert_eq!(proof.change.unwrap().tests, ["test_old.Shop.test_limit"]);
}

#[test]
fn a_skipped_test_is_skipped_whatever_it_prints_or_its_docstring_says() {
    let tests = [
        ("test_prints", "os.write(2, b'no database\\n'); self.skipTest('later')"),
        ("test_says", "'Caps 11 ... 99.'; self.skipTest('later')"),
    ];
    expect(&with_cap(&tests).prove(&["test_prints", "test_says"]), "cap unproved", "unreliable, unreliable");
}
