//! How often a proof starts the runner, and that each start which it spares leaves the verdict true.

use std::time::Duration;

use lockgate_core::proof::{MutantVerdict, Proof};

use crate::project::{Project, expect, unittests};

const TOTAL: &str = "def total(lines):\n    return sum(lines)\n";
const CAP: &str = "def cap(n):\n    return min(n, 10)\n";

/// Has the check of `project` run `counter` first, and says that it has passed in the worktree.
fn counting(mut project: Project, counter: &str) -> Project {
    let count = project.folder.path().join("count");
    std::fs::write(&count, "").unwrap();
    project.check.run = format!("{counter} >> '{}' && {}", count.display(), project.check.run);
    project.settings.writable = vec![count.display().to_string()];
    project.passed_in = Some(Duration::from_secs(20));
    project
}

fn shop() -> Project {
    let old_test = unittests("import shop", &[("test_total", "assert shop.total([4, 6]) == 10")]);
    counting(Project::quick(&[("shop.py", TOTAL), ("test_old.py", &old_test)]), "echo start")
}

/// The proof, and the lines that the counter wrote.
fn prove(project: &Project, notes: &[&str]) -> (Proof, Vec<String>) {
    let (proof, file) = (project.prove(notes), project.folder.path().join("count"));
    let lines = std::fs::read_to_string(&file).unwrap().lines().map(String::from).collect();
    std::fs::write(file, "").unwrap();
    (proof, lines)
}

#[test]
fn a_fix_takes_one_start() {
    let tests = [("test_a_tuple", "assert shop.total((1,)) == 1"), ("test_text", "assert shop.total('12') == 3")];
    let mut project = shop();
    project.write(&[
        ("shop.py", &TOTAL.replace("sum(lines)", "sum(map(int, lines))")),
        ("test_new.py", &unittests("import shop", &tests)),
    ]);
    project.needs_a_test = true;
    let (proof, starts) = prove(&project, &[]);
    expect(&proof, "total proved", "proved");
    assert_eq!(starts.len(), 1);
}

#[test]
fn what_a_test_leaves_does_not_fail_it_in_the_next_scenario() {
    let hollow = [("test_cap", "open('left', 'x').close(); shop.cap(15)")];
    let mut project = shop();
    project.write(&[("shop.py", &format!("{TOTAL}{CAP}")), ("test_new.py", &unittests("import shop", &hollow))]);
    expect(&project.prove(&["test_cap"]), "cap unproved", "does_not_notice");
}

#[test]
fn a_refactor_takes_the_suite_once_and_shows_that_the_copy_ran() {
    let mut project = shop();
    project.write(&[("shop.py", &TOTAL.replace("sum(lines)", "sum(list(lines))"))]);
    let (proof, starts) = prove(&project, &[]);
    expect(&proof, "total unproved", "");
    assert_eq!(starts.len(), 1);

    // This test names the function, but loads the worktree's own file.
    let elsewhere = format!("import sys; sys.path.insert(0, {:?}); import shop", project.root);
    project.write(&[("test_old.py", &unittests(&elsewhere, &[("test_total", "assert shop.total([4, 6]) == 10")]))]);
    project.commit();
    project.write(&[("shop.py", &TOTAL.replace("sum(lines)", "sum(tuple(lines))"))]);
    expect(&project.prove(&[]), "total unknown", "");
}

#[test]
fn a_test_that_passes_only_in_the_worktree_or_after_another_is_no_witness() {
    let in_the_worktree = "assert 'scratch' not in __file__ and shop.cap(15) == 10";
    let mut project = shop();
    project.write(&[
        ("shop.py", &format!("{TOTAL}{CAP}")),
        ("test_new.py", &unittests("import shop", &[("test_cap", in_the_worktree)])),
    ]);
    expect(&project.prove(&["test_cap"]), "cap unknown", "unknown");

    let in_order = [("test_first", "shop.ready = True"), ("test_second", "assert shop.ready")];
    let mut project = shop();
    project.write(&[("test_order.py", &unittests("import shop", &in_order))]).commit();
    project.write(&[("shop.py", &format!("{TOTAL}{CAP}"))]);
    expect(&project.prove(&["test_second"]), "cap unproved", "untold");
}

#[test]
fn the_faults_of_a_rust_change_share_one_build() {
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n";
    let mut project =
        counting(Project::new("cargo test", &[("Cargo.toml", manifest), ("src/lib.rs", "")]), "cksum src/lib.rs");
    let code = "#![no_std]\npub fn cap(n: i32) -> i32 {\n    if n < 0 {\n        return 0;\n    }\n    if n > 99 {\n        \
                return -1;\n    }\n    n.min(5 + 5)\n}\n#[test]\nfn caps() {\n    assert_eq!((cap(15), cap(-1)), (10, 0));\n}\n";
    let (proof, mut builds) = prove(project.write(&[("src/lib.rs", code)]), &[]);
    expect(&proof, "cap proved", "");
    let survivors: Vec<usize> = proof.survivors().map(|mutant| mutant.line).collect();
    assert!(survivors.contains(&6) && !survivors.contains(&3), "{:?}", proof.mutants);
    assert!(proof.mutants.iter().filter(|mutant| mutant.verdict == MutantVerdict::Caught).count() > 1);
    builds.dedup();
    // The code as it is, the function emptied, marked, all the faults behind a switch, and those that survived.
    assert_eq!(builds.len(), 5);
}
