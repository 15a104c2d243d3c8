//! A fault does not switch the gate off, and looking does no harm.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{BROKEN, broken, with_checks};
use crate::support::{BINARY, Shop, assert_has, run};

#[test]
fn with_a_lost_base_the_checks_still_run_and_recover_finds_a_new_one() {
    for damage in [
        "rm -r .git/lockgate/trees",
        "git commit -q --amend -m new && git reflog expire --expire=now --all && git gc -q --prune=now",
    ] {
        let shop = Shop::new();
        let chat = shop.building();
        shop.sh(damage).ok();
        chat.tick();
        chat.write("src/app.py", BROKEN);
        for _ in 0..2 {
            let answer = chat.stop();
            assert!(answer.refusal.unwrap().contains("test_total") && answer.to_person.contains("snapshot is lost"));
        }
        assert_has(&shop.sh("lockgate doctor").exits(10), "lockgate recover");
        assert_has(&shop.sh("lockgate recover").ok(), "measured from the last commit");
        shop.sh("lockgate doctor").ok();
    }
}

#[test]
fn with_an_emptied_ledger_the_checks_still_run_and_the_person_is_told_each_time() {
    let shop = Shop::new();
    let chat = broken(&shop);
    shop.sh("rm -f .git/lockgate/ledger.db-*; : > .git/lockgate/ledger.db").ok();
    chat.held("test_total");
    for _ in 0..2 {
        let answer = chat.send("Stop", json!({"stop_hook_active": true}));
        assert!(
            answer.refusal.is_none()
                && answer.to_person.contains("`test` failed")
                && answer.to_person.contains("missing or empty")
        );
    }
    shop.sh("lockgate doctor").exits(10);
    assert_has(&shop.sh("lockgate recover").ok(), "set aside");
}

#[test]
fn half_a_character_in_an_event_opens_no_gate() {
    let shop = Shop::new();
    let chat = broken(&shop);
    for half in [r"\ud83d", r"\ude00 \\ud83d \ud83d\ud83d\ude00"] {
        let event = chat.event("Stop", json!({"last_assistant_message": "HALF"})).replace("HALF", half);
        assert_has(&run(chat.command(BINARY).args(["hook", "claude"]), &event).ok(), "test_total");
    }
}

#[test]
fn a_store_that_others_could_read_is_closed_to_them() {
    let shop = Shop::new();
    let chat = broken(&shop);
    let others = || shop.root.join(".git/lockgate").metadata().unwrap().permissions().mode() & 0o077;
    assert_eq!(others(), 0);
    shop.sh("chmod 755 .git/lockgate").ok();
    chat.stop();
    assert_eq!(others(), 0);
}

#[test]
fn verify_makes_no_copy_that_an_interruption_could_leave() {
    let shop = with_checks("test = 'test -z \"$(ls -A \"$TMPDIR\")\"'");
    shop.put("src/private.py", "x = 1\n");
    shop.sh("mkdir ../tmp && TMPDIR=$PWD/../tmp lockgate verify --base HEAD").ok();
}

#[test]
fn a_check_under_a_git_hook_does_not_get_gits_variables() {
    let shop = with_checks("test = 'test -z \"$GIT_DIR$GIT_INDEX_FILE$GIT_WORK_TREE\"'");
    shop.sh("GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index GIT_WORK_TREE=$PWD lockgate verify --base HEAD").ok();
}

#[test]
fn no_clean_filter_runs_and_no_large_file_is_stored() {
    let shop = Shop::new();
    shop.sh("echo '*.json filter=big' > .gitattributes && echo 1 > old.json && git add -A && git commit -qm big").ok();
    shop.sh("git config filter.big.clean 'touch ../filtered; cat' && git config filter.big.required true").ok();
    let chat = shop.trusted();
    chat.shell("echo 2 > old.json; head -c 600000 /dev/urandom | base64 > new.json").ok();
    chat.released();
    assert!(!shop.scratch.join("filtered").exists());
    assert_eq!(shop.sh("find .git/lockgate/trees -size +100k").ok(), "");
}
