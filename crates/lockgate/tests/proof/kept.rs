//! What is kept from one proof to the next never changes a verdict.

use std::fs;

use crate::project::{Project, expect, unittests};

/// Each thing that the verdicts rest on: its file, and two contents for it. With all the first ones, all is proved.
const PARTS: &[(&str, [&str; 2])] = &[
    ("shop.py", [SHOP, "def cap(n):\n    return min(n, 10)\ndef pay(n):\n    return min(n, 10)\n"]),
    ("fixtures/help.py", ["def same(a, b):\n    assert a == b\n", "def same(a, b):\n    assert a != ...\n"]),
    ("fixtures/cases.json", ["[15]", "[]"]),
    ("ignored.txt", ["on", "no"]),
    ("../rates/switch.txt", ["on", "no"]),
];
const SHOP: &str = "def cap(n):\n    return min(n, 10)\ndef pay(n):\n    return cap(n)\n";

fn set(project: &mut Project, (path, contents): &(&str, [&str; 2]), which: usize) {
    if path.ends_with(".txt") {
        let file = project.root.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, contents[which]).unwrap();
    } else {
        project.write(&[(path, contents[which])]);
    }
}

fn project() -> Project {
    let mut project = Project::quick(&[]);
    let is_on = "open('ignored.txt').read() == open('../rates/switch.txt').read() == 'on'";
    let test = format!("[same(shop.pay(n), 10) for n in json.load(open('fixtures/cases.json')) if {is_on}]");
    project.write(&[(
        "test_shop.py",
        &unittests("import json, shop\nfrom fixtures.help import same", &[("test_pay", &test)]),
    )]);
    PARTS.iter().for_each(|part| set(&mut project, part, 0));
    project
}

#[test]
fn the_same_files_start_no_runner_again() {
    let project = project();
    expect(&project.prove(&["test_pay"]), "cap proved, pay proved", "proved");
    expect(&project.prove(&["Shop.test_pay"]), "cap proved, pay proved", "proved");
    assert_eq!(project.starts() == 0, project.keeps_runs());
}

#[test]
fn nor_do_they_where_the_whole_suite_was_needed() {
    let mut project = project();
    project.write(&[("shop.py", &format!("{SHOP}def fee(n):\n    return n / 50\n"))]);
    for _ in 0..2 {
        expect(&project.prove(&["test_pay"]), "cap proved, pay proved, fee unproved", "proved");
    }
    assert_eq!(project.starts() == 0, project.keeps_runs());
}

#[test]
fn a_proof_is_the_same_with_and_without_what_was_kept() {
    let mut random = fastrand::Rng::with_seed(25);
    let mut project = project();
    let mut order = Vec::from_iter(PARTS);
    random.shuffle(&mut order);
    // Each part goes wrong alone, and then any go either way.
    let mut steps: Vec<_> = order.into_iter().flat_map(|part| [(part, 1), (part, 0)]).collect();
    steps.extend((0..4).map(|_| (&PARTS[random.usize(..PARTS.len())], random.usize(..2))));
    let all_proved = project.prove(&["test_pay"]);
    for (number, (part, which)) in steps.into_iter().enumerate() {
        set(&mut project, part, which);
        let with = project.prove(&["test_pay"]);
        fs::remove_file(project.folder.path().join("scratch/runs.json")).unwrap();
        assert_eq!(with, project.prove(&["test_pay"]), "after {}", part.0);
        assert!(number >= 2 * PARTS.len() || (with == all_proved) == (which == 0), "after {}", part.0);
    }
}

#[test]
fn a_kept_run_falls_with_an_editable_package_and_with_a_new_neighbour() {
    let mut project = Project::new(".venv/bin/python -m unittest", &[]);
    project.sh(&format!(
        "'{}/bin/python' -m venv --without-pip .venv && mkdir ../rates && echo 'ON = False' > ../rates/rates.py && \
         (cd ../rates && pwd) > \"$(echo .venv/lib/*/site-packages)/rates.pth\"",
        crate::tools::python().display()
    ));
    let test = "assert shop.cap(15) == 10 or rates.ON == os.path.exists('../golden')";
    let tests = unittests("import os, rates, shop", &[("test_cap", test)]);
    project.write(&[("shop.py", "def cap(n):\n    return min(n, 10)\n"), ("test_shop.py", &tests)]);
    expect(&project.prove(&[]), "cap unproved", "");
    project.sh("echo 'ON = True' > ../rates/rates.py");
    expect(&project.prove(&[]), "cap proved", "");
    project.sh("touch ../golden");
    expect(&project.prove(&[]), "cap unproved", "");
}
