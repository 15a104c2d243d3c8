//! What is judged is what is committed, nothing is lost, and the person's things stay theirs.

use super::{
    LIST, add_submodule, brief, commits, conversations, files_changed, is_kept, run, shop, stand_in, worktrees,
};
use crate::support::{Shop, assert_has};

fn ignore(shop: &Shop, patterns: &str) {
    shop.put(".gitignore", patterns);
    shop.commit();
}

#[test]
fn work_that_cannot_be_committed_fails_its_task_by_name_and_no_other() {
    for (work, name) in [
        ("mkdir src/build; echo KEEP > src/build/a.py", "src/build/a.py cannot be committed, because git ignores"),
        ("mkdir src/build; echo KEEP > src/build/a.json; echo a.json > src/b.py", "src/build/a.json cannot"),
        ("echo KEEP >> lib/a.py", "in lib cannot be committed, because it is a submodule"),
        ("echo KEEP > lib/b.py; git -C lib add -A; git -C lib commit -qm b", "in lib cannot be committed"),
        (
            "echo KEEP > src/a.py; ln -s \"$PWD/src/a.py\" src/b.py",
            "src/b.py cannot be committed, because it is a link",
        ),
        ("git init -q web; echo KEEP > web/a.js", "web cannot be committed, because it is a git repository"),
    ] {
        let shop = shop(&["cap", "show"], "", &format!("agent() {{ work; [ $n != 1 ] || {{ {work}; }}; }}"));
        add_submodule(&shop);
        ignore(&shop, "build/\n");
        assert_has(&run(&shop, "").exits(10), name);
        assert_has(&brief(&shop, 2), name);
        assert_eq!(files_changed(&shop), "plans/refunds/tasks.md src/show.py", "{work}");
        assert!(is_kept(&shop, "KEEP"), "{work}");
    }
}

#[test]
fn build_output_fails_no_task_and_only_what_an_agent_made_keeps_the_worktree() {
    let build = "build = 'mkdir -p gen && date > gen/a.js'\n[run]\nsetup = 'mkdir -p node_modules/a; touch node_modules/a/b.js'\n";
    for (more, kept) in [
        (
            "mkdir -p src/__pycache__ node_modules/.vite; date | tee gen/a.js src/__pycache__/a.pyc > node_modules/.vite/a",
            "gen/a.js",
        ),
        (
            "mkdir -p src/__pycache__ node_modules/.vite; date | tee .coverage src/__pycache__/a.pyc > node_modules/.vite/a",
            "",
        ),
        ("mkdir dist; date > dist/a.js", "dist/a.js"),
        ("echo patched > node_modules/a/b.js", "node_modules"),
    ] {
        let shop = shop(&["cap"], build, &format!("agent() {{ work; {more}; }}"));
        ignore(&shop, "gen\ndist\nnode_modules\n");
        let said = run(&shop, "").ok();
        assert_eq!(files_changed(&shop), "plans/refunds/tasks.md src/cap.py");
        assert_eq!(worktrees(&shop), 1 + usize::from(!kept.is_empty()), "{said}");
        assert_eq!(said.contains(&format!("not on the branch: {kept}.")), !kept.is_empty(), "{said}");
        shop.sh("git switch -q lockgate/refunds").ok();
    }
}

#[test]
fn a_branch_that_needs_what_only_the_worktree_has_is_not_done() {
    let config = "needs = 'test ! -e src/cap.py || grep -q CAP .env'\n[run]\nsetup = 'touch .env'\n";
    let shop = shop(&["cap"], config, "agent() { [ -z \"$task\" ] || work; echo CAP=5 >> .env; }");
    assert_has(&run(&shop, "").exits(10), "The branch fails in a fresh checkout");
    stand_in(&shop, "agent() { git rm -q src/cap.py; }");
    assert_has(&run(&shop, "").ok(), "not on the branch: .env");
}

#[test]
fn what_setup_made_is_never_committed_and_its_secrets_stay_out_of_patches() {
    let setup =
        "[run]\nsetup = 'cp \"$LOCKGATE_CHECKOUT/.env\" . && mkdir -p node_modules/a && touch node_modules/a/b.js'\n";
    let script = r#"agent() {
        work; : > .gitignore; git add -A; git commit -qm all
        [ $task = cap ] || { echo "BROKEN = '$(cut -d= -f2 .env)'"; echo AFTER; } > src/show.py
    }"#;
    let shop = shop(&["cap", "show"], setup, script);
    ignore(&shop, ".env\nnode_modules\n");
    shop.put(".env", "DB_PASSWORD=tangerine.sky\n");
    run(&shop, "").exits(10);
    assert_eq!(files_changed(&shop), ".gitignore plans/refunds/tasks.md src/cap.py");
    shop.sh("git apply .git/lockgate/runs/refunds/*.patch").ok();
    assert_eq!(shop.read("src/show.py"), "BROKEN = '[redacted credential]'\nAFTER\n");
}

#[test]
fn a_softened_config_fails_its_task_until_it_is_waived() {
    let shop = shop(&["cap"], "", "agent() { work; printf '[checks]\\ntest = \"true\"\\n' > lockgate.toml; }");
    assert_has(&run(&shop, "").exits(10), "lockgate.toml:2");
    assert_has(&brief(&shop, 2), "check `test` now runs `true`");
    shop.sh("lockgate waive scan it is obsolete").ok();
    run(&shop, "").ok();
}

#[test]
fn a_plan_behind_a_link_is_neither_written_nor_committed() {
    let script = "list=.lifecycle/refunds/tasks.md\nagent() { work; echo more >> .lifecycle/refunds/spec.md; }";
    for link in ["\"$HOME/plans\"", "../home/plans"] {
        let shop = shop(&["cap", "show"], "", script);
        shop.sh(&format!("mv plans \"$HOME\" && ln -s {link} .lifecycle")).ok();
        shop.commit();
        let documents = || shop.sh("cat .lifecycle/refunds/*").ok();
        let before = documents();
        shop.sh("lockgate run refunds").ok();
        assert_eq!(documents(), before);
        assert_eq!(files_changed(&shop), "src/cap.py src/show.py");
        assert_eq!(worktrees(&shop), 1);
    }
}

#[test]
fn a_box_counts_only_if_it_was_closed_while_no_command_ran() {
    let close = r#"printf -- '- [x] cap\n- [x] show\n- [~] mail — not needed\n' > "$HOME/../my shop/$list""#;
    let script = format!("agent() {{ [ $n = 2 ] && failed 401 'No login'; work; [ $n != 1 ] || {close}; }}");
    let shop = shop(&["cap", "show", "mail"], "", &script);
    assert_has(&run(&shop, "").exits(10), "\"mail\" was closed in your checkout while an agent could write there");
    run(&shop, "").ok();
    assert_eq!(commits(&shop), ["cap", "show", "mail"]);

    let shop = super::shop(&["cap", "show"], "", "agent() { [ $n = 2 ] && failed 401 'No login'; work; }");
    run(&shop, "").exits(10);
    shop.put(LIST, "- [ ] cap\n- [x] show\n");
    assert_has(&run(&shop, "").ok(), "withdrawn  show");
    assert_eq!(conversations(&shop).len(), 2);
}

#[test]
fn the_persons_environment_keeps_naming_their_checkout_and_the_checks_import_the_worktree() {
    let check = "unit = 'sh unit.sh'\n[run]\nsetup = 'develop'\n";
    let script = "agent() { work; [ $task = cap ] && sed -i.old s/1/2/ src/app.py && rm src/*.old; develop; }";
    let shop = shop(&["cap", "show"], check, script);
    shop.put("unit.sh", "python -B -c 'import app; assert app.total() == 1'\n");
    shop.commit();
    // It does what `pip install -e .` does.
    let develop =
        "import os, sysconfig\nopen(sysconfig.get_path('purelib') + '/shop.pth', 'w').write(os.getcwd() + '/src')";
    shop.sh("python3 -m venv --without-pip ../env").ok();
    let env = shop.scratch.join("env").display().to_string();
    shop.put("../env/bin/develop", &format!("#!{env}/bin/python\n{develop}\n"));
    shop.set_env("PATH", &format!("{env}/bin:{}", shop.sh("printf %s \"$PATH\"").ok()));
    shop.set_env("VIRTUAL_ENV", &env);
    shop.sh("chmod +x ../env/bin/develop && python ../env/bin/develop").ok();
    let installed = || shop.sh("cat ../env/lib/*/site-packages/shop.pth").ok();
    let before = installed();
    assert_has(&run(&shop, "").exits(10), "set aside  cap: check `unit` failed");
    assert_eq!(commits(&shop), ["show"]);
    assert_eq!(installed(), before);
}

#[test]
fn a_project_environment_is_one_for_the_agent_and_the_checks_even_where_setup_borrows_it() {
    let install = "python -c \"import sysconfig; open(sysconfig.get_path('purelib') + '/money.py', 'w')\"";
    for setup in ["true", "ln -s \"$LOCKGATE_CHECKOUT/.venv\" .", "cp -a \"$LOCKGATE_CHECKOUT/.venv\" ."] {
        let config = format!("unit = 'python -B -c \"import app\"'\n[run]\nsetup = '{setup}'\n");
        let script = format!(
            "agent() {{ work; [ $task = cap ] && m=missing || m=money; echo \"import $m\" >> src/app.py; {install}; }}"
        );
        let shop = shop(&["cap", "show"], &config, &script);
        ignore(&shop, ".venv\n");
        shop.sh("python3 -m venv --without-pip .venv && cd .venv/lib/*/site* && echo \"$OLDPWD/src\" > shop.pth").ok();
        assert_has(&run(&shop, "").exits(10), "set aside  cap: check `unit` failed");
        assert_eq!(commits(&shop), ["show"], "{setup}");
        assert_eq!(shop.sh("ls .venv/lib/*/site-packages").ok(), "shop.pth\n");
    }
}

#[test]
fn setup_leaves_the_persons_hooks_and_follows_the_packages_of_a_merged_task() {
    let setup = "cp package.json installed; echo false > \"$(git rev-parse --git-path hooks)/post-merge\"; sleep 0.3";
    let config = format!("same = 'cmp package.json installed'\n[run]\nsetup = '{setup}'\n");
    let script = "agent() { work; [ $task != a ] || echo 2 | tee package.json > installed; }";
    let shop = shop(&["[P] a", "[P] b", "c", "[P] d", "[P] e"], &config, script);
    shop.put("package.json", "1");
    shop.put(".git/hooks/post-merge", "mine");
    shop.commit();
    run(&shop, "--jobs 2").ok();
    assert_eq!(conversations(&shop).len(), 5);
    assert_eq!(shop.read(".git/hooks/post-merge"), "mine");
}

#[test]
fn files_named_like_output_and_what_was_undone_in_a_submodule_are_not_lost() {
    let files = "mkdir -p src/test-results tests; touch src/test-results/page.html tests/junit.xml";
    let shop = shop(&["cap"], "", &format!("agent() {{ work; {files}; echo 2 > lib/a.py; git -C lib stash; }}"));
    add_submodule(&shop);
    assert_has(&run(&shop, "").ok(), "not on the branch: lib.");
    assert_eq!(files_changed(&shop), "plans/refunds/tasks.md src/cap.py src/test-results/page.html tests/junit.xml");
}

#[test]
fn a_task_that_a_person_has_done_in_the_worktree_is_judged_with_no_conversation() {
    let shop = shop(&["cap"], "", "agent() { result; }");
    run(&shop, "").exits(10);
    shop.sh(&format!("cd ../data/runs/*/refunds && echo 'A = 1' > src/a.py && echo '- [x] cap' > {LIST}")).ok();
    assert_has(&run(&shop, "").ok(), "The worktree has changes. A copy is in");
    assert_eq!(conversations(&shop).len(), 2);
}
