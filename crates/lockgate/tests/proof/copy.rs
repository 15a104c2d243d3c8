//! The ways in which a scratch copy can give a wrong answer, or do harm.

use crate::project::{Project, expect, unittests};
use crate::tools;

const SHOP: &str = "def cap(n):\n    return min(n, 10)\ndef fee(n):\n    return n // 50\n";
const VERDICTS: &str = "cap proved, fee unproved";
/// Every file and link of the user's, with its inode and its content.
const LISTING: &str =
    "find . -type f -o -type l | sort | while read -r file; do ls -ldi \"$file\"; cksum \"$file\"; done 2>&1; true";

fn tests() -> String {
    unittests("from shop import cap, fee", &[("test_cap", "fee(1); assert cap(15) == 10")])
}

/// A project in `folder/shop` that is installed, editable, in its own `.venv`.
fn installed(run: &str, folder: &str) -> Project {
    let manifest = "[project]\nname = 'shop'\nversion = '1'\n";
    let mut project = Project::new(run, &[("pyproject.toml", manifest), (&format!("{folder}/shop/__init__.py"), "")]);
    project.sh(&format!(
        "'{}/bin/python' -m venv --without-pip .venv && echo \"$PWD/{folder}\" > \"$(echo .venv/lib/*/site-packages)/shop.pth\"", tools::python().display()
    ));
    project.write(&[(&format!("{folder}/shop/__init__.py"), SHOP), ("test_shop.py", &tests())]);
    project
}

#[test]
fn an_editable_install_does_not_hide_the_copy() {
    for folder in ["src", "packages/odd"] {
        expect(&installed(". .venv/bin/activate && python -m unittest", folder).prove(&[]), VERDICTS, "");
    }
}

#[test]
fn an_environment_that_poetry_keeps_elsewhere_is_used_and_never_written() {
    let mut project = installed("", "packages/odd");
    let outside = project.folder.path().canonicalize().unwrap();
    // Like Poetry, it knows the environment only from the project's own folder, and prefers one that is active.
    let poetry = format!(
        "case $1 in env) [ \"$PWD\" = '{}' ] && echo '{}/venv';; \
         run) touch \"$VIRTUAL_ENV/written\"; shift 2; \"$VIRTUAL_ENV/bin/python\" \"$@\";; esac",
        project.root.display(),
        outside.display()
    );
    std::fs::write(outside.join("poetry"), format!("#!/bin/sh\n{poetry}")).unwrap();
    project.sh("chmod +x ../poetry && mv .venv ../venv");
    project.check.run = format!("'{}/poetry' run python -m unittest", outside.display());
    expect(&project.prove(&[]), VERDICTS, "");
    assert!(!outside.join("venv/written").exists());
}

#[test]
fn an_installer_in_the_check_never_reaches_the_users_environment() {
    let mut project = installed("", "src");
    // `uv sync` removes what the project does not list, and writes its own files into the environment.
    project.sh("cd .venv/lib/*/site-packages && mkdir spare-1.dist-info && cd spare-1.dist-info && \
        printf 'Name: spare\\nVersion: 1\\n' > METADATA && echo spare-1.dist-info/METADATA,, > RECORD");
    let uv = format!("UV_OFFLINE=1 '{}/bin/uv'", tools::python().display());
    project.write(&[("sync.sh", &format!("{uv} sync"))]).check.run =
        format!("sh sync.sh && {uv} run python -m unittest");
    let before = project.sh(LISTING);
    expect(&project.prove(&[]), VERDICTS, "");
    assert_eq!(project.sh(LISTING), before);
}

#[test]
fn a_check_that_runs_the_users_folder_blames_nothing() {
    let mut project = Project::quick(&[]);
    let script = project.folder.path().join("elsewhere.sh");
    let pytest = format!("'{}/bin/python' -m pytest -p no:cacheprovider", tools::python().display());
    std::fs::write(&script, format!("cd '{}' && {pytest}", project.root.display())).unwrap();
    project.check.run = format!("sh '{}'", script.display());
    let proof = project.write(&[("shop.py", SHOP), ("test_shop.py", &tests())]).prove(&["test_cap"]);
    expect(&proof, "cap unknown, fee unknown", "unknown");
}

#[test]
fn bytecode_of_the_same_size_and_second_is_not_reused() {
    let mut project = Project::quick(&[]);
    // With `-E`, Python writes bytecode whatever lockgate has set.
    project.check.run = format!("touch -t 202001010000 shop.py && {}", project.check.run.replace(" -m", " -E -m"));
    let test = unittests("import shop", &[("test_add", "assert shop.add(1) == 3")]);
    let proof =
        project.write(&[("shop.py", "def add(n):\n    return n + 1 + 1\n"), ("test_shop.py", &test)]).prove(&[]);
    assert_eq!((proof.mutants.len(), proof.survivors().count()), (1, 0));
}

#[test]
fn a_workspace_package_resolves_to_the_copy() {
    let mut project = Project::new("node --test", &[("packages/money/package.json", r#"{"name": "@shop/money"}"#)]);
    project
        .sh("mkdir -p node_modules/@shop node_modules/ten && ln -s ../../packages/money node_modules/@shop/money && \
        echo 'module.exports = 10' > node_modules/ten/index.js");
    let test = "const { cap, fee } = require('@shop/money');\n\
        require('node:test')('caps', () => { fee(1); require('node:assert').equal(cap(15), 10) });";
    let money = "exports.cap = (n) => Math.min(n, require('ten'));\nexports.fee = (n) => n / 50;";
    expect(&project.write(&[("packages/money/index.js", money), ("cart.test.js", test)]).prove(&[]), VERDICTS, "");
}

#[test]
fn the_users_cargo_build_is_left_as_it_was() {
    let mut project = Project::new("", &[("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n[workspace]")]);
    let shared = project.folder.path().join("shared");
    project.check.run = format!("CARGO_TARGET_DIR='{}' cargo test --lib", shared.display());
    let code = "pub fn cap(n: u32) -> u32 { n.min(10) }\n#[cfg(windows)]\npub fn fee(n: u32) -> u32 { n / 50 }\n\
        #[test]\nfn caps() { assert_eq!(cap(15), 10) }";
    project.write(&[("src/lib.rs", code)]);
    project.sh(&project.check.run);
    let before = tools::sh(&shared, LISTING);
    expect(&project.prove(&[]), "cap proved, fee unknown", "");
    assert_eq!(tools::sh(&shared, LISTING), before);
}

#[test]
fn tests_that_write_through_a_link_write_to_the_copy() {
    let mut project = Project::quick(&[("data/log.txt", "mine")]);
    project.sh("ln -s \"$PWD/data\" out && echo 'LIMIT = 10' > generated.py");
    let test = unittests(
        "import generated, shop",
        &[("test_cap", "open('out/log.txt', 'w').close(); assert shop.cap(15) == generated.LIMIT")],
    );
    project.write(&[("shop.py", SHOP), ("test_shop.py", &test)]);
    let before = project.sh(LISTING);
    expect(&project.prove(&[]), VERDICTS, "");
    assert_eq!(project.sh(LISTING), before);
}

#[test]
fn what_a_killed_proof_left_in_the_copy_is_put_right() {
    let mut project = Project::quick(&[]);
    project.write(&[("shop.py", SHOP), ("test_shop.py", &tests())]).prove(&[]);
    let scratch = project.folder.path().join("scratch");
    let spoil = "cd \"copy$OLDPWD\" && echo broken > test_shop.py && echo broken > test_stray.py";
    project.sh(&format!("cd '{}' && echo '{{' > runs.json && {spoil}", scratch.display()));
    expect(&project.prove(&[]), VERDICTS, "");
}

#[test]
fn a_step_after_the_tests_or_guarded_by_them_never_runs_on_faulty_code() {
    let mut project = Project::quick(&[]);
    let published = project.root.with_file_name("published");
    project.settings.writable = vec![published.display().to_string()];
    let test = project.check.run.clone();
    let publish = format!("cat shop.py >> '{}/all'", published.display());
    project.check.run = format!("{test} && {publish} && {test} && echo last >> '{}/all'", published.display());
    let tests = unittests("from shop import cap", &[("test_cap", "assert cap(15) == 10")]);
    let proof =
        project.write(&[("shop.py", "def cap(n):\n    return min(n, 10)\n"), ("test_shop.py", &tests)]).prove(&[]);
    expect(&proof, "cap proved", "");
    let all = std::fs::read_to_string(published.join("all")).unwrap();
    assert!(!all.contains("return None") && !all.contains("return 0") && !all.contains("last"), "{all}");
}
