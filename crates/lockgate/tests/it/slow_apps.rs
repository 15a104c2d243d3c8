//! An app that takes long to start is started as seldom as can be, with the same verdicts.

use crate::app::{SCENARIOS, shop};
use crate::support::Shop;

/// The verdicts on `cap`, which the page runs, and `fee`, which the server runs, and how often the server was started.
fn proved_in_a_slow_app(scenario: &str) -> Option<(String, usize)> {
    let shop = shop("[checks]\ntest = 'node --test'\n[proof]\n[app.web]\nstart = 'node both.js'\nwhen = 'done'\n")?;
    let server = "const fs = require('fs'), shop = require('./shop.js'); let isOn = false;
        require('http').createServer((asked, answer) => answer.writeHead(200, {'content-type': 'text/html'}).end(
          asked.url == '/toggle' ? ((isOn = !isOn) ? 'On' : 'Off') : `<p>Server: ${shop.fee?.(100)}.<p id=own></p><script>const exports = {};
           ${fs.readFileSync('shop.js')}; own.innerText = 'Page: ' + exports.cap?.(15)</script>`)).listen(process.env.PORT)";
    shop.put("both.js", server);
    shop.put("shop.js", "");
    shop.put("shop.test.js", "require('./shop.js'); require('node:test')('loads', () => {});");
    shop.commit();
    shop.put("shop.js", "exports.cap = (n) => Math.min(n, 10);\nexports.fee = (n) => n / 50;\n");
    shop.put(SCENARIOS, &format!("refund:\n  - open: /\n{scenario}"));
    shop.put(".lifecycle/refunds/tasks.md", "- [x] Refund (proof: refund)\n");
    shop.set_env("LOCKGATE_LOG", shop.scratch.join("log").to_str().unwrap());
    let proof = shop.json("prove --base HEAD");
    let verdicts: Vec<&str> = proof["functions"].as_array()?.iter().flat_map(|it| it["verdict"].as_str()).collect();
    Some((verdicts.join(" "), shop.read("../log").matches("the app was visited").count()))
}

#[test]
fn the_functions_that_a_slow_app_runs_share_one_start_in_its_pages_and_on_its_server() {
    let Some(found) = proved_in_a_slow_app("  - see: 'Page: 10'\n  - see: 'Server: 2'\n") else { return };
    assert_eq!(found, ("proved proved".into(), 2));
}

#[test]
fn a_scenario_that_fails_on_what_its_last_round_left_notices_nothing_by_that() {
    let toggle = |state: &str| format!("  - request: POST /toggle\n    has: '{state}'\n");
    let once = format!("{}  - open: /\n  - see: 'Page: 10'\n", toggle("On"));
    // The second is itself again after a pass, but not after a failure halfway.
    for scenario in [once.clone(), once + &toggle("Off")] {
        let Some((verdicts, _)) = proved_in_a_slow_app(&scenario) else { return };
        assert_eq!(verdicts, "proved unproved");
    }
}

/// A server that reads `page.js` for each request, as a dev server does, after these `lines`. No test imports that file.
fn reloading(lines: &str) -> Option<Shop> {
    let shop = shop("[checks]\ntest = 'node --test'\n[proof]\n[app.web]\nstart = 'node dev.js'\nwhen = 'done'\n")?;
    let server = format!(
        "const read = () => require('fs').readFileSync('page.js', 'utf8'), first = read(); let visits = 0;
        require('http').createServer((asked, answer) => {{
          const send = (status, text) => answer.writeHead(status, {{'content-type': 'text/html'}}).end(text);
          if (asked.url == '/sign-in') {{ {lines}; return send(200, 'Welcome') }}
          send(200, `<h1>Shop</h1><p id=own></p><script>const exports = {{}}; ${{read()}};
            own.innerText = exports.cap?.(15) + ' and ' + exports.fee?.(100)</script>`);
        }}).listen(process.env.PORT)"
    );
    shop.put("dev.js", &server);
    shop.put("page.js", "");
    shop.put("other.js", "exports.one = () => 1;");
    shop.put("other.test.js", "require('./other.js'); require('node:test')('loads', () => {});");
    shop.commit();
    shop.put("page.js", "exports.cap = (n) => Math.min(n, 10);\nexports.fee = (n) => n / 50;\n");
    shop.put(".lifecycle/refunds/tasks.md", "- [x] Refund (proof: refund)\n");
    shop.set_env("LOCKGATE_LOG", shop.scratch.join("log").to_str().unwrap());
    Some(shop)
}

fn starts(shop: &Shop) -> usize {
    shop.read("../log").matches("the app was visited").count()
}

#[test]
fn a_server_that_takes_new_files_in_is_started_once() {
    let Some(shop) = reloading("") else { return };
    shop.put(SCENARIOS, "refund:\n  - open: /\n  - see: 10 and 2\n");
    let proof = shop.json("prove --base HEAD");
    let verdicts = [&proof["tasks"][0], &proof["functions"][0], &proof["functions"][1]].map(|it| &it["verdict"]);
    assert_eq!((verdicts.map(|it| it.as_str().unwrap()), starts(&shop)), (["proved"; 3], 1), "{proof:#}");

    let tried = &shop.json("try --base HEAD")["scenarios"][0];
    assert_eq!(tried["before"]["text"], "Shop\nundefined and undefined", "{tried:#}");
    assert!(tried["pictures"]["before"].is_string() && tried["pictures"]["before"] != tried["pictures"]["after"]);
    assert!(shop.read("page.js").contains("cap"));
}

#[test]
fn a_scenario_that_fails_only_in_a_server_that_has_kept_running_is_not_seen_working() {
    for lines in [
        "if (++visits > 1) return send(429, 'Too often')",
        "if (read() != first) return send(500, 'Lost a module')",
        "if (read() != first && ++visits == 1) return send(404, 'Building')",
        "if (++visits % 2 == 0) return send(409, 'Signed in already')",
    ] {
        let Some(shop) = reloading(lines) else { return };
        shop.put(SCENARIOS, "refund:\n  - request: POST /sign-in\n    has: Welcome\n");
        let tried = &shop.json("try --base HEAD")["scenarios"][0];
        assert_eq!((tried["verdict"].as_str(), starts(&shop)), (Some("unnoticed"), 2), "{lines}");
    }
}
