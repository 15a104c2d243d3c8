//! Settings do what they seem to.

use super::with_checks;
use crate::support::{Chat, Shop, assert_has};

const PART: &str = "[checks]\ntest = '! grep -r BROKE[N] .'\n";

#[test]
fn a_file_below_the_root_checks_its_folder_in_hooks_and_in_verify() {
    let shop = Shop::new();
    shop.sh("git rm -q lockgate.toml").ok();
    shop.put("src/lockgate.toml", PART);
    shop.put("tests/fixtures/lockgate.toml", "not TOML");
    shop.commit();
    let chat = Chat::start(&shop, &shop.root.join("src"), "startup");
    assert_has(&chat.typed("trust").text(), "src/test: cd src && ! grep");
    chat.prompt("Go on");
    chat.write("../tool.py", "BROKEN = 1\n");
    chat.released();
    chat.write("app.py", "BROKEN = 1\n");
    chat.held("check `src/test` failed");
    assert_has(&shop.sh("lockgate verify --base HEAD").exits(10), "check `src/test` failed");

    shop.put("src/app.py", "x = 1\n");
    shop.put("src/lockgate.toml", "[checks]\n");
    assert_has(&shop.sh("lockgate verify --base HEAD").exits(10), "check `src/test` is removed");
    assert_has(&shop.sh("lockgate doctor").stdout, "src/lockgate.toml");
}

#[test]
fn a_pattern_that_matches_nothing_is_named() {
    let files = [("web/a.js", "1"), (".gitignore", ".env\n"), (".env", "a")];
    let shop = with_checks("web = { run = 'true', paths = ['Web/**', 'web/*.js', '.env', '!gone'] }", &files);
    for said in [shop.sh("lockgate trust").ok(), shop.sh("lockgate doctor").stdout] {
        assert_has(&said, "`Web/**` in its `paths` matches no file");
        assert_eq!(said.matches("matches no file").count(), 1, "{said}");
    }
}

#[test]
fn the_folder_of_documents_may_be_a_link() {
    for target in ["specs", "../specs"] {
        let shop = Shop::new();
        shop.sh(&format!("mkdir {target} && touch {target}/.keep && ln -s {target} .lifecycle")).ok();
        shop.commit();
        shop.reviewed().released();
        assert_has(&shop.state("refunds"), "done");
        assert_has(&shop.read(&format!("{target}/refunds/review.md")), "VERDICT: PASS");
    }
}
