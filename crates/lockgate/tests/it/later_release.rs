//! What a later release wrote is never damage, and never opens a gate.

use crate::support::{Shop, assert_has};

fn edit_ledger(shop: &Shop, sql: &str) {
    let ledger = rusqlite::Connection::open(shop.root.join(".git/lockgate/ledger.db")).unwrap();
    assert!(ledger.execute(sql, []).unwrap() > 0);
    shop.sh("rm .git/lockgate/board.json").ok();
}

#[test]
fn an_unknown_entry_is_kept_and_skipped() {
    let shop = Shop::new();
    let chat = shop.building();
    let entries = r#"(1, 'x', NULL, 'later', '', '{"kind":"later","size":3}'), (1, 'x', 1, 'state', '', '{"kind":"state","state":"dozing"}')"#;
    edit_ledger(&shop, &format!("INSERT INTO entries (at, worktree, run, kind, key, entry) VALUES {entries}"));
    shop.sh("lockgate recover").ok();
    shop.set_env("LOCKGATE_NOW", "2040-01-01T00:00:00Z");
    chat.held("Add the endpoint");
    assert_has(&shop.sh("lockgate export").ok(), r#"{"kind":"later","size":3}"#);
    assert_has(&shop.sh("lockgate log").ok(), "a later version");
}

#[test]
fn an_unknown_gate_of_an_open_run_is_unmet() {
    let shop = Shop::new();
    let chat = shop.building();
    let gate = r#"replace(entry, '{"kind":"scan"}', '{"kind":"oracle","depth":2}')"#;
    edit_ledger(
        &shop,
        &format!(
            r#"UPDATE entries SET entry = replace({gate}, '"skippable"', '"mood":1,"skippable"') WHERE kind = 'started'"#
        ),
    );
    chat.tick();
    let told = chat.released();
    assert_has(&told, "`oracle`; upgrade lockgate");
    assert_eq!(shop.state("refunds"), "waiting build");
}

#[test]
fn an_unknown_table_leaves_the_checks_running_and_unmet() {
    let shop = Shop::new();
    shop.put("lockgate.toml", "[checks]\ntest = 'sh check.sh'\n\n[oracle]\ndepth = 2\n");
    shop.commit();
    assert_has(&shop.sh("lockgate trust").ok(), "`oracle`; upgrade lockgate");
    let chat = shop.trusted();
    chat.write("src/app.py", "BROKEN = 1\n");
    chat.held("test_total");
    chat.write("src/app.py", "total = 2\n");
    assert_has(&chat.released(), "NOT DONE, this change: this version of lockgate does not know `oracle`");
    assert_has(&shop.sh("lockgate verify --base HEAD").exits(10), "upgrade lockgate");
    assert_has(&shop.sh("lockgate doctor").exits(10), "upgrade lockgate");
}

#[test]
fn an_unknown_gate_in_the_trusted_quick_lane_is_unmet() {
    let shop = Shop::new();
    let chat = shop.trusted();
    let text = "[[steps]]\\nname = \\\"check\\\"\\ngates = [{ kind = \\\"oracle\\\" }]\\n";
    let path = ".lifecycle/workflows/quick.toml";
    let entry = format!(r#"{{"kind":"trusted","path":"{path}","text":"{text}"}}"#);
    edit_ledger(
        &shop,
        &format!(
            "INSERT INTO entries (at, worktree, kind, key, entry) VALUES (1, 'x', 'trusted', '{path}', '{entry}')"
        ),
    );
    chat.write("src/app.py", "total = 2\n");
    assert_has(&chat.released(), "`oracle`; upgrade lockgate");
}
