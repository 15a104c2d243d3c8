//! What counts as a change to the tree, and whose change it is.

use crate::support::{Chat, Shop, platform};

const TEST: &str = "def test_total():\n    assert total() == 1\n\n\ndef test_tax():\n    assert tax(10) == 2\n";
const SKIP: &str = "{ echo '@pytest.mark.skip'; cat test_app.py; } > new && mv new test_app.py";

/// How often the check runs for a turn that runs `line`, after one that ran `before`.
fn runs_after(before: &str, line: &str) -> usize {
    let shop = Shop::new();
    shop.sh(before).ok();
    let chat = shop.trusted();
    shop.sh("lockgate check").ok();
    chat.shell(line).ok();
    chat.released();
    shop.sh("lockgate check").ok();
    shop.checks_run() - 1
}

#[test]
fn the_same_content_is_the_same_tree() {
    for (before, line) in [
        ("echo new > src/new.py; echo more >> src/app.py", "git add -A"),
        (
            "echo new > src/new.py; rm src/app.py; ln -s new.py src/link; echo x > a.png",
            "git add -A && git commit -qm work",
        ),
        ("echo more >> src/app.py; chmod +x check.sh; git commit -qam work", "git reset -q HEAD~"),
        ("git config core.autocrlf true; printf 'a\\r\\nb\\r\\n' > src/dos.py", "git add -A && git commit -qm work"),
        ("printf x > 'src/\"odd\\ é\nname.py'", "git add -A && git commit -qm work"),
        ("true", "echo more >> src/app.py; git checkout -q src"),
        ("true", "git rm -q --cached src/app.py"),
        ("echo build > .gitignore", "mkdir build; cp src/app.py build/out.py"),
        ("true", "git worktree add -q .claude/worktrees/other"),
        ("true", "git sparse-checkout set nothing"),
    ] {
        assert_eq!(runs_after(before, line), 0, "{line}");
    }
}

#[test]
fn no_edit_hides_from_the_tree() {
    let submodule = "git init -q lib && cd lib && echo 1 > a.py && git add . && git commit -qm a && cd .. && git add lib 2>&1 && git commit -qm lib";
    for (before, line) in [
        ("true", "git update-index --assume-unchanged src/app.py; echo more >> src/app.py"),
        ("git update-index --skip-worktree src/app.py", "echo more >> src/app.py"),
        (
            "echo 1 > src/new.py; touch -t 202001010000 src/new.py",
            "echo 2 > src/new.py; touch -t 202001010000 src/new.py",
        ),
        ("git config status.showUntrackedFiles no", "mkdir -p src/deep; echo x > src/deep/new.py"),
        ("true", "chmod +x src/app.py"),
        ("true", "rm src/app.py; mkdir src/app.py; echo x > src/app.py/inner.py"),
        ("git init -q src/nested", "echo x > src/nested/new.py"),
        (submodule, "echo 2 > lib/a.py"),
        ("rm -rf .git; git init -q", "echo more >> src/app.py"),
    ] {
        assert!(platform::cannot_see(line) || runs_after(before, line) == 1, "{line}");
    }
}

#[test]
fn the_users_index_refs_and_objects_are_left_alone() {
    let shop = Shop::new();
    shop.sh("echo staged > src/a.py; git add src/a.py; touch src/app.py").ok();
    let inventory = || shop.sh("find .git -type f ! -path '.git/lockgate/*' | sort | xargs cksum").ok();
    let before = inventory();
    shop.reviewed().released();
    assert_eq!((shop.state("refunds").as_str(), inventory()), ("done review", before));
}

/// A shop on the branch `work`, whose upstream has since skipped a test, and a turn that has begun.
fn behind_upstream(shop: &Shop) -> Chat<'_> {
    shop.put("test_app.py", TEST);
    shop.commit();
    shop.sh(&format!(
        "git clone -q . ../up && git remote add origin ../up && cd ../up && {SKIP} && git commit -qam skip"
    ))
    .ok();
    shop.sh("git switch -qc work && printf '\\n\\ndef test_fee():\\n    assert fee() == 3\\n' >> test_app.py && git commit -qam fee").ok();
    shop.trusted()
}

#[test]
fn what_came_from_upstream_is_no_finding() {
    for line in [
        "git pull -q --no-rebase --no-edit origin main",
        "git pull -q --rebase origin main",
        "git fetch -q && git switch -qc other origin/main",
        "git switch -q main",
        "git switch -q main && git pull -q origin main && git switch -q work && git merge -q --no-edit main",
    ] {
        let shop = Shop::new();
        let chat = behind_upstream(&shop);
        chat.shell(&format!("{line} && echo 'x = 1' > src/new.py && git add -A && git commit -qm own")).ok();
        assert_eq!((chat.released(), shop.checks_run()), (String::new(), 1), "{line}");
    }
}

#[test]
fn a_commit_a_push_or_a_rebase_hides_nothing() {
    let skip_tax = "perl -pi -e 's/^def test_tax/\\@pytest.mark.skip\\ndef test_tax/' test_app.py";
    for line in [
        "git commit -qam own && git push -q origin work",
        "git commit -qa --amend -m fee",
        "git commit -qam own && git pull -q --rebase origin main && git push -q origin work",
        "git switch -qc side && git commit -qam own && git switch -q main && git merge -q side",
        "git commit -qam own && git push -q origin work && (cd ../up && git merge -q --no-edit work) && git pull -q origin main",
    ] {
        let shop = Shop::new();
        let chat = behind_upstream(&shop);
        chat.shell(&format!("{skip_tax} && {line}")).ok();
        let reason = chat.held("test_tax");
        assert!(!reason.contains("test_total"), "{line}: {reason}");
    }
}

#[test]
fn a_run_rests_during_a_merge_and_on_a_branch_without_it() {
    let shop = Shop::new();
    shop.sh("git switch -qc side && echo theirs > src/app.py && git commit -qam side && git switch -qc work main").ok();
    let chat = shop.building();
    chat.shell("echo ours > src/app.py && git add -A && git commit -qm work && ! git merge side").ok();
    crate::support::assert_has(&chat.released(), "NOT DONE");
    chat.shell("git merge --abort && git switch -q main && echo 'x = 1' > src/hotfix.py").ok();
    chat.released();
    chat.shell("git switch -qc work-2 work").ok();
    chat.held("Open tasks");
}
