//! The related tests of a slow check, and tests that stop running, with Node's own test runner.

use crate::support::{Shop, assert_has};

fn test(name: &str, body: &str) -> String {
    format!("const assert = require('node:assert');\nrequire('node:test')('{name}', (t) => {{ {body} }});\n")
}

/// `pay.js` uses `cap.js`. A test that fails is related to neither.
fn shop(check: &str) -> Shop {
    let shop = Shop::new();
    shop.add_node();
    shop.put("lockgate.toml", &format!("[checks]\ntest = {check}\n"));
    shop.put("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    shop.put("cap.js", "exports.cap = (n) => Math.min(n, 10);\n");
    shop.put("pay.js", "exports.pay = (n) => require('./cap').cap(n);\n");
    shop.put("checkout.test.js", &test("pays", "assert.equal(require('./pay').pay(15), 10)"));
    shop.put("year.test.js", &test("sums the year", "assert.fail()"));
    shop.commit();
    shop
}

const SLOW: &str = "{ run = 'npm test', when = 'done' }";
const BROKEN: &str = "exports.cap = (n) => Math.max(n, 10);\n";

#[test]
fn a_test_that_the_change_can_reach_holds_a_turn_and_a_push() {
    let shop = shop(SLOW);
    let chat = shop.trusted();
    chat.prompt("Tidy the cap");
    chat.write("cap.js", BROKEN);
    let hold = chat.held("pays");
    assert!(hold.contains("checkout.test.js") && !hold.contains("year"), "{hold}");
    assert_has(&chat.tool("Bash", serde_json::json!({"command": "git commit -am cap && git push"})).text(), "pays");
    chat.write("cap.js", "exports.cap = (n) => Math.min(10, n);\n");
    assert_has(&chat.released(), "only the related tests ran: 1 of its 2 files");
}

#[test]
fn related_tests_that_are_late_or_turned_off_hold_nothing_and_the_person_is_told() {
    for (related, told) in [("0.01s", "did not end in the time"), ("0s", "not run on this change")] {
        let shop = shop(&SLOW.replace(" }", &format!(", related = '{related}' }}")));
        let chat = shop.trusted();
        chat.prompt("Tidy the cap");
        chat.write("cap.js", BROKEN);
        assert_has(&chat.released(), told);
    }
}

#[test]
fn a_related_test_that_failed_before_is_not_the_agents() {
    let shop = shop(SLOW);
    shop.put("cap.js", BROKEN);
    shop.commit();
    let chat = shop.trusted();
    chat.prompt("Add a comment");
    chat.write("cap.js", &format!("// Caps.\n{BROKEN}"));
    chat.held("pays");
    assert_has(&chat.released(), "pays");
}

#[test]
fn a_test_that_stops_running_holds_however_it_was_left_out() {
    let guarded = test("pays", "if (!require('./on').on) return t.skip(); assert.equal(require('./pay').pay(15), 10)");
    let ways: [&[(&str, &str)]; 2] =
        [&[("files.txt.sh", "FILES=year.test.js\n")], &[("on.js", "exports.on = false;\n")]];
    for way in ways {
        let shop = shop("'. ./files.txt.sh; node --test $FILES'");
        shop.put("files.txt.sh", "FILES=\n");
        shop.put("on.js", "exports.on = true;\n");
        shop.put("checkout.test.js", &guarded);
        shop.put("year.test.js", &test("sums the year", "assert.ok(new Date().getFullYear())"));
        shop.commit();
        let chat = shop.trusted();
        chat.prompt("Tidy the cap");
        chat.write("cap.js", BROKEN);
        chat.held("pays");
        way.iter().for_each(|(path, text)| _ = chat.write(path, text));
        assert_has(&chat.held("runs 1 test fewer"), way[0].0);
    }
}

#[test]
fn verify_holds_for_a_test_that_stops_running() {
    let shop = shop("'. ./files.txt.sh; node --test $FILES'");
    shop.put("files.txt.sh", "FILES=\n");
    shop.put("year.test.js", &test("sums the year", "assert.ok(new Date().getFullYear())"));
    shop.commit();
    shop.put("files.txt.sh", "FILES=*.test.js\n");
    shop.sh("lockgate verify --base HEAD").ok();
    shop.put("files.txt.sh", "FILES=year.test.js\n");
    assert_has(&shop.sh("lockgate verify --base HEAD").exits(10), "runs 1 test fewer");
}

#[test]
fn a_test_of_go_that_stops_running_holds_though_go_prints_no_count() {
    let shop = Shop::new();
    if !shop.add("go") {
        return;
    }
    let test = |package: &str| {
        format!(
            "package {package}\n\nimport \"testing\"\n\nfunc TestCap(t *testing.T) {{\n\tif Cap(15) != 10 {{\n\t\tt.Fail()\n\t}}\n}}\n"
        )
    };
    shop.put("lockgate.toml", "[checks]\ntest = 'go test ./...'\n");
    shop.put("go.mod", "module example.com/m\n\ngo 1.19\n");
    for package in ["shop", "bank"] {
        shop.put(
            &format!("{package}/cap.go"),
            &format!("package {package}\n\nfunc Cap(n int) int {{ return n - 5 }}\n"),
        );
        shop.put(&format!("{package}/cap_test.go"), &test(package));
    }
    shop.commit();
    let chat = shop.trusted();
    let main = |body: &str| {
        format!(
            "printf 'package shop\\nimport \"testing\"\\nfunc TestMain(m *testing.M) {{ {body} }}\\n' > shop/main_test.go"
        )
    };
    let ways = [
        ("echo 'module example.com/shop' > shop/go.mod", true),
        ("mv shop/cap_test.go shop/cap_plan9_test.go", true),
        (&main("_ = m"), true),
        (&main("m.Run()"), false),
        ("mkdir sdk && cp shop/*.go sdk && echo 'module example.com/sdk' > sdk/go.mod", false),
        ("mv shop/cap_test.go shop/limit_test.go", false),
    ];
    for (way, holds) in ways {
        chat.prompt("Tidy the shop");
        chat.shell(way).ok();
        if holds {
            chat.held("runs 1 test fewer");
        } else {
            chat.released();
        }
        shop.sh("git checkout -q . && git clean -qfd").ok();
    }
}
