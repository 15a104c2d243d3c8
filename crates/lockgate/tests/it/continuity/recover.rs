use super::{alter, end, entries, killed, talk};
use crate::support::{SPEC, Shop, TASKS, assert_has};

fn recover(shop: &Shop) -> String {
    shop.sh("lockgate recover").ok()
}

#[test]
fn stranded_episodes_are_closed_and_live_ones_spared() {
    let shop = Shop::new();
    let [silent, long] = &talk(&shop, 1, 2)[..] else { unreachable!() };
    end(talk(&shop, 5, 1));
    long.prompt("Still here");
    let dead = killed(&shop);
    let found = shop.sh("lockgate doctor").exits(10);
    assert!(found.contains(&format!("episode {} ", silent.id)) && !found.contains(&format!("{} ", long.id)), "{found}");
    assert_ne!(long.shell("lockgate recover").code, 0);
    assert_has(&recover(&shop), "Closed 2 episodes as interrupted");
    let mut closed = entries(&shop, "episode_closed");
    closed.retain(|record| record["entry"]["reason"] == "interrupted");
    assert_eq!(closed.iter().map(|it| it["session"].as_str().unwrap()).collect::<Vec<_>>(), [&dead.id, &silent.id]);
    shop.sh("lockgate doctor").ok();
    assert_eq!(recover(&shop), "There is nothing to recover.\n");
}

#[test]
fn a_damaged_ledger_is_set_aside_and_the_work_found_again() {
    let garbage = |shop: &Shop| drop(shop.sh("cd .git/lockgate; rm ledger.db-*; yes | head -c 8192 > ledger.db").ok());
    let cut = |shop: &Shop| {
        alter(shop, "PRAGMA wal_checkpoint(TRUNCATE)");
        shop.sh("cd .git/lockgate; head -c 9000 ledger.db > cut; mv cut ledger.db").ok();
    };
    let bad_entry = |shop: &Shop| alter(shop, "UPDATE entries SET entry = '{' WHERE seq = 2");
    let no_table = |shop: &Shop| alter(shop, "DROP TABLE entries");
    for harm in [&garbage as &dyn Fn(&Shop), &cut, &bad_entry, &no_table] {
        let shop = Shop::new();
        let chat = shop.building();
        harm(&shop);
        chat.stop();
        assert_has(&shop.sh("lockgate doctor").exits(10), "FAIL store ledger — damaged");
        let damaged = shop.sh("cksum < .git/lockgate/ledger.db").ok();
        let said = chat.typed("recover").text();
        assert!(said.contains("set aside") && said.contains("/lockgate:trust"), "{said}");
        assert_eq!(shop.sh("cat .git/lockgate/damaged-*/ledger.db | cksum").ok(), damaged);
        assert_eq!(shop.state("refunds"), "waiting build");
        assert_has(&recover(&shop), "nothing to recover");
        shop.sh("lockgate doctor").ok();
        chat.typed("approve");
        chat.write("src/refund.py", "x = 2\n");
        chat.held("Add the endpoint");
    }
}

#[test]
fn a_fresh_clone_is_told_where_the_work_stands() {
    let ticked = "- [x] Add the endpoint\n- [ ] Show the status\n";
    let (spec, list) = (".lifecycle/work/spec.md", ".lifecycle/work/tasks.md");
    let scope = (".lifecycle/slice-001-cart/scope.md", SPEC);
    let slice = ("docs/plan/slice-001-cart.md", "# Cart\n\nStatus: todo\n");
    for (files, name, state) in [
        (&[(spec, SPEC), (list, TASKS)][..], "work", "waiting build"),
        (&[(spec, SPEC)], "work", "waiting spec"),
        (&[slice, scope], "slice-001-cart", "waiting plan"),
        (&[slice, scope, (".lifecycle/slice-001-cart/tasks.md", ticked)], "slice-001-cart", "waiting implement"),
        (&[("docs/REQUIREMENTS.md", SPEC), ("docs/prd.md", SPEC)], "plan", "waiting architecture"),
    ] {
        let shop = Shop::new();
        files.iter().for_each(|(path, text)| shop.put(path, text));
        shop.commit();
        assert_has(&recover(&shop), "last committed");
        assert_eq!(shop.state(name), state);
        assert_has(&recover(&shop), "nothing to recover");
        assert_eq!(shop.sh("git status --porcelain").ok(), "");
    }
}

#[test]
fn finished_work_and_a_finished_plan_need_no_run() {
    let shop = Shop::new();
    for path in [".lifecycle/work/spec.md", ".lifecycle/slice-001-cart/scope.md", "docs/REQUIREMENTS.md"] {
        shop.put(path, SPEC);
    }
    shop.put(".lifecycle/work/tasks.md", "\u{feff}Status: Done\r\n\r\n- [x] All of it\r\n");
    shop.put("docs/plan/slice-001-cart.md", "# Cart\n\nStatus: done\n");
    shop.put("docs/plan/slice-002-pay.md", "# Pay\n\nStatus: todo\n");
    assert_has(&recover(&shop), "The plan has 2 slices, with 1 to do. lockgate next");
    assert!(!shop.root.join(".git/lockgate").exists());
}

#[test]
fn of_several_the_newest_is_proposed_and_the_others_named() {
    let shop = Shop::new();
    for (name, date) in [("b", "2020-01-01"), ("c", "2022-01-01"), ("a", "2021-01-01")] {
        shop.put(&format!(".lifecycle/{name}/spec.md"), SPEC);
        shop.put(&format!(".lifecycle/{name}/tasks.md"), TASKS);
        shop.set_env("GIT_COMMITTER_DATE", &format!("{date}T12:00:00Z"));
        shop.commit();
    }
    for _ in 0..2 {
        assert_has(&recover(&shop), "lockgate recover b");
        assert_eq!(entries(&shop, "started").len(), 1);
    }
    assert_eq!(shop.state("c"), "waiting build");
    assert_has(&shop.sh("lockgate recover z").exits(1), "no unfinished work called `z`");
    shop.sh("lockgate recover b").ok();
    assert_eq!(shop.state("b"), "waiting build");
}
