//! The running product, with a server of Node's own and the machine's Chromium.

use serde_json::Value;

use crate::support::{Shop, assert_has};

const CONFIG: &str = "[app.web]\nstart = 'node server.js'\ntimeout = '20s'\n";
/// It serves `public/`, where a name with no ending is a page. A file whose first line is `throw` fails.
const SERVER: &str = "const fs = require('fs'); let orders = 0;
require('http').createServer((asked, answer) => {
  const path = asked.url.split('?')[0], file = 'public' + (path == '/' ? '/index.html' : path.includes('.') ? path : path + '.html');
  const send = (status, text, type) => answer.writeHead(status, {'content-type': type ?? 'text/html', 'set-cookie': 'seen=1'}).end(text);
  if (path == '/api/orders') return send(201, JSON.stringify({order: {id: ++orders, cookie: asked.headers.cookie ?? ''}}));
  if (path.startsWith('/next/')) return send(200, `<a href='/next/${path.slice(6)}x'>Next</a>`);
  if (!fs.existsSync(file)) return send(404, 'Not found');
  const text = fs.readFileSync(file, 'utf8');
  if (text.startsWith('throw')) return console.log('Error: no table of ' + process.env.DB_PASSWORD), send(500, 'Sorry');
  send(200, text, file.endsWith('.js') ? 'text/javascript' : undefined);
}).listen(process.env.PORT);";
const INDEX: &str = "<h1>Shop</h1><a href='/orders'>Orders</a>";
pub const SCENARIOS: &str = ".lifecycle/refunds/scenarios.yaml";
const REFUND: &str = "<label>Amount <input></label><label>Why <select><option>Late<option>Broken</select></label>
<p>Tea <button>Refund</button></p><p>Milk <button onclick='setTimeout(() => done.innerText = `Refunded ${document.querySelector(`input`).value} as ${document.querySelector(`select`).value}`, 300)'>Refund</button></p><b id=done></b>";
const BY_HAND: &str = "refund:\n  - open: /orders\n  - fill: {Amount: 15}\n  - select: {Why: Broken}\n  - click: Refund\n    in: Milk\n  - see: Refunded 15 as Broken\n";

/// None, and a line that says so, where there is no Chromium.
pub fn shop(config: &str) -> Option<Shop> {
    let shop = Some(Shop::new()).filter(Shop::add_browser)?;
    shop.add_node();
    shop.set_env("DB_PASSWORD", "hunter2-Zq81xv");
    for (path, text) in [
        ("lockgate.toml", config),
        ("server.js", SERVER),
        ("public/index.html", INDEX),
        ("public/orders.html", "<h1>Orders</h1>"),
    ] {
        shop.put(path, text);
    }
    shop.commit();
    Some(shop)
}

fn tried(shop: &Shop) -> Value {
    shop.json("try --base HEAD")
}

fn new_faults(visit: &Value) -> Vec<String> {
    let all = visit["faults"].as_array().unwrap().iter().filter(|fault| fault["new"] == true);
    let mut found: Vec<String> = all.map(|it| format!("{} {}", it["where"], it["what"]).replace('"', "")).collect();
    found.sort();
    found
}

/// Adds `pages`, links to them and `more` links, and tries that.
fn with_links_to(shop: &Shop, pages: &[(&str, &str)], more: &str) -> Value {
    pages.iter().for_each(|(name, text)| shop.put(&format!("public/{name}.html"), text));
    let links: String = pages.iter().map(|(name, _)| format!("<a href='/{name}'>{name}</a>")).collect();
    shop.put("public/index.html", &format!("{INDEX}{links}{more}"));
    tried(shop)
}

#[test]
fn each_kind_of_fault_is_found() {
    let Some(shop) = shop(CONFIG) else { return };
    let pages = [
        ("fails", "throw"),
        ("blank", "<div id=root></div>"),
        ("routed", "<h1>404 - Not Found</h1>"),
        ("script", "<p>a</p><script src='/gone.js'></script>"),
        ("throws", "<p>a</p><script>documnt.title</script>"),
    ];
    let visit = with_links_to(&shop, &pages, "<a href='/gone'>Gone</a>");
    let expected = [
        "/blank is blank",
        "/fails 500",
        "/gone 404",
        "/gone.js 404",
        "/routed 404",
        "/throws Uncaught ReferenceError: documnt is not defined",
    ];
    assert_eq!(new_faults(&visit), expected, "{visit:#}");
    let all = visit.to_string();
    assert!(all.contains("no table of") && !all.contains("hunter2"), "{all}");
}

#[test]
fn what_another_origin_would_serve_is_no_fault_and_a_tour_of_endless_pages_ends() {
    let Some(shop) = shop(CONFIG) else { return };
    let pages = [
        (
            "charts",
            "<script src='https://charts.invalid/chart.js'></script><script>new Chart(); fetch('https://a.invalid')</script>",
        ),
        ("late", "<script>AbortSignal.timeout(2000).onabort = () => document.body.append('Here')</script><body>"),
        ("polls", "<p>a</p><script>setInterval(() => fetch('/'), 20)</script>"),
    ];
    let idle = "<a href='/none' style='pointer-events: none'>Older</a><a href='/logout'>Log out</a>";
    let visit = with_links_to(&shop, &pages, &format!("{idle}<a href='/next/a'>Next</a>"));
    let all = visit.to_string();
    assert!(new_faults(&visit).is_empty(), "{all}");
    assert!(all.contains("/polls never came to rest") && all.contains("ended at its bound"), "{all}");
}

#[test]
fn a_turn_is_held_for_a_new_fault_alone_until_it_is_mended_or_waived() {
    let Some(shop) = shop(CONFIG) else { return };
    shop.put("public/index.html", &format!("{INDEX}<a href='/gone'>Gone</a>"));
    shop.commit();
    let chat = shop.trusted();
    chat.prompt("Tidy the orders");
    chat.write("public/orders.html", "throw");
    let hold = chat.held("/orders gives 500");
    assert!(hold.contains("no table of") && !hold.contains("/gone"), "{hold}");
    chat.write("public/orders.html", "<h1>Your orders</h1>");
    assert_eq!(chat.released(), "");

    chat.prompt("Take the orders down");
    chat.write("public/orders.html", "throw again");
    chat.held("/orders gives 500");
    chat.typed("waive app the database is being moved");
    chat.released();
}

#[test]
fn with_no_browser_pages_are_fetched_and_the_person_is_told_once() {
    let Some(shop) = shop(CONFIG) else { return };
    shop.set_env("LOCKGATE_BROWSER", "none");
    let chat = shop.trusted();
    for (text, is_told) in [("<h1>One</h1>", true), ("<h1>Two</h1>", false)] {
        chat.prompt("Tidy the orders");
        chat.write("public/orders.html", text);
        assert_eq!(chat.released().contains("no script ran"), is_told);
    }
    shop.put("public/orders.html", "throw");
    shop.put(SCENARIOS, BY_HAND);
    let visit = tried(&shop);
    assert_eq!(
        (new_faults(&visit), &visit["scenarios"][0]["verdict"]),
        (vec!["/orders 500".into()], &"unknown".into())
    );
}

#[test]
fn a_run_is_done_once_its_scenario_is_seen_working_and_its_reports_show_it() {
    let Some(shop) = shop(CONFIG) else { return };
    let chat = shop.building();
    chat.write("public/orders.html", &format!("{REFUND}<p>&lt;script>alert(1)&lt;/script></p>"));
    chat.tick();
    chat.held("No task names a scenario");
    let list = shop.read(".lifecycle/refunds/tasks.md").replacen("endpoint", "endpoint (proof: refund)", 1);
    chat.write(".lifecycle/refunds/tasks.md", &list);
    chat.write(SCENARIOS, &BY_HAND.replace("    in: Milk\n", ""));
    assert_has(&chat.held("fits 2 controls"), "\"Milk Refund\"");
    chat.write(SCENARIOS, &BY_HAND.replace("click", "clik"));
    assert_has(&chat.held("line 5"), "click");
    chat.write(SCENARIOS, BY_HAND);
    chat.held("review");
    assert_has(&chat.agent("lockgate:reviewer", "Review", "VERDICT: PASS"), ".png");
    assert_has(&chat.released(), "1 of 1 scenario seen working");
    assert_has(&shop.sh("lockgate report --markdown").ok(), "Refunded 15 as Broken");
    let page = shop.sh("lockgate report refunds -o -").ok();
    assert!(page.matches("data:image/png").count() == 2 && !page.contains("<script>"));
}

#[test]
fn scenarios_keep_answers_and_cookies_and_one_that_needs_a_fresh_app_gets_it() {
    let Some(shop) = shop(CONFIG) else { return };
    shop.put("public/1.html", "<p>First</p>");
    let order = "  - request: POST /api/orders\n    status: 201\n    has: {id: 1}\n    keep: {id: order.id}\n";
    shop.put(
        SCENARIOS,
        &format!(
            "page:\n{order}  - open: /${{id}}\n  - see: First\nagain:\n{order}  - request: GET /${{id}}\n    has: First\n\
             old:\n  - open: /\n  - request: GET /api/orders\n    has: seen=1\nidle:\n  - open: /1\n"
        ),
    );
    let visit = tried(&shop);
    let verdicts: Vec<&Value> = visit["scenarios"].as_array().unwrap().iter().map(|it| &it["verdict"]).collect();
    assert_eq!(verdicts, ["seen", "seen", "unnoticed", "unnoticed"], "{visit:#}");
    assert_eq!(visit["scenarios"][0]["unlinked"][0], "/1");
}

#[test]
fn an_old_page_that_gets_a_control_needs_no_link() {
    let Some(shop) = shop(CONFIG) else { return };
    shop.put("public/index.html", "<h1>Shop</h1>");
    shop.commit();
    shop.put("public/orders.html", &format!("<h1>Your orders</h1>{REFUND}"));
    shop.put(SCENARIOS, BY_HAND);
    let scenario = &tried(&shop)["scenarios"][0];
    assert!(scenario["verdict"] == "seen" && scenario["unlinked"][0].is_null(), "{scenario:#}");
}

#[test]
fn a_function_that_a_scenario_notices_needs_no_test() {
    let config = "[checks]\ntest = 'node --test'\n[proof]\n[app.cli]\nrun = 'node cli.js'\n";
    let Some(shop) = shop(config) else { return };
    shop.put("cli.js", "require('./shop.js');");
    shop.put("shop.js", "");
    shop.put("shop.test.js", "require('./shop.js'); require('node:test')('loads', () => {});");
    shop.commit();
    shop.put("shop.js", "exports.cap = (n) => Math.min(n, 10);\nexports.fee = (n) => n / 50;\n");
    shop.put("cli.js", "console.log('Refunded', require('./shop.js').cap(process.argv[3]));");
    shop.put(SCENARIOS, "refund:\n  - run: refund 15\n    prints: Refunded 10\n");
    shop.put(".lifecycle/refunds/tasks.md", "- [x] Refund (proof: refund)\n");
    let proof = shop.json("prove --base HEAD");
    let verdicts = [&proof["tasks"][0], &proof["functions"][0], &proof["functions"][1]].map(|it| &it["verdict"]);
    assert_eq!(verdicts, ["proved", "proved", "unproved"], "{proof:#}");
}

#[test]
fn a_server_that_never_listens_ends_at_its_bound_and_one_that_needs_another_finds_it() {
    let web =
        "[app.web]\nstart = 'node web.js'\nneeds = ['api']\ntimeout = '3s'\n[app.api]\nstart = 'node server.js'\n";
    let Some(shop) = shop(web) else { return };
    let listens = "fetch(process.env.LOCKGATE_URL_API).then(() => require('http').createServer((_, it) => it.end('Hi')).listen(process.env.PORT))";
    shop.put("web.js", listens);
    shop.commit();
    shop.put("web.js", "setInterval(() => {}, 1000)");
    assert_eq!(new_faults(&tried(&shop)), ["start does not listen on $PORT within 3 s"]);
    shop.put("lockgate.toml", "");
    assert_has(&shop.sh("lockgate verify --base HEAD").exits(10), "`app.web` is removed");
}

#[test]
fn the_app_has_none_of_the_users_own_data() {
    let Some(shop) = shop("[app.cli]\nrun = 'sh cli.sh'\n") else { return };
    shop.put(".gitignore", "*.sqlite3\n*data\nsettings.ini\n");
    shop.put("cli.sh", "true\n");
    shop.commit();
    ["db.sqlite3", "data/orders.json", "pgdata/1259"].into_iter().for_each(|path| shop.put(path, "Ann's address"));
    shop.put("settings.ini", "dark");
    shop.put("cli.sh", "cat settings.ini db.sqlite3 *data/*; true\n");
    shop.put(SCENARIOS, "show:\n  - run: show\n    prints: dark\n");
    let visit = tried(&shop);
    assert!(visit["scenarios"][0]["verdict"] == "seen" && !visit.to_string().contains("address"), "{visit:#}");
}

#[test]
fn a_scenario_that_fails_on_what_its_first_run_left_outside_is_not_seen_working() {
    let Some(shop) = shop("") else { return };
    shop.put("../outside/.keep", "");
    let outside = shop.scratch.join("outside").display().to_string();
    shop.put(
        "lockgate.toml",
        &format!("[scratch]\nnetwork = true\nwritable = ['{outside}']\n[app.cli]\nrun = 'sh cli.sh'\n"),
    );
    let program = format!("test $1 = --help || mkdir '{outside}'/$1 && echo Made\n");
    shop.put("cli.sh", &program);
    shop.commit();
    shop.put("cli.sh", &format!("# Makes a user.\n{program}"));
    shop.put(SCENARIOS, "sign_up:\n  - run: ann\n    prints: Made\n");
    assert_eq!(tried(&shop)["scenarios"][0]["verdict"], "unknown");
}

#[test]
fn init_keeps_a_slow_app_out_of_small_edits() {
    let Some(shop) = shop(CONFIG) else { return };
    shop.program("npm", "exec node server.js");
    shop.put("package.json", r#"{"scripts": {"start": "node server.js"}, "dependencies": {"express": "5"}}"#);
    shop.put("server.js", &format!("setTimeout(() => {{ {SERVER} }}, 15100)"));
    assert_has(&shop.sh("rm lockgate.toml && lockgate init").ok(), "so it starts only before a run is done");
    shop.commit();
    let chat = shop.chat();
    chat.write("public/orders.html", "throw");
    assert_has(&chat.released(), "not started on this change, since it is slow");
}

#[test]
fn init_prints_the_app_that_an_existing_file_lacks() {
    let shop = Shop::new();
    let before = shop.read("lockgate.toml");
    shop.put("package.json", r#"{"scripts": {"start": "node server.js"}, "dependencies": {"express": "5"}}"#);
    assert_has(&shop.sh("lockgate init").ok(), "[app.web]\nstart = ");
    assert_eq!(shop.read("lockgate.toml"), before);
    shop.put("lockgate.toml", CONFIG);
    assert!(!shop.sh("lockgate init").ok().contains("[app.web]"));
}

#[test]
fn a_small_edit_that_is_held_anyway_starts_no_app() {
    let Some(shop) = shop(CONFIG) else { return };
    shop.put(
        "shop.test.js",
        "const test = require('node:test');\ntest('pays', () => { require('assert').ok(pay()) });\n",
    );
    shop.commit();
    let chat = shop.trusted();
    shop.set_env("LOCKGATE_LOG", shop.scratch.join("log").to_str().unwrap());
    chat.prompt("Tidy the orders");
    chat.write("public/orders.html", "throw");
    chat.shell("sed -i.old 's/^test(/test.skip(/' shop.test.js").ok();
    chat.held("pays");
    assert!(!shop.read("../log").contains("the app was visited"));
    chat.shell("mv shop.test.js.old shop.test.js").ok();
    chat.held("/orders gives 500");
}

#[test]
fn an_animation_does_not_keep_a_page_from_coming_to_rest() {
    let Some(shop) = shop(CONFIG) else { return };
    let moving =
        "<p id=a>Sale</p><script>let x = 0; setInterval(() => a.style.marginLeft = `${x++ % 99}px`, 10)</script>";
    let visit = with_links_to(&shop, &[("sale", moving)], "");
    assert_eq!((&visit["notes"], visit["pages"].as_array().unwrap().len()), (&Value::Array(Vec::new()), 3));
}

#[test]
fn a_scenario_on_pages_does_not_prepare_a_program_that_has_not_changed() {
    let Some(shop) = shop(&format!("{CONFIG}[app.cli]\nrun = 'true'\nprepare = 'false'\npaths = ['cli/**']\n")) else {
        return;
    };
    shop.put("public/orders.html", REFUND);
    shop.put(SCENARIOS, BY_HAND);
    shop.put(".lifecycle/refunds/tasks.md", "- [x] Refund by hand (proof: refund)\n");
    assert_has(&shop.sh("lockgate verify --base HEAD").ok(), "1 of 1 scenario seen working");
}
