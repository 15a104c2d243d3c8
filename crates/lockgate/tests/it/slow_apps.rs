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
    Some(proved(&shop, scenario))
}

fn proved(shop: &Shop, scenario: &str) -> (String, usize) {
    shop.put(SCENARIOS, &format!("refund:\n  - open: /\n{scenario}"));
    shop.put(".lifecycle/refunds/tasks.md", "- [x] Refund (proof: refund)\n");
    shop.set_env("LOCKGATE_LOG", shop.scratch.join("log").to_str().unwrap());
    let proof = shop.json("prove --base HEAD");
    let verdicts: Vec<&str> =
        proof["functions"].as_array().unwrap().iter().flat_map(|it| it["verdict"].as_str()).collect();
    (verdicts.join(" "), shop.read("../log").matches("the app was visited").count())
}

#[test]
fn the_functions_that_a_slow_app_runs_share_one_start_in_its_pages_and_on_its_server() {
    let Some(found) = proved_in_a_slow_app("  - see: 'Page: 10'\n  - see: 'Server: 2'\n") else { return };
    assert_eq!(found, ("proved proved".into(), 3));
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

/// The verdicts on `cap` and `fee`, which no test imports, and how often the server was started. It serves the `script`
/// that has them, and `read` gives that as it is now, as in a dev server.
fn proved_in_a_dev_server(script: &str, sees: &str) -> Option<(String, usize)> {
    let shop = shop("[checks]\ntest = 'node --test'\n[proof]\n[app.web]\nstart = 'node dev.js'\nwhen = 'done'\n")?;
    let server = format!(
        "const read = () => require('fs').readFileSync('page.js', 'utf8'), first = read(); let visits = 0;
        require('http').createServer((asked, answer) => answer.writeHead(200, {{'content-type': 'text/html'}}).end(
          asked.url != '/' ? '' : `<h1>Shop</h1><p id=own></p><script>const exports = {{}}; ${{{script}}};
            own.innerText = 'Capped at ' + exports.cap?.(15) + ', with ' + exports.fee?.(100)</script>`)).listen(process.env.PORT)"
    );
    shop.put("dev.js", &server);
    shop.put("page.js", "");
    shop.put("other.js", "exports.one = () => 1;");
    shop.put("other.test.js", "require('./other.js'); require('node:test')('loads', () => {});");
    shop.commit();
    shop.put("page.js", "exports.cap = (n) => Math.min(n, 10);\nexports.fee = (n) => n / 50;\n");
    Some(proved(&shop, &format!("  - see: {sees}\n")))
}

#[test]
fn a_server_that_takes_new_files_in_needs_no_start_for_its_functions() {
    let Some(found) = proved_in_a_dev_server("read()", "10, with 2") else { return };
    assert_eq!(found, ("proved proved".into(), 2));
    assert_eq!(proved_in_a_dev_server("first", "10, with 2"), Some(("proved proved".into(), 3)));
}

#[test]
fn a_round_that_fails_while_the_server_reloads_notices_nothing() {
    // It has the old files for two rounds, and none for the third.
    let script = "read() == first || ++visits < 3 ? first : visits == 3 ? '' : read()";
    let Some((verdicts, _)) = proved_in_a_dev_server(script, "with 2") else { return };
    assert_eq!(verdicts, "unproved proved");
}
