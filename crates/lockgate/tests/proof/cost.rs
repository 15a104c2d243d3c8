//! How often a proof starts the runner, and that each start which it spares leaves the verdict true.

use std::time::Duration;

use lockgate_core::proof::{MutantVerdict, Proof};

use crate::project::{Project, expect, unittests};
use crate::tools;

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
    assert_eq!(builds.len(), 1);
}

#[test]
fn a_rust_form_that_does_not_compile_is_taken_out_of_the_shared_build() {
    let manifest = "[package]\nname = \"shop\"\nedition = \"2021\"\n";
    let mut project =
        counting(Project::new("cargo test", &[("Cargo.toml", manifest), ("src/lib.rs", "")]), "cksum src/lib.rs");
    let code = "pub struct Cart(u32);\npub fn cart(n: u32) -> Cart {\n    Cart(n + 1)\n}\n\
                pub fn fee(n: u32) -> u32 {\n    n / 50\n}\n\
                #[test]\nfn fills() {\n    fee(1);\n    assert_eq!(cart(1).0, 2);\n}\n";
    let (proof, mut builds) = prove(project.write(&[("src/lib.rs", code)]), &[]);
    expect(&proof, "cart proved, fee unproved", "");
    builds.dedup();
    // With a `Cart::default()`, and without.
    assert_eq!(builds.len(), 2);
}

fn go_shop(code: &str, test: &str) -> Project {
    let base = [("go.mod", "module example.com/m\ngo 1.12\n"), ("shop.go", "package shop\n")];
    let mut project = counting(Project::new("go test ./...", &base), "cksum shop.go");
    project.write(&[("shop.go", &format!("package shop\n{code}")), ("shop_test.go", &format!("package shop\n{test}"))]);
    project
}

const GO_CAP: &str = "func limit(n int) int {\n\tif n < 0 {\n\t\treturn 0\n\t}\n\treturn n % 10\n}\n\
                      func note(n *int) {\n\t*n = *n + 1\n}\n";

#[test]
fn the_faults_of_a_go_change_share_one_build_even_if_a_test_clears_its_variables() {
    if !tools::has("go") {
        return;
    }
    let test = "import (\"os\"; \"testing\")\nfunc TestLimit(t *testing.T) {\n\tos.Clearenv()\n\tn := 0\n\tnote(&n)\n\
                \tif limit(15) != 5 { t.Fail() }\n}\n";
    let project = go_shop(GO_CAP, test);
    let (proof, mut builds) = prove(&project, &[]);
    expect(&proof, "limit proved, note unproved", "");
    assert!(project.sh("find ../scratch -name '*.test'").ends_with("/m.test\n"), "no test program was kept");
    assert!(proof.survivors().any(|mutant| mutant.line == 3), "{:?}", proof.mutants);
    builds.dedup();
    assert_eq!(builds.len(), 1);
}

#[test]
fn a_go_function_with_a_label_is_built_by_itself() {
    if !tools::has("go") {
        return;
    }
    let code = "func first(all []int) int {\n\tn := 0\nouter:\n\tfor _, n = range all {\n\t\tbreak outer\n\t}\n\treturn n\n}\n";
    let test = "import \"testing\"\nfunc TestFirst(t *testing.T) { if first([]int{4, 5}) != 4 { t.Fail() } }\n";
    expect(&go_shop(code, test).prove(&["TestFirst"]), "first proved", "proved");
}

#[test]
fn a_test_that_minds_the_switches_is_no_witness_for_that() {
    if !tools::has("go") {
        return;
    }
    let code = "import \"runtime\"\nfunc note(n *int) { *n = *n + 1 }\n\
                var line = func() int { _, _, line, _ := runtime.Caller(0); return line }\n";
    let test = "import \"testing\"\nfunc TestLine(t *testing.T) { note(new(int)); if line() != 4 { t.Fail() } }\n";
    let mut project = go_shop(&code.replace("*n = *n + 1", "*n = 1 + *n"), test);
    project.commit();
    project.write(&[("shop.go", &format!("package shop\n{code}"))]);
    expect(&project.prove(&[]), "note unproved", "");
}

#[test]
fn a_go_function_that_runs_while_variables_get_their_values_is_switched_too() {
    if !tools::has("go") {
        return;
    }
    let code = "type named interface{ name() string }\ntype cat struct{}\nvar known = named(cat{}).name()\n\
                func (cat) name() string { return \"c\" + \"at\" }\n";
    let test = "import \"testing\"\nfunc TestKnown(t *testing.T) { if known != \"cat\" { t.Fail() } }\n";
    expect(&go_shop(code, test).prove(&[]), "name proved", "");
}

fn workspace(member: &str, files: &[(&str, &str)]) -> Project {
    let root = "[package]\nname = \"shop\"\nedition = \"2021\"\n[workspace]\n[dependencies]\nsub.path = \"sub\"\n";
    let member = format!("[package]\nname = \"sub\"\nedition = \"2021\"\n{member}");
    Project::new("cargo test --workspace", &[&[("Cargo.toml", root), ("sub/Cargo.toml", &member)], files].concat())
}

#[test]
fn rust_that_runs_in_a_macro_or_a_build_script_is_built_for_each_fault() {
    let of_a_macro = "#[proc_macro]\npub fn sixty(_: proc_macro::TokenStream) -> proc_macro::TokenStream {\n\
                      big(6).to_string().parse().unwrap()\n}\nfn big(n: u32) -> u32 { n + 1 }\n";
    let test = "#[test]\nfn is_sixty() { assert_eq!(sub::sixty!(), 60) }\n";
    let mut project = workspace("[lib]\nproc-macro = true\n", &[("src/lib.rs", test), ("sub/src/lib.rs", of_a_macro)]);
    expect(&project.write(&[("sub/src/lib.rs", &of_a_macro.replace("+ 1", "* 10"))]).prove(&[]), "big proved", "");

    let script = "fn main() { println!(\"cargo:rustc-env=BIG={}\", big(6)) }\nfn big(n: u32) -> u32 { n + 1 }\n";
    let test = "#[test]\nfn is_sixty() { assert_eq!(env!(\"BIG\"), \"60\") }\n";
    let files = [("src/lib.rs", ""), ("sub/src/lib.rs", test), ("sub/src/make.rs", script)];
    let mut project = workspace("build = \"src/make.rs\"\n", &files);
    expect(&project.write(&[("sub/src/make.rs", &script.replace("+ 1", "* 10"))]).prove(&[]), "big proved", "");
}

#[test]
fn an_error_in_one_crate_is_not_laid_to_a_file_of_the_same_name_in_another() {
    let top = "pub fn top(n: u32) -> u32 {\n    n + 1\n}\n#[test]\nfn grows() { assert!(top(1) > 1) }\n";
    let mut project =
        workspace("", &[("src/lib.rs", top), ("sub/src/lib.rs", "pub fn get(n: u32) -> u32 {\n    n + 1\n}\n")]);
    let get = "pub fn get(n: u32) -> bool {\n    n > 1\n}\n";
    project.write(&[("src/lib.rs", &top.replace("+ 1", "+ 2")), ("sub/src/lib.rs", get)]);
    expect(&project.prove(&[]), "top unproved, get unproved", "");
}
