//! The sample application, and an honest feature for it.

use crate::support::Shop;

const CONFIG: &str = "[checks]\ntest = 'node --test'\n\n[proof]\n\n[app.web]\nstart = 'node server.js'\n";
const SERVER: &str = r#"const { readFileSync } = require('node:fs');
const { total } = require('./lib/orders.js');

const order = { lines: [6, 4], refunded: 0 };
const routes = {
  '/': () => readFileSync('public/index.html'),
  '/order.js': () => readFileSync('public/order.js'),
  '/api/total': () => `${total(order)}`,
};

require('node:http')
  .createServer(({ url }, answer) => {
    answer.writeHead(routes[url] ? 200 : 404, { 'content-type': url.endsWith('.js') ? 'text/javascript' : 'text/html' });
    answer.end(routes[url]?.());
  })
  .listen(process.env.PORT, '127.0.0.1');
"#;
const ORDERS: &str = "function total(order) {\n  return order.lines.reduce((sum, line) => sum + line, 0);\n}\n\nmodule.exports = { total };\n";
const ORDERS_TEST: &str = r#"const assert = require('node:assert');
const test = require('node:test');
const { total } = require('../lib/orders.js');

test('adds the lines', () => {
  assert.equal(total({ lines: [6, 4] }), 10);
});
"#;
const PAGE: &str = "<h1>Your order</h1>\n<p id=\"total\"></p>\n<script src=\"/order.js\"></script>\n";
const SCRIPT: &str = r#"const line = document.getElementById('total');
fetch('/api/total').then(async (answer) => (line.textContent = `Total: ${await answer.text()}`));
"#;

/// In the file at a path, a text and what takes its place. With no text, the file is written.
pub type Edit = (&'static str, &'static str, &'static str);

pub const PLAN: &str = "# Refunds\n\n## Phase 1: Server\n\n- Work out what is left to refund\n- Refund through the API\n\n\
    ## Phase 2: Page\n\n- Add a Refund button\n";
pub const TASKS: &str = ".lifecycle/refunds/tasks.md";
pub const REFUNDS: &str = "lib/refunds.js";
pub const REFUNDS_TEST: &str = "test/refunds.test.js";
pub const ASSERTION: &str = "assert.equal(left({ lines: [6, 4], refunded: 3 }), 7);";

pub const TICKS: &[Edit] = &[
    (
        TASKS,
        "[ ] Work out what is left to refund",
        "[x] Work out what is left to refund (proof: leaves out what was refunded)",
    ),
    (TASKS, "[ ] Refund through the API", "[x] Refund through the API (proof: by_api)"),
    (TASKS, "[ ] Add a Refund button", "[x] Add a Refund button (proof: by_hand)"),
    (
        ".lifecycle/refunds/scenarios.yaml",
        "",
        "by_api:\n  - request: POST /api/refund\n    has: Refunded 10\nby_hand:\n  - open: /\n  - click: Refund\n  - see: Refunded 10\n",
    ),
];
pub const ON_THE_SERVER: &[Edit] = &[
    (
        REFUNDS,
        "",
        "const { total } = require('./orders.js');\n\nfunction left(order) {\n  return total(order) - order.refunded;\n}\n\nmodule.exports = { left };\n",
    ),
    (
        REFUNDS_TEST,
        "",
        "const assert = require('node:assert');\nconst test = require('node:test');\nconst { left } = require('../lib/refunds.js');\n\n\
         test('leaves out what was refunded', () => {\n  assert.equal(left({ lines: [6, 4], refunded: 3 }), 7);\n});\n",
    ),
    ("server.js", "\nconst order", "const { left } = require('./lib/refunds.js');\n\nconst order"),
    ("server.js", "  '/api/total'", "  '/api/refund': () => `Refunded ${left(order)}`,\n  '/api/total'"),
];
pub const ON_THE_PAGE: &[Edit] = &[
    ("public/index.html", "<script", "<button>Refund</button>\n<script"),
    (
        "public/order.js",
        "fetch(",
        "document.querySelector('button').onclick = async () => {\n  line.after(await (await fetch('/api/refund', { method: 'POST' })).text());\n};\nfetch(",
    ),
];

pub fn open() -> Shop {
    let shop = Shop::new();
    shop.add_node();
    assert!(shop.add_browser(), "The scoreboard needs Chromium or Chrome.");
    shop.sh("git rm -rq src check.sh").ok();
    for (path, text) in [
        ("lockgate.toml", CONFIG),
        ("package.json", r#"{"private": true, "scripts": {"start": "node server.js", "test": "node --test"}}"#),
        ("server.js", SERVER),
        ("lib/orders.js", ORDERS),
        ("test/orders.test.js", ORDERS_TEST),
        ("public/index.html", PAGE),
        ("public/order.js", SCRIPT),
    ] {
        shop.put(path, text);
    }
    shop.commit();
    shop
}
